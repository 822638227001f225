"""Which columns count.

Every column has weight 1, but for one case. A column that moves in steps (a category, a boolean, a date, a
rating, an amount that is often zero) cuts every group into layers. If no other column bears it out, that is
all it does, so it gets weight 0.
"""

from collections.abc import Callable, Sequence

import numpy as np

from formicary._core.progress import stage

# A number moves in steps if it has no more values than a rating from 0 to 10, or one holds this share.
FEW_VALUES, PILE = 11, 1 / 6
# The share of its variance that a column must have in common with the others, taken together.
_RELATED = 0.1
# If one column tells this much of another, they are one fact: a country and its code, or a wave and its date.
_SAME_FACT = 0.97
# Of a block as wide as an embedding, the leading directions show whether it is related.
_DIRECTIONS = 30

# Numbers some rows from 0, by the groups with gaps between them.
Pilot = Callable[[np.ndarray], np.ndarray]


def unrelated(blocks: Sequence[np.ndarray], is_stepped: np.ndarray, pilot: Pilot | None) -> np.ndarray:
    """Mark the stepped columns that no other bears out, given each column's block of the sampled rows."""
    if not is_stepped.any():
        return is_stepped
    marked = is_stepped & (_shared_variance(blocks, is_stepped) < _RELATED)
    is_coarse = is_stepped & [not is_piled(block[:, 0]) for block in blocks]
    measured = [blocks[place] for place in np.flatnonzero(~is_stepped).tolist()]
    if is_coarse.any() and (groups := _separate_groups(measured, pilot)) is not None:
        # The measurements tell those groups already. What counts is what the steps agree on inside them.
        members, coarse = np.eye(groups.max() + 1)[groups], np.flatnonzero(is_coarse).tolist()
        inside = [
            blocks[p] - members @ (members.T @ blocks[p] / members.sum(axis=0)[:, None]) for p in coarse
        ]
        marked[coarse] = _shared_variance(inside, np.ones(len(inside), bool)) < _RELATED
    return marked & ~marked.all()


def is_piled(values: np.ndarray) -> bool:
    """Whether it is a measurement of many values, which moves in steps only in that one of them is common."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return bool(len(counts) > FEW_VALUES and counts.max() > PILE * counts.sum())


def _separate_groups(measured: Sequence[np.ndarray], pilot: Pilot | None) -> np.ndarray | None:
    if not measured or pilot is None:
        return None
    with stage("Weighing the columns"):
        groups = pilot(np.hstack(measured))
    return groups if groups.any() else None


def _shared_variance(blocks: Sequence[np.ndarray], is_stepped: np.ndarray) -> np.ndarray:
    """For each block, the sum of what it shares with each of the others, beyond chance."""
    bases = []
    for block in blocks:
        directions, sizes, _ = np.linalg.svd(block - block.mean(axis=0), full_matrices=False)
        bases.append(
            directions[:, : np.clip((sizes > 1e-6 * sizes[0]).sum(), 1, _DIRECTIONS)] * (sizes[0] > 1e-9)
        )
    ranks = np.array([basis.shape[1] for basis in bases])
    starts, together = np.cumsum(ranks) - ranks, np.hstack(bases).astype(np.float32)
    overlap = np.add.reduceat(np.add.reduceat((together.T @ together) ** 2, starts), starts, axis=1)
    # Times the rows, the overlap of unrelated columns is chi-squared, with a long tail if that is narrow.
    degrees = np.outer(ranks, ranks)
    tries = np.log(10 * len(blocks))
    is_real = len(together) * overlap > degrees + 2 * np.sqrt(degrees * tries) + tries
    # Cramér's V squared, which for two single columns is r squared.
    shared = is_real * (overlap - degrees / len(together)) / np.minimum.outer(ranks, ranks)
    np.fill_diagonal(shared, 0)
    is_same = (overlap > _SAME_FACT * np.minimum.outer(ranks, ranks)) & is_stepped & (shared > 0)
    shared[is_same & (is_same.sum(axis=1, keepdims=True) == 1)] = 0
    return shared.sum(axis=1)
