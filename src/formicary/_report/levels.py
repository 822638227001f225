"""The levels that the report offers: the saved answer, and other levels of its tree, each with its view.

Levels are nested. So the rows are placed once, at the finest, and fall into a few `parts` that no level
divides. All the rest is done on the parts and on a sample, at a cost that does not grow with the table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formicary._columns.features import Feature
from formicary._core.labels import adjusted_rand_index, rows_by_label
from formicary._explanation.clusters import ClusterDescription, describe_clusters, with_names
from formicary._explanation.profile import profile
from formicary._report.views import Source, View

# Every level up to this is offered, as long as its clusters average enough rows to describe.
_EVERY_LEVEL_TO, _ROWS_TO_DESCRIBE = 8, 10
# A share among 10,000 rows is right to one point in a hundred. A wide table gets fewer rows.
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 10_000, 2_000, 200_000


class Recut(NamedTuple):
    """A level as an edit would make it: each landmark's cluster, and by cluster what else is known."""

    numbers: np.ndarray
    stabilities: Mapping[int, float] = {}
    verdict: str | None = None
    names: Mapping[int, str] = {}


@dataclass(frozen=True, eq=False)
class Levels:
    """The `views` from coarse to fine. The `saved` one is among them, or comes last if it `is_off_tree`.

    `parts` has each row's part, `sizes` each part's rows in the whole table, and `numbers` each part's
    cluster in each view, or -1.
    """

    views: list[View]
    saved: int
    parts: np.ndarray
    sizes: np.ndarray
    numbers: np.ndarray
    is_off_tree: bool = False

    def outward(self) -> list[tuple[int, int]]:
        """Each other view's place, after and with that of its neighbour on the way to the saved one."""
        places, counts = range(len(self.views) - self.is_off_tree), [len(set(each)) for each in self.numbers]
        start = min(places, key=lambda at: (at != self.saved, abs(counts[at] - counts[self.saved])))
        coarser, finer = [(at, at + 1) for at in places[:start]], [(at, at - 1) for at in places[start + 1 :]]
        return [(start, self.saved)] * self.is_off_tree + coarser[::-1] + finer


