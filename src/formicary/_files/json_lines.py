"""JSON Lines: one object on each line, whose keys name the columns."""

import re
import sys
from collections.abc import Iterator

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.decoding import Text
from formicary._files.nested import first_too_deep, members_of
from formicary._files.table import Table, distinct_names

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_STRING_OR_WORD = re.compile(rf"{_STRING}|NaN|Infinity")
# Python writes these words, which polars refuses. The largest float stands in for infinity meanwhile.
_STRICT = {"NaN": "null", "Infinity": repr(sys.float_info.max)}
REMARK = r"(?:#|//|```).*"


def is_json_lines(start: str, name: str) -> bool:
    """A lone line may as well be a whole document, unless the file's name says otherwise."""
    if not (found := re.match(rf'(?:\s|{REMARK})*+\{{[ \t]*["}}].*', start)):
        return False
    is_followed = found[0].rstrip().endswith("}") and re.compile(r"\s*[^\s,\]}]").match(start, found.end())
    return bool(is_followed or re.search(r"(?i)\.(jsonl|ndjson)(\.\w+)?$", name))


def json_batches(text: Text) -> Iterator[Table]:
    """Any line may bring a new key or a wider type, so a first pass finds the columns."""
    try:
        columns, height = pl.DataFrame(), 0
        for data, rows in _records(text):
            schema = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
            columns = pl.concat([columns, pl.DataFrame(schema=schema)], how="diagonal_relaxed")
            height += len(rows)
            limits.check_columns(width := len(_members(columns)), text.name)
            if text.whole:
                limits.check_cells(height * width, text.name)
        long = [place for place, each in enumerate(_members(columns)) if each.dtype == pl.Int128]
        signed = set[int]()
        for data, _ in _records(text) if long else ():
            members = _members(pl.read_ndjson(data, schema=columns.schema))
            signed |= {place for place in long if not members[place].alias("").is_between(0, 2**64 - 1).all()}
        for data, rows in _records(text):
            members = _members(pl.read_ndjson(data, schema=columns.schema))
            for place in long:  # No other library takes integers of 128 bits.
                members[place] = members[place].cast(pl.String if place in signed else pl.UInt64)
            if _STRICT["Infinity"].encode() in data:
                members = [_with_infinity(each) if each.dtype == pl.Float64 else each for each in members]
            names = distinct_names(each.name for each in members)
            yield Table(text.name, pl.DataFrame(dict(zip(names, members, strict=True))), rows)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{text.name} looks like JSON, but not like JSON Lines, which has one whole object on each line, "
            f"and one type under each key: {str(error).splitlines()[0][:200]}"
        ) from error


def _members(records: pl.DataFrame) -> list[pl.Series]:
    return [member for column in records for member in members_of(column)]


def _with_infinity(column: pl.Series) -> pl.Series:
    largest = sys.float_info.max
    return column.alias("").replace([largest, -largest], [np.inf, -np.inf]).alias(column.name)


def _records(text: Text) -> Iterator[tuple[bytes, np.ndarray]]:
    """Yield blocks of strict JSON, and the numbers of their lines."""
    first = 1
    for block in text.blocks():
        if "NaN" in block or "Infinity" in block:
            block = _STRING_OR_WORD.sub(lambda found: _STRICT.get(found[0], found[0]), block)
        lines = pl.Series(block.split("\n")[:-1])
        is_record = ~lines.str.contains(rf"^\s*(?:{REMARK})?$")
        if is_record.any():
            records, rows = lines.filter(is_record), first + np.flatnonzero(is_record)
            if (deep := first_too_deep(records)) is not None:
                raise limits.too_deep(f"Row {rows[deep]} of {text.name}")
            yield records.str.join("\n")[0].encode(), rows
        first += len(lines)
