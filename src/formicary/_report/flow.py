"""The moves since an earlier run as a picture: its clusters on the left, today's on the right, and bands."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from formicary.plot._style import NEUTRAL

# In pixels: the height that all the rows share, and the least that a side gives to each of its names.
_ROWS_HEIGHT, _LINE, _SPACE = 340, 18, 8
# Smaller clusters share one bar, and the table beside the picture lists the largest moves.
_MOST_BARS, _MOST_LISTED = 12, 10
_OTHERS = -2


class Bar(NamedTuple):
    label: str
    rows: int
    top: float
    height: float
    color: str


class Band(NamedTuple):
    """Rows that went from the bar `source`, at the height `left`, to the bar `target`, at `right`."""

    source: Bar
    target: Bar
    rows: int
    left: float
    right: float
    height: float
    is_move: bool


class Flow(NamedTuple):
    text: str
    before: list[Bar]
    after: list[Bar]
    bands: list[Band]

    @property
    def height(self) -> float:
        return max(bar.top + max(bar.height, _LINE) for bar in self.before + self.after) + _SPACE

    @property
    def largest(self) -> list[Band]:
        return sorted((band for band in self.bands if band.is_move), key=lambda b: -b.rows)[:_MOST_LISTED]


def flow_of(
    moves: Mapping[str, Any], earlier: Mapping[int, str], names: Mapping[int, str], colors: Mapping[int, str]
) -> Flow:
    """Lay out the `moves` of the JSON, given the clusters' `earlier` and present names."""
    flows = [(each["from"], each["to"], each["rows"]) for each in moves["flows"]]
    scale = _ROWS_HEIGHT / sum(rows for *_, rows in flows)
    shown = [_largest([(each[side], each[2]) for each in flows]) for side in (0, 1)]
    counts = Counter[tuple[Any, Any, bool]]()
    for old, new, rows in flows:
        counts[old if old in shown[0] else _OTHERS, new if new in shown[1] else _OTHERS, old != new] += rows
    before = _bars([(key[0], rows) for key, rows in counts.items()], earlier, "Entered", colors, scale)
    after = _bars([(key[1], rows) for key, rows in counts.items()], names, "Left", colors, scale)
    lefts, rights = ({key: bar.top for key, bar in side.items()} for side in (before, after))
    bands = []
    for old, new, is_move in sorted(counts, key=lambda key: (_turn(key[0]), _turn(key[1]), key[2])):
        rows = counts[old, new, is_move]
        bands.append(Band(before[old], after[new], rows, lefts[old], rights[new], rows * scale, is_move))
        lefts[old] += rows * scale
        rights[new] += rows * scale
    return Flow(moves["text"], list(before.values()), list(after.values()), bands)


def _sizes(counts: Sequence[tuple[Any, int]]) -> Counter[Any]:
    sizes = Counter[Any]()
    for cluster, rows in counts:
        sizes[cluster] += rows
    return sizes


def _largest(counts: Sequence[tuple[Any, int]]) -> set[int | None]:
    clusters = [cluster for cluster, _ in _sizes(counts).most_common() if cluster not in (None, -1)]
    return {None, -1, *clusters[:_MOST_BARS]}


def _turn(cluster: int | None) -> tuple[int, int]:
    """Clusters by their numbers, then the other ones, the outliers, and those who entered or left."""
    return (2, 0) if cluster is None else (int(cluster < 0), cluster)


def _bars(
    counts: Sequence[tuple[Any, int]],
    names: Mapping[int, str],
    absent: str,
    colors: Mapping[int, str],
    scale: float,
) -> dict[Any, Bar]:
    special, sizes = {None: absent, -1: "Outliers", _OTHERS: "Smaller clusters"}, _sizes(counts)
    bars, top = {}, float(_SPACE)
    for key in sorted(sizes, key=_turn):
        label = special.get(key) or (f"{key}: {names[key]}" if key in names else f"Cluster {key}")
        bars[key] = Bar(label, sizes[key], top, sizes[key] * scale, colors.get(key, NEUTRAL))
        top += max(bars[key].height, _LINE) + _SPACE
    return bars
