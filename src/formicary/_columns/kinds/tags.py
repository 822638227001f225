"""Several answers in one cell, as in `email;phone`, or a list of words: a set of tags."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.features import Column, Condition, Decision, Feature, Finding, set_aside, why_empty
from formicary._columns.identifiers import named_as_id
from formicary._columns.kinds.category import share_phrase
from formicary._columns.kinds.points import Cloud, Points, measured
from formicary._columns.tallies import Histogram, Sample, shares
from formicary._columns.values import ValueReader, spread_over
from formicary._columns.words import in_quotes, one_line, shortened, told_apart
from formicary._files.cells import MISSING_WORDS, as_text, level_keys, tidied
from formicary._files.table import counted, quoted, some

_SEPARATORS = (";", "|", ",", "\n")
# As JSON, Python, PostgreSQL and R print a list, a set or a tuple.
_LIST = (
    r"""(?s)^\s*(?:\[((?:"[^"]*"|'[^']*'|[^{\[])*)\]|\{([^{:]*)\}|c?\((["'].*)?\)"""
    r"|set\(\)|character\(0\))\s*$"
)
_ITEM = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,;|][^,;|]*"""
# Each of the commonest tags has a direction of its own. The rest are left out.
_MAX_TAGS = 100
_MOST_NAMED, _MOST_DRAWN, _FEW_SETS = 3, 5, 11


@dataclass(frozen=True, eq=False)
class Tags(Points):
    """Values have shape (rows, tags), and say which of the `tags` a row has. An empty cell has none.

    `keys` are the tags in any spelling, commonest first.
    """

    kind, turn, takes_lists = "tags", 60, True
    tags: tuple[str, ...]
    keys: tuple[str, ...]
    separator: str

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        column = reader.table.column(name)
        if named_as_id(name) or not (_is_listed(column) or column.dtype in (pl.String, pl.Categorical)):
            return None
        sample = spread_over(column, 2_000)
        if (separator := _separator(sample)) is None and not _is_listed(column):
            return None
        items = _items(reader, sample, separator or ";")
        return cls.declared(reader, name) if _recur(items, _is_listed(column)) else None

    @classmethod
    def declared(cls, reader: ValueReader, name: str) -> Feature | Decision:
        column = reader.table.column(name)
        separator = _separator(spread_over(column, 2_000)) or ";"
        items = _items(reader, column, separator)
        spellings = items.group_by("key", "name").len().sort("len", "name", descending=[True, False])
        tags = spellings.group_by("key", maintain_order=True).agg(pl.col("name").first(), pl.col("len").sum())
        keys, names = tags.sort("len", "key", descending=[True, False]).head(_MAX_TAGS)[:, :2]
        values = _ticked(items, tuple(keys), len(column))
        n_sets = int(values.any()) + (values != values[:1]).any()
        if reason := why_empty(n_sets, len(values), len(values), wanted=True):
            return set_aside(name, *reason)
        reader.notes.pop((name, "unread"), None)  # Cells like 1;3 were first tried as numbers.
        remark = counted(len(tags), "tag") + f", of which the commonest {_MAX_TAGS} count" * (
            len(tags) > _MAX_TAGS
        )
        return cls(name, values, tuple(names), tuple(keys), separator, remarks=(remark,))

    def again(self, reader: ValueReader) -> Feature:
        column = reader.table.column(self.name)
        return replace(self, values=_ticked(_items(reader, column, self.separator), self.keys, len(column)))

    def learn(self, standardise: bool) -> Column:
        return MultiHot(self.name, Tags, keys=self.keys, separator=self.separator, **measured(self.values))

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        keys, separator = tuple(saved["keys"]), saved["separator"]
        are_sound = all(isinstance(key, str) for key in keys) and len(set(keys)) == len(saved["center"])
        return MultiHot.from_json(
            saved, cls, are_sound and separator in _SEPARATORS, keys=keys, separator=separator
        )

    @staticmethod
    def points(values: np.ndarray) -> np.ndarray:
        return values.view(np.int8)

    @staticmethod
    def is_missing(values: np.ndarray) -> np.ndarray:
        return np.zeros(values.shape[:-1], bool)

    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        return len(np.unique(values, axis=0)) <= _FEW_SETS

    def contrast(self, sample: Sample) -> np.ndarray:
        """The best set is that of the rows with one tag, or without it."""
        values = self.values[sample.rows]
        return np.abs([sample.excess(1 + each, 3)[:, 1] for each in values.T]).max(axis=0)

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        overall = self._overall
        for rows in clusters:
            own = self.values[rows].mean(axis=0)
            # What a cluster has says more than what it lacks.
            merit = np.maximum(own - overall, (overall - own) / 2)
            best = [
                at for at in np.argsort(-merit, kind="stable")[:_MOST_NAMED] if merit[at] >= merit.max() / 4
            ]
            phrase, named = share_phrase([self.tags[at] for at in best], own[best], overall[best], True)
            yield "tags", phrase, {"tags": named}

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        """Each tag is like a column of its own."""
        excess, name = self.values[rows].mean(axis=0) - self._overall, one_line(self.name)
        for at in np.argsort(-np.abs(excess), kind="stable")[: 2 * _MOST_NAMED].tolist():
            has, tag = bool(excess[at] > 0), self.tags[at]
            rule = f"{name} {'has' if has else 'lacks'} {in_quotes(tag)}"
            words = f"{name}: {'no ' * (not has)}{one_line(tag)}"
            yield Condition(f"{self.name}: {tag}", rule, words, partial(self._has, at, has), 1 if has else 3)

    @cached_property
    def _overall(self) -> np.ndarray:
        return self.values.mean(axis=0)

    def _has(self, tag: int, has: bool, rows: np.ndarray | slice) -> np.ndarray:
        return self.values[rows, tag] == has

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        for value in self.values[rows]:
            yield "tags", " against ".join(shortened(self.plain(each)) for each in (value, typical)), {}

    def plain(self, value: Any) -> str:
        return ", ".join(self.tags[at] for at in np.flatnonzero(value)) or "none"

    def histogram(self) -> Histogram:
        """A bin for each set of the commonest tags, from which each tag's share follows."""
        bits = 2 ** np.arange(min(len(self.tags), _MOST_DRAWN))
        sets = (np.arange(2 * bits[-1])[:, None] & bits) > 0
        return Histogram(
            {"categories": told_apart(self.tags[: len(bits)], 40)},
            len(sets),
            lambda values: 1 + values[:, : len(bits)] @ bits,
            lambda counts: (100 * shares(counts[:, 1:]) @ sets).round().astype(int).tolist(),
        )


@dataclass(frozen=True)
class MultiHot(Cloud):
    """A column of numbers for each of the `keys`. A cell of text is split at the `separator`."""

    keys: tuple[str, ...] = ()
    separator: str = ";"

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        column = reader.table.column(name := names[self.name])
        items = _items(reader, column, self.separator)
        unseen = items.filter(~pl.col("key").is_in(self.keys))
        if len(unseen) and (len(self.keys) < _MAX_TAGS or 2 * len(unseen) > len(items)):
            examples = some(unseen["name"].unique().sort().to_list(), 5)
            reader.notes[name, "unseen"] = (
                f"The column {quoted(name)} has tags that the model does not know, first in row "
                f"{reader.table.row(unseen['row'][0])}: {examples}. They are left out."
            )
        return _ticked(items, self.keys, len(column))

    def points(self, values: np.ndarray) -> np.ndarray:
        return values

    def gauge(self, values: np.ndarray) -> np.ndarray:
        return np.empty(0)

    def tally(self, values: np.ndarray) -> np.ndarray:
        return values.sum(axis=0)

    def tallied(self, at: int) -> str:
        return f"have {quoted(self.keys[at])}"

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"keys": list(self.keys), "separator": self.separator}


