"""ACO-SVC's preprocessing: its steps 1 to 5 lay the trails, and the trails decide what step 6 receives."""

from bisect import bisect_left
from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.utils import check_random_state

from formicary._geometry.claims import claim_neighbors
from formicary._geometry.estimators import Seed, within
from formicary._geometry.neighbors import NeighborIndex, Neighbors
from formicary._svc.reducers import Reducer, Selection
from formicary._svc.sweep import near_rows
from formicary._svc.trails import lay_trails

# A sphere costs the square of its rows, so keeping a multiple of sqrt(n) makes its cost linear in n.
_ROWS_PER_ROOT = 12
_MOST_ROWS = 2000
# Trails are lumpy and gather on ridges. At full strength they would call the flanks of clusters noise, and
# heap the weight on a few rows.
_TRAIL_POWER = 0.25
# Points thrown uniformly into the bounding box, to see how isolated a row of background noise would be.
_PROBES = 2000
# The share of the box, emptiest first, that is taken to hold no cluster.
_EMPTY = 0.1
# A background that accounts for more of the rows than this is the data itself.
_MOSTLY = 2 / 3
# A row can claim only its listed neighbours. A round of the cover that thins no more than this is bound
# by its reach, not by the length of the lists.
_THINNING = 3
# Reaches tried in a round are quantiles of the neighbour distances.
_QUANTILES = np.linspace(0, 1, 1024)


