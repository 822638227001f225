"""How every method numbers its clusters, what it says about a row, and rows grouped by their labels."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, get_args, runtime_checkable

import numpy as np

if TYPE_CHECKING:
    from formicary._colony.cut import Cut
    from formicary._colony.growing import Grown

Verdict = Literal["separate", "overlapping", "none"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
# A cluster of lower stability than the first is not to be trusted, and one of the second is (Hennig, 2007).
UNSTEADY, STEADY = 0.5, 0.75


class Placement(NamedTuple):
    """For each row: its cluster (-1 for an outlier), the confidence in it, and its outlier score."""

    labels: np.ndarray
    confidence: np.ndarray
    outlier_scores: np.ndarray

    @classmethod
    def empty(cls) -> "Placement":
        return cls(np.empty(0, np.int64), np.empty(0), np.empty(0))

    @classmethod
    def of(cls, estimator: Any, labels: Any = None) -> "Placement":
        """Gather what a fitted estimator says of its rows. A measure that it lacks is NaN."""
        labels = np.asarray(estimator.labels_ if labels is None else labels, dtype=np.int64)
        unknown = np.full(len(labels), np.nan)
        return cls(
            labels, *(getattr(estimator, name, unknown) for name in ("confidence_", "outlier_scores_"))
        )

    @classmethod
    def chained(cls, *placements: "Placement") -> "Placement":
        return cls(*map(np.concatenate, zip(*placements, strict=True)))


@runtime_checkable
class Predictor(Protocol):
    """What a fitted method needs in order to place new rows and to be kept in a model file."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""

    def _place(self, X: Any) -> Placement:
        """Place each row on its own: neither its batch nor its position may matter."""

    def _export(self) -> dict[str, np.ndarray]:
        """Return all that `_place` needs. The names are part of the file format, so spell them out."""

    def _restore(self, state: dict[str, np.ndarray]) -> None:
        """Undo `_export` on a new instance. The arrays come from a file: raise ValueError for bad ones."""


@runtime_checkable
class Renumberable(Predictor, Protocol):
    """A predictor that can be fitted to a weighted sample of a table, and numbered by the true sizes."""

    def _renumber(self, order: np.ndarray) -> None:
        """Give the cluster `order[i]` the number i, in place."""


@runtime_checkable
class OfTree(Renumberable, Protocol):
    """A predictor whose clusters are a cut of a tree. Any other cut needs neither rows nor a new fit."""

    def recut(self, n_clusters: Any) -> "OfTree":
        """Return a copy at another level, without marks."""

    def _tree_cut(self) -> "tuple[Cut, np.ndarray]":
        """Return the cut, and each landmark's label."""

    def _at_cut(self, cut: "Cut") -> "OfTree":
        """Return a copy with another cut of the same tree."""

    def _tree_grown(self) -> "Grown":
        """Return the tree, with what locates rows among its landmarks."""

    def _without_rows(self) -> "OfTree":
        """Return a copy on the same tree, whose recuts label none of the rows of the fit."""

    def _guide(self, earlier: Any, sampler: Any, aim: Any) -> None:
        """Give the next fit an earlier model as one more voter, null samples, or what regrows its tree."""


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Number the labels that occur from 0, in their order."""
    return np.unique(labels, return_inverse=True)[1]


def numbered_by_size(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Renumber clusters from 0, largest first, ties in their old order. Negative labels become -1.

    >>> numbered_by_size(np.array([7, 3, -1, 7])).tolist()
    [0, 1, -1, 0]
    """
    placed = labels >= 0
    groups = np.unique(labels[placed], return_inverse=True)[1]
    sizes = np.bincount(groups, None if weights is None else weights[placed])
    numbered = np.full(len(labels), -1, dtype=np.int64)
    numbered[placed] = np.argsort(np.argsort(-sizes, kind="stable"))[groups]
    return numbered


def adjusted_rand_index(first: Any, second: Any, copies: Any = None) -> float:
    """Hubert and Arabie's (1985) agreement of two labellings. Each row may stand for so many `copies`.

    >>> round(adjusted_rand_index(["a", "b", "b"], [0, 1, 2], [2, 1, 1]), 4)
    0.5714
    """
    first, second = renumbered(first), renumbered(second)
    groupings = renumbered(first * (second.max(initial=0) + 1) + second), first, second, 0 * first
    sizes = (np.bincount(each, copies).astype(np.float64) for each in groupings)
    both, one, other, every = (float(each @ (each - 1)) for each in sizes)
    room = one * (every - other) + other * (every - one)
    return 2 * (both * every - one * other) / room if room else 1.0


def rows_by_cluster(labels: np.ndarray) -> list[np.ndarray]:
    """`rows_by_label` as a list, with every number from 0 and without -1.

    >>> [rows.tolist() for rows in rows_by_cluster(np.array([1, -1, 0, 1]))]
    [[2], [0, 3]]
    """
    found = rows_by_label(labels)
    return [found.get(label, np.empty(0, np.intp)) for label in range(max(found, default=-1) + 1)]


def rows_by_label(labels: np.ndarray) -> dict[int, np.ndarray]:
    """Return the ascending positions of each label's rows, with the labels in ascending order.

    >>> {label: rows.tolist() for label, rows in rows_by_label(np.array([1, -1, 1])).items()}
    {-1: [1], 1: [0, 2]}
    """
    if not len(labels):
        return {}
    if np.abs(labels).max() < 2**15:
        labels = labels.astype(np.int16)  # NumPy sorts these in linear time.
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels.take(order))) + 1)
    return {int(labels[rows[0]]): rows for rows in groups}


def fair_sample(groups: list[np.ndarray], budget: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Thin the groups to about `budget` rows in all, and at least one row each.

    Half of the budget is shared equally, so small groups stay whole; the rest goes by size.
    """
    sizes = np.array([len(rows) for rows in groups])
    if sizes.sum() <= budget:
        return groups
    assured = np.minimum(sizes, max(1, budget // (2 * len(groups))))
    spare = sizes - assured
    quotas = assured + spare * max(0, budget - assured.sum()) // max(1, spare.sum())
    return [
        np.sort(rng.choice(rows, quota, replace=False)) for rows, quota in zip(groups, quotas, strict=True)
    ]
