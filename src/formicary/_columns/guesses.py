"""How far a row's cluster is a guess, because cells of it are missing.

A missing cell is filled once to place the row. Here it is filled again from each of the donors that are most
like the row, as in multiple imputation (Rubin, 1987), to see how often the row keeps its cluster.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from formicary._columns.features import Column
from formicary._columns.filling import nearest_donors
from formicary._core.labels import Placement
from formicary._core.threads import blocks

if TYPE_CHECKING:
    from formicary._columns.encoder import Encoder

# A row is filled from so many donors. Those over twice as far away as the seventh count for less and less.
_DONORS, _NEAR = 16, 7
# The boldest fillings are tried first. If a row keeps its cluster under these, the others are spared.
_PROBES = 3

Place = Callable[[np.ndarray], Placement]


class Missing(NamedTuple):
    """The `rows` of a batch that have a missing cell, and for each, which of the encoder's columns those are.

    A blank that counts as a value of its own is not missing.
    """

    rows: np.ndarray
    cells: np.ndarray

    @classmethod
    def none(cls) -> "Missing":
        return cls(np.empty(0, np.intp), np.empty((0, 1), bool))

    @classmethod
    def among(cls, columns: Sequence[Column], values: Sequence[np.ndarray]) -> "Missing":
        """Find them in the values of each column."""
        lacking = {
            at: marks
            for at, (column, each) in enumerate(zip(columns, values, strict=True))
            if column.conventions.blank != "apart" and (marks := column.feature.is_missing(each)).any()
        }
        rows = np.flatnonzero(np.logical_or.reduce(list(lacking.values())))
        cells = np.zeros((len(rows), len(columns)), bool)
        for at, marks in lacking.items():
            cells[:, at] = marks[rows]
        return cls(rows, cells)

    @property
    def blank(self) -> np.ndarray:
        """The rows that have no value at all."""
        return self.rows[self.cells.all(axis=1)]


def doubting_guesses(
    placement: Placement, X: np.ndarray, missing: Missing, encoder: "Encoder", place: Place | None
) -> Placement:
    """Lower each row's confidence as far as its missing cells matter, whatever its batch. A blank row has 0.

    `place` places encoded rows as these were placed, edits and all.
    """
    if not len(missing.rows):
        return placement
    labels, confidence = placement.labels, placement.confidence.copy()
    confidence[missing.blank] *= 0
    if place is not None:
        widths = [column.width for column in encoder.columns]
        # A column without a baseline is from an earlier release, whose answers must stay as they were.
        cells = missing.cells & [each.is_filled and each.baseline is not None for each in encoder.columns]
        doubted = np.flatnonzero(
            cells.any(axis=1) & (labels[missing.rows] >= 0) & (confidence[missing.rows] > 0)
        )
        donors = encoder.donors * encoder.weights
        for part in blocks(len(doubted), 2**22 // (_DONORS * X.shape[1]) + 1):
            rows, holes = missing.rows[doubted[part]], np.repeat(cells[doubted[part]], widths, axis=1)
            confidence[rows] = np.minimum(
                confidence[rows], _kept(X[rows], holes, labels[rows], donors, place)
            )
    return placement._replace(confidence=confidence)


def _kept(
    X: np.ndarray, holes: np.ndarray, labels: np.ndarray, donors: np.ndarray, place: Place
) -> np.ndarray:
    """The mean confidence in each row's cluster over its fillings, or 1 if the boldest do not shake it."""
    nearest, says = _likest(X, holes, donors)
    fillings = np.where(holes[:, None], donors[nearest], X[:, None]).astype(X.dtype)

    def placed(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = place(rows.reshape(-1, X.shape[1]))
        return found.labels.reshape(len(rows), -1), found.confidence.reshape(len(rows), -1)

    boldness = says * np.square(fillings - X[:, None]).sum(axis=2)
    boldest = np.argsort(-boldness.round(9), axis=1, kind="stable")[:, :_PROBES, None]
    probed, _ = placed(np.take_along_axis(fillings, boldest, axis=1))
    kept = np.ones(len(X))
    if len(shaken := np.flatnonzero((probed != labels[:, None]).any(axis=1))):
        others, confidence = placed(fillings[shaken])
        # A filling that makes an outlier does not go with the row's other cells, and has no say.
        says = says[shaken] * (others >= 0)
        agreeing = (says * confidence * (others == labels[shaken, None])).sum(axis=1)
        kept[shaken] = (agreeing + 1e-9) / (says.sum(axis=1) + 1e-9)
    return kept


def _likest(X: np.ndarray, holes: np.ndarray, donors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The donors nearest to each row in the cells that it has, and how much each counts."""
    parts, count = blocks(len(X), 2**18 // len(donors) + 1), min(_DONORS, len(donors))
    nearest = np.vstack([nearest_donors(X[part], holes[part], donors, count) for part in parts])
    squares = np.square((donors[nearest] - X[:, None]) * ~holes[:, None]).sum(axis=2)
    # Among few donors, a cluster may have no seven.
    near = np.sort(squares, axis=1)[:, min(_NEAR, len(donors) // 10 + 1) - 1, None]
    return nearest, np.minimum((4 * near + 1e-9) / (squares + 1e-9), 1) ** 2
