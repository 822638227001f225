"""`outcome` from end to end."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from formicary import cluster_table, load
from formicary._cli.app import run

pytestmark = pytest.mark.filterwarnings("ignore:.*unsteady", "ignore:No moves")


def figures(result):
    return result.to_dict()["outcome"]


def held_out(result):
    return result._findings._held_out.places


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        run([*map(str, arguments), "--json"])
    assert ended.value.code == 0
    return json.loads(capsys.readouterr().out)


def test_the_segments_follow_the_outcome_and_not_the_plain_groups(result, table, make_customers):
    assert "plan" not in cluster_table(table, ignore="churned").model.columns
    assert result.model.columns == ["calls", "plan"]
    new = make_customers(seed=1).drop("churned")
    risk = np.where(new["plan"] == "monthly", 1 + (new["calls"].to_numpy() > 0), 0)
    assert adjusted_rand_score(risk, result.predict(new)) > 0.9
    rates = sorted(figures(result)["clusters"], key=lambda each: each["mean"])
    for each, true in zip(rates, [0.05, 0.45, 0.85], strict=True):
        assert abs(each["mean"] - true) < 3 * np.sqrt(true * (1 - true) / each["n_measured"])
    assert f"{rates[-1]['lift']:.2f}x" in str(result)
    assert "churned" not in result.profile["column"]


def test_the_held_out_outcomes_choose_nothing_and_alone_are_measured(result, table):
    rows, churned = held_out(result), (table["churned"] == "yes").to_numpy().copy()
    assert 0.17 < len(rows) / len(table) < 0.23
    for level in (result, result.recut(7), result.split(0, into=3), result.merge(0, 1)):
        for each in figures(level)["clusters"]:
            assert each["mean"] == pytest.approx(churned[rows][level.labels[rows] == each["cluster"]].mean())
    churned[rows] = ~churned[rows]
    other = cluster_table(table.with_columns(churned=churned), outcome="churned", n_clusters=3)
    assert np.array_equal(other.recut(7).labels, result.recut(7).labels)


def test_the_order_of_the_rows_does_not_matter(result, table):
    other = cluster_table(table.reverse(), outcome="churned", n_clusters=3)
    assert np.array_equal(other.labels[::-1], result.labels)
    assert figures(other) == figures(result)


def test_noise_shows_no_lift_and_leaves_the_plain_groups(table):
    noisy = table.head(500).with_columns(churned=np.random.default_rng(3).random(500) < 0.3)
    with pytest.warns(UserWarning, match="no more of 'churned' than chance"):
        found = cluster_table(noisy, outcome="churned")
    assert np.array_equal(found.labels, cluster_table(noisy, ignore="churned").labels)
    assert "No cluster differs by more than chance" in str(found.recut(8))


def test_a_giveaway_is_named_even_if_only_its_blanks_tell(table):
    short, left = table.head(400), pl.col("churned") == "yes"
    leaky = short.with_columns(refund=pl.when(left).then(pl.col("east").abs() + 1), status=left.cast(int) * 7)
    with pytest.warns(UserWarning, match="gives 'churned' away") as caught:
        cluster_table(leaky, outcome="churned")
    named = {re.search(r"column '(\w+)' gives|$", str(each.message))[1] for each in caught}
    assert named - {None} == {"refund", "status"}


def test_categories_and_rows_with_no_outcome(table):
    rng = np.random.default_rng(0)
    tier = np.array(["<b>low</b>", "mid", "top"])[
        np.digitize(table["calls"] + rng.normal(0, 0.5, 1500), [-1, 1])
    ]
    frame = table.drop("churned").with_columns(tier=pl.Series(tier).scatter(range(300), None))
    found = cluster_table(frame, outcome="tier", n_clusters=3)
    assert figures(found)["n_missing"] == 300
    assert (found.labels[:300] >= 0).mean() > 0.95
    raised = {c["class"] for c in figures(found)["clusters"] if c["differs"] and c["lift"] > 1}
    assert raised >= {"<b>low</b>", "top"}
    assert "<b>low</b>" not in found._findings.report()


def test_a_few_patterns_are_each_measured_and_leave_room_for_more_clusters():
    rng = np.random.default_rng(0)
    plan, region = rng.choice(["a", "b"], 600), rng.choice(["n", "s", "e", "w"], 600)
    frame = {"plan": plan, "region": region, "spend": rng.normal(np.where(plan == "a", 10, 13), 1.5)}
    found = cluster_table(frame, outcome="spend", n_clusters=5)
    assert found.n_clusters == 5
    for each in figures(found)["clusters"]:
        (own,) = set(plan[found.labels == each["cluster"]])
        assert each["mean"] == pytest.approx(10 if own == "a" else 13, abs=1)


def test_row_weights_count_in_the_rates(table):
    frame = table.head(600).with_columns(w=pl.when(pl.col("churned") == "yes").then(3).otherwise(1))
    found = cluster_table(frame, outcome="churned", row_weight="w", n_clusters=2)
    rows = frame[held_out(found)]
    expected = np.average(rows["churned"] == "yes", weights=rows["w"])
    assert figures(found)["overall"] == [{"class": "yes", "mean": pytest.approx(expected)}]


@pytest.mark.parametrize(
    ("column", "options", "cause"),
    [
        (pl.lit("yes"), {}, "only one value"),
        (pl.format("kind {}", pl.int_range(1500) % 30), {}, "30 different values"),
        (pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(1500) % 90), {}, "it is a date"),
        (pl.when(pl.int_range(1500) < 20).then("calls"), {}, "in 20 rows, and needs 50"),
        (pl.col("churned"), {"truth": "churned"}, "also given as truth"),
        (pl.col("churned"), {"method": "kmeans", "n_clusters": 2}, "needs the default method"),
        (pl.col("churned"), {"outcome": "churn"}, "'churn'"),
    ],
)
def test_what_cannot_be_an_outcome_is_refused(table, column, options, cause):
    with pytest.raises(ValueError, match=cause):
        cluster_table(table.with_columns(churned=column), **{"outcome": "churned"} | options)


def test_like_remembers_it_and_holds_out_the_same_rows(result, table, make_customers):
    later = pl.concat([table, make_customers(300, seed=2)]).with_row_index("who")
    again = cluster_table(later, like=result.model, key="who")
    assert np.array_equal(held_out(again)[: len(held_out(result))], held_out(result))
    assert (again.labels[:1500] == result.labels).mean() > 0.97
    with pytest.warns(UserWarning, match="no usable 'churned'"):
        blind = cluster_table(later.drop("churned", "who"), like=result.model)
    assert figures(blind) is None
    assert (blind.labels[:1500] == result.labels).mean() > 0.97
    assert blind.model._model.record.options["outcome"] == "churned"
    with pytest.raises(ValueError, match="Leave out outcome"):
        cluster_table(table, like=result.model, outcome="east")


def test_a_log_holds_out_the_same_people_in_a_later_month():
    rng = np.random.default_rng(0)
    who, usual = rng.integers(400, size=4000), rng.normal(50, 15, 400)
    left = rng.random(400) < np.where(usual > 50, 0.7, 0.1)
    log = pl.DataFrame({"customer": who, "amount": rng.normal(usual[who], 3).round(2), "left": left[who]})
    found = cluster_table(log, per="customer", outcome="left", n_clusters=2)
    assert "average_amount" in found._findings.sample.encoder.sources
    assert "left" not in found.model.columns
    later = cluster_table(log.with_columns(pl.col("amount") + 0.5), like=found)
    assert np.array_equal(held_out(later), held_out(found))
    with pytest.raises(ValueError, match="must have one value for each"):
        cluster_table(log, per="customer", outcome="amount")


def test_the_command_its_files_and_an_edit(result, table, tmp_path, capsys):
    table.write_csv(source := tmp_path / "customers.csv")
    out = tmp_path / "out"
    told = command(capsys, "cluster", source, "--outcome", "churned", "--clusters", 3, "--out", out)
    assert told["outcome"] == figures(result)
    assert all(
        name.endswith((".json", ".npy")) for name in zipfile.ZipFile(out / "model.formicary").namelist()
    )
    assert np.array_equal(load(out).recut(20).predict(table), result.model.recut(20).predict(table))
    section = re.search(
        r'<section id="outcome">.*?</section>', (out / "report.html").read_text("utf-8"), re.S
    )[0]
    for level in (result, result.recut(2)):
        assert f"{max(each['lift'] for each in figures(level)['clusters']):.2f}x" in section
    assert command(capsys, "edit", out, "--clusters", 5)["outcome"] == figures(result.recut(5))


def test_a_table_in_parts(table, tmp_path, monkeypatch):
    monkeypatch.setattr("formicary._pipeline.preparing.SAMPLE_ROWS", 1000)
    for number, part in enumerate(table.iter_slices(500)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    found = cluster_table(tmp_path, outcome="churned", n_clusters=3)
    rows = found._findings.sample.table.rows[held_out(found)] - 1
    churned, labels = (table["churned"] == "yes").to_numpy()[rows], found.labels[rows]
    rates = [each["mean"] for each in figures(found)["clusters"]]
    assert rates == pytest.approx([churned[labels == number].mean() for number in range(3)])
    assert np.ptp(rates) > 0.6


def test_the_sql_needs_no_outcome(result, make_customers):
    new = make_customers(300, seed=4).select("calls", "plan")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE people (calls REAL, plan TEXT)")
        database.executemany("INSERT INTO people VALUES (?, ?)", new.rows())
        scored = np.array(
            [row[2] for row in database.execute(result.model.to_sql("people", dialect="sqlite"))]
        )
    placed = result.predict(new)  # The SQL gives an outlier a segment too.
    assert (scored == placed)[placed >= 0].mean() > 0.98
