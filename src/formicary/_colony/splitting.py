"""How one node of the tree splits in two: at a real gap if it spans one, and else as the voters would."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.special import expit

from formicary._colony import constants as c
from formicary._colony.sides import Members, settled, summed, top_sides
from formicary._colony.voters import Votes, disagreement
from formicary._core.labels import renumbered
from formicary._geometry.points import as_points, is_wide
from formicary._geometry.rows import Matrix, squared_lengths


class Rule(IntEnum):
    """How a split sends a row on: with its nearest landmark at a gap or a bent boundary, or by a plane."""

    GAP, BENT, PLANE = range(3)


class Halves(NamedTuple):
    """Which of a node's rows go to its second side, and by what rule. Splits of high `priority` come first.

    `plane` has a slope for each column of the points, and last an offset. The second side is above zero.
    """

    second: np.ndarray
    rule: Rule
    plane: np.ndarray
    priority: float


@dataclass(frozen=True)
class Evidence:
    """All that is known of the landmarks. An outlier has next to no weight, so that it makes up no cluster.

    `beside` has the islands of a landmark's neighbours, which stand for its own in the resamples' trees.
    No side may weigh under `least`. If `is_tight`, no split may waste room for a cluster of that weight.
    """

    rows: Matrix
    unit: float
    weights: np.ndarray
    islands: np.ndarray
    beside: np.ndarray
    poll: Votes | Callable[[], Votes]
    wideness: float = 0.0
    least: float = 0.0
    is_tight: bool = False
    plane_loss: float = c.PLANE_LOSS

    @cached_property
    def votes(self) -> Votes:
        """They are cast on first use. Where gaps settle the answer, a fit does without them."""
        return self.poll() if callable(self.poll) else self.poll

    def votes_of_resample(self, number: int) -> Votes:
        says = self.votes.says[1 + number]
        return Votes(self.votes.labels.compress(says > 0, axis=1), says[None, says > 0])

    @cached_property
    def points(self) -> np.ndarray:
        return as_points(self.rows, self.unit)

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def variance(self) -> float:
        offsets = self.points - np.average(self.points, axis=0, weights=self.weights)
        return float(np.average(squared_lengths(offsets), weights=self.weights))

    @cached_property
    def ranks(self) -> np.ndarray:
        return np.random.default_rng(0).random(len(self.weights))

    @property
    def width(self) -> int:
        """That of a plane. Wide rows that are not projected have none."""
        return 0 if is_wide(self.rows) else self.rows.shape[1] + 1


def halve(evidence: Evidence, rows: np.ndarray, smooth: bool) -> Halves | None:
    """Split these landmarks, or return None if they cannot be. Only if `smooth` is a plane tried first."""
    weights, islands = evidence.weights[rows], evidence.islands[rows]
    total = weights.sum()
    if len(rows) < 2 or total < 2 * evidence.least:
        return None
    # Even at the first level that can split this node, a side of this weight is no scrap.
    enough = c.SCRAP * total / (1 + total / evidence.total)
    # But a vote with most of the say, as a clear survey has, parts clusters of any size, and does so first.
    votes, says, points = evidence.votes, evidence.votes.says[0], evidence.points.take(rows, axis=0)
    members = Members(votes.labels.take(rows, axis=0), votes.starts, votes.cluster_says, points, weights)
    units = islands if np.ptp(islands) or says.max() <= 0.5 else members.labels[:, says.argmax()]
    is_decided, ranks = bool(np.ptp(units)), evidence.ranks[rows]
    leaning = _leaning(evidence, members, ranks, enough, renumbered(units) if is_decided else rows[:0])
    second, rule, plane = leaning > 0, Rule.BENT, np.zeros(evidence.width)
    if not _has_both(second):
        return None
    if np.ptp(islands):
        return Halves(second, Rule.GAP, plane, 2 + _priority(evidence, members, second))
    # A split that has to be moved to reach the least size comes after all that the voters made.
    rank = -1 if min(weights @ second, weights @ ~second) < evidence.least else is_decided
    enough *= not is_decided
    if not (is_fair := _is_allowed(evidence, weights @ second, total, enough)) or smooth:
        fitted = _plane(points, weights, second, ranks)
        margins, stakes = points @ fitted[:-1] + fitted[-1], weights * np.abs(leaning)
        loss = stakes @ (second != (margins > 0)) / (2 * min(stakes @ second, stakes @ ~second) + 1e-300)
        if not is_fair or (evidence.width and loss <= evidence.plane_loss):
            if (shift := _shift(evidence, margins, weights, enough)) is None:
                return None
            fitted[-1] -= shift
            second, rule = margins > shift, Rule.PLANE if evidence.width else Rule.BENT
        plane = fitted if evidence.width else plane
    return Halves(second, rule, plane, rank + _priority(evidence, members, second))


def _leaning(
    evidence: Evidence, members: Members, ranks: np.ndarray, enough: float, units: np.ndarray
) -> np.ndarray:
    """How each row leans to the second side of the better of two splits.

    One starts from the top of the average linkage of a sample, and the other across the rows' longest axis.
    """
    points, weights, order = members.points, members.weights, np.argsort(ranks)
    totals, count = np.cumsum(weights[order]), min(c.LINKED_ROWS, 2 * len(order))
    sample = order[np.searchsorted(totals, (np.arange(count) + 0.5) * totals[-1] / count)]
    merges = linkage(disagreement(members.labels[sample], evidence.votes.says[0]), "average")
    tops = top_sides(merges, count * enough / totals[-1])
    starts = [np.array([np.bincount(sample, each, len(order)) for each in tops])]
    offsets = points - weights @ points / totals[-1]
    along = offsets @ np.linalg.eigh(offsets.T * weights @ offsets)[1][:, -1]
    along -= 0 if _has_both(along > 0) else (along.min() + along.max()) / 2
    starts += [_sides(weights, along > 0)] * _has_both(along > 0)
    centering = c.CENTERING * (1.001 - evidence.wideness)
    tried = (settled(members, start, units, centering) for start in starts)
    leanings = [each for each in tried if _has_both(each > 0)]
    return max(leanings, key=lambda each: _priority(evidence, members, each > 0), default=along)


def _sides(weights: np.ndarray, second: np.ndarray) -> np.ndarray:
    return weights * np.array([~second, second])


def _has_both(second: np.ndarray) -> bool:
    return bool(second.any() and not second.all())


def _plane(points: np.ndarray, weights: np.ndarray, second: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method."""
    some = ranks * len(ranks) <= 2 * c.VOTING_ROWS
    points, shares, second = points[some], weights[some] / weights[some].sum(), second[some]
    mean = shares @ points
    points = points - mean
    spread = np.sqrt(shares @ squared_lengths(points) / len(mean)) + 1e-300
    terms, ridge = np.c_[points / spread, np.ones(len(points))], np.r_[np.full(len(mean), 1e-3), 1e-9]
    plane = np.zeros(len(ridge))
    for _ in range(6):
        beliefs = expit(terms @ plane)
        curvature = terms.T * (shares * beliefs * (1 - beliefs)) @ terms + np.diag(ridge)
        plane += np.linalg.solve(curvature, terms.T @ (shares * (second - beliefs)) - ridge * plane)
    return np.r_[plane[:-1] / spread, plane[-1] - plane[:-1] @ mean / spread]


