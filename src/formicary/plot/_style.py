"""What the picture and the report's map share: colours, sizes, and where the numbers go."""

from typing import NamedTuple

import numpy as np

from formicary._map.islands import DIRECTIONS, jostle
from formicary._map.layout import Layout

# Six of Okabe and Ito's colours for colour-blind readers, then Paul Tol's indigo and wine.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#882255")
INK = "#1f2933"
MUTED = "#616e7c"
NEUTRAL = "#9aa5b1"
LAND, SHORE = "#eeece6", "#c4c0b4"
# To the eye, a cluster still lies apart if no more than this share of its dots are on another's land.
_STRAYS = 0.1


def cluster_colors(centers: np.ndarray) -> list[str]:
    """Give clusters the palette in order. Once it runs out, each takes the colour last seen furthest away.

    >>> cluster_colors(np.column_stack([np.arange(9), np.zeros(9)]))[8] == PALETTE[0]
    True
    """
    chosen = np.arange(len(centers))
    for cluster in range(len(PALETTE), len(centers)):
        nearest = np.full(len(PALETTE), np.inf)
        np.minimum.at(nearest, chosen[:cluster], np.hypot(*(centers[:cluster] - centers[cluster]).T))
        chosen[cluster] = nearest.argmax()
    return [PALETTE[index] for index in chosen]


class Painting(NamedTuple):
    """A layout under some labels: its coasts, each cluster's colour and outlines, and where numbers go."""

    colors: dict[int, str]
    coasts: list[np.ndarray]
    outlines: dict[int, list[np.ndarray]]
    badges: list[tuple[int, np.ndarray]]


def paint(layout: Layout, labels: np.ndarray) -> Painting:
    """Share out the land among the `labels` of the layout's rows, and move apart numbers that collide."""
    shared = layout.terrain.territories(labels[np.searchsorted(layout.rows, layout.ashore)])
    territories = {label: each for label, each in shared.items() if label >= 0}
    chiefs = np.array([each.hearts[0] for each in territories.values()])
    colors = dict(zip(territories, cluster_colors(chiefs), strict=True))
    owners = [label for label, each in territories.items() for _ in each.hearts]
    hearts = np.array([heart for each in territories.values() for heart in each.hearts]).reshape(-1, 2)
    radii = np.full(len(hearts), badge_size(layout, len(colors)) * 0.6)
    for _ in range(10):
        jostle(hearts, np.outer(radii, np.ones(len(DIRECTIONS))), radii, DIRECTIONS)
    badges = list(zip(owners, hearts.clip(*layout.bounds), strict=True))
    if layout.globe is not None:  # Coasts would be taken for those of continents.
        return Painting(colors, [], {label: [] for label in territories}, badges)
    outlines = {label: each.outlines for label, each in territories.items()}
    return Painting(colors, layout.terrain.coasts, outlines, badges)


def reconciled(layout: Layout, labels: np.ndarray, verdict: str | None) -> str:
    """Say why the map seems to differ from the verdict, or nothing if the two agree."""
    ashore = labels[np.searchsorted(layout.rows, layout.ashore)]
    if verdict is None or len(np.unique(ashore[ashore >= 0])) < 2:
        return ""
    mingling = layout.terrain.mingling(ashore)
    touch = mingling > _STRAYS
    if verdict == "separate" and touch:
        if layout.true_places is not None:
            return "Some clusters seem to touch here: the gaps between them are too narrow for this scale."
        return "Some clusters touch here: a flat picture of many columns cannot show every gap."
    if verdict != "separate" and not touch:
        cause = "but a few rows lie among another's" if mingling else "as few of their rows are neighbours"
        return f"The clusters look apart, {cause}. Separate ones need gaps beyond chance, and must be steady."
    return ""


def dot_size(layout: Layout) -> float:
    """A diameter, in the map's units, at which the dots cover about a seventh of the land."""
    return 0.43 * float(np.sqrt(layout.terrain.area / len(layout.rows)))


def badge_size(layout: Layout, n_clusters: int, most: float = 0.03) -> float:
    """The height of a cluster's number, in the map's units: `most` of its width, and less among many."""
    return float(np.ptp(layout.bounds, axis=0).max() * min(most, 0.22 / np.sqrt(1 + n_clusters)))
