"""One sheet of a workbook, read as text cells."""

import zipfile
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files import limits
from formicary._files.layout import HEAD_ROWS, find_layout, looks_like_value
from formicary._files.rows import laid_out
from formicary._files.table import ReadOptions, Table, distinct_names, matching_names, quoted, some


def read_workbook(path: Path, options: ReadOptions, name: str) -> Table:
    """Read the sheet that the user names, or else the first that holds a table."""
    try:
        _check_size(path, name)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        title, notes = _chosen_sheet(book, options, name)
        try:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = sheet.merged_cell_ranges or []
        except MergedCellsNotSupported:  # In OpenDocument.
            sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        if "limit exceeded" in str(error):
            raise InputError(
                f"A sheet of {name} reaches too far. {error}. Delete the stray cells outside the table, "
                "or save it as CSV."
            ) from error
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged, locked with a password, or an archive of "
            "another kind. Unpack it, or save it again as xlsx or CSV."
        ) from error
    if sheet.start is None:
        raise InputError(f"{name} is empty.")
    limits.check_columns(sheet.width, name)
    cells, stored = _sheet_cells(sheet)
    head = cells.head(HEAD_ROWS + (options.header_row or 0)).fill_null("").rows()
    layout = find_layout(head, options.header_row, name)
    cells = _unmerged(cells, merged, sheet.start[1], layout.start)
    body = Table(name, cells[layout.start :], np.arange(layout.start, cells.height) + 1, notes=notes)
    table = next(laid_out([body], layout))
    names = distinct_names(layout.header or [""] * layout.width)
    typed = [
        column
        for column, is_stored in zip(names, stored[table.rows - 1].T, strict=True)
        if table.schema.get(column) == pl.String
        and is_stored.any()
        and not table.column(column).filter(~is_stored).str.contains(r"\d[.,]\d").any()
    ]
    return replace(table, stored_numbers=frozenset(typed))


def _check_size(path: Path, name: str) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > limits.MAX_WORKBOOK_BYTES:
            limit = f"{limits.MAX_WORKBOOK_BYTES / 1e9:g} GB"
            raise InputError(f"{name} unpacks to more than the limit of {limit}. Save it as CSV or Parquet.")


def _chosen_sheet(book: CalamineWorkbook, options: ReadOptions, name: str) -> tuple[str, tuple[str, ...]]:
    names = book.sheet_names
    if (wanted := options.likely_sheet if options.sheet is None else str(options.sheet)) is not None:
        if found := matching_names([wanted], names):
            return found[wanted], ()
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1], ()
        if options.sheet is not None:
            raise InputError(
                f"{option('sheet')}: {name} has no sheet named {wanted!r}. Its sheets are {some(names)}."
            )
    if len(names) == 1:
        return names[0], ()
    visible = (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in visible)
    sizes = {sheet.name: sheet.height * sheet.width for sheet in sheets if sheet.height}
    if not sizes:
        raise InputError(f"{name} is empty.")
    # A cover sheet or a sheet of notes is far smaller than the data.
    chosen = next(sheet for sheet, size in sizes.items() if 5 * size >= max(sizes.values()))
    others = [sheet for sheet in sizes if sheet != chosen]
    note = f"The sheet {quoted(chosen)} was read. To read {some(others, 5)} instead, give {option('sheet')}."
    return chosen, (note,) if others else ()


def _sheet_cells(sheet: CalamineSheet) -> tuple[pl.DataFrame, np.ndarray]:
    """Return the cells as text, from row 1 and the first column in use, and which were stored as numbers."""
    rows, parts, stored = sheet.iter_rows(), [], []
    schema = dict.fromkeys(map(str, range(sheet.width)), pl.String)
    while batch := list(islice(rows, limits.BATCH_CELLS // sheet.width + 1)):
        texts = [
            [None if cell == "" else _as_written(cell) for cell in each] for each in zip(*batch, strict=True)
        ]
        parts.append(pl.DataFrame(texts, schema=schema, orient="col"))
        stored.append(np.array([[type(cell) in (int, float) for cell in row] for row in batch]))
    return pl.concat(parts), np.concatenate(stored)


def _as_written(cell: Any) -> str:
    if isinstance(cell, float):
        return (
            np.format_float_positional(cell, trim="-")
            if 1e-9 < abs(cell) < 1e21
            else repr(cell).removesuffix(".0")
        )
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, timedelta):  # In hours, as the sheet shows it: 30:00:00.
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' * (cell.days < 0)}{hours:02d}{str(rest)[1:]}"
    return str(cell)


def _unmerged(cells: pl.DataFrame, ranges: list[Any], offset: int, first_row: int) -> pl.DataFrame:
    """Copy each merged cell of the data to its whole range. Text that is alone in its row is a remark."""
    if not ranges:
        return cells
    columns = cells.get_columns()
    n_filled = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    copies: dict[int, dict[int, str]] = {}
    for (top, left), (bottom, right) in ranges:
        if not (first_row <= top < cells.height and 0 <= left - offset < cells.width):
            continue
        value = columns[left - offset][top]
        if value is not None and (n_filled[top : bottom + 1].sum() > 1 or looks_like_value(value)):
            rows = [row for row in range(top, min(bottom + 1, cells.height)) if n_filled[row]]
            for column in range(left - offset, min(right - offset + 1, cells.width)):
                copies.setdefault(column, {}).update(dict.fromkeys(rows, value))
    for column, values in copies.items():
        columns[column] = columns[column].clone().scatter(list(values), list(values.values()))
    return pl.DataFrame(columns)
