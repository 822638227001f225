"""The outcome at each level of the report: its figures in words, and where to draw each interval."""

from typing import Any, NamedTuple

from formicary._outcomes import wording
from formicary._outcomes.rates import HeldOut
from formicary._report.levels import Levels


class Bar(NamedTuple):
    """In percent of the picture's width. `overall` is the mean of all the rows."""

    low: float
    mean: float
    high: float
    overall: float


class Section(NamedTuple):
    """One level's table. Each row has a cluster's name, its words, and a bar if it could be measured."""

    lead: str
    headings: wording.Line
    rows: list[tuple[str, wording.Line, Bar | None]]


def sections(held_out: HeldOut | None, levels: Levels) -> list[Section]:
    """One for each view, or none if there is no outcome."""
    if held_out is None:
        return []
    return [
        _section(held_out.facts(numbers[levels.parts]), {c.cluster: c.name for c in view.descriptions})
        for numbers, view in zip(levels.numbers, levels.views, strict=True)
    ]


def _section(facts: dict[str, Any], names: dict[int, str]) -> Section:
    shown, overall = wording.shown(facts), {each["class"]: each["mean"] for each in facts["overall"]}
    ends = [*overall.values(), *(c[end] for c in shown for end in ("low", "high") if c[end] is not None)]
    left, width = min(ends), max(ends) - min(ends) or 1

    def bar(each: dict[str, Any]) -> Bar | None:
        if each["mean"] is None:
            return None
        values = each["low"], each["mean"], each["high"], overall[each["class"]]
        return Bar._make(round(3 + 94 * (value - left) / width, 1) for value in values)

    rows = [(names.get(each["cluster"], ""), wording.line(facts, each), bar(each)) for each in shown]
    return Section(wording.lead(facts), wording.headings(facts), rows)
