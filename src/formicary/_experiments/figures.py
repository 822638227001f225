"""The NAC-RE paper's figures, for any sets and methods. Nothing here loads pyplot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from formicary._core.progress import track
from formicary._experiments.results import MEASURES
from formicary._experiments.uci import LabeledSet
from formicary._grid.layout import chosen_bandwidth, projection
from formicary.entropy import feature_space_distance
from formicary.plot._ranks import critical_difference, diagram_height
from formicary.plot._style import INK, PALETTE

_DPI = 100
_MOST_ROWS = 1000
_PROJECTIONS = {"PCA": "pca", "KPCA": "kpca", "KECA": "keca"}


def save_kernels(path: Path) -> None:
    """Fig. 4: eq. 13's Gaussian against distance, as the columns M vary and as sigma does.

    The text names sigma = 0.3 and M = 4; the other values are ours.
    """
    figure, distances = Figure(figsize=(8, 3), layout="constrained"), np.linspace(0, 1, 101)
    panels = [[(0.3, M) for M in (2, 4, 8, 16)], [(sigma, 4) for sigma in (0.2, 0.3, 0.4, 0.5)]]
    for ax, curves in zip(figure.subplots(1, 2), panels, strict=True):
        for (sigma, M), color in zip(curves, PALETTE, strict=False):
            heights = np.exp(-((distances / (2 * sigma)) ** 2)) / (4 * np.pi * sigma**2) ** (M / 2)
            ax.plot(distances, heights, color=color, label=f"sigma = {sigma}, M = {M}")
        ax.set(xlabel="Distance", ylabel="G")
        ax.legend(fontsize=8)
    figure.savefig(path, dpi=_DPI)


def save_ranks(scores: Mapping[str, np.ndarray], methods: Sequence[str], alpha: float, path: Path) -> None:
    """Fig. 5: a critical-difference diagram for each measure."""
    figure = Figure(figsize=(8, len(scores) * (diagram_height(len(methods)) + 0.2)), layout="constrained")
    for ax, (measure, table) in zip(
        figure.subplots(len(scores), squeeze=False).flat, scores.items(), strict=True
    ):
        title, _, higher = MEASURES[measure]
        critical_difference(table, methods, higher_is_better=bool(higher), alpha=alpha, ax=ax)
        ax.set_title(
            f"{title}: mean ranks, Nemenyi test at alpha {alpha:g}", size=10, weight="bold", color=INK
        )
    figure.savefig(path, dpi=_DPI)


def save_projections(sets: Mapping[str, LabeledSet], n_components: int, path: Path) -> None:
    """Figs. 6 and 7: each set's first two or three components by PCA, KPCA and KECA, coloured by class."""
    figure = Figure(figsize=(8, 2.4 * len(sets)), layout="constrained")
    kind_of_axes = {"projection": "3d"} if n_components == 3 else {}
    panels = figure.subplots(len(sets), len(_PROJECTIONS), squeeze=False, subplot_kw=kind_of_axes)
    for row, (name, data) in zip(panels, track(sets.items(), "Drawing the projections"), strict=True):
        X, y = _sample(data)
        bandwidth = chosen_bandwidth("auto", X)
        for ax, (title, kind) in zip(row, _PROJECTIONS.items(), strict=True):
            axes = projection(X, kind, bandwidth, n_components)
            ax.scatter(*axes.T, c=np.array(PALETTE)[y % len(PALETTE)], s=9, linewidths=0, alpha=0.85)
            ax.tick_params(labelsize=6, pad=-2 if n_components == 3 else 2)
            ax.locator_params(nbins=4)
            _title(ax, name, title)
    figure.savefig(path, dpi=_DPI)


def save_distances(sets: Mapping[str, LabeledSet], path: Path) -> None:
    """Fig. 8: the distances between rows of different classes, in the input space and in kernel space."""
    figure = Figure(figsize=(8, 2 * len(sets)), layout="constrained")
    for row, (name, data) in zip(figure.subplots(len(sets), 2, squeeze=False), sets.items(), strict=True):
        for ax, (space, distances) in zip(row, distances_between_classes(data).items(), strict=True):
            counts, edges = np.histogram(distances, bins=40, range=(0, 1))
            colors = np.where(edges[:-1] < 0.5, PALETTE[0], PALETTE[5])
            ax.bar(edges[:-1], counts, width=np.diff(edges), align="edge", color=colors)
            ax.set_ylabel("pairs", size=8)
            ax.tick_params(labelsize=7)
            ax.spines[["top", "right"]].set_visible(False)
            _title(ax, name, f"{space}, {np.mean(distances > 0.5):.0%} above 0.5")
    figure.supxlabel("Distance between rows of different classes, as a share of the largest", size=9)
    figure.savefig(path, dpi=_DPI)


def distances_between_classes(data: LabeledSet) -> dict[str, np.ndarray]:
    """Eqs. 24 and 25 for every pair of rows of different classes, each as shares of its largest."""
    X, y = _sample(data)
    width = np.sqrt(2) * chosen_bandwidth("auto", X)
    spaces = {"input space": cdist(X, X), "kernel space": feature_space_distance(X, X, width)}
    pairs = {space: table[y[:, None] < y] for space, table in spaces.items()}
    return {space: distances / (distances.max(initial=0) or 1) for space, distances in pairs.items()}


def _sample(data: LabeledSet) -> LabeledSet:
    """Every so many rows of each class. Rows with no class are left out."""
    by_class = np.argsort(data.y, kind="stable")[np.count_nonzero(data.y < 0) :]
    kept = by_class[np.linspace(0, len(by_class) - 1, min(len(by_class), _MOST_ROWS)).round().astype(int)]
    return LabeledSet(data.X[kept], data.y[kept])


def _title(ax: Axes, name: str, subject: str) -> None:
    shown = name if len(name) <= 24 else name[:23] + "…"
    ax.set_title(f"{shown}: {subject}", size=9, color=INK, parse_math=False)
