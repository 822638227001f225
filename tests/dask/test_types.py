"""Parts whose types differ: the user's values reach labels.parquet whole, or the run is refused."""

from datetime import datetime
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from formicary import cluster_table
from formicary._core.errors import InputError
from formicary._parts.folder import folder_parts

LONG = 2**53 + 1
MS, NS = pa.timestamp("ms"), pa.timestamp("ns")
MOMENT = pd.Timestamp("2024-03-01 12:00:00.123456789")


def pair(folder, first, second, rows=1):
    """Two parts, each with `rows` copies of a cell of the given type."""
    (folder := folder / "parts").mkdir()
    for number, (cell, dtype) in enumerate((first, second)):
        x = 20.0 * number + np.linspace(0, 1, rows)
        pq.write_table(pa.table({"x": x, "v": pa.array([cell] * rows, dtype)}), folder / f"{number}.parquet")
    return folder


def cells(folder):
    return pl.concat(piece.load().cells for piece in folder_parts(folder).pieces)


WHOLE = [
    ((datetime(2024, 1, 1), MS), (MOMENT, NS)),
    ((MOMENT, NS), (datetime(2024, 1, 1), MS)),
    ((pd.Timedelta("1s"), pa.duration("s")), (pd.Timedelta("1ns"), pa.duration("ns"))),
    ((LONG, pa.int64()), (None, pa.float64())),
    ((None, pa.float64()), ("word", pa.string())),
    ((None, pa.float64()), (MOMENT, NS)),
    ((True, pa.bool_()), (None, pa.int32())),
    ((2**64 - 1, pa.uint64()), (-LONG, pa.int64())),
    ((2**32 - 1, pa.uint32()), (-1, pa.int8())),
    ((2**24 + 1, pa.int32()), (0.5, pa.float32())),
    ((LONG, pa.int64()), (Decimal("0.25"), pa.decimal128(5, 2))),
    (([1], pa.list_(pa.int32())), ([LONG, None], pa.list_(pa.int64()))),
    (([], pa.list_(pa.null())), (["a"], pa.list_(pa.string()))),
    (([1, 2], pa.list_(pa.int8(), 2)), ([0.5, 1.5], pa.list_(pa.float32()))),
    (({"a": None}, pa.struct({"a": pa.null()})), ({"a": LONG}, pa.struct({"a": pa.int64()}))),
]


@pytest.mark.parametrize(("first", "second"), WHOLE)
def test_every_value_is_kept(tmp_path, first, second):
    cells(pair(tmp_path, first, second)).write_parquet(tmp_path / "joined")
    assert pq.read_table(tmp_path / "joined")["v"].to_pylist() == [first[0], second[0]]


@pytest.mark.parametrize(("first", "second"), [WHOLE[0], WHOLE[3], WHOLE[7]])
def test_pandas_reads_them_from_the_labels(command, tmp_path, first, second):
    pair(tmp_path, first, second, rows=30)
    assert command("cluster parts --method kmeans --clusters 2 --out out").status == 0
    written = pd.read_parquet("out/labels.parquet", dtype_backend="pyarrow")["v"]
    assert pa.array(written).to_pylist() == [first[0]] * 30 + [second[0]] * 30


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        ((LONG, pa.int64()), (1.5, pa.float64()), LONG),
        ((datetime(9999, 12, 31), MS), (MOMENT, NS), "9999-12-31"),
        (([LONG], pa.list_(pa.int64())), ([0.5], pa.list_(pa.float64())), LONG),
        ((Decimal("0.12345678901234567891"), pa.decimal128(21, 20)), (0.5, pa.float64()), "0.1234"),
    ],
)
def test_a_value_that_would_change_is_refused(tmp_path, first, second, value):
    with pytest.raises(InputError, match=rf"'v' is .* in .*0\.parquet.* would change its value .*{value}"):
        cells(pair(tmp_path, first, second))


def test_a_column_with_no_value_anywhere_keeps_its_type(tmp_path):
    assert cells(pair(tmp_path, (None, pa.float32()), (None, pa.float32())))["v"].dtype == pl.Float32


@pytest.mark.parametrize("indexed", [{0}, {1}, {0, 1}])
def test_a_saved_index_is_kept_and_not_clustered(groups, tmp_path, indexed):
    frame = groups[:3000:10, :2].to_pandas()
    for number, part in enumerate((frame[:150], frame[150:])):
        part = part.set_axis(np.arange(150) ** 2 % 97) if number in indexed else part
        part.to_parquet(tmp_path / f"{number}.parquet")
    result = cluster_table(tmp_path, method="kmeans", n_clusters=3)
    assert result.model.columns == ["x", "y"]
    assert result.table["__index_level_0__"].count() == 150 * len(indexed)


def test_parts_are_read_as_one_file_is(tmp_path):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2000-01", periods=2, freq="M"),
            "at": pd.date_range("2024-01-01T00:00+05:30", periods=2),
            "size": pd.Categorical(["L", "S"], ["S", "M", "L"], ordered=True),
        }
    )
    frame[:1].to_parquet(tmp_path / "0.parquet")
    frame[1:].to_parquet(tmp_path / "1.parquet")
    read = cells(tmp_path)
    assert read["month"].to_list() == ["2000-01", "2000-02"]
    assert read["at"].to_list() == frame["at"].to_list()
    assert read["size"].dtype == pl.Enum(["S", "M", "L"])


def test_a_dask_frame_keeps_its_nanoseconds(groups, tmp_path):
    frame = groups[:3000:50, :2].to_pandas().assign(at=[MOMENT.floor("s")] * 30 + [MOMENT] * 30)
    cluster_table(dd.from_pandas(frame, npartitions=2), method="kmeans", n_clusters=2).save(tmp_path)
    assert pd.read_parquet(tmp_path / "labels.parquet")["at"].to_list() == frame["at"].to_list()


@pytest.mark.parametrize("kind", ["text", "vector"])
def test_parts_with_a_column_of_texts_or_vectors(command, write_parts, small_samples, kind):
    rng, topic = np.random.default_rng(0), np.repeat([0, 1, 2], [600, 400, 200])
    if kind == "vector":
        values = pl.Series((rng.normal(size=(3, 32))[topic] + rng.normal(0, 0.2, (1200, 32))).astype("f4"))
    else:
        words = [
            "parcel courier late delivery tracking arrived damaged shipping warehouse driver",
            "invoice refund charged payment card billing receipt twice subscription price",
            "password login account locked reset email browser screen error token",
        ]
        values = pl.Series([" ".join(rng.choice(words[each].split(), 8)) for each in topic])
    write_parts(pl.DataFrame({"v": values}).iter_slices(250))
    assert command("cluster parts --clusters 3 --no-outliers --out out").status == 0
    written = pl.read_parquet("out/labels.parquet")
    assert written["v"].equals(values)
    assert written["cluster"].to_list() == topic.tolist()
    assert command("predict out parts --out placed.parquet").status == 0
    assert pl.read_parquet("placed.parquet").equals(written.drop("outlier_reason"))


def test_an_order_outlasts_a_part_that_lacks_a_level(tmp_path):
    for number, levels in enumerate((["wood", "gold"], ["wood", "iron", "gold"])):
        pd.DataFrame({"v": pd.Categorical(levels, levels, ordered=True)}).to_parquet(
            tmp_path / f"{number}.pq"
        )
    column = cells(tmp_path)["v"]
    assert (column.dtype, column.to_list()) == (pl.Enum(levels), ["wood", "gold", *levels])
