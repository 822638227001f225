"""Paris linkage of a weighted graph, by a chain of nearest neighbours.

Bonald et al. (2018), "Hierarchical graph clustering using node pair sampling".
"""

import numpy as np
import scipy.sparse

from formicary._core.compiled import compiled


def paris_linkage(links: scipy.sparse.csr_array, volumes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
