"""Clusters by their centres, which need no gap: k-means, a Gaussian mixture, and the silhouette."""

import numpy as np

from formicary._core.compiled import compiled
from formicary._core.threads import blocks
from formicary._geometry.rows import centers


def kmeans(
    points: np.ndarray, weights: np.ndarray, k: int, runs: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The labels and the remaining sum of squares of the best of some runs from k-means++ seeds."""
    columns = np.ascontiguousarray(points.T, np.float32)
    seeds = (_seeds(columns, weights, rng.random((k, 2 + int(np.log(k))))) for _ in range(runs))
    return min((_lloyd(columns, weights, start, 100) for start in seeds), key=lambda run: run[1])


def mixture(points: np.ndarray, weights: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few rounds of EM for Gaussians of one covariance, from these labels. Returns slopes and offsets.

    A point belongs to the component with the highest `point @ slopes + offsets`.
    """
    shares, eye = weights / weights.sum(), np.eye(points.shape[1])
    beliefs, moments = np.eye(start.max() + 1)[:, start], points.T * shares @ points
    for _ in range(6):
        beliefs *= shares
        sizes = beliefs.sum(axis=1) + 1e-12
        means = beliefs @ points / sizes[:, None]
        within = moments - means.T * sizes @ means
        ridge = np.trace(within) / len(eye) / 100 + 1e-9 * np.trace(moments) + 1e-300
        slopes = np.linalg.solve(within + ridge * eye, means.T)
        offsets = np.log(sizes) - (means.T * slopes).sum(axis=0) / 2
        scores = slopes.T @ points.T + offsets[:, None]
        beliefs = np.exp(np.maximum(scores - scores.max(axis=0), -50))
        beliefs /= beliefs.sum(axis=0)
    return slopes, offsets


def directions_from_mean(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Bring rows to about one distance from their mean, so that neither hubs nor tails lead."""
    points = points - np.average(points, axis=0, weights=weights)
    squares = np.square(points).sum(axis=1, keepdims=True)
    # Rows near the mean have no direction to speak of, and stay near it.
    return points / np.sqrt(squares + np.median(squares) / 10 + 1e-300)


def silhouettes(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each cluster's mean silhouette, from -1 to 1. Distances are root mean squares, which centres give.

    >>> silhouettes(np.array([[-1.0], [1], [9], [11]]), np.ones(4), np.array([0, 0, 1, 1])).round(2).tolist()
    [0.86, 0.86]
    """
    means, sizes = centers(points, weights, labels), np.bincount(labels, weights)
    if len(means) == 1:
        return np.zeros(1)
    own = np.square(points - means[labels]).sum(axis=1)
    spreads = np.bincount(labels, weights * own) / sizes
    other = np.square(points).sum(axis=1)
    for part in blocks(len(points), 2**20 // len(means) + 1):
        table = points[part] @ (-2 * means.T) + (np.square(means).sum(axis=1) + spreads)
        table[np.arange(len(table)), labels[part]] = np.inf
        other[part] += table.min(axis=1)
    own, other = np.sqrt(own + spreads[labels]), np.sqrt(np.maximum(other, 1e-300))
    return np.bincount(labels, weights * (other - own) / np.maximum(own, other)) / sizes


def silhouette(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    """The mean over all rows."""
    return float(np.average(silhouettes(points, weights, labels), weights=np.bincount(labels, weights)))


@compiled
def _squares_to(columns: np.ndarray, center: np.ndarray, start: int, out: np.ndarray) -> None:
    """The squared distances of `len(out)` points from `start` on. Column by column, it is vectorised."""
    out[:] = 0
    for column in range(len(columns)):
        values, value = columns[column, start : start + len(out)], center[column]
        for row in range(len(out)):
            out[row] += (values[row] - value) * (values[row] - value)


@compiled
def _seeds(columns: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Greedy k-means++. `draws` has a uniform number for each try at each seed."""
    seeds, squares = np.empty((len(draws), len(columns)), np.float32), np.empty(len(weights), np.float32)
    nearest, totals = np.full(len(weights), np.inf, np.float32), np.cumsum(weights)
    for seed in range(len(draws)):
        least = np.inf
        for draw in draws[seed, : draws.shape[1] if seed else 1]:
            tried = columns[:, min(np.searchsorted(totals, draw * totals[-1]), len(totals) - 1)].copy()
            _squares_to(columns, tried, 0, squares)
            left = 0.0
            for row in range(len(weights)):
                left += weights[row] * min(nearest[row], squares[row])
            if left <= least:
                least = left
                for column in range(len(columns)):
                    seeds[seed, column] = tried[column]
        _squares_to(columns, seeds[seed], 0, squares)
        for row in range(len(weights)):
            nearest[row] = min(nearest[row], squares[row])
            totals[row] = weights[row] * nearest[row] + (totals[row - 1] if row else 0.0)
    return seeds


@compiled
def _lloyd(
    columns: np.ndarray, weights: np.ndarray, means: np.ndarray, rounds: int
) -> tuple[np.ndarray, float]:
    """Rounds end once they gain under 0.001%. A centre that loses all its points stays where it is."""
    labels, nearest = np.zeros(len(weights), np.int64), np.empty(len(weights), np.float32)
    squares, left = np.empty(512, np.float32), np.inf
    for _ in range(rounds):
        nearest[:] = np.inf
        for start in range(0, len(weights), len(squares)):
            best, own = nearest[start : start + len(squares)], labels[start : start + len(squares)]
            for cluster in range(len(means)):
                _squares_to(columns, means[cluster], start, squares[: len(best)])
                for row in range(len(best)):
                    own[row] = cluster if squares[row] < best[row] else own[row]
                    best[row] = min(best[row], squares[row])
        sums, sizes, before, left = np.zeros(means.shape), np.zeros(len(means)), left, 0.0
        for row in range(len(weights)):
            left += weights[row] * nearest[row]
            sizes[labels[row]] += weights[row]
            for column in range(len(columns)):
                sums[labels[row], column] += weights[row] * columns[column, row]
        if left >= 0.99999 * before:
            break
        for cluster in range(len(means)):
            for column in range(len(columns) if sizes[cluster] else 0):
                means[cluster, column] = sums[cluster, column] / sizes[cluster]
    return labels, left
