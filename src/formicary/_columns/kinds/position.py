"""A latitude and a longitude, in two columns or in one cell: one position on the sphere."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from formicary._columns.conventions import Conventions
from formicary._columns.features import Column, Condition, Decision, Feature, Finding, set_aside, why_empty
from formicary._columns.identifiers import coordinate_named, named_as_place
from formicary._columns.kinds.cyclic import Latitude, Longitude, degrees
from formicary._columns.kinds.number import Number, read_numbers
from formicary._columns.kinds.points import Cloud, Points, distances, measured
from formicary._columns.places import (
    LATITUDE_FIRST,
    LONGITUDE_FIRST,
    are_marked,
    are_pairs,
    as_written,
    look_like_degrees,
    order_of,
    read_places,
)
from formicary._columns.values import ValueReader, spread_over
from formicary._columns.words import one_line, span
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.table import STYLES, counted, quoted, some

_EARTH_KM = 6371.0088
# Among fewer rows, none need lie near the middle of a round cluster.
_FEWEST_WITH_A_SHAPE = 20
# Rows that are typically further than this from a place are not near it.
_NEAR_KM = 2_000
_NOWHERE = (0.0,)
_MAY_BE_A_PLACE = r"(?i)\d[.,]\d+[ ,;|]+\D?\d|point|lat.*l[on]|[°º]|\d ?[ns][ ,;]"


@dataclass(frozen=True, eq=False)
class Position(Points):
    """Values are latitude and longitude in degrees, the latter from -180 to 180.

    `pair` names their two columns, or is None if each cell holds both. Where the code 0 is among the
    conventions, 0, 0 is no place.
    """

    kind, turn, takes_lists = "position", -1, True
    pair: tuple[str, str] | None = None
    style: str | None = None

    @classmethod
    def of(cls, latitude: Number, longitude: Number, reader: ValueReader) -> Self:
        """Join two columns that have been read. A row that lacks either has no position."""
        pair, values = (latitude.name, longitude.name), _joined(latitude.values, longitude.values)
        codes = sorted({*_NOWHERE, *latitude.conventions.codes, *longitude.conventions.codes})
        return cls(
            ", ".join(pair),
            _told_of_nowhere(reader, pair, values),
            pair,
            latitude.style or longitude.style,
            remarks=(f"one position, from {some(pair)}",),
            conventions=Conventions(codes=tuple(codes)),
        )

    @property
    def sources(self) -> tuple[str, ...]:
        return self.pair or (self.name,)

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        column = reader.table.column(name)
        if name in reader.plain or name in reader.table.numerals:
            return None
        if column.dtype in (pl.List, pl.Array, pl.Struct):
            if not named_as_place(name):
                return None
        elif column.dtype != pl.String or not spread_over(column, 50).str.contains(_MAY_BE_A_PLACE).any():
            return None
        sample = as_written(spread_over(column, 500), reader.options.missing)
        if not (are_marked(sample) or are_pairs(sample, name)):
            return None
        found = read_places(sample, order_of(sample, name))
        if found.on_earth.sum() >= 0.9 * (~np.isnan(found.values[:, 0])).sum():
            if are_marked(sample) or named_as_place(name) or look_like_degrees(sample):
                return cls.declared(reader, name, wanted)
            reader.notes[name, "position"] = (
                f"The column {quoted(name)} holds pairs of numbers. If they are a latitude and a longitude, "
                f"give {option('types', {name: cls.kind})}."
            )
        elif are_marked(sample):
            reader.notes[name, "position"] = (
                f"The column {quoted(name)} holds points that are not in degrees, so it is no position. To "
                "use them, convert them to longitude and latitude, or give their two numbers a column each."
            )
        return None

    @classmethod
    def declared(cls, reader: ValueReader, name: str, wanted: bool = True) -> Feature | Decision:
        text = as_written(reader.table.column(name), reader.options.missing)
        order = order_of(text, name)
        values = _told_of_nowhere(reader, (name,), _in_one_cell(reader, name, text, order))
        known = values[~cls.is_missing(values)]
        if reason := why_empty(len(known[:1]) + (known != known[:1]).any(), len(known), len(values), wanted):
            return set_aside(name, *reason)
        remark = "a position in each cell" if are_marked(text) else f"a position in each cell, as {order}"
        return cls(name, values, remarks=(remark,), conventions=Conventions(order, _NOWHERE))

    def again(self, reader: ValueReader) -> Feature:
        column = OnSphere(self.name, Position, style=self.style, pair=self.pair, conventions=self.conventions)
        return replace(self, values=column.read(reader, {name: name for name in self.sources}, {}))

    def read_as(self, column: Column, reader: ValueReader) -> Feature:
        return replace(self, conventions=column.conventions).again(reader)

    def learn(self, standardise: bool) -> Column:
        extent = measured(self.points(self.values))
        return OnSphere(
            self.name, Position, style=self.style, pair=self.pair, conventions=self.conventions, **extent
        )

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        is_sound = len(saved["center"]) == 3 and saved["style"] in (None, *STYLES["number"])
        if saved["pair"] is None:
            is_ordered = saved["cells"]["notation"] in (LATITUDE_FIRST, LONGITUDE_FIRST)
            return OnSphere.from_json(saved, cls, is_sound and is_ordered)
        first, second = map(str, saved["pair"])
        return OnSphere.from_json(saved, cls, is_sound, pair=(first, second))

    @staticmethod
    def points(values: np.ndarray) -> np.ndarray:
        """On a sphere of radius 1."""
        north, east = np.radians(values[..., 0]), np.radians(values[..., 1])
        return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=-1)

    @cached_property
    def _points(self) -> np.ndarray:
        return self.points(self.values)

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        """Around its central row. An arc, two towns or half the world has no middle, and gets its extent."""
        for rows in clusters:
            rows = rows[~self.missing[rows]]
            center, radii, has_middle = self._around(rows)
            radius = _rounded_up(np.quantile(radii, 0.9, method="higher"))
            figures = {"latitude": center[0].item(), "longitude": center[1].item(), "radius_km": radius}
            if has_middle:
                yield "near", f"near {_exactly(center)}, 90% within {_length(radius)}", figures
            else:
                box = self._box(rows, 0.025)
                yield "extent", f"spread out, 90% in {box.words}", figures | box.as_json()

    def _around(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
        """The central row's place as written, each row's km from it, and whether that is their middle."""
        own = self._points[rows]
        chords = distances(own, (mean := own.mean(axis=0)) / (np.linalg.norm(mean) or 1))
        usual = np.median(chords)
        center = self.values[rows[chords.argmin()]].round(_decimals(_km(usual)))
        is_filled = len(rows) < _FEWEST_WITH_A_SHAPE or chords.min() <= usual / 2
        return center, _km(distances(own, self.points(center))), bool(is_filled and _km(usual) < _NEAR_KM)

    def _box(self, rows: np.ndarray, trim: float) -> "_Box":
        """The box that leaves out no more than this share of the rows on any side."""
        north, east = self.values[rows].T
        spared, ends = int(trim * len(rows)), []
        sides = [np.sort(each)[[spared, -1 - spared]] for each in (north, self._halves[1].turned(east, east))]
        step = 10.0 ** min(math.floor(math.log10(max(np.ptp(sides, axis=1).max() / 10, 1e-5))), 0)
        for low, high in sides:
            ends += [round(math.floor(low / step) * step, 5), round(math.ceil(high / step) * step, 5)]
        return _Box(*ends)

    @cached_property
    def _halves(self) -> tuple[Latitude, Longitude]:
        north, east = self.pair or (f"{self.name} latitude", f"{self.name} longitude")
        return Latitude(north, self.values[:, 0]), Longitude(east, self.values[:, 1])

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        """Circles around its middle; also boxes for a name, and bands of each coordinate for a rule."""
        center, radii, has_middle = self._around(rows)
        name, point = one_line(f"({self.name})" if self.pair else self.name), self.points(center)
        stem = coordinate_named(self.pair[0])[1] if self.pair else name
        reaches = np.quantile(radii, [1, 0.97, 0.92, 0.84], method="higher") if has_middle else ()
        for radius in dict.fromkeys(map(_rounded_up, reaches)):
            words = f"within {_length(radius)} of {_exactly(center)}"
            holds = partial(self._is_within, radius, point)
            yield Condition(self.name, f"{name} {words}", f"{stem} {words}".strip(), holds)
        for box in dict.fromkeys(self._box(rows, trim) for trim in (0, 0.01, 0.025, 0.045)):
            yield Condition(self.name, "", f"{stem} {box.words}".strip(), partial(box.holds, self.values), 3)
        yield from (each._replace(name="") for half in self._halves for each in half.conditions(rows))

    def _is_within(self, km: float, point: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        return distances(self._points[rows], point) <= 2 * np.sin(min(km / _EARTH_KM, np.pi) / 2) + 1e-12

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        """How far each lies from the nearest of all the cluster's rows."""
        from scipy.spatial import KDTree

        cluster = cluster[~self.missing[cluster]]
        tree = KDTree(self._points[cluster], balanced_tree=False, compact_nodes=False)
        chords, nearest = tree.query(self._points[rows])
        for row, apart, other in zip(rows, _km(chords).tolist(), cluster[nearest], strict=True):
            own, theirs = (_place(self.values[each], apart) for each in (row, other))
            yield "far", f"at {own}, {_length(apart)} from {theirs}", {"distance_km": apart}

    def plain(self, value: Any) -> str | None:
        return None if self.is_missing(value) else _place(value, 0)


