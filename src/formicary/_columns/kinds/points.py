"""What the kinds share whose values are points in a space of several dimensions, with NaN where missing."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from formicary._columns.features import Column, Feature
from formicary._columns.tallies import Sample
from formicary._core.threads import blocks

_MEASURED_ROWS, _CONTRASTED_ROWS = 2_000, 5_000
# A point this many times as far out as 95% of the points is a slip, and must not shrink the rest.
_WILD = 3


class Points(Feature):
    """It describes clusters by distances. A kind supplies the words."""

    @staticmethod
    def points(values: np.ndarray) -> np.ndarray:
        """The coordinates of the values, along the last axis."""
        return values

    @staticmethod
    def is_missing(values: np.ndarray) -> np.ndarray:
        return np.isnan(values[..., 0])

    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        return False

    def present(self, rows: np.ndarray, limit: int = _MEASURED_ROWS) -> np.ndarray:
        """The points of up to `limit` of these rows, spread over those that have one."""
        rows = rows[~self.is_missing(self.values[:, :1][rows])]
        return self.points(self.values[rows[:: len(rows) // limit + 1]]).astype(np.float64)

    def contrast(self, sample: Sample) -> np.ndarray:
        """The best set is sought among the balls around the cluster's centre."""
        step = len(sample.rows) // _CONTRASTED_ROWS + 1
        points = self.points(self.values[sample.rows[::step]])
        found = np.zeros(sample.n_clusters)
        for place, rows in enumerate(sample.split()):
            if len(own := self.present(rows)):
                inside, outside = (distances(each, own.mean(axis=0)) for each in (own, points))
                others = np.sort(outside[(sample.clusters[::step] != place) & ~np.isnan(outside)])
                within = np.searchsorted(others, np.sort(inside), "right") / max(len(others), 1)
                found[place] = (np.arange(1, len(own) + 1) / len(own) - within).max()
        return found

    def resembles(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        center = self.points(own).mean(axis=0)
        return distances(self.points(values), center) <= np.quantile(distances(self.points(own), center), 0.8)

    def atypicality(self, sample: Sample) -> np.ndarray:
        """The share of its cluster that is nearer to the centre."""
        radii = np.concatenate([self._radii(rows) for rows in sample.split()])
        below, _, present = sample.ranks(radii.round(9), np.isnan(radii))
        return below / present

    def _radii(self, rows: np.ndarray) -> np.ndarray:
        if not len(own := self.present(rows)):
            return np.full(len(rows), np.nan)
        return distances(self.points(self.values[rows]), own.mean(axis=0))


@dataclass(frozen=True)
class Cloud(Column):
    """A column of numbers for each coordinate. All are divided by one `spread`, which keeps the geometry.

    The spread gives them a variance of 1 together, so that they count as one column does.
    """

    center: tuple[float, ...] = ()
    spread: float = 1.0

    @property
    def width(self) -> int:
        return len(self.center)

    @abstractmethod
    def points(self, values: np.ndarray) -> np.ndarray:
        """The coordinates of the values, in shape (rows, width)."""

    def block(self, values: np.ndarray) -> np.ndarray:
        return np.divide(self.points(values), self.spread, dtype=np.float64)

    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(_shadows(self.points(values)) / self.spread, nan=np.pi)

    def gauge(self, values: np.ndarray) -> np.ndarray:
        return distances(self.points(values), np.array(self.center)) / self.spread

    def exceeding(self, edge: float) -> str:
        return f"lie over {edge:.3g} standard deviations from the fit's centre"

    def remarks(self, shares_scale: bool) -> list[str]:
        return ["counts as one column" if self.weight == 1 else f"weight {self.weight:.2g}"]

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"center": list(self.center), "spread": self.spread}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], feature: type[Feature], is_sound: bool, **own: Any) -> Self:
        center, spread = tuple(saved["center"]), saved["spread"]
        is_sound = is_sound and len(center) > 0 and all(map(math.isfinite, center)) and 0 < spread < math.inf
        return super().from_json(saved, feature, is_sound, center=center, spread=spread, **own)


def measured(points: np.ndarray) -> dict[str, Any]:
    """The `center` and `spread` of a `Cloud`, from a sample of the points that ignores their order.

    >>> measured(np.array([[0.0, 0], [6, 8], [np.nan, np.nan]]))
    {'center': (3.0, 4.0), 'spread': 5.0}
    """
    shadows = _shadows(points)
    rows = np.argsort(shadows, kind="stable")[: np.count_nonzero(~np.isnan(shadows))]
    sample = points[rows[np.linspace(0, len(rows) - 1, min(len(rows), _MEASURED_ROWS)).round().astype(int)]]
    sample = sample.astype(np.float64)
    radii = distances(sample, np.median(sample, axis=0))
    tame = sample[radii <= (_WILD * np.quantile(radii, 0.95, method="lower") or np.inf)]
    return {"center": tuple(tame.mean(axis=0).tolist()), "spread": math.sqrt(tame.var(axis=0).sum()) or 1.0}


def distances(points: np.ndarray, center: np.ndarray) -> np.ndarray:
    """How far each point is from the centre, with no copy of them all."""
    found = np.empty(len(points))
    for part in blocks(len(points), 2**18 // len(center) + 1):
        offsets = np.subtract(points[part], center, dtype=np.float64)
        found[part] = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    return found


def _shadows(points: np.ndarray) -> np.ndarray:
    """Project on a skew line. BLAS would round a row according to its place."""
    return np.einsum("ij,j->i", points, np.sin(np.arange(1, points.shape[1] + 1)))
