"""From the KECA projection to the shape of each land. Each row is an ant, and no ant knows its label."""

import numpy as np
import scipy.sparse

from formicary._core.compiled import compiled
from formicary._core.progress import track
from formicary._core.threads import blocks
from formicary._geometry.kernels import entropy_axes
from formicary._geometry.rows import Matrix, as_matrix, directions, distances_between, natural_unit, rescaled

_LANDMARKS = 200
NEIGHBORS = 10
_COMPANIONS = 5
_OTHER_LANDS = 50
_PACING_STEPS = np.geomspace(1, 0.02, 30)
# A land whose distances are paced out to within this share lies flat, and keeps its true shape.
_FLAT = 0.1
_STRANGERS = 48
_WALKS, _WALK_LENGTH = 4, 8
_HUDDLING_STEPS = np.linspace(1, 0, 250, endpoint=False)
_PULLS = 0.3 / np.sqrt(np.arange(1, NEIGHBORS + 1))


def keca_start(rows: Matrix, metric: str, rng: np.random.Generator) -> np.ndarray:
    """Project on two kernel entropy components, with a kernel wide enough to reach every cluster."""
    landmarks = rng.permutation(rows.shape[0])[:_LANDMARKS]
    distances = distances_between(rows, rows[landmarks], metric)
    width = np.median(distances[landmarks]) or 1.0
    kernel = np.square(distances, out=distances)
    np.exp(np.multiply(kernel, -0.5 / width**2, out=kernel), out=kernel)
    return kernel @ entropy_axes(kernel[landmarks], np.ones(len(landmarks)), 2)[0] * width


