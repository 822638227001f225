"""Dates in other languages and with named zones, brought to the forms that the date kind reads."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from operator import eq

import numpy as np
import polars as pl

from formicary._files.cells import rewritten

# Those whose months' names arrow knows. Where two fit a column equally, the earlier is taken.
LANGUAGES = (
    *("es", "de", "fr", "pt", "it", "nl", "pl", "ru", "tr", "id", "uk", "cs", "sv", "da", "nb", "fi", "ro"),
    *("hu", "el", "sk", "hr", "sl", "sr", "bg", "ca", "lt", "lv", "et", "ms", "tl", "sw", "is", "ar", "he"),
    "hi",
)
_ENGLISH = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# In these a month's name changes its ending in a date.
_INFLECTED = {"pl", "ru", "uk", "cs", "sk", "hr", "sl", "sr", "fi", "el", "lt", "lv"}
# Abbreviations in common use that are not the start of the name.
_ALSO = {"de": {"mrz": 3, "janner": 1}, "id": {"agt": 8}}

# Hours east of Greenwich. Of those with several meanings, the commonest in English.
_ZONES = {
    **{"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5},
    **{"EST": -5, "EDT": -4, "AST": -4, "ADT": -3, "NST": -3.5, "NDT": -2.5, "BRT": -3, "ART": -3, "COT": -5},
    **{"UTC": 0, "GMT": 0, "UT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    **{"EET": 2, "EEST": 3, "OEZ": 2, "OESZ": 3, "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "MSK": 3, "TRT": 3},
    **{"GST": 4, "PKT": 5, "IST": 5.5, "ICT": 7, "WIB": 7, "SGT": 8, "HKT": 8, "PHT": 8, "MYT": 8, "AWST": 8},
    **{"JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_REGIONS = {
    **dict.fromkeys(["ET", "Eastern Time"], "America/New_York"),
    **dict.fromkeys(["CT", "Central Time"], "America/Chicago"),
    **dict.fromkeys(["MT", "Mountain Time"], "America/Denver"),
    **dict.fromkeys(["PT", "Pacific Time"], "America/Los_Angeles"),
}
_OFFSET = r"(?:GMT|UTC) ?([-+\u2212])(\d\d?):?(\d\d)?"
_NAMED = rf"{_OFFSET}|[A-Z][A-Za-z]+(?:/[\w+-]+)+|(?:[A-Z][a-z]+ )+Time|[A-Z]{{3,4}}|[ECMPU]T"
# A zone follows the time. Java and the shell write the year after it.
_HALF_DAY = r" ?(?:[AaPp]\.? ?[Mm]\.?|[上下午오]\pL)"
_ZONE = rf"(:\d\d(?:\.\d+)?(?:{_HALF_DAY})?) [(\[]?({_NAMED})[)\]]?(?: \(.*\))?( \d{{4}})?$"

_WORD = r"[\pL\pM]{2,}"
_WEEKDAY = r"^(?:[\pL\pM-]+\.?,? ){0,2}"
# After the date may stand a word for "year", a weekday, or a word for "at".
_TIME = r"\D{0,16}?(?P<time>\d\d?:\d\d.*)?$"
_WORDED = (
    rf"{_WEEKDAY}(?P<day>\d\d?)(?:er|o|°|-?[её])?[ ./-]*(?:de |d')?(?P<month>{_WORD})[ .,/-]*(?:del? )?"
    r"(?P<year>\d{4}|\d\d)",
    rf"^(?P<year>\d{{4}})\.?(?: m\.| gada)? (?P<month>{_WORD})\.? (?P<day>\d\d?)",
    rf"{_WEEKDAY}(?P<month>{_WORD})\.? (?P<day>\d\d?),? (?P<year>\d{{4}})",
    rf"^(?P<day>)(?P<month>{_WORD})\.?(?: de |[ /-])(?P<year>\d{{4}})",
    rf"^(?P<day>)(?P<month>{_WORD})\.?-(?P<year>\d\d)",
)
# Each rewrites lower-case text in turn.
_REWRITES = (
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월]$", "${1}-${2}-1"),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일号] ?", "${1}-${2}-${3} "),
    (r"^(\d{4})\. (\d\d?)\. (\d\d?)\.?", "${1}-${2}-${3}"),
    (r"^(\d\d?)\. (\d\d?)\. (\d{4})", "${1}.${2}.${3}"),
    (r"^(?:ngày )?(\d\d?) (?:tháng|thg) (\d\d?),? (?:năm )?(\d{4})", "${3}-${2}-${1}"),
    (r" ?(?:\(\pL\)|(?:星期|周)\pL|\pL曜日|\pL요일)", ""),
    (r"(\d\d?) ?[時时点시] ?(\d\d) ?[分분](?: ?(\d\d) ?[秒초])?", "${1}:${2}:${3}"),
    (r" (\d\d?) ?h ?(\d\d)$", " ${1}:${2}"),
    (r":$| uhr$| $", ""),
    (r" ?(?:上午|午前|오전) ?([\d:]+)$| ([\d:]+) ?(?:上午|午前|오전)$", " ${1}${2} am"),
    (r" ?(?:下午|午後|오후) ?([\d:]+)$| ([\d:]+) ?(?:下午|午後|오후)$", " ${1}${2} pm"),
    (r"^(\d\d?[./]\d\d?[./]\d{4}) ?\pL[\pL. ]{0,5}?,?( \d\d?:|$)", "${1}${2}"),  # A word for "year" or "at".
    (r"([\pL/]\d{4}):(\d\d:\d\d)", "${1} ${2}"),  # SAS, and web servers' logs
    (r" (\d\d?)\.(\d\d)\.(\d\d)(?:\.\d+)?( [ap]m)?$", " ${1}:${2}:${3}${4}"),  # Oracle, and Finland
    (r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)", "${1}-${2}-${3} ${4}:${5}:${6}"),
    (r"(\d) ?([ap])\. ?m\.?$", "${1} ${2}m"),
    (r"^((?:\pL+ )?\pL+ \d\d?) (\d\d?:[\d:.]+)( [-+]\d{4})? (\d{4})$", "${1} ${4} ${2}${3}"),
    (r"(:[\d.]+ [-+]\d{4}) [a-z]{3,5}$", "${1}"),
    (r"([-+]\d\d:\d\d|z)\[[\w/+-]+\]$", "${1}"),
)


def without_zones(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Take the named zones off tidy text. Also return those, with null where there was none.

    >>> [each.to_list() for each in without_zones(pl.Series(["2025/03/01 6:07 PM GMT+2", "2025-03-01"]))]
    [['2025/03/01 6:07 PM', '2025-03-01'], ['GMT+2', None]]
    """
    return cells.str.replace(_ZONE, "${1}${6}"), cells.str.extract(_ZONE, 2)


