"""A use for the second core while libraries load, which holds the GIL for seconds but leaves polars free."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context

from formicary._core.threads import thread_count
from formicary._files.numerals import read_ahead
from formicary._files.reading import read_table
from formicary._files.table import ReadOptions, Table

# Reading a longer file would outlast the imports, and keep Ctrl-C or the news of a wrong option waiting.
_MOST_BYTES = 2**28


@contextmanager
def reading_early(
    file: str | None, options: ReadOptions, n_jobs: int | None
) -> Iterator[Callable[[], Table] | None]:
    """Start to read a plain text file, which imports nothing, and yield what waits for it; or else None."""
    is_plain = file and file.lower().endswith((".csv", ".tsv", ".txt")) and os.path.isfile(file)
    if not is_plain or os.path.getsize(str(file)) > _MOST_BYTES or thread_count(n_jobs) == 1:
        yield None
        return

    def read() -> Table:
        return read_ahead(read_table(file, options), options.missing, sort=True, n_jobs=n_jobs)

    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(copy_context().run, read).result
