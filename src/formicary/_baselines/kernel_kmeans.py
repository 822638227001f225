"""Kernel k-means: k-means in the feature space of a Gaussian kernel (the NAC-RE paper's KK-means)."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
from sklearn.utils import check_random_state

from formicary._core.compiled import compiled
from formicary._core.errors import InputError
from formicary._core.labels import Placement, numbered_by_size
from formicary._core.progress import showing_progress, track
from formicary._core.threads import blocks
from formicary._geometry.estimators import Estimator, Placing, Seed, refuse_many_rows
from formicary._geometry.kernels import gaussian_kernel, median_distance
from formicary._geometry.locator import restored
from formicary._geometry.rows import distinct_rows

MAX_ROWS = 10_000
_BLOCK_CELLS = 2**21


@dataclass(eq=False, repr=False)
class KernelKMeans(Placing, Estimator):
    """Find `n_clusters` groups with the least sum of squared distances to their means in kernel space.

    Starts are drawn by k-means++, and rows move one at a time by Hartigan's rule, which stalls less often
    than Lloyd's under a narrow kernel. The kernel is held whole, so the limit is 10,000 rows (800 MB).
    The order of the rows makes no difference. `predict` gives a row the cluster of the nearest mean.

    Parameters
    ----------
    n_clusters : int, default=8
        Fewer are found only if there are fewer distinct rows.
    bandwidth : float or "auto", default="auto"
        The s of `exp(-|x - y|^2 / (2 s^2))`. "auto" is half the median distance between distinct rows.
    n_init : int, default=10
        The number of starts. The best is kept.
    max_iter : int, default=300
        The most sweeps over the rows from one start.
    verbose : bool, default=False
        Show progress on stderr.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        Numbered from 0, largest first.
    n_clusters_, n_iter_ : int
    bandwidth_, inertia_ : float
    confidence_ : array of shape (n_rows,)
        1 less the ratio of the squared distances to the nearest mean and to the next.
    outlier_scores_ : array of shape (n_rows,)
        1 less the row's mean kernel value with its cluster, as a share of the cluster's own; at least 0.

    References
    ----------
    L. Zhang, Q. Cao and J. Lee, "A novel ant-based clustering algorithm using Renyi entropy", Applied Soft
    Computing.

    Examples
    --------
    >>> model = KernelKMeans(2).fit([[0.0], [0.1], [0.2], [5.0], [5.1]])
    >>> model.labels_.tolist(), model.predict([[4.8]]).tolist()
    ([0, 0, 0, 1, 1], [1])
    """

    n_clusters: int = 8
    _: KW_ONLY
    bandwidth: float | Literal["auto"] = "auto"
    n_init: int = 10
    max_iter: int = 300
    verbose: bool = False
    random_state: Seed = 0

    def _fit(self, X: np.ndarray) -> None:
        refuse_many_rows(self, len(X), MAX_ROWS)
        if len(X) < self.n_clusters:
            raise InputError(f"Cannot make {self.n_clusters} clusters of too few rows (n_samples={len(X)}).")
        rows, weights, inverse = distinct_rows(X)
        self.bandwidth_ = median_distance(rows) / 2 if self.bandwidth == "auto" else float(self.bandwidth)
        kernel = gaussian_kernel(rows, rows, self.bandwidth_)
        random = check_random_state(self.random_state)
        with showing_progress(bool(self.verbose)):
            starts = track(range(self.n_init), "Trying starts")
            tries = (_descend(kernel, weights, self.n_clusters, self.max_iter, random) for _ in starts)
            self.inertia_, labels, self.n_iter_ = min(tries, key=lambda tried: round(tried[0], 9))
        labels = numbered_by_size(labels, weights)
        means = _means(labels, weights)
        norms = ((means @ kernel) * means).sum(axis=1)
        state = {"rows": rows, "weights": weights, "labels": labels, "norms": norms}
        self._restore(state | {"bandwidth": np.array(self.bandwidth_)})
        self.labels_ = labels[inverse]
        _, self.confidence_, self.outlier_scores_ = (values[inverse] for values in self._placed(rows))

    def _placed(self, X: np.ndarray) -> Placement:
        rows, norms = self._state["rows"], self._state["norms"]
        means = _means(self._state["labels"], self._state["weights"])
        parts = blocks(len(X), max(1, _BLOCK_CELLS // len(rows)))
        products = np.vstack([gaussian_kernel(X[part], rows, self.bandwidth_) @ means.T for part in parts])
        squares = np.maximum(1 - 2 * products + norms, np.finfo(float).tiny)
        labels = squares.argmin(axis=1)
        nearest = np.sort(squares, axis=1)
        confidence = 1 - nearest[:, 0] / nearest[:, 1] if len(norms) > 1 else np.ones(len(X))
        scores = 1 - products[np.arange(len(X)), labels] / norms[labels]
        return Placement(labels, confidence, np.clip(scores, 0, 1))

    def _export(self) -> dict[str, np.ndarray]:
        return dict(self._state)

    def _restore(self, state: dict[str, np.ndarray]) -> None:
        (n_rows, width), count = state["rows"].shape, len(state["norms"])
        shapes = {"weights": (n_rows,), "norms": (count,), "bandwidth": ()}
        self._state = {"rows": restored(state, "rows", (n_rows, width))}
        self._state |= {name: restored(state, name, shape, 1e-300) for name, shape in shapes.items()}
        self._state["labels"] = restored(state, "labels", (n_rows,), 0, count - 1).astype(np.int64)
        if len(np.unique(self._state["labels"])) != count:
            raise ValueError("A cluster has no rows.")
        self.bandwidth_, self.n_clusters_, self.n_features_in_ = float(state["bandwidth"]), count, width


def _means(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each cluster's mean as a mixture of the rows, of shape (n_clusters, n_rows)."""
    members = (labels == np.arange(labels.max() + 1)[:, None]) * weights
    return members / members.sum(axis=1, keepdims=True)


