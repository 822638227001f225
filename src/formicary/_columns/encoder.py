"""The learnt handling of a table's columns. It turns any batch of rows into numbers, on its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from formicary._columns.drift import Drift
from formicary._columns.features import Column
from formicary._columns.filling import fill_missing
from formicary._columns.guesses import Missing
from formicary._columns.identifiers import is_unnamed
from formicary._columns.kinds import KINDS
from formicary._columns.scaling import Scale
from formicary._columns.values import LARGEST, ValueReader, whole_array
from formicary._core.errors import InputError
from formicary._core.threads import blocks
from formicary._files.table import ReadOptions, Table, matching_names, some


class Encoded(NamedTuple):
    """A batch as numbers, and the cells that were `missing` in it.

    `notes` are for the user, by column and topic. `styles` are the decimal marks and date orders that the
    file has been read in so far, by column.
    """

    X: np.ndarray
    missing: Missing
    notes: dict[tuple[str, str], str]
    styles: dict[str, str]


@dataclass(frozen=True, eq=False)
class Encoder:
    """The columns that count, and `donors`: whole, unweighted rows, from which missing cells are filled."""

    columns: tuple[Column, ...]
    donors: np.ndarray

    @property
    def sources(self) -> list[str]:
        """The columns that new rows must have."""
        return [name for column in self.columns for name in column.sources]

    @property
    def weights(self) -> np.ndarray:
        """The weight of each column of the matrix."""
        return np.repeat([each.weight for each in self.columns], [each.width for each in self.columns])

    def matrix(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """Return the scaled, filled and weighted rows, given the values of each column's `Feature`."""
        weights = self.weights
        X = np.empty((len(values[0]), len(weights)))
        for part in blocks(len(X), max(1000, 2**16 // len(weights))):
            rows = unweighted(self.columns, [each[part] for each in values], out=X[part])
            fill_missing(rows, self.donors, weights)
            if (weights != 1).any():
                rows *= weights
        return X.astype(self._floats, copy=False)

    @property
    def _floats(self) -> type[np.floating]:
        return np.float32 if all(column.is_single for column in self.columns) else np.float64

    @property
    def is_plain(self) -> bool:
        """Whether all columns are numbers of weight 1 with no logarithm or code. All or none have fences."""
        forms = {
            (each.feature.kind, each.weight, each.scale.knee, each.scale.low is None) for each in self.columns
        }
        has_codes = any(each.conventions.codes for each in self.columns)
        return not has_codes and len(forms) == 1 and forms.pop()[:3] == ("number", 1, None)

    def _array_matrix(self, array: np.ndarray, places: list[int], drift: Drift | None) -> np.ndarray:
        """Return what `matrix` would for plain columns, at these places in a complete array."""
        members = zip(*(column.scale for column in self.columns), strict=True)
        scale = Scale._make(None if each[0] is None else np.array(each) for each in members)
        if places == [*range(array.shape[1])] and all(each.scale == Scale() for each in self.columns):
            X = np.ascontiguousarray(array, self._floats)
        else:
            X = np.empty((len(array), len(places)), self._floats)
            for part in blocks(len(X), 2**16 // len(places) + 1):
                X[part] = scale(array[part].take(places, axis=1))
        if drift is not None:
            for part in blocks(len(X), 10_000):
                by_column = np.ascontiguousarray(array[part].T)
                for column, place in zip(self.columns, places, strict=True):
                    drift.add(column, by_column[place].astype(np.float64))
        return X

    def missing_cells(self, values: Sequence[np.ndarray], reader: ValueReader) -> Missing:
        """Find the missing cells, and leave a note if a row has nothing else."""
        missing = Missing.among(self.columns, values)
        if len(missing.blank):
            reader.notes["", "blank"] = (
                f"Row {reader.table.row(missing.blank[0])} has no value in any column that counts. "
                "The cluster of such a row is a guess, with confidence 0."
            )
        return missing

    def encode(
        self,
        table: Table,
        options: ReadOptions,
        styles: Mapping[str, str] | None = None,
        drift: Drift | None = None,
    ) -> Encoded:
        """Find the columns in a new batch by their names, and turn it into numbers.

        `styles` comes from the batch before, and holds the rest of a file to one reading. `drift`
        takes note of the values.
        """
        wanted, styles = self.sources, dict(styles or {})
        table = table.having(wanted)
        names = list(table.schema)
        found = matching_names(wanted, names)
        if lacking := sorted(name for name in wanted if name not in found):
            raise InputError(
                f"The model needs the column{'s' * (len(lacking) > 1)} {some(lacking)}, which {table.name} "
                f"lacks. It has {some(names)}."
            )
        reader = ValueReader(table, options)
        for kind in ("number", "date"):  # Columns that differed in the fit are no guide to each other.
            if len(own := {c.style for c in self.columns if c.style and c.feature.kind == kind}) > 1:
                reader.styles_shown[kind, None] = own
        if self.is_plain and not options.missing and (whole := whole_array(table)):
            self._note_width(reader)
            places = {name: place for place, name in enumerate(names)}
            X = self._array_matrix(whole.array, [places[found[name]] for name in wanted], drift)
            return Encoded(X, Missing.none(), reader.notes, styles)
        values = [column.read(reader, found, styles) for column in self.columns]
        self._note_width(reader)
        if drift is not None:
            for column, each in zip(self.columns, values, strict=True):
                drift.add(column, each)
        return Encoded(self.matrix(values), self.missing_cells(values, reader), reader.notes, styles)

    def _note_width(self, reader: ValueReader) -> None:
        """Unused columns may be left off the end. Any other change may have moved those that count."""
        names, fitted = list(reader.table.schema), self.columns[0].table_width
        if fitted in (None, len(names)) or not is_unnamed(names[-1], len(names) - 1):
            return
        if len(names) > fitted or names[-1] not in self.sources:
            reader.notes["", "width"] = (
                f"The model was fitted to {fitted:,} columns without names, but {reader.table.name} has "
                f"{len(names):,}. They are matched by position, so the clusters are wrong if any has moved."
            )

    def packed_donors(self) -> np.ndarray:
        """Return the donors as the model file holds them, where a category is one number."""
        parts = np.split(self.donors, np.cumsum([column.width for column in self.columns])[:-1], axis=1)
        return np.hstack([column.packed(part) for column, part in zip(self.columns, parts, strict=True)])

    def as_json(self) -> list[dict[str, Any]]:
        """Return the columns as plain lists and dicts. The donors are not among them."""
        return [column.as_json() for column in self.columns]

    @classmethod
    def from_json(cls, described: list[dict[str, Any]], donors: np.ndarray) -> Self:
        """Undo `as_json`, given the donors whole or packed.

        Raises ValueError, TypeError or LookupError if the parts make no sense.
        """
        columns = tuple(KINDS[saved["kind"]].restore(saved) for saved in described)
        if not 0 < len(columns) == len({column.name for column in columns}):
            raise ValueError("The columns are not described rightly.")
        if not (
            donors.dtype == np.float64 and donors.ndim == 2 and len(donors) and (abs(donors) <= LARGEST).all()
        ):
            raise ValueError("The donors are not rows of numbers.")
        if donors.shape[1] == sum(column.width for column in columns):
            return cls(columns, donors)
        ends = np.cumsum([column.packed(np.zeros((1, column.width))).shape[1] for column in columns])
        if donors.shape[1] != ends[-1]:
            raise ValueError("The donors do not fit the columns.")
        parts = zip(columns, np.split(donors, ends[:-1], axis=1), strict=True)
        return cls(columns, np.hstack([column.unpacked(part) for column, part in parts]))


def unweighted(
    columns: Sequence[Column], values: Sequence[np.ndarray], out: np.ndarray | None = None
) -> np.ndarray:
    """Put the columns' blocks side by side."""
    return np.concatenate([column.block(each) for column, each in zip(columns, values, strict=True)], 1, out)
