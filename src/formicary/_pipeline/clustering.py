"""The path that every table takes, from Python and from the command line: prepare, fit and label."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from formicary._columns.prepared import ColumnOptions
from formicary._core.files import identity_of
from formicary._files.table import Table
from formicary._parts.sources import comes_in_parts, parts_of
from formicary._parts.table import Parts
from formicary._pipeline.findings import Findings
from formicary._pipeline.fitting import check_for_parts, fit
from formicary._pipeline.folder import Folder
from formicary._pipeline.outputs import finished, staging_folder
from formicary._pipeline.preparing import prepare
from formicary._pipeline.request import Request
from formicary._pipeline.result import Run
from formicary._tasks.chunks import is_chunked
from formicary._tasks.workers import workers_for


def cluster(
    source: Any,
    request: Request,
    options: ColumnOptions,
    *,
    tell: Callable[[str], object],
    scheduler: Any = None,
    seed: int = 0,
    out: Folder | None = None,
    read: Callable[[], Table] | None = None,
) -> Findings:
    """Cluster any source, and `tell` each warning. With `out`, save there, without a pass more.

    `read` returns the source's table, if the caller has begun to read it.
    """
    estimator, earlier = request.estimator, request.earlier
    if in_parts := comes_in_parts(source, scheduler):
        check_for_parts(estimator)
    if out is not None:
        out.check(in_parts, [identity_of(source)], {earlier.handiwork} if earlier else set())
    # The cosine compares directions from the origin, which standardising would move.
    if options.scale is None and earlier is None and getattr(estimator, "metric", None) == "cosine":
        options = replace(options, scale=False)
    n_jobs = getattr(estimator, "n_jobs", None)
    if earlier is not None:
        options = replace(options, reading=earlier.record.reading_of_new(options.reading))
    with workers_for(scheduler, is_chunked(source), n_jobs) as workers:
        parts = Parts.of(read()) if read else parts_of(source, options.reading, workers)
        if earlier is not None and parts.held is not None and parts.held.separator:
            parts = Parts.of(earlier.record.as_fitted(parts.held)[1])
        with staging_folder(parts, workers, out) as staging:
            prepared = prepare(parts, workers, options, seed, earlier)
            for note in prepared.notes:
                tell(note)
            index = source.index if hasattr(source, "iloc") else None
            run = Run(parts, prepared, request, seed, scheduler, n_jobs, index)
            findings = finished(fit(run, workers), workers, out, staging)
    for note in findings.warnings[len(prepared.notes) :]:
        tell(note)
    return findings
