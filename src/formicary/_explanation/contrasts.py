"""Which columns go into each cluster's line.

The strongest column comes first. Each later one is that which rules out most of the other clusters' rows
that still fit the line, so that three columns do not tell one fact three times.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formicary._columns.features import Feature
from formicary._columns.tallies import Sample, shares

_TRAITS, _DESCRIBING = 3, 2
_CANDIDATES = 12
# A weaker contrast than this is real in a large table, but tells a reader little.
_WORTH_SAYING = 0.2
# A row that is ruled out still counts for this much. Once all are, the strongest columns win.
_RULED_OUT = 0.02
# The middle 80% of an unrelated column lets 0.8 of the other rows through. A trait must do clearly better.
_LETS_THROUGH = 0.65
_COMPARISONS, _FEWEST_OTHERS = 1_000_000, 500


class Choice(NamedTuple):
    """A column's position, its contrast, and whether that lies in its missing cells and not its values."""

    column: int
    strength: float
    by_missing: bool


def contrasts(features: Sequence[Feature], sample: Sample) -> np.ndarray:
    """How far each column's values set each cluster apart from the others, and its missing cells.

    The shape is (2, n_clusters, n_columns). Both run from 0 to 1: the cluster's share of rows in some set,
    less the others' share there. The set is the best of values, or the rows with or without a value.
    """
    found = np.empty((2, sample.n_clusters, len(features)))
    for column, feature in enumerate(features):
        counts = sample.tally(~feature.missing[sample.rows], 2)
        others = counts.sum(axis=0) - counts
        missing, comparable = shares(counts)[:, 0], others[:, 1] > 0.5
        found[0, :, column] = comparable * feature.contrast(sample) * (1 - missing)
        found[1, :, column] = np.abs(missing - shares(others)[:, 0])
    return found


def candidates(
    features: Sequence[Feature], sample: Sample, is_describing: np.ndarray
) -> list[tuple[list[Choice], list[Choice]]]:
    """For each cluster, the columns whose contrast is more than chance, strongest first.

    The second list has those that did not make the clusters, in which a weaker contrast is news too.
    """
    if sample.n_clusters == 1 or not features:
        return [([], []) for _ in range(sample.n_clusters)]
    by_values, by_missing = contrasts(features, sample)
    strengths, sizes = np.maximum(by_values, by_missing), np.bincount(sample.clusters)
    # Kuiper's 1% point, raised for the number of columns tried. A clean split is worth saying at any size.
    chance = np.sqrt((4 + np.log(len(features)) / 2) * (1 / sizes + 1 / (sizes.sum() - sizes)))

    def best(place: int, among: np.ndarray, least: float) -> list[Choice]:
        own = strengths[place] * among
        return [
            Choice(column, float(own[column]), by_missing[place, column] > by_values[place, column])
            for column in np.argsort(-own.round(9), kind="stable")[:_CANDIDATES].tolist()
            if own[column] >= np.clip(chance[place], least, 0.9)
        ]

    return [
        (best(place, np.ones(len(features)), _WORTH_SAYING), best(place, is_describing, _WORTH_SAYING / 2))
        for place in range(sample.n_clusters)
    ]


def telling_columns(
    features: Sequence[Feature], sample: Sample, offered: list[tuple[list[Choice], list[Choice]]]
) -> list[list[Choice]]:
    """For each cluster, up to three columns that set it apart, and then up to two that only describe it."""
    step = max(1, len(sample.rows) // max(_FEWEST_OTHERS, _COMPARISONS // sample.n_clusters))
    others, chosen = [feature.values[sample.rows[::step]] for feature in features], []
    for place, (rows, (strong, describing)) in enumerate(zip(sample.split(), offered, strict=True)):
        fitting = [_fits(features[at], rows, others[at], by_missing) for at, _, by_missing in strong]
        weights = sample.weights[::step] * (sample.clusters[::step] != place)
        telling = [strong[turn] for turn in _in_turn(fitting, weights)]
        chosen.append(telling + [each for each in describing[:_DESCRIBING] if each not in telling])
    return chosen


def _fits(feature: Feature, rows: np.ndarray, others: np.ndarray, by_missing: bool) -> np.ndarray:
    """Which of the other values could pass for those of the cluster's rows."""
    own = feature.values[rows]
    if by_missing:
        return feature.is_missing(others) == (
            feature.is_missing(own).mean() > feature.is_missing(others).mean()
        )
    return feature.resembles(others, own[~feature.missing[rows]])


def _in_turn(fitting: list[np.ndarray], weights: np.ndarray) -> list[int]:
    """Take the first candidate, then each time the one that lets the least weight through."""
    if not fitting:
        return []
    passes, taken = np.where(fitting, 1, _RULED_OUT), [0]
    while len(taken) < _TRAITS:
        weights = weights * passes[taken[-1]]
        through = (passes * weights).sum(axis=1)
        through[taken] = np.inf
        if through.min() >= _LETS_THROUGH * weights.sum():
            break
        taken.append(int(through.argmin()))
    return taken
