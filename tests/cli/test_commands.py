import json
from pathlib import Path

import polars as pl
import pytest

FILES = ["labels.csv", "map.png", "model.formicary", "profile.csv", "report.html"]


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}


def test_cluster_then_predict(formicary):
    status, out, err = formicary("cluster points.csv --truth kind")
    assert (status, list(contents("points-clusters"))) == (0, FILES)
    assert "Found 3 clusters" in out
    assert "points-clusters" in err
    labels = Path("points-clusters/labels.csv").read_text()
    assert labels.startswith("id,x,y,kind,cluster,confidence,outlier_score,outlier_reason\n0000,")
    assert formicary("predict points-clusters/model.formicary points.csv").out == labels.replace(
        ",outlier_reason", ""
    ).replace(",\n", "\n")
    assert formicary("predict points-clusters points.csv --out new.parquet").out.startswith("Placed 120 rows")
    assert pl.read_parquet("new.parquet")["cluster"].equals(pl.read_csv(labels.encode())["cluster"])


def test_a_rerun_gives_the_same_files_on_any_number_of_threads(formicary):
    for jobs in (1, 2):
        formicary(f"cluster points.csv --out {jobs} --jobs {jobs}")
    assert contents("1") == contents("2")


def test_json_is_all_that_goes_to_stdout(formicary):
    Path("titled.csv").write_text("Title\n" + Path("points.csv").read_text())
    ended = formicary("cluster titled.csv --json --clusters 2 --no-outliers --weight kind=0 --type id=number")
    facts = json.loads(ended.out)
    assert (facts["n_rows"], facts["n_clusters"], facts["n_outliers"], facts["ari"]) == (120, 2, 0, None)
    assert facts["columns"][0]["kind"] == "number"
    assert f"Warning: {facts['warnings'][0]}" in ended.err
    assert Path(facts["files"]["model"]).is_file()


def test_the_example_is_scored_against_its_classes(formicary):
    assert json.loads(formicary("cluster --example Wine --json").out)["ari"] > 0.6


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cluster", "Give either a FILE"),
        ("cluster absent.csv", "no file named absent.csv"),
        ("cluster points.csv --truth knid", "no column named 'knid'"),
        ("cluster points.csv --columns id --ignore id", "no usable column"),
        ("cluster points.csv --method magic", "no method named 'magic'"),
        ("cluster points.csv --method kmeans", "--clusters"),
        ("cluster points.csv --method kmeans --clusters 2 --metric cosine", "does not take --metric"),
        ("cluster points.csv --clusters 500", "500 clusters from 120 rows"),
        ("cluster points.csv --type x", "such as legs=category"),
        ("cluster points.csv --sheet 1", "not one"),
        ("cluster points.csv --encoding klingon", "no text encoding"),
        ("cluster points.csv --jobs 0", "--jobs"),
        ("cluster points.csv --out points.csv", "not a writable folder"),
        ("predict points.csv points.csv", "not a formicary model"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(formicary, line, cause):
    status, out, err = formicary(line)
    assert (status, out, list(contents("."))) == (2, "", ["points.csv"])
    assert cause in err


def test_the_labels_end_with_each_outliers_reason(formicary):
    with open("points.csv", "a") as file:
        file.write("0120,0.1,-90,a\n")
    (outlier,) = json.loads(formicary("cluster points.csv --truth kind --out out --json").out)["outliers"]
    assert outlier["text"].startswith("y low, -90 against ")
    formicary("edit out --name 1=Second")
    labels = pl.read_csv("out/labels.csv")
    assert labels.columns[-3:] == ["outlier_score", "cluster_name", "outlier_reason"]
    assert labels["outlier_reason"].to_list() == [None] * 120 + [outlier["text"]]


def test_predict_gives_its_watch_as_json(formicary):
    formicary("cluster points.csv --truth kind --out out")
    pl.read_csv("points.csv").with_columns(y=None).write_csv("emptied.csv")
    same, emptied = (
        json.loads(formicary(f"predict out {name}.csv --out placed.csv --json").out)
        for name in ("points", "emptied")
    )
    assert (same["n_rows"], same["changed"], same["warnings"]) == (120, False, [])
    assert same["clusters"][2] == {"cluster": 2, "before": 0.25, "now": 0.25, "changed": False}
    (column,) = (each for each in emptied["columns"] if each["changed"])
    assert (emptied["changed"], column["name"], column["missing"]) == (True, "y", {"before": 0, "now": 1})
    assert "--out" in formicary("predict out points.csv --json").err
