"""Every answer is a cut of one tree. The sums behind it are held against plain twins."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from formicary import AntClustering, cluster_table
from formicary._colony import constants
from formicary._colony.graph import wideness
from formicary._colony.placing import _count, _scores
from formicary._colony.sides import Members, settled, top_sides
from formicary._colony.splitting import Rule
from formicary._colony.voters import Votes, disagreement


def table(seed):
    rng = np.random.default_rng(seed)
    columns = rng.choice([2, 4, 30])
    X = rng.normal(size=(400, columns)) + seed * rng.normal(size=(4, columns))[rng.integers(4, size=400)]
    return (np.exp(X / 2) if seed % 2 else X), rng


@pytest.mark.parametrize("seed", range(5))
def test_one_more_cluster_splits_exactly_one_for_new_rows_too(seed):
    X, rng = table(seed)
    model, rows = AntClustering(flag_outliers=False).fit(X), np.r_[X, X + rng.normal(size=X.shape)]
    levels = [model.recut(k).predict(rows) for k in range(1, 10)]
    for k, (coarse, fine) in enumerate(pairwise(levels), 2):
        assert len(np.unique(fine)) == len(np.unique(np.c_[coarse, fine], axis=0)) == k
    np.testing.assert_array_equal(model.recut(model.n_clusters_).labels_, model.labels_)


@pytest.mark.parametrize("seed", [0, 3])
def test_a_saved_tree_grows_on_as_the_fitted_one_does(seed):
    X, _ = table(seed)
    twin = AntClustering()
    twin._restore(AntClustering().fit(X)._export())
    for k in (3, 25):
        fresh, recut = AntClustering(k).fit(X), twin.recut(k)
        assert adjusted_rand_score(fresh.labels_, recut.predict(X)) == 1
        np.testing.assert_allclose(np.sort(recut.stability_), np.sort(fresh.stability_))


def test_no_level_of_a_skewed_cloud_has_a_scrap():
    model = AntClustering().fit(np.random.default_rng(0).lognormal(size=(1500, 4)))
    for k in range(2, 13):
        sizes = np.bincount(model.recut(k).labels_ + 1)[1:]
        assert sizes.min() >= constants.SCRAP * sizes.mean() - 1


def test_gaps_sit_on_top_and_planes_below(blobs):
    X, rings = make_circles(600, noise=0.03, factor=0.4, random_state=0)
    model = AntClustering(5, flag_outliers=False).fit(X)
    assert len(np.unique(np.c_[rings, model.labels_], axis=0)) == 5
    cut = AntClustering(4).fit(blobs((300, 300), centres=20 * np.eye(2, 4))[0])._cut
    assert [cut.tree.split_of(node).rule for node in cut.opened] == [Rule.GAP, Rule.PLANE, Rule.PLANE]


def test_a_levels_score_is_its_mean_agreement_with_the_votes_less_its_price():
    X = np.random.default_rng(0).normal(size=(2000, 3)) + 3 * np.eye(3)[np.arange(2000) % 3]
    model = AntClustering(4, flag_outliers=False).fit(X)
    cut, kept = model._cut, model._grown.remoteness.ratios <= 1
    votes = cut.tree.evidence.votes
    agreement = [adjusted_rand_score(cut.labels[kept], vote) for vote in votes.labels[kept].T] @ votes.says[0]
    price = constants.PRICE * (1 - votes.says[0].max()) * np.log(4)
    assert cut.tree.scored(4)[-1].score == pytest.approx(agreement - price, abs=0.003)


def test_the_sums_over_votes():
    rng = np.random.default_rng(0)
    labels, says, weights = (
        rng.integers(4, size=(30, 6)).astype(np.uint16),
        rng.dirichlet([1] * 6),
        rng.random(10),
    )
    votes, joined = Votes(labels, says[None]), (labels[:, None] == labels) @ says
    together = votes.together(np.arange(10), weights) @ says
    assert together == pytest.approx(weights @ joined[:10, :10] @ weights)
    np.testing.assert_allclose(disagreement(labels, says), pdist(labels, "hamming", w=says), atol=1e-6)


@pytest.mark.parametrize("in_units", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_rows_settle_as_the_whole_table_of_agreements_would_have_them(seed, in_units):
    rng = np.random.default_rng(seed)
    points, weights, says = rng.normal(size=(60, 3)), rng.random(60) + 0.1, rng.dirichlet([1] * 8)
    labels = (points @ rng.normal(size=(3, 8))).clip(-1, 1).round().astype(int) + 1
    votes, joined = Votes(labels.astype(np.uint16), says[None]), (labels[:, None] == labels) @ says
    units, second = np.arange(60 * in_units) % 7, np.zeros(60, bool)
    sides = start = rng.random((2, 60)) * (rng.random((2, 60)) < 0.3)
    for _ in range(8):
        one, two = sides / sides.sum(axis=1, keepdims=True)
        leaning = joined @ (two - one) - (two @ joined @ two - one @ joined @ one) / 4
        near, far = one @ points, two @ points
        nearness = 2 * (points - (near + far) / 2) @ (far - near) / np.square(far - near).sum()
        leaning += 0.6 * (1 - np.average(abs(leaning), weights=weights)) * nearness.clip(-1, 1)
        if in_units:
            means = np.bincount(units, weights * leaning) / np.bincount(units, weights)
            means[np.argsort(means)[[0, -1]]] = -1, 1
            leaning = means[units]
        if (second == (second := leaning > 0)).all() or not np.ptp(1 * second):
            break
        sides = weights * [~second, second]
    members = Members(votes.labels, votes.starts, votes.cluster_says, points, weights)
    np.testing.assert_allclose(settled(members, start, units, 0.6), leaning, atol=1e-9)


def test_the_top_sides_of_a_linkage_pass_over_a_scrap():
    merges = linkage(np.array([[0.0], [1], [2], [10], [11], [99]]), "average")
    assert top_sides(merges, 1.0).tolist() == [[1, 1, 1, 1, 1, 0], [0, 0, 0, 0, 0, 1]]
    assert top_sides(merges, 2.0).tolist() == [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0]]


def test_scores_and_shares_by_hand():
    nearest = np.array([[0, 1], [1, 0]], np.uint16), np.array([[1, 2], [12, 12]], np.float32)
    # The first row weighs its landmarks 4 to 1, for a ratio of 0.3. The second is 3 thresholds out.
    scores = _scores(*nearest, np.array([0.25, 0.5]), np.array([4.0, 2]))
    np.testing.assert_allclose(scores, [0.09 / 1.09, 0.9])
    # Of four trees, the first row has its own, 0.8 of two and 0.2 of none. The second's is mostly doubt.
    shares = np.empty((2, 2))
    _count(*nearest, np.array([[0, 0, 1], [1, 1, 1]], np.uint16), np.array([0, 1]), scores, 2, shares)
    np.testing.assert_allclose(shares, [[0.65, 0.35], [0.45, 0.55]])


def test_zeros_and_the_levels_of_a_category_make_no_table_wide():
    rng = np.random.default_rng(0)
    dense, one_hot = rng.normal(size=(300, 60)), np.hstack(np.eye(10)[rng.integers(10, size=(6, 300))])
    assert [wideness(each) for each in (dense, dense * (dense > 1), one_hot, dense[:, :5])] == [1, 0, 0, 0]


def test_separate_clusters_are_steady(blobs):
    """Which two of three groups at equal distances make one cluster is chance, though all have gaps."""
    model = AntClustering().fit(blobs((150,) * 6, centres=20 * np.eye(6))[0])
    assert (model.verdict_, model.stability_.round(2).tolist()) == ("separate", [1] * 6)
    for k in (2, 3, 4):
        recut = model.recut(k)
        steady = np.isin(recut.labels_, np.flatnonzero(recut.stability_ >= 0.75)).mean()
        assert (recut.verdict_ == "separate") == (steady >= 0.8)


def test_the_steps_of_a_count_are_no_gaps():
    rng = np.random.default_rng(0)
    count = 1 + rng.poisson(1.2, 2000)
    assert AntClustering().fit(np.c_[count, count + rng.normal(0, 0.3, 2000)]).verdict_ != "separate"


NOISE = {
    "places": lambda rng: {"lat": rng.uniform(-40, 10, 600), "lon": rng.uniform(100, 170, 600)},
    "times": lambda rng: {"at": [f"{m // 60:02}:{m % 60:02}" for m in rng.integers(0, 1440, 600)]},
    "tags": lambda rng: {
        "uses": [";".join(rng.choice([*"abcdefgh"], rng.integers(1, 4), False)) for _ in range(600)]
    },
    "filled cells": lambda rng: np.where(rng.random((600, 3)) < 0.25, np.nan, rng.normal(size=(600, 3))),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", NOISE)
def test_noise_of_any_kind_of_column_has_no_groups(kind):
    verdicts = [cluster_table(NOISE[kind](np.random.default_rng(seed))).verdict for seed in range(4)]
    assert verdicts.count("none") >= 3


def test_two_times_of_day_are_groups():
    rng = np.random.default_rng(0)
    minutes = (np.repeat([0, 600], 200) + rng.normal(0, 90, 400)).astype(int) % 1440
    assert cluster_table({"at": [f"{m // 60:02}:{m % 60:02}" for m in minutes]}).n_clusters == 2


def test_a_wave_of_collection_and_its_date_do_not_bear_each_other_out(blobs):
    X, _ = blobs()
    wave = np.arange(len(X)) % 3
    day = np.datetime64("2020-01-01") + 365 * wave + np.arange(len(X)) % 20
    columns = {"x": X[:, 0], "y": X[:, 1], "wave": np.array([*"ABC"])[wave], "day": day}
    assert cluster_table(columns).model.columns == ["x", "y"]


def test_a_refit_on_the_same_rows_moves_none_whatever_its_seed():
    X = np.random.default_rng(0).normal(size=(14_000, 3))
    first = cluster_table(X, n_clusters=4).split(1)
    np.testing.assert_array_equal(cluster_table(X, like=first, random_state=7).labels, first.labels)