def _descend(
    kernel: np.ndarray, weights: np.ndarray, n_clusters: int, max_iter: int, random: np.random.RandomState
) -> tuple[float, np.ndarray, int]:
    """Return the inertia, the labels and the number of sweeps, from one start."""
    labels = _start(kernel, weights, n_clusters, random)
    sizes = np.bincount(labels, weights)
    sums = (_means(labels, weights) @ kernel) * sizes[:, None]
    within = np.bincount(labels, weights * sums[labels, np.arange(len(labels))])
    sweeps = 1
    while move_rows(kernel, weights, labels, sums, within, sizes) and sweeps < max_iter:
        sweeps += 1
    return float(weights @ kernel.diagonal() - (within / sizes).sum()), labels, sweeps


def _start(
    kernel: np.ndarray, weights: np.ndarray, n_clusters: int, random: np.random.RandomState
) -> np.ndarray:
    """Draw seeds by k-means++ in kernel space, and give each row to its nearest seed."""
    seeds: list[int] = []
    squares = np.full(len(kernel), 2.0)
    for _ in range(min(n_clusters, len(kernel))):
        odds = weights * np.maximum(squares, 1e-300)
        odds[seeds] = 0
        seeds.append(random.choice(len(kernel), p=odds / odds.sum()))
        squares = np.minimum(squares, 2 - 2 * kernel[seeds[-1]])
    labels = kernel[seeds].argmax(axis=0)
    labels[seeds] = np.arange(len(seeds))
    return labels


@compiled
def move_rows(
    kernel: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    within: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Move each row in turn to the cluster where the inertia is then least, and count the moves.

    `sums[c, i]` is row i's kernel summed over cluster c, and `within[c]` is that summed over c again.
    """
    moves = 0
    for row in range(len(labels)):
        home, weight = labels[row], weights[row]
        if sizes[home] == weight:
            continue
        best, least = home, np.inf
        for cluster in range(len(sizes)):
            size = sizes[cluster]
            square = kernel[row, row] - 2 * sums[cluster, row] / size + within[cluster] / size**2
            cost = square * size / (size + weight)
            if cluster == home:  # The margin keeps rounding from passing a row back and forth.
                cost = square * size / (size - weight) - 1e-12
            if cost < least:
                best, least = cluster, cost
        if best == home:
            continue
        for cluster, change in ((home, -weight), (best, weight)):
            within[cluster] += change * (2 * sums[cluster, row] + change * kernel[row, row])
            sizes[cluster] += change
            for other in range(len(labels)):
                sums[cluster, other] += change * kernel[row, other]
        labels[row] = best
        moves += 1
    return moves
