"""A colony's hierarchy: piles merge by Paris linkage, and each node learns how tight its boundaries are."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from formicary._colony import constants as c
from formicary._colony.graph import Graph, Landmarks
from formicary._core.compiled import compiled
from formicary._geometry.paris import paris_linkage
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
    children, between = paris_linkage(links, volumes)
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
