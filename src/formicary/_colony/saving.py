"""A tree and its cut as named arrays. Compiled loops trust them, so every shape and range is checked."""

import numpy as np

from formicary._colony.cut import Cut, Trust
from formicary._colony.growing import Grown
from formicary._colony.outliers import Remoteness
from formicary._colony.splitting import Evidence, Rule
from formicary._colony.tree import Level, Node, Split, Tree
from formicary._colony.voters import Votes
from formicary._geometry.locator import Locator, State, restored, whole

_MOST = 2**16


def export(grown: Grown, cut: Cut) -> State:
    """Save the levels that were scored, any more that the cut has, and then its marks."""
    tree, evidence = cut.tree, cut.tree.evidence
    levels = tree.scored(tree.horizon)
    order = tree.opened(max(len(levels), cut.level))
    steps = {node: step for step, node in enumerate(dict.fromkeys([*order, *cut.marks]))}
    splits, places, parents = [tree.split_of(node) for node in steps], {tree.roots[0]: 0}, []
    for node, split in zip(steps, splits, strict=True):
        parents.append(places[node])
        places |= dict(zip(split.sides, (places[node], len(parents)), strict=True))
    return grown.locator.export() | {
        "thresholds": grown.remoteness.thresholds,
        "remoteness": grown.remoteness.ratios,
        "weights": evidence.weights,
        "islands": np.c_[evidence.islands, evidence.beside].astype(np.uint16),
        "votes": evidence.votes.labels,
        "says": evidence.votes.says,
        "measures": np.array([evidence.wideness, evidence.least, evidence.plane_loss]),
        "counts": np.array([tree.fewest, min(tree.most, _MOST), len(order), cut.level, evidence.is_tight]),
        "parents": np.array(parents, np.int64),
        "leaves": tree.labels(tree.clusters(list(steps))).astype(np.uint16),
        "rules": np.array([split.rule for split in splits], np.int64),
        "planes": np.reshape([split.plane for split in splits], (len(splits), evidence.width)),
        "priorities": np.array([split.priority for split in splits]),
        "levels": np.array(levels),
        "marks": np.array([steps[node] for node in cut.marks], np.int64),
        "stability": np.nan_to_num(cut.trust.stability, nan=-1),
        "ballots": cut.trust.ballots,
    }


def restore(state: State, metric: str, n_columns: int) -> tuple[Grown, Cut]:
    locator = Locator.restore(state, metric, n_columns)
    rows = locator.landmarks.rows
    n, n_votes = rows.shape[0], state["says"].shape[-1]
    fewest, most, n_ordered, level, is_tight = whole(state, "counts", (5,), _MOST).tolist()
    says = restored(state, "says", (max(len(state["says"]), 2), n_votes), 0, 1)
    islands = whole(state, "islands", (n, len(says)), n)
    votes = Votes(whole(state, "votes", (n, n_votes), _MOST - 1, np.uint16), says)
    weights, measures = restored(state, "weights", (n,), 5e-324), restored(state, "measures", (3,), 0)
    evidence = Evidence(
        rows,
        locator.unit,
        weights,
        islands[:, 0],
        islands[:, 1:],
        votes,
        measures[0],
        measures[1],
        bool(is_tight),
        measures[2],
    )
    root, splits = _splits(state, n, evidence.width)
    levels = restored(state, "levels", (np.clip(len(state["levels"]), 1, n_ordered + 1), 2))
    nodes = list(splits)
    tree = Tree(
        evidence, [root], fewest, most, True, {**splits}, nodes[:n_ordered], [Level(*each) for each in levels]
    )
    marks = tuple(nodes[step] for step in whole(state, "marks", (state["marks"].size,), len(nodes) - 1))
    k = level + len(marks)
    if not 0 < level <= n_ordered + 1 <= len(nodes) + 1:
        raise ValueError("The level is out of range.")
    stability = restored(state, "stability", (k,), -1, 1)
    ballots = whole(state, "ballots", (n, state["ballots"].shape[-1]), k - 1, np.uint16)
    remoteness = Remoteness(
        restored(state, "thresholds", (n,), 1e-300), restored(state, "remoteness", (n,), 0, 1e100)
    )
    cut = Cut(tree, level, marks, Trust(np.where(stability < 0, np.nan, stability), ballots))
    if len(set(cut.opened)) < len(cut.opened):
        raise ValueError("A mark is out of range.")
    return Grown(locator, remoteness, tree), cut


def _splits(state: State, n_landmarks: int, width: int) -> tuple[Node, dict[Node, Split]]:
    """Undo the splits from the last, which gives each node its rows. Return the root, and them in order."""
    count = state["parents"].size
    parents, leaves = whole(state, "parents", (count,), count), whole(state, "leaves", (n_landmarks,), count)
    if (parents > np.arange(count)).any() or not (sizes := np.bincount(leaves, minlength=count + 1)).all():
        raise ValueError("A node of the tree is out of range.")
    rules, priorities = whole(state, "rules", (count,), max(Rule)), restored(state, "priorities", (count,))
    planes, splits = restored(state, "planes", (count, width)), {}
    if not width and (rules == Rule.PLANE).any():
        raise ValueError("A rule is out of range.")
    nodes = [Node(rows) for rows in np.split(np.argsort(leaves, kind="stable"), np.cumsum(sizes)[:-1])]
    for step in reversed(range(count)):
        sides = nodes[parents[step]], nodes.pop()
        nodes[parents[step]] = node = Node(np.sort(np.r_[sides[0].rows, sides[1].rows], kind="stable"))
        splits[node] = Split(sides, Rule(rules[step]), planes[step], float(priorities[step]))
    return nodes[0], dict(reversed(splits.items()))
