"""The cells of a text file or a workbook with the types that they were read as, for the user to work on."""

import numpy as np
import polars as pl

from formicary._columns.calendars import without_zones
from formicary._columns.features import Feature
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.number import Number
from formicary._columns.prepared import Prepared
from formicary._columns.values import ValueReader
from formicary._core.errors import InputError
from formicary._files.cells import MISSING_WORDS, Readings, tidied

# What a number would not give back: a leading zero, a clock's time, or the plus of a phone number.
_CODED = r"^0\d|:\d\d|^\+\d{7}"
# The kinds of column whose numbers may have a unit. Elsewhere 12K and 1E5 are names.
_MEASURED = ("number", "latitude", "longitude", "direction", "ignored", "mostly empty")
_OFFSET = r"(?i):\d\d(?:\.\d+)? ?(?:z|[-+]\d\d(?::?\d\d)?)(?:\[.*\]| \d{4})?$"


def with_true_types(frame: pl.DataFrame, prepared: Prepared) -> pl.DataFrame:
    """Give the text columns of a frame, which has the rows of the prepared table, their types.

    Numbers and dates are read in the style of the fit. Codes for no answer and blanks stay as they were.
    A column stays text if a type would lose anything: a leading zero, a digit, a flag, or a stray word.
    A source that has types of its own is left alone.
    """
    table = prepared.table
    if table.path is None or any(
        each not in (pl.String, pl.Categorical, pl.Enum) for each in table.schema.values()
    ):
        return frame
    reader = ValueReader(table, prepared.options.reading)
    features = {name: each for each in prepared.features for name in each.sources}
    kinds = {each.name: each.kind for each in prepared.decisions}
    return pl.DataFrame(
        [
            _typed(reader, each.name, features.get(each.name), kinds[each.name]).alias(each.name)
            if table.schema.get(each.name) == pl.String
            else each
            for each in frame
        ]
    )


def _typed(reader: ValueReader, name: str, feature: Feature | None, kind: str) -> pl.Series:
    cells = reader.table.column(name)
    text = tidied(cells, MISSING_WORDS, reader.options.missing)
    if not text.count() or kind in ("text", "tags", "vector", "sparse", "position"):
        return cells
    if text.str.to_lowercase().drop_nulls().is_in(["true", "false"]).all():
        return text.str.to_lowercase() == "true"
    if kind == "date" or (feature is None and Date.might_be(reader, name)):
        seconds = _values(Date, reader, name, feature)
        return cells if seconds is None else _as_dates(seconds, text)
    is_coded = (
        kind != "number" and text.str.contains(_CODED + r"|\d.*\pL|\pL.*\d" * (kind not in _MEASURED)).any()
    )
    values = None if is_coded else _values(Number, reader, name, feature)
    return cells if values is None else _as_numbers(values, text, cells, is_measured=kind in _MEASURED)


def _as_numbers(values: np.ndarray, text: pl.Series, cells: pl.Series, is_measured: bool) -> pl.Series:
    """Whole numbers keep every digit. Codes like 1.10 and 1.1 must stay two."""
    text, floats = text.set(pl.Series(np.isnan(values)), None), pl.Series(values, nan_to_null=True)
    if text.drop_nulls().str.contains(r"^[-+]?\d+$").all():
        whole = (text.cast(dtype, strict=False) for dtype in (pl.Int64, pl.UInt64))
        return next((each for each in whole if each.count() == text.count()), cells)
    is_exact = floats.n_unique() == text.n_unique() and np.nanmax(np.abs(values)) < 2**53
    return floats if is_measured or is_exact else cells


def _values(kind: type[Number], reader: ValueReader, name: str, feature: Feature | None) -> np.ndarray | None:
    """None unless every cell is missing, or a value and no more."""
    found = kind.readings(reader, name)
    if not _is_whole(found):
        return None
    try:
        return kind.settled(reader, name, found, getattr(feature, "style", None)).values
    except InputError:  # The fit did not read it, and it is in doubt.
        return None


def _is_whole(found: Readings) -> bool:
    has_more = found.flagged is not None or found.limits is not None or found.remarks
    return bool(found.readable.any() and not has_more and (found.readable == found.present).all())


def _as_dates(seconds: np.ndarray, text: pl.Series) -> pl.Series:
    """Times that name their zone are in UTC."""
    ticks = pl.Series((seconds * 1e6).round(), nan_to_null=True).cast(pl.Int64, strict=False)
    is_zoned = text.str.contains(_OFFSET).any() or without_zones(text)[1].count()
    return ticks.cast(pl.Datetime("us", "UTC" if is_zoned else None))