def _is_listed(column: pl.Series) -> bool:
    """Whether the cells are lists of plain values, typed or printed."""
    if isinstance(column.dtype, pl.List | pl.Array):
        return not (column.dtype.inner.is_nested() or column.dtype.inner == pl.Binary)
    sample = spread_over(column, 100)
    return column.dtype == pl.String and 2 * sample.str.contains(_LIST).sum() > len(sample)


def _separator(sample: pl.Series) -> str | None:
    """The first that a twentieth of the cells have. A comma may be part of an answer, if another serves."""
    if sample.dtype.is_nested():
        return None
    if _is_listed(sample):
        return ","
    text = as_text(sample)
    return next(
        (mark for mark in _SEPARATORS if 20 * text.str.contains(mark, literal=True).sum() > len(text)), None
    )


def _items(reader: ValueReader, column: pl.Series, separator: str) -> pl.DataFrame:
    """A line for each tag of each row: the `row`, the tag's `name` and `key`, and whether it `leads`."""
    if column.dtype.is_nested() and _is_listed(column):
        lists = column.cast(pl.List(pl.String))
    else:
        lists = _split(as_text(column), separator)
    items = pl.DataFrame({"cell": lists}).with_row_index("row").explode("cell").drop_nulls()
    seen = items["cell"].unique()
    names = tidied(
        pl.Series(list(map(_unwrapped, seen)), dtype=pl.String), MISSING_WORDS, reader.options.missing
    )
    known = pl.DataFrame({"cell": seen, "name": names, "key": level_keys(names)}).drop_nulls()
    items = items.join(known, on="cell", maintain_order="left")
    return items.with_columns(leads=pl.col("row").is_first_distinct())


def _split(cells: pl.Series, separator: str) -> pl.Series:
    """Each cell is judged alone, whatever its batch. A comma in brackets or quotes is part of its answer."""
    parted = (
        cells.str.extract_all(r'(?:\([^()]*\)|"[^"]*"|[^,])+')
        if separator == ","
        else cells.str.split(separator)
    )
    if not (is_list := cells.str.contains(_LIST).fill_null(False)).any():
        return parted
    return cells.str.replace(_LIST, "${1}${2}${3}").str.extract_all(_ITEM).zip_with(is_list, parted)


def _unwrapped(item: str) -> str:
    """Take off quotation marks or brackets, and undo escapes. JSON writes an emoji as two halves."""
    if len(item := item.strip()) < 2 or item[0] + item[-1] not in ('""', "''", "[]"):
        return item
    bare = re.sub(
        r"""\\u([0-9a-fA-F]{4})|\\(["'/\\])|\\[nrt]""",
        lambda m: chr(int(m[1], 16)) if m[1] else m[2] or " ",
        item[1:-1],
    )
    return bare.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _recur(items: pl.DataFrame, is_listed: bool) -> bool:
    """Whether the items come from one short list. In "Paris, France" each has a place of its own."""
    tags = items.group_by("key").agg(pl.len(), moves=pl.col("leads").n_unique() > 1)
    common = tags.filter(pl.col("len") > 2).top_k(_MAX_TAGS, by="len")["len"].sum()
    return 2 * common > len(items) and (is_listed or 3 * tags.filter("moves")["len"].sum() > len(items))


def _ticked(items: pl.DataFrame, keys: tuple[str, ...], n_rows: int) -> np.ndarray:
    known = items.filter(pl.col("key").is_in(keys))
    values = np.zeros((n_rows, len(keys)), bool)
    values[known["row"].to_numpy(), known["key"].cast(pl.Enum(keys)).to_physical().to_numpy()] = True
    return values
