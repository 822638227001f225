"""The ACO-SVC paper's experiments (section 4), with the controls that it lacks."""

import csv
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.preprocessing import minmax_scale

from formicary import datasets
from formicary._core.files import written_together
from formicary._core.labels import adjusted_rand_index
from formicary._experiments.markdown import as_text, table
from formicary._experiments.running import Runner
from formicary._experiments.svc_trials import REDUCERS, Outcome, scores, timed_fit, with_noise
from formicary._experiments.uci import LabeledSet, load_uci
from formicary.plot._style import PALETTE

# The paper's Table 4.8: seconds of SNN-SVC and of ACO-SVC.
PRINTED_SECONDS = {
    "Iris": (19.67, 12.89),
    "Glass": (21.38, 11.84),
    "Wisconsin": (20.28, 11.65),
    "Yeast": (18.31, 13.28),
    "Wine Quality": (30.87, 22.13),
    "Page Blocks": (28.81, 19.62),
}
# heading: (field, format)
_MEASURES = {
    "Distinct rows kept": ("kept", ",.0f"),
    "CPU seconds, reduction included": ("seconds", ".2f"),
    "ARI against the classes": ("ari", ".3f"),
    "Accuracy, under the best one-to-one match of clusters to classes": ("accuracy", ".3f"),
    "Clusters found": ("clusters", ".3g"),
    "Agreement with unreduced SVC (ARI; 1 if both find one cluster)": ("agreement", ".3f"),
}
_RUN = np.dtype(
    [("dataset", object), ("reducer", object), ("noise", float), ("seed", int), ("rows", int), ("kept", int),
     ("seconds", float), ("ari", float), ("accuracy", float), ("clusters", int), ("agreement", float)]
)  # fmt: skip
_NOISE_SHARES = (0.0, 0.2, 0.4)
# Each noise level is run on draws of this many rows, so that unreduced SVC stays affordable.
_DRAWN_ROWS = 600
# Few of the paper's sets have gaps between their classes, which leaves noise little to spoil. These do.
_SHAPES = {"Ring": datasets.make_ring, "Moon": datasets.make_moon}

# A set's name, the share of noise added, the seed, and its rows.
_Case = tuple[str, float, int, LabeledSet]


def reproduce(data: Path | None, out: Path, runner: Runner, n_runs: int = 8) -> str:
    """Write the tables, each run's scores and the figure into `out`, and return the tables."""
    real, left_out = load_uci(PRINTED_SECONDS, data)
    real = {name: LabeledSet(minmax_scale(X), y) for name, (X, y) in real.items()}
    whole = _run([(name, 0.0, 0, rows) for name, rows in real.items()], runner, "Running the six sets")
    noisy = _run(_noisy_cases(real, n_runs), runner, "Adding noise")
    aris = noisy["ari"].reshape(n_runs, -1, len(_NOISE_SHARES), len(REDUCERS))
    groups = {"the paper's sets": aris[:, : len(real)], " and ".join(_SHAPES): aris[:, len(real) :]}
    robustness = {f"Robustness on {title}": over_draws(each) for title, each in groups.items()}
    report = _report(whole, robustness, left_out, n_runs)
    with written_together() as draft_of:
        draft_of(out / "results.md").write_text(report, encoding="utf-8")
        for name, runs in (("runs.csv", whole), ("noise-runs.csv", noisy)):
            with draft_of(out / name).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([_RUN.names or (), *runs.ravel().tolist()])
        _save_figure(whole, robustness, draft_of(out / "time-and-noise.png"))
    return report


def _noisy_cases(real: dict[str, LabeledSet], n_runs: int) -> list[_Case]:
    cases = []
    for seed in range(n_runs):
        shapes = {name: make(random_state=seed) for name, make in _SHAPES.items()}
        for name, (X, y) in (real | shapes).items():
            drawn = np.random.default_rng(seed).permutation(len(X))[:_DRAWN_ROWS]
            rows = LabeledSet(minmax_scale(X[drawn]), y[drawn])
            cases += [(name, share, seed, with_noise(rows, share, seed)) for share in _NOISE_SHARES]
    return cases


