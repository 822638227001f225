"""Which fit of a sweep to keep, judged without labels."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from formicary._colony.graph import find_landmarks, wideness
from formicary._colony.significance import has_groups
from formicary._colony.survey import survey
from formicary._core.errors import InputError
from formicary._core.labels import adjusted_rand_index
from formicary._geometry.cover import weighted_cover
from formicary._geometry.nulls import null_sampler
from formicary._geometry.points import as_points, dithered
from formicary._svc.sweep import SHATTERED, Fit, Training, recut

# A fit is whole if its clusters hold this share of the weight inside its sphere.
_WHOLE = 0.85
# Raised to this power, an ARI of 0.85 is half a vote and one of 0.5 is next to none.
_STRICTNESS = 4
# A border that leaks an eighth of what an arbitrary one does is a gap, and all gaps score much alike.
_GAP = 1 / 8
_MANY_COPIES = 1e12
_ARBITRARY_CUTS = 12
# The neighbours whose mean distance is a row's scale. With more, links jump the gaps of a thin spiral.
_SCALE_NEIGHBORS = 5


def best_fit(fits: Sequence[Fit], training: Training, are_real: Callable[[], bool]) -> Fit:
    """Return the best split if the rows have groups at all, and otherwise one cluster."""
    splits = [fit for fit in fits if fit.n_clusters > 1 and fit.held >= SHATTERED]
    return _best(splits, training) if splits and are_real() else _as_one_cluster(fits)


def is_grouped(X: np.ndarray, weights: np.ndarray, n_jobs: int | None) -> bool:
    """The default method's test, with a fixed seed so that a fit needs none."""
    cover, shares = weighted_cover(X[weights > 0], weights[weights > 0], "euclidean", 0, n_jobs)
    landmarks = find_landmarks(dithered(cover, np.random.default_rng(0)), shares, "euclidean", n_jobs)
    found = survey(landmarks, None, wideness(cover), 0, n_jobs)
    return has_groups(as_points(cover, landmarks.unit), shares, found, null_sampler, 0, n_jobs)


def best_fit_within(fits: Sequence[Fit], training: Training, low: int, high: int) -> Fit:
    """Return the best fit once each is recut to between `low` and `high` clusters, real or not."""
    if high == 1:
        return _as_one_cluster(fits)
    recuts = [recut(fit, training, min(max(fit.n_clusters, low), high)) for fit in fits]
    splits = [fit for fit in recuts if fit.n_clusters >= max(low, 2)]
    if not splits:
        raise InputError(
            f"The contours part these rows into at most {max(fit.n_clusters for fit in recuts)} clusters, "
            f"not {low}. Ask for fewer, or use the default method, AntClustering."
        )
    return _best(splits, training)


def _best(splits: Sequence[Fit], training: Training) -> Fit:
    """The split with the largest `support * entropy * -ln(leak)`, among the whole ones if there are any.

    There may be none, as a sparse group frays at the q that parts it from a dense one.

    Support counts the fits that agree with a split. Coarse splits last longest, so support alone would stop
    at them: Renyi's quadratic entropy of the cluster sizes rewards detail, and the leak holds it in check.
    """
    splits = [fit for fit in splits if fit.held >= _WHOLE] or splits
    # Weighting by crowding sees a gap through noise, but can lose sight of a sparse cluster: use both views.
    judges = [Links(training)] if training.even else [Links(training), Links(training, by_crowding=True)]
    labelings, weights = [fit.labels for fit in splits], training.weights / training.weights.sum()
    entropies = -np.log([collision(labels, weights) for labels in labelings])
    leaks = np.array([[judge.relative_leak(labels) for judge in judges] for labels in labelings])
    cleanness = np.log((1 + _GAP) / (leaks + _GAP)).mean(axis=1)
    # The last term ranks splits that all leak as much as arbitrary cuts, as those of a few rows do.
    return splits[int((support(labelings, weights) * entropies * (cleanness + 1e-6)).argmax())]