@dataclass(eq=False, repr=False)
class AntColonyReducer(Reducer):
    """Keep an even, weighted cover of the rows that ants find important (Jha, Lavania and Dembla).

    Ants walk the graph of nearest neighbours and lay pheromone by the paper's eqs. 1 to 5. Sparse rows
    with weak trails are noise. Each other row passes its weight one step along the trails, which
    smooths the weights, and then the best rows stand for those close to them.

    Parameters
    ----------
    max_rows : int, default=None
        The most rows to keep. By default `12 sqrt(n)`, and at most 2,000.
    noise_share : float in [0, 1), default=None
        The share of the distinct rows to drop as noise. By default it is estimated, and may be 0.
    n_neighbors : int, default=15
        The edges out of each row, at most a quarter of the rows.
    n_rounds : int, default=10
        Rounds of walking. With 0 there are no ants: rows rank by density and their weight does not move.
    alpha, beta : float, default=1 and 2
        The exponents of pheromone and of easiness in eq. 4.
    evaporation : float in (0, 1], default=0.1
        The rho of eq. 5.
    n_jobs : int, default=None
        Threads for the neighbour search; by default one a core. The result does not depend on it.
    random_state : int, RandomState or None, default=0
        Seeds the ants. An int gives the same result each time.

    Attributes
    ----------
    kept_ : ndarray of shape (n_kept,)
        The positions of the rows kept, in ascending order.
    weights_ : ndarray of shape (n_kept,)
        Their weights, which sum to the weight of the rows that are not noise.
    roles_ : ndarray of shape (n_samples,)
        "kept", "noise" or "core" for each row.

    References
    ----------
    P. Jha, K. K. Lavania and D. Dembla, "Ant Colony Optimization Technique: Robust Data Pre-processing
    Procedure Support Vector Clustering".

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(1000, noise=0.05, random_state=0)
    >>> kept, weights, roles = AntColonyReducer(max_rows=100).reduce(X)
    >>> len(kept) <= 100, round(weights.sum())
    (True, 1000)
    """

    max_rows: int | None = None
    _: KW_ONLY
    noise_share: float | None = within("[0, 1)", None)
    n_neighbors: int = 15
    n_rounds: int = within("[0, inf)", 10)
    alpha: float = within("[0, 20]", 1.0)
    beta: float = within("[0, 20]", 2.0)
    evaporation: float = within("(0, 1]", 0.1)
    n_jobs: int | None = None
    random_state: Seed = 0

    def _select(self, rows: np.ndarray, weights: np.ndarray) -> Selection:
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        k = min(self.n_neighbors, max(1, len(rows) // 4))
        found = near_rows(rows, self.n_jobs, k)
        copies = weights / np.median(weights)
        spacings = spacing(found, copies, np.maximum(copies - 1, 0))
        if self.noise_share is None:
            n_noise = count_noise(rows, copies, spacings, k, rng, self.n_jobs)
        else:
            n_noise = int(self.noise_share * len(rows))

        scores = importance = rankdata(-spacings) / len(rows)
        if self.n_rounds:
            rules = {"alpha": self.alpha, "beta": self.beta, "evaporation": self.evaporation}
            pheromone = lay_trails(found.indices, importance, rng, n_rounds=self.n_rounds, **rules)
            inflow = np.bincount(found.indices.ravel(), pheromone.ravel(), len(rows))
            scores = importance * (copies + inflow) ** _TRAIL_POWER
        order, noise = np.split(np.argsort(-scores, kind="stable"), [len(rows) - n_noise])
        if self.n_rounds:
            weights = carry(weights, found.indices, pheromone**_TRAIL_POWER, noise)
        size = self.max_rows or default_size(len(rows))
        return *even_cover(rows, weights, order, found, size, self.n_jobs), noise


def default_size(n_rows: int) -> int:
    return min(int(_ROWS_PER_ROOT * np.sqrt(n_rows)), _MOST_ROWS)


def carry(weights: np.ndarray, neighbors: np.ndarray, pheromone: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Share each row's weight among its neighbours in proportion to pheromone. Noise gives and gets none.

    A row holds on to as much as it sends down its average edge, so that no weight falls to zero.
    """
    clean = np.ones(len(weights), dtype=bool)
    clean[noise] = False
    trails = pheromone * clean[neighbors]
    stays = np.maximum(pheromone.mean(axis=1), 1e-9)
    rates = weights * clean / (stays + trails.sum(axis=1))
    return rates * stays + np.bincount(neighbors.ravel(), (rates[:, None] * trails).ravel(), len(weights))


def spacing(found: Neighbors, copies: np.ndarray, own: np.ndarray | float) -> np.ndarray:
    """The mean distance to a point's k nearest rows. A row counts `copies` times, and `own` lie on it."""
    k = found.indices.shape[1]
    counts = np.column_stack([np.broadcast_to(own, len(found.indices)), copies[found.indices]])
    reached = np.minimum(counts.cumsum(axis=1), k)
    return (np.diff(reached, axis=1) * found.distances).sum(axis=1) / reached[:, -1]


def count_noise(
    rows: np.ndarray,
    copies: np.ndarray,
    spacings: np.ndarray,
    k: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> int:
    """Return the number of rows that lie where the density is under twice that of the background.

    Background rows are spaced as the probes are, so a tenth of them are as isolated as the emptiest tenth of
    the probes, and rows of clusters are not. That gives their share, as in Storey's estimate of the share of
    true null hypotheses. The cut is then the one that drops the most background, net of other rows.
    """
    probes = rng.uniform(rows.min(axis=0), rows.max(axis=0), (_PROBES, rows.shape[1]))
    probe_spacings = np.sort(spacing(NeighborIndex(rows, n_jobs=n_jobs).query(probes, k), copies, 0.0))
    emptier = 1 - np.searchsorted(probe_spacings, np.sort(spacings)[::-1]) / _PROBES
    background = np.mean(emptier <= _EMPTY) / _EMPTY
    if background > _MOSTLY:
        return 0
    gains = 2 * background * len(rows) * emptier - np.arange(1, len(rows) + 1)
    return int(np.concatenate([[0], gains]).argmax())


def even_cover(
    rows: np.ndarray, weights: np.ndarray, order: np.ndarray, found: Neighbors, size: int, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Keep at most `size` of the rows in `order`, preferring the first. Returns them and their weights.

    `found` holds the neighbours of all rows. Thinning by distance, not by count, spares small and sparse
    groups and leaves the density in the weights.
    """
    kept, weights = order, weights[order]
    if len(kept) > size:
        kept, weights = _thin(order, weights, found, size)
    while len(kept) > size:
        survivors, weights = _thin(np.arange(len(kept)), weights, near_rows(rows[kept], n_jobs), size)
        kept = kept[survivors]
    return kept, weights


def _thin(
    order: np.ndarray, weights: np.ndarray, found: Neighbors, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """One round, at the shortest reach that thins enough. `weights` follow `order`."""
    goal = max(size, len(order) // _THINNING)
    reaches = np.quantile(found.distances[order[:: 1 + len(order) // 4096]], _QUANTILES)

    def owners(reach: float) -> np.ndarray:
        return claim_neighbors(order, *found, np.full(len(found.indices), reach))[order]

    place = bisect_left(
        reaches, True, hi=len(reaches) - 1, key=lambda reach: (owners(reach) == order).sum() <= goal
    )
    owner = owners(reaches[place])
    kept = order[owner == order]
    return kept, np.bincount(owner, weights)[kept]
