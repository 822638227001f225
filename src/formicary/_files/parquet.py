"""Parquet files, with the types and the index that their writers meant."""

import errno
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.arrow import enum_of, held_type, is_ordered_text, without_extension
from formicary._files.frames import frame_table
from formicary._files.table import Table, distinct_names


def scan_parquet(path: Path) -> pl.LazyFrame:
    """Scan one file, with every column in a type that polars can work with. Use it `reading_parquet`."""
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    with path.open("rb") as opened:
        try:
            file = pq.ParquetFile(opened)
        except pa.ArrowNotImplementedError:  # A type of polars' own, such as Int128.
            return scan
        stored = file.schema_arrow
        held = pa.schema([field.with_type(held_type(field.type)) for field in stored])
        if any(file.schema.column(leaf).physical_type == "INT96" for leaf in range(len(file.schema))):
            scan = _with_far_times(path, scan, opened)
        if held != stored:
            import pyarrow.dataset

            scan = pl.scan_pyarrow_dataset(pyarrow.dataset.dataset(path, held))
        mends = []
        for place, (field, dtype) in enumerate(zip(stored, scan.collect_schema().dtypes(), strict=True)):
            if isinstance(dtype, pl.BaseExtension):
                plain = without_extension(pl.DataFrame(schema={"cells": dtype}).to_series()).dtype
                mends.append(pl.nth(place).map_batches(without_extension, plain, is_elementwise=True))
            elif is_ordered_text(field.type) and dtype != pl.Enum:
                levels = enum_of(batch.column(0) for batch in file.iter_batches(columns=[field.name]))
                mends.append(pl.nth(place).cast(pl.String).cast(levels))
    return scan.with_columns(mends)


def _with_far_times(path: Path, scan: pl.LazyFrame, opened: IO[bytes]) -> pl.LazyFrame:
    """Read Spark's INT96 times in microseconds, as it holds them. Nanoseconds end in the year 2262."""
    fine, coarse = (pq.ParquetFile(opened, coerce_int96_timestamp_unit=u).schema_arrow for u in ("ns", "us"))
    times = pa.schema([new for old, new in zip(fine, coarse, strict=True) if old != new])
    schema = scan.collect_schema() | pl.DataFrame(times.empty_table()).schema
    return pl.scan_parquet(path, glob=False, hive_partitioning=False, schema=schema)


def saved_index(path: Path) -> frozenset[str]:
    """Name the columns that pandas made of a frame's index, as `Table` names them."""
    with path.open("rb") as file:
        index = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get("index_columns", [])
    return frozenset(distinct_names(name for name in index if isinstance(name, str)))


def blank_columns(path: Path) -> list[str]:
    """Name the plain columns in which the file's own statistics count no value."""
    try:
        with path.open("rb") as file:
            footer = pq.read_metadata(file)
    except pa.ArrowNotImplementedError:
        return []
    groups = [footer.row_group(each) for each in range(footer.num_row_groups)]
    return [
        footer.schema.column(leaf).path
        for leaf in range(footer.num_columns)
        if all(
            getattr(group.column(leaf).statistics, "null_count", None) == group.num_rows for group in groups
        )
    ]


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    """Turn what polars and pyarrow raise on a damaged file into a message."""
    try:
        yield
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        pa.ArrowException,
        OSError,
        ValueError,
    ) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        raise InputError(f"{name} is a damaged or incomplete Parquet file.") from error


def parquet_batches(path: Path, name: str, whole: bool) -> Iterator[Table]:
    with reading_parquet(name):
        scan, index = scan_parquet(path), saved_index(path)
        width = len(scan.collect_schema())
        limits.check_columns(width, name)
        height = scan.select(pl.len()).collect().item()
        if whole:
            limits.check_cells(height * width, name)
        step = max(1, height if whole else 4 * limits.BATCH_CELLS // max(width, 1))
        for start in range(0, max(height, 1), step):
            yield replace(frame_table(scan.slice(start, step).collect(), name, start + 1), saved_index=index)
