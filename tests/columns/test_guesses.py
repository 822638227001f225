"""Missing cells lower a row's confidence as far as they matter."""

import numpy as np
import polars as pl
import pytest

from formicary import cluster_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def two_groups(n, seed, share=0.5, blanked=0.1):
    """Only `income` tells them apart. Return the rows, and the same with some cells missing."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3)) + np.outer(rng.random(n) < share, [14, 0, 0])
    holed = np.where(rng.random(X.shape) < blanked, np.nan, X)
    return (pl.DataFrame(each, ["income", "age", "height"], nan_to_null=True) for each in (X, holed))


@pytest.mark.parametrize(("seed", "share"), [(0, 0.5), (1, 0.25), (2, 0.1)])
def test_the_confidence_of_a_guess_is_how_often_it_is_right(seed, share):
    _, table = two_groups(800, seed, share, 0.02)
    model = cluster_table(table, n_clusters=2, n_jobs=1).model
    whole, holed = map(model.label, two_groups(3000, seed + 10, share, 0.2))
    placed = (whole["cluster"] >= 0) & (holed["cluster"] >= 0)
    guessed = holed["income"].is_null() & (holed["age"].is_not_null() | holed["height"].is_not_null())
    is_right = (whole["cluster"] == holed["cluster"]).filter(placed & guessed)
    assert holed["confidence"].filter(placed & guessed).mean() == pytest.approx(is_right.mean(), abs=0.13)
    unmoved = placed & holed["income"].is_not_null() & holed["age"].is_null()
    assert (holed["confidence"] - whole["confidence"]).filter(unmoved).mean() > -0.02


def test_it_is_the_same_from_a_fit_an_edit_and_any_batch():
    _, table = two_groups(500, 0)
    result = cluster_table(table, n_clusters=2, n_jobs=1)
    assert np.median(result.confidence[table["income"].is_null()]) < 0.7
    np.testing.assert_array_equal(result.rename({0: "A"}).confidence, result.confidence)
    np.testing.assert_allclose(
        result.model.label(table[::-1])["confidence"][::-1], result.confidence, atol=1e-4
    )
    for row in table["income"].is_null().arg_true()[:5]:
        alone = result.model.label(table[row : row + 1])["confidence"][0]
        assert alone == pytest.approx(result.confidence[row], abs=1e-4)


def test_a_cell_stops_mattering_once_the_clusters_that_it_parts_are_merged():
    _, table = two_groups(500, 0)
    merged = cluster_table(table, n_clusters=2, n_jobs=1).merge(0, 1)
    assert np.median(merged.confidence[table["income"].is_null()]) > 0.95
