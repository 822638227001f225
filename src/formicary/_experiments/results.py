"""The outcome of a comparison: its scores, its tables and its files."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from formicary._core.errors import InputError
from formicary._experiments.markdown import as_text, number, table
from formicary.stats import friedman, iman_davenport, nemenyi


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
RANKED = tuple(key for key, measure in MEASURES.items() if measure.higher_is_better is not None)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The scores of several methods on several sets. Printing it gives the tables.

    The measures are "F", "ARI", "DI" (centroid form), "ER" (in percent), "T" (CPU seconds) and "k" (the
    number of clusters found).

    Attributes
    ----------
    datasets, methods : tuple of str
    runs : dict
        For each measure, an array of shape (n_sets, n_methods, n_runs).
    refusals : dict
        For each (set, method) that has NaN scores because the method refused the set, its message.
    alpha : float
        The level of the rank tests.
    """

    datasets: tuple[str, ...]
    methods: tuple[str, ...]
    runs: dict[str, np.ndarray] = field(repr=False)
    refusals: dict[tuple[str, str], str]
    alpha: float

    def scores(self, measure: str = "F") -> np.ndarray:
        """Return the means over the runs (for "T" the medians), of shape (n_sets, n_methods)."""
        if measure not in MEASURES:
            raise InputError(f"There is no measure named {measure!r}. Choose from: {', '.join(MEASURES)}.")
        values, summary = self.runs[measure], np.full((len(self.datasets), len(self.methods)), np.nan)
        scored = ~np.isnan(values).all(axis=2)
        # The median leaves out the compiling of a first run.
        summary[scored] = (np.nanmedian if measure == "T" else np.nanmean)(values[scored], axis=1)
        return summary.round(12)  # Rounding errors must not break a tie in the ranks.

    def to_markdown(self) -> str:
        """Return a table for each measure and, given two or more sets and methods, the rank tests."""
        parts = []
        for key, measure in MEASURES.items():
            rows = [
                [name, *(number(value, measure.format) for value in row)]
                for name, row in zip(self.datasets, self.scores(key), strict=True)
            ]
            parts += [f"## {measure.title} ({key})", table(["Set", *self.methods], rows)]
        parts += self._rank_tests()
        if self.refusals:
            notes = (as_text(f"{method} on {name}: {why}") for (name, method), why in self.refusals.items())
            parts += ["## Not run, and ranked last", "\n".join(f"- {note}" for note in notes)]
        return "\n\n".join(parts) + "\n"

    def __str__(self) -> str:
        return self.to_markdown()

    def _rank_tests(self) -> list[str]:
        if not can_rank(self):
            return ["The rank tests need two or more sets, and two or more methods."]
        rows, verdicts = [], []
        for key in RANKED:
            scores, higher = self.scores(key), bool(MEASURES[key].higher_is_better)
            tests = [
                test(scores, higher_is_better=higher, alpha=self.alpha) for test in (friedman, iman_davenport)
            ]
            pairs = nemenyi(scores, higher_is_better=higher, alpha=self.alpha)
            results = [f"{test.statistic:.2f} (p = {test.pvalue:.2g})" for test in tests]
            rows.append([key, *(f"{rank:.2f}" for rank in pairs.ranks), *results])
            ahead = pairs.significant & (pairs.ranks[:, None] < pairs.ranks) & tests[1].significant
            wins = [f"{self.methods[a]} beats {self.methods[b]}" for a, b in np.argwhere(ahead)]
            verdicts.append(f"- {key}: {as_text('; '.join(wins)) or 'no two methods are shown to differ'}.")
        return [
            "## Mean ranks (1 is best)",
            table(["Measure", *self.methods, "Friedman", "Iman-Davenport"], rows),
            f"By Nemenyi's test at alpha {self.alpha:g}, with a critical difference of "
            f"{pairs.critical_difference:.2f}:",
            "\n".join(verdicts),
        ]


def can_rank(comparison: Comparison) -> bool:
    return min(len(comparison.datasets), len(comparison.methods)) > 1


def write_runs(comparison: Comparison, path: Path) -> None:
    """Write a CSV file with a row for each run."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["set", "method", "run", *MEASURES])
        for cell in np.ndindex(comparison.runs["F"].shape):
            names = comparison.datasets[cell[0]], comparison.methods[cell[1]]
            values = (comparison.runs[key][cell] for key in MEASURES)
            cells = ["" if np.isnan(value) else f"{value:.6g}" for value in values]
            writer.writerow([*map(_inert, names), cell[2], *cells])


def _inert(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
