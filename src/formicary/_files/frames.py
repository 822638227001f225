"""Tables that are typed already: data frames, Python's own containers, and NumPy's arrays and files."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.arrow import arrow_columns, without_extension
from formicary._files.cells import MISSING_AMONG_VALUES
from formicary._files.sparse import sparse_table
from formicary._files.table import Table, distinct_names, quoted

_SEQUENCES = (list, tuple, np.ndarray, set, frozenset)
_MISSING_TYPES = ("NAType", "NaTType", "MaskedConstant")
_DECIMAL_DIGITS = 38
# The narrowest embeddings in common use have so many numbers.
_WIDE = 50
# A result is kept safe from later changes to the caller's array, unless a copy would be dear.
_COPIED_BYTES = 2**26


class ArrayTable(Table):
    """A wide `array` of floats, which is taken apart only if its cells are asked for.

    What `dataclasses.replace` makes of one has cells like any table, and an empty array.
    """

    array: np.ndarray = np.empty((0, 0))

    @classmethod
    def of(cls, name: str, array: np.ndarray, rows: np.ndarray, path: str | None = None) -> Self:
        table = cls(name, pl.DataFrame(), rows, path=path)
        del vars(table)["cells"]
        vars(table)["array"] = array
        return table

    @cached_property
    def cells(self) -> pl.DataFrame:
        return pl.DataFrame(dict(zip(self.schema, map(_from_numpy, self.array.T), strict=True)))

    @cached_property
    def schema(self) -> pl.Schema:
        if not self.array.size:
            return self.cells.schema
        return pl.Schema(dict.fromkeys(distinct_names([None] * self.array.shape[1]), pl.Float64()))

    @cached_property
    def largest(self) -> float:
        """The greatest size of a value, or NaN if one is missing."""
        return float(np.maximum(self.array.max(), -self.array.min())) if self.array.size else np.nan


def frame_table(data: Any, name: str = "the table", first_row: int = 1) -> Table:
    """Wrap a frame, an array or a mapping of columns."""
    if hasattr(type(data), "tocsr"):
        return sparse_table(data, name, first_row)
    if type(data) in (np.ndarray, np.memmap) and _is_wide(data):
        limits.check_columns(data.shape[1], name)
        floats = np.float32 if data.itemsize <= 4 else np.float64
        array = (
            np.array(data, floats, order="C") if data.nbytes <= _COPIED_BYTES else np.asarray(data, floats)
        )
        return ArrayTable.of(name, array, np.arange(first_row, first_row + len(array)))
    try:
        header, columns = _columns_of(data, name)
    except UnicodeEncodeError as error:
        excerpt = error.object[max(0, error.start - 30) : error.end]
        raise InputError(
            f"A text in {name} has half of a character: {quoted(excerpt)}. "
            'Mend such texts with text.encode(errors="replace").decode().'
        ) from error
    limits.check_columns(len(columns), name)
    names = distinct_names(header)
    cells = pl.DataFrame(
        [without_extension(column).alias(new) for column, new in zip(columns, names, strict=True)]
    )
    return Table(name, cells, np.arange(first_row, first_row + cells.height))


def _columns_of(data: Any, name: str) -> tuple[list[Any], list[pl.Series]]:
    if hasattr(type(data), "data_vars"):  # xarray's Dataset passes for a mapping of columns.
        raise _no_table(data, name)
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if hasattr(type(data), "to_frame"):
        data = data.to_frame()
    if isinstance(data, Mapping) or (isinstance(data, list) and data and isinstance(data[0], Mapping)):
        data = _from_python(data)
    if isinstance(data, pl.DataFrame):
        return data.columns, data.get_columns()
    if nw.dependencies.is_pandas_like_dataframe(data):
        limits.check_columns(data.shape[1], name)
        return list(data.columns), [_from_pandas(column) for _, column in data.items()]
    if (table := _as_arrow(data)) is not None:
        return table.column_names, arrow_columns(table)
    return _from_array(data, name)


def npy_batches(path: Path, name: str, whole: bool) -> Iterator[Table]:
    try:
        array = np.atleast_1d(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError, SyntaxError, TokenError, TypeError) as error:
        raise InputError(
            f"{name} is damaged, or holds Python objects. Save it as an array of numbers."
        ) from error
    if whole:
        limits.check_cells(array.size, name)
    step = max(1, len(array) if whole else limits.BATCH_CELLS // max(1, array[:1].size))
    for start in range(0, max(len(array), 1), step):
        # A fresh mapping lets go of the pages that have been read.
        rows = np.array(np.atleast_1d(np.load(path, mmap_mode="r"))[start : start + step])
        yield frame_table(rows, name, start + 1)


def _is_wide(array: np.ndarray) -> bool:
    return array.dtype.kind == "f" and array.ndim == 2 and len(array) > 0 and array.shape[1] >= _WIDE


def _as_arrow(data: Any) -> Any:
    """Return a pyarrow table of any frame that Narwhals knows or that speaks Arrow, or else None."""
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not (hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema")):
        return None
    import pyarrow as pa

    return pa.table(frame)


def _from_python(data: Any) -> pl.DataFrame:
    if not isinstance(data, Mapping):
        if not all(isinstance(row, Mapping) for row in data):
            raise InputError("These rows do not make a table: only some of them are dictionaries.")
        data = {key: [row.get(key) for row in data] for key in dict.fromkeys(k for row in data for k in row)}
    try:
        return pl.DataFrame({key: _given_column(cells) for key, cells in data.items()}, strict=False)
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise InputError(f"These columns do not make a table: {error}") from error


def _given_column(cells: Any) -> Any:
    """Convert the columns whose mask, order, digits or vectors polars would lose. It reads the rest."""
    if hasattr(cells, "iloc") and cells.ndim == 1 and cells.dtype.name in ("category", "object"):
        return _from_pandas(cells)
    if hasattr(cells, "categories"):
        return _from_categorical(cells)
    if isinstance(cells, np.ma.MaskedArray) or (isinstance(cells, np.ndarray) and cells.dtype == object):
        return _from_numpy(cells)
    if not isinstance(cells, list | tuple):
        _check_items([cells], "the table")
        return cells
    kinds = set(map(type, cells))
    if not {Decimal, dict, *_SEQUENCES}.isdisjoint(kinds) or (int in kinds and _has_long_integers(cells)):
        return _from_objects(list(cells))
    return _missing_as_none(cells) if len(kinds) > 1 else cells


def _missing_as_none(cells: Iterable[Any]) -> list[Any]:
    """Beside a NaN, long integers would become floats, and beside pandas' NA mere objects."""
    return [
        None if type(c).__name__ in _MISSING_TYPES or (isinstance(c, float | Decimal) and c != c) else c
        for c in cells
    ]


