"""The path that every table takes, from Python and from the command line: prepare, fit and label."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from formicary._columns.prepared import ColumnOptions, Prepared
from formicary._core.errors import InputError
from formicary._core.files import identity_of
from formicary._core.options import option
from formicary._files.table import Table, matching_names, quoted
from formicary._outcomes.voting import aim_at, check_method
from formicary._parts.sources import comes_in_parts, parts_of
from formicary._parts.table import Parts
from formicary._pipeline import moves
from formicary._pipeline.findings import Findings
from formicary._pipeline.fitting import check_for_parts, fit
from formicary._pipeline.folder import Folder
from formicary._pipeline.model import Model
from formicary._pipeline.outputs import finished, staging_folder
from formicary._pipeline.preparing import prepare
from formicary._pipeline.request import Request
from formicary._pipeline.result import Run
from formicary._rollup.plan import Census, Rollup
from formicary._rollup.rolling import for_entities, is_rolled_up, planned, roll_up
from formicary._rollup.telling import log_hint
from formicary._tasks.chunks import is_chunked
from formicary._tasks.workers import Workers, workers_for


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
    is_log = options.per is not None or (earlier is not None and earlier.rollup is not None)
    if in_parts := comes_in_parts(source, scheduler) and not is_log:
        check_for_parts(estimator)
    if options.outcome is not None or (earlier and "outcome" in earlier.record.options):
        check_method(estimator)
    if out is not None:
        out.check(in_parts, [identity_of(source)], {earlier.handiwork} if earlier else set())
    # The cosine compares directions from the origin, which standardising would move.
    if options.scale is None and earlier is None and getattr(estimator, "metric", None) == "cosine":
        options = replace(options, scale=False)
    n_jobs = getattr(estimator, "n_jobs", None)
    if earlier is not None:
        reading, form = earlier.record.reading_of_new(options.reading), earlier.record.form
        options = replace(options, reading=replace(reading, likely_query=form.query if form else None))
    with workers_for(scheduler, is_chunked(source), n_jobs) as workers:
        parts = Parts.of(read()) if read else parts_of(source, options.reading, workers)
        if earlier is not None and parts.held is not None and parts.held.separator:
            parts = Parts.of(earlier.record.as_fitted(parts.held)[1])
        index, rollup = source.index if hasattr(source, "iloc") else None, None
        if is_log:
            parts, rollup = _entities(parts, workers, options, earlier)
            options = for_entities(options, rollup)
            if rollup.census.n_rows:  # The entities are other rows, and in memory.
                index = scheduler = None
            elif parts.held is None:
                check_for_parts(estimator)
        with staging_folder(parts, workers, out) as staging:
            prepared = prepare(parts, workers, options, seed, earlier)
            before, notes = _before(parts, workers, prepared.options, request)
            notes += log_hint(prepared) if earlier is None and not is_log else _forgotten(prepared, earlier)
            prepared = replace(prepared, notes=(*prepared.notes, *notes))
            prepared, aim = aim_at(prepared, earlier and earlier.predictor, seed, n_jobs)
            for note in prepared.notes:
                tell(note)
            run = Run(parts, prepared, request, seed, scheduler, n_jobs, index, rollup, before, aim)
            findings = finished(fit(run, workers), workers, out, staging)
    for note in findings.warnings[len(prepared.notes) :]:
        tell(note)
    return findings


def _entities(
    log: Parts, workers: Workers, options: ColumnOptions, earlier: Model | None
) -> tuple[Parts, Rollup]:
    """Roll a log up: by a plan of its own, or by the earlier model's."""
    if earlier is None:
        plan, used = planned(log, workers, options), []
    elif earlier.rollup and (options.per is None or matching_names([str(options.per)], [earlier.rollup.per])):
        plan, used = earlier.rollup, earlier.encoder.sources
    else:
        raise InputError(
            f"{option('like')} keeps the earlier model's preparation. Leave out {option('per')}."
        )
    if used and is_rolled_up(plan, used, list(log.schema)):
        return log, replace(plan, census=Census())
    table, plan = roll_up(log, workers, plan, used, options.reading)
    return Parts.of(table), plan


def _before(
    parts: Parts, workers: Workers, options: ColumnOptions, request: Request
) -> tuple[moves.Before | None, list[str]]:
    """Check the keys, and look up their earlier clusters."""
    if options.key is None:
        return None, []
    keys = moves.checked_keys(parts, workers, options.key)
    if request.earlier is None:
        return None, []
    return moves.before(request.roster, request.earlier, str(options.key), keys)


def _forgotten(prepared: Prepared, earlier: Model | None) -> list[str]:
    """Say what a table loses by lacking the earlier one's key or weights."""
    asked = earlier.record.options if earlier else {}
    losses = {"key": "no moves are shown", "row_weight": "every row counts alike"}
    return [
        f"This table has no column {quoted(asked[role])}, so {loss}. To name another, give {option(role)}."
        for role, loss in losses.items()
        if role in asked and getattr(prepared.options, role) is None
    ]
