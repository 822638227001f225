"""A layout as a matplotlib picture. Saving one does not load pyplot."""

import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from matplotlib import path as curves
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from formicary._columns.features import Decision
from formicary._columns.words import one_line, percent, shortened
from formicary._explanation.clusters import ClusterDescription
from formicary._explanation.verdict import UNSTEADY, verdict_text
from formicary._files.table import counted
from formicary._map.layout import Layout
from formicary.plot._fonts import fit_fonts
from formicary.plot._style import (
    INK,
    LAND,
    MUTED,
    NEUTRAL,
    SHORE,
    Painting,
    badge_size,
    dot_size,
    paint,
    reconciled,
)

# Users' text is never run as TeX, whatever their matplotlib settings.
_AS_IT_IS: dict[str, Any] = {"parse_math": False, "usetex": False}
_BOLD: dict[str, Any] = {"weight": "bold", "color": INK} | _AS_IT_IS
_SLIDE = (12.8, 7.2)
# More numbers than this cannot be read on a slide, nor more names.
_MOST_NUMBERED, _MOST_NAMED = 100, 30
# The key's box as shares of the slide, and the sizes of type that it tries, in points.
_KEY, _KEY_SIZES = (0.66, 0.04, 0.32, 0.8), (11, 10, 9, 8, 7)


def save_map(
    layout: Layout,
    path: Path | BinaryIO,
    title: str = "",
    verdict: str | None = None,
    clusters: Sequence[ClusterDescription] = (),
    decisions: Sequence[Decision] = (),
) -> None:
    """Write a slide, as PNG or by the path's suffix: the title, the verdict, the map and a key to it."""
    figure = Figure(figsize=_SLIDE)
    finding = "".join(
        (verdict_text(verdict, layout.n_clusters, (), decisions) or "").partition(".")[:2]
    )  # Not the advice.
    figure.text(0.03, 0.96, shortened(title, 70), va="top", size=18, **_BOLD)
    figure.text(
        0.03, 0.9, finding, va="top", size=min(13, 1550 / max(1, len(finding))), color=INK, **_AS_IT_IS
    )
    remark = reconciled(layout, layout.labels, verdict)
    figure.text(0.03, 0.868, remark, va="top", size=9, color=MUTED, **_AS_IT_IS)
    top, painting = 0.84, paint(layout, layout.labels)
    left = 0.02 if layout.globe is None else 0.05
    _draw(layout, painting, figure.add_axes((left, 0.09, (0.64 if clusters else 0.98) - left, top - 0.09)))
    if clusters:
        _draw_key(figure.add_axes(_KEY), clusters, painting)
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
        earth = [_shape(layout.globe.continents(layout.bounds))]
        style: dict[str, Any] = {"facecolors": LAND, "edgecolors": SHORE, "linewidths": 0.5, "zorder": 0}
        ax.add_collection(PathCollection(earth, **style), autolim=False)

    colors = to_rgba_array([NEUTRAL, *painting.colors.values()])
    shapes = [_shape(outlines) for outlines in (painting.coasts, *painting.outlines.values())]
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
            text = str(label) if badges is None else "\n".join(_wrapped(badges[label], 24))
            _draw_badge(ax, spot, text, painting.colors[label], size)
    ax.set_xlabel(_caption(layout), color=MUTED, size=9, **_AS_IT_IS)


def _shape(outlines: list[np.ndarray]) -> curves.Path:
    return curves.Path.make_compound_path(*(curves.Path(line, closed=True) for line in outlines))


def _wrapped(name: str, letters: float) -> list[str]:
    """The whole name, in lines as long as so many ordinary letters. Capitals and ideographs are wider."""
    name = one_line(name)
    widths = [1.8 if unicodedata.east_asian_width(each) in "WF" else 1 + each.isupper() / 3 for each in name]
    return textwrap.wrap(name, int(letters / np.mean(widths or 1))) or [""]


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
    """Names wrap. The type is the largest in which they fit, and past the smallest, fewer are named."""
    width, height = 72 * np.multiply(_SLIDE, _KEY[2:])
    named, is_roomy = sorted(clusters, key=lambda each: -each.size)[:_MOST_NAMED], len(clusters) <= 10
    for size in _KEY_SIZES:
        # Few clusters get their size under their name, and many get it at the side.
        letters, leading = width * (0.9 if is_roomy else 0.68) / (0.58 * size), 1.25 * size
        lines = [
            _wrapped(each.name + " (unsteady)" * (_is_shaky(each) and not is_roomy), letters)
            for each in named
        ]
        heights = leading * (np.array([len(each) for each in lines]) + (2 if is_roomy else 0.45))
        if heights.sum() + leading <= height:
            break
    fitting = range(max(1, int(np.searchsorted(heights.cumsum(), height - leading, "right"))))
    ax.set(xlim=(0, 1), ylim=(height, 0))
    ax.set_axis_off()
    plain: dict[str, Any] = {"va": "center_baseline", "color": MUTED, "size": 0.9 * size} | _AS_IT_IS
    inked: dict[str, Any] = plain | {"color": INK, "size": size}
    y = max(0, height - heights[fitting].sum()) / 2
    for at in sorted(fitting, key=lambda at: named[at].cluster):
        each, count = named[at], counted(named[at].size, "row")
        _draw_badge(ax, (0.03, y), str(each.cluster), painting.colors.get(each.cluster, NEUTRAL), 0.9 * size)
        for turn, line in enumerate(lines[at]):
            ax.text(0.1, y + turn * leading, line, **inked)
        if is_roomy:
            count += f", {percent(each.share)}" + "; unsteady, do not rely on it" * _is_shaky(each)
            ax.text(0.1, y + len(lines[at]) * leading, count, **plain)
        else:
            ax.text(1.02, y, count, ha="right", **plain)
        y += heights[at]
    if rest := len(clusters) - len(fitting):
        ax.text(0.1, y, f"and {counted(rest, 'smaller cluster')}", **plain)


def _is_shaky(cluster: ClusterDescription) -> bool:
    return cluster.stability is not None and cluster.stability < UNSTEADY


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
    if layout.globe and layout.globe.continents(layout.bounds):
        reading += " Coastlines: Natural Earth."
    return "  \N{MIDDLE DOT}  ".join(parts) + f"\n{reading}"
