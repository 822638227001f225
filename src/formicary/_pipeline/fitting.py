"""The second pass: the method is fitted to the rows in memory, or to a weighted sample of all the parts."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from formicary._baselines.nearest_center import NearestCenter
from formicary._colony.ants import drawn_seed
from formicary._columns.nulls import cell_sampler
from formicary._columns.sample import sample_of
from formicary._core.errors import InputError
from formicary._core.labels import OfTree, Placement, Predictor, Renumberable, numbered_by_size
from formicary._core.options import option
from formicary._core.progress import stage
from formicary._files.form import Form
from formicary._files.table import Table, counted
from formicary._geometry.cover import SCOUTS
from formicary._methods import class_name, method_name
from formicary._pipeline.edits import Edits
from formicary._pipeline.following import following
from formicary._pipeline.model import Model
from formicary._pipeline.record import Record, plain_options, plain_reading, plain_settings
from formicary._pipeline.result import Result, Run
from formicary._tasks.sampling import Sampler
from formicary._tasks.workers import Workers

# A merge holds five samples' worth at once. Up to 32 columns, this leaves room for a sample of full size.
_SAMPLE_BYTES, _FEWEST_ROWS = 2**26, 1_000


def check_for_parts(estimator: Any) -> None:
    """Refuse a method that cannot be fitted to a weighted sample and then have its clusters renumbered."""
    if not (isinstance(estimator, Renumberable) or method_name(estimator) == "kmeans"):
        raise InputError(
            f"A table in parts is clustered by the method ants or kmeans, not by {type(estimator).__name__}. "
            "For that, cluster one file, or a sample of the rows."
        )


def fit(run: Run, workers: Workers) -> Result:
    """Fit the method, spend the budget of outliers, and number the clusters after any earlier model's."""
    found, earlier = fitted(run, workers), run.request.earlier
    if earlier is None:
        is_ordered = run.in_parts or (run.request.outliers is None and run.row_weights is None)
        return found if is_ordered else _by_size(found)
    X, count = run.prepared.X, found.model.n_fitted
    edits = following(earlier, run.request.keeps_edits, X, found.placed.labels, count)
    found = found.with_edits(replace(edits, threshold=found.model.edits.threshold))
    return replace(found, inherited=frozenset([earlier.handiwork]))


def fitted(run: Run, workers: Workers) -> Result:
    """Fit a copy of the estimator, from the earlier model's clusters if the method can start there."""
    request, X, earlier = run.request, run.prepared.X, run.request.earlier
    estimator = deepcopy(request.estimator)
    if isinstance(estimator, OfTree):
        estimator._guide(
            earlier and _voter(earlier.predictor, request.keeps_edits), cell_sampler(run.prepared), run.aim
        )
    elif earlier is not None and isinstance(earlier.predictor, NearestCenter) and request.method == "kmeans":
        centers = earlier.predictor.centers
        estimator.set_params(**{"init": centers, "n_init": 1} if estimator.n_clusters == len(centers) else {})
    model = Model(run.prepared.encoder, class_name(type(estimator)), record_of(run))
    weights = fit_weights(run, estimator)
    rows = _sampled(run, workers, model, estimator.random_state) if run.in_parts else (X, weights)
    labels = fitted_labels(estimator, *rows)
    predictor, unedited = predictor_of(estimator, labels), None
    if not run.in_parts and predictor is None:
        unedited = Placement.of(estimator, numbered_by_size(np.asarray(labels)))
        model = replace(model, n_found=int(unedited.labels.max()) + 1)
    elif not run.in_parts:
        unedited = Placement.of(estimator, labels) if predictor is estimator else predictor._place(X)
    record = replace(model.record, verdict=getattr(estimator, "verdict_", None))
    model = replace(model, predictor=predictor, record=record)
    return _within_budget(Result(model, run, estimator, unedited), workers)


def fit_weights(run: Run, estimator: Any) -> np.ndarray | None:
    """Return the sample's weights with a mean of 1. Weights of thousands would pass for so much evidence."""
    if run.row_weights is None:
        return None
    if "sample_weight" not in signature(getattr(estimator, "fit", estimator.fit_predict)).parameters:
        name = run.request.method or type(estimator).__name__
        raise InputError(
            f"The method {name!r} does not take {option('row_weight')}. The default method does."
        )
    if not run.row_weights.any():
        raise InputError(f"{option('row_weight')}: the weights are all 0.")
    return run.row_weights / run.row_weights.mean()


