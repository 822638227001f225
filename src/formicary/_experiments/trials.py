"""Many methods on many sets, several runs each, scored by the NAC-RE paper's measures."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from formicary._core.errors import InputError
from formicary._core.labels import adjusted_rand_index
from formicary._experiments.running import Runner
from formicary._experiments.uci import LabeledSet
from formicary.metrics import dunn_index, error_rate, f_measure


class Measure(NamedTuple):
    """How a measure is shown. `higher_is_better` is None for one that is not ranked."""

    title: str
    format: str
    higher_is_better: bool | None


MEASURES = {
    "F": Measure("F-measure", ".3f", True),
    "ARI": Measure("Adjusted Rand index", ".3f", True),
    "DI": Measure("Dunn index, centroid form", ".3f", True),
    "ER": Measure("Error rate, %", ".2f", False),
    "T": Measure("CPU seconds", ".3f", False),
    "k": Measure("Clusters found", ".1f", None),
}


class Entry(NamedTuple):
    """One set's part of a comparison: its rows for each run, and the models to fit, by method name."""

    draws: Sequence[LabeledSet]
    models: Mapping[str, Any]


class Results(NamedTuple):
    """Each measure's values, of shape (n_sets, n_methods, n_runs), and why a method refused a set."""

    runs: dict[str, np.ndarray]
    refusals: dict[tuple[str, str], str]


class _Trial(NamedTuple):
    model: Any
    data: LabeledSet
    seed: int


def run_trials(entries: Mapping[str, Entry], runner: Runner, description: str, seed: int = 0) -> Results:
    """Fit each set's models to each of its draws, with the seeds `seed`, `seed + 1` and so on."""
    cells = [(name, method) for name, entry in entries.items() for method in entry.models]
    trials = {
        (name, method, run): _Trial(entries[name].models[method], data, seed + run)
        for name, method in cells
        for run, data in enumerate(entries[name].draws)
    }
    outcomes = dict(zip(trials, runner.map(_score, trials.values(), description), strict=True))
    refusals = {key[:2]: outcome for key, outcome in outcomes.items() if isinstance(outcome, str)}
    blank = dict.fromkeys(MEASURES, np.nan)
    scores = [blank if isinstance(outcome, str) else outcome for outcome in outcomes.values()]
    shape = (len(entries), len(cells) // len(entries), -1)
    return Results({key: np.reshape([run[key] for run in scores], shape) for key in MEASURES}, refusals)


def _score(trial: _Trial) -> dict[str, float] | str:
    """Return the measures of one fit, or the message with which the method refused."""
    model, (X, y) = clone(trial.model), trial.data
    seeded = [key for key in model.get_params() if key.split("__")[-1] == "random_state"]
    model.set_params(**dict.fromkeys(seeded, trial.seed))
    rows = X.copy()  # A model may be set to work in place.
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


def summarized(runs: Mapping[str, np.ndarray], measure: str) -> np.ndarray:
    """One value for each set and method: the mean over the runs that have one.

    Time takes the median, which leaves out the compiling of a first run.
    """
    values = runs[measure]
    summary = np.full(values.shape[:2], np.nan)
    scored = ~np.isnan(values).all(axis=2)
    summary[scored] = (np.nanmedian if measure == "T" else np.nanmean)(values[scored], axis=1)
    return summary.round(12)  # Rounding errors must not break a tie in the ranks.
