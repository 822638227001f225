"""The NAC-RE paper's comparison, for any data and any clusterers."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_scalar

from formicary._core.errors import InputError
from formicary._experiments.results import Comparison
from formicary._experiments.running import Runner
from formicary._experiments.trials import Entry, run_trials
from formicary._experiments.uci import LabeledSet
from formicary._methods import METHODS_THAT_NEED_K, make_method
from formicary.metrics import _missing

DEFAULT_METHODS = ("ants", "nacre", "kmeans", "kernel-kmeans")


def compare_sets(
    sets: Mapping[str, LabeledSet], methods: Any, n_runs: int, alpha: float, runner: Runner, seed: int
) -> Comparison:
    """Compare methods on sets that are already loaded."""
    check_scalar(n_runs, "n_runs", Integral, min_val=1)
    check_scalar(seed, "random_state", Integral, min_val=0)
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha!r}. It must lie between 0 and 1, such as 0.05.")
    named = _named(methods)
    entries = {
        name: Entry([data] * n_runs, {title: model_for(method, data) for title, method in named.items()})
        for name, data in sets.items()
    }
    return Comparison(tuple(sets), tuple(named), *run_trials(entries, runner, "Comparing", seed), alpha)


def model_for(method: Any, data: LabeledSet) -> Any:
    """Return an estimator as it is, or make the one with this name, to run on one thread."""
    if isinstance(method, str):
        n_clusters = int(data.y.max()) + 1 if method.lower() in METHODS_THAT_NEED_K else None
        return make_method(method, n_clusters=n_clusters, n_jobs=1)
    if isinstance(method, type) or not hasattr(method, "fit_predict"):
        raise InputError(
            f"{method!r} is not a clusterer. Give an instance with fit_predict, such as KMeans(3)."
        )
    return method


def _named(methods: Any) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        named = {str(name): method for name, method in methods.items()}
    else:
        listed = [methods] if isinstance(methods, str) or hasattr(methods, "fit") else list(methods)
        names = [
            method.lower() if isinstance(method, str) else " ".join(repr(method).split()) for method in listed
        ]
        _refuse_repeats(names, "method")
        named = dict(zip(names, listed, strict=True))
    if not named:
        raise InputError("There are no methods to compare.")
    return named


def labeled_sets(datasets: Any, truth: str | None, **options: Any) -> dict[str, LabeledSet]:
    """Load and check every set before any is run. `options` are those of `ColumnOptions`."""
    if not isinstance(datasets, Mapping):
        datasets = _named_paths([datasets] if isinstance(datasets, str | PathLike) else list(datasets))
    if not datasets:
        raise InputError("There are no data sets to compare on.")
    sets = {}
    for name, source in datasets.items():
        try:
            pair = source if isinstance(source, tuple) else _prepared(name, source, truth, options)
            sets[str(name)] = _checked(*pair)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    return sets


def _named_paths(paths: list[Any]) -> dict[str, Any]:
    """Name files by their stems, or by their paths if two stems are the same."""
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise InputError("Give paths, or a dict that names each set, such as {'iris': (X, y)}.")
    _refuse_repeats((str(Path(path).resolve()) for path in paths), "file")
    stems = [Path(path).stem for path in paths]
    return dict(zip(stems if len(set(stems)) == len(stems) else map(str, paths), paths, strict=True))


def _refuse_repeats(names: Iterable[str], kind: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"The {kind} {name} is given {count} times, which would skew the ranks.")


def _prepared(name: str, source: Any, truth: str | None, options: dict[str, Any]) -> tuple[Any, Any]:
    from formicary._colony.growing import islands
    from formicary._columns.prepared import ColumnOptions, prepare_table

    if truth is None:
        raise InputError("Name the column of known classes with truth=, or give an (X, y) pair.")
    prepared = prepare_table(source, ColumnOptions(truth, **options), pilot=islands)
    for note in prepared.notes:
        warnings.warn(f"{name}: {note}", stacklevel=4)
    assert prepared.truth is not None
    return prepared.X, np.where(prepared.truth < 0, np.nan, prepared.truth)


def _checked(X: Any, y: Any) -> LabeledSet:
    """Number the classes from 0. A row with no class gets -1: it is clustered, but not scored."""
    X, y = check_array(X, dtype=np.float64, input_name="X"), np.asarray(y)
    if y.shape != (len(X),):
        raise InputError(f"There are {len(X)} rows, but the classes have shape {y.shape}.")
    known = ~_missing(y)
    classes = np.full(len(y), -1)
    classes[known] = np.unique(y[known], return_inverse=True)[1]
    if classes.max() < 1:
        raise InputError("There are fewer than two known classes, so there is nothing to score against.")
    return LabeledSet(X, classes)
