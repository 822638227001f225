"""The rows of one query, from a SQLite or DuckDB file or a PostgreSQL server. Nothing is ever written."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import polars as pl
import pyarrow as pa

from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._core.servers import MALFORMED, libpq_address
from formicary._files import limits
from formicary._files.arrow_files import gathered
from formicary._files.frames import frame_table, from_decimals
from formicary._files.table import ReadOptions, Table, distinct_names, some

_ONE_SELECT = "it must be one SELECT"
_FETCHED_ROWS = 10_000
# Marks a column of SQLite that has numbers among its texts. Their point is surely a decimal point.
_MIXED = {b"mixed": b"yes"}
_OWN_TYPE = b"ADBC:postgresql:typname"
_OWN_TABLES = (
    "SELECT table_schema, table_name, table_schema = current_schema() FROM information_schema.tables "
    "WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 3 DESC, 1, 2"
)


class _Failure(Exception):
    """The database's own reason for giving no rows."""


class _Engine(NamedTuple):
    """`run` takes a path or an address, and a query. It yields at least one batch, or raises `_Failure`.

    `tables` is the query for each table's schema, its name, and whether that name alone finds it.
    """

    run: Callable[[Any, str], Iterator[Any]]
    tables: str


def database_batches(kind: str, where: Any, options: ReadOptions, name: str, whole: bool) -> Iterator[Table]:
    """Yield the rows of the query in the options. Without one, the error lists the tables."""
    engine, query, first = _ENGINES[kind], options.query or options.likely_query, 1
    notes = (
        ()
        if options.query
        else (f"No {option('query')} was given, so the earlier model's was run: {query!r}.",)
    )
    try:
        if not query:
            raise _no_query(pa.Table.from_batches(engine.run(where, engine.tables)), kind, name)
        for rows in gathered(engine.run(where, query.strip().rstrip("; \t\r\n")), name, whole):
            names = distinct_names(rows.column_names)
            stored = frozenset(
                own for own, field in zip(names, rows.schema, strict=True) if _has_stored_numbers(field)
            )
            is_all = whole or (first == 1 and len(rows) * len(names) <= limits.BATCH_CELLS)
            typed = pa.table(list(map(partial(_typed, is_all), rows.schema, rows.columns)), names)
            table = frame_table(typed, name, first)
            yield replace(table, stored_numbers=stored, notes=notes * (first == 1), query=query)
            first += len(rows)
    except _Failure as failure:
        # The driver's own error is not chained, since it may hold the address.
        raise InputError(f"Cannot query {name}: {' '.join(str(failure).split()).rstrip('.')}.") from None


def _has_stored_numbers(field: Any) -> bool:
    return field.metadata == _MIXED or (field.metadata or {}).get(_OWN_TYPE) == b"numeric"


def _no_query(tables: Any, kind: str, name: str) -> InputError:
    rows = zip(*(column.to_pylist() for column in tables.columns), strict=True)
    paths = [[table] if is_near else [schema, table] for schema, table, is_near in rows]
    if not paths:
        return InputError(f"{name} is a {kind} database with no tables.")
    first = ".".join(
        part if part.isidentifier() and part.islower() else '"{}"'.format(part.replace('"', '""'))
        for part in paths[0]
    )
    return InputError(
        f"{name} is a {kind} database, with the tables {some(['.'.join(path) for path in paths], 100)}. "
        f"Say which rows to read, as in {option('query', f'SELECT * FROM {first}')}."
    )


def _driver(module: str, kind: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'Reading from {kind} needs an extra. In a clone of formicary, run: pip install ".[sql]"'
        ) from error