def record_of(run: Run) -> Record:
    """All that a model remembers of a run before it has clusters."""
    prepared, request = run.prepared, run.request
    return Record(
        request.method,
        plain_settings(request.estimator),
        Path(run.parts.name).name,
        run.parts.n_rows,
        run.in_parts,
        int(run.seed) if isinstance(run.seed, int | np.integer) else 0,
        request.outliers,
        options=plain_options(prepared.options),
        described=[feature.name for feature in prepared.features],
        reading=plain_reading(prepared.options.reading),
        form=Form.of(prepared.table),
        sample=sample_of(prepared),
        rollup=run.rollup and run.rollup.sampling_for(prepared.encoder.sources),
        earlier_names=run.before.names if run.before else {},
    )


def predictor_of(estimator: Any, labels: Any) -> Any:
    """Return what places rows for a fitted estimator, or None."""
    if method_name(estimator) == "kmeans":
        return NearestCenter.of(estimator.cluster_centers_, labels)
    return estimator if isinstance(estimator, Predictor) else None


def _voter(predictor: Any, keeps_edits: bool) -> Any:
    if keeps_edits or not isinstance(predictor, OfTree):
        return predictor
    cut, labels = predictor._tree_cut()
    return predictor._at_cut(cut.unsplit(0 * labels))


def fitted_labels(estimator: Any, rows: np.ndarray, weights: np.ndarray | None = None) -> Any:
    """Fit the estimator in place. Weights are the user's, or those of a sample's distinct rows."""
    n_rows = len(rows) if weights is None else int(np.count_nonzero(weights))
    if (fewest := np.min(getattr(estimator, "n_clusters", None) or 0)) > n_rows:
        room = counted(n_rows, "row" if weights is None else "distinct row")
        raise InputError(f"Cannot make {fewest:,} clusters from {room}.")
    with stage("Clustering"):
        return estimator.fit_predict(rows, **({} if weights is None else {"sample_weight": weights}))


def _within_budget(found: Result, workers: Workers) -> Result:
    """Set the threshold that flags the rows of highest score: as many as the budget, unless they tie."""
    run, request = found.run, found.run.request
    if request.outliers is None:
        return found
    count = outlier_count(request.outliers, run.parts.n_rows)
    if found.unedited is not None:
        scores = found.unedited.outlier_scores
    else:
        shared = found.model.for_workers(workers.n_jobs), count + 1
        scores = workers.fold(
            _scores, partial(_highest, count + 1), run.parts.pieces, shared, "Scoring the rows"
        )
    if np.isnan(scores).any():
        name = request.method or found.model.method
        raise InputError(
            f"The method {name!r} has no outlier scores, so it does not take {option('outliers')}."
        )
    spared = _highest(count + 1, scores).min()
    # Halfway to the next score, so that rounding cannot tip a row when it is placed again.
    threshold = (spared + scores[scores > spared].min(initial=max(1, scores.max()))) / 2 if count else 1
    return found.with_edits(Edits(threshold=float(threshold)))


def outlier_count(budget: float, n_rows: int) -> int:
    """Return the rows that a share or a count allows."""
    if budget > n_rows / 2:
        raise InputError(
            f"{option('outliers')} is at most half of the {counted(n_rows, 'row')}, not {budget:,}."
        )
    return int(budget) if budget >= 1 else round(budget * n_rows)


def _scores(table: Table, shared: tuple[Model, int]) -> np.ndarray:
    return _highest(shared[1], shared[0].place_piece(table)[0].outlier_scores)


def _highest(count: int, *scores: np.ndarray) -> np.ndarray:
    joined = np.concatenate(scores)
    return np.partition(joined, -count)[-count:].copy() if len(joined) > count else joined


def _by_size(found: Result) -> Result:
    """Flagging or weights may have changed which cluster is the largest."""
    sizes = np.bincount(found.placed.labels + 1, found.run.row_weights, minlength=found.model.n_fitted + 1)[
        1:
    ]
    order = np.argsort(-sizes, kind="stable").tolist()
    return found.with_edits(found.model.edits.then({old: new for new, old in enumerate(order)}))


def _sampled(run: Run, workers: Workers, model: Model, random_state: Any) -> tuple[np.ndarray, np.ndarray]:
    size = int(np.clip(_SAMPLE_BYTES // (8 * run.prepared.X.shape[1]), _FEWEST_ROWS, SCOUTS))
    seed = drawn_seed(random_state)
    unit = 1.0 if run.row_weights is None else float(run.row_weights.mean())
    sample = Sampler(partial(_encoded, model, unit), size, seed).run(workers, run.parts.pieces)
    assert sample is not None
    return sample.rows, sample.shares


def _encoded(model: Model, unit: float, table: Table) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    given = model.row_weights(table)
    weights = np.ones(len(table.rows)) if given is None else given / unit
    for encoded in model.encode_piece(table):
        own, weights = np.split(weights, [len(encoded.X)])
        if own.any():
            yield encoded.X, own
