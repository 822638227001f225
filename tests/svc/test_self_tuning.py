"""q and C chosen without labels."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale

from formicary import AntColonyReducer, SharedNeighborReducer, SupportVectorClustering
from formicary._svc.choice import agreement

ACO = AntColonyReducer()
either = pytest.mark.parametrize("reducer", [None, ACO], ids=["plain", "aco"])
SHAPES = {
    "moons": make_moons(300, noise=0.06, random_state=0),
    "circles": make_circles(300, noise=0.04, factor=0.4, random_state=0),
    "wide": make_blobs(200, n_features=20, centers=4, random_state=0),
    "one column": make_blobs(150, centers=[[0], [10], [20]], random_state=0),
    "ten rows": make_blobs(10, centers=[[0, 0], [50, 50]], random_state=0),
    "categories": (np.eye(3).repeat(50, axis=0), np.arange(3).repeat(50)),
}


@either
@pytest.mark.parametrize("name", SHAPES)
def test_it_finds_clear_groups(name, reducer):
    X, y = SHAPES[name]
    assert adjusted_rand_score(y, SupportVectorClustering(reducer).fit_predict(X)) > 0.97


@either
def test_it_parts_groups_that_overlap(reducer):
    X, y = make_blobs(600, centers=[[0, 0], [4.5, 0]], random_state=0)
    assert adjusted_rand_score(y, SupportVectorClustering(reducer).fit_predict(X)) > 0.8


@either
@pytest.mark.parametrize(("kind", "n_columns"), [("uniform", 2), ("normal", 10)])
def test_a_cloud_is_one_cluster(kind, n_columns, reducer):
    X = getattr(np.random.default_rng(0), kind)(size=(300, n_columns))
    model = SupportVectorClustering(reducer).fit(X)
    assert model.n_clusters_ == 1
    assert not model.labels_.any()


@pytest.mark.parametrize(
    ("asked", "found", "reducer"),
    [(1, 1, None), (7, 7, None), ((2, 6), 4, None), ((1, 2), 2, None), (2, 2, ACO), (7, 7, ACO)],
)
def test_it_gives_the_number_of_clusters_asked_for(asked, found, reducer):
    X, y = make_blobs(160, centers=[[0, 0], [0, 9], [30, 0], [30, 9]], random_state=0)
    model = SupportVectorClustering(reducer, n_clusters=asked).fit(X)
    assert model.n_clusters_ == len(set(model.labels_)) == found
    assert model.predict(X).tolist() == model.labels_.tolist()
    assert found > 4 or adjusted_rand_score(y * found // 4, model.labels_) == 1


def test_more_clusters_than_the_contours_make_are_refused():
    with pytest.raises(ValueError, match="at most 3 clusters, not 4"):
        SupportVectorClustering(n_clusters=4).fit(SHAPES["categories"][0])


def test_the_holes_that_snn_cuts_in_a_cloud_are_no_evidence():
    X = np.random.default_rng(0).uniform(size=(300, 2))
    assert SupportVectorClustering(SharedNeighborReducer()).fit(X).n_clusters_ == 1


@either
def test_real_classes_that_overlap_and_fray_are_not_one_cluster(reducer):
    X, y = load_breast_cancer(return_X_y=True)
    assert adjusted_rand_score(y, SupportVectorClustering(reducer).fit_predict(minmax_scale(X))) > 0.4


def test_rounding_makes_no_clusters():
    X = np.random.default_rng(0).normal(scale=2, size=(3000, 2)).round()
    assert SupportVectorClustering().fit(X).n_clusters_ == 1


@either
def test_order_units_copies_and_threads_do_not_matter(reducer):
    X, _ = make_blobs(200, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    order = np.random.default_rng(0).permutation(200)
    first = SupportVectorClustering(reducer, n_jobs=1).fit(X)
    again = SupportVectorClustering(reducer, n_jobs=3).fit(np.tile(X[order] * 2.0**40, (4, 1)))
    assert again.labels_[:200].tolist() == first.labels_[order].tolist()
    assert again.outlier_scores_[:200] == pytest.approx(first.outlier_scores_[order], abs=1e-3)


def test_a_wild_row_spoils_nothing():
    X, y = SHAPES["moons"]
    model = SupportVectorClustering().fit(np.vstack([X, [1e12, 0]]))
    assert adjusted_rand_score(y, model.labels_[:-1]) > 0.97
    assert model.outlier_scores_.argmax() == len(X)


@either
def test_the_chosen_values_give_the_fit_again(reducer):
    X, _ = SHAPES["moons"]
    tuned = SupportVectorClustering(reducer).fit(X)
    given = SupportVectorClustering(reducer, q=tuned.q_, C=tuned.C_).fit(X)
    assert given.labels_.tolist() == tuned.labels_.tolist()
    assert given.radius_ == pytest.approx(tuned.radius_, abs=1e-3)


def test_the_hierarchy_runs_from_coarse_to_fine():
    X, y = make_blobs(60, centers=[[0, 0], [0, 7], [60, 0], [60, 7]], cluster_std=0.8, random_state=0)
    model = SupportVectorClustering(C=1).fit(X)
    assert list(model.hierarchy_) == sorted(model.hierarchy_)
    assert model.hierarchy_[model.q_].tolist() == model.labels_.tolist()
    assert any(adjusted_rand_score(y, labels) == 1 for labels in model.hierarchy_.values())
    assert any(adjusted_rand_score(y // 2, labels) == 1 for labels in model.hierarchy_.values())
    assert not model.hierarchy_[min(model.hierarchy_)].any()


def test_agreement_is_the_ari_of_many_copies():
    rng = np.random.default_rng(0)
    first, copies = rng.integers(4, size=30), rng.integers(1000, 3000, 30)
    second = np.where(rng.random(30) < 0.7, first, 0)
    expected = adjusted_rand_score(first.repeat(copies), second.repeat(copies))
    assert agreement(first, second, copies / copies.sum()) == pytest.approx(expected, abs=1e-3)


def test_noise_in_a_gap_does_not_hide_it_from_unreduced_svc():
    X, y = make_moons(700, noise=0.06, random_state=0)
    noise = np.random.default_rng(1).uniform(X.min(axis=0), X.max(axis=0), (200, 2))
    assert adjusted_rand_score(y, SupportVectorClustering().fit_predict(np.vstack([X, noise]))[:700]) > 0.97
