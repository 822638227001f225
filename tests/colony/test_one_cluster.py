import numpy as np
import pytest
from scipy.stats import spearmanr

from formicary import AntClustering
from formicary._geometry.nulls import null_sampler

CLOUDS = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "stretched": lambda rng, shape: rng.normal(size=shape) @ rng.normal(size=(shape[1], shape[1])),
    "skewed": lambda rng, shape: rng.exponential(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "rounded": lambda rng, shape: (2 * rng.normal(size=shape)).round(),
    "repeated": lambda rng, shape: np.repeat(rng.normal(size=shape), 10, axis=0),
}


def test_a_cloud_of_one_hump_is_one_cluster():
    """It is a statistical test, with about one false alarm in twenty. So one in eight is allowed."""
    rng = np.random.default_rng(0)
    clouds = [draw(rng, (300, columns)) for draw in CLOUDS.values() for columns in (1, 2, 6, 80)]
    models = [AntClustering().fit(cloud) for cloud in clouds]
    assert sum(model.verdict_ == "none" and model.views_.tolist() == [1] for model in models) >= 21
    assert max(np.mean(model.labels_ < 0) for model in models) <= 0.07


def test_survey_weights_do_not_make_groups():
    rng = np.random.default_rng(0)
    model = AntClustering().fit(rng.normal(size=(600, 2)), sample_weight=rng.lognormal(8, 1, 600))
    assert model.n_clusters_ == 1


def test_one_cluster_can_still_be_cut_on_request():
    labels = AntClustering(3).fit_predict(np.random.default_rng(0).random((300, 2)))
    assert np.bincount(labels[labels >= 0]).min() > 30


def test_one_cluster_has_no_stability_and_its_slices_are_still_one_cloud():
    model = AntClustering().fit(np.random.default_rng(0).normal(size=(400, 3)))
    assert np.isnan(model.stability_).all()
    assert (model.verdict_, model.recut(4).verdict_) == ("none", "none")


@pytest.mark.parametrize(("apart", "verdict"), [(0, "none"), (3, "overlapping"), (12, "separate")])
def test_the_verdict_follows_the_distance_between_two_groups(apart, verdict, blobs):
    model = AntClustering().fit(blobs((400, 400), centres=[[0] * 4, [apart / 2] * 4])[0])
    assert (model.verdict_, model.n_clusters_) == (verdict, 1 + (apart > 0))


def test_pieces_of_a_ring_or_of_a_real_group_are_not_called_separate(blobs):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 5000)
    ring = AntClustering().fit(np.c_[np.cos(angles), np.sin(angles)] + 0.08 * rng.normal(size=(5000, 2)))
    assert ring.verdict_ != "separate"
    assert ring.n_clusters_ <= 8
    model = AntClustering().fit(blobs()[0])
    assert [model.recut(k).verdict_ for k in (2, 3, 5)] == ["separate", "separate", "overlapping"]


@pytest.mark.parametrize("answers", [4, 10])
def test_yes_and_no_answers_show_their_camps(answers, agreement):
    rng, camps = np.random.default_rng(0), np.arange(2000) % 2
    X = rng.random((2000, answers)) < np.where(camps, 0.92, 0.08)[:, None]
    assert agreement(camps, AntClustering().fit_predict(X)) > 0.85
    assert AntClustering().fit(rng.random((2000, answers)) < 0.4).verdict_ == "none"


def test_a_null_sample_keeps_the_spreads_ties_and_correlations_but_closes_the_valleys():
    rng = np.random.default_rng(0)
    linked = rng.normal(size=(800, 1)) + rng.normal(size=(800, 3))
    rows = np.c_[
        np.exp(linked[:, 0]), linked[:, 1].round().clip(-2, 2), linked[:, 2] + 9 * (linked[:, 2] > 0)
    ]
    null = null_sampler(rows, rng)(rng)
    np.testing.assert_allclose(null.std(axis=0), rows.std(axis=0))
    np.testing.assert_allclose(spearmanr(null).statistic, spearmanr(rows).statistic, atol=0.05)
    np.testing.assert_array_equal(*(np.unique(each[:, 1], return_counts=True)[1] for each in (null, rows)))
    widest = [np.diff(np.sort(each[:, 2]))[100:-100].max() for each in (null, rows)]
    assert widest[0] < 1 < 9 < widest[1]
