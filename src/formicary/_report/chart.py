"""The map as the parts of an SVG picture, in whole numbers with y pointing down."""

from typing import NamedTuple

import numpy as np

from formicary._core.labels import rows_by_label
from formicary._map.layout import Layout
from formicary.plot._style import NEUTRAL, badge_size, dot_size, paint, reconciled

_WIDTH = 9_999
_BADGE_PIXELS = 22
_LARGEST_BADGE = 0.055  # Of the map's width, which only a phone reaches.


class Layer(NamedTuple):
    """One view on the map, by cluster. `room` is the largest scale of a number, so that few collide.

    The `remark` says why the picture seems to differ from the verdict, if it does.
    """

    colors: dict[int, str]
    grounds: dict[int, str]
    badges: list[tuple[int, list[int]]]
    room: float
    remark: str


class Chart:
    """A layout in the picture's coordinates, which any view of the same rows can colour."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._low, self._high = layout.bounds
        self._scale = _WIDTH / (self._high - self._low).max()
        self.width, self.height = np.ceil((self._high - self._low) * self._scale).astype(int).tolist()
        self.dot = round(dot_size(layout) * self._scale, 1)
        self.spots = self._placed(layout.positions)
        lines = layout.globe.graticule(layout.bounds) if layout.globe else ()
        self.graticule = [(axis, self._placed(np.full(2, at))[axis], name) for axis, at, name in lines]
        self.coasts = self._path(paint(layout, layout.labels).coasts)
        self.continents = self._path(layout.globe.continents(layout.bounds) if layout.globe else [], 1)
        # The script draws the dots of any other view.
        spots = {label: self.spots[rows].tolist() for label, rows in rows_by_label(layout.labels).items()}
        self.outliers = " ".join(f"{x},{y}" for x, y in spots.pop(-1, []))
        self.dots = {label: "".join(f"M{x} {y}h0" for x, y in each) for label, each in spots.items()}

    def layer(self, labels: np.ndarray, verdict: str | None) -> Layer:
        """Colour the map by labels of its own rows. A cluster with no row ashore is grey."""
        painting = paint(self.layout, labels)
        return Layer(
            colors=dict.fromkeys(np.unique(labels[labels >= 0]).tolist(), NEUTRAL) | painting.colors,
            grounds={label: self._path(lines) for label, lines in painting.outlines.items() if lines},
            badges=[(label, self._placed(spot).tolist()) for label, spot in painting.badges],
            room=round(
                badge_size(self.layout, len(painting.colors), _LARGEST_BADGE) * self._scale / _BADGE_PIXELS, 2
            ),
            remark=reconciled(self.layout, labels, verdict),
        )

    def _placed(self, points: np.ndarray) -> np.ndarray:
        return ((points - [self._low[0], self._high[1]]) * [self._scale, -self._scale]).round().astype(int)

    def _path(self, outlines: list[np.ndarray], step: int = 2) -> str:
        corners = (self._placed(line[::step]).ravel().tolist() for line in outlines)
        return "".join(f"M{' '.join(map(str, each))}z" for each in corners)
