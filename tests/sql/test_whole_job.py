"""From a database to segments and back, as a user goes."""

import json
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import formicary
from formicary import cluster_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def purchases(seed, start=datetime(2024, 1, 1)):
    """With refunds, rows with no id, prices as text, an order's number and two constant columns."""
    rng, who = np.random.default_rng(seed), np.arange(90)
    who = rng.permutation(np.repeat(who, 4 + rng.poisson(np.array([2, 10, 25])[who % 3])))
    n = len(who)
    amounts = (
        np.array([900, 12, 35])[who % 3] * rng.lognormal(0, 0.3, n) * np.where(rng.random(n) < 0.05, -1, 1)
    )
    aisles = np.array(["Food", "Café", "Kid's", " food", "n/a"])
    return pl.DataFrame(
        {
            "customer": [None if at % 97 == 0 else f"C{each:03}" for at, each in enumerate(who)],
            "time": [start + timedelta(minutes=int(each)) for each in rng.integers(0, 500_000, n)],
            "aisle": aisles[np.where(rng.random(n) < 0.7, who % 3, rng.integers(0, 5, n))],
            "amount": [None if at % 31 == 0 else f"${each:,.2f}" for at, each in enumerate(amounts)],
            "order_id": who * 100 + rng.integers(0, 9, n),
            "member": who % 3 == 1,
            "age": 20 + who % 3 * 15 + who % 7,
        }
    )


@pytest.fixture(scope="module")
def segments():
    weights = dict.fromkeys(["time", "aisle", "amount", "order_id", "member", "age"], 1)
    return (
        cluster_table(purchases(0), per="customer", n_clusters=3, weights=weights)
        .rename({0: "Regulars"})
        .model
    )


@pytest.mark.parametrize(
    "log",
    [purchases(1, datetime(2025, 1, 1)), purchases(0).filter(pl.col("customer") < "C005")],
    ids=["later", "extract"],
)
def test_the_sql_rolls_a_log_up_as_predict_does(database, segments, log):
    database.put("log", log)
    found = database.run(segments.to_sql("log", database.dialect)).sort("customer")
    wanted = segments.label(log).drop("confidence", "outlier_score")
    assert found.columns == wanted.columns
    assert {"refund_share", "order_id_count", "days_since_last", "member"} <= set(found.columns)
    numbers = pl.exclude("customer", "cluster", "cluster_name").cast(pl.Float64)
    assert_frame_equal(found.select("customer", numbers), wanted.select("customer", numbers))
    assert (found["cluster_name"] == wanted["cluster_name"]).filter(wanted["cluster"] >= 0).mean() > 0.97


def test_a_log_that_sql_cannot_read_is_refused():
    log = purchases(0).select("customer", pl.col("time").dt.strftime("%d %B %Y"))
    with pytest.raises(ValueError, match=r"'time' as the model does: it has cells such as '\d\d [A-Z]"):
        cluster_table(log, per="customer", method="kmeans", n_clusters=2).model.to_sql("log")


def test_the_model_keeps_no_cells_of_columns_that_do_not_count(tmp_path):
    log = purchases(0).select("customer", "time", pl.col("amount").str.replace("-", ""))
    cluster_table(log, per="customer", method="kmeans", n_clusters=2, weights={"amount": 0}).model.save(
        tmp_path / "m"
    )
    saved = zipfile.ZipFile(tmp_path / "m").read("model.json").decode()
    assert "2024-" in saved
    assert "C00" not in saved
    assert not any(cell in saved for cell in log["amount"].drop_nulls())


def test_the_commands_with_a_server(postgres, points, command):
    postgres.put("points", points)
    address, query = f"{postgres.source}?application_name=a/b", "SELECT * FROM points"
    password = address.split(":")[2].split("@")[0]
    ended = [
        command("cluster", address, "--query", query, "--json"),
        command(
            "predict", "postgres-clusters", address, "--query", f"{query} LIMIT 7", "--out", "placed.csv"
        ),
        command("edit", "postgres-clusters", "--name", "0=Große"),
        command("cluster", address, "--like", "postgres-clusters", "--out", "again"),
        command("export", "again", "--table", "public.points", "--dialect", "postgres"),
    ]
    assert [status for status, _ in ended] == [0] * 5
    assert pl.read_csv("placed.csv").height == 7
    assert f"the earlier model's was run: {query!r}" in ended[3][1]
    assert query in Path("again/report.html").read_text("utf-8")
    found, labels = postgres.run(ended[4][1]), pl.read_csv("again/labels.csv")
    assert found.sort("id")["cluster_name"].to_list() == labels.sort("id")["cluster_name"].to_list()
    written = [path.read_bytes() + str(path).encode() for path in Path().rglob("*.*")]
    assert not any(password.encode() in each for each in [*written, *(text.encode() for _, text in ended)])


def test_predict_never_runs_the_query_in_a_model(sqlite, points, tmp_path):
    sqlite.put("points", points)
    result = cluster_table(sqlite.source, query="SELECT * FROM points")
    assert (result.model.predict(sqlite.source, query="SELECT x, y FROM points") == result.labels).all()
    with pytest.raises(ValueError, match="with the tables 'points'"):
        result.model.predict(sqlite.source)
    points.write_parquet(tmp_path / "parts" / "a.parquet", mkdir=True)
    with pytest.raises(ValueError, match="query is for a SQLite"):
        result.model.predict(tmp_path / "parts", query="SELECT 1")


def test_a_damaged_sample_is_a_damaged_model(segments, tmp_path):
    segments.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as sound, zipfile.ZipFile(tmp_path / "damaged", "w") as damaged:
        document = json.loads(sound.read("model.json"))
        document["record"]["sample"]["age"].pop()
        for name in sound.namelist():
            damaged.writestr(name, json.dumps(document) if name == "model.json" else sound.read(name))
    assert formicary.load(tmp_path / "model").to_sql("log") == segments.to_sql("log")
    with pytest.raises(ValueError, match="damaged"):
        formicary.load(tmp_path / "damaged")
