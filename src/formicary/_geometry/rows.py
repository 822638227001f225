"""Rows as every method wants them: checked, equal ones merged into weights, and in a fixed order."""

import itertools
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse
from scipy.spatial.distance import cdist

# A C-ordered float64 array, or a float64 CSR array with sorted indices and no stored zeros.
Matrix: TypeAlias = Any

_WILDEST = 1e100
_TINY = np.finfo(np.float64).smallest_subnormal


class DistinctRows(NamedTuple):
    """`rows[inverse]` is the input again, and `weights` is the total weight of each distinct row."""

    rows: Matrix
    weights: np.ndarray
    inverse: np.ndarray


def as_matrix(X: Any) -> Matrix:
    """Fix the type and layout of checked input, so that each loop is compiled once."""
    if not scipy.sparse.issparse(X):
        return np.require(X, np.float64, ["C", "W", "A", "E"])
    X = scipy.sparse.csr_array(X, dtype=np.float64, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return one non-negative float64 weight for each row, not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    from sklearn.utils import check_array

    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if (weights < 0).any():
        raise ValueError("sample_weight has a negative value. A weight is a number of copies of its row.")
    if not weights.any():
        raise ValueError("Every weight in sample_weight is zero, so there is nothing to cluster.")
    return np.array(weights)


def natural_unit(X: Matrix) -> float:
    """A power of two near the typical step between rows. To divide by it is exact, and tames squares."""
    if scipy.sparse.issparse(X):
        sizes = np.abs(X.data)
    else:
        sizes = np.abs(np.diff(X[:: 1 + len(X) // 500] / 2, axis=0)).max(axis=1)
    sizes = sizes[sizes > 0]
    return float(np.ldexp(0.5, np.frexp(np.quantile(sizes, 0.5, method="lower"))[1])) if len(sizes) else 1.0


def rescaled(X: Matrix, unit: float) -> Matrix:
    """Divide by `unit`, and hold back any cell so wild that its square would overflow."""
    if scipy.sparse.issparse(X):
        return scipy.sparse.csr_array((rescaled(X.data, unit), X.indices, X.indptr), X.shape)
    with np.errstate(over="ignore"):
        scaled = np.divide(X, unit, dtype=np.float64, order="C")
    return np.clip(scaled, -_WILDEST, _WILDEST, out=scaled)


def squared_lengths(rows: Matrix) -> np.ndarray:
    return rows.power(2).sum(axis=1) if scipy.sparse.issparse(rows) else np.einsum("ij,ij->i", rows, rows)


def distances_between(first: Matrix, second: Matrix, metric: str) -> np.ndarray:
    if scipy.sparse.issparse(first) or metric != "euclidean":
        from sklearn.metrics import pairwise_distances

        return pairwise_distances(first, second, metric)
    return cdist(first, second)


def centers(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The weighted mean of each group of points, in the points' own precision."""
    shares = (weights / np.maximum(np.bincount(labels, weights), 1e-300)[labels]).astype(points.dtype)
    return scipy.sparse.csc_array((shares, labels, np.arange(len(labels) + 1))) @ points


def directions(X: Matrix) -> Matrix:
    """Scale each row to length 1. A row of zeros stays as it is."""
    if not scipy.sparse.issparse(X):
        X = X / np.maximum(np.abs(X).max(axis=1, keepdims=True), _TINY)
        return X / np.maximum(np.sqrt(np.square(X).cumsum(axis=1)[:, -1:]), _TINY)
    owners = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    cells = X.data / abs(X).max(axis=1).toarray().ravel()[owners]
    cells /= np.sqrt(np.bincount(owners, np.square(cells)))[owners]
    return scipy.sparse.csr_array((cells, X.indices, X.indptr), X.shape)


def distinct_rows(X: Matrix, weights: np.ndarray | None = None) -> DistinctRows:
    """Merge equal rows and sort them by their first column, then their second, and so on.

    The order depends on the values alone: not on the input's order, units or sparsity.

    >>> rows, weights, inverse = distinct_rows(np.array([[2.0, 0], [1, 5], [2, 0]]))
    >>> rows.tolist(), weights.tolist(), inverse.tolist()
    ([[1.0, 5.0], [2.0, 0.0]], [1.0, 2.0], [1, 0, 1])
    """
    keys = _sparse_keys(X) if scipy.sparse.issparse(X) else _dense_keys(X)
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(inverse, weights).astype(np.float64)
    return DistinctRows(X[first], totals, inverse)


def _sortable(values: np.ndarray) -> np.ndarray:
    """Map floats to big-endian integers whose bytes sort as the floats do. Both zeros map to one."""
    bits = (values + 0.0).view(np.int64)
    return (bits ^ ((bits >> 63) | np.iinfo(np.int64).min)).astype(">i8")


def _dense_keys(X: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(_sortable(X)).view(f"S{8 * X.shape[1]}").ravel()


def _sparse_keys(X: Matrix) -> np.ndarray:
    """Byte strings that sort as the dense rows would.

    Against a row that is zero there, a positive cell sorts later and a negative one earlier, and the
    leftmost such cell decides. So a cell's key starts with its signed distance from the right edge.
    """
    reach = np.sign(X.data) * (X.shape[1] - X.indices)
    cells = _sortable(np.column_stack([reach, X.data])).tobytes()
    end = _sortable(np.zeros(1)).tobytes()
    bounds = 16 * X.indptr.astype(np.int64)
    return np.array([cells[a:b] + end for a, b in itertools.pairwise(bounds)], dtype=object)
