"""Weka's ARFF: a list of attributes, then dense or sparse rows."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.decoding import Text
from formicary._files.table import Table, counted, distinct_names, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^\s,](?:[^,\t]*[^\s,])?")
_INDEXED_VALUE = re.compile(rf"(\d+)\s+({_VALUE.pattern})")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s'\"])%)*")
_WEIGHT = re.compile(r",\s*\{[\d.\s]+\}$")
# Java's letters for the parts of a date. A run of one letter that is not here counts as that letter alone.
_DATE_PARTS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"}
_DATE_PARTS |= {"H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"}
_DATE_PARTS |= {"EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z"}


class _Attribute(NamedTuple):
    """`omitted` is its value in a sparse row that does not name it. `dates` is a format for `strptime`."""

    name: str
    kind: str
    omitted: str | None
    dates: str | None = None


def is_arff(start: str) -> bool:
    return re.match(r"(?:\s|%.*)*+@relation\b", start, re.IGNORECASE) is not None


def arff_batches(text: Text) -> Iterator[Table]:
    """Yield nominal attributes as categories, dates in a declared format as dates, and the rest as text."""
    attributes = _attributes(lines := _lines(text), text.name)
    limits.check_columns(len(attributes), text.name)
    if text.whole and text.n_lines * len(attributes) > limits.MAX_CELLS:
        limits.check_cells(sum(1 for _ in lines) * len(attributes), text.name)
        _attributes(lines := _lines(text), text.name)
    names = distinct_names(each.name for each in attributes)
    schema = {
        n: pl.Categorical if a.kind == "nominal" else pl.String
        for n, a in zip(names, attributes, strict=True)
    }
    numeric = frozenset(n for n, each in zip(names, attributes, strict=True) if each.kind == "numeric")
    batch = list(islice(lines, step := limits.BATCH_CELLS // len(names) + 1))
    while True:
        rows = [_row(line, attributes, f"Row {number} of {text.name}") for number, line in batch]
        cells = pl.DataFrame(list(zip(*rows, strict=True)) or None, schema=schema, orient="col")
        numbers = np.array([number for number, _ in batch], dtype=int)
        dated = [(name, each.dates) for name, each in zip(names, attributes, strict=True) if each.dates]
        cells = cells.with_columns(_dates(cells[name], form, numbers, text.name) for name, form in dated)
        yield Table(text.name, cells, numbers, ",", numeric)
        if not (batch := list(islice(lines, step))):
            return


def _lines(text: Text) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines that hold more than a comment."""
    lines = (line for block in text.blocks() for line in block.split("\n")[:-1])
    for number, line in enumerate(lines, 1):
        if line := (_BEFORE_COMMENT.findall(line)[0] if "%" in line else line).strip():
            yield number, line


def _attributes(lines: Iterator[tuple[int, str]], name: str) -> list[_Attribute]:
    """Read the header, and leave `lines` at the first row of data."""
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if not line.lower().startswith("@attribute"):
            continue
        found = _ATTRIBUTE.match(line)
        label, kind = (_unquoted(found[1]) or "", found[2]) if found else ("", "")
        if kind.startswith("{"):
            first = _VALUE.search(kind[1:-1])
            attributes.append(_Attribute(label, "nominal", _unquoted(first[0]) if first else None))
        elif kind.lower() in ("numeric", "real", "integer"):
            attributes.append(_Attribute(label, "numeric", "0"))
        elif kind.lower() in ("string", "date"):
            declared = found[3].strip() if found and kind.lower() == "date" else ""
            attributes.append(_Attribute(label, "text", None, _date_format(declared and _unquoted(declared))))
        else:
            raise InputError(
                f"Row {number} of {name}, {quoted(line)}, is not an ARFF attribute that can be read: "
                "numeric, nominal, string or date."
            )
    raise InputError(f"{name} begins as an ARFF file, but lacks its @attribute lines or its @data line.")


def _date_format(pattern: str | None) -> str | None:
    """Translate Java's pattern. None leaves the cells as text: it is no whole date, or has a rare part."""
    form = ""
    for found in re.finditer(r"'([^']*)'|([a-zA-Z])\2*|.", pattern or ""):
        if not found[2]:
            form += (found[1] or found[0][0]).replace("%", "%%")
        elif part := _DATE_PARTS.get(found[0]) or _DATE_PARTS.get(found[2]):
            form += part
        else:
            return None
    return form if re.search("%[yY]", form) and re.search("%[mbBj]", form) else None


def _dates(cells: pl.Series, form: str, rows: np.ndarray, name: str) -> pl.Series:
    moments = []
    for row, cell in zip(rows, cells, strict=True):
        try:
            moments.append(cell and datetime.strptime(cell, form))
        except (ValueError, re.error) as error:
            raise InputError(
                f"Row {row} of {name} has {quoted(cell)} for {quoted(cells.name)}, which is not a date in "
                "the format that the ARFF header declares."
            ) from error
    zone = "UTC" if "%z" in form else None
    return pl.Series(cells.name, [each or None for each in moments], pl.Datetime("us", zone))


def _row(line: str, attributes: list[_Attribute], place: str) -> list[str | None]:
    if _WEIGHT.search(line[-40:]):
        raise InputError(f"{place} has an ARFF instance weight, which cannot be used. Remove the weights.")
    if line.startswith("{"):
        row = [each.omitted for each in attributes]
        for index, value in _INDEXED_VALUE.findall(line.strip("{}")):
            if int(index) >= len(row):
                raise InputError(
                    f"{place} names attribute {index}, but the ARFF header ends at {len(row) - 1}."
                )
            row[int(index)] = _unquoted(value)
        return row
    values = _VALUE.findall(line)
    if len(values) == 1 < len(attributes):  # Weka also takes spaces for commas.
        values = line.split()
    if len(values) != len(attributes):
        raise InputError(
            f"{place} has {counted(len(values), 'value')}, but the ARFF header declares {len(attributes)}."
        )
    return list(map(_unquoted, values))


def _unquoted(value: str) -> str | None:
    if value[0] in "'\"" and value[-1] == value[0]:
        return re.sub(r"\\(.)", lambda m: {"n": "\n", "r": "\r", "t": "\t"}.get(m[1], m[1]), value[1:-1])
    return None if value == "?" else value
