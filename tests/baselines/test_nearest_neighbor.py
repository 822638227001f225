"""Nearest-neighbour clustering, against the procedure as the paper words it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from formicary import NearestNeighborClustering
from formicary._core.errors import InputError


def grown(lengths, threshold):
    labels = np.full(len(lengths), -1)
    while (labels < 0).any():
        labels[labels.argmin()] = labels.max() + 1
        while (steps := np.where((labels < 0)[:, None] & (labels >= 0), lengths, np.inf)).min() <= threshold:
            row, nearest = np.unravel_index(steps.argmin(), steps.shape)
            labels[row] = labels[nearest]
    return labels


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("link", "threshold"), [("distance", 0.1), ("mutual", 2), ("mutual", 5)])
def test_it_grows_clusters_as_described(link, threshold, seed):
    X = np.random.default_rng(seed).random((70, 2))
    lengths = cdist(X, X)
    if link == "mutual":
        ranks = lengths.argsort().argsort()
        lengths = ranks + ranks.T
    model = NearestNeighborClustering(threshold, link=link, min_cluster_size=1).fit(X)
    assert 1 < model.n_clusters_ < 70
    assert adjusted_rand_score(grown(lengths, threshold), model.labels_) == 1


@pytest.mark.parametrize("link", ["distance", "mutual"])
def test_the_automatic_threshold_finds_moons_and_leaves_a_far_row_out(link):
    X, y = make_moons(400, noise=0.05, random_state=0)
    X = np.vstack([X, [30, 30]])
    model = NearestNeighborClustering(link=link).fit(X)
    assert adjusted_rand_score(y, model.labels_[:-1]) > 0.97
    assert model.labels_[-1] == -1
    again = NearestNeighborClustering(model.threshold_, link=link).fit(X)
    assert again.labels_.tolist() == model.labels_.tolist() == model.predict(X).tolist()


def test_ranks_adapt_to_density():
    X, y = make_blobs(450, centers=[[0, 0], [1, 0], [20, 0]], cluster_std=[0.05, 0.05, 3], random_state=0)
    assert adjusted_rand_score(y, NearestNeighborClustering(link="mutual").fit_predict(X)) > 0.95


def test_a_model_with_no_cluster_is_saved_and_flags_every_row():
    X, restored = make_moons(100, noise=0.05, random_state=0)[0], NearestNeighborClustering()
    restored._restore(NearestNeighborClustering(1e-9).fit(X)._export())
    assert restored.predict(X).tolist() == [-1] * 100


@pytest.mark.parametrize(
    ("arguments", "n_rows", "message"),
    [
        ({"threshold": np.nan}, 5, r"threshold must be a number in \(0, inf\) or None"),
        ({"link": "single"}, 5, "link must be 'distance' or 'mutual'"),
        ({"link": "mutual", "threshold": 0.5}, 5, "two ranks"),
        ({}, 50_001, "50,000.*mutual"),
    ],
)
def test_refusals(arguments, n_rows, message):
    with pytest.raises(InputError, match=message):
        NearestNeighborClustering(**arguments).fit(np.arange(n_rows)[:, None])


@parametrize_with_checks([NearestNeighborClustering(), NearestNeighborClustering(link="mutual")])
def test_estimator_checks(estimator, check):
    check(estimator)
