"""A colony's hierarchy: piles merge by Paris linkage, and each node learns how tight its boundaries are."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from formicary._colony import constants as c
from formicary._colony.graph import Graph, Landmarks
from formicary._core.compiled import compiled
from formicary._geometry.rows import centers


@dataclass(frozen=True)
class Hierarchy:
    """Nodes `0 .. n_piles - 1` are the piles, merge `i` makes node `n_piles + i`, and the last is the root.

    `outer` is `-ln` of a node's conductance to all the other rows, and `inner` the same for the seam between
    its two children. Both are 0 where a boundary holds nothing back.
    """

    piles: np.ndarray
    children: np.ndarray
    shares: np.ndarray
    outer: np.ndarray
    inner: np.ndarray

    def rows_under(self, nodes: np.ndarray) -> np.ndarray:
        """For each row, the place in `nodes` of the highest one above it, or -1."""
        places = np.full(len(self.shares), -1)
        places[nodes] = np.arange(len(nodes))
        _hand_down(self.children, places)
        return places[self.piles]


def merge_piles(landmarks: Landmarks, graph: Graph, piles: np.ndarray) -> Hierarchy:
    links = links_between(graph, piles)
    volumes: np.ndarray = np.bincount(piles, graph.volumes)
    children, between = _grow_forest(links, volumes)
    n_piles, n_islands = len(volumes), len(volumes) - len(children)
    if n_islands > 1:
        children = np.r_[children, _join_islands(landmarks, piles, children, n_piles)]
        between = np.r_[between, np.zeros(n_islands - 1)]

    sums = np.zeros((2 * n_piles - 1, 4))
    sums[:n_piles] = np.c_[volumes, np.bincount(piles), np.bincount(piles, landmarks.weights), links.sum(1)]
    sums[n_piles:, 3] = -2 * between
    _add_up(children, sums)
    volumes, counts, masses, cuts = (sums[:, column] for column in range(4))
    shares = masses / masses[-1]
    conductances = np.maximum(cuts, 0) / volumes / np.maximum(1 - shares, 1e-12)
    conductances += c.CONDUCTANCE_FLOOR / counts + c.CONDUCTANCE_FLOOR / np.maximum(
        counts[-1] - counts, 1e-12
    )
    seams = (between[:, None] / volumes[children] + c.CONDUCTANCE_FLOOR / counts[children]).sum(axis=1)
    inner = np.r_[np.zeros(n_piles), -np.log(np.clip(seams, 1e-30, 1))]
    return Hierarchy(piles, children, shares, -np.log(np.clip(conductances, 1e-30, 1)), inner)


def links_between(graph: Graph, piles: np.ndarray) -> scipy.sparse.csr_array:
    """The link weight between each two different piles, or any other groups of the rows."""
    n_rows, n_piles = len(piles), piles.max() + 1
    piles = piles.astype(np.int32)
    outside = graph.weights.astype(np.float64)
    to_piles = scipy.sparse.csr_array((outside, piles[graph.neighbors], graph.starts), (n_rows, n_piles))
    members = scipy.sparse.csc_array((np.ones(n_rows), piles, np.arange(n_rows + 1, dtype=np.int32)))
    links = members.tocsr() @ to_piles
    links.data[links.indices == np.repeat(np.arange(n_piles), np.diff(links.indptr))] = 0
    links.eliminate_zeros()
    return links


def _join_islands(landmarks: Landmarks, piles: np.ndarray, children: np.ndarray, n_piles: int) -> np.ndarray:
    """The graph says nothing about parts that share no link, so their distances order these merges."""
    n_nodes = n_piles + len(children)
    roots = np.setdiff1d(np.arange(n_nodes), children)
    islands = np.full(n_nodes, -1)
    islands[roots] = np.arange(len(roots))
    _hand_down(children, islands)
    means = centers(landmarks.points, landmarks.trust, islands[piles])
    merges = linkage(pdist(means), "average")[:, :2].astype(np.int64)
    return np.r_[roots, n_nodes + np.arange(len(merges))][merges]


@compiled
def _add_up(children: np.ndarray, sums: np.ndarray) -> None:
    first = len(sums) - len(children)
    for merge in range(len(children)):
        for column in range(sums.shape[1]):
            sums[first + merge, column] += sums[children[merge, 0], column] + sums[children[merge, 1], column]


@compiled
def _hand_down(children: np.ndarray, places: np.ndarray) -> None:
    first = len(places) - len(children)
    for merge in range(len(children) - 1, -1, -1):
        if places[first + merge] >= 0:
            places[children[merge, 0]] = places[children[merge, 1]] = places[first + merge]


def _grow_forest(links: scipy.sparse.csr_array, volumes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merge by the largest `w(A, B) / (vol A vol B)`, until no two trees are linked.

    Returns the two children of each merge, and the link weight between them.
    """
    n_piles, n_links = len(volumes), links.nnz
    starts = links.indptr.astype(np.int64)
    first, last = np.full((2, 2 * n_piles), -1)
    linked = np.flatnonzero(np.diff(starts))
    first[linked], last[linked] = starts[linked], starts[linked + 1] - 1
    following = np.arange(1, n_links + 1)
    following[last[linked]] = -1
    children, between = np.zeros((n_piles, 2), np.int64), np.zeros(n_piles)
    lists = first, last, following, links.indices.astype(np.int64), links.data.copy()
    scratch = np.arange(2 * n_piles), np.full(2 * n_piles, -1), np.zeros(2 * n_piles, np.int64)
    merges = _merge(*lists, np.r_[volumes, np.zeros(n_piles)], *scratch, children, between)
    return children[:merges], between[:merges]


