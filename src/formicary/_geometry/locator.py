"""Where a row lies among the landmarks, and how they are saved. No row's answer depends on another row."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from formicary._geometry.cells import FEWEST_FOR_CELLS, Cells
from formicary._geometry.cover import ALL_ROWS
from formicary._geometry.neighbors import NeighborIndex, Neighbors
from formicary._geometry.points import COMPONENTS, is_wide, stepped_columns
from formicary._geometry.projection import Projection, learn_projection
from formicary._geometry.rows import Matrix, as_matrix, directions, distinct_rows, natural_unit
from formicary._geometry.sampling import equal_rows, sample_rows

State = dict[str, np.ndarray]
# So many of its nearest landmarks are found for a row.
CONSULTED = 3
_LARGEST = np.finfo(float).max


class Locator(NamedTuple):
    """Finds a row's nearest landmarks. Its distances are in multiples of `unit`."""

    landmarks: NeighborIndex
    unit: float
    projection: Projection | None

    @classmethod
    def of(cls, rows: Matrix, metric: str, projection: Projection | None, n_jobs: int | None) -> "Locator":
        rough = CONSULTED * (rows.shape[0] > FEWEST_FOR_CELLS)
        return cls(NeighborIndex(rows, metric, n_jobs, rough), natural_unit(rows), projection)

    def projected(self, rows: Matrix, n_jobs: int | None) -> Matrix:
        return rows if self.projection is None else self.projection(rows, n_jobs)

    def nearest(self, rows: Matrix, n_jobs: int | None) -> Neighbors:
        """For rows that have been projected."""

        def compact(found: Neighbors) -> Neighbors:
            with np.errstate(over="ignore"):
                distances = np.minimum(found.distances / self.unit, 1e15).astype(np.float32)
            return Neighbors(found.indices.astype(np.uint16), distances)

        parts = self.landmarks.map(compact, rows, min(CONSULTED, self.landmarks.rows.shape[0]), n_jobs)
        return Neighbors(*map(np.concatenate, zip(*parts, strict=True)))

    def nearest_of_many(self, rows: Matrix, n_jobs: int | None) -> Neighbors:
        """Where all columns are stepped, most rows of a long table are copies, and each is located once."""
        if (
            is_wide(rows)
            or not stepped_columns(self.landmarks.rows[:: 1 + self.landmarks.rows.shape[0] // 1000]).all()
        ):
            return self.nearest(rows, n_jobs)
        firsts, copies = equal_rows(rows, n_jobs)
        return Neighbors(*(each[copies] for each in self.nearest(rows[firsts], n_jobs)))

    def export(self) -> State:
        rows, state = self.landmarks.rows, {"unit": np.array([self.unit])}
        if self.projection is not None:
            columns, center, basis, unit = self.projection
            state |= {"projected": columns, "center": center, "basis": basis, "scale": np.array([unit])}
        if (cells := self.landmarks.cells) is not None:
            state |= {"pivots": cells.pivots, "cell_starts": cells.starts, "cell_members": cells.members}
        if not scipy.sparse.issparse(rows):
            return state | {"rows": rows}
        return state | {
            "cells": rows.data,
            "columns": rows.indices,
            "starts": rows.indptr,
            "shape": np.array(rows.shape),
        }

    @classmethod
    def restore(cls, state: State, metric: str, n_columns: int) -> "Locator":
        if "rows" in state:
            rows = cells = state["rows"]
        else:
            rows = scipy.sparse.csr_array(
                (state["cells"], state["columns"], state["starts"]), tuple(state["shape"])
            )
            rows.check_format()
            cells = rows.data
        projection, width = None, n_columns
        if "basis" in state:
            columns = restored(state, "projected", (state["projected"].size,), 0, n_columns - 1).astype(int)
            center = restored(state, "center", (1 if state["center"].size == 1 else n_columns,))
            basis = restored(state, "basis", (len(columns), state["basis"].shape[-1]), -1.01, 1.01)
            projection = Projection(columns, center, basis, restored(state, "scale", (1,), 5e-324)[0])
            width = basis.shape[1] + 1
        if rows.shape[1:] != (width,) or not (0 < rows.shape[0] <= 2**16 and np.isfinite(cells).all()):
            raise ValueError("The landmarks are not a table of finite numbers.")
        rough = _cells(state, rows) if "pivots" in state else 0
        index = NeighborIndex(as_matrix(rows), search_metric(metric), rough=rough)
        return cls(index, restored(state, "unit", (1,), 5e-324)[0], projection)


def projection_for(
    X: Matrix, weights: np.ndarray, seed: int, n_jobs: int | None
) -> tuple[Projection, Matrix]:
    """Learn to project wide rows from a sample of them, which is returned too."""
    some = distinct_rows(as_matrix(sample_rows(X, weights, ALL_ROWS, seed, n_jobs).rows)).rows
    return learn_projection(some, COMPONENTS), some


def search_metric(metric: str) -> str:
    return "manhattan" if metric == "manhattan" else "euclidean"


def measurable(metric: str, X: Any) -> Matrix:
    """Under the cosine, rows are scaled to length 1 and rounded, so that those of one direction are equal."""
    is_sparse = scipy.sparse.issparse(X)
    if metric == "euclidean" and is_wide(X) and not is_sparse and X.dtype == np.float32:
        return X  # Embeddings are large, and are converted block by block.
    X = as_matrix(X.toarray() if is_sparse and not is_wide(X) else X)
    if metric != "cosine":
        return X
    X = directions(X)
    cells = X.data if scipy.sparse.issparse(X) else X
    cells[...] = cells.astype(np.float32)
    return as_matrix(X)


def whole(state: State, name: str, shape: tuple[int, ...], most: int, dtype: type = np.int64) -> np.ndarray:
    """An array of whole numbers from 0."""
    values = state[name]
    is_whole = values.shape == shape and values.dtype.kind in "iu"
    if not is_whole or (values.size and not 0 <= values.min() <= values.max() <= most):
        raise ValueError(f"The array {name!r} has the wrong length or a value out of range.")
    return np.require(values, dtype, ["C", "W"])


def _cells(state: State, rows: np.ndarray) -> Cells:
    members = restored(state, "cell_members", (state["cell_members"].size,), 0, len(rows) - 1)
    starts = restored(state, "cell_starts", (state["cell_starts"].size,), 0, len(members)).astype(np.int64)
    if starts[0] or starts[-1] != len(members) or np.diff(starts).min() < CONSULTED:
        raise ValueError("The cells do not hold the landmarks.")
    return Cells(
        restored(state, "pivots", (len(starts) - 1, rows.shape[1])), starts, members.astype(np.int32)
    )


def restored(
    state: State, name: str, shape: tuple[int, ...], low: float = -_LARGEST, high: float = _LARGEST
) -> np.ndarray:
    values = np.array(state[name], dtype=np.float64)
    if values.shape != shape or not ((values >= low) & (values <= high)).all():
        raise ValueError(f"The array {name!r} has the wrong length or a value out of range.")
    return values
