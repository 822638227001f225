"""Subtotals among the data, known by their figures: each is the sum or the mean of a block of rows."""

import re

import numpy as np
import polars as pl

from formicary._files.layout import looks_like_value
from formicary._files.numerals import bare_numbers, read_numerals

_SUM = (
    r"\b(sub|grand)?(totals?|totale|totaal|sum|summa|suma|somme|soma|razem|toplam|итого?|всего)\b|"
    r"^(all|(overall )?result)$|summe\b|ergebnis\b|\b(ins)?gesamt|"
    r"[小合总總]计|[小合総總]計|集計|汇总|소계|합계"
)
_COUNT = r"\b(count|anzahl)\b"
_MEAN = r"\b(average|avg|mean|mittelwert|moyenne|promedio)\b|平均"
_SUMS, _MEANS, _COUNTS = range(3)
# A label lies in one of the first columns, and so many columns of figures are checked.
_LABELS, _FIGURES = 4, 8
# So many suspects are tried first, and a total may sum the subtotals of so many blocks.
_TRIAL, _MOST_BLOCKS = 30, 200
# Small whole numbers, such as ratings, are often the sum of a few others by chance.
_TELLING = 100
_LONGEST_BLOCK = 2_000
# Rounding moves a sum by up to this share. A lone customer seldom comes so near to the sum of five others.
_ROUNDING, _SEVERAL = 0.02, 5
_CURRENCY = r"^(?:R[spM]\.? ?(\d)|[A-Z]{3} (\d+[.,]))"
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}


