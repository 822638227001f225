"""A row goes down the tree by each split's rule. Its nearest landmarks give its confidence and outlier score.

They count by their inverse squared distance, so a landmark gets exactly its own answers.
"""

from typing import NamedTuple

import numpy as np

from formicary._colony.cut import Cut
from formicary._colony.outliers import Remoteness
from formicary._colony.splitting import Rule
from formicary._core.compiled import compiled
from formicary._core.labels import Placement
from formicary._geometry.neighbors import Neighbors
from formicary._geometry.points import middle_of
from formicary._geometry.rows import Matrix


class Located(NamedTuple):
    """Rows in the landmarks' own columns, and their nearest landmarks."""

    rows: Matrix
    nearest: Neighbors

    def landmark_rows(self, n_landmarks: int) -> np.ndarray:
        """Where each landmark is among the rows of the fit: it is its own nearest."""
        indices = self.nearest.indices[:, 0]
        order = np.lexsort([self.nearest.distances[:, 0], indices])
        return order[np.searchsorted(indices[order], range(n_landmarks)).clip(max=len(order) - 1)]

    def placed(self, cut: Cut, remoteness: Remoteness, with_confidence: bool) -> Placement:
        """Labels are places among the cut's clusters, and flag no outlier."""
        # A cluster that was asked for has rows, even if it had to be made of outliers.
        ratios = np.where(
            np.bincount(cut.labels, remoteness.ratios <= 1)[cut.labels], remoteness.ratios, 0.999
        )
        placed = Placement(
            _clusters(self, cut), np.empty(0), _scores(*self.nearest, ratios, remoteness.thresholds)
        )
        return placed._replace(confidence=self._shares(cut, placed, 1)[:, 0]) if with_confidence else placed

    def memberships(self, cut: Cut, remoteness: Remoteness) -> np.ndarray:
        return self._shares(cut, self.placed(cut, remoteness, with_confidence=False), len(cut.clusters))

    def _shares(self, cut: Cut, placed: Placement, width: int) -> np.ndarray:
        """The share of the trees, the fit's own among them, that put a row in its cluster, or in each."""
        table = np.empty((len(placed.labels), width))
        _count(
            *self.nearest, cut.trust.ballots, placed.labels, placed.outlier_scores, len(cut.clusters), table
        )
        return table


def _clusters(located: Located, cut: Cut) -> np.ndarray:
    tree, evidence, labels = cut.tree, cut.tree.evidence, cut.labels[located.nearest.indices[:, 0]]
    if cut.has_gaps:
        return labels
    # A split's sides are other splits, or clusters as negative numbers. Ranks go through the clusters from
    # left to right, so the landmarks of a split's sides are those from one bound to the next.
    steps = {node: step for step, node in enumerate(cut.opened)}
    steps |= {node: ~place for place, node in enumerate(cut.clusters)}
    splits, starts = [tree.split_of(node) for node in cut.opened], {tree.roots[0]: 0}
    bounds = np.empty((len(splits), 3), np.int64)
    for step, (node, (sides, *_)) in enumerate(zip(cut.opened, splits, strict=True)):
        bounds[step] = starts[node] + np.array([0, len(sides[0].rows), len(node.rows)])
        starts |= dict(zip(sides, bounds[step].tolist(), strict=False))
    ranks = np.array([starts[node] for node in cut.clusters])[cut.labels]
    children = np.array([[steps[side] for side in split.sides] for split in splits])
    by_plane, planes = np.array([s.rule == Rule.PLANE for s in splits]), np.array([s.plane for s in splits])
    rows = located.rows if evidence.width else np.empty((0, 0))
    middle, nearest = middle_of(evidence.rows) if evidence.width else np.empty(0), located.nearest.indices
    _descend(rows, middle, evidence.unit, nearest, ranks, bounds, children, by_plane, planes, labels)
    return labels


@compiled
def _descend(
    rows: np.ndarray,
    middle: np.ndarray,
    unit: float,
    nearest: np.ndarray,
    ranks: np.ndarray,
    bounds: np.ndarray,
    children: np.ndarray,
    by_plane: np.ndarray,
    planes: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Where none of a row's nearest landmarks has come this way, the plane decides after all."""
    for row in range(len(labels)):
        step = 0
        while step >= 0:
            side = -1
            for place in range(0 if by_plane[step] else nearest.shape[1]):
                rank = ranks[nearest[row, place]]
                if bounds[step, 0] <= rank < bounds[step, 2]:
                    side = int(rank >= bounds[step, 1])
                    break
            if side < 0:
                margin = planes[step, -1]
                for column in range(len(middle)):
                    point = min(max((rows[row, column] - middle[column]) / unit, -1e15), 1e15)
                    margin += planes[step, column] * point
                side = int(margin > 0)
            step = children[step, side]
        labels[row] = ~step


@compiled
def _weight(distances: np.ndarray, row: int, place: int) -> float:
    return 1.0 if place == 0 else (distances[row, 0] / max(np.float64(distances[row, place]), 1e-300)) ** 2


@compiled
def _scores(
    nearest: np.ndarray, distances: np.ndarray, ratios: np.ndarray, thresholds: np.ndarray
) -> np.ndarray:
    scores = np.empty(len(nearest))
    for row in range(len(nearest)):
        total, ratio, reach = 0.0, 0.0, np.inf
        for place in range(nearest.shape[1]):
            landmark, weight = nearest[row, place], _weight(distances, row, place)
            total, ratio = total + weight, ratio + weight * ratios[landmark]
            reach = min(reach, distances[row, place] / thresholds[landmark])
        square = max(ratio / total, reach) ** 2
        scores[row] = square / (1 + square)
    return scores


@compiled
def _count(
    nearest: np.ndarray,
    distances: np.ndarray,
    ballots: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
    n_clusters: int,
    table: np.ndarray,
) -> None:
    """No cluster gets a larger share than the row's own. The remoter an outlier, the evener they are."""
    trees, shares = ballots.shape[1] + 1, np.zeros(n_clusters)
    for row in range(len(nearest)):
        total, own, doubt = 0.0, labels[row], min(max(2 * scores[row] - 1, 0.0), 0.999)
        for place in range(nearest.shape[1]):
            total += _weight(distances, row, place)
        shares[own], top = 1 / trees, own
        for place in range(nearest.shape[1]):
            share = _weight(distances, row, place) / total / trees
            for cluster in ballots[nearest[row, place]]:
                shares[cluster] += share
                top = cluster if shares[cluster] > shares[top] else top
        if top != own:
            shares[own], shares[top] = shares[top] + 1e-9, shares[own] - 1e-9
        for column in range(table.shape[1]):
            share = shares[column if table.shape[1] > 1 else own]
            table[row, column] = min((1 - doubt) * share + doubt / n_clusters, 1.0)
        shares[own] = 0
        for place in range(nearest.shape[1]):
            for cluster in ballots[nearest[row, place]]:
                shares[cluster] = 0
