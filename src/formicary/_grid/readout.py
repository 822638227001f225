"""Labels from the final positions. Nothing here sees the data."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from formicary._core.compiled import compiled
from formicary._grid.torus import Torus

# Ten rows side by side are no accident, however large the table.
_SURE_HEAP = 10


def read_heaps(torus: Torus, radius: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Label the heaps: the sets of items that are joined by steps of at most `radius` cells each way.

    A heap of under `sqrt(n_rows) / 2` rows (at least 2, at most 10) is strays, and each takes the label of
    the nearest item of a larger heap. With no larger heap there is one cluster. `weights` counts each
    item's rows.
    """
    steps = KDTree(torus.cells, boxsize=torus.side).query_pairs(radius, np.inf, output_type="ndarray")
    links = coo_array((np.ones(len(steps), bool), steps.T.astype(np.int32)), shape=(len(torus.cells),) * 2)
    heaps = connected_components(links, directed=False)[1]
    sizes = np.bincount(heaps, weights)
    settled = sizes[heaps] >= np.clip(np.sqrt(sizes.sum()) / 2, 2, _SURE_HEAP)
    if not settled.any():
        return np.zeros_like(heaps)
    nearest = KDTree(torus.cells[settled], boxsize=torus.side).query(torus.cells[~settled])[1]
    heaps[~settled] = heaps[settled][nearest]
    return heaps


def weighted_single_link(torus: Torus, radius: int) -> np.ndarray:
    """ATTA's retrieval: merge the nearest two clusters until they are more than `radius` apart.

    Their distance is that of their nearest cells times `1 + log10(1 + 9 smaller / larger)`, so a large
    cluster takes in strays from twice as far as it takes in its equal.
    """
    pairs = KDTree(torus.cells, boxsize=torus.side).query_pairs(radius, output_type="ndarray")
    offsets = np.abs(torus.cells[pairs[:, 0]] - torus.cells[pairs[:, 1]])
    lengths = np.hypot(*np.minimum(offsets, torus.side - offsets).T)
    order = np.lexsort((pairs[:, 1], pairs[:, 0], lengths))
    return _agglomerate(pairs[order], lengths[order], np.arange(len(torus.cells)), radius)


@compiled
def _agglomerate(pairs: np.ndarray, lengths: np.ndarray, labels: np.ndarray, radius: int) -> np.ndarray:
    sizes = np.ones(len(labels))
    while True:
        least, kept, joined = np.inf, 0, 0
        for pair in range(len(pairs)):
            if lengths[pair] >= least:  # The pairs are sorted, and no weight is below 1.
                break
            a, b = labels[pairs[pair, 0]], labels[pairs[pair, 1]]
            if a != b:
                balance = min(sizes[a], sizes[b]) / max(sizes[a], sizes[b])
                distance = lengths[pair] * (1 + np.log10(1 + 9 * balance))
                if distance < least:
                    least, kept, joined = distance, a, b
        if least > radius:
            return labels
        sizes[kept] += sizes[joined]
        for item in range(len(labels)):
            if labels[item] == joined:
                labels[item] = kept
