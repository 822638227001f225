"""The NAC-RE paper's tables as Markdown, with our results beside the printed ones."""

import numpy as np

from formicary._experiments import nacre_printed as printed
from formicary._experiments.markdown import number, table
from formicary._experiments.results import MEASURES, Comparison
from formicary.stats import bonferroni_dunn, friedman, iman_davenport, nemenyi


def scores_table(ours: Comparison, methods: tuple[str, ...]) -> str:
    """Table 6 or 7, a measure at a time. The paper's methods come first, with its figures in brackets."""
    rows, in_paper = [], tuple(method for method in methods if method in printed.METHODS)
    for measure in printed.SCORES:
        spec, mine = MEASURES[measure].format, _with_mean(columns(ours, measure, methods))
        cells = [[number(value, spec) for value in row] for row in mine]
        theirs = printed.printed_scores(measure, ours.datasets, in_paper)
        for (row, column), value in np.ndenumerate(_with_mean(theirs)):
            cells[row][column] += f" ({value:{'.2f' if measure == 'T' else spec}})"
        rows += [[measure, name, *row] for name, row in zip((*ours.datasets, "mean"), cells, strict=True)]
    return table(["Measure", "Set", *methods], rows, text_columns=2)


def ranks_table(ours: Comparison, methods: tuple[str, ...], as_printed: dict[str, list[float]]) -> str:
    """Table 11 or 12: from our scores, as printed, and as the paper's own scores give it."""
    rows = []
    for measure, printed_row in as_printed.items():
        sources = {
            "ours": _rank_row(columns(ours, measure, methods), measure),
            "printed": printed_row,
            "paper's scores": _rank_row(printed.printed_scores(measure, printed.SETS, methods), measure),
        }
        for source, values in sources.items():
            rows.append([measure, source, *(number(round(value, 4), "g") for value in values)])
    return table(["Measure", "From", *methods, "Friedman", "Iman-Davenport"], rows, text_columns=2)


def control_table(ours: Comparison, methods: tuple[str, ...]) -> str:
    """Section 6.3.2's last test: how NAC-RE, the last method, ranks against each of the others."""
    rows = []
    for measure in printed.SCORES:
        higher = bool(MEASURES[measure].higher_is_better)
        sources = {
            "ours": columns(ours, measure, methods),
            "paper's scores": printed.printed_scores(measure, printed.SETS, methods),
        }
        for source, scores in sources.items():
            test = bonferroni_dunn(scores, -1, higher_is_better=higher, alpha=ours.alpha)
            sides = np.where(test.ranks > test.ranks[-1], "better", "worse")
            verdicts = np.where(test.significant, sides, "not shown")[:-1]
            rows.append([measure, source, *verdicts, f"{test.critical_difference:.4f}"])
    header = ["Measure", "From", *methods[:-1], "Critical difference"]
    return table(header, rows, text_columns=len(header) - 1)


def critical_values_table() -> str:
    """Tables 8 to 10, which depend only on the numbers of methods and of sets."""
    rows = []
    for (n_methods, alpha), theirs in printed.TABLES_8_TO_10.items():
        scores = np.tile(np.arange(n_methods), (len(printed.SETS), 1))
        pairwise = nemenyi(scores, alpha=alpha), bonferroni_dunn(scores, 0, alpha=alpha)
        ours = [test(scores, alpha=alpha).critical_value for test in (friedman, iman_davenport)]
        ours += [test.critical_value for test in pairwise] + [test.critical_difference for test in pairwise]
        rows.append([str(n_methods), str(alpha), *map("{:.3f} ({:g})".format, ours, theirs)])
    pairs = [f"{test} {value}" for value in ("q", "CD") for test in ("Nemenyi", "Bonferroni-Dunn")]
    return table(["Methods", "Alpha", "Friedman", "Iman-Davenport", *pairs], rows)


def counts_table(ours: Comparison, classes: list[int]) -> str:
    """The mean number of clusters that each method found, beside the number of classes."""
    rows = [
        [name, str(count), *(number(value, ".1f") for value in found)]
        for name, count, found in zip(ours.datasets, classes, ours.scores("k"), strict=True)
    ]
    return table(["Set", "Classes", *ours.methods], rows)


def ablation_table(ours: Comparison, real_sets: list[str]) -> str:
    """Each variant's F on each set, and its means over the real sets and over all."""
    scores = ours.scores("F")
    theirs = printed.printed_scores("F", ours.datasets, ("NAC-RE",))
    real = np.isin(ours.datasets, real_sets)
    rows = [
        [name, *(number(value, ".3f") for value in (*column, column[real].mean(), column.mean()))]
        for name, column in zip(
            (*ours.methods, "The paper's NAC-RE"), np.hstack([scores, theirs]).T, strict=True
        )
    ]
    return table(["Variant", *ours.datasets, "Real", "All"], rows)


def columns(ours: Comparison, measure: str, methods: tuple[str, ...]) -> np.ndarray:
    """Our scores for some of the methods."""
    return ours.scores(measure)[:, [ours.methods.index(method) for method in methods]]


def _with_mean(scores: np.ndarray) -> np.ndarray:
    return np.vstack([scores, scores.mean(axis=0)])


def _rank_row(scores: np.ndarray, measure: str) -> list[float]:
    higher = bool(MEASURES[measure].higher_is_better)
    test = friedman(scores, higher_is_better=higher)
    return [*test.ranks, test.statistic, iman_davenport(scores, higher_is_better=higher).statistic]
