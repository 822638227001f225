from itertools import combinations

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from formicary._grid.readout import read_heaps, weighted_single_link
from formicary._grid.torus import torus_with


def offsets(torus):
    apart = np.abs(torus.cells[:, None] - torus.cells)
    return np.minimum(apart, torus.side - apart)


def block(x, y):
    return [(x + across, y + along) for across in range(3) for along in range(3)]


@pytest.mark.parametrize("radius", [1, 2, 3])
def test_heaps_are_the_components_among_all_pairs(grids, radius):
    torus, _ = grids(40, 80)
    expected = connected_components(offsets(torus).max(axis=2) <= radius)[1]
    assert adjusted_rand_score(expected, read_heaps(torus, radius, np.full(80, 10.0))) == 1


def test_a_stray_joins_the_nearest_heap_round_the_edge(rngs):
    labels = read_heaps(torus_with(50, np.array([*block(1, 1), *block(30, 1), (46, 1)]), rngs[0]), 2)
    assert adjusted_rand_score(labels, [0] * 9 + [1] * 9 + [0]) == 1


def test_an_item_that_stands_for_many_rows_is_no_stray(rngs):
    torus = torus_with(50, np.array([*block(1, 1), (30, 30)]), rngs[0])
    assert len(set(read_heaps(torus, 2))) == 1
    assert len(set(read_heaps(torus, 2, np.array([1.0] * 9 + [5.0])))) == 2


def test_scattered_items_are_one_cluster(rngs):
    assert len(set(read_heaps(torus_with(50, np.array([[0, 0], [20, 20], [40, 5]]), rngs[0]), 2))) == 1


@pytest.mark.parametrize("seed", range(3))
def test_attas_retrieval_is_the_plain_agglomeration(grids, seed):
    torus, _ = grids(24, 25, seed)
    distances = np.linalg.norm(offsets(torus), axis=2)

    def link(pair):
        small, large = sorted(map(len, pair))
        return distances[np.ix_(*pair)].min() * (1 + np.log10(1 + 9 * small / large))

    clusters = [[item] for item in range(25)]
    while link(pair := min(combinations(clusters, 2), key=link)) <= 5:
        clusters = [cluster for cluster in clusters if cluster not in pair] + [pair[0] + pair[1]]
    labels = weighted_single_link(torus, 5)
    assert {frozenset(np.flatnonzero(labels == label)) for label in labels} == set(map(frozenset, clusters))
