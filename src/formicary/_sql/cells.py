"""Cells read in SQL. Each goes through its text, so it does not matter what type the database gave it.

A reader takes a column's name and returns that of a value, which is NULL where a cell cannot be read.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from formicary._files.table import ReadOptions
from formicary._sql.steps import Steps, numeral

_DAY = 86_400
# What a list has around its items, as PostgreSQL, DuckDB, JSON and Python print it.
_WRAPPING = "[]{}\"'"


def text(steps: Steps, name: str) -> str:
    """In lower case and without spaces around it. NULL becomes the empty text."""
    return steps.let(f"COALESCE(LOWER(TRIM(CAST({steps.column(name)} AS TEXT))), '')")


def as_compared(spellings: Iterable[str]) -> set[str]:
    """What `text` may make of these cells. Some databases know the lower case of A to Z only."""
    cells = [each.strip(" ") for each in spellings]
    return {form for each in cells for form in (each.lower(), re.sub("[A-Z]", lambda m: m[0].lower(), each))}


def spellings_of(keys: Iterable[str]) -> set[str]:
    """The ways in which a database may hold the keys of some categories.

    >>> sorted(spellings_of(["3", "émile"]))
    ['3', '3.0', 'ÉMILE', 'Émile', 'émile']
    """
    found = set[str]()
    for key in keys:
        found |= {key, f"{key}.0"} if key.removeprefix("-").isdigit() else {key}
        found |= set() if key.isascii() else {key.upper(), key.title(), key.capitalize()}
    return found


def without(steps: Steps, value: str, codes: Sequence[float], reading: ReadOptions) -> str:
    """Make NULL of the codes for no answer, and of the numbers that the user calls missing."""
    named = pl.Series(reading.missing, dtype=pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    if not (codes := [*codes, *named.filter(named.is_finite())]):
        return value
    return steps.let(f"CASE WHEN {value} NOT IN ({', '.join(map(numeral, codes))}) THEN {value} END")


def looked_up(steps: Steps, value: str, table: Mapping[str, float]) -> str:
    """An expression for the number that a table gives to a text."""
    groups: dict[float, list[str]] = {}
    for spelling, found in sorted(table.items()):
        groups.setdefault(found, []).append(spelling)
    cases = (
        f"WHEN {value} IN {steps.dialect.texts(spellings)} THEN {numeral(found)}"
        for found, spellings in sorted(groups.items())
    )
    return f"CAST(CASE {' '.join(cases)} END AS DOUBLE PRECISION)"


def number(steps: Steps, name: str, style: str | None, unit: str | None = None) -> str:
    """A numeral in a `style` of decimal mark, perhaps with its thousands parted and a `unit`."""
    bare = text(steps, name)
    if unit:
        marks = dict.fromkeys([*sorted(as_compared([unit])), " ", ")"], "") | {"(": "-"}
        bare = _replaced(steps, bare, marks)
    if style == "comma":
        # A typed number has a decimal point all the same.
        is_text = steps.let(f"CASE WHEN {steps.dialect.is_text.format(steps.column(name))} THEN 1 ELSE 0 END")
        pointed = _replaced(steps, bare, {".": "", " ": "", ",": "."})
        bare = steps.let(f"CASE WHEN {is_text} = 1 OR {bare} LIKE '%,%' THEN {pointed} ELSE {bare} END")
    elif style == "point":
        # The comma of 12,5 parts no thousands.
        plain = _replaced(steps, bare, {",": "", " ": ""})
        bare = steps.let(f"CASE WHEN {bare} LIKE '%,_' OR {bare} LIKE '%,__' THEN '' ELSE {plain} END")
    elif unit:
        bare = steps.let(bare)
    return steps.let(steps.dialect.number.format(bare))


def date(steps: Steps, name: str, style: str | None) -> str:
    """Seconds since 1970: of an ISO date, of three numbers in a `style`, or of a count of days or ticks."""
    cell = text(steps, name)
    slashed = steps.let(_replaced(steps, cell, {".": "/", "-": "/"}))

    def part(start: int, length: int) -> str:
        return "'0' || " * (length == 1) + f"SUBSTR({cell}, {start}, {length})"

    def joined(year: str, month: str, day: str, end: int) -> str:
        return f"{year} || '-' || {month} || '-' || {day} || SUBSTR({cell}, {end + 1}, 30)"

    spellings = {}
    for first, second in ((2, 2), (1, 2), (2, 1), (1, 1)):
        day, month = (part(1, first), part(first + 2, second))[:: -1 if style == "month-first" else 1]
        shape = f"{'_' * first}/{'_' * second}/____"
        spellings[f"{slashed} LIKE '{shape}%'"] = joined(part(len(shape) - 3, 4), month, day, len(shape))
    spellings[f"{slashed} LIKE '____/__/__%'"] = joined(part(1, 4), part(6, 2), part(9, 2), 10)
    spellings[f"{slashed} LIKE '____/__'"] = joined(part(1, 4), part(6, 2), "'01'", 7)
    spellings[f"LENGTH(REPLACE({cell}, '.0', '')) = 8"] = joined(part(1, 4), part(5, 2), part(7, 2), 10)
    cases = " ".join(f"WHEN {shape} THEN {iso}" for shape, iso in spellings.items())
    iso = steps.let(f"UPPER(CASE {cases} END)")
    iso = steps.let(f"CASE WHEN {iso} LIKE '__________ _:%' THEN REPLACE({iso}, ' ', ' 0') ELSE {iso} END")
    # A spreadsheet's days from 1908 to 2119, or a Unix clock's ticks from 1973 to 2096.
    count = number(steps, name, None)
    ticks = " ".join(
        f"WHEN {count} BETWEEN 1e{8 + power} AND 4e{9 + power} THEN {count} * 1e-{power}"
        for power in (0, 3, 6, 9)
    )
    counted = f"CASE WHEN {count} BETWEEN 3000 AND 80000 THEN ({count} - 25569) * {_DAY} {ticks} END"
    return steps.let(f"COALESCE({steps.dialect.seconds.format(iso)}, {counted})")


def hours(steps: Steps, name: str, style: str | None) -> str:
    """Hours since midnight: of a clock, which may follow a date, or of a bare number."""
    cell = steps.let(f"'00' || {text(steps, name)}")
    colon = steps.let(steps.dialect.position.format(cell, "':'"))
    second = (
        f"CASE WHEN SUBSTR({cell}, {colon} + 3, 1) = ':' THEN SUBSTR({cell}, {colon} + 4, 2) ELSE '0' END"
    )
    parts = (f"TRIM(SUBSTR({cell}, {colon} - 2, 2))", f"SUBSTR({cell}, {colon} + 1, 2)", second)
    hour, minute, second = (steps.let(steps.dialect.number.format(steps.let(each))) for each in parts)
    half = (
        f"CASE WHEN {cell} LIKE '%p%m%' AND {hour} < 12 THEN 12 "
        f"WHEN {cell} LIKE '%a%m%' AND {hour} = 12 THEN -12 ELSE 0 END"
    )
    return steps.let(
        f"CASE WHEN {colon} > 0 THEN {hour} + {half} + {minute} / 60 + {second} / 3600 "
        f"ELSE {number(steps, name, style)} END"
    )


def tags(steps: Steps, name: str, separator: str, spellings: Sequence[Iterable[str]]) -> list[str]:
    """For each tag, given as its spellings, an expression that is 1 if a cell has it and else 0."""
    marks = dict.fromkeys(_WRAPPING, "") | {f"{separator} ": separator, f" {separator}": separator}
    end = steps.dialect.text(separator)
    items = steps.let(f"{end} || {_replaced(steps, text(steps, name), marks)} || {end}")

    def has(spelling: str) -> str:
        for old, new in marks.items():
            spelling = spelling.replace(old, new)
        wanted = steps.dialect.text(separator + spelling + separator)
        return f"{steps.dialect.position.format(items, wanted)} > 0"

    return [
        f"CASE WHEN {' OR '.join(map(has, sorted(as_compared(each))))} THEN 1 ELSE 0 END"
        for each in spellings
    ]


def _replaced(steps: Steps, value: str, marks: Mapping[str, str]) -> str:
    for old, new in marks.items():
        value = f"REPLACE({value}, {steps.dialect.text(old)}, {steps.dialect.text(new)})"
    return value