def _from_sqlite(path: Path, query: str) -> Iterator[Any]:
    """A column has no type of its own there, so all its cells are seen before it gets one."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make files.
            if (cursor := database.execute(query)).description is None:
                raise _Failure(_ONE_SELECT)
            names = [each[0] for each in cursor.description]
            columns: list[list[Any]] = [[] for _ in names]
            while rows := cursor.fetchmany(_FETCHED_ROWS):
                for chunks, cells in zip(columns, zip(*rows, strict=True), strict=True):
                    chunks.append(_array_of(cells))
                limits.check_cells(len(columns[0]) * _FETCHED_ROWS * len(names), "The query's result")
    except sqlite3.Error as error:
        raise _Failure(error) from None
    fields, arrays = zip(*map(_in_one_type, names, columns), strict=True)
    yield pa.record_batch(list(arrays), pa.schema(fields))


def _array_of(cells: tuple[Any, ...]) -> Any:
    """Return an Arrow array, or the cells as they are if no one type holds them."""
    kinds = set(map(type, cells)) - {type(None)}
    return pa.array(cells) if len(kinds) < 2 else cells


def _in_one_type(name: str, chunks: list[Any]) -> tuple[Any, Any]:
    """Integers beside floats become floats, and anything beside text becomes text."""
    types = {getattr(chunk, "type", "several") for chunk in chunks} - {pa.null()}
    if len(types) < 2 and "several" not in types:
        dtype = types.pop() if types else pa.null()
        return pa.field(name, dtype), pa.chunked_array(
            [each.cast(dtype) for each in chunks], dtype
        ).combine_chunks()
    cells = [cell for chunk in chunks for cell in (chunk if isinstance(chunk, tuple) else chunk.to_pylist())]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float}:
        return pa.field(name, pa.float64()), pa.array(
            [cell if cell is None else float(cell) for cell in cells]
        )
    texts = pa.array([cell if cell is None else str(cell) for cell in cells], pa.large_string())
    return pa.field(name, texts.type, metadata=_MIXED if float in kinds else None), texts


def _from_duckdb(path: Path, query: str) -> Iterator[Any]:
    duckdb = _driver("duckdb", "DuckDB")
    try:
        with duckdb.connect(str(path.absolute()), read_only=True) as database:
            # Even so, COPY and EXPORT could write other files.
            if [each.type for each in database.extract_statements(query)] != [duckdb.StatementType.SELECT]:
                raise _Failure(_ONE_SELECT)
            yield from _with_schema(pa.RecordBatchReader.from_stream(database.sql(query)))
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise _Failure(str(error).partition("\n\nLINE")[0]) from None


def _from_postgres(address: str, query: str) -> Iterator[Any]:
    driver = _driver("adbc_driver_postgresql.dbapi", "PostgreSQL")
    try:
        with driver.connect(libpq_address(address)) as server, server.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            # As a subquery, it can be nothing but one SELECT.
            cursor.execute(f"SELECT * FROM (\n{query}\n) AS query")
            yield from _with_schema(cursor.fetch_record_batch())
    except (driver.Error, pa.ArrowException, OSError) as error:
        if "URI" in str(error):  # It would quote a part of the address.
            raise InputError(MALFORMED) from None
        reason = str(error).rpartition("ERROR:")[2].rpartition("Failed to connect:")[2]
        raise _Failure(reason.partition("\nLINE")[0].partition("\nQuery was")[0]) from None


def _with_schema(reader: Any) -> Iterator[Any]:
    """A result of no rows still has its columns."""
    return chain([pa.RecordBatch.from_pylist([], reader.schema)], reader)


def _typed(is_all: bool, field: Any, column: Any) -> Any:
    """PostgreSQL's driver hands over decimals as text, and a UUID as its bytes.

    Only all the rows together show how many places the decimals need. In several batches they stay text.
    """
    about = field.metadata or {}
    is_uuid = getattr(field.type, "extension_name", None) == "arrow.uuid" or b"arrow.uuid" in about.values()
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if is_uuid:
        return pa.array([cell and str(UUID(bytes=cell)) for cell in column.to_pylist()], pa.string())
    if about.get(_OWN_TYPE) == b"numeric" and is_all and pa.types.is_string(column.type):
        cells = [None if cell in (None, "nan") else Decimal(cell) for cell in column.to_pylist()]
        return from_decimals(cells).to_arrow(compat_level=pl.CompatLevel.oldest())
    return column


_ENGINES = {
    "SQLite": _Engine(
        _from_sqlite,
        "SELECT 'main', name, 1 FROM sqlite_master "
        "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name",
    ),
    "DuckDB": _Engine(_from_duckdb, _OWN_TABLES),
    "PostgreSQL": _Engine(_from_postgres, _OWN_TABLES),
}