class _Box(NamedTuple):
    """Degrees. It runs eastward from `west`, so `east` is beyond 180 if it crosses the date line."""

    south: float
    north: float
    west: float
    east: float

    @property
    def words(self) -> str:
        south, north, west, east = map(_side, self.as_json().values(), ("NS", "NS", "EW", "EW"))
        longitudes = span(west, east) if self.east - self.west < 360 else "any longitude"
        return f"{span(south, north)} by {longitudes}"

    def holds(self, places: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        north, east = places[rows].T
        is_beside = (east - self.west + 1e-9) % 360 <= self.east - self.west + 2e-9
        return is_beside & (self.south <= north) & (north <= self.north)

    def as_json(self) -> dict[str, float]:
        return {side: round(math.remainder(value, 360), 5) for side, value in self._asdict().items()}


@dataclass(frozen=True)
class OnSphere(Cloud):
    """Three columns of numbers, in which distance grows with that along the ground, wherever the rows are."""

    pair: tuple[str, str] | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        return self.pair or (self.name,)

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        if self.pair is None:
            text = as_written(reader.table.column(name := names[self.name]), reader.options.missing)
            values = _in_one_cell(reader, name, text, self.conventions.notation)
        else:
            each = Conventions(codes=tuple(code for code in self.conventions.codes if code))
            halves = zip((Latitude, Longitude), self.pair, strict=True)
            read = (
                read_numbers(kind, reader, names[name], self.style, styles, each) for kind, name in halves
            )
            values = _joined(*(half.values for half in read))
        return _without_nowhere(values) if 0 in self.conventions.codes else values

    def points(self, values: np.ndarray) -> np.ndarray:
        return Position.points(values)

    def block(self, values: np.ndarray) -> np.ndarray:
        """About the centre: a town is a speck on the sphere, and would otherwise lie far from zero."""
        return (self.points(values) - self.center) / self.spread

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"pair": self.pair and list(self.pair)}


