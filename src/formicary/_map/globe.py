"""Positions on the Earth, drawn where they are: an equirectangular map, cut where there are no rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from formicary._map.continents import shores

_STEPS = np.array([*np.outer(10.0 ** np.arange(-5, 1), [1, 2, 5]).ravel(), 10, 15, 30, 60])
# Positions make the clusters if neighbours on the ground share one this often, from 0 for chance to 1.
_TOGETHER = 0.7
# The coastlines are good to some tens of kilometres. On a map of fewer degrees, they would put towns at sea.
_FEWEST_DEGREES = 4


class Globe(NamedTuple):
    """Longitudes run east from `west`, and are narrowed by `squeeze` to be true at the middle latitude."""

    west: float
    squeeze: float

    @classmethod
    def around(cls, places: np.ndarray) -> "Globe":
        """Fit rows of latitude and longitude in degrees.

        >>> Globe.around(np.array([[0.0, 179], [0, -179]])).project(np.array([[5.0, -178]])).tolist()
        [[182.0, 5.0]]
        """
        longitudes = np.sort(places[:, 1] % 360)
        # The widest stretch that holds under 1% of the rows, and in it the widest gap.
        ring, few = np.r_[longitudes, longitudes + 360], 1 + len(longitudes) // 100
        start = (ring[few : few + len(longitudes)] - longitudes).argmax()
        gaps = np.diff(ring[start : start + few + 1])
        middle = (places[:, 0].min() + places[:, 0].max()) / 2
        cut = ring[start + gaps.argmax()] + gaps.max() / 2
        return cls(float((cut + 180) % 360 - 180), max(float(np.cos(np.radians(middle))), 0.05))

    def project(self, places: np.ndarray) -> np.ndarray:
        """Where rows of latitude and longitude lie on the map."""
        return np.column_stack([(self.west + (places[:, 1] - self.west) % 360) * self.squeeze, places[:, 0]])

    def continents(self, bounds: np.ndarray) -> list[np.ndarray]:
        """The closed coastlines that reach into the bounds, as they lie on the map. A local map has none."""
        if np.ptp(bounds, axis=0).max() < _FEWEST_DEGREES:
            return []
        turns = [np.array([degrees, 0]) for degrees in (-360, 0, 360, 720)]
        lines = ((ring + turn) * [self.squeeze, 1] for ring in shores() for turn in turns)
        return [
            each for each in lines if ((each.max(axis=0) > bounds[0]) & (each.min(axis=0) < bounds[1])).all()
        ]

    def graticule(self, bounds: np.ndarray) -> Iterator[tuple[int, float, str]]:
        """Round meridians (axis 0) and parallels (axis 1) in the bounds: the axis, the place, the name."""
        for axis, (scale, signs) in enumerate([(self.squeeze, "EW"), (1, "NS")]):
            low, high = bounds[:, axis] / scale
            step = _STEPS[np.searchsorted(_STEPS[:-1], (high - low) / 7)]
            for degrees in step * np.arange(np.ceil(low / step), high / step):
                signed = round((degrees + 180) % 360 - 180, 6)
                if axis == 0 or abs(degrees) <= 90:
                    side = "" if signed % 180 == 0 else signs[int(signed < 0)]
                    yield axis, float(degrees * scale), f"{abs(signed):.8g}\N{DEGREE SIGN}{side}"


def lie_together(spots: np.ndarray, clusters: np.ndarray) -> bool:
    """Whether these spots explain the clusters, which are numbered from 0."""
    nearest = KDTree(spots).query(spots, [2])[1][:, 0] % len(spots)
    chance = ((np.bincount(clusters) / len(clusters)) ** 2).sum()
    return bool((clusters[nearest] == clusters).mean() > chance + _TOGETHER * (1 - chance))
