"""Each cluster's rate or mean, with an interval and a lift, from the rows whose outcome the fit never saw."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from formicary._columns.prepared import Prepared
from formicary._columns.values import ValueReader
from formicary._core.errors import InputError
from formicary._outcomes.reading import Outcome, read_outcome

# The chance that an interval misses, and that any cluster of a level shows a lift by chance.
_RISK = 0.05


@dataclass(frozen=True)
class HeldOut:
    """An outcome's held-out rows chose no split, so they measure any level and any edit.

    `places` are their positions among the rows that are described.
    """

    outcome: Outcome
    places: np.ndarray

    @classmethod
    def of(cls, prepared: Prepared, described: Prepared) -> Self | None:
        """None if there is no outcome. Of a table in parts, more rows are `described` than were prepared."""
        if prepared.options.outcome is None:
            return None
        reader = ValueReader(prepared.table, prepared.options.reading)
        try:
            outcome = read_outcome(reader, prepared.options, prepared.features)
        except InputError:
            return None
        places = rows = outcome.held_out
        if described.table is not prepared.table:
            places = np.searchsorted(described.table.rows, prepared.table.rows[rows])
        return cls(outcome, places) if len(rows) else None

    def facts(self, labels: np.ndarray) -> dict[str, Any]:
        """The figures as the JSON holds them, given the label of every described row."""
        outcome, classes = self.outcome, self.outcome.classes or (None,)
        rows, own = outcome.held_out, labels[self.places]
        values, weights = outcome.values[rows], outcome.weights[rows]
        numbers = np.unique(labels[labels >= 0]).tolist()
        columns = [_Column(each, weights, bool(outcome.classes)) for each in values.T]
        risk = _RISK / max(1, len(numbers) * len(classes))
        return {
            "column": outcome.name,
            "n_measured": len(rows),
            "n_missing": int(np.isnan(outcome.values[:, 0]).sum()),
            "overall": [{"class": c, "mean": each.mean} for c, each in zip(classes, columns, strict=True)],
            "clusters": [
                {"cluster": number, "class": name} | column.figures(own == number, risk)
                for number in numbers
                for name, column in zip(classes, columns, strict=True)
            ],
        }


class _Column:
    """The held-out values of a number, or of one class as 0 and 1."""

    def __init__(self, values: np.ndarray, weights: np.ndarray, is_rate: bool) -> None:
        self.values, self.weights, self.is_rate = values, weights, is_rate
        self.mean, self.variance, self.size = _moments(values, weights)

    def figures(self, chosen: np.ndarray, risk: float) -> dict[str, Any]:
        """A cluster `differs` if a wider interval, of this `risk`, leaves out the mean of all the rows."""
        found: dict[str, Any] = {"n_measured": int(chosen.sum()), "differs": False}
        if chosen.sum() < 2:
            return found | dict.fromkeys(("mean", "low", "high", "lift"))
        mean, variance, size = _moments(self.values[chosen], self.weights[chosen])
        low, high = self._interval(mean, variance, size, risk)
        # A cluster that missed the few large amounts has too narrow an interval. The table's variance knows.
        is_far = abs(mean - self.mean) > -ndtri(risk / 2) * np.sqrt(
            self.variance * max(1 / size - 1 / self.size, 0)
        )
        found["differs"] = bool(not low <= self.mean <= high and (is_far or self.is_rate))
        low, high = self._interval(mean, variance, size, _RISK)
        lift = mean / self.mean if self.mean > 0 and mean >= 0 and self._has_lift else None
        return found | {"mean": mean, "low": low, "high": high, "lift": lift}

    @property
    def _has_lift(self) -> bool:
        """A ratio means something only for amounts. A few, such as refunds, may be negative."""
        return bool(self.weights @ np.minimum(self.values, 0) >= -0.1 * self.mean * self.weights.sum())

    def _interval(self, mean: float, variance: float, size: float, risk: float) -> tuple[float, float]:
        """Clopper and Pearson's for a rate. Student's for a mean, with one more row of the table's spread."""
        if self.is_rate:
            hits, misses = mean * size, (1 - mean) * size
            low = betaincinv(hits, misses + 1, risk / 2) if hits > 0 else 0
            return float(low), float(betaincinv(hits + 1, misses, 1 - risk / 2) if misses > 0 else 1)
        freedom = max(size - 1, 1)
        reach = stdtrit(freedom, 1 - risk / 2) * np.sqrt((variance + self.variance / size) / freedom)
        return float(mean - reach), float(mean + reach)


def _moments(values: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """The mean, the variance, and Kish's effective number of rows."""
    mean = float(np.average(values, weights=weights))
    variance = float(np.average(np.square(values - mean), weights=weights))
    return mean, variance, float(weights.sum() ** 2 / (weights @ weights))
