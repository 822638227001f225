"""Voters that err differently, each on resamples of the landmarks: Fred and Jain's evidence accumulation.

k-means, a Gaussian mixture and the plain colonies see the rows as they are. The whitened colonies see them
stretched so that the mixture's clusters are round.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from formicary._colony import constants as c
from formicary._colony.colonies import raise_colony
from formicary._colony.graph import Landmarks, find_landmarks
from formicary._core.compiled import compiled
from formicary._core.labels import renumbered
from formicary._core.progress import track
from formicary._core.threads import in_threads, one_blas_thread
from formicary._geometry.kmeans import directions_from_mean, kmeans, mixture
from formicary._geometry.neighbors import NeighborIndex
from formicary._geometry.rows import Matrix, centers


@dataclass(frozen=True)
class Votes:
    """`labels` has a row for each landmark and a column for each vote.

    The first row of `says` is each vote's share in the tree. Each other is that in one resample's own tree.
    """

    labels: np.ndarray
    says: np.ndarray

    def joined_by(self, labels: np.ndarray, share: float, stand_ins: np.ndarray | None = None) -> "Votes":
        """Add a vote with this share of the say. In a resample's tree, any `stand_ins` get the share."""
        says = np.c_[(1 - share) * self.says, np.full(len(self.says), share)]
        if stand_ins is not None:
            says[1:, -1] = 0
            says[np.arange(1, len(says)), stand_ins] += share
        return Votes(np.c_[self.labels, labels.astype(np.uint16)], says)

    @cached_property
    def starts(self) -> np.ndarray:
        """The clusters of all the votes are numbered through. This is where each vote's begin."""
        return np.r_[0, np.cumsum(self.labels.max(axis=0).astype(np.int64) + 1)]

    @cached_property
    def cluster_says(self) -> np.ndarray:
        return np.repeat(self.says[0], np.diff(self.starts))

    def together(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each vote, the weight of the pairs of these rows that it joins."""
        return np.add.reduceat(_masses(self.labels, self.starts, rows, weights) ** 2, self.starts[:-1])


@one_blas_thread()
def cast_votes(
    landmarks: Landmarks, wideness: float, seed: int, n_jobs: int | None
) -> tuple[Votes, np.ndarray]:
    """Return the votes, and for each resample's tree the column of its clearest plain colony."""
    polled, proxies = _polled(landmarks, seed, n_jobs)
    rows, trust = landmarks.rows[polled], landmarks.trust[polled]
    points = landmarks.points[polled] - np.average(landmarks.points[polled], axis=0, weights=trust)
    directions = directions_from_mean(points, trust)
    size = min(max(round(c.RESAMPLED_SHARE * len(polled)), 2), c.VOTING_ROWS)

    def resample(number: int) -> tuple[list[list[np.ndarray]], float]:
        rng = np.random.default_rng([seed, number])
        chosen, weights = _drawn(trust, size, rng)
        # The wider the table, the more often k-means compares the rows by their directions alone.
        compared, by_centers, by_mixture = directions if rng.random() < wideness else points, [], []
        for k in tried_k(len(landmarks), number):
            start = renumbered(kmeans(compared[chosen], weights, k, 2, rng)[0])
            means = centers(compared[chosen], weights, start)
            by_centers.append((compared @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1))
            slopes, offsets = mixture(points[chosen], weights, start)
            by_mixture.append((points @ slopes + offsets).argmax(axis=1))

        def colony(seen: Matrix, metric: str) -> tuple[list[np.ndarray], float]:
            """Its vote, a finer one, and its score. A row that was not chosen goes with its nearest."""
            neighbors = c.COLONY_SIZES[1 + number % 2]  # The others cost most, or serve thin curves only.
            sample = find_landmarks(seen[chosen], weights, metric, 1, neighbors, rough=True)
            nearest = NeighborIndex(sample.rows, metric, 1, rough=1).query(seen, 1).indices[:, 0]
            raised = raise_colony(sample, neighbors, seed + number, wideness)
            return [
                raised.labels(raised.power + more)[nearest] for more in (0, 2 * c.ENTROPY_POWERS[0])
            ], raised.score

        # The finest mixture whose clusters have rows enough to show their shape.
        model = by_mixture[max(sum(2 * each.max() ** 2 < size for each in by_mixture) - 1, 0)]
        (plain, score), (whitened, _) = (
            colony(rows, landmarks.metric),
            colony(_whitened(points, trust, model), "euclidean"),
        )
        return [plain, whitened, by_centers, by_mixture], score

    cast = list(track(in_threads(resample, range(c.RESAMPLES), n_jobs), "Voting", c.RESAMPLES))
    # Two resamples, whose colonies differ in size, make a tree of their own.
    labels, says, starts = list[np.ndarray](), list[np.ndarray](), []
    for number, (kinds, _) in enumerate(cast):
        starts.append(len(labels))
        for votes, say in zip(kinds, c.SAYS, strict=True):
            labels += votes
            says += [(np.arange(c.RESAMPLES // 2) == number // 2) * say / len(votes)] * len(votes)
    own, scores = np.transpose(says) / (2 * sum(c.SAYS)), np.array([score for _, score in cast])
    table = np.ascontiguousarray(np.array(labels, np.uint16).T).take(proxies, axis=0)
    clearest = np.where(scores[::2] > scores[1::2], starts[::2], starts[1::2])
    return Votes(table, np.vstack([own.mean(axis=0), own])), clearest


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


def tried_k(n_rows: int, resample: int) -> np.ndarray:
    """Even steps in the logarithm. Each resample's lie between those of the others."""
    steps = np.arange(4) + (resample + 0.5) / c.RESAMPLES - 0.5
    most = np.clip(n_rows // 5, 3, c.MOST_K)
    return np.unique(np.maximum(2 * (most / 2) ** (steps / 3), 2).round().astype(int))


def _whitened(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Divide the rows by their spread within these clusters, and keep their directions."""
    residuals = points - centers(points, weights, labels)[labels]
    variances, axes = np.linalg.eigh(residuals.T * weights @ residuals)
    spreads = np.sqrt(np.maximum(variances, 0) + c.SHRINKAGE * variances.mean() + 1e-30)
    return directions_from_mean(points @ axes / spreads, weights)


@compiled
def _masses(labels: np.ndarray, starts: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    masses = np.zeros(starts[-1])
    for place in range(len(rows)):
        own = labels[rows[place]]
        for vote in range(len(own)):
            masses[np.uint64(starts[vote] + own[vote])] += weights[place]
    return masses


@compiled
def disagreement(labels: np.ndarray, says: np.ndarray) -> np.ndarray:
    """For each two rows, the share of the vote that parts them, in the order of SciPy's `pdist`."""
    # Vote by vote along the later rows, so that the inner loop is vectorised.
    columns, n_rows = np.ascontiguousarray(labels.T), len(labels)
    parted, at = np.zeros(n_rows * (n_rows - 1) // 2, np.float32), 0
    for row in range(n_rows):
        sums = parted[at : at + n_rows - row - 1]
        for vote in range(len(says)):
            later, own, say = columns[vote, row + 1 :], labels[row, vote], np.float32(says[vote])
            for other in range(len(sums)):
                sums[other] += say if later[other] != own else np.float32(0)
        at += len(sums)
    return parted
