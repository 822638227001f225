"""Two sides of a node, as the voters see them: which rows lean to each, and how far apart they are.

A tree and its resamples split hundreds of nodes, so these are compiled whole, and leave the GIL free.
"""

from typing import NamedTuple

import numpy as np

from formicary._core.compiled import compiled

# Rows move for so many rounds, or until fewer than this share of them do.
_ROUNDS, _FEW = 8, 0.002


class Members(NamedTuple):
    """A node's rows. The clusters of all the votes are numbered through, and each vote's have their `starts`.

    `says` has, for each of those clusters, its vote's share.
    """

    labels: np.ndarray
    starts: np.ndarray
    says: np.ndarray
    points: np.ndarray
    weights: np.ndarray


@compiled
def summed(members: Members, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each side's share in each cluster of each vote, and its centre. `sides` has two rows of weights."""
    labels, starts, says, points, _ = members
    masses, centers = np.zeros((2, len(says))), np.zeros((2, points.shape[1]))
    for side in range(2):
        total, mass, center = sides[side].sum(), masses[side], centers[side]
        for row in range(len(points)):
            share = sides[side, row] / total
            if share > 0:
                for vote in range(labels.shape[1]):
                    mass[np.uint64(starts[vote] + labels[row, vote])] += share
                for column in range(len(center)):
                    center[column] += share * points[row, column]
    return masses, centers


@compiled
def settled(members: Members, sides: np.ndarray, units: np.ndarray, centering: float) -> np.ndarray:
    """Move each row to the side that it is more often put with, and return how it leans to the second.

    Rows of one of the `units`, if there are any, move together. Where the voters are unsure, a row also
    leans to the nearer centre, by up to `centering`.
    """
    labels, starts, says, points, weights = members
    leaning, sides, second = np.empty(len(points)), sides.copy(), np.zeros(len(points), np.bool_)
    for _ in range(_ROUNDS):
        masses, centers = summed(members, sides)
        pulls, axis = (masses[1] - masses[0]) * says, centers[1] - centers[0]
        # As in kernel k-means, a tight side draws less, or it would take rows from a loose one.
        tighter, sureness = (pulls * (masses[1] + masses[0])).sum(), 0.0
        for row in range(len(points)):
            pull = -tighter / 4
            for vote in range(labels.shape[1]):
                pull += pulls[np.uint64(starts[vote] + labels[row, vote])]
            leaning[row], sureness = pull, sureness + weights[row] * abs(pull)
        doubt, reach = centering * (1 - sureness / weights.sum()), (axis * axis).sum() / 2 + 1e-300
        for row in range(len(points)):
            along = 0.0
            for column in range(len(axis)):
                along += (points[row, column] - (centers[0, column] + centers[1, column]) / 2) * axis[column]
            leaning[row] += doubt * min(max(along / reach, -1), 1)
        if len(units):
            means = np.bincount(units, weights * leaning) / np.bincount(units, weights)
            least, most = means.argmin(), len(means) - 1 - means[::-1].argmax()
            means[least], means[most] = -1, 1
            leaning = means[units]
        moved = 0
        for row in range(len(points)):
            moved, second[row] = moved + (second[row] != (leaning[row] > 0)), leaning[row] > 0
            sides[0, row], sides[1, row] = weights[row] * (not second[row]), weights[row] * second[row]
        if moved < _FEW * len(points) or second.all() or not second.any():
            break
    return leaning


@compiled
def top_sides(merges: np.ndarray, enough: float) -> np.ndarray:
    """Mark the leaves under each child of a linkage's highest merge in which both have enough."""
    count = len(merges) + 1
    sizes, small, large = np.concatenate((np.ones(count), merges[:, 3])), -1, 2 * count - 2
    while small < 0 or (sizes[small] < enough and sizes[large] >= max(2 * enough, 2)):
        small, large = int(merges[large - count, 0]), int(merges[large - count, 1])
        if sizes[small] > sizes[large]:
            small, large = large, small
    under = np.zeros((2, len(sizes)))
    under[0, large] = under[1, small] = 1
    for node in range(max(small, large), count - 1, -1):
        for side in range(2):
            for child in merges[node - count, :2]:
                under[side, int(child)] += under[side, node]
    return under[:, :count]
