"""The Earth's land at 1:110 million, from Natural Earth. The folder `earth` has the file and its licence."""

import json
from functools import cache
from importlib.resources import files

import numpy as np


@cache
def shores() -> list[np.ndarray]:
    """Closed lines of longitude and latitude. One that crosses the date line runs on past 180 degrees."""
    topology = json.loads(files("formicary._map").joinpath("earth", "land-110m.json").read_bytes())
    # TopoJSON holds arcs as steps on a grid, and a ring as a list of arcs, in which ~i is arc i backwards.
    scale, origin = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(steps, axis=0) * scale + origin for steps in topology["arcs"]]
    (land,) = topology["objects"]["land"]["geometries"]
    rings = (ring for polygon in land["arcs"] for ring in polygon)
    return [_flat(np.vstack([arcs[at] if at >= 0 else arcs[~at][::-1] for at in ring])) for ring in rings]


def _flat(ring: np.ndarray) -> np.ndarray:
    ring[:, 0] = np.unwrap(ring[:, 0], period=360)
    if abs(ring[-1, 0] - ring[0, 0]) < 180:
        return ring
    # Antarctica goes right round the globe, and closes by way of the pole.
    return np.vstack([ring, [ring[-1, 0], -90], [ring[0, 0], -90], ring[0]])
