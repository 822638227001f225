"""Voters that err differently, each on resamples of the landmarks: Fred and Jain's evidence accumulation.

k-means sees the rows' directions, and a Gaussian mixture the rows as they are. So do the plain colonies.
The whitened colonies see them stretched so that the mixture's clusters are round.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formicary._colony import constants as c
from formicary._colony.colonies import raise_colony
from formicary._colony.graph import Landmarks, find_landmarks
from formicary._colony.kmeans import kmeans, mixture
from formicary._core.compiled import compiled
from formicary._core.labels import renumbered
from formicary._core.progress import track
from formicary._core.threads import in_threads, one_blas_thread
from formicary._geometry.neighbors import NeighborIndex
from formicary._geometry.rows import Matrix, centers


@dataclass(frozen=True)
class Votes:
    """`labels` has a row for each landmark and a column for each vote.

    The first row of `says` is each vote's share in the tree. Each other is that in one resample's own tree.
    """

    labels: np.ndarray
    says: np.ndarray

    def by_resample(self) -> list["Votes"]:
        return [Votes(self.labels.compress(says > 0, axis=1), says[None, says > 0]) for says in self.says[1:]]

    def joined_by(self, labels: np.ndarray, share: float, stand_ins: np.ndarray | None = None) -> "Votes":
        """Add a vote with this share of the say. In a resample's tree, any `stand_ins` get the share."""
        says = np.c_[(1 - share) * self.says, np.full(len(self.says), share)]
        if stand_ins is not None:
            says[1:, -1] = 0
            says[np.arange(1, len(says)), stand_ins] += share
        return Votes(np.c_[self.labels, labels.astype(np.uint16)], says)

    @cached_property
    def _starts(self) -> np.ndarray:
        """The clusters of all the votes are numbered through. This is where each vote's begin."""
        return np.r_[0, np.cumsum(self.labels.max(axis=0).astype(np.int64) + 1)]

    def masses(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weight that these rows have in each cluster of each vote."""
        return _masses(self.labels, self._starts, rows, weights)

    def together(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For each vote, the weight of the pairs that it joins between two sets, given as their `masses`."""
        return np.add.reduceat(first * second, self._starts[:-1])

    def pull(self, rows: np.ndarray, masses: np.ndarray) -> np.ndarray:
        """For each row, the mass in its own cluster, as a mean over the votes."""
        return _pull(self.labels, self._starts, rows, masses * np.repeat(self.says[0], np.diff(self._starts)))

    def disagreement(self, rows: np.ndarray) -> np.ndarray:
        """For each two rows, the share of the vote that parts them, in the order of SciPy's `pdist`."""
        return _disagreement(self.labels[rows], self.says[0].astype(np.float32))


@one_blas_thread()
def cast_votes(landmarks: Landmarks, seed: int, n_jobs: int | None) -> tuple[Votes, np.ndarray]:
    """Return the votes, and the column of each resample's best plain colony."""
    polled, proxies = _polled(landmarks, seed, n_jobs)
    rows, trust = landmarks.rows[polled], landmarks.trust[polled]
    points = landmarks.points[polled] - np.average(landmarks.points[polled], axis=0, weights=trust)
    directions = _directions(points, trust)

    def resample(number: int) -> list[list[np.ndarray]]:
        rng = np.random.default_rng([seed, number])
        size = min(max(round(c.RESAMPLED_SHARE * len(polled)), 2), c.VOTING_ROWS)
        chosen, weights = _drawn(trust, size, rng)
        by_centers, by_mixture = [], []
        for k in _tried_k(len(landmarks), number):
            start = renumbered(kmeans(directions[chosen], weights, k, 1, rng)[0])
            means = centers(directions[chosen], weights, start)
            by_centers.append((directions @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1))
            slopes, offsets = mixture(points[chosen], weights, start)
            by_mixture.append((points @ slopes + offsets).argmax(axis=1))
        # The finest mixture whose clusters have rows enough to show their shape.
        model = by_mixture[max(sum(2 * each.max() ** 2 < size for each in by_mixture) - 1, 0)]
        plain = _colonies(rows, chosen, weights, landmarks.metric, seed + number)
        whitened = _colonies(_whitened(points, trust, model), chosen, weights, "euclidean", seed + number)
        return [by_centers, by_mixture, plain, whitened]

    labels, says, bests = list[np.ndarray](), [], []
    for number, kinds in enumerate(
        track(in_threads(resample, range(c.RESAMPLES), n_jobs), "Voting", c.RESAMPLES)
    ):
        bests.append(len(labels) + len(kinds[0]) + len(kinds[1]))
        for votes, say in zip(kinds, c.SAYS, strict=True):
            labels += votes
            says += [np.eye(c.RESAMPLES)[number] * say / sum(c.SAYS) / len(votes)] * len(votes)
    own = np.transpose(says)
    table = np.array(labels, np.uint16).T.take(proxies, axis=0)
    return Votes(np.ascontiguousarray(table), np.vstack([own.mean(axis=0), own])), np.array(bests)


def _polled(landmarks: Landmarks, seed: int, n_jobs: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The landmarks that are voted on, a few resamples' worth, and for every landmark the nearest of them."""
    if len(landmarks) <= 3 * c.VOTING_ROWS:
        return np.arange(len(landmarks)), np.arange(len(landmarks))
    polled = _drawn(landmarks.trust, 3 * c.VOTING_ROWS, np.random.default_rng(seed))[0]
    index = NeighborIndex(landmarks.rows[polled], landmarks.metric, n_jobs, rough=1)
    return polled, index.query(landmarks.rows, 1).indices[:, 0]


def _drawn(weights: np.ndarray, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A priority sample, and the weight that each of its rows stands for."""
    ranks = rng.random(len(weights)) / weights
    order = np.argsort(ranks)
    chosen = np.sort(order[:size])
    return chosen, np.maximum(weights[chosen], 1 / ranks[order[size]] if size < len(order) else 0)


def _tried_k(n_rows: int, resample: int) -> np.ndarray:
    """Even steps in the logarithm. Each resample's lie between those of the others."""
    steps = np.arange(c.TRIED_K) + (resample + 0.5) / c.RESAMPLES - 0.5
    most = np.clip(n_rows // 5, 3, c.MOST_K)
    return np.unique(np.maximum(2 * (most / 2) ** (steps / (c.TRIED_K - 1)), 2).round().astype(int))


def _colonies(
    rows: Matrix, chosen: np.ndarray, weights: np.ndarray, metric: str, seed: int
) -> list[np.ndarray]:
    """The clusters of colonies on the chosen rows, clearest first. Any other row goes with its nearest."""
    sizes = c.COLONY_SIZES[1:-1]  # The widest costs most, and the narrowest serves thin curves only.
    sample = find_landmarks(rows[chosen], weights, metric, 1, max(sizes), rough=True)
    nearest = NeighborIndex(sample.rows, metric, 1, rough=1).query(rows, 1).indices[:, 0]
    colonies = sorted((raise_colony(sample, size, seed) for size in sizes), key=lambda each: -each.score)
    return [colony.labels[nearest] for colony in colonies]


def _whitened(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Divide the rows by their spread within these clusters, and keep their directions."""
    residuals = points - centers(points, weights, labels)[labels]
    variances, axes = np.linalg.eigh(residuals.T * weights @ residuals)
    spreads = np.sqrt(np.maximum(variances, 0) + c.SHRINKAGE * variances.mean() + 1e-30)
    return _directions(points @ axes / spreads, weights)


def _directions(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Bring rows to about one distance from their mean, so that neither hubs nor tails lead."""
    points = points - np.average(points, axis=0, weights=weights)
    squares = np.square(points).sum(axis=1, keepdims=True)
    # Rows near the mean have no direction to speak of, and stay near it.
    return points / np.sqrt(squares + np.median(squares) / 10 + 1e-300)


@compiled
def _masses(labels: np.ndarray, starts: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    masses = np.zeros(starts[-1])
    for place in range(len(rows)):
        own = labels[rows[place]]
        for vote in range(len(own)):
            masses[np.uint64(starts[vote] + own[vote])] += weights[place]
    return masses


@compiled
def _pull(labels: np.ndarray, starts: np.ndarray, rows: np.ndarray, masses: np.ndarray) -> np.ndarray:
    pulls = np.empty(len(rows))
    for place in range(len(rows)):
        own, pull = labels[rows[place]], 0.0
        for vote in range(len(own)):
            pull += masses[np.uint64(starts[vote] + own[vote])]
        pulls[place] = pull
    return pulls


@compiled
def _disagreement(labels: np.ndarray, says: np.ndarray) -> np.ndarray:
    """Vote by vote along the later rows, so that the inner loop is vectorised."""
    columns, n_rows = np.ascontiguousarray(labels.T), len(labels)
    parted, at = np.zeros(n_rows * (n_rows - 1) // 2, np.float32), 0
    for row in range(n_rows):
        sums = parted[at : at + n_rows - row - 1]
        for vote in range(len(says)):
            later, own, say = columns[vote, row + 1 :], labels[row, vote], says[vote]
            for other in range(len(sums)):
                sums[other] += say if later[other] != own else np.float32(0)
        at += len(sums)
    return parted
