"""A model's SQL, run in each database and compared with `predict` on rows that the fit did not see."""

import re
import sys
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import sqlglot
from sklearn.datasets import make_moons

import formicary
from formicary import AntClustering, cluster_table
from formicary._api.model import TableModel, unwrapped
from formicary._columns.values import ValueReader
from formicary._files.frames import frame_table
from formicary._sql.dialects import ENGINES, table_name
from formicary._sql.encoding import Blocks
from formicary._sql.steps import Steps

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIXTURES = Path(__file__).parents[1] / "pipeline" / "fixtures"
ODD = 'it\'s "odd" \\ -- _v1 ?'


def scored(database, model, rows, name="new rows"):
    """The rows as the SQL returns them, their agreement with `predict`, and the agreement that is stated."""
    database.put(name, rows.with_columns(place=pl.int_range(pl.len())))
    sql = model.to_sql(name, database.dialect)
    found, wanted = database.run(sql).sort("place"), model.predict(rows)
    assert found.columns[: rows.width + 2] == [*rows.columns, "place", "cluster"]
    assert found["cluster"].null_count() == 0
    stated = float(re.match(r"-- Agrees with the model on ([\d.]+)% of", sql)[1]) / 100
    return found, (found["cluster"].to_numpy() == wanted)[wanted >= 0].mean(), stated


def cloud(n_rows, width, seed):
    rng = np.random.default_rng(seed)
    mix = np.random.default_rng(0).normal(size=(3, width))
    return pl.DataFrame(rng.normal(size=(n_rows, 3)) @ mix + rng.normal(size=(n_rows, width)) / 2 + 5)


def every_kind(n_rows, seed):
    rng = np.random.default_rng(seed)
    when = [datetime(2021, 1, 1) + timedelta(minutes=int(n)) for n in rng.integers(0, 10**6, n_rows)]
    money = rng.lognormal(6, 1.5, n_rows)

    def some(values):
        return pl.Series(values).gather(rng.integers(len(values), size=n_rows))

    return pl.DataFrame(
        {
            "mass": np.where(np.arange(n_rows) % 50, rng.normal(size=n_rows), 90),
            "price": [f"${each:,.2f}" for each in money],
            "preis": [f"{each:,.2f}".translate(str.maketrans(",.", ".,")) for each in money],
            "score": some([*range(1, 11)] * 2 + [-999]),
            "spent": some(["", "", "n/a", *map(str, range(1, 9))]),
            "joined": when,
            "day": [each.date() for each in when],
            "left": [f"{each.month}/{each.day}/{each.year} {each.hour}:{each.minute:02}" for each in when],
            "seen": [each.strftime("%d.%m.%Y") for each in when],
            "zoned": [each.strftime("%Y-%m-%dT%H:%M:%S+05:30") for each in when],
            "created_at": [int(each.timestamp()) for each in when],
            "wakes": [each.strftime("%I:%M %p") for each in when],
            "wind": some(["N", "NNE", "SW", "E", "WNW"]),
            "heading": rng.uniform(0, 360, n_rows),
            "lat": rng.uniform(40, 60, n_rows),
            "lon": rng.uniform(-10, 30, n_rows),
            ODD: some([ODD, "Émile", " north ", "NORTH", None]),
            "plan": some([1.0, 2.0, 3.0, None]),
            "member": some([True, False, None]),
            "asked": some(["Yes", "no", "N/A"]),
            "ticked": some(["x", None]),
            "often": some(["Never", "Sometimes", "Often", "Always", "Don't know"]),
            "ways": some(["email; Phone", "phone", "post;email", "email", None]),
        }
    )


@pytest.fixture(scope="module")
def kinds_model():
    rows = every_kind(300, 0)
    weights = {name: 0.5 for name in rows.columns if name not in ("lat", "lon")} | {"lat": 1}
    return cluster_table(
        rows, method="kmeans", n_clusters=4, weights=weights, types={"plan": "category"}
    ).model


@pytest.fixture(scope="module")
def sliced():
    return cluster_table(cloud(500, 6, 0), n_clusters=4)


@pytest.fixture(scope="module")
def moons():
    return cluster_table(pl.DataFrame(make_moons(300, noise=0.05, random_state=0)[0])).model


