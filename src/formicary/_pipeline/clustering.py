"""The path that every table takes, from Python and from the command line: prepare, fit and label."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from formicary._columns.prepared import ColumnOptions
from formicary._core.files import check_targets, identity_of
from formicary._core.places import Place
from formicary._files.table import Table
from formicary._parts.sources import comes_in_parts, is_dask_collection, parts_of
from formicary._parts.table import Parts
from formicary._pipeline.fitting import Fit, check_for_parts, fit
from formicary._pipeline.labeling import label
from formicary._pipeline.outputs import output_paths, staging_folder
from formicary._pipeline.preparing import Run, prepare
from formicary._pipeline.request import Request
from formicary._pipeline.result import TableResult
from formicary._tasks.workers import Workers, workers_for


def cluster(
    source: Any,
    request: Request,
    options: ColumnOptions,
    *,
    tell: Callable[[str], object],
    scheduler: Any = None,
    seed: int = 0,
    out: Place | None = None,
    read: Callable[[], Table] | None = None,
) -> TableResult:
    """Cluster any source, and `tell` each warning. With `out`, save there, without a pass more.

    `read` returns the source's table, if the caller has begun to read it.
    """
    estimator, earlier = request.estimator, request.earlier
    if in_parts := comes_in_parts(source, scheduler):
        check_for_parts(estimator)
    if out is not None:
        check_targets(output_paths(out, in_parts), [identity_of(source)])
    # The cosine compares directions from the origin, which standardising would move.
    if options.scale is None and earlier is None and getattr(estimator, "metric", None) == "cosine":
        options = replace(options, scale=False)
    n_jobs = getattr(estimator, "n_jobs", None)
    with workers_for(scheduler, is_dask_collection(source), n_jobs) as workers:
        parts = Parts.of(read()) if read else parts_of(source, options.reading, workers)
        with parts.naming_files(), staging_folder(parts, workers, out) as staging:
            index = source.index if hasattr(source, "iloc") else None
            run = Run(parts, prepare(parts, workers, options, seed, earlier), seed, scheduler, n_jobs, index)
            for note in run.prepared.notes:
                tell(note)
            result = finished(run, workers, fit(run, workers, request), out, staging)
    for note in result._warnings[len(run.prepared.notes) :]:
        tell(note)
    return result


def finished(run: Run, workers: Workers, found: Fit, out: Place | None, staging: Place | None) -> TableResult:
    """Label the rows, and save the result if there is an `out`."""
    labeled = label(run, workers, found, staging)
    result = TableResult(run, found, labeled)
    if out is not None:
        result._write(out, staging, labeled.numbers)
    return result
