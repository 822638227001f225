import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from formicary._pipeline import outputs

FIXTURES = Path(__file__).parents[1] / "pipeline" / "fixtures"


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_moved_folder_is_edited_without_its_input(formicary):
    first = json.loads(formicary("cluster points.csv --truth kind --out old --json").out)
    before = pl.read_csv("old/labels.csv", infer_schema=False)
    Path("old").rename("moved")
    Path("points.csv").rename("away.csv")
    edited = json.loads(formicary("edit moved --merge 0,1 --name 2==1+1 --json").out)
    assert [(each["cluster"], each["size"]) for each in edited["clusters"]] == [(0, 90), (2, 30)]
    assert [edited[key] for key in ("source", "verdict", "columns")] == [
        first[key] for key in ("source", "verdict", "columns")
    ]
    assert edited["ari"] < first["ari"]
    after = pl.read_csv("moved/labels.csv", infer_schema=False)
    assert after[:, :4].equals(before[:, :4])
    assert after["cluster_name"][-1] == "'=1+1"
    assert formicary("predict moved away.csv").out == after.drop("outlier_reason").write_csv()
    assert "=1+1" in Path("moved/report.html").read_text() + Path("moved/profile.csv").read_text()

    again = json.loads(formicary("edit moved --clusters 3 --out finer --json").out)
    assert [(each["cluster"], each["size"]) for each in again["clusters"]] == [(0, 50), (2, 30), (3, 40)]
    assert again["clusters"][1]["name"] == "=1+1"


def test_cells_as_people_save_them_survive_an_edit(formicary):
    points = pl.read_csv("points.csv").with_columns(
        pl.col("x").replace(pl.read_csv("points.csv")["x"][3], -999),
        kind="@" + pl.col("kind"),
        cluster=pl.lit("?"),
    )
    points.rename({"y": "=y"}).write_csv("saved.csv", separator=";", decimal_comma=True, float_precision=3)
    assert formicary("cluster saved.csv --missing=-999 --decimal comma --outliers 4 --out out").status == 0
    before = files_in("out")
    assert formicary("edit out --name 0=A").err.startswith("Wrote")
    lines = [line.rsplit(",", 2)[0] for line in Path("out/labels.csv").read_text().splitlines()]
    assert lines[0] == "id,x,'=y,kind,cluster,cluster_2,confidence,outlier_score"
    assert [line.count(",-1,") for line in lines].count(1) == 4
    assert [line[: line.index("?")] for line in lines[1:]] == [
        line[: line.index("?")] for line in before["labels.csv"].decode().splitlines()[1:]
    ]


def test_a_folder_of_the_first_version_is_edited(formicary):
    Path("old").mkdir()
    shutil.copy(FIXTURES / "v1.formicary", "old/model.formicary")
    shutil.copy(FIXTURES / "v1-placed.csv", "old/labels.csv")
    before = pl.read_csv("old/labels.csv")["cluster"]
    assert formicary("edit old --merge 0,1 --name 0=Both").status == 0
    assert pl.read_csv("old/labels.csv")["cluster"].equals(before.replace(1, 0))
    assert formicary("predict old old/labels.csv --out again.csv").status == 0
    assert pl.read_csv("again.csv")["cluster_2"].to_list() == before.replace(1, 0).to_list()


def test_a_folder_of_parts_takes_a_budget_edits_and_a_refit(formicary):
    Path("parts").mkdir()
    for number, part in enumerate(pl.read_csv("points.csv").drop("id").iter_slices(50)):
        part.write_parquet(f"parts/{number}.parquet")
    assert formicary("cluster parts --ignore kind --outliers 5% --out out").status == 0
    before = pl.read_parquet("out/labels.parquet")
    assert (before["cluster"] < 0).sum() == 6
    assert formicary("edit out --split 0 --merge 1,2 --name 3=New").status == 0
    after = pl.read_parquet("out/labels.parquet")
    assert after["cluster"].replace(3, 0).equals(before["cluster"].replace(2, 1))
    assert set(after.filter(cluster=3)["cluster_name"]) == {"New"}
    assert formicary("predict out parts --out placed.parquet").status == 0
    assert pl.read_parquet("placed.parquet").equals(after.drop("outlier_reason"))
    assert after["outlier_reason"].is_not_null().equals(after["cluster"] < 0)
    assert formicary("cluster parts --like out --out next").status == 0
    assert (pl.read_parquet("next/labels.parquet")["cluster"] == after["cluster"]).mean() > 0.95


def test_a_refused_or_failed_edit_leaves_the_folder_as_it_was(formicary, monkeypatch):
    formicary("cluster points.csv --out out")
    before = files_in("out")
    for line, cause in {
        "out": "Give an edit",
        "out --name Regulars": "such as 0=Regulars",
        "out --merge 0": "two or more",
        "out --split 7": "no cluster '7'",
        "points.csv --split 0": "not a folder",
    }.items():
        ended = formicary(f"edit {line}")
        assert (ended.status, cause in ended.err) == (2, True), ended.err

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(outputs, "write_model", fail)
    assert formicary("edit out --merge 0,1").status == 1
    assert files_in("out") == before


@pytest.mark.parametrize("change", [lambda rows: rows.with_columns(cluster=0), lambda rows: rows[1:]])
def test_labels_that_were_changed_by_hand_are_not_overwritten(formicary, change):
    formicary("cluster points.csv --out out")
    change(pl.read_csv("out/labels.csv")).write_csv("out/labels.csv")
    ended = formicary("edit out --name 0=A")
    assert (ended.status, "was changed" in ended.err) == (2, True)
    assert formicary("edit out --name 0=A --out other").status == 0


def test_a_cluster_is_found_by_a_name_with_a_comma_or_an_equals_sign(formicary):
    formicary("cluster points.csv --truth kind --out out")
    formicary("edit out --name 0=a,b --name 1=a --name 2==1+1")
    edited = json.loads(formicary("edit out --merge a,b,a --name =1+1=x=y --json").out)
    assert [(each["name"], each["size"]) for each in edited["clusters"]] == [("a,b", 90), ("x=y", 30)]
