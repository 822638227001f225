"""`formicary edit`: a result made again from the labels and the model in its folder, changed and saved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from formicary._columns.prepared import ColumnOptions
from formicary._columns.results import last_results
from formicary._columns.stored_vectors import seed_vectors
from formicary._core.errors import InputError
from formicary._core.files import check_targets
from formicary._core.places import Place
from formicary._files.reading import read_table
from formicary._files.table import STYLES, ReadOptions, Table, counted
from formicary._files.writing import as_it_was
from formicary._parts.folder import folder_parts, read_column
from formicary._parts.table import Parts
from formicary._pipeline import editing
from formicary._pipeline.clustering import finished
from formicary._pipeline.fitting import Fit
from formicary._pipeline.model import TableModel, load
from formicary._pipeline.outputs import output_paths, staging_folder
from formicary._pipeline.preparing import Run, prepare
from formicary._pipeline.request import Request
from formicary._pipeline.result import TableResult
from formicary._tasks.workers import Here, Piece


def edit(
    folder: Place,
    out: Place,
    *,
    n_clusters: Any,
    splits: Sequence[str],
    merges: Sequence[str],
    names: Sequence[str],
    tell: Callable[[str], object],
    n_jobs: int | None = None,
) -> TableResult:
    """Recut, split, merge and name, in that order, as the options are typed, and write to `out`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that `formicary cluster` wrote.")
    model, workers = load(str(folder)), Here(n_jobs)
    if inability := model._inability():
        raise InputError(f"An edit needs a model that can place rows. {inability}")
    seed_vectors(model._encoder.columns, folder)
    record = model._record
    in_parts = not (folder / "labels.csv").exists() if record.in_parts is None else record.in_parts
    if not (path := output_paths(folder, in_parts)[0]).is_file():
        raise InputError(f"There is no {path.name} in {folder}, and an edit needs its rows.")
    check_targets(output_paths(out, in_parts), [])
    parts, written = _stored_parts(path) if in_parts else _stored_table(path)
    parts = replace(parts, name=record.source or folder.resolve().name)
    prepared = prepare(parts, workers, ColumnOptions(reading=_reading(model)), record.seed, model)
    run = Run(parts, prepared, record.seed, None, n_jobs)
    placement = None if in_parts else model._predictor._place(prepared.X)
    request = Request(record.estimator(None, n_jobs), record.outliers)
    fit = Fit(model._predictor, model._predictor, placement, request, model._edits, record.verdict, False)

    written = written.gather(prepared.table.rows - 1) if in_parts else written
    n_changed = int(
        (written.cast(pl.Float64, strict=False).to_numpy() != fit.placed(prepared.X).labels).sum()
    )
    if n_changed or record.n_rows not in (0, parts.n_rows):
        cause = f"{counted(n_changed, 'row')} whose cluster is not the model's" if n_changed else "other rows"
        note = f"{path} was changed, or is of another run: it has {cause}."
        if out.resolve() == folder.resolve():
            raise InputError(f"{note} To label its rows by the model and keep the file, give another --out.")
        tell(f"{note} Its rows are labelled by the model.")

    if n_clusters is not None:
        fit = editing.recut(run, workers, fit, n_clusters)
    for cluster in splits:
        fit = editing.split(run, fit, *editing.cluster_and_parts(fit, cluster))
    for clusters in merges:
        fit = editing.merge(run, fit, *editing.listed_clusters(fit, clusters))
    fit = editing.rename(fit, dict(editing.leading_cluster(fit, each, "=") for each in names))
    with staging_folder(parts, workers, out) as staging:
        result = finished(run, workers, fit, out, staging)
    for note in result._warnings:
        tell(note)
    return result


def _reading(model: TableModel) -> ReadOptions:
    """The cells are spelt as they were, but the file's separator no longer hints at their style."""
    styles = {column.style for column in model._encoder.columns}
    shown = {"decimal": styles & {*STYLES["number"]}, "dates": styles & {*STYLES["date"]}}
    learnt = {option: found.pop() for option, found in shown.items() if len(found) == 1}
    return ReadOptions(**learnt | model._record.options.get("reading", {}))


def _stored_table(path: Place) -> tuple[Parts, pl.Series]:
    table = read_table(path, ReadOptions(header_row=1))
    results = _results_in(path, table.cells.columns)
    cells = as_it_was(table.cells[:, : -len(results)])
    return Parts.of(replace(table, cells=cells, path=None)), table.column(results[0])


def _stored_parts(path: Place) -> tuple[Parts, pl.Series]:
    """It names no files, so that the new labels may replace these once every piece is staged."""
    parts = folder_parts(path)
    results = _results_in(path, list(parts.schema))
    schema = {name: dtype for name, dtype in parts.schema.items() if name not in results}
    pieces = [Piece(partial(_first_columns, piece.load, len(schema))) for piece in parts.pieces]
    written = read_column(path, results[0])
    return replace(parts, schema=schema, pieces=pieces, files=()), written


def _first_columns(load_piece: Callable[[], Table], count: int) -> Table:
    table = load_piece()
    return replace(table, cells=table.cells[:, :count])


def _results_in(path: Place, names: list[str]) -> list[str]:
    if results := last_results(names):
        return results
    raise InputError(f"{path} no longer ends with the columns that a run adds. Move any others before them.")