def _from_array(data: Any, name: str) -> tuple[list[Any], list[pl.Series]]:
    if isinstance(data, list | tuple):
        _check_items(data[:1], name)
        data = [row.tolist() if isinstance(row, np.ma.MaskedArray) else row for row in data]
    elif not (hasattr(type(data), "__array__") or isinstance(data, Sequence)):
        raise _no_table(data, name)
    elif len(shape := getattr(data, "shape", ())) > 2:  # It may be far too large to load.
        raise InputError(
            f"Expected rows and columns, but {name} is a {type(data).__name__} of shape {shape}."
        )
    array = (
        data
        if np.ma.isMaskedArray(data)
        else np.asarray(data, object if isinstance(data, list | tuple) else None)
    )
    if array.dtype.names and array.ndim == 1:
        return list(array.dtype.names), [_from_numpy(array[field]) for field in array.dtype.names]
    if array.ndim not in (1, 2):
        raise InputError(f"Expected rows and columns, but {name} is an array of shape {array.shape}.")
    array = array[:, None] if array.ndim == 1 else array
    limits.check_columns(array.shape[1], name)
    return [None] * array.shape[1], [_from_numpy(column) for column in array.T]


def _check_items(items: Iterable[Any], name: str) -> None:
    """NumPy and polars would take apart whatever has items, and their items in turn, perhaps without end."""
    for item in items:
        has_items = hasattr(type(item), "__getitem__") and not isinstance(item, Sequence | Mapping)
        if has_items and not any(hasattr(item, way) for way in ("__array__", "__arrow_c_stream__")):
            raise _no_table(item, f"an item of {name}")


