"""The ACO-SVC paper's experiments (section 4), with the controls that it lacks."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import minmax_scale

from formicary import datasets
from formicary._core.files import written_together
from formicary._core.labels import adjusted_rand_index
from formicary._experiments.running import Runner
from formicary._experiments.svc_report import PRINTED_SECONDS, Run, save_figure, write_up
from formicary._experiments.svc_trials import REDUCERS, Outcome, scores, timed_fit, with_noise
from formicary._experiments.uci import LabeledSet, load_uci

_NOISE_SHARES = (0.0, 0.2, 0.4)
# Each noise level is run on draws of this many rows, so that unreduced SVC stays affordable.
_DRAWN_ROWS = 600
# Few of the paper's sets have gaps between their classes, which leaves noise little to spoil. These do.
_SHAPES = {"Ring": datasets.make_ring, "Moon": datasets.make_moon}


class _Case(NamedTuple):
    name: str
    noise: float
    seed: int
    rows: LabeledSet


def reproduce(data: Path | None, out: Path, runner: Runner, n_runs: int = 8) -> str:
    """Write the tables, each run's scores and the figure into `out`, and return the tables."""
    real, left_out = load_uci(PRINTED_SECONDS, data)
    real = {name: LabeledSet(minmax_scale(X), y) for name, (X, y) in real.items()}
    whole = _run([_Case(name, 0.0, 0, rows) for name, rows in real.items()], runner, "Running the six sets")
    noisy = _run(_noisy_cases(real, n_runs), runner, "Adding noise")
    report = write_up(whole, noisy, left_out, list(_SHAPES), _DRAWN_ROWS)
    with written_together() as draft_of:
        draft_of(out / "results.md").write_text(report, encoding="utf-8")
        _write_runs(whole, draft_of(out / "runs.csv"))
        _write_runs(noisy, draft_of(out / "noise-runs.csv"))
        save_figure(whole, noisy, list(_SHAPES), draft_of(out / "time-and-noise.png"))
    return report


def _noisy_cases(real: dict[str, LabeledSet], n_runs: int) -> list[_Case]:
    cases = []
    for seed in range(n_runs):
        shapes = {name: make(random_state=seed) for name, make in _SHAPES.items()}
        for name, (X, y) in (real | shapes).items():
            drawn = np.random.default_rng(seed).permutation(len(X))[:_DRAWN_ROWS]
            rows = LabeledSet(minmax_scale(X[drawn]), y[drawn])
            cases += [_Case(name, share, seed, with_noise(rows, share, seed)) for share in _NOISE_SHARES]
    return cases


def _run(cases: list[_Case], runner: Runner, description: str) -> list[Run]:
    jobs = [(case, method) for case in cases for method in REDUCERS]
    outcomes = iter(runner.map(_fit, jobs, description))
    runs = []
    for name, noise, seed, (_, classes) in cases:
        found = {method: next(outcomes) for method in REDUCERS}
        for method, (labels, kept, seconds) in found.items():
            agreement = adjusted_rand_index(found["None"].labels[classes >= 0], labels[classes >= 0])
            measures = (*scores(classes, labels), int(labels.max()) + 1, agreement)
            runs.append(Run(name, method, noise, seed, len(classes), kept, seconds, *measures))
    return runs


def _fit(job: tuple[_Case, str]) -> Outcome:
    case, method = job
    return timed_fit(case.rows.X, REDUCERS[method], case.seed)


def _write_runs(runs: Sequence[Run], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Run._fields, *runs])
