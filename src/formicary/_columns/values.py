"""A column's cells as numbers or as categories, which every kind starts from."""

from collections.abc import Collection, Container, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from formicary._columns.answers import is_no_answer
from formicary._columns.conventions import BASIC, PLAIN
from formicary._columns.notations import ASSAY, have_limits, notation_of, read_in
from formicary._columns.notations.measures import seconds_in
from formicary._files.cells import MISSING_WORDS, NO, YES, Readings, as_text, level_keys, tidied
from formicary._files.frames import ArrayTable
from formicary._files.numerals import MANY_COLUMNS, read_numerals, read_plain_columns
from formicary._files.table import ReadOptions, Table, quoted, some

# Squares of larger values would overflow.
LARGEST = 1e150
_TEXT = (pl.String, pl.Categorical, pl.Enum)


class Levels(NamedTuple):
    """A column's categories, commonest first, and each row's position among them (-1 for missing).

    `respelt` are the names that had other spellings too, and `missing` the cells that were taken for missing.
    """

    codes: np.ndarray
    keys: list[str]
    names: list[str]
    counts: np.ndarray
    respelt: list[str]
    missing: list[str]

    def without(self, keys: Container[str]) -> "Levels":
        """Return them with these categories as missing."""
        kept = [at for at, key in enumerate(self.keys) if key not in keys]
        if len(kept) == len(self.keys):
            return self
        codes = np.full(len(self.keys) + 1, -1, np.int32)
        codes[kept] = range(len(kept))
        own, names = ([each[at] for at in kept] for each in (self.keys, self.names))
        return self._replace(codes=codes[self.codes], keys=own, names=names, counts=self.counts[kept])


