"""A clustered table as the user has it: its labels, its edits, its model and its files."""

import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from formicary._api.model import TableModel, each_batch
from formicary._columns.typed import with_true_types
from formicary._core.errors import InputError
from formicary._core.places import place_of
from formicary._files.pandas_frames import to_pandas
from formicary._pipeline import editing, labeling, outputs
from formicary._pipeline.findings import Findings
from formicary._pipeline.moves import Roster, counted_moves
from formicary._pipeline.result import Result
from formicary._tasks.workers import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TableResult:
    """What `cluster_table` found. Print it for a summary; a notebook shows its report.

    For a table in parts it holds only a sample and the counts. The members with a value for each row are
    then computed on first use, or are lazy Dask collections if the table was one.

    Attributes
    ----------
    n_clusters : int
    ari : float or None
        The adjusted Rand index against `truth`, over the rows that have one. Outliers are one group.
    verdict : {"separate", "overlapping", "none"} or None
        Whether the table's groups have gaps between them, have soft boundaries, or are one plain cloud.
        None for a method that does not judge this.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings, self._run = findings, findings.result.run
        self.n_clusters, self.ari, self.verdict = findings.n_clusters, findings.ari, findings.verdict

    def __repr__(self) -> str:
        return self._findings.summary()

    def _report(self) -> str:
        return self._findings.report()

    def _repr_html_(self) -> str:
        from formicary._report.page import notebook_html

        return notebook_html(self._report())

    @cached_property
    def estimator(self) -> Any:
        """The fitted method. It saw the scaled and filled numbers: of a table in parts, a weighted sample."""
        from formicary._colony.estimator import as_estimator

        return as_estimator(self._findings.result.estimator)

    @property
    def labels(self) -> Any:
        """Array of shape (n_rows,): each row's cluster, or -1. A new fit's go from 0, largest first."""
        return self._findings.placement.labels

    @property
    def confidence(self) -> Any:
        """Array of shape (n_rows,): from 0 to 1, or NaN if the method has no such measure."""
        return self._findings.placement.confidence

    @property
    def outlier_scores(self) -> Any:
        """Array of shape (n_rows,): from 0 to 1, or NaN if the method has no such measure."""
        return self._findings.placement.outlier_scores

    @property
    def table(self) -> Any:
        """A polars frame of every row: its own columns, then `cluster`, `confidence` and `outlier_score`.

        Once a cluster has been named, `cluster_name` follows.
        """
        return self._findings.table

    @property
    def profile(self) -> pl.DataFrame:
        """A polars frame of every column by every cluster, in the table's own units, as in profile.csv.

        Columns that were ignored are profiled too. Figures are floats, or text if any is a date or words.
        """
        return self._findings.profile_frame

    @property
    def moves(self) -> pl.DataFrame | None:
        """With a key and `like`, a polars frame of how many `rows` went `from` each cluster `to` each.

        A null means that they entered, or left. It is None if there are no earlier rows to compare with.
        """
        return None if (movers := self._findings.movers) is None else counted_moves(movers)

    @cached_property
    def model(self) -> TableModel:
        """Places new rows."""
        return TableModel(self._findings.settled)

    def recut(self, n_clusters: int | tuple[int, int] | None) -> "TableResult":
        """Return a new result with another number of clusters. Earlier merges and splits are undone.

        Parameters
        ----------
        n_clusters : int, (low, high) or None
            None is the number that the method finds. A cluster that persists keeps its number and name.
        """
        return self._edited(lambda start, workers: editing.recut(start, workers, n_clusters))

    def split(self, cluster: int | str, into: int = 2) -> "TableResult":
        """Return a new result in which one cluster is several. All but the largest get new numbers.

        Parameters
        ----------
        cluster : int or str
            Its number or its name.
        into : int, default=2
            The number of parts.
        """
        return self._edited(lambda start, _: editing.split(start, cluster, into))

    def merge(self, a: int | str, b: int | str, *others: int | str) -> "TableResult":
        """Return a new result in which these clusters are one, under the lowest of their numbers.

        Parameters
        ----------
        a, b, *others : int or str
            Their numbers or names. No other cluster's number changes, so some numbers may be unused.
        """
        return self._edited(lambda start, _: editing.merge(start, a, b, *others))

    def rename(self, names: Mapping[Any, str]) -> "TableResult":
        """Return a new result with these names. Its rows, and those its model places, get `cluster_name`.

        Parameters
        ----------
        names : dict
            The new name, by each cluster's number or present name.
        """
        if not isinstance(names, Mapping):
            raise InputError(f'names is a dict, such as {{0: "Regulars"}}, not {names!r}.')
        return self._edited(lambda start, _: editing.rename(start, names))

    def to_pandas(self) -> Any:
        """Return `table` as a pandas frame, on the input's index if any. A file's text gets its types."""
        table, index = self.table, self._run.index
        if self._run.parts.is_lazy:
            frame = table.compute()
            return frame if index is None else frame.set_axis(index.compute())
        table = table if self._run.in_parts else with_true_types(table, self._run.prepared)
        return to_pandas(table, index)

    def to_dict(self) -> dict[str, Any]:
        """Return the clusters, the outliers and what was done with each column, as the command's JSON.

        Of a table that was sampled, it lists the 1,000 outliers that score highest.
        """
        return self._findings.as_json()

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Return the cluster of each new row, or -1 for an outlier. See `TableModel.predict`."""
        # Unlike `model`, this does not wait for the clusters to be described.
        model = self._findings.counted
        return np.concatenate(each_batch(model, table, reading, lambda _, placed: placed.labels))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the map.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            None means those of a new pyplot figure.

        Returns
        -------
        ax : matplotlib Axes
        """
        from formicary.plot._drawing import draw_map

        return draw_map(self._findings.layout, ax)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write labels.csv, profile.csv, map.png, report.html, model.formicary and any moves, or none.

        Parameters
        ----------
        folder : path
            It is made if need be. A table in parts is labelled again, and gets labels.parquet instead.
        overwrite : bool, default=False
            Replace even files that were changed by hand, and names, merges or splits that this result
            did not come from.
        """
        outputs.save(self._findings, place_of(folder), overwrite)

    def _edited(self, edit: Callable[[Result, Workers], Result]) -> "TableResult":
        start = editing.to_edit(replace(self._findings.result, model=self._findings.settled))
        with self._run.workers() as workers:
            result = edit(start, workers)
            findings = Findings(result, labeling.label(result, workers))
        for note in findings.warnings:
            if note not in self._findings.warnings:
                warnings.warn(note, stacklevel=3)
        return TableResult(findings)


def roster_of(result: TableResult) -> Roster:
    return partial(labeling.every_key, result._findings.result)
