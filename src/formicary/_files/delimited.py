"""CSV and its kin, read as batches of text cells.

polars splits the blocks that keep to RFC 4180. What it does with any other is undefined, so those, with
their stray quotation marks and uneven rows, go through the standard library's reader.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice, pairwise

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files import limits
from formicary._files.decoding import Text, occurrences
from formicary._files.layout import HEAD_ROWS, Layout, find_layout, looks_like_value
from formicary._files.lone_column import line_batches
from formicary._files.rows import laid_out
from formicary._files.separators import find_separator, lines_of, named_separator, split_lines
from formicary._files.table import ReadOptions, Table, counted


def delimited_batches(text: Text, options: ReadOptions) -> Iterator[Table]:
    """Yield the table in batches of a few megabytes."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_LENGTH + 1))
    start = "".join(islice(text.blocks(), 2))
    if not start or start.isspace():
        raise InputError(f"{text.name} is empty.")
    separator = named_separator(options.separator) if options.separator else find_separator(start, text.name)
    if separator is None and not options.header_row:
        yield from line_batches(text, is_asked=options.header_row == 0)
        return
    separator = separator or "\t"
    layout, n_above = _layout_of(start, separator, options.header_row, text.name)
    del start
    if text.whole:
        _check_size(text, separator, layout)
    blocks = text.blocks()
    first = "".join(islice(blocks, 2)).split("\n", n_above)[-1]
    yield from laid_out(_batches(chain([first], blocks), separator, layout, text.name), layout)


def _check_size(text: Text, separator: str, layout: Layout) -> None:
    """Refuse too many cells by counting rows. Blank lines, and line ends inside a cell, make no rows."""
    width = sum(map(bool, layout.header or ())) or layout.width
    if text.n_lines * width <= limits.MAX_CELLS:
        return
    mark, n_rows = rf"\x{ord(separator):02x}", -layout.start
    for block in text.blocks():
        bare = pl.Series([block]).str.replace_all(rf'(?m)(^|{mark}) *(?:"[^"]*")+', "x")
        n_rows += bare.str.replace_all(rf"\n[\s{mark}]*\n", "\n")[0].count("\n")
        limits.check_cells(n_rows * width, text.name)


def _layout_of(text: str, separator: str, header_row: int | None, name: str) -> tuple[Layout, int]:
    """Return the layout, and how many lines come before the first row of data."""
    reader = split_lines(lines_of(text), separator)
    head: list[list[str]] = []
    lines_before = [0]
    try:
        for row in islice(reader, HEAD_ROWS + (header_row or 0)):
            limits.check_columns(len(row), name)
            head.append(row)
            lines_before.append(reader.line_num)
    except csv.Error as error:
        raise limits.cell_too_long(len(head) + 1, name) from error
    if separator == " ":  # NumPy writes its header after "# ".
        head = [row[1:] if row[:1] == ["#"] else row for row in head]
    layout = find_layout(head, header_row, name)
    if separator == " " and layout.header is not None:
        lines = text.split("\n", lines_before[layout.start])[:-1]
        layout = _with_spaced_names(layout, head[layout.start :], lines, name)
    if layout.header is not None and len(layout.header) < layout.width:
        layout = _with_row_names(layout, head[layout.start :], separator, name)
    for row, (first, last) in enumerate(pairwise(lines_before[: layout.start + 1]), 1):
        if last - first > 1:
            _check_quoting(list(islice(lines_of(text), first, last)), separator, row, name)
    return layout, lines_before[layout.start]


def _with_spaced_names(layout: Layout, rows: list[list[str]], lines: list[str], name: str) -> Layout:
    """Account for names of several words above columns that are parted by spaces."""
    width = max(map(len, rows), default=0)
    if not 0 < width < layout.width:
        return layout
    for line in reversed(lines):
        names = re.split(r"\s{2,}|\t", line.strip().removeprefix("# "))
        if len(names) == width and " ".join(names).split() == layout.header:
            return layout._replace(header=names, width=width)
    raise InputError(
        f"The header of {name} has {counted(layout.width, 'word')}, but its rows have "
        f"{counted(width, 'cell')}. Put quotation marks round each name that holds a space."
    )


def _with_row_names(layout: Layout, rows: list[list[str]], separator: str, name: str) -> Layout:
    """Account for a header that is shorter than its rows. R leaves out the name of its row names."""
    header = layout.header or ()
    if not any(cell.strip() for row in rows for cell in row[len(header) :]):
        return layout
    firsts = [row[0] for row in rows if row]
    if separator != "," and len(header) == layout.width - 1 and len(set(firsts)) == len(firsts):
        return layout._replace(header=["", *header])
    raise InputError(
        f"The header of {name} has {counted(len(header), 'name')}, but its rows have {layout.width} cells. "
        "Name every column, and put quotation marks round cells that hold the separator."
    )


