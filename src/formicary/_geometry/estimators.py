"""What the papers' estimators share: `fit`, `predict`, and the checks of their parameters and rows.

Each is a dataclass, whose fields are its parameters. A field's type says what it may be: an `int` is at least
1, and a `float` positive and finite, unless `within` gives another interval.
"""

from dataclasses import field, fields
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from formicary._core.errors import InputError
from formicary._core.labels import Placement
from formicary._geometry.rows import as_matrix, checked_weights, distinct_rows

Seed: TypeAlias = int | np.random.RandomState | None

# Squared distances, and q which is their inverse, must fit a float with room to spare.
_WIDEST = 1e100
_HANDFUL = 15
_NUMBERS = {int: (Integral, "a whole number", "[1, inf)"), float: (Real, "a number", "(0, inf)")}
# These are checked where they are used.
_UNCHECKED = ("n_jobs", "random_state")


class Rows(NamedTuple):
    """The checked input `X`, its distinct rows of positive weight, and where each first stands in `X`.

    `inverse` gives the distinct row of each row of `X`, or -1 if its weight is zero.
    """

    X: np.ndarray
    given_weights: np.ndarray
    distinct: np.ndarray
    weights: np.ndarray
    positions: np.ndarray
    inverse: np.ndarray

    @property
    def unit(self) -> float:
        """The weight that counts as one row.

        Among many distinct rows it is the usual row's: their copies then come of rounding, and taken at face
        value would make a cluster of each step. A handful of distinct rows are categories, and copies count.
        """
        usual = float(np.median(self.weights))
        return usual if len(self.distinct) > _HANDFUL else min(1.0, usual)


class Estimator(BaseEstimator):
    """Its `_fit` is given the checked matrix."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Fit to the rows of X.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense, finite numbers. The columns are not scaled.
        y : ignored

        Returns
        -------
        self
        """
        self._fit(checked_matrix(self, X))
        return self


class WeightedEstimator(BaseEstimator):
    """Its `_fit` is given `Rows`, so that neither copies nor row order matter."""

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X, whose order makes no difference.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense, finite numbers. The columns are not scaled.
        y : ignored
        sample_weight : array-like of shape (n_samples,), default=None
            Each row's number of copies; 1 if None.

        Returns
        -------
        self
        """
        X = checked_matrix(self, X)
        weights = checked_weights(sample_weight, len(X))
        present = np.flatnonzero(weights)
        distinct, totals, merged = distinct_rows(X[present], weights[present])
        with np.errstate(over="ignore"):
            span = np.ptp(distinct, axis=0).max()
        if span and not 1 / _WIDEST < span < _WIDEST:
            raise InputError(f"The values span {span:.3g}, too extreme to square. Rescale the columns.")
        inverse, firsts = np.full(len(X), -1), present[np.unique(merged, return_index=True)[1]]
        inverse[present] = merged
        self._fit(Rows(X, weights, distinct, totals, firsts, inverse))
        return self


class Placing(ClusterMixin):
    """A clusterer whose `_placed` gives the `Placement` of checked rows."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Place new rows, each on its own, by the rule in the description of the class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense, finite numbers. The columns are not scaled.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
        """
        return self._place(X).labels

    def _place(self, X: ArrayLike) -> Placement:
        return self._placed(new_rows(self, X))


def checked_matrix(estimator: Any, X: ArrayLike) -> np.ndarray:
    """Refuse a parameter that its field does not allow, and validate the input of `fit`."""
    for each in fields(estimator):
        if each.name not in _UNCHECKED:
            check_value(each.name, getattr(estimator, each.name), each.type, each.metadata.get("interval"))
    return as_matrix(validate_data(estimator, X, dtype=np.float64))


def new_rows(estimator: Any, X: ArrayLike) -> np.ndarray:
    check_is_fitted(estimator, "n_clusters_")
    return as_matrix(validate_data(estimator, X, dtype=np.float64, reset=False))


def within(interval: str, default: Any) -> Any:
    """A field whose numbers lie in an interval such as "[0, 1)"."""
    return field(default=default, metadata={"interval": interval})


def check_value(name: str, value: Any, kind: Any, interval: str | None = None) -> None:
    """Check a union of a number, words and None. Unlike scikit-learn's `check_scalar`, it refuses NaN."""
    allowed = []
    for part in [kind] if get_origin(kind) in (None, Literal) else get_args(kind):
        if part in _NUMBERS:
            numbers, noun, usual = _NUMBERS[part]
            ends = interval or usual
            low, high = map(float, ends[1:-1].split(","))
            closed = [end for end, bracket in ((low, ends[0]), (high, ends[-1])) if bracket in "[]"]
            fits = isinstance(value, numbers) and type(value) is not bool
            fits = fits and (low < value < high or value in closed)
            allowed.append(f"{noun} in {ends}")
        elif part is type(None) or get_origin(part) is Literal:
            fits = isinstance(value, str | None) and value in (get_args(part) or [None])
            allowed += map(repr, get_args(part) or [None])
        else:
            return
        if fits:
            return
    raise InputError(f"{name} must be {' or '.join(allowed)}, not {value!r}.")


def refuse_many_rows(estimator: Any, n_rows: int, most: int) -> None:
    if n_rows > most:
        raise InputError(
            f"{type(estimator).__name__} compares every pair of rows, so it takes at most {most:,} rows, and "
            f"this table has {n_rows:,}. Use the default method, AntClustering."
        )
