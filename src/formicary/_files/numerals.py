"""Numbers as people write them. The decimal mark is decided for a whole column at once."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from formicary._core.threads import blocks, in_threads
from formicary._files.cells import MISSING_AMONG_VALUES, Readings, tidied
from formicary._files.table import Table

# More columns than these are read at one go.
MANY_COLUMNS = 50
SHORT_NUMERAL = r"\d+(?:[.,]\d+)?"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|EUR|USD|GBP|CHF)"
_UNIT = r"[\p{L}%‰°][\p{L}°/. ]{0,11}[23]?"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SPELLINGS = {
    "point": rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d\d)*(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}$",
    "comma": rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d*)?|,\d+){_EXPONENT}$",
}
_CLOCK = r"^-?([0-9]{1,6}):([0-5][0-9](?:[.,][0-9]+)?)(?::([0-5][0-9](?:[.,][0-9]+)?))?(?: ?([AaPp])[Mm])?$"
# The letters of statistics offices, which they write in this order, and not those of units such as k or m.
_LETTERS = r"(?:a?b?c?d?e?f?n?p?r?s?u?z?|[EPR])"
_FOOTNOTE = r"[*\u2020\u2021\xa7]+|\[(?:[a-z]|(?:note )?\d{1,2})\]|\([a-z]{1,2}\)"
_RAISED = r"[\xb9\xb2\xb3\u2070\u2074-\u2079\u1d43-\u1d5b\u1d9c\u1da0\u02b3\u02e2]+\)?"
_MARKED = rf"(\d\s?[%)]?)\s*(?:(?:{_FOOTNOTE})+|{_RAISED})$"
# With no space and no decimals, 3b is a name.
_LETTERED = rf"(\d)\s+{_LETTERS}$|([.,]\d+){_LETTERS}$"
_GROUPED_ONCE = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_POINT_PROOF = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
_MAY_BE_A_NUMBER = r"[^ -~]|[0-9$]|[Ii][Nn][Ff]"


def read_numerals(cells: pl.Series, missing: Sequence[str] = (), plain: pl.Series | None = None) -> Readings:
    """Read a text column as numbers. `plain` is its cast to floats, if that is at hand.

    >>> found = read_numerals(pl.Series(["1.234,5 €", "(2 €)", "n/a"]))
    >>> found.shown, found.by_style["comma"].tolist()
    ('comma', [1234.5, -2.0, nan])
    """
    plain = cells.cast(pl.Float64, strict=False) if plain is None else plain
    failed = (
        cells.filter(plain.is_null()).drop_nulls() if plain.null_count() > cells.null_count() else plain[:0]
    )
    if failed.is_empty() or tidied(failed.unique(), MISSING_AMONG_VALUES, missing).is_null().all():
        values = plain.to_numpy()
        present = ~np.isnan(values)
        if any(_POINT_PROOF.fullmatch(cell or "") for cell in cells.head(50)):
            return Readings({"point": values}, present, "point")
        read = cells if present.all() else cells.filter(present)
        if not read.str.contains(".", literal=True).any():
            return Readings({"point": values, "comma": values}, present, None)
        if _proves_point(read):
            return Readings({"point": values}, present, "point")
    elif not cells.str.contains(_MAY_BE_A_NUMBER).any():
        present = tidied(cells, MISSING_AMONG_VALUES, missing).is_not_null().to_numpy()
        return Readings(dict.fromkeys(_SPELLINGS, np.full(len(cells), np.nan)), present, None)
    bare, flagged = _unflagged(cells, missing)
    found = _read_dressed(tidied(bare, MISSING_AMONG_VALUES, missing))
    flagged = flagged[found.readable[flagged]]
    return found._replace(flagged=flagged) if len(flagged) else found


def bare_numbers(cells: pl.Series) -> pl.Series | None:
    """Return a text column as floats, if every filled cell is a finite number as it stands."""
    for tried in (cells.head(100), cells):
        floats = tried.cast(pl.Float64, strict=False)
        if floats.is_finite().sum() < tried.count():
            return None
    return floats


def short_numerals(cells: pl.Series) -> np.ndarray:
    """Read the parts of a cell such as 1,5 h. A comma before three digits parts thousands."""
    pointed = cells.str.replace(r",(\d{3})$", "${1}").str.replace(",", ".")
    return pointed.cast(pl.Float64, strict=False).to_numpy()


def read_ahead(table: Table, missing: Sequence[str], sort: bool = False, n_jobs: int | None = 1) -> Table:
    """Fill the table's `numerals`. A fit will want them sorted as well."""

    def read(name: str) -> Readings | None:
        column = table.column(name)
        if column.dtype != pl.String or (plain := bare_numbers(column)) is None:
            return None
        found = read_numerals(column, missing, plain)
        return found._replace(ordered=np.sort(found.values) if sort and not found.doubtful else None)

    names = table.cells.columns if len(table.schema) <= MANY_COLUMNS else []
    pairs = zip(names, in_threads(read, names, n_jobs), strict=True)
    table.numerals.update({name: found for name, found in pairs if found is not None})
    return table


