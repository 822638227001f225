"""A colony is one graph with the hierarchy of its ants' piles. It offers the nodes that stand apart best.

HDBSCAN selects its clusters in the same way, by another score.
"""

from dataclasses import dataclass

import numpy as np

from formicary._colony import constants as c
from formicary._colony.communities import gather, settle
from formicary._colony.graph import Graph, Landmarks, build_graph, neighborhood_size
from formicary._colony.hierarchy import Hierarchy, merge_piles
from formicary._core.compiled import compiled


@dataclass(frozen=True)
class Colony:
    """The graph of `size` neighbours a row, and its hierarchy. A higher `power` favours more clusters."""

    size: int
    graph: Graph
    hierarchy: Hierarchy
    power: float

    def labels(self, power: float) -> np.ndarray:
        """Each row's cluster, numbered from 0."""
        return settle(self.graph, self.hierarchy.rows_under(self.offer(power)[0]))

    @property
    def score(self) -> float:
        """How clear its clusters are, on one scale for any width."""
        return self.offer(c.ENTROPY_POWERS[0])[1]

    def offer(self, power: float) -> tuple[np.ndarray, float]:
        """The disjoint nodes below the root, covering every row, of the highest total score; and that."""
        hierarchy = self.hierarchy
        contrast = hierarchy.outer - c.SEAM_COST * hierarchy.inner - c.CHANCE / np.sqrt(self.size)
        shares = np.clip(hierarchy.shares, 1e-300, 1)
        scores = shares * np.abs(np.log(shares)) ** power * np.maximum(contrast, 0)
        nodes = best_nodes(hierarchy, scores)
        return nodes, float(scores[nodes].sum())


def raise_colony(landmarks: Landmarks, wanted: int, seed: int, wideness: float = 0) -> Colony:
    size = neighborhood_size(wanted, len(landmarks))
    graph = build_graph(landmarks, size)
    piles = gather(graph, c.CROWDING, np.random.default_rng([seed, wanted]))
    power = float(np.interp(wideness, [0, 1], c.ENTROPY_POWERS))
    return Colony(size, graph, merge_piles(landmarks, graph, piles), power)


def best_nodes(hierarchy: Hierarchy, scores: np.ndarray) -> np.ndarray:
    """On a tie the coarser choice wins."""
    best, kept = scores.copy(), np.ones(len(scores), np.bool_)
    best[-1] = -np.inf  # A root with no children is kept all the same.
    _keep_or_split(hierarchy.children, best, kept)
    nodes = np.flatnonzero(kept)
    return nodes[np.unique(hierarchy.rows_under(nodes))]


@compiled
def _keep_or_split(children: np.ndarray, best: np.ndarray, kept: np.ndarray) -> None:
    first = len(best) - len(children)
    for merge in range(len(children)):
        apart = best[children[merge, 0]] + best[children[merge, 1]]
        if apart > best[first + merge]:
            best[first + merge], kept[first + merge] = apart, False
