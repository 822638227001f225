"""Wide or sparse rows as a few principal components, among which neighbours are cheap to find."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from formicary._core.threads import blocks, in_threads, one_blas_thread
from formicary._geometry.rows import Matrix, natural_unit, rescaled, squared_lengths

_BLOCK_CELLS = 2**19


class Projection(NamedTuple):
    """`basis` has a row for each of `columns`, and orthonormal columns. `center` is 0 for sparse rows."""

    columns: np.ndarray
    center: np.ndarray
    basis: np.ndarray
    unit: float

    def __call__(self, X: Matrix, n_jobs: int | None = 1) -> np.ndarray:
        """Return the components, and last the length of what they leave out, by which an odd row shows."""
        projected = np.empty((X.shape[0], self.basis.shape[1] + 1))

        def project(part: slice) -> None:
            rows = X[part]
            if self.center.any():
                rows = (rows.toarray() if scipy.sparse.issparse(rows) else rows) - self.center
            rows = rescaled(rows, self.unit)
            inside = (rows if len(self.columns) == X.shape[1] else rows[:, self.columns]) @ self.basis
            whole = squared_lengths(rows)
            # BLAS rounds differently from batch to batch, which must not show in the result.
            step = np.ldexp(1.0, np.frexp(np.sqrt(whole))[1] - 20)[:, None]
            outside = np.sqrt(np.maximum((1 - 1e-9) * whole - squared_lengths(inside), 0))
            projected[part] = np.round(np.c_[inside, outside] / step) * step * self.unit

        with one_blas_thread():
            list(
                in_threads(
                    project, blocks(X.shape[0], 1 + _BLOCK_CELLS * X.shape[0] // max(X.size, 1)), n_jobs
                )
            )
        return projected


def learn_projection(rows: Matrix, n_components: int) -> Projection:
    """Find the leading components of some distinct rows. No wild row gets more say than a long one."""
    from sklearn.utils.extmath import randomized_svd

    unit = natural_unit(rows)
    if scipy.sparse.issparse(rows):
        columns, center = np.union1d(rows.indices, [0]), np.zeros(1)
        rows = rescaled(rows[:, columns], unit)
    else:
        columns, center = np.arange(rows.shape[1]), np.median(rows[:: 1 + len(rows) // 500], axis=0)
        rows = rescaled(rows - center, unit)
    lengths = np.sqrt(squared_lengths(rows)) + 1e-100
    tamed = (
        scipy.sparse.diags_array(np.minimum(np.quantile(lengths, 0.9, method="lower") / lengths, 1)) @ rows
    )
    basis = randomized_svd(tamed, min(n_components, *rows.shape), n_iter=4, random_state=0)[2]
    return Projection(columns, center, np.ascontiguousarray(basis.T), unit)


def principal_components(points: np.ndarray, count: int) -> np.ndarray:
    """The leading components of a few dense columns."""
    points = points - points.mean(axis=0)
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :count]
