"""Numbers brought to one scale, which neither a wild cell nor a long tail decides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# A tail reaches this many times as far as the small values, which no rating or other short scale does.
_TAIL = 20
# Units mostly differ by 10 or more, so spreads within the root of that are taken to be in the same one.
_ALIKE = 3
# So many columns that all take both signs come from a model, not from instruments.
_MANY = 10


class Scale(NamedTuple):
    """Maps x to `(t - center) / spread`, where t is x, or `asinh(x / knee)` for a long tail.

    Beyond the fences `low` and `high`, in scaled units, distance grows by its logarithm only: a wild
    cell still makes its row an outlier, but cannot outweigh every other column.
    """

    center: float = 0.0
    spread: float = 1.0
    knee: float | None = None
    low: float | None = None
    high: float | None = None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        straightened = values if self.knee is None else np.arcsinh(values / self.knee)
        scaled = np.subtract(straightened, self.center, dtype=np.float64)
        scaled /= self.spread
        if self.low is not None and (wild := (scaled < self.low) | (scaled > self.high)).any():
            inside = np.clip(scaled, self.low, self.high)[wild]
            scaled[wild] = inside + 2 * np.arcsinh(np.clip(scaled[wild] - inside, -1e300, 1e300) / 2)
        return scaled


def in_order(values: np.ndarray) -> np.ndarray:
    """Return the values sorted and without NaN, which takes no copy if they are so already."""
    if (values[:-1] <= values[1:]).all() and not np.isnan(values[:1]).any():
        return values
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def learn_scale(values: np.ndarray, is_date: bool = False) -> Scale:
    """Standardise by the mean and deviation of the values within the fences.

    The deviation is kept, not the quartiles, which would shrink a column of two equal groups and blow up
    one that is mostly constant.

    >>> scale = learn_scale(np.r_[np.tile([9.0, 11.0], 50), 1e9])
    >>> scale(np.array([9.0, 11.0])).tolist()
    [-1.0, 1.0]
    """
    ordered = in_order(values)
    knee = None if is_date else _knee(ordered)
    if knee is not None:
        ordered = np.arcsinh(ordered / knee)
    first, last = _bulk(ordered)
    width = last - first
    tame = _between(ordered, first - width, last + width)
    center = float(tame.mean())
    # A Gaussian's bulk is four deviations wide. No column's may be wider, however rare its other values.
    spread = float(max(((tame - center) / width).std(), 1 / 4) * width)
    return Scale(
        center, spread, knee, float(first - width - center) / spread, float(last + width - center) / spread
    )


def in_one_unit(scales: Sequence[Scale]) -> list[Scale]:
    """Give the columns one spread if they are coordinates, whose geometry standardising would stretch.

    Those are two or three columns of like spread, principal components, and embeddings.

    >>> [scale.spread for scale in in_one_unit([Scale(0, 2, None, -6, 6), Scale(9, 4, None, -6, 6)])]
    [3.0, 3.0]
    """
    if len(scales) < 2 or any(scale.knee or scale.low is None for scale in scales):
        return list(scales)
    spreads = np.array([scale.spread for scale in scales])
    offsets = np.abs([scale.center for scale in scales]) / spreads
    narrow, wide = np.quantile(spreads, [0.1, 0.9], method="nearest")
    are_a_map = len(scales) <= 3 and wide <= _ALIKE * narrow
    are_components = offsets.max() < 0.1 and wide <= _ALIKE**3 * narrow
    are_embedded = len(scales) >= _MANY and np.median(offsets) < 1 and wide <= _ALIKE**2 * narrow
    if not (are_a_map or are_components or are_embedded):
        return list(scales)
    common = float(spreads.mean())
    return [
        Scale(center, common, None, (low or 0) * spread / common, (high or 0) * spread / common)
        for center, spread, _, low, high in scales
    ]


def _between(ordered: np.ndarray, low: float, high: float) -> np.ndarray:
    return ordered[np.searchsorted(ordered, low) : np.searchsorted(ordered, high, side="right")]


def _bulk(ordered: np.ndarray) -> tuple[float, float]:
    """Return the ends of the central 95%, or if those are equal the usual value and a typical other one."""
    trim = int(np.ceil(0.025 * len(ordered))) if len(ordered) >= 8 else 0
    first, last = ordered[trim], ordered[-1 - trim]
    if first == last:
        others = ordered[ordered != first]
        other = others[np.argsort(np.abs(others - first), kind="stable")[(len(others) - 1) // 2]]
        first, last = min(first, other), max(first, other)
    return first, last


def _knee(ordered: np.ndarray) -> float | None:
    """Return where a logarithm should take over, if the values are amounts that spread more as they grow.

    A group far above the rest is no tail: it is about as wide as they are.
    """
    first, last = _bulk(ordered)
    positive = ordered[np.searchsorted(ordered, 0, side="right") :]
    if first < 0 or len(positive) < 20:
        return None
    knee = float(positive[len(positive) // 10])
    if last < _TAIL * knee:
        return None
    bulk = _between(ordered, first, last)
    plain, logged = _lopsidedness(bulk), _lopsidedness(np.arcsinh(bulk / knee))
    return knee if plain > np.log(2) and abs(logged) < plain else None


def _lopsidedness(ordered: np.ndarray) -> float:
    """The log of how much more the values above the mean spread than those below it."""
    ordered = ordered / ordered[-1]
    below, above = (
        part.std() if len(part) else 0
        for part in np.split(ordered, [np.searchsorted(ordered, ordered.mean())])
    )
    return float(np.log(above / below)) if min(above, below) > 1e-12 else 0.0
