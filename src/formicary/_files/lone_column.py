"""Text files of one column whose cells hold commas or semicolons: sentences, or lists of tags."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np
import polars as pl

from formicary._core.options import option
from formicary._files import limits
from formicary._files.decoding import Text
from formicary._files.layout import looks_like_value
from formicary._files.table import Table, distinct_names

_SENTENCE_END = re.compile(r"[.!?\u2026\u3002\uff01\uff1f]\W*$")
# A word, or two letters of a script that has no spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\s,;|]+")
_BETWEEN_CELLS = re.compile(r'\t|\||   |[,;](?! |$|\d{3}\b)|"[,;]')
_FEWEST_WORDS, _MOST_TAGS, _FEW_LINES = 3, 200, 10


def are_sentences(lines: Sequence[str]) -> bool:
    """Whether a file's first lines are prose, whose commas are punctuation: each has a space after it."""
    n_cut = sum(_BETWEEN_CELLS.search(line.rstrip()) is not None for line in lines)
    if 2 * n_cut > len(lines) or (len(lines) < 2 and not _SENTENCE_END.search("".join(lines))):
        return False
    words = [_WORD.findall(line[:2000]) for line in lines]
    is_named_alone = "," not in lines[0] and any("," in line for line in lines)
    if median(map(len, words)) < _FEWEST_WORDS and not is_named_alone:
        return False
    if np.mean([looks_like_value(word) for each in words for word in each[:50]] or [True]) > 0.25:
        return False
    # A table has as many cells in each line, below short names.
    for separator in ",; ":
        rows = [
            next(csv.reader([line[:2000].strip()], delimiter=separator, skipinitialspace=True))
            for line in lines
        ]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        names = " ".join(next(row for row in rows if len(row) == width))
        is_even = width > 1 and count >= min(0.9 * len(rows), max(2, len(rows) - 2))
        if is_even and len(_WORD.findall(names)) < _FEWEST_WORDS * width and not _SENTENCE_END.search(names):
            return False
    return True


def are_tags(rows: Sequence[Sequence[str]]) -> bool:
    """Whether lines, as a separator cuts them, are sets of words that may come in any place or number."""
    if median(map(len, rows)) > _MOST_TAGS:
        return False
    rows = [[cell.strip() for cell in row] for row in rows]
    cut = [row for row in rows if len(row) > 1]
    if not cut or np.mean([all(row) and len(set(row)) == len(row) for row in cut]) < 0.9:
        return False
    below = {cell for row in rows if row != cut[0] for cell in row}
    has_name = not is_among(rows)
    are_numbers = np.mean([looks_like_value(cell) for row in cut for cell in row[:50]]) > 0.5
    # A few new rows show little. But below a lone name, words that make no even table are tags.
    if len(rows) <= _FEW_LINES and has_name and not are_numbers and " " not in rows[0][0]:
        return len(cut) == 1 or len(set(map(len, rows[1:]))) > 1 or not below.isdisjoint(cut[0])
    if len(cut) < 3 or 2 * sum(cell in below for cell in cut[0]) <= len(cut[0]):
        return False  # It is a header.
    firsts, seconds = ({row[place] for row in cut} for place in (0, 1))
    shared = len(firsts & seconds) / min(len(firsts), len(seconds))
    if Counter(map(len, rows[1:])).most_common(1)[0][1] < 0.8 * (len(rows) - 1):
        return has_name or (not are_numbers and shared >= 0.25)
    return has_name and not are_numbers and shared >= 0.5


def is_among(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first line of tags is one of them, and not their name."""
    return len(rows[0]) > 1 or any(cell.strip() == rows[0][0].strip() for row in rows[1:] for cell in row)


def lacks_name(lines: Sequence[str], name: str) -> bool:
    """Whether the first line of sentences is one of them. In a CSV file, or as a question, it is a name."""
    if re.search(r"(?i)\.[ct]sv(\.\w+)?$", name):
        return False
    first, *others = (line.strip().strip('"') for line in lines)
    if not others:
        return True
    if (cut := [line for line in lines if "," in line]) and all(line[0] == '"' for line in cut):
        return _SENTENCE_END.search(first) is not None and not first.endswith("?")  # It was written as CSV.
    if first.endswith(("?", ":")) and np.mean([line.endswith(first[-1]) for line in others]) < 0.1:
        return False
    fewest = np.quantile([len(_WORD.findall(line)) for line in others], 0.05, method="lower")
    return bool(
        _SENTENCE_END.search(first) or len(_WORD.findall(first)) >= np.clip(fewest, 2, _FEWEST_WORDS + 1)
    )


def line_batches(text: Text, is_asked: bool) -> Iterator[Table]:
    """Yield each line as a cell. It keeps its quotation marks, unless they enclose it as in CSV."""
    advice = f"If the first is a header, give {option('header_row', 1)}."
    note = f"Each line was read as one cell of column_1. {advice}"
    notes: tuple[str, ...] = () if is_asked else (note,)
    first, skipped = 1, False
    for block in text.blocks():
        cells = pl.Series(distinct_names([None])[0], block.split("\n")[:-1], pl.String)
        if len(long := (cells.str.len_chars() > limits.MAX_CELL_LENGTH).arg_true()):
            raise limits.cell_too_long(first + long[0], text.name)
        if '"' in block:
            inside = cells.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"')
            cells = inside.fill_null(cells)
        filled = (cells.str.strip_chars() != "").to_numpy()
        rows = first + np.flatnonzero(filled)
        if len(rows) < len(cells) and not skipped:
            skipped, notes = (
                True,
                (*notes, f"Blank lines, from row {first + filled.argmin()} on, were skipped."),
            )
        yield Table(text.name, cells.filter(filled).to_frame(), rows, notes=notes)
        first, notes = first + len(cells), ()
