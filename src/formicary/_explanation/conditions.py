"""The search behind names and rules: which few conditions, taken together, best fit one cluster.

Each kind of column offers its conditions. They are tried on a sample of each cluster, as sets of bits.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from formicary._columns.features import Condition, Feature
from formicary._columns.words import one_line
from formicary._core.labels import fair_sample

MOST_CONDITIONS = 3
_ROWS_PER_GROUP, _FEWEST_ROWS, _MOST_ROWS = 300, 5_000, 12_000
_WORD = 32
# Among many clusters, each is held against its rivals, found by a few rows of each, and a sample of the rest.
_RIVALS, _COMPARED, _FAR_ROWS = 16, 8, 2048
# The further effort of a condition on a column that did not make the clusters.
_INDIRECT = 2
# So many sets are extended at each step, and no more than a few of them are on the same columns.
_BEAM, _ALIKE = 12, 4

# Given each group's share that meets a set of conditions, along the last axis, and the set's effort.
Merit = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Panel(NamedTuple):
    """A sample of each group of rows: first the `n_clusters`, and then any outliers.

    In `rows` each is padded to whole words, whose first is in `starts`, and `real` has a bit for each row
    that is no padding. `sizes` are those of the groups in the whole table.
    """

    groups: list[np.ndarray]
    sizes: np.ndarray
    n_clusters: int
    rows: np.ndarray
    real: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, members: list[np.ndarray], sizes: np.ndarray, n_clusters: int) -> "Panel":
        budget = max(min(_ROWS_PER_GROUP * len(members), _MOST_ROWS), _FEWEST_ROWS, 2 * _WORD * len(members))
        groups = fair_sample(members, budget, np.random.default_rng(0))
        words = np.array([-(-len(rows) // _WORD) for rows in groups])
        padded = [np.resize(rows, _WORD * count) for rows, count in zip(groups, words, strict=True)]
        real = [np.arange(len(each)) < len(rows) for each, rows in zip(padded, groups, strict=True)]
        layout = np.concatenate(padded), _bits(np.concatenate(real)), words.cumsum() - words
        return cls(groups, sizes, n_clusters, *layout)

    def around(self, place: int, features: Sequence[Feature]) -> "Panel":
        """Return a panel of one cluster, then those most like it in these columns, then the rest as one."""
        firsts = self.rows[_WORD * self.starts[: self.n_clusters, None] + np.arange(_COMPARED)].ravel()
        likeness = np.zeros(self.n_clusters)
        for feature in features:
            if len(own := self.groups[place][~feature.missing[self.groups[place]]]):
                fits = feature.resembles(feature.values[firsts], feature.values[own])
                likeness += fits.reshape(-1, _COMPARED).mean(axis=1)
        likeness[place] = np.inf
        near, far = np.split(np.argsort(-likeness, kind="stable"), [_RIVALS])
        rng, outliers = np.random.default_rng(0), self.groups[self.n_clusters :]
        drawn = rng.choice(far, _FAR_ROWS, p=self.sizes[far] / self.sizes[far].sum())
        counts = np.minimum([len(self.groups[at]) for at in drawn], _WORD)
        rest = self.rows[_WORD * self.starts[drawn] + rng.integers(counts)]
        sizes = np.r_[self.sizes[near], self.sizes[far].sum(), self.sizes[self.n_clusters :]]
        return Panel.of([*(self.groups[at] for at in near), rest, *outliers], sizes, _RIVALS + 1)


class Offer(NamedTuple):
    """The conditions that may fit the cluster at this `place` in the panel, and the rows that meet each."""

    panel: Panel
    place: int
    conditions: list[Condition]
    bits: np.ndarray

    @classmethod
    def of(cls, panel: Panel, place: int, features: Sequence[Feature], describing: Container[str]) -> "Offer":
        """A column that made the clusters is preferred to one that is only `describing`."""
        if panel.n_clusters > 2 * _RIVALS:
            panel, place = panel.around(place, features), 0
        found = [
            each._replace(effort=each.effort + _INDIRECT * (feature.name in describing))
            for feature in features
            for each in _conditions(feature, panel.groups[place])
        ]
        bits = np.array([_bits(each.holds(panel.rows)) for each in found], np.uint32)
        return cls(panel, place, found, bits.reshape(len(found), len(panel.real)))

    def ranked(self, efforts: np.ndarray, merit: Merit) -> Iterator[tuple[list[Condition], np.ndarray]]:
        """Yield sets of conditions, best first, with each group's share that meets them all.

        It is a beam search. A set has one condition on a column, and none of infinite effort or merit.
        """
        panel, usable = self.panel, np.flatnonzero(np.isfinite(efforts))
        conditions, bits, efforts = [self.conditions[at] for at in usable], self.bits[usable], efforts[usable]
        columns = np.unique([each.column for each in conditions], return_inverse=True)[1]
        counts = np.array([len(rows) for rows in panel.groups])
        found: dict[tuple[int, ...], tuple[float, np.ndarray]] = {}

        def extend(beam: list[list[int]]) -> list[list[int]]:
            met = np.array([np.bitwise_and.reduce([panel.real, *bits[chosen]]) for chosen in beam])
            tallies = np.bitwise_count(met[:, None] & bits)
            shares = np.add.reduceat(tallies, panel.starts, axis=2, dtype=np.int32) / counts
            merits = merit(shares, efforts[np.array(beam, int)].sum(axis=1)[:, None] + efforts).round(9)
            merits[(columns[np.array(beam, int)][:, :, None] == columns).any(axis=1)] = -np.inf
            extended, alike = [], Counter[frozenset[int]]()
            for flat in np.argsort(-merits, axis=None, kind="stable")[: 10 * _BEAM].tolist():
                at = divmod(flat, len(conditions))
                chosen = sorted([*beam[at[0]], at[1]])
                if merits[at] > -np.inf and tuple(chosen) not in found:
                    found[tuple(chosen)] = merits[at], shares[at]
                    alike[on := frozenset(columns[chosen].tolist())] += 1
                    extended += [chosen] * (alike[on] <= _ALIKE)
            return extended[:_BEAM]

        beam: list[list[int]] = [[]]
        while beam and len(beam[0]) < MOST_CONDITIONS:
            beam = extend(beam)
        # A condition that was best alone may not be so in company. Each of the best set is chosen again.
        if len(first := max(found, key=lambda each: found[each][0], default=())) > 1:
            extend([list(rest) for rest in combinations(first, len(first) - 1)])
        for best, (_, shares) in sorted(found.items(), key=lambda each: -each[1][0]):
            yield [conditions[at] for at in best], shares


def meeting(conditions: Sequence[Condition], rows: np.ndarray | slice) -> np.ndarray:
    """Which of the rows meet all the conditions."""
    return np.logical_and.reduce([each.holds(rows) for each in conditions])


def _conditions(feature: Feature, rows: np.ndarray) -> Iterator[Condition]:
    name, missing = one_line(feature.name), feature.missing[rows]
    if not missing.all():
        yield from feature.conditions(rows[~missing])
    if 2 * missing.sum() > len(rows):
        yield Condition(feature.name, f"{name} is missing", f"{name} missing", lambda at: feature.missing[at])
    elif feature.missing.any():
        yield Condition(
            feature.name, f"{name} is present", f"{name} present", lambda at: ~feature.missing[at], 2
        )


def _bits(mask: np.ndarray) -> np.ndarray:
    return np.packbits(mask).view(np.uint32)
