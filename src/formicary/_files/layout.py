"""Where the table lies among the rows of a text file or a sheet: titles, header and units."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from statistics import median
from typing import NamedTuple

import numpy as np

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import MISSING_AMONG_VALUES
from formicary._files.declared import Declared, declared_headings
from formicary._files.headings import completes, groups, joined_names
from formicary._files.table import quoted

HEAD_ROWS = 300
_INSPECTED_COLUMNS = 100

Row = Sequence[str]

_VALUE = re.compile(
    r"[-+\u2212($€£¥ ]*[.,]?\d[\d.,'\s:/T+-]*([eE][-+]?\d+)?[)%$€£Z ]*(\*+|(?<=\d )[bdepu]{1,3})?|[-+]?inf"
)
_YEAR = re.compile(r"(18|19|2[01])\d\d")
_UNIT = re.compile(
    r"[(\[].*[)\]]|:?-+:?|[%‰°$€£].?|[kcmnµμu]?(m|g|l|s|hz|pa|w|wh|v|j|mol)[23²³]?(/\w{1,4})?|"
    r"units?|years?|days?|h|min|sec|ppm|ppb|usd|eur|gbp|deg ?[cf]?|lbs?|ft|in|count",
    re.IGNORECASE,
)


class Layout(NamedTuple):
    """The header's cells (None if there is no header), and how many rows come before the data."""

    header: Row | None
    start: int
    width: int
    notes: tuple[str, ...]
    declared: Declared = Declared()


class _Heading(str):
    """A cell such as 0 - 17 or 2024-01, which is no value where it stands above plain numbers."""


def looks_like_value(cell: str) -> bool:
    """Whether a cell is a number or a date, in any of their spellings."""
    return len(cell) < 64 and type(cell) is not _Heading and _VALUE.fullmatch(cell.strip()) is not None


