"""The way in for every source: a path, an address, "-" for standard input, a frame or an array."""

import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy as shallow_copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from formicary._core.buckets import Address
from formicary._core.errors import InputError
from formicary._core.forks import check_not_forked
from formicary._core.options import option
from formicary._core.places import as_given, is_place, name_of, place_of
from formicary._core.progress import stage
from formicary._core.servers import is_server, server_name
from formicary._files import limits
from formicary._files.arff import arff_batches, is_arff
from formicary._files.decoding import Text
from formicary._files.delimited import delimited_batches
from formicary._files.frames import frame_table, npy_batches
from formicary._files.json_documents import is_json, read_json_document
from formicary._files.json_lines import is_json_lines, json_batches
from formicary._files.nested import with_members
from formicary._files.packed import unpacked
from formicary._files.rows import joined
from formicary._files.sparse import is_libsvm, is_matrix_market, sparse_batches
from formicary._files.statistics import STATISTICS_FORMATS, read_statistics_file
from formicary._files.table import ReadOptions, Table

_START_BYTES = 512
_DATABASES = ("SQLite", "DuckDB", "PostgreSQL")
_MAGIC = {
    "workbook": rb"\xd0\xcf\x11\xe0|PK\x03\x04",
    "Parquet": rb"PAR1.{0,3}[\0-\x08\x0e-\x1f\x7f-\xa0]",
    "Arrow": rb"ARROW1\0\0|\xff{4}",
    "NumPy": rb"\x93NUMPY",
    "SQLite": rb"SQLite format 3\0",
    "DuckDB": rb".{8}DUCK..\0\0",
} | {kind: each.magic for kind, each in STATISTICS_FORMATS.items()}


def read_table(source: Any, options: ReadOptions | None = None) -> Table:
    """Read a whole table, which must have a row and keep within the limits."""
    batches, cells = [], 0
    for batch in read_batches(source, options or ReadOptions(), whole=True):
        cells += len(batch.rows) * len(batch.schema)
        limits.check_cells(cells, batch.name)
        batches.append(batch)
    table = joined(batches)
    if not cells:
        raise InputError(f"There are no rows of data in {table.name}.")
    if not is_place(source):
        return table
    # `replace` would make the cells of an array, and drop a sparse matrix.
    vars(located := shallow_copy(table))["path"] = as_given(source)
    return located


def read_batches(source: Any, options: ReadOptions, whole: bool = False) -> Iterator[Table]:
    """Yield a table in one or more batches. `whole` means that the caller will hold them all."""
    check_not_forked()
    if isinstance(source, Table):
        yield source
    elif is_server(source):
        batches = partial(_binary_batches, "PostgreSQL", source, options, server_name(source), whole)
        yield from with_members(batches, whole)
    elif not is_place(source):
        refuse_query(options, "the table")
        table = frame_table(source)
        yield from with_members(lambda: iter([table]), whole)
    else:
        name = "standard input" if str(source) == "-" else name_of(source)
        try:
            with local_copy(source, name) as path:
                yield from with_members(partial(_file_batches, path, options, name, whole), whole)
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


@contextmanager
def local_copy(source: Any, name: str) -> Iterator[Path]:
    """A pipe or an object is copied to a temporary file, since most formats cannot be read in one pass."""
    path, piped = place_of(source), str(source) == "-"
    if not piped and path.is_dir():
        raise InputError(f"{name} is a folder. Name a file in it.")
    if not piped and not path.exists():
        raise InputError(f"There is no file named {name}.")
    if isinstance(path, Address):
        with _temporary(path.download) as copy:
            yield copy
    elif not piped and path.is_file():
        yield path
    else:
        with (
            open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as pipe,
            _temporary(partial(shutil.copyfileobj, pipe)) as copy,
        ):
            yield copy


