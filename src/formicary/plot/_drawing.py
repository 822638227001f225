"""A layout as a matplotlib picture. Saving one does not load pyplot."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from matplotlib import path as curves
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from formicary._columns.words import percent, shortened
from formicary._explanation.clusters import ClusterDescription
from formicary._explanation.verdict import UNSTEADY, verdict_text
from formicary._files.table import counted
from formicary._map.layout import Layout
from formicary.plot._fonts import fit_fonts
from formicary.plot._style import INK, MUTED, NEUTRAL, Painting, badge_size, dot_size, paint

# Users' text is never run as TeX, whatever their matplotlib settings.
_AS_IT_IS: dict[str, Any] = {"parse_math": False, "usetex": False}
_BOLD: dict[str, Any] = {"weight": "bold", "color": INK} | _AS_IT_IS
_SLIDE = (12.8, 7.2)
# More numbers than this cannot be read on a slide, nor more names.
_MOST_NUMBERED, _MOST_NAMED = 100, 30


def save_map(
    layout: Layout,
    path: Path | BinaryIO,
    title: str = "",
    verdict: str | None = None,
    clusters: Sequence[ClusterDescription] = (),
) -> None:
    """Write a slide, as PNG or by the path's suffix: the title, the verdict, the map and a key to it."""
    figure = Figure(figsize=_SLIDE)
    finding = "".join((verdict_text(verdict, layout.n_clusters) or "").partition(".")[:2])  # Not the advice.
    figure.text(0.03, 0.96, shortened(title, 70), va="top", size=18, **_BOLD)
    figure.text(0.03, 0.9, finding, va="top", size=13, color=INK, **_AS_IT_IS)
    top, painting = 0.85, paint(layout, layout.labels)
    left = 0.02 if layout.globe is None else 0.05
    _draw(layout, painting, figure.add_axes((left, 0.09, (0.64 if clusters else 0.98) - left, top - 0.09)))
    if clusters:
        _draw_key(figure.add_axes((0.66, 0.04, 0.32, top - 0.04)), clusters, painting)
    fit_fonts([*figure.texts, *(text for ax in figure.axes for text in ax.texts)])
    figure.savefig(path, format=None if isinstance(path, Path) else "png", dpi=125, facecolor="white")


def draw_map(layout: Layout, ax: Axes | None, badges: Sequence[str] | None = None) -> Axes:
    """Draw the land, the rows and a caption. `badges` has the text to show for each label."""
    if ax is None:
        from matplotlib import pyplot

        width, height = np.ptp(layout.bounds, axis=0)
        inches = 9, 9 * float(np.clip(height / width, 0.35, 0.8))
        ax = pyplot.figure(figsize=inches, layout="constrained").add_subplot()
    n_before = len(ax.texts)
    _draw(layout, paint(layout, layout.labels), ax, badges)
    fit_fonts(ax.texts[n_before:])
    return ax


def _draw(layout: Layout, painting: Painting, ax: Axes, badges: Sequence[str] | None = None) -> None:
    ax.set(xlim=layout.bounds[:, 0], ylim=layout.bounds[:, 1], xticks=[], yticks=[], frame_on=False)
    inches = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size) / ax.figure.dpi
    points_per_unit = float((72 * inches / np.ptp(layout.bounds, axis=0)).min())
    ax.set_aspect("equal")
    if layout.globe is not None:
        lines = list(layout.globe.graticule(layout.bounds))
        for number, axis in enumerate([ax.xaxis, ax.yaxis]):
            names = {place: name for which, place, name in lines if which == number}
            axis.set_ticks(list(names), list(names.values()), size=8, color=MUTED, **_AS_IT_IS)
        ax.tick_params(length=0)
        ax.grid(color=NEUTRAL, alpha=0.3, lw=0.6)

    colors = to_rgba_array([NEUTRAL, *painting.colors.values()])
    shapes = [
        curves.Path.make_compound_path(*(curves.Path(line, closed=True) for line in outlines))
        for outlines in (painting.coasts, *painting.outlines.values())
    ]
    land, shore = (1 - share * (1 - colors) for share in (0.13, 0.45))
    ax.add_collection(
        PathCollection(shapes, facecolors=land, edgecolors=shore, linewidths=0.7), autolim=False
    )
    _draw_rows(layout, ax, colors, points_per_unit)
    labels, sizes = np.unique(layout.labels[np.isin(layout.labels, layout.clusters)], return_counts=True)
    least, most = (8, 12) if len(labels) <= 10 else (5, 9)
    size = float(np.clip(0.62 * badge_size(layout, len(labels)) * points_per_unit, least, most))
    numbered = set(labels[np.argsort(-sizes, kind="stable")[:_MOST_NUMBERED]].tolist())
    for label, spot in painting.badges:
        if label in numbered:
            text = str(label) if badges is None else shortened(badges[label], 24)
            _draw_badge(ax, spot, text, painting.colors[label], size)
    ax.set_xlabel(_caption(layout), color=MUTED, size=9, **_AS_IT_IS)


