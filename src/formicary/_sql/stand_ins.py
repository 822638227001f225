"""A few planes in place of a rule that SQL cannot hold, such as that of the nearest landmark.

Each exit has some planes, and the highest plane wins. With one each that is multinomial logistic regression,
and with more it draws bent boundaries as nearest prototypes do, which is how it starts.

References
----------
Seo and Obermayer (2003), "Soft learning vector quantization".
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

# The planes for each exit that are tried in turn. SQLite's MAX takes up to 127 values.
_SIZES = (1, 4, 16, 64)
# More planes must agree on this much more of the rows, and may hold at most so many numbers in all.
_GAIN, _MOST_NUMBERS = 0.004, 5_000
# A stand-in learns from so many rows. If there are fewer, up to so many for each are made up near them.
_ROWS, _MADE_UP = 4_000, 10
# The share of those that lie further off, and what each of them counts for.
_FAR = 0.2
# On so many rows, an agreement of 95% has a standard error of about half a point.
_FOLDS, _TRIED_ROWS = 5, 1_500
# The ridge only keeps the planes finite where the exits can be told apart without error.
_ITERATIONS, _RIDGE = 100, 1e-5


Rule = Callable[[np.ndarray], np.ndarray]


class Examples(NamedTuple):
    """Rows, and the exit that each takes by the rule."""

    rows: np.ndarray
    exits: np.ndarray
    weights: np.ndarray

    def only(self, chosen: np.ndarray) -> "Examples":
        return Examples(*(each[chosen] for each in self))


class Planes(NamedTuple):
    """A row's scores are `slopes @ (row - middle) + offsets`. It takes the exit of the highest."""

    slopes: np.ndarray
    offsets: np.ndarray
    middle: np.ndarray
    exits: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.exits[((rows - self.middle) @ self.slopes.T + self.offsets).argmax(axis=1)]


def folds_of(count: int) -> np.ndarray:
    """Each row's fold, or -1 if enough others are held out to measure by."""
    folds = np.random.default_rng(0).permutation(count) % _FOLDS
    return np.where(folds * count < _TRIED_ROWS * _FOLDS, folds, -1)


def stand_in(
    examples: Examples, folds: np.ndarray, wanted: np.ndarray, stays: np.ndarray, rule: Rule | None = None
) -> tuple[Planes, np.ndarray]:
    """Fit planes to the examples. Also return each one's exit by planes that were not fitted to its fold.

    `wanted` is the exit that each would take as a new row. One that `stays` is fitted to in any fold. The
    `rule` gives the exit of any row, or -1; by default it is that of the nearest example.
    """
    rows, exits, weights = examples
    held = [folds == fold for fold in np.unique(folds[folds >= 0]) if (folds != fold).any()]
    lessons = [_lesson(examples.only(~each | stays), rule) for each in held]
    best, size, taken = -1.0, 1, np.full(len(rows), -1)
    for tried in _SIZES if held else ():
        if tried > 1 and tried * len(np.unique(exits)) * rows.shape[1] > _MOST_NUMBERS:
            break
        found = taken.copy()
        for each, lesson in zip(held, lessons, strict=True):
            found[each] = _fitted(lesson, tried)(rows[each])
        agreement = np.average((found == wanted)[folds >= 0], weights=weights[folds >= 0])
        if agreement > best + _GAIN:
            best, size, taken = agreement, tried, found
        if best > 1 - _GAIN or tried > 4 * size:  # Twice in a row, more planes did not help.
            break
    planes = _fitted(_lesson(examples, rule), size)
    return planes, np.where(taken < 0, planes(rows), taken)


def _lesson(examples: Examples, rule: Rule | None) -> Examples:
    """Thin the examples out, but for those of a small exit; or make more up."""
    rows, exits, weights = examples
    rng = np.random.default_rng(0)
    if len(rows) >= _ROWS:
        chances = np.minimum(np.maximum(_ROWS / len(rows), 50 / np.bincount(exits)[exits]), 1)
        kept = rng.random(len(rows)) < chances
        return Examples(rows, exits, weights / chances).only(kept)
    index = NearestNeighbors(n_neighbors=min(10, len(rows))).fit(rows)
    starts = rng.integers(len(rows), size=min(_ROWS - len(rows), _MADE_UP * len(rows)))
    near = index.kneighbors(rows, return_distance=False)
    made = rows[starts].copy()
    for _ in range(3):
        toward = near[starts, rng.integers(near.shape[1], size=len(starts))]
        made += rng.normal(0.15, 0.35, (len(starts), 1)) * (rows[toward] - rows[starts])
    # A few lie on the way to any other row, so that a row in a gap goes to the nearer side.
    is_far = rng.random(len(starts)) < _FAR
    made[is_far] += rng.random((is_far.sum(), 1)) * (rng.choice(rows, is_far.sum()) - made[is_far]) / 2
    theirs = rule(made) if rule else exits[index.kneighbors(made, 1, return_distance=False)[:, 0]]
    kept = theirs >= 0
    return Examples(
        np.r_[rows, made[kept]],
        np.r_[exits, theirs[kept]],
        np.r_[weights, (weights[starts] * np.where(is_far, _FAR, 1))[kept]],
    )


def _fitted(examples: Examples, size: int) -> Planes:
    """Start from k-means within each exit, then raise the likelihood of each row's own exit."""
    rows, exits, shares = examples.rows, examples.exits, examples.weights / examples.weights.sum()
    middle = shares @ rows
    centers, owners, spread = [], [], 0.0
    for each in np.unique(exits):
        own = exits == each
        with warnings.catch_warnings(action="ignore"):  # Of copies, which leave it fewer centres.
            means = KMeans(min(size, own.sum() // 10 + 1), n_init=1, max_iter=10, random_state=0)
            means.fit(rows[own] - middle, sample_weight=shares[own])
        centers.append(means.cluster_centers_)
        owners += [each] * len(centers[-1])
        spread += means.inertia_
    unit = np.sqrt(spread + 1e-4 * shares @ np.square(rows - middle).sum(axis=1)) or 1.0
    prototypes, points = np.vstack(centers) / unit, (rows - middle) / unit
    is_own = exits[:, None] == np.array(owners)
    # Each plane is tilted about its own prototype, which keeps its slopes and its height apart.
    start = np.zeros((len(prototypes), rows.shape[1] + 1))

    def planes(changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tilts, lifts = np.hsplit(changes.reshape(start.shape), [-1])
        return 2 * prototypes + tilts, lifts[:, 0] - ((prototypes + tilts) * prototypes).sum(axis=1)

    def loss(changes: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, offsets = planes(changes)
        beliefs = softmax(points @ slopes.T + offsets, axis=1) + 1e-30
        right = (beliefs * is_own).sum(axis=1, keepdims=True)
        errors = shares[:, None] * beliefs * (1 - is_own / right)
        lifts = errors.sum(axis=0)[:, None]
        gradient = np.c_[errors.T @ points - lifts * prototypes, lifts].ravel()
        return _RIDGE * changes @ changes - shares @ np.log(right[:, 0]), gradient + 2 * _RIDGE * changes

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    slopes, offsets = planes(found.x)
    return Planes(slopes / unit, offsets, middle, np.array(owners))
