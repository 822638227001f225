"""What all reducers share, and ACO-SVC's two rivals, which keep the rows near the clusters' boundaries.

Those are reconstructions from the account in the ACO-SVC paper, which gives no formulas or thresholds.
"""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from formicary._geometry.estimators import Rows, WeightedEstimator, within
from formicary._geometry.neighbors import NeighborIndex
from formicary._svc.sweep import near_rows
from formicary._svc.trails import shared_neighbors

# A sweep of spheres on twice as many rows takes some eight times as long.
_MOST_ROWS = 5000


class Reduction(NamedTuple):
    """The positions of the rows kept, their weights, and "kept", "noise" or "core" for every row."""

    kept: np.ndarray
    weights: np.ndarray
    roles: np.ndarray


# Among distinct rows: the positions of those kept, their weights, and the positions of the noise.
Selection = tuple[np.ndarray, np.ndarray, np.ndarray]


class Reducer(WeightedEstimator, ABC):
    """Picks the rows to fit on. A copy of a kept row is core, and so is a row of weight zero."""

    def _fit(self, rows: Rows) -> None:
        if len(rows.distinct) == 1:
            kept, weights, noise = np.zeros(1, int), rows.weights, np.zeros(0, int)
        else:
            kept, weights, noise = self._select(rows.distinct, rows.weights)
        order = np.argsort(rows.positions[kept])
        self.kept_, self.weights_ = rows.positions[kept][order], weights[order]
        self.roles_ = np.where(np.isin(rows.inverse, noise), "noise", "core")
        self.roles_[self.kept_] = "kept"

    def reduce(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> Reduction:
        """Call `fit`, and return the named tuple `(kept, weights, roles)` of its three attributes."""
        self.fit(X, sample_weight=sample_weight)
        return Reduction(self.kept_, self.weights_, self.roles_)

    @abstractmethod
    def _select(self, rows: np.ndarray, weights: np.ndarray) -> Selection:
        """Choose among two or more distinct rows."""


@dataclass(eq=False, repr=False)
class RedundantPointReducer(Reducer):
    """Drop the rows that their neighbours surround: a reconstruction of HRE (Nath and Shevade).

    The unit vectors from a row to its neighbours cancel inside a cluster, where a row is unlikely to be a
    support vector. Each row dropped gives its weight to the nearest row kept. No row is called noise.

    Parameters
    ----------
    keep_share : float in (0, 1], default=None
        The share of the distinct rows to keep. By default half, and at most 5,000.
    n_neighbors : int, default=15
        The neighbours by which a row is judged.
    n_jobs : int, default=None
        Threads for the neighbour search; by default one a core.

    Attributes
    ----------
    kept_, weights_, roles_ : ndarray
        As for `AntColonyReducer`.

    References
    ----------
    J. Saketha Nath and S. K. Shevade, "An efficient clustering scheme using support vector methods",
    Pattern Recognition, 2006.

    Examples
    --------
    >>> line = np.arange(6.0).reshape(-1, 1)
    >>> kept, weights, _ = RedundantPointReducer(1 / 3, n_neighbors=2).reduce(line)
    >>> kept.tolist(), weights.tolist()
    ([0, 5], [3.0, 3.0])
    """

    keep_share: float | None = within("(0, 1]", None)
    _: KW_ONLY
    n_neighbors: int = 15
    n_jobs: int | None = None

    def _select(self, rows: np.ndarray, weights: np.ndarray) -> Selection:
        size = _size(self.keep_share, len(rows))
        return *_outline(rows, weights, size, self.n_neighbors, self.n_jobs), np.zeros(0, int)


@dataclass(eq=False, repr=False)
class SharedNeighborReducer(Reducer):
    """Drop noise by shared neighbours, then core rows: a reconstruction of SNN-SVC (Wang and Chiang).

    A row's strength is the number of neighbours that it shares with each of its mutual neighbours, summed.
    The weakest rows are noise. The core of the rest goes as in `RedundantPointReducer`.

    Parameters
    ----------
    keep_share : float in (0, 1], default=None
        The share of the distinct rows to keep, if so many are not noise. By default half, and at most 5,000.
    noise_share : float in [0, 1), default=0.2
        The share of the distinct rows to drop as noise.
    n_neighbors : int, default=15
        The neighbours by which a row is judged.
    n_jobs : int, default=None
        Threads for the neighbour search; by default one a core.

    Attributes
    ----------
    kept_, weights_, roles_ : ndarray
        As for `AntColonyReducer`.

    References
    ----------
    J. S. Wang and J. C. Chiang, "An efficient data preprocessing procedure for support vector clustering",
    Journal of Universal Computer Science, 2009.

    Examples
    --------
    >>> line = np.array([[0.0], [1], [2], [3], [50]])
    >>> SharedNeighborReducer(0.4, n_neighbors=3).reduce(line).roles.tolist()
    ['kept', 'core', 'core', 'kept', 'noise']
    """

    keep_share: float | None = within("(0, 1]", None)
    _: KW_ONLY
    noise_share: float = within("[0, 1)", 0.2)
    n_neighbors: int = 15
    n_jobs: int | None = None

    def _select(self, rows: np.ndarray, weights: np.ndarray) -> Selection:
        strength = link_strength(near_rows(rows, self.n_jobs, self.n_neighbors).indices)
        noise, clean = np.split(np.argsort(strength, kind="stable"), [int(self.noise_share * len(rows))])
        size = _size(self.keep_share, len(rows))
        kept, totals = _outline(rows[clean], weights[clean], size, self.n_neighbors, self.n_jobs)
        return clean[kept], totals, noise


def _size(keep_share: float | None, n_rows: int) -> int:
    return max(1, min(round(n_rows / 2), _MOST_ROWS) if keep_share is None else round(keep_share * n_rows))


def link_strength(neighbors: np.ndarray) -> np.ndarray:
    """For each row, the neighbours shared with each of its mutual neighbours, summed."""
    own = np.arange(len(neighbors))[:, None]
    mutual = np.column_stack([(neighbors[column] == own).any(axis=1) for column in neighbors.T])
    return (shared_neighbors(neighbors) * mutual).sum(axis=1)


def _outline(
    rows: np.ndarray, weights: np.ndarray, size: int, n_neighbors: int, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Keep the `size` rows whose unit vectors to their neighbours cancel least."""
    if size >= len(rows):
        return np.arange(len(rows)), weights
    pull = np.zeros_like(rows)
    for column in near_rows(rows, n_jobs, n_neighbors).indices.T:
        offsets = rows[column] - rows
        pull += offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), np.finfo(float).tiny)
    kept, core = np.split(np.argsort(-np.linalg.norm(pull, axis=1), kind="stable"), [size])
    heirs = NeighborIndex(rows[kept], n_jobs=n_jobs).query(rows[core], 1).indices[:, 0]
    return kept, weights[kept] + np.bincount(heirs, weights[core], size)
