"""One fit of support vector clustering after each kind of reduction, timed and scored."""

import time
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from formicary._colony.estimator import AntClustering
from formicary._core.labels import adjusted_rand_index
from formicary._experiments.comparison import seeded
from formicary._experiments.uci import LabeledSet
from formicary._svc.ant_reducer import AntColonyReducer, default_size
from formicary._svc.estimator import SupportVectorClustering
from formicary._svc.reducers import Reducer, RedundantPointReducer, Selection, SharedNeighborReducer
from formicary.metrics import error_rate


@dataclass(eq=False, repr=False)
class RandomReducer(Reducer):
    """A control: as many rows as `AntColonyReducer` may keep, drawn at random."""

    random_state: int = 0

    def _select(self, rows: np.ndarray, weights: np.ndarray) -> Selection:
        kept = np.random.default_rng(self.random_state).permutation(len(rows))[: default_size(len(rows))]
        return kept, weights[kept] * (weights.sum() / weights[kept].sum()), np.zeros(0, int)


REDUCERS: dict[str, Any] = {
    "None": None,
    "HRE": RedundantPointReducer(n_jobs=1),
    "SNN": SharedNeighborReducer(n_jobs=1),
    "ACO": AntColonyReducer(n_jobs=1),
    "No ants": AntColonyReducer(n_rounds=0, n_jobs=1),
    "Random": RandomReducer(),
    "AntClustering": AntClustering(n_jobs=1),
}


class Outcome(NamedTuple):
    """A fit's labels, the rows its sphere was fitted on, and CPU seconds with the reduction included."""

    labels: np.ndarray
    kept: int
    seconds: float


def timed_fit(X: np.ndarray, reducer: Any, seed: int = 0) -> Outcome:
    """Fit self-tuned SVC, or an `AntClustering` given in the reducer's place, on one thread once compiled."""
    _compile()
    is_reducer = not isinstance(reducer, AntClustering)
    model = seeded(SupportVectorClustering(reducer, n_jobs=1) if is_reducer else reducer, seed)
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(X)
        seconds = time.process_time() - start
    fitted = getattr(model, "reducer_", None)
    kept = len(np.unique(X, axis=0) if fitted is None else fitted.kept_)
    return Outcome(model.labels_, kept, seconds)


@cache
def _compile() -> None:
    for n_columns in (2, 30):  # The neighbour search differs between narrow and wide rows.
        X = np.random.default_rng(0).random((200, n_columns))
        X[:100] += 1  # Groups, so that every step runs.
        SupportVectorClustering(REDUCERS["ACO"], n_jobs=1).fit(X)
        AntClustering(n_jobs=1).fit(X)


def with_noise(rows: LabeledSet, share: float, seed: int) -> LabeledSet:
    """Add `share` times as many rows again, uniform in the bounding box, with the class -1."""
    X, y = rows
    shape = (round(share * len(X)), X.shape[1])
    noise = np.random.default_rng(seed).uniform(X.min(axis=0), X.max(axis=0), shape)
    return LabeledSet(np.vstack([X, noise]), np.concatenate([y, np.full(len(noise), -1)]))


def scores(classes: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """ARI, and accuracy under the best one-to-one match, both on the rows that have a class."""
    known = classes >= 0
    classes, labels = classes[known], labels[known]
    return adjusted_rand_index(classes, labels), 1 - error_rate(classes, labels)
