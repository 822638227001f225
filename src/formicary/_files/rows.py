"""The rows below a header: their columns named, and blank rows, totals and footnotes dropped and told."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from formicary._core.errors import InputError
from formicary._files.layout import Layout, Row, is_missing, looks_like_value
from formicary._files.numerals import read_numerals
from formicary._files.subtotals import Subtotals, above_their_blocks, block_headings
from formicary._files.table import Table, counted, distinct_names, quoted

# So many rows are held back from each batch, since they may turn out to be the table's last.
_LAST_ROWS = 100
_SUM = r"(grand |sub)?totals?|sum|summe|gesamt(summe|ergebnis)?|totale|totaal"
_TOTAL = re.compile(rf"({_SUM})\s*:?", re.IGNORECASE)
_MEAN = re.compile(r"(average|avg|mean|mittelwert)\b", re.IGNORECASE)
_FOOTNOTE = re.compile(r"```|[#*©]|(sources?|notes?|quelle)\s*:|\(\d+ rows?", re.IGNORECASE)


def laid_out(batches: Iterable[Table], layout: Layout) -> Iterator[Table]:
    """Name the columns of the rows below the header, and drop the rows and columns that hold no data."""
    header = [*(layout.header or ()), *[""] * layout.width][: layout.width]
    names, held, spare = distinct_names(header), None, []
    subtotals, skipped, is_alone = Subtotals(), _Skipped(), True
    for batch in batches:
        if held is None:
            spare = [
                p for p, cell in enumerate(header) if not cell and not _filled(batch.cells.to_series(p)).any()
            ]
            batch = replace(batch, notes=layout.notes + batch.notes)
            # pandas and R save an index in front, with no name.
            n_unnamed = next((position for position, cell in enumerate(header) if cell), 0)
            index = frozenset(names[p] for p in range(n_unnamed) if p not in spare)
        batch = replace(_named(_without_blank_rows(batch, header, skipped), names, spare), saved_index=index)
        batch = _without_subtotals(batch, subtotals.found_in(batch.cells), skipped)
        if held is not None:
            ready = max(0, held.cells.height - max(0, _LAST_ROWS - batch.cells.height))
            if ready:
                yield _as_declared(
                    replace(held, cells=held.cells[:ready], rows=held.rows[:ready]), layout, names
                )
                held, is_alone = (
                    replace(held, cells=held.cells[ready:], rows=held.rows[ready:], notes=()),
                    False,
                )
            batch = joined([held, batch])
        held = batch
    if held is not None:
        held = _without_footer(held)
        if is_alone:
            held = skipped.without(held, above_their_blocks(held.cells), "subtotals")
        yield _as_declared(replace(held, notes=held.notes + skipped.notes()), layout, names)


class _Skipped:
    """For each sort of row that is left out, how many there were and the number of the first."""

    def __init__(self) -> None:
        self._counts, self._firsts = Counter[str](), dict[str, int]()

    def without(self, batch: Table, places: np.ndarray, sort: str) -> Table:
        if not len(places):
            return batch
        self._counts[sort] += len(places)
        self._firsts.setdefault(sort, batch.rows[places[0]])
        keep = np.ones(len(batch.rows), dtype=bool)
        keep[places] = False
        return replace(batch, cells=batch.cells.filter(keep), rows=batch.rows[keep])

    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"Skipped {counted(count, 'row')} of {sort}, {'first ' * (count > 1)}in row {self._firsts[sort]}."
            for sort, count in self._counts.items()
        )


def _without_subtotals(batch: Table, places: np.ndarray, skipped: _Skipped) -> Table:
    if not len(places):
        return batch
    headings = batch.rows[block_headings(batch.cells, places)]
    batch = skipped.without(batch, places, "subtotals")
    return skipped.without(batch, batch.rows.searchsorted(headings), "headings above blocks")


def _as_declared(batch: Table, layout: Layout, names: list[str]) -> Table:
    """Add what further headings say of the columns."""
    labels = {
        n: " ".join(label.split()) for n, label in zip(names, layout.declared.labels, strict=False) if label
    }
    describing = {names[place]: reason for place, reason in layout.declared.describing if place < len(names)}
    cells = batch.cells.with_columns(
        batch.column(name).replace(["", "?"], None).cast(pl.Categorical).alias(name)
        for place, name in enumerate(names)
        if place in layout.declared.categories and name in batch.cells
    )
    return replace(batch, cells=cells, labels=labels, describing=describing)


def joined(batches: Sequence[Table]) -> Table:
    """Put batches of one table end to end."""
    if len(batches) == 1:
        return batches[0]
    return replace(
        batches[0],
        cells=pl.concat([batch.cells for batch in batches], rechunk=False),
        rows=np.concatenate([batch.rows for batch in batches]),
        notes=tuple(note for batch in batches for note in batch.notes),
    )


def _filled(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars().str.len_bytes() > 0).fill_null(False)


def _without_blank_rows(batch: Table, header: Row, skipped: _Skipped) -> Table:
    """Drop blank rows, comments, and the header where joined files repeat it. A lone "" is a record."""
    first = batch.cells.to_series(0).str.strip_chars(" \t\ufeff\xa0").fill_null("")
    is_comment = first.str.starts_with("# ")
    if len(header) == 1 and not any(map(looks_like_value, first.filter(~is_comment).head(3))):
        is_comment &= False  # In a lone column of texts, it is a text.
    is_blank = first == ""
    if len(header) == 1:
        is_blank &= batch.cells.to_series(0).ne_missing("")
    suspects = (is_blank | ((first == header[0]) & (first != "")) | is_comment).arg_true()
    if suspects.is_empty():
        return batch
    columns = [column.str.strip_chars().fill_null("") for column in batch.cells[suspects]]
    empty = np.all([(column == "").to_numpy() for column in columns[1:]], axis=0)
    repeats = np.all(
        [(c == cell).to_numpy() for c, cell in zip(columns[1:], header[1:], strict=True)], axis=0
    )
    is_name = (first[suspects] == header[0]).to_numpy()
    is_value = is_name & bool(header[0])
    numbers, is_remark = batch.rows[suspects.to_numpy()], is_comment[suspects].to_numpy()
    for sort, is_sort in (
        ("blank cells", empty & ~is_value & ~is_remark),
        ("comments", empty & ~is_value & is_remark),
        ("repeated headings", repeats & is_name),
    ):
        batch = skipped.without(batch, np.flatnonzero(np.isin(batch.rows, numbers[is_sort])), sort)
    return batch


def _named(batch: Table, names: list[str], spare: list[int]) -> Table:
    for position in spare:
        if (filled := _filled(batch.cells.to_series(position))).any():
            row = batch.rows[filled.arg_true()[0]]
            raise InputError(
                f"Row {row} of {batch.name} has a value in column {position + 1}, which has no name."
            )
    dropped = set(spare)
    columns = [column.alias(names[p]) for p, column in enumerate(batch.cells) if p not in dropped]
    return replace(batch, cells=pl.DataFrame(columns))


def _without_footer(batch: Table) -> Table:
    end, notes = batch.cells.height, list(batch.notes)
    last = max(1, end - 20)
    breaks = np.flatnonzero(np.diff(batch.rows[last - 1 :]) > 1)
    detached = last + breaks[0] if len(breaks) else end
    while end > last:
        cells = [(cell or "").strip() for cell in batch.cells.row(end - 1)]
        position, label = next(((p, cell) for p, cell in enumerate(cells) if cell), (0, ""))
        column = batch.cells.to_series(position).alias("")
        alone = sum(map(bool, cells)) == 1 and not looks_like_value(label) and not is_missing(label)
        is_note = alone and (_FOOTNOTE.match(label) or (end > detached and len(cells) > 1))
        is_total = _TOTAL.fullmatch(label) and (column == column[end - 1]).sum() == 1
        if not (is_note or is_total or _sums_the_rest(batch.cells.head(end), cells)):
            break
        end -= 1
        notes.append(f"Row {batch.rows[end]}, {quoted(label)}, is a total or a footnote, and was skipped.")
    return replace(batch, cells=batch.cells.head(end), rows=batch.rows[:end], notes=tuple(notes))


def _sums_the_rest(cells: pl.DataFrame, last: Row) -> bool:
    """Whether a last row holds the sums or the means of the rows above. "Average" may also be a grade."""
    is_mean = any(map(_MEAN.match, last[:20]))
    labeled = is_mean or any(re.match(rf"({_SUM})\b", cell, re.IGNORECASE) for cell in last[:20])
    figures = [position for position, cell in enumerate(last) if looks_like_value(cell)][:5]
    if not figures or cells.height < (3 if labeled else 10):
        return False
    # A row of totals may stand between the data and their means.
    end = -2 if is_mean and any(_TOTAL.fullmatch((cell or "").strip()) for cell in cells.row(-2)) else -1
    for position in figures:
        readings = read_numerals(cells.to_series(position).alias("")).by_style.values()
        if not any(_follows_from(values[-1], values[:end], is_mean) for values in readings):
            return False
    return labeled or len(figures) > 1


def _follows_from(figure: float, parts: np.ndarray, is_mean: bool) -> bool:
    parts = parts[np.isfinite(parts)]
    if np.count_nonzero(parts) < 2:
        return False
    with np.errstate(all="ignore"):
        if is_mean:  # It is often rounded.
            return bool(abs(parts.mean() - figure) < 0.1 * parts.std())
        return bool(abs(parts.sum() - figure) < 1e-4 * abs(figure))
