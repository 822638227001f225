"""A JSON document: a list of records, one that lies under some keys, or a table as pandas writes it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import polars as pl

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files import limits
from formicary._files.decoding import Text
from formicary._files.frames import frame_table
from formicary._files.json_lines import REMARK
from formicary._files.layout import looks_like_value
from formicary._files.nested import as_written, first_too_deep, flattened
from formicary._files.table import Table, counted, distinct_names, matching_names, quoted, some

_SPACE = re.compile(rf"(?:\s|{REMARK})*+")
# A list of an API's links, facets or errors is far shorter than its list of records.
_FAR_LONGER = 5
_MOST_PAGES = 1_000


def is_json(start: str) -> bool:
    return re.match(_SPACE.pattern + r'(\{\s*"|\[\s*([\[{"]|\]\s*$))', start) is not None


def read_json_document(text: Text, wanted: str | None, likely: str | None = None) -> Table:
    """Read the table that lies under the `wanted` keys, or else the one that the document plainly holds."""
    document = _parsed(text)
    tables = dict(_tables(document, ""))
    if wanted is None and likely and matching_names([likely], list(tables)):
        wanted = likely
    path, notes = _chosen(tables, wanted, text.name) if tables or wanted is not None else ("", ())
    table = _table(
        tables.get(path, document if isinstance(document, list) else [document]), document, text.name
    )
    return replace(table, notes=notes + table.notes)


def _parsed(text: Text) -> Any:
    """Several values in a row, as jq prints them, are a list."""
    if len(source := text.read(limits.MAX_JSON_LENGTH + 1)) > limits.MAX_JSON_LENGTH:
        raise InputError(
            f"{text.name} is a JSON document longer than the limit of {limits.MAX_JSON_LENGTH:,} characters. "
            "Save it as JSON Lines."
        )
    if first_too_deep(pl.Series([source])) is not None:
        raise limits.too_deep(text.name)
    values, decoder, end = [], json.JSONDecoder(), 0
    try:
        while (end := _SPACE.match(source, end).end()) < len(source):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(source, end)
            values.append(value)
    except ValueError as error:
        raise InputError(f"{text.name} is not whole JSON. {error}.") from error
    return values[0] if len(values) == 1 else values


def _tables(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield what could be the table, by its dotted path. What lies inside a row is a cell."""
    if isinstance(value, list):
        kinds = set(map(type, value)) - {type(None)}
        if kinds == {list} and _are_records(records := [item for part in value for item in part or ()]):
            yield path, records
        elif kinds in ({dict}, {list}):
            pages = dict(_pages(value, path)) if kinds == {dict} else {}
            yield from ({path or "." * bool(pages): value} | pages).items()
        elif dict in kinds:  # Such as a heading, and then the records.
            for place, item in enumerate(value):
                yield from _tables(item, f"{path}.{place}".lstrip("."))
    elif isinstance(value, dict):
        if _is_described(value) or _is_keyed(value) or _is_by_column(value):
            yield path, value
        else:
            for key, item in value.items():
                yield from _tables(item, f"{path}.{key}".lstrip("."))


def _are_records(items: Any) -> bool:
    return isinstance(items, list) and set(map(type, items)) == {dict}


def _pages(rows: list[Any], path: str) -> Iterator[tuple[str, Any]]:
    """A few objects that each hold more records than there are of them are pages of one list."""
    lists: dict[str, list[Any]] = {}
    for row in rows if len(rows) <= _MOST_PAGES else ():
        for key, items in flattened(row or {}).items():
            if _are_records(items):
                lists.setdefault(f"{path}.{key}".lstrip("."), []).extend(items)
    return ((key, items) for key, items in lists.items() if len(items) > len(rows) ** 2)


def _names_in(value: Any, width: int) -> Iterator[list[Any]]:
    """Yield the lists in a document that could name the cells of rows of this width."""
    if isinstance(value, dict):
        for item in value.values():
            yield from _names_in(item, width)
    elif isinstance(value, list) and len(value) == width:
        names = [each.get("name") if isinstance(each, dict) else each for each in value]
        if all(isinstance(each, str) for each in names):
            yield names


