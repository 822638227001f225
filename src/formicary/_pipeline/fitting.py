"""The second pass: the method is fitted to the rows in memory, or to a weighted sample of all the parts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from formicary._baselines.nearest_center import NearestCenter
from formicary._columns.nulls import cell_sampler
from formicary._core.errors import InputError
from formicary._core.labels import OfTree, Placement, Predictor, Renumberable, numbered_by_size
from formicary._core.progress import stage
from formicary._files.table import Table, counted
from formicary._geometry.cover import SCOUTS
from formicary._geometry.neighbors import METRICS
from formicary._pipeline.edits import Edits
from formicary._pipeline.following import following
from formicary._pipeline.model import doubting_blank_rows
from formicary._pipeline.preparing import Encoding, Run
from formicary._pipeline.request import Request
from formicary._tasks.sampling import Sampler
from formicary._tasks.workers import Workers

# A merge holds five samples' worth at once. Up to 32 columns, this leaves room for a sample of full size.
_SAMPLE_BYTES, _FEWEST_ROWS = 2**26, 1_000

Notes = dict[tuple[str, str], str]


class Fit(NamedTuple):
    """A fitted estimator, what places new rows for it, and its `placement` of a table in memory, unedited.

    An estimator that is not fitted here is a model's predictor, which can only place rows.
    """

    estimator: Any
    predictor: Any
    placement: Placement | None
    request: Request
    edits: Edits = Edits()
    verdict: str | None = None
    is_fitted_here: bool = True

    @classmethod
    def of(cls, estimator: Any, request: Request, held: np.ndarray | None, labels: Any = None) -> "Fit":
        """Gather what an estimator found, in the `held` rows or in a sample of a table in parts."""
        labels = np.asarray(estimator.labels_ if labels is None else labels, dtype=np.int64)
        unknown, predictor = np.full(len(labels), np.nan), estimator
        measures = getattr(estimator, "confidence_", unknown), getattr(estimator, "outlier_scores_", unknown)
        placement, can_place = Placement(labels, *measures), isinstance(estimator, Predictor)
        if type(estimator).__name__ in ("KMeans", "MiniBatchKMeans") or (held is None and not can_place):
            predictor = NearestCenter.of(estimator.cluster_centers_, labels)
            placement = placement if held is None else predictor._place(held)
        elif not can_place:
            predictor, placement = None, Placement(numbered_by_size(labels), *measures)
        verdict = getattr(estimator, "verdict_", None)
        return cls(estimator, predictor, None if held is None else placement, request, verdict=verdict)

    @property
    def n_fitted(self) -> int:
        """The number of clusters before any edit."""
        if self.predictor is None and self.placement is not None:
            return int(self.placement.labels.max()) + 1
        return int(self.predictor.n_clusters_)

    @property
    def numbers(self) -> list[int]:
        return self.edits.numbers(self.n_fitted)

    @property
    def stabilities(self) -> dict[int, float]:
        """By the number of each cluster. NaN if it is not known."""
        return self.edits.stabilities(getattr(self.predictor, "stability_", np.full(self.n_fitted, np.nan)))

    @property
    def metric(self) -> str:
        metric = getattr(self.estimator, "metric", None)
        return str(metric) if metric in METRICS else "euclidean"

    def placed(self, X: np.ndarray) -> Placement:
        """Place the rows of the run's sample, edits and all."""
        placement = self.predictor._place(X) if self.placement is None else self.placement
        return self.edits.applied(placement, X, self.predictor)


class Placer:
    """A fit as the arrays of its model file, which are all that is sent to a worker."""

    def __init__(self, run: Run, fit: Fit, n_jobs: int | None) -> None:
        self.encoding, self.edits, self.predictor = run.encoding, fit.edits, _exported(fit.predictor, n_jobs)

    def place(self, table: Table) -> tuple[Placement, Notes]:
        predictor, placements, notes = _imported(*self.predictor), [], Notes()
        for encoded in self.encoding.batches(table):
            placement = self.edits.applied(predictor._place(encoded.X), encoded.X, predictor)
            placements.append(doubting_blank_rows(placement, encoded.blank))
            notes = encoded.notes | notes
        return chained(*placements), notes


def chained(*placements: Placement) -> Placement:
    return Placement(*map(np.concatenate, zip(*placements, strict=True)))


def restored(predictor: Any) -> Any:
    """Return a copy that holds only what a model file would."""
    return _imported(*_exported(predictor, getattr(predictor, "n_jobs", None)))


def _exported(predictor: Any, n_jobs: int | None) -> tuple[type, dict[str, Any], dict[str, np.ndarray]]:
    settings = predictor.get_params(deep=False)
    return (
        type(predictor),
        settings | ({"n_jobs": n_jobs} if "n_jobs" in settings else {}),
        predictor._export(),
    )


def _imported(kind: type, settings: dict[str, Any], state: dict[str, np.ndarray]) -> Any:
    predictor = kind(**settings)
    predictor._restore(state)
    return predictor


def check_for_parts(estimator: Any) -> None:
    """Refuse a method that cannot be fitted to a weighted sample and then have its clusters renumbered."""
    from sklearn.cluster import KMeans, MiniBatchKMeans

    if not isinstance(estimator, Renumberable | KMeans | MiniBatchKMeans):
        raise InputError(
            f"A table in parts is clustered by the method ants or kmeans, not by {type(estimator).__name__}. "
            "For that, cluster one file, or a sample of the rows."
        )


