"""Text cells tidied for comparison, and the spellings of "missing", "yes" and "no"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

MISSING_WORDS = frozenset(
    {
        *("", "na", "n/a", "n.a.", "n.a", "k.a.", "nan", "-nan", "nat", "<na>", "missing", "(blank)"),
        *(
            "null",
            "<null>",
            "(null)",
            "\\n",
            "-",
            "--",
            "---",
            "\u2013",
            "\u2014",
            "?",
            "??",
            ".",
            "..",
            "...",
        ),
        *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
        *("#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#error!"),
        *("#nv", "#wert!", "#zahl!", "#bezug!"),
    }
)
# Among numbers or dates these are missing too. Among words they are answers like any other.
MISSING_AMONG_VALUES = MISSING_WORDS | {
    *("none", "nil", "unknown", "undefined", "nd", "n.d.", "n/d", "not available", "no data"),
    # Statistics offices write these, with a letter for the reason.
    *(":", *(form.format(flag) for flag in "bcdenpuxz" for form in (":{}", ": {}", "[{}]"))),
}

# What forms and sites write where nothing was given. Unlike "unknown" or "none", these say nothing more.
STAND_INS = frozenset(
    form.format(words)
    for form in ("{}", "{}.", "[{}]", "({})", "<{}>")
    for words in (
        *("not provided", "none provided", "not given", "none given", "not specified", "unspecified"),
        *("not stated", "not reported", "not recorded", "not answered", "unanswered", "not set", "no answer"),
        *("no response", "no comment", "no comments", "no data", "no text", "no description", "no value"),
        *("no description provided", "no answer provided", "no response provided", "keine angabe"),
        *("not disclosed", "undisclosed", "no information"),
        *("non renseigné", "sin respuesta", "não informado"),
    )
) | {
    form.format(word)
    for form in ("[{}]", "({})", "<{}>")
    for word in ("deleted", "removed", "redacted", "empty", "blank", "missing", "skipped")
}

YES = frozenset({"true", "yes", "y", "t", "1", "ja", "wahr", "oui", "vrai"})
NO = frozenset({"false", "no", "n", "f", "0", "nein", "falsch", "non", "faux"})

# Databases write infinity as the largest count there is. Any date beyond 200,000 years is taken for that.
_LAST_DAY = 200_000 * 365
_LAST_TICK = {"ms": _LAST_DAY * 86_400_000, "us": _LAST_DAY * 86_400_000_000, "ns": 2**63 - 2}


class Readings(NamedTuple):
    """A column read in each style: each decimal mark, or each order of day and month.

    NaN is a missing cell, or a `present` cell that the style cannot read. `shown` is the style that the cells
    themselves prove. Failing that, `doubtful` is a cell whose value depends on it, such as 3.750.
    `flagged` holds the positions of the numbers that were read without a flag or a footnote mark.
    `limits` holds those of the cells like <0.5. `ordered` has the values sorted, if that was done ahead of
    need. `notation` is that which they were read in, and `remarks` say what was assumed.
    """

    by_style: dict[str, np.ndarray]
    present: np.ndarray
    shown: str | None
    doubtful: str | None = None
    unit: str = ""
    flagged: np.ndarray | None = None
    ordered: np.ndarray | None = None
    limits: np.ndarray | None = None
    notation: str | None = None
    remarks: tuple[str, ...] = ()

    @property
    def values(self) -> np.ndarray:
        """The reading in the style that is shown, or else in the first."""
        return self.by_style[self.shown or next(iter(self.by_style))]

    @property
    def readable(self) -> np.ndarray:
        """Which cells have a value."""
        return ~np.isnan(self.values)

    def without(self, codes: Sequence[float]) -> "Readings":
        """Return them with these numbers as missing."""
        if not len(codes):
            return self
        is_code = np.any([np.isin(values, codes) for values in self.by_style.values()], axis=0)
        by_style = {style: np.where(is_code, np.nan, values) for style, values in self.by_style.items()}
        return self._replace(by_style=by_style, present=self.present & ~is_code, ordered=None)


def tidied(cells: pl.Series, spellings: frozenset[str], missing: Sequence[str] = ()) -> pl.Series:
    """Return text with one spelling of each character and of each run of spaces. Missing cells become null.

    >>> tidied(pl.Series([" a  b", "N/A", "x"]), MISSING_WORDS, ["X"]).to_list()
    ['a b', None, None]
    """
    if cells.str.contains(r"[^ -~]|  ").any():
        cells = cells.str.normalize("NFKC").str.replace_all(r"\x1b\[[0-9;]*m|[\x00\u200b\ufeff]", "")
        cells = cells.str.replace_all(r"\s+", " ")
    cells = cells.str.strip_chars()
    is_missing = cells.str.to_lowercase().is_in([*spellings, *(text.strip().lower() for text in missing)])
    return cells.set(is_missing.fill_null(False), None)


def rewritten(cells: pl.Series, rewrites: Sequence[tuple[str, str]]) -> pl.Series:
    """Replace every match of each pattern in turn."""
    text = pl.first()
    for pattern, replacement in rewrites:
        text = text.str.replace_all(pattern, replacement)
    return cells.to_frame().select(text).to_series()


def level_keys(cells: pl.Series) -> pl.Series:
    """Return what tidy spellings of one category share: letter case and a final "." or ".0" do not count."""
    keys = cells.str.to_lowercase().str.replace(r"^'([-=+@])", "${1}")  # As in our own labels.csv.
    return keys.str.replace(r"^(-?\d+)\.0$|\.$", "${1}")


def as_text(column: pl.Series) -> pl.Series:
    """Return any column as text. A duration is its number of seconds."""
    if len(endless := endless_dates(column)):
        words = ["infinity" if count > 0 else "-infinity" for count in column.to_physical()[endless]]
        return column.clone().scatter(endless, None).cast(pl.String).scatter(endless, words)
    if column.dtype == pl.Duration:
        return (column.dt.total_microseconds() / 1e6).cast(pl.String)
    if is_opaque(column):
        return pl.Series(
            column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String
        )
    return column.cast(pl.String)


def endless_dates(column: pl.Series) -> np.ndarray:
    """Return where a typed column has a database's infinite date, which polars cannot write."""
    if column.dtype not in (pl.Date, pl.Datetime):
        return np.empty(0, int)
    counts = column.to_physical()
    last = _LAST_DAY if column.dtype == pl.Date else _LAST_TICK[column.dtype.time_unit]  # type: ignore[attr-defined]
    return ((counts > last) | (counts < -last)).arg_true().to_numpy()


def is_opaque(column: pl.Series) -> bool:
    """Whether the cells are lists, records, bytes or objects."""
    return column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object)
