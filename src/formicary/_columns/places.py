"""A position written in one cell: `POINT (2.35 48.85)`, `48.85, 2.35`, GeoJSON, or degrees with letters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from formicary._columns.identifiers import coordinates_in_name, named_as_place
from formicary._files.cells import MISSING_AMONG_VALUES, as_text, rewritten, tidied

# The order of a bare pair. It is the notation that a model keeps.
LATITUDE_FIRST, LONGITUDE_FIRST = "latitude, longitude", "longitude, latitude"

_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:e-?\d+)?"
_TWO = rf"(?P<a>{_NUMBER})(?: ?[,;|] ?| )(?P<b>{_NUMBER})(?:(?: ?, ?| ){_NUMBER}){{0,2}}"
# WKT and GeoJSON, which have the longitude first by their standards.
_STANDARD = (
    rf"""^(?:(?:srid=\d+;)?point ?z?m? ?\( ?|\{{.*["']coordinates["']: ?[\[(] ?){_TWO} ?[)\]](?:.*\}})?$"""
)
_PAIR = rf"^(?:geo:|@|[(\[] ?)?{_TWO}(?: ?[)\]])?$"
# Each rewrites lower-case text in turn: a minus, decimal commas, numbers with their names, and an address.
_REWRITES = (
    ("\u2212", "-"),
    (r"^(-?\d+),(\d+)(?: ?; ?|,? )(-?\d+),(\d+)$", "${1}.${2} ${3}.${4}"),
    (rf"^\W*lat\w*['\":= ]+({_NUMBER})\W+l[on]\w*['\":= ]+({_NUMBER})\W*$", "point (${2} ${1})"),
    (rf"^latlng ?\(({_NUMBER}), ?({_NUMBER})\)$", "point (${2} ${1})"),
    (r"^.*\pL{2}.* (\(-?\d+\.\d+, -?\d+\.\d+\))$", "${1}"),
)
_HALF = r"""\d[\d.°o'"\u2032\u2019\u201d: ]*?"""
_LETTERED = rf"^(?:({_HALF} ?[ns])[,;]? ?({_HALF} ?[ew])|([ns] ?{_HALF})[,;]? ?([ew] ?{_HALF}))$"

_PART = r"(\d*[.,]?\d+)"
# Tidy text has an o for the º that is typed in place of a degree sign.
_DEGREES = (
    rf"""^[-+]?{_PART} ?(?:[°o:] ?(?:{_PART} ?(?:['\u2032\u2019:] ?(?:{_PART} ?["'\u2032\u201d]*)?)?)?)?$"""
)


class Places(NamedTuple):
    """Rows of latitude and longitude, with NaN for a missing cell and for a `present` one that has none."""

    values: np.ndarray
    present: np.ndarray

    @property
    def on_earth(self) -> np.ndarray:
        north, east = self.values.T
        return (np.abs(north) <= 90) & (east >= -180) & (east <= 360)


def read_degrees(text: pl.Series, sides: str) -> np.ndarray:
    """Read tidy degrees, perhaps with minutes and seconds. `sides` are the letters for a plus and a minus."""
    text = text.str.replace("\u2212", "-")
    parts = text.str.replace(f"(?i)^[{sides}] ?| ?[{sides}]$", "").str.extract_groups(_DEGREES)
    whole, minutes, seconds = (_floats(part.str.replace(",", ".")) for part in parts.struct.unnest())
    signs = np.where(text.str.contains(f"(?i)-|{sides[1]}").fill_null(False), -1, 1)
    return signs * (whole + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600)


def as_written(column: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Return any column as tidy text in lower case, with a decimal point."""
    text = tidied(as_text(column), MISSING_AMONG_VALUES | {"point empty", "[]"}, missing).str.to_lowercase()
    return rewritten(text, _REWRITES)


def read_places(text: pl.Series, order: str) -> Places:
    """Read what `as_written` gives. `order` is that of the cells that do not show their own.

    >>> cells = pl.Series(["point (2.35 48.85)", "48.85, 2.35", "48°51'n 2°21'e"])
    >>> read_places(cells, LATITUDE_FIRST).values.tolist()
    [[48.85, 2.35], [48.85, 2.35], [48.85, 2.35]]
    """
    values = _pairs(text, _PAIR)[:, :: 1 if order == LATITUDE_FIRST else -1]
    values = np.where(np.isnan(values), _pairs(text, _STANDARD)[:, ::-1], values)
    if text.str.contains(_LETTERED).any():
        parts = text.str.extract_groups(_LETTERED).struct.unnest()
        halves = [
            read_degrees(parts[:, at].fill_null(parts[:, at + 2]), each)
            for at, each in enumerate(["NS", "EW"])
        ]
        values = np.where(np.isnan(values), np.column_stack(halves), values)
    return Places(values, text.is_not_null().to_numpy())


def order_of(text: pl.Series, name: str) -> str:
    """The order of bare pairs: by their range, else by the name, else as people or GeoJSON write them."""
    beyond = (np.abs(_pairs(text, _PAIR)) > 90).sum(axis=0)
    if beyond[0] != beyond[1]:
        return LONGITUDE_FIRST if beyond[0] > beyond[1] else LATITUDE_FIRST
    if len(named := coordinates_in_name(name)) == 2:
        return ", ".join(named)
    is_geojson = name.lower().endswith("coordinates") and text.str.starts_with("[").all()
    return LONGITUDE_FIRST if is_geojson else LATITUDE_FIRST


def are_marked(text: pl.Series) -> bool:
    """Whether most cells say themselves that they are places."""
    return bool(2 * (text.str.contains(_STANDARD) | text.str.contains(_LETTERED)).sum() > text.count())


def are_pairs(text: pl.Series, name: str) -> bool:
    """Whether most cells are two decimals. In brackets they are a vector, unless named as a place."""
    bracket = r"|[(\[] ?" if named_as_place(name) else ""
    # Field surveys add the altitude and the accuracy.
    more = rf"(?: {_NUMBER} {_NUMBER})?" if named_as_place(name) else ""
    form = rf"^(?:geo:|@{bracket})?-?\d+\.\d+(?: ?[,;|] ?| )-?\d+\.\d+{more} ?[)\]]?$"
    return bool(2 * text.str.contains(form).sum() > text.count())


def look_like_degrees(text: pl.Series) -> bool:
    """Whether bare pairs have a sign, a longitude beyond 90, or more decimals than other measurements."""
    has_sign = text.str.contains("-", literal=True).any() or (_pairs(text, _PAIR) > 90).any()
    return bool(has_sign or 2 * text.str.contains(r"\.\d{3}").sum() > text.count())


def _pairs(text: pl.Series, form: str) -> np.ndarray:
    return np.column_stack([_floats(part) for part in text.str.extract_groups(form).struct.unnest()])


def _floats(cells: pl.Series) -> np.ndarray:
    return cells.cast(pl.Float64, strict=False).to_numpy()