def read_plain_columns(cells: pl.DataFrame, missing: Sequence[str] = ()) -> dict[str, Readings]:
    """Read at one go the text columns whose every value is a plain number, as `read_numerals` would.

    Each call to polars has a fixed cost, which would be most of the work in a table of many columns.
    """
    columns, found = [column for column in cells if column.dtype == pl.String], {}
    for part in blocks(len(columns) if cells.height else 0, 2**20 // max(cells.height, 1) + 1):
        text = pl.concat([column.alias("") for column in columns[part]], rechunk=True)
        values = text.cast(pl.Float64, strict=False).to_numpy()
        unread = np.isnan(values)
        is_text = unread.copy()
        is_text[unread] = tidied(text.filter(unread), MISSING_AMONG_VALUES, missing).is_not_null().to_numpy()
        point, grouped, code = (
            text.str.contains(pattern).fill_null(False).to_numpy() & ~unread
            for pattern in (r"\.", _GROUPED_ONCE, r"^(?:0\d\d+|\d{8}(?:\.0)?)$")
        )
        has_text, has_point, proven, has_code = (
            flags.reshape(-1, cells.height).any(axis=1) for flags in (is_text, point, point & ~grouped, code)
        )
        for place in np.flatnonzero(~has_text & ~has_code & (proven | ~has_point)):
            own, style = values.reshape(-1, cells.height)[place], "point" if proven[place] else None
            found[columns[part][place].name] = Readings({"point": own}, ~np.isnan(own), style)
    return found


def _proves_point(cells: pl.Series) -> bool:
    return bool((cells.str.contains(".", literal=True) & ~cells.str.contains(_GROUPED_ONCE)).any())


def _unflagged(cells: pl.Series, missing: Sequence[str]) -> tuple[pl.Series, np.ndarray]:
    """Take the flags and footnote marks off numbers like 83.8 b and 5.2*. Also return where they were."""
    places = cells.str.contains(r"\d.*[^\d\s]\s*$").arg_true()
    if places.is_empty():
        return cells, places.to_numpy()
    written = cells[places].str.strip_chars()
    bare = written.str.replace(_MARKED, "${1}")
    if _are_flags(bare.str.extract(r"\d\s*(\p{L}+)$").drop_nulls(), int(cells.str.contains(r"\d").sum())):
        bare = bare.str.replace(_LETTERED, "${1}${2}")
    changed = (bare != written) & tidied(written, MISSING_AMONG_VALUES, missing).is_not_null()
    return cells.clone().scatter(places.filter(changed), bare.filter(changed)), places.filter(
        changed
    ).to_numpy()


def _are_flags(endings: pl.Series, n_numbers: int) -> bool:
    """Letters are a unit if every number has the same, or most have seconds or days, or others are units."""
    if 2 * endings.str.contains(f"^{_LETTERS}$").sum() <= len(endings):
        return False
    return (endings == endings[0]).sum() < n_numbers and 2 * endings.is_in(["s", "d"]).sum() <= n_numbers


def _read_dressed(cells: pl.Series) -> Readings:
    present = cells.is_not_null().to_numpy()
    if 2 * cells.head(1000).str.contains(_CLOCK).sum() > cells.head(1000).count():
        return Readings({"stored": _clock_values(cells)}, present, None)
    bare, unit = _undressed(cells) if cells.str.contains(r"[^\d.,eE+-]|-$").any() else (cells, "")
    readings = {mark: _parsed(bare, mark) for mark in _SPELLINGS}
    point, comma = (~np.isnan(readings[mark]) for mark in _SPELLINGS)
    only_point, only_comma = (point & ~comma).sum(), (comma & ~point).sum()
    differ = np.flatnonzero(point & comma & (readings["point"] != readings["comma"]))
    if only_point and only_comma and not len(differ):  # Both marks are in use, and each cell is clear.
        return Readings({"stored": np.fmax(*readings.values())}, present, None, None, unit)
    # A lone 12,5 among many cells like 1.234 is a slip of the hand, and proves nothing.
    if max(only_point, only_comma) > len(differ) / 100:
        return Readings(readings, present, "point" if only_point >= only_comma else "comma", None, unit)
    return Readings(readings, present, None, cells[int(differ[0])] if len(differ) else None, unit)


def _clock_values(cells: pl.Series) -> np.ndarray:
    """Read 12:30 as 12.5. In a column like 59:30 and 1:02:03, the short times have no hours."""
    parts = cells.str.extract_groups(_CLOCK).struct.unnest()
    first, second, third = (
        part.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy() for part in parts[:, :3]
    )
    half = parts.to_series(3).str.to_lowercase().replace_strict({"a": 0, "p": 12}, default=None).to_numpy()
    first = np.where(np.isnan(half), first, first % 12 + half)
    values = first + second / 60 + np.nan_to_num(third) / 3600
    short = np.isnan(third) & np.isnan(half)
    is_race = (~np.isnan(third)).any() and (first[short] >= 24).any()
    signs = np.where(cells.str.starts_with("-").fill_null(False), -1, 1)
    return signs * np.where(short & is_race, values / 60, values)


def _undressed(cells: pl.Series) -> tuple[pl.Series, str]:
    """Take off the currency or unit that most cells share, and bring each kind of minus to the front."""
    cells = cells.str.replace(r"^'", "").str.replace_all("[\u2212\u2013]", "-").str.replace_all("\u2019", "'")
    # Accountants write zero as a dash beside the currency.
    cells = cells.str.replace(r"^\p{Sc} ?-$|^- ?\p{Sc}$", "0").str.replace("∞", "inf")
    cells = cells.str.replace(r"^\((.*)\)$", "-${1}").str.replace(r"^((?:[^-].*)?\d)-$", "-${1}")
    sample = cells.drop_nulls()
    sample = sample.gather_every(len(sample) // 1000 + 1)
    before = sample.str.extract(rf"^[-+]?({_CURRENCY}) ?[-+(]?[\d.,]")
    after = sample.str.extract(rf"^[-+]?[\d.,' ]*\d ?({_CURRENCY}|{_UNIT})$")
    marks = pl.concat([before, after]).drop_nulls()
    if marks.is_empty():
        return cells, ""
    unit = marks.mode().sort()[0]
    is_money = pl.Series([unit]).str.contains(f"^{_CURRENCY}$")[0]
    if not is_money and 2 * (marks == unit).sum() <= len(sample):
        return cells, ""
    mark = pl.escape_regex(unit)
    bare = cells.str.replace(rf"^([-+]?){mark} ?|\s?{mark}$", "${1}").str.replace(r"^\((.*)\)$", "-${1}")
    # Beside 5% or 5k, a bare 5 may be on another scale.
    return (bare if is_money else bare.set(((bare == cells) & (bare != "0")).fill_null(False), None)), unit


def _parsed(cells: pl.Series, mark: str) -> np.ndarray:
    valid = cells.str.contains(_SPELLINGS[mark] + r"|^[-+]?(?i:inf|infinity)$").fill_null(False)
    marks = {",": "", " ": "", "'": ""} if mark == "point" else {".": "", " ": "", "'": "", ",": "."}
    values = np.full(len(cells), np.nan)
    values[valid.to_numpy()] = cells.filter(valid).str.replace_many(marks).cast(pl.Float64, strict=False)
    return values
