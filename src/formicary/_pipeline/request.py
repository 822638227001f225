"""What the user asks of a fit, checked before any work is done."""

import re
from copy import deepcopy
from numbers import Integral, Real
from typing import Any, NamedTuple

from formicary._columns.stored_vectors import seed_vectors
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._core.places import Given
from formicary._methods import DEFAULT_METHOD, METHODS_THAT_NEED_K, make_method, method_name
from formicary._pipeline.model import Model
from formicary._pipeline.model_file import model_path, read_model
from formicary._pipeline.moves import Roster


class Request(NamedTuple):
    """An estimator that is never fitted itself, and a budget of `outliers`: a share, or a whole number.

    `earlier` is the model to follow, and `keeps_edits` says that its merges and splits carry over. `roster`
    gives the rows that it labelled, if they may be at hand.
    """

    estimator: Any
    outliers: float | None = None
    earlier: Model | None = None
    keeps_edits: bool = False
    roster: Roster | None = None

    @property
    def method(self) -> str | None:
        return method_name(self.estimator)


def make_request(
    method: Any,
    seed: int,
    n_jobs: int | None,
    outliers: Any = None,
    earlier: Model | None = None,
    roster: Roster | None = None,
    **settings: Any,
) -> Request:
    """Check a request. The method is a name, an estimator to copy or None, and `settings` are its own.

    Whatever is left as None is as it was for an `earlier` model.
    """
    settings = {name: value for name, value in settings.items() if value is not None}
    if "n_clusters" in settings:
        settings["n_clusters"] = number_or_range(settings["n_clusters"])
    if outliers is not None and "flag_outliers" in settings:
        raise InputError(f"Give either {option('outliers')} or {option('flag_outliers', False)}.")
    method = method.lower() if isinstance(method, str) else method
    keeps_edits = False
    if earlier is not None and earlier.inability:
        raise InputError(f"{option('like')} needs a model that can place new rows. {earlier.inability}")
    if earlier is not None and outliers is None and "flag_outliers" not in settings:
        outliers = earlier.record.outliers
    if earlier is not None and method in (None, earlier.record.method):
        asked = settings.get("n_clusters")
        keeps_edits = asked is None or asked == len(earlier.numbers)
        if asked and keeps_edits:
            settings["n_clusters"] = earlier.n_unsplit
        estimator = earlier.record.estimator(seed, n_jobs)
    elif method is None or isinstance(method, str):
        settings = (_carried_over(earlier, str(method)) if earlier else {}) | settings
        n_clusters = settings.get("n_clusters")
        estimator = make_method(method or DEFAULT_METHOD, n_clusters=n_clusters, seed=seed, n_jobs=n_jobs)
    elif isinstance(method, type) or not (hasattr(method, "fit_predict") and hasattr(method, "get_params")):
        raise InputError(f"method is a name or a clusterer, such as AntClustering(), not {method!r}.")
    else:
        from sklearn.base import clone

        estimator = clone(method)
    if outliers is not None and "flag_outliers" in estimator.get_params():
        settings["flag_outliers"] = False
    return Request(with_settings(estimator, **settings), _budget(outliers), earlier, keeps_edits, roster)


def _carried_over(earlier: Model, method: str) -> dict[str, Any]:
    """What another method can take of the earlier request. One that needs a number is given one."""
    asked, needs_k = earlier.record.settings, method in METHODS_THAT_NEED_K
    takes = make_method(method, n_clusters=1 if needs_k else None).get_params()
    kept = {name: asked[name] for name in ("metric", "min_size") if asked.get(name) and name in takes}
    if needs_k or (asked.get("n_clusters") and "n_clusters" in takes):
        kept["n_clusters"] = len(earlier.numbers)
    return kept


def with_settings(estimator: Any, **settings: Any) -> Any:
    """Return a copy of an unfitted estimator with these settings, or say which one the method cannot meet."""
    takes, name = estimator.get_params(), method_name(estimator) or type(estimator).__name__
    if "min_size" in settings and not is_count(settings["min_size"]):
        raise InputError(f"{option('min_size')} is a number of rows, from 1, not {settings['min_size']!r}.")
    if "min_size" in settings and "min_cluster_size" in takes:
        settings["min_cluster_size"] = settings.pop("min_size")
    for setting in settings.keys() - takes.keys():
        raise InputError(f"The method {name!r} does not take {option(setting)}.")
    if settings.get("n_clusters", 1) is None and name in METHODS_THAT_NEED_K:
        raise InputError(f"The method {name!r} needs the number of clusters.")
    if settings.get("n_clusters") is not None:
        settings["n_clusters"] = number_or_range(settings["n_clusters"])
        if isinstance(settings["n_clusters"], tuple) and name != DEFAULT_METHOD:
            raise InputError(f"The method {name!r} takes one number of {option('n_clusters')}, not a range.")
    return deepcopy(estimator).set_params(**settings)


def number_or_range(given: Any) -> int | tuple[int, int]:
    """Read 5, "5", (3, 8) or "3-8".

    >>> number_or_range("3-8"), number_or_range([4, 4])
    ((3, 8), 4)
    """
    ends = list(given) if isinstance(given, list | tuple) else [given]
    if isinstance(given, str) and re.fullmatch(r"\s*\d{1,9}\s*([-\u2013]\s*\d{1,9}\s*)?", given):
        ends = list(map(int, re.findall(r"\d+", given)))
    if not (len(ends) in (1, 2) and all(map(is_count, ends)) and ends[0] <= ends[-1]):
        raise InputError(f"{option('n_clusters')} is a number from 1, or a range such as 3-8, not {given!r}.")
    return int(ends[0]) if ends[0] == ends[-1] else (int(ends[0]), int(ends[1]))


def _budget(given: Any) -> float | None:
    """Read a share, which is under 1, or a number of rows.

    >>> [_budget(each) for each in ("5%", "0,5 %", "0.05", "20", 0.05, 20)]
    [0.05, 0.005, 0.05, 20, 0.05, 20]
    """
    if given is None or is_count(given):
        return given and int(given)
    share = float(given) if isinstance(given, Real) and not isinstance(given, bool) else -1
    if isinstance(given, str) and (typed := re.fullmatch(r"\s*(\d*[.,]?\d+)\s*(%?)\s*", given)):
        if typed[1].isdecimal() and not typed[2]:
            return int(typed[1])
        share = float(typed[1].replace(",", ".")) / (100 if typed[2] else 1)
    if not 0 <= share <= 0.5:
        raise InputError(
            f"{option('outliers')} is a share up to 50%, such as 5%, or a number of rows, not {given!r}."
        )
    return share


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def earlier_model(path: Given) -> Model:
    """Open a model for rows that are like its own, with any vectors of texts that lie beside it."""
    model = read_model(file := model_path(path))
    seed_vectors(model.encoder.columns, file.parent)
    return model
