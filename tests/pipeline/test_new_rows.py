import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN

import formicary
from formicary._files import decoding


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "kmeans", "n_clusters": 3},
        {"method": "kernel-kmeans", "n_clusters": 3},
        {"method": "aco-svc"},
    ],
)
def test_a_saved_model_gives_the_training_rows_their_clusters(birds, tmp_path, options):
    result = formicary.cluster_table(birds, truth="kind", **options)
    result.model.save(tmp_path / "model.formicary")
    reordered = birds.iloc[:, ::-1].drop(columns="kind").rename(columns=str.upper)
    np.testing.assert_array_equal(formicary.load(tmp_path).predict(reordered), result.labels)
    assert (np.diff(np.bincount(result.labels + 1)[1:]) <= 0).all()


def test_a_row_is_placed_alike_in_any_batch(birds, result, tmp_path, monkeypatch):
    assert [result.predict(birds.iloc[[row]])[0] for row in (5, 7, 85)] == result.labels[[5, 7, 85]].tolist()
    pd.concat([birds] * 4).to_csv(tmp_path / "long.csv", index=False)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 4096)
    np.testing.assert_array_equal(result.predict(tmp_path / "long.csv"), np.tile(result.labels, 4))


def test_a_file_that_proves_another_decimal_mark_late_is_refused(result, tmp_path, monkeypatch):
    lines = ["bill,wing,mass,isle", *["30,180,3.125,Dream"] * 900, *['30,180,"3.125,5",Dream'] * 50]
    (tmp_path / "long.csv").write_text("\n".join(lines))
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 4096)
    with pytest.raises(ValueError, match=r"'mass'.*decimal\W+comma"):
        result.predict(tmp_path / "long.csv")
    assert set(result.predict(tmp_path / "long.csv", decimal="comma")) == {0}


def test_missing_columns_are_named(birds, result):
    with pytest.raises(ValueError, match="needs the columns 'bill', 'mass'"):
        result.predict(birds.drop(columns=["bill", "mass"]))


def test_an_unseen_category_is_a_warning_and_its_row_is_placed(birds):
    model = formicary.cluster_table(birds, truth="kind", weights={"isle": 1}).model
    with pytest.warns(UserWarning, match="'isle'.*never saw.*'Atlantis'"):
        assert model.predict(birds.iloc[[0, 80]].assign(isle="Atlantis")).tolist() == [0, 1]


def test_a_row_of_gaps_has_no_confidence(birds, result):
    blank = birds.iloc[:1].assign(bill=np.nan, wing=np.nan, mass=np.nan, isle=None)
    with pytest.warns(UserWarning, match="Row 1 has no value"):
        assert result.model.label(blank)["confidence"].to_list() == [0]


def test_no_rows_give_no_labels(birds, result):
    assert result.predict(birds.iloc[:0]).shape == (0,)


def test_a_method_that_cannot_place_rows_says_so(birds, tmp_path):
    formicary.cluster_table(birds, method=DBSCAN()).model.save(tmp_path / "kept")
    with pytest.raises(ValueError, match="DBSCAN cannot place new rows"):
        formicary.load(tmp_path / "kept").predict(birds)
