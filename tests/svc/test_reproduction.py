"""`reproduce aco-svc`, on Iris and small draws."""

import csv

import numpy as np
import pytest

from formicary._experiments import svc_paper, svc_trials
from formicary._experiments.running import Runner
from formicary._experiments.svc_trials import scores, with_noise
from formicary._experiments.uci import LabeledSet


def test_it_writes_its_tables_and_names_the_sets_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(svc_paper, "_NOISE_SHARES", (0.4,))
    monkeypatch.setattr(svc_paper, "_DRAWN_ROWS", 40)
    monkeypatch.delitem(svc_paper._SHAPES, "Ring")
    monkeypatch.setattr(svc_trials, "_compile", lambda: None)
    out = tmp_path / "out"
    report = svc_paper.reproduce(tmp_path, out, Runner(1), n_runs=1)
    assert (out / "results.md").read_text() == report
    assert (out / "time-and-noise.png").read_bytes().startswith(b"\x89PNG")
    assert "**Yeast was left out**" in report
    assert "(19.67)" in report
    runs = {run["reducer"]: run for run in csv.DictReader((out / "runs.csv").read_text().splitlines())}
    assert list(runs) == ["None", "HRE", "SNN", "ACO", "No ants", "Random", "AntClustering"]
    assert (runs["None"]["kept"], runs["HRE"]["kept"], runs["None"]["agreement"]) == ("149", "74", "1.0")
    assert f"{float(runs['ACO']['ari']):.3f}" in report
    assert {run["rows"] for run in csv.DictReader((out / "noise-runs.csv").read_text().splitlines())} == {
        "56"
    }


def test_the_spread_is_over_draws_and_not_over_sets():
    aris = np.reshape([[0.0, 0.4], [0.2, 1.0]], (2, 2, 1, 1))
    assert svc_paper.over_draws(aris).ravel() == pytest.approx([0.4, 0.283], abs=1e-3)


def test_added_noise_stays_in_the_box_and_is_not_scored():
    X, y = with_noise(LabeledSet(np.array([[0.0], [1], [8], [9]]), np.array([0, 0, 1, 1])), 0.5, seed=0)
    assert y.tolist() == [0, 0, 1, 1, -1, -1]
    assert ((X[4:] > 0) & (X[4:] < 9)).all()
    assert scores(y, np.array([0, 0, 0, 1, 2, 3])) == pytest.approx((0, 0.75))
