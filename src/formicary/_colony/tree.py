"""The tree over the landmarks, and its levels. It grows as far as it is read, and always in the same way."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from formicary._colony import constants as c
from formicary._colony.splitting import Evidence, Rule, halve
from formicary._core.labels import rows_by_label
from formicary._core.threads import one_blas_thread


@dataclass(eq=False)
class Node:
    """Some landmarks, by their positions in ascending order."""

    rows: np.ndarray


class Split(NamedTuple):
    """A node's two sides, the heavier first. The other members are as in `Halves`."""

    sides: tuple[Node, Node]
    rule: Rule
    plane: np.ndarray
    priority: float


class Level(NamedTuple):
    """A level's `score` is its mean adjusted Rand index with the votes, less the price of its clusters.

    `pairs` is the share of all pairs of rows that lie in one cluster.
    """

    score: float
    pairs: float


@dataclass(eq=False)
class Tree:
    """The level of k clusters is what is left when the first k - 1 nodes of `order` are split.

    The table supports from `fewest` to `most` clusters: its islands must stay apart, and a plain cloud whole.
    """

    evidence: Evidence
    roots: list[Node]
    fewest: int = 1
    most: float = np.inf
    is_smooth: bool = True
    splits: dict[Node, Split | None] = field(default_factory=dict)
    order: list[Node] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    _resampled: dict[bool, list["Tree"]] = field(default_factory=dict)

    @classmethod
    def of(cls, evidence: Evidence, fewest: int, most: float) -> "Tree":
        return cls(evidence, [Node(np.arange(len(evidence.weights)))], fewest, most)

    def weight(self, node: Node) -> float:
        return float(self.evidence.weights[node.rows].sum())

    def split(self, node: Node) -> Split | None:
        """Return how a node splits, or None if it cannot."""
        if node in self.splits:
            return self.splits[node]
        with one_blas_thread():  # Rounding must not depend on when the tree grows.
            halves = halve(self.evidence, node.rows, self.is_smooth)
        if halves is None:
            return self.splits.setdefault(node, None)
        second, rule, plane, priority = halves
        if 2 * self.evidence.weights[node.rows] @ second > self.weight(node):
            second, plane = ~second, -plane
        sides = Node(node.rows[~second]), Node(node.rows[second])
        return self.splits.setdefault(node, Split(sides, rule, plane, priority))

    def split_of(self, node: Node) -> Split:
        """That of a node which is known to split."""
        split = self.split(node)
        assert split is not None
        return split

    def clusters(self, opened: list[Node]) -> list[Node]:
        """The nodes left when these are split in turn. A first side takes its parent's place in the list."""
        nodes = list(self.roots)
        places = {node: place for place, node in enumerate(nodes)}
        for node in opened:
            first, second = self.split_of(node).sides
            places[first], places[second] = places[node], len(nodes)
            nodes[places[node]] = first
            nodes.append(second)
        return nodes

    def labels(self, nodes: list[Node]) -> np.ndarray:
        """Each landmark's place among nodes that cover them all."""
        labels = np.zeros(len(self.evidence.weights), np.int64)
        for place, node in enumerate(nodes):
            labels[node.rows] = place
        return labels

    def opened(self, k: int) -> list[Node]:
        """The nodes that are split at the level of k clusters, in their order; fewer if there is none."""
        order, wanted = list(self.order), k - len(self.roots)
        if len(order) < wanted:
            self.order = order = order + self.next_splits(self.clusters(order), wanted - len(order))
        return order[: max(wanted, 0)]

    def next_splits(self, nodes: list[Node], count: int) -> list[Node]:
        """Split up to `count` times among these nodes and their parts, each time where it is most due."""
        nodes, chosen = list(nodes), list[Node]()
        offers = np.full((2, len(nodes) + count), -np.inf)
        total, changed = sum(map(self.weight, nodes)), list(range(len(nodes)))
        while len(chosen) < count:
            for place in changed:
                split = self.split(nodes[place])
                offers[:, place] = (split.priority, self.weight(split.sides[1])) if split else -np.inf
            is_scrap = (offers[1] < c.SCRAP * total / (len(nodes) + 1)) & (offers[0] < 1)
            if (due := offers[0] - 2 * is_scrap)[place := int(due.argmax())] == -np.inf:
                break
            chosen.append(nodes[place])
            nodes[place], second = self.split_of(nodes[place]).sides
            nodes.append(second)
            changed = [place, len(nodes) - 1]
        return chosen

    def scored(self, most: int) -> list[Level]:
        """The levels from 1 cluster to `most`, as far as there are any."""
        if len(self.levels) >= most:
            return self.levels[:most]
        votes, shares = self.evidence.votes, self.evidence.weights / self.evidence.total

        def joined(node: Node) -> np.ndarray:
            return votes.together(node.rows, shares[node.rows])

        # One vote with most of the say, such as a clear survey's, has weighed the number of clusters itself.
        (root,), unit_price = self.roots, c.PRICE * (1 - votes.says[0].max())
        inside, sizes = {root: joined(root)}, {root: 1.0}
        voted, both, pairs, levels = inside[root], inside[root], 1.0, [Level(0.0, 1.0)]
        for node in self.opened(most):
            both, pairs = both - inside.pop(node), pairs - sizes.pop(node) ** 2
            for side in self.split_of(node).sides:
                inside[side], sizes[side] = joined(side), shares[side.rows].sum()
                both, pairs = both + inside[side], pairs + sizes[side] ** 2
            indices = (both - pairs * voted) / np.maximum((pairs + voted) / 2 - pairs * voted, 1e-12)
            agreement = float(indices @ votes.says[0])
            # Each cluster has a price. A wide table may well have many, if they make the largest smaller.
            price = unit_price * np.log(
                len(sizes) * max(sizes.values()) ** (c.REBATE * self.evidence.wideness)
            )
            levels.append(Level(agreement - price, pairs))
        self.levels = self.levels + levels[len(self.levels) :]
        return levels

    def best(self, low: int, high: int) -> int:
        """The number of clusters of the highest score in a range, among any that the table supports."""
        levels = self.scored(high)
        allowed = range(min(low, len(levels)), len(levels) + 1)
        return max(allowed, key=lambda k: (self.fewest <= k <= self.most, levels[k - 1].score))

    @cached_property
    def horizon(self) -> int:
        """The most clusters that are scored: somewhat more than there are in most of the vote."""
        votes = self.evidence.votes
        usual = np.quantile(votes.labels.max(axis=0), 0.5, weights=votes.says[0], method="inverted_cdf")
        return max(int(1.3 * usual), self.fewest) + 4

    @cached_property
    def free(self) -> int:
        """The number of clusters, if none is asked for."""
        return self.best(1, self.horizon) if self.most > self.fewest else self.fewest

    @property
    def views(self) -> list[int]:
        """The free level and the two next best, leaving out any that hardly differs from a better one."""
        levels, chosen = self.scored(self.horizon), [self.free]
        for k in (
            sorted(range(2, len(levels) + 1), key=lambda k: (k > self.most, -levels[k - 1].score))
            if self.free > 1
            else ()
        ):
            ratios = np.array([levels[k - 1].pairs / levels[other - 1].pairs for other in chosen])
            if len(chosen) < 3 and (np.abs(np.log(ratios)) > 0.1).all():
                chosen.append(k)
        return sorted(chosen)

    def resampled(self, k: int) -> list["Tree"]:
        """The tree of each resample's own voters. Once all islands are apart, they are its roots."""
        evidence = self.evidence
        if (are_apart := bool(k > evidence.islands.max())) not in self._resampled:
            trees = []
            for number, islands in enumerate(evidence.beside.T):
                roots = [Node(rows) for rows in rows_by_label(islands * are_apart).values()]
                own = replace(evidence, poll=partial(evidence.votes_of_resample, number), islands=islands)
                trees.append(Tree(own, roots, is_smooth=False))
            self._resampled[are_apart] = trees
        return self._resampled[are_apart]
