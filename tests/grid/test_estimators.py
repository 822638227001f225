"""What the four grid methods promise as estimators."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from formicary import ACK, ATTA, NACRE, LumerFaieta
from formicary._grid import atta

QUICK = [
    *(NACRE(init) for init in ("keca", "kpca", "pca", "random")),
    NACRE(move="jump"),
    NACRE(move="walk", stay="printed", max_cycles=30),
    LumerFaieta(max_cycles=500),
    LumerFaieta(move="walk", alpha=0.5, max_cycles=500),
    ATTA(max_cycles=2000),
    ATTA(metric="cosine", memory_size=0, max_cycles=2000),
    ACK(max_cycles=20),
]


@pytest.fixture(autouse=True)
def _few_last_moves(monkeypatch):
    """After a short run ATTA's ants find no heap, and would spend all their last moves in the search."""
    monkeypatch.setattr(atta, "_LAST_MOVES", 20)


@pytest.mark.parametrize(
    "model", [NACRE(), LumerFaieta(max_cycles=2000), ATTA(max_cycles=50_000), ACK()], ids=repr
)
def test_scikit_learns_checks(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize("model", QUICK, ids=repr)
def test_the_seed_decides_the_result(model, rows):
    first, again, other = (clone(model).set_params(random_state=seed).fit(rows) for seed in (0, 0, 1))
    assert first.embedding_.tolist() == again.embedding_.tolist() != other.embedding_.tolist()
    assert len(np.unique(first.embedding_, axis=0)) == len(rows)
    assert 0 <= first.embedding_.min() <= first.embedding_.max() < first.grid_size_
    sizes = np.bincount(first.labels_).tolist()
    assert sizes == sorted(sizes, reverse=True)
    assert len(sizes) == first.n_clusters_


@pytest.mark.parametrize("model", QUICK, ids=repr)
@pytest.mark.parametrize("X", [[[1.0]], [[0.0], [1.0]], [[0.0, 1], [1, 1], [5, 1]], [[3.0, 3.0]] * 12])
def test_tiny_and_constant_tables(model, X):
    assert len(clone(model).fit_predict(X)) == len(X)


@pytest.mark.parametrize("model", [*QUICK[:3], QUICK[-1]], ids=repr)
def test_scikit_learns_output_setting_changes_nothing(model, rows):
    with config_context(transform_output="polars"):
        cells = clone(model).fit(rows).embedding_
    assert cells.tolist() == clone(model).fit(rows).embedding_.tolist()


@pytest.mark.parametrize("method", [LumerFaieta, ATTA, ACK])
def test_a_quadratic_method_refuses_many_rows_and_names_the_default(method):
    with pytest.raises(ValueError, match=r"at most 5,000 rows.*5,001.*AntClustering"):
        method().fit(np.zeros((5001, 1)))


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (NACRE, "init", "tsne"),
        (NACRE, "move", None),
        (NACRE, "stay", "exact"),
        (NACRE, "bandwidth", 0),
        (NACRE, "bandwidth", "wide"),
        (NACRE, "delta0", np.nan),
        (NACRE, "max_radius", 0),
        (NACRE, "max_radius", 2.5),
        (NACRE, "max_cycles", -1),
        (LumerFaieta, "alpha", -1),
        (LumerFaieta, "alpha", "mean"),
        (LumerFaieta, "move", "fly"),
        (LumerFaieta, "n_ants", 0),
        (ATTA, "metric", "manhattan"),
        (ATTA, "memory_size", -1),
        (ACK, "beta", 0),
    ],
)
def test_a_bad_parameter_is_named(method, name, value, rows):
    with pytest.raises(ValueError, match=name):
        method(**{name: value}).fit(rows)


@pytest.mark.parametrize("model", [QUICK[0], *QUICK[-4:]], ids=repr)
def test_progress_shows_on_a_terminal_when_asked(model, rows, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    clone(model).fit(rows)
    assert capsys.readouterr().err == ""
    clone(model).set_params(verbose=True).fit(rows)
    shown = capsys.readouterr()
    assert "Moving the ants" in shown.err or "Sorting the rows" in shown.err
    assert shown.out == ""
