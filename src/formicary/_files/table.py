"""A table as it was read, the options that settle how to read it, and how its columns are named."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import Readings

STYLES = {"number": ("point", "comma"), "date": ("day-first", "month-first")}


@dataclass(frozen=True)
class ReadOptions:
    """What a file may leave in doubt. None means that the reader works it out."""

    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Sequence[str] = ()
    query: str | None = None
    # Those of an earlier file. They yield to a file in Unicode, with no such sheet, or no database.
    likely_encoding: str | None = None
    likely_sheet: str | None = None
    likely_query: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, *STYLES["number"]):
            raise InputError(f"{option('decimal')} is 'point' or 'comma', not {self.decimal!r}.")
        if self.dates not in (None, *STYLES["date"]):
            raise InputError(f"{option('dates')} is 'day-first' or 'month-first', not {self.dates!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError(f"{option('header_row')} counts from 1, and 0 means that there is no header.")
        object.__setattr__(self, "missing", tuple(map(str, listed(self.missing))))

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Take the options from the arguments of a public function."""
        names = [each.name for each in fields(cls) if not each.name.startswith("likely_")]
        for unknown in keywords.keys() - names:
            raise TypeError(f"There is no argument named {unknown!r}. Those for reading are {some(names)}.")
        return cls(**keywords)


@dataclass(frozen=True)
class Table:
    """Cells as the source held them: text from a text file or a workbook, typed from anything else.

    `rows` numbers each row as the user would find it: from 1, with title, header and blank rows counted.
    `stored_numbers` names the text columns whose numbers the file held as numbers, so that their point
    is surely a decimal point. `notes` tells the user what was skipped or assumed. `path` is the file that
    it came from, which no output may replace. `saved_index` names the columns that were a data frame's index
    when the file was written: they label the rows, and measure nothing.

    By column, `labels` has what the file calls it in full, such as a question's wording, and `describing` why
    the file does not offer it for clustering. `unpacked` names the columns of records whose members have
    columns of their own. `origins` has, for a table in several files, the position of each one's first row.
    `query` is what read it from a database.
    """

    name: str
    cells: pl.DataFrame
    rows: np.ndarray
    separator: str | None = None
    stored_numbers: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    path: str | None = None
    saved_index: frozenset[str] = frozenset()
    labels: Mapping[str, str] = field(default_factory=dict)
    describing: Mapping[str, str] = field(default_factory=dict)
    unpacked: frozenset[str] = frozenset()
    origins: Mapping[int, str] = field(default_factory=dict)
    query: str | None = None

    @property
    def schema(self) -> pl.Schema:
        """The names and types of the columns."""
        return self.cells.schema

    @cached_property
    def numerals(self) -> dict[str, Readings]:
        """The text columns of bare numbers that have been read ahead of need. A copy has none."""
        return {}

    def row(self, position: Any) -> str:
        """Return the number by which the user would find a row, with its file if the table has several."""
        row = int(self.rows[position])
        if (start := max((each for each in self.origins if each < row), default=None)) is None:
            return str(row)
        return f"{row} (row {row - start} of {self.origins[start]})"

    def having(self, names: Sequence[str]) -> "Table":
        """Return the table with those of these columns that its format may leave out, being all zeros."""
        return self

    def column(self, name: str) -> pl.Series:
        """Return a column without its name, which polars might take for a pattern."""
        return self.cells.get_column(name).alias("")


def listed(values: object) -> list:
    """Accept one value where a list of them is expected."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def distinct_names(header: Iterable[object]) -> list[str]:
    """Tidy column names: blank ones are named by their position, and repeated ones are numbered.

    >>> distinct_names([" a ", None, "a"])
    ['a', 'column_2', 'a_2']
    """
    given = ["" if cell is None else " ".join(str(cell).split()) for cell in header]
    reserved, names = set(given), dict[str, None]()
    copies: dict[str, int] = {}
    for position, cell in enumerate(given, 1):
        name = stem = cell or f"column_{position}"
        while name in names or (name != cell and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
    return list(names)


def matching_names(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Match names exactly, or else but for letter case, spaces and underscores where that is unambiguous."""
    exact, taken = set(names), set(wanted)
    loose: dict[str, list[str]] = {}
    if not taken <= exact:
        for name in names:
            if name not in taken:
                loose.setdefault(_loosely(name), []).append(name)
    found = {name: [name] if name in exact else loose.get(_loosely(name), []) for name in wanted}
    return {name: matches[0] for name, matches in found.items() if len(matches) == 1}


def find_column(wanted: object, names: Sequence[str], named_by: str) -> str:
    """Return the column that the user means in an option, or say which columns there are."""
    wanted = str(wanted)
    if found := matching_names([wanted], names):
        return found[wanted]
    close = difflib.get_close_matches(wanted, names, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    raise InputError(
        f"{option(named_by)}: there is no column named {wanted!r}. {hint}The columns are {some(names)}."
    )


def some(values: Sequence[object], limit: int = 20) -> str:
    """Quote the first few of many values for a message."""
    shown = ", ".join(quoted(value) for value in values[:limit])
    return shown + (f" and {len(values) - limit:,} more" if len(values) > limit else "")


def quoted(value: object) -> str:
    """Quote a cell or a name for a message, cut short and with control characters spelt out."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _loosely(name: str) -> str:
    return re.sub(r"^'|[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