def test_each_kind_of_column_is_encoded_as_the_model_does(database, kinds_model):
    model, rows = unwrapped(kinds_model), every_kind(60, 1)
    rows[0, ODD], rows[1, "price"], rows[2, "joined"], rows[3, "lat"] = "unseen", "ask us", None, None
    rows[4, "left"], rows[5, "wakes"], rows[6, "preis"] = "0000-00-00", None, "1.234"
    kinds = {column.feature.kind for column in model.encoder.columns}
    assert kinds == {
        "number",
        "date",
        "time",
        "direction",
        "position",
        "category",
        "boolean",
        "ordinal",
        "tags",
    }
    database.put("t", rows.with_columns(place=pl.int_range(pl.len())))
    steps, reader = Steps(ENGINES[database.dialect]), ValueReader(frame_table(rows), model.record.own_reading)
    blocks = [Blocks(steps, model.record.sample, reader.options).of(each) for each in model.encoder.columns]
    values = {name: name for block in blocks for name in block} | {"place": steps.let(steps.column("place"))}
    found = database.run(steps.select("t", values)).sort("place")
    for column, names in zip(model.encoder.columns, blocks, strict=True):
        wanted = column.block(column.read(reader, {name: name for name in rows.columns}, {}))
        ours = np.column_stack([found[name].cast(pl.Float64) for name in names])
        np.testing.assert_allclose(ours, wanted, atol=1e-6, err_msg=column.name)


def test_rows_of_every_kind_are_placed_as_stated(sqlite, kinds_model):
    _, agreement, stated = scored(sqlite, kinds_model, every_kind(200, 2))
    assert agreement > 0.85
    assert stated == pytest.approx(agreement, abs=0.05)


def test_edits_and_names_are_followed(database, sliced):
    edited = sliced.split(0).merge(1, 2).rename({3: ODD})
    found, agreement, _ = scored(database, edited.model, rows := cloud(300, 6, 1), 'o\'clock "rows"')
    assert agreement > 0.97
    assert set(found["cluster"]) == {0, 1, 3, 4}
    names = dict(edited.model.label(rows).select("cluster", "cluster_name").rows())
    assert found["cluster_name"].to_list() == [names[each] for each in found["cluster"]]
    assert names[3] == ODD


def test_a_split_where_there_is_no_tree_is_followed(sqlite, points):
    model = cluster_table(points, method="kmeans", n_clusters=2).split(0).model
    found, agreement, _ = scored(sqlite, model, points.with_columns(pl.col("x") + 0.1))
    assert (agreement, set(found["cluster"])) == (1, {0, 1, 2})


def test_an_earlier_column_of_clusters_does_not_give_the_name(sqlite, sliced):
    sqlite.put("t", cloud(30, 6, 1).with_columns(cluster=0))
    sqlite.run(f"CREATE VIEW placed AS {sliced.rename({0: 'first'}).model.to_sql('t')}")
    *_, cluster, name = sqlite.run("SELECT * FROM placed")
    assert ((cluster == 0) == (name == "first")).all()
    assert cluster.n_unique() > 1


def test_nulls_and_unseen_categories_get_a_cluster(database, kinds_model):
    rows = every_kind(2, 1).with_columns(pl.when(pl.int_range(2) == 0).then(pl.all()))
    database.put("t", rows.with_columns(pl.lit("unseen").alias(ODD)))
    assert set(database.run(kinds_model.to_sql("t", database.dialect))["cluster"]) <= {0, 1, 2, 3}


def test_bent_boundaries_get_a_stand_in(database, moons):
    _, agreement, stated = scored(
        database, moons, pl.DataFrame(make_moons(300, noise=0.05, random_state=1)[0])
    )
    assert min(agreement, stated) > 0.98


@pytest.mark.parametrize(
    ("width", "method"),
    [(60, AntClustering(3)), (4, AntClustering(3, metric="cosine")), (4, AntClustering(1))],
    ids=["projected", "cosine", "one cluster"],
)
def test_other_geometries(sqlite, width, method):
    model = cluster_table(cloud(300, width, 0) - 5, method=method).model
    _, agreement, stated = scored(sqlite, model, cloud(300, width, 1) - 5)
    assert min(agreement, stated) > 0.97