def _is_described(value: dict[str, Any]) -> bool:
    """Whether it has its rows, and their names beside them, as pandas' "split" and "table" do."""
    schema = value.get("schema")
    has_names = isinstance(value.get("columns"), list) or (isinstance(schema, dict) and "fields" in schema)
    rows = _described_rows(value)
    return has_names and isinstance(rows, list) and set(map(type, rows)) in (set(), {dict}, {list})


def _described_rows(value: dict[str, Any]) -> Any:
    return next((value[key] for key in ("data", "rows", "values") if key in value), None)


def _is_keyed(value: dict[str, Any]) -> bool:
    """Whether it is an object of objects that share most of their keys, as rows or columns do."""
    if not value or not all(isinstance(item, dict) for item in value.values()):
        return False
    n_keys, n_members = len(set().union(*value.values())), sum(map(len, value.values()))
    if len(value) == 1:
        ((key, item),) = value.items()
        return n_keys > 0 and (key.isdigit() or all(map(str.isdigit, item)))
    return 0 < 1.5 * n_keys <= n_members


def _is_by_column(value: dict[str, Any]) -> bool:
    """Whether it has a list for each column. Lists of records alone are tables of their own."""
    lists = [item for item in value.values() if isinstance(item, list)]
    are_plain = [bool(item) and not isinstance(item[0], dict | list) for item in lists]
    has_remarks = len(lists) > 1 and all(are_plain) and dict not in map(type, value.values())
    return len(set(map(len, lists))) == 1 and any(are_plain) and (len(lists) == len(value) or has_remarks)


def _n_rows(table: Any) -> int:
    if isinstance(table, list):
        return len(table)
    if _is_described(table):
        return len(_described_rows(table))
    return max(len(table), *(len(item) for item in table.values() if isinstance(item, dict | list)))


def _chosen(tables: dict[str, Any], wanted: str | None, name: str) -> tuple[str, tuple[str, ...]]:
    paths = list(tables)
    if wanted is not None:
        if found := matching_names([str(wanted)], paths):
            return found[str(wanted)], ()
        held = f"Its lists are under {some(paths)}" if any(paths) else "It is one table"
        raise InputError(f"{option('sheet')}: {name} has no list of records under {quoted(wanted)}. {held}.")
    longest, *others = sorted(paths, key=lambda path: -_n_rows(tables[path]))
    if not others:
        return longest, ()
    if _n_rows(tables[longest]) < _FAR_LONGER * _n_rows(tables[others[0]]):
        listed = ", ".join(
            f"{quoted(p)} ({counted(_n_rows(tables[p]), 'row')})" for p in [longest, *others[:9]]
        )
        raise InputError(
            f"Several lists in the JSON of {name} could be the table: {listed}. "
            f"Name one with {option('sheet')}."
        )
    return longest, (
        f"The list {quoted(longest)} was read. To read {some(others, 5)} instead, give {option('sheet')}.",
    )


def _table(found: Any, document: Any, name: str) -> Table:
    if isinstance(found, list):
        has_no_names = (
            found
            and isinstance(found[0], list)
            and not _is_header(found[0], [each for each in found[1:100] if each])
        )
        others = _names_in(document, len(found[0])) if has_no_names else iter(())
        return _from_list(found, next(others, None), name)
    if _is_by_column(found) and not _is_described(found):
        lists = {key: item for key, item in found.items() if isinstance(item, list)}
        return _from_list(list(map(list, zip(*lists.values(), strict=True))), list(lists), name)
    if not _is_described(found):
        return _from_keyed(found, name)
    schema = found["schema"] if isinstance(found.get("schema"), dict) else {}
    header = found["columns"] if isinstance(found.get("columns"), list) else None
    names = header and [each.get("name") if isinstance(each, dict) else each for each in header]
    table = _from_list(_described_rows(found), names, name)
    if isinstance(keys := found.get("index"), list) and len(keys) == len(table.rows):
        return _with_keys(table, keys)
    index = schema.get("primaryKey")
    return replace(table, saved_index=frozenset(distinct_names(index if isinstance(index, list) else [])))


