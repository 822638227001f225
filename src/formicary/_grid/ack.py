"""A reconstruction of ACK, Zhang and Cao's ant-based clustering with the kernel method."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from formicary._core.compiled import compiled
from formicary._core.progress import track
from formicary._geometry.estimators import refuse_many_rows, within
from formicary._geometry.kernels import gaussian_kernel
from formicary._grid.base import GridClustering, radius_at
from formicary._grid.dissimilarity import MAX_ROWS, local_similarity, mean_distances, roomy_side
from formicary._grid.layout import chosen_bandwidth, first_cells
from formicary._grid.readout import read_heaps
from formicary._grid.torus import Torus, lift, neighbors, put, step, torus_with

# Under NAC-RE's narrower kernel nearly every distance of eq. 25 is sqrt(2), and each group breaks up.
_WIDTH_SHARE = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class ACK(GridClustering):
    """Each row is an ant, laid out by kernel PCA, which sleeps among neighbours near it in kernel space.

    This is a reconstruction from the paper's abstract and from what the NAC-RE paper says of it; the rule
    for waking and the schedules are our choice. An ant's fitness f is eq. 1 with the distance of eq. 25,
    and its mean distance to all rows for alpha. It wakes with probability `beta^2 / (beta^2 + f^2)` and steps
    to a random cell of its neighbourhood, unless it would be less fit there. Every distance is held in
    memory, so the limit is 5,000 rows. The labels are read as `NACRE`'s are.

    Parameters
    ----------
    bandwidth : float or "auto", default="auto"
        The sigma of eq. 13. "auto" is half the median distance between distinct rows.
    beta : float, default=0.1
        The fitness at which half the ants wake in the first cycle. It falls steadily to 0.
    max_radius : int, default=3
        The neighbourhood's radius grows from 1 to this in equal phases.
    max_cycles : int, default=200
        Each ant acts once in a cycle. In a longer run a loose group breaks up.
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
    bandwidth_ : float
        The sigma used.

    References
    ----------
    L. Zhang and Q. Cao, "A novel ant-based clustering algorithm using the kernel method", Information
    Sciences 181, 2011. Equations are numbered as in the NAC-RE paper.

    Examples
    --------
    >>> from formicary.datasets import make_square
    >>> ACK().fit(make_square(40)[0]).embedding_.shape
    (40, 2)
    """

    bandwidth: float | Literal["auto"] = "auto"
    beta: float = 0.1
    max_radius: int = 3
    max_cycles: int = within("[0, inf)", 200)

    def _sort(self, X: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        refuse_many_rows(self, len(X), MAX_ROWS)
        beta, max_radius, n_cycles = float(self.beta), int(self.max_radius), int(self.max_cycles)
        self.bandwidth_ = chosen_bandwidth(self.bandwidth, X, _WIDTH_SHARE)
        table = _kernel_distances(X, self.bandwidth_)

        side = roomy_side(len(X), max_radius)
        torus = torus_with(side, first_cells(X, "kpca", self.bandwidth_, side, rng), rng)
        yield torus.cells
        alphas = mean_distances(table)
        for cycle in track(range(n_cycles), "Moving the ants"):
            radius = radius_at(cycle, n_cycles, max_radius)
            wake(torus, table, radius, alphas, beta * (1 - cycle / n_cycles), rng)
            yield torus.cells
        self._keep(side, torus.cells, read_heaps(torus, max_radius))


def _kernel_distances(X: np.ndarray, bandwidth: float) -> np.ndarray:
    """Eq. 25, `sqrt(2 - 2 k)`, with the kernel of eq. 13, in the space of one table."""
    table = gaussian_kernel(X, X, np.sqrt(2) * bandwidth)
    table *= -2
    table += 2
    return np.sqrt(table, out=table)


@compiled
def wake(
    torus: Torus, table: np.ndarray, radius: int, alphas: np.ndarray, beta: float, rng: np.random.Generator
) -> None:
    """Run one cycle."""
    found = np.empty(len(table), np.int64)
    for ant in range(len(table)):
        x, y, alpha = torus.cells[ant, 0], torus.cells[ant, 1], alphas[ant]
        fitness = local_similarity(table[ant], found[: neighbors(torus, x, y, radius, found)], alpha, radius)
        if rng.random() * (beta**2 + fitness**2) < beta**2 and step(torus, ant, radius, rng):
            others = found[: neighbors(torus, torus.cells[ant, 0], torus.cells[ant, 1], radius, found)]
            if local_similarity(table[ant], others, alpha, radius) < fitness:
                lift(torus, ant)
                put(torus, ant, x, y)
