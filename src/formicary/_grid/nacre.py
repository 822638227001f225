"""NAC-RE: ant-based clustering by Renyi entropy (Zhang, Cao and Lee), as printed and with repairs."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from formicary._core.progress import stage
from formicary._geometry.estimators import within
from formicary._geometry.rows import distinct_rows
from formicary._grid.base import GridClustering, radius_at
from formicary._grid.layout import chosen_bandwidth, first_cells
from formicary._grid.moves import StayRule, jump, stay_rule, walk
from formicary._grid.piles import kinship, merged_piles, migrate, side_for_migration
from formicary._grid.readout import read_heaps
from formicary._grid.torus import Torus, torus_with

# Eq. 19.
_DECAY, _DECAY_CYCLES = 0.95, 200

# Runs one cycle at a radius and a delta0, and says whether any ant was still restless.
_Cycle = Callable[[int, float], bool]


@dataclass(eq=False, repr=False)
class NACRE(GridClustering):
    """Each row is an ant on a torus, which stays where it adds little to its neighbourhood's entropy.

    `NACRE(move="walk", stay="printed")` is Table 2 of the paper. It scores worse than its own first
    layout, so the defaults depart from it, and owe their scores to the new moves, not to entropy or KECA.
    The labels are read from the final cells alone: ants within `max_radius` cells of each other share a
    cluster. Memory is linear in the rows.

    Parameters
    ----------
    init : {"keca", "kpca", "pca", "random"}, default="keca"
        The first layout. "kpca" gives the paper's NAC-RE-K.
    bandwidth : float or "auto", default="auto"
        The sigma of eq. 13. "auto" is a fifth of the median distance between distinct rows.
    move : {"migrate", "jump", "walk"}, default="migrate"
        "walk": an ant that does not stay steps to a random cell of its neighbourhood, as printed.
        "jump": it joins the pile that holds most of its kin, the rows nearest to it in the data; so does
        any ant whose own pile holds under a third of them. Equal rows are one ant.
        "migrate": as "jump", and whenever the ants have settled, piles with no gap between them in the
        data move in together, and the others move apart.
    stay : {"unit-free", "printed"}, default="unit-free"
        What the change in entropy is divided by before it is held against `delta0`: its upper bound, or
        the entropy (eq. 16), which depends on the data's units.
    delta0 : float, default=0.08
        The first threshold of eq. 18. It shrinks by 5% every 200 cycles (eq. 19).
    max_radius : int, default=5
        The neighbourhood's radius grows from 1 to this in equal phases.
    max_cycles : int, default=10000
        Cycles in which the ants have settled are skipped. With 0, the labels are the first layout's.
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
        The side of the torus: the number of ants, or more if they are few.
    bandwidth_ : float
        The sigma used.
    n_cycles_ : int
        The cycles that were run, not skipped.

    References
    ----------
    L. Zhang, Q. Cao and J. Lee, "A novel ant-based clustering algorithm using Renyi entropy", Applied Soft
    Computing.

    Examples
    --------
    >>> from formicary.datasets import make_ring
    >>> X, y = make_ring()
    >>> np.bincount(NACRE().fit_predict(X)).tolist()
    [100, 100]
    """

    init: Literal["keca", "kpca", "pca", "random"] = "keca"
    _: KW_ONLY
    bandwidth: float | Literal["auto"] = "auto"
    move: Literal["migrate", "jump", "walk"] = "migrate"
    stay: Literal["unit-free", "printed"] = "unit-free"
    delta0: float = within("(0, inf]", 0.08)
    max_radius: int = 5
    max_cycles: int = within("[0, inf)", 10_000)

    def _sort(self, X: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        move, max_radius = self.move, int(self.max_radius)
        self.bandwidth_ = chosen_bandwidth(self.bandwidth, X)

        rows, weights, ant_of_row = (X, None, np.arange(len(X))) if move == "walk" else distinct_rows(X)
        side = max(len(rows), side_for_migration(len(rows) if move == "migrate" else 1, max_radius))
        with stage("Laying out the rows"):
            torus = torus_with(side, first_cells(rows, self.init, self.bandwidth_, side, rng), rng)
        yield torus.cells[ant_of_row]

        rule = stay_rule(rows, self.bandwidth_, self.stay == "printed")
        if move == "walk":
            cycle = _walking(torus, rule, rng)
        else:
            cycle = _jumping(
                torus, rule, self._jumpers(len(rows)), max_radius if move == "migrate" else None, rng
            )
        self.n_cycles_ = 0
        for restless in run_cycles(cycle, int(self.max_cycles), max_radius, float(self.delta0)):
            self.n_cycles_ += 1
            if restless:
                yield torus.cells[ant_of_row]
        self._keep(side, torus.cells[ant_of_row], read_heaps(torus, max_radius, weights)[ant_of_row])

    def _jumpers(self, n_ants: int) -> int:
        """How many ants get a turn to jump in a cycle. The ablation overrides this."""
        return n_ants


def run_cycles(cycle: _Cycle, max_cycles: int, max_radius: int, delta0: float) -> Iterator[bool]:
    """The outer loop of Table 2. It skips ahead while the ants are settled and the rule is unchanged."""
    now = 0
    with stage("Moving the ants", max_cycles) as advance:
        while now < max_cycles:
            radius, decays = radius_at(now, max_cycles, max_radius), now // _DECAY_CYCLES
            restless = cycle(radius, delta0 * _DECAY**decays)
            yield restless
            next_change = min((decays + 1) * _DECAY_CYCLES, -(-radius * max_cycles // max_radius))
            passed = 1 if restless else next_change - now
            now += passed
            advance(passed)


def _walking(torus: Torus, rule: StayRule, rng: np.random.Generator) -> _Cycle:
    known, known_radius = np.empty(len(rule.rows)), 0

    def cycle(radius: int, delta0: float) -> bool:
        nonlocal known_radius
        if radius != known_radius:
            known[:], known_radius = np.nan, radius
        return walk(torus, rule, known, radius, delta0, rng) > 0

    return cycle


def _jumping(
    torus: Torus, rule: StayRule, n_jumpers: int, clearance: int | None, rng: np.random.Generator
) -> _Cycle:
    """Piles migrate only if they are given a `clearance` to keep."""
    rows = rule.rows - np.median(rule.rows, axis=0)
    ties, piles, tidy = kinship(rows), np.arange(len(rows)), False

    def cycle(radius: int, delta0: float) -> bool:
        nonlocal piles, tidy
        order = rng.permutation(len(rows))[:n_jumpers]
        if jump(torus, rule, ties.starts, ties.kin, piles, order, radius, delta0, rng):
            tidy = False
            return True
        if clearance is None or tidy:
            return False
        merged = merged_piles(rows, ties, piles)
        piles, tidy = (piles, True) if merged is None else (merged, False)
        migrate(torus, piles, clearance, rng)
        return True

    return cycle
