"""The first pass: how to read and scale the columns.

A table in memory is used whole. Of any other there is an even sample, with the extremes that a sample would
miss: the rows that hold each column's least and greatest value, and the first of each of its categories.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from formicary._colony.growing import islands
from formicary._columns.again import prepare_as
from formicary._columns.prepared import ColumnOptions, Prepared, prepare_table
from formicary._files.cells import is_opaque
from formicary._files.rows import joined
from formicary._files.table import Table
from formicary._outcomes.weighing import outcome_weights
from formicary._parts.table import PIECE_BYTES, Parts, draws, taken, united
from formicary._pipeline.model import Model
from formicary._tasks.workers import Workers

# So many rows give a column's mean to 0.3% of its deviation. Long rows get fewer, down to the second figure.
SAMPLE_ROWS, _FEWEST_ROWS = 100_000, 1_000
_MOST_CATEGORIES = 1_000


class _Seen(NamedTuple):
    even: Table
    extremes: Table


def prepare(
    parts: Parts, workers: Workers, options: ColumnOptions, seed: int, earlier: Model | None = None
) -> Prepared:
    """Prepare the sample, which is all of a short table or of one in memory: anew, or as for a model."""
    prepared_from: Callable[..., Prepared] = prepare_table
    if options.outcome is not None and earlier is None:
        options = replace(options, held_out_by=options.key)
        prepared_from = partial(prepare_table, weigh=partial(outcome_weights, seed, workers.n_jobs))
    if earlier is not None:
        options = earlier.record.column_options(options, list(parts.schema))
        prepared_from = partial(
            prepare_as, earlier.encoder, earlier.record.described, earlier.record.own_reading
        )
    if parts.held is not None:
        return prepared_from(parts.held, options, None, pilot=islands)
    size = int(np.clip(PIECE_BYTES // parts.row_bytes, _FEWEST_ROWS, SAMPLE_ROWS))
    room = size // 10  # So many extremes do not skew the sample.
    plan = size / parts.n_rows, room, seed
    seen = workers.fold(_survey, partial(_merged, room), parts.pieces, plan, "Surveying the columns")
    sample = replace(united(*seen), notes=parts.notes, origins=parts.origins)
    return prepared_from(sample, options, parts.n_rows, pilot=islands)


def _survey(table: Table, plan: tuple[float, int, int]) -> _Seen:
    rate, room, seed = plan
    return _Seen(taken(table, np.flatnonzero(draws(table, seed) < rate)), _extremes(table, room))


def _merged(room: int, first: _Seen, second: _Seen) -> _Seen:
    return _Seen(joined([first.even, second.even]), _extremes(united(first.extremes, second.extremes), room))


def _extremes(table: Table, room: int) -> Table:
    """The extremes among two pieces' extremes are those of the two pieces together."""
    columns = [table.column(name) for name in table.cells.columns[: room // 2]]
    texts = [each.cast(pl.String) for each in columns if each.dtype in (pl.String, pl.Categorical, pl.Enum)]
    found = []
    for column in columns:
        if not (is_opaque(column) or column.dtype in (pl.Null, pl.Categorical, pl.Enum)):
            found += [column.arg_min(), column.arg_max()]
    for column in texts:
        firsts = column.arg_unique()
        ranked = firsts.gather(column.gather(firsts).arg_sort(nulls_last=True))
        found += ranked.head(int(np.clip(room // len(texts), 2, _MOST_CATEGORIES))).to_list()
    return taken(table, np.unique(np.array([each for each in found if each is not None], dtype=np.int64)))
