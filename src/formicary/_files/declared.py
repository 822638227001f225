"""The rows that a tool writes below the names: Qualtrics' wording, and Orange's types and roles."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from formicary._files.headings import Rows
from formicary._files.surveys import survey_tool

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId.*""")
_ORANGE_TYPE = re.compile("[cdst]|continuous|numeric|discrete|string|text|time")
_ORANGE_FLAG = re.compile(r"(c|class|m|meta|i|ignore|w|weight)|.+=.*")
_ORANGE_ROLES = {"c": "the class", "m": "a meta attribute", "i": "ignored", "w": "a weight"}
_TOP_ROWS = 12


class Declared(NamedTuple):
    """By each column's place: its label, whether it holds `categories`, and why it is only `describing`."""

    labels: Sequence[str] = ()
    categories: frozenset[int] = frozenset()
    describing: tuple[tuple[int, str], ...] = ()


def declared_headings(head: Rows) -> tuple[int, int, Declared] | None:
    """Return the position of the names, that of the data, and what lies between them."""
    top = [row[:100] for row in head[:_TOP_ROWS]]
    widest = max(sum(map(bool, row)) for row in top)
    full = [position for position, row in enumerate(top) if 2 * sum(map(bool, row)) > widest]
    return _qualtrics(head, full) or _orange(head, full)


def _qualtrics(head: Rows, full: list[int]) -> tuple[int, int, Declared] | None:
    """It has names, wording and ids for importing. Its workbooks lack the last, and users delete either."""
    for turn, position in enumerate(full[1:], 1):
        if 2 * sum(_IMPORT_ID.match(cell) is not None for cell in head[position]) >= len(head[position]):
            wording = head[full[turn - 1]] if turn > 1 else ()
            return full[max(0, turn - 2)], position + 1, Declared(wording)
    if len(full) > 1 and all(head[full[0]]) and survey_tool(head[full[1]]) == "Qualtrics":
        return full[0], full[1] + 1, Declared(head[full[1]])
    return None


def _orange(head: Rows, full: list[int]) -> tuple[int, int, Declared] | None:
    """A type is a word, its first letter, or a list of values. The row of roles may be blank."""
    for names in full[:4]:
        below = [position for position in range(names + 1, len(head)) if any(head[position])]
        if len(below) < 2 or len(types := head[below[0]]) < 2:
            return None
        n_typed = sum(_ORANGE_TYPE.fullmatch(cell) is not None for cell in types)
        if not n_typed or 4 * (n_typed + sum(not cell or " " in cell for cell in types)) < 3 * len(types):
            continue
        flags = [[_ORANGE_FLAG.fullmatch(word) for word in cell.split()] for cell in head[below[1]]]
        has_roles = any(map(any, flags)) and 4 * sum(map(all, flags)) >= 3 * len(flags)
        # Letters such as c and m may be data too, but then they recur.
        rows = [head[position] for position in below[2:]]
        recurs = any(
            len(cell) == 1 and cell in row[p : p + 1] for row in rows for p, cell in enumerate(types)
        )
        if (has_roles or below[1] > below[0] + 1) and (not recurs or "class" in head[below[1]]):
            discrete = frozenset(
                p for p, cell in enumerate(types) if cell in ("d", "discrete") or " " in cell
            )
            roles = [(p, flag[1][0]) for p, each in enumerate(flags) for flag in each if flag and flag[1]]
            reasons = tuple(
                (p, f"the file marks it as {_ORANGE_ROLES[role]}") for p, role in roles * has_roles
            )
            return names, below[1] + has_roles, Declared((), discrete, reasons)
    return None
