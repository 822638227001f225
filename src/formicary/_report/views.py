"""What a report is made from: the table, the chosen clustering, and a few coarser and finer ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from formicary._columns.features import Decision, Feature
from formicary._columns.prepared import Labelled
from formicary._columns.tallies import sample_clusters
from formicary._core.labels import Placement, rows_by_label
from formicary._explanation.clusters import ClusterDescription, describe_clusters
from formicary._explanation.contrasts import contrasts
from formicary._explanation.outliers import OutlierExplanation, explain_outliers
from formicary._explanation.profile import Profile, profile
from formicary._geometry.rows import Matrix

if TYPE_CHECKING:
    import polars as pl

# Each view costs a recut and its resampling, which is more than the rest of the report.
_MOST_OTHERS = 2
# What a table with no groups is sliced into: a split that anyone can survey, and a usual number of segments.
_SEGMENTS = [3, 5]
MOST_OUTLIERS = 200
_MOST_EXPLAINED = 2_000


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
    """One way to cut the rows into clusters."""

    placement: Placement
    descriptions: Sequence[ClusterDescription]
    profile: Profile
    ari: float | None = None

    def largest(self, count: int) -> list[ClusterDescription]:
        """The descriptions of the largest clusters, largest first."""
        return sorted(self.descriptions, key=lambda each: -each.size)[:count]

    def ranked(self, features: Sequence[Feature]) -> list[Feature]:
        """The features: first those that describe the clusters, then the rest by how much they differ."""
        if len(self.descriptions) < 2 or not features:
            return list(features)
        merit: dict[str, float] = defaultdict(float)
        for description in self.descriptions:
            for trait in description.traits:
                merit[trait.column] += trait.strength
        members = [rows for label, rows in rows_by_label(self.placement.labels).items() if label >= 0]
        contrast = contrasts(features, sample_clusters(members, len(features))).max(axis=0).mean(axis=0)
        order = np.lexsort([-contrast, [-merit[feature.name] for feature in features]])
        return [features[place] for place in order]


@dataclass(frozen=True)
class Source:
    """The `table` as read, its `features`, and the matrix X in which each counted by its weight, by name.

    With an `excerpt`, these are a sample of the rows, in which `everyone` stand for the table without bias.
    `labels_file` is where all of the rows are. The profile also has the `ignored` features.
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

    def view(
        self, placement: Placement, stability: np.ndarray | None = None, ari: float | None = None
    ) -> View:
        """Describe a cut of these rows."""
        found = describe_clusters(self.features, placement.labels, stability)
        found = self.excerpt.resized(found, placement.labels) if self.excerpt else found
        return View(placement, found, self.profile(placement.labels), ari)

    def profile(self, labels: np.ndarray, n_jobs: int | None = 1) -> Profile:
        """Measure every column in every cluster."""
        measured = profile([*self.features, *self.ignored], labels, self.everyone, n_jobs)
        return measured._replace(wording=self.wording)

    @property
    def wording(self) -> dict[str, str]:
        """What the file calls its columns in full, such as the questions of a survey."""
        return {each.name: each.label for each in self.decisions if isinstance(each, Labelled)}

    def outliers(self, view: View, among: np.ndarray | None = None) -> list[OutlierExplanation]:
        """Explain the outliers that score highest, or else those `among` these rows, with no true score."""
        labels, _, scores = view.placement
        limit = MOST_OUTLIERS
        if among is not None:
            scores, limit = np.zeros(len(labels)), min(int((labels[among] < 0).sum()), _MOST_EXPLAINED)
            scores[among] = 1
        known = None if np.isnan(scores).all() else scores
        return explain_outliers(self.features, self.X, labels, known, self.metric, limit, self.weights)

    @cached_property
    def statuses(self) -> list[str]:
        """For each decision: "used", "describes only" at a weight of 0, or "set aside"."""
        idle = {name for each in self.features if not self.weights.get(each.name) for name in each.sources}
        return [
            "set aside" if not each.used else "describes only" if each.name in idle else "used"
            for each in self.decisions
        ]

    def count_outliers(self, view: View) -> int:
        """In the whole table."""
        flagged = view.placement.labels < 0
        return round(self.excerpt.weights @ flagged) if self.excerpt else int(flagged.sum())


def other_counts(supported: Sequence[int], chosen: int) -> list[int]:
    """The other numbers of clusters to offer: the nearest on either side, or segments of a lone cluster.

    >>> other_counts([1, 2, 3, 8, 20, 40], 8), other_counts([2, 4, 6, 9], 2), other_counts([1], 1)
    ([3, 20], [4, 6], [3, 5])
    """
    coarser, finer = [k for k in supported if 1 < k < chosen][::-1], [k for k in supported if k > chosen]
    nearest = sorted([*coarser[:1], *finer[:1], *coarser[1:], *finer[1:]][:_MOST_OTHERS])
    return nearest or (_SEGMENTS if chosen == 1 else [])
