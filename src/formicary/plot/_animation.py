"""A grid method at work, as a GIF."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from formicary._core.errors import InputError
from formicary._core.files import written_together
from formicary._core.progress import track
from formicary.plot._style import INK, MUTED, PALETTE

_MOST_FRAMES = 64
_FRAMES_A_SECOND = 6
_INCHES = 4.4


def animate_ants(
    model: Any, X: ArrayLike, path: str | PathLike[str], *, labels: ArrayLike | None = None
) -> Any:
    """Fit a copy of a grid method, and save its torus from the first layout to the last as a GIF.

    Parameters
    ----------
    model : NACRE, LumerFaieta, ATTA or ACK
        Fitted or not. It is left unchanged.
    X : array of shape (n_rows, n_columns)
    path : str or path
        Ends in ".gif".
    labels : array of shape (n_rows,), optional
        Known classes to colour the rows by. By default they have the colours of their final clusters.

    Returns
    -------
    The fitted copy.

    Examples
    --------
    >>> import tempfile
    >>> from formicary import NACRE, datasets
    >>> X, y = datasets.make_ring(60)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     animate_ants(NACRE(), X, f"{folder}/ants.gif", labels=y).embedding_.shape
    (60, 2)
    """
    from sklearn.base import clone

    from formicary._geometry.estimators import checked_matrix
    from formicary._grid.base import GridClustering, layouts

    if not isinstance(model, GridClustering):
        raise InputError(f"{type(model).__name__} has no grid to show. Use NACRE, LumerFaieta, ATTA or ACK.")
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"The animation is a GIF, so its name must end in .gif, which {path} does not.")
    if labels is not None and np.shape(labels) != np.shape(X)[:1]:
        raise InputError(f"labels has shape {np.shape(labels)}, but X has {np.shape(X)[0]} rows.")
    model = clone(model)
    frames = evenly_thinned(layouts(model, checked_matrix(model, X)), _MOST_FRAMES)
    groups = model.labels_ if labels is None else np.unique(labels, return_inverse=True)[1]
    with written_together() as draft_of:
        _save(frames, groups, model, draft_of(Path(path)))
    return model


def evenly_thinned(frames: Iterable[np.ndarray], most: int) -> list[np.ndarray]:
    """Copy the first layout, the last, and evenly spaced ones between: `most` at most, an even number.

    >>> [int(layout) for layout in evenly_thinned(map(np.array, range(10)), 4)]
    [0, 4, 8, 9]
    """
    kept, stride = [], 1
    for count, layout in enumerate(frames):
        if count % stride == 0:
            kept.append(layout.astype(np.int32))
            if len(kept) == most:
                kept, stride = kept[::2], 2 * stride
    return [*kept, layout.astype(np.int32)] if count % stride else kept


def _save(frames: list[np.ndarray], groups: np.ndarray, model: Any, path: Path) -> None:
    from matplotlib.animation import PillowWriter
    from matplotlib.colors import to_rgba_array
    from matplotlib.figure import Figure

    figure = Figure(figsize=(_INCHES, _INCHES / 0.94), facecolor="white")
    ax = figure.add_axes((0.02, 0.02, 0.96, 0.9))
    edges = (-0.5, model.grid_size_ - 0.5)
    ax.set(xlim=edges, ylim=edges, xticks=[], yticks=[], aspect="equal")
    ax.spines[:].set_color(MUTED)
    ax.set_title(type(model).__name__, loc="left", color=INK, weight="bold", size=11)
    colors = to_rgba_array(PALETTE)[groups % len(PALETTE)]
    dot = max(0.9 * 72 * _INCHES / model.grid_size_, 3.0)
    dots = ax.scatter(frames[0][:, 0], frames[0][:, 1], s=dot**2, c=colors, linewidths=0)

    last = len(frames) - 1
    shown = [0] * _FRAMES_A_SECOND + list(range(len(frames))) + [last] * 2 * _FRAMES_A_SECOND
    writer = PillowWriter(fps=_FRAMES_A_SECOND)
    with writer.saving(figure, path, dpi=100):
        for frame in track(shown, "Drawing the frames"):
            dots.set_offsets(frames[frame])
            caption = "last layout" if frame == last else f"{frame} of {last}" if frame else "first layout"
            ax.set_title(caption, loc="right", color=MUTED, size=9)
            writer.grab_frame()
