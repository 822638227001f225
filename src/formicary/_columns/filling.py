"""Missing cells filled from a row that is alike in the other columns.

A column's mean or median may lie between the groups, or in another group, and would carry the row there.
"""

import numpy as np

from formicary._core.threads import blocks

_PEERS = 7


def fill_missing(rows: np.ndarray, donors: np.ndarray, weights: np.ndarray) -> None:
    """Fill each NaN in place from the most central of the row's nearest donors, whatever its batch."""
    if not np.isnan(rows).any():
        return
    lacking = np.flatnonzero(np.isnan(rows).any(axis=1))
    weighted, peers = donors * weights, min(_PEERS, len(donors))
    for part in blocks(len(lacking), max(1, 2**20 // max(len(donors), peers * rows.shape[1]))):
        block = rows[lacking[part]]
        missing = np.isnan(block)
        nearest = nearest_donors(block * weights, missing, weighted, peers)
        offers = donors[nearest] * missing[:, None, :]
        oddness = np.abs(offers - np.median(offers, axis=1, keepdims=True)).sum(axis=2)
        chosen = nearest[np.arange(len(block)), oddness.round(9).argmin(axis=1)]
        rows[lacking[part]] = np.where(missing, donors[chosen], block)


def nearest_donors(rows: np.ndarray, holes: np.ndarray, donors: np.ndarray, count: int) -> np.ndarray:
    """The places of the donors that are nearest to each row in the cells that it has."""
    distances = np.hstack([~holes, np.where(holes, 0, rows)]) @ np.hstack([donors**2, -2 * donors]).T
    # BLAS rounds differently from batch to batch, which must not decide between equal donors.
    distances = distances.round(5) + np.arange(len(donors)) * 1e-9
    return np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)


def complete_donors(sample: np.ndarray) -> np.ndarray:
    """Fill the missing cells of the sample itself, each from the nearest rows that have that column."""
    missing = np.isnan(sample)
    if not missing.any():
        return sample
    known, values = (~missing).astype(np.float64), np.where(missing, 0, sample)
    shared = known @ known.T
    squares = values**2 @ known.T
    # One shared column of ordinary distance is added, so that a match on few columns counts for less.
    distances = (squares + squares.T - 2 * values @ values.T + 1) / (shared + 0.5)
    ranking = np.argsort(distances.round(7), axis=1, kind="stable")
    filled = values.copy()
    for column in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        lacking = np.flatnonzero(missing[:, column])
        peers = min(_PEERS, len(sample) - len(lacking))
        ranked = ranking[lacking]
        nearest = ranked[~missing[ranked, column]].reshape(len(lacking), -1)[:, :peers]
        filled[lacking, column] = np.sort(sample[nearest, column], axis=1)[:, (peers - 1) // 2]
    return filled
