"""`row_weight`: a weight of 3 must count as three copies of a row."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from formicary import cluster_table

ASKED = {"method": "kmeans", "n_clusters": 2, "row_weight": "w"}


def survey():
    """The camp with fewer respondents stands for more people."""
    rng, camp = np.random.default_rng(0), np.repeat([0, 1], [80, 40])
    x, y = 12 * camp + rng.normal(size=(2, 120))
    weights = np.where(camp, rng.integers(3, 9, 120), rng.integers(0, 3, 120))
    pet = rng.choice(["cat", "dog", None], 120).tolist()
    return pl.DataFrame({"x": x, "y": y, "pet": pet, "w": weights})


@pytest.mark.parametrize("in_parts", [False, True])
def test_shares_and_profile_are_those_of_copies(in_parts, tmp_path):
    table = survey()
    table.write_parquet(tmp_path / "0.parquet")
    result = cluster_table(tmp_path if in_parts else table, ignore="pet", **ASKED)
    copies = result.table[np.repeat(np.arange(120), table["w"])]
    small = next(each for each in result.to_dict()["clusters"] if each["size"] == 40)
    own = copies.filter(cluster=small["cluster"])
    assert (small["share"], small["weight"]) == (pytest.approx(own.height / copies.height), own.height)
    assert result.model.columns == ["x", "y"]
    heading = next(name for name in result.profile.columns if name.startswith(f"{small['cluster']}:"))
    lines = {
        row[:3]: row[3:] for row in result.profile["column", "measure", "category", "overall", heading].rows()
    }
    for line, measure in {
        ("x", "median", None): lambda rows: rows["x"].median(),
        ("y", "mean", None): lambda rows: rows["y"].mean(),
        ("pet", "share", "cat"): lambda rows: (rows["pet"] == "cat").mean(),
        ("pet", "missing", None): lambda rows: rows["pet"].is_null().mean(),
        (None, "share", None): lambda rows: rows.height / copies.height,
    }.items():
        assert lines[line] == pytest.approx((measure(copies), measure(own)), rel=1e-4)
    assert lines[None, "rows", None] == (120, 40)


@pytest.mark.parametrize("method", ["ants", "kmeans"])
def test_weights_decide_where_the_cut_falls(method):
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], 60)
    table = {"x": np.array([0, 10, 40])[group] + rng.normal(size=180), "w": np.where(group == 2, 0, 1.0)}
    labels = cluster_table(table, **ASKED | {"method": method}).labels
    assert {*labels[:60]} - {-1} != {*labels[60:120]} - {-1}
    labels = cluster_table(table, ignore="w", method=method, n_clusters=2).labels
    assert {*labels[:60]} - {-1} == {*labels[60:120]} - {-1}


def test_an_edit_and_a_refit_stay_weighted(formicary):
    (table := survey()).write_csv("survey.csv")
    share = table["w"][80:].sum() / table["w"].sum()
    said = formicary(
        "cluster survey.csv --row-weight w --ignore pet --clusters 2 --no-outliers --out one"
    ).out
    assert f"40    {share:.0%}" in said
    for command in ("edit one --name 0=Many", "cluster survey.csv --like one --out two"):
        first = json.loads(formicary(f"{command} --json").out)["clusters"][0]
        assert (first["name"], first["size"], first["share"]) == ("Many", 40, pytest.approx(share))
    assert f"40 rows</b>, {share:.0%} weighted" in Path("two/report.html").read_text("utf-8")


@pytest.mark.parametrize(("cell", "said"), [("-2", "'-2'"), (None, "missing"), ("heavy", "'heavy'")])
def test_a_bad_weight_is_named_by_its_row(cell, said, tmp_path):
    table = survey().cast({"w": pl.String})
    table[5, "w"] = cell
    table.write_csv(tmp_path / "survey.csv")
    with pytest.raises(ValueError, match=f"row 7 of the column 'w' is {said}"):
        cluster_table(tmp_path / "survey.csv", **ASKED)


def test_weights_that_cannot_count_are_refused():
    with pytest.raises(ValueError, match="all 0"):
        cluster_table(survey().with_columns(w=0), **ASKED)
    with pytest.raises(ValueError, match="does not take row_weight"):
        cluster_table(survey(), method="nacre", row_weight="w")
