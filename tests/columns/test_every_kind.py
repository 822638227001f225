"""One table with a column of each kind, through every step that a kind takes part in."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from formicary import load
from formicary._explanation.cures import Mender
from formicary._explanation.outliers import explained
from formicary._pipeline import preparing

N = 240
rng = np.random.default_rng(0)
Y = np.arange(N) % 3
WORDS = np.array(
    [["refund", "invoice", "money"], ["login", "password", "reset"], ["parcel", "courier", "post"]]
)
TABLE = pl.DataFrame(
    {
        "text": [f"about the {' and '.join(rng.choice(WORDS[y], 4))}" for y in Y],
        "vector": np.eye(3)[Y] + rng.normal(0, 0.1, (N, 3)),
        "tags": [";".join(rng.choice(WORDS[y], 2, replace=False)) for y in Y],
        "boolean": ["Option" if y == 0 else None for y in Y],
        "ordinal": np.array(["never", "rarely", "sometimes", "often", "always", "always"])[
            2 * Y + (rng.random(N) < 0.5)
        ],
        "time": [f"{(8 * y - rng.integers(2)) % 24}:{rng.integers(60):02}" for y in Y],
        "latitude": 30.0 * Y + rng.normal(size=N),
        "longitude": (120.0 * Y + rng.normal(size=N)) % 360 - 180,
    }
)
TABLE = TABLE.with_columns(
    pl.when(pl.int_range(N) != 7 + at).then(name) for at, name in enumerate(TABLE.columns)
)
TYPES = {"text": "text"}
WEIGHTS = dict.fromkeys(TABLE.columns, 1)


def test_the_kinds_are_saved_and_place_rows_as_they_were_fitted(fit, told, tmp_path):
    result = fit(TABLE, types=TYPES, weights=WEIGHTS)
    assert adjusted_rand_score(Y, result.labels) == 1
    facts = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [each["kind"] for each in facts["columns"]] == TABLE.columns
    result.save(tmp_path)
    model = load(tmp_path)
    assert model.columns == sorted(TABLE.columns)
    for new in (TABLE, tmp_path / "labels.csv"):
        assert not told(model.predict, new)
        np.testing.assert_array_equal(model.predict(new), result.labels)
    assert [model.predict(TABLE[row : row + 1])[0] for row in range(6, 16)] == result.labels[6:16].tolist()
    assert len(model.predict(TABLE[:0])) == 0


def test_the_order_of_the_rows_does_not_matter(prepare):
    order = rng.permutation(N)
    one, other = (prepare(table, types=TYPES, weights=WEIGHTS).X for table in (TABLE, TABLE[order]))
    np.testing.assert_allclose(one[order], other, atol=1e-9)


def test_a_folder_of_parts_gives_the_same_clusters(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "SAMPLE_ROWS", 150)
    for number, part in enumerate(TABLE.iter_slices(100)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    result = fit(tmp_path, types=TYPES, weights=WEIGHTS)
    assert adjusted_rand_score(Y, result.labels) == 1
    assert {each["keywords"][0] for each in result.to_dict()["clusters"]} < set(WORDS.flat)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        (["text"], 'text "about the'),
        (["vector"], "vector apart, 1."),
        (["tags"], " against "),
        (["ordinal"], "ordinal high, always against"),
        (["time"], "time early, 1"),
        (["latitude", "longitude"], " km from "),
    ],
)
def test_each_kind_says_why_a_row_is_an_outlier(prepare, columns, words):
    prepared = prepare(TABLE[np.r_[15:N:3, 17]], columns=columns, types=TYPES)
    labels = np.r_[np.zeros(len(prepared.X) - 1, int), -1]
    assert (
        words
        in explained(Mender(prepared.features, prepared.encoder, prepared.X, labels, None), None)[0].text
    )
