"""The tree as an icicle: a line for each level, in which a cluster's box lies under its parent's."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from formicary._explanation.clusters import ClusterDescription
from formicary._report.levels import Levels
from formicary.plot._style import NEUTRAL, PALETTE

# More splits than these between two levels are counted, not told.
_MOST_TOLD = 3


@dataclass
class Box:
    """Rows that stay together from the view `first` on, under these `numbers`. Lengths are shares of 1.

    A merged cluster may lie in several boxes, of which none `is_whole`.
    """

    first: int
    numbers: list[int]
    name: str
    size: int
    is_whole: bool
    left: float
    width: float


class Division(NamedTuple):
    whole: ClusterDescription
    into: list[ClusterDescription]


def boxes(levels: Levels) -> list[Box]:
    """The boxes of all the views. Outliers are in none."""
    parts = np.flatnonzero((levels.numbers >= 0).all(axis=0))
    numbers, sizes = levels.numbers[:, parts], levels.sizes[parts]
    # Within a cluster, the larger side goes first.
    keys = [key for line in numbers for key in (-np.bincount(line, sizes)[line], line)]
    order = np.lexsort(keys[::-1])
    edges, found = np.r_[0, sizes[order].cumsum()].tolist(), []
    above: dict[tuple[int, int, str], Box] = {}
    for at, (view, line) in enumerate(zip(levels.views, numbers[:, order].tolist(), strict=True)):
        if levels.is_off_tree and at == levels.saved:
            above = {}
        names, here = {each.cluster: each.name for each in view.descriptions}, {}
        for number, run in groupby(range(len(line)), line.__getitem__):
            places = list(run)
            start, end = edges[places[0]], edges[places[-1] + 1]
            if (box := above.get(key := (start, end, names[number]))) is None:
                is_whole = len(places) == line.count(number)
                lengths = start / edges[-1], (end - start) / edges[-1]
                found.append(box := Box(at, [], names[number], end - start, is_whole, *lengths))
            box.numbers.append(number)
            here[key] = box
        above = here
    return found


def divisions(levels: Levels, at: int) -> list[Division]:
    """The clusters of the level above this one that it divides, if they are few enough to tell."""
    if at == 0 or (levels.is_off_tree and at == levels.saved):
        return []
    above, here = levels.numbers[at - 1 : at + 1]
    found = []
    for whole in levels.views[at - 1].descriptions:
        numbers = set(here[above == whole.cluster].tolist())
        into = [each for each in levels.views[at].descriptions if each.cluster in numbers]
        found += [Division(whole, into)] * (len(into) > 1)
    return found if sum(len(each.into) - 1 for each in found) <= _MOST_TOLD else []


def colors_of(levels: Levels, saved: dict[int, str]) -> list[dict[int, str]]:
    """Colour each view like its neighbour: a colour stays with most of its rows."""
    colors = [saved] * len(levels.views)
    for at, beside in levels.outward():
        shared = Counter[tuple[int, int]]()
        for *pair, size in np.vstack([levels.numbers[[at, beside]], levels.sizes]).T.tolist():
            shared[pair[0], pair[1]] += size * (min(pair) >= 0)
        own, free = dict[int, str](), {n: color for n, color in colors[beside].items() if color != NEUTRAL}
        for (number, other), _ in (+shared).most_common():
            # While the palette lasts, no two clusters share a colour.
            is_clear = (
                len(levels.views[at].descriptions) > len(PALETTE) or free.get(other) not in own.values()
            )
            if number not in own and other in free and is_clear:
                own[number] = free.pop(other)
        for each in levels.views[at].descriptions:
            own.setdefault(each.cluster, min(PALETTE, key=[*own.values()].count))
        colors[at] = own
    return colors