def find_layout(head: Sequence[Row], header_row: int | None, name: str) -> Layout:
    """Tell the header from the titles above it and the data below, given the first rows."""
    head = [[cell.strip() for cell in row] for row in head]
    filled = [row for row in head if any(row)]
    if not filled:
        raise InputError(f"{name} is empty.")
    if header_row is not None and header_row > len(head):
        raise InputError(f"{option('header_row')} is {header_row}, but {name} has no such row.")
    if (found := declared_headings(head)) and header_row in (None, found[0] + 1):
        top, start, declared = found
        return Layout(head[top], start, len(head[top]), tuple(_skipped_titles(head, top)), declared)
    body = filled[len(filled) // 2 :]
    numeric = _numeric_columns(body)
    width = Counter(map(len, body)).most_common(1)[0][0]
    head = _with_bands(head, body, numeric)
    if header_row is None:
        position, has_header = _find_header(head, body, numeric)
    else:
        position, has_header = max(header_row - 1, 0), header_row > 0

    header: Row = head[position]
    top, start = position, position + 1
    if has_header and header_row is None:
        top, start, header = _headings(head, position, numeric)

    notes = _skipped_titles(head, top) if header_row is None else []
    if not has_header:
        if header_row is None:
            notes.append(
                f"Row {position + 1} looks like data, so the columns are named column_1, column_2 and so on. "
                f"If it is the header, give {option('header_row', position + 1)}."
            )
        return Layout(None, position, max(map(len, body)), tuple(notes))
    if start - top > 1:
        notes.append(
            f"The headings in rows {top + 1} to {start} were joined. "
            f"To use one row alone, give {option('header_row')}."
        )
    elif header_row is None and 2 * sum(map(looks_like_value, _cells_in(head[position], numeric))) > len(
        numeric
    ):
        notes.append(
            f"Row {position + 1} was taken as the header, though it holds numbers. "
            f"If there is no header, give {option('header_row', 0)}."
        )
    labels: Row = ()
    while start < len(head) - 1 and _is_second_header(head[start], head[start + 1 :], numeric):
        labels = labels or (() if _holds_units(head[start]) else head[start])
        start += 1
        notes.append(f"Row {start} holds units or more headings, and was not read as data.")
    header = [re.sub(r"^# +", "", cell) for cell in header[:1]] + list(header[1:])
    return Layout(header, start, max(width, len(header)), tuple(notes), Declared(labels))


def _skipped_titles(head: Sequence[Row], top: int) -> list[str]:
    if (first := next((cell for row in head[:top] for cell in row if cell), None)) is None:
        return []
    return [f"The table starts at row {top + 1}. The rows above it, from {quoted(first)} on, were skipped."]


def _with_bands(head: Sequence[Row], body: Sequence[Row], numeric: list[int]) -> list[Row]:
    """Mark the rows in which most cells above plain numbers are bands, periods or dates."""
    plain = [c for c in numeric if 10 * sum(c < len(row) and _is_span(row[c]) for row in body) < len(body)]
    marked = list(head)
    for place, row in enumerate(head[:20]):
        spans = [_is_span(cell) for cell in _cells_in(row, plain)]
        are_bands = any(spans) and (2 * sum(spans) >= len(spans) or (spans[-1] and row[-1].endswith("+")))
        if are_bands and (sum(spans) > 1 or place == 0 or not row[0]):
            marked[place] = list(map(_Heading, row))
    return marked


def _is_span(cell: str) -> bool:
    return re.search(r"\d ?[-\u2013/] ?[$€£]?\d|\d:\d\d|\d\+$", cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_AMONG_VALUES


def _headings(head: Sequence[Row], position: int, numeric: list[int]) -> tuple[int, int, Row]:
    """Return where the rows of headings around `position` start and end, and their joined names."""
    top, end = position, position + 1
    while _goes_on(head, top, end, numeric):
        end += 1
    while top and groups(head[top - 1], head[top:end]):
        top -= 1
    names = joined_names(head[top:end])
    # Below several rows of headings, pandas gives the index's names a row of their own.
    below = head[end] if end - top > 1 and end < len(head) - 1 else ()
    n_index = max(1, next((p for p, name in enumerate(names) if name), 0))
    if any(below) and not any(below[n_index:]) and not any(map(looks_like_value, below)):
        return top, end + 1, [cell or name for cell, name in zip_longest(below, names, fillvalue="")]
    return top, end, names


def _goes_on(head: Sequence[Row], top: int, end: int, numeric: list[int]) -> bool:
    """Whether the row at `end` is unlike the data below it, and adds to the headings from `top` on."""
    if end >= len(head) - 1 or sum(map(bool, head[end])) < 2:
        return False
    row, below = head[end], [other for other in head[end + 1 :] if any(other)]
    cells = [cell for cell in _at(row, numeric) if cell]
    if any(map(is_missing, cells)):
        return False
    if dated := [column for column in numeric if column < len(row) and looks_like_value(row[column])]:
        years = [all(map(_YEAR.fullmatch, _at(each, dated))) for each in (row, *below[:5])]
        return len(dated) > 1 and years[0] and not any(years[1:]) and completes(head[top:end], row)
    lacks_first = not row[0] and all(other[0] for other in below)
    if lacks_first and len(cells) > 1 == len(set(cells)) and not _holds_units(cells):
        return True  # A survey's "Response" under each question.
    if numeric and not cells and len(below) > 10 and _repeats_a_word(row, below):
        return True
    return (lacks_first or bool(cells) or len(numeric) > 2) and completes(head[top:end], row)


def _repeats_a_word(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row's commonest text stands in several of its cells, and nowhere below."""
    word, count = Counter(filter(None, row)).most_common(1)[0]
    return count > 1 and not is_missing(word) and not any(word in other for other in below)


def _at(row: Row, columns: Sequence[int]) -> list[str]:
    return [row[column] for column in columns if column < len(row)]


def _numeric_columns(body: Sequence[Row]) -> list[int]:
    columns = []
    for column in range(min(max(map(len, body)), _INSPECTED_COLUMNS)):
        cells = [row[column] for row in body if column < len(row) and not is_missing(row[column])]
        if 2 * sum(map(looks_like_value, cells)) > len(cells):
            columns.append(column)
    return columns


def _cells_in(row: Row, columns: Sequence[int]) -> list[str]:
    return [cell for cell in _at(row, columns) if not is_missing(cell)]


def _find_header(head: Sequence[Row], body: Sequence[Row], numeric: list[int]) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header."""
    usual = median(sum(map(bool, row)) for row in body)
    wide = [
        position
        for position, row in enumerate(head)
        if 2 * sum(map(bool, row)) > usual or (len(row) == 2 and not row[0] and row[1])
    ]
    wide = [position for position in wide if not _is_remark(head[position], body)] or wide
    if not numeric:
        if usual == 1 and (position := _name_below_titles(head)):
            return position, True
        for position, row in enumerate(head[:10]):
            if sum(map(bool, row)) > 1 and not all(row) and _goes_on(head, position, position + 1, numeric):
                return position, True
        fullest = max(wide[:10], key=lambda position: min(sum(map(bool, head[position])), usual))
        return fullest, not _recurs_below(head[fullest], head[fullest + 1 :])

    def is_data(position: int) -> bool:
        cells = _cells_in(head[position], numeric)
        return bool(cells) and all(map(looks_like_value, cells)) and not heads_groups(position)

    def heads_groups(position: int) -> bool:
        """As 2020, 2020, 2021, 2021 does above men, women, men, women."""
        names = _cells_in(head[position + 1], numeric) if position + 1 < len(head) else []
        return len(set(names)) < len(names) > 2 and not any(map(looks_like_value, names))

    full_length = Counter(map(len, body)).most_common(1)[0][0]
    first_data = next((p for p in wide if is_data(p) and len(head[p]) >= full_length), wide[-1])
    above = [p for p in wide if p < first_data and _cells_in(head[p], numeric)]
    if above:
        return _best_heading(head, above, full_length), True
    if not is_data(first_data) or _numbers_are_names(head[first_data], head[first_data + 1 :], numeric):
        return first_data, True
    while first_data and _is_sparse_data(head[first_data - 1], numeric, full_length):
        first_data -= 1
    return first_data, False


def _name_below_titles(head: Sequence[Row]) -> int | None:
    """Titles are as wide as a lone column. They end at a blank row or a comment, if a short name follows."""
    breaks = [position for position, row in enumerate(head) if not any(row) or row[0].startswith("# ")]
    if not breaks or breaks[-1] >= min(6, len(head) // 4):
        return None
    name, *cells = (" ".join(row) for row in head[breaks[-1] + 1 :])
    return breaks[-1] + 1 if re.fullmatch(r"\w+( \w+)?", name) and name not in "\n".join(cells) else None


def _is_remark(row: Row, body: Sequence[Row]) -> bool:
    comment = row[0].startswith("#") and len(row) != len(body[-1])
    return comment or row[0].startswith(("```", "sep="))


def _is_sparse_data(row: Row, numeric: list[int], full_length: int) -> bool:
    """Whether a row with many missing cells belongs to a table that has no header."""
    has_text = any(not is_missing(cell) and not looks_like_value(cell) for cell in row)
    return len(row) >= full_length and any(row) and (not has_text or all(row))


def _best_heading(head: Sequence[Row], above: list[int], full_length: int) -> int:
    """Of the rows above the data, take the one with the most names in the last run without a blank row."""
    blanks = [position for position in range(above[-1]) if not any(head[position])]
    run = [position for position in above if not blanks or position > blanks[-1]]
    run = [position for position in run if not _holds_units(head[position])] or run[:1]
    run = [position for position in run if len(head[position]) <= full_length] or run

    def names(position: int) -> int:
        return len({cell for cell in head[position] if cell and not looks_like_value(cell)})

    # Above a table of one or two columns, a title or "Source, Lab" is as wide as the header.
    return max(run if len(head[run[-1]]) > 2 else run[::-1], key=names)


def _cells_below(row: Row, below: Sequence[Row]) -> list[set[str]]:
    """Return the different cells under each of a row's, leaving out the row where it is repeated."""
    columns = range(min(len(row), _INSPECTED_COLUMNS))
    return [{other[c] for other in below if c < len(other) and other != row} for c in columns]


def _recurs_below(row: Row, below: Sequence[Row]) -> bool:
    """A tick box that repeats its own heading, or is blank, does not count."""
    under = _cells_below(row, below)
    again = sum(
        bool(cell) and cell in cells and cells != {cell, ""} for cell, cells in zip(row, under, strict=False)
    )
    return 2 * again > len(under)


def _stands_apart(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has a text of its own in each of several columns whose few answers recur."""
    pairs = zip(row, _cells_below(row, below), strict=False)
    is_own = [
        not is_missing(cell) and cell not in cells for cell, cells in pairs if 5 * len(cells) <= len(below)
    ]
    return len(is_own) > 2 and all(is_own) and row not in below


def _numbers_are_names(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    """Whether a row of numbers is a header: 0, 1, 2 from a data frame, years, or wavelengths."""
    columns = [column for column in numeric if column < len(row) and row[column]]
    names = [_number(row[column]) for column in columns]
    if len(names) < 2 or abs(np.sign(np.diff(names)).sum()) != len(names) - 1:
        return False
    under = [[_number(other[column]) for other in below if column < len(other)] for column in columns]
    under = [[value for value in values if np.isfinite(value)] or [np.nan] for values in under]
    written_whole = all(row[column].isdigit() for column in columns)
    if written_whole and names == list(range(len(names))):
        return len(names) > 4 or any(value % 1 > 0 for values in under for value in values)
    apart = [not min(values) <= name <= max(values) for name, values in zip(names, under, strict=True)]
    years = written_whole and 1800 <= min(names) <= max(names) <= 2200
    evenly_spaced = len(names) > 3 and np.ptp(np.diff(names)) < 0.1 * np.abs(np.diff(names)).min()
    return bool(years or (evenly_spaced and len(below) > 5)) and 2 * sum(apart) > len(apart)


def _number(cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return np.nan
    return value if abs(value) < 1e150 else np.nan


def _holds_units(row: Row) -> bool:
    return any(row) and all(_UNIT.fullmatch(cell) for cell in row if cell)


def _is_second_header(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    if not numeric:
        is_rule = any(row) and all(re.fullmatch(r":?-{3,}:?", cell) for cell in row if cell)
        return is_rule or _stands_apart(row, below)
    cells = _cells_in(row, numeric)
    if any(map(looks_like_value, cells)):
        return False
    if len(row) > 1 and _holds_units(row) and set(row) != {"-"}:
        return True
    return len(cells) > 1 and (len(set(cells)) > 1 or _holds_units(cells))