def _run(cases: list[_Case], runner: Runner, description: str) -> np.ndarray:
    """Return each `_RUN`, with a row for each case and a column for each reducer."""
    outcomes, runs = iter(runner.map(_fit, product(cases, REDUCERS), description)), []
    for name, noise, seed, (_, classes) in cases:
        found = {method: next(outcomes) for method in REDUCERS}
        for method, (labels, kept, seconds) in found.items():
            agreement = adjusted_rand_index(found["None"].labels[classes >= 0], labels[classes >= 0])
            measures = (*scores(classes, labels), int(labels.max()) + 1, agreement)
            runs.append((name, method, noise, seed, len(classes), kept, seconds, *measures))
    return np.array(runs, _RUN).reshape(len(cases), -1)


def _fit(job: tuple[_Case, str]) -> Outcome:
    (_, _, seed, rows), method = job
    return timed_fit(rows.X, REDUCERS[method], seed)


def over_draws(aris: np.ndarray) -> np.ndarray:
    """From (draws, sets, shares, reducers) to (shares, reducers, 2): the mean, and its spread over draws."""
    means = aris.mean(axis=1)
    return np.dstack([means.mean(axis=0), means.std(axis=0, ddof=min(1, len(means) - 1))])


def _report(whole: np.ndarray, robustness: dict[str, np.ndarray], left_out: dict[str, str], runs: int) -> str:
    names, shares = whole["dataset"][:, 0].tolist(), [f"{share:.0%}" for share in _NOISE_SHARES]
    ours = whole["seconds"][:, [list(REDUCERS).index(each) for each in ("SNN", "ACO")]]
    times = np.dstack([ours, [PRINTED_SECONDS[name] for name in names]])
    times = np.vstack([times, [times.sum(axis=0)]])
    times = np.hstack([times, times[:, 1:] / times[:, :1]])
    parts = [
        "# ACO-SVC, reproduced",
        "Columns are min-max scaled, and every fit chooses q and C without labels. The tables have a column "
        "for each reducer. HRE and SNN are reconstructions. Two are controls: No ants is ACO's noise cut and "
        "cover with rows ranked by density, and Random is a uniform subset of the size that ACO may keep. "
        "AntClustering is our default method, with no SVC. Our copy of the paper prints times alone.",
        *(f"**{name} was left out**: {as_text(reason)}." for name, reason in left_out.items()),
        "## Table 4.8: seconds, with the paper's in brackets (other code and hardware)",
        _table(["Set", "SNN-SVC", "ACO-SVC", "Ratio"], [*names, "Total"], times, "{0[0]:.2f} ({0[1]:.2f})"),
    ]
    for heading, (field, spec) in _MEASURES.items():
        values = np.vstack([whole[field], whole[field].mean(axis=0)])
        parts += [f"## {heading}", _table(["Set", *REDUCERS], [*names, "Mean"], values, f"{{:{spec}}}")]
    for title, values in robustness.items():
        parts += [
            f"## {title}: mean ARI as uniform noise is added",
            f"Draws of each set: {runs}, of at most {_DRAWN_ROWS} rows. The added rows are not scored. "
            "After ± is the standard deviation, over the draws, of the mean of the sets.",
            _table(["Noise", *REDUCERS], shares, values, "{0[0]:.3f} ± {0[1]:.3f}"),
        ]
    return "\n\n".join(parts) + "\n"


def _table(header: list[str], names: list[str], values: np.ndarray, cell: str) -> str:
    return table(header, ([name, *map(cell.format, row)] for name, row in zip(names, values, strict=True)))


def _save_figure(whole: np.ndarray, robustness: dict[str, np.ndarray], path: Path) -> None:
    """Draw the times, as in the paper's Figure 4.2, beside the two tables of robustness."""
    figure, places = Figure(figsize=(14, 4.2), layout="constrained"), np.arange(len(whole))
    times, *panels = figure.subplots(1, 3)
    for at, (reducer, color) in enumerate(zip(REDUCERS, PALETTE, strict=False)):
        times.bar(places + 0.12 * (at - 3), whole["seconds"][:, at], 0.12, color=color, label=reducer)
        for ax, (title, values) in zip(panels, robustness.items(), strict=True):
            ax.errorbar(100 * np.array(_NOISE_SHARES) + (at - 3) / 2, *values[:, at].T, fmt="o-", color=color)
            ax.set(title=title, xlabel="Noise added (%)", ylabel="ARI", ylim=(-0.03, 1.03))
    times.set(title="Time, reduction included", ylabel="CPU seconds", yscale="log")
    times.set_xticks(places, whole["dataset"][:, 0], rotation=20)
    figure.legend(title="Reducer", loc="outside right center")
    figure.savefig(path, dpi=130)
