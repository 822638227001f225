"""Support vector clustering (Ben-Hur, Horn, Siegelmann and Vapnik) as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from formicary._core.errors import InputError
from formicary._core.labels import Placement, numbered_by_size
from formicary._core.progress import track
from formicary._core.threads import blocks, in_threads
from formicary._geometry.estimators import Placing, Rows, WeightedEstimator, check_value, new_rows, within
from formicary._geometry.locator import restored
from formicary._geometry.neighbors import NeighborIndex
from formicary._geometry.rows import as_matrix
from formicary._svc.ant_reducer import AntColonyReducer
from formicary._svc.choice import best_fit, best_fit_within, is_grouped, most_typical
from formicary._svc.labeling import nearest_cluster
from formicary._svc.sphere import Sphere, heights, outlier_scores, squared_radius
from formicary._svc.sweep import OUTSIDE_SHARES, Fit, Training, coarser_fits, near_rows, q_ladder, sweep

# Time grows with the square of the rows, and a self-tuned fit of half this many takes up to a minute.
ROW_LIMIT = 10_000
_COMPLETE_GRAPH_LIMIT = 2_000
_BLOCK = 4096


@dataclass(eq=False, repr=False)
class SupportVectorClustering(Placing, WeightedEstimator):
    """Cluster by the contours of the smallest sphere around the rows in a Gaussian kernel's feature space.

    Every row gets a cluster. Rows outside the contours, in fragments too small to be clusters, or removed
    by the reducer take that of the nearest row inside; `outlier_scores_` says how far out they lie.
    `predict` gives a new row that cluster too.

    Parameters
    ----------
    reducer : AntColonyReducer, SharedNeighborReducer or RedundantPointReducer, default=None
        Picks the rows that the sphere is fitted on. The sphere takes at most 10,000 distinct rows.
    n_clusters : int or (int, int), default=None
        The number of clusters, or its least and greatest. By default the contours decide.
    q : float, default=None
        The kernel is `exp(-q |x - y|^2)`. A larger q gives tighter contours and more clusters. By default
        it is chosen from a sweep, and one cluster is a possible answer.
    C : float, default=None
        The bound on each multiplier (eq. 4), above `1 / n`. At most `1 / C` rows lie outside the sphere.
        By default it is chosen too.
    min_cluster_size : float, default=None
        The least weight that a cluster has inside the contours. By default `max(5, sqrt(n) / 2)`. If no
        component is so large, all of them are clusters.
    graph : {"neighbors", "complete"}, default="neighbors"
        The pairs tested by eq. 8: neighbours and a spanning tree, or all pairs, which is far slower and
        takes at most 2,000 rows.
    tol : float, default=1e-3
        The solver's tolerance, relative to the kernel sum on the contours.
    n_jobs : int, default=None
        Threads; by default one a core. The result does not depend on it.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters, numbered from 0, largest first.
    n_clusters_ : int
        The number of clusters found.
    confidence_ : ndarray of shape (n_samples,)
        From 0, midway between two clusters, to 1.
    outlier_scores_ : ndarray of shape (n_samples,)
        From 0 to 1. It is above 0.5 outside the contours, and for a row that has a contour of its own
        further than `1 / sqrt(q)` from every cluster.
    q_, C_ : float
        The values used.
    radius_ : float
        The sphere's radius R in feature space.
    support_, bounded_support_ : ndarray
        Positions in X of the support vectors, which lie on the contours (`0 < beta < C`), and of the
        bounded support vectors, which lie outside them (`beta = C`). Of equal rows, the first is named.
    beta_ : ndarray of shape (n_samples,)
        The multipliers of eq. 6. They sum to 1.
    hierarchy_ : dict of float to ndarray of shape (n_samples,)
        The labels at each q of the sweep, with C at `C_`, from one cluster to the point where the
        contours shatter. If q is given, it is the only key.
    reducer_ : estimator or None
        The fitted copy of `reducer`.

    References
    ----------
    A. Ben-Hur, D. Horn, H. T. Siegelmann and V. Vapnik, "Support vector clustering", Journal of Machine
    Learning Research 2, 2001. Equations are numbered as in the paper of `AntColonyReducer`.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, _ = make_circles(300, noise=0.04, factor=0.4, random_state=0)
    >>> model = SupportVectorClustering().fit(X)
    >>> np.bincount(model.labels_).tolist()
    [150, 150]
    >>> bool(model.decision_function([[3.0, 3.0]])[0] < 0)
    True
    """

    reducer: Any = None
    _: KW_ONLY
    n_clusters: int | tuple[int, int] | None = None
    q: float | None = None
    C: float | None = None
    min_cluster_size: float | None = None
    graph: Literal["neighbors", "complete"] = "neighbors"
    tol: float = within("[1e-12, 1)", 1e-3)
    n_jobs: int | None = None

    def _fit(self, rows: Rows) -> None:
        if isinstance(self.reducer, type) or not (self.reducer is None or hasattr(self.reducer, "reduce")):
            raise InputError(f"reducer must be None or one such as AntColonyReducer(), not {self.reducer!r}.")
        low, high = _cluster_range(self.n_clusters)
        positions, tested, training = self._training(rows)
        fits = sweep(training, self._qs(training), self._outside_shares(training), self.n_jobs)
        has_groups = partial(is_grouped, rows.X, rows.given_weights * tested, self.n_jobs)
        fit = best_fit(fits, training, has_groups) if self.q is None else most_typical(fits, training)
        if not low <= fit.n_clusters <= high:
            fit = best_fit_within(fits, training, low, int(high))
        self._describe_sphere(fit, training, positions, len(rows.X))
        self._label(rows, fit, training)
        levels = [other for other in fits if other.outside == fit.outside]
        if self.q is None:
            levels = coarser_fits(training, levels[0]) + levels
        self.hierarchy_ = _hierarchy(rows, training, levels, self.n_jobs)
        self.hierarchy_[self.q_] = self.labels_

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Say how far inside the sphere each row lies.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense, finite numbers. The columns are not scaled.

        Returns
        -------
        depths : ndarray of shape (n_samples,)
            `R^2 - R^2(x)` (eq. 7): positive inside the contours, negative outside.
        """
        points = new_rows(self, X)
        found = in_threads(
            lambda part: heights(self._sphere, points[part]), blocks(len(points), _BLOCK), self.n_jobs
        )
        return 2 * (np.concatenate(list(found)) - self._sphere.level)

    def _training(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, Training]:
        """Return the positions in X of the rows to fit on, a mask of those to test, and what fits share."""
        positions, weights, tested = rows.positions, rows.weights, np.ones(len(rows.X), bool)
        self.reducer_ = None if self.reducer is None else clone(self.reducer)
        if self.reducer_ is not None:
            positions, weights, roles = self.reducer_.reduce(rows.X, rows.given_weights)
            order = np.argsort(rows.inverse[positions])
            positions, weights = positions[order], weights[order]
            # Background noise can hide a gap. SNN's fixed cut is left in: it makes holes in a plain cloud.
            if isinstance(self.reducer, AntColonyReducer):
                tested = roles != "noise"
        _check_row_count(len(positions), self.reducer, self.graph)
        min_size = self.min_cluster_size or rows.unit * max(5, np.sqrt(weights.sum() / rows.unit) / 2)
        kept = rows.X[positions]
        neighbors = near_rows(kept, self.n_jobs)
        complete, even = self.graph == "complete", isinstance(self.reducer, AntColonyReducer)
        return positions, tested, Training(kept, weights, neighbors, min_size, complete, self.tol, even)

    def _qs(self, training: Training) -> list[float]:
        if self.q is None:
            return q_ladder(training.rows)
        span = float(np.ptp(training.rows, axis=0).max())
        if max(span**2, 1e-200) * self.q > 1e100:
            raise InputError(f"q={self.q:g} is too large to compute with, as the values span {span:.3g}.")
        return [float(self.q)]

    def _outside_shares(self, training: Training) -> tuple[float, ...]:
        if self.C is None:
            return OUTSIDE_SHARES
        total = training.weights.sum()
        if self.C * total <= 1 + 1e-9:
            raise InputError(
                f"C must exceed 1 / n = {1 / total:.6g} for the multipliers to sum to 1, but it is {self.C}."
            )
        # A bound of 1 or more never binds, and libsvm's scaling suffers from one far above that.
        return (1 / (min(self.C, 2 / training.weights.min()) * total),)

    def _describe_sphere(self, fit: Fit, training: Training, positions: np.ndarray, n_rows: int) -> None:
        self._sphere, support, bounded = fit.solution
        self.q_ = fit.q
        self.C_ = float(self.C or 1 / (fit.outside * training.weights.sum()))
        self.radius_ = float(np.sqrt(squared_radius(self._sphere)))
        self.support_ = np.sort(positions[support[~bounded]])
        self.bounded_support_ = np.sort(positions[support[bounded]])
        self.beta_ = np.zeros(n_rows)
        self.beta_[positions[support]] = self._sphere.beta

    def _label(self, rows: Rows, fit: Fit, training: Training) -> None:
        self._anchors, self._anchor_labels = training.rows[fit.anchors], fit.labels[fit.anchors]
        labels, self.confidence_, self.outlier_scores_ = self._placed(rows.X)
        self.labels_ = numbered_by_size(labels, rows.given_weights)
        self._anchor_labels = self.labels_[np.unique(labels, return_index=True)[1]][self._anchor_labels]
        self.n_clusters_ = fit.n_clusters

    def _placed(self, points: np.ndarray) -> Placement:
        def place(part: slice) -> Placement:
            labels, margins, squared_gaps = nearest_cluster(points[part], self._anchors, self._anchor_labels)
            return Placement(labels, margins, outlier_scores(self._sphere, points[part], squared_gaps))

        parts = blocks(len(points), _BLOCK)
        placed = track(in_threads(place, parts, self.n_jobs), "Placing rows", len(parts))
        return Placement.chained(*placed)

    def _export(self) -> dict[str, np.ndarray]:
        sphere = {name: np.asarray(value) for name, value in self._sphere._asdict().items()}
        return {**sphere, "anchors": self._anchors, "anchor_labels": self._anchor_labels}

    def _restore(self, state: dict[str, np.ndarray]) -> None:
        """The compiled loops trust these arrays, so every shape and range is checked."""
        (count, width), n_vectors = state["anchors"].shape, len(state["vectors"])
        self._anchors = as_matrix(restored(state, "anchors", (count, width)))
        self._anchor_labels = restored(state, "anchor_labels", (count,), 0, count - 1).astype(np.int64)
        self.q_, level = float(restored(state, "q", (), 1e-300)), float(restored(state, "level", ()))
        vectors = as_matrix(restored(state, "vectors", (n_vectors, width)))
        self._sphere = Sphere(vectors, restored(state, "beta", (n_vectors,)), self.q_, level)
        self.n_clusters_, self.n_features_in_ = int(self._anchor_labels.max()) + 1, width


