"""A vector in each cell, such as an embedding: a list, an array, or `[0.1, 0.2]` in a text file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.features import Column, Decision, Feature, Finding, set_aside, why_empty
from formicary._columns.kinds.points import Cloud, Points, distances, measured
from formicary._columns.tallies import Sample
from formicary._columns.values import LARGEST, ValueReader, spread_over
from formicary._core.errors import InputError
from formicary._core.threads import blocks
from formicary._files.cells import MISSING_AMONG_VALUES, tidied
from formicary._files.table import counted, quoted

_FIRST = r"\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?"
# What Python, PyTorch and R print around the numbers.
_WRAPPING = r"""\b(?:np\.\w+|array|tensor|c)\(|,\s*(?:dtype|device|grad_fn|shape)=[^)]*|[()]"""
_REST = r"(?:[-+\d.eE\s,;]|(?i:nan?|n/a|null|none|inf))*"
# Accountants' (1,234) and intervals like (0, 5] are none of these.
_SPELLINGS = (
    rf"(?:array\(|tensor\()?\[\[?{_FIRST}[\s,;]{_REST}\]\]?(?:,\s*\w+=.*)?\)?",  # JSON, NumPy and PyTorch
    rf"\[np\.\w+\({_FIRST}\), .*\]",  # A list of NumPy's scalars
    rf"\{{{_FIRST},{_REST}\}}",  # PostgreSQL
    rf"c?\({_FIRST}, {_REST}\)",  # A tuple, and R
    r"-?\d\.[-+\deE]+(?:[\s,;|]+[-+]?\d[-+\d.eE]*){9}[-+\d.eE\s,;|]*",  # Ten bare numbers or more
)
_SPELLING = rf"(?s)^\s*(?:{'|'.join(_SPELLINGS)})\s*$"
_BLOCK_BYTES = 2**24


@dataclass(frozen=True, eq=False)
class Vector(Points):
    """Values have shape (rows, length), and are the table's own memory where that can be.

    It `is_mute` where a text speaks for it.
    """

    kind, turn, takes_lists = "vector", 0, True
    is_mute: bool = False

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        column = _cells(reader, name)
        if column.dtype == pl.String and name not in reader.plain:
            sample = spread_over(column, 100)
            if 2 * sample.str.contains(_SPELLING).sum() <= _n_filled(sample):
                return None
        elif not (_holds_numbers(column) or _holds_numerals(column)):
            return None
        lists = _lists(reader, name, spread_over(column, 500))
        lengths = lists.filter(lists.list.drop_nulls().list.len() > 0).list.len()
        items = lists.head(50).explode().drop_nulls()
        # Whole numbers in lists of all lengths are ids of things, which are tags.
        are_whole = bool((items == items.round()).all())
        if len(lengths) and (lengths == lengths.mode()[0]).mean() < (0.9 if are_whole else 1 / 3):
            if are_whole:
                return None
            if not wanted:
                return set_aside(name, "other", "its cells are lists of many lengths, so not vectors")
        return cls.declared(reader, name, wanted)

    @classmethod
    def declared(cls, reader: ValueReader, name: str, wanted: bool = True) -> Feature | Decision:
        values = _vectors(reader, name, None)
        present = ~cls.is_missing(values)
        varies = (np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf)).any()
        if reason := why_empty(int(present.any()) + varies, present.sum(), len(values), wanted):
            return set_aside(name, *reason)
        return cls(name, values, remarks=(f"{counted(values.shape[1], 'number')} in each cell",))

    def learn(self, standardise: bool) -> Column:
        extent = measured(self.values)
        return VectorColumn(self.name, Vector, **(extent if standardise else extent | {"spread": 1.0}))

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        return VectorColumn.from_json(saved, cls, is_sound=True)

    def contrast(self, sample: Sample) -> np.ndarray:
        return np.zeros(sample.n_clusters) if self.is_mute else super().contrast(sample)

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        everything = self.present(np.arange(len(self.values)))
        for rows in clusters:
            own = self.present(rows)
            radius, overall = (
                float(np.median(distances(each, own.mean(axis=0)))) for each in (own, everything)
            )
            phrase = f"alike, typically {radius:.3g} from their centre against {overall:.3g} for all rows"
            yield "alike", phrase, {"distance": radius, "overall_distance": overall}

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        own = self.present(cluster)
        usual = float(np.median(distances(own, typical)))
        for apart in distances(self.values[rows], typical).tolist():
            phrase = f"apart, {apart:.3g} from a typical one against {usual:.3g}"
            yield "far", phrase, {"distance": apart, "usual_distance": usual}

    def plain(self, value: Any) -> str | None:
        first = ", ".join(f"{each:.3g}" for each in value[:3])
        return None if self.is_missing(value) else f"[{first}{', ...' * (len(value) > 3)}]"


class VectorColumn(Cloud):
    """The vectors as they are, but for one factor."""

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        return _vectors(reader, names[self.name], self.width)

    def points(self, values: np.ndarray) -> np.ndarray:
        return values

    def strayed(self, side: str) -> str | None:
        """Vectors shrink when they are normalised."""
        return super().strayed(side) or "nearer to the centre than nearly all of the fit's"


def _cells(reader: ValueReader, name: str) -> pl.Series:
    """A model that embeds one text at a time gives each a matrix of one row."""
    column = reader.table.column(name)
    if isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner in (pl.List, pl.Array):
        rows = column.cast(pl.List(column.dtype.inner))
        return rows.list.first() if (rows.list.len() <= 1).all() else column
    return column


def _n_filled(cells: pl.Series) -> int:
    return int((tidied(cells.str.head(40), MISSING_AMONG_VALUES).str.len_bytes() > 4).sum())


def _holds_numbers(column: pl.Series) -> bool:
    inner = column.dtype.inner if isinstance(column.dtype, pl.List | pl.Array) else pl.String
    return inner.is_numeric() or inner == pl.Boolean


def _holds_numerals(column: pl.Series) -> bool:
    """Whether it has lists of decimals as text, as a reader makes of them if one item is n/a."""
    if column.dtype != pl.List(pl.String):
        return False
    items = spread_over(column, 100).explode().drop_nulls().cast(pl.Float64, strict=False)
    return items.count() > 0.9 * len(items) and bool((items != items.round()).any())


def _lists(reader: ValueReader, name: str, cells: pl.Series) -> pl.Series:
    """Return cells as lists of floats. A missing one is null, and so is a word in place of a number."""
    if cells.dtype == pl.List(pl.String):
        return cells.cast(pl.List(pl.Float64), strict=False)
    if _holds_numbers(cells):
        floats = pl.Float32 if cells.dtype.inner == pl.Float32 else pl.Float64  # type: ignore[attr-defined]
        return cells.cast(pl.List(floats))
    if cells.null_count() == len(cells):
        return pl.Series(dtype=pl.List(pl.Float64)).clear(len(cells))
    if cells.dtype not in (pl.String, pl.Categorical):
        raise InputError(f"The column {quoted(name)} holds {cells.dtype}, not lists of numbers.")
    text = cells.cast(pl.String)
    if text.str.contains("(", literal=True).any():
        text = text.str.replace_all(_WRAPPING, "")
    text = text.str.strip_chars(" \t\r\n[]{},")
    absent = [*MISSING_AMONG_VALUES, *(each.lower() for each in reader.options.missing)]
    text = text.set(text.str.head(40).str.to_lowercase().is_in(absent).fill_null(False), None)
    items = (
        text.str.split(",")
        if text.drop_nulls().str.contains(",").all()
        else text.str.extract_all(r"[^\s,;|]+")
    )
    return items.list.eval(pl.element().str.strip_chars().cast(pl.Float64, strict=False))


def _vectors(reader: ValueReader, name: str, length: int | None) -> np.ndarray:
    """Read a column whose vectors all have this length, or else that of most."""
    column = _cells(reader, name)
    step = (
        len(column) if _holds_numbers(column) else _BLOCK_BYTES * len(column) // (column.estimated_size() + 1)
    )
    parts = [_lists(reader, name, column[part]) for part in blocks(len(column), max(1, int(step)))]
    lists = pl.concat(parts or [pl.Series(dtype=pl.List(pl.Float64))])
    lengths = lists.list.len().fill_null(0).to_numpy()
    if lengths.any() and (lengths[lengths > 0] != (length or lengths.max())).any():
        lengths = lengths * _has_numbers(reader, name, lists)
    whose = "the model's have" if length else "most others have"
    length = length or int(np.bincount(lengths[lengths > 0], minlength=2)[1:].argmax()) + 1
    if len(odd := np.flatnonzero((lengths > 0) & (lengths != length))):
        raise InputError(
            f"{reader.place(name, odd[0])} is a vector of length {lengths[odd[0]]:,}, but {whose} "
            f"length {length:,}. Vectors must all come from one embedding."
        )
    present = lists if lengths.all() else lists.filter(pl.Series(lengths > 0))
    values = found = present.explode().to_numpy()[: len(present) * length].reshape(-1, length)
    if len(present) < len(lists):
        values = np.full((len(lists), length), np.nan, found.dtype)
        values[lengths > 0] = found
    return _without_holes(reader, name, values, lengths > 0)


def _has_numbers(reader: ValueReader, name: str, lists: pl.Series) -> np.ndarray:
    """Words in place of a vector, such as an error message, are missing, and have no length."""
    is_wordy = ((lists.list.len() > 0) & (lists.list.drop_nulls().list.len() == 0)).fill_null(False)
    if is_wordy.sum() == (lists.list.len() > 0).sum():
        return np.ones(len(lists), bool)
    if is_wordy.any():
        first = int(is_wordy.arg_true()[0])
        reader.notes[name, "words"] = (
            f"{reader.place(name, first)} has no numbers in place of a vector. Such cells count as missing."
        )
    return ~is_wordy.to_numpy()


def _without_holes(reader: ValueReader, name: str, values: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """A vector that lacks a number is missing as a whole."""
    largest = np.maximum(values.max(axis=1), -values.min(axis=1)).astype(np.float64)
    if len(wild := np.flatnonzero(largest > LARGEST)):
        raise InputError(f"{reader.place(name, wild[0])} holds a value that is infinite or too large.")
    if not len(holed := np.flatnonzero(np.isnan(largest) & filled)):
        return values
    cell = reader.table.column(name)[int(holed[0])]
    if isinstance(cell, str) and ("..." in cell or len(holed) == filled.sum()):
        cause = "was cut short with '...' when it was saved" if "..." in cell else "is not a vector"
        raise InputError(f"{reader.place(name, holed[0])}, {quoted(cell)}, {cause}.")
    reader.notes[name, "unread"] = (
        f"{reader.place(name, holed[0])} is a vector that lacks some numbers. Such vectors count as missing."
    )
    return np.where(np.isnan(largest)[:, None], np.nan, values)
