"""A Parquet file in a bucket as a local one that holds only the bytes that will be read, and holes elsewhere.

So one reader serves both, and a table has the same types and values wherever it lies.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from formicary._core.buckets import REQUESTS, Address
from formicary._core.places import Place
from formicary._core.threads import in_threads
from formicary._files.arrow import held_type, is_ordered_text

_MAGIC, _USUAL_FOOTER = b"PAR1", 2**16


@contextmanager
def excerpt(place: Place, rows: range = range(0)) -> Iterator[Path]:
    """Yield a path from which `scan_parquet` can read the schema and these rows."""
    if not isinstance(place, Address):
        yield place
        return
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "excerpt")).open("wb") as file:
            _fetch_footer(place, file)
            if (spans := _spans(path, rows)) is None:
                file.seek(0)
                place.download(file)
            else:
                for span, data in zip(
                    spans, in_threads(lambda s: place.read(*s), spans, REQUESTS), strict=True
                ):
                    file.seek(span[0])
                    file.write(data)
        yield path


def _fetch_footer(address: Address, file: IO[bytes]) -> None:
    """A file ends with its footer, the footer's length in four bytes, and the magic word."""
    with address.storage() as s3:
        size = s3.size(str(address))
    tail = address.read(max(0, size - _USUAL_FOOTER), size)
    if tail.endswith(_MAGIC) and len(tail) < (length := int.from_bytes(tail[-8:-4], "little") + 8) <= size:
        tail = address.read(size - length, size)
    file.write(_MAGIC)
    file.seek(size - len(tail))
    file.write(tail)
    file.flush()


def _spans(path: Path, rows: range) -> list[tuple[int, int]] | None:
    """Return where the wanted bytes start and stop. None means all: such types are read from the start."""
    try:
        with pq.ParquetFile(path) as file:
            footer, schema = file.metadata, file.schema_arrow
    except pa.ArrowNotImplementedError:
        return None
    if any(held_type(field.type) != field.type for field in schema):
        return None
    whole = {field.name for field in schema if is_ordered_text(field.type)}
    leaves = [leaf for leaf in range(footer.num_columns) if footer.schema.column(leaf).path in whole]
    spans, first = [], 0
    for group in map(footer.row_group, range(footer.num_row_groups)):
        if max(first, rows.start) < min(first + group.num_rows, rows.stop):
            starts, stops = zip(
                *(_span(group.column(leaf)) for leaf in range(group.num_columns)), strict=True
            )
            spans.append((min(starts), max(stops)))
        elif group.num_rows:
            spans += [_span(group.column(leaf)) for leaf in leaves]
        first += group.num_rows
    return spans


def _span(chunk: Any) -> tuple[int, int]:
    start = min(filter(None, (chunk.dictionary_page_offset, chunk.data_page_offset)))
    return start, start + chunk.total_compressed_size