def fit(run: Run, workers: Workers, request: Request) -> Fit:
    """Fit the method, spend the budget of outliers, and number the clusters after any earlier model's."""
    found = within_budget(run, workers, fitted_anew(run, workers, request))
    X, earlier = run.prepared.X, request.earlier
    if earlier is None:
        return found if request.outliers is None or found.placement is None else _by_size(found, X)
    edits = following(earlier, request.keeps_edits, X, found.placed(X).labels, found.n_fitted)
    return found._replace(edits=replace(edits, threshold=found.edits.threshold))


def fitted_anew(run: Run, workers: Workers, request: Request) -> Fit:
    """Fit a copy of the estimator, from the earlier model's clusters if the method can start there."""
    estimator, X, earlier = clone(request.estimator), run.prepared.X, request.earlier
    if hasattr(estimator, "_guide"):
        estimator._guide(
            earlier and _voter(earlier._predictor, request.keeps_edits), cell_sampler(run.prepared)
        )
    elif earlier is not None and isinstance(earlier._predictor, NearestCenter) and request.method == "kmeans":
        centers = earlier._predictor._export()["centers"]
        estimator.set_params(**{"init": centers, "n_init": 1} if estimator.n_clusters == len(centers) else {})
    if run.parts.held is not None:
        return Fit.of(estimator, request, X, fitted_labels(estimator, X))
    return Fit.of(
        estimator, request, None, fitted_labels(estimator, *_sampled(run, workers, estimator.random_state))
    )


def _voter(predictor: Any, keeps_edits: bool) -> Any:
    if keeps_edits or not isinstance(predictor, OfTree):
        return predictor
    cut, labels = predictor._tree_cut()
    return predictor._at_cut(cut.unsplit(0 * labels))


def fitted_labels(estimator: Any, rows: np.ndarray, weights: np.ndarray | None = None) -> Any:
    """Fit the estimator in place. Rows with weights are the distinct rows of a sample."""
    if (fewest := np.min(getattr(estimator, "n_clusters", None) or 0)) > len(rows):
        room = counted(len(rows), "row" if weights is None else "distinct row")
        raise InputError(f"Cannot make {fewest:,} clusters from {room}.")
    with stage("Clustering"):
        return estimator.fit_predict(rows, **({} if weights is None else {"sample_weight": weights}))


def within_budget(run: Run, workers: Workers, found: Fit) -> Fit:
    """Set the threshold that flags the rows of highest score: as many as the budget, unless they tie."""
    if found.request.outliers is None:
        return found
    count = outlier_count(found.request.outliers, run.parts.n_rows)
    if found.placement is not None:
        scores = found.placement.outlier_scores
    else:
        shared = Placer(run, found, workers.n_jobs), count + 1
        scores = workers.fold(
            _scores, partial(_highest, count + 1), run.parts.pieces, shared, "Scoring the rows"
        )
    if np.isnan(scores).any():
        name = found.request.method or type(found.estimator).__name__
        raise InputError(f"The method {name!r} has no outlier scores, so it does not take --outliers.")
    spared = _highest(count + 1, scores).min()
    # Halfway to the next score, so that rounding cannot tip a row when it is placed again.
    threshold = (spared + scores[scores > spared].min(initial=max(1, scores.max()))) / 2 if count else 1
    return found._replace(edits=replace(found.edits, threshold=float(threshold)))


def outlier_count(budget: float, n_rows: int) -> int:
    """Return the rows that a share or a count allows."""
    if budget > n_rows / 2:
        raise InputError(f"--outliers is at most half of the {counted(n_rows, 'row')}, not {budget:,}.")
    return int(budget) if budget >= 1 else round(budget * n_rows)


def _scores(table: Table, shared: tuple[Placer, int]) -> np.ndarray:
    return _highest(shared[1], shared[0].place(table)[0].outlier_scores)


def _highest(count: int, *scores: np.ndarray) -> np.ndarray:
    joined = np.concatenate(scores)
    return np.partition(joined, -count)[-count:].copy() if len(joined) > count else joined


def _by_size(found: Fit, X: np.ndarray) -> Fit:
    """Flagging may have changed which cluster is the largest."""
    sizes = np.bincount(found.placed(X).labels + 1, minlength=found.n_fitted + 1)[1:]
    order = np.argsort(-sizes, kind="stable").tolist()
    return found._replace(edits=found.edits.then({old: new for new, old in enumerate(order)}))


def _sampled(run: Run, workers: Workers, random_state: Any) -> tuple[np.ndarray, np.ndarray]:
    size = int(np.clip(_SAMPLE_BYTES // (8 * run.prepared.X.shape[1]), _FEWEST_ROWS, SCOUTS))
    seed = int(check_random_state(random_state).randint(2**31))
    sample = Sampler(partial(_encoded, run.encoding), size, seed).run(workers, run.parts.pieces)
    assert sample is not None
    return sample.rows, sample.shares


def _encoded(encoding: Encoding, table: Table) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return ((encoded.X, np.ones(len(encoded.X))) for encoded in encoding.batches(table))
