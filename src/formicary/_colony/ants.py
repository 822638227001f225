"""The default method on rows that have been checked: grow the tree, cut it, and place rows.

`AntClustering` makes an estimator of it. A table's fit does without that, since scikit-learn takes longer to
import than most tables take to cluster.
"""

import copy
from dataclasses import replace
from inspect import signature
from numbers import Integral
from typing import Any, Self

import numpy as np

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


class Ants:
    """Its parameters and attributes are those of `AntClustering`."""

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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in sorted(signature(Ants).parameters)}

    def set_params(self, **given: Any) -> Self:
        vars(self).update(given)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        self._check_parameters()
        return self._fit(measurable(self.metric, X), sample_weight, drawn_seed(self.random_state)).labels_

    def recut(self, n_clusters: int | tuple[int, int] | None) -> Self:
        other = copy.copy(self).set_params(n_clusters=n_clusters)
        other._check_parameters()
        return other._at(other._chosen())

    @property
    def confidence_(self) -> np.ndarray:
        if self._located is None:
            raise AttributeError("Only a model with the rows of its fit has their confidence.")
        return self._located.placed(self._cut, self._grown.remoteness, with_confidence=True).confidence

    @property
    def verdict_(self) -> Verdict:
        return self._cut.verdict

    @property
    def stability_(self) -> np.ndarray:
        return self._cut.trust.stability[np.argsort(self._numbers)]

    @property
    def views_(self) -> np.ndarray:
        return np.union1d(self._cut.tree.views, [self.n_clusters_])

    def _fit(self, X: Matrix, sample_weight: Any, seed: int) -> Self:
        weights = checked_weights(sample_weight, X.shape[0])
        self._metric, self._seed, self.n_features_in_ = self.metric, seed, X.shape[1]
        self._weights = None if sample_weight is None else weights
        with one_blas_thread():
            earlier = self._grow(X, weights)
            cut = self._chosen()
            return self._at(cut.split_as(*earlier[::-1]) if len(earlier) > 1 else cut)

    def _guide(self, earlier: Any, sampler: Sampler | None, aim: Any) -> None:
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
        is_alike = isinstance(earlier, Ants) and earlier.min_size == self.min_size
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
        return self

    def _renumber(self, order: np.ndarray) -> None:
        self._numbers = (numbers := np.argsort(order))[self._numbers]
        if self._located is not None:
            self.labels_ = np.r_[numbers, -1][self.labels_]

    def _tree_cut(self) -> tuple[Cut, np.ndarray]:
        return self._cut, self._numbers[self._cut.labels]

    def _tree_grown(self) -> Grown:
        return self._grown

    def _at_cut(self, cut: Cut) -> Self:
        return copy.copy(self)._at(cut)

    def _without_rows(self) -> Self:
        bare = copy.copy(self)
        bare._located = None
        return bare

    def _locate(self, X: Any) -> Located:
        if X.shape[1] != self.n_features_in_:  # Compiled loops trust this.
            raise ValueError(f"The rows have {X.shape[1]} columns, not {self.n_features_in_}.")
        rows = self._grown.locator.projected(measurable(self._metric, X), self.n_jobs)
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
        low, high = self._range()
        _check_whole("n_clusters", low, 1)
        _check_whole("n_clusters", high, low)
        _check_whole("min_size", self.min_size, 1)
        _check_whole("n_jobs", self.n_jobs, -np.inf)
        thread_count(self.n_jobs)
        if not isinstance(self.flag_outliers, bool | np.bool_):
            raise TypeError(f"flag_outliers must be True or False, not {self.flag_outliers!r}.")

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
        self._metric, self._located = self.metric, None
        self.n_features_in_, self._seed = whole(state, "fit", (2,), 2**62).tolist()
        self._grown, cut = saving.restore(state, self.metric, self.n_features_in_)
        numbers = whole(state, "numbers", (len(cut.clusters),), len(cut.clusters) - 1)
        if len(set(numbers)) < len(numbers):
            raise ValueError("A cluster's number is out of range.")
        self._at(cut, numbers)


def drawn_seed(random_state: Any) -> int:
    """A number, None and a `RandomState` mean what they do in scikit-learn."""
    if isinstance(random_state, Integral):
        return int(np.random.RandomState(int(random_state)).randint(2**31))
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31))


def _check_whole(name: str, value: Any, least: float) -> None:
    if not isinstance(value, Integral | None):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if value is not None and int(value) < least:
        raise InputError(f"{name} must be at least {least}, not {value}.")


def _with_and_without_marks(model: Any) -> list[Any]:
    if not (isinstance(model, Ants) and model._cut.marks):
        return [model]
    return [model, model._at_cut(Cut(model._cut.tree, model._cut.level))]
