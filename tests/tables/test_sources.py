"""Workbooks, Parquet, arrays and frames give what the same table gives as CSV."""

from datetime import date, datetime

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from formicary._columns.prepared import ColumnOptions, prepare_table
from formicary._core.errors import InputError
from formicary._files.cells import as_text
from formicary._files.reading import read_table
from formicary._files.table import ReadOptions

COLUMNS = {
    "mass": [3.125, 4.375, None, 1.234567890123e-7],
    "seen": [datetime(2024, 1, 2), datetime(2024, 3, 4, 5, 6), None, datetime(2023, 1, 1)],
    "isle": ["a", "b", "a", "b"],
    "fed": [True, False, True, True],
}
RIGHT = {
    "mass": COLUMNS["mass"],
    "seen": ["2024-01-02", "2024-03-04T05:06:00", None, "2023-01-01"],
    "isle": COLUMNS["isle"],
    "fed": ["true", "false", "true", "true"],
}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def as_parquet(path):
    pl.DataFrame(COLUMNS).write_parquet(path)
    return path


ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
SOURCES = {
    "dict": lambda path: COLUMNS,
    "polars": lambda path: pl.DataFrame(COLUMNS),
    "lazy polars": lambda path: pl.LazyFrame(COLUMNS),
    "pandas": lambda path: pd.DataFrame(COLUMNS, index=[9, 7, 5, 3]),
    "nullable pandas": lambda path: pd.DataFrame(COLUMNS).convert_dtypes().astype({"isle": "category"}),
    "parquet": as_parquet,
    "xlsx": lambda path: workbook(path, data=ROWS),
    "xlsx with a title": lambda path: workbook(path, data=[["Survey"], [], *([None, *row] for row in ROWS)]),
    "xlsx with a cover": lambda path: workbook(path, cover=[["Survey"]], data=ROWS),
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_gives_the_same_values(tmp_path, values_of, source):
    assert values_of(prepare_table(SOURCES[source](tmp_path / "any name"))) == RIGHT


def test_a_sheet_is_chosen_by_name_or_number(tmp_path, values_of):
    path = workbook(tmp_path / "book.xlsx", first=ROWS, second=[["x", "y"], [1.5, 9], [2.5, 4]])
    assert "--sheet" in prepare_table(path).notes[0]
    for sheet in ("Second", "2"):
        assert list(values_of(prepare_table(path, ColumnOptions(reading=ReadOptions(sheet=sheet))))) == [
            "x",
            "y",
        ]
    with pytest.raises(InputError, match="'first', 'second'"):
        prepare_table(path, ColumnOptions(reading=ReadOptions(sheet="third")))


def test_stored_numbers_keep_their_point_beside_german_text(tmp_path, values_of):
    path = workbook(tmp_path / "book.xlsx", data=[["x", "y"], [3.125, "1,5"], [4.375, "1.200"]])
    assert values_of(prepare_table(path)) == {"x": [3.125, 4.375], "y": [1.5, 1200]}


def test_npy(tmp_path, values_of):
    np.save(tmp_path / "rows.npy", np.array([[1.5, 4], [np.nan, 2], [3, 9]], dtype=">f4"))
    assert values_of(prepare_table(tmp_path / "rows.npy")) == {
        "column_1": [1.5, None, 3],
        "column_2": [4, 2, 9],
    }


def test_npy_with_pickled_objects_is_refused(tmp_path):
    np.save(tmp_path / "rows.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="Python objects"):
        prepare_table(tmp_path / "rows.npy")


@pytest.mark.parametrize("long", [2**62 + 1, 2**64 - 1, -(2**62) - 1, 10**30 + 1])
def test_long_ids_beside_a_gap_are_whole(long):
    for gap in (None, np.nan, pd.NA):
        cells = [long, gap, 7]
        for source in (pd.DataFrame({"v": cells}, dtype=object), {"v": cells}, [[each] for each in cells]):
            column = read_table(source).cells.to_series()
            assert (column.dtype.is_numeric(), column.to_list()) == (True, [long, None, 7])


def test_sparks_times_may_lie_in_any_year(tmp_path):
    times = [datetime(9999, 12, 31, 23, 59, 59, 999_999), None, datetime(1, 1, 1)]
    table = pa.table({"until": times, "all": [times] * 3, "n": [1, 2, 3]})
    for store_schema in (False, True):
        pq.write_table(table, tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=store_schema)
        assert read_table(tmp_path / "t").cells.to_dict(as_series=False) == table.to_pydict()


@pytest.mark.parametrize("dtype", ["date32[pyarrow]", "date64[pyarrow]"])
def test_arrow_dates_in_pandas(dtype):
    days = [date(2020, 1, 2), None, date(9999, 12, 31)]
    column = read_table(pd.DataFrame({"day": pd.Series(days, dtype=dtype)})).cells["day"]
    assert column.cast(pl.Date).to_list() == days


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_infinite_dates_are_kept(kind):
    table = read_table(duckdb.sql(f"select unnest(['infinity', '2020-01-02', '-infinity'])::{kind} as day"))
    assert as_text(table.column("day"))[::2].to_list() == ["infinity", "-infinity"]


class Endless:
    """As an AnnData is: each of its items is another of its kind."""

    def __len__(self):
        return 2

    def __getitem__(self, index):
        raise AssertionError("It was taken apart.")

    def to_df(self):
        pass


@pytest.mark.parametrize("source", [Endless(), [Endless()], {"x": Endless()}])
def test_what_is_no_table_is_refused_by_its_type(source):
    with pytest.raises(InputError, match=r"of type Endless\. Give its \.to_df\(\)"):
        read_table(source)
