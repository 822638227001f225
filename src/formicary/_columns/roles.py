"""Two columns that are about the rows, and measure nothing: who each row is, and how much it counts."""

import numpy as np
import polars as pl

from formicary._columns.kinds.number import Number
from formicary._columns.values import ValueReader
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import as_text
from formicary._files.table import ReadOptions, Table, find_column, quoted


def row_keys(table: Table, key: str) -> pl.Series:
    """Return who each row is, as text. 17, "17" and 17.0 are the same, as two exports may differ so."""
    name = find_column(key, list(table.schema), "key")
    column = table.column(name)
    keys = as_text(column.fill_nan(None) if column.dtype.is_float() else column).str.strip_chars()
    if len(blank := (keys.fill_null("") == "").arg_true()):
        raise InputError(
            f"{option('key')}: row {table.row(blank[0])} has no value in {quoted(name)}. Every row needs one."
        )
    return keys.str.replace(r"^(-?\d+)\.0$", "${1}")


def row_weights(table: Table, row_weight: str | None, reading: ReadOptions) -> np.ndarray | None:
    """Return the weight of each row, or None if no column is named for it."""
    if row_weight is None:
        return None
    name, reader = find_column(row_weight, list(table.schema), "row_weight"), ValueReader(table, reading)
    weights = Number.settled(reader, name, Number.readings(reader, name)).values
    if len(faulty := np.flatnonzero(~(weights >= 0))):
        cell = reader.cell(name, faulty[0])
        raise InputError(
            f"{option('row_weight')}: row {table.row(faulty[0])} of the column {quoted(name)} is "
            f"{quoted(cell) if cell else 'missing'}, but a weight is a number from 0 up. "
            "To have a row placed but not counted, give it 0."
        )
    return weights
