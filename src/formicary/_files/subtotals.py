"""Subtotals among the data, known by their figures: each is the sum or the mean of a block of rows."""

import re

import numpy as np
import polars as pl

from formicary._files.layout import looks_like_value
from formicary._files.numerals import read_numerals

_SUM = (
    r"\b(sub|grand)?(totals?|totale|totaal|sum|summa|suma|somme|soma|razem|toplam|итого?|всего)\b|"
    r"summe\b|ergebnis\b|\b(ins)?gesamt|[小合总總]计|[小合総總]計|集計|汇总|소계|합계"
)
_MEAN = r"\b(average|avg|mean|mittelwert|moyenne|promedio)\b|平均"
# A label lies in one of the first columns, and so many columns of figures are checked.
_LABELS, _FIGURES = 4, 8
# So many suspects are tried first, and a total may sum the subtotals of so many blocks.
_TRIAL, _MOST_BLOCKS = 30, 200
# Small whole numbers, such as ratings, are often the sum of a few others by chance.
_TELLING = 100
_LONGEST_BLOCK = 2_000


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
        """Return the places of the rows that look like subtotals, and which of them claim to be means."""
        is_suspect, is_mean = np.zeros((2, cells.height), bool)
        for place in range(min(cells.width, _LABELS)):
            column = cells.to_series(place).alias("")
            if is_labelled and (place not in self.figures or (place == 0 and _has_words(column))):
                rows = column.str.contains(f"(?i){_SUM}|{_MEAN}").arg_true().to_numpy()
                is_suspect[rows] = True
                if len(rows):
                    is_mean[rows] |= column.gather(rows).str.contains(f"(?i){_MEAN}").to_numpy()
            elif not is_labelled and place in self.texts:
                is_suspect |= column.is_null().to_numpy()
        return np.flatnonzero(is_suspect), is_mean[is_suspect]

    def _found(self, cells: pl.DataFrame, is_labelled: bool) -> np.ndarray:
        suspects, are_means = self._suspects(cells, is_labelled)
        if not self.starts:
            if len(suspects) < 2:  # A lone total at the end is the footer's.
                return suspects[:0]
            # The first few show whether the table has any.
            trial = suspects[:_TRIAL]
            _, n_sure, n_tried = self._matched(cells.head(trial[-1] + 1), trial, are_means, keep=False)
            if n_sure < max(2 - is_labelled, n_tried / 3):
                return suspects[:0]
            self.is_labelled = is_labelled
        return self._matched(cells, suspects, are_means, keep=True)[0]

    def _matched(
        self, cells: pl.DataFrame, suspects: np.ndarray, are_means: np.ndarray, keep: bool
    ) -> tuple[np.ndarray, int, int]:
        """Return the suspects that sum up a block, how many beyond chance, and how many were tried."""
        values = _values(cells, self.figures)
        tallies = np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=1)
        running, spreads = tallies.cumsum(axis=0) - tallies, tallies[:, 0].std(axis=0)
        before = self.running if self.starts else np.zeros(tallies.shape[1:])
        starts, found, n_sure = list(self.starts) or [before], [], 0
        tried = [
            (row, is_mean) for row, is_mean in zip(suspects, are_means, strict=False) if tallies[row, 1].any()
        ]
        for row, is_mean in tried:
            here = before + running[row]
            # Its block is the latest, or else several that have subtotals of their own.
            blocks = here - np.array(starts[:-_MOST_BLOCKS:-1] + starts[:1])
            matches = _matches(values[row], blocks, spreads if is_mean else None)
            n_figures, n_matches = tallies[row, 1].sum(), matches.sum(axis=1)
            depth = int(n_matches.argmax())
            # Some figures of a sum may be rates.
            if n_matches[depth] >= (n_figures if is_mean else max(1, n_figures / 4)):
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


def _matches(figures: np.ndarray, blocks: np.ndarray, spreads: np.ndarray | None) -> np.ndarray:
    """Which figures are each block's sums or, given the columns' spreads, its means. They may be rounded."""
    sums, counts = blocks[:, 0], blocks[:, 1]
    if spreads is None:
        return (abs(sums - figures) < 1e-3 * abs(figures)) & (counts > 0)
    return (abs(sums / np.maximum(counts, 1) - figures) <= 0.02 * spreads) & (counts > 0)


def block_headings(cells: pl.DataFrame, subtotals: np.ndarray) -> np.ndarray:
    """Return the places of the rows with a lone word that open the blocks, if most blocks have one."""
    firsts = np.setdiff1d([0, *(subtotals + 1)], [*subtotals, cells.height])
    filled = (list(filter(None, row)) for row in cells[firsts].iter_rows())
    are_lone = np.array([len(row) == 1 and not looks_like_value(row[0]) for row in filled], bool)
    return firsts[are_lone] if 2 * are_lone.sum() > len(firsts) else firsts[:0]


def above_their_blocks(cells: pl.DataFrame) -> np.ndarray:
    """Return the places of rows that each sum those up to the next, as in a pivot table's compact form.

    Nothing else marks them, so they must account for the whole table, and for every figure.
    """
    figures = _figure_columns(cells)
    if not figures or 0 in figures:
        return np.empty(0, int)
    if not _length_of_block(np.nan_to_num(_values(cells.head(_LONGEST_BLOCK), figures))):
        return np.empty(0, int)
    values, found, row = np.nan_to_num(_values(cells, figures)), [], 0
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
        if 2 * sum(looks_like_value(cell) for cell in column if cell) > sum(map(bool, column))
    ]
    return numeric[-_FIGURES:]


def _values(cells: pl.DataFrame, figures: list[int]) -> np.ndarray:
    return np.column_stack(
        [read_numerals(cells.to_series(place).alias("")).values for place in figures]
    ).clip(-1e150, 1e150)
