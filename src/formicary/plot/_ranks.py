"""Demšar's critical-difference diagram (Fig. 5 of the NAC-RE paper)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from formicary._core.errors import InputError
from formicary.plot._style import INK, MUTED, PALETTE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_NAME = 28


def critical_difference(
    scores: ArrayLike,
    names: Sequence[str],
    *,
    higher_is_better: bool = True,
    alpha: float = 0.05,
    ax: "Axes | None" = None,
) -> "Axes":
    """Place methods by mean rank, best on the left, and join those that Nemenyi's test cannot tell apart.

    Parameters
    ----------
    scores : array of shape (n_sets, n_methods)
    names : sequence of str
        One for each method.
    higher_is_better : bool, default=True
    alpha : float, default=0.05
    ax : matplotlib Axes, default=None
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib Axes

    References
    ----------
    J. Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006.

    Examples
    --------
    >>> ax = critical_difference([[0.9, 0.8, 0.5]] * 8, ["ants", "k-means", "chance"])
    >>> ax.texts[-1].get_text()
    'chance (3.00)'
    """
    from formicary.stats import nemenyi

    test = nemenyi(scores, higher_is_better=higher_is_better, alpha=alpha)
    k = len(test.ranks)
    if len(names) != k:
        raise InputError(f"There are {len(names)} names for {k} methods.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(8, diagram_height(k)), layout="constrained").add_subplot()
    _draw_scale(ax, k, test.critical_difference)
    bars = alike_spans(test.ranks, test.critical_difference)
    for depth, span in enumerate(bars):
        ax.plot(span, [0.4 + 0.35 * depth] * 2, color=PALETTE[0], lw=4, solid_capstyle="round", zorder=3)
    top = 0.9 + 0.35 * len(bars)
    _draw_names(ax, test.ranks, names, top)
    ax.set(xlim=(0.8, max(k, 1 + test.critical_difference) + 0.2), ylim=(top + (k + 1) // 2 - 0.4, -2.4))
    ax.set_axis_off()
    return ax


def diagram_height(n_methods: int) -> float:
    """Inches that leave room for the names."""
    return 1.3 + 0.18 * n_methods


def alike_spans(ranks: np.ndarray, difference: float) -> list[tuple[float, float]]:
    """The first and last rank of each longest run of methods that are less than `difference` apart.

    >>> alike_spans(np.array([1.0, 2.0, 3.0, 5.0]), 1.5)
    [(1.0, 2.0), (2.0, 3.0)]
    """
    ranks = np.sort(ranks)
    ends = np.searchsorted(ranks, ranks + difference) - 1
    longest = (ends > np.arange(len(ranks))) & (np.diff(ends, prepend=0) > 0)
    return list(zip(ranks[longest].tolist(), ranks[ends[longest]].tolist(), strict=True))


def _draw_scale(ax: "Axes", k: int, difference: float) -> None:
    ax.plot([1, k], [0, 0], color=INK, lw=1)
    for rank in range(1, k + 1):
        ax.plot([rank, rank], [0, -0.2], color=INK, lw=1)
        ax.text(rank, -0.3, str(rank), ha="center", va="bottom", color=INK, size=9)
    ax.plot([1, 1 + difference], [-1.4, -1.4], color=MUTED, lw=1.2, marker="|")
    ax.text(1, -1.6, f"critical difference {difference:.2f}", va="bottom", color=MUTED, size=8)


def _draw_names(ax: "Axes", ranks: np.ndarray, names: Sequence[str], top: float) -> None:
    k = len(ranks)
    for place, method in enumerate(np.argsort(ranks, kind="stable")):
        edge, row, align = (0.9, place, "right") if place < k / 2 else (k + 0.1, k - 1 - place, "left")
        ax.plot([ranks[method], ranks[method], edge], [0, top + row, top + row], color=MUTED, lw=0.9)
        name = str(names[method])
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        text_at = edge + (-0.01 if align == "right" else 0.01) * k
        text = f"{name} ({ranks[method]:.2f})"
        ax.text(text_at, top + row, text, ha=align, va="center", color=INK, size=9, parse_math=False)
