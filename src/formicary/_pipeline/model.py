"""A kept clustering: the encoding of the columns and the fitted method, which together place new rows."""

import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.drift import Drift
from formicary._columns.results import with_results
from formicary._core.errors import InputError
from formicary._core.files import written_together
from formicary._core.labels import OfTree, Placement
from formicary._core.places import place_of
from formicary._core.threads import ahead
from formicary._files.table import ReadOptions, Table
from formicary._parts.sources import batches_of
from formicary._pipeline import marks
from formicary._pipeline.model_file import Saved, read_model, write_model
from formicary._pipeline.outputs import model_path
from formicary._pipeline.record import plain_settings


class TableModel:
    """Places new rows in the clusters that were found. `load` returns one, and so does a result's `model`."""

    def __init__(self, saved: Saved) -> None:
        self._saved = saved
        self._encoder, self._method, self._predictor, self._edits, self._record = saved

    def __repr__(self) -> str:
        return f"<{self._method} model of the columns {self.columns}>"

    @property
    def columns(self) -> list[str]:
        """The names of the columns that new rows must have, in any order."""
        return sorted(self._encoder.sources)

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Place new rows.

        Parameters
        ----------
        table : path, frame, dict of columns, or array
            Anything that `cluster_table` takes. Columns are matched by name, and others are ignored.
        **reading
            How to read a file, as in `cluster_table`.

        Returns
        -------
        labels : ndarray of shape (n_rows,)
            Each row's cluster, or -1 for an outlier.
        """
        return np.concatenate(self._each_batch(table, reading, lambda _, placement: placement.labels))

    def label(self, table: Any, **reading: Any) -> pl.DataFrame:
        """Place new rows as `predict` does, and keep their cells.

        Returns
        -------
        rows : polars DataFrame
            The table's own columns, then `cluster`, `confidence` and `outlier_score`, and `cluster_name`
            once a cluster has been named.
        """
        return pl.concat(self._each_batch(table, reading, self._with_results))

    def recut(self, n_clusters: int | tuple[int, int] | None) -> "TableModel":
        """Return a new model at another level of the same tree. It needs no rows, and fits nothing.

        Parameters
        ----------
        n_clusters : int, (low, high) or None
            As for a result's `recut`, which gives the same numbers. Earlier merges and splits are undone.
        """
        from formicary._pipeline.request import number_or_range

        if not isinstance(self._predictor, OfTree):
            cause = "was saved before models had a tree" if self._record.method == "ants" else "has no tree"
            raise InputError(
                f"This model {cause}, so it cannot be recut without its rows. Recut its folder with "
                "`formicary edit`, or cluster the table again with the default method, like this model."
            )
        n_clusters = None if n_clusters is None else number_or_range(n_clusters)
        predictor, edits = marks.recut(self._predictor, self._edits, n_clusters)
        # Only rows could give the new clusters' sizes, centres and names from their traits.
        settings, verdict = plain_settings(predictor), predictor._tree_cut()[0].verdict
        record = replace(self._record, settings=settings, verdict=verdict, sizes={}, centers={})
        return TableModel(
            self._saved._replace(predictor=predictor, edits=edits.keeping_names(edits.named), record=record)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `load` and `formicary predict` read. It contains rows of the data."""
        with written_together() as draft_of:
            self._write(draft_of(place_of(path)))

    def _write(self, path: Path) -> None:
        write_model(self._saved, path)

    @property
    def _n_fitted(self) -> int:
        return int(self._predictor.n_clusters_)

    @property
    def _n_unmarked(self) -> int:
        """The number of clusters before the user split any."""
        return self._predictor._tree_cut()[0].level if isinstance(self._predictor, OfTree) else self._n_fitted

    @property
    def _numbers(self) -> list[int]:
        return self._edits.numbers(self._n_fitted)

    def _with_results(self, cells: pl.DataFrame, placement: Placement) -> pl.DataFrame:
        return with_results(cells, placement, self._edits.written_names)

    def _inability(self) -> str | None:
        if self._predictor is not None:
            return None
        return (
            f"{self._method} cannot place new rows. For a model that can, cluster again with the default "
            "method, or with kmeans, kernel-kmeans or svc."
        )

    def _each_batch(self, table: Any, reading: dict[str, Any], keep: Callable[..., Any]) -> list[Any]:
        notes: list[str] = []
        options = ReadOptions.from_keywords(reading)
        placed = self._placed_batches(batches_of(table, options), options, notes.append)
        kept = [keep(batch.cells, placement) for batch, placement in placed]
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return kept

    def _placed_batches(
        self, batches: Iterator[Table], options: ReadOptions, tell: Callable[[str], object]
    ) -> Iterator[tuple[Table, Placement]]:
        """Place one batch at a time, while the next is read."""
        if self._predictor is None:
            raise InputError(self._inability())
        for batch, X, blank in ahead(self._encoded_batches(batches, options, tell)):
            placement = self._predictor._place(X) if len(X) else Placement.empty()
            yield batch, doubting_blank_rows(self._edits.applied(placement, X, self._predictor), blank)

    def _encoded_batches(
        self, batches: Iterator[Table], options: ReadOptions, tell: Callable[[str], object]
    ) -> Iterator[tuple[Table, np.ndarray, np.ndarray]]:
        """Each kind of note is told once for each column."""
        styles, told, drift = dict[str, str](), set[object](), Drift()
        for batch in batches:
            X, blank, notes, styles = self._encoder.encode(batch, options, styles, drift)
            for topic, note in [*((note, note) for note in batch.notes), *notes.items()]:
                if topic not in told:
                    told.add(topic)
                    tell(note)
            yield batch, X, blank
        for note in drift.notes():
            tell(note)


def load(path: str | os.PathLike[str]) -> TableModel:
    """Open a `model.formicary` file, or the folder that holds one. No code in the file is ever run.

    Parameters
    ----------
    path : path
        A damaged or foreign file, or one in a newer format, raises `ValueError`.

    Returns
    -------
    model : TableModel
        It has `predict`, `label`, `recut`, `columns` and `save`.
    """
    return TableModel(read_model(model_path(path)))


def doubting_blank_rows(placement: Placement, blank: np.ndarray) -> Placement:
    """A row with nothing but gaps is placed by its filled values, which are a guess."""
    return placement._replace(confidence=placement.confidence * ~blank)