def test_the_stated_agreement_allows_for_missing_cells(sqlite, tmp_path):
    def holed(seed):
        cells = cloud(1000, 6, seed).to_numpy()
        return pl.DataFrame(np.where(np.random.default_rng(seed).random(cells.shape) < 0.25, np.nan, cells))

    cluster_table(holed(0), method="kmeans", n_clusters=5).model.save(tmp_path / "model")
    _, agreement, stated = scored(sqlite, formicary.load(tmp_path / "model"), holed(1))
    assert 0.8 < agreement < 0.97
    assert stated == pytest.approx(agreement, abs=0.025)


@pytest.mark.parametrize("name", ["v1", "v1-kmeans", "v2", "v2-svc"])
def test_models_of_earlier_formats(sqlite, name):
    placed = pl.read_csv(FIXTURES / f"{name}-placed.csv")
    model = formicary.load(FIXTURES / f"{name}.formicary")
    assert scored(sqlite, model, placed[:14].select(model.columns))[1] == 1
    assert "complete rows" in model.to_sql("t").splitlines()[0]


def test_a_missing_column_is_an_error_in_the_database(database, sliced):
    database.put("t", cloud(5, 5, 0))
    with pytest.raises(Exception, match="column_5"):
        database.run(sliced.model.to_sql("t", database.dialect))


def test_a_column_named_cluster_keeps_its_name(sqlite, points):
    sqlite.put("t", rows := points.rename({"y": "Cluster"}))
    assert sqlite.run(cluster_table(rows).model.to_sql("main.t")).columns[-2:] == ["Cluster", "cluster_2"]


@pytest.mark.parametrize("dialect", ["bigquery", "tsql"])
def test_other_dialects_are_marked_as_not_run(sliced, dialect):
    sql = sliced.rename({0: ODD}).model.to_sql("crm.people", dialect)
    assert f"-- Not run: SQLGlot translated it for {dialect}" in sql
    (select,) = sqlglot.parse(sql, dialect)
    assert ODD in {each.this for each in select.find_all(sqlglot.exp.Literal)}


@pytest.mark.parametrize("dialect", ["snowflake", "mysql"])
def test_both_shapes_for_other_dialects_keep_their_meaning(duck, sliced, dialect):
    duck.put("t", cloud(50, 6, 1))
    back = sqlglot.transpile(sliced.model.to_sql("t", dialect), dialect, "duckdb")[0]
    assert (
        duck.run(back).sort("column_0").equals(duck.run(sliced.model.to_sql("t", "duckdb")).sort("column_0"))
    )


def test_the_three_engines_need_no_extra(sliced, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot.dialects.dialect", None)
    assert sliced.model.to_sql("t", "PostgreSQL") == sliced.model.to_sql("t", "postgres")
    with pytest.raises(ValueError, match=r"\.\[sql\]"):
        sliced.model.to_sql("t", "bigquery")


def test_bad_arguments(sliced):
    with pytest.raises(ValueError, match=r"no dialect named 'excel'.* snowflake"):
        sliced.model.to_sql("t", "excel")
    for name in ("", "a..b", '"a'):
        with pytest.raises(ValueError, match="is a name such as"):
            table_name(name)


@pytest.mark.parametrize(
    ("cells", "kind", "told"),
    [
        (lambda n: f"{n % 5}h {n % 59}m", "number", r"'odd' as the model does: it has cells such as '\dh"),
        (lambda n: f"March {n % 28 + 1}, 2024", "date", "'odd' .*'March .* dates such as 2024-01-31"),
        (lambda n: timedelta(minutes=n % 17), "number", "'odd' .* durations"),
        (lambda n: [n % 3 / 2, 1.5, n % 7 / 2], "vector", "vectors in the column 'odd'"),
        (lambda n: f"The parcel came {n} days late, and it was wet", "text", "texts in the column 'odd'"),
    ],
)
def test_a_column_that_sql_cannot_read_is_named(points, cells, kind, told):
    rows = points.with_columns(odd=pl.Series([cells(n) for n in range(120)]))
    model = cluster_table(rows, method="kmeans", n_clusters=3, types={"odd": kind}, weights={"odd": 1}).model
    with pytest.raises(ValueError, match=told):
        model.to_sql("t")


def test_a_method_that_places_no_rows_has_no_sql(sliced):
    with pytest.raises(ValueError, match="cannot place new rows"):
        TableModel(replace(unwrapped(sliced.model), predictor=None)).to_sql("t")
