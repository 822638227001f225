"""Neighbour search where a tree does not help: many columns, or sparse rows.

A matrix product gives rough distances, with a known bound on their rounding. Every row that could be
among the nearest is then measured again, cell by cell, so the answer is exact whatever the batch.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse

from formicary._core.compiled import compiled
from formicary._core.threads import blocks
from formicary._geometry.rows import Matrix, distances_between, squared_lengths

# Distances held at once by one thread.
_TABLE_CELLS = 2**18
# A product of fewer rows than this runs far below BLAS's speed.
_FEWEST_QUERIES = 64
_ROWS_A_PIVOT, _MOST_PIVOTS = 200, 100


class FullScan:
    """Holds each query against every row."""

    def __init__(self, rows: Matrix, power: int) -> None:
        self._rows, self._power = rows, power
        if scipy.sparse.issparse(rows):
            self._columns, self._squares = rows.T.tocsr(), squared_lengths(rows)

    def nearest(self, queries: Matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
        indices, distances = _empty_answer(queries.shape[0], k)
        for part in blocks(queries.shape[0], max(_FEWEST_QUERIES, _TABLE_CELLS // self._rows.shape[0])):
            batch = queries[part]
            asking, offered = self._shortlist(batch, k)
            exact = _measure(batch, self._rows, asking, offered, self._power)
            _keep_nearest(asking + part.start, offered, exact, indices, distances)
        return indices, distances ** (1 / self._power)

    def _shortlist(self, queries: Matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
        rounding = _rounding(np.float64, queries.shape[1])
        if self._power == 1:
            table = distances_between(self._rows, queries, "manhattan")
            return _pairs_within(table, _at_least_kth(table, k) * (1 + 4 * rounding))
        table = (-2 * queries @ self._columns).toarray().T.copy()
        table += (1 - rounding) * self._squares[:, None]
        return _contenders(table, squared_lengths(queries), k, rounding)


class PivotScan:
    """Dense Euclidean search that skips the rows which the triangle inequality rules out.

    A query at distance d from a pivot that has k rows within r finds its k nearest within `2 d + r` of it.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self._rows = rows
        self._pivots = rows[_ROWS_A_PIVOT // 2 :: _ROWS_A_PIVOT] if len(rows) > _ROWS_A_PIVOT else rows[:1]
        self._pivots = self._pivots[:: 1 + len(self._pivots) // _MOST_PIVOTS]
        self._centre = np.median(self._pivots, axis=0)
        self._everything = _Block(rows, np.arange(len(rows)), self._centre)
        rough, slack = self._from_pivots(rows)
        self._at_least = np.sqrt(np.maximum(rough - slack, 0)).T.copy()
        self._at_most = np.sqrt(rough + slack).T.copy()
        self._reaches: dict[int, np.ndarray] = {}

    def nearest(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        indices, distances = _empty_answer(len(queries), k)
        for members, block in self._plan(queries, k):
            for part in blocks(len(members), max(_FEWEST_QUERIES, _TABLE_CELLS // len(block.offered))):
                asking = members[part]
                places, offered = block.shortlist(queries[asking], k)
                exact = _measure(queries, self._rows, asking[places], offered, 2)
                _keep_nearest(asking[places], offered, exact, indices, distances)
        return indices, np.sqrt(distances)

    def _plan(self, queries: np.ndarray, k: int) -> Iterator[tuple[np.ndarray, "_Block"]]:
        """Yield groups of queries, each with the rows that it must be held against."""
        if k not in self._reaches:
            self._reaches[k] = np.partition(self._at_most, k - 1, axis=1)[:, k - 1]
        squares = np.add(*self._from_pivots(queries))
        homes = squares.argmin(axis=1)
        reaches = 2 * np.sqrt(squares[np.arange(len(queries)), homes]) + self._reaches[k][homes]
        planned = np.zeros(len(queries), bool)
        for home in np.unique(homes):
            members = np.flatnonzero(homes == home)
            # A few strays would widen the search for all.
            members = members[reaches[members] <= 1.5 * np.median(reaches[members])]
            offered = np.flatnonzero(self._at_least[home] <= reaches[members].max())
            if len(members) >= _FEWEST_QUERIES // 4 and len(offered) <= len(self._rows) // 2:
                planned[members] = True
                yield members, _Block(self._rows[offered], offered, self._pivots[home])
        yield np.flatnonzero(~planned), self._everything

    def _from_pivots(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rough squared distances, and the most by which each is off."""
        queries, pivots = queries - self._centre, self._pivots - self._centre
        sizes = squared_lengths(queries)[:, None] + squared_lengths(pivots)
        rough = queries @ (-2 * pivots.T)
        rough += sizes
        sizes *= _rounding(np.float64, queries.shape[1])
        return rough, sizes


class _Block:
    """Some of the rows, moved to a centre near them so that single precision tells them apart."""

    def __init__(self, rows: np.ndarray, offered: np.ndarray, centre: np.ndarray) -> None:
        self.offered, self._centre, self._rows = offered, centre, rows - centre
        self._squares = squared_lengths(self._rows)
        self._single = self._factors(np.float32) if 1e-20 < self._squares.max() < 1e30 else None

    def shortlist(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        queries = queries - self._centre
        query_squares = squared_lengths(queries)
        rows = self._single if query_squares.max() < 1e30 else None
        rows = self._factors(np.float64) if rows is None else rows
        table = rows @ _beside(-2 * queries, 1, rows.dtype.type).T
        asking, places = _contenders(table, query_squares, k, _rounding(rows.dtype.type, len(self._centre)))
        return asking, self.offered[places]

    def _factors(self, kind: type) -> np.ndarray:
        """The rows with their squared lengths beside them, so that one product adds those in."""
        return _beside(self._rows, (1 - _rounding(kind, len(self._centre))) * self._squares, kind)


def _beside(rows: np.ndarray, column: np.ndarray | float, kind: type) -> np.ndarray:
    wider: np.ndarray = np.empty((len(rows), rows.shape[1] + 1), kind)
    wider[:, :-1], wider[:, -1] = rows, column
    return wider


def _rounding(kind: type, n_columns: int) -> float:
    """The most by which a rough squared distance is off, as a share of its two rows' squared lengths."""
    return min(float(np.finfo(kind).eps) * (n_columns + 8), 0.125)


def _contenders(
    table: np.ndarray, query_squares: np.ndarray, k: int, rounding: float
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that may be among the nearest. `table + (1 - rounding) |query|^2` are lower bounds.

    A row at distance d is no longer than `|query| + d`, which turns the k-th lower bound into an upper one.
    """
    shift = (1 - rounding) * query_squares
    kth = np.maximum(_at_least_kth(table, k) + shift, 0)
    ceiling = (kth + 8 * rounding * query_squares) / (1 - 5 * rounding) + 1e6 * np.finfo(table.dtype).tiny
    return _pairs_within(table, (ceiling - shift).astype(table.dtype))


def _at_least_kth(table: np.ndarray, k: int) -> np.ndarray:
    """For each column, its k-th smallest value or a little more: the k-th of some buckets' minima."""
    if k == 1:
        return table.min(axis=0)
    buckets = min(len(table), 4 * k + 8)
    minima = table[: len(table) // buckets * buckets].reshape(-1, buckets, table.shape[1]).min(axis=0)
    return np.partition(minima.T.copy(), k - 1, axis=1)[:, k - 1]


def _pairs_within(table: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table has a row for each row and a column for each query. Returns queries, then rows."""
    rows, queries = np.divmod(np.flatnonzero(table <= limits), table.shape[1])
    return queries, rows


def _empty_answer(n_queries: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((n_queries, k), np.int32), np.full((n_queries, k), np.inf)


def _measure(
    queries: Matrix, rows: Matrix, asking: np.ndarray, offered: np.ndarray, power: int
) -> np.ndarray:
    """Each pair's sum of `|difference| ** power`, added in the order of the columns."""
    exact = np.empty(len(asking))
    if not scipy.sparse.issparse(rows):
        _measure_dense(queries, rows, asking, offered, power, exact)
        return exact
    cells_a_pair = 1 + queries.nnz // queries.shape[0] + rows.nnz // rows.shape[0]
    for part in blocks(len(asking), max(1, _TABLE_CELLS // cells_a_pair)):
        terms = abs(queries[asking[part]] - rows[offered[part]]).power(power)
        owners = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
        exact[part] = np.bincount(owners, terms.data, terms.shape[0])
    return exact


@compiled
def _measure_dense(
    queries: np.ndarray,
    rows: np.ndarray,
    asking: np.ndarray,
    offered: np.ndarray,
    power: int,
    out: np.ndarray,
) -> None:
    for pair in range(len(asking)):
        total = 0.0
        for column in range(rows.shape[1]):
            difference = queries[asking[pair], column] - rows[offered[pair], column]
            total += difference * difference if power == 2 else abs(difference)
        out[pair] = total


@compiled
def _keep_nearest(
    asking: np.ndarray, offered: np.ndarray, exact: np.ndarray, indices: np.ndarray, distances: np.ndarray
) -> None:
    """Insert each pair in its query's sorted list. Of two rows at one distance the earlier stays first."""
    for pair in range(len(asking)):
        query, place = asking[pair], indices.shape[1] - 1
        if exact[pair] >= distances[query, place]:
            continue
        while place > 0 and distances[query, place - 1] > exact[pair]:
            indices[query, place] = indices[query, place - 1]
            distances[query, place] = distances[query, place - 1]
            place -= 1
        indices[query, place] = offered[pair]
        distances[query, place] = exact[pair]
