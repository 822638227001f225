"""A results folder: its files, its one writer, and what of the user's in it must not be lost."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from filelock import FileLock

from formicary._columns.results import last_results
from formicary._columns.stored_vectors import VECTORS_FILE
from formicary._core.errors import InputError
from formicary._core.files import Identity, check_targets, checksum, identity_of, is_same
from formicary._core.options import option
from formicary._core.places import Place
from formicary._files.form import Form
from formicary._files.reading import local_copy
from formicary._files.table import Table
from formicary._files.writing import as_it_was
from formicary._parts.table import Parts
from formicary._pipeline.edits import Handiwork
from formicary._pipeline.model import Model
from formicary._pipeline.model_file import MODEL_FILE, read_model
from formicary._tasks.workers import Piece

_LABELS, _LOCK = ("labels.csv", "labels.parquet"), ".formicary.lock"
MOVES_FILES = ("moves.csv", "moves-by-key.csv")


def labels_name(in_parts: bool) -> str:
    return _LABELS[in_parts]


class Folder(NamedTuple):
    """Where results go. With `overwrite` they may replace the user's work, though never the input."""

    place: Place
    overwrite: bool = False

    def paths(self, in_parts: bool, has_vectors: bool = True, has_moves: bool = False) -> list[Place]:
        """Return where the labels, profile, map and report go, then any vectors and moves, and the model."""
        names = labels_name(in_parts), "profile.csv", "map.png", "report.html", *[VECTORS_FILE] * has_vectors
        return [self.place / name for name in (*names, *MOVES_FILES * has_moves, MODEL_FILE)]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other writer. A bucket has no locks, so there `check` alone refuses the later one."""
        if not isinstance(self.place, Path):
            yield
            return
        self.place.mkdir(parents=True, exist_ok=True)
        with FileLock(self.place.resolve() / _LOCK, is_singleton=True) as lock:
            try:
                yield
            finally:
                if lock.lock_counter == 1:  # filelock sees that a file was unlinked while it waited.
                    with suppress(OSError):
                        Path(lock.lock_file).unlink()

    def check(
        self,
        in_parts: bool,
        inputs: Collection[Identity],
        inherited: Collection[Handiwork],
        has_moves: bool = False,
    ) -> None:
        """Refuse to write over an input, a file that is not as we left it, or handiwork not `inherited`."""
        check_targets(targets := self.paths(in_parts, has_moves=has_moves), inputs)
        present = [path.name for path in targets if path.is_file()]
        if self.overwrite or not present:
            return
        ways = f"write to another folder, or to start afresh give {option('overwrite', True)}"
        if (model := self._model()) is None:
            raise InputError(
                f"{self.place} holds {present[0]}, but no model that shows it to be from a run. "
                f"To keep it, {ways}."
            )
        if changed := self.changed(model, present):
            raise InputError(f"{self.place / changed} was changed after it was written. To keep it, {ways}.")
        work = model.handiwork
        if any(work) and work not in inherited:
            lost = ", ".join(kind for kind, held in work._asdict().items() if held)
            raise InputError(
                f"{self.place} holds edits ({lost}) that would be lost. To carry them over give "
                f"{option('like', str(self.place))}; or {ways}."
            )

    def changed(self, model: Model, names: Iterable[str]) -> str | None:
        """Return the first of these files that is not as the model's run wrote it."""
        if sums := model.record.files:
            others = (name for name in names if name != MODEL_FILE)
            return next((name for name in others if checksum(self.place / name) != sums.get(name)), None)
        return next(
            (name for name in names if name in _LABELS and not _agrees(model, self.place / name)), None
        )

    def stale(self, written: Collection[str], inputs: Collection[Identity]) -> list[Place]:
        """Return the files of the earlier run that these do not replace, and that would pass for theirs."""
        others = [self.place / name for name in (*_LABELS, VECTORS_FILE, *MOVES_FILES) if name not in written]
        present = [p for p in others if p.is_file() and not any(is_same(identity_of(p), i) for i in inputs)]
        model = self._model() if present else None
        if model is None:
            return []
        ours = (path for path in present if path.name not in MOVES_FILES or path.name in model.record.files)
        return [path for path in ours if not self.changed(model, [path.name])]

    def _model(self) -> Model | None:
        with suppress(InputError):
            return read_model(self.place / MODEL_FILE)
        return None


def labeled_rows(path: Place) -> tuple[Parts, list[str]]:
    """Open a folder's labels, and name the columns that the run added.

    The parts name no files, so that new labels may replace these once every piece is staged.
    """
    from formicary._parts.folder import folder_parts  # It loads pyarrow.

    parts = folder_parts(path) if path.suffix == ".parquet" else Parts.of(read_own_csv(path))
    if not (results := last_results(list(parts.schema))):
        raise InputError(
            f"{path} no longer ends with the columns that a run adds. Move any others before them."
        )
    return replace(parts, files=()), results


def without_results(model: Model, parts: Parts, results: list[str]) -> Parts:
    """Return labelled rows as the table that was fitted."""
    if parts.held is not None:
        return Parts.of(_as_fitted(model.record.form, len(results), lambda: parts.held))
    schema = {name: dtype for name, dtype in parts.schema.items() if name not in results}
    pieces = [Piece(partial(_as_fitted, model.record.form, len(results), each.load)) for each in parts.pieces]
    return replace(parts, schema=schema, pieces=pieces)


def _as_fitted(form: Form | None, n_results: int, load: Callable[[], Any]) -> Table:
    table = load()
    table = replace(table, cells=table.cells[:, :-n_results])
    return table if form is None else form.given_to(table)


def read_own_csv(path: Place) -> Table:
    """The file is our own, so nothing about it is guessed."""
    try:
        with local_copy(path, str(path)) as file:
            cells = as_it_was(pl.read_csv(file, infer_schema=False, glob=False))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path} was changed, and is no longer CSV in UTF-8 with commas.") from error
    return Table(str(path), cells, np.arange(cells.height) + 2, ",")


def _agrees(model: Model, path: Place) -> bool:
    """A model of version 1 or 2 has no checksums. Its labels must have its clusters, names and sizes."""
    sizes, names = Counter[int](), model.edits.written_names
    try:
        parts, results = labeled_rows(path)
        for piece in parts.pieces:
            table = piece.load()
            labels = table.column(results[0]).cast(pl.Int64).fill_null(-2)
            has_names = len(results) > 3 and results[3].startswith("cluster_name")
            written = table.column(results[3]).to_list() if has_names else [None] * len(labels)
            if written != list(map(names.get, labels)):
                return False
            if model.predictor is not None and (labels != model.place_piece(table)[0].labels).any():
                return False
            sizes.update(labels.filter(labels != -1))
    except (InputError, pl.exceptions.PolarsError):
        return False
    return model.record.n_rows in (0, parts.n_rows) and dict(model.record.sizes or sizes) == sizes
