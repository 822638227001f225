"""The third pass: every row placed and counted, and a few kept to show the small clusters and outliers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from formicary._columns.prepared import Prepared
from formicary._columns.results import with_results
from formicary._columns.values import ValueReader
from formicary._core.errors import InputError
from formicary._core.labels import Placement, adjusted_rand_index
from formicary._core.options import option
from formicary._core.places import Place
from formicary._files import limits
from formicary._files.pandas_frames import to_partition
from formicary._files.rows import joined
from formicary._files.table import Table, quoted
from formicary._parts.staging import stage_piece
from formicary._parts.table import draws, taken, united
from formicary._pipeline.model import Model, Notes
from formicary._pipeline.result import Result, Run
from formicary._tasks.chunks import lazy_arrays, lazy_frame
from formicary._tasks.workers import Merge, Work, Workers, piece_tasks

LISTED_OUTLIERS = 1_000
_SHOWN_OF_A_CLUSTER = 200
_MOST_PAIRS = 1_000_000
_STAGE = "Labelling the rows"

Pairs = Counter[tuple[Any, int]]


class Labeled(NamedTuple):
    """The rows that describe a clustering, with their placement, and the counts of the whole table.

    `counts` has each cluster's rows and last the outliers; `pairs` has the rows by class and label.
    `numbers` is the final number of each cluster in the pieces that were staged. `fair_outliers` are those
    of a sample that were drawn at random, and not for their scores.
    """

    sample: Prepared
    placement: Placement
    counts: np.ndarray
    pairs: Pairs
    numbers: Sequence[int] = ()
    fair_outliers: np.ndarray | None = None

    @property
    def ari(self) -> float | None:
        if not self.pairs:
            return None
        classes, labels = zip(*self.pairs, strict=True)
        return adjusted_rand_index(np.array(classes, object), labels, list(self.pairs.values()))


class _Plan(NamedTuple):
    """`quotas` are the rows to keep of each cluster, and last of the outliers."""

    model: Model
    quotas: np.ndarray
    truth: str | None
    seed: int
    staging: Place | None


class _Shown(NamedTuple):
    """Rows with their labels. Of each label, those of lowest rank are kept."""

    table: Table
    labels: np.ndarray
    ranks: np.ndarray


class _Tally(NamedTuple):
    counts: np.ndarray
    pairs: Pairs
    shown: _Shown
    drawn: _Shown
    notes: Notes


def label(result: Result, workers: Workers, staging: Place | None = None) -> Labeled:
    """Place every row that the fit has not. Clusters that no edit numbers go by their true sizes, in place.

    With a `staging` folder, the labelled pieces are left in it.
    """
    model, sample = result.model, result.run.prepared
    if not result.run.in_parts:
        labels = result.placed.labels
        pairs = Pairs() if sample.truth is None else _pairs(sample.truth, range(len(labels)), labels)
        return Labeled(sample, result.placed, _counts(labels, 0), pairs)
    tally = tally_parts(result, workers, staging)
    order = np.arange(len(tally.counts) - 1)
    if not (model.edits.steps or model.edits.names):
        order = np.argsort(-tally.counts[:-1], kind="stable")
        model.predictor._renumber(order)
    known = {topic for encoded in model.encode_piece(sample.table) for topic in encoded.notes}
    fresh = [note for topic, note in tally.notes.items() if topic not in known]
    if len((table := united(united(sample.table, tally.shown.table), tally.drawn.table)).rows) > len(
        sample.X
    ):
        sample = sample.for_rows(table)
    placement = model.place(sample.X, sample.missing)
    sample = replace(sample, notes=(*sample.notes, *fresh))
    fair = np.flatnonzero(np.isin(sample.table.rows, tally.drawn.table.rows))
    return Labeled(
        sample, placement, tally.counts[[*order, -1]], tally.pairs, np.argsort(order).tolist(), fair
    )


def tally_parts(result: Result, workers: Workers, staging: Place | None) -> _Tally:
    """Place and count the rows of every piece, under the model's present numbers."""
    run, numbers = result.run, result.model.numbers
    each = np.clip(len(run.prepared.X) // 2 // len(numbers), 3, _SHOWN_OF_A_CLUSTER)
    quotas = np.r_[np.full(max(numbers) + 1, each), LISTED_OUTLIERS]
    truth = next((column.name for column in run.prepared.decisions if column.kind == "truth"), None)
    plan = _Plan(result.model.for_workers(workers.n_jobs), quotas, truth, run.seed, staging)
    return workers.fold(_label, partial(_merged, quotas, truth), run.parts.pieces, plan, _STAGE)


def every_placement(run: Run, model: Model) -> Placement:
    """Place every row again: lazily for a Dask collection."""
    if run.parts.is_lazy:
        tasks = piece_tasks(_placed, run.parts.pieces, model.for_workers(1))
        return Placement(*lazy_arrays(tasks, run.parts.spans, (np.int64, np.float64, np.float64)))
    return _over_parts(run, model, _placed, Placement.chained)


def every_row(run: Run, model: Model) -> Any:
    """Read and place every row again, as one frame: lazily for a Dask collection."""
    parts = run.parts
    if parts.is_lazy:
        empty = to_partition(model.with_results(pl.DataFrame(schema=parts.schema), Placement.empty()), 0)
        return lazy_frame(piece_tasks(_partition, parts.pieces, model.for_workers(1)), parts.spans, empty)
    if parts.n_rows * len(parts.schema) > limits.MAX_CELLS:
        raise InputError(f"{parts.name} is too large for one frame. Call save, and scan labels.parquet.")
    return _over_parts(run, model, _labeled, pl.DataFrame.vstack)


def _over_parts(run: Run, model: Model, work: Work[Any], merge: Merge[Any]) -> Any:
    with run.workers() as workers:
        return workers.fold(work, merge, run.parts.pieces, model.for_workers(workers.n_jobs), _STAGE)


def _placed(table: Table, model: Model) -> Placement:
    return model.place_piece(table)[0]


def _labeled(table: Table, model: Model) -> pl.DataFrame:
    return model.with_results(table.cells, _placed(table, model))


def _partition(table: Table, model: Model) -> Any:
    return to_partition(_labeled(table, model), int(table.rows[0]) - 1)


def _label(table: Table, plan: _Plan) -> _Tally:
    placement, notes = plan.model.place_piece(table)
    labels, pairs = placement.labels, Pairs()
    if plan.staging is not None:
        stage_piece(with_results(table.cells, placement), plan.staging, int(table.rows[0]) - 1)
    if plan.truth is not None:
        classes = ValueReader(table, plan.model.record.own_reading).levels(plan.truth)
        pairs = _pairs(classes.codes, classes.keys, labels)
    lots, flagged = draws(table, plan.seed), np.flatnonzero(labels < 0)
    shown = _Shown(table, labels, np.where(labels < 0, -placement.outlier_scores, lots))
    drawn = _Shown(taken(table, flagged), labels[flagged], lots[flagged])
    kept = _thinned(shown, plan.quotas), _thinned(drawn, plan.quotas)
    return _Tally(_counts(labels, len(plan.quotas)), pairs, *kept, notes)


def _counts(labels: np.ndarray, length: int) -> np.ndarray:
    return np.roll(np.bincount(labels + 1, minlength=length), -1)


def _pairs(codes: np.ndarray, classes: Sequence[Any], labels: np.ndarray) -> Pairs:
    width = int(labels.max()) + 2
    cells = (codes.astype(np.int64) * width + labels + 1)[codes >= 0]
    found = zip(*(each.tolist() for each in np.unique(cells, return_counts=True)), strict=True)
    return Counter({(classes[cell // width], cell % width - 1): count for cell, count in found})


def _thinned(shown: _Shown, quotas: np.ndarray) -> _Shown:
    order = np.lexsort([shown.ranks, shown.labels])
    labels = shown.labels[order]
    kept = np.sort(order[np.arange(len(order)) - np.searchsorted(labels, labels) < quotas[labels]])
    return _Shown(taken(shown.table, kept), shown.labels[kept], shown.ranks[kept])


def _merged(quotas: np.ndarray, truth: str | None, first: _Tally, second: _Tally) -> _Tally:
    if len(pairs := first.pairs + second.pairs) > _MOST_PAIRS:
        raise InputError(f"{option('truth')}: the column {quoted(truth)} has too many values to be classes.")
    kept = _best_of(first.shown, second.shown, quotas), _best_of(first.drawn, second.drawn, quotas)
    return _Tally(first.counts + second.counts, pairs, *kept, second.notes | first.notes)


def _best_of(one: _Shown, two: _Shown, quotas: np.ndarray) -> _Shown:
    both = _Shown(joined([one.table, two.table]), np.r_[one.labels, two.labels], np.r_[one.ranks, two.ranks])
    return _thinned(both, quotas)
