"""A given k, a range, a least size, and a refit that follows an earlier model."""

import numpy as np
import pytest

from formicary import AntClustering


def cloud(n_rows=1500, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, 5)) * [3, 2, 1, 1, 1]


def test_a_given_k_is_not_made_up_with_scraps_and_flags_no_more():
    X = np.r_[cloud(), 14 + 6 * np.random.default_rng(1).normal(size=(6, 5))]
    free, five = AntClustering().fit(X), AntClustering(5).fit(X)
    assert (
        np.bincount(five.labels_[five.labels_ >= 0]).min() > 0.2 * 1500 / 5
    )  # A fifth of an even share is a scrap.
    np.testing.assert_array_equal(five.outlier_scores_, free.outlier_scores_)


def test_a_range_gets_the_number_that_the_rows_have(blobs, agreement):
    X, classes = blobs((200,) * 5, centres=3.5 * np.eye(5))
    model = AntClustering((3, 8)).fit(X)
    assert model.n_clusters_ == 5
    assert agreement(classes, model.labels_) > 0.85
    np.testing.assert_array_equal(model.labels_, model.recut(5).labels_)
    assert AntClustering((2, 3)).fit(blobs((60,) * 4, centres=30 * np.eye(4))[0]).n_clusters_ in (2, 3)


@pytest.mark.parametrize(
    ("least", "sizes"), [(None, [300, 300, 40]), (4, [300, 300, 40, 4]), (50, [340, 300])]
)
def test_the_least_size_decides_which_groups_are_clusters(least, sizes, blobs):
    X, _ = blobs((300, 300, 40, 4), 0.5, [(0, 0), (30, 0), (0, 12), (70, 70)])
    X[-4:] = 70 + (X[-4:] - 70) / 5
    labels = AntClustering(min_size=least).fit_predict(X)
    np.testing.assert_allclose(np.bincount(labels[labels >= 0]), sizes, atol=6)


@pytest.mark.parametrize("k", [None, 3, 5])
@pytest.mark.parametrize("least", [100, 280])
def test_no_cluster_is_under_the_least_size(k, least):
    labels = AntClustering(k, min_size=least).fit_predict(np.exp(cloud() / 2))
    assert np.bincount(labels[labels >= 0]).min() >= least


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 4, "min_size": 400}, "too few for 4 clusters of at least 400"),
        ({"min_size": 0}, "min_size"),
        ({"n_clusters": (5, 3)}, "n_clusters"),
        ({"n_clusters": (1, 2, 3)}, "the least and the most"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        AntClustering(**settings).fit(cloud())


@pytest.mark.parametrize("k", [None, 4])
def test_a_refit_keeps_the_earlier_slices_of_a_round_cloud(k, agreement):
    """Any four slices are as good as any others, so only the earlier model can say which."""
    X = np.random.default_rng(0).normal(size=(2000, 4))
    earlier, later = AntClustering(4).fit(X[:1500]), AntClustering(k, random_state=1)
    later._guide(earlier, None, None)
    assert agreement(earlier.labels_, later.fit_predict(X)[:1500]) > 0.8


def test_a_refit_sees_a_new_group(blobs):
    X, _ = blobs()
    later = AntClustering()
    later._guide(AntClustering().fit(X[:240]), None, None)
    assert later.fit(X).n_clusters_ == 3


def test_anomalies_that_keep_each_other_company_rank_first():
    X = np.r_[cloud(), [0, 0, 6, 6, 0] + 0.3 * np.random.default_rng(1).normal(size=(30, 5))]
    scores = AntClustering().fit(X).outlier_scores_
    assert np.mean(np.argsort(-scores)[:30] >= 1500) > 0.8


def test_wide_rows_are_odd_in_any_direction_and_saved_whole(blobs):
    rng = np.random.default_rng(0)
    X = blobs()[0] @ rng.normal(size=(2, 300)) + 0.1 * rng.normal(size=(360, 300))
    model, twin = AntClustering().fit(X), AntClustering()
    twin._restore(model._export())
    new = np.r_[X[:3] + 0.1 * rng.normal(size=(3, 300)), X[:1] + 20 * rng.normal(size=(1, 300))]
    assert twin.predict(new).tolist() == [*model.labels_[:3], -1]
    np.testing.assert_array_equal(
        np.concatenate([twin.outlier_score(row[None]) for row in X]), model.outlier_scores_
    )
