"""Several rows of headings, as in a survey's export or a pivot table, joined into one row of names.

Qualtrics and Orange write rows of their own below the names.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest

from formicary._files.surveys import survey_tool

Rows = Sequence[Sequence[str]]

_ORANGE_TYPE = re.compile("[cdst]|continuous|numeric|discrete|string|text|time")
_ORANGE_ROLES = {"c": "the class", "m": "a meta attribute", "i": "ignored", "w": "a weight"}
_ORANGE_ROLE = re.compile(r"(c|class|m|meta|i|ignore|w|weight)|.+=.*|")


def joined_names(rows: Rows) -> list[str]:
    """Join each column's headings. An upper one also stands for the blanks to its right.

    >>> joined_names([["id", "bill", "", "wing"], ["", "length", "depth", "length"]])
    ['id', 'bill length', 'bill depth', 'wing length']
    """
    names, previous = [], [""] * len(rows)
    for cells in zip_longest(*rows, fillvalue=""):
        first = next((level for level, cell in enumerate(cells) if cell), 0)
        inherited = previous[:first] if any(previous[first:]) else [""] * first
        previous = [*inherited, *cells[first:]]
        names.append(" ".join(dict.fromkeys(filter(None, previous))))
    return names


def completes(rows: Rows, lower: Sequence[str]) -> bool:
    """Whether a row names the columns that the headings above it leave blank, or cannot tell apart."""
    names, joined = joined_names(rows), joined_names([*rows, lower])
    first = next(position for position, name in enumerate(names) if name)
    return len(joined) == len(names) and _n_names(joined[first:]) > _n_names(names)


def groups(upper: Sequence[str], rows: Rows) -> bool:
    """Whether the row above some headings tells their columns apart. A lone title does not name an index."""
    names, joined = joined_names(rows), joined_names([upper, *rows])
    if len(upper) != len(names):
        return False
    if _n_names(upper) < 2:
        joined = [new for old, new in zip(names, joined, strict=True) if old]
    return _n_names(joined) > _n_names(names)


def _n_names(names: Sequence[str]) -> int:
    return len(set(names) - {""})


def qualtrics_rows(head: Rows) -> int:
    """Count the rows of headings of a Qualtrics export, or return 0: names, wording and import ids."""
    for place, row in enumerate(head[1:3], 1):
        if any(row) and all(re.match(r"""\{["']ImportId""", cell) for cell in row if cell):
            return place + 1
    return 2 if len(head) > 1 and all(head[0]) and survey_tool(head[1]) == "Qualtrics" else 0


def is_orange(head: Rows) -> bool:
    """Whether the names have Orange's rows of types and of roles below them."""
    if len(head) < 4 or len(head[0]) < 2 or not any(map(_ORANGE_TYPE.fullmatch, head[1])):
        return False
    are_types = all(not cell or " " in cell or _ORANGE_TYPE.fullmatch(cell) for cell in head[1])
    are_roles = all(_ORANGE_ROLE.fullmatch(word) for cell in head[2] for word in re.split(r"(?<!\\) ", cell))
    # Letters such as c and m may be data too, but then they recur.
    recurs = any(
        len(cell) == 1 and cell in row[p : p + 1] for row in head[3:] for p, cell in enumerate(head[1])
    )
    return are_types and are_roles and (not recurs or "class" in head[2])


def orange_categories(types: Sequence[str]) -> frozenset[int]:
    """The places of the discrete columns, whose type is "d" or a list of their values."""
    return frozenset(place for place, cell in enumerate(types) if cell in ("d", "discrete") or " " in cell)


def orange_roles(flags: Sequence[str]) -> dict[int, str]:
    """By place, why a column is no feature."""
    found = (
        (place, _ORANGE_ROLE.fullmatch(word)) for place, cell in enumerate(flags) for word in cell.split()
    )
    return {p: f"the file marks it as {_ORANGE_ROLES[role[1][0]]}" for p, role in found if role and role[1]}
