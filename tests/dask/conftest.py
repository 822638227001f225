from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from formicary._cli.app import run
from formicary._map import layout
from formicary._parts import folder
from formicary._pipeline import fitting, preparing


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _small_maps(monkeypatch):
    """The map's layout would take half of each run, and is not what is tested here."""
    monkeypatch.setattr(layout, "MAX_ROWS", 300)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line):
        with pytest.raises(SystemExit) as ended:
            run(line.split())
        return Ended(ended.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def groups():
    """Three groups of 1,500, 1,000 and 500 rows, sorted by group with the smallest first, then two strays."""
    rng = np.random.default_rng(0)
    group = np.repeat([2, 1, 0], [500, 1000, 1500])
    X = np.array([[0, 0], [14, 0], [7, 13]])[group] + rng.uniform(-2, 2, (3000, 2))
    x, y = np.r_[X, [[60, 60], [-50, 40]]].T
    return pl.DataFrame({"x": x, "y": y, "kind": [*("abc"[each] for each in group), None, None]})


@pytest.fixture
def write_parts(tmp_path):
    def write(frames, name="parts"):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
        for number, frame in enumerate(frames):
            frame.write_parquet(tmp_path / name / f"part-{number}.parquet")
        return tmp_path / name

    return write


@pytest.fixture
def parts(groups, write_parts):
    """Thirteen parts, so that part-10 must follow part-9."""
    return write_parts(groups.iter_slices(250))


@pytest.fixture
def small_samples(monkeypatch):
    """Make 3,000 rows a large table: many pieces, and samples that leave most rows out."""
    monkeypatch.setattr(folder, "_SHORTEST_PIECE", 400)
    monkeypatch.setattr(preparing, "_FEWEST_ROWS", 100)
    monkeypatch.setattr(preparing, "SAMPLE_ROWS", 400)
    monkeypatch.setattr(fitting, "SCOUTS", 1000)