def _draw_rows(layout: Layout, ax: Axes, colors: np.ndarray, points_per_unit: float) -> None:
    # In a random order, as the table's own could put one cluster on top of another.
    order = np.random.default_rng(0).permutation(np.flatnonzero(layout.labels >= 0))
    labels, outlying, (x, y) = layout.labels[order], layout.labels < 0, layout.positions.T
    homes = np.where(np.isin(labels, layout.clusters), np.searchsorted(layout.clusters, labels) + 1, 0)
    dot = float(np.clip(points_per_unit * dot_size(layout), 1.8, 6.5))
    ax.scatter(x[order], y[order], s=dot**2, c=colors[homes], linewidths=0, alpha=0.85)
    cross = float(np.clip(45 / np.sqrt(1 + outlying.sum()), 2.6, 5.5))
    ax.scatter(x[outlying], y[outlying], s=cross**2, color=INK, marker="x", linewidths=cross / 5)


def _draw_badge(ax: Axes, spot: Any, text: str, color: str, size: float) -> None:
    box = {"boxstyle": "round,pad=0.3,rounding_size=0.55", "fc": "white", "ec": color, "lw": size / 6}
    ax.text(spot[0], spot[1], text, size=size, ha="center", va="center_baseline", bbox=box, **_BOLD)


def _draw_key(ax: Axes, clusters: Sequence[ClusterDescription], painting: Painting) -> None:
    """Few clusters get their size under their name, and many get both on one line."""
    named = sorted(sorted(clusters, key=lambda each: -each.size)[:_MOST_NAMED], key=lambda each: each.cluster)
    roomy, rest = len(named) <= 10, len(clusters) - len(named)
    lines = len(named) + bool(rest)
    spare = max(0, (9 if roomy else 18) - lines) / 2
    ax.set(xlim=(0, 1), ylim=(lines - 0.4 + spare, -0.6 - spare))
    ax.set_axis_off()
    size = 11 if roomy else 9.5 if len(named) <= 20 else 8
    plain: dict[str, Any] = {"va": "center_baseline", "color": MUTED, "size": 0.9 * size} | _AS_IT_IS
    inked: dict[str, Any] = plain | {"color": INK, "size": size}
    for line, each in enumerate(named):
        _draw_badge(
            ax, (0.03, line), str(each.cluster), painting.colors.get(each.cluster, NEUTRAL), 0.9 * size
        )
        count, shaky = (
            f"{counted(each.size, 'row')}, {percent(each.share)}",
            each.stability is not None and each.stability < UNSTEADY,
        )
        if roomy:
            ax.text(0.1, line - 0.17, shortened(each.name, 44), **inked)
            ax.text(0.1, line + 0.2, count + "; unsteady, do not rely on it" * shaky, **plain)
        else:
            name = shortened(each.name, int(330 / size) - 11 * shaky) + " (unsteady)" * shaky
            ax.text(0.1, line, name, **inked)
            ax.text(1.02, line, counted(each.size, "row"), ha="right", **plain)
    if rest:
        ax.text(0.1, len(named), f"and {counted(rest, 'smaller cluster')}", **plain)


def _caption(layout: Layout) -> str:
    parts = [counted(layout.n_clusters, "cluster"), counted(layout.n_rows, "row")]
    if layout.n_clusters > _MOST_NUMBERED:
        parts[0] += f" ({_MOST_NUMBERED} numbered)"
    if len(layout.rows) < layout.n_rows:
        parts[1] += f" ({len(layout.rows):,} shown)"
    if layout.n_outliers:
        parts.append(f"{counted(layout.n_outliers, 'outlier')} (\N{MULTIPLICATION SIGN})")
    if layout.n_clusters > len(layout.clusters):
        parts.append(f"the {layout.n_clusters - len(layout.clusters):,} smallest clusters in grey")
    reading = "Each dot is a row, " + (
        "at its position." if layout.globe else "and similar rows lie together."
    )
    return "  \N{MIDDLE DOT}  ".join(parts) + f"\n{reading}"
