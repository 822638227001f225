import zipfile

import numpy as np
import polars as pl
import pytest

from formicary import load
from formicary._files import limits

rng = np.random.default_rng(0)


def people(n):
    return {
        "mass": rng.normal(70, 12, n),
        "rate": rng.uniform(0, 100, n) * (rng.random(n) < 0.7),
        "income": rng.lognormal(10, 1, n),
    }


@pytest.mark.parametrize(("name", "factor"), [("mass", 2.2), ("mass", 0.45), ("rate", 0.01), ("income", 100)])
def test_another_unit_gets_a_warning_that_names_the_column(fit, told, name, factor):
    new = people(60)
    (note,) = told(fit(people(300), weights={name: 1}).predict, new | {name: new[name] * factor})
    assert f"'{name}'" in note


@pytest.mark.parametrize("n_fitted", [12, 40, 500])
def test_a_resample_a_few_rows_or_one_cluster_is_no_alarm(fit, told, n_fitted):
    table = pl.DataFrame(people(n_fitted))
    result = fit(table)
    tables = [people(n) for n in (1, 20, 20, 25, 50, 2000)] + [
        table.filter(result.labels == k) for k in range(3)
    ]
    for new in [*tables, pl.DataFrame(people(5)) * 1000]:
        assert not told(result.predict, new)


def test_the_rows_are_judged_as_a_whole_across_batches(fit, told, tmp_path, monkeypatch):
    fit(people(300)).model.save(tmp_path / "model")
    monkeypatch.setattr(limits, "BATCH_CELLS", 6)
    new = pl.DataFrame(people(120))
    for n_shifted, n_notes in ((120, 1), (16, 0)):
        shifted = new.with_columns(pl.col("mass") + 100 * (pl.int_range(120) < n_shifted))
        shifted.write_parquet(tmp_path / "new.parquet")
        assert len(told(load(tmp_path / "model").predict, tmp_path / "new.parquet")) == n_notes


def test_vectors_from_another_source_get_a_warning(fit, told):
    result = fit(pl.DataFrame({"v": rng.normal(size=(200, 8)) + 2}))
    assert "'v'" in told(result.predict, pl.DataFrame({"v": rng.normal(size=(50, 8)) - 2}))[0]


def test_vectors_that_were_normalised_since_the_fit_get_a_warning(fit, told):
    V = rng.normal(size=(200, 32))
    assert (
        "nearer to the centre"
        in told(fit({"v": V}).predict, {"v": V / np.linalg.norm(V, axis=1)[:, None]})[0]
    )


@pytest.mark.parametrize(
    ("fitted", "new", "is_told"),
    [
        ("{} kg", "70 lb", True),
        ("${}", "€70", True),
        ("{}%", "0.7", True),
        ("0.{}", "70%", True),
        ("{} ms", "70 m", True),
        ("{} MW", "70 mW", True),
        ("{} kg", "70", False),
        ("{} lbs", "70 LB", False),
    ],
)
def test_a_written_unit_is_checked_even_for_one_row(fit, told, fitted, new, is_told):
    result = fit({"v": [fitted.format(value) for value in rng.integers(50, 90, 60)]})
    assert any("in the fit" in note for note in told(result.predict, {"v": [new]})) == is_told


def test_an_array_of_another_width_gets_a_warning(fit, told):
    X = rng.normal(size=(60, 3))
    assert "3 columns without names, but the table has 4" in told(fit(X).predict, np.c_[X[:, 0], X])[0]
    assert not told(fit(X, ignore="column_3").predict, X[:, :2])
    assert not told(fit({"a": X[:, 0]}).predict, {"b": X[:, 1], "a": X[:, 0]})


def test_a_donors_category_is_stored_as_one_number(fit, tmp_path):
    codes = rng.integers(0, 40, 400)
    table = {
        f"c{i}": [f"k{(code + i) % 40}" if rng.random() < 0.9 else None for code in codes] for i in range(5)
    }
    result = fit(table | {"yes": codes < 20}, weights=dict.fromkeys([*table, "yes"], 1))
    result.model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive, archive.open("donors.npy") as file:
        assert np.load(file).shape[1] == 6
    np.testing.assert_array_equal(
        load(tmp_path / "model")._model.encoder.donors, result.model._model.encoder.donors
    )
