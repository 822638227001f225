"""From features to an `Encoder`: scales, weights and donors, whatever the rows' order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from formicary._columns.encoder import Encoder, unweighted
from formicary._columns.features import Column, Feature
from formicary._columns.filling import complete_donors
from formicary._columns.scaling import in_one_unit
from formicary._columns.weights import Pilot, is_piled, unrelated
from formicary._core.hashing import splitmix64
from formicary._core.threads import blocks

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 2_000_000
# Among this many stepped columns none can cut the rows into layers alone.
_MANY_STEPPED = 30
_CACHED_ROWS = 2**14


def learn_encoder(
    features: Sequence[Feature], scale: bool | None, weights: Mapping[str, float], pilot: Pilot | None
) -> Encoder:
    """Learn how to encode the columns. `weights` overrides the learnt weight of the columns that it names.

    `scale` is True to standardise each number, False for none, and None to let measurements share a scale.
    """
    columns = [each.learn(scale is not False) for each in features]
    values = [each.values for each in features]
    order, rows = _fixed_order(columns, values)
    columns, values = [columns[p] for p in order], [values[p][rows] for p in order]
    is_stepped = np.array(
        [features[p].is_discrete(features[p].values[rows], scale is not False) for p in order]
    )
    if scale is None:
        measured = [
            p
            for p, column in enumerate(columns)
            if column.scale.low is not None and (not is_stepped[p] or is_piled(values[p]))
        ]
        for position, shared in zip(measured, in_one_unit([columns[p].scale for p in measured]), strict=True):
            columns[position] = replace(columns[position], scale=shared)

    sample = complete_donors(unweighted(columns, values))
    parts = np.split(sample, np.cumsum([column.width for column in columns])[:-1], axis=1)
    learnt = ~unrelated(parts, is_stepped & (is_stepped.sum() <= _MANY_STEPPED), pilot)
    columns = [replace(c, weight=float(weights.get(c.name, w))) for c, w in zip(columns, learnt, strict=True)]
    kept = [position for position, column in enumerate(columns) if column.weight > 0]
    donors = np.hstack([parts[position] for position in kept] or [sample[:, :0]])
    return Encoder(tuple(columns[position] for position in kept), donors)


def _fixed_order(columns: Sequence[Column], values: Sequence[np.ndarray]) -> tuple[list[int], np.ndarray]:
    """Order the columns, and pick a sample of distinct rows, by a hash of the scaled values alone."""
    keys, hashes = [], np.zeros(len(values[0]), dtype=np.uint64)
    cells, parts = np.empty_like(hashes), blocks(len(hashes), _CACHED_ROWS)
    for column, each in zip(columns, values, strict=True):
        for part in parts:
            cells[part] = splitmix64((column.fingerprints(each[part]).round(6) + 0.0).view(np.uint64))
        keys.append(cells.sum())
        for part in parts:
            hashes[part] += splitmix64(cells[part] ^ keys[-1])
    size = int(np.clip(_SAMPLE_CELLS // sum(column.width for column in columns), 50, _SAMPLE_ROWS))
    order = sorted(range(len(columns)), key=lambda p: (keys[p], columns[p].name.casefold()))
    return order, lowest_distinct(hashes, size)


def lowest_distinct(hashes: np.ndarray, count: int) -> np.ndarray:
    """Return a row for each of the `count` lowest hashes. They are even, so few need to be sorted."""
    share = 2 * count / len(hashes)
    while True:
        rows = np.flatnonzero(hashes <= np.uint64(min(int(share * 2**64), 2**64 - 1)))
        firsts = np.unique(hashes[rows], return_index=True)[1]
        if len(firsts) >= count or share >= 1:
            return rows[firsts[:count]]
        share *= 8