def _in_one_cell(reader: ValueReader, name: str, text: pl.Series, order: str) -> np.ndarray:
    found = read_places(text, order)
    if len(unread := np.flatnonzero(found.present & ~found.on_earth)):
        fault = (
            f"{reader.place(name, unread[0])} is {quoted(reader.cell(name, unread[0]))}, which is no position"
        )
        if len(unread) > 1 and not found.on_earth.any():
            raise InputError(
                f"{fault} in degrees. If a position has two columns, give one the type latitude, and one "
                "longitude."
            )
        reader.notes[name, "unread"] = (
            f"{fault} in degrees. It counts as missing. The column has {counted(len(unread), 'such cell')}."
        )
    return _joined(*np.where(found.on_earth[:, None], found.values, np.nan).T)


def _without_nowhere(values: np.ndarray) -> np.ndarray:
    return np.where((values == 0).all(axis=1, keepdims=True), np.nan, values)


def _told_of_nowhere(reader: ValueReader, names: Sequence[str], values: np.ndarray) -> np.ndarray:
    """Devices and geocoders write 0, 0, which is in the open sea, when they have no fix."""
    if len(rows := np.flatnonzero((values == 0).all(axis=1))):
        reader.notes[names[0], "nowhere"] = (
            f"The position in {some(names)} is 0, 0 in {counted(len(rows), 'row')}, first in row "
            f"{reader.table.row(rows[0])}. That was taken for an unknown place, and counts as missing."
        )
    return _without_nowhere(values)


def _joined(latitudes: np.ndarray, longitudes: np.ndarray) -> np.ndarray:
    values = np.column_stack([latitudes, np.where(longitudes > 180, longitudes - 360, longitudes)])
    values[np.isnan(values).any(axis=1)] = np.nan
    return values


def _km(chords: Any) -> Any:
    return 2 * _EARTH_KM * np.arcsin(np.minimum(chords / 2, 1))


def _rounded_up(km: float) -> float:
    """To the two digits that `_length` shows."""
    km = max(km, 1e-3)
    step = 10.0 ** math.floor(math.log10(max(km, 1e-2)) - 1)
    return float(f"{math.ceil(km / step) * step:.2g}")


def _length(km: float) -> str:
    """
    >>> [_length(km) for km in (0.0432, 4.32, 4321)]
    ['43 m', '4.3 km', '4,300 km']
    """
    return f"{float(f'{1000 * km:.2g}'):g} m" if km < 0.995 else f"{float(f'{km:.2g}'):,g} km"


def _decimals(km: float) -> int:
    """Those of degrees that show a tenth of this distance. A degree is 111 km."""
    return int(np.clip(np.ceil(np.log10(1110 / max(km, 1e-3))), 1, 5))


def _place(position: np.ndarray, km: float) -> str:
    return f"{degrees(position[0], 'NS', _decimals(km))} {degrees(position[1], 'EW', _decimals(km))}"


def _exactly(position: np.ndarray) -> str:
    return f"{_side(position[0], 'NS')} {_side(position[1], 'EW')}"


def _side(value: float, sides: str) -> str:
    return f"{np.format_float_positional(round(abs(value), 5), trim='-')}°{sides[int(value < 0)]}"
