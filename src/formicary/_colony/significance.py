"""Whether the rows are more than one plain cloud. Any rows can be cut, so they must beat null samples."""

import numpy as np

from formicary._colony import constants as c
from formicary._colony.colonies import raise_colony
from formicary._colony.graph import find_landmarks
from formicary._colony.survey import Survey, are_round
from formicary._core.labels import renumbered
from formicary._core.progress import stage
from formicary._core.threads import in_threads
from formicary._geometry.kmeans import directions_from_mean, kmeans
from formicary._geometry.nulls import Sampler
from formicary._geometry.points import dithered, stepped_columns
from formicary._geometry.projection import principal_components
from formicary._geometry.rows import distinct_rows


def has_groups(
    points: np.ndarray, weights: np.ndarray, survey: Survey, sampler: Sampler, seed: int, n_jobs: int | None
) -> bool:
    """Clear groups skip the test, which sees too little of a tiny table or of a tiny cluster."""
    middles = np.quantile(points, np.linspace(0.05, 0.95, 10), axis=0, method="lower")
    has_layers = ((np.diff(middles, axis=0) == 0).any(axis=0) & (np.ptp(middles, axis=0) > 0)).any()
    if survey.score == np.inf or (survey.score > c.SCORE_BEYOND_DOUBT and not has_layers):
        return True
    points, weights = points[kept := survey.remoteness.ratios <= 1], weights[kept]
    if any(are_round(points, weights, renumbered(each[kept])) for each in (survey.labels, survey.islands)):
        return True
    return beats_nulls(points, weights, survey.size, sampler, seed, n_jobs)


def beats_nulls(
    points: np.ndarray, weights: np.ndarray, size: int, sampler: Sampler, seed: int, n_jobs: int | None
) -> bool:
    """Whether k-means, or a colony of `size` neighbours, parts the points better than null samples."""
    rng = np.random.default_rng(seed)
    if len(points) < 2 or len(rows := _resampled(points, _observations(points, weights), rng)) < c.NEIGHBORS:
        return False
    if not np.ptp(rows, axis=0).any():
        return False
    size = min(size, c.COLONY_SIZES[1])  # The widest colony costs most, and adds nothing in a sample.
    draw_null, found = sampler(rows, rng), _statistics(rows, size, seed)

    def nulls(numbers: range) -> list[np.ndarray]:
        draws = (draw_null(np.random.default_rng([seed, number])) for number in numbers)
        return list(in_threads(lambda null: _statistics(null, size, seed), draws, n_jobs))

    with stage("Checking against chance"):
        first = nulls(range(c.NULLS // 5))  # A few settle most cases.
        if not c.SIGNIFICANT / 2 < (excess := _excess(found, first)) < 3 * c.SIGNIFICANT:
            return excess > c.SIGNIFICANT
        return _excess(found, first + nulls(range(len(first), c.NULLS))) > c.SIGNIFICANT


def _statistics(rows: np.ndarray, size: int, seed: int) -> np.ndarray:
    """How little variance k-means leaves in three views of the leading components, and a colony's score."""
    leading, weights, rng = principal_components(rows, 6), np.ones(len(rows)), np.random.default_rng(seed)
    spreads, left = leading.std(axis=0), []
    evened, directions = leading / (spreads + spreads.max() / 5), directions_from_mean(leading, weights)
    for seen, k in ((leading, 2), (leading, 3), (leading, 5), (evened, 2), (directions, 5)):
        left.append(kmeans(seen, weights, k, 3, rng)[1] / len(seen) / seen.var(axis=0).sum())
    distinct, counts, _ = distinct_rows(rows)
    sample = find_landmarks(dithered(distinct, rng), counts, "euclidean", 1, size, rough=True)
    # The score varies some forty times as much, so this gives all the statistics one scale.
    return np.r_[-np.log(np.add(left, 1e-6)), raise_colony(sample, size, seed).score / 40]


def _excess(found: np.ndarray, nulls: list[np.ndarray]) -> float:
    """The most standard deviations by which any statistic, or their sum, is above the null samples'."""
    table = np.array([found, *nulls])
    deviations = table[1:].std(axis=0, ddof=1) + 0.003  # Null samples of few distinct rows hardly vary.
    table = (table - table[1:].mean(axis=0)) / deviations
    sums = table.sum(axis=1)
    return float(max(table[0].max(), sums[0] / max(sums[1:].std(ddof=1), np.sqrt(len(found)))))


def _observations(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weights as numbers of independent rows. Copying every row ten times is no new evidence.

    Where every column is stepped, rows are equal because they were rounded, so their counts are evidence.
    """
    if stepped_columns(points).all():
        return weights / min(weights.min(), 1)
    return np.minimum(weights / np.median(weights), 1)


def _resampled(points: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw at even steps through the shuffled counts, so that a row of count 1 is drawn once at most."""
    order = rng.permutation(len(counts))
    totals = np.cumsum(counts[order])
    size = int(min(totals[-1] + 1e-6, c.TESTED_ROWS))
    return points[order[np.searchsorted(totals, (np.arange(size) + 0.5) * totals[-1] / max(size, 1))]]
