"""The steps in their order, from the landmarks to their tree: survey, test, vote and split."""

from functools import partial
from typing import NamedTuple

import numpy as np

from formicary._colony import constants as c
from formicary._colony.graph import (
    Landmarks,
    as_points,
    dithered,
    find_landmarks,
    is_wide,
    middle_of,
    wideness,
)
from formicary._colony.locator import Locator
from formicary._colony.outliers import Remoteness, ranked_ratios
from formicary._colony.significance import beats_nulls, has_groups
from formicary._colony.splitting import Evidence
from formicary._colony.survey import Survey, survey
from formicary._colony.tree import Tree
from formicary._colony.voters import Votes, cast_votes
from formicary._core.labels import renumbered
from formicary._core.threads import one_blas_thread
from formicary._geometry.nulls import Draw, Sampler, null_sampler
from formicary._geometry.rows import as_matrix, distinct_rows, natural_unit, rescaled


class Settings(NamedTuple):
    """`min_size` is a weight. `sampler` draws null samples, given rows in the landmarks' own units."""

    min_size: float | None
    wideness: float
    seed: int
    n_jobs: int | None
    sampler: Sampler | None = None


class Grown(NamedTuple):
    """All that a fit keeps, whatever the number of clusters."""

    locator: Locator
    remoteness: Remoteness
    tree: Tree


def grow(locator: Locator, weights: np.ndarray, earlier: list[np.ndarray], how: Settings) -> Grown:
    """Grow the tree of the locator's landmarks. `earlier` are the votes of an earlier model."""
    rows, metric = locator.landmarks.rows, locator.landmarks.metric
    if len(weights) == 1:  # One row has no spread, so any other is an outlier.
        votes = Votes(np.zeros((1, 1), np.uint16), np.ones((2, 1)))
        evidence = Evidence(rows, locator.unit, weights, np.zeros(1, np.int64), votes)
        return Grown(locator, Remoteness(np.full(1, 1e-9), np.zeros(1)), Tree.of(evidence, 1, 1))

    landmarks = find_landmarks(dithered(rows, np.random.default_rng(how.seed)), weights, metric, how.n_jobs)
    found = survey(landmarks, how.min_size, how.wideness, how.seed, how.n_jobs)
    fewest, most = _supported(locator, weights, found, how)
    if earlier and earlier[0].max() > 0:  # Its segments are worth keeping, even as slices of a cloud.
        most = np.inf
    clarity = min(found.score / landmarks.dimension, c.SCORE_BEYOND_DOUBT) ** c.CLARITY_POWER
    say = clarity / (1 + clarity) * (fewest > 1)  # In one plain cloud, whatever the survey saw is chance.
    if (
        say > 0.9 and found.labels.max() < fewest and not earlier
    ):  # No other level could outscore its islands.
        most = fewest
    poll = partial(_poll, landmarks, found.labels, say, earlier, how._replace(sampler=None))

    counted = np.where(found.remoteness.ratios <= 1, weights, 1e-6 * landmarks.trust * weights.min())
    # Where a landmark stands for many rows, a cluster's size is an estimate, and needs a margin.
    least = (how.min_size or 0) + 3 * np.sqrt((how.min_size or 0) * max(np.median(weights) - 1, 0))
    evidence = Evidence(rows, locator.unit, counted, found.islands * (fewest > 1), poll, how.wideness, least)
    thresholds = found.remoteness.thresholds * (landmarks.unit / locator.unit)
    remoteness = Remoteness(thresholds, ranked_ratios(landmarks, found.remoteness, how.n_jobs))
    return Grown(locator, remoteness, Tree.of(evidence, fewest, most))


@one_blas_thread()
def islands(X: np.ndarray) -> np.ndarray:
    """Number each of a few thousand rows by its island: the top of their tree, without a vote."""
    rows, weights, copies = distinct_rows(as_matrix(as_points(X, natural_unit(X))))
    grown = grow(Locator.of(rows, "euclidean", None, 1), weights, [], Settings(None, wideness(X), 0, 1))
    return grown.tree.evidence.islands[copies]


def _poll(
    landmarks: Landmarks, surveyed: np.ndarray, say: float, earlier: list[np.ndarray], how: Settings
) -> Votes:
    votes, stand_ins = cast_votes(landmarks, how.wideness, how.seed, how.n_jobs)
    votes = votes.joined_by(surveyed, say, stand_ins)
    for labels in earlier:
        votes = votes.joined_by(renumbered(labels), c.LOYALTY)
    return votes


def _supported(locator: Locator, weights: np.ndarray, found: Survey, how: Settings) -> tuple[int, float]:
    """The fewest and the most clusters that are more than chance."""
    points, test = (
        as_points(locator.landmarks.rows, locator.unit),
        (_sampler(locator, how.sampler), how.seed, how.n_jobs),
    )
    if not has_groups(points, weights, found, *test):
        return 1, 1
    shares = np.bincount(found.islands, weights) / weights.sum()
    rows = (found.islands == shares.argmax()) & (found.remoteness.ratios <= 1)
    # Beside small islands, a large one would decide the voters' agreement. So it must pass the test itself.
    if 1 - c.SCRAP < shares.max() < 1 and not beats_nulls(points[rows], weights[rows], found.size, *test):
        return len(shares), len(shares)
    return max(len(shares), 2), np.inf


def _sampler(locator: Locator, given: Sampler | None) -> Sampler:
    """The test sees points, and a sampler that is given sees rows."""
    if given is None or is_wide(locator.landmarks.rows):
        return null_sampler
    middle, unit = middle_of(locator.landmarks.rows), locator.unit

    def sampler(points: np.ndarray, rng: np.random.Generator) -> Draw:
        draw = given(points * unit + middle, rng)
        return lambda rng: rescaled(draw(rng) - middle, unit)

    return sampler
