"""Each compiled loop against a plain, slow twin."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from formicary._colony.compact import kmeans, recentered, silhouettes
from formicary._colony.consensus import agreements, consensus
from formicary._colony.predictor import Ballots
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from formicary._colony.communities import gather, settle
from formicary._colony.cut import best_cut, sized_cut
from formicary._colony.graph import build_graph, find_landmarks
from formicary._colony.hierarchy import grow_tree
from formicary._geometry.neighbors import Neighbors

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


def test_tree(scene):
    landmarks, graph, dense = scene
    tree = grow_tree(landmarks, graph, np.arange(66))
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
    assert tree.n_islands == len(groups)
    for node in range(66, 66 + len(merged)):
        inside = tree.rows_under(np.array([node])) == 0
        assert tree.inner[node] == pytest.approx(merged[tuple(np.flatnonzero(inside))], abs=1e-5)
        if not inside.all():
            leak = dense[inside][:, ~inside].sum() / dense[inside].sum()
            floor = 0.2 / inside.sum() + 0.2 / (~inside).sum()
            rest = landmarks.weights[~inside].sum() / landmarks.weights.sum()
            assert tree.outer[node] == pytest.approx(max(-np.log(leak / rest + floor), 0), abs=1e-4)


def test_cuts_are_the_best_of_all_cuts(scene):
    landmarks, graph, _ = scene
    tree = grow_tree(landmarks, graph, np.arange(66) % 13)
    scores = np.random.default_rng(0).normal(size=25)

    def cuts(node):
        below = [] if node < 13 else itertools.product(*map(cuts, tree.children[node - 13]))
        return [[node], *(left + right for left, right in below)]

    ranked = sorted(cuts(24)[1:], key=lambda cut: -scores[cut].sum())
    assert best_cut(tree, scores).tolist() == sorted(ranked[0])
    for k in range(2, 10):
        assert sized_cut(tree, scores, k).tolist() == sorted(next(cut for cut in ranked if len(cut) == k))


def test_placing_by_hand():
    ballots = Ballots(
        np.array([0, 1]), np.array([1, 0]), np.array([0.9, 1]), np.array([0.25, 0.5]), np.array([4.0, 2])
    )
    nearest = Neighbors(np.array([[0, 1], [1, 0]], np.uint16), np.array([[1, 2], [12, 12]], np.float32))
    labels, confidence, scores = ballots.place(nearest, flag_outliers=True)
    # The first row weighs its landmarks 4 to 1, for a ratio of 0.3. The second is 3 fences from the looser.
    assert labels.tolist() == [0, -1]
    np.testing.assert_allclose(scores, [0.09 / 1.09, 0.9])
    np.testing.assert_allclose(ballots.probabilities(nearest), [[0.72, 0.28], [0.49, 0.51]])
    np.testing.assert_allclose(confidence, [0.72, 0.51])


def test_k_means_goes_where_scikit_learns_does(blobs):
    X, _ = blobs((400,) * 3, spread=3)
    weights = np.random.default_rng(0).integers(1, 5, len(X)).astype(float)
    theirs = KMeans(3, init=X[[0, 1, 900]], tol=0).fit(X, sample_weight=weights)
    np.testing.assert_array_equal(recentered(X, weights, X[[0, 1, 900]]), theirs.labels_)
    assert kmeans(X, weights, 3, 5, np.random.default_rng(0))[0][1] == pytest.approx(
        theirs.inertia_, rel=1e-3
    )


def test_silhouettes_from_all_the_pairs(blobs):
    X, labels = blobs((20, 30, 40), spread=4)
    table = np.sqrt(np.column_stack([(cdist(X, X[labels == each]) ** 2).mean(axis=1) for each in range(3)]))
    own, other = table[np.arange(90), labels], np.where(np.eye(3)[labels], np.inf, table).min(axis=1)
    expected = np.bincount(labels, (other - own) / np.maximum(own, other)) / np.bincount(labels)
    np.testing.assert_allclose(silhouettes(X, np.ones(90), labels), expected)


def test_the_vote_mends_what_each_partition_gets_wrong():
    rng, classes = np.random.default_rng(0), np.arange(3000) % 3
    partitions = [rng.permutation(3)[(classes + (np.arange(3000) // 300 == each)) % 3] for each in range(5)]
    weights = np.ones(3000)
    assert agreements(partitions, weights)[0, 1] == pytest.approx(
        adjusted_rand_score(*partitions[:2]), abs=1e-3
    )
    assert adjusted_rand_score(classes, consensus(partitions, np.ones(5), weights)) == 1
