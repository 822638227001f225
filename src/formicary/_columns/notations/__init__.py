"""Numbers that take more than a numeral to write: `$1.2M`, `<0.5`, `1h 25m` and `17 / 60`.

A column has one notation, which the fit finds in a sample of its cells and the model keeps:

plain          What `read_numerals` reads, and limits such as <0.5
assay          The same, where the limits show that ND means "not detected"
amount         The same, with a word or letter for thousands, or a currency in letters
out of 60      Scores, brought to that total. It is 1 if their totals differ
minutes        Quantities in several parts or units, brought to that unit, which is one of `measures.UNITS`
"""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from formicary._columns.conventions import PLAIN
from formicary._columns.notations import amounts, measures, scores
from formicary._files.cells import MISSING_AMONG_VALUES, Readings, rewritten, tidied
from formicary._files.numerals import bare_numbers, read_numerals
from formicary._files.table import counted, quoted

AMOUNT, ASSAY = "amount", "assay"

_LIMIT = r"^([<>]=?|[≤≥]) ?([-+]?\p{Sc}?[\d.,])"
_BOUND = r"(?:l?lo[dq]|m?dl|rl|l[dq]|[bn]g|(?:the )?(?:detection limit|limit of \pL+|detection))"
_UNDETECTED = (
    rf"(?i)^(?:(?:< ?|below ){_BOUND}|b\.?[dq]\.?l?\.?|blq|n\.n\.|not detected|undetect(?:ed|able)|"
    r"non-?detect|tr|trace)$"
)
# Each is a limit in other words.
_WORDED = (
    (rf"(?i)^(?:n\.?d\.?|< ?{_BOUND}) ?\(?<? ?([\d.,]+)\)?$|^< ?([\d.,]+) ?UJ?$", "<${1}${2}"),
    (r"(?i)^less than ([\d.,]+)$", "<${1}"),
    (r"(?i)^(?:more|greater) than ([\d.,]+)$", ">${1}"),
)
_ND = r"(?i)^n\.?d\.?$"


def notation_of(cells: pl.Series, name: str) -> str:
    """Return the notation that a sample of tidy cells shows.

    >>> [notation_of(pl.Series(cells), "x") for cells in (["$1.2M"], ["1h 25m"], ["17 / 60"], ["12 m"])]
    ['amount', 'minutes', 'out of 60', 'plain']
    """
    numbered = cells.filter(cells.str.contains(r"\d") & (cells.str.len_chars() <= 60))
    fallback = ASSAY if numbered.str.starts_with("<").any() else PLAIN
    if not numbered.str.contains(r"[^\d.,<>= +-]").any():
        return fallback
    found = scores.notation_of(numbered) or measures.unit_of(numbered.str.replace(_LIMIT, "${2}"))
    return found or (AMOUNT if amounts.are_amounts(numbered, name) else fallback)


def have_limits(cells: pl.Series) -> bool:
    """Whether any cell is a limit, or says that nothing was detected."""
    text = cells.cast(pl.String).str.strip_chars()
    return len(text) > 0 and bool(
        rewritten(text, _WORDED).str.contains(f"^[<>≤≥\uff1c\uff1e]|{_UNDETECTED}").any()
    )


def is_notation(notation: str) -> bool:
    """Whether `read_in` knows it."""
    return notation in (PLAIN, ASSAY, AMOUNT, *measures.UNITS) or scores.total_of(notation) is not None


def read_in(notation: str, cells: pl.Series, missing: Sequence[str] = ()) -> Readings:
    """Read a text column. Beside 1h 25m a bare 2 is in doubt, but bare numbers alone are in the unit.

    >>> read_in("amount", pl.Series(["Rs. 850K", "Rs 1.2 lakh", "<5"])).values.tolist()
    [850000.0, 120000.0, 2.5]
    """
    text = rewritten(tidied(cells, MISSING_AMONG_VALUES, missing), _WORDED)
    undetected = text.str.contains(_UNDETECTED).fill_null(False)
    if notation == ASSAY and not any(re.match(_ND, each) for each in missing):
        undetected |= cells.str.strip_chars().str.contains(_ND).fill_null(False)
    signs = text.str.extract_groups(_LIMIT).struct.unnest()
    # Half the limit is the customary value for what lies between it and zero.
    is_below = signs[:, 0].is_in(["<", "<=", "≤"]) & (signs[:, 1].str.head(1) != "-")
    factors = np.where(is_below.fill_null(False), 0.5, 1)
    is_limit = signs[:, 0].is_not_null() | undetected
    # The other cells stay as they were written, since tidying would turn a raised footnote into a digit.
    bare = text.str.replace(_LIMIT, "${2}").zip_with(is_limit, cells).set(undetected, "0")
    found, multiples = _read_bare(notation, bare, missing)
    by_style = {style: _times(values, factors * multiples) for style, values in found.by_style.items()}
    found = found._replace(by_style=by_style)
    if len(limits := np.flatnonzero(is_limit.to_numpy() & found.readable)):
        how = (
            "0"
            if undetected[int(limits[0])]
            else "half the limit"
            if is_below[int(limits[0])]
            else "the limit"
        )
        remark = f"{counted(len(limits), 'cell')} like {quoted(cells[int(limits[0])])} taken as {how}"
        return found._replace(limits=limits, remarks=(remark,))
    return found


def _read_bare(notation: str, cells: pl.Series, missing: Sequence[str]) -> tuple[Readings, np.ndarray | int]:
    """Read cells that have no limits. Also return what their values are to be multiplied by."""
    if notation in (PLAIN, ASSAY):
        return read_numerals(cells, missing), 1
    if notation == AMOUNT:
        plain, currency, rate, multiples = amounts.bare(cells, missing)
        found = read_numerals(plain, missing)
        doubtful = found.doubtful and found.doubtful.replace(amounts.SIGN, "")
        return found._replace(unit=(currency or found.unit) + rate, doubtful=doubtful), multiples
    text = tidied(cells, MISSING_AMONG_VALUES, missing)
    present = text.is_not_null().to_numpy()
    if (total := scores.total_of(notation)) is not None:
        return Readings({"stored": scores.read(text, total)}, present, None, unit=notation * (total != 1)), 1
    if bare_numbers(text) is not None:
        return read_numerals(text), 1
    return Readings({"stored": measures.read(text, notation)}, present, None, unit=notation), 1


def _times(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Rounded, since 4.1 times a million is not quite 4,100,000."""
    product = values * factors
    product[factors > 1] = product[factors > 1].round(4)
    return product
