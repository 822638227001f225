"""The contours that support vector clustering draws around rows with two columns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from formicary._core.errors import InputError
from formicary.plot._style import INK, MUTED, cluster_colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from formicary._svc import SupportVectorClustering
    from formicary._svc.sphere import Sphere

_GRID = 300


def svc_contours(model: "SupportVectorClustering", X: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the rows by cluster, the contours that enclose the clusters, and the support vectors.

    The line is the one that labelling uses, 2% below the sphere's level. Support vectors are ringed, and
    bounded support vectors, which lie outside the sphere, are crosses.

    Parameters
    ----------
    model : SupportVectorClustering
        Fitted on `X`.
    X : array or frame of shape (n_rows, 2)
    ax : matplotlib Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(200, noise=0.05, random_state=0)
    >>> from formicary import SupportVectorClustering
    >>> svc_contours(SupportVectorClustering(q=10, C=0.1).fit(X), X).get_title()
    'q = 10, C = 0.1'
    """
    rows, sphere = _checked(model, X)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    _draw_contours(ax, sphere, rows)
    _draw_rows(ax, model, rows)
    ax.set_title(f"q = {model.q_:.3g}, C = {model.C_:.3g}")
    ax.set_aspect("equal", adjustable="datalim")
    if hasattr(model, "feature_names_in_"):
        ax.set_xlabel(model.feature_names_in_[0], parse_math=False)
        ax.set_ylabel(model.feature_names_in_[1], parse_math=False)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=2, frameon=False, fontsize="small")
    return ax


def _checked(model: Any, X: Any) -> "tuple[np.ndarray, Sphere]":
    from formicary._geometry.estimators import new_rows
    from formicary._svc.estimator import SupportVectorClustering, sphere_of

    if not isinstance(model, SupportVectorClustering):
        raise InputError(f"Contours need a fitted SupportVectorClustering, not {type(model).__name__}.")
    rows, sphere = new_rows(model, X), sphere_of(model)
    if (width := rows.shape[1]) != 2:
        raise InputError(f"Contours need two columns, and the model has {width}. Use cluster_map instead.")
    vectors = np.unique(sphere.vectors, axis=0)
    if len(rows) != len(model.beta_) or not np.array_equal(np.unique(rows[model.beta_ > 0], axis=0), vectors):
        raise InputError("X must be the rows that the model was fitted on, in the same order.")
    return rows, sphere


def _draw_contours(ax: "Axes", sphere: "Sphere", rows: np.ndarray) -> None:
    from formicary._svc.labeling import SLACK
    from formicary._svc.sphere import heights

    margin = 0.06 * np.ptp(rows, axis=0).max() or sphere.q**-0.5
    xs, ys = np.linspace(rows.min(axis=0) - margin, rows.max(axis=0) + margin, _GRID).T
    grid = np.column_stack([np.tile(xs, _GRID), np.repeat(ys, _GRID)])
    surface = heights(sphere, grid).reshape(_GRID, _GRID) / sphere.level
    ax.contourf(xs, ys, surface, [1 - SLACK, np.inf], colors=[MUTED], alpha=0.12)
    ax.contour(xs, ys, surface, [1 - SLACK], colors=[INK], linewidths=0.8)


def _draw_rows(ax: "Axes", model: "SupportVectorClustering", rows: np.ndarray) -> None:
    centres = np.array([rows[model.labels_ == label].mean(axis=0) for label in range(model.n_clusters_)])
    colors = np.array(cluster_colors(centres))[model.labels_]
    size = float(np.clip(6000 / len(rows), 2, 14))
    dots = np.setdiff1d(np.arange(len(rows)), model.bounded_support_)
    (x, y), free, bounded = rows.T, model.support_, model.bounded_support_
    ax.scatter(x[dots], y[dots], size, colors[dots], linewidths=0)
    ax.scatter(x[free], y[free], 12 + 2 * size, "none", edgecolors=INK, lw=0.7, label="support vector")
    ax.scatter(x[bounded], y[bounded], 6 + size, MUTED, marker="x", lw=0.7, label="bounded support vector")
