"""The whole reproduction, with one run and short-lived rivals."""

from functools import partial

import pytest
from sklearn.preprocessing import minmax_scale

from formicary import ATTA, NACRE, LumerFaieta
from formicary._experiments import nacre_paper
from formicary.datasets import make_line
from formicary.metrics import f_measure


class OwnRunner:
    """Anything with this method can take the place of `Runner`."""

    def map(self, function, items, description):
        return [function(item) for item in items]


def cells(report, heading, *start):
    section = report.split(f"## {heading}")[1].split("\n## ")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in section.splitlines()]
    return next(row[len(start) :] for row in rows if tuple(row[: len(start)]) == start)


def test_offline_it_writes_everything_for_the_sets_that_it_has(tmp_path, monkeypatch):
    monkeypatch.setattr(nacre_paper, "ATTA", partial(ATTA, max_cycles=0))
    monkeypatch.setitem(nacre_paper._METHODS, "ATTA", ATTA(max_cycles=0))
    monkeypatch.setitem(nacre_paper._METHODS, "LF", LumerFaieta(max_cycles=100))
    monkeypatch.setattr(nacre_paper.VARIANTS["Printed rules"], "max_cycles", 10)
    monkeypatch.delitem(nacre_paper._SYNTHETIC, "Square")
    monkeypatch.setattr(nacre_paper, "_REAL", ["Wine", "Wisconsin", "Zoo"])
    monkeypatch.setattr(nacre_paper, "NACRE", partial(NACRE, max_cycles=0))
    report = nacre_paper.reproduce(None, tmp_path, OwnRunner(), n_runs=1)

    assert report == (tmp_path / "results.md").read_text()
    assert sorted(path.name[:4] for path in tmp_path.iterdir()) == [
        *("abla", "ants", "fig4", "fig5", "fig6", "fig7", "fig8", "resu", "runs")
    ]
    assert "**Wisconsin was left out**" in report
    assert "**Zoo was left out**" in report

    X, y = make_line()
    score = f"{f_measure(y, NACRE().fit_predict(minmax_scale(X))):.3f}"
    assert cells(report, "Table 6", "F", "Line")[2] == cells(report, "Table 7", "F", "Line")[4]
    assert cells(report, "Table 7", "F", "Line")[4] == f"{score} (0.814)"
    assert cells(report, "Ablation", "Jumps and migration (default)")[1] == score
    assert cells(report, "Tables 8", "5", "0.1")[::5] == ["7.779 (7.779)", "1.772 (1.121)"]
    assert cells(report, "Table 12", "F", "printed")[-2:] == ["18.4", "9.471"]
    assert cells(report, "Table 12", "F", "paper's scores")[-2:] == ["22.9", "17.6154"]
    assert sum(map(float, cells(report, "Table 12", "F", "ours")[:5])) == pytest.approx(15, abs=1e-3)
    assert cells(report, "NAC-RE against", "ER", "paper's scores")[:2] == ["better", "not shown"]