def walk(
    rows: Matrix, edges: np.ndarray, neighbors: np.ndarray, metric: str, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return each land's shape, about any centre and at any scale, and where its centre belongs.

    A land is the run of distinct rows between two of the `edges`, and holds its rows' `neighbors`.
    """
    count, starts, sizes = rows.shape[0], edges[:-1], np.diff(edges)
    positions = keca_start(rows, metric, rng)
    positions += rng.normal(scale=1e-6 * positions.std(), size=(count, 2))  # Ants on one spot cannot part.
    mates = rng.integers(starts.repeat(sizes), edges[1:].repeat(sizes), (_COMPANIONS, count)).T

    _pace(positions, rows, np.hstack([mates, rng.integers(count, size=mates.shape)]), metric, rng)
    averaging = scipy.sparse.csr_array((np.repeat(1 / sizes, sizes), np.arange(count), edges))
    centers, others = averaging @ positions, rng.permutation(np.arange(1, len(sizes)))[:_OTHER_LANDS]
    _pace(centers, averaging @ rows, (np.arange(len(sizes))[:, None] + others) % len(sizes), metric, rng)
    _pace(positions, rows, np.hstack([mates, neighbors]), metric, rng)

    true, on_map = distances_to(rows, mates, metric), distances_to(positions, mates, "euclidean")
    error, whole = (averaging @ (each**2).sum(axis=1) for each in (on_map - true, true))
    folded = (error > _FLAT**2 * whole) & (sizes > 2 * NEIGHBORS)  # Fewer would all draw into a line.
    if folded.any():
        _huddle(positions, np.column_stack([starts, edges[1:]])[folded], neighbors, rng)
    return np.split(positions, starts[1:]), centers


def _pace(
    positions: np.ndarray, rows: Matrix, companions: np.ndarray, metric: str, rng: np.random.Generator
) -> None:
    distances = distances_to(rows, companions, metric)
    for step in track(_PACING_STEPS, "Laying out the map"):
        pace_out(positions, rng.permutation(len(positions)), companions, distances, step)


def _huddle(
    positions: np.ndarray, lands: np.ndarray, neighbors: np.ndarray, rng: np.random.Generator
) -> None:
    for start, stop in lands:
        shape = positions[start:stop] - np.median(positions[start:stop], axis=0)
        positions[start:stop] = shape * len(shape) ** 0.25 / (np.median(np.hypot(*shape.T)) or 1)
    spots = np.array(positions.T.clip(-1e4, 1e4), np.float32, order="C")
    # The ends of random walks over the neighbours hold a cloud in one piece, and seldom cross a gap.
    ends = neighbors[:, :_WALKS]
    for _ in range(_WALK_LENGTH):
        ends = neighbors[ends, rng.integers(NEIGHBORS, size=ends.shape)]
    friends = np.hstack([ends, neighbors])
    for step in track(_HUDDLING_STEPS, "Laying out the map"):
        # At first the ants hardly mind strangers, so that groups can pass through each other and gather.
        shyness = min(1.0, 0.1 + 3 * (1 - step))
        draw_together(spots, lands, friends, step * np.r_[np.full(_WALKS, _PULLS[0] * step), _PULLS])
        back_away(spots, lands, rng.random(_STRANGERS), step * shyness)
    for start, stop in lands:
        positions[start:stop] = spots[:, start:stop].T


def in_plain_units(rows: Matrix, metric: str) -> tuple[Matrix, str]:
    """Return rows near the origin and about 1 apart, and the metric that gives the same neighbours."""
    rows = as_matrix(rows)
    if metric == "cosine":
        rows, metric = directions(rows), "euclidean"
    rows = rescaled(rows, natural_unit(rows))
    return (rows if scipy.sparse.issparse(rows) else rows - np.median(rows, axis=0)), metric


def distances_to(rows: Matrix, companions: np.ndarray, metric: str) -> np.ndarray:
    """Return the distance from each row to each of its companions, in the shape of `companions`."""
    distances = np.empty(companions.shape)
    for part in blocks(rows.shape[0], max(1, 2**17 * rows.shape[0] // max(1, rows.size))):
        for place in range(companions.shape[1]):
            gaps = rows[part] - rows[companions[part, place]]
            distances[part, place] = (abs(gaps) if metric == "manhattan" else gaps * gaps).sum(axis=1)
    return distances if metric == "manhattan" else np.sqrt(distances)


@compiled
def pace_out(
    positions: np.ndarray, order: np.ndarray, companions: np.ndarray, distances: np.ndarray, step: float
) -> None:
    """Each ant meets its companions, and the two close `step` of the gap to their distance in the data.

    Rows that lie in a plane end up in their true shape.
    """
    for ant in order:
        for place in range(companions.shape[1]):
            other = companions[ant, place]
            dx = positions[ant, 0] - positions[other, 0]
            dy = positions[ant, 1] - positions[other, 1]
            apart = np.sqrt(dx * dx + dy * dy)
            if apart > 0:
                push = 0.5 * step * (distances[ant, place] / apart - 1)
                positions[ant, 0] += push * dx
                positions[ant, 1] += push * dy
                positions[other, 0] -= push * dx
                positions[other, 1] -= push * dy


@compiled
def draw_together(spots: np.ndarray, lands: np.ndarray, neighbors: np.ndarray, pulls: np.ndarray) -> None:
    """Each ant draws together with its neighbours in the data. `spots` has shape (2, n_ants).

    The pull fades with distance, so an ant gives up on far neighbours to stay with near ones.
    """
    x, y = spots[0], spots[1]
    for start, stop in lands:
        for place in range(len(pulls)):
            for ant in range(start, stop):
                other = neighbors[ant, place]
                dx, dy = x[ant] - x[other], y[ant] - y[other]
                pull = pulls[place] / (1 + dx * dx + dy * dy)
                x[ant] -= pull * dx
                y[ant] -= pull * dy
                x[other] += pull * dx
                y[other] += pull * dy


@compiled
def back_away(spots: np.ndarray, lands: np.ndarray, shifts: np.ndarray, step: float) -> None:
    """Each ant backs away from strangers close by: those that follow it by `shifts` of its land's rows.

    One shift for all ants makes the inner loop run over adjacent memory, several ants at a time.
    """
    one = np.float32(1)
    for start, stop in lands:
        size = stop - start
        ring = np.concatenate((spots[:, start:stop], spots[:, start:stop]), axis=1)
        x, y, away_x, away_y = ring[0], ring[1], np.zeros(size, np.float32), np.zeros(size, np.float32)
        met = shifts[:size]
        for shift in met:
            other_x, other_y = x[int(shift * size) :], y[int(shift * size) :]
            for ant in range(size):
                dx, dy = x[ant] - other_x[ant], y[ant] - other_y[ant]
                nearness = one / (one + dx * dx + dy * dy)
                away_x[ant] += nearness * nearness * dx
                away_y[ant] += nearness * nearness * dy
        # In a large land fewer strangers are close by, so each counts for more; in full proportion, one
        # meeting would throw an ant clear of its neighbours.
        push = step * 12 * size**0.25 / len(met)
        for ant in range(size):
            spots[0, start + ant] += push * away_x[ant]
            spots[1, start + ant] += push * away_y[ant]
