"""How the default method places rows in a model of format 1 or 2, which has one level and no tree."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from formicary._core.compiled import compiled
from formicary._core.labels import VERDICTS, Placement
from formicary._geometry.locator import Locator, State, measurable, restored


@dataclass(eq=False, repr=False)
class NearestLandmarks(BaseEstimator):
    """A row takes the answers of its nearest landmarks, weighted by inverse squared distance.

    The parameters are those of the `AntClustering` that was saved.
    """

    n_clusters: Any = None
    _: KW_ONLY
    metric: str = "euclidean"
    flag_outliers: bool = True
    min_size: int | None = None
    n_jobs: int | None = None
    random_state: Any = 0

    def membership(self, X: np.ndarray) -> np.ndarray:
        return self._vote(X, len(X))[1]

    def _place(self, X: np.ndarray) -> Placement:
        placed = self._vote(X, 0)[0]
        if self.flag_outliers:
            placed.labels[placed.outlier_scores > 0.5] = -1
        return placed

    def _vote(self, X: np.ndarray, table_rows: int) -> tuple[Placement, np.ndarray]:
        if X.shape[1] != self._state["n_columns"][0]:
            raise ValueError("The landmarks do not fit the columns.")
        rows = self.locator.projected(measurable(self.metric, X), self.n_jobs)
        placed = Placement(np.empty(len(X), np.int64), np.empty(len(X)), np.empty(len(X)))
        table = np.empty((table_rows, self.n_clusters_))
        nearest = self.locator.nearest(rows, self.n_jobs)
        _vote(*nearest, *self._ballots, np.zeros(self.n_clusters_), *placed, table)
        return placed, table

    def _export(self) -> State:
        return self._state

    def _restore(self, state: State) -> None:
        """The compiled loop trusts these arrays, so every shape and range is checked."""
        n_columns = int(restored(state, "n_columns", (1,), 1, 2**62)[0])
        self._state, self.locator = state, Locator.restore(state, self.metric, n_columns)
        shape = self.locator.landmarks.rows.shape[:1]
        clusters = restored(state, "clusters", shape, 0, shape[0] - 1).astype(np.int64)
        self._ballots = (
            clusters,
            restored(state, "rivals", shape, 0, clusters.max()).astype(np.int64),
            restored(state, "loyalties", shape, 0, 1),
            restored(state, "remoteness", shape, 0, 1e100),
            restored(state, "thresholds", shape, 1e-300),
        )
        self.n_clusters_ = int(clusters.max()) + 1
        self.verdict_ = (*VERDICTS, None)[int(restored(state, "verdict", (1,), -1, 2)[0])]
        stability = restored(state, "stability", (self.n_clusters_,), -1, 1)
        self.stability_ = np.where(stability < 0, np.nan, stability)


@compiled
def _vote(
    landmarks: np.ndarray,
    distances: np.ndarray,
    clusters: np.ndarray,
    rivals: np.ndarray,
    loyalties: np.ndarray,
    remoteness: np.ndarray,
    thresholds: np.ndarray,
    votes: np.ndarray,
    labels: np.ndarray,
    confidence: np.ndarray,
    scores: np.ndarray,
    table: np.ndarray,
) -> None:
    """The remoter an outlier, the more of its probability is spread evenly over all the clusters.

    A landmark's rival is the nearest other cluster, its loyalty its share of the vote against that one, and
    its remoteness its radius over its threshold.
    """
    consulted = landmarks.shape[1]
    for row in range(len(landmarks)):
        total, ratio, reach = 0.0, 0.0, np.inf
        for place in range(consulted):
            landmark, distance = landmarks[row, place], np.float64(distances[row, place])
            weight = 1.0 if place == 0 else (distances[row, 0] / max(distance, 1e-300)) ** 2
            votes[clusters[landmark]] += weight * loyalties[landmark]
            votes[rivals[landmark]] += weight * (1 - loyalties[landmark])
            total += weight
            ratio += weight * remoteness[landmark]
            reach = min(reach, distance / thresholds[landmark])
        square = max(ratio / total, reach) ** 2
        scores[row] = square / (1 + square)
        doubt = min(max(2 * scores[row] - 1, 0.0), 0.999)
        best = clusters[landmarks[row, 0]]
        for place in range(consulted):
            landmark = landmarks[row, place]
            for cluster in (clusters[landmark], rivals[landmark]):
                best = cluster if votes[cluster] > votes[best] else best
        labels[row], confidence[row] = best, (1 - doubt) * votes[best] / total + doubt / len(votes)
        for cluster in range(len(votes) if len(table) else 0):
            table[row, cluster] = (1 - doubt) * votes[cluster] / total + doubt / len(votes)
        for place in range(consulted):
            votes[clusters[landmarks[row, place]]] = votes[rivals[landmarks[row, place]]] = 0.0
