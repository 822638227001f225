"""Categories and booleans: values with no order, each with a direction of its own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import polars as pl

from formicary._columns.answers import is_stand_in
from formicary._columns.features import Column, Condition, Decision, Feature, Finding, set_aside, why_empty
from formicary._columns.identifiers import named_as_id
from formicary._columns.scaling import Scale
from formicary._columns.tallies import Histogram, Sample
from formicary._columns.values import Levels, ValueReader, keys_of, spread_over
from formicary._columns.words import in_quotes, one_line, percent, told_apart
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import NO, YES
from formicary._files.table import counted, quoted, some

# More levels than these cannot each have a direction of their own; the rarer ones count as one.
MAX_LEVELS = 30
# How far apart two categories' blocks lie. Divided by their spread, that is one standard deviation.
_STEP = np.sqrt(2)
_MOST_CONTRASTED, _MOST_NAMED, _MOST_DRAWN = 256, 3, 4
# One value with fewer blanks than this share is a constant that a few rows lack, not a tick box.
_LEAST_BLANK = 0.05
# A digit that is no word of its own, as in STORE-7 but not in iPhone 15.
_CODE = re.compile(r"[^\s\d]\d|\d[^\s\d]")


@dataclass(frozen=True, eq=False)
class Category(Feature):
    """Values are positions in `categories`, and -1 is missing. `keys` are those names in any spelling."""

    kind, turn = "category", 100
    categories: tuple[str, ...]
    keys: tuple[str, ...] = ()

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision:
        """It has the last turn, and leaves no column undecided. A typed column's levels are all values."""
        column = reader.table.column(name)
        if not wanted and named_as_id(name) and not _are_answers(reader, name):
            return set_aside(name, "id", "its name says that it is an id")
        if not wanted and reader.n_distinct(name) > max(1000, column.count() / 2):
            return set_aside(name, *_too_varied(column.drop_nulls().head(100).cast(pl.String).to_list()))
        levels = reader.levels(name)
        if column.dtype in (pl.Categorical, pl.Enum) and levels.missing and not _is_boolean(levels.keys):
            levels = reader.levels(name, kept=keys_of(levels.missing))
        found = cls._of(reader, name, levels, wanted)
        if (cell := _doubtfully_missing(levels, reader)) and (
            len(levels.keys) == 1 or type(found) is Category
        ):
            reader.notes[name, "missing"] = (
                f"In the column {quoted(name)}, {quoted(cell)} was taken as missing. If it is a value like "
                f"{quoted(levels.names[0])}, give {option('types', {name: 'category'})}; if not, "
                f"{option('missing', [cell])}."
            )
        return found

    @classmethod
    def declared(cls, reader: ValueReader, name: str) -> Feature | Decision:
        """To declare a column of words a category is the way to keep its NA."""
        levels = reader.levels(name)
        are_words = not _is_boolean(levels.keys) and any(key[:1].isalpha() for key in levels.keys)
        if (
            cls is Category
            and are_words
            and (kept := [cell for cell in levels.missing if cell in ("NA", "Na")])
        ):
            return cls._of(reader, name, reader.levels(name, kept=keys_of(kept)), wanted=True)
        return cls.recognise(reader, name, wanted=True)

    @classmethod
    def _of(cls, reader: ValueReader, name: str, levels: Levels, wanted: bool) -> Feature | Decision:
        stand_ins = {
            key: text for key, text in zip(levels.keys, levels.names, strict=True) if is_stand_in(key)
        }
        if len(levels.keys) - len(stand_ins) < 2:
            stand_ins = {}
        levels = levels.without(stand_ins)
        told = (f"{some(list(stand_ins.values()), 3)} taken as no answer",) * bool(stand_ins)
        if len(levels.keys) == 1 and (tick_box := Boolean.ticked(name, levels.codes >= 0, levels.names[0])):
            return tick_box
        if reason := why_empty(len(levels.keys), levels.counts.sum(), len(levels.codes), wanted):
            return set_aside(name, *reason)
        if _is_boolean(levels.keys):
            levels = reader.levels(name, as_boolean=True).without(stand_ins)
            codes = np.where(levels.codes < 0, -1, levels.codes ^ (levels.keys[0] == "1")).astype(np.int32)
            no, yes = levels.names if levels.keys[0] == "0" else levels.names[::-1]
            return Boolean(name, codes, (no, yes), remarks=told)
        if cls is Boolean:
            held = some(levels.names, 5)
            raise InputError(f"{option('types')}: the column {quoted(name)} holds {held}, not yes and no.")
        if not wanted and (reason := _why_not_categories(levels)):
            return set_aside(name, *reason)
        remarks = [counted(len(levels.keys), "value"), *told]
        remarks += [f"spellings of {some(levels.respelt, 3)} merged"] if levels.respelt else []
        return cls(name, levels.codes, tuple(levels.names), tuple(levels.keys), remarks=tuple(remarks))

    @staticmethod
    def has_room_for(numbers: np.ndarray) -> bool:
        """Whether codes are few enough to be categories, and recur."""
        known = numbers[~np.isnan(numbers)]
        return len(np.unique(known)) <= min(MAX_LEVELS, len(known) / 4)

    def again(self, reader: ValueReader) -> Feature | Decision:
        return Category._of(reader, self.name, reader.levels(self.name, kept=self.keys), wanted=True)

    def learn(self, standardise: bool) -> Column:
        return OneHot(
            self.name, type(self), Scale(spread=float(_STEP)), keys=self.keys, conventions=self.conventions
        )

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        keys = tuple(saved["keys"])
        are_sound = all(isinstance(key, str) for key in keys) and len(set(keys)) == len(keys) > 1
        tick = saved.get("tick")
        are_sound &= saved["style"] is None and isinstance(tick, str | None)
        return OneHot.from_json(saved, cls, are_sound, keys=keys, tick=tick)

    @staticmethod
    def is_missing(values: np.ndarray) -> np.ndarray:
        return values < 0

    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        return True

    def contrast(self, sample: Sample) -> np.ndarray:
        """The total variation distance."""
        values = self.values[sample.rows]
        by_frequency = np.argsort(-np.bincount(values[values >= 0], minlength=1), kind="stable")
        bins = np.append(np.minimum(np.argsort(by_frequency), _MOST_CONTRASTED) + 1, 0)
        return np.maximum(sample.excess(bins[values], int(bins.max()) + 1), 0).sum(axis=1)

    def resembles(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        counts = np.bincount(own, minlength=len(self.categories) + 1)
        return (counts > counts.max() / 4)[values]

    def atypicality(self, sample: Sample) -> np.ndarray:
        """The share of its cluster that is in another category."""
        values = self.values[sample.rows]
        _, tied, present = sample.ranks(values, values < 0)
        return 1 - tied / present

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        totals = self._totals
        for rows in clusters:
            own = self.values[rows]
            codes, counts = np.unique(own[own >= 0], return_counts=True)
            excess = counts / counts.sum() - totals[codes] / totals.sum()
            first, *rest = np.lexsort([-counts, -excess])[:_MOST_NAMED]
            best = [first, *(place for place in rest if excess[place] > excess[first] / 4)]
            names = [self.categories[code] for code in codes[best]]
            phrase, named = share_phrase(
                names, counts[best] / len(rows), totals[codes[best]] / len(self.values)
            )
            yield "category", phrase, {"categories": named}

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        """Its commonest values, those that are most its own, and the one that it most lacks."""
        own = np.bincount(self.values[rows], minlength=len(self.categories)) / len(rows)
        excess, name = own - self._totals / self._totals.sum(), one_line(self.name)
        orders = (np.argsort(-each, kind="stable")[:_MOST_NAMED].tolist() for each in (own, excess))
        # A list of all the values would say nothing.
        counts = range(1, min(_MOST_NAMED + 1, int(np.count_nonzero(self._totals))))
        sets = (
            sorted(order[:count], key=lambda code: (-own[code], code)) for order in orders for count in counts
        )
        for codes in dict.fromkeys(tuple(each) for each in sets if own[each].all()):
            texts = [one_line(self.categories[code]) for code in codes]
            rule = f"{name} {'in' if len(codes) > 1 else '='} {in_quotes(*texts)}"
            words = f"{name}: {' or '.join(texts)}"
            yield Condition(self.name, rule, words, partial(self._is_among, codes), 3 * len(codes) - 2)
        if len(self.categories) > _MOST_NAMED:
            lacked = int(excess.argmin())
            rule, others = (
                f"{name} != {in_quotes(self.categories[lacked])}",
                np.delete(range(len(own)), lacked),
            )
            yield Condition(self.name, rule, "", partial(self._is_among, others), 2)

    @cached_property
    def _totals(self) -> np.ndarray:
        return np.bincount(self.values[self.values >= 0], minlength=len(self.categories))

    def _is_among(self, codes: Any, rows: np.ndarray | slice) -> np.ndarray:
        return (np.bincount(codes, minlength=len(self.categories) + 2) > 0)[self.values[rows]]

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        for code in self.values[rows]:
            yield (
                "category",
                " against ".join(told_apart([self.categories[code], self.categories[typical]], 40)),
                {},
            )

    def plain(self, value: Any) -> str | None:
        return self.categories[int(value)] if value >= 0 else None

    def histogram(self) -> Histogram:
        """The commonest categories, and one bin for the rest."""
        counts = self._totals
        common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        named = np.sort(common if len(common) <= _MOST_DRAWN + 1 else common[:_MOST_DRAWN])
        bins = np.full(len(counts) + 1, len(named) + 1)
        bins[named], bins[-1] = np.arange(len(named)) + 1, 0
        names = told_apart([self.categories[code] for code in named], 40)
        names += [f"{len(common) - len(named):,} others"] * (len(named) < len(common))
        return Histogram({"categories": names}, len(names), bins.take, percentages)


@dataclass(frozen=True, eq=False)
class Boolean(Category):
    """The categories are the column's own words for no and for yes. A tick box is blank or has its `tick`."""

    kind = "boolean"
    keys: tuple[str, ...] = ("0", "1")
    tick: str | None = None

    @classmethod
    def ticked(cls, name: str, filled: np.ndarray, cell: str) -> Feature | None:
        """Return the tick box, if a column is one whose `filled` cells all hold one value."""
        (key,) = keys_of([cell])
        if key in ("0", "false") or filled.sum() < 2 or filled.mean() > 1 - _LEAST_BLANK:
            return None
        remark = f"a tick box: {quoted(cell)} or blank"
        return cls(name, filled.astype(np.int32), ("blank", cell), tick=key, remarks=(remark,))

    def again(self, reader: ValueReader) -> Feature:
        return replace(self, values=np.maximum(self.learn(True).read(reader, {self.name: self.name}, {}), -1))

    def learn(self, standardise: bool) -> Column:
        return replace(cast(OneHot, super().learn(standardise)), tick=self.tick)


@dataclass(frozen=True)
class OneHot(Column):
    """A column of numbers for each of the commonest `keys`, or a single one if there are only two."""

    keys: tuple[str, ...] = ()
    tick: str | None = None

    @property
    def width(self) -> int:
        return 1 if len(self.keys) <= 2 else min(len(self.keys), MAX_LEVELS)

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        name, known = names[self.name], {key: position for position, key in enumerate(self.keys)}
        if self.tick is not None:
            known = dict.fromkeys(NO, 0) | dict.fromkeys([*YES, self.tick], 1)
        levels = reader.levels(name, self.feature is Boolean and self.tick is None, kept=known)
        reader.note_unseen(name, levels, {*known, *filter(is_stand_in, levels.keys)})
        blank = -1 if self.tick is None else 0
        return np.array([*(known.get(key, -2) for key in levels.keys), blank], dtype=np.int32)[levels.codes]

    def block(self, values: np.ndarray) -> np.ndarray:
        return self._rows.take(values.astype(np.intp) + 1, axis=0, mode="clip")

    @cached_property
    def _rows(self) -> np.ndarray:
        """For a missing value, for each key with a column of its own, and for all others."""
        levels = np.array([[0], [_STEP]]) if self.width == 1 else np.eye(self.width + 1, self.width)
        # A blank that does not apply lies a step beyond two keys, or has none of the directions of more.
        blank = np.nan if self.is_filled else -_STEP if self.width == 1 else 0
        return np.vstack([np.full(self.width, blank), levels]) / self.scale.spread

    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        return values + 0.5

    def remarks(self, shares_scale: bool) -> list[str]:
        return [f"weight {self.weight:.2g}"]

    def tally(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(values.clip(-1) + 1, minlength=len(self.keys) + 1)[1:][:MAX_LEVELS]

    def tallied(self, at: int) -> str:
        return f"are {quoted(('no', 'yes')[at] if self.feature is Boolean else self.keys[at])}"

    def packed(self, block: np.ndarray) -> np.ndarray:
        """The position of each row's key, or the width for a key without a column of its own."""
        return (
            block if self.width == 1 else np.c_[block, ~block.any(axis=1)].argmax(axis=1, keepdims=True) * 1.0
        )

    def unpacked(self, packed: np.ndarray) -> np.ndarray:
        return packed if self.width == 1 else self.block(np.abs(packed[:, 0]))

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"keys": list(self.keys)} | ({"tick": self.tick} if self.tick else {})


def _is_boolean(keys: list[str]) -> bool:
    found, letters = set(keys), {key for key in keys if len(key) == 1}
    one_pair = any(letters <= set(pair) for pair in ("yn", "tf", "01"))
    return found <= YES | NO and bool(found & YES) and bool(found & NO) and one_pair


def _are_answers(reader: ValueReader, name: str) -> bool:
    """Whether the cells are a few words that recur, whatever the name says. Ids have digits, or are many."""
    if spread_over(reader.table.column(name), 1000).n_unique() > 2 * MAX_LEVELS:
        return False
    levels = reader.levels(name)
    are_words = 2 * sum(bool(re.search(r"[^\W\d]{3}", key)) and not _CODE.search(key) for key in levels.keys)
    are_few = len(levels.keys) <= min(MAX_LEVELS, levels.counts.sum() / 4)
    return _is_boolean(levels.keys) or (are_few and are_words > len(levels.keys))


def _doubtfully_missing(levels: Levels, reader: ValueReader) -> str | None:
    """NA among codes such as EU may be North America or Namibia, and Na among words may be sodium."""
    if not levels.keys or "na" in map(str.lower, reader.options.missing):
        return None
    among_codes = all(re.fullmatch("[A-Z]{2,5}", name) for name in levels.names)
    return next((cell for cell in levels.missing if cell == "Na" or (cell == "NA" and among_codes)), None)


def _why_not_categories(levels: Levels) -> tuple[str, str] | None:
    total, repeated = levels.counts.sum(), levels.counts[levels.counts > 1]
    mostly_single = 2 * repeated.sum() < total or (len(levels.keys) > 10 and 2 * len(levels.keys) > total)
    if mostly_single or (len(levels.keys) > MAX_LEVELS and are_sentences(levels.names[:100])):
        return _too_varied(levels.names[:100])
    if 3 * repeated[:MAX_LEVELS].sum() < total:
        return "text", f"its {len(levels.keys):,} values are too many to be categories"
    return None


def are_sentences(cells: Sequence[str]) -> bool:
    """Whether the cells have four words or more, on average."""
    return bool(np.mean([cell.count(" ") for cell in cells]) >= 3)


def _too_varied(cells: list[str]) -> tuple[str, str]:
    if are_sentences(cells):
        return "text", "it is free text"
    return "id", "most rows have a value of their own"


def share_phrase(
    names: list[str], shares: np.ndarray, overall: np.ndarray, always_compare: bool = False
) -> tuple[str, list[dict[str, Any]]]:
    """A cluster's share of some values beside the table's, in words and for JSON."""
    phrase = ", ".join(map(_with_share, told_apart(names, 40), shares))
    if always_compare or shares.sum() < 0.9:
        phrase += f" against {', '.join(map(percent, overall))} overall"
    figures = zip(names, shares.tolist(), overall.tolist(), strict=True)
    return phrase, [{"value": name, "share": share, "overall_share": usual} for name, share, usual in figures]


def _with_share(name: str, share: float) -> str:
    return f"{name} ({percent(share)})" if name[-1:].isdigit() else f"{name} {percent(share)}"


def percentages(counts: np.ndarray) -> list[Any]:
    """Of the cluster's rows, those without a value included."""
    return (100 * counts[:, 1:] / counts.sum(axis=1, keepdims=True)).round().astype(int).tolist()
