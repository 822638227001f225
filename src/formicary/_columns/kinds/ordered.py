"""What the kinds share whose values lie in order along one axis, as floats with NaN where missing."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from formicary._columns.features import Condition, Feature, Finding
from formicary._columns.kinds.ranges import ranges
from formicary._columns.scaling import in_order
from formicary._columns.tallies import Histogram, Sample
from formicary._columns.words import one_line, percent, span

_RANK_BINS, _BINS = 32, 24
# So many evenly spaced ranks of a cluster tell, to one part in a thousand, how often it beats the others.
_PROBES = 1_000


class Ordered(Feature):
    """It describes clusters and outliers by ranges. A kind supplies the way that a value is `written`."""

    words: ClassVar = {
        "high": "high",
        "low": "low",
        "middle": "mid-range",
        "spread": "extreme",
        "from": "{} or more",
    }

    @cached_property
    def ordered(self) -> np.ndarray:
        """The values that are there, sorted. Checking, scaling and describing share this one sort."""
        return in_order(self.values)

    @abstractmethod
    def written(self, value: float, step: float, extent: float) -> str:
        """One of several values, of which the closest two are `step` apart and the furthest `extent`."""

    def round_steps(self, size: float) -> Iterable[float]:
        """What a bound of about this size may be a multiple of, from the roundest on."""
        power = math.floor(math.log10(max(size, 1e-280)))
        return (10.0 ** (power - digits) for digits in range(15))

    def is_writable(self, value: float) -> bool:
        """Whether `exactly` loses nothing of a value."""
        return True

    def exactly(self, value: float) -> str:
        """A bound as a name has it, with all of its digits."""
        return (f"{value:,}" if abs(value) >= 1e4 else repr(value)).removesuffix(".0")

    def literal(self, value: float) -> str:
        """A bound as a rule has it."""
        return repr(value).removesuffix(".0")

    def named(self, words: str) -> str:
        """Put the column's name before what is said of it."""
        return f"{one_line(self.name)} {words}"

    def spoken(self, *values: float) -> list[str]:
        """Values that stand side by side, with just enough digits to tell them apart."""
        distinct = sorted(set(map(float, values)))
        step = min((high - low for low, high in itertools.pairwise(distinct)), default=math.inf)
        return [self.written(float(value), step, distinct[-1] - distinct[0] or math.inf) for value in values]

    @staticmethod
    def is_missing(values: np.ndarray) -> np.ndarray:
        return np.isnan(values)

    def contrast(self, sample: Sample) -> np.ndarray:
        """Kuiper's statistic. The bins go by rank, so a long tail makes no difference."""
        values = self.values[sample.rows]
        present = in_order(values)
        edges = present[:: max(1, len(present) // _RANK_BINS)]
        edges = np.union1d(edges, np.nextafter(edges, np.inf))  # A common value gets its own bin.
        return np.ptp(sample.excess(_binned(values, edges), len(edges) + 2).cumsum(axis=1), axis=1)

    def resembles(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        low, high = _middle_range(np.sort(own))
        return (low <= values) & (values <= high)

    def atypicality(self, sample: Sample) -> np.ndarray:
        """The share of its cluster that is more central."""
        values = self.values[sample.rows]
        below, tied, present = sample.ranks(values, np.isnan(values))
        return 2 * np.maximum(np.maximum(below - present / 2, present / 2 - below - tied), 0) / present

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        column = self.ordered
        for rows in clusters:
            own = in_order(self.values[rows])
            low, high = _middle_range(own)
            kind, overall = _direction(column, own), median_of(column)
            figures = {"low": low, "median": median_of(own), "high": high, "overall_median": overall}
            figures = {name: self.plain(value) for name, value in figures.items()}
            first, last, baseline = self.spoken(low, high, overall)
            if kind == "middle":
                yield kind, f"{self.words[kind]}, {span(first, last)}", figures
            elif (kind == "high" and overall < low) or (kind == "low" and overall > high):
                yield kind, f"{self.words[kind]}, {span(first, last)} against {baseline} overall", figures
            else:
                kind, phrase, shares = self._tails(column, own, kind)
                yield kind, phrase, figures | shares

    def _tails(self, column: np.ndarray, own: np.ndarray, kind: str) -> Finding:
        """Where a range would hold the overall median, and so say nothing: the share in the fullest tails."""
        cuts = np.unique(np.r_[own[:: 1 + len(own) // _PROBES], own[-1]])
        tails = {
            "low": np.array([np.searchsorted(each, cuts, "right") / len(each) for each in (own, column)]),
            "high": np.array([1 - np.searchsorted(each, cuts) / len(each) for each in (own, column)]),
        }
        best = {side: int(np.argmax(inside - overall)) for side, (inside, overall) in tails.items()}
        shares = {side: tails[side][:, at] for side, at in best.items()}
        excess = {side: inside - overall for side, (inside, overall) in shares.items()}
        if kind == "spread" and (best["low"] >= best["high"] or min(excess.values()) <= 0):
            kind = max(excess, key=excess.__getitem__)
        lower, upper = cuts[best["low"]], cuts[best["high"]]
        below, above, *_ = self.spoken(lower, upper, column[0], column[-1])
        words = {
            "low": below if lower == column[0] else f"up to {below}",
            "high": above if upper == column[-1] else f"from {above} on",
        }
        sides = list(words) if kind == "spread" else [kind]
        share, usual = np.sum([shares[side] for side in sides], axis=0).tolist()
        where = " or ".join(words[side] for side in sides)
        phrase = f"{self.words[kind]}, {where} in {percent(share)} against {percent(usual)} overall"
        return kind, phrase, {"share": share, "overall_share": usual}

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        return ranges(self, np.sort(self.values[rows]), median_of(self.ordered))

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        return (self._against(value, typical) for value in self.values[rows].tolist())

    def _against(self, value: float, typical: float) -> Finding:
        kind = "high" if value > typical else "low"
        return kind, "{}, {} against {}".format(self.words[kind], *self.spoken(value, typical)), {}

    def histogram(self) -> Histogram:
        """Bins over the bulk of the values. The end bins also hold whatever lies beyond them."""
        least, most = np.fmin.reduce(self.values), np.fmax.reduce(self.values)
        probe = in_order(self.values[:: max(1, len(self.values) // 5_000)])
        low, high = _bulk(probe, least, most)
        step, knee = _step(probe[(low <= probe) & (probe <= high)]), _knee(probe, low, high)
        edges = _edges(low, high, step) if knee is None else _log_edges(low, high, step, knee)
        first, last = self.spoken(low, high)
        ends = [
            "\N{LESS-THAN OR EQUAL TO} " * bool(least < low) + first,
            "\N{GREATER-THAN OR EQUAL TO} " * bool(most > high) + last,
        ]
        axis = {"ends": ends, "log": knee is not None}
        return Histogram(axis, len(edges) + 1, lambda values: _binned(values, edges), _letters)


def _binned(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, np.searchsorted(edges, values, "right") + 1)


def _middle_range(ordered: np.ndarray) -> tuple[float, float]:
    """The ends of the middle 80% of sorted values. Both are among the values."""
    trim = len(ordered) // 10
    return ordered[trim], ordered[-1 - trim]


def median_of(ordered: np.ndarray) -> float:
    """The median of sorted values."""
    return float(ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2)


def _direction(column: np.ndarray, own: np.ndarray) -> str:
    """High or low if the cluster's rows beat the others, or lose to them, two times in three."""
    n_others = len(column) - len(own)
    probes = own[len(own) // (2 * _PROBES) :: 1 + len(own) // _PROBES]
    beaten = _others_below(column, own, probes, "left").mean()
    beating = n_others - _others_below(column, own, probes, "right").mean()
    if max(beaten, beating) > 2 * min(beaten, beating):
        return "high" if beaten > beating else "low"
    low, high = _middle_range(own)
    within = _others_below(column, own, high, "right") - _others_below(column, own, low, "left")
    return "spread" if within > 0.8 * n_others else "middle"


def _others_below(column: np.ndarray, own: np.ndarray, limits: Any, side: Any) -> Any:
    return np.searchsorted(column, limits, side) - np.searchsorted(own, limits, side)


def _bulk(probe: np.ndarray, least: float, most: float) -> np.ndarray:
    """The 1st and 99th percentiles of the sorted probe; or the extremes, where those lie close by."""
    low, high = probe[[len(probe) // 100, -1 - len(probe) // 100]] if len(probe) else (least, most)
    slack = (high - low) / 4 or np.inf
    return np.nan_to_num([least if low - least <= slack else low, most if most - high <= slack else high])


def _knee(probe: np.ndarray, low: float, high: float) -> float | None:
    """Where a log scale starts, for amounts of which equal bins would put half into the first two."""
    amounts = probe[probe > 0]
    if low < 0 or not len(amounts) or np.median(amounts) > 2 * high / _BINS:
        return None
    return float(amounts[len(amounts) // 20])


def _step(ordered: np.ndarray) -> float:
    """What nearly all the sorted values move by, such as 1, 10, a half or a day; or else 0."""
    steps = np.sort(np.diff(np.unique(ordered)))
    for step in (steps[(len(steps) - 1) // 2], 1.0) if len(steps) else ():
        counts = (ordered - ordered[0]) / step
        # A few cells may have been filled with a mean.
        if counts[-1] < 1e6 and np.mean(abs(counts - counts.round()) < 1e-3) >= 0.9:
            return float(step)
    return 0


def _log_edges(low: float, high: float, step: float, knee: float) -> np.ndarray:
    edges = knee * np.sinh(_edges(np.arcsinh(low / knee), np.arcsinh(high / knee), step=0))
    return low + step * (np.unique(np.ceil((edges - low) / step)) - 0.5) if step else edges


def _edges(low: float, high: float, step: float) -> np.ndarray:
    """The inner edges. Each bin holds a whole number of any `step`, or the bars would show a false comb."""
    if not step:
        return np.linspace(low, high, _BINS + 1)[1:-1]
    count = round((high - low) / step) + 1
    width = np.ceil(count / _BINS)
    return low + step * (np.arange(width, count, width) - 0.5)


def _letters(counts: np.ndarray) -> list[Any]:
    """A letter a bin, from "a" for empty to "z" for the cluster's fullest."""
    heights = np.ceil(25 * (counts[:, 1:] / np.maximum(counts[:, 1:].max(axis=1, keepdims=True), 0.5)))
    return [row.tobytes().decode() for row in heights.astype(np.uint8) + ord("a")]
