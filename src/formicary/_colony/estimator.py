"""`AntClustering`, the default method."""

import copy
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from formicary._colony import saving
from formicary._colony.cut import Cut
from formicary._colony.graph import wideness
from formicary._colony.growing import Grown, Settings, grow
from formicary._colony.placing import Located
from formicary._colony.tree import Tree
from formicary._core.errors import InputError
from formicary._core.labels import Placement, Verdict
from formicary._core.threads import one_blas_thread, thread_count
from formicary._geometry.cover import weighted_cover
from formicary._geometry.locator import Locator, State, measurable, projection_for, search_metric, whole
from formicary._geometry.neighbors import METRICS
from formicary._geometry.nulls import Sampler
from formicary._geometry.points import is_wide
from formicary._geometry.rows import Matrix, checked_weights
from formicary._tasks.chunks import as_row_chunks, is_chunked, map_chunks, sample_chunks


class AntClustering(ClusterMixin, BaseEstimator):
    """Find clusters of any shape, and outliers, with no k and no tuning.

    A fit makes one tree, and every answer is a cut of it. Its first splits follow real gaps, and the rest
    the agreement of voters that err differently. One plain cloud comes back as one cluster. The result does
    not depend on the order of the rows or on the number of threads. Columns are used as they are, so scale
    them first if their units differ.

    Parameters
    ----------
    n_clusters : int or (int, int), default=None
        The number of clusters, or the least and the most that will do. By default it is found.
    metric : {"euclidean", "cosine", "manhattan"}, default="euclidean"
        The distance between rows.
    flag_outliers : bool, default=True
        Label a row that is far from every cluster -1. If False, it gets the nearest cluster.
    min_size : int, default=None
        The fewest rows in a cluster. By default that is about 10, and less in a tiny table.
    n_jobs : int, default=None
        Threads to use. The default is every core.
    random_state : int, RandomState or None, default=0
        Seeds the order of the ants, and every sample.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters numbered from 0, largest first; -1 is an outlier.
    n_clusters_ : int
    verdict_ : {"separate", "overlapping", "none"}
        Whether the clusters are steady and have gaps between them, or have soft boundaries, or the rows are
        one plain cloud. If clusters were asked for, "none" means that they are slices of that cloud.
    confidence_ : ndarray of shape (n_rows,)
        The chance that a row keeps its cluster in a fit on other rows of the same population.
    outlier_scores_ : ndarray of shape (n_rows,)
        From 0 to 1, whatever the number of clusters. A row above 0.5 is an outlier.
    stability_ : ndarray of shape (n_clusters_,)
        From 0 to 1: how well the tree of a resample finds each cluster again. A lone cluster has NaN.
    views_ : ndarray
        The numbers of clusters at the tree's three best levels, and `n_clusters_`. See `recut`.

    References
    ----------
    Blondel, Guillaume, Lambiotte and Lefebvre (2008), "Fast unfolding of communities in large networks".
    Bonald et al. (2018), "Hierarchical graph clustering using node pair sampling".
    Campello, Moulavi and Sander (2013), "Density-based clustering based on hierarchical density estimates".
    Fred and Jain (2005), "Combining multiple clusterings using evidence accumulation".
    Hennig (2007), "Cluster-wise assessment of cluster stability".

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(400, noise=0.05, random_state=0)
    >>> model = AntClustering().fit(X)
    >>> model.n_clusters_, model.verdict_, model.predict([[9, 9]]).tolist()
    (2, 'separate', [-1])
    """

    _earlier: Any = None
    _sampler: Sampler | None = None

    def __init__(
        self,
        n_clusters: int | tuple[int, int] | None = None,
        *,
        metric: str = "euclidean",
        flag_outliers: bool = True,
        min_size: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.flag_outliers = flag_outliers
        self.min_size = min_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X.

        Parameters
        ----------
        X : array-like, sparse matrix, or Dask array or frame, of shape (n_rows, n_columns)
            For Dask input, the attributes with a value for each row are lazy Dask arrays.
        y : ignored
        sample_weight : array-like of shape (n_rows,), default=None
            A weight of 3 is the same as three copies of a row.

        Returns
        -------
        self
        """
        self._check_parameters()
        self._metric, self._seed, self._chunks = self.metric, drawn_seed(self.random_state), None
        if is_chunked(X):
            self._chunks = as_row_chunks(X)
            validate_data(self, _header(X), skip_check_array=True)
            sample = sample_chunks(self._chunks, sample_weight, partial(_checked, self.metric), self._seed)
            X, sample_weight = sample.rows, sample.shares
        else:
            X = measurable(self.metric, validate_data(self, X, accept_sparse="csr"))
        weights = checked_weights(sample_weight, X.shape[0])
        self._weights = None if sample_weight is None else weights
        with one_blas_thread():
            earlier = self._grow(X, weights)
            cut = self._chosen()
            return self._at(cut.split_as(*earlier[::-1]) if len(earlier) > 1 else cut)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Cluster the rows of X as `fit` does, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def recut(self, n_clusters: int | tuple[int, int] | None) -> Self:
        """Return a copy at another level of the same tree. One more cluster splits exactly one.

        Parameters
        ----------
        n_clusters : int, (int, int) or None
            As in the constructor.

        Returns
        -------
        AntClustering
            Fitted, and with the same outliers.
        """
        check_is_fitted(self)
        other = copy.copy(self).set_params(n_clusters=n_clusters)
        other._check_parameters()
        return other._at(other._chosen())

    def predict(self, X: Any) -> np.ndarray:
        """Place rows, each on its own. The training rows get `labels_`.

        Parameters
        ----------
        X : array-like, sparse matrix, or Dask array or frame, of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,)
            Each row's cluster, or -1 for an outlier.
        """
        if is_chunked(X):
            return map_chunks(self._for_workers(X).predict, X, np.int64)
        return self._labeled(self._locate(X)).labels

    def membership(self, X: Any) -> np.ndarray:
        """Return each row's probability of each cluster, given rows as `predict` takes them.

        Returns
        -------
        ndarray of shape (n_rows, n_clusters_)
            The share of the resamples' trees that put it there. Rows sum to 1, and a far row's are all alike.
        """
        if is_chunked(X):
            return map_chunks(self._for_workers(X).membership, X, np.float64, self.n_clusters_)
        return self._locate(X).memberships(self._cut, self._grown.remoteness)[:, np.argsort(self._numbers)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """`membership` under scikit-learn's name, for dense rows.

        scikit-learn's checks hold any `predict_proba` that takes sparse rows to a classifier's columns.
        """
        if scipy.sparse.issparse(X):
            raise TypeError("predict_proba takes dense rows. For sparse rows, call membership instead.")
        return self.membership(X)

    def outlier_score(self, X: Any) -> np.ndarray:
        """Return each row's outlier score, from 0 to 1. A row above 0.5 is an outlier."""
        if is_chunked(X):
            return map_chunks(self._for_workers(X).outlier_score, X, np.float64)
        return self._labeled(self._locate(X)).outlier_scores

    @property
    def confidence_(self) -> np.ndarray:
        check_is_fitted(self, "labels_")
        if self._chunks is not None:
            return map_chunks(partial(_confidence, self._for_workers(self._chunks)), self._chunks, np.float64)
        assert self._located is not None
        return self._located.placed(self._cut, self._grown.remoteness, with_confidence=True).confidence

    @property
    def verdict_(self) -> Verdict:
        check_is_fitted(self)
        return self._cut.verdict

    @property
    def stability_(self) -> np.ndarray:
        check_is_fitted(self)
        return self._cut.trust.stability[np.argsort(self._numbers)]

    @property
    def views_(self) -> np.ndarray:
        check_is_fitted(self)
        return np.union1d(self._cut.tree.views, [self.n_clusters_])

    def _guide(self, earlier: Any = None, sampler: Sampler | None = None, aim: Any = None) -> None:
        """Give the next fit an earlier model as one more voter, null samples, or what regrows its tree."""
        self._earlier, self._sampler, self._aim = earlier, sampler, aim

    def _grow(self, X: Matrix, weights: np.ndarray) -> list[np.ndarray]:
        """Grow the tree and locate the rows. Return an earlier model's votes: with any marks, and without."""
        earlier, sampler, aim = (self.__dict__.pop(name, None) for name in ("_earlier", "_sampler", "_aim"))
        # The same rows must give the same landmarks again.
        seed = self._seed = getattr(earlier, "_seed", self._seed)
        metric, is_projected = search_metric(self.metric), self.metric != "manhattan" and is_wide(X)
        projection, some = projection_for(X, weights, seed, self.n_jobs) if is_projected else (None, None)
        rows = X if projection is None else projection(X, self.n_jobs)
        cover, shares = weighted_cover(rows, weights, metric, seed, self.n_jobs)
        self._check_room(len(shares), shares.sum())
        locator = Locator.of(cover, metric, projection, self.n_jobs)
        self._located: Located | None = Located(rows, locator.nearest_of_many(rows, self.n_jobs))
        votes = []
        if earlier is not None:
            own = X[self._located.landmark_rows(len(shares))]
            votes = [each._place(own).labels for each in _with_and_without_marks(earlier)]
        is_alike = isinstance(earlier, AntClustering) and earlier.min_size == self.min_size
        if is_alike and earlier._metric == self.metric and earlier._grown.was_grown_on(cover, shares):
            self._grown: Grown = earlier._grown
        else:
            how = Settings(self.min_size, wideness(cover if some is None else some), seed, self.n_jobs)
            self._grown = grow(
                locator, shares, votes, how, None if is_projected or self.metric == "cosine" else sampler
            )
            if aim is not None:
                self._grown = aim(self._grown, X[self._located.landmark_rows(len(shares))], votes)
        return votes

    def _chosen(self) -> Cut:
        """The level that was asked for, or the best of those that will do."""
        tree, (low, high) = self._grown.tree, self._range()
        self._check_room(len(tree.evidence.weights), np.inf)
        if high is None:
            return Cut(tree, tree.free)
        if len(tree.opened(low)) + 1 < low and tree.evidence.least:
            tree = Tree.of(replace(tree.evidence, is_tight=True), tree.fewest, tree.most)
        if (most := len(tree.opened(low)) + 1) < low:
            each = f" of at least {self.min_size:,} rows each" if self.min_size else ""
            raise InputError(
                f"The rows make at most {most:,} clusters{each}, not {low:,}. Ask for fewer or smaller ones."
            )
        return Cut(tree, low if low == high else tree.best(low, high))

    def _at(self, cut: Cut, numbers: np.ndarray | None = None) -> Self:
        """Take this cut, and label any rows of the fit. By default the clusters are numbered by size."""
        self._cut, self.n_clusters_ = cut, len(cut.clusters)
        self._numbers = np.arange(self.n_clusters_) if numbers is None else numbers
        sizes = cut.shares
        if self._located is not None:
            self.labels_, _, self.outlier_scores_ = self._labeled(self._located)
            sizes = np.bincount(self.labels_ + 1, self._weights, self.n_clusters_ + 1)[1:]
        if numbers is None:
            self._renumber(np.argsort(-sizes, kind="stable"))
        if self._chunks is not None:
            self.labels_, self.outlier_scores_ = self.predict(self._chunks), self.outlier_score(self._chunks)
        return self

    def _renumber(self, order: np.ndarray) -> None:
        self._numbers = (numbers := np.argsort(order))[self._numbers]
        if self._located is not None:
            self.labels_ = np.r_[numbers, -1][self.labels_]

    def _tree_cut(self) -> tuple[Cut, np.ndarray]:
        return self._cut, self._numbers[self._cut.labels]

    def _at_cut(self, cut: Cut) -> Self:
        return copy.copy(self)._at(cut)

    def _without_rows(self) -> Self:
        """A copy on the same tree, whose recuts label none of the rows of the fit."""
        bare = copy.copy(self)
        bare._located = bare._chunks = None
        return bare

    def _for_workers(self, X: Any) -> "AntClustering":
        """A copy without the rows of the fit, that workers can place the chunks of X with."""
        check_is_fitted(self)
        if hasattr(X, "columns"):
            validate_data(self, _header(X), skip_check_array=True, reset=False)
        light = AntClustering(metric=self._metric, flag_outliers=self.flag_outliers, n_jobs=1)
        light._restore(self._export())
        return light

    def _locate(self, X: Any) -> Located:
        check_is_fitted(self)
        X = measurable(self._metric, validate_data(self, X, accept_sparse="csr", reset=False))
        rows = self._grown.locator.projected(X, self.n_jobs)
        return Located(rows, self._grown.locator.nearest(rows, self.n_jobs))

    def _place(self, X: Any) -> Placement:
        return self._numbered(self._locate(X).placed(self._cut, self._grown.remoteness, with_confidence=True))

    def _labeled(self, located: Located) -> Placement:
        """Without the confidence, which needs the resamples' trees."""
        return self._numbered(located.placed(self._cut, self._grown.remoteness, with_confidence=False))

    def _numbered(self, placed: Placement) -> Placement:
        is_flagged = self.flag_outliers & (placed.outlier_scores > 0.5)
        return placed._replace(labels=np.where(is_flagged, -1, self._numbers[placed.labels]))

    def _range(self) -> tuple[int, int | None]:
        return (1, None) if self.n_clusters is None else tuple(np.broadcast_to(self.n_clusters, 2).tolist())

    def _check_parameters(self) -> None:
        if self.metric not in METRICS:
            raise InputError(f"metric must be one of {', '.join(METRICS)}, not {self.metric!r}.")
        if np.shape(self.n_clusters or 0) not in ((), (2,)):
            raise InputError(f"n_clusters is a number, or the least and the most, not {self.n_clusters!r}.")
        if self.n_clusters is not None:
            low, high = self._range()
            check_scalar(
                high, "n_clusters", Integral, min_val=check_scalar(low, "n_clusters", Integral, min_val=1)
            )
        if self.min_size is not None:
            check_scalar(self.min_size, "min_size", Integral, min_val=1)
        if self.n_jobs is not None:
            thread_count(check_scalar(self.n_jobs, "n_jobs", Integral))
        check_scalar(self.flag_outliers, "flag_outliers", (bool, np.bool_))

    def _check_room(self, n_landmarks: int, n_rows: float) -> None:
        if (k := self._range()[0]) > n_landmarks:
            raise InputError(
                f"{k} clusters were asked for, but the fit has only {n_landmarks} distinct rows to work on "
                f"(n_samples={n_landmarks}). Ask for fewer."
            )
        if k * (self.min_size or 0) > n_rows + 0.5:
            raise InputError(
                f"{n_rows:,.0f} rows are too few for {k:,} cluster{'s' * (k > 1)} of at least "
                f"{self.min_size:,}. Ask for fewer or smaller ones."
            )

    def _export(self) -> State:
        own = {"fit": np.array([self.n_features_in_, self._seed]), "numbers": self._numbers}
        return saving.export(self._grown, self._cut) | own

    def _restore(self, state: State) -> None:
        self._check_parameters()
        self._metric, self._located, self._chunks = self.metric, None, None
        self.n_features_in_, self._seed = whole(state, "fit", (2,), 2**62).tolist()
        self._grown, cut = saving.restore(state, self.metric, self.n_features_in_)
        numbers = whole(state, "numbers", (len(cut.clusters),), len(cut.clusters) - 1)
        if len(set(numbers)) < len(numbers):
            raise ValueError("A cluster's number is out of range.")
        self._at(cut, numbers)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_cut")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def drawn_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31))


def _with_and_without_marks(model: Any) -> list[Any]:
    if not (isinstance(model, AntClustering) and model._cut.marks):
        return [model]
    return [model, model._at_cut(Cut(model._cut.tree, model._cut.level))]


def _confidence(model: AntClustering, rows: Any) -> np.ndarray:
    return model._place(rows).confidence


def _checked(metric: str, rows: Any) -> Matrix:
    return measurable(metric, check_array(rows, accept_sparse="csr", input_name="X"))


def _header(X: Any) -> Any:
    """A stand-in with the columns of a Dask frame or array, for scikit-learn to count and name."""
    return X._meta_nonempty if hasattr(X, "columns") else np.empty((1, X.shape[1]))
