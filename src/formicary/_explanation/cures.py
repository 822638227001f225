"""The fewest cells that, given typical values, would make an outlier an ordinary row.

Each cure has been tried: the row is mended in those cells, and placed again.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formicary._columns.encoder import Encoder
from formicary._columns.features import Feature
from formicary._columns.filling import fill_missing
from formicary._columns.guesses import Place
from formicary._core.labels import fair_sample, rows_by_label
from formicary._core.threads import blocks
from formicary._files.table import matching_names
from formicary._geometry.neighbors import NeighborIndex
from formicary._geometry.rows import as_matrix

MOST_REASONS = 3
# A row's reasons are sought among its most unusual cells: so many, or fewer if all the trials together
# would place more rows than this, and than half the table has.
_MOST_SUSPECTS, _TRIALS = 12, 300_000
# A cluster's typical values come from so many of its rows, and the nearest cluster from so many in all.
_TYPICAL_ROWS, _ORDINARY_ROWS = 10_000, 20_000
_CELLS_AT_ONCE = 2**21


class Cells(NamedTuple):
    """A feature that counts, its `places` in X, and whether a missing cell there was filled."""

    feature: Feature
    places: np.ndarray
    is_filled: bool


class Typical(NamedTuple):
    """A cluster's typical row, encoded. Each feature's value is the mean of that in two of its `sources`."""

    row: np.ndarray
    sources: np.ndarray


class Cures(NamedTuple):
    """For each outlier: the place of its cluster among the `members`, its nearest ordinary row, and its cure.

    That is a mark for each of the `cells`. A row that no three will mend has no mark.
    """

    clusters: np.ndarray
    nearest: np.ndarray
    marks: np.ndarray


@dataclass(frozen=True, eq=False)
class Mender:
    """Mends the rows of X that are labelled -1. `place` places encoded rows as they were placed.

    For a method that cannot, a row passes as ordinary if it lies as near to the others as they do.
    """

    features: Sequence[Feature]
    encoder: Encoder
    X: np.ndarray
    labels: np.ndarray
    place: Place | None
    metric: str = "euclidean"

    @cached_property
    def members(self) -> dict[int, np.ndarray]:
        return {label: rows for label, rows in rows_by_label(self.labels).items() if label >= 0}

    @cached_property
    def cells(self) -> list[Cells]:
        owners = {name: at for at, each in enumerate(self.features) for name in (each.name, *each.sources)}
        spelt, columns = matching_names(self.encoder.sources, list(owners)), self.encoder.columns
        owned = [owners.get(spelt.get(column.sources[0], ""), -1) for column in columns]
        by_place = np.repeat(owned, [column.width for column in columns])
        return [
            Cells(self.features[at], np.flatnonzero(by_place == at), column.is_filled)
            for at, column in sorted(dict(zip(owned, columns, strict=True)).items())
            if at >= 0
        ]

    @cached_property
    def _n_suspects(self) -> int:
        allowed = max(_TRIALS, len(self.labels) // 2) / np.count_nonzero(self.labels < 0)
        counts = range(min(_MOST_SUSPECTS, len(self.cells)), MOST_REASONS, -1)
        fitting = (n for n in counts if n + math.comb(n, 2) + math.comb(n, 3) <= allowed)
        return next(fitting, min(MOST_REASONS, len(self.cells)))

    @cached_property
    def _ordinary(self) -> tuple[np.ndarray, NeighborIndex]:
        budget = int(np.clip(_CELLS_AT_ONCE // 16 // self.X.shape[1], _ORDINARY_ROWS // 4, _ORDINARY_ROWS))
        rows = np.concatenate(fair_sample([*self.members.values()], budget, np.random.default_rng(0)))
        return rows, NeighborIndex(as_matrix(self.X[rows]), self.metric, 1)

    @cached_property
    def _reach(self) -> float:
        """How far from its nearest other an ordinary row may lie."""
        rows, index = self._ordinary
        return float(index.among(as_matrix(self.X[rows]), 1).distances.max()) if len(rows) > 1 else 0.0

    def _remoteness(self, X: np.ndarray) -> np.ndarray:
        """Infinite for an outlier, and the lower the more ordinary a row is."""
        if self.place is None:
            distances = self._ordinary[1].query(as_matrix(X), 1).distances[:, 0]
            return np.where(distances <= self._reach, distances, np.inf)
        labels, _, scores = self.place(X)
        return np.where(labels >= 0, np.nan_to_num(scores), np.inf)

    @cached_property
    def typical(self) -> Typical:
        """For each cluster in turn: the median of each number, and the most central of any other value."""
        rows = np.zeros((len(self.members), self.X.shape[1]), self.X.dtype)
        sources = np.empty((len(rows), len(self.cells), 2), int)
        for at, members in enumerate(self.members.values()):
            own = self.X[members := members[:: 1 + len(members) // _TYPICAL_ROWS]]
            rows[at] = own[0]
            for turn, (feature, places, _) in enumerate(self.cells):
                known = np.flatnonzero(~feature.missing[members])
                known = known if 2 * len(known) >= len(members) else np.arange(len(members))
                pair = known[_central(own[:, places][known], feature.kind == "number")]
                rows[at, places], sources[at, turn] = own[pair][:, places].mean(axis=0), members[pair]
        return Typical(rows, sources)

    @cached_property
    def is_hollow(self) -> np.ndarray:
        """The middle of a ring is no part of it. There the nearest ordinary row shows what is typical."""
        return np.isinf(self._remoteness(self.typical.row))

    def cures(self, rows: np.ndarray) -> Cures:
        """Find what mends each of these outliers. Each gets the same answer in any company."""
        per_row = self.X.shape[1] * max(math.comb(self._n_suspects, self._n_suspects // 4), len(self.members))
        found = [self._cures(rows[part]) for part in blocks(len(rows), _CELLS_AT_ONCE // per_row + 1)]
        return Cures(*map(np.concatenate, zip(*found, strict=True)))

    def _cures(self, rows: np.ndarray) -> Cures:
        ordinary, index = self._ordinary
        nearest = ordinary[index.query(as_matrix(own := self.X[rows]), 1).indices[:, 0]]
        references = self._references(own, np.searchsorted(list(self.members), self.labels[nearest]))
        missing = np.array([each.feature.missing[rows] for each in self.cells]).T
        unfilled = missing & [each.is_filled for each in self.cells]
        clusters, reasons = references[0].copy(), np.zeros((len(rows), len(self.cells)), bool)
        for count, turn in itertools.product(range(1, MOST_REASONS + 1), range(len(references))):
            is_new = (references[turn] != references[:turn]).all(axis=0)
            is_hollow = self.is_hollow[references[turn]]
            left = np.flatnonzero(~reasons.any(axis=1) & is_new & ~(is_hollow & bool(turn)))
            if len(left) and count <= len(self.cells):
                typical = self.typical.row[references[turn, left]]
                typical[is_hollow[left]] = self.X[nearest[left][is_hollow[left]]]
                reasons[left] = self._best_cure(own[left], typical, unfilled[left], count)
                cured = left[reasons[left].any(axis=1)]
                clusters[cured] = references[turn, cured]
        return Cures(clusters, nearest, reasons)

    def _references(self, own: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """Wild cells may carry a row nearer to another cluster. So its nearest without them is tried too."""
        spared = range(1, min(MOST_REASONS + 1, len(self.cells)))
        apart = np.array([np.sort(self._deviations(own, row)).cumsum(axis=1) for row in self.typical.row])
        return np.array([nearest, *(apart[:, :, -1 - count].argmin(axis=0) for count in spared)])

    def _deviations(self, own: np.ndarray, typical: np.ndarray) -> np.ndarray:
        squares = np.square(own - typical, dtype=np.float64)
        return np.array([squares[:, each.places].sum(axis=1) for each in self.cells]).T

    def _best_cure(self, own: np.ndarray, typical: np.ndarray, missing: np.ndarray, count: int) -> np.ndarray:
        """Mark the `count` cells whose typical values leave each row most ordinary, if any leave it so."""
        suspects = np.argsort(-self._deviations(own, typical), axis=1, kind="stable")
        sets = suspects[:, list(itertools.combinations(range(self._n_suspects), count))]
        trials = np.zeros((*sets.shape[:2], len(self.cells)), bool)
        np.put_along_axis(trials, sets, True, axis=2)
        X = np.where(self._in_X(trials), typical[:, None], own[:, None]).reshape(-1, own.shape[1])
        if missing.any():  # What a missing cell is filled with depends on the others.
            holes = self._in_X(missing[:, None] & ~trials).reshape(X.shape)
            lacking, weights = np.flatnonzero(holes.any(axis=1)), self.encoder.weights
            filled = np.where(holes[lacking], np.nan, X[lacking] / weights)
            fill_missing(filled, self.encoder.donors, weights)
            X[lacking] = filled * weights
        remoteness = self._remoteness(X).reshape(len(own), -1)
        best = trials[np.arange(len(own)), remoteness.round(9).argmin(axis=1)]
        return best & np.isfinite(remoteness.min(axis=1, keepdims=True))

    def _in_X(self, cells: np.ndarray) -> np.ndarray:
        """Spread marks on the features over their columns of numbers."""
        marks = np.zeros((*cells.shape[:-1], self.X.shape[1]), bool)
        for turn, each in enumerate(self.cells):
            marks[..., each.places] = cells[..., turn, None]
        return marks


def _central(block: np.ndarray, may_lie_between: bool) -> list[int]:
    """The two rows around the median of one column, or twice the row nearest to the mean of several."""
    if block.shape[1] > 1:
        return [int(np.square(block - block.mean(axis=0)).sum(axis=1).round(9).argmin())] * 2
    middle = [(len(block) - 1) // 2, (len(block) - 1 + may_lie_between) // 2]
    return list(np.argpartition(block[:, 0], middle)[middle])
