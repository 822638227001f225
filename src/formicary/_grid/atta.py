"""A reconstruction of ATTA, the adaptive time-dependent transporter ants of Handl, Knowles and Dorigo."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from formicary._core.compiled import compiled
from formicary._core.progress import track
from formicary._core.threads import blocks
from formicary._geometry.estimators import refuse_many_rows, within
from formicary._grid.base import GridClustering, radius_at
from formicary._grid.dissimilarity import MAX_ROWS, dissimilarities, roomy_side
from formicary._grid.readout import weighted_single_link
from formicary._grid.torus import Torus, draw, lift, neighbors, put_near, torus_with

_CYCLES_PER_ROW, _LEAST_CYCLES = 2000, 10**6
_STAGES = 100
_SEPARATION = (0.45, 0.55)
# Every so many moves an ant raises its alpha by a step if none ended in a drop, and otherwise lowers it.
_REVIEW_MOVES, _ALPHA_STEP = 100, 0.01
# At the end of the run an ant has so many moves to find a place for its last load.
_LAST_MOVES = 2000


@dataclass(eq=False, repr=False, kw_only=True)
class ATTA(GridClustering):
    """Ants that always carry a row, remember where they dropped others, and tune their own alpha.

    This is a reconstruction: neither the paper nor its code was to hand. The radius grows over the run. In
    its middle tenth similarity is taken without density, which spreads the heaps out, and they form again
    well apart. The labels come from the final cells by ATTA's own weighted single link. Every distance is
    held in memory, so the limit is 5,000 rows.

    Parameters
    ----------
    metric : {"euclidean", "cosine"}, default="euclidean"
        Real tables do best with "cosine" on standardised columns.
    n_ants : int, default=10
        At most half the rows are carried at once.
    memory_size : int, default=10
        The number of its last drops that an ant remembers.
    max_radius : int, default=5
        The neighbourhood's radius grows from 1 to this in equal phases.
    max_cycles : int or None, default=None
        One ant acts in a cycle. None is 2,000 cycles for each row, and at least a million.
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
    J. Handl, J. Knowles and M. Dorigo, "Ant-based clustering and topographic mapping", Artificial Life 12.

    Examples
    --------
    >>> from formicary.datasets import make_square
    >>> ATTA(max_cycles=10_000).fit(make_square(40)[0]).embedding_.shape
    (40, 2)
    """

    metric: Literal["euclidean", "cosine"] = "euclidean"
    n_ants: int = 10
    memory_size: int = within("[0, inf)", 10)
    max_radius: int = 5
    max_cycles: int | None = within("[0, inf)", None)

    def _sort(self, X: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        refuse_many_rows(self, len(X), MAX_ROWS)
        n_ants, max_radius = min(self.n_ants, len(X) // 2), int(self.max_radius)
        usual = max(_CYCLES_PER_ROW * len(X), _LEAST_CYCLES)
        n_cycles = usual if self.max_cycles is None else int(self.max_cycles)
        table = dissimilarities(X, self.metric)

        side = roomy_side(len(X), max_radius)
        torus = torus_with(side, rng.integers(side, size=(len(X), 2)), rng)
        if n_ants and n_cycles:
            ants = laden_ants(torus, n_ants, self.memory_size, rng)
            for part in track(blocks(n_cycles, -(-n_cycles // _STAGES)), "Sorting the rows"):
                yield torus.cells
                radius = radius_at(part.start, n_cycles, max_radius)
                separating = _SEPARATION[0] <= part.start / n_cycles < _SEPARATION[1]
                transport(torus, ants, table, part.stop - part.start, radius, separating, rng)
            unload(torus, ants, table, max_radius, rng)
        yield torus.cells
        self._keep(side, torus.cells, weighted_single_link(torus, max_radius))


ANT = np.dtype(
    [(name, np.int64) for name in ("x", "y", "load", "moves", "drops", "recent_drops")]
    + [("alpha", np.float64), ("recalling", np.bool_)],
    align=True,
)


class Ants(NamedTuple):
    """`each` has the dtype ANT, `memory` the cells of each ant's last drops, `carried` a flag an item."""

    each: np.ndarray
    memory: np.ndarray
    carried: np.ndarray


