"""The graph: the rows that a fit works on, their neighbours, and the links between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse

from formicary._colony import constants as c
from formicary._core.compiled import compiled
from formicary._geometry.cells import FEWEST_FOR_CELLS
from formicary._geometry.cover import ALL_ROWS
from formicary._geometry.neighbors import nearest_neighbors
from formicary._geometry.points import COMPONENTS, as_points
from formicary._geometry.rows import Matrix, natural_unit


@dataclass(frozen=True)
class Landmarks:
    """At least two distinct rows. `distances` and `radii` are in multiples of `unit`, the median radius."""

    rows: Matrix
    weights: np.ndarray
    neighbors: np.ndarray
    distances: np.ndarray
    radii: np.ndarray
    unit: float
    metric: str

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def points(self) -> np.ndarray:
        return as_points(self.rows, self.unit)

    @cached_property
    def trust(self) -> np.ndarray:
        """Weights under which a wild row drags no mean away."""
        return self.weights / self.weights.max() / np.maximum(self.radii / c.THRESHOLDS[1], 1) ** 3

    @cached_property
    def dimension(self) -> float:
        """The rows' intrinsic dimension d: four times the neighbours lie `4 ** (1 / d)` times as far."""
        count = min(2 * c.NEIGHBORS, self.distances.shape[1])
        growth = np.median(np.log(self.distances[:, count - 1] / self.distances[:, max(count // 4, 1) - 1]))
        return float(np.log(4) / (growth + 1e-3))


def wideness(rows: Matrix) -> float:
    """From 0 for a narrow table to 1 for the widest. Only cells that differ from their column's median count.

    So a column of mostly zeros counts for little, and the levels of a category for about one column.
    """
    some = rows[:: 1 + rows.shape[0] // 500]
    width = (some != (0 if scipy.sparse.issparse(some) else np.median(some, axis=0))).sum() / some.shape[0]
    return float(np.interp(np.log1p(width), np.log1p([c.FEW_COLUMNS, COMPONENTS]), [0, 1]))


def neighborhood_size(wanted: int, n_rows: int) -> int:
    """A neighbourhood spans at most a third of a small table, or every row would touch every group."""
    return min(wanted, max(3, n_rows // 3), n_rows - 1)


def find_landmarks(
    rows: Matrix, weights: np.ndarray, metric: str, n_jobs: int | None, size: int = 0, rough: bool = False
) -> Landmarks:
    """Find `size` neighbours for each row; by default enough for every colony. A sample may be `rough`."""
    size = neighborhood_size(size or max(c.COLONY_SIZES), len(weights))
    # No matrix product gives Manhattan distances, so an exact search soon costs too much.
    rough = rough or len(weights) > (FEWEST_FOR_CELLS if metric == "manhattan" else ALL_ROWS)
    neighbors, distances = nearest_neighbors(rows, size, metric, n_jobs, rough)
    unit = float(np.median(distances[:, : c.NEIGHBORS].mean(axis=1))) or natural_unit(rows)
    # Held within what float32 can square, whatever a wild cell or a near-copy does.
    distances = np.clip(distances / unit, 1e-15, 1e15).astype(np.float32)
    radii = distances[:, : c.NEIGHBORS].mean(axis=1, dtype=np.float64)
    return Landmarks(rows, weights, neighbors, distances, radii, unit, metric)


class Graph(NamedTuple):
    """A symmetric matrix in CSR form. A row's volume is its sum, and the mean volume is 1."""

    starts: np.ndarray
    neighbors: np.ndarray
    weights: np.ndarray
    volumes: np.ndarray


def build_graph(landmarks: Landmarks, size: int) -> Graph:
    """Tie each row to its `size` nearest by a Gaussian whose width follows both ends' own spacing.

    Distances count from each end's nearest neighbour. With many columns all neighbours are about equally
    far, and only that excess tells them apart.
    """
    n_rows = len(landmarks)
    neighbors = np.ascontiguousarray(landmarks.neighbors[:, :size])
    distances = landmarks.distances[:, :size].astype(np.float64)
    nearest = distances[:, 0] ** 2
    # On a lattice the mean may equal the nearest distance; the width must not vanish there.
    widths = np.sqrt(np.maximum(distances.mean(axis=1) ** 2 - nearest, 0.05 * distances[:, -1] ** 2))
    densities = np.maximum(landmarks.radii, c.SMALLEST_RADIUS) ** -c.DENSITY_POWER
    masses = np.sqrt(landmarks.weights / landmarks.weights.max())
    by_common = (np.arange(size + 2) / (size + 1)) ** c.SHARED_POWER

    links, marks = np.empty((n_rows, size), np.float32), np.zeros(n_rows, np.uint8)
    _weigh(neighbors, distances, nearest, widths, densities, masses, by_common, marks, links)
    links *= np.exp(distances, out=distances)
    links += 1e-30  # Even the remotest row stays tied to its neighbours.
    del distances
    starts = np.arange(n_rows + 1, dtype=np.int32) * size
    both = scipy.sparse.csr_array((links.ravel(), neighbors.ravel(), starts), (n_rows, n_rows)).T.tocsr()
    both += both.T.tocsr()
    volumes = np.add.reduceat(both.data, both.indptr[:-1], dtype=np.float64)
    weights = both.data / np.float32(mean := volumes.mean())
    return Graph(both.indptr.astype(np.int32), both.indices.astype(np.int32), weights, volumes / mean)


@compiled
def _weigh(
    neighbors: np.ndarray,
    distances: np.ndarray,
    nearest: np.ndarray,
    widths: np.ndarray,
    densities: np.ndarray,
    masses: np.ndarray,
    by_common: np.ndarray,
    marks: np.ndarray,
    links: np.ndarray,
) -> None:
    """Write each link's factor to `links`, and turn its distance into the Gaussian's exponent."""
    n_rows, size = neighbors.shape
    for row in range(n_rows):
        marks[row] = 1
        for place in range(size):
            marks[neighbors[row, place]] = 1
        for place in range(size):
            other, common = neighbors[row, place], 1
            for further in range(size):
                common += marks[np.uint32(neighbors[other, further])]
            density = min(densities[row], densities[other])
            links[row, place] = by_common[common] * density * masses[row] * masses[other]
            square = distances[row, place] ** 2
            excess = max(square - nearest[row], 0.0) * max(square - nearest[other], 0.0)
            distances[row, place] = -np.sqrt(excess) / (widths[row] * widths[other])
        marks[row] = 0
        for place in range(size):
            marks[neighbors[row, place]] = 0
