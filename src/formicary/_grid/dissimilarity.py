"""The table of distances that LF, ATTA and ACK judge a neighbourhood by."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from formicary._core.compiled import compiled

# The table of so many rows takes 200 MB.
MAX_ROWS = 5000


def dissimilarities(X: np.ndarray, metric: str) -> np.ndarray:
    """Return the distances between all rows, as shares of the largest.

    >>> dissimilarities(np.array([[0.0], [1.0], [4.0]]), "euclidean")[0].tolist()
    [0.0, 0.25, 1.0]
    """
    X = X / (np.abs(X).max() or 1)
    if metric == "cosine":  # 1 - cos is half the squared chord; this form also takes a row of zeros.
        X = normalize(X)
    table = cdist(X, X, "sqeuclidean" if metric == "cosine" else "euclidean")
    table /= table.max() or 1
    return table


def mean_distances(table: np.ndarray) -> np.ndarray:
    """An alpha for each row. With one for all, a loose group never settles or a tight one never stirs."""
    return np.maximum(table.mean(axis=1), np.finfo(float).tiny)


def roomy_side(n_rows: int, max_radius: int, room: int = 10) -> int:
    """The side that gives each row `room` cells, and that no neighbourhood wraps round."""
    return max(int(np.ceil(np.sqrt(room * n_rows))), 2 * max_radius + 1)


@compiled
def local_similarity(distances: np.ndarray, others: np.ndarray, alpha: float, radius: int) -> float:
    """Eq. 1, for the item with these `distances` among the `others` within `radius` of it."""
    total = 0.0
    for other in others:
        total += 1 - distances[other] / alpha
    return max(0.0, total / (2 * radius + 1) ** 2)
