"""A result's files. Workers leave the pieces of labels.parquet in a hidden folder, to be joined in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import polars as pl

from formicary._columns.results import name_column, result_names, with_reasons
from formicary._columns.stored_vectors import embeds_text, write_vectors
from formicary._core.files import Drafts, check_targets, identity_of, synced, written_together
from formicary._core.places import Place
from formicary._core.progress import stage
from formicary._core.threads import meanwhile
from formicary._files.writing import as_os_error, write_csv
from formicary._parts.staging import staged_rows, staging_for
from formicary._parts.table import Parts
from formicary._pipeline import labeling
from formicary._pipeline.findings import Findings
from formicary._pipeline.folder import Folder
from formicary._pipeline.model_file import write_model
from formicary._pipeline.moves import counted_moves
from formicary._pipeline.result import Result
from formicary._tasks.workers import Workers


def finished(result: Result, workers: Workers, out: Folder | None, staging: Place | None) -> Findings:
    """Label the rows, and write the files if there is an `out`."""
    labeled = labeling.label(result, workers, staging)
    findings = Findings(result, labeled)
    if out is not None:
        _write(findings, out, staging, labeled.numbers)
    return findings


def save(findings: Findings, place: Place, overwrite: bool) -> None:
    """Write the files of a result that is labelled already. One in parts takes a pass more."""
    out, result, run = Folder(place, overwrite), findings.result, findings.result.run
    _check(findings, out)
    with run.workers() as workers, staging_folder(run.parts, workers, out) as staging:
        if staging is not None:
            labeling.tally_parts(result, workers, staging)
        _write(findings, out, staging, ())


@contextmanager
def staging_folder(parts: Parts, workers: Workers, out: Folder | None) -> Iterator[Place | None]:
    """Yield a folder on the storage of `out`, which need not exist yet, and remove it afterwards.

    Nothing is staged without `out`, or for a table in memory.
    """
    if out is None or parts.held is not None:
        yield None
        return
    check_targets(out.paths(True), map(identity_of, parts.files))
    with staging_for(parts, workers, out.place) as folder:
        yield folder


def paths_of(findings: Findings, out: Folder) -> list[Place]:
    run, columns = findings.result.run, findings.result.model.encoder.columns
    return out.paths(run.in_parts, embeds_text(columns), run.before is not None)


def _check(findings: Findings, out: Folder) -> None:
    result, run = findings.result, findings.result.run
    inherited = result.inherited | {result.model.handiwork}
    out.check(run.in_parts, [findings.input], inherited, run.before is not None)


def _write(findings: Findings, out: Folder, staging: Place | None, numbers: Sequence[int]) -> None:
    run = findings.result.run
    *files, model = paths_of(findings, out)
    labels, profile, picture, report, *others = files
    with stage("Writing"), out.locked():
        with written_together() as draft_of:
            # The picture and the page hold the GIL, so each goes beside work that does not.
            with findings.summing_meanwhile():
                png, kept = findings.picture(), findings.settled
            write = partial(_write_labels, findings, draft_of, labels, staging, numbers)
            with meanwhile(write, run.n_jobs if staging is None else 1):
                page = findings.report()
            plain = pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0")
            write_csv([findings.profile_frame.with_columns(plain)], draft_of(profile))
            draft_of(picture).write_bytes(png)
            draft_of(report).write_bytes(page.encode(errors="replace"))
            if embeds_text(kept.encoder.columns):
                write_vectors(run.prepared, draft_of(others[0]))
            if findings.movers is not None:
                write_csv([counted_moves(findings.movers)], draft_of(others[-2]))
                write_csv([findings.movers], draft_of(others[-1]))
            sums = {path.name: draft_of.checksum(path) for path in files}
            write_model(replace(kept, record=replace(kept.record, files=sums)), draft_of(model))
            _check(findings, out)  # The folder may have changed during the work.
            stale = out.stale(sums, [findings.input, *map(identity_of, run.parts.files[:1])])
        for path in stale:
            path.unlink(missing_ok=True)


def _write_labels(
    findings: Findings, draft_of: Drafts, target: Place, staging: Place | None, numbers: Sequence[int]
) -> None:
    if staging is None:
        labeled = with_reasons(findings.table, findings.reasons)
        write_csv([labeled], draft := draft_of(target), numbers=findings.sample.table.numerals)
        synced(draft)
        return
    parts, names = findings.result.run.parts, findings.settled.edits.written_names
    cluster = pl.col(result_names(list(parts.schema))[0])
    with as_os_error():
        rows = staged_rows(parts, staging).with_columns(cluster.replace(dict(enumerate(numbers))))
        rows = with_reasons(rows.with_columns(name_column(list(parts.schema), names)), findings.reasons)
        rows.sink_parquet(draft_of.sink(target))
