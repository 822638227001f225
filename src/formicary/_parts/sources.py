"""The one choice of how a source is read: whole, or in parts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import polars as pl

from formicary._core.errors import InputError
from formicary._core.forks import check_not_forked
from formicary._core.options import option
from formicary._core.places import is_folder, is_place, name_of, place_of
from formicary._files.reading import read_batches, read_table, refuse_query
from formicary._files.table import ReadOptions, Table
from formicary._parts.schemas import Schema, common_schema
from formicary._parts.table import Parts, bytes_per_row, part_cells, piece_table
from formicary._tasks.chunks import is_chunked, partitions
from formicary._tasks.workers import OnDask, Piece, Workers

_NAME = "the table"


def comes_in_parts(source: object, scheduler: object) -> bool:
    """Whether it is a folder, a Dask collection, or a path for a scheduler's workers to read."""
    check_not_forked()
    if is_place(source) and str(source) != "-":
        return is_folder(place_of(source)) or scheduler is not None
    if scheduler is not None and not is_chunked(source):
        raise InputError(f"{option('scheduler')} is for a folder of Parquet parts, or a Dask array or frame.")
    return is_chunked(source)


def parts_of(source: Any, reading: ReadOptions, workers: Workers) -> Parts:
    """Open any source for these workers. Only one that does not come in parts is read now."""
    if isinstance(workers, OnDask) and is_chunked(source):
        refuse_query(reading, _NAME)
        return collection_parts(source, workers)
    if not (isinstance(workers, OnDask) or comes_in_parts(source, None)):
        return Parts.of(read_table(source, reading))
    from formicary._parts.folder import folder_parts  # It loads pyarrow.

    refuse_query(reading, name_of(source))
    parts = folder_parts(source)
    workers.check_access(parts.files[0])
    return parts


def batches_of(source: Any, reading: ReadOptions) -> Iterator[Table]:
    """Read any source in this process, a batch or a piece at a time."""
    if not comes_in_parts(source, None):
        yield from read_batches(source, reading)
        return
    parts = parts_of(source, reading, OnDask(None))
    for load, inputs in parts.pieces:
        yield replace(load(*(each.compute() for each in inputs)), notes=parts.notes)


def collection_parts(collection: Any, workers: OnDask) -> Parts:
    """Each partition with rows is a piece. They are computed once here, for their lengths and types."""
    contents = partitions(collection)
    shapes = workers.map(_shape, contents, "Counting the rows")
    filled = [place for place, (height, _, _) in enumerate(shapes) if height]
    if not filled:
        raise InputError(f"There are no rows of data in {_NAME}.")
    schema = common_schema({f"partition {place}": shapes[place][1] for place in filled})
    spans = [slice(*ends) for ends in pairwise(accumulate((shapes[at][0] for at in filled), initial=0))]
    pieces = [
        Piece(partial(piece_table, _NAME, schema, span, [f"partition {place}"]), (contents[place],))
        for place, span in zip(filled, spans, strict=True)
    ]
    return Parts(_NAME, schema, spans, pieces, max(each[2] for each in shapes))


def _shape(partition: Any) -> tuple[int, Schema, int]:
    """A column with no value in this partition says nothing of its type."""
    cells = part_cells(partition)
    schema = {each.name: each.dtype if each.null_count() < len(each) else pl.Null for each in cells}
    return cells.height, schema, bytes_per_row(cells)
