"""Counts of a column's values by cluster, on a sample of the rows: what descriptions and charts rest on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from formicary._core.labels import fair_sample

_SAMPLE_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2_000_000, 2_000, 50_000
_ROWS_PER_CLUSTER = 30


@dataclass(frozen=True)
class Sample:
    """Rows, cluster by cluster; each one's cluster, counted from 0; and how many rows each stands for."""

    rows: np.ndarray
    clusters: np.ndarray
    weights: np.ndarray
    n_clusters: int

    def split(self) -> list[np.ndarray]:
        """The rows of each cluster."""
        return np.split(self.rows, np.cumsum(np.bincount(self.clusters))[:-1])

    def only(self, is_kept: np.ndarray) -> "Sample":
        """The sample of some of its clusters."""
        own, numbers = is_kept[self.clusters], np.cumsum(is_kept) - 1
        return Sample(self.rows[own], numbers[self.clusters[own]], self.weights[own], int(is_kept.sum()))

    def tally(self, bins: np.ndarray, n_bins: int) -> np.ndarray:
        """Estimate how many rows of each cluster fall in each bin, in shape (n_clusters, n_bins)."""
        cells = np.bincount(self.clusters * n_bins + bins, self.weights, self.n_clusters * n_bins)
        return cells.reshape(self.n_clusters, n_bins)

    def excess(self, bins: np.ndarray, n_bins: int) -> np.ndarray:
        """Each cluster's share in each bin less the other clusters', leaving out the missing in bin 0."""
        counts = self.tally(bins, n_bins)[:, 1:]
        return shares(counts) - shares(counts.sum(axis=0) - counts)

    def ranks(self, values: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row, how many rows of its cluster sort below it, tie with it, and have a value."""
        distinct, codes = np.unique(values, return_inverse=True)
        _, cells, counts = np.unique(
            self.clusters * len(distinct) + codes, return_inverse=True, return_counts=True
        )
        sizes = np.bincount(self.clusters)
        below = (np.cumsum(counts) - counts)[cells] - (np.cumsum(sizes) - sizes)[self.clusters]
        return below, counts[cells], np.maximum(sizes - np.bincount(self.clusters, missing), 1)[self.clusters]


class Histogram(NamedTuple):
    """A chart's `axis` as the page reads it, and the `bins` of values, from 1 to `n_bins` and 0 if missing.

    `packed` takes counts by bin, a row for each cluster, and returns what the page draws for each.
    """

    axis: dict[str, Any]
    n_bins: int
    bins: Callable[[np.ndarray], np.ndarray]
    packed: Callable[[np.ndarray], list[Any]]


def sample_clusters(members: list[np.ndarray], n_columns: int) -> Sample:
    """Sample the rows of each cluster. The wider the table, the fewer rows."""
    budget = min(max(_SAMPLE_CELLS // max(1, n_columns), _FEWEST_ROWS), _MOST_ROWS)
    taken = fair_sample(members, max(budget, _ROWS_PER_CLUSTER * len(members)), np.random.default_rng(0))
    counts = np.array([len(rows) for rows in taken])
    weights = np.array([len(rows) for rows in members]) / counts
    clusters = np.repeat(np.arange(len(members)), counts)
    return Sample(np.concatenate(taken), clusters, weights[clusters], len(members))


def shares(counts: np.ndarray) -> np.ndarray:
    """Counts as shares of their row's total. An empty row stays 0."""
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 0.5)
