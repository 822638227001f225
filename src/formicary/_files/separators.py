"""Which character parts the cells of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.layout import HEAD_ROWS, looks_like_value
from formicary._files.lone_column import are_sentences, are_tags, is_among, lacks_name

# In a tie the earlier wins: a comma is the likeliest to be part of a cell.
_SEPARATORS = ("\t", ";", "|", ",")
_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_QUOTED_CELL = re.compile(r'"(?<![^,;|\t\n]")(?:[^"]++|"")*+"(?=[,;|\t\r\n])')
_NUMBER_WITH_COMMAS = re.compile(
    r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+|[-+]?[\d.]+|[-+]?\d{1,3}(,\d{3})+(\.\d+)?|[^\d,]*"
)


def lines_of(text: str) -> Iterator[str]:
    """Yield the lines one by one, with no copy of the whole text."""
    return (line[0] for line in re.finditer(r".*\n", text))


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """Return a reader of rows. A space as the separator stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def named_separator(given: str) -> str:
    separator = _NAMES.get(given.lower(), given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"{option('separator')} is one character, 'tab' or 'space', not {given!r}.")
    return separator


def find_separator(text: str, name: str = "") -> str | None:
    """Return the separator that gives the most rows one width.

    A single column gets a tab, or None if its first line is plainly a cell like the others.

    >>> find_separator("Report, May\\nx;y\\n1,5;2\\n2,5;3\\n")
    ';'
    """
    if declared := re.match(r'"?sep=([\t -!#-~])"?[,;]*\n', text):
        return declared[1]
    # A mail in a quoted cell is part of one row, and not many lines of prose.
    head = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text, HEAD_ROWS)
    lines = [line for line in islice(lines_of(head), HEAD_ROWS) if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "```"))] or lines
    if are_sentences(lines):
        return None if lacks_name(lines, name) else "\t"
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=lambda separator: fits[separator][0])
    (evenness, values), (space_evenness, space_values) = fits[best], _fit(lines, " ")
    as_many_values = space_values >= values and space_values > 0
    if space_evenness > evenness and (as_many_values or (space_evenness == 1 and not evenness)):
        return " "
    commonest = max(";|,", key=lambda each: sum(each in line for line in lines))
    rows = [line.strip('"\n').split(commonest) for line in lines]
    if not fits["\t"][0] and are_tags(rows) and not any('"' in cell for row in rows for cell in row):
        return None if is_among(rows) else "\t"
    if (
        best == ","
        and "," not in lines[0]
        and all(_NUMBER_WITH_COMMAS.fullmatch(x.strip()) for x in lines[1:])
    ):
        return "\t"
    if not evenness and lines[0].count(",") and all("," in line for line in lines):
        return ","
    return best


def _fit(lines: list[str], separator: str) -> tuple[float, float]:
    """Return the share of rows that have the commonest width, and of their cells that are values."""
    try:
        rows = list(split_lines(lines, separator))
    except csv.Error:
        return 0.0, 0.0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or 2 * sum(len(row) > 1 for row in rows[len(rows) // 2 :]) <= len(rows) - len(rows) // 2:
        return 0.0, 0.0
    width, count = widths.most_common(1)[0]
    cells = [
        cell for row in rows[max(len(rows) // 2, len(rows) - 20) :] if len(row) == width for cell in row[:50]
    ]
    # Quotation marks inside cells show that the row was cut in the wrong places.
    clean = 1 - sum('"' in cell for cell in cells) / (2 * len(cells) + 1)
    values = sum(looks_like_value(cell) and not cell.endswith(",") for cell in cells)
    return count / len(rows) * clean, values / max(1, len(cells))
