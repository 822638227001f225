import warnings
import zipfile

import numpy as np
import polars as pl
import pytest

from formicary import cluster_table, load
from formicary._files import limits

rng = np.random.default_rng(0)


def people(n, seed=0):
    rng = np.random.default_rng([n, seed])
    return {
        "mass": rng.normal(70, 12, n),
        "rate": rng.uniform(0, 100, n) * (rng.random(n) < 0.7),
        "income": rng.lognormal(10, 1, n),
    }


@pytest.mark.parametrize(("name", "factor"), [("mass", 2.2), ("mass", 0.45), ("rate", 0.01), ("income", 100)])
def test_another_unit_gets_a_warning_that_names_the_column(fit, told, name, factor):
    new = people(60)
    note, *_ = told(fit(people(300), weights={name: 1}).predict, new | {name: new[name] * factor})
    assert f"'{name}'" in note


@pytest.mark.parametrize("n_fitted", [12, 40, 500])
def test_a_resample_or_a_few_rows_are_no_alarm(fit, told, n_fitted):
    result = fit(people(n_fitted, n_fitted))
    for new in [*(people(n, 1) for n in (1, 20, 25, 50, 2000)), pl.DataFrame(people(5, 2)) * 1000]:
        assert not told(result.predict, new)


def customers(n, seed):
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    return pl.DataFrame(
        {
            "spend": rng.lognormal(4 + kind, 0.8),
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(30 + 10 * kind, 6)),
            "plan": np.array(["basic", "plus", "pro"])[np.where(rng.random(n) < 0.8, kind, 0)],
            "use": np.array(["never", "rarely", "sometimes", "often"])[kind + rng.integers(2, size=n)],
        }
    )


def test_false_alarms_are_under_one_in_twenty(fit, told):
    alarms = []
    for seed in range(12):
        result = fit(customers([60, 200, 1000][seed % 3], seed))
        alarms += [bool(told(result.predict, customers(n, [seed, n]))) for n in (20, 40, 80, 150, 300, 2000)]
    assert np.mean(alarms) < 0.05


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (pl.col("spend") * 2, "'spend' has shifted"),
        (pl.lit(None, pl.Float64).alias("spend"), "'spend' has no usable value"),
        (pl.lit(None, pl.String).alias("plan"), "'plan' has no usable value"),
        (pl.when(pl.int_range(600) % 2 == 0).then("spend"), "missing cells went from 0% to 50%"),
        (pl.col("plan").replace("pro", "plus"), "'plan' has shifted"),
        (pl.col("use").replace("never", "often"), "of the new rows rank above '"),
    ],
)
def test_a_column_that_is_empty_or_has_shifted_is_named(fit, told, change, words):
    result = fit(customers(1000, 0))
    assert words in told(result.predict, customers(600, 1).with_columns(change))[0]


def test_the_shares_that_are_told_are_those_of_the_rows(fit, told):
    result = fit(table := customers(1000, 0))
    new = pl.concat([table, table.filter(result.labels == 2)])
    before, now = (
        np.mean(result.labels == 2),
        np.mean(np.r_[result.labels, result.labels[result.labels == 2]] == 2),
    )
    for model in (result, result.model):
        assert f"cluster 2 from {before:.0%} to {now:.0%}" in told(model.predict, new)[-1]


def test_more_outliers_are_told_though_no_column_has_moved_much(told):
    X = np.random.default_rng(0).normal(size=(2000, 2))
    result = cluster_table(X[:1000], n_clusters=1, outliers=0.01, n_jobs=1)
    X[-50:] += 20
    (note,) = told(result.predict, X[1000:])
    assert note.startswith("The share of outliers differs from the fit's: from 1% to ")


def test_a_refit_is_what_later_rows_are_compared_with(fit, told):
    def dearer(seed):
        return customers(1000, seed).with_columns(pl.col("spend") * 2)

    with warnings.catch_warnings(action="ignore"):
        later = cluster_table(dearer(1), like=fit(customers(1000, 0)), n_jobs=1)
    assert not told(later.model.predict, dearer(2))
    assert "'spend'" in told(later.model.predict, customers(1000, 3))[0]


def test_the_rows_are_judged_as_a_whole_across_batches(fit, told, tmp_path, monkeypatch):
    fit(people(300)).model.save(tmp_path / "model")
    monkeypatch.setattr(limits, "BATCH_CELLS", 6)
    new = pl.DataFrame(people(120))
    for n_shifted, n_notes in ((120, 1), (4, 0)):
        shifted = new.with_columns(pl.col("mass") + 100 * (pl.int_range(120) < n_shifted))
        shifted.write_parquet(tmp_path / "new.parquet")
        assert (
            sum("column" in note for note in told(load(tmp_path / "model").predict, tmp_path / "new.parquet"))
            == n_notes
        )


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
