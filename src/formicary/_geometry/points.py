"""Rows as points of a few dense columns, and the steps of columns that were counted or rounded."""

import numpy as np

from formicary._geometry.projection import learn_projection
from formicary._geometry.rows import Matrix, rescaled

# Wider rows are reduced to this many principal components, the usual number for a neighbour graph.
COMPONENTS = 50


def is_wide(rows: Matrix) -> bool:
    """Whether the rows have more columns than a projection leaves."""
    return bool(rows.shape[1] > COMPONENTS + 1)


def middle_of(rows: np.ndarray) -> np.ndarray:
    return np.quantile(rows[:: 1 + len(rows) // 100], 0.5, axis=0, method="lower")


def as_points(rows: Matrix, unit: float) -> np.ndarray:
    """The rows as a dense array of few columns, from their middle and in multiples of `unit`."""
    rows = learn_projection(rows, COMPONENTS)(rows) if is_wide(rows) else rows
    return rescaled(rows - middle_of(rows), unit).clip(-1e15, 1e15)


def stepped_columns(rows: np.ndarray) -> np.ndarray:
    """Mark those that were counted or rounded: most values recur, or most lie the least step apart."""
    steps = np.diff(np.sort(rows / 2, axis=0), axis=0)
    n_steps, least = (steps > 0).sum(axis=0), np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
    return (2 * n_steps < len(rows)) | (2 * ((steps > 0) & (steps / 1.001 < least)).sum(axis=0) > n_steps)


def dithered(rows: Matrix, rng: np.random.Generator) -> Matrix:
    """Spread each stepped value evenly over its step, so that the steps of a count are no gaps.

    A step far longer than the next is a real gap, and stays one. So does that between a yes and a no.
    """
    if is_wide(rows):
        return rows
    spread = rows.copy()
    for place in np.flatnonzero(stepped_columns(rows)):
        column = spread[:, place]
        values, places = np.unique(column, return_inverse=True)
        if len(values) > 2:
            halves = np.pad(np.diff(values / 2), 1, "reflect")
            below, above = np.minimum(halves[:-1], 2 * halves[1:]), np.minimum(halves[1:], 2 * halves[:-1])
            column += rng.uniform(-below[places], above[places])
    return spread
