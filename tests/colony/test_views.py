import numpy as np
import pytest

from formicary import AntClustering

PAIRS = [(0, 0), (9, 0), (70, 0), (79, 0)]


@pytest.mark.parametrize("each", [25, 60, 300])
def test_two_pairs_of_groups_are_four_or_two(each, blobs, agreement):
    X, classes = blobs((each,) * 4, centres=PAIRS)
    model = AntClustering(flag_outliers=False).fit(X)
    assert model.n_clusters_ == 4
    assert 2 in model.views_
    assert agreement(classes, model.recut(4).labels_) == 1
    assert agreement(classes // 2, model.recut(2).labels_) == 1


def test_views_are_the_free_level_and_two_more(blobs):
    assert AntClustering().fit(blobs()[0]).views_.tolist() == [2, 3, 4]


def test_a_recut_is_a_model_of_its_own(blobs):
    X, _ = blobs((80,) * 4, centres=PAIRS)
    model = AntClustering(2).fit(X)
    before, finer = model.labels_.copy(), model.recut(7)
    np.testing.assert_array_equal(finer.predict(X), finer.labels_)
    np.testing.assert_array_equal(model.predict(X), before)
    assert (model.n_clusters, finer.n_clusters, finer.predict_proba(X).shape[1]) == (2, 7, 7)
    np.testing.assert_array_equal(finer.recut(None).labels_, AntClustering().fit_predict(X))


def test_stability_tells_a_real_cluster_from_a_forced_one(blobs):
    X, classes = blobs((1200, 150), centres=[(0, 0, 0), (30, 0, 0)])
    model = AntClustering(5).fit(X)
    real = model.labels_[classes == 1].max()
    assert model.stability_[real] > 0.95
    assert np.delete(model.stability_, real).mean() < 0.75
