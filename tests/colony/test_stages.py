"""Each compiled loop against a plain, slow twin."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from formicary._colony.colonies import best_nodes
from formicary._colony.communities import gather, settle
from formicary._colony.graph import build_graph, find_landmarks
from formicary._colony.hierarchy import merge_piles
from formicary._geometry.kmeans import kmeans, mixture, silhouettes
from formicary._geometry.points import dithered

SIZE = 10


@pytest.fixture(params=[0, 1, 2])
def scene(request):
    rng = np.random.default_rng(request.param)
    rows = rng.normal(size=(66, 3))
    rows[:20] += 20 * request.param
    landmarks = find_landmarks(rows, rng.integers(1, 4, 66).astype(float), "euclidean", 1, SIZE)
    graph = build_graph(landmarks, SIZE)
    dense = scipy.sparse.csr_array((graph.weights, graph.neighbors, graph.starts)).toarray().astype(float)
    return landmarks, graph, dense


def test_graph(scene):
    landmarks, _, dense = scene
    table = cdist(landmarks.rows, landmarks.rows)
    circles = table.argsort(axis=1)[:, : SIZE + 1]
    near = np.sort(table)[:, 1 : SIZE + 1]
    widths = np.sqrt(np.maximum(near.mean(axis=1) ** 2 - near[:, 0] ** 2, 0.05 * near[:, -1] ** 2))
    expected = np.zeros_like(table)
    for i, j in [(circle[0], other) for circle in circles for other in circle[1:]]:
        excess = np.sqrt(np.prod(np.maximum(table[i, j] ** 2 - near[[i, j], 0] ** 2, 0)))
        common = len({*circles[i]} & {*circles[j]})
        mass, radius = np.sqrt(landmarks.weights[[i, j]].prod()), near[[i, j]].mean(axis=1).max()
        expected[i, j] = np.exp(-excess / widths[i] / widths[j]) * common**2 * mass / radius**1.5
    expected += expected.T
    np.testing.assert_allclose(dense, expected * len(table) / expected.sum(), rtol=1e-3, atol=1e-9)


def test_no_ant_would_gain_by_leaving_its_pile(scene):
    _, graph, dense = scene
    piles = gather(graph, 20, np.random.default_rng(0))
    members = np.eye(piles.max() + 1)[piles]
    others = graph.volumes @ members - graph.volumes[:, None] * members
    gains = dense @ members - graph.volumes[:, None] * others / 20
    assert 3 < piles.max() < 33
    assert (np.where(dense @ members > 0, gains, -1).max(axis=1) <= gains[members > 0] + 1e-9).all()


def test_settling(scene):
    _, graph, dense = scene
    labels = np.random.default_rng(0).integers(2, size=66)
    expected = labels.copy()
    for ant in [*range(66)] * 2:
        expected[ant] = np.bincount(expected, dense[ant]).argmax()
    np.testing.assert_array_equal(settle(graph, labels), expected)


def test_hierarchy(scene):
    landmarks, graph, dense = scene
    tree = merge_piles(landmarks, graph, np.arange(66))
    groups, merged = [[row] for row in range(66)], {}
    while True:
        pairs = list(itertools.combinations(groups, 2))
        pulls = [dense[np.ix_(a, b)].sum() / dense[a].sum() / dense[b].sum() for a, b in pairs]
        if max(pulls, default=0) == 0:
            break
        a, b = pairs[np.argmax(pulls)]
        seam = sum(dense[np.ix_(a, b)].sum() / dense[side].sum() + 0.2 / len(side) for side in (a, b))
        groups = [group for group in groups if group not in (a, b)] + [sorted(a + b)]
        merged[tuple(groups[-1])] = max(-np.log(seam), 0)
    for node in range(66, 66 + len(merged)):
        inside = tree.rows_under(np.array([node])) == 0
        assert tree.inner[node] == pytest.approx(merged[tuple(np.flatnonzero(inside))], abs=1e-5)
        if not inside.all():
            leak = dense[inside][:, ~inside].sum() / dense[inside].sum()
            floor = 0.2 / inside.sum() + 0.2 / (~inside).sum()
            rest = landmarks.weights[~inside].sum() / landmarks.weights.sum()
            assert tree.outer[node] == pytest.approx(max(-np.log(leak / rest + floor), 0), abs=1e-4)


def test_a_colony_offers_the_best_of_all_cuts(scene):
    landmarks, graph, _ = scene
    tree = merge_piles(landmarks, graph, np.arange(66) % 13)
    scores = np.random.default_rng(0).normal(size=25)

    def cuts(node):
        below = [] if node < 13 else itertools.product(*map(cuts, tree.children[node - 13]))
        return [[node], *(left + right for left, right in below)]

    ranked = sorted(cuts(24)[1:], key=lambda cut: -scores[cut].sum())
    assert best_nodes(tree, scores).tolist() == sorted(ranked[0])


def test_k_means_is_as_good_as_scikit_learns(blobs, agreement):
    X, _ = blobs((400,) * 3, spread=3)
    weights = np.random.default_rng(0).integers(1, 5, len(X)).astype(float)
    theirs = KMeans(3, n_init=5, tol=0, random_state=0).fit(X, sample_weight=weights)
    labels, left = kmeans(X, weights, 3, 5, np.random.default_rng(0))
    assert left == pytest.approx(theirs.inertia_, rel=1e-3)
    assert agreement(theirs.labels_, labels) > 0.99


def test_the_mixture_goes_where_scikit_learns_does(blobs, agreement):
    X, classes = blobs((600, 200, 100), spread=3)
    X = (X - X.mean(axis=0)) @ [[1, 0.8], [0, 0.6]]
    slopes, offsets = mixture(X, np.ones(len(X)), classes)
    means = [X[classes == each].mean(axis=0) for each in range(3)]
    theirs = GaussianMixture(3, covariance_type="tied", means_init=means, tol=1e-6, random_state=0)
    assert agreement(theirs.fit_predict(X), (X @ slopes + offsets).argmax(axis=1)) > 0.98


def test_silhouettes_from_all_the_pairs(blobs):
    X, labels = blobs((20, 30, 40), spread=4)
    table = np.sqrt(np.column_stack([(cdist(X, X[labels == each]) ** 2).mean(axis=1) for each in range(3)]))
    own, other = table[np.arange(90), labels], np.where(np.eye(3)[labels], np.inf, table).min(axis=1)
    expected = np.bincount(labels, (other - own) / np.maximum(own, other)) / np.bincount(labels)
    np.testing.assert_allclose(silhouettes(X, np.ones(90), labels), expected)


def test_dithering_fills_the_steps_of_a_count_and_leaves_a_real_gap():
    rng = np.random.default_rng(0)
    rows = np.c_[rng.choice([1.0, 2, 3, 20, 21], 3000), rng.integers(2, size=3000), rng.normal(size=3000)]
    spread = dithered(rows, rng)
    np.testing.assert_array_equal(spread[:, 1:], rows[:, 1:])
    steps = np.sort(np.diff(np.sort(spread[:, 0])))
    assert steps[-2] < 0.05 < 15 <= steps[-1]