def ahead_of_utc(seconds: np.ndarray, zones: pl.Series) -> np.ndarray:
    """Return by how many seconds each local time is ahead. A zone that is not known counts as UTC."""
    ahead = np.zeros(len(seconds))
    for zone in zones.drop_nulls().unique():
        rows = np.flatnonzero((zones == zone).fill_null(False).to_numpy() & ~np.isnan(seconds))
        if offset := re.fullmatch(_OFFSET, zone):
            ahead[rows] = (3600 * int(offset[2]) + 60 * int(offset[3] or 0)) * (1 if offset[1] == "+" else -1)
        elif "/" in (region := _REGIONS.get(zone, zone)):
            ahead[rows] = _ahead_in(region, seconds[rows])
        else:
            ahead[rows] = 3600 * _ZONES.get(_initials(zone), 0)
    return ahead


def unknown_zones(zones: pl.Series) -> list[str]:
    """The abbreviations that are not known."""
    named = (zone for zone in zones.drop_nulls().unique().sort() if not re.search(r"[/\d]", zone))
    return [zone for zone in named if zone not in _REGIONS and _initials(zone) not in _ZONES]


def _initials(zone: str) -> str:
    """Pacific Standard Time is PST, and Central European Standard Time is CET."""
    return "".join(re.findall("[A-Z]", zone.replace("European Standard", "European")))


