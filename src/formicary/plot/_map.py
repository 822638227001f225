"""The map of any clustering, from Python."""

from typing import TYPE_CHECKING, Any

import numpy as np

from formicary._geometry.neighbors import METRICS
from formicary._geometry.rows import Matrix, as_matrix
from formicary._map.layout import lay_out

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def cluster_map(
    clusters: Any, X: Any, *, metric: str | None = None, random_state: int = 0, ax: "Axes | None" = None
) -> "Axes":
    """Draw the rows as land, with similar rows near each other, numbered clusters, and outliers offshore.

    Separate clusters lie apart, overlapping ones touch or mix, and slices of one cloud share one land.
    Past 10,000 rows (4,000 with over 100 columns), it shows a sample that keeps the small clusters.

    Parameters
    ----------
    clusters : fitted estimator, or array of shape (n_rows,)
        Anything with `labels_`, or the labels: whole numbers, negative for an outlier, or names.
    X : array, frame or sparse matrix of shape (n_rows, n_columns)
        The rows that were clustered.
    metric : "euclidean", "cosine" or "manhattan", default=None
        By default the estimator's own if it is one of these, and otherwise "euclidean".
    random_state : int, default=0
        The same seed gives the same map.
    ax : matplotlib Axes, default=None
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris()
    >>> ax = cluster_map(iris.target_names[iris.target], iris.data)
    >>> [text.get_text() for text in ax.texts]
    ['setosa', 'versicolor', 'virginica']
    """
    from formicary.plot._drawing import draw_map

    rows, labels, names, metric = _checked(clusters, X, metric)
    return draw_map(lay_out(rows, labels, metric, random_state), ax, badges=names)


def map_coordinates(clusters: Any, X: Any, *, metric: str | None = None, random_state: int = 0) -> np.ndarray:
    """Return where every row lies on the map that `cluster_map` draws.

    A row that the map leaves out is put among the nearest rows that it shows.

    Parameters
    ----------
    clusters, X, metric, random_state
        As in `cluster_map`.

    Returns
    -------
    positions : ndarray of shape (n_rows, 2)

    Examples
    --------
    >>> map_coordinates([0, 0, 1, 1], [[0, 0], [0, 1], [9, 9], [9, 8]]).shape
    (4, 2)
    """
    rows, labels, _, metric = _checked(clusters, X, metric)
    layout = lay_out(rows, labels, metric, random_state)
    return layout.including(np.arange(len(labels)), rows, labels, metric).positions


def _checked(clusters: Any, X: Any, metric: str | None) -> tuple[Matrix, np.ndarray, list[str] | None, str]:
    from sklearn.utils import check_array

    if hasattr(clusters, "fit"):
        if not hasattr(clusters, "labels_"):
            raise ValueError(f"This {type(clusters).__name__} has no labels_. Fit it first, or pass labels.")
        own = getattr(clusters, "metric", None)
        clusters, metric = clusters.labels_, metric or (own if own in METRICS else None)
    if metric is not None and metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}.")
    rows = as_matrix(check_array(X, accept_sparse="csr", input_name="X"))
    given = np.asarray(clusters)
    if given.shape != rows.shape[:1]:
        raise ValueError(f"The labels have shape {given.shape}, but X has {rows.shape[0]} rows.")
    return rows, *_numbered(given), metric or "euclidean"


def _numbered(labels: np.ndarray) -> tuple[np.ndarray, list[str] | None]:
    """Return integer labels, and their names if they came as names."""
    if labels.dtype.kind == "O":
        labels = np.array(labels.tolist())
    if labels.dtype.kind not in "iuf":
        names, numbers = np.unique(labels.astype(str), return_inverse=True)
        return numbers, names.tolist()
    if not (np.isfinite(labels) & (labels == labels.round())).all():
        raise ValueError("Labels must be whole numbers, with -1 for an outlier, or names.")
    return np.maximum(labels.astype(np.int64), -1), None