def _batches(blocks: Iterator[str], separator: str, layout: Layout, name: str) -> Iterator[Table]:
    next_row, told = layout.start + 1, False
    for block in blocks:
        cells, notes = _regular_cells(block, separator, layout.width), list[str]()
        is_regular = cells is not None
        if cells is None:
            rows = _loose_rows(block, blocks, separator, next_row, name)
            cells, notes = _evened(rows, layout.width, next_row, name)
        if not (is_regular and _has_short_rows(block)):
            _check_lengths(cells, next_row, name)
        numbers = np.arange(next_row, next_row + cells.height)
        yield Table(name, cells, numbers, separator, notes=() if told else tuple(notes))
        next_row, told = next_row + cells.height, told or bool(notes)


def _schema(width: int) -> dict[str, type[pl.String]]:
    return dict.fromkeys(map(str, range(width)), pl.String)


def _regular_cells(block: str, separator: str, width: int) -> pl.DataFrame | None:
    """Split a block whose rows all have `width` cells and whose quotes enclose whole cells."""
    if separator == " ":
        if '"' in block:
            return None
        block = pl.Series([block]).str.replace_all(r"[ \t]{2,}|\t", " ").str.replace_all("(?m)^ | $", "")[0]
    bare = block
    if '"' in block:
        marked = pl.Series([block]).str.replace_all('"[^"]*"', '"')
        inside = rf'[^\x{ord(separator):02x}\n"]'
        if block.count('"') % 2 or marked.str.contains(f'{inside}"|"{inside}')[0]:
            return None
        bare = marked[0]
    schema = _schema(width)
    header = separator.join(schema) + "\n"
    data = (header + block).encode()
    outside = data if bare is block else (header + bare).encode()
    height = occurrences(outside, "\n") - 1
    if occurrences(outside, separator) != (width - 1) * (height + 1):
        return None
    try:
        cells = pl.read_csv(data, separator=separator, schema=schema)
    except pl.exceptions.ComputeError:  # A long row and a short one.
        return None
    return cells if cells.height == height else None


def _loose_rows(block: str, blocks: Iterator[str], separator: str, first: int, name: str) -> list[list[str]]:
    """Split a block into rows, going on into the next block if it ends inside quotation marks."""
    waiting, taken = deque(io.StringIO(block)), list[str]()

    def lines() -> Iterator[str]:
        while waiting:
            taken.append(waiting.popleft())
            yield taken[-1]
            if not waiting:
                waiting.extend(io.StringIO(next(blocks, "")))
        if taken:
            raise _unclosed(first + len(rows), name)

    rows: list[list[str]] = []
    try:
        for row in split_lines(lines(), separator):
            if len(taken) > 1:
                _check_quoting(taken, separator, first + len(rows), name)
            rows.append(row)
            taken.clear()
            if not waiting:
                break
    except csv.Error as error:
        raise limits.cell_too_long(first + len(rows), name) from error
    return rows


def _check_quoting(lines: list[str], separator: str, row: int, name: str) -> None:
    """A row of several lines must be quoted properly, or a stray mark has swallowed other rows."""
    try:
        list(split_lines(lines, separator, strict=True))
    except csv.Error as error:
        raise _unclosed(row, name) from error


def _unclosed(row: int, name: str) -> InputError:
    return InputError(f"Row {row} of {name} opens a quotation mark that is not closed. Close or remove it.")


def _evened(rows: list[list[str]], width: int, first: int, name: str) -> tuple[pl.DataFrame, list[str]]:
    """Bring the rows to one width. Also return a note on the first row that was short."""
    notes, are_empty_records = list[str](), [row == [""] for row in rows] if width == 1 else None
    for number, row in enumerate(rows, first):
        if len(row) == width:
            continue
        if row and row[0].startswith("# "):
            del row[1:]
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Row {number} of {name} has {len(row)} cells, but the table has {counted(width, 'column')}. "
                f"Put quotation marks round cells that hold the separator, or give {option('separator')} or "
                f"{option('header_row')}."
            )
        is_data = len(row) > 1 or any(map(looks_like_value, row))
        if not notes and len(row) < width and is_data and any(cell.strip() for cell in row):
            notes.append(
                f"Row {number} has only {len(row)} of {width} cells. The cells that rows lack are missing."
            )
        row[:] = (row + [""] * width)[:width]
    cells = pl.DataFrame(list(zip(*rows, strict=True)) or None, schema=_schema(width), orient="col")
    cells = cells.select(pl.all().replace("", None))
    if are_empty_records:
        cells = cells.to_series().set(pl.Series(are_empty_records), "").to_frame()
    return cells, notes


def _has_short_rows(block: str) -> bool:
    """Whether no cell can be too long: each line is a row, and one ends in each half of the limit."""
    stretch = limits.MAX_CELL_LENGTH // 2
    return '"' not in block and all(
        block.find("\n", at, at + stretch) >= 0 for at in range(0, len(block), stretch)
    )


def _check_lengths(cells: pl.DataFrame, first: int, name: str) -> None:
    if cells.estimated_size() > limits.MAX_CELL_LENGTH:
        longest = cells.select(pl.max_horizontal(pl.all().str.len_bytes())).to_series()
        for position in (longest > limits.MAX_CELL_LENGTH).arg_true():
            if any(len(cell or "") > limits.MAX_CELL_LENGTH for cell in cells.row(position)):
                raise limits.cell_too_long(first + position, name)