def _as_one_cluster(fits: Sequence[Fit]) -> Fit:
    """The first fit with the fewest clusters. Should even that have several, they are joined."""
    fit = min(fits, key=lambda fit: fit.n_clusters)
    return fit._replace(labels=np.zeros_like(fit.labels))


def most_typical(fits: Sequence[Fit], training: Training) -> Fit:
    """Return the fit that agrees most with the others."""
    votes = support([fit.labels for fit in fits], training.weights / training.weights.sum())
    return fits[int(votes.argmax())]


def support(labelings: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """For each labelling, its votes from all of them, itself included. `weights` sum to 1."""
    votes = np.ones(len(labelings))
    for first, second in itertools.combinations(range(len(labelings)), 2):
        vote = max(0, agreement(labelings[first], labelings[second], weights)) ** _STRICTNESS
        votes[[first, second]] += vote
    return votes


def agreement(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> float:
    """The adjusted Rand index of weighted rows, in the limit of many copies. `weights` sum to 1."""
    return adjusted_rand_index(first, second, _MANY_COPIES * weights)


class Links:
    """The links between neighbouring training rows, weighted by a Gaussian at the scale of their ends.

    Links in dense places count for more, or the noise in a gap would seem to bridge it. The weights of an
    even cover see to that; for other rows, `by_crowding` does.
    """

    def __init__(self, training: Training, by_crowding: bool = False) -> None:
        self._rows, self._weights = training.rows, training.weights / training.weights.sum()
        self._ends, distances = training.neighbors
        scale = np.maximum(distances[:, :_SCALE_NEIGHBORS].mean(axis=1), 1e-150)
        closeness = np.exp(-(distances / scale[:, None]) * (distances / scale[self._ends]))
        pull = self._weights * _crowding(training) ** 2 if by_crowding else self._weights
        self._strengths = closeness * pull[:, None] * pull[self._ends]
        self._volumes = pull / pull.sum()
        self._usual_rates: dict[int, float] = {}

    def relative_leak(self, labels: np.ndarray) -> float:
        """How much links cross the borders of `labels`: 0 if none do, and 1 if as much as an arbitrary cut.

        Holding the leak against cuts of the same rows frees it of their number and their dimension.
        """
        n_clusters = int(labels.max()) + 1
        if n_clusters not in self._usual_rates:
            self._usual_rates[n_clusters] = self._rate(self._arbitrary_cuts(n_clusters))
        rate, usual = self._rate([labels]), self._usual_rates[n_clusters]
        return min(1.0, rate / usual) if usual else float(rate > 0)

    def _rate(self, cuts: list[np.ndarray]) -> float:
        """The strength of the links that the cuts sever, over the share of all pairs that they part."""
        severed = sum(self._strengths[cut[self._ends] != cut[:, None]].sum() for cut in cuts)
        parted = sum(1 - collision(cut, self._volumes) for cut in cuts)
        return float(severed / parted) if parted > 0 else 0.0

    def _arbitrary_cuts(self, n_parts: int) -> list[np.ndarray]:
        """The Voronoi cells of rows drawn by weight, with a fixed seed so that a fit needs none."""
        rng = np.random.default_rng(0)
        draws = (rng.choice(self._rows, n_parts, False, self._weights) for _ in range(_ARBITRARY_CUTS))
        return [cdist(self._rows, centres).argmin(axis=1) for centres in draws]


def _crowding(training: Training) -> np.ndarray:
    """A kernel sum over each row's neighbours, in units of its own weight, scaled to at most 1."""
    (ends, distances), weights = training.neighbors, training.weights
    bandwidth = max(np.median(distances[:, -1]) / 2, 1e-150)
    crowding = 1 + (np.exp(-0.5 * (distances / bandwidth) ** 2) * weights[ends]).sum(axis=1) / weights
    return crowding / crowding.max()


def collision(labels: np.ndarray, weights: np.ndarray) -> float:
    """The chance that two rows drawn by weight share a label. `weights` sum to 1."""
    return float(np.square(np.bincount(labels, weights)).sum())
