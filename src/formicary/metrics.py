"""The NAC-RE paper's measures of a clustering (section 6.1.1), which it names but does not define.

Classes may be numbers or text. The cluster label -1 marks an outlier: a row that is in no cluster.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import check_array

from formicary._core.errors import InputError
from formicary._core.threads import blocks

__all__ = ["dunn_index", "error_rate", "f_measure"]

_BLOCK_CELLS = 2**22


def f_measure(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Each class's best F1 score over the clusters, averaged by class size. 1 is perfect.

    `F = sum_i (n_i / N) max_j 2 n_ij / (n_i + n_j)`, where `n_ij` rows of class i are in cluster j.
    An outlier counts towards the size of its class, and matches nothing.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_rows,)
        The known classes, and the clusters.

    Returns
    -------
    score : float

    Examples
    --------
    >>> round(f_measure(["a", "a", "b", "b"], [0, 0, 0, 1]), 4)
    0.7333
    """
    shared, class_sizes = _overlaps(labels_true, labels_pred)
    scores = 2 * shared / (class_sizes[:, None] + shared.sum(axis=0))
    return float(np.average(scores.max(axis=1, initial=0), weights=class_sizes))


def error_rate(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The share of rows that are wrong under the best one-to-one match of clusters to classes.

    0 is perfect. Outliers and the rows of unmatched clusters are wrong.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_rows,)
        The known classes, and the clusters.

    Returns
    -------
    rate : float

    Examples
    --------
    >>> error_rate(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.25
    """
    shared, class_sizes = _overlaps(labels_true, labels_pred)
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return float(1 - right / class_sizes.sum())


def dunn_index(X: ArrayLike, labels: ArrayLike, *, kind: Literal["classic", "centroid"] = "classic") -> float:
    """The smallest separation of two clusters over the largest size of one. Larger is better.

    With `kind="classic"` the separation is the distance between the nearest rows and the size is the
    diameter; time is quadratic in the rows. With `kind="centroid"`, the form nearest to the paper's
    figures, they are the distance between the means and the mean distance from the mean.

    Outliers are left out. The index is NaN for fewer than two clusters, and infinite if each cluster
    is a point of its own.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
    kind : {"classic", "centroid"}, default="classic"

    Returns
    -------
    index : float

    Examples
    --------
    >>> X, labels = [[0], [2], [8], [9]], [0, 0, 1, 1]
    >>> dunn_index(X, labels), dunn_index(X, labels, kind="centroid")
    (3.0, 7.5)
    """
    if kind not in ("classic", "centroid"):
        raise InputError(f"kind is {kind!r}. Choose 'classic' or 'centroid'.")
    rows = check_array(X, dtype=np.float64, input_name="X")
    names = _one_a_row(labels, "labels", len(rows))
    clusters = [rows[names == name] for name in np.unique(names) if name != -1]
    if len(clusters) < 2:
        return float("nan")
    if kind == "classic":
        separation, size = _extremes(clusters)
    else:
        separation = float(pdist([each.mean(axis=0) for each in clusters]).min())
        size = max(float(np.linalg.norm(each - each.mean(axis=0), axis=1).mean()) for each in clusters)
    if size == 0:
        return float("inf") if separation else 0.0
    return separation / size


def _extremes(clusters: list[np.ndarray]) -> tuple[float, float]:
    rows, separation, diameter = np.vstack(clusters), np.inf, 0.0
    for cluster in clusters:
        for part in blocks(len(cluster), max(1, _BLOCK_CELLS // len(rows))):
            distances = cdist(cluster[part], rows)
            diameter = max(diameter, distances[:, : len(cluster)].max())
            separation = distances[:, len(cluster) :].min(initial=separation)
        rows = rows[len(cluster) :]
    return float(separation), float(diameter)


def _overlaps(labels_true: ArrayLike, labels_pred: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The rows that each class shares with each cluster, and the classes' sizes, outliers included."""
    classes = _one_a_row(labels_true, "labels_true")
    clusters = _one_a_row(labels_pred, "labels_pred", len(classes))
    shared = contingency_matrix(classes, clusters)
    return shared[:, np.unique(clusters) != -1], shared.sum(axis=1)


def _one_a_row(labels: ArrayLike, name: str, n_rows: int | None = None) -> np.ndarray:
    values = np.asarray(labels)
    if values.ndim != 1 or len(values) == 0:
        raise InputError(f"{name} has shape {values.shape}. It needs one label for each row.")
    if n_rows not in (None, len(values)):
        raise InputError(f"{name} has {len(values)} labels for {n_rows} rows.")
    if are_missing(values).any():
        raise InputError(f"{name} has a missing value. Leave out the rows without a label.")
    return values


def are_missing(labels: np.ndarray) -> np.ndarray:
    """Mark None, NaN and pandas' NA, which is neither equal nor unequal to itself."""
    if labels.dtype != object:
        return labels != labels
    same = (label is not None and label == label for label in labels)
    return np.array([answer is not True and answer is not np.True_ for answer in same], dtype=bool)
