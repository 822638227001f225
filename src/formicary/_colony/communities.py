"""Communities: each row is an ant, and ants gather in small piles by Renyi's information potential.

These are the local moves of the Louvain method, at a resolution that keeps the piles to a few rows.
"""

import numpy as np

from formicary._colony.graph import Graph
from formicary._core.compiled import compiled


def gather(graph: Graph, crowding: float, rng: np.random.Generator) -> np.ndarray:
    """Return each ant's pile, numbered from 0. Sweeps end once under 1% of the ants move."""
    piles = np.arange(len(graph.volumes))
    order = rng.permutation(len(piles))
    # In a tiny table a pile of the usual size would swallow whole groups.
    crowding = min(crowding, len(piles) / 3)
    while crowding and _move(graph, 1 / crowding, order, piles) > len(piles) // 100:
        pass
    return np.unique(piles, return_inverse=True)[1]


def settle(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """Let each ant join the cluster that it has most link weight with. No cluster is left empty."""
    settled = labels.copy()
    for _ in range(2):
        _move(graph, 0.0, np.arange(len(labels)), settled)
    emptied = np.setdiff1d(labels, settled)
    while len(emptied):
        settled = np.where(np.isin(labels, emptied), labels, settled)
        emptied = np.setdiff1d(labels, settled)
    return settled


def rehome(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """Give each ant labelled -1 the cluster that it has most weight with. One that reaches none stays -1."""
    labels = labels.copy()
    while len(homeless := np.flatnonzero(labels < 0)) and _move(graph, 0.0, homeless, labels):
        pass
    return labels


def _move(graph: Graph, price: float, order: np.ndarray, piles: np.ndarray) -> int:
    housed = piles >= 0
    pile_volumes = np.bincount(piles[housed], graph.volumes[housed], len(piles))
    return _sweep(*graph, price, order, piles, pile_volumes, np.zeros(len(piles)))


@compiled
def _sweep(
    starts: np.ndarray,
    neighbors: np.ndarray,
    weights: np.ndarray,
    volumes: np.ndarray,
    price: float,
    order: np.ndarray,
    piles: np.ndarray,
    pile_volumes: np.ndarray,
    pull: np.ndarray,
) -> int:
    """Move each ant to the pile where it adds the most potential, less the price of that pile's size."""
    moves = 0
    for ant in order:
        home = best = piles[ant]
        for edge in range(starts[ant], starts[ant + 1]):
            pile = piles[np.uint32(neighbors[edge])]
            if pile >= 0:
                pull[pile] += weights[edge]
        best_gain, cost = -1.0, price * volumes[ant]
        if home >= 0:
            pile_volumes[home] -= volumes[ant]
            best_gain = pull[home] - cost * pile_volumes[home]
        for edge in range(starts[ant], starts[ant + 1]):
            pile = piles[np.uint32(neighbors[edge])]
            if pile >= 0:
                gain = pull[pile] - cost * pile_volumes[pile]
                if gain > best_gain + 1e-12:  # Rounding must not keep an ant moving for ever.
                    best, best_gain = pile, gain
                pull[pile] = 0.0
        if best >= 0:
            piles[ant] = best
            pile_volumes[best] += volumes[ant]
        moves += best != home
    return moves
