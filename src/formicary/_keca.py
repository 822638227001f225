"""Kernel entropy component analysis (Jenssen 2010; section 3.2 of the NAC-RE paper)."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from formicary._core.threads import blocks, one_blas_thread
from formicary._geometry.estimators import Estimator
from formicary._geometry.kernels import entropy_axes, gaussian_kernel, median_distance
from formicary._geometry.rows import distinct_rows

_BLOCK_CELLS = 2**21


@dataclass(eq=False, repr=False)
class KernelECA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Project rows on the axes of a Gaussian kernel that hold the most Renyi entropy.

    Kernel PCA centres the kernel and keeps the largest eigenvalues. This leaves it uncentred and keeps the
    eigenpairs with the largest `eigenvalue * sum(eigenvector) ** 2`, their part in the kernel's total.
    Separate groups then tend to lie along separate rays from the origin. The order of the rows makes no
    difference.

    Parameters
    ----------
    n_components : int, default=2
        Components beyond the rank of the kernel are all zero.
    bandwidth : float or "auto", default="auto"
        The s of `exp(-|x - y|^2 / (2 s^2))`. "auto" is a fifth of the median distance between distinct rows,
        but no less than half the median distance to a nearest neighbour: with many columns, a narrower
        kernel would join no row to any other.
    max_landmarks : int, default=2000
        The result is exact up to this many distinct rows. Beyond it, the axes come from an evenly spread
        sample of this size, and every row is projected on them. Memory grows with its square.

    Attributes
    ----------
    bandwidth_ : float
    eigenvalues_ : array of shape (n_components,)
        Of the kernel matrix, in the order of the components; so not always descending.
    entropy_ratio_ : array of shape (n_components,)
        Each component's share of the kernel's total (the information potential, eq. 9), descending.
    landmarks_ : array of shape (n_landmarks, n_features_in_)
        The distinct rows that span the axes.

    References
    ----------
    R. Jenssen, "Kernel entropy component analysis", IEEE TPAMI 32, 2010.

    Examples
    --------
    >>> keca = KernelECA(bandwidth=1.0).fit([[0.0], [0.1], [0.2], [9.0], [9.1]])
    >>> abs(keca.transform([[0.1], [9.0]])).round(2).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """

    n_components: int = 2
    _: KW_ONLY
    bandwidth: float | Literal["auto"] = "auto"
    max_landmarks: int = 2000

    def _fit(self, X: np.ndarray) -> None:
        self.landmarks_, weights = _landmarks(X, self.max_landmarks)
        self.bandwidth_ = _width(self.landmarks_) if self.bandwidth == "auto" else float(self.bandwidth)
        with one_blas_thread():  # So that the axes repeat to the last bit on any number of cores.
            kernel = gaussian_kernel(self.landmarks_, self.landmarks_, self.bandwidth_)
            found = entropy_axes(kernel, weights, self.n_components)
        self._axes, self.eigenvalues_, self.entropy_ratio_ = found
        self._n_features_out = self.n_components

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the coordinates of old or new rows.

        For the rows of an exact fit they are `sqrt(eigenvalue) * eigenvector`, signed to have a positive sum.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)

        Returns
        -------
        coordinates : ndarray of shape (n_rows, n_components)
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        parts = blocks(len(rows), max(1, _BLOCK_CELLS // len(self.landmarks_)))
        with one_blas_thread():
            return np.concatenate(
                [gaussian_kernel(rows[part], self.landmarks_, self.bandwidth_) @ self._axes for part in parts]
            )


def _landmarks(X: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `limit` distinct rows, and how many rows of X each stands for."""
    rows, weights, _ = distinct_rows(X)
    if len(rows) <= limit:
        return rows, weights
    step = len(X) / limit
    taken = np.searchsorted(np.cumsum(weights), step * (np.arange(limit) + 0.5))
    kept, times = np.unique(taken, return_counts=True)
    return rows[kept], times * step


def _width(rows: np.ndarray) -> float:
    median = median_distance(rows)
    if len(rows) < 2:
        return median
    probes = rows[:: max(1, len(rows) // 250)]
    nearest = np.partition(cdist(probes / median, rows / median), 1, axis=1)[:, 1]
    return median * max(0.2, float(np.median(nearest)) / 2)
