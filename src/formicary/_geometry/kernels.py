"""The Gaussian kernel, its width, and its axes of most entropy.

Throughout the package a `bandwidth` s means `k(x, y) = exp(-|x - y|^2 / (2 s^2))`, as in NAC-RE's eq. 26.
The entropy of its eq. 13 convolves two such kernels, which is this kernel at `s sqrt(2)`; support vector
clustering's q is `1 / (2 s^2)`.
"""

import numpy as np
import scipy.linalg
from scipy.spatial.distance import pdist

from formicary._geometry.rows import distinct_rows

# Half a million pairs fix a median to well within a percent.
_MEDIAN_ROWS = 1000


def gaussian_kernel(X: np.ndarray, Y: np.ndarray, bandwidth: float) -> np.ndarray:
    """Return the dense kernel block between the rows of X and of Y.

    >>> gaussian_kernel(np.array([[0.0]]), np.array([[0.0], [2.0]]), 2.0).round(4).tolist()
    [[1.0, 0.6065]]
    """
    centre = np.median(Y, axis=0)  # Squares of large offsets would swamp the distances.
    X, Y = (X - centre) / bandwidth, (Y - centre) / bandwidth
    block = X @ Y.T
    block -= 0.5 * np.einsum("ij,ij->i", X, X)[:, None]
    block -= 0.5 * np.einsum("ij,ij->i", Y, Y)
    return np.exp(np.minimum(block, 0, out=block), out=block)


def median_distance(X: np.ndarray) -> float:
    """The median distance between distinct rows, in any row order; 1 if all rows are equal."""
    rows = distinct_rows(X).rows
    if len(rows) < 2:
        return 1.0
    if len(rows) > _MEDIAN_ROWS:
        rows = rows[np.linspace(0, len(rows) - 1, _MEDIAN_ROWS).astype(int)]
    unit = np.ptp(rows, axis=0).max()
    return float(np.median(pdist(rows / unit)) * unit) or float(unit)


def entropy_axes(
    kernel: np.ndarray, weights: np.ndarray, n_components: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weights that turn kernel values into coordinates, the eigenvalues and the entropy shares.

    Scaling the kernel by the roots of the weights gives the eigenvalues that repeating its rows would.
    """
    roots = np.sqrt(weights)
    values, vectors = scipy.linalg.eigh(roots[:, None] * kernel * roots, driver="evd", overwrite_a=True)
    real = values > values[-1] * len(values) * np.finfo(float).eps
    values, vectors = values[real][::-1], vectors[:, real][:, ::-1]
    sums = roots @ vectors
    shares = values * sums**2 / (weights @ kernel @ weights)
    best = np.argsort(-shares.round(14), kind="stable")[:n_components]  # Shares of zero go by eigenvalue.
    axes = roots[:, None] * vectors[:, best] * np.where(sums[best] < 0, -1, 1) / np.sqrt(values[best])
    spare = (0, n_components - len(best))
    return np.pad(axes, [(0, 0), spare]), np.pad(values[best], spare), np.pad(shares[best], spare)
