"""Lumer and Faieta's ants, as Table 1 and eqs. 1-3 of the NAC-RE paper give them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from formicary._core.compiled import compiled
from formicary._core.progress import track
from formicary._core.threads import blocks
from formicary._geometry.estimators import refuse_many_rows, within
from formicary._grid.base import GridClustering, radius_at
from formicary._grid.dissimilarity import (
    MAX_ROWS,
    dissimilarities,
    local_similarity,
    mean_distances,
    roomy_side,
)
from formicary._grid.readout import read_heaps
from formicary._grid.torus import (
    EMPTY,
    Torus,
    draw,
    item_at,
    lift,
    neighbors,
    put,
    put_near,
    step,
    torus_with,
    wrapped,
)

# For each move: the cells for each row, the cycles for each row, and the least cycles. Walkers need a crowded
# grid to meet rows at all. Jumpers can afford one on which two heaps seldom touch by chance.
_SIZES = {"jump": (100, 200, 50_000), "walk": (10, 1000, 500_000)}
_STAGES = 100


@dataclass(eq=False, repr=False, kw_only=True)
class LumerFaieta(GridClustering):
    """Ants wander a torus, pick up rows that lie among strangers, and drop them among their like.

    They pick up and drop by eqs. 1-3 of the NAC-RE paper, which gives no values, so those are our choice. By
    default they do not walk as in its Table 1, since walkers leave each group in many heaps. Every distance
    is held in memory, so the limit is 5,000 rows. The labels are read as `NACRE`'s are.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        The scale of dissimilarity in eq. 1, as a share of the largest distance. "auto" gives each row its
        own: its mean distance to all rows.
    k1, k2 : float, default=0.1 and 0.15
        The constants of picking up (eq. 2) and dropping (eq. 3).
    metric : {"euclidean", "cosine"}, default="euclidean"
        The distance between rows.
    move : {"jump", "walk"}, default="jump"
        "walk": an ant steps to an adjacent cell, as printed. "jump": it skips the empty ground, and lands
        on a random row or, if it is laden, in a random row's neighbourhood.
    n_ants : int, default=10
        There are never more ants than rows.
    max_radius : int or None, default=None
        The neighbourhood's radius grows from 1 to this in equal phases. None is `sqrt(n) / 5`, from 2 to 5:
        a heap much smaller than the neighbourhood dissolves.
    max_cycles : int or None, default=None
        Each ant acts once in a cycle. None is 200 cycles for each row, and at least 50,000; for walkers,
        1,000 and 500,000.
    verbose : bool, default=False
        Show progress on stderr.
    random_state : int, RandomState or None, default=0
        Seeds the ants. An int gives the same result each time.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters, numbered from 0, largest first.
    n_clusters_ : int
        The number of clusters found.
    embedding_ : ndarray of shape (n_samples, 2)
        Each row's last cell.
    grid_size_ : int
        The side of the torus.

    References
    ----------
    E. Lumer and B. Faieta, "Diversity and adaptation in populations of clustering ants", From Animals to
    Animats 3, 1994. Equations are numbered as in the NAC-RE paper.

    Examples
    --------
    >>> from formicary.datasets import make_square
    >>> LumerFaieta(max_cycles=10_000).fit(make_square(40)[0]).embedding_.shape
    (40, 2)
    """

    alpha: float | Literal["auto"] = within("(0, inf]", "auto")
    k1: float = 0.1
    k2: float = within("(0, inf]", 0.15)
    metric: Literal["euclidean", "cosine"] = "euclidean"
    move: Literal["jump", "walk"] = "jump"
    n_ants: int = 10
    max_radius: int | None = None
    max_cycles: int | None = within("[0, inf)", None)

    def _sort(self, X: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        refuse_many_rows(self, len(X), MAX_ROWS)
        room, cycles_per_row, least_cycles = _SIZES[self.move]
        k1, k2, n_ants = float(self.k1), float(self.k2), min(self.n_ants, len(X))
        max_radius = int(self.max_radius or min(max(round(len(X) ** 0.5 / 5), 2), 5))
        usual = max(cycles_per_row * len(X), least_cycles)
        n_cycles = usual if self.max_cycles is None else int(self.max_cycles)
        table = dissimilarities(X, self.metric)
        alphas = mean_distances(table) if self.alpha == "auto" else np.full(len(X), float(self.alpha))

        side = roomy_side(len(X), max_radius, room)
        items, ants = (torus_with(side, rng.integers(side, size=(n, 2)), rng) for n in (len(X), n_ants))
        loads, jumping = np.full(n_ants, EMPTY), self.move == "jump"
        for part in track(blocks(n_cycles, n_cycles // _STAGES + 1), "Sorting the rows"):
            yield items.cells
            radius = radius_at(part.start, n_cycles, max_radius)
            carry(items, ants, loads, table, part.stop - part.start, radius, alphas, k1, k2, jumping, rng)
        # With k1 = 0 nothing more is picked up, and the last loads can find a place.
        carry(items, ants, loads, table, n_cycles // _STAGES, max_radius, alphas, 0.0, k2, jumping, rng)
        for ant in np.flatnonzero(loads != EMPTY):
            put_near(items, loads[ant], ants.cells[ant, 0], ants.cells[ant, 1], rng)
        yield items.cells
        self._keep(side, items.cells, read_heaps(items, max_radius))


@compiled
def carry(
    items: Torus,
    ants: Torus,
    loads: np.ndarray,
    table: np.ndarray,
    n_cycles: int,
    radius: int,
    alphas: np.ndarray,
    k1: float,
    k2: float,
    jumping: bool,
    rng: np.random.Generator,
) -> None:
    """The main loop of Table 1. `loads` has the item that each ant carries."""
    found = np.empty(len(table), np.int64)
    for _ in range(n_cycles):
        for ant in range(len(loads)):
            x, y, load = ants.cells[ant, 0], ants.cells[ant, 1], loads[ant]
            lying = item_at(items, x, y)
            if (load == EMPTY) != (lying == EMPTY):
                others = found[: neighbors(items, x, y, radius, found)]
                item = max(load, lying)
                similarity = local_similarity(table[item], others, alphas[item], radius)
                if load == EMPTY and rng.random() * (k1 + similarity) ** 2 < k1**2:
                    lift(items, lying)
                    loads[ant] = lying
                elif load != EMPTY and rng.random() < (2 * similarity if similarity < k2 else 1.0):
                    put(items, load, x, y)
                    loads[ant] = EMPTY
            if not jumping:
                step(ants, ant, 1, rng)
                continue
            host, reach = draw(len(table), rng), 0 if loads[ant] == EMPTY else radius
            for axis in range(2):
                place = items.cells[host, axis] + draw(2 * reach + 1, rng) - reach
                ants.cells[ant, axis] = wrapped(place, items.side)
