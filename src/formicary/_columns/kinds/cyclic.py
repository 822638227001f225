"""Numbers that go round: a time of day, and a longitude. A latitude is here too, as its other half."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from formicary._columns.codes import is_code_like, written
from formicary._columns.features import Column, Condition, Decision, Feature, Finding
from formicary._columns.identifiers import coordinate_named, named_as_duration, named_as_hour
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.number import Number, read_numbers
from formicary._columns.kinds.points import Cloud, measured
from formicary._columns.kinds.ranges import TWO_FIGURES, bounds, pairs
from formicary._columns.places import read_degrees
from formicary._columns.tallies import Sample
from formicary._columns.values import ValueReader, spread_over, stored
from formicary._columns.words import in_quotes, one_line, span
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import MISSING_AMONG_VALUES, Readings, as_text, endless_dates, rewritten, tidied
from formicary._files.numerals import read_numerals
from formicary._files.table import STYLES, quoted

_CLOCK = r"^\d{1,2}:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[ap]m)?$"
_MAY_BE_A_TIME = r"(?i):|\d\s?[ap]\.?\s?m"
# Spreadsheets, pandas and databases give a bare time one of these days.
_NO_DAY = r"^\s*(?:1899-12-3[01]|(?:1900|1904|1970)-01-01)[ T]"
# Each rewrites lower-case text in turn.
_REWRITES = (
    (r"([ap])\.? ?m\b\.?", "${1}m"),
    (r"(:.*[\dm]) ?(?:z|utc|gmt|uhr|[a-z]{1,2}[sde]t)$|(:\d\d:[\d.]+) ?[-+]\d\d(?::?\d\d)?$", "${1}${2}"),
    (r"^(0?\d|1[0-2]) ?([ap]m)$", "${1}:00 ${2}"),
    (r"^(0?\d|1[0-2])\.(\d\d) ?([ap]m)$", "${1}:${2} ${3}"),
)
# Outside a column's bounds, a number this large that looks like a code is one.
_CODE = 990
# Minutes are no exact floats, and nor is a value that has gone round.
_ROUNDING = 1e-9


class Bounded(Number):
    """A number that cannot lie outside `bounds`. If one does, the column is of this kind only if declared."""

    bounds: ClassVar[tuple[float, float]]

    @classmethod
    def seems(cls, reader: ValueReader, name: str) -> bool:
        """Whether the name or the cells suggest this kind."""
        return coordinate_named(name)[0] == cls.kind

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        if not cls.seems(reader, name):
            return None
        found = cls.readings(reader, name)
        if 2 * found.readable.sum() <= found.present.sum():
            return None
        beyond = np.unique(found.values[cls._outside(found.values)])[:5].tolist()
        codes = tuple(each for each in beyond if abs(each) >= _CODE and is_code_like(each))
        found = found.without(codes)
        if not any((~cls._outside(values)).all() for values in found.by_style.values()):
            return None
        feature = cls.checked(reader, name, found, wanted)
        if not codes or not isinstance(feature, Number):
            return feature
        said = ", ".join(map(written, codes))
        reader.notes[name, "code"] = (
            f"In the column {quoted(name)}, {said} is no {cls.kind}, and was taken as a code for no answer."
        )
        remarks = (*feature.remarks, f"{said} taken as no answer")
        return replace(feature, conventions=replace(feature.conventions, codes=codes), remarks=remarks)

    @classmethod
    def settled(cls, reader: ValueReader, name: str, found: Readings, learnt: str | None = None) -> Self:
        fitting = [style for style, values in found.by_style.items() if not cls._outside(values).any()]
        if found.doubtful and len(fitting) == 1:  # 51.507 cannot be in thousands.
            found = found._replace(shown=fitting[0], doubtful=None)
        feature = super().settled(reader, name, found, learnt)
        if (outside := cls._outside(feature.values)).any():
            cell = reader.table.column(name)[first := int(outside.argmax())]
            raise InputError(
                f"{reader.place(name, first)} is {quoted(cell)}, but a {cls.kind} lies from {cls.bounds[0]} "
                f"to {cls.bounds[1]}. Correct it, or count it as missing with "
                f"{option('missing', [str(cell)])}."
            )
        return feature

    @classmethod
    def _outside(cls, values: np.ndarray) -> np.ndarray:
        return (values < cls.bounds[0]) | (values > cls.bounds[1])


class Coordinate(Bounded):
    """Degrees, perhaps with minutes and seconds. `sides` are the letters for a plus and for a minus."""

    sides: ClassVar[str]

    @classmethod
    def readings(
        cls, reader: ValueReader, name: str, limit: int | None = None, notation: str | None = None
    ) -> Readings:
        cells = spread_over(reader.table.column(name), limit)
        marked = rf"(?i)[°º]|^\s*[{cls.sides}]\s*\d|\d\W*[{cls.sides}]\s*$"
        if cells.dtype != pl.String or not cells.str.contains(marked).any():
            return reader.numbers(name, limit)
        text = tidied(cells, MISSING_AMONG_VALUES, reader.options.missing)
        return Readings({"stored": read_degrees(text, cls.sides)}, text.is_not_null().to_numpy(), None)


class Latitude(Coordinate):
    """With no longitude beside it, it is a number like any other."""

    kind, turn, bounds, sides = "latitude", 15, (-90, 90), "NS"


class Cyclic(Bounded):
    """Values repeat after `period`, at the `seam`. To describe a cluster, it is turned to the middle."""

    period: ClassVar[float]
    seam: ClassVar[str]

    def learn(self, standardise: bool) -> Column:
        extent = measured(self.points(self.values))
        return OnCircle(self.name, type(self), style=self.style, conventions=self.conventions, **extent)

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        is_sound = len(saved["center"]) == 2 and saved["style"] in (None, *STYLES["number"])
        return OnCircle.from_json(saved, cls, is_sound)

    @classmethod
    def points(cls, values: np.ndarray) -> np.ndarray:
        """On a circle of radius 1."""
        angles = 2 * np.pi / cls.period * values
        return np.stack([np.cos(angles), np.sin(angles)], axis=-1)

    def turned(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Move values by whole periods, to within half a period of the mean direction of `own`."""
        x, y = np.moveaxis(np.nansum(self.points(own), axis=-2, keepdims=True), -1, 0)
        return values - self.period * np.round(values / self.period - np.arctan2(y, x) / (2 * np.pi))

    def resembles(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        return super().resembles(self.turned(values, own), self.turned(own, own))

    def atypicality(self, sample: Sample) -> np.ndarray:
        turned = self.values.copy()
        for rows in sample.split():
            turned[rows] = self.turned(turned[rows], turned[rows])
        return Number.atypicality(replace(self, values=turned), sample)

    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        for rows in clusters:
            own = self.values[rows][~np.isnan(self.values[rows])]
            low, median, high = np.quantile(self.turned(own, own), [0.1, 0.5, 0.9], method="nearest")
            first, middle, last = self.spoken(low, median, high)
            phrase = f"at {middle}" if first == last else f"around {middle}, {span(first, last)}"
            yield (
                "near",
                phrase,
                {"low": self.plain(low), "median": self.plain(median), "high": self.plain(high)},
            )

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        own = np.sort(self.turned(self.values[rows], self.values[rows]))
        for low, high in pairs(*bounds(self, own, own)):
            if high - low < self.period:
                rule = f"{one_line(self.name)} from {self.literal(low)} to {self.literal(high)}"
                name = self.named(span(self.exactly(low), self.exactly(high)))
                yield Condition(self.name, rule, name, partial(self._on_arc, low, high), TWO_FIGURES)

    def _on_arc(self, start: float, end: float, rows: np.ndarray | slice) -> np.ndarray:
        return (self.values[rows] - start + _ROUNDING) % self.period <= end - start + 2 * _ROUNDING

    def round_steps(self, size: float) -> Iterable[float]:
        return (10.0**power for power in range(1, -7, -1))

    def literal(self, value: float) -> str:
        return f"{self.plain(value):.10g}"

    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        turned = self.turned(self.values[rows], np.array([typical]))
        return (self._against(value, typical) for value in turned.tolist())


class Longitude(Cyclic, Coordinate):
    """With no latitude beside it, it is a circle that closes at the date line."""

    kind, turn, bounds, sides, period = "longitude", 15, (-180, 360), "EW", 360
    seam = "the date line"
    words: ClassVar = Number.words | {"high": "to the east", "low": "to the west"}

    def plain(self, value: Any) -> float | None:
        return None if math.isnan(value) else round(math.remainder(value, 360), 10)

    def written(self, value: float, step: float, extent: float) -> str:
        decimals = int(np.clip(np.ceil(-np.log10(min(step, extent / 10, 0.1))), 1, 5))
        return degrees(math.remainder(value, 360), self.sides, decimals)

    def exactly(self, value: float) -> str:
        value = math.remainder(value, 360)
        return f"{abs(value):.10g}°{self.sides[value < 0]}"


class Time(Cyclic):
    """Values are hours since midnight. Of a date with a time, if that is declared, only the time counts."""

    kind, turn, bounds, period, seam = "time", 8, (0, 24), 24, "midnight"
    words: ClassVar = Date.words

    @classmethod
    def seems(cls, reader: ValueReader, name: str) -> bool:
        column = reader.table.column(name)
        if named_as_duration(name):
            return False
        if column.dtype == pl.Time:
            return True
        # Bare hours need to wrap only if they come near to midnight from both sides.
        if (
            named_as_hour(name)
            and ((hours := reader.numbers(name).values) <= 2).any()
            and (hours >= 22).any()
        ):
            return True
        if column.dtype not in (pl.String, pl.Categorical, pl.Datetime) or name in reader.plain:
            return False
        if not (cells := as_text(spread_over(column, 200))).str.contains(_MAY_BE_A_TIME).any():
            return False
        if column.dtype == pl.String and column.str.contains(r"\d days?\b").any():  # As in 1 day, 3:15:00.
            return False
        if cells.str.contains(_NO_DAY).any():
            # Beside real dates, such a day stands for a missing one.
            days = as_text(column).str.extract(r"^\s*(\d{4}-\d\d-\d\d)").drop_nulls().unique()
            if not (days + " ").str.contains(_NO_DAY).all():
                return False
        cells = _as_clocks(cells.str.replace(_NO_DAY, ""), reader)
        return bool(2 * cells.str.contains(_CLOCK).sum() > cells.count())

    @classmethod
    def readings(
        cls, reader: ValueReader, name: str, limit: int | None = None, notation: str | None = None
    ) -> Readings:
        cells = spread_over(reader.table.column(name), limit)
        if cells.dtype == pl.Datetime:
            cells = cells.clone().scatter(endless_dates(cells), None)
            return stored(cells.dt.time().to_physical().cast(pl.Float64).to_numpy() / 3.6e12)
        if cells.dtype == pl.Duration:  # MySQL's times reach pandas as the time since midnight.
            return stored(reader.numbers(name, limit).values / 3600)
        if (
            cells.dtype not in (pl.String, pl.Categorical)
            or not as_text(cells).str.contains(_MAY_BE_A_TIME).any()
        ):
            return reader.numbers(name, limit)
        text = _as_clocks(as_text(cells), reader).str.replace(r"^.*?\d[ t,]+(\d\d?:\d\d)", "${1}")
        return read_numerals(text.str.replace(r"(:\d\d) ?[-+]\d\d:?\d\d$", "${1}"), reader.options.missing)

    def plain(self, value: Any) -> str | None:
        return None if math.isnan(value) else self.written(value, 0 if round(value * 3600) % 60 else 1, 1)

    def written(self, value: float, step: float, extent: float) -> str:
        minutes, seconds = divmod(round(value * 3600) % 86_400, 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * (step < 0.99 / 60)

    def round_steps(self, size: float) -> Iterable[float]:
        return 1, 1 / 4, 1 / 60, 1 / 3600

    def exactly(self, value: float) -> str:
        return str(self.plain(value))

    def literal(self, value: float) -> str:
        return in_quotes(self.exactly(value))


class OnCircle(Cloud):
    """Two columns of numbers, in which the end of the period meets its start."""

    feature: type[Cyclic]

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        return read_numbers(
            self.feature, reader, names[self.name], self.style, styles, self.conventions
        ).values

    def points(self, values: np.ndarray) -> np.ndarray:
        return self.feature.points(values)

    def remarks(self, shares_scale: bool) -> list[str]:
        return [f"wraps round at {self.feature.seam}", *super().remarks(shares_scale)]


def _as_clocks(cells: pl.Series, reader: ValueReader) -> pl.Series:
    """9 p.m. and 9.30pm become 9:00 pm and 9:30 pm, and a zone goes."""
    text = tidied(cells, MISSING_AMONG_VALUES, reader.options.missing).str.to_lowercase()
    return rewritten(text, _REWRITES)


def degrees(value: float, sides: str, decimals: int) -> str:
    """
    >>> degrees(-33.8688, "NS", 1)
    '33.9°S'
    """
    return f"{abs(value):.{decimals}f}°{sides[int(value < 0)]}"
