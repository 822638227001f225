"""A model's way from an encoded row to a cluster, as choices among planes; and how often that agrees."""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formicary._baselines.nearest_center import NearestCenter
from formicary._baselines.nearest_landmarks import NearestLandmarks
from formicary._colony.cut import Cut
from formicary._colony.placing import Located
from formicary._colony.splitting import Rule
from formicary._colony.tree import Node
from formicary._geometry.cover import ALL_ROWS
from formicary._geometry.locator import CONSULTED, Locator
from formicary._geometry.neighbors import Neighbors
from formicary._geometry.points import middle_of
from formicary._geometry.projection import Projection
from formicary._geometry.rows import Matrix
from formicary._pipeline.edits import Split
from formicary._pipeline.marks import follows_tree
from formicary._pipeline.model import Model
from formicary._sql.stand_ins import Examples, Planes, folds_of, stand_in
from formicary._sql.steps import Steps, linear, numeral, total


class Choice(NamedTuple):
    """Each exit of the planes leads to another choice, or to a cluster's number."""

    planes: Planes
    onward: list["Choice | int"]


class Scorer(NamedTuple):
    """Rows are scaled to length 1 if `is_cosine`, then projected, and then go to the `first` choice.

    It agrees with the model on the share `agreement` of `n_tried` complete rows that it was not fitted to.
    """

    first: Choice | int
    agreement: float
    n_tried: int
    is_cosine: bool = False
    projection: Projection | None = None

    def written(self, steps: Steps, values: list[str]) -> str:
        """Return the name of the cluster's number, given those of the encoded values."""
        if isinstance(self.first, int):  # It still needs the model's columns.
            return steps.let(f"CASE WHEN {values[0]} IS NOT NULL THEN {self.first} END")
        if self.is_cosine:
            length = steps.let(f"SQRT({total([f'{each} * {each}' for each in values])})")
            values = [steps.let(f"COALESCE({each} / NULLIF({length}, 0), 0)") for each in values]
        return _written(self.first, steps, _projected(self.projection, steps, values))


def scorer_of(model: Model) -> Scorer:
    if follows_tree(model.predictor, model.edits):
        return _of_tree(model)
    if isinstance(model.predictor, NearestCenter) and not any(
        isinstance(s, Split) for s in model.edits.steps
    ):
        return _of_centers(model)
    return _of_any(model)


class _Others(Locator):
    """Finds the nearest landmarks but a row's own, so that a row of the fit is placed as a new one is."""

    def nearest(self, rows: Matrix, n_jobs: int | None) -> Neighbors:
        indices, distances = self.landmarks.query(rows, min(CONSULTED + 1, self.landmarks.rows.shape[0]))
        distances = distances / self.unit
        kept = np.arange(max(indices.shape[1] - 1, 1)) + (distances[:, :1] < 1e-5) * (indices.shape[1] > 1)
        indices, distances = (np.take_along_axis(each, kept, 1) for each in (indices, distances))
        return Neighbors(indices.astype(np.uint16), distances.astype(np.float32))


def _of_tree(model: Model) -> Scorer:
    cut, labels = model.predictor._tree_cut()
    locator, evidence = model.predictor._tree_grown().locator, cut.tree.evidence
    numbers, rows, weights = (
        model.edits.unsplit_numbers(model.n_fitted)[labels],
        evidence.rows,
        evidence.weights,
    )
    as_new = Located(rows, _Others(*locator).nearest(rows, None))
    places = as_new.placed(cut, model.predictor._tree_grown().remoteness, with_confidence=False).labels
    wanted, folds = numbers[[node.rows[0] for node in cut.clusters]][places], folds_of(len(rows))
    # A row that has copies stays a landmark when one of them is held out.
    has_copies = (weights >= 2) & (len(rows) <= ALL_ROWS and np.allclose(weights, weights.round(), atol=0.01))
    places, wanted = np.where(has_copies, cut.labels, places), np.where(has_copies, numbers, wanted)
    first, found = _Descent(cut, numbers, places, folds, has_copies).below(cut.tree.roots[0])
    tried = (folds >= 0) | isinstance(first, int)
    agreement = float(np.average((found == wanted)[tried], weights=weights[tried]))
    return Scorer(first, agreement, int(tried.sum()), model.metric == "cosine", locator.projection)


