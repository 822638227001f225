"""Land and water, found from the dots: coasts, the borders between clusters, and moorings for outliers."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from formicary._core.labels import renumbered, rows_by_label

_MATES = 12
# From the outermost dots of a lone land to its coast, as a share of the map's width.
_BEACH = 0.016
_CELLS_IN_A_BEACH = 4
# A cluster has ground of its own if its dots lie together by this much, from 0 for chance to 1.
_TOGETHER = 0.2
# Colours repeat, so a piece of ground with this share of its cluster's dots gets the number too.
_NUMBERED_SHARE = 0.15
_SIDES = np.array([[0, 1], [0, -1], [1, 0.8], [-1, 0.8], [1, -0.8], [-1, -0.8], [1.3, 0], [-1.3, 0]])


class Territory(NamedTuple):
    """A cluster's ground as closed lines, if it has any, and spots for its number, the chief first."""

    outlines: list[np.ndarray]
    hearts: list[np.ndarray]


class Terrain:
    """A grid of land and water under `dots`. A gap is water if it is wide for its land, or parts two lands.

    `lands` numbers each dot's land from 0. Labels play no part until `territories` shares the land out.
    """

    def __init__(self, dots: np.ndarray, lands: np.ndarray) -> None:
        width = np.ptp(dots, axis=0).max() or 1.0
        self.dots, self.beach = dots, _BEACH * width / (1 + lands.max() / 4) ** 0.36
        self._cell = max(self.beach / _CELLS_IN_A_BEACH, width / 700)
        self._tree = KDTree(dots)
        apart, mates = self._tree.query(dots, np.arange(min(_MATES + 1, len(dots))) + 1)
        at_home = lands[mates] == lands[:, None]
        self._mates, apart = np.where(at_home, mates, mates[:, :1]), (apart * at_home).max(axis=1)
        self._low = dots.min(axis=0) - 6 * self.beach
        cells = self._cell_of(dots)
        seeds = np.full(cells.max(axis=0) + cells.min(axis=0) + 1, -1)
        seeds[*cells.T] = np.arange(len(dots))
        self._nearest, self._land = seeds[*self._distance_from(seeds >= 0)[1]], np.zeros(seeds.shape, bool)
        for members in rows_by_label(lands).values():
            # Chance leaves holes about as wide as a dot's circle of mates.
            swell = np.clip(1.1 * np.median(apart[members]), 0.6 * self.beach, 0.12 * width)
            self._land[*self._ground(cells[members], swell).T] = True
        self._shared_out: dict[bytes, dict[int, Territory]] = {}
        self.area = float(self._land.sum()) * self._cell**2

    @cached_property
    def coasts(self) -> list[np.ndarray]:
        """The closed lines between land and water."""
        return self._outlines(self._land, np.zeros(2))

    @cached_property
    def _pieces(self) -> np.ndarray:
        """The piece of land under each dot, or 0 for water."""
        return ndimage.label(self._land)[0][*self._cell_of(self.dots).T]

    def mingling(self, labels: np.ndarray) -> float:
        """The largest share of any cluster's dots that lie on a piece of land where another has more."""
        ashore = (self._pieces > 0) & (labels >= 0)
        clusters, pieces = renumbered(labels[ashore]), self._pieces[ashore]
        counts = np.zeros((clusters.max(initial=0) + 1, pieces.max(initial=0) + 1))
        np.add.at(counts, (clusters, pieces), 1)
        guests = np.bincount(clusters, counts.argmax(axis=0)[pieces] != clusters) / np.bincount(clusters)
        return float(guests.max(initial=0))

    def territories(self, labels: np.ndarray) -> dict[int, Territory]:
        """Give each piece of land to the commonest of the dots' `labels` there, unless that is by chance."""
        if (key := labels.tobytes()) not in self._shared_out:  # The picture and the page both ask.
            self._shared_out[key] = self._share_out(labels)
        return self._shared_out[key]

    def _share_out(self, labels: np.ndarray) -> dict[int, Territory]:
        names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        around = codes[self._mates]
        votes = (around[:, :, None] == around[:, None]).sum(axis=2)
        winners = around[np.arange(len(around)), votes.argmax(axis=1)]
        together = np.bincount(codes, votes[:, 0] - 1) / sizes / max(1, around.shape[1] - 1)
        chance = (sizes - 1) / max(1, len(codes) - 1)
        has_ground = together >= chance + _TOGETHER * (1 - chance)
        owners = (np.where(has_ground[winners], winners + 1, 0))[self._nearest] * self._land
        windows, found = ndimage.find_objects(owners, len(names)), {}
        for (code, members), window in zip(rows_by_label(codes).items(), windows, strict=True):
            outlines, parts = [], [members]
            if window:
                corner, ground = np.array([each.start for each in window]), owners[window] == code + 1
                outlines, parts = self._outlines(ground, corner), self._parts(ground, corner, members)
            found[int(names[code])] = Territory(outlines, list(map(self._heart, parts)))
        return found

    def moorings(self, hosts: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Put rows in the water nearest to their `hosts`, and further out for greater `distances` to them."""
        rng = np.random.default_rng(0)
        offshore, nearest = self._distance_from(self._land)
        lane = abs(offshore - 1.6 * self.beach) < 0.75 * self._cell
        cells = np.argwhere(lane)
        outward = cells - nearest[:, lane].T
        blurred = hosts + rng.normal(
            scale=self.beach, size=hosts.shape
        )  # Rows with one host must not pile up.
        berths = KDTree(self._low + self._cell * cells).query(blurred)[1]
        out = np.searchsorted(np.sort(distances), distances, "right") / len(distances) * 0.7 - 0.3
        moored = cells[berths] + out[:, None] * outward[berths] + rng.uniform(-0.5, 0.5, hosts.shape)
        return self._low + self._cell * moored

    def _ground(self, cells: np.ndarray, swell: float) -> np.ndarray:
        """The cells of one land: its dots swell, ponds among them are filled, and it shrinks back."""
        rim = int((swell + self.beach) / self._cell) + 2
        corner = cells.min(axis=0) - rim
        seeds = np.zeros(cells.max(axis=0) - corner + rim + 1, bool)
        seeds[*(cells - corner).T] = True
        beyond = (self._distance_from(seeds)[0] - min(self.beach, swell)) / swell
        waters = ndimage.label(beyond > 1)[0]
        is_sea = np.bincount(waters[beyond > 2], minlength=waters.max() + 1) > 0
        is_sea[waters[0, 0]] = True
        return corner + np.argwhere(self._distance_from(is_sea[waters])[0] > swell)

    def _parts(self, ground: np.ndarray, corner: np.ndarray, members: np.ndarray) -> list[np.ndarray]:
        """A cluster's dots on its largest piece of ground, and on each other piece that needs a number."""
        cells = (self._cell_of(self.dots[members]) - corner + 1).clip(0, np.add(ground.shape, 1))
        pieces = rows_by_label(ndimage.label(np.pad(ground, 1))[0][*cells.T])
        chief, *others = sorted(pieces, key=lambda piece: (piece == 0, -len(pieces[piece])))
        enough = max(_MATES, _NUMBERED_SHARE * len(members))
        return [
            members[pieces[each]]
            for each in (chief, *others)
            if each == chief or (each and len(pieces[each]) >= enough)
        ]

    def _heart(self, members: np.ndarray) -> np.ndarray:
        """Among the dots, or on their emptiest side if they lie so close that a number would hide them."""
        dots = self.dots[members[:: 1 + len(members) // 200]]
        apart = cdist(dots, dots)
        central = apart.sum(axis=1).argmin()
        middle, spread = dots[central], np.median(apart[central])
        if spread > 2 * self.beach:
            return middle
        sides = middle + np.vstack([(out * spread + 1.6 * self.beach) * _SIDES for out in (0.3, 1, 1.7)])
        return sides[np.minimum(self._tree.query(sides)[0], 1.3 * self.beach).argmax()]

    def _outlines(self, mask: np.ndarray, corner: np.ndarray) -> list[np.ndarray]:
        blur = 0.4 * self.beach / self._cell
        rim = int(2 * blur) + 1
        heights = ndimage.gaussian_filter(np.pad(mask, rim).astype(float), blur, mode="constant", truncate=3)
        lines = contour_generator(z=heights.T, line_type="Separate").lines(0.48)
        return [self._low + self._cell * (np.asarray(line) + corner - rim) for line in lines]

    def _cell_of(self, points: np.ndarray) -> np.ndarray:
        return ((points - self._low) / self._cell).round().astype(int)

    def _distance_from(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return ndimage.distance_transform_edt(~cells, self._cell, return_indices=True)
