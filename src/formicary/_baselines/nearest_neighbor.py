"""Nearest-neighbour clustering (Lu and Fu), reconstructed from section 1.3 of the ACO-SVC paper.

A cluster grows by any row within the threshold of a labelled one, until none is left; then the next starts.
Wherever it starts, that gives the connected components of the links no longer than the threshold, so one
spanning forest serves every threshold.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from sklearn.cluster import AgglomerativeClustering

from formicary._core.errors import InputError
from formicary._core.labels import Placement, numbered_by_size
from formicary._geometry.estimators import Placing, Rows, WeightedEstimator
from formicary._geometry.locator import restored
from formicary._geometry.neighbors import NeighborIndex, nearest_neighbors
from formicary._geometry.rows import as_matrix

# The exact spanning tree takes time in the square of the rows.
_ROW_LIMIT = 50_000
# The largest mutual neighbourhood value that is tried, and that may be given.
_LARGEST_TRIED, _LARGEST_GIVEN = 40, 200
# An automatic threshold labels at least this share of the rows.
_LABELED = 0.8


class _Forest(NamedTuple):
    """Links that join two groups of rows each, shortest first."""

    starts: np.ndarray
    ends: np.ndarray
    lengths: np.ndarray


@dataclass(eq=False, repr=False)
class NearestNeighborClustering(Placing, WeightedEstimator):
    """Grow clusters from row to nearest row, while the step is within a threshold.

    `predict` gives a row the cluster of the nearest labelled one, or -1 if that is out of reach.

    Parameters
    ----------
    threshold : float, default=None
        The longest link. By default it is chosen from the data.
    link : {"distance", "mutual"}, default="distance"
        What a link measures: Euclidean distance (at most 50,000 distinct rows), or the mutual neighbourhood
        value, which is `m + n` if each row is the other's m-th and n-th nearest. That adapts to density.
    min_cluster_size : float, default=None
        Lighter groups stay unlabelled. By default `max(2, sqrt(n) / 2)`.
    n_jobs : int, default=None
        Threads for the neighbour search; by default one a core.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters, numbered from 0, largest first; -1 for a row that none reaches.
    n_clusters_ : int
    threshold_ : float
        The value used.

    Examples
    --------
    >>> model = NearestNeighborClustering(1.5).fit([[0], [1], [2], [10], [11], [30]])
    >>> model.labels_.tolist(), model.predict([[3], [6]]).tolist()
    ([0, 0, 0, 1, 1, -1], [0, -1])
    """

    threshold: float | None = None
    _: KW_ONLY
    link: Literal["distance", "mutual"] = "distance"
    min_cluster_size: float | None = None
    n_jobs: int | None = None

    def _fit(self, checked: Rows) -> None:
        if self.link == "mutual" and not 2 <= (self.threshold or 2) <= _LARGEST_GIVEN:
            raise InputError(
                f"With link='mutual', threshold is a sum of two ranks, from 2 to {_LARGEST_GIVEN}, "
                f"not {self.threshold!r}."
            )
        X, given, rows, weights, *_ = checked
        unit = np.median(weights)
        usual = min(unit * max(2, np.sqrt(weights.sum() / unit) / 2), weights.sum())
        min_size = self.min_cluster_size or float(usual)
        forest = self._forest(rows)
        self.threshold_ = float(self.threshold or steadiest_threshold(forest, weights, min_size))
        labels = _components(forest, self.threshold_, weights, min_size)
        self._anchors, self._anchor_labels = rows[labels >= 0], labels[labels >= 0]
        self._reaches = self._reach(rows)[labels >= 0]
        placed = self._placed(X).labels
        self.labels_ = numbered_by_size(placed, given)
        numbers = np.zeros(len(rows) + 1, np.int64)
        numbers[placed] = self.labels_
        self._anchor_labels = numbers[self._anchor_labels]
        self.n_clusters_ = int(self.labels_.max()) + 1

    def _forest(self, rows: np.ndarray) -> _Forest:
        if len(rows) == 1:
            return _Forest(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
        if self.link == "mutual":
            return _mutual_forest(rows, int(self.threshold or _LARGEST_TRIED), self.n_jobs)
        if len(rows) > _ROW_LIMIT:
            raise InputError(
                f"Nearest-neighbour clustering by distance takes at most {_ROW_LIMIT:,} distinct rows, and "
                f"there are {len(rows):,}. Use link='mutual', or AntClustering (the method ants)."
            )
        return _distance_forest(rows)

    def _reach(self, rows: np.ndarray) -> np.ndarray:
        """How far from each row a new one may lie. By ranks, it is taken to share the threshold evenly."""
        if self.link == "distance" or len(rows) == 1:
            return np.full(len(rows), self.threshold_)
        rank = min(int(self.threshold_ // 2), len(rows) - 1)
        return nearest_neighbors(rows, rank, n_jobs=self.n_jobs).distances[:, -1]

    def _placed(self, points: np.ndarray) -> Placement:
        if not len(self._anchors):
            return Placement(np.full(len(points), -1), np.zeros(len(points)), np.ones(len(points)))
        nearest = NeighborIndex(self._anchors, n_jobs=self.n_jobs).query(points, 1).indices[:, 0]
        distances = np.linalg.norm(points - self._anchors[nearest], axis=1)
        steps = distances / np.maximum(self._reaches[nearest], 1e-150)
        labels = np.where(steps <= 1, self._anchor_labels[nearest], -1)
        return Placement(labels, np.maximum(1 - steps, 0), 1 - 1 / (1 + steps))

    def _export(self) -> dict[str, np.ndarray]:
        state = {"anchors": self._anchors, "labels": self._anchor_labels, "reaches": self._reaches}
        return {**state, "threshold": np.asarray(self.threshold_)}

    def _restore(self, state: dict[str, np.ndarray]) -> None:
        count, self.n_features_in_ = shape = state["anchors"].shape
        self._anchors = as_matrix(restored(state, "anchors", shape))
        self._anchor_labels = restored(state, "labels", (count,), 0, count - 1).astype(np.int64)
        self._reaches = restored(state, "reaches", (count,), 0)
        self.threshold_ = float(restored(state, "threshold", (), 0))
        self.n_clusters_ = int(self._anchor_labels.max(initial=-1)) + 1


def _distance_forest(rows: np.ndarray) -> _Forest:
    """The merges of single linkage, each as a link between one row of either side."""
    tree = AgglomerativeClustering(1, linkage="single", compute_distances=True).fit(rows)
    member = list(range(len(rows)))
    for first, _ in tree.children_:
        member.append(member[first])
    starts, ends = np.array(member)[tree.children_].T
    return _Forest(starts, ends, tree.distances_)


def _mutual_forest(rows: np.ndarray, largest: int, n_jobs: int | None) -> _Forest:
    n_rows, k = len(rows), min(largest, len(rows)) - 1
    neighbors = nearest_neighbors(rows, k, n_jobs=n_jobs).indices
    listed = (np.tile(np.arange(1.0, k + 1), n_rows), (np.repeat(np.arange(n_rows), k), neighbors.ravel()))
    ranks = csr_array(listed, shape=(n_rows, n_rows))
    one_way = ranks.multiply(ranks.T > 0)
    values = csr_array(one_way + one_way.T)
    values.indices, values.indptr = values.indices.astype(np.int32), values.indptr.astype(np.int32)
    tree = minimum_spanning_tree(values).tocoo()
    order = np.argsort(tree.data, kind="stable")[: np.count_nonzero(tree.data <= largest)]
    return _Forest(tree.row[order], tree.col[order], tree.data[order])


def steadiest_threshold(forest: _Forest, weights: np.ndarray, min_size: float) -> float:
    """A threshold from the widest range, by ratio, over which no cluster appears or merges.

    Only thresholds that label most rows count. One cluster would hold for ever, so it is the answer only if
    no such threshold gives more. Within the range, the threshold is the longest link, to label most rows.
    """
    lengths, counts, labeled = _growth(forest, weights, min_size)
    usable = np.flatnonzero((counts > 1) & (labeled >= _LABELED * weights.sum()))
    if not len(usable):
        return float(lengths.max(initial=0)) or 2.0
    runs = np.split(usable, np.flatnonzero((np.diff(usable) > 1) | (np.diff(counts[usable]) != 0)) + 1)
    following = np.append(lengths[1:], max(2 * lengths[-1], _LARGEST_TRIED))
    widest = min(runs, key=lambda run: lengths[run[0]] / following[run[-1]])
    return float(lengths[widest[-1]])


def _growth(forest: _Forest, weights: np.ndarray, min_size: float) -> tuple[np.ndarray, ...]:
    """For each distinct length as a threshold: it, the number of clusters, and their weight."""
    groups, sizes = DisjointSet(range(len(weights))), weights.tolist()
    changes = np.zeros((len(forest.lengths), 2))
    for link, (start, end) in enumerate(zip(forest.starts.tolist(), forest.ends.tolist(), strict=True)):
        parts = sizes[groups[start]], sizes[groups[end]]
        groups.merge(start, end)
        sizes[groups[start]] = whole = sum(parts)
        if whole >= min_size:
            small = [part for part in parts if part < min_size]
            changes[link] = len(small) - 1, sum(small)
    heavy = weights[weights >= min_size]
    counts, labeled = (changes.cumsum(axis=0) + np.array([len(heavy), heavy.sum()])).T
    last = np.diff(forest.lengths, append=np.inf) > 0
    return forest.lengths[last], counts[last], labeled[last]


def _components(forest: _Forest, threshold: float, weights: np.ndarray, min_size: float) -> np.ndarray:
    short = forest.lengths <= threshold
    links = np.ones(short.sum()), (forest.starts[short], forest.ends[short])
    groups = connected_components(csr_array(links, shape=(len(weights),) * 2), directed=False)[1]
    return np.where(np.bincount(groups, weights)[groups] >= min_size * (1 - 1e-12), groups, -1)
