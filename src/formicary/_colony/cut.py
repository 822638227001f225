"""One answer, read off the tree: its clusters, and how far to trust them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, takewhile
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from formicary._colony.tree import Node, Tree
from formicary._core.labels import STEADY, Verdict, rows_by_cluster
from formicary._geometry.kmeans import silhouette


class Trust(NamedTuple):
    """Each cluster's `stability`, and in `ballots` each landmark's cluster in each resample's own tree."""

    stability: np.ndarray
    ballots: np.ndarray


@dataclass(frozen=True, eq=False)
class Cut:
    """The tree's `level`, in which the user has also split the `marks`. A model file holds its trust."""

    tree: Tree
    level: int
    marks: tuple[Node, ...] = ()
    saved_trust: Trust | None = None

    @cached_property
    def opened(self) -> list[Node]:
        return [*self.tree.opened(self.level), *self.marks]

    @cached_property
    def clusters(self) -> list[Node]:
        """In the order of their first landmarks."""
        islands = self.tree.evidence.islands
        if self.level == islands.max() + 1 and not self.marks:  # The order of their splits is not needed.
            nodes = [Node(rows) for rows in rows_by_cluster(islands)]
        else:
            nodes = self.tree.clusters(self.opened)
        return sorted(nodes, key=lambda node: node.rows[0])

    @cached_property
    def has_gaps(self) -> bool:
        """Whether a real gap lies between any two clusters. So it does until an island is split."""
        islands = self.tree.evidence.islands
        return len(np.unique(islands * len(self.clusters) + self.labels)) == islands.max() + 1

    @cached_property
    def labels(self) -> np.ndarray:
        """Each landmark's place among the clusters."""
        return self.tree.labels(self.clusters)

    @cached_property
    def shares(self) -> np.ndarray:
        return np.bincount(self.labels, self.tree.evidence.weights) / self.tree.evidence.total

    def split(self, chosen: np.ndarray, into: int) -> tuple["Cut", np.ndarray]:
        """Follow the tree through the chosen landmarks, which are whole clusters, to as many as `into` parts.

        Returns a cut that has those parts, and each chosen landmark's. Clusters that were merged part first.
        """
        nodes = [node for node in self.tree.clusters(self.opened) if chosen[node.rows[0]]]
        marks = self.tree.next_splits(nodes, max(into - len(nodes), 0))
        cut, parts = replace(self, marks=(*self.marks, *marks), saved_trust=None), np.zeros_like(self.labels)
        for node in cut.opened:
            first, second = self.tree.split_of(node).sides
            if parts.max() + 1 < into and chosen[first.rows].any() and chosen[second.rows].any():
                parts[second.rows] = parts.max() + 1
        return cut, parts[chosen]

    def unsplit(self, groups: np.ndarray) -> "Cut":
        """Take away the marks whose sides are in one of these groups of the landmarks again."""
        marks = tuple(node for node in self.marks if np.ptp(groups[node.rows]))
        return self if marks == self.marks else replace(self, marks=marks, saved_trust=None)

    def split_as(self, coarse: np.ndarray, fine: np.ndarray) -> "Cut":
        """Repeat an earlier model's marks, given the landmarks' labels before and after them."""
        cut = self
        for label in np.unique(coarse[coarse >= 0]):
            rows = coarse == label
            heir, n_parts = np.bincount(cut.labels[rows]).argmax(), len(np.unique(fine[rows]))
            cut, _ = cut.split(cut.labels == heir, n_parts)
        return cut

    @property
    def verdict(self) -> Verdict:
        """Separate clusters have real gaps between them all, and four fifths of their rows are steady."""
        if self.tree.fewest == 1:
            return "none"
        if len(self.shares) == 1:  # A least size may leave the tree no other level.
            return Cut(self.tree, self.tree.free).verdict if self.tree.free > 1 else "overlapping"
        is_separate = self.has_gaps and self.shares @ (self.trust.stability >= STEADY) >= 0.8
        return "separate" if is_separate else "overlapping"

    @cached_property
    def trust(self) -> Trust:
        """Stability is a cluster's best Jaccard overlap with a node of a resample's tree (Hennig, 2007)."""
        if self.saved_trust is not None:
            return self.saved_trust
        if len(self.shares) == 1:
            return Trust(np.full(1, np.nan), self.labels[:, None].astype(np.uint16))
        level = self.tree.clusters(self.tree.opened(self.level)) if self.marks else self.clusters
        stability, ballots = [], []
        for other in self.tree.resampled(self.level):
            opened = other.opened(self.level)
            found = dict(self._matched(level, other, other.clusters(opened)))
            ballots.append(np.array(list(found.values()))[other.labels(list(found))])
            nodes = [*opened, *other.clusters(opened), *found]
            common = np.array([self._common(node) for node in nodes])
            best = self._overlaps(common)
            # A resample may make the same splits in another order, so the next ones count too. But no part of
            # a node overlaps a cluster by more than the node's share of it, which spares most of them.
            may_gain = (common / self.shares > best + 1e-9).any(axis=1) & bool(opened)
            splits = filter(None, map(other.split, compress(nodes, may_gain)))
            parts = [self._common(side) for split in splits for side in split.sides]
            stability.append(self._overlaps(np.array([*common, *parts])))
        return Trust(np.mean(stability, axis=0), np.ascontiguousarray(np.transpose(ballots), np.uint16))

    def compared(self, counts: Sequence[int]) -> list[dict[str, Any]]:
        """How these levels of the tree fare, as far as it has them."""
        tree, found = self.tree, []
        levels = tree.scored(max(counts))
        for k in takewhile(lambda k: k <= len(levels), counts):
            cut = Cut(tree, k)
            found.append({
                "n_clusters": k,
                "chosen": k == self.level,
                "supported": bool(tree.fewest <= k <= tree.most),
                "score": float(levels[k - 1].score),
                "silhouette": silhouette(tree.evidence.points, tree.evidence.weights, cut.labels),
                "stability": float(np.nan_to_num(cut.shares @ cut.trust.stability)),
                "smallest": float(cut.shares.min()),
            })  # fmt: skip
        return found

    def _common(self, node: Node) -> np.ndarray:
        """The share of the table that is both in the node and in each cluster."""
        weights, total = self.tree.evidence.weights, self.tree.evidence.total
        return np.bincount(self.labels[node.rows], weights[node.rows], len(self.shares)) / total

    def _overlaps(self, common: np.ndarray) -> np.ndarray:
        """Each cluster's best Jaccard index with any of some nodes, given what they have in `_common`."""
        either = self.shares + common.sum(axis=1, keepdims=True) - common
        return np.minimum(common / either, 1).max(axis=0)

    def _matched(self, ours: list[Node], other: Tree, theirs: list[Node]) -> Iterator[tuple[Node, int]]:
        """Pair another tree's nodes with ours, so that most rows agree, and split them where ours are."""
        rows, common = np.concatenate([node.rows for node in ours]), np.zeros((len(theirs) + 1, len(ours)))
        places = np.full(len(self.labels), -1)
        for place, node in enumerate(theirs):
            places[node.rows] = place
        np.add.at(common, (places[rows], self.tree.labels(ours)[rows]), self.tree.evidence.weights[rows])
        pairs = dict(zip(*linear_sum_assignment(common[:-1], maximize=True), strict=True))
        for place, node in enumerate(theirs):
            own = ours[pairs.get(place, common[place].argmax())]
            if own in self.marks and (split := other.split(node)):
                yield from self._matched(list(self.tree.split_of(own).sides), other, list(split.sides))
            else:
                yield node, int(np.bincount(self.labels[own.rows]).argmax())
