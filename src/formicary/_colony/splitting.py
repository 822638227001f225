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
from formicary._colony.voters import Votes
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
    says = evidence.votes.says[0]
    units = islands if np.ptp(islands) or says.max() <= 0.5 else evidence.votes.labels[rows, says.argmax()]
    is_decided = bool(np.ptp(units))
    leaning = _leaning(evidence, rows, enough, renumbered(units) if is_decided else None)
    second, rule, plane = leaning > 0, Rule.BENT, np.zeros(evidence.width)
    if not _has_both(second):
        return None
    if np.ptp(islands):
        return Halves(second, Rule.GAP, plane, 2 + _priority(evidence, rows, second))
    # A split that has to be moved to reach the least size comes after all that the voters made.
    rank = -1 if min(weights @ second, weights @ ~second) < evidence.least else is_decided
    enough *= not is_decided
    if not (is_fair := _is_allowed(evidence, weights @ second, total, enough)) or smooth:
        fitted = _plane(evidence.points[rows], weights, second, evidence.ranks[rows])
        margins, stakes = evidence.points[rows] @ fitted[:-1] + fitted[-1], weights * np.abs(leaning)
        loss = stakes @ (second != (margins > 0)) / (2 * min(stakes @ second, stakes @ ~second) + 1e-300)
        if not is_fair or (evidence.width and loss <= evidence.plane_loss):
            if (shift := _shift(evidence, margins, weights, enough)) is None:
                return None
            fitted[-1] -= shift
            second, rule = margins > shift, Rule.PLANE if evidence.width else Rule.BENT
        plane = fitted if evidence.width else plane
    return Halves(second, rule, plane, rank + _priority(evidence, rows, second))


def _leaning(evidence: Evidence, rows: np.ndarray, enough: float, units: np.ndarray | None) -> np.ndarray:
    """How each row leans to the second side of the better of two splits.

    One starts from the top of the average linkage of a sample, and the other across the rows' longest axis.
    """
    weights, order = evidence.weights[rows], np.argsort(evidence.ranks[rows])
    totals, count = np.cumsum(weights[order]), min(c.VOTING_ROWS // 4, 2 * len(rows))
    sample = rows[order[np.searchsorted(totals, (np.arange(count) + 0.5) * totals[-1] / count)]]
    merges = linkage(evidence.votes.disagreement(sample), "average")
    starts = [
        [(sample[each], np.ones(len(each))) for each in _top_sides(merges, count * enough / totals[-1])]
    ]
    offsets = evidence.points[rows] - weights @ evidence.points[rows] / totals[-1]
    along = offsets @ np.linalg.eigh(offsets.T * weights @ offsets)[1][:, -1]
    along -= 0 if _has_both(along > 0) else (along.min() + along.max()) / 2
    starts += [[(rows[each], weights[each]) for each in (along <= 0, along > 0)]] * _has_both(along > 0)
    leanings = [each for sides in starts if _has_both((each := _settled(evidence, rows, sides, units)) > 0)]
    return max(leanings, key=lambda each: _priority(evidence, rows, each > 0), default=along)


def _settled(
    evidence: Evidence,
    rows: np.ndarray,
    sides: list[tuple[np.ndarray, np.ndarray]],
    units: np.ndarray | None,
) -> np.ndarray:
    """Move each row to the side that it is more often put with, until few move. Any units move whole."""
    votes, weights, points = evidence.votes, evidence.weights[rows], evidence.points[rows]
    centering, second = c.CENTERING * (1.001 - evidence.wideness), np.zeros(len(rows), bool)
    for _ in range(8):
        masses = [votes.masses(side, shares / shares.sum()) for side, shares in sides]
        # As in kernel k-means, a tight side draws less, or it would take rows from a loose one.
        tighter = np.diff([votes.together(each, each) @ votes.says[0] for each in masses])
        leaning = votes.pull(rows, masses[1] - masses[0]) - tighter / 4
        near, far = (shares @ evidence.points[side] / shares.sum() for side, shares in sides)
        nearness = (points - (near + far) / 2) @ (far - near) / (np.square(far - near).sum() / 2 + 1e-300)
        leaning += centering * (1 - np.average(np.abs(leaning), weights=weights)) * nearness.clip(-1, 1)
        if units is not None:
            leanings = np.bincount(units, weights * leaning) / np.bincount(units, weights)
            leanings[np.argsort(leanings)[[0, -1]]] = -1, 1
            leaning = leanings[units]
        if (second != (second := leaning > 0)).mean() < 0.002 or not _has_both(second):
            break
        sides = [(rows[each], weights[each]) for each in (~second, second)]
    return leaning


def _has_both(second: np.ndarray) -> bool:
    return bool(second.any() and not second.all())


def _top_sides(merges: np.ndarray, enough: float) -> list[list[int]]:
    """The leaves under the two children of the highest merge in which both have enough."""
    count, children = len(merges) + 1, merges[:, :2].astype(int).tolist()
    sizes = [1] * count + merges[:, 3].tolist()
    small, large = sorted(children[-1], key=sizes.__getitem__)
    while sizes[small] < enough and sizes[large] >= max(2 * enough, 2):
        small, large = sorted(children[large - count], key=sizes.__getitem__)
    sides = [[large], [small]]
    for nodes in sides:
        for node in nodes:  # The list grows as it is read.
            nodes += children[node - count] if node >= count else ()
    return [[node for node in nodes if node < count] for nodes in sides]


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


def _priority(evidence: Evidence, rows: np.ndarray, second: np.ndarray) -> float:
    """From 0 to 1: how seldom the voters join the two sides, and a little the variance that parts them."""
    votes, masses, means, sizes = evidence.votes, [], [], []
    for side in (rows[~second], rows[second]):
        sizes.append((weights := evidence.weights[side]).sum())
        masses.append(votes.masses(side, weights / sizes[-1]))
        means.append(weights @ evidence.points[side] / sizes[-1])
    ward = np.square(means[1] - means[0]).sum() / (1 / sizes[0] + 1 / sizes[1]) / evidence.total
    parted = 1 - 0.999 * votes.together(*masses) @ votes.says[0]
    return float(parted * min(ward / (evidence.variance + 1e-300), 0.999) ** c.WARD_POWER)