def sphere_of(model: SupportVectorClustering) -> Sphere:
    return model._sphere


def _cluster_range(n_clusters: Any) -> tuple[int, float]:
    if n_clusters is None:
        return 1, np.inf
    is_pair = isinstance(n_clusters, tuple | list) and len(n_clusters) == 2
    low, high = n_clusters if is_pair else [n_clusters] * 2
    check_value("n_clusters", low, int)
    check_value("n_clusters", high, int, f"[{low}, inf)")
    return low, high


def _hierarchy(
    rows: Rows, training: Training, fits: list[Fit], n_jobs: int | None
) -> dict[float, np.ndarray]:
    nearest = NeighborIndex(training.rows, n_jobs=n_jobs).query(rows.X, 1).indices[:, 0]
    return {fit.q: numbered_by_size(fit.labels[nearest], rows.given_weights) for fit in fits}


def _check_row_count(n_rows: int, reducer: Any, graph: str) -> None:
    limit = f"Support vector clustering fits at most {ROW_LIMIT:,} distinct rows"
    if n_rows > ROW_LIMIT and reducer is None:
        raise InputError(
            f"{limit}, and there are {n_rows:,}. Pass reducer=AntColonyReducer() (the method aco-svc), which "
            "takes any number, as do SharedNeighborReducer() (snn-svc) and RedundantPointReducer() (hre-svc)."
        )
    if n_rows > ROW_LIMIT:
        raise InputError(
            f"{limit}, and {type(reducer).__name__} kept {n_rows:,}. Make it keep fewer, or use "
            "AntColonyReducer() (the method aco-svc), which keeps at most 2,000."
        )
    if n_rows > _COMPLETE_GRAPH_LIMIT and graph == "complete":
        raise InputError(
            f"graph='complete' takes at most {_COMPLETE_GRAPH_LIMIT:,} distinct rows, and there are "
            f"{n_rows:,}. Use graph='neighbors', or reducer=AntColonyReducer()."
        )