class Subtotals:
    """Finds the subtotals that lie below their blocks, in one batch after another.

    A subtotal is labelled as one, or else lacks one of the `texts` that rows of data have. `starts` has the
    running sum and count of each figure wherever a block may begin: at the top, and after each subtotal.
    """

    def __init__(self) -> None:
        self.figures, self.texts = list[int](), list[int]()
        self.is_labelled: bool | None = None
        self.starts, self.running = list[np.ndarray](), np.empty(0)

    def found_in(self, cells: pl.DataFrame) -> np.ndarray:
        """Return their places in the next batch."""
        if not self.figures:
            self.figures = _figure_columns(cells)
            others = (place for place in range(min(cells.width, _LABELS)) if place not in self.figures)
            self.texts = [p for p in others if 2 * cells.to_series(p).null_count() < cells.height]
        for is_labelled in (True, False) if self.figures and cells.height else ():
            if self.is_labelled in (None, is_labelled) and len(found := self._found(cells, is_labelled)):
                return found
        return np.empty(0, int)

    def _suspects(self, cells: pl.DataFrame, is_labelled: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the places of the rows that look like subtotals, and what each claims to hold."""
        is_suspect, claims = np.zeros(cells.height, bool), np.zeros(cells.height, np.int8)
        for place in range(min(cells.width, _LABELS)):
            column = cells.to_series(place).alias("")
            if is_labelled and (place not in self.figures or (place == 0 and _has_words(column))):
                rows = column.str.contains(f"(?i){_SUM}|{_COUNT}|{_MEAN}").arg_true().to_numpy()
                is_suspect[rows] = True
                for claim, words in ((_COUNTS, _COUNT), (_MEANS, _MEAN)) if len(rows) else ():
                    claims[rows[column.gather(rows).str.contains(f"(?i){words}").to_numpy()]] = claim
            elif not is_labelled and place in self.texts:
                is_suspect |= column.is_null().to_numpy()
        return np.flatnonzero(is_suspect), claims[is_suspect]

    def _found(self, cells: pl.DataFrame, is_labelled: bool) -> np.ndarray:
        suspects, claims = self._suspects(cells, is_labelled)
        if not self.starts:
            if len(suspects) < 2:  # A lone total at the end is the footer's.
                return suspects[:0]
            # The first few show whether the table has any.
            trial = suspects[:_TRIAL]
            _, n_sure, n_tried = self._matched(cells.head(trial[-1] + 1), trial, claims, is_labelled)
            if n_sure < max(2 - is_labelled, n_tried / 3):
                return suspects[:0]
            self.is_labelled = is_labelled
        return self._matched(cells, suspects, claims, is_labelled, keep=True)[0]

    def _matched(
        self,
        cells: pl.DataFrame,
        suspects: np.ndarray,
        claims: np.ndarray,
        is_labelled: bool,
        keep: bool = False,
    ) -> tuple[np.ndarray, int, int]:
        """Return the suspects that sum up a block, how many beyond chance, and how many were tried."""
        values = _values(cells, self.figures)
        tallies = np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=1)
        running, spreads = tallies.cumsum(axis=0) - tallies, tallies[:, 0].std(axis=0)
        before = self.running if self.starts else np.zeros(tallies.shape[1:])
        starts, found, n_sure = list(self.starts) or [before], [], 0
        tried = [(row, claim) for row, claim in zip(suspects, claims, strict=False) if tallies[row, 1].any()]
        for row, claim in tried:
            here = before + running[row]
            # Its block is the latest, or else several that have subtotals of their own.
            blocks = here - np.array(starts[:-_MOST_BLOCKS:-1] + starts[:1])
            matches = _matches(values[row], blocks, claim, spreads, is_labelled)
            n_figures, n_matches = tallies[row, 1].sum(), matches.sum(axis=1)
            depth = int(n_matches.argmax())
            # Some figures of a sum may be rates.
            if n_matches[depth] >= (max(1, n_figures / 4) if claim == _SUMS else n_figures):
                del starts[max(1, len(starts) - depth) :]
                starts.append(here)
                found.append(row)
                before = before - tallies[row]
                matched = values[row][matches[depth]]
                is_telling = (matched % 1 != 0).any() or abs(matched).prod() >= _TELLING
                n_sure += is_telling and blocks[depth, 1].max() > 1
        if keep:
            self.starts, self.running = starts, before + tallies.sum(axis=0)
        return np.array(found, int), n_sure, len(tried)


def _has_words(column: pl.Series) -> bool:
    return column.cast(pl.Float64, strict=False).null_count() > column.null_count()


def _matches(
    figures: np.ndarray, blocks: np.ndarray, claim: int, spreads: np.ndarray, is_labelled: bool
) -> np.ndarray:
    """Which figures are each block's sums, means or counts. They may be rounded."""
    sums, counts = blocks[:, 0], blocks[:, 1]
    if claim == _MEANS:
        return (abs(sums / np.maximum(counts, 1) - figures) <= _ROUNDING * spreads) & (counts > 0)
    if claim == _COUNTS:
        return (figures == counts) & (counts >= _SEVERAL)
    tolerance = np.where(is_labelled & (counts >= _SEVERAL), _ROUNDING, 1e-3)
    return (abs(sums - figures) < tolerance * abs(figures)) & (counts > 0)


def block_headings(cells: pl.DataFrame, subtotals: np.ndarray) -> np.ndarray:
    """Return the places of the rows with a lone word that open the blocks, if most blocks have one."""
    firsts = np.setdiff1d([0, *(subtotals + 1)], [*subtotals, cells.height])
    filled = (list(filter(None, row)) for row in cells[firsts].iter_rows())
    are_lone = np.array([len(row) == 1 and not looks_like_value(row[0]) for row in filled], bool)
    return firsts[are_lone] if 2 * are_lone.sum() > len(firsts) else firsts[:0]


def above_their_blocks(cells: pl.DataFrame) -> np.ndarray:
    """Return the places of unmarked rows that each sum those up to the next, or else down from the last.

    A pivot table's compact form has the first. They must account for the whole table, and for every figure.
    """
    figures = _figure_columns(cells)
    if not figures or 0 in figures:
        return np.empty(0, int)
    found = _leading_sums(cells, figures)
    return found if len(found) else cells.height - 1 - _leading_sums(cells.reverse(), figures)[::-1]


def _leading_sums(cells: pl.DataFrame, figures: list[int]) -> np.ndarray:
    """The first row may be the sum of the others that are found."""
    head = np.nan_to_num(_values(cells.head(_LONGEST_BLOCK), figures))
    if not (_length_of_block(head) or _length_of_block(head[1:])):
        return np.empty(0, int)
    values = np.nan_to_num(_values(cells, figures))
    row = int(np.allclose(2 * values[0], values[1:].sum(axis=0), rtol=1e-4, atol=0))
    found = [0] * row
    while row < len(values):
        if not (length := _length_of_block(values[row : row + _LONGEST_BLOCK])):
            return np.empty(0, int)
        found.append(row)
        row += 1 + length
    is_telling = len(found) > 2 or len(figures) > 1 or re.search(_SUM, str(cells[0, 0]).lower())
    return np.array(found if is_telling and len(values) >= max(8, 3 * len(found)) else [], int)


def _length_of_block(values: np.ndarray) -> int:
    """Count the rows that the first one sums, with any zeros at their end; or return 0."""
    ends = np.flatnonzero(np.isclose(values[1:].cumsum(axis=0), values[:1], rtol=1e-4, atol=0).all(axis=1))
    return int(ends[-1]) + 1 if len(ends) and values[0].any() else 0


def _figure_columns(cells: pl.DataFrame) -> list[int]:
    head = cells[:20, :100].rows()
    numeric = [
        place
        for place, column in enumerate(zip(*head, strict=True))
        if 2 * sum(_is_figure(cell) for cell in column if cell) > sum(map(bool, column))
    ]
    return numeric[-_FIGURES:]


def _is_figure(cell: str) -> bool:
    return looks_like_value(re.sub(rf"{_CURRENCY}|(?<=\d)[kKMB]$", r"\1\2", cell))


def _values(cells: pl.DataFrame, figures: list[int]) -> np.ndarray:
    columns = []
    for text in (cells.to_series(place).alias("") for place in figures):
        multiples: np.ndarray | int = 1
        if bare_numbers(text) is None:
            multiples = text.str.tail(1).replace_strict(_MULTIPLES, default=1.0).to_numpy()
            text = text.str.replace(_CURRENCY, "${1}${2}").str.strip_chars_end("".join(_MULTIPLES))
        columns.append(read_numerals(text).values.clip(-1e140, 1e140) * multiples)
    return np.column_stack(columns)
