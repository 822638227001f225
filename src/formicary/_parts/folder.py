"""A folder of Parquet files as one table, cut into pieces of equal length whatever the files' lengths."""

import bisect
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from formicary._core.buckets import REQUESTS, Address
from formicary._core.errors import InputError
from formicary._core.places import Given, Place, name_of, place_of
from formicary._core.progress import track
from formicary._core.threads import blocks, in_threads
from formicary._files import limits
from formicary._files.excerpts import excerpt
from formicary._files.parquet import blank_columns, reading_parquet, saved_index, scan_parquet
from formicary._files.table import Table, distinct_names
from formicary._parts.listing import Keys, listed_parts
from formicary._parts.schemas import Schema, common_schema
from formicary._parts.table import PIECE_BYTES, Parts, bytes_per_row, part_cells, piece_table
from formicary._tasks.workers import Piece

# A table of middling length is cut into this many pieces, so that it too is spread over the workers.
_PIECES, _SHORTEST_PIECE = 32, 50_000


class _File(NamedTuple):
    """`keys` are the columns that its folders' names hold."""

    place: Place
    keys: Keys

    def scan(self, path: Path) -> pl.LazyFrame:
        scan = scan_parquet(path)
        own = scan.collect_schema()
        return scan.with_columns(
            pl.lit(value).alias(key) for key, value in self.keys.items() if key not in own
        )

    def read(self, rows: range) -> pl.DataFrame:
        with _opened(self.place, rows) as path:
            return self.scan(path).slice(rows.start, len(rows)).collect()


class _Footer(NamedTuple):
    """What a file says of itself. Its `blank` columns have no value, and so say nothing of their type."""

    height: int
    schema: Schema
    blank: frozenset[str]
    saved_index: frozenset[str]


def folder_parts(source: Given) -> Parts:
    """Find the parts in a folder, or take one Parquet file, and check that they make one table."""
    name, root = name_of(source), place_of(source).absolute()
    with _finding(root):
        listed, notes = listed_parts(root, name)
    files = list(itertools.starmap(_File, listed.items()))
    read = in_threads(_footer, files, REQUESTS if isinstance(root, Address) else 1)
    footers = list(track(read, "Opening the parts", len(files)))
    files, footers = (
        list(itertools.compress(files, (f.height for f in footers))),
        [f for f in footers if f.height],
    )
    if not files:
        raise InputError(f"There are no rows of data in {name}.")
    index = frozenset().union(*(footer.saved_index for footer in footers))
    schema = _schema(files, footers, index)
    heights = [footer.height for footer in footers]
    bounds = list(itertools.accumulate(heights, initial=0))
    row_bytes = bytes_per_row(files[heights.index(max(heights))].read(range(1000)))
    length = min(max(1, PIECE_BYTES // row_bytes), max(_SHORTEST_PIECE, -(-bounds[-1] // _PIECES)))
    spans = blocks(bounds[-1], length)
    pieces = [Piece(partial(_load, name, schema, index, s, list(_runs(s, files, bounds)))) for s in spans]
    origins = {start: str(file.place) for start, file in zip(bounds, files, strict=False)}
    return Parts(name, schema, spans, pieces, row_bytes, [file.place for file in files], origins, notes)


def _footer(file: _File) -> _Footer:
    with _opened(file.place) as path:
        scan = file.scan(path)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
        limits.check_columns(len(schema), str(file.place))
        names = dict(zip(schema, distinct_names(schema), strict=True))
        blank = frozenset(names[each] for each in blank_columns(path) if each in names)
        tidy = {names[each]: schema[each] for each in schema}
        if pl.Struct in tidy.values():
            tidy = part_cells(pl.DataFrame(schema=tidy)).schema
        return _Footer(height, tidy, blank, saved_index(path))


def _schema(files: list[_File], footers: list[_Footer], index: frozenset[str]) -> Schema:
    """pandas saves an index only where it is not a plain count, so some parts may lack it."""
    shown = {
        str(file.place): {**footer.schema, **dict.fromkeys(footer.blank, pl.Null)}
        for file, footer in zip(files, footers, strict=True)
    }
    common = common_schema(shown, index).items()
    return {name: footers[0].schema.get(name, dtype) if dtype == pl.Null else dtype for name, dtype in common}


def _runs(span: slice, files: list[_File], bounds: list[int]) -> Iterator[tuple[_File, range]]:
    """Yield each file that holds rows of the span, and their positions in it."""
    for at in range(bisect.bisect_right(bounds, span.start) - 1, bisect.bisect_left(bounds, span.stop)):
        yield files[at], range(max(0, span.start - bounds[at]), min(span.stop, bounds[at + 1]) - bounds[at])


def _load(
    name: str, schema: Schema, index: frozenset[str], span: slice, runs: list[tuple[_File, range]]
) -> Table:
    frames = (file.read(rows) for file, rows in runs)
    table = piece_table(name, schema, span, [str(file.place) for file, _ in runs], *frames)
    starts = itertools.accumulate((len(rows) for _, rows in runs), initial=span.start)
    origins = {at - rows.start: str(file.place) for at, (file, rows) in zip(starts, runs, strict=False)}
    return replace(table, saved_index=index, origins=origins)


@contextmanager
def _opened(file: Place, rows: range = range(0)) -> Iterator[Path]:
    with _finding(file), reading_parquet(str(file)), excerpt(file, rows) as path:
        yield path


@contextmanager
def _finding(place: Place) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "it is not there" if isinstance(error, FileNotFoundError) else error.strerror or error
        raise InputError(f"Cannot read {error.filename or place}: {reason}.") from error
