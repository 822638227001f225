import subprocess
import sys
from pathlib import Path

import numba
import numpy as np

from formicary._cli.shared import working

FIXTURES = Path(__file__).parents[1] / "pipeline" / "fixtures"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "formicary", "cluster", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ended.stderr.splitlines()}
    assert "--truth" in ended.stdout
    assert "typer" in imported
    assert not imported & {"numba", "sklearn", "scipy", "polars", "matplotlib"}


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    for times in (1, 0):
        with working():
            first(), second()
        assert capsys.readouterr().err.count("compile") == times


def test_rows_pass_through_a_pipe():
    placed = (FIXTURES / "v1-placed.csv").read_text()
    command = [sys.executable, "-m", "formicary", "predict", FIXTURES / "v1.formicary", "-"]
    ended = subprocess.run(command, input=placed, capture_output=True, text=True, check=True)
    header, *rows = (line.split(",") for line in ended.stdout.splitlines())
    assert header[-3:] == ["cluster_2", "confidence_2", "outlier_score_2"]
    assert [row[-3] for row in rows] == [line.split(",")[-3] for line in placed.splitlines()[1:]]


def test_a_plain_table_is_clustered_without_the_slowest_imports(tmp_path):
    np.savetxt(tmp_path / "cloud.csv", np.random.default_rng(0).normal(size=(200, 3)), "%.3f", ",")
    command = [sys.executable, "-X", "importtime", "-m", "formicary", "cluster", "cloud.csv"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    imported = {line.split("|")[-1].strip() for line in ended.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"sklearn", "scipy.stats", "pandas"}


def test_the_files_are_the_same_with_the_work_side_by_side_or_in_turn(formicary):
    for jobs in (1, 2):
        assert formicary(f"cluster points.csv --jobs {jobs} --out {jobs}").status == 0
    for name in ("labels.csv", "profile.csv", "map.png", "report.html"):
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()


def test_numbers_that_are_read_ahead_are_those_read_on_demand(formicary):
    """Only a plain file is read ahead, and only with a thread to spare."""
    rng = np.random.default_rng(0)
    cells = (
        (rng.normal(size=(300, 3)) + 6 * rng.integers(2, size=(300, 1))).round(2).astype(str).astype(object)
    )
    cells[5, 0], cells[7, 1], cells[250, 2] = "", "-999", "-1+cmd|' /C calc'!A0"
    Path("odd.csv").write_text("\n".join(["a,b,c", *map(",".join, cells)]))
    runs = [formicary(f"cluster odd.csv --missing -999 --jobs {jobs} --out {jobs}") for jobs in (1, 2)]
    assert [run.status for run in runs] == [0, 0]
    for name in ("labels.csv", "profile.csv"):
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()
    assert ",'-1+cmd" in Path("2", "labels.csv").read_text()
