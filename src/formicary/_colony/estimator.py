"""`AntClustering`: the default method as a scikit-learn estimator, which checks its input."""

from functools import partial
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from formicary._colony.ants import Ants, drawn_seed
from formicary._colony.cut import Cut
from formicary._colony.placing import Located
from formicary._geometry.locator import measurable
from formicary._geometry.rows import Matrix
from formicary._tasks.chunks import as_row_chunks, is_chunked, map_chunks, sample_chunks


class AntClustering(ClusterMixin, BaseEstimator, Ants):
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

    _chunks: Any = None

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
        seed, self._chunks = drawn_seed(self.random_state), None
        if not is_chunked(X):
            rows = measurable(self.metric, validate_data(self, X, accept_sparse="csr"))
            return self._fit(rows, sample_weight, seed)
        self._chunks = as_row_chunks(X)
        validate_data(self, _header(X), skip_check_array=True)
        sample = sample_chunks(self._chunks, sample_weight, partial(_checked, self.metric), seed)
        return self._fit(sample.rows, sample.shares, seed)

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
        return super().recut(n_clusters)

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
        return super().confidence_

    def _at(self, cut: Cut, numbers: np.ndarray | None = None) -> Self:
        super()._at(cut, numbers)
        if self._chunks is not None:
            self.labels_, self.outlier_scores_ = self.predict(self._chunks), self.outlier_score(self._chunks)
        return self

    def _without_rows(self) -> Self:
        (bare := super()._without_rows())._chunks = None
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
        return super()._locate(validate_data(self, X, accept_sparse="csr", reset=False))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_cut")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def as_estimator(method: Any) -> Any:
    """Return a fitted method as users know it."""
    if type(method) is not Ants:
        return method
    estimator = AntClustering()
    estimator.__dict__ = dict(vars(method))
    return estimator


def _confidence(model: AntClustering, rows: Any) -> np.ndarray:
    return model._place(rows).confidence


def _checked(metric: str, rows: Any) -> Matrix:
    return measurable(metric, check_array(rows, accept_sparse="csr", input_name="X"))


def _header(X: Any) -> Any:
    """A stand-in with the columns of a Dask frame or array, for scikit-learn to count and name."""
    return X._meta_nonempty if hasattr(X, "columns") else np.empty((1, X.shape[1]))