def laden_ants(torus: Torus, n_ants: int, memory_size: int, rng: np.random.Generator) -> Ants:
    """Return ants that have each picked up a random item, and drawn an alpha."""
    each, carried = np.zeros(n_ants, ANT), np.zeros(len(torus.cells), bool)
    each["load"] = rng.choice(len(carried), n_ants, replace=False)
    each["x"], each["y"] = torus.cells[each["load"]].T
    each["alpha"] = rng.uniform(_ALPHA_STEP, 1, n_ants)
    carried[each["load"]] = True
    for item in each["load"]:
        lift(torus, item)
    return Ants(each, np.zeros((n_ants, memory_size, 2), np.int64), carried)


@compiled
def fitness(distances: np.ndarray, others: np.ndarray, alpha: float, separating: bool) -> float:
    """Eq. 1 with ATTA's changes: one neighbour beyond alpha makes it 0, and the divisor stays 9.

    While `separating` the divisor is the number of neighbours, so that density earns nothing.
    """
    total = 0.0
    for other in others:
        if distances[other] >= alpha:
            return 0.0
        total += 1 - distances[other] / alpha
    return total / (max(len(others), 1) if separating else 9)


@compiled
def transport(
    torus: Torus,
    ants: Ants,
    table: np.ndarray,
    n_cycles: int,
    radius: int,
    separating: bool,
    rng: np.random.Generator,
) -> None:
    """In each cycle a random ant moves and, if it drops its load, finds another."""
    found = np.empty(len(table), np.int64)
    for _ in range(n_cycles):
        which = draw(len(ants.each), rng)
        ant = ants.each[which]
        if _move_and_drop(torus, ants, which, table, radius, separating, found, rng):
            while True:
                item = draw(len(table), rng)
                if ants.carried[item]:
                    continue
                x, y = torus.cells[item, 0], torus.cells[item, 1]
                others = found[: neighbors(torus, x, y, radius, found)]
                if rng.random() * fitness(table[item], others, ant.alpha, separating) ** 2 < 1:
                    break
            lift(torus, item)
            ant.x, ant.y, ant.load, ant.recalling = x, y, item, True
            ants.carried[item] = True
        ant.moves += 1
        if ant.moves % _REVIEW_MOVES == 0:
            change = -_ALPHA_STEP if ant.recent_drops else _ALPHA_STEP
            ant.alpha, ant.recent_drops = min(max(ant.alpha + change, _ALPHA_STEP), 1.0), 0


def unload(torus: Torus, ants: Ants, table: np.ndarray, radius: int, rng: np.random.Generator) -> None:
    """Let each ant drop its last load by the usual rule, or in the end wherever it stands."""
    found = np.empty(len(table), np.int64)
    for which, ant in enumerate(ants.each):
        tries = (
            _move_and_drop(torus, ants, which, table, radius, False, found, rng) for _ in range(_LAST_MOVES)
        )
        if not any(tries):
            put_near(torus, ant["load"], ant["x"], ant["y"], rng)


@compiled
def _move_and_drop(
    torus: Torus,
    ants: Ants,
    which: int,
    table: np.ndarray,
    radius: int,
    separating: bool,
    found: np.ndarray,
    rng: np.random.Generator,
) -> bool:
    """Jump to the best remembered cell with the chance of a drop there, or else take a long random step."""
    ant, memory = ants.each[which], ants.memory[which]
    distances = table[ant.load]
    if ant.recalling:
        best, best_fitness = 0, 0.0
        for place in range(min(ant.drops, len(memory))):
            others = found[: neighbors(torus, memory[place, 0], memory[place, 1], radius, found)]
            here = fitness(distances, others, ant.alpha, separating)
            if here > best_fitness:
                best, best_fitness = place, here
        ant.recalling = rng.random() < best_fitness**4
        if ant.recalling:
            ant.x = (memory[best, 0] + draw(3, rng) - 1) % torus.side
            ant.y = (memory[best, 1] + draw(3, rng) - 1) % torus.side
    if not ant.recalling:
        length = int(np.sqrt(20 * len(table)))
        across = draw(2 * length + 1, rng) - length
        ant.x = (ant.x + across) % torus.side
        ant.y = (ant.y + (length - abs(across)) * (2 * draw(2, rng) - 1)) % torus.side
    others = found[: neighbors(torus, ant.x, ant.y, radius, found)]
    if rng.random() >= fitness(distances, others, ant.alpha, separating) ** 4:
        return False
    put_near(torus, ant.load, ant.x, ant.y, rng)
    ants.carried[ant.load] = False
    if len(memory):
        place = ant.drops % len(memory)
        memory[place, 0], memory[place, 1] = torus.cells[ant.load, 0], torus.cells[ant.load, 1]
    ant.drops += 1
    ant.recent_drops += 1
    return True