class ValueReader:
    """Reads the columns of one table, and gathers in `notes` what the user should be told.

    `plain` has the columns of a wide table that are bare numbers. `styles_shown` has, by kind and notation,
    the styles that its columns show: found on first use, unless an encoder knows that they differ.
    """

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.notes: dict[tuple[str, str], str] = {}
        self.styles_shown: dict[tuple[str, str | None], set[str]] = {}
        # The kinds try a column in turn, so the last answer is the one that is asked for again.
        self._last_levels: dict[tuple[str, bool, frozenset[str]], Levels] = {}
        self._notations: dict[str, str] = {}
        self._last_distinct: dict[str, pl.Series] = {}
        is_wide = len(table.schema) > MANY_COLUMNS and pl.String in table.schema.values()
        self.plain = read_plain_columns(table.cells, options.missing) if is_wide else {}

    def numbers(self, name: str, limit: int | None = None) -> Readings:
        """Read a column, or `limit` cells spread over it, with each decimal mark."""
        column = spread_over(self.table.column(name), limit)
        if (values := _typed_numbers(column)) is not None:
            return self._without_missing(stored(values))
        ready = self.plain.get(name) or (self.table.numerals.get(name) if limit is None else None)
        found = ready or read_numerals(as_text(column), self.options.missing)
        return self._settled_by_file(name, found)

    def _settled_by_file(self, name: str, found: Readings) -> Readings:
        if name in self.table.stored_numbers:
            values = next(iter(found.by_style.values()))
            found = found._replace(by_style={"stored": values}, shown=None, doubtful=None)
        return self._without_missing(found)

    def quantities(self, name: str, limit: int | None = None, notation: str | None = None) -> Readings:
        """Read a column as `numbers` does, but in a notation: by default that which its cells show."""
        if notation == BASIC:
            return self.numbers(name, limit)._replace(notation=BASIC)
        column = spread_over(self.table.column(name), limit)
        if (
            column.dtype not in _TEXT
            or name in self.table.numerals
            or (name in self.plain and notation != ASSAY)
        ):
            found = self.numbers(name, limit)
            if column.dtype == pl.Duration:
                found = stored(found.values / seconds_in(notation := notation or "seconds"))
            return found._replace(notation=notation or PLAIN)
        notation = notation or self._notation(name)
        if notation == PLAIN:
            found = self.numbers(name, limit)
        if notation != PLAIN or have_limits(column.filter(found.present & ~found.readable)):
            found = self._settled_by_file(name, read_in(notation, as_text(column), self.options.missing))
        return self.without_refusals(column, found)._replace(notation=notation)

    def _notation(self, name: str) -> str:
        if name not in self._notations:
            sample = as_text(spread_over(self.table.column(name), 1000))
            cells = sample.filter(sample.str.contains("[0-9]")).str.head(100)
            is_plain = cells.cast(pl.Float64, strict=False).null_count() == 0
            self._notations[name] = PLAIN if is_plain else notation_of(tidied(cells, frozenset()), name)
        return self._notations[name]

    @staticmethod
    def without_refusals(cells: pl.Series, found: Readings) -> Readings:
        """Among numbers or dates, "Don't know" and "99 - Missing" are missing, and no fault."""
        unread = np.flatnonzero(found.present & ~found.readable)
        if not 0 < len(unread) < found.present.sum():
            return found
        words = as_text(cells[unread])
        common = words.value_counts(name="n").sort("n", "", descending=True)[:20, 0].to_list()
        refusals = [
            cell for cell, key in zip(common, keys_of(common), strict=True) if is_no_answer(key or "")
        ]
        if not refusals:
            return found
        present = found.present.copy()
        present[unread[words.is_in(refusals).to_numpy()]] = False
        return found._replace(
            present=present, remarks=(*found.remarks, f"{some(refusals, 3)} taken as no answer")
        )

    def blanks(self, name: str) -> np.ndarray:
        """Which cells hold nothing, or a usual spelling of that. One that the user calls missing does not."""
        column = self.table.column(name)
        if (values := _typed_numbers(column)) is not None:
            return np.isnan(values)
        named = {each.strip().lower() for each in self.options.missing}
        text = as_text(column).fill_null("")
        return tidied(text, MISSING_WORDS - named).is_null().to_numpy()

    def place(self, name: str, position: int) -> str:
        return f"Row {self.table.row(position)} of the column {quoted(name)}"

    def cell(self, name: str, position: int) -> str:
        return as_text(self.table.column(name).slice(int(position), 1))[0]

    def not_a(self, kind: str, name: str, position: int, found: Readings) -> str:
        """Say why a cell was not read. It may be a number, but with another unit or decimal mark."""
        cell, fault = self.cell(name, position), f"is not a {kind} like the rest"
        if kind == "number" and (alone := read_numerals(pl.Series([cell]))).readable.any():
            is_unit = found.unit and alone.unit != found.unit
            fault = (
                f"is not in {quoted(found.unit)} like the rest" if is_unit else "is not written like the rest"
            )
        return f"{self.place(name, position)} is {quoted(cell)}, which {fault}"

    def note_unseen(self, name: str, levels: Levels, known: Container[str]) -> None:
        """Tell of the categories whose keys a model does not know."""
        if unseen := [at for at, key in enumerate(levels.keys) if key not in known]:
            self.notes[name, "unseen"] = (
                f"The column {quoted(name)} has categories that the model never saw, first in row "
                f"{self.table.row(np.isin(levels.codes, unseen).argmax())}: "
                f"{some([levels.names[at] for at in unseen], 5)}. They count as missing."
            )

    def levels(self, name: str, as_boolean: bool = False, kept: Collection[str] = ()) -> Levels:
        """Read a column as categories. As a boolean, every spelling of yes has the key "1", and of no "0".

        Keys that are `kept` are categories, even if they are spelt as a missing cell is.
        """
        if (asked := (name, as_boolean, frozenset(kept))) not in self._last_levels:
            self._last_levels = {asked: self._levels(name, as_boolean, kept)}
        return self._last_levels[asked]

    def n_distinct(self, name: str) -> int:
        """How many different cells a column has, a null included."""
        column = self.table.column(name)
        if column.dtype != pl.String:
            return column.n_unique()
        return len(self._distinct(name)) + column.has_nulls()

    def _distinct(self, name: str) -> pl.Series:
        if name not in self._last_distinct:
            self._last_distinct = {name: as_text(self.table.column(name)).unique().drop_nulls()}
        return self._last_distinct[name]

    def _levels(self, name: str, as_boolean: bool, kept: Collection[str]) -> Levels:
        cells = self._distinct(name)
        places = as_text(self.table.column(name)).cast(pl.Enum(cells)).to_physical().cast(pl.Int64)
        rows = places.fill_null(len(cells)).to_numpy()
        tally = np.bincount(rows, minlength=len(cells))[: len(cells)]
        seen = pl.DataFrame({"cell": cells, "count": tally, "place": np.arange(len(cells))})
        absent = frozenset(each for each in MISSING_WORDS if not each or each.removesuffix(".") not in kept)
        spellings = tidied(seen["cell"], absent, self.options.missing)
        as_missing = seen["cell"].filter(spellings.is_null()).str.strip_chars().to_list()
        keys = level_keys(spellings)
        if as_boolean:
            keys = keys.replace(dict.fromkeys(YES, "1") | dict.fromkeys(NO, "0"))
        seen = seen.with_columns(name=spellings, key=keys).drop_nulls()
        seen = seen.sort("count", "name", descending=[True, False])
        levels = (
            seen.group_by("key", maintain_order=True)
            .agg(pl.col("name").first(), pl.col("count").sum(), spellings=pl.col("name").n_unique())
            .sort("count", "key", descending=[True, False])
            .with_row_index("code")
        )
        seen = seen.join(levels.select("key", "code"), on="key")
        codes = np.full(len(cells) + 1, -1, np.int32)
        codes[seen["place"].to_numpy()] = seen["code"].to_numpy()
        respelt = levels.filter(pl.col("spellings") > 1)["name"].to_list()
        in_order, names = levels["key"].to_list(), levels["name"].to_list()
        counts = levels["count"].to_numpy()
        return Levels(codes.take(rows), in_order, names, counts, respelt, as_missing)

    def _without_missing(self, found: Readings) -> Readings:
        """Take as missing the numbers that the user calls so, such as -999."""
        if not self.options.missing:
            return found
        spellings = pl.Series(self.options.missing).str.replace(",", ".")
        return found.without(spellings.cast(pl.Float64, strict=False).drop_nulls().to_list())


def whole_array(table: Table) -> ArrayTable | None:
    """Return the table if it is a wide, complete array of floats, with none too large to compute with."""
    return table if isinstance(table, ArrayTable) and table.largest <= LARGEST else None


def _typed_numbers(column: pl.Series) -> np.ndarray | None:
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds().cast(pl.Float64).to_numpy() / 1e6
    if column.dtype == pl.Time:
        return column.to_physical().cast(pl.Float64).to_numpy() / 3.6e12
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return column.cast(pl.Float64).to_numpy()
    return None


def keys_of(cells: Sequence[str]) -> list[str]:
    """Return the keys that these cells have as categories."""
    return level_keys(tidied(pl.Series(cells, dtype=pl.String), frozenset())).to_list()


def spread_over(column: pl.Series, count: int | None) -> pl.Series:
    """Return at most `count` filled cells from all over a column, or with no count every cell."""
    if count is None:
        return column
    filled = column.drop_nulls() if column.has_nulls() else column
    return filled.gather(np.arange(0, len(filled), len(filled) // count + 1))


def stored(values: np.ndarray) -> Readings:
    """The readings of typed values, which leave no doubt."""
    return Readings({"stored": values}, ~np.isnan(values), None)