def _no_table(data: Any, name: str) -> InputError:
    ways = (way for way in ("to_df", "to_dataframe", "to_pandas", "toPandas") if hasattr(type(data), way))
    advice = f" Give its .{way}()." if (way := next(ways, None)) else ""
    return InputError(
        f"Expected a path, a data frame or an array of rows and columns, but {name} is of type "
        f"{type(data).__name__}.{advice}"
    )


def _from_numpy(values: np.ndarray) -> pl.Series:
    kind = values.dtype.kind
    if isinstance(values, np.ma.MaskedArray):
        if values.ndim > 1 or kind == "O":
            return _from_objects(values.tolist())
        return _from_numpy(values.data.copy()).scatter(np.flatnonzero(values.mask), None)
    if values.ndim == 1 and kind in "biuf":
        wide = {"f": np.float64, "i": np.int64, "u": np.uint64, "b": np.bool_}[kind]
        return pl.Series(np.ascontiguousarray(values, dtype=wide), nan_to_null=True)
    if values.ndim == 1 and kind in "mM":
        coarse = values.astype(f"{kind}8[us]")
        has_nanoseconds = values.dtype == f"{kind}8[ns]" and not np.array_equal(
            values, coarse, equal_nan=True
        )
        return pl.Series(np.ascontiguousarray(values) if has_nanoseconds else coarse)
    if kind == "c":
        raise InputError("Complex numbers cannot be clustered. Give their two parts as two columns.")
    return _from_objects((np.char.decode(values, errors="replace") if kind == "S" else values).tolist())


def _from_objects(cells: list[Any]) -> pl.Series:
    """Return numbers as numbers with all their digits, sequences as lists, and anything else as text."""
    if all(cell is None or isinstance(cell, float) for cell in cells):
        return pl.Series(cells, dtype=pl.Float64)
    if not {Decimal, dict, *_SEQUENCES}.isdisjoint(map(type, cells)) or _has_long_integers(cells):
        cells = _missing_as_none(cells)
        if any(isinstance(cell, np.ndarray) for cell in cells):  # As text, a long array would be cut short.
            cells = [
                None if isinstance(c, str) and c.strip().lower() in MISSING_AMONG_VALUES else c for c in cells
            ]
        present = [cell for cell in cells if cell is not None]
        if all(map(_is_integer, present)):
            for dtype, low, high in ((pl.Int64, -(2**63), 2**63), (pl.UInt64, 0, 2**64)):
                if low <= min(present, default=0) and max(present, default=0) < high:
                    return pl.Series([None if cell is None else int(cell) for cell in cells], dtype=dtype)
        if all(isinstance(cell, Decimal | float) or _is_integer(cell) for cell in present):
            return from_decimals([None if cell is None else Decimal(str(cell)) for cell in cells])
        if (
            all(isinstance(cell, _SEQUENCES) for cell in present)
            and (lists := _from_lists(cells)) is not None
        ):
            return lists
    return pl.Series([None if cell is None else _as_text(cell) for cell in cells], dtype=pl.String)


def _as_text(cell: Any) -> str:
    """A dictionary is written as JSON, from which its members can be read."""
    if isinstance(cell, dict):
        with suppress(TypeError, ValueError):
            return json.dumps(cell, ensure_ascii=False, default=_as_json)
    return str(cell)


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _is_integer(cell: Any) -> bool:
    return type(cell) is int or isinstance(cell, np.integer)