def _is_allowed(evidence: Evidence, weight: np.ndarray, total: float, enough: float) -> np.ndarray:
    """Whether one side may have this weight."""
    allowed = np.minimum(weight, total - weight) >= max(enough, evidence.least)
    if evidence.is_tight:
        allowed &= weight // evidence.least + (total - weight) // evidence.least == total // evidence.least
    return allowed


def _shift(evidence: Evidence, margins: np.ndarray, weights: np.ndarray, enough: float) -> float | None:
    """The least move of a plane that leaves both sides their due. Of a few heavy rows, any side will do."""
    scale = np.median(np.abs(margins)) or 1.0
    values, places = np.unique((margins / scale).round(9), return_inverse=True)  # Rounding parts no rows.
    below, total = np.cumsum(np.bincount(places, weights))[:-1], weights.sum()
    for wanted in (enough, 0):
        if len(steps := np.flatnonzero(_is_allowed(evidence, below, total, wanted))):
            step = steps[np.maximum(values[steps], -values[steps + 1]).argmin()]
            return float(scale * (values[step] + values[step + 1]) / 2)
    return None


def _priority(evidence: Evidence, members: Members, second: np.ndarray) -> float:
    """From 0 to 1: how seldom the voters join the two sides, and a little the variance that parts them."""
    masses, means = summed(members, sides := _sides(members.weights, second))
    ward = np.square(means[1] - means[0]).sum() / (1 / sides.sum(axis=1)).sum() / evidence.total
    parted = 1 - 0.999 * (masses[0] * masses[1]) @ members.says
    return float(parted * min(ward / (evidence.variance + 1e-300), 0.999) ** c.WARD_POWER)
