"""Dates as people write them. The order of day and month is decided for a whole column at once."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar, cast

import numpy as np
import polars as pl

from formicary._columns.calendars import (
    LANGUAGES,
    ahead_of_utc,
    in_english,
    language_of,
    unknown_zones,
    without_zones,
)
from formicary._columns.conventions import BASIC, PLAIN
from formicary._columns.features import Column
from formicary._columns.identifiers import named_as_date
from formicary._columns.kinds.number import Number, Scaled
from formicary._columns.scaling import learn_scale
from formicary._columns.values import ValueReader, spread_over
from formicary._columns.words import in_quotes
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import MISSING_AMONG_VALUES, Readings, as_text, endless_dates, rewritten, tidied
from formicary._files.table import quoted

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# Each rewrites lower-case text, in turn, towards one of the few formats below.
_REWRITES = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? | (?:utc|gmt)$", ""),
    (r"(\d)(?:t|, | at )(\d{1,2}:)", "${1} ${2}"),
    (r"(\d)(?:st|nd|rd|th)\b", "${1}"),
    (rf"^(\d{{1,2}})[ ./-]*({_MONTH})[a-z]*[ .,/-]*(\d)", "${1} ${2} ${3}"),
    (rf"^({_MONTH})[a-z]*[ ./-]+(\d{{1,2}})[ ,/-]+(\d)", "${2} ${1} ${3}"),
    (rf"^({_MONTH})[a-z]*(?:[ .,/-]+(\d{{4}})|-(\d\d))$", "1 ${1} ${2}${3}"),
    (r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:\.0)?$", "${1}-${2}-${3}"),
    (r"^(\d{4})[/.](\d{1,2})[/.](\d)", "${1}-${2}-${3}"),
    (r"^((?:1[89]|20)\d\d)[-/](0[1-9]|1[0-2])$", "${1}-${2}-01"),
    (r"^(0?[1-9]|1[0-2])[-/]((?:1[89]|20)\d\d)$", "${2}-${1}-01"),
    (r"^(\d{1,2})-(\d{1,2})-(\d)", "${1}/${2}/${3}"),
    (r"(\d)([ap]m)$", "${1} ${2}"),
)
_SHAPE = rf"^(?:\d{{4}}-\d{{1,2}}-\d|\d{{1,2}}(?:/\d{{1,2}}/|\.\d{{1,2}}\.| {_MONTH} )\d\d(?:\d\d)?(?: |$))"
_YEAR_OR_TIME = (
    r"(?:^|[^0-9])(?:1[89]|20)[0-9]{2}(?:[^0-9]|$)|:[0-9]{2}|[^0-9][-./ ][0-9]{2}(?:$| )|^[0-9]{8}T"
)
_PLAIN = ("%Y-%m-%d", "%d %b %y", "%d %b %Y")
# With full stops the day comes first, unless the cells prove otherwise.
_DAY_FIRST = ("%d/%m/%y", "%d/%m/%Y"), ("%d.%m.%y", "%d.%m.%Y")
_MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y"), ("%m.%d.%y", "%m.%d.%Y")
_TIMES = (
    *("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p"),
    *(" %H:%M:%S%.f%#z", " %H:%M:%S%.f %#z", " %H:%M%#z"),
)
_YEAR_1000, _YEAR_2013, _YEAR_2050 = -30_610_224_000, 1_356_998_400, 2_524_608_000
_YEAR_1910, _YEAR_2100 = -1_893_456_000, 4_102_444_800
_DAY = 86_400
_CENTURY = 36_525 * _DAY


class Date(Number):
    """Values are seconds since 1970."""

    kind, turn, option = "date", 10, "dates"
    words: ClassVar = Number.words | {"high": "late", "low": "early", "from": "from {}"}

    @staticmethod
    def might_be(reader: ValueReader, name: str) -> bool:
        if named_as_date(name) and _are_counts(reader, name):
            return True
        if name in reader.plain:
            return False
        column = reader.table.column(name)
        if column.dtype.is_numeric():  # Such as 20240131.
            if not 19e6 < cast(float, column.max() or 0) < 21e6:
                return False
        elif column.dtype != pl.String:
            return column.dtype in (pl.Date, pl.Datetime)
        sample = as_text(spread_over(column, 500))
        return _looks_like_dates(tidied(sample, MISSING_AMONG_VALUES, reader.options.missing))

    @staticmethod
    def knows(notation: str) -> bool:
        return notation in (BASIC, PLAIN, *LANGUAGES)

    @staticmethod
    def readings(
        reader: ValueReader, name: str, limit: int | None = None, notation: str | None = None
    ) -> Readings:
        """A notation is the language of the months' names, if the fit had one."""
        column = spread_over(reader.table.column(name), limit)
        if column.dtype in (pl.Date, pl.Datetime):
            finite = column.clone().scatter(endless_dates(column), None)
            return Readings(
                {"stored": _seconds_of(finite)}, column.is_not_null().to_numpy(), None, notation=PLAIN
            )
        if counts := _from_counts(reader, name, limit):
            return counts._replace(notation=PLAIN)
        cells = tidied(as_text(column), MISSING_AMONG_VALUES, reader.options.missing)
        if notation == BASIC:
            return _read_dates(cells)._replace(notation=BASIC)
        if notation in LANGUAGES:
            return reader.without_refusals(column, _read_foreign(cells, notation))
        found = reader.without_refusals(column, _read_dates(cells)._replace(notation=PLAIN))
        if (found.present & ~found.readable).any():
            return reader.without_refusals(column, _read_foreign(cells, None))
        return found

    @staticmethod
    def assumed_style(reader: ValueReader, name: str, cell: str, conflicting: bool) -> str:
        raise InputError(
            f"The column {quoted(name)} has cells like {quoted(cell)}, which may start with the day or the "
            f"month. Give {option('dates', 'day-first')} or {option('dates', 'month-first')}."
        )

    def learn(self, standardise: bool) -> Column:
        scale = learn_scale(self.ordered, is_date=True)
        return Scaled(self.name, type(self), scale, self.style, conventions=self.conventions)

    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        return True

    def round_steps(self, size: float) -> Iterable[float]:
        return _DAY, 3600, 60, 1

    def is_writable(self, value: float) -> bool:
        return value.is_integer()

    def exactly(self, value: float) -> str:
        return _iso(value, "s" if value % 60 else "m" if value % _DAY else "D")

    def literal(self, value: float) -> str:
        return in_quotes(self.exactly(value))

    def plain(self, value: Any) -> str | None:
        return None if math.isnan(value) else _iso(value, "s" if value % _DAY else "D")

    def written(self, value: float, step: float, extent: float) -> str:
        return _iso(value, "D" if step >= _DAY else "m" if step >= 60 else "s")


