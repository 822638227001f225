"""Scores out of a total: `17 / 60` and `4.5 out of 5`."""

import re

import numpy as np
import polars as pl

from formicary._files.numerals import SHORT_NUMERAL, short_numerals

_OUT_OF = (
    rf"(?i)^({SHORT_NUMERAL})( ?/ ?| (?:out of|of|von|van|av|sur|de|su|dari|из) )({SHORT_NUMERAL})"
    r"(?: (?:stars|points|pts|marks))?(?: \([\d.,]+ ?%\))?$"
)


def total_of(notation: str) -> float | None:
    """The total that a notation names, if it is one of scores."""
    return float(found[1]) if (found := re.fullmatch(r"out of (\d+(?:\.\d+)?)", notation)) else None


def notation_of(cells: pl.Series) -> str | None:
    """Blood pressures, months, seasons and case numbers have a stroke too."""
    parts = cells.str.extract_groups(_OUT_OF).struct.unnest().drop_nulls()
    if 2 * len(parts) <= len(cells):
        return None
    scores, totals = short_numerals(parts[:, 0]), short_numerals(parts[:, 2])
    if np.mean(scores <= totals) < 0.9 or not totals.all():
        return None
    is_one_total = bool((totals == totals[0]).all())
    if (parts[:, 1] == "/").all():
        may_be_days = scores.max() <= 31 and totals.max() <= 31 and min(scores.max(), totals.max()) <= 12
        is_padded = parts[:, 0].str.contains(r"^0\d").any() and scores.max() <= 12
        if is_padded or (totals > 1900).any() or (may_be_days and len(set(totals)) > 3):
            return None
    return f"out of {np.format_float_positional(totals[0], trim='-') if is_one_total else 1}"


def read(cells: pl.Series, usual: float) -> np.ndarray:
    """Bring tidy text to the usual total. A bare number is out of that already."""
    parts = cells.str.extract_groups(_OUT_OF).struct.unnest()
    scores, totals, bare = short_numerals(parts[:, 0]), short_numerals(parts[:, 2]), short_numerals(cells)
    brought = np.where(totals == usual, scores, usual * scores / np.where(totals > 0, totals, np.nan))
    return np.where((bare >= 0) & (bare <= usual), bare, brought)
