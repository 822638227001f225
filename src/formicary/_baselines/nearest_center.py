"""k-means' way to place a row, in the form that a model file can hold."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from formicary._core.labels import Placement
from formicary._core.threads import blocks


class NearestCenter:
    """Gives a row the cluster of the nearest centre. It has no outlier score."""

    centers: np.ndarray

    @classmethod
    def of(cls, centers: np.ndarray, labels: np.ndarray) -> Self:
        """Number the centres that have rows from 0, largest cluster first."""
        sizes, placer = np.bincount(labels), cls()
        placer._restore({"centers": centers[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]})
        return placer

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def _place(self, X: np.ndarray) -> Placement:
        """The confidence is 0 halfway between two centres, and 1 at a centre."""
        labels, confidence = np.empty(len(X), np.int64), np.ones(len(X))
        for part in blocks(len(X), max(1, 2**22 // self.n_clusters_)):
            distances = cdist(X[part], self.centers)
            labels[part] = distances.argmin(axis=1)
            if self.n_clusters_ > 1:
                nearest, second = np.partition(distances, 1, axis=1)[:, :2].T
                confidence[part] = 1 - np.divide(nearest, second, np.ones_like(second), where=second > 0)
        return Placement(labels, confidence, np.full(len(X), np.nan))

    def _renumber(self, order: np.ndarray) -> None:
        self.centers = self.centers[order]

    def _export(self) -> dict[str, np.ndarray]:
        return {"centers": self.centers}

    def _restore(self, state: dict[str, np.ndarray]) -> None:
        self.centers = np.asarray(state["centers"], dtype=np.float64)
        if self.centers.ndim != 2 or not self.centers.size or not np.isfinite(self.centers).all():
            raise ValueError("The centres are not a table of numbers.")
        self.n_clusters_, self.n_features_in_ = self.centers.shape
