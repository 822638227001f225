"""What the user lays over a fitted method: other numbers, merges, splits, names and an outlier threshold.

A result's labels and its model's are both the method's, put through the same edits. So they agree, and an
edit cannot disturb a cluster that it does not name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from formicary._core.labels import Placement


class Split(NamedTuple):
    """A split where there is no tree to follow. A predictor of its own sees the rows of `cluster` alone.

    Its first cluster keeps that number, and the others are numbered from `new`.
    """

    cluster: int
    new: int
    predictor: Any

    @property
    def numbers(self) -> list[int]:
        return [self.cluster, *range(self.new, self.new + self.predictor.n_clusters_ - 1)]


# A dict gives clusters other numbers, and merges those that get the same.
Step = dict[int, int] | Split


class Handiwork(NamedTuple):
    """What the user has put into a model, and a new fit would not find again."""

    names: frozenset[tuple[int, str]]
    merges: frozenset[tuple[int, ...]]
    splits: int


@dataclass(frozen=True)
class Edits:
    """`steps` apply in order. A row that scores above `threshold` is then an outlier.

    `names` are those that are settled, by number. The user chose the `named` ones, and traits gave the rest.
    The numbers below `issued` have been in use, and no new cluster gets one.
    """

    steps: tuple[Step, ...] = ()
    threshold: float | None = None
    names: Mapping[int, str] = field(default_factory=dict)
    named: frozenset[int] = frozenset()
    issued: int = 0

    @property
    def written_names(self) -> Mapping[int, str]:
        """The names to write beside each row: none, until the user has chosen one."""
        return self.names if self.named else {}

    def then(self, *steps: Step) -> Self:
        """Add steps. Two renumberings in a row become one, so that refits do not pile them up."""
        joined = list(self.steps)
        for step in steps:
            if joined and isinstance(last := joined[-1], dict) and isinstance(step, dict):
                joined[-1] = step | {old: step.get(new, new) for old, new in last.items()}
            else:
                joined.append(step)
        return replace(self, steps=tuple(joined))

    def keeping_names(self, clusters: Any) -> Self:
        """Forget the names of all other clusters."""
        names = {number: name for number, name in self.names.items() if number in clusters}
        return replace(self, names=names, named=self.named & names.keys())

    def applied(self, placement: Placement, X: np.ndarray, predictor: Any) -> Placement:
        """Edit the placement that `predictor`, if there is one, gave the rows X."""
        if not self.steps and self.threshold is None:
            return placement
        labels, confidence = placement.labels.copy(), placement.confidence.copy()
        for group in self._merged(predictor.n_clusters_) if hasattr(predictor, "membership") else ():
            if len(rows := np.flatnonzero(np.isin(labels, group))):
                confidence[rows] = np.minimum(predictor.membership(X[rows])[:, group].sum(axis=1), 1)
        for step in self.steps:
            if isinstance(step, dict):
                labels = renumbered(labels, step)
            elif len(rows := np.flatnonzero(labels == step.cluster)):
                parts = step.predictor._place(X[rows])
                labels[rows] = np.array([*step.numbers, step.cluster])[parts.labels]
                confidence[rows] *= parts.confidence
        if self.threshold is not None:
            labels[placement.outlier_scores > self.threshold] = -1
        return Placement(labels, confidence, placement.outlier_scores)

    def numbers(self, n_fitted: int) -> list[int]:
        """The numbers under which the method's clusters and their halves end, in order."""
        return sorted(self.stabilities(np.zeros(n_fitted)))

    def next_number(self, n_fitted: int) -> int:
        return max(self.issued, max(self.numbers(n_fitted), default=-1) + 1)

    def stabilities(self, fitted: np.ndarray) -> dict[int, float]:
        """Each number's stability, given the method's. A merged cluster's was never measured, and is NaN."""
        found = dict(enumerate(fitted.tolist()))
        for step in self.steps:
            if isinstance(step, dict):
                before, found = found, {}
                for old, stability in before.items():
                    new = step.get(old, old)
                    found[new] = np.nan if new in found else stability
            elif step.cluster in found:
                own = getattr(step.predictor, "stability_", np.full(len(step.numbers), np.nan))
                found |= dict(zip(step.numbers, np.minimum(found[step.cluster], own).tolist(), strict=True))
        return found

    def unsplit_numbers(self, n_fitted: int) -> np.ndarray:
        """The number under which each of the method's clusters ends, or -1 if it is split on the way."""
        numbers = np.arange(n_fitted)
        for step in self.steps:
            numbers = renumbered(numbers, step if isinstance(step, dict) else {step.cluster: -1})
        return numbers

    def slices_a_group(self, n_fitted: int) -> bool:
        """Whether a split that found no gap still parts two clusters."""
        for at, step in enumerate(self.steps):
            if isinstance(step, Split) and getattr(step.predictor, "verdict_", None) != "separate":
                halves = np.array(step.numbers)
                for later in self.steps[at + 1 :]:
                    halves = renumbered(halves, later) if isinstance(later, dict) else halves
                if len(set(halves.tolist()).intersection(self.numbers(n_fitted))) > 1:
                    return True
        return False

    def handiwork(self, n_fitted: int, n_tree_splits: int) -> Handiwork:
        names = frozenset((number, self.names[number]) for number in self.named)
        n_splits = n_tree_splits + sum(isinstance(step, Split) for step in self.steps)
        return Handiwork(names, frozenset(map(tuple, self._merged(n_fitted))), n_splits)

    def _merged(self, n_fitted: int) -> list[list[int]]:
        numbers = self.unsplit_numbers(n_fitted)
        shared = np.flatnonzero(np.bincount(numbers + 1)[1:] > 1)
        return [np.flatnonzero(numbers == number).tolist() for number in shared]


def renumbered(labels: np.ndarray, numbers: Mapping[int, int]) -> np.ndarray:
    """Give the labels their new numbers. Any other stays, and so does -1.

    >>> renumbered(np.array([0, 1, 2, -1]), {2: 0, 7: 1}).tolist()
    [0, 1, 0, -1]
    """
    table = [numbers.get(label, label) for label in range(int(labels.max(initial=-1)) + 1)]
    return np.array([*table, -1], dtype=np.int64)[labels]