def _iso(seconds: float, unit: str) -> str:
    return str(np.datetime64(math.floor(seconds), "s").astype(f"datetime64[{unit}]")).replace("T", " ")


def _from_counts(reader: ValueReader, name: str, limit: int | None) -> Readings | None:
    """Read dates that are stored as numbers: a spreadsheet's days, or a Unix clock's ticks."""
    sample = reader.numbers(name, 500)
    if sample.doubtful or 2 * sample.readable.sum() <= sample.present.sum():
        return None
    found = reader.numbers(name, limit)
    known = found.values[np.isfinite(found.values)]
    middle = np.median(known) if len(known) else 0
    if 15_000 < middle < 60_000:  # From 1941 to 2064.
        return Readings({"stored": (found.values - 25_569) * _DAY}, found.present, None)
    ticks = next((ticks for ticks in (1, 1e3, 1e6, 1e9) if 5e8 < middle / ticks < 3e9), None)  # 1985 to 2065.
    return None if ticks is None else Readings({"stored": found.values / ticks}, found.present, None)


def _are_counts(reader: ValueReader, name: str) -> bool:
    """Whether bare numbers are dates through and through. Amounts of like size spread much further."""
    if (found := _from_counts(reader, name, 500)) is None or (numbers := reader.numbers(name, 500)).unit:
        return False
    seconds = found.values[np.abs(numbers.values) > 1]  # 0 and 1 stand for no date.
    return bool(np.mean((seconds > _YEAR_1910) & (seconds < _YEAR_2100)) >= 0.75)


def _looks_like_dates(cells: pl.Series) -> bool:
    """Whether most of some tidy cells have the shape of a date."""
    if 2 * cells.str.contains(r"^[-+]?\d{0,7}(?:[.,]\d+)?$|^\D*$").sum() >= cells.count():
        return False
    if 2 * _rewritten(cells).str.contains(_SHAPE).sum() > cells.count():
        return True
    if 2 * (cells.str.contains(_YEAR_OR_TIME) & (cells.str.len_chars() < 100)).sum() <= cells.count():
        return False
    local = without_zones(cells)[0]
    return 2 * _rewritten(in_english(local, language_of(local))).str.contains(_SHAPE).sum() > cells.count()


