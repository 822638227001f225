"""Rows written as CSV that is safe to open in a spreadsheet, or as Parquet."""

import gzip
import io
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

import polars as pl

from formicary._core.errors import InputError
from formicary._core.places import Place
from formicary._files.cells import as_text, endless_dates, is_opaque
from formicary._files.numerals import bare_numbers

_FORMULA = r"^\s*[-=+@\uff1d\uff0b\uff0d\uff20]|^[\t\r]"
_HARMLESS = r"^\s*(?:[-+]\p{Sc}? ?[\d.,'\s]+(?:[eE][-+]?\d+)?\s?[%\p{Sc}]?|-+|[-+](?i:inf|nan))\s*$"


def writer_for(path: Place) -> Callable[[Iterable[pl.DataFrame], Path], None]:
    """Choose the format by the end of a file's name."""
    name = path.name.lower()
    if name.endswith((".xlsx", ".xls", ".ods", ".json", ".npy", ".zip", ".formicary")):
        raise InputError(f"Cannot write {path.suffix} files. Name a .csv, .tsv, .csv.gz or .parquet file.")
    if name.endswith((".parquet", ".pq")):
        return write_parquet
    return partial(write_csv, separator="\t" if name.endswith((".tsv", ".tsv.gz")) else ",")


def write_csv(
    frames: Iterable[pl.DataFrame], path: Path, separator: str = ",", numbers: Container[str] = ()
) -> None:
    """Write batches as one UTF-8 file, which is packed if its name ends in .gz."""
    with path.open("wb") as file:
        if path.suffix.lower() != ".gz":
            return stream_csv(frames, file, separator, numbers)
        with gzip.GzipFile("", "wb", 4, file, mtime=0) as packed:
            stream_csv(frames, cast(IO[bytes], packed), separator, numbers)


def stream_csv(
    frames: Iterable[pl.DataFrame], file: IO[bytes], separator: str = ",", numbers: Container[str] = ()
) -> None:
    """Write the header and the rows. Text that a spreadsheet would run gets a leading apostrophe.

    The columns named in `numbers` are known to hold nothing else.
    """
    for position, frame in enumerate(frames):
        if position == 0:
            header = pl.DataFrame([_inert(pl.Series(frame.columns))]).transpose()
            file.write(header.write_csv(include_header=False, separator=separator).encode())
        columns = (each if each.name in numbers else _inert(each.alias("")) for each in frame)
        cells = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)])
        for part in cells.iter_slices(max(1000, 2**20 // cells.width)):
            buffer = io.BytesIO()  # Given the file, polars would write past its gzip layer.
            part.write_csv(buffer, include_header=False, separator=separator)
            file.write(buffer.getbuffer())
    file.flush()


def write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Write batches as one file, through parts on disk."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".parts", suffix=".partial") as folder:
        parts = []
        for position, frame in enumerate(frames):
            parts.append(Path(folder, f"{position}.parquet"))
            with as_os_error():
                frame.write_parquet(parts[-1], compression="lz4")
        with as_os_error():
            pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(path)


@contextmanager
def as_os_error() -> Iterator[None]:
    """polars reports a full disk as an error of its own."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error).rpartition("IO error: ")[2]) from error


def as_it_was(cells: pl.DataFrame) -> pl.DataFrame:
    """Take the guarding apostrophes off the text and the header of a CSV file that was written here."""

    def bare(column: pl.Series) -> pl.Series:
        marked = column.str.starts_with("'").arg_true()
        texts = column[marked].str.slice(1)
        guarded = _inert(texts) != texts
        return column.clone().scatter(marked.filter(guarded), texts.filter(guarded))

    names = bare(pl.Series(cells.columns))
    columns = (bare(each.alias("")) if each.dtype == pl.String else each for each in cells)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def _inert(column: pl.Series) -> pl.Series:
    if (
        is_opaque(column)
        or column.dtype in (pl.Categorical, pl.Enum, pl.Duration)
        or len(endless_dates(column))
    ):
        column = as_text(column)
    # Half of a column of numbers may start with a minus, and parsing takes half the time of the patterns.
    if column.dtype != pl.String or bare_numbers(column) is not None:
        return column
    suspects = column.str.contains(_FORMULA).arg_true()
    cells = column[suspects]
    runs = ~cells.str.contains(_HARMLESS)
    return column.clone().scatter(suspects.filter(runs), "'" + cells.filter(runs)) if runs.any() else column
