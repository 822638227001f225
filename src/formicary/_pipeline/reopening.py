"""`formicary edit`: the result in a folder, changed and saved."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from formicary._columns.prepared import ColumnOptions
from formicary._core.errors import InputError
from formicary._core.places import Place
from formicary._pipeline import editing
from formicary._pipeline.findings import Findings
from formicary._pipeline.fitting import record_of
from formicary._pipeline.folder import Folder, labeled_rows, labels_name, without_results
from formicary._pipeline.model import Model
from formicary._pipeline.outputs import finished, staging_folder
from formicary._pipeline.preparing import prepare
from formicary._pipeline.request import Request, earlier_model
from formicary._pipeline.result import Result, Run
from formicary._tasks.workers import Here, Workers


def edit(
    folder: Place,
    out: Folder,
    change: Callable[[Result, Workers], Result],
    tell: Callable[[str], object],
    n_jobs: int | None = None,
) -> Findings:
    """In place, the folder is locked from the first read, so that a second edit starts from this one."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that `formicary cluster` wrote.")
    in_place, workers = out.place.resolve() == folder.resolve(), Here(n_jobs)
    with out.locked() if in_place else nullcontext():
        model = earlier_model(folder)
        if model.inability:
            raise InputError(f"An edit needs a model that can place rows. {model.inability}")
        in_parts = model.record.in_parts
        in_parts = not (folder / labels_name(False)).exists() if in_parts is None else in_parts
        if not (path := folder / labels_name(in_parts)).is_file():
            raise InputError(f"There is no {path.name} in {folder}, and an edit needs its rows.")
        out.check(in_parts, [], {model.handiwork})
        if not in_place and Folder(folder).changed(model, [path.name]):
            tell(f"{path} was changed, or is of another run. Its rows are labelled by the model.")
        result = change(editing.to_edit(_reopened(model, path, workers)), workers)
        with staging_folder(result.run.parts, workers, out) as staging:
            findings = finished(result, workers, out, staging)
    for note in findings.warnings:
        tell(note)
    return findings


def _reopened(model: Model, labels: Place, workers: Workers) -> Result:
    record, parts = model.record, without_results(model, *labeled_rows(labels))
    parts = replace(parts, name=record.source or labels.resolve().parent.name)
    options = ColumnOptions(reading=record.reading_of_new(record.own_reading))
    prepared = prepare(parts, workers, options, record.seed, model)
    request = Request(record.estimator(None, workers.n_jobs), record.outliers)
    run = Run(parts, prepared, request, record.seed, n_jobs=workers.n_jobs)
    model = replace(model, record=replace(record_of(run), verdict=record.verdict))
    return Result(model, run, model.predictor, None if run.in_parts else model.predictor._place(prepared.X))
