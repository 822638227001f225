"""A clustered table as the user has it: its labels, its edits, its model and its files."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from formicary._columns.results import with_results
from formicary._columns.stored_vectors import VECTORS_FILE, embeds_text, write_vectors
from formicary._columns.typed import with_true_types
from formicary._core.errors import InputError
from formicary._core.files import Drafts, check_targets, synced, written_together
from formicary._core.places import Place, place_of
from formicary._core.progress import stage
from formicary._core.threads import meanwhile
from formicary._files.writing import write_csv
from formicary._geometry.rows import centers
from formicary._pipeline import editing, labeling
from formicary._pipeline.findings import Findings
from formicary._pipeline.fitting import Fit
from formicary._pipeline.model import TableModel
from formicary._pipeline.model_file import Saved
from formicary._pipeline.outputs import join_pieces, staging_folder
from formicary._pipeline.record import Record, plain_options, plain_settings
from formicary._pipeline.summary import summary
from formicary._tasks.workers import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _for_pandas(column: pl.Series) -> Any:
    """polars' own conversion needs pyarrow, and NumPy would drop time zones, orders and an id's digits."""
    import pandas

    dtype = column.dtype
    if dtype in (pl.Array, pl.Struct):
        return column.to_list()
    if dtype.is_integer() and column.has_nulls():
        return pandas.array(column.to_list(), dtype="UInt64" if dtype == pl.UInt64 else "Int64")
    values = column.to_numpy(writable=True)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return pandas.DatetimeIndex(values, tz="UTC").tz_convert(dtype.time_zone).array
    if isinstance(dtype, pl.Enum):
        return pandas.Categorical(values, dtype.categories.to_list(), ordered=True)
    return pandas.Categorical(values) if dtype == pl.Categorical else values


class TableResult(Findings):
    """What `cluster_table` found. Print it for a summary; a notebook shows its report.

    For a table in parts it holds only a sample and the counts. The members with a value for each row are
    then computed on first use, or are lazy Dask collections if the table was one.

    Attributes
    ----------
    n_clusters : int
    ari : float or None
        The adjusted Rand index against `truth`, over the rows that have one. Outliers are one group.
    estimator : estimator
        The fitted method, which saw the scaled and filled numbers: of a table in parts, a weighted sample.
    verdict : {"separate", "overlapping", "none"} or None
        Whether the table's groups have gaps between them, have soft boundaries, or are one plain cloud.
        None for a method that does not judge this.
    """

    def __repr__(self) -> str:
        return summary(self._facts(outlier_limit=5), self._source.statuses.count("used"))

    def _repr_html_(self) -> str:
        from formicary._report.page import notebook_html

        return notebook_html(self._report())

    @property
    def labels(self) -> Any:
        """Array of shape (n_rows,): each row's cluster, or -1. A new fit's go from 0, largest first."""
        return self._placement.labels

    @property
    def confidence(self) -> Any:
        """Array of shape (n_rows,): from 0 to 1, or NaN if the method has no such measure."""
        return self._placement.confidence

    @property
    def outlier_scores(self) -> Any:
        """Array of shape (n_rows,): from 0 to 1, or NaN if the method has no such measure."""
        return self._placement.outlier_scores

    @property
    def table(self) -> Any:
        """A polars frame of every row: its own columns, then `cluster`, `confidence` and `outlier_score`.

        Once a cluster has been named, `cluster_name` follows.
        """
        fit = self._settled if self._fit.edits.named else self._fit
        if self._in_parts:
            return labeling.every_row(self._run, fit)
        return with_results(self._sample.table.cells, self._placed, fit.edits.written_names)

    @cached_property
    def profile(self) -> pl.DataFrame:
        """A polars frame of every column by every cluster, in the table's own units, as in profile.csv.

        Columns that were ignored are profiled too. Figures are floats, or text if any is a date or words.
        """
        return self._profile.frame(self._settled.edits.names, self._counts)

    @cached_property
    def model(self) -> TableModel:
        """Places new rows."""
        run, fit, X = self._run, self._settled, self._sample.X
        means = centers(X, np.ones(len(X)), self._placed.labels + 1)[1:]
        numbers = np.flatnonzero(self._counts[:-1]).tolist()
        record = Record(
            fit.request.method,
            plain_settings(fit.request.estimator),
            self._title,
            run.parts.n_rows,
            self._in_parts,
            int(run.seed) if isinstance(run.seed, int | np.integer) else 0,
            fit.request.outliers,
            fit.verdict,
            plain_options(run.prepared.options),
            [feature.name for feature in run.prepared.features],
            {number: int(self._counts[number]) for number in numbers},
            {number: means[number] for number in numbers},
        )
        return TableModel(Saved(run.prepared.encoder, self._method, fit.predictor, fit.edits, record))

    def recut(self, n_clusters: int | tuple[int, int] | None) -> "TableResult":
        """Return a new result with another number of clusters. Earlier merges and splits are undone.

        Parameters
        ----------
        n_clusters : int, (low, high) or None
            None is the number that the method finds. A cluster that persists keeps its number and name.
        """
        return self._edited(lambda fit, workers: editing.recut(self._run, workers, fit, n_clusters))

    def split(self, cluster: int | str, into: int = 2) -> "TableResult":
        """Return a new result in which one cluster is several. All but the largest get new numbers.

        Parameters
        ----------
        cluster : int or str
            Its number or its name.
        into : int, default=2
            The number of parts.
        """
        return self._edited(lambda fit, _: editing.split(self._run, fit, cluster, into))

    def merge(self, a: int | str, b: int | str, *others: int | str) -> "TableResult":
        """Return a new result in which these clusters are one, under the lowest of their numbers.

        Parameters
        ----------
        a, b, *others : int or str
            Their numbers or names. No other cluster's number changes, so the numbers may have gaps.
        """
        return self._edited(lambda fit, _: editing.merge(self._run, fit, a, b, *others))

    def rename(self, names: Mapping[Any, str]) -> "TableResult":
        """Return a new result with these names. Its rows, and those its model places, get `cluster_name`.

        Parameters
        ----------
        names : dict
            The new name, by each cluster's number or present name.
        """
        if not isinstance(names, Mapping):
            raise InputError(f'names is a dict, such as {{0: "Regulars"}}, not {names!r}.')
        return self._edited(lambda fit, _: editing.rename(fit, names))

    def to_pandas(self) -> Any:
        """Return `table` as a pandas frame, on the input's index if any. A file's text gets its types."""
        import pandas

        table, index = self.table, self._run.index
        if self._run.parts.is_lazy:
            frame = table.compute()
            return frame if index is None else frame.set_axis(index.compute())
        table = table if self._in_parts else with_true_types(table, self._run.prepared)
        return pandas.DataFrame({each.name: _for_pandas(each) for each in table}, index=index)

    def to_dict(self) -> dict[str, Any]:
        """Return the clusters, the outliers and what was done with each column, as `--json` prints them.

        Of a table that was sampled, it lists the 1,000 outliers that score highest.
        """
        return self._facts(labeling.LISTED_OUTLIERS if self._excerpt else None)

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Return the cluster of each new row, or -1 for an outlier. See `TableModel.predict`."""
        fit, encoder = self._fit, self._run.prepared.encoder
        # Unlike `model`, this does not wait for the clusters to be described.
        bare = TableModel(Saved(encoder, self._method, fit.predictor, fit.edits, Record(None, {})))
        return bare.predict(table, **reading)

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

        return draw_map(self._layout, ax)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write labels.csv, profile.csv, map.png, report.html and model.formicary: all five, or none.

        Parameters
        ----------
        folder : path
            It is made if need be. A table in parts is labelled again, and gets labels.parquet instead.
        """
        out, run = place_of(folder), self._run
        check_targets(self._paths(out), [self._input])
        with run.workers() as workers, staging_folder(run.parts, workers, out) as staging:
            if staging is not None:
                labeling.tally_parts(run, workers, self._fit, staging)
            self._write(out, staging, ())

    def _write(self, out: Place, staging: Place | None, numbers: Sequence[int]) -> None:
        labels, figures, picture, report, model = self._paths(out)
        with stage("Writing"), written_together() as draft_of:
            _ = self._shown
            # The page and the picture hold the GIL and the labels do not, so they go well side by side.
            write = partial(self._write_labels, draft_of, labels, staging, numbers)
            with meanwhile(write, self._run.n_jobs if staging is None else 1):
                page, png, kept = self._report(), self._picture(), self.model
            plain = pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0")
            write_csv([self.profile.with_columns(plain)], draft_of(figures))
            draft_of(picture).write_bytes(png)
            draft_of(report).write_bytes(page.encode(errors="replace"))
            kept._write(draft_of(model))
            if embeds_text(self._run.prepared.encoder.columns):
                write_vectors(self._run.prepared, draft_of(out / VECTORS_FILE))

    def _write_labels(
        self, draft_of: Drafts, target: Place, staging: Place | None, numbers: Sequence[int]
    ) -> None:
        if staging is None:
            write_csv([self.table], draft := draft_of(target), numbers=self._sample.table.numerals)
            synced(draft)
        else:
            names = self._settled.edits.written_names
            join_pieces(self._run.parts, staging, numbers, names, draft_of.sink(target))

    def _edited(self, edit: Callable[[Fit, Workers], Fit]) -> "TableResult":
        run, fit = self._run, self._settled._replace(request=self._fit.request._replace(earlier=None))
        with run.workers() as workers, run.parts.naming_files():
            fit = edit(fit, workers)
            result = TableResult(run, fit, labeling.label(run, workers, fit))
        for note in result._warnings:
            if note not in self._warnings:
                warnings.warn(note, stacklevel=3)
        return result
