"""Dask arrays and frames, sampled and placed chunk by chunk so that no process holds them whole."""

from collections.abc import Callable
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


def is_chunked(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def as_row_chunks(X: Any) -> Any:
    """Return a Dask array whose chunks hold whole rows, in known numbers."""
    X = X.to_dask_array(lengths=True) if hasattr(X, "to_dask_array") else X
    if X.ndim != 2:
        raise InputError(f"Expected a table of rows and columns, but the Dask array has {X.ndim} dimensions.")
    X = X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X
    return X if X.numblocks[1] == 1 else X.rechunk({0: "auto", 1: -1})


def sample_chunks(X: Any, sample_weight: Any, check: Callable[[Any], Matrix], seed: int) -> Sample:
    import dask.array

    size = int(np.clip(_SAMPLE_CELLS // max(1, X.shape[1]), 2 * ALL_ROWS, SCOUTS))
    weights = dask.array.broadcast_to(1.0 if sample_weight is None else sample_weight, X.shape[:1])
    pairs = zip(X.to_delayed().ravel(), weights.rechunk(X.chunks[:1]).to_delayed(), strict=True)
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


def _weighted(check: Callable[[Any], Matrix], rows: Any, weights: np.ndarray) -> list[tuple[Matrix, Any]]:
    return [(check(rows), checked_weights(weights, len(weights)))] if weights.any() else []
