"""The one way that an experiment's runs are spread over processes, here or on Dask."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from formicary._core.options import worded_as_here
from formicary._core.progress import track
from formicary._core.threads import one_blas_thread, thread_count
from formicary._tasks.workers import OnDask, connected

Item = TypeVar("Item")
Result = TypeVar("Result")

# A run is timed by its process's CPU clock, so a worker with several threads must take them in turn.
_alone = threading.Lock()


@dataclass(frozen=True)
class Runner:
    """Runs independent jobs on a Dask `client`, or else on `n_jobs` processes. None is one a core."""

    n_jobs: int | None = None
    client: Any = None

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], description: str
    ) -> list[Result]:
        """Return `function(item)` for each item, in order. The function and the items must pickle.

        >>> Runner(n_jobs=1).map(abs, [-2, 1], "Measuring")
        [2, 1]
        """
        if self.client is not None:
            import dask

            tasks = [dask.delayed(partial(function, item), traverse=False) for item in items]
            return OnDask(self.client).map(_run_alone, tasks, description)
        jobs = [delayed(worded_as_here(function))(item) for item in items]
        processes = max(1, min(thread_count(self.n_jobs), len(jobs)))
        with parallel_config("loky", inner_max_num_threads=1):
            results = Parallel(processes, return_as="generator", max_nbytes=None)(jobs)
            return list(track(results, description, len(jobs)))


@contextmanager
def runner_for(scheduler: Any, n_jobs: int | None) -> Iterator[Runner]:
    with nullcontext() if scheduler is None else connected(scheduler) as client:
        yield Runner(n_jobs, client)


def _run_alone(job: Callable[[], Result]) -> Result:
    with _alone, one_blas_thread():
        return job()
