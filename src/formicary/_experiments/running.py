"""The one way that an experiment's runs are spread over processes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config

from formicary._core.options import worded_as_here
from formicary._core.progress import track
from formicary._core.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Runner:
    """Runs independent jobs on `n_jobs` processes: None for one a core, 1 for this process alone."""

    n_jobs: int | None = None

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], description: str
    ) -> list[Result]:
        """Return `function(item)` for each item, in order. The function and the items must pickle.

        >>> Runner(n_jobs=1).map(abs, [-2, 1], "Measuring")
        [2, 1]
        """
        jobs = [delayed(worded_as_here(function))(item) for item in items]
        processes = max(1, min(thread_count(self.n_jobs), len(jobs)))
        with parallel_config("loky", inner_max_num_threads=1):
            results = Parallel(processes, return_as="generator", max_nbytes=None)(jobs)
            return list(track(results, description, len(jobs)))
