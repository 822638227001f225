"""Null samples: plain clouds that are like a table in all but its groups.

Each has the table's own columns with their valleys closed, joined by its own rank correlations (a Gaussian
copula). So a skew, a correlation or a rating's steps are no evidence of groups.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

Draw = Callable[[np.random.Generator], np.ndarray]
Sampler = Callable[[np.ndarray, np.random.Generator], Draw]


def null_sampler(rows: np.ndarray, rng: np.random.Generator) -> Draw:
    """Return a function that draws a plain cloud like the rows, of which some differ."""
    if not (varied := np.ptp(rows, axis=0) > 1e-9 * np.ptp(rows, axis=0).max()).all():
        draw_varied, places = null_sampler(rows[:, varied], rng), np.maximum(np.cumsum(varied) - 1, 0)
        return lambda rng: np.where(varied, draw_varied(rng)[:, places], rows)
    n_rows, n_columns = rows.shape
    ordered = np.sort(rows, axis=0)
    is_binary = (np.diff(ordered, axis=0) > 0).sum(axis=0) == 1
    # A yes or no that goes with other columns marks a kind of row, so in a plain cloud it goes with none.
    categories = _categories(rows > ordered[0], is_binary)
    steps = np.column_stack([_steps_of_one_hump(column) for column in ordered.T])
    # Tied values share the mean of their ranks.
    pairs = zip(ordered.T, rows.T, strict=True)
    ends = np.column_stack([each.searchsorted(own) + each.searchsorted(own, "right") for each, own in pairs])
    scores = ndtri((ends + 1) / 2 / (n_rows + 1))
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)

    def ranks(correlations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Those of a Gaussian sample that has exactly these correlations."""
        noise = rng.normal(size=rows.shape)
        noise -= noise.mean(axis=0)
        mixed = noise @ (_power(noise.T @ noise, -0.5) @ _power(correlations, 0.5))
        return mixed.argsort(axis=0).argsort(axis=0)

    # Ties weaken a correlation, so the Gaussian's is raised until the tied values have the table's.
    wanted = scores.T @ scores / n_rows
    latent, scores = wanted.copy(), np.sort(scores, axis=0)
    for _ in range(4 if (steps == 0).any() else 0):
        tied = np.take_along_axis(scores, ranks(latent, rng), axis=0)
        latent += wanted - tied.T @ tied / n_rows

    def draw(rng: np.random.Generator) -> np.ndarray:
        # The steps between sorted draws are exponential. Rounded values and the far tails keep their own.
        chance = np.where((steps == 0).mean(axis=0) > 0.5, 1, rng.exponential(size=steps.shape))
        chance[:4] = chance[-4:] = 1
        values = np.r_[np.zeros((1, n_columns)), np.cumsum(steps * chance, axis=0)]
        values = (values - values.mean(axis=0)) * rows.std(axis=0) / values.std(axis=0) + rows.mean(axis=0)
        null = np.take_along_axis(values, ranks(latent, rng), axis=0)
        for columns in categories:
            null[:, columns] = rng.permutation(rows[:, columns])
        return null

    return draw


def _steps_of_one_hump(ordered: np.ndarray) -> np.ndarray:
    """The steps between sorted values, made to fall and then rise: Grenander's density with one mode.

    Equal values stay equal. The two end steps stay too, since values pile up at a floor or a ceiling.
    """
    steps = np.diff(ordered)
    inner = np.flatnonzero(steps)[1:-1]
    if len(inner) > 1:
        counts = np.unique(ordered, return_counts=True)[1]
        shares = (counts[1:-2] + counts[2:-1]) / 2
        spacings = steps[inner] / shares

        def fitted(mode: int) -> np.ndarray:
            falling = isotonic_regression(spacings[:mode], weights=shares[:mode], increasing=False)
            return np.r_[falling.x, isotonic_regression(spacings[mode:], weights=shares[mode:]).x]

        modes = np.unique(np.linspace(1, len(inner) - 1, 7).astype(int))
        steps[inner] = shares * min(map(fitted, modes), key=lambda fit: shares @ np.log(fit))
    return steps


def _categories(is_high: np.ndarray, is_binary: np.ndarray) -> list[list[int]]:
    """Group the binary columns. Neighbours of which no row has two are the levels of one category."""
    groups: list[list[int]] = []
    for column in np.flatnonzero(is_binary).tolist():
        if groups and groups[-1][-1] == column - 1 and not is_high[is_high[:, column]][:, groups[-1]].any():
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def _power(symmetric: np.ndarray, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(symmetric)
    kept = values > 1e-10 * values[-1]
    return vectors[:, kept] * values[kept] ** power @ vectors[:, kept].T
