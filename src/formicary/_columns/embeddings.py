"""A bare, wide array of floats that keep one scale. It is encoded by column, but described whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from formicary._columns.encoder import Encoder
from formicary._columns.features import Feature
from formicary._columns.kinds.vector import Vector
from formicary._columns.learning import lowest_distinct
from formicary._columns.scaling import Scale
from formicary._columns.values import ValueReader, whole_array
from formicary._core.hashing import splitmix64
from formicary._files.frames import ArrayTable

# Up to so many rows, the scales are learnt from them all.
_FEW_ROWS = 20_000
_SAMPLE_CELLS, _FEWEST_ROWS, _MOST_ROWS = 1_500_000, 1_000, 4_000
# A trained model leaves a few dimensions dead, with next to none of the others' range.
_DEAD, _MOST_DEAD = 1e-3, 0.05


@dataclass(frozen=True, eq=False)
class Embedding(Vector):
    """A vector whose components are the table's `columns`."""

    columns: tuple[str, ...] = ()

    @staticmethod
    def name_of(columns: Sequence[str]) -> str:
        return f"{columns[0]} to {columns[-1]}"

    @classmethod
    def of(cls, reader: ValueReader, columns: Sequence[str]) -> Self:
        """Gather the columns, with no copy if they are an array's. One missing cell spoils its row."""
        if (table := whole_array(reader.table)) and list(table.schema) == list(columns):
            values = table.array
        else:
            values = np.column_stack([reader.numbers(name).values for name in columns])
            values[np.isnan(values).any(axis=1)] = np.nan
        return cls(cls.name_of(columns), values, columns=tuple(columns))

    @property
    def sources(self) -> tuple[str, ...]:
        return self.columns

    def again(self, reader: ValueReader) -> Feature:
        return self.of(reader, self.columns)


def is_embedding(table: ArrayTable, sample: np.ndarray, encoder: Encoder) -> bool:
    """Whether all columns but a few dead ones have one spread, and none holds whole numbers, as ids do."""
    ranges = np.ptp(sample, axis=0)
    least = _DEAD * np.median(ranges)
    dead = ranges <= least
    spreads = {column.name: column.scale.spread for column in encoder.columns}
    live = {spreads.get(name) for name, is_dead in zip(table.schema, dead, strict=True) if not is_dead}
    return bool(
        encoder.is_plain
        and len(live) == 1
        and None not in live
        and dead.mean() <= _MOST_DEAD
        and (np.ptp(table.array[:, dead], axis=0) <= least).all()
        and not (sample == sample.round()).all(axis=0)[~dead].any()
    )


def sample_of(table: ArrayTable) -> ArrayTable:
    """Return the rows to learn from: all of a few, or those that a hash of their values picks."""
    array = table.array
    if len(array) <= _FEW_ROWS:
        return table
    factors = splitmix64(np.arange(1, array.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = splitmix64(np.einsum("ij,j->i", array.view(f"u{array.itemsize}"), factors))
    size = int(np.clip(_SAMPLE_CELLS // array.shape[1], _FEWEST_ROWS, _MOST_ROWS))
    rows = lowest_distinct(hashes, size)
    return ArrayTable.of(table.name, array[rows], table.rows[rows]) if len(rows) == size else table


def as_it_stands(encoder: Encoder, sample: ArrayTable) -> Encoder:
    """Drop the scale that the columns share and keep their order, so that a long array needs no copy."""
    places = {name: place for place, name in enumerate(sample.schema)}
    columns = sorted(encoder.columns, key=lambda column: places[column.name])
    donors = sample.array[: len(encoder.donors), [places[column.name] for column in columns]]
    is_single = sample.array.dtype == np.float32
    return Encoder(
        tuple(replace(column, scale=Scale(), is_single=is_single) for column in columns),
        donors.astype(np.float64),
    )
