import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances

from formicary import cluster_table
from formicary._columns.encoder import Encoder, unweighted
from formicary._columns.kinds.category import Category
from formicary._columns.kinds.number import Number
from formicary._explanation import cures
from formicary._explanation.outliers import THROUGHOUT
from formicary._explanation.outliers import explained as reasons_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Two clusters of eleven rows, about (5, 5) and about (105, 105).
ORDINARY = np.r_[np.c_[0:11, 0:11], np.c_[100:111, 100:111]].astype(float)


def explain_outliers(features, labels, scores=None, limit=None, used=None):
    """As for a method that cannot place rows. Only the first `used` features count."""
    columns, values = tuple(each.learn(True) for each in features[:used]), [f.values for f in features[:used]]
    X = unweighted(columns, values)
    return reasons_of(cures.Mender(features, Encoder(columns, X), X, labels, None), scores, limit)


def explained(*strays, extra=(), **options):
    X = np.r_[ORDINARY, strays]
    features = [Number("x", X[:, 0]), Number("y", X[:, 1]), *extra]
    return explain_outliers(features, np.repeat([0, 1, -1], [11, 11, len(strays)]), **options)


def colour(*codes):
    return Category("colour", np.array(codes), ("red", "green", "blue"))


def test_a_cell_is_named_only_if_the_row_cannot_be_mended_without_it():
    one, both = explained([105, 500], [-200, -300])
    assert (one.row, one.nearest_cluster, one.text) == (22, 1, "y high, 500 against 105 in cluster 1")
    assert both.text == "x low, -200 against 5 in cluster 0; y low, -300 against 5 in cluster 0"


def test_a_wild_cell_that_carries_a_row_to_another_cluster_is_still_its_one_reason():
    assert explained([5, 900])[0].text == "y high, 900 against 5 in cluster 0"


def test_a_category_is_a_reason_if_it_counts():
    extra = [colour(*[0] * 22, 2)]
    assert explained([5, 5], extra=extra)[0].text == "colour blue against red in cluster 0"
    (found,) = explained([5, 50], extra=extra, used=2)
    assert [reason.column for reason in found.reasons] == ["y"]


def test_the_highest_scores_come_first_and_fit_in_json():
    found = explained([5, 40], [5, -50], [5, 30], scores=np.r_[np.zeros(22), 0.7, 0.9, 0.6], limit=2)
    first, second = json.loads(json.dumps([each.as_json() for each in found], allow_nan=False))
    assert [(each["row"], each["score"]) for each in (first, second)] == [(23, 0.9), (22, 0.7)]
    assert first["reasons"] == [
        {"column": "y", "kind": "low", "value": -50, "typical": 5, "text": first["text"]}
    ]


def test_with_no_cluster_there_is_nothing_to_compare():
    found = explain_outliers([Number("x", ORDINARY[:, 0])], np.full(22, -1))
    assert {(each.nearest_cluster, each.reasons) for each in found} == {(None, ())}


def test_beside_a_ring_the_nearest_row_shows_what_is_typical():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    X = np.r_[10 * np.c_[np.cos(angles), np.sin(angles)], [[14, 0]]]
    (found,) = explain_outliers([Number("x", X[:, 0]), Number("y", X[:, 1])], np.r_[[0] * 200, -1])
    assert found.text == "x high, 14 against 10 in the nearest ordinary row"


def spoilt_table(seed):
    """Three groups, in which row n has 1 + n % 5 wild cells up to row 10, and a few cells are missing."""
    rng = np.random.default_rng(seed)
    X = rng.normal(0, 8, (3, 6))[np.arange(400) % 3] + rng.normal(size=(400, 6))
    X[rng.random(X.shape) < 0.03 * (seed % 2)] = np.nan
    for row in range(10):
        X[row, rng.choice(6, 1 + row % 5, replace=False)] = rng.choice([-1, 1], 1 + row % 5) * rng.uniform(
            40, 90
        )
    return pd.DataFrame(X, columns=list("abcdef"))


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {}), (1, {}), (2, {"outliers": 16}), (3, {"outliers": 16})]
)
def test_the_reasons_mend_the_row_and_no_fewer_cells_do(seed, options):
    result = cluster_table(table := spoilt_table(seed), n_clusters=3, n_jobs=1, **options)
    outliers = result.to_dict()["outliers"]
    assert {len(each["reasons"]) for each in outliers} == {0, 1, 2, 3}
    sets = [set(each) for size in (1, 2, 3) for each in itertools.combinations(table.columns, size)]
    for each in outliers:
        typical, row = table[result.labels == each["nearest_cluster"]].median(), table.loc[each["row"]]
        trials = {name: [(typical if name in cells else row)[name] for cells in sets] for name in table}
        mending = list(itertools.compress(sets, result.predict(trials) >= 0))
        if named := {reason["column"]: reason["typical"] for reason in each["reasons"]}:
            assert set(named) in mending
            assert len(named) == len(mending[0])
            assert named == pytest.approx(typical[list(named)].to_dict())
        else:
            assert (mending, each["text"]) == ([], THROUGHOUT)


def test_a_rows_reasons_do_not_depend_on_those_beside_it(monkeypatch):
    result = cluster_table(spoilt_table(1), n_clusters=3, n_jobs=1)
    together = result.to_dict()["outliers"]
    monkeypatch.setattr(cures, "_CELLS_AT_ONCE", 1)
    assert result.to_dict()["outliers"] == together


def test_a_far_place_is_measured_from_the_nearest_of_all_its_clusters_rows(monkeypatch):
    monkeypatch.setattr(cures, "_ORDINARY_ROWS", 40)
    places = np.r_[np.random.default_rng(0).normal([10, 20], 2, (600, 2)), [[10, 50], [-20, 20]]]
    result = cluster_table({"lat": places[:, 0], "lon": places[:, 1]}, n_clusters=1, outliers=2, n_jobs=1)
    km = 6371.0088 * haversine_distances(np.radians(places[600:]), np.radians(places[:600])).min(axis=1)
    told = {each["row"]: each["reasons"][0]["distance_km"] for each in result.to_dict()["outliers"]}
    assert told == pytest.approx({600: km[0], 601: km[1]})
