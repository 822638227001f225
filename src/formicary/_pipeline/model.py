"""The one model, whether just fitted, edited or loaded: an encoder, a predictor, and the edits over it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from formicary._columns.drift import Drift
from formicary._columns.encoder import Encoded, Encoder
from formicary._columns.guesses import Missing, doubting_guesses
from formicary._columns.results import with_results
from formicary._core.errors import InputError
from formicary._core.labels import OfTree, Placement
from formicary._core.threads import ahead, blocks
from formicary._files.table import ReadOptions, Table
from formicary._geometry.neighbors import METRICS
from formicary._parts.table import PIECE_BYTES
from formicary._pipeline import marks
from formicary._pipeline.edits import Edits, Handiwork
from formicary._pipeline.record import Record, plain_settings

Notes = dict[tuple[str, str], str]


@dataclass(frozen=True, eq=False)
class Model:
    """`method` is the name of the estimator's class.

    `predictor` is None for a method that cannot place new rows. `n_found` then counts its clusters.
    """

    encoder: Encoder
    method: str
    record: Record
    predictor: Any = None
    edits: Edits = Edits()  # noqa: RUF009 (it is frozen)
    n_found: int = 0

    @property
    def n_fitted(self) -> int:
        """The number of clusters before any edit."""
        return self.n_found if self.predictor is None else int(self.predictor.n_clusters_)

    @property
    def n_unsplit(self) -> int:
        """The number of clusters before the user split a node of the tree."""
        return self.predictor._tree_cut()[0].level if self.has_tree else self.n_fitted

    @property
    def has_tree(self) -> bool:
        return isinstance(self.predictor, OfTree)

    @property
    def numbers(self) -> list[int]:
        return self.edits.numbers(self.n_fitted)

    @property
    def stabilities(self) -> dict[int, float]:
        """By the number of each cluster. NaN if it is not known."""
        return self.edits.stabilities(getattr(self.predictor, "stability_", np.full(self.n_fitted, np.nan)))

    @property
    def metric(self) -> str:
        metric = self.record.settings.get("metric")
        return str(metric) if metric in METRICS else "euclidean"

    @property
    def handiwork(self) -> Handiwork:
        return self.edits.handiwork(self.n_fitted, self.n_fitted - self.n_unsplit)

    @property
    def inability(self) -> str | None:
        if self.predictor is not None:
            return None
        return (
            f"{self.method} cannot place new rows. For a model that can, cluster again with the default "
            "method, or with kmeans, kernel-kmeans or svc."
        )

    def place(
        self, X: np.ndarray, missing: Missing | None = None, unedited: Placement | None = None
    ) -> Placement:
        """Place encoded rows, apply the edits and give the confidence. Every label comes from here.

        `unedited` is the method's own answer for these rows, if it is at hand.
        """
        if unedited is None:
            unedited = self.predictor._place(X) if len(X) else Placement.empty()
        placement = self.edits.applied(unedited, X, self.predictor)
        if missing is None:
            return placement
        return doubting_guesses(placement, X, missing, self.encoder, None if self.inability else self.place)

    def with_results(self, cells: pl.DataFrame, placement: Placement) -> pl.DataFrame:
        return with_results(cells, placement, self.edits.written_names)

    def encode_piece(self, table: Table) -> Iterator[Encoded]:
        """Encode a piece of the model's own table, in the decimal marks and date orders of its sample."""
        styles = {column.name: column.style for column in self.encoder.columns if column.style}
        for part in blocks(len(table.rows), max(1, PIECE_BYTES // (8 * len(self.encoder.weights)))):
            batch = replace(table, cells=table.cells[part], rows=table.rows[part])
            yield self.encoder.encode(batch, self.record.own_reading, styles)

    def place_piece(self, table: Table) -> tuple[Placement, Notes]:
        placements, notes = [], Notes()
        for encoded in self.encode_piece(table):
            placements.append(self.place(encoded.X, encoded.missing))
            notes = encoded.notes | notes
        return Placement.chained(*placements), notes

    def watch(self) -> Drift:
        """Return what compares new rows with those of the fit."""
        sizes = self.record.sizes
        return Drift({**sizes, -1: self.record.n_rows - sum(sizes.values())} if sizes else {})

    def place_new(
        self, batches: Iterator[Table], reading: ReadOptions, tell: Callable[[str], object], drift: Drift
    ) -> Iterator[tuple[pl.DataFrame, Placement]]:
        """Yield the cells of each batch of new rows and their placement, and count them in `drift`."""
        if self.inability:
            raise InputError(self.inability)
        for cells, encoded in ahead(self._encode_new(batches, reading, tell, drift)):
            placement = self.place(encoded.X, encoded.missing)
            drift.add_labels(placement.labels)
            yield cells, placement
        for note in drift.notes():
            tell(note)

    def _encode_new(
        self, batches: Iterator[Table], reading: ReadOptions, tell: Callable[[str], object], drift: Drift
    ) -> Iterator[tuple[pl.DataFrame, Encoded]]:
        """Each kind of note is told once for each column."""
        styles, told = dict[str, str](), set[object]()
        for batch in batches:
            cells, batch = self.record.as_fitted(batch)
            encoded = self.encoder.encode(batch, reading, styles, drift)
            styles = encoded.styles
            for topic, note in [*((note, note) for note in batch.notes), *encoded.notes.items()]:
                if topic not in told:
                    told.add(topic)
                    tell(note)
            yield cells, encoded

    def recut(self, n_clusters: int | tuple[int, int] | None) -> Self:
        """Return another level of the tree."""
        if not self.has_tree:
            cause = "was saved before models had a tree" if self.record.method == "ants" else "has no tree"
            raise InputError(
                f"This model {cause}, so it cannot be recut without its rows. Recut its folder with "
                "`formicary edit`, or cluster the table again with the default method, like this model."
            )
        other = self.at_cut(*marks.recut(self.predictor, self.edits, n_clusters))
        # Only rows could give the new clusters' sizes and centres.
        record = replace(other.record, settings=plain_settings(other.predictor), sizes={}, centers={})
        return replace(other, record=record)

    def at_cut(self, predictor: Any, edits: Edits) -> Self:
        """Return the model with another cut of its tree."""
        record = replace(self.record, verdict=predictor.verdict_)
        return replace(self, predictor=predictor, edits=edits, record=record)

    def for_workers(self, n_jobs: int | None) -> Self:
        """Return a copy without the rows of the fit."""
        return replace(self, predictor=as_saved(self.predictor, n_jobs))


def as_saved(predictor: Any, n_jobs: int | None) -> Any:
    """Return a copy that holds only what a model file would."""
    settings = predictor.get_params(deep=False)
    copy = type(predictor)(**settings | ({"n_jobs": n_jobs} if "n_jobs" in settings else {}))
    copy._restore(predictor._export())
    return copy
