"""A result: the model with its rows. A fit makes one, and each edit makes another from it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from formicary._columns.prepared import Prepared
from formicary._columns.roles import row_weights
from formicary._core.labels import Placement
from formicary._outcomes.voting import Aim
from formicary._parts.table import Parts
from formicary._pipeline.edits import Edits, Handiwork
from formicary._pipeline.model import Model
from formicary._pipeline.moves import Before
from formicary._pipeline.request import Request
from formicary._rollup.plan import Rollup
from formicary._tasks.workers import Workers, workers_for


@dataclass(frozen=True)
class Run:
    """The rows as `parts`, their `prepared` sample, what was asked of them, and where a pass over them runs.

    A table in memory is its own sample. `index` is that of a pandas or Dask frame. If the source was a log,
    `rollup` made the rows. `before` has the clusters that their keys had in an earlier run.
    `aim` casts the votes for an outcome.
    """

    parts: Parts
    prepared: Prepared
    request: Request
    seed: int = 0
    scheduler: Any = None
    n_jobs: int | None = None
    index: Any = None
    rollup: Rollup | None = None
    before: Before | None = None
    aim: Aim | None = None

    @cached_property
    def row_weights(self) -> np.ndarray | None:
        """Those of the sample, if the rows have weights."""
        return row_weights(
            self.prepared.table, self.prepared.options.row_weight, self.prepared.options.reading
        )

    @property
    def in_parts(self) -> bool:
        return self.parts.held is None

    def workers(self) -> AbstractContextManager[Workers]:
        return workers_for(self.scheduler, self.parts.is_lazy, self.n_jobs)


@dataclass(frozen=True, eq=False)
class Result:
    """`estimator` is the method as the user sees it, and `unedited` what it said of a table in memory.

    `inherited` is the handiwork of the models that this one was made from, whose files it may replace.
    """

    model: Model
    run: Run
    estimator: Any
    unedited: Placement | None = None
    inherited: frozenset[Handiwork] = frozenset()

    @cached_property
    def placed(self) -> Placement:
        """The placement of the run's sample."""
        return self.model.place(self.run.prepared.X, self.run.prepared.missing, self.unedited)

    def with_edits(self, edits: Edits) -> Self:
        return replace(self, model=replace(self.model, edits=edits))

    def at_cut(self, model: Model) -> Self:
        """Take another cut of the same tree. A fitted estimator has labelled its rows for that already."""
        unedited, predictor = self.unedited, model.predictor
        if unedited is not None and predictor is not self.model.predictor:
            has_rows = hasattr(predictor, "labels_")
            unedited = Placement.of(predictor) if has_rows else predictor._place(self.run.prepared.X)
        return replace(self, model=model, unedited=unedited)
