"""The NAC-RE paper's experiments (section 6), and the ablation of our repairs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale

from formicary import datasets
from formicary._core.files import written_together
from formicary._experiments import figures
from formicary._experiments import nacre_printed as printed
from formicary._experiments import nacre_tables as tables
from formicary._experiments.comparison import model_for, run_trials
from formicary._experiments.markdown import as_text
from formicary._experiments.nacre_ablation import VARIANTS
from formicary._experiments.results import Comparison, write_runs
from formicary._experiments.running import Runner
from formicary._experiments.uci import LabeledSet, load_uci
from formicary._grid import ATTA, NACRE
from formicary.plot._animation import animate_ants

_SYNTHETIC = {
    "Square": datasets.make_square,
    "Ring": datasets.make_ring,
    "Line": datasets.make_line,
    "Moon": datasets.make_moon,
}
_REAL = ["Iris", "Wine", "Wisconsin", "Zoo"]
_METHODS = {
    "K-means": "kmeans",
    "KK-means": "kernel-kmeans",
    "LF": "lf",
    "ATTA": "atta",
    "ACK": "ack",
    "NAC-RE-K": "nacre-k",
    "NAC-RE": "nacre",
    "AntClustering": "ants",
}
_ALPHA = 0.1  # That of Fig. 5.


def reproduce(data: Path | None, out: Path, runner: Runner, n_runs: int = 10) -> str:
    """Write the tables, each run's scores and the figures into `out`, and return the tables."""
    real, left_out = load_uci(_REAL, data)
    draws = {
        name: [_scaled(*make(random_state=run)) for run in range(n_runs)] for name, make in _SYNTHETIC.items()
    }
    draws |= {name: [_scaled(*rows)] * n_runs for name, rows in real.items()}
    models = {name: _methods_for(name, runs[0]) for name, runs in draws.items()}
    ours = run_trials(draws, models, _ALPHA, runner, "Running the methods")
    ablation = run_trials(draws, dict.fromkeys(draws, VARIANTS), _ALPHA, runner, "Running the ablation")
    report = _report(ours, ablation, left_out, [int(runs[0].y.max()) + 1 for runs in draws.values()])
    with written_together() as draft_of:
        draft_of(out / "results.md").write_text(report, encoding="utf-8")
        write_runs(ours, draft_of(out / "runs.csv"))
        write_runs(ablation, draft_of(out / "ablation-runs.csv"))
        _draw(ours, {name: runs[0] for name, runs in draws.items()}, lambda name: draft_of(out / name))
    return report


def _scaled(X: np.ndarray, y: np.ndarray) -> LabeledSet:
    return LabeledSet(minmax_scale(X), y)


def _methods_for(name: str, rows: LabeledSet) -> dict[str, Any]:
    models = {title: model_for(method, rows) for title, method in _METHODS.items()}
    if name in _REAL:
        models["ATTA"] = make_pipeline(StandardScaler(), ATTA(metric="cosine"))
    return models


def _report(ours: Comparison, ablation: Comparison, left_out: dict[str, str], classes: list[int]) -> str:
    n_runs = ours.runs["F"].shape[2]
    parts = [
        "# NAC-RE, reproduced",
        f"Means of {n_runs} runs on min-max scaled data, with the paper's figures in brackets. Each run "
        "draws the synthetic sets afresh. K-means and KK-means are given the number of classes. ATTA has the "
        "cosine distance of standardised columns on the real sets. ATTA, ACK, Ring, Line and Moon are "
        "reconstructions, and NAC-RE has our repairs. The paper defines neither DI nor ER (%), so ours may "
        "be other measures. T is the median CPU seconds of a fit; the paper's is from other code and "
        "hardware. A dash is a Dunn index of one cluster.",
        *(f"**{name} was left out**: {as_text(reason)}." for name, reason in left_out.items()),
        "## Table 6: NAC-RE and the methods without ants",
        tables.scores_table(ours, (*printed.TABLE_6, "AntClustering")),
        "## Table 7: the ant methods",
        tables.scores_table(ours, printed.TABLE_7),
        "## Tables 8 to 10: critical values and differences for eight sets",
        tables.critical_values_table(),
        "## Table 11: mean ranks of the methods of Table 6",
        tables.ranks_table(ours, printed.TABLE_6, printed.TABLE_11),
        "## Table 12: mean ranks of the methods of Table 7",
        tables.ranks_table(ours, printed.TABLE_7, printed.TABLE_12),
        f"## NAC-RE against each ant method, by the Bonferroni-Dunn test at alpha {_ALPHA}",
        tables.control_table(ours, printed.TABLE_7),
        "## Clusters found",
        tables.counts_table(ours, classes),
        "## Ablation: F of NAC-RE's variants, all read from the grid in the same way",
        tables.ablation_table(ablation, _REAL),
    ]
    return "\n\n".join(parts) + "\n"


def _draw(ours: Comparison, sets: dict[str, LabeledSet], path_of: Callable[[str], Path]) -> None:
    scores = {measure: tables.columns(ours, measure, printed.TABLE_7) for measure in printed.SCORES}
    figures.save_kernels(path_of("fig4-kernels.png"))
    figures.save_ranks(scores, printed.TABLE_7, _ALPHA, path_of("fig5-ranks.png"))
    figures.save_projections({name: sets[name] for name in _SYNTHETIC}, 2, path_of("fig6-projections.png"))
    real = {name: rows for name, rows in sets.items() if name in _REAL}
    figures.save_projections(real, 3, path_of("fig7-projections.png"))
    figures.save_distances(
        {name: sets[name] for name in ("Ring", "Line", "Moon")}, path_of("fig8-distances.png")
    )
    animate_ants(NACRE(), sets["Wine"].X, path_of("ants.gif"), labels=sets["Wine"].y)
