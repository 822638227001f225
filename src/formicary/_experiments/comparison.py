"""The NAC-RE paper's comparison, for any data and any clusterers."""

import time
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_array

from formicary._core.errors import InputError
from formicary._core.labels import adjusted_rand_index
from formicary._experiments.results import MEASURES, Comparison
from formicary._experiments.running import Runner
from formicary._experiments.uci import LabeledSet
from formicary._geometry.estimators import check_value
from formicary._methods import METHODS_THAT_NEED_K, make_method
from formicary.metrics import are_missing, dunn_index, error_rate, f_measure

DEFAULT_METHODS = ("ants", "nacre", "kmeans", "kernel-kmeans")


def compare_sets(
    sets: Mapping[str, LabeledSet], methods: Any, n_runs: int, alpha: float, runner: Runner, seed: int
) -> Comparison:
    """Compare methods on sets that are already loaded."""
    check_value("n_runs", n_runs, int)
    check_value("random_state", seed, int, "[0, inf)")
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha!r}. It must lie between 0 and 1, such as 0.05.")
    named = _named(methods)
    models = {name: {title: model_for(m, data) for title, m in named.items()} for name, data in sets.items()}
    draws = {name: [data] * n_runs for name, data in sets.items()}
    return run_trials(draws, models, alpha, runner, "Comparing", seed)


def run_trials(
    draws: Mapping[str, Sequence[LabeledSet]],
    models: Mapping[str, Mapping[str, Any]],
    alpha: float,
    runner: Runner,
    description: str,
    seed: int = 0,
) -> Comparison:
    """Fit each set's models to each of its draws, with the seeds `seed`, `seed + 1` and so on."""
    methods = tuple(next(iter(models.values())))
    trials = {
        (name, method, run): (models[name][method], data, seed + run)
        for name, method in product(draws, methods)
        for run, data in enumerate(draws[name])
    }
    outcomes = dict(zip(trials, runner.map(_score, trials.values(), description), strict=True))
    refusals = {key[:2]: outcome for key, outcome in outcomes.items() if isinstance(outcome, str)}
    blank = dict.fromkeys(MEASURES, np.nan)
    scores = [blank if isinstance(each, str) else each for each in outcomes.values()]
    runs = {key: np.reshape([run[key] for run in scores], (len(draws), len(methods), -1)) for key in MEASURES}
    return Comparison(tuple(draws), methods, runs, refusals, alpha)


def _score(trial: tuple[Any, LabeledSet, int]) -> dict[str, float] | str:
    """Return the measures of one fit, or the message with which the method refused."""
    model, (X, y), seed = trial
    model, rows = seeded(model, seed), X.copy()  # A model may be set to work in place.
    start = time.process_time()
    try:
        labels = np.maximum(model.fit_predict(rows), -1)  # HDBSCAN has several negative labels.
    except InputError as refusal:
        return str(refusal)
    seconds = time.process_time() - start
    known = y[y >= 0], labels[y >= 0]
    return {
        "F": f_measure(*known),
        "ARI": adjusted_rand_index(*known),
        "DI": dunn_index(X, labels, kind="centroid"),
        "ER": 100 * error_rate(*known),
        "T": seconds,
        "k": len(np.unique(labels[labels >= 0])),
    }


def seeded(model: Any, seed: int) -> Any:
    """Return a fresh copy, with every `random_state` in it set."""
    keys = [key for key in model.get_params() if key.split("__")[-1] == "random_state"]
    return clone(model).set_params(**dict.fromkeys(keys, seed))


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
    known = ~are_missing(y)
    classes = np.full(len(y), -1)
    classes[known] = np.unique(y[known], return_inverse=True)[1]
    if classes.max() < 1:
        raise InputError("There are fewer than two known classes, so there is nothing to score against.")
    return LabeledSet(X, classes)
