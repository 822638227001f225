"""Quantities in several parts or units: `1h 25m`, `20 days 03:15:00`, `PT1H25M` and `5 ft 11 in`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from formicary._files.numerals import SHORT_NUMERAL, short_numerals

_DAY = 86_400
# The units of each measure, largest first: its name, its size, and its spellings.
_METRIC = (
    (("kilometres", 1e6, "kms?"), ("metres", 1e3, "m"), ("centimetres", 10, "cm"), ("millimetres", 1, "mm")),
    (("kilograms", 1e6, "kgs?"), ("grams", 1e3, "g|gr|gm"), ("milligrams", 1, "mg")),
    (("litres", 1e3, "l|ltr"), ("centilitres", 10, "cl"), ("millilitres", 1, "ml")),
    (("terabytes", 1e9, "tb"), ("gigabytes", 1e6, "gb"), ("megabytes", 1e3, "mb"), ("kilobytes", 1, "kb")),
)
_MEASURES = (
    (
        ("years", 365.25 * _DAY, "years?|yrs?|y|jahre?n?|ans?|a[ñn]os?|ann[oi]|jaar|年"),
        (
            "months",
            365.25 * _DAY / 12,
            "months?|mos?|mths?|mons?|monate?|mois|m[eê]s|mes[ei]|meses|maand(?:en)?|个月",
        ),
        ("weeks", 7 * _DAY, "weeks?|wks?|w|wochen?|semaines?|semanas?"),
        ("days", _DAY, "days?|d|tage?|jours?|j|d[ií]as?|giorn[oi]|dag(?:en)?|дн|天|日|일"),
        ("hours", 3600, "hours?|hrs?|h|std|stunden?|heures?|horas?|or[ae]|uur|ч|小时|時間|시간"),
        ("minutes", 60, "minut(?:es?|en|os?|i)|mins?|mn|m|мин|分钟|分|분|'"),
        ("seconds", 1, "seconds?|secs?|s|sek|sekunden?|second[ei]s?|segundos?|seg|сек|秒|초|\"|''"),
        ("milliseconds", 0.001, "ms"),
    ),
    (("feet", 12, "feet|foot|ft|['\u2019\u2032]-?"), ("inches", 1, "inch(?:es)?|in|[\"\u201d]|['\u2032]{2}")),
    (("stone", 224, "stone|st"), ("pounds", 16, "pounds?|lbs?"), ("ounces", 1, "ounces?|oz")),
    *_METRIC,
)
UNITS = {name: measure for measure in _MEASURES for name, _, _ in measure}
# As .NET and Slurm write them.
_DAYS_AND_CLOCK = r"^(\d{1,3})[-.](\d\d:\d\d:\d\d(?:\.\d+)?)$"
_JOINT = r"(?:\(s\))?\.?[,:]?(?: (?:and|und|et|en|[ey]))? ?"
_CLOCK = r"(?:\+?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?"


def seconds_in(notation: str) -> float:
    """The size of a notation's unit, if that is a length of time, and otherwise 1."""
    return next((size for name, size, _ in _MEASURES[0] if name == notation), 1)


def unit_of(cells: pl.Series) -> str | None:
    """The smallest unit in use, if the cells have more than one. A clock beside days counts in seconds."""
    if 2 * cells.str.contains(r"^-?[\dPp]").sum() <= len(cells):
        return None
    words = cells.str.extract_all(r"[^\d\s.,<>+-]+").explode().drop_nulls()
    if words.n_unique() < 2 and not cells.str.contains(rf"\d(?:h|'|ft) ?\d\d?$|{_DAYS_AND_CLOCK}").any():
        return None
    m_is_months = bool(cells.str.contains(r"(?i)\d ?y[a-z]*,? ?\d+ ?m$").any())
    # Primes mark feet and inches, unless the second part runs past 11.
    are_feet = cells.str.contains("'").any() and not cells.str.contains(r"' ?(?:1[2-9]|[2-5]\d)").any()
    found = (
        (measure, _parts(cells, measure, m_is_months)[:, 1:].select(pl.all().is_not_null()).to_numpy())
        for measure in _MEASURES[int(are_feet) :]
    )
    measure, has = max(found, key=lambda each: each[1].any(axis=1).sum())
    units, clock = has[:, : len(measure)], has[:, len(measure)]
    if not units.any() or 2 * has.any(axis=1).sum() <= len(cells):
        return None
    if measure in _METRIC and units.any(axis=0).sum() < 2:
        return None
    if clock.any():
        return "seconds"
    # Sizes 2S and 2M, or flats 3D and 3H, have lone letters that touch their numbers.
    are_units = (units.sum(axis=1) > 1).any() or cells.str.contains(r"\d(?: ?\pL{2}|[a-z]$| [a-z]$)|^P").any()
    return measure[np.flatnonzero(units.any(axis=0))[-1]][0] if are_units else None


def read(cells: pl.Series, unit: str) -> np.ndarray:
    """Read tidy text. Before a clock, as in -1 days +23:00:00, a minus is that of the days alone."""
    measure = UNITS[unit]
    parts = _parts(cells, measure, m_is_months=unit == "months")
    sizes = np.array([*(size for _, size, _ in measure), 3600, 60, 1])
    numbers = np.column_stack([short_numerals(part) for part in parts[:, 1:]])
    worded, clock = (np.nansum(each, axis=1) for each in np.split(numbers * sizes, [len(measure)], axis=1))
    signs = np.where(parts[:, 0].is_null(), 1, -1)
    totals = signs * worded + np.where(worded > 0, 1, signs) * clock
    own = next(size for name, size, _ in measure if name == unit)
    unread = np.where((cells == "0").fill_null(False), 0, np.nan)
    return np.where(np.isnan(numbers).all(axis=1), unread, (totals / own).round(9))


def _parts(cells: pl.Series, measure: Sequence[tuple[str, float, str]], m_is_months: bool) -> pl.DataFrame:
    """A column for the sign, for each unit's number, and for the hours, minutes and seconds of a clock."""
    text = cells.str.to_lowercase().str.replace(r"(\d)\+ ", "${1} ")  # As in 10+ years.
    if measure is _MEASURES[0]:
        # ISO 8601, where M is months before the T and minutes after it.
        text = text.str.replace(r"^(-?)p((?:[\d.]+y)?[\d.]+)m(.*)$", "${1}p${2}mo${3}")
        text = text.str.replace(r"^(-?)p([\d.ymowd]*)(?:t([\d.hms]+))?$", "${1}${2}${3}")
        text = text.str.replace(r"^(\d+ ?h ?[0-5]\d)$", "${1}min").str.replace(_DAYS_AND_CLOCK, "${1}d ${2}")
        text = text.str.replace(r"(\d ?)m$", "${1}mo") if m_is_months else text
    text = text.str.replace(r"^(\d+ ?(?:ft|['\u2019\u2032]) ?\d\d?)$", '${1}"')
    units = "".join(rf"(?:({SHORT_NUMERAL}) ?(?:{spellings}){_JOINT})?" for _, _, spellings in measure)
    return text.str.extract_groups(rf"^(-)?{units}{_CLOCK}$").struct.unnest()