def offered(own: int, views: Sequence[int], n_rows: int) -> list[int]:
    """The numbers of clusters to offer, given the answer's `own` level and the tree's best.

    >>> offered(20, [3, 20, 24], 1000), offered(1, [1], 45)
    ([2, 3, 4, 5, 6, 7, 8, 20, 24], [1, 2, 3, 4])
    """
    first = range(2, min(_EVERY_LEVEL_TO, n_rows // _ROWS_TO_DESCRIBE) + 1)
    return sorted({own, *first, *(int(count) for count in views if count > 1)})


def levels_of(
    source: Source,
    saved: View,
    recuts: Sequence[Recut] = (),
    finest: np.ndarray | None = None,
    truth: np.ndarray | None = None,
) -> Levels:
    """Describe the `recuts`, given from coarse to fine. `finest` has the rows' labels at the last."""
    recuts = _nested(recuts)
    parts, own, fine = _parts(saved.labels, saved.labels if finest is None else finest)
    sizes = np.bincount(parts, source.excerpt.weights if source.excerpt else None).round().astype(int)
    cuts: list[tuple[Recut | None, np.ndarray]] = []
    for recut in recuts:
        lookup = np.full(recuts[-1].numbers.max() + 2, -1)
        lookup[recuts[-1].numbers] = recut.numbers
        numbers = np.where(own < 0, -1, lookup[fine])
        if _refines(numbers, own) and _refines(own, numbers):
            if all(each is not None for each, _ in cuts):
                cuts.append((None, own))
        elif np.isin(recut.numbers, numbers).all():  # Else the outliers take one of its clusters whole.
            cuts.append((recut, numbers))
    is_off_tree = all(recut is not None for recut, _ in cuts)
    cuts += [(None, own)] * is_off_tree
    at = next(at for at, (recut, _) in enumerate(cuts) if recut is None)
    table = np.array([numbers for _, numbers in cuts])
    levels = Levels([saved] * len(cuts), at, parts, sizes, table, is_off_tree and len(cuts) > 1)
    if len(cuts) > 1:
        describer = _Describer(source, levels, truth)
        for at, _ in levels.outward():
            levels.views[at] = describer.view(table[at], cuts[at][0] or recuts[-1])
    return levels


class _Describer:
    """Describes levels on one sample. A cluster that is in several has the same words in all."""

    def __init__(self, source: Source, levels: Levels, truth: np.ndarray | None) -> None:
        self._levels, self._rows = levels, _sample(source, levels.parts)
        self._is_whole = len(self._rows) == len(levels.parts)
        self._features, self._ignored = self._sampled(source.features), self._sampled(source.ignored)
        self._weights, self._stands_for = source.weights, None
        if source.excerpt or not self._is_whole:
            parts = levels.parts[self._rows]
            self._stands_for = levels.sizes[parts] / np.bincount(parts)[parts]
        self._row_weights, self._shares = None, levels.sizes / levels.sizes.sum()
        if (given := source.row_weights) is not None:
            weighed = np.bincount(levels.parts, given * (source.excerpt.weights if source.excerpt else 1))
            self._row_weights, self._shares = given[self._rows], weighed / weighed.sum()
        self._classes = None
        if truth is not None and not source.excerpt:
            pairs, parts, classes = _parts(levels.parts[truth >= 0], truth[truth >= 0])
            self._classes = parts, classes, np.bincount(pairs)
        self._everyone = source.everyone if self._is_whole else None
        own, described = levels.numbers[levels.saved], levels.views[levels.saved].descriptions
        self._known = {(own == each.cluster).tobytes(): each for each in described}

    def _sampled(self, features: Sequence[Feature]) -> Sequence[Feature]:
        return features if self._is_whole else [replace(f, values=f.values[self._rows]) for f in features]

    def view(self, numbers: np.ndarray, recut: Recut) -> View:
        labels, ari = numbers[self._levels.parts[self._rows]], None
        measured = profile(
            [*self._features, *self._ignored], labels, self._everyone, weights=self._row_weights
        )
        if self._classes is not None:
            parts, classes, counts = self._classes
            ari = adjusted_rand_index(classes, numbers[parts], counts)
        found, rows = self._described(numbers, labels, recut), None if self._is_whole else self._rows
        return View(self._features, labels, found, measured, recut.verdict, ari, rows)

    def _described(self, numbers: np.ndarray, labels: np.ndarray, recut: Recut) -> list[ClusterDescription]:
        stability = np.array([recut.stabilities.get(each, np.nan) for each in range(numbers.max() + 1)])
        keys = {number: (numbers == number).tobytes() for number in set(numbers.tolist()) - {-1}}
        names = {number: self._known[key].name for number, key in keys.items() if key in self._known}
        fresh = describe_clusters(
            self._features, labels, stability, self._weights, self._stands_for, known=names
        )
        found, sizes = [], self._levels.sizes
        for each in with_names(fresh, names | dict(recut.names)):
            size, share = int(sizes[own := numbers == each.cluster].sum()), float(self._shares[own].sum())
            typical = tuple(self._rows[list(each.typical_rows)].tolist())
            whole = replace(each, size=size, share=share, typical_rows=typical)
            known = self._known.setdefault(keys[each.cluster], whole)
            found.append(replace(known, cluster=each.cluster, name=each.name, stability=each.stability))
        return found


def _sample(source: Source, parts: np.ndarray) -> np.ndarray:
    """Rows drawn alike from the whole table, and a few more of any part that they would all but miss."""
    count = int(np.clip(_MOST_CELLS // max(1, len(source.features)), _FEWEST_ROWS, _MOST_ROWS))
    if len(parts) <= 1.5 * count:  # To sample would save little.
        return np.arange(len(parts))
    rng = np.random.default_rng(0)
    pool = np.arange(len(parts)) if source.everyone is None else source.everyone
    drawn = rng.choice(pool, min(count, len(pool)), replace=False)
    scarce = np.flatnonzero(np.bincount(parts[drawn], minlength=parts.max() + 1) < _ROWS_TO_DESCRIBE)
    spare = np.flatnonzero(np.isin(parts, scarce))
    more = [rng.permutation(spare[rows])[:_ROWS_TO_DESCRIBE] for rows in rows_by_label(parts[spare]).values()]
    return np.unique(np.concatenate([drawn, *more]))


def _parts(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the pairs of labels that occur. Return each row's pair, and each pair's two labels."""
    width = int(second.max()) + 2
    codes = (first + 1) * width + second + 1
    occurs = np.bincount(codes) > 0
    pairs = np.flatnonzero(occurs)
    return (np.cumsum(occurs) - 1)[codes], pairs // width - 1, pairs % width - 1


def _refines(fine: np.ndarray, coarse: np.ndarray) -> bool:
    return len(set(zip(fine.tolist(), coarse.tolist(), strict=True))) == len(np.unique(fine))


def _nested(recuts: Sequence[Recut]) -> list[Recut]:
    """Under a least size, fine levels may come from a tighter tree. Keep those that the finest lies in."""
    kept = list(recuts[-1:])
    for recut in reversed(recuts[:-1]):
        if _refines(kept[0].numbers, recut.numbers):
            kept.insert(0, recut)
    return kept
