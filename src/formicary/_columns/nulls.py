"""Null samples drawn as cells and then encoded, so that what the encoding adds is no evidence of groups.

Times lie on a circle and places on a sphere, tags come a few to a row, and filled cells lie in lines.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import logit

from formicary._columns.encoder import Encoder
from formicary._columns.features import Column
from formicary._columns.filling import complete_donors, fill_missing
from formicary._columns.kinds.cyclic import OnCircle
from formicary._columns.kinds.position import OnSphere
from formicary._columns.kinds.tags import MultiHot
from formicary._columns.prepared import Prepared
from formicary._geometry.nulls import Draw, Sampler, null_sampler

# Among more columns, filled cells make no lines.
_FEW_COLUMNS = 6

# A block's cells, and what encodes cells like them.
Decoded = tuple[np.ndarray, Callable[[np.ndarray, np.random.Generator], np.ndarray]]


def cell_sampler(prepared: Prepared) -> Sampler:
    """Return what draws null samples, given some encoded rows of this table."""
    step, columns = 1 + len(prepared.X) // 10_000, prepared.encoder.columns
    missing = {each.name: each.is_missing(each.values[::step]) for each in prepared.features}
    X = prepared.X[::step]
    is_filled = np.column_stack([missing.get(each.name, np.zeros(len(X), bool)) for each in columns])
    return partial(_sampler, prepared.encoder, X, is_filled)


def _sampler(
    encoder: Encoder, X: np.ndarray, is_filled: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> Draw:
    widths, weights, rows = [column.width for column in encoder.columns], encoder.weights, rows.copy()
    starts = np.cumsum([0, *widths])
    for place in np.flatnonzero(is_filled.any(axis=0) & (np.array(widths) == 1)):
        rows[:, starts[place]] = _as_given(rows[:, starts[place]], X[~is_filled[:, place], starts[place]])
    cells, encoders = zip(
        *map(_decoded, encoder.columns, np.split(rows / weights, starts[1:-1], axis=1)), strict=True
    )
    draw_cells, ends = null_sampler(np.hstack(cells), rng), np.cumsum([each.shape[1] for each in cells])
    patterns = is_filled[~is_filled.all(axis=1)]

    def draw(rng: np.random.Generator) -> np.ndarray:
        drawn = np.split(draw_cells(rng), ends[:-1], axis=1)
        null = np.hstack([encode(each, rng) for encode, each in zip(encoders, drawn, strict=True)])
        if len(widths) <= _FEW_COLUMNS and patterns.any():
            null[np.repeat(rng.choice(patterns, len(null)), widths, axis=1)] = np.nan
            fill_missing(null, complete_donors(null), weights)
        return null * weights

    return draw


def _as_given(values: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Filled cells crowd the middle of a column. Spread its values, in their order, as the given ones are."""
    given = np.sort(given[(given >= values.min() - 1e-9) & (given <= values.max() + 1e-9)])
    return (
        given[values.argsort(kind="stable").argsort() * len(given) // len(values)] if len(given) else values
    )


def _decoded(column: Column, block: np.ndarray) -> Decoded:
    if isinstance(column, OnCircle):
        return _angles(block)[:, None], lambda cells, _: np.c_[np.cos(cells), np.sin(cells)] / column.spread
    if isinstance(column, OnSphere):
        points = block * column.spread + column.center
        degrees = np.degrees(np.c_[np.arcsin(points[:, 2].clip(-1, 1)).round(9), _angles(points)])
        return degrees, lambda cells, _: column.block(cells)
    if isinstance(column, MultiHot):
        return block, lambda _, rng: _dealt(block > block.max() / 2, rng) * block.max()
    return block, lambda cells, _: cells


def _angles(points: np.ndarray) -> np.ndarray:
    """Those of the first two coordinates, with the circle cut open where the rows are thinnest."""
    angles = np.arctan2(points[:, 1], points[:, 0]).round(9)
    ordered, reach = np.sort(angles), len(angles) // 20 + 1
    start = ((np.roll(ordered, -reach) - ordered) % (2 * np.pi)).argmax()
    thinnest = np.roll(ordered, -start)[: reach + 1]
    seam = thinnest[1 + (np.diff(thinnest) % (2 * np.pi)).argmax()]
    return seam + (angles - seam) % (2 * np.pi)


def _dealt(ticks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each row as many tags as it has, at random but for how common each tag is."""
    keys = logit(ticks.mean(axis=0).clip(1e-9, 1 - 1e-9)) + rng.logistic(size=ticks.shape)
    return (-keys).argsort(axis=1).argsort(axis=1) < ticks.sum(axis=1, keepdims=True)
