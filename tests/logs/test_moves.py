"""`key`: who moved between two runs."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from formicary import cluster_table
from formicary._report.flow import flow_of

ASKED = {"method": "kmeans", "n_clusters": 3, "key": "who"}
# Five move from the largest group to the second, three leave the third, and two enter the first.
MOVES = [(0, 0, 45), (0, 1, 5), (1, 1, 40), (2, 2, 27), (2, None, 3), (None, 0, 2)]


def people(later=False):
    group, who = np.repeat([0, 1, 2], [50, 40, 30]), np.arange(120)
    if later:
        group, who = np.r_[[1] * 5, group[5:117], 0, 0], np.r_[who[:117], 200, 201]
    x, y = (
        np.array([[0, 0], [14, 0], [7, 13]])[group] + np.random.default_rng(0).normal(size=(len(who), 2))
    ).T
    return pl.DataFrame({"who": [f"=person{each}" for each in who], "x": x, "y": y}).reverse()


def test_moves_are_counted_and_follow_an_edit(formicary):
    people().write_csv("first.csv")
    people(later=True).write_csv("second.csv")
    formicary("cluster first.csv --key who --clusters 3 --method kmeans --out run")
    assert not Path("run/moves.csv").exists()
    said = formicary("cluster second.csv --like run --out run").out
    assert "112 stayed in their cluster, 5 moved, 2 entered and 3 left" in said
    assert Path("run/moves.csv").read_text().startswith("from,to,rows\n0,0,45\n")
    assert pl.read_csv("run/moves.csv").rows() == MOVES
    assert b"person" not in Path("run/model.formicary").read_bytes()

    formicary("edit run --merge 0,1 --name 0=<b>Both")
    assert pl.read_csv("run/moves.csv").rows() == [(0, 0, 50), (1, 0, 40), *MOVES[3:]]
    assert pl.read_csv("run/moves-by-key.csv").filter(pl.col("to").is_null()).height == 3
    page = Path("run/report.html").read_text("utf-8")
    assert re.search(r"<title>1: [^<]* → 0: &lt;b&gt;Both: 40 rows", page)

    Path("run/model.formicary").replace("alone.formicary")
    assert "only a model was given" in formicary("cluster first.csv --like alone.formicary --out three").err
    assert not Path("three/moves.csv").exists()


def test_moves_from_a_result_and_of_a_table_in_parts(tmp_path):
    first = cluster_table(people(), **ASKED)
    people(later=True).write_parquet(tmp_path / "0.parquet")
    assert first.moves is None
    assert cluster_table(tmp_path, like=first).moves.rows() == MOVES
    with pytest.warns(UserWarning, match="only a model was given"):
        assert cluster_table(people(), like=first.model).moves is None
    with pytest.warns(UserWarning, match="No value of 'who' is in both runs"):
        cluster_table(people().with_columns(who="x" + pl.col("who")), like=first)


def test_a_key_is_the_same_as_a_float_and_as_text():
    first = cluster_table(people().with_columns(who=np.arange(120.0) ** 2), **ASKED)
    assert first.model.columns == ["x", "y"]
    again = people().with_columns(who=pl.Series(np.arange(120) ** 2).cast(pl.String))
    assert cluster_table(again, like=first).to_dict()["moves"]["stayed"] == 120


@pytest.mark.parametrize(
    ("cell", "message"),
    [("=person119 ", "'=person119' is in row 1 and again in row 8"), (None, "row 8 has no")],
)
def test_a_key_that_repeats_or_lacks_is_named(cell, message):
    table = people()
    table[7, "who"] = cell
    with pytest.raises(ValueError, match=message):
        cluster_table(table, **ASKED)


def test_the_bands_of_the_picture_fill_its_bars():
    rng = np.random.default_rng(0)
    sides = [None, -1, *range(20)]
    flows = [{"from": a, "to": b, "rows": int(rng.integers(1, 50))} for a in sides for b in sides[1:]]
    flow = flow_of({"flows": flows, "text": ""}, {}, {}, {})
    assert sum(bar.rows for bar in flow.before) == sum(each["rows"] for each in flows)
    assert [bar.label for bar in flow.before[12:]] == ["Smaller clusters", "Outliers", "Entered"]
    for bar in flow.after:
        bands = sorted((band for band in flow.bands if band.target == bar), key=lambda band: band.right)
        edges = [band.right for band in bands] + [bar.top + bar.height]
        assert edges == pytest.approx(bar.top + np.cumsum([0] + [band.height for band in bands]))
