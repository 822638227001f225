"""The first layout: two components of the rows, stretched over the grid (section 4.1)."""

import numpy as np
from sklearn import config_context
from sklearn.decomposition import PCA, KernelPCA

from formicary._core.threads import blocks, one_blas_thread
from formicary._geometry.kernels import gaussian_kernel, median_distance
from formicary._geometry.rows import distinct_rows
from formicary._keca import KernelECA

# The axes come from this many rows at most, which keeps the layout linear in the rows.
_LANDMARKS = 1000
# The margin keeps the two ends of an axis from meeting round the torus, even on ACK's small grid.
_MARGIN = 1 / 6


def chosen_bandwidth(bandwidth: float | str, X: np.ndarray, share: float = 0.2) -> float:
    """Return the sigma of eq. 13. "auto" is this `share` of the median distance between distinct rows."""
    return share * median_distance(X) if bandwidth == "auto" else float(bandwidth)


def first_cells(
    X: np.ndarray, init: str, bandwidth: float, side: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the cell that each row wants, of shape (n_rows, 2). Several rows may want the same one."""
    if init == "random":
        return rng.integers(side, size=(len(X), 2))
    axes = projection(X, init, bandwidth)
    spans = np.ptp(axes, axis=0)
    spans[spans <= 1e-9 * spans.max()] = np.inf  # An axis of rounding errors is not stretched.
    shares = 0.5 + (1 - 2 * _MARGIN) * (axes - (axes.min(axis=0) + axes.max(axis=0)) / 2) / spans
    return (side * shares).astype(np.int64)


@config_context(transform_output="default")
def projection(X: np.ndarray, kind: str, bandwidth: float, n_components: int = 2) -> np.ndarray:
    """Return the leading "keca", "kpca" or "pca" components, with zeros for those that do not exist.

    The kernel is that of eq. 13, two windows of width `bandwidth` convolved.
    """
    X = (X - np.median(X, axis=0)) / (np.sqrt(2) * bandwidth)
    if kind == "keca":
        return KernelECA(n_components, bandwidth=1.0, max_landmarks=_LANDMARKS).fit_transform(X)
    if not X.any():
        return np.zeros((len(X), n_components))
    with one_blas_thread():
        if kind == "kpca":
            axes = _kernel_components(X, n_components)
        else:
            axes = PCA(min(n_components, *X.shape), random_state=0).fit_transform(X)
    return np.pad(axes, [(0, 0), (0, n_components - axes.shape[1])])


def _kernel_components(X: np.ndarray, n_components: int) -> np.ndarray:
    landmarks = X
    if len(X) > _LANDMARKS:
        in_order = np.argsort(distinct_rows(X).inverse, kind="stable")
        landmarks = X[in_order[np.linspace(0, len(X) - 1, _LANDMARKS).astype(int)]]
    model = KernelPCA(n_components, kernel="precomputed", eigen_solver="randomized", random_state=0)
    model.fit(gaussian_kernel(landmarks, landmarks, 1.0))
    parts = blocks(len(X), 2 * _LANDMARKS)
    return np.vstack([model.transform(gaussian_kernel(X[part], landmarks, 1.0)) for part in parts])
