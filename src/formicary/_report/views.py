"""What a report is made from: the table, and a view of it for each way to cut its rows into clusters."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from formicary._columns.features import Decision, Feature
from formicary._columns.prepared import Labelled
from formicary._columns.tallies import sample_clusters
from formicary._core.labels import UNSTEADY, rows_by_label
from formicary._explanation.clusters import ClusterDescription
from formicary._explanation.contrasts import contrasts
from formicary._explanation.profile import Profile
from formicary._geometry.rows import Matrix
from formicary._outcomes.rates import HeldOut

if TYPE_CHECKING:
    import polars as pl


class Excerpt(NamedTuple):
    """A sample of a large table: each row's position in it, how many rows it stands for, and a note."""

    rows: np.ndarray
    weights: np.ndarray
    note: str

    def resized(
        self, descriptions: Sequence[ClusterDescription], labels: np.ndarray
    ) -> list[ClusterDescription]:
        """Give each cluster the size that its rows stand for."""
        sizes = np.bincount(labels + 1, self.weights).round().astype(np.int64)[1:].tolist()
        total = round(self.weights.sum())
        return [
            replace(each, size=sizes[each.cluster], share=sizes[each.cluster] / total)
            for each in descriptions
        ]


@dataclass(frozen=True, eq=False)
class View:
    """One way to cut the rows into clusters. The `features` and `labels` are those that it is described by.

    They are of all the source's rows, or else of these `rows`.
    """

    features: Sequence[Feature]
    labels: np.ndarray
    descriptions: Sequence[ClusterDescription]
    profile: Profile
    verdict: str | None = None
    ari: float | None = None
    rows: np.ndarray | None = None

    def largest(self, count: int) -> list[ClusterDescription]:
        """The descriptions of the largest clusters, largest first."""
        return sorted(self.descriptions, key=lambda each: -each.size)[:count]

    @property
    def unsteady(self) -> list[ClusterDescription]:
        return [
            each for each in self.descriptions if each.stability is not None and each.stability < UNSTEADY
        ]

    @cached_property
    def ranking(self) -> list[int]:
        """The features' places: first those that describe the clusters, then the rest by how they differ."""
        features = self.features
        if len(self.descriptions) < 2 or not features:
            return list(range(len(features)))
        merit: dict[str, float] = defaultdict(float)
        for description in self.descriptions:
            for trait in description.traits:
                merit[trait.column] += trait.strength
        members = [rows for label, rows in rows_by_label(self.labels).items() if label >= 0]
        contrast = contrasts(features, sample_clusters(members, len(features))).max(axis=0).mean(axis=0)
        return list(np.lexsort([-contrast, [-merit[feature.name] for feature in features]]))


class About(NamedTuple):
    """A run's roll-up, weights and moves, as in its JSON, and the names that the moves start from."""

    rollup: Mapping[str, Any] | None = None
    row_weight: Mapping[str, Any] | None = None
    moves: Mapping[str, Any] | None = None
    earlier_names: Mapping[int, str] = {}


@dataclass(frozen=True)
class Source:
    """The `table` as read, its `features`, and the matrix X in which each counted by its weight, by name.

    With an `excerpt`, these are a sample of the rows, in which `everyone` stand for the table without bias.
    `labels_file` is where all of the rows are. The profile also has the `ignored` features. Any
    `row_weights` count in it, and in the shares.
    """

    table: "pl.DataFrame"
    features: Sequence[Feature]
    decisions: Sequence[Decision]
    X: Matrix
    weights: Mapping[str, float]
    metric: str = "euclidean"
    excerpt: Excerpt | None = None
    everyone: np.ndarray | None = None
    ignored: Sequence[Feature] = ()
    labels_file: str = "labels.csv"
    row_weights: np.ndarray | None = None
    held_out: HeldOut | None = None

    @property
    def wording(self) -> dict[str, str]:
        """What the file calls its columns in full, such as the questions of a survey."""
        return {each.name: each.label for each in self.decisions if isinstance(each, Labelled)}

    @cached_property
    def statuses(self) -> list[str]:
        """For each decision: "used", "describes only" at a weight of 0, or "set aside"."""
        idle = {name for each in self.features if not self.weights.get(each.name) for name in each.sources}
        return [
            "set aside" if not each.used else "describes only" if each.name in idle else "used"
            for each in self.decisions
        ]