@contextmanager
def _temporary(write: Callable[[IO[bytes]], object]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with (copy := Path(folder, "copy")).open("wb") as file:
            write(file)
        yield copy


def _file_batches(path: Path, options: ReadOptions, name: str, whole: bool) -> Iterator[Table]:
    """A file's first bytes tell its format; its name may say anything."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
        if (kind := _binary_kind(start)) and not (kind == "workbook" and _is_archive(path)):
            yield from _binary_batches(kind, path, options, name, whole)
            return
        file.seek(0)
        with unpacked(file, start, name) as stream:
            kind = _binary_kind(stream.read(_START_BYTES))
            stream.seek(0)
            if kind:
                with _temporary(partial(_copy_within_limit, stream, name)) as copy:
                    yield from _binary_batches(kind, copy, options, name, whole)
                return
            size, done = path.stat().st_size, 0
            if whole:
                limits.check_text_bytes(size, name)
            with stage("Reading", size) as advance:
                text = Text.of(stream, name, options.encoding, whole, options.likely_encoding)
                for place, batch in enumerate(_text_batches(text, options)):
                    yield (
                        replace(batch, notes=text.notes + batch.notes) if text.notes and not place else batch
                    )
                    advance(file.tell() - done)
                    done = file.tell()


def _binary_kind(start: bytes) -> str | None:
    return next((kind for kind, magic in _MAGIC.items() if re.match(magic, start, re.DOTALL)), None)


def _is_archive(path: Path) -> bool:
    """Whether a file is a sound zip of plain files. A workbook is a zip too."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def _copy_within_limit(stream: IO[bytes], name: str, copy: IO[bytes]) -> None:
    while block := stream.read(2**22):
        copy.write(block)
        limits.check_unpacked_bytes(copy.tell(), name)


def _binary_batches(kind: str, path: Any, options: ReadOptions, name: str, whole: bool) -> Iterator[Table]:
    """Each reader is imported when it is needed, since its library is slow to load."""
    if kind != "workbook":
        _refuse_sheet(options, name)
    if kind not in _DATABASES:
        refuse_query(options, name)
    if kind in _DATABASES:
        from formicary._files.databases import database_batches

        yield from database_batches(kind, path, options, name, whole)
    elif kind == "workbook":
        from formicary._files.workbooks import read_workbook

        yield read_workbook(path, options, name)
    elif kind == "Parquet":
        from formicary._files.parquet import parquet_batches

        yield from parquet_batches(path, name, whole)
    elif kind == "Arrow":
        from formicary._files.arrow_files import arrow_batches

        yield from arrow_batches(path, name, whole)
    elif kind == "NumPy":
        yield from npy_batches(path, name, whole)
    else:
        yield read_statistics_file(kind, path, options.encoding, name)


def _text_batches(text: Text, options: ReadOptions) -> Iterator[Table]:
    refuse_query(options, text.name)
    start = text.start()
    if is_json(start) and not is_json_lines(start, text.name):
        return iter([read_json_document(text, options.sheet, options.likely_sheet)])
    _refuse_sheet(options, text.name)
    if is_json_lines(start, text.name):
        return json_batches(text)
    if is_arff(start):
        return arff_batches(text)
    if is_matrix_market(start) or (is_libsvm(start) and options.separator is None):
        return sparse_batches(text, start)
    if re.match(r"\s*(<\?xml|<!doctype|<html|<table|%pdf)", start, re.IGNORECASE):
        raise InputError(
            f"{text.name} looks like markup or PDF, not a table. Save it as CSV, xlsx or Parquet."
        )
    return delimited_batches(text, options)


def refuse_query(options: ReadOptions, name: str) -> None:
    if options.query is not None:
        raise InputError(
            f"{option('query')} is for a SQLite or DuckDB file or a PostgreSQL address, and {name} is none."
        )


def _refuse_sheet(options: ReadOptions, name: str) -> None:
    if options.sheet is not None:
        raise InputError(f"{option('sheet')} is for workbooks and JSON documents, and {name} is not one.")
