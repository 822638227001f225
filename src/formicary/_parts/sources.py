"""The one choice of how a source is read: whole, or in parts. A Dask collection gets lazy results."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._core.forks import check_not_forked
from formicary._core.places import is_folder, is_place, place_of
from formicary._files.reading import read_batches, read_table
from formicary._files.table import ReadOptions, Table
from formicary._parts.schemas import Schema, common_schema
from formicary._parts.table import Parts, bytes_per_row, part_cells, piece_table
from formicary._tasks.workers import OnDask, Piece, Workers, piece_tasks

_NAME = "the table"


def is_dask_collection(source: object) -> bool:
    """Whether it is a Dask array, frame or series."""
    return hasattr(source, "__dask_graph__") and hasattr(source, "to_delayed") and hasattr(source, "ndim")


def comes_in_parts(source: object, scheduler: object) -> bool:
    """Whether it is a folder, a Dask collection, or a path for a scheduler's workers to read."""
    check_not_forked()
    if is_place(source) and str(source) != "-":
        return is_folder(place_of(source)) or scheduler is not None
    if scheduler is not None and not is_dask_collection(source):
        raise InputError("--scheduler is for a folder of Parquet parts, or a Dask array or frame.")
    return is_dask_collection(source)


def parts_of(source: Any, reading: ReadOptions, workers: Workers) -> Parts:
    """Open any source for these workers. Only one that does not come in parts is read now."""
    if isinstance(workers, OnDask) and is_dask_collection(source):
        return collection_parts(source, workers)
    if not (isinstance(workers, OnDask) or comes_in_parts(source, None)):
        return Parts.of(read_table(source, reading))
    from formicary._parts.folder import folder_parts  # It loads pyarrow.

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
    from dask import delayed

    contents = _partitions(collection)
    shapes = workers.gather([delayed(_shape)(each) for each in contents], "Counting the rows")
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


def lazy_results(parts: Parts, place: Callable[[Table, Any], Any], shared: Any) -> list[Any]:
    """Return the labels, confidence and outlier scores that `place` gives, as three Dask arrays."""
    import dask.array as da

    placed = list(zip(piece_tasks(place, parts.pieces, shared), parts.spans, strict=True))
    return [
        da.concatenate(
            [da.from_delayed(task[field], (span.stop - span.start,), dtype) for task, span in placed]
        )
        for field, dtype in enumerate((np.int64, np.float64, np.float64))
    ]


def lazy_table(
    parts: Parts, label: Callable[[Table, Any], pl.DataFrame], shared: Any, empty: pl.DataFrame
) -> Any:
    """Return `label`'s frames, which have the columns of `empty`, as a Dask frame indexed by position."""
    import dask.dataframe as dd
    from dask import delayed

    starts = [span.start for span in parts.spans]
    frames = list(map(delayed(_as_pandas), piece_tasks(label, parts.pieces, shared), starts))
    return dd.from_delayed(frames, _as_pandas(empty, 0), (*starts, parts.n_rows - 1), verify_meta=False)


def _partitions(collection: Any) -> list[Any]:
    if not hasattr(collection, "chunks"):
        return list(collection.to_delayed())
    if collection.ndim not in (1, 2):
        raise InputError(f"Expected rows and columns, but {_NAME} is an array of shape {collection.shape}.")
    if collection.ndim == 2 and collection.numblocks[1] > 1:
        collection = collection.rechunk({1: -1} if np.isnan(collection.shape[0]) else {0: "auto", 1: -1})
    return list(collection.to_delayed().ravel())


def _shape(partition: Any) -> tuple[int, Schema, int]:
    """A column with no value in this partition says nothing of its type."""
    cells = part_cells(partition)
    schema = {each.name: each.dtype if each.null_count() < len(each) else pl.Null for each in cells}
    return cells.height, schema, bytes_per_row(cells)


def _as_pandas(frame: pl.DataFrame, start: int) -> Any:
    texts = [each.cast(pl.String) if each.dtype == pl.Categorical else each for each in frame]
    converted = pl.DataFrame(texts).to_pandas()
    for each in frame:
        if each.dtype.is_integer() and each.has_nulls():  # As floats, long ids would be rounded.
            converted[each.name] = each.to_pandas(use_pyarrow_extension_array=True).astype(str(each.dtype))
    return converted.set_axis(range(start, start + frame.height))