def _ahead_in(region: str, seconds: np.ndarray) -> np.ndarray:
    local = pl.Series((seconds // 1).astype(np.int64) * 1000).cast(pl.Datetime("ms"))
    try:
        placed = local.dt.replace_time_zone(region, ambiguous="earliest", non_existent="null")
    except pl.exceptions.PolarsError:
        return np.zeros(len(seconds))
    return (local.dt.epoch("s") - placed.dt.epoch("s")).fill_null(0).to_numpy()


def language_of(cells: pl.Series) -> str | None:
    """The language of the months' names in tidy text. None if they are English, or no months."""
    words = _worded(rewritten(cells.str.to_lowercase(), _REWRITES))["month"].drop_nulls()
    if 2 * len(words) <= cells.count() or len(distinct := words.unique().sort().to_list()) > 60:
        return None
    if all(map(_is_english, distinct)):
        return None

    def fit(language: str) -> tuple[int, int]:
        found = [match for word in distinct if (match := _month(word, language))]
        return len(found), sum(closeness for closeness, _ in found)

    best = max(LANGUAGES, key=fit)
    n_english = sum(map(_is_english, distinct))
    return best if fit(best)[0] > max(n_english, 0.8 * len(distinct)) else None


def in_english(cells: pl.Series, language: str | None) -> pl.Series:
    """Return tidy text in lower case, with its dates as English writes them.

    >>> in_english(pl.Series(["ven. 7 févr. 2025 à 18h07", "2025年3月7日"]), "fr").to_list()
    ['7 feb 2025 18:07', '2025-3-7']
    """
    text = rewritten(cells.str.to_lowercase(), _REWRITES)
    if language is None:
        return text
    parts = _worded(text)
    months = {word: _translated(word, language) for word in parts["month"].drop_nulls().unique()}
    month = pl.col("month").replace_strict(months, default=None, return_dtype=pl.String)
    date = pl.concat_str(pl.col("day").replace("", "1"), month, "year", separator=" ")
    whole = date + (" " + pl.col("time")).fill_null("")
    return parts.select(whole).to_series().fill_null(text)


def _worded(text: pl.Series) -> pl.DataFrame:
    """The day, the month's word, the year and the time of each cell, by the first form that fits."""
    names, found = ["day", "month", "year", "time"], []
    for form in _WORDED:
        parts = text.str.extract_groups(form + _TIME).struct.unnest()
        found.append(parts.select(pl.when(pl.col("month").is_not_null()).then(pl.struct(names))).to_series())
    return pl.select(pl.coalesce(found)).to_series().struct.unnest()


def _is_english(word: str) -> bool:
    return len(word) > 2 and any(name.startswith(word) for name in _ENGLISH)


def _translated(word: str, language: str) -> str:
    """English stays as it is. A word that is no month must not pass for an English one."""
    match = None if _is_english(word) else _month(word, language)
    return _ENGLISH[match[1] - 1][:3] if match else word if _is_english(word) else "?"


def _month(word: str, language: str) -> tuple[int, int] | None:
    """How closely a word fits a month, and its number. It may be cut short, or have a case's ending."""
    word, found = _folded(word), []
    for name, number in _names(language):
        shared = sum(takewhile(bool, map(eq, word, name)))
        is_inflected = shared >= max(3, len(name) - 4) and len(word) - shared <= 4 and language in _INFLECTED
        if word == name or shared == len(word) >= 3 or is_inflected:
            found.append((shared + (word == name), -abs(len(name) - len(word)), number))
    return max(found)[::2] if found else None


@cache
def _names(language: str) -> Sequence[tuple[str, int]]:
    from arrow.locales import get_locale

    locale = get_locale(language)
    spelt = (enumerate(names[1:], 1) for names in (locale.month_names, locale.month_abbreviations))
    return [
        *((_folded(name), number) for each in spelt for number, name in each),
        *_ALSO.get(language, {}).items(),
    ]


def _folded(word: str) -> str:
    """In lower case, and without accents or a full stop."""
    return re.sub(r"[\u0300-\u036f.\u05f3]", "", unicodedata.normalize("NFD", word.casefold()))