@compiled
def _merge(
    first: np.ndarray,
    last: np.ndarray,
    following: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    volumes: np.ndarray,
    owners: np.ndarray,
    seen: np.ndarray,
    chain: np.ndarray,
    children: np.ndarray,
    between: np.ndarray,
) -> int:
    """Follow best neighbours until two nodes prefer each other, and merge them. Returns the merges made.

    A node's links are a linked list, so a merge only joins two lists. Links that have come to point at
    one node are added up when their list is next read.
    """
    n_piles = len(between)
    merges = depth = start = 0
    while start < n_piles + merges:
        if depth == 0:
            chain[0], depth = start, 1 if owners[start] == start else 0
            start += 1
            continue
        node = chain[depth - 1]
        link, kept = first[node], -1
        first[node] = -1
        while link >= 0:
            other = targets[link]
            while owners[other] != other:
                owners[other] = owners[owners[other]]
                other = owners[other]
            if seen[other] >= 0:
                weights[seen[other]] += weights[link]
            elif other != node:
                targets[link], seen[other] = other, link
                if kept < 0:
                    first[node] = link
                else:
                    following[kept] = link
                kept = link
            link = following[link]
        if kept < 0:
            depth -= 1
            continue
        last[node], following[kept] = kept, -1

        # Rounding differs between a link's two ends, so the node before must be clearly beaten.
        before = chain[depth - 2] if depth > 1 else -1
        best, best_pull, link = -1, -1.0, first[node]
        while link >= 0:
            other = targets[link]
            pull = weights[link] / volumes[other] * (1 + 1e-9 if other == before else 1.0)
            if pull > best_pull:
                best, best_pull = link, pull
            seen[other], link = -1, following[link]
        if targets[best] != before:
            chain[depth] = targets[best]
            depth += 1
            continue

        merged = n_piles + merges
        children[merges, 0], children[merges, 1], between[merges] = before, node, weights[best]
        owners[before] = owners[node] = merged
        volumes[merged] = volumes[before] + volumes[node]
        following[last[before]] = first[node]
        first[merged], last[merged] = first[before], last[node]
        merges += 1
        depth -= 2
    return merges
