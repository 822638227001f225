"""Models of the outcome, each fitted to half of the rows, and what each column adds to their predictions.

They serve one fit, and are never saved.

References
----------
Friedman (2001), "Greedy function approximation: a gradient boosting machine".
Palczewska et al. (2014), "Interpreting random forest classification models using a feature contribution
method".
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy.sparse

from formicary._core.progress import track
from formicary._core.threads import in_threads, one_blas_thread
from formicary._outcomes.reading import Outcome

if TYPE_CHECKING:
    from sklearn.tree import DecisionTreeRegressor

# So often the rows are halved. The two halves' models share no row, so what they agree on is not chance.
_HALVINGS = 8
# The rows that are learnt from: so many cells' worth, within these limits.
_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2_000_000, 1_000, 10_000
# A model is the mean of a forest and of boosted trees. Both are small, since the votes average many models.
_FOREST, _ROUNDS, _STEP = 20, 30, 0.15
# The most columns of numbers that a tree tries for one split.
_TRIED = 100
# Predictions are more than chance from this many standard errors of their covariance with the outcome. It
# is the usual 2, times the root of 2, since any two rows help to predict each other and so count twice.
_SIGNIFICANT = 2.8


class Examples(NamedTuple):
    """Rows that may choose the segments, by their positions, with their centred outcomes and weights."""

    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, outcome: Outcome, width: int) -> "Examples":
        """Of too many rows a priority sample is taken, which favours those of a rare outcome."""
        rows = outcome.choosing[np.argsort(outcome.draws[outcome.choosing], kind="stable")]
        values, weights = outcome.values[rows], outcome.weights[rows]
        if not outcome.classes:  # A few huge amounts must not decide the segments.
            ends = np.quantile(np.unique(values), [0.01, 0.99], method="nearest")
            values = values.clip(*ends) / (np.abs(ends).max() or 1)
        targets = values - np.average(values, axis=0, weights=weights)
        targets /= np.sqrt(np.average(np.square(targets).sum(axis=1), weights=weights)) or 1
        size = int(np.clip(_CELLS // (width * targets.shape[1]), _FEWEST_ROWS, _MOST_ROWS))
        if len(rows) > size:
            stakes = weights * (1 + np.square(targets).sum(axis=1))
            ranks = np.random.default_rng(0).random(len(rows)) / stakes
            kept, bar = np.argsort(ranks)[:size], np.partition(ranks, size)[size]
            rows, targets, weights = rows[kept], targets[kept], (weights / np.minimum(stakes * bar, 1))[kept]
        return cls(rows, targets, weights / weights.mean())


class Learner(NamedTuple):
    """`steps` holds what each node of the `trees` adds, and `slopes` each column of numbers, to each part."""

    trees: "list[DecisionTreeRegressor]"
    steps: scipy.sparse.csr_array
    slopes: scipy.sparse.csr_array
    n_targets: int

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """Of shape (rows, the table's columns, targets). Over the columns they add up to the prediction."""
        single = np.ascontiguousarray(X, np.float32)
        paths = scipy.sparse.hstack([tree.decision_path(single, check_input=False) for tree in self.trees])
        parts = (paths @ self.steps).toarray() + X @ self.slopes
        return parts.reshape(len(X), -1, self.n_targets)


class Panel(NamedTuple):
    """The learners, which take rows less `center` and over `units`.

    For each of the table's columns, `strengths` is the deviation of what two halves agree that it adds, and
    `trust` the share of its contribution that this is. `predicts` is whether they beat chance on other rows.
    """

    learners: list[Learner]
    center: np.ndarray
    units: np.ndarray
    strengths: np.ndarray
    trust: np.ndarray
    predicts: bool

    def contributions(self, number: int, X: np.ndarray) -> np.ndarray:
        """Those of one learner, each column's as far as it is trusted."""
        rows = ((X - self.center) / self.units).clip(-1e15, 1e15)
        return self.learners[number].contributions(rows) * self.trust[:, None]


@one_blas_thread()
def fit_panel(X: np.ndarray, widths: list[int], examples: Examples, seed: int, n_jobs: int | None) -> Panel:
    """`X` has a row for each example, and so many columns of numbers for each of the table's columns."""
    _, targets, weights = examples
    owners, center = np.repeat(np.arange(len(widths)), widths), X.mean(axis=0, dtype=np.float64)
    spreads = np.sqrt(np.bincount(owners, X.var(axis=0, dtype=np.float64)))
    units = np.where(spreads > 1e-9 * spreads.max(), spreads, spreads.max() or 1)[owners]
    X = (X - center) / units

    def halved(number: int) -> tuple[list[Learner], np.ndarray, np.ndarray, np.ndarray]:
        rng = np.random.default_rng([seed, number])
        # Rows are paired by their outcome, so that both halves get their share of a rare one.
        order = np.lexsort([rng.random(len(X)), *targets.T])
        second = np.empty(len(X), bool)
        second[order] = (np.arange(len(X)) + rng.integers(2, size=len(X))[np.arange(len(X)) // 2]) % 2
        pair = [_learner(X[half], targets[half], weights[half], owners, rng) for half in (~second, second)]
        one, two = (each.contributions(X) for each in pair)
        one, two = (each - np.average(each, axis=0, weights=weights) for each in (one, two))
        unseen = np.where(second[:, None], one.sum(axis=1), two.sum(axis=1))
        return pair, np.einsum("i,ijk,ijk->j", weights, one, two), one + two, unseen

    learners, shared, mean, unseen = list[Learner](), np.zeros(len(widths)), np.zeros(1), np.zeros(1)
    for pair, *sums in track(in_threads(halved, range(_HALVINGS), n_jobs), "Learning the outcome", _HALVINGS):
        learners += pair
        shared, mean, unseen = shared + sums[0], mean + sums[1] / (2 * _HALVINGS), unseen + sums[2]
    strengths = np.sqrt(np.maximum(shared, 0) / _HALVINGS / len(X))
    deviations = np.sqrt(np.einsum("i,ijk,ijk->j", weights, mean, mean) / len(X))
    hits = weights * (unseen * targets).sum(axis=1)
    predicts = strengths.any() and hits.sum() > _SIGNIFICANT * np.linalg.norm(hits)
    return Panel(learners, center, units, strengths, strengths / (deviations + 1e-300), bool(predicts))


def _learner(
    X: np.ndarray, targets: np.ndarray, weights: np.ndarray, owners: np.ndarray, rng: np.random.Generator
) -> Learner:
    """The boosting ends with a ridge regression, for the many small effects that trees miss."""
    from sklearn.linear_model import RidgeCV
    from sklearn.tree import DecisionTreeRegressor

    single, (n_rows, width) = np.ascontiguousarray(X, np.float32), X.shape

    def grown(
        aims: np.ndarray, counts: np.ndarray, depth: int, leaf: int, tried: float
    ) -> DecisionTreeRegressor:
        tree = DecisionTreeRegressor(
            max_depth=depth,
            min_samples_leaf=leaf,
            max_features=int(np.clip(tried * width, min(width, 2), _TRIED)),
            random_state=int(rng.integers(2**31)),
        )
        return tree.fit(single, aims, counts, check_input=False)

    resamples = (weights * rng.multinomial(n_rows, np.full(n_rows, 1 / n_rows)) for _ in range(_FOREST))
    trees = [grown(targets, counts, 8, max(4, n_rows // 300), 1 / 3) for counts in resamples]
    left = targets
    for _ in range(_ROUNDS):
        trees.append(grown(left, weights, 3, max(10, n_rows // 100), 1 / 2))
        left = left - _STEP * trees[-1].predict(single, check_input=False).reshape(targets.shape)
    ridge = RidgeCV(n_rows * np.logspace(-2, 2, 9)).fit(X, left, weights)
    shares = [1 / _FOREST] * _FOREST + [_STEP] * _ROUNDS
    steps = scipy.sparse.vstack(
        [share * _steps(tree, owners) for tree, share in zip(trees, shares, strict=True)]
    )
    slopes = _credited(ridge.coef_.reshape(-1, width).T, owners, owners[-1] + 1)
    return Learner(trees, steps.tocsr() / 2, slopes / 2, targets.shape[1])


def _steps(tree: "DecisionTreeRegressor", owners: np.ndarray) -> scipy.sparse.csr_array:
    """Each node's mean less its parent's, credited to the column that the parent splits on."""
    nodes, parents = tree.tree_, np.zeros(tree.tree_.node_count, np.int64)
    inner = np.flatnonzero(nodes.children_left >= 0)
    parents[nodes.children_left[inner]] = parents[nodes.children_right[inner]] = inner
    means = nodes.value[:, :, 0]
    return _credited(means - means[parents], owners[nodes.feature[parents].clip(0)], owners[-1] + 1)


def _credited(amounts: np.ndarray, columns: np.ndarray, n_columns: int) -> scipy.sparse.csr_array:
    """Put each row's amounts, one for each target, in the places of its column."""
    count, n_targets = amounts.shape
    places = (columns[:, None] * n_targets + np.arange(n_targets)).ravel()
    starts = np.arange(count + 1) * n_targets
    return scipy.sparse.csr_array((amounts.ravel(), places, starts), (count, n_columns * n_targets))
