"""What the grid methods share as estimators."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state

from formicary._core.labels import numbered_by_size
from formicary._core.progress import showing_progress
from formicary._geometry.estimators import Estimator, Seed


@dataclass(eq=False, repr=False, kw_only=True)
class GridClustering(ClusterMixin, Estimator):
    """A method that sorts rows on a torus and reads the clusters from where they end."""

    verbose: bool = False
    random_state: Seed = 0

    def _fit(self, X: np.ndarray) -> None:
        deque(layouts(self, X), maxlen=0)

    def _sort(self, X: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield each layout, and end with `_keep`."""
        raise NotImplementedError

    def _keep(self, side: int, cells: np.ndarray, labels: np.ndarray) -> None:
        self.grid_size_, self.embedding_ = side, cells
        self.labels_ = numbered_by_size(labels)
        self.n_clusters_ = int(self.labels_.max()) + 1


def layouts(model: GridClustering, X: np.ndarray) -> Iterator[np.ndarray]:
    """Fit to checked rows, yielding their cells from first to last. An array may change once yielded."""
    rng = np.random.default_rng(check_random_state(model.random_state).randint(2**31))
    with showing_progress(bool(model.verbose)):
        yield from model._sort(X, rng)


def radius_at(cycle: int, n_cycles: int, max_radius: int) -> int:
    """The radius grows from 1 to `max_radius` in equal phases (section 6.2). Cycles count from 0.

    >>> [radius_at(cycle, 10_000, 5) for cycle in (0, 1999, 2000, 9999)]
    [1, 1, 2, 5]
    """
    return 1 + max_radius * cycle // n_cycles
