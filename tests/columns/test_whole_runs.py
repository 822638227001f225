"""What was learnt of the cells, through a save, a refit, a folder of parts and `to_pandas`."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from formicary import cluster_table, load
from formicary._pipeline import preparing

N = 240
rng = np.random.default_rng(0)
Y = np.arange(N) % 3
TABLE = pl.DataFrame(
    {
        "q": np.where(np.arange(N) % 11 == 0, 99, np.clip(1 + 2 * Y + rng.integers(-1, 2, N), 1, 5)),
        "worth": [f"${rng.integers(8, 13) * 3**y}{'KMM'[y]}" for y in Y],
        "wind_dir": (120 * Y + rng.normal(0, 9, N)).round() % 360,
        "where": [f"POINT ({9 * y + rng.random():.3f} {40 + rng.random():.3f})" for y in Y],
        "day": [f"{rng.integers(1, 28)} {['mai', 'juin', 'août'][y]} 2024" for y in Y],
    }
)
WEIGHTS = dict.fromkeys(TABLE.columns, 1)


@pytest.mark.filterwarnings("ignore")
def test_a_saved_model_and_a_refit_read_the_cells_as_the_fit_did(fit, tmp_path):
    TABLE.write_csv(path := tmp_path / "table.csv")
    result = fit(path, weights=WEIGHTS)
    assert adjusted_rand_score(Y, result.labels) == 1
    result.save(out := tmp_path / "out")
    np.testing.assert_array_equal(load(out).predict(out / "labels.csv"), result.labels)
    # Too few rows to show by themselves that 99 is a code.
    again = cluster_table(TABLE[:18], like=load(out))
    mean = again.profile.filter(column="q", measure="mean")["overall"][0]
    assert float(mean) == pytest.approx(TABLE[:18].filter(pl.col("q") < 99)["q"].mean(), rel=0.01)
    frame = result.to_pandas()
    assert [frame[name].dtype.kind for name in ("q", "worth", "day")] == ["i", "f", "M"]


def test_a_folder_of_parts_is_read_as_its_sample_was(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "SAMPLE_ROWS", 150)
    for number, part in enumerate(TABLE.iter_slices(100)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    assert adjusted_rand_score(Y, fit(tmp_path, weights=WEIGHTS).labels) == 1


def test_an_infinite_date_is_written_as_it_came(fit, tmp_path):
    days = pl.Series([2**31 - 1, *range(29)], dtype=pl.Int32).cast(pl.Date)
    fit(pl.DataFrame({"day": days, "x": Y[:30] + rng.random(30) / 9})).save(tmp_path)
    assert pl.read_csv(tmp_path / "labels.csv")["day"][:2].to_list() == ["infinity", "1970-01-01"]


def test_a_word_among_long_arrays_is_one_gap(read):
    vectors = rng.normal(size=(20, 1536))
    np.testing.assert_array_equal(read([*vectors, "n/a"]).values, np.vstack([vectors, [np.nan] * 1536]))


def test_a_stand_in_is_no_text(read):
    cells = ["Not Provided", "[deleted]", "My parcel was not provided", "I cannot log in"]
    feature = read(cells * 5, types={"v": "text"})
    assert feature.is_missing(feature.values)[:4].tolist() == [True, True, False, False]