@dataclass(frozen=True)
class _Descent:
    """For each landmark: its cluster's number, its place among the clusters as a new row, and its fold.

    Those that have copies stay in the fit of a stand-in when they are held out.
    """

    cut: Cut
    numbers: np.ndarray
    places: np.ndarray
    folds: np.ndarray
    has_copies: np.ndarray

    def below(self, node: Node) -> tuple[Choice | int, np.ndarray]:
        """Return the choices from a node on, and the number that each landmark gets from them, held out."""
        evidence = self.cut.tree.evidence
        if not np.ptp(own := self.numbers[node.rows]):
            return int(own[0]), np.full(len(self.numbers), own[0])
        if self._is_plane(node):
            sides, _, plane, _ = self.cut.tree.split_of(node)
            both, parts = np.array([0 * plane, plane]), list(sides)
            planes = Planes(both[:, :-1] / evidence.unit, both[:, -1], middle_of(evidence.rows), np.arange(2))
            taken = planes(evidence.rows)
        else:
            parts = self.cut.clusters if self.cut.has_gaps else self._parts(node)
            exits, rows = self.cut.tree.labels(parts), node.rows
            wanted = exits[[each.rows[0] for each in self.cut.clusters]][self.places[rows]]
            examples = Examples(evidence.rows, exits, evidence.weights).only(rows)
            planes, held_out = stand_in(examples, self.folds[rows], wanted, self.has_copies[rows])
            (taken := planes(evidence.rows))[rows] = held_out
        onward, numbers = zip(*map(self.below, parts), strict=True)
        return Choice(planes, list(onward)), np.array(numbers)[taken, np.arange(len(taken))]

    def _is_plane(self, node: Node) -> bool:
        return not self.cut.has_gaps and self.cut.tree.split_of(node).rule == Rule.PLANE

    def _parts(self, node: Node) -> list[Node]:
        """Splits in a row that go by the nearest landmark are one choice, among the nodes where they end."""
        if not np.ptp(self.numbers[node.rows]) or self._is_plane(node):
            return [node]
        return [part for side in self.cut.tree.split_of(node).sides for part in self._parts(side)]


def _of_centers(model: Model) -> Scorer:
    centers, numbers = model.predictor.centers, model.edits.unsplit_numbers(model.n_fitted)
    offsets = centers - (middle := centers.mean(axis=0))
    planes = Planes(offsets, -np.square(offsets).sum(axis=1) / 2, middle, np.arange(len(centers)))
    rows = model.encoder.donors * model.encoder.weights
    agreement = float(np.mean(numbers[planes(rows)] == _numbers(model, rows)))
    return Scorer(
        Choice(planes, numbers.tolist()) if np.ptp(numbers) else int(numbers[0]), agreement, len(rows)
    )


def _of_any(model: Model) -> Scorer:
    """One stand-in for the whole model, which labels the donors and rows that are made up between them."""
    rows, as_new = model.encoder.donors * model.encoder.weights, copy(model.predictor)
    if isinstance(as_new, NearestLandmarks):
        as_new.locator = _Others(*as_new.locator)
    numbers, wanted = _numbers(model, rows), _numbers(replace(model, predictor=as_new), rows)
    rows, numbers, wanted = (each[numbers >= 0] for each in (rows, numbers, wanted))
    if len(model.numbers) == 1 or not len(rows):
        return Scorer(model.numbers[0], float(len(model.numbers) == 1), len(model.encoder.donors))
    weights = np.where(wanted < 0, 1e-6, 1)
    examples, has_copies = Examples(rows, numbers, weights), np.zeros(len(rows), bool)
    planes, found = stand_in(examples, folds_of(len(rows)), wanted, has_copies, lambda X: _numbers(model, X))
    onward: list[Choice | int] = list(range(max(model.numbers) + 1))
    return Scorer(Choice(planes, onward), float(np.average(found == wanted, weights=weights)), len(rows))


def _numbers(model: Model, X: np.ndarray) -> np.ndarray:
    return model.place(X).labels


def _projected(projection: Projection | None, steps: Steps, values: list[str]) -> list[str]:
    if projection is None:
        return values
    center = np.broadcast_to(projection.center, len(values))
    used, offsets = [values[at] for at in projection.columns], center[projection.columns]
    inside = [steps.let(linear(axis, used, 0, offsets)) for axis in projection.basis.T]
    whole = total([f"POWER({value} - {numeral(at)}, 2)" for value, at in zip(values, center, strict=True)])
    return [*inside, steps.let(f"SQRT(ABS({whole} - ({total([f'{each} * {each}' for each in inside])})))")]


def _written(choice: Choice | int, steps: Steps, values: list[str]) -> str:
    """Every choice is a value of its own, so that a deep tree makes no deep expression."""
    if isinstance(choice, int):
        return str(choice)
    (slopes, offsets, middle, exits), scores = choice.planes, {}
    for each in np.unique(exits):
        own = [linear(slopes[at], values, offsets[at], middle) for at in np.flatnonzero(exits == each)]
        highest = own[0] if len(own) == 1 else f"{steps.dialect.greatest}({', '.join(own)})"
        scores[each] = highest if highest == "0" else steps.let(highest)
    *ahead, (_, last) = onward = [
        (scores[each], _written(choice.onward[each], steps, values)) for each in scores
    ]
    cases = [
        f"WHEN {' AND '.join(f'{score} >= {other}' for other, _ in onward[place + 1 :])} THEN {then}"
        for place, (score, then) in enumerate(ahead)
    ]
    return steps.let(f"CASE {' '.join(cases)} ELSE {last} END" if cases else f"{last} + 0 * {values[0]}")
