"""The one adapter to Dask's arrays and frames: cut into pieces, sampled, and answered lazily."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from formicary._core.errors import InputError
from formicary._geometry.cover import ALL_ROWS, SCOUTS
from formicary._geometry.rows import Matrix, checked_weights
from formicary._geometry.sampling import Sample
from formicary._tasks.sampling import Sampler
from formicary._tasks.workers import OnDask, Piece

# A sample travels between workers, so a wide table gets fewer scouts: 128 MB of them.
_SAMPLE_CELLS = 2**24


def is_chunked(source: Any) -> bool:
    """Whether it is a Dask array, frame or series."""
    return hasattr(source, "__dask_graph__") and hasattr(source, "to_delayed") and hasattr(source, "ndim")


def partitions(collection: Any) -> list[Any]:
    """Return its runs of whole rows, delayed."""
    if not hasattr(collection, "chunks"):
        return list(collection.to_delayed())
    return list(_in_whole_rows(collection, (1, 2)).to_delayed().ravel())


def as_row_chunks(X: Any) -> Any:
    """Return a Dask array whose chunks hold whole rows, in known numbers."""
    X = X.to_dask_array(lengths=True) if hasattr(X, "to_dask_array") else X
    return _in_whole_rows(X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X, (2,))


def _in_whole_rows(X: Any, dimensions: tuple[int, ...]) -> Any:
    if X.ndim not in dimensions:
        raise InputError(
            f"Expected rows and columns, but the Dask array of shape {X.shape} has {X.ndim} dimensions."
        )
    if X.ndim == 1 or X.numblocks[1] == 1:
        return X
    return X.rechunk({1: -1} if np.isnan(X.shape[0]) else {0: "auto", 1: -1})


def sample_chunks(X: Any, sample_weight: Any, check: Callable[[Any], Matrix], seed: int) -> Sample:
    import dask.array

    size = int(np.clip(_SAMPLE_CELLS // max(1, X.shape[1]), 2 * ALL_ROWS, SCOUTS))
    weights = dask.array.broadcast_to(1.0 if sample_weight is None else sample_weight, X.shape[:1])
    pairs = zip(partitions(X), weights.rechunk(X.chunks[:1]).to_delayed(), strict=True)
    pieces = [Piece(partial(_weighted, check), pair) for pair in pairs]
    sample = Sampler(iter, size, seed).run(OnDask(None), pieces)
    if sample is None:
        raise InputError("The Dask array has no rows with a weight above zero.")
    return sample


def map_chunks(answer: Callable[[Any], np.ndarray], X: Any, dtype: type, width: int | None = None) -> Any:
    """Return a lazy array with `answer`'s value, or its `width` values, for each row."""
    import dask

    def each(rows: Any, answer: Callable[[Any], np.ndarray]) -> np.ndarray:
        return answer(rows) if rows.shape[0] else np.empty((0, width) if width else 0, dtype)

    X, shared = as_row_chunks(X), dask.delayed(answer, traverse=False)
    if width is None:
        return X.map_blocks(each, shared, drop_axis=1, meta=np.empty(0, dtype))
    return X.map_blocks(each, shared, chunks=(X.chunks[0], (width,)), meta=np.empty((0, 0), dtype))


def lazy_arrays(tasks: Sequence[Any], spans: Sequence[slice], dtypes: Sequence[type]) -> list[Any]:
    """Join tasks that each give a tuple of arrays for a span of rows, as a Dask array for each member."""
    import dask.array as da

    pairs = list(zip(tasks, spans, strict=True))
    return [
        da.concatenate([da.from_delayed(task[at], (span.stop - span.start,), dtype) for task, span in pairs])
        for at, dtype in enumerate(dtypes)
    ]


def lazy_frame(tasks: Sequence[Any], spans: Sequence[slice], empty: Any) -> Any:
    """Join tasks that each give a pandas frame like `empty`, indexed by the positions in its span."""
    import dask.dataframe as dd

    divisions = (*(span.start for span in spans), spans[-1].stop - 1)
    return dd.from_delayed(list(tasks), empty, divisions, verify_meta=False)


def _weighted(check: Callable[[Any], Matrix], rows: Any, weights: np.ndarray) -> list[tuple[Matrix, Any]]:
    return [(check(rows), checked_weights(weights, len(weights)))] if weights.any() else []
