"""A table as pieces that can be loaded one at a time, in any process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._core.places import Place
from formicary._files.frames import frame_table
from formicary._files.nested import with_typed_members
from formicary._files.table import Table
from formicary._parts.schemas import Schema, conformed
from formicary._tasks.workers import Piece

# What one task loads, and what it turns into numbers at a time. A worker needs about ten times as much.
PIECE_BYTES = 2**25


@dataclass(frozen=True)
class Parts:
    """A whole table: its `pieces` in order, each of which loads as a `Table` of the rows in its span.

    `held` is the table itself, if it is one piece in memory. Otherwise `row_bytes` is what a row takes,
    `files` are the Parquet files behind it, if any, and `origins` as in a `Table`.
    """

    name: str
    schema: Schema
    spans: Sequence[slice]
    pieces: Sequence[Piece]
    row_bytes: int = 0
    files: Sequence[Place] = ()
    origins: Mapping[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    held: Table | None = None

    @classmethod
    def of(cls, table: Table) -> Self:
        """Return a table in memory as a table of one part."""
        spans, pieces = [slice(0, len(table.rows))], [Piece(partial(replace, table))]
        return cls(table.name, table.schema, spans, pieces, held=table)

    @property
    def n_rows(self) -> int:
        return self.spans[-1].stop

    @property
    def is_lazy(self) -> bool:
        """Whether the pieces are the partitions of a Dask collection."""
        return bool(self.pieces[0].inputs)


def part_cells(frame: Any) -> pl.DataFrame:
    """Return a part's cells, with the members of its typed records."""
    return with_typed_members(frame_table(frame)).cells


def piece_table(name: str, schema: Schema, span: slice, parts: Sequence[str], *frames: Any) -> Table:
    """Join the frames or arrays that hold a span's rows, one from each named part, as the whole table's."""
    given = zip(parts, frames, strict=True)
    cells = pl.concat(conformed(part_cells(frame), schema, part) for part, frame in given)
    if cells.height != span.stop - span.start:
        raise InputError(f"The rows of {name} changed while it was being clustered.")
    return Table(name, cells, np.arange(span.start + 1, span.stop + 1))


def draws(table: Table, seed: int) -> np.ndarray:
    """A number from 0 to 1 for each row of a piece, from one random stream, however the table is cut."""
    stream = np.random.PCG64(seed).advance(int(table.rows[0]))
    return np.random.Generator(stream).random(len(table.rows))


def taken(table: Table, positions: np.ndarray) -> Table:
    """Return these rows, sharing no memory with the others."""
    cells = table.cells[positions]
    # Picked text still points into the old buffers.
    if not all(dtype.is_numeric() for dtype in cells.dtypes):
        cells = pl.DataFrame.deserialize(cells.serialize())
    return replace(table, cells=cells, rows=table.rows[positions])


def united(first: Table, second: Table) -> Table:
    """Return the rows of both, once each and in the table's order."""
    rows, positions = np.unique(np.r_[first.rows, second.rows], return_index=True)
    return replace(first, cells=pl.concat([first.cells, second.cells])[positions], rows=rows)


def bytes_per_row(cells: pl.DataFrame) -> int:
    """What a row takes in memory, counting at least a float64 for each cell."""
    return max(8 * cells.width, int(cells.estimated_size()) // max(1, cells.height), 1)
