"""The conditions on a column whose values lie in order: ranges, between bounds that are round numbers.

A bound is written exactly, so a condition holds for just those rows of which its words are true.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from formicary._columns.features import Condition
from formicary._columns.words import one_line

if TYPE_CHECKING:
    from formicary._columns.kinds.ordered import Ordered

# The shares of a cluster that a bound may leave out. A name can spare a fifth in all, and a rule more.
_TRIMS = (0, 0.03, 0.08, 0.16, 0.3)
# What it takes to read one figure, and two, where a word such as "high" takes 1.
ONE_FIGURE, TWO_FIGURES = 3, 3.5


def ranges(feature: "Ordered", own: np.ndarray, median: float) -> Iterator[Condition]:
    """Yield what may be said of a cluster's sorted values. High and low go by the table's `median`."""
    name, values, column = one_line(feature.name), feature.values, feature.ordered
    exactly, literal = feature.exactly, feature.literal

    def within(low: float, high: float, rule: str, words: str, effort: float) -> Condition:
        def holds(rows: np.ndarray | slice) -> np.ndarray:
            return ((some := values[rows]) >= low) & (some <= high)

        return Condition(feature.name, rule, words, holds, effort)

    middle = float(own[len(own) // 2])
    if len(own) > 1 and 2 * np.count_nonzero(own == middle) > len(own) and feature.is_writable(middle):
        yield within(middle, middle, f"{name} = {literal(middle)}", feature.named(exactly(middle)), 0.9)
    if middle > median:
        yield within(np.nextafter(median, np.inf), np.inf, "", f"{feature.words['high']} {name}", 1)
    elif middle < median:
        yield within(-np.inf, np.nextafter(median, -np.inf), "", f"{feature.words['low']} {name}", 1)
    lows, highs = bounds(feature, own, column)
    lows, highs = [each for each in lows if each > column[0]], [each for each in highs if each < column[-1]]
    for low in lows:
        words = feature.named(feature.words["from"].format(exactly(low)))
        yield within(low, np.inf, f"{name} >= {literal(low)}", words, ONE_FIGURE)
    for high in highs:
        words = feature.named(f"up to {exactly(high)}")
        yield within(-np.inf, high, f"{name} <= {literal(high)}", words, ONE_FIGURE)
    for low, high in pairs(lows, highs):
        if low < high:
            words = feature.named(f"{exactly(low)} to {exactly(high)}")
            yield within(low, high, f"{literal(low)} <= {name} <= {literal(high)}", words, TWO_FIGURES)
    yield from _both_ends(feature, own)


def _both_ends(feature: "Ordered", own: np.ndarray) -> Iterator[Condition]:
    """For a cluster that lies on either side of others."""
    inner = own[len(own) // 10 : len(own) - len(own) // 10]
    if len(inner) < 2 or 2 * (steps := np.diff(inner)).max() <= inner[-1] - inner[0]:
        return
    below, above = inner[steps.argmax() :][:2].tolist()
    slack = (above - below) / 4
    low, high = _rounded(feature, below, below + slack), _rounded(feature, above, above - slack)
    name, upper = one_line(feature.name), feature.words["from"].format(feature.exactly(high))
    yield Condition(
        feature.name,
        f"({name} <= {feature.literal(low)} or {name} >= {feature.literal(high)})",
        feature.named(f"up to {feature.exactly(low)} or {upper}"),
        lambda rows: (feature.values[rows] <= low) | (feature.values[rows] >= high),
        2 * ONE_FIGURE,
    )


def bounds(feature: "Ordered", own: np.ndarray, column: np.ndarray) -> tuple[list[float], list[float]]:
    """Lower bounds and upper bounds of a cluster's sorted values, each from the outside in.

    A bound is the roundest number that lies short of the one before, or of the column's next value.
    """
    places = [int(trim * len(own)) for trim in _TRIMS]
    slack = (own[-1 - places[2]] - own[places[2]]) / 10
    found = []
    for sign, inward, others in ((1, own, column), (-1, -own[::-1], column[::-1])):
        edges = inward[places].tolist()
        beyond = np.searchsorted(column, sign * inward[places], "left" if sign > 0 else "right")
        beyond = (beyond if sign > 0 else len(column) - beyond) - 1
        limits = np.minimum([edges[0] - slack, *edges[:-1]], sign * others[beyond.clip(0)]).tolist()
        limits = [min(limit, edge - slack / 2) for edge, limit in zip(edges, limits, strict=True)]
        rounded = (_rounded(feature, sign * edge, sign * to) for edge, to in zip(edges, limits, strict=True))
        found.append(list(dict.fromkeys(rounded)))
    return found[0], found[1]


def pairs(lows: list[float], highs: list[float]) -> Iterator[tuple[float, float]]:
    """The ranges that leave out little enough at their two ends together."""
    return ((low, high) for at, low in enumerate(lows) for high in highs[: len(_TRIMS) - at])


def _rounded(feature: "Ordered", value: float, limit: float) -> float:
    """The roundest number from `value` towards `limit`, and short of it.

    >>> from formicary._columns.kinds.number import Number
    >>> [_rounded(Number("x", np.empty(0)), 27.43, limit) for limit in (8, 23, 27.2, 27.5, 100)]
    [20.0, 27.0, 27.4, 27.43, 30.0]
    """
    bound, outward = value, 1 if limit > value else -1
    for step in feature.round_steps(max(abs(value), abs(limit))):
        bound = float(f"{round(value / step) * step:.15g}")
        if (bound - value) * outward < 0:
            bound = float(f"{(round(value / step) + outward) * step:.15g}")
        if bound == value or (limit - bound) * outward > 0:
            break
    return bound + 0.0
