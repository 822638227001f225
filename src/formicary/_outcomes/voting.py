"""The votes from which the tree grows: each learner groups the rows by what their columns contribute.

So a segment's rows have a like outcome for like reasons. The tree still places a row by its encoded columns.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from formicary._colony import constants as c
from formicary._colony.ants import Ants
from formicary._colony.growing import Grown
from formicary._colony.tree import Tree
from formicary._colony.voters import Votes
from formicary._columns.prepared import Prepared
from formicary._columns.values import ValueReader
from formicary._core.errors import InputError
from formicary._core.labels import renumbered
from formicary._core.options import option
from formicary._core.threads import in_threads
from formicary._files.table import quoted
from formicary._geometry.kmeans import kmeans
from formicary._geometry.neighbors import NeighborIndex
from formicary._geometry.rows import centers
from formicary._outcomes.learners import Examples, Panel, fit_panel
from formicary._outcomes.reading import read_outcome

# Grows a tree anew from other votes, given its landmarks as they were encoded and an earlier model's labels.
Aim = Callable[[Grown, np.ndarray, list[np.ndarray]], Grown]

# Each learner votes at these numbers of clusters, with this say. The last two serve the finer levels.
_SAYS = {2: 1, 3: 1, 4: 1, 5: 1, 6: 1, 9: 2 / 3, 14: 3 / 7}
# The prediction's weight beside its parts. More parts the outcomes further, but in less steady slices.
_PREDICTION = 0.85


def check_method(estimator: Any) -> None:
    """Refuse a method that has no votes, or that does not see the rows as they were encoded."""
    if not isinstance(estimator, Ants) or estimator.metric == "cosine":
        raise InputError(f"{option('outcome')} needs the default method, with a metric other than cosine.")


def aim_at(prepared: Prepared, earlier: Any, seed: int, n_jobs: int | None) -> tuple[Prepared, Aim | None]:
    """Return the table with any new warning, and what casts the votes if the usual voters are not to.

    `earlier` is the predictor of a model that is followed. Its new table may have no outcome yet.
    """
    name, options = quoted(str(prepared.options.outcome)), prepared.options
    if options.outcome is None:
        return prepared, None
    try:
        outcome = read_outcome(ValueReader(prepared.table, options.reading), options, prepared.features)
    except InputError:
        if earlier is None:
            raise
        note = f"This table has no usable {name}, so its clusters follow the earlier ones, without figures."
    else:
        examples, columns = Examples.of(outcome, prepared.X.shape[1]), prepared.encoder.columns
        panel = fit_panel(prepared.X[examples.rows], [each.width for each in columns], examples, seed, n_jobs)
        if panel.predicts:
            return prepared, partial(_voted, panel, seed, n_jobs)
        made = "were made without it" if earlier is None else "follow the earlier ones"
        note = f"The columns tell no more of {name} than chance would, so the clusters {made}."
    return replace(prepared, notes=(*prepared.notes, note)), _as_before(earlier)


def _voted(
    panel: Panel, seed: int, n_jobs: int | None, grown: Grown, rows: np.ndarray, earlier: list[np.ndarray]
) -> Grown:
    """Two learners, of different halvings, also make a tree of their own, for stability and confidence."""
    count, shares = len(panel.learners), grown.tree.evidence.weights / grown.tree.evidence.total

    def cast(number: int) -> list[np.ndarray]:
        rng, parts = np.random.default_rng([seed, number]), panel.contributions(number, rows)
        # Weak columns shrink further, or they would blur the boundaries.
        shrunk = parts * (panel.strengths / panel.strengths.max())[:, None]
        points = np.c_[shrunk.reshape(len(rows), -1), _PREDICTION * parts.sum(axis=1)]
        some, weights = np.unique(rng.choice(len(rows), 4 * c.VOTING_ROWS, p=shares), return_counts=True)
        return [_grouped(points, some, weights.astype(np.float64), k, rng) for k in _SAYS]

    labels = np.column_stack([each for votes in in_threads(cast, range(count), n_jobs) for each in votes])
    pairs = np.tile(np.eye(count // 2), 2) / 2
    own = np.kron(pairs, list(_SAYS.values())) / sum(_SAYS.values())
    return _regrown(grown, Votes(labels.astype(np.uint16), np.vstack([own.mean(axis=0), own])), earlier)


def _grouped(
    points: np.ndarray, some: np.ndarray, weights: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray:
    """k-means on some of the points, and then every point's nearest centre."""
    means = centers(points[some], weights, renumbered(kmeans(points[some], weights, k, 2, rng)[0]))
    return (points @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1)


def _as_before(earlier: Any) -> Aim | None:
    """A tree with islands was not made by an outcome, so the usual voters follow it well enough."""
    if earlier is None or earlier._tree_cut()[0].tree.evidence.islands.any():
        return None
    return partial(_inherited, earlier)


def _inherited(model: Ants, grown: Grown, rows: np.ndarray, earlier: list[np.ndarray]) -> Grown:
    """Each landmark gets the votes of the earlier model's nearest."""
    locator, _, tree = model._tree_grown()
    votes, nearest = tree.evidence.votes, locator.nearest(locator.projected(rows, 1), 1).indices[:, 0]
    return _regrown(grown, Votes(votes.labels[nearest], votes.says), earlier)


def _regrown(grown: Grown, votes: Votes, earlier: list[np.ndarray]) -> Grown:
    """Let these votes alone decide: neither a gap nor the distance to a centre tells of the outcome.

    Where near rows get different votes, a row's nearest landmark is a poor guide, so a plane may err more.
    """
    old = grown.tree.evidence
    if len(old.weights) == 1:
        return grown
    nearest = NeighborIndex(old.rows, "euclidean", 1, rough=2).query(old.rows, 2).indices[:, 1]
    parted = old.weights @ (votes.labels != votes.labels[nearest]) @ votes.says[0] / old.total
    for labels in earlier:
        votes = votes.joined_by(renumbered(labels), c.LOYALTY)
    evidence = replace(
        old,
        islands=np.zeros_like(old.islands),
        beside=np.zeros((len(old.weights), len(votes.says) - 1), np.int64),
        poll=votes,
        wideness=1.0,
        plane_loss=max(c.PLANE_LOSS, float(parted)),
    )
    return grown._replace(tree=Tree.of(evidence, min(grown.tree.fewest, 2), np.inf))
