"""Where workers leave their labelled pieces, to be joined in order: a hidden folder beside the output."""

import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from formicary._core.buckets import REQUESTS, Address
from formicary._core.errors import InputError
from formicary._core.files import naming
from formicary._core.places import Place, lies_in, place_of
from formicary._core.threads import in_threads
from formicary._parts.table import Parts
from formicary._tasks.workers import Workers


@contextmanager
def staging_for(parts: Parts, workers: Workers, out: Place) -> Iterator[Place]:
    """Yield a place on the storage of `out`, which need not exist yet, and remove it afterwards."""
    if parts.files and lies_in(out, place_of(parts.name)) and any(lies_in(file, out) for file in parts.files):
        raise InputError(f"The results in {out} would lie among the parts. Write somewhere else.")
    name = f".labels.{secrets.token_hex(4)}.partial"
    folder: Place = out / name
    if isinstance(out, Path):
        folder = next(path for path in (out.absolute(), *out.absolute().parents) if path.is_dir()) / name
        # The pieces are no more open than the labels that they will replace.
        mode = min((path.stat().st_mode & 0o044 for path in out.glob("labels.*")), default=0o044)
        folder.mkdir(0o700 | mode | mode >> 1 | mode >> 2)
    try:
        workers.check_access(folder, writing=True)
        yield folder
    finally:
        _remove(folder)


def stage_piece(frame: pl.DataFrame, folder: Place, start: int) -> None:
    """A task may be killed halfway, or run twice at once: only a whole file gets the piece's name."""
    piece, data = folder / f"{start}.parquet", io.BytesIO()
    frame.write_parquet(data, compression="lz4", row_group_size=2**16)
    try:
        if isinstance(piece, Address):
            return piece.write_bytes(data.getvalue())
        draft = piece.with_suffix(f".{secrets.token_hex(4)}.draft")
        draft.write_bytes(data.getbuffer())
        os.replace(draft, piece)
    except OSError as error:
        raise naming(error, piece) from error


def staged_rows(parts: Parts, folder: Place) -> pl.LazyFrame:
    """Return the pieces in order, to be streamed. From a bucket they are fetched one at a time."""
    pieces: list[Any] = [folder / f"{span.start}.parquet" for span in parts.spans]
    if isinstance(folder, Path):
        return pl.scan_parquet(pieces, glob=False, hive_partitioning=False)

    def frames(*_: Any) -> Iterator[pl.DataFrame]:
        for piece in pieces:
            with piece.open() as file:
                yield pl.read_parquet(file.read())

    return register_io_source(frames, schema=next(frames()).schema)


def _remove(folder: Place) -> None:
    if isinstance(folder, Address):
        with suppress(InputError, OSError):
            list(in_threads(Address.unlink, folder.below(), REQUESTS))
        return
    with suppress(OSError):  # Under another name, a task that is still running cannot add to it.
        folder = folder.rename(folder.with_suffix(".ended.partial"))
    shutil.rmtree(folder, ignore_errors=True)
