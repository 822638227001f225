"""Three real databases behind one small interface. PostgreSQL is started on loopback, once."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from adbc_driver_postgresql import dbapi

from formicary._cli.app import run


def _programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    assert found, "PostgreSQL is not installed"
    return Path(found).parent


@pytest.fixture(scope="session")
def server():
    """The address of a new server, with its password."""
    programs, password = _programs(), secrets.token_hex(8)
    # It refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(password)

        def call(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call(
            "initdb",
            "-U",
            "ann",
            "--pwfile=password",
            "--auth=password",
            "--no-sync",
            "--no-locale",
            "-E",
            "UTF8",
        )
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off -c timezone=Asia/Tokyo"
        call("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
        try:
            yield f"postgresql://ann:{password}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


class SQLite:
    dialect = "sqlite"

    def __init__(self, source):
        self.source = source

    def put(self, name, rows):
        rows = rows.with_columns(pl.selectors.temporal().cast(pl.String))
        self.run(f"CREATE TABLE {_quoted(name)} ({', '.join(map(_quoted, rows.columns))})")
        with closing(sqlite3.connect(self.source)) as database, database:
            database.executemany(
                f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * rows.width)})", rows.rows()
            )

    def run(self, sql):
        with closing(sqlite3.connect(self.source)) as database, database:
            cursor = database.execute(sql)
            names = [each[0] for each in cursor.description or ()]
            return pl.DataFrame(cursor.fetchall(), names, orient="row", infer_schema_length=None)


class DuckDB(SQLite):
    dialect = "duckdb"

    def put(self, name, rows):
        with duckdb.connect(self.source) as database:
            database.register("given", rows.to_arrow())
            database.execute(f"CREATE TABLE {_quoted(name)} AS SELECT * FROM given")

    def run(self, sql):
        with duckdb.connect(self.source) as database:
            return pl.DataFrame(pa.table(rows)) if (rows := database.sql(sql)) is not None else None


class Postgres(SQLite):
    dialect = "postgres"

    def put(self, name, rows):
        with dbapi.connect(self.source, autocommit=True) as server, server.cursor() as cursor:
            cursor.adbc_ingest(name, rows.to_arrow(compat_level=pl.CompatLevel.oldest()))

    def run(self, sql):
        with dbapi.connect(self.source, autocommit=True) as server, server.cursor() as cursor:
            cursor.execute(sql)
            return pl.DataFrame(cursor.fetch_arrow_table())


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture
def sqlite(tmp_path):
    return SQLite(str(tmp_path / "shop #1.db"))


@pytest.fixture
def duck(tmp_path):
    return DuckDB(str(tmp_path / "shop.duckdb"))


@pytest.fixture
def postgres(server):
    database = Postgres(server)
    database.run("DROP SCHEMA public CASCADE")
    database.run("CREATE SCHEMA public")
    return database


@pytest.fixture(params=["sqlite", "duck", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command in a new folder. Return its status, and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def ran(*arguments):
        with pytest.raises(SystemExit) as ended:
            run(list(arguments))
        return ended.value.code, "".join(capsys.readouterr())

    return ran


@pytest.fixture(scope="session")
def points():
    """Three clear groups."""
    group = np.arange(120) % 3
    rows = np.array([[0, 0], [14, 0], [7, 13]])[group] + np.random.default_rng(0).normal(size=(120, 2))
    return pl.DataFrame({"id": np.arange(120), "x": rows[:, 0], "y": rows[:, 1]})
