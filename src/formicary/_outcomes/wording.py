"""The figures of `rates` in words, for the summary and the report alike."""

from typing import Any, NamedTuple

from formicary._columns.words import percent, shortened, span
from formicary._files.table import counted, quoted

_LINES = 40


class Line(NamedTuple):
    """One cluster's figures. `value` is the class that the rate is of, if the outcome has several."""

    cluster: str
    value: str
    mean: str
    interval: str
    lift: str
    rows: str


def headings(facts: dict[str, Any]) -> Line:
    is_rate, are_several = facts["overall"][0]["class"] is not None, len(facts["overall"]) > 1
    return Line(
        "Cluster",
        "Value" * are_several,
        "Rate" if is_rate else "Mean",
        "95% interval",
        "Lift",
        "Rows measured",
    )


def shown(facts: dict[str, Any]) -> list[dict[str, Any]]:
    """Of several classes, a cluster shows those in which it differs, or else its commonest."""
    by_cluster: dict[int, list[dict[str, Any]]] = {}
    for each in facts["clusters"]:
        by_cluster.setdefault(each["cluster"], []).append(each)
    ranked = (sorted(own, key=lambda each: -(each["mean"] or 0)) for own in by_cluster.values())
    return [each for own in ranked for each in [each for each in own if each["differs"]] or own[:1]]


def lead(facts: dict[str, Any]) -> str:
    """Say what is measured, on which rows, and its value among them all."""
    overall = ", ".join(
        f"a mean of {_figure(each['mean'], None)}"
        if each["class"] is None
        else f"{_figure(each['mean'], each['class'])} {quoted(shortened(each['class'], 30))}"
        for each in facts["overall"]
    )
    name, rows = quoted(shortened(facts["column"])), counted(facts["n_measured"], "row")
    text = f"{name} is measured on {rows} that did not choose the clusters. Together they have {overall}."
    if facts["n_missing"]:
        text += f" It is missing in {counted(facts['n_missing'], 'row')}, placed all the same."
    return text + " No cluster differs by more than chance." * (
        not any(c["differs"] for c in facts["clusters"])
    )


def summary_lines(facts: dict[str, Any] | None) -> list[str]:
    if facts is None:
        return []
    body = [line(facts, each) for each in shown(facts)]
    table = [headings(facts), *body[:_LINES]]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    rows = [
        "  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True) if width)
        for row in table
    ]
    return [lead(facts), *rows, *[f"  ... and {len(body) - _LINES:,} more"] * (len(body) > _LINES)]


def line(facts: dict[str, Any], figures: dict[str, Any]) -> Line:
    overall = {each["class"]: each["mean"] for each in facts["overall"]}
    name, mean, rows = figures["class"], figures["mean"], f"{figures['n_measured']:,}"
    if mean is None:
        return Line(str(figures["cluster"]), "", "-", "too few rows", "-", rows)
    if not figures["differs"]:
        lift = "not clear"
    elif figures["lift"] is None:
        lift = f"{'+' * (mean > overall[name])}{_figure(mean - overall[name], name)}"
    else:
        lift = f"{figures['lift']:.2f}x"
    interval = span(_figure(figures["low"], name), _figure(figures["high"], name))
    value = shortened(name, 30) if len(overall) > 1 else ""
    return Line(str(figures["cluster"]), value, _figure(mean, name), interval, lift, rows)


def _figure(value: float, name: str | None) -> str:
    """A rate of the class with this name, or else an amount.

    >>> _figure(0.0042, "yes"), _figure(0.27, "yes"), _figure(12345.6, None), _figure(-0.012345, None)
    ('0.42%', '27%', '12,346', '-0.01235')
    """
    if name is not None:
        return f"{100 * value:.2g}%" if 1e-6 < value < 0.0995 else percent(value)
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
