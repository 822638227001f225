import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist

from formicary._core.errors import InputError

rng = np.random.default_rng(0)
V = (rng.normal(size=(3, 12))[np.arange(60) % 3] + rng.normal(0, 0.2, (60, 12)) * np.arange(1, 13) / 6).round(
    4
)
SPELLINGS = {
    "polars array": pl.DataFrame({"v": V}),
    "polars list": pl.DataFrame({"v": V.tolist()}),
    "pandas arrays": pd.DataFrame({"v": list(V)}),
    "json": {"v": [json.dumps(row) for row in V.tolist()]},
    "numpy print": {"v": [str(row) for row in V]},
    "tuple": {"v": [str(tuple(row)) for row in V.tolist()]},
    "numpy repr": {"v": [repr(row.astype("f4")) for row in V]},
    "numpy scalars": {"v": [str(list(row)) for row in V]},
    "torch": {"v": [f"tensor([{row}], device='cuda:0')" for row in V.tolist()]},
    "r": {"v": [f"c{tuple(row)}" for row in V.tolist()]},
    "matrices of one row": pd.DataFrame({"v": list(V[:, None])}),
    "bare with spaces": {"v": [" ".join(map(str, row)) for row in V]},
    "bare with bars": {"v": ["|".join(map(str, row)) for row in V]},
    "postgres": {"v": ["{" + ",".join(map(str, row)) + "}" for row in V.tolist()]},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_is_the_same_vectors(prepare, spelling):
    (feature,) = prepare(SPELLINGS[spelling]).features
    assert feature.kind == "vector"
    np.testing.assert_array_equal(feature.values, V)


def test_the_geometry_is_kept_and_the_whole_counts_as_one_column(prepare):
    X = prepare(pl.DataFrame({"v": V})).X
    np.testing.assert_allclose(pdist(X), pdist(V) / np.sqrt(V.var(axis=0).sum()))
    np.testing.assert_allclose(prepare(pl.DataFrame({"v": V}), weights={"v": 3}).X, 3 * X)
    np.testing.assert_array_equal(prepare(pl.DataFrame({"v": V}), scale=False).X, V)


def test_one_wild_vector_does_not_shrink_the_rest(prepare):
    X = prepare(pl.DataFrame({"v": np.vstack([V, np.full(12, 1e9)])})).X
    assert X[:-1].var(axis=0).sum() == pytest.approx(1)


def test_float32_vectors_are_not_copied(prepare):
    table = pl.DataFrame({"v": V.astype(np.float32)})
    assert np.shares_memory(prepare(table).features[0].values, table["v"].to_numpy())


@pytest.mark.parametrize("as_cell", [list, json.dumps])
def test_a_vector_of_another_length_is_an_error_that_names_its_row(prepare, as_cell):
    rows = V.tolist()
    rows[0] = rows[0][:5]
    with pytest.raises(InputError, match=r"Row 1 of the column 'v' is a vector of length 5, .* length 12"):
        prepare({"v": [as_cell(row) for row in rows]})


def test_new_vectors_must_have_the_models_length(fit):
    with pytest.raises(ValueError, match="length 5, but the model's have length 12"):
        fit(pl.DataFrame({"v": V})).predict(pl.DataFrame({"v": V[:, :5]}))


@pytest.mark.parametrize(
    ("cell", "cause"), [("[0.1 0.2 ... 0.3]", "cut short"), (str([np.inf] * 12), "infinite")]
)
def test_a_spoilt_vector_is_named(prepare, cell, cause):
    cells = [cell] * 60 if "..." in cell else [*SPELLINGS["json"]["v"], cell]
    with pytest.raises(InputError, match=cause):
        prepare({"v": cells})


def test_empty_and_holed_vectors_are_gaps(prepare):
    prepared = prepare({"v": [*V.tolist(), None, [], [None] + [1.0] * 11], "x": rng.normal(size=63)})
    assert np.flatnonzero(np.isnan(prepared.features[0].values).all(axis=1)).tolist() == [60, 61, 62]
    assert np.isfinite(prepared.X).all()
    assert "Row 63" in prepared.notes[0]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"({value},{value + 100}.00)" for value in range(101, 161)], "number"),
        (["(0, 5]", "(5, 10]"] * 30, "category"),
        ([[0.5] * (1 + row % 20) for row in range(60)], "other"),
        ([[1, 2], [2], [3, 1, 2]] * 20, "tags"),
        ([[True, False], [True, True]] * 30, "vector"),
        ([[0.5, 1.5]] * 60, "constant"),
        ([{"a": row} for row in range(60)], "other"),
    ],
)
def test_what_only_looks_like_vectors(kind_of, cells, kind):
    assert kind_of(cells) == kind


@pytest.mark.parametrize("form", ["[{} of 3] part (a)", "[{}, 2] see (a)", "({}, by mail)"])
def test_words_in_brackets_are_no_vector(kind_of, form):
    assert kind_of([form.format(row % 3) for row in range(30)]) == "category"


@pytest.mark.parametrize("odd", ["n/a", ["n/a"], [0.5, "n/a", 0.5], "error: timed out"], ids=str)
@pytest.mark.parametrize(
    "as_cell", [str, lambda cell: list(map(str, cell)) if isinstance(cell, list) else [cell]]
)
def test_a_word_among_vectors_is_one_gap(read, odd, as_cell):
    vectors = np.random.default_rng(0).normal(size=(30, 3)).round(2)
    feature = read([as_cell(cell) for cell in [*vectors.tolist(), odd]])
    np.testing.assert_array_equal(feature.values, np.vstack([vectors, [np.nan] * 3]))
