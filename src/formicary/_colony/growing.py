"""The steps in their order, from the landmarks to their tree: survey, test, vote and split."""

from functools import partial
from typing import NamedTuple

import numpy as np

from formicary._colony import constants as c
from formicary._colony.graph import Landmarks, find_landmarks, wideness
from formicary._colony.outliers import Remoteness, ranked_ratios
from formicary._colony.significance import beats_nulls, has_groups
from formicary._colony.splitting import Evidence
from formicary._colony.survey import Survey, survey
from formicary._colony.tree import Tree
from formicary._colony.voters import Votes, cast_votes
from formicary._core.labels import renumbered
from formicary._core.threads import one_blas_thread
from formicary._geometry.locator import Locator
from formicary._geometry.nulls import Draw, Sampler, null_sampler
from formicary._geometry.points import as_points, dithered, is_wide, middle_of
from formicary._geometry.rows import Matrix, as_matrix, distinct_rows, natural_unit, rescaled


class Settings(NamedTuple):
    """`min_size` is a weight."""

    min_size: float | None
    wideness: float
    seed: int
    n_jobs: int | None


class Grown(NamedTuple):
    """All that a fit keeps, whatever the number of clusters."""

    locator: Locator
    remoteness: Remoteness
    tree: Tree

    def was_grown_on(self, rows: Matrix, weights: np.ndarray) -> bool:
        """If so, the tree has heard the very votes that these landmarks would cast."""
        own, counts = self.tree.evidence, self.remoteness.ratios <= 1
        return (
            own.rows.shape == rows.shape
            and not (own.rows != rows).sum()
            and (own.weights == weights)[counts].all()
        )


def grow(
    locator: Locator, weights: np.ndarray, earlier: list[np.ndarray], how: Settings, sampler: Sampler | None
) -> Grown:
    """Grow the tree of the locator's landmarks. `earlier` are the votes of an earlier model.

    A `sampler` draws null samples, given rows in the landmarks' own units.
    """
    rows, metric = locator.landmarks.rows, locator.landmarks.metric
    if len(weights) == 1:  # One row has no spread, so any other is an outlier.
        votes = Votes(np.zeros((1, 1), np.uint16), np.ones((2, 1)))
        evidence = Evidence(
            rows, locator.unit, weights, np.zeros(1, np.int64), np.zeros((1, 1), np.int64), votes
        )
        return Grown(locator, Remoteness(np.full(1, 1e-9), np.zeros(1)), Tree.of(evidence, 1, 1))

    landmarks = find_landmarks(dithered(rows, np.random.default_rng(how.seed)), weights, metric, how.n_jobs)
    found = survey(landmarks, how.min_size, how.wideness, how.seed, how.n_jobs)
    fewest, most = _supported(locator, weights, found, _of_points(locator, sampler), how)
    if earlier and earlier[0].max() > 0:  # Its segments are worth keeping, even as slices of a cloud.
        most = np.inf
    say = found.say * (fewest > 1)  # In one plain cloud, whatever the survey saw is chance.
    if say > c.DECISIVE and found.labels.max() < fewest and not earlier:
        most = fewest  # No other level could outscore the survey's islands.
    poll = partial(_poll, landmarks, found.labels, say, earlier, how)

    counted = np.where(found.remoteness.ratios <= 1, weights, 1e-6 * landmarks.trust * weights.min())
    # Where a landmark stands for many rows, a cluster's size is an estimate, and needs a margin.
    least, own = how.min_size or 0, found.islands * (fewest > 1)
    least += 3 * np.sqrt(least * max(np.median(weights) - 1, 0)) * (weights % 1).any()
    evidence = Evidence(rows, locator.unit, counted, own, _beside(landmarks, own), poll, how.wideness, least)
    thresholds = found.remoteness.thresholds * (landmarks.unit / locator.unit)
    remoteness = Remoteness(thresholds, ranked_ratios(landmarks, found.remoteness, how.n_jobs))
    return Grown(locator, remoteness, Tree.of(evidence, fewest, most))


@one_blas_thread()
def islands(X: np.ndarray) -> np.ndarray:
    """Number each of a few thousand rows by its island: the top of their tree, without a vote."""
    rows, weights, copies = distinct_rows(as_matrix(as_points(X, natural_unit(X))))
    grown = grow(Locator.of(rows, "euclidean", None, 1), weights, [], Settings(None, wideness(X), 0, 1), None)
    return grown.tree.evidence.islands[copies]


def _beside(landmarks: Landmarks, islands: np.ndarray) -> np.ndarray:
    """An island of few landmarks does not fill their neighbourhoods, and keeps them all."""
    neighbors = landmarks.neighbors.take(range(c.RESAMPLES // 2), axis=1, mode="wrap")
    return np.where(np.bincount(islands)[islands, None] < c.NEIGHBORS, islands[:, None], islands[neighbors])


def _poll(
    landmarks: Landmarks, surveyed: np.ndarray, say: float, earlier: list[np.ndarray], how: Settings
) -> Votes:
    votes, stand_ins = cast_votes(landmarks, how.wideness, how.seed, how.n_jobs)
    votes = votes.joined_by(surveyed, say, stand_ins)
    for labels in earlier:
        votes = votes.joined_by(renumbered(labels), c.LOYALTY)
    return votes


def _supported(
    locator: Locator, weights: np.ndarray, found: Survey, sampler: Sampler, how: Settings
) -> tuple[int, float]:
    """The fewest and the most clusters that are more than chance."""
    points, test = as_points(locator.landmarks.rows, locator.unit), (sampler, how.seed, how.n_jobs)
    if not has_groups(points, weights, found, *test):
        return 1, 1
    shares = np.bincount(found.islands, weights) / weights.sum()
    rows = (found.islands == shares.argmax()) & (found.remoteness.ratios <= 1)
    # Beside small islands, a large one would decide the voters' agreement. So it must pass the test itself.
    if 1 - c.SCRAP < shares.max() < 1 and not beats_nulls(points[rows], weights[rows], found.size, *test):
        return len(shares), len(shares)
    return max(len(shares), 2), np.inf


def _of_points(locator: Locator, given: Sampler | None) -> Sampler:
    """The test sees points, and a sampler that is given sees rows."""
    if given is None or is_wide(locator.landmarks.rows):
        return null_sampler
    middle, unit = middle_of(locator.landmarks.rows), locator.unit

    def sampler(points: np.ndarray, rng: np.random.Generator) -> Draw:
        draw = given(points * unit + middle, rng)
        return lambda rng: rescaled(draw(rng) - middle, unit)

    return sampler
