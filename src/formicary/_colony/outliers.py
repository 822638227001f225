"""Outliers: how remote each landmark is, by the density of the clusters around it."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from formicary._colony import constants as c
from formicary._colony.graph import Landmarks
from formicary._core.labels import rows_by_cluster
from formicary._core.threads import blocks, in_threads
from formicary._geometry.rows import squared_lengths


class Remoteness(NamedTuple):
    """For each landmark: the largest radius that its cluster allows, and its own radius over that."""

    thresholds: np.ndarray
    ratios: np.ndarray


def find_remoteness(landmarks: Landmarks, labels: np.ndarray) -> Remoteness:
    """Hold each row's radius against its own cluster's threshold, or that of a looser one in its reach."""
    groups = rows_by_cluster(labels)
    quantiles = [np.quantile(landmarks.radii[rows], [0.1, 0.5, 0.99]) for rows in groups]
    dense, medians, tails = np.array(quantiles)[labels].T
    # A cluster that thins out gets a wider threshold, and so does one of too few rows to measure its spread.
    multiples = np.minimum((medians / dense) ** c.TAIL_POWER, c.THRESHOLDS[1])
    # That guesses the tail from the core. Where the tail is seen to end sooner, the threshold does too.
    thresholds = np.minimum(multiples * medians, c.PAST_TAIL ** (1 / landmarks.dimension) * tails)
    thresholds = np.minimum(thresholds, _radius_of_noise(landmarks, medians))
    thresholds = np.maximum(thresholds, c.THRESHOLDS[0] * medians) * (
        1 + c.NEIGHBORS / np.bincount(labels)[labels]
    )
    ratios = landmarks.radii / thresholds
    beyond = np.flatnonzero(ratios > 1)
    reaches = np.maximum(landmarks.radii[beyond, None], landmarks.distances[beyond])
    elsewhere = (reaches / thresholds[landmarks.neighbors[beyond]]).min(axis=1, initial=np.inf)
    ratios[beyond] = np.minimum(elsewhere, ratios[beyond])
    return Remoteness(thresholds, ratios)


def ranked_ratios(landmarks: Landmarks, remoteness: Remoteness, n_jobs: int | None) -> np.ndarray:
    """Rank the rows by the standard of the whole table: outliers above 1, and the others below.

    In up to three columns that goes by a row's radius. In more it goes by the distance to the nearest tenth
    of the rows, since anomalies there come in groups, which excuse each other among a few neighbours.
    """
    if landmarks.points.shape[1] <= 3:
        radii = landmarks.distances[:, : 3 * c.NEIGHBORS].mean(axis=1, dtype=np.float64)
    else:
        radii = _wide_radii(landmarks, n_jobs).astype(np.float64)
    ratios = radii / (c.THRESHOLDS[0] * np.median(radii) + 1e-300)
    return np.where(remoteness.ratios > 1, 1.001 + ratios, 0.999 * ratios / np.hypot(1, ratios))


def _wide_radii(landmarks: Landmarks, n_jobs: int | None) -> np.ndarray:
    points = landmarks.points.astype(np.float32)
    totals = np.cumsum(landmarks.weights)
    count = min(c.VOTING_ROWS, max(len(points), c.NEIGHBORS))
    others = points[np.searchsorted(totals, (np.arange(count) + 0.5) * totals[-1] / count)]
    nearest = max(2, count // 10)

    def reach(part: slice) -> np.ndarray:
        table = points[part] @ (-2 * others.T)
        table += squared_lengths(others)
        table.partition(nearest - 1)
        return np.sqrt(np.maximum(table[:, :nearest].mean(axis=1) + squared_lengths(points[part]), 0))

    return np.concatenate(list(in_threads(reach, blocks(len(points), 256), n_jobs)))


def is_background(landmarks: Landmarks, labels: np.ndarray) -> np.ndarray:
    """Mark the clusters that are noise: thin, and reaching to several others. A loose one lies to one side.

    The cut may have divided the noise, so thin clusters that touch are judged together.
    """
    count, beside = labels.max() + 1, labels[landmarks.neighbors[:, : c.NEIGHBORS]]
    thin = np.bincount(labels, landmarks.radii > c.THIN) > np.bincount(labels) / 2
    # A real group stays one, however much noise the cut has given it.
    thin &= np.bincount(labels, landmarks.radii < c.EVEN) < c.NEIGHBORS
    if not thin.any():
        return thin
    owners = np.broadcast_to(labels[:, None], beside.shape)
    regions = components(owners, beside, thin[owners] & thin[beside], count)
    reached = np.unique(
        np.c_[regions[owners.ravel()], beside.ravel()][(thin[owners] & ~thin[beside]).ravel()], axis=0
    )
    return thin & (np.bincount(reached[:, 0], minlength=count) > 1)[regions]


def huddles(landmarks: Landmarks, remoteness: Remoteness, least: float) -> np.ndarray:
    """Number the groups of outliers that weigh `least` and lie as close as ordinary rows do; -1 elsewhere.

    Such a group has too few distinct rows to fill a neighbourhood, so no colony can see it.
    """
    remote, others = remoteness.ratios > 1, landmarks.neighbors[:, : c.NEIGHBORS]
    close = remote[:, None] & remote[others] & (landmarks.distances[:, : c.NEIGHBORS] < c.THRESHOLDS[0])
    owners = np.broadcast_to(np.arange(len(remote))[:, None], others.shape)
    groups = components(owners, others, close, len(remote))
    # The edge of a cluster also has outliers side by side, but they are no nearer each other than to it.
    nearest_other = np.where(groups[others] == groups[:, None], np.inf, landmarks.distances[:, : c.NEIGHBORS])
    touching = np.bincount(groups, nearest_other.min(axis=1) < remoteness.thresholds) > 0
    kept = (
        (np.bincount(groups, landmarks.weights) >= least) & (np.bincount(groups) <= c.NEIGHBORS) & ~touching
    )
    return np.where(remote & kept[groups], groups, -1)


def _radius_of_noise(landmarks: Landmarks, medians: np.ndarray) -> float:
    """The radius at which background noise begins, or infinity. `medians` is that of each row's cluster.

    In a cluster's tail, each band of radii holds fewer rows than the one before. Noise is evenly spread, so
    it piles up in the last band, among neighbours as sparse as itself.
    """
    edges = np.quantile(landmarks.radii, 0.975) / c.EVEN ** np.array([2, 1, 0])
    # A cluster that is itself about so loose is no noise.
    bands = np.where(medians < edges[:2].mean(), np.searchsorted(edges, landmarks.radii), 0)
    before, last = np.bincount(bands, minlength=4)[1:3]
    if last < max(before + np.sqrt(before + last), c.NEIGHBORS):
        return np.inf
    beside = landmarks.radii[landmarks.neighbors[bands == 2, : c.NEIGHBORS]]
    return edges[1] if np.mean(beside > edges[0]) > 1 / c.EVEN else np.inf


def components(starts: np.ndarray, ends: np.ndarray, linked: np.ndarray, count: int) -> np.ndarray:
    links = scipy.sparse.coo_array((np.ones(linked.sum()), (starts[linked], ends[linked])), (count, count))
    return connected_components(links, directed=False)[1]
