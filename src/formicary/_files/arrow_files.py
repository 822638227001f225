"""Arrow's own files and streams, which are also called Feather."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from formicary._core.errors import InputError
from formicary._files import limits
from formicary._files.frames import frame_table
from formicary._files.table import Table, distinct_names


def arrow_batches(path: Path, name: str, whole: bool) -> Iterator[Table]:
    try:
        first = 1
        for table in _tables(path, name, whole):
            table.validate(full=True)
            index = (table.schema.pandas_metadata or {}).get("index_columns", [])
            saved = frozenset(distinct_names(each for each in index if isinstance(each, str)))
            yield replace(frame_table(table, name, first), saved_index=saved)
            first += len(table)
    except InputError:
        raise
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged or incomplete Arrow file, or holds a rare type.") from error


def _tables(path: Path, name: str, whole: bool) -> Iterator[Any]:
    with path.open("rb") as file:
        is_stream = file.peek(1).startswith(b"\xff")
        reader = pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)
        batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        yield from gathered(batches, name, whole, reader.schema)


def gathered(batches: Iterable[Any], name: str, whole: bool, schema: Any = None) -> Iterator[Any]:
    """Gather Arrow's batches, which may be of a few rows each, into tables. With none, give the `schema`."""
    held, n_cells = list[Any](), 0
    for batch in batches:
        if n_cells > limits.BATCH_CELLS and not whole:
            yield pa.Table.from_batches(held)
            held, n_cells = [], 0
        held.append(batch)
        n_cells += batch.num_rows * batch.num_columns
        limits.check_cells(n_cells * whole, name)
    yield pa.Table.from_batches(held, schema)
