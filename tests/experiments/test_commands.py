"""`formicary compare` and `reproduce`, and the paper's methods in `formicary cluster`."""

import csv

import pytest

from formicary._cli.app import run
from formicary._experiments import nacre_paper
from formicary.datasets import make_ring

QUICK = ["--method", "kmeans", "--method", "nacre", "--runs", "1", "--jobs", "1", "--truth", "kind"]


@pytest.fixture
def formicary(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as end:
            run(list(arguments))
        return end.value.code, *capsys.readouterr()

    return call


def save(path, separator=",", decimal="."):
    rows = [(f"{a:.4f}", f"{b:.4f}", ("core", "ring")[c]) for (a, b), c in zip(*make_ring(120), strict=True)]
    text = "\n".join(separator.join(row) for row in [("width", "depth", "kind"), *rows])
    path.write_text(text.replace(".", decimal))
    return path.name


def test_compare_prints_the_tables_and_writes_them_with_the_figures(formicary, tmp_path):
    files = save(tmp_path / "plain.csv"), save(tmp_path / "=1+1 $<b>$.csv", ";", ",")
    status, printed, _ = formicary("compare", *files, *QUICK, "--out", "out")
    out = tmp_path / "out"
    assert status == 0
    assert printed == (out / "results.md").read_text()
    assert r"=1+1 \$\<b\>\$" in printed
    assert {path.stem for path in out.glob("*.png")} == {"ranks", "projections", "distances"}
    runs = list(csv.DictReader((out / "runs.csv").read_text().splitlines()))
    assert [row["set"] for row in runs[::2]] == ["plain", "'=1+1 $<b>$"]
    assert [row["F"] for row in runs[:2]] == [row["F"] for row in runs[2:]]
    assert float(runs[0]["F"]) < 0.8 < float(runs[1]["F"])

    assert formicary("compare", files[0], *QUICK, "--out", "out")[0] == 0
    assert not (out / "ranks.png").exists()


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--out", "."], "would overwrite the input"),
        (["--out", "runs.csv/inside"], "not a writable folder"),
        (["--truth", "knid"], "knid"),
        (["--ignore", "height"], "height"),
        (["--type", "width"], "--type"),
        (["--method", "magic"], "no method named"),
        (["--alpha", "5"], "between 0 and 1"),
        (["absent.csv"], "absent"),
        (["./runs.csv"], "given 2 times"),
    ],
)
def test_compare_refuses_bad_input_and_touches_nothing(formicary, tmp_path, extra, message):
    name = save(tmp_path / "runs.csv")
    before = (tmp_path / name).read_bytes()
    status, printed, errors = formicary("compare", name, *QUICK, *extra)
    assert (status, printed) == (2, "")
    assert message in errors
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_reproduce_hands_its_options_to_the_paper(formicary, monkeypatch):
    monkeypatch.setattr(nacre_paper, "reproduce", lambda data, out, runner: f"{data} {out} {runner.n_jobs}")
    assert formicary("reproduce", "NACRE", "--data", "uci", "--jobs", "3")[:2] == (
        0,
        "uci reproduced-nacre 3",
    )


def test_reproduce_refuses_a_missing_data_folder(formicary, tmp_path):
    status, _, errors = formicary("reproduce", "nacre", "--data", "typo")
    assert status == 2
    assert "no folder typo" in errors
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["nacre-k", "lf", "atta", "ack", "kernel-kmeans --clusters 2"])
def test_cluster_runs_each_method(formicary, tmp_path, method):
    name = save(tmp_path / "ring.csv")
    assert formicary("cluster", name, "--truth", "kind", "--out", "out", "--method", *method.split())[0] == 0
    rows = list(csv.DictReader((tmp_path / "out" / "labels.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 120
    assert min(int(row["cluster"]) for row in rows) == 0
