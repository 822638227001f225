"""A model as the user has it, and `load`."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from formicary._core.files import written_together
from formicary._core.places import place_of
from formicary._files.table import ReadOptions
from formicary._parts.sources import batches_of
from formicary._pipeline.model import Model
from formicary._pipeline.model_file import model_path, read_model, write_model
from formicary._pipeline.request import number_or_range
from formicary._rollup.rolling import needed_columns


class TableModel:
    """Places new rows in the clusters that were found. `load` returns one, and so does a result's `model`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"<{self._model.method} model of the columns {self.columns}>"

    @property
    def columns(self) -> list[str]:
        """The names of the columns that new rows must have, in any order. After `per`, those of a log."""
        rollup, used = self._model.rollup, self._model.encoder.sources
        return sorted(used) if rollup is None else needed_columns(rollup, used)

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Place new rows.

        Parameters
        ----------
        table : path, frame, dict of columns, or array
            Anything that `cluster_table` takes. Columns are matched by name, and others are ignored.
        **reading
            How to read a file, as in `cluster_table`. What the fit was told is remembered.

        Returns
        -------
        labels : ndarray of shape (n_rows,)
            Each row's cluster, or -1 for an outlier. A log has one for each id, in the order of `label`.
        """
        return np.concatenate(each_batch(self._model, table, reading, lambda _, placed: placed.labels))

    def label(self, table: Any, **reading: Any) -> pl.DataFrame:
        """Place new rows as `predict` does, and keep their cells.

        Returns
        -------
        rows : polars DataFrame
            The table's own columns, then `cluster`, `confidence` and `outlier_score`, and `cluster_name`
            once a cluster has been named.
        """
        return pl.concat(each_batch(self._model, table, reading, self._model.with_results))

    def recut(self, n_clusters: int | tuple[int, int] | None) -> "TableModel":
        """Return a new model at another level of the same tree. It needs no rows, and fits nothing.

        Parameters
        ----------
        n_clusters : int, (low, high) or None
            As for a result's `recut`, which gives the same numbers. Earlier merges and splits are undone.
        """
        other = self._model.recut(None if n_clusters is None else number_or_range(n_clusters))
        # Only rows could show whether a name from traits is still true.
        return TableModel(replace(other, edits=other.edits.keeping_names(other.edits.named)))

    def to_sql(self, table: str, dialect: str = "sqlite") -> str:
        """Return one SELECT that adds each row's `cluster`, and `cluster_name` once one has been named.

        Its first line says how often it agrees with `predict`. It flags no outliers.

        Parameters
        ----------
        table : str
            The table or view to place, such as "customers" or "crm.customers". With `per`, the log.
        dialect : str, default="sqlite"
            "sqlite", "duckdb" or "postgres". With the extra `sql`, any other of SQLGlot's, which is not run.
        """
        from formicary._sql.export import to_sql

        return to_sql(self._model, table, dialect)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `load` and `formicary predict` read. It contains rows of the data."""
        with written_together() as draft_of:
            write_model(self._model, draft_of(place_of(path)))


def unwrapped(model: TableModel) -> Model:
    return model._model


def each_batch(model: Model, table: Any, keywords: dict[str, Any], keep: Callable[..., Any]) -> list[Any]:
    """Return what to `keep` of each batch's cells and placement, and warn the caller's caller."""
    notes: list[str] = []
    reading = model.record.reading_of_new(ReadOptions.from_keywords(keywords))
    placed = model.place_new(batches_of(table, reading), reading, notes.append, model.watch())
    kept = [keep(*each) for each in placed]
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return kept


def load(path: str | os.PathLike[str]) -> TableModel:
    """Open a `model.formicary` file, or the folder that holds one. No code in the file is ever run.

    Parameters
    ----------
    path : path
        A damaged or foreign file, or one in a newer format, raises `ValueError`.

    Returns
    -------
    model : TableModel
        It has `predict`, `label`, `recut`, `to_sql`, `columns` and `save`.
    """
    return TableModel(read_model(model_path(path)))
