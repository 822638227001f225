"""The survey: colonies on all the landmarks find the real gaps, and the rows that are far from any group."""

from functools import partial
from typing import NamedTuple

import numpy as np

from formicary._colony import constants as c
from formicary._colony.colonies import raise_colony
from formicary._colony.communities import rehome
from formicary._colony.graph import Graph, Landmarks
from formicary._colony.hierarchy import links_between
from formicary._colony.outliers import Remoteness, components, find_remoteness, huddles, is_background
from formicary._core.labels import renumbered
from formicary._core.progress import stage
from formicary._core.threads import in_threads
from formicary._geometry.kmeans import kmeans, silhouette, silhouettes
from formicary._geometry.neighbors import NeighborIndex


class Survey(NamedTuple):
    """The best colony's `size`, `score` and clusters. `islands` joins those with no real gap between them.

    `say` is its share of the vote.
    """

    size: int
    score: float
    say: float
    labels: np.ndarray
    islands: np.ndarray
    remoteness: Remoteness


def survey(
    landmarks: Landmarks, min_size: float | None, wideness: float, seed: int, n_jobs: int | None
) -> Survey:
    least = min_size or max(c.NEIGHBORS, 0.01 * landmarks.weights.sum())
    if (plain := _at_a_glance(landmarks, min_size, least, seed)) is not None:
        return Survey(1, np.inf, _say(np.inf), plain, plain, find_remoteness(landmarks, plain))
    with stage("Gathering ants"):
        colonies = list(
            in_threads(lambda k: raise_colony(landmarks, k, seed, wideness), c.COLONY_SIZES, n_jobs)
        )
        best = max(colonies, key=lambda colony: colony.offer(colony.power)[1])
    labels = _without_scraps(landmarks, best.graph, best.labels(best.power), min_size)
    roundness = partial(silhouette, landmarks.points, landmarks.trust)
    if roundness(labels) > c.ROUND[0]:
        # Beside far better parted clusters, two that touch score more as one. Round ones show it.
        finer = best.labels(c.ENTROPY_POWERS[1])
        labels = max(labels, _without_scraps(landmarks, best.graph, finer, min_size), key=roundness)
    thresholds, ratios = remoteness = find_remoteness(landmarks, labels)
    extra = huddles(landmarks, remoteness, least)
    is_flat, is_sure = landmarks.dimension < c.FLAT, best.score > c.SCORE_BEYOND_DOUBT
    is_clear = best.score > c.SCORE_OF_GAPS
    islands = labels if best.score > c.SCORE_OF_ISLANDS else _islands(best.graph, labels, c.GAPS[is_clear])
    if not (is_flat or is_sure or (is_clear and islands.max() == labels.max())):
        # Off curves and surfaces, a few neighbours see a gap around some clumps by chance. Many do not.
        islands = _islands(colonies[0].graph, labels, c.GAPS[is_clear])
    labels, islands = (
        renumbered(np.where(extra < 0, each, each.max() + 1 + extra)) for each in (labels, islands)
    )
    excess = best.score - c.CHANCE_OF_ROWS * np.log(max(len(landmarks) / c.VOTING_ROWS, 1))
    # On curves and surfaces its say grows with its score. Anywhere, one beyond doubt has over half.
    on_curves, anywhere = excess / landmarks.dimension / c.CLEAR, 1 + best.score - c.SCORE_BEYOND_DOUBT
    say = _say(max(is_flat * on_curves, is_sure * anywhere))
    remoteness = Remoteness(thresholds, np.where(extra < 0, ratios, 1 / c.THRESHOLDS[0]))
    return Survey(best.size, best.score, say, labels, islands, remoteness)


def _say(clarity: float) -> float:
    """A half at a clarity of 1. The voters always keep a little, by which a cluster can still be split."""
    odds = min(clarity, c.SAY_POWER) ** c.SAY_POWER
    return odds / (1 + odds)


def _at_a_glance(landmarks: Landmarks, min_size: float | None, least: float, seed: int) -> np.ndarray | None:
    """The groups of a table whose distinct rows are too few for any colony, if they are beyond doubt."""
    if len(landmarks) <= landmarks.rows.shape[1] + 1 and landmarks.weights.min() >= least:
        # A few rows, each repeated and in a direction of its own, are the levels of a category.
        return np.arange(len(landmarks))
    for k in range(len(landmarks) // 3, 1, -1) if len(landmarks) < 2 * c.NEIGHBORS and not min_size else ():
        labels = renumbered(kmeans(landmarks.points, landmarks.trust, k, 3, np.random.default_rng(seed))[0])
        if are_round(landmarks.points, landmarks.trust, labels):
            return labels
    return None


def are_round(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> bool:
    """Whether every cluster is, beyond doubt."""
    return bool(np.bincount(labels).min() > 2 and silhouettes(points, weights, labels).min() > c.ROUND[1])


def _without_scraps(
    landmarks: Landmarks, graph: Graph, labels: np.ndarray, min_size: float | None
) -> np.ndarray:
    """Give the rows of noise and of clusters that are too small to the clusters beside them."""
    sizes = np.bincount(labels, landmarks.weights)
    if min_size:
        ordinary = find_remoteness(landmarks, labels).ratios <= 1
        scraps = np.bincount(labels, landmarks.weights * ordinary) < min_size
    else:  # Too few to fill a neighbourhood, and dwarfed by the rest.
        scraps = (np.bincount(labels) < c.NEIGHBORS) & (c.NEIGHBORS * sizes < sizes @ sizes / sizes.sum())
    scraps |= is_background(landmarks, labels)
    if scraps.all():
        return np.zeros_like(labels)
    labels = rehome(graph, np.where(scraps[labels], -1, labels))
    if (lost := labels < 0).any():
        index = NeighborIndex(landmarks.rows[~lost], landmarks.metric, 1)
        labels[lost] = labels[~lost][index.query(landmarks.rows[lost], 1).indices[:, 0]]
    return renumbered(labels)


def _islands(graph: Graph, labels: np.ndarray, gap: float) -> np.ndarray:
    """Join two clusters that touch, unless one has a gap around it and is not the other's closest."""
    links = links_between(graph, labels)
    leaks = links.sum(axis=1) > gap * np.bincount(labels, graph.volumes)
    starts, ends = links.nonzero()
    joined = leaks[starts] & (leaks[ends] | (ends == links.argmax(axis=1).ravel()[starts]))
    return components(starts, ends, joined, len(leaks))[labels]