def _read_foreign(cells: pl.Series, language: str | None) -> Readings:
    """Read tidy text that may name its zone, and its months in this language or in one of its own."""
    local, zones = without_zones(cells)
    language = language or language_of(spread_over(local, 2000))
    found = _read_dates(in_english(local, language))
    by_style = {style: each - ahead_of_utc(each, zones) for style, each in found.by_style.items()}
    remarks = [f"the zone {quoted(zone)} is not known, and taken as UTC" for zone in unknown_zones(zones)[:3]]
    return found._replace(by_style=by_style, notation=language or PLAIN, remarks=tuple(remarks))


def _read_dates(cells: pl.Series) -> Readings:
    """Read tidy text as seconds since 1970. A time with no zone is taken as UTC, wherever the program runs.

    >>> _read_dates(pl.Series(["02/01/1970", "13/01/1970"])).shown
    'day-first'
    """
    present, nothing = cells.is_not_null().to_numpy(), np.full(len(cells), np.nan)
    is_iso = cells.str.contains(r"^\d{4}-\d\d-\d\d(?: [\d:.]+)?$").all()
    text = cells if is_iso else _rewritten(cells)
    plain = _parsed(text, _PLAIN, nothing)
    dotted = max((_parsed(text, order[1], plain) for order in (_DAY_FIRST, _MONTH_FIRST)), key=_count)
    day, month = (_parsed(text, order[0], dotted) for order in (_DAY_FIRST, _MONTH_FIRST))
    if _has_the_year_first(year := _parsed(text, ("%y/%m/%d",), dotted), day, month):
        return Readings({"stored": year}, present, None)
    readings = {"day-first": day, "month-first": month}
    if _count(day) != _count(month):
        return Readings(readings, present, "day-first" if _count(day) > _count(month) else "month-first")
    differ = np.flatnonzero(~(np.isnan(day) & np.isnan(month)) & (day != month))
    return Readings(readings, present, None, cells[int(differ[0])] if len(differ) else None)


def _seconds_of(column: pl.Series) -> np.ndarray:
    """Return typed dates or times as seconds since 1970."""
    return column.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6


def _rewritten(cells: pl.Series) -> pl.Series:
    return rewritten(cells.str.to_lowercase(), _REWRITES)


def _count(seconds: np.ndarray) -> int:
    return int(np.count_nonzero(~np.isnan(seconds)))


def _has_the_year_first(year: np.ndarray, day: np.ndarray, month: np.ndarray) -> bool:
    """In 23-01-05 either end may be the year. Days taken for years scatter a column over three decades."""
    rival = max(day, month, key=_count)
    if _count(year) > 1.5 * _count(rival):
        return True
    if _count(year) < max(10, _count(rival)) or np.nanmin(year) < _YEAR_2013:
        return False
    return bool(np.nanstd(rival) > max(_CENTURY / 20, 2 * np.nanstd(year)))


def _parsed(text: pl.Series, formats: tuple[str, ...], known: np.ndarray) -> np.ndarray:
    """Fill in the seconds that are still NaN. A format is tried on a sample, then on all."""
    seconds = known.copy()
    waiting = np.flatnonzero(np.isnan(seconds) & text.is_not_null().to_numpy())
    waiting = waiting[text[waiting].str.contains(_SHAPE).to_numpy()]
    for sample_size in (20, 2000):
        sample = text[waiting[:: len(waiting) // sample_size + 1]]
        times = _TIMES if sample.str.contains(":").any() else ("",)
        for spelling in (date + time for date in formats for time in times):
            if len(waiting) and _count(_with_format(sample, spelling)):
                seconds[waiting] = _with_format(text[waiting], spelling)
                waiting = waiting[np.isnan(seconds[waiting])]
    return seconds


def _with_format(text: pl.Series, spelling: str) -> np.ndarray:
    """A year of two digits lies from 1950 to 2049."""
    seconds = _seconds_of(text.str.to_datetime(spelling, time_unit="us", strict=False))
    if "%y" in spelling:
        seconds = np.where(seconds >= _YEAR_2050, seconds - _CENTURY, seconds)
    return np.where(seconds >= _YEAR_1000, seconds, np.nan)
