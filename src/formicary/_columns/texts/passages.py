"""A column's cells as the distinct texts that are embedded and described."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from formicary._columns.identifiers import named_as_id
from formicary._columns.texts.boilerplate import find_boilerplate, without_boilerplate
from formicary._columns.texts.cleaning import cleaned
from formicary._columns.texts.languages import word_counts
from formicary._columns.values import ValueReader, spread_over
from formicary._columns.words import shortened
from formicary._files.cells import MISSING_WORDS, STAND_INS, as_text, tidied
from formicary._files.table import counted

# The start of a text says what it is about. So many characters are some 1,500 words.
LONGEST = 10_000
# A mail's styles may take far more before its first word.
_LONGEST_CELL = 20 * LONGEST
# Tidying takes these letters of Thai and Lao apart, and dictionaries then miss their words.
_TAKEN_APART = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}


@dataclass(eq=False, slots=True)
class Passage:
    """A distinct text, shared by the rows that have it. Its `vector` is computed once, when first needed."""

    text: str
    place: int
    vector: np.ndarray | None = None


class Passages(NamedTuple):
    """A `Passage` for each row, the hashes of the boilerplate, and in words all that was `left_out`."""

    values: np.ndarray
    boilerplate: frozenset[str]
    left_out: list[str]


def read_passages(reader: ValueReader, name: str, boilerplate: Collection[str] | None = None) -> Passages:
    """Read what the texts say. Their `boilerplate` is found here, unless it is given."""
    cells = as_text(reader.table.column(name)).str.head(_LONGEST_CELL)
    seen = cells.drop_nulls().unique()
    texts, left_out = cleaned(seen)
    if boilerplate is None:
        boilerplate = found = find_boilerplate(texts)
        if found:
            example = shortened(max([*found.values()][:5], key=len), 30)
            left_out.append(f'{counted(len(found), "recurring line")} such as "{example}"')
    texts = tidied(without_boilerplate(texts, boilerplate), MISSING_WORDS | STAND_INS, reader.options.missing)
    values = _by_row(cells, seen, texts.str.replace_many(_TAKEN_APART))
    return Passages(values, frozenset(boilerplate), left_out)


def read_as_they_stand(reader: ValueReader, name: str) -> np.ndarray:
    """Read the texts with nothing left out, for a model that was fitted so."""
    cells = as_text(reader.table.column(name)).str.head(LONGEST)
    seen = cells.drop_nulls().unique()
    return _by_row(cells, seen, tidied(seen, MISSING_WORDS, reader.options.missing))


def _by_row(cells: pl.Series, seen: pl.Series, texts: pl.Series) -> np.ndarray:
    """Places follow the texts' order, so that the rows' order breaks no tie. A missing cell's is 0."""
    texts = texts.fill_null("").str.head(LONGEST)
    distinct = pl.concat([pl.Series([""]), texts]).unique().sort()
    places = cells.replace_strict(seen, distinct.search_sorted(texts), default=0, return_dtype=pl.UInt32)
    return np.array([Passage(text, place) for place, text in enumerate(distinct)])[places.to_numpy()]


def distinct_texts(values: np.ndarray) -> list[Passage]:
    """The passages that are not missing, in the order of their places."""
    return sorted((each for each in set(values) if each.place), key=lambda each: each.place)


def are_sentences(cells: pl.Series) -> bool:
    """Whether there are several cells, with four words or more on average, in any script."""
    return len(cells) > 1 and word_counts(cells).sum() >= 4 * len(cells)


def sampled_cells(reader: ValueReader, name: str, count: int = 2_000) -> pl.Series:
    """The starts of some filled cells, or none if the column's type or name rules out prose."""
    column = reader.table.column(name)
    if column.dtype not in (pl.String, pl.Categorical) or named_as_id(name):
        return pl.Series(dtype=pl.String)
    starts = spread_over(column, count).cast(pl.String).str.head(200)
    return tidied(starts, MISSING_WORDS | STAND_INS).drop_nulls()