def _has_long_integers(cells: Iterable[Any]) -> bool:
    """Whether any is too long for a float to hold."""
    return any(abs(int(cell)) > 2**53 for cell in cells if _is_integer(cell))


def from_decimals(cells: list[Decimal | None]) -> pl.Series:
    """Keep every digit, if one number of decimal places suits them all."""
    present = [cell for cell in cells if cell is not None]
    if present and all(cell.is_finite() for cell in present):
        scale = max(0, -min(int(cell.as_tuple().exponent) for cell in present))
        if max(0, *(cell.adjusted() + 1 for cell in present)) + scale <= _DECIMAL_DIGITS:
            text = pl.Series([None if cell is None else f"{cell:f}" for cell in cells])
            return text.cast(pl.Decimal(_DECIMAL_DIGITS, scale))
    return pl.Series([None if cell is None else float(cell) for cell in cells], dtype=pl.Float64)


def _from_lists(cells: list[Any]) -> pl.Series | None:
    """Return None for lists that no one type holds."""
    present = [cell for cell in cells if cell is not None]
    are_vectors = all(isinstance(c, np.ndarray) and c.dtype.kind in "iuf" and c.ndim == 1 for c in present)
    if are_vectors and len({len(cell) for cell in present}) == 1 and len(present[0]):
        filled = pl.Series([cell is not None for cell in cells])
        return pl.Series(np.stack(present)).arr.to_list().gather(filled.cum_sum().set(~filled, None) - 1)
    cells = [sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell for cell in cells]
    cells = [
        np.atleast_1d(cell).tolist() if isinstance(cell, np.ndarray) else None if cell is None else list(cell)
        for cell in cells
    ]
    kinds = {type(item) for cell in cells if cell for item in cell if item is not None}
    inner: type[pl.DataType] | None = None
    if all(issubclass(kind, int | float | np.number) for kind in kinds):
        inner = pl.Int64 if all(issubclass(kind, int | np.integer) for kind in kinds) else pl.Float64
    elif all(issubclass(kind, str) for kind in kinds):
        inner = pl.String
    try:
        return pl.Series(cells, dtype=pl.List(inner) if inner else None)
    except (pl.exceptions.PolarsError, TypeError, ValueError, OverflowError):
        return None


def _from_categorical(categorical: Any) -> pl.Series:
    """An ordered Categorical, and only that, becomes an Enum."""
    levels = pl.Series([str(level) for level in categorical.categories.astype(str)], dtype=pl.String)
    cells = levels.gather(pl.Series(categorical.codes).cast(pl.UInt32, strict=False))
    return cells.cast(pl.Enum(levels.unique(maintain_order=True)) if categorical.ordered else pl.Categorical)


def _from_pandas(column: Any) -> pl.Series:
    """Convert through NumPy, since Arrow refuses a column of mixed objects."""
    if hasattr(column.dtype, "pyarrow_dtype") and re.match(r"date|struct", column.dtype.name):
        import pyarrow as pa

        return arrow_columns(pa.table({"cells": pa.array(column)}))[0]
    inferred = column.infer_objects()
    if not (column.dtype == object and inferred.dtype.kind == "f" and _has_long_integers(column)):
        column = inferred
    kind, missing = column.dtype.kind, np.flatnonzero(np.asarray(column.isna()))
    if column.dtype.name == "category":
        return _from_categorical(column.array)
    if kind in "biuf":
        dtype = {"b": np.bool_, "i": np.int64, "u": np.uint64, "f": np.float64}[kind]
        return _from_numpy(column.to_numpy(dtype, na_value=dtype(0), copy=True)).scatter(missing, None)
    if kind in "mM":
        exact = f"{kind}8[{'ns' if '[ns' in str(column.dtype) else 'us'}]"
        return _from_numpy(column.to_numpy(exact, na_value=np.array("NaT", exact)[()]))
    values = column.to_numpy(object, copy=True)
    values[missing] = None
    return _from_numpy(values)