def _from_keyed(found: dict[str, dict[str, Any]], name: str) -> Table:
    """pandas writes columns of rows, or rows of columns, and nothing says which.

    A column has one type. Failing that sign, rows have numbers for keys, or are the more numerous.
    """
    inner = list(dict.fromkeys(key for item in found.values() for key in item))
    limits.check_cells(len(inner) * len(found), name)
    columns = {key: {outer: item.get(key) for outer, item in found.items()} for key in inner}
    signs = [
        (_are_of_one_type(found), _are_of_one_type(columns)),
        (all(map(str.isdigit, inner)), all(map(str.isdigit, found))),
    ]
    sure = next((by_column for by_column, by_row in signs if by_column != by_row), None)
    rows = columns if (len(inner) > len(found) if sure is None else sure) else found
    table = _with_keys(_from_list(list(rows.values()), None, name), list(rows))
    note = f"In {name}, the keys {some(list(rows), 3)} were taken for rows, being the more numerous."
    return replace(table, notes=(note,) if sure is None else ())


def _are_of_one_type(items: dict[str, dict[str, Any]]) -> bool:
    kinds = ({float if type(v) is int else type(v) for v in each.values()} for each in items.values())
    return all(len(each - {type(None)}) < 2 for each in kinds)


def _with_keys(table: Table, keys: list[Any]) -> Table:
    """Put the rows' keys in front, unless they only count the rows."""
    if list(map(str, keys)) == list(map(str, range(len(keys)))):
        return table
    name = distinct_names([*table.schema, "index"])[-1]
    column = pl.Series(name, list(map(as_written, keys)), pl.String)
    return replace(table, cells=table.cells.insert_column(0, column), saved_index=frozenset([name]))


def _from_list(rows: list[Any], header: list[Any] | None, name: str) -> Table:
    """Rows are records, lists of cells, or the cells of a lone column."""
    if not all(isinstance(row, dict | None) for row in rows):
        rows = [row if isinstance(row, list) else [row] for row in rows]
        if header is None and _is_header(rows[0], rows[1:100]):
            header, *rows = rows
        width = max(len(header or ()), *map(len, rows), 0)
        names = distinct_names(cell for cell, _ in zip_longest(header or (), range(width)))
        rows = [dict(zip(names, row, strict=False)) for row in rows]
    records = [flattened(row) if row and dict in map(type, row.values()) else row or {} for row in rows]
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_columns(len(keys), name)
    limits.check_cells(len(keys) * len(records), name)
    columns = {key: [record.get(key) for record in records] for key in keys}
    # A null in place of an object is missing in each of its members.
    parents = {key.rpartition(".")[0] for key in keys}
    kept = {
        key: cells for key, cells in columns.items() if key not in parents or cells.count(None) < len(cells)
    }
    return frame_table({key: _of_one_type(cells) for key, cells in kept.items()}, name)


def _is_header(first: list[Any], below: list[list[Any]]) -> bool:
    """Whether a first row of words stands above numbers."""
    are_names = len(first) > 1 and all(isinstance(cell, str) for cell in first)
    return are_names and any(
        not looks_like_value(cell) and all(looks_like_value(str(each)) for each in column if each is not None)
        for cell, column in zip(first, zip(*below, strict=False), strict=False)
    )


def _of_one_type(cells: list[Any]) -> list[Any]:
    """Values of several types, and lists of records, are kept as text."""
    kinds = set(map(type, cells)) - {type(None)}
    is_plain = kinds <= {int, float} or (len(kinds) == 1 and not any(map(_is_nested, cells)))
    return cells if is_plain else list(map(as_written, cells))


def _is_nested(cell: Any) -> bool:
    return type(cell) is list and not {dict, list}.isdisjoint(map(type, cell))
