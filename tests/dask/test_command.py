"""`formicary cluster FOLDER`, with no scheduler."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

from formicary import load
from formicary._pipeline import labeling, outputs
from formicary._tasks import sampling


def test_a_short_folder_gives_what_one_file_does(command, parts, groups):
    groups.write_parquet("whole.parquet")
    of_file, of_parts = (
        json.loads(command(f"cluster {each} --truth kind --json").out) for each in ("whole.parquet", "parts")
    )
    assert of_parts.pop("ari") == pytest.approx(of_file.pop("ari"))
    assert {key for key in of_file if of_file[key] != of_parts[key]} == {"source", "files"}
    assert_frame_equal(
        pl.read_parquet("parts-clusters/labels.parquet"), pl.read_csv("whole-clusters/labels.csv")
    )
    assert (load("whole-clusters").predict(parts) == load("parts-clusters").predict(groups)).all()


def test_counts_and_row_numbers_are_those_of_the_whole_table(command, parts, groups, small_samples):
    facts = json.loads(command("cluster parts --truth kind --json --out out").out)
    written = pl.read_parquet("out/labels.parquet")
    labels = written["cluster"].to_numpy()
    assert_frame_equal(written[:, :3], groups)
    assert [facts["n_outliers"], *(each["size"] for each in facts["clusters"])] == np.bincount(
        labels + 1
    ).tolist()
    assert facts["ari"] == pytest.approx(adjusted_rand_score(groups["kind"][:3000], labels[:3000]))
    assert facts["ari"] > 0.99
    assert facts["sample"]["n_rows"] < 1200 < facts["n_rows"] == 3002
    assert {3000, 3001} <= {each["row"] for each in facts["outliers"]} == set(np.flatnonzero(labels < 0))
    for each in facts["clusters"]:
        assert (labels[each["typical_rows"]] == each["cluster"]).all()

    page = Path("out/report.html").read_text("utf-8")
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert (
        labels[data["rows"]].tolist()
        == np.take(data["views"][data["saved"]]["numbers"], data["parts"]).tolist()
    )
    assert set(map(int, re.findall(r'data-(?:row|typical)="(\d+)', page))) <= set(data["rows"])
    for text in ("<dd>3,002</dd>", f"<b>{facts['clusters'][0]['size']:,} rows</b>", facts["sample"]["note"]):
        assert text in page
    assert sorted(path.name for path in Path().iterdir()) == ["out", "parts"]

    assert command("predict out parts --out placed.parquet").status == 0
    assert_frame_equal(pl.read_parquet("placed.parquet"), written.drop("outlier_reason"))


@pytest.mark.parametrize("method", ["ants", "kmeans --clusters 3"])
def test_true_sizes_number_the_clusters(command, groups, write_parts, small_samples, monkeypatch, method):
    """The sample is made to overrate the smallest group, which alone is high in both columns."""
    sample_rows, tally_parts, seen = sampling.sample_rows, labeling.tally_parts, []

    def skewed(X, weights, *rest):
        return sample_rows(X, weights * ((X.min(axis=1) > 0.5) | (np.arange(len(X)) % 5 == 0)), *rest)

    def tallied(*arguments):
        seen.append(tally_parts(*arguments))
        return seen[-1]

    monkeypatch.setattr(sampling, "sample_rows", skewed)
    monkeypatch.setattr(labeling, "tally_parts", tallied)
    folder = write_parts([groups[:3000].with_columns(pl.col("x") + 20 * (pl.col("kind") == "c"))])
    ended = command(f"cluster parts --ignore kind --method {method}")
    labels = pl.read_parquet("parts-clusters/labels.parquet")["cluster"].to_numpy()
    assert seen[0].counts[0] <= 500
    assert np.median(labels.reshape(6, 500), axis=1).tolist() == [2, 1, 1, 0, 0, 0]
    assert (load("parts-clusters").predict(folder / "part-0.parquet") == labels).all()
    assert "come from a sample of" in ended.out


def test_a_failed_write_leaves_the_earlier_results(command, parts, monkeypatch):
    def full_disk(findings, draft_of, target, *_):
        draft_of(target).write_bytes(b"PAR1")
        raise OSError("No space left on device")

    Path("out").mkdir()
    Path("out/labels.parquet").write_text("earlier")
    monkeypatch.setattr(outputs, "_write_labels", full_disk)
    assert command("cluster parts --out out --overwrite --method kmeans --clusters 2").status == 1
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"labels.parquet": "earlier"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("parts --out parts", "among the parts"),
        ("parts --out gs://lake/out", "gs:// addresses cannot be used"),
        ("gs://lake/parts", "gs:// addresses cannot be used"),
        ("parts --like gs://lake/model", "gs:// addresses cannot be used"),
        ("parts --method nacre", "ants or kmeans"),
        ("parts --truth knid", "Did you mean 'kind'"),
        ("parts --clusters 4000", "3,002 distinct rows"),
        ("--example wine --scheduler tcp://127.0.0.1:1", "for a folder of Parquet parts"),
    ],
)
def test_refusals_leave_nothing(command, parts, line, message):
    ended = command(f"cluster {line}")
    assert (ended.status, message in ended.err) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["parts"]
    assert len(list(parts.iterdir())) == 13
