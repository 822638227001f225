"""Records within cells, typed or written as JSON. Each member gets a column, such as `usage.calls`."""

import ast
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from formicary._files import limits
from formicary._files.cells import MISSING_AMONG_VALUES
from formicary._files.frames import ArrayTable
from formicary._files.table import Table, distinct_names, quoted

# A column with more members than this is keyed by ids. Only its commonest get columns.
MOST_MEMBERS = 1_000
_SAMPLE_CELLS = 20
_JSON, _EMPTY = json.JSONDecoder(strict=False), MISSING_AMONG_VALUES | {"[]"}
_OBJECT = r"""^\s*\{\s*(?:["'][^\n]*:|\})"""
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


def members_of(column: pl.Series) -> list[pl.Series]:
    """Return the members of a typed column of records, to any depth; or any other column alone."""
    if column.dtype != pl.Struct:
        return [column]
    fields = (each.alias(f"{column.name}.{each.name}") for each in column.alias("").struct.unnest())
    return [member for each in fields for member in members_of(each)]


def flattened(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Return a record's members by their dotted names. One that the record itself spells so is not lost.

    >>> flattened({"a": {"b": 1, "c": {"d": [2]}}, "a.b": 3})
    {'a.b': 1, 'a.c.d': [2], 'a.b_2': 3}
    """
    flat: dict[str, Any] = {}
    for key, value in record.items():
        members = flattened(value, f"{prefix}{key}.") if type(value) is dict else {f"{prefix}{key}": value}
        for name, member in members.items():
            while name in flat:
                name += "_2"
            flat[name] = member
    return flat


def first_too_deep(texts: pl.Series) -> int | None:
    """Return the place of the first JSON text that is nested past the limit. A parser would overflow."""
    suspects = (texts.str.count_matches(r"[\[{]") > limits.MAX_NESTING).arg_true()
    brackets = texts[suspects].str.replace_all(rf"""{_STRING}|[^\[\]{{}}"']+|["']""", "")
    for place, marks in zip(suspects, brackets, strict=True):
        opens = np.frombuffer(marks.encode(), np.uint8) & 2  # Of the four, [ and { have this bit.
        if np.cumsum(opens.astype(np.int32) - 1).max(initial=0) > limits.MAX_NESTING:
            return int(place)
    return None


def with_typed_members(table: Table) -> Table:
    """Add the members of the typed columns of records, each after its column."""
    if pl.Struct not in table.schema.values():
        return table
    return _with(table, {each.name: members_of(each) for each in table.cells if each.dtype == pl.Struct})


def with_members(read: Callable[[], Iterator[Table]], whole: bool) -> Iterator[Table]:
    """Yield the batches with the members of all their records.

    Any cell of JSON may bring a new key, so a table that has such cells is `read` twice.
    """
    first = next(batches := read(), None)
    if first is None:
        return
    batches = chain([first], batches)
    if isinstance(first, ArrayTable) or not (packed := _columns_of_json(first.cells)):
        del first
        yield from map(with_typed_members, batches)
        return
    counts, height = {name: Counter[str]() for name in packed}, 0
    for batch in batches:
        height += len(batch.rows)
        for name, count in counts.items():
            count.update(key for record in _records(batch, name) for key in record or ())
        width = len(batch.schema) + sum(min(len(count), MOST_MEMBERS) for count in counts.values())
        limits.check_columns(width, batch.name)
        limits.check_cells(height * width * whole, batch.name)
    common = {name: dict(count.most_common(MOST_MEMBERS)) for name, count in counts.items()}
    keys = {name: [key for key in count if key in common[name]] for name, count in counts.items()}
    notes = tuple(
        f"The records in the column {quoted(name)} have {len(count):,} different members. "
        f"Only the commonest {MOST_MEMBERS:,} were read."
        for name, count in counts.items()
        if len(count) > MOST_MEMBERS
    )
    for batch in read():
        yield with_typed_members(_unpacked(replace(batch, notes=batch.notes + notes), keys))
        notes = ()


def _columns_of_json(cells: pl.DataFrame) -> list[str]:
    """Name the columns most of whose first cells are objects."""
    found = []
    for column in cells:
        if column.dtype == pl.String and not (len(column) and (column[0] or "").lstrip("-")[:1].isdigit()):
            filled = column.alias("").drop_nulls() if column.has_nulls() else column
            sample = filled.head(_SAMPLE_CELLS).to_list()
            objects = [cell for cell in sample if cell.lstrip().startswith("{")]
            n_worded = sum(len(cell) > 4 for cell in sample)  # Shorter ones spell a missing cell, or are {}.
            if objects and 2 * pl.Series(objects).str.contains(_OBJECT).sum() > n_worded:
                found.append(column.name)
    return found


def _records(table: Table, name: str) -> list[dict[str, Any] | None]:
    """Return each cell's members, or None if it is neither an object nor a missing cell."""
    cells = table.column(name).fill_null("").str.replace_all(r"[\xa0\x00]", " ").str.strip_chars()
    if (deep := first_too_deep(cells)) is not None:
        raise limits.too_deep(f"Row {table.rows[deep]} of the column {quoted(name)}")
    parsed = ({} if cell.lower() in _EMPTY else _parsed(cell) for cell in cells)
    return [record and flattened(record, f"{name}.") for record in parsed]


def _parsed(cell: str) -> dict[Any, Any] | None:
    """pandas writes a dictionary as Python prints it."""
    for parse in (_JSON.decode, _printed) if cell.startswith("{") else ():
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return found if isinstance(found := parse(cell), dict) else None
    return None


def _printed(cell: str) -> Any:
    return ast.literal_eval(_Literals().visit(ast.parse(cell, mode="eval")))


class _Literals(ast.NodeTransformer):
    """Takes np.float64(1.5) and Timestamp('2024-01-31') for what they hold, and nan for None."""

    def visit_Call(self, node: ast.Call) -> Any:
        return self.visit(node.args[0]) if len(node.args) == 1 else node

    def visit_Name(self, node: ast.Name) -> Any:
        return ast.Constant(None) if node.id in ("nan", "NaT") else node


def _unpacked(table: Table, keys: Mapping[str, list[str]]) -> Table:
    """The members are text, so that they have one type in every batch."""
    members, numbers, notes = dict[str, list[pl.Series]](), set[str](), list(table.notes)
    for name, wanted in keys.items():
        records, members[name] = _records(table, name), []
        for key, tidy in zip(wanted, distinct_names(wanted), strict=True):
            values = [record.get(key) if record else None for record in records]
            members[name].append(pl.Series(tidy, list(map(as_written, values)), pl.String))
            if str not in map(type, values):
                numbers.add(tidy)
        if None in records:
            row = table.rows[records.index(None)]
            notes.append(
                f"Row {row} of the column {quoted(name)} is not whole JSON. Its members are missing."
            )
    return _with(replace(table, stored_numbers=table.stored_numbers | numbers, notes=tuple(notes)), members)


def as_written(value: Any) -> str | None:
    """Return one of JSON's values as a cell of text."""
    if value is None or value != value:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text.encode(errors="replace").decode()


def _with(table: Table, members: Mapping[str, list[pl.Series]]) -> Table:
    """A table that was written here has its members already."""
    columns, names = [], set(table.schema)
    for column in table.cells:
        columns.append(column)
        for member in members.get(column.name, ()):
            if (name := " ".join(member.name.split())) not in names:
                names.add(name)
                columns.append(member.alias(name))
    limits.check_columns(len(columns), table.name)
    return replace(table, cells=pl.DataFrame(columns), unpacked=table.unpacked | members.keys())
