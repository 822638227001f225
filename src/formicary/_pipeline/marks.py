"""Edits of a model that has a tree. They read its landmarks alone, so a saved model and a result agree."""

from dataclasses import replace
from typing import Any

import numpy as np

from formicary._core.labels import OfTree, numbered_by_size
from formicary._pipeline.edits import Edits, Split
from formicary._pipeline.following import matches, renumbered_like


def follows_tree(predictor: Any, edits: Edits) -> bool:
    """Whether every cluster is made of the tree's nodes. A split of an older model, carried over, is not."""
    return isinstance(predictor, OfTree) and not any(isinstance(step, Split) for step in edits.steps)


def recut(predictor: OfTree, edits: Edits, n_clusters: Any) -> tuple[OfTree, Edits]:
    """Take another level. That undoes merges and splits, and a cluster that persists keeps its number."""
    other, before = predictor.recut(n_clusters), landmark_numbers(predictor, edits)
    cut = other._tree_cut()[0]
    after = numbered_by_size(cut.labels, weights := cut.tree.evidence.weights)
    edits = renumbered_like(edits, matches(before, after, weights), after.max() + 1, _next(predictor, edits))
    return other, _numbering(other, edits, edits.unsplit_numbers(after.max() + 1)[after])


def split(predictor: OfTree, edits: Edits, cluster: int, into: int) -> tuple[OfTree, Edits]:
    """Make up to `into` parts of a cluster. The largest keeps its number."""
    cut, numbers = predictor._tree_cut()[0], landmark_numbers(predictor, edits)
    cut, parts = cut.split(chosen := numbers == cluster, into)
    parts = numbered_by_size(parts, cut.tree.evidence.weights[chosen])
    numbers[chosen] = np.where(parts == 0, cluster, _next(predictor, edits) + parts - 1)
    return (other := predictor._at_cut(cut)), _numbering(other, edits, numbers)


def merged(predictor: OfTree, edits: Edits) -> tuple[OfTree, Edits]:
    """Where a merge has undone a split, forget both."""
    cut, numbers = predictor._tree_cut()[0], landmark_numbers(predictor, edits)
    other = predictor if (fewer := cut.unsplit(numbers)) is cut else predictor._at_cut(fewer)
    return other, _numbering(other, edits, numbers)


def landmark_numbers(predictor: OfTree, edits: Edits) -> np.ndarray:
    """The number of each landmark's cluster, as the user knows it."""
    labels = predictor._tree_cut()[1]
    return edits.unsplit_numbers(labels.max() + 1)[labels]


def _next(predictor: OfTree, edits: Edits) -> int:
    return edits.next_number(len(predictor._tree_cut()[0].clusters))


def _numbering(predictor: OfTree, edits: Edits, numbers: np.ndarray) -> Edits:
    """The edits under which the landmarks have these numbers."""
    labels, firsts = np.unique(predictor._tree_cut()[1], return_index=True)
    return replace(edits, steps=(dict(zip(labels.tolist(), numbers[firsts].tolist(), strict=True)),))
