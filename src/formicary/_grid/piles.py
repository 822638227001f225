"""The ties between ants that are near in the data, which piles they bind into one, and how piles move."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from formicary._core.compiled import compiled
from formicary._geometry.neighbors import nearest_neighbors
from formicary._grid.torus import EMPTY, Torus, draw, item_at, neighbors, put

# More kin than this bridge the gaps between thin shapes.
_MOST_KIN = 20
# A cut across an evenly filled cube conducts 0.2 (five columns) to 0.4 (one); this is about half the least.
_LEAST_CONDUCTIVITY = 0.11


class Kinship(NamedTuple):
    """Ant i is tied to `kin[starts[i]:starts[i + 1]]`, nearest first, and `lengths` are the distances.

    Every tie is listed from both ends, so two ants that chose each other are tied twice.
    """

    starts: np.ndarray
    kin: np.ndarray
    lengths: np.ndarray


def kinship(rows: np.ndarray) -> Kinship:
    """Tie each of n distinct rows to its `sqrt(n)` nearest, 20 at most."""
    n_rows = len(rows)
    count = min(round(np.sqrt(n_rows)), _MOST_KIN, (n_rows - 1) // 2)
    chosen, distances = nearest_neighbors(rows, count, n_jobs=1)
    choosers = np.repeat(np.arange(n_rows, dtype=np.int32), count)
    ants, kin = np.append(choosers, chosen), np.append(chosen, choosers)
    lengths = np.tile(distances.ravel(), 2)
    order = np.lexsort((lengths, ants))
    return Kinship(np.searchsorted(ants[order], np.arange(n_rows + 1)), kin[order], lengths[order])


def merged_piles(rows: np.ndarray, ties: Kinship, piles: np.ndarray) -> np.ndarray | None:
    """Return the piles after one round of mergers, or None if no two belong together.

    Among the piles that it belongs with, a pile prefers the one whose ties to it are densest. It joins that
    one if it is preferred in return, or if it is at most half the size. Without the second case a large
    pile would take in its small neighbours one a round, in quadratic time.
    """
    _, piles, sizes = np.unique(piles, return_inverse=True, return_counts=True)
    a, b, density, conductivity = borders(rows, ties, piles)
    bound = np.flatnonzero(conductivity >= _LEAST_CONDUCTIVITY)
    if not len(bound):
        return None
    bound = bound[np.argsort(-density[bound], kind="stable")]
    a, b, turns = a[bound], b[bound], np.arange(len(bound))
    first_turn = np.full(len(sizes), len(bound))
    np.minimum.at(first_turn, np.append(a, b), np.tile(turns, 2))
    a_asks, b_asks = first_turn[a] == turns, first_turn[b] == turns
    agreed = (a_asks | (2 * sizes[b] <= sizes[a])) & (b_asks | (2 * sizes[a] <= sizes[b]))
    joins = scipy.sparse.coo_array((np.ones(agreed.sum()), (a[agreed], b[agreed])), shape=(len(sizes),) * 2)
    return connected_components(joins, directed=False)[1].astype(np.int64)[piles]


def borders(rows: np.ndarray, ties: Kinship, piles: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the pairs of piles with ties between them, the density of those ties, and their conductivity.

    The share of a pile's ties that cross a cut falls as the pile grows longer, even with no gap there.
    Multiplying the two piles' mean share by the distance between their centres, counted in crossing ties,
    takes that out. That count is at least 1, or a pile that lies inside another could never join it.
    Piles are numbered from 0 with none left out.
    """
    sizes = np.bincount(piles)
    degrees = np.diff(ties.starts)
    near, far = np.repeat(piles, degrees), piles[ties.kin]
    crossing = near < far
    pairs, pair_of_tie = np.unique(near[crossing] * len(sizes) + far[crossing], return_inverse=True)
    a, b = np.divmod(pairs, len(sizes))
    count = np.bincount(pair_of_tie)
    length = np.bincount(pair_of_tie, ties.lengths[crossing]) / count
    centres = scipy.sparse.csr_array((1 / sizes[piles], (piles, np.arange(len(piles))))) @ rows
    span = np.linalg.norm(centres[a] - centres[b], axis=1)
    volumes = np.bincount(piles, degrees)
    share = count * (1 / volumes[a] + 1 / volumes[b]) / 2
    steps = np.divide(span, length, out=np.ones(len(span)), where=(span > length) & (length > 0))
    return a, b, count / volumes[a] / volumes[b], share * steps


def side_for_migration(n_ants: int, max_radius: int) -> int:
    """A side on which every pile finds a clear site, even if each ant is a pile."""
    return int(np.ceil((2 * max_radius + 3) * np.sqrt(n_ants)))


def migrate(torus: Torus, piles: np.ndarray, max_radius: int, rng: np.random.Generator) -> None:
    """Rebuild each pile, largest first, at or near its centre, over `max_radius` cells from any other."""
    _, piles, sizes = np.unique(piles, return_inverse=True, return_counts=True)
    centres = np.column_stack([_circular_means(places, piles, torus.side) for places in torus.cells.T])
    by_size = np.argsort(-sizes, kind="stable")
    ants = rng.permutation(len(piles))
    ants = ants[np.argsort(np.argsort(by_size)[piles[ants]], kind="stable")]
    torus.first[:] = EMPTY
    _rebuild(torus, ants, sizes[by_size], centres[by_size], _disc(sizes.max()), max_radius, rng)


def _circular_means(places: np.ndarray, piles: np.ndarray, side: int) -> np.ndarray:
    angles = 2 * np.pi * places / side
    means = np.arctan2(np.bincount(piles, np.sin(angles)), np.bincount(piles, np.cos(angles)))
    return np.rint(means * side / (2 * np.pi)).astype(np.int64) % side


def _disc(size: int) -> np.ndarray:
    """The offsets of the `size` cells nearest to a cell, nearest first."""
    reach = int(np.sqrt(size / np.pi)) + 2
    offsets = np.indices((2 * reach + 1, 2 * reach + 1)).reshape(2, -1).T - reach
    return np.ascontiguousarray(offsets[np.argsort((offsets**2).sum(axis=1), kind="stable")[:size]])


@compiled
def _rebuild(
    torus: Torus,
    ants: np.ndarray,
    sizes: np.ndarray,
    centres: np.ndarray,
    disc: np.ndarray,
    max_radius: int,
    rng: np.random.Generator,
) -> None:
    found, done = np.empty(len(ants), np.int64), 0
    for pile in range(len(sizes)):
        reach = 0
        for place in range(sizes[pile]):
            reach = max(reach, abs(disc[place, 0]), abs(disc[place, 1]))
        x, y, spread = centres[pile, 0], centres[pile, 1], 0
        while item_at(torus, x, y) != EMPTY or neighbors(torus, x, y, reach + max_radius, found):
            spread += reach + max_radius
            x = (centres[pile, 0] + draw(2 * spread + 1, rng) - spread) % torus.side
            y = (centres[pile, 1] + draw(2 * spread + 1, rng) - spread) % torus.side
        for place in range(sizes[pile]):
            put(torus, ants[done], (x + disc[place, 0]) % torus.side, (y + disc[place, 1]) % torus.side)
            done += 1
