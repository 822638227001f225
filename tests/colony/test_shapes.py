import numpy as np
import pytest
import scipy.sparse
from sklearn.datasets import load_digits, load_wine, make_circles, make_moons
from sklearn.preprocessing import scale

from formicary import AntClustering


def spirals():
    arms = np.repeat([0, 1], 600)
    radius = np.sqrt(np.tile(np.linspace(0.05, 1, 600), 2))
    angle = np.pi * (4 * radius + arms)
    return radius[:, None] * np.c_[np.cos(angle), np.sin(angle)], arms


@pytest.mark.parametrize(
    "data",
    [
        make_moons(600, noise=0.06, random_state=1),
        make_circles(800, noise=0.04, factor=0.5, random_state=1),
        spirals(),
    ],
    ids=["moons", "rings", "spirals"],
)
def test_finds_curved_groups(data, agreement):
    X, classes = data
    assert agreement(classes, AntClustering().fit_predict(X)) > 0.95


@pytest.mark.parametrize(
    ("load", "prepare", "floor"), [(load_wine, scale, 0.75), (load_digits, np.asarray, 0.75)]
)
def test_finds_the_classes_of_real_tables(load, prepare, floor, agreement):
    X, classes = load(return_X_y=True)
    assert agreement(classes, AntClustering().fit_predict(prepare(X))) > floor


def test_a_large_group_stays_whole_beside_small_ones(blobs, agreement):
    X, classes = blobs((1500, 40, 40))
    model = AntClustering(flag_outliers=False).fit(X)
    np.testing.assert_array_equal(model.labels_ == 0, classes == 0)
    assert agreement(classes, model.labels_) == 1


def test_parts_groups_that_overlap(blobs, agreement):
    X, classes = blobs((300, 300, 300), spread=3)
    assert agreement(classes, AntClustering().fit_predict(X)) > 0.88


@pytest.mark.parametrize("seed", range(3))
def test_two_close_groups_beside_a_clear_one_part_at_the_next_level(seed, agreement):
    """Two clusters and three score nearly alike here, so either may be the answer. One cloud stays whole."""
    noise, classes = np.random.default_rng(seed).normal(size=(450, 5)), np.repeat(range(3), 150)
    close, one = (np.array([[0] * 5, [apart, 0, 0, 0, 0], [0, 12, 0, 0, 0]])[classes] for apart in (4, 0))
    model = AntClustering().fit(close + noise)
    assert model.n_clusters_ in (2, 3)
    assert 3 in model.views_
    assert agreement(classes, model.recut(3).labels_) > 0.88
    assert AntClustering().fit(one + noise).n_clusters_ == 2


def test_finds_forty_groups(blobs, agreement):
    X, classes = blobs((40,) * 40, centres=[(10 * (i // 5), 10 * (i % 5)) for i in range(40)])
    assert agreement(classes, AntClustering().fit_predict(X)) > 0.97


def test_finds_groups_in_a_thousand_columns(blobs, agreement):
    X, classes = blobs((50, 50, 50), centres=12 * np.eye(3, 1000))
    assert agreement(classes, AntClustering().fit_predict(X)) > 0.97


def test_clusters_are_numbered_largest_first(blobs):
    X, classes = blobs((50, 200, 100))
    np.testing.assert_array_equal(
        AntClustering(flag_outliers=False).fit_predict(X), np.array([2, 0, 1])[classes]
    )


@pytest.mark.parametrize("rounding", [0, 1, 8])
def test_one_column_is_cut_at_its_valleys_only(rounding, blobs, agreement):
    X, classes = blobs((500,) * 3, spread=3, centres=[[0], [18], [36]])
    model = AntClustering(flag_outliers=False).fit(X.round(rounding))
    assert model.n_clusters_ == 3
    assert agreement(classes, model.labels_) > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_two_hundred_rows_are_enough_for_two_moons(seed, agreement):
    X, classes = make_moons(200, noise=0.06, random_state=seed)
    assert agreement(classes, AntClustering().fit_predict(X)) > 0.95


@pytest.mark.parametrize("draw", ["normal", "uniform"])
@pytest.mark.parametrize(("large", "small"), [(2000, 30), (100_000, 20)])
def test_one_dominant_group_stays_whole(draw, large, small):
    rng = np.random.default_rng(0)
    X = np.r_[3 * getattr(rng, draw)(size=(large, 2)), 30 + rng.normal(size=(small, 2))]
    np.testing.assert_array_equal(
        AntClustering(flag_outliers=False).fit_predict(X), np.arange(len(X)) >= large
    )


def test_light_groups_are_found_beside_a_heavy_one(blobs):
    X, classes = blobs()
    assert AntClustering().fit(X, sample_weight=np.where(classes == 2, 50, 1)).n_clusters_ == 3


@pytest.mark.parametrize("noise", [0, 0.02, 0.04])
def test_a_hundred_rows_are_enough_for_moons_that_never_touch(noise, agreement):
    X, classes = make_moons(100, noise=noise, random_state=0)
    assert agreement(classes, AntClustering().fit_predict(X)) == 1


def test_a_survey_beyond_doubt_is_not_outvoted_by_words_that_all_topics_share(agreement):
    rng, n_words = np.random.default_rng(1), 20_000
    topics, chances = rng.integers(25, size=6000), 1 / np.arange(3, n_words + 3) ** 1.2
    orders = np.array([rng.permutation(n_words) for _ in range(26)])
    ranks = rng.choice(n_words, (6000, 50), p=chances / chances.sum())
    words = orders[np.where(rng.random(ranks.shape) < 0.5, topics[:, None], 25), ranks]
    X = scipy.sparse.csr_array((np.ones(words.size), (np.arange(6000).repeat(50), words.ravel())))
    assert agreement(topics, AntClustering(metric="cosine").fit_predict(X)) > 0.9
