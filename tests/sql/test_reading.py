"""A query as the source of a table."""

import socket
import sys
import traceback
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

from formicary._core.errors import InputError
from formicary._files import databases, limits
from formicary._files.reading import read_batches, read_table
from formicary._files.table import ReadOptions


def read(source, query=None):
    return read_table(source, ReadOptions(query=query))


def test_a_query_gives_its_rows(database, points):
    database.put("points", points)
    table = read(database.source, "SELECT *, x AS again FROM points WHERE id >= 20 ORDER BY id -- all;\n;")
    assert table.cells.equals(points[20:].with_columns(again="x"))


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_types_are_kept(engine, request):
    (database := request.getfixturevalue(engine)).run("CREATE TYPE size AS ENUM ('S', 'L')")
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    expected = {
        "9007199254740993": 9007199254740993,
        "CAST(1.25 AS DECIMAL(9, 3))": Decimal("1.250"),
        "'007'": "007",
        "TRUE": True,
        "DATE '2024-02-29'": date(2024, 2, 29),
        "TIMESTAMP '2024-02-29 10:30:00'": datetime(2024, 2, 29, 10, 30),
        "INTERVAL '90 minutes'": timedelta(minutes=90),
        f"CAST('{key}' AS UUID)": key,
        "ARRAY[1, 2]": [1, 2],
        "CAST('L' AS size)": "L",
        "CAST(NULL AS INTEGER)": None,
    }
    assert read(database.source, f"SELECT {', '.join(expected)}").cells.row(0) == tuple(expected.values())


def test_a_column_of_sqlite_gets_the_type_that_holds_all_its_cells(sqlite, monkeypatch):
    monkeypatch.setattr(databases, "_FETCHED_ROWS", 2)
    sqlite.run("CREATE TABLE t (late, both_numbers, texts)")
    sqlite.run("INSERT INTO t VALUES (NULL, 1, 1.125), (NULL, 2, 'n/a'), (3, 2.5, 7)")
    table = read(sqlite.source, "SELECT * FROM t")
    assert table.cells.dtypes == [pl.Int64, pl.Float64, pl.String]
    assert table.cells.rows() == [(None, 1, "1.125"), (None, 2, "n/a"), (3, 2.5, "7")]
    assert table.stored_numbers == {"texts"}


def test_batches_have_one_schema(postgres, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CELLS", 10)
    query = "SELECT round(1.5, n / 20), repeat('x', 600000) FROM generate_series(1, 40) AS n"
    batches = list(read_batches(postgres.source, ReadOptions(query=query)))
    assert len(batches) > 1
    assert pl.concat(each.cells for each in batches)["round"][[0, -1]].to_list() == ["2", "1.50"]
    assert batches[-1].rows[-1] == 40


def test_no_query_gets_the_tables(database, points):
    database.put("All orders", points)
    database.run('CREATE VIEW recent AS SELECT * FROM "All orders"')
    with pytest.raises(InputError, match=r"""tables 'All orders', 'recent'. .*FROM "All orders"'"""):
        read(database.source)


def test_a_bad_query_gets_the_reason(database, points):
    database.put("points", points)
    with pytest.raises(InputError, match=r"^Cannot query [^\n]*(?i:column)[^\n]*prise[^\n]*$"):
        read(database.source, "SELECT prise FROM points")
    with pytest.raises(InputError, match="no rows"):
        read(database.source, "SELECT * FROM points WHERE id < 0")


def test_a_failure_among_the_rows_gets_the_reason(postgres):
    with pytest.raises(InputError, match=r"^Cannot query \S+: division by zero\.$"):
        read(postgres.source, "SELECT 1 / (5 - n) FROM generate_series(1, 9) AS n")


def test_nothing_is_written(database, points, tmp_path):
    database.put("points", points)
    copy = tmp_path / "copy"
    for query in (
        "DELETE FROM points RETURNING id",
        "DROP TABLE points",
        "SELECT 1; COMMIT; DELETE FROM points",
        f"COPY points TO '{copy}'",
        f"VACUUM INTO '{copy}'",
    ):
        with pytest.raises(InputError, match="Cannot query"):
            read(database.source, query)
    assert database.run("SELECT * FROM points").height == 120
    assert not copy.exists()


def test_a_function_cannot_write_either(postgres):
    postgres.run("CREATE SEQUENCE numbers")
    with pytest.raises(InputError, match="read-only"):
        read(postgres.source, "SELECT nextval('numbers')")


def test_only_a_database_takes_a_query(points, tmp_path):
    points.write_csv(tmp_path / "a.csv")
    points.write_parquet(tmp_path / "a.parquet")
    for source in (points, tmp_path / "a.csv", tmp_path / "a.parquet"):
        with pytest.raises(InputError, match="query is for a SQLite"):
            read(source, "SELECT 1")


def test_a_damaged_file_gets_the_reason(sqlite, duck, points):
    for database in (sqlite, duck):
        database.put("points", points)
        Path(database.source).write_bytes(Path(database.source).read_bytes()[:200])
        with pytest.raises(InputError, match="Cannot query"):
            read(database.source, "SELECT * FROM points")


def test_a_missing_driver_names_the_extra(duck, points, monkeypatch):
    duck.put("points", points)
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match=r"\.\[sql\]"):
        read(duck.source, "SELECT 1")


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("postgresql://ann:SECRET@{host}/postgres", "password authentication failed"),
        ("postgresql+psycopg://{host}/postgres?user=ann&password=SECRET", "password authentication failed"),
        ("postgres://ann:SECRET@{closed}/postgres", "Connection refused"),
        ("postgresql://ann:a@SECRET@{host}/postgres", "%40"),
        ("postgresql://ann:a/SECRET@{host}/postgres", "%2F"),
        ("postgresql://ann:SECRET%zz@{host}/postgres", "%25"),
        ("postgresql://{host}/postgres?password=a&SECRET=b", "%26"),
        ("postgresql://{host}/postgres?password=a&SECRET", "%26"),
        ("host=127.0.0.1 password=SECRET", "postgresql://USER"),
    ],
)
def test_no_error_holds_the_password(server, address, reason):
    secret = "Hunter2"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        places = {
            "host": server.split("@")[1].split("/")[0],
            "closed": f"127.0.0.1:{unused.getsockname()[1]}",
        }
        with pytest.raises(InputError, match=reason) as caught:
            read(address.format(**places).replace("SECRET", secret), "SELECT 1")
    assert secret not in "".join(traceback.format_exception(caught.value))
