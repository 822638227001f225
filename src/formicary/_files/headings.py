"""Several rows of headings, as in a survey's export or a pivot table, joined into one row of names."""

from collections.abc import Sequence
from itertools import zip_longest

Rows = Sequence[Sequence[str]]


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
