"""The encoder in SQL: each column's `block`, and then the missing cells filled and the weights applied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from formicary._columns.encoder import Encoder
from formicary._columns.features import Column
from formicary._columns.kinds.category import OneHot
from formicary._columns.kinds.cyclic import OnCircle
from formicary._columns.kinds.number import Scaled
from formicary._columns.kinds.ordinal import Ranked
from formicary._columns.kinds.position import OnSphere
from formicary._columns.kinds.tags import MultiHot
from formicary._columns.sample import Sample, as_table
from formicary._columns.values import ValueReader
from formicary._files.cells import MISSING_WORDS, NO, YES
from formicary._files.table import ReadOptions
from formicary._sql import cells
from formicary._sql.steps import Steps, linear, numeral
from formicary._sql.trial import unreadable

# A missing value is estimated from at most so many others. More would lengthen the SQL for little gain.
_PREDICTORS = 8
_UNSEEN = "a value that no column has"


@dataclass(frozen=True)
class Blocks:
    """Writes each column's block. `sample` shows how the fit's cells were spelt."""

    steps: Steps
    sample: Sample
    reading: ReadOptions

    def of(self, column: Column) -> list[str]:
        """The names of the block's values, which are NULL for a missing cell."""
        match column:
            case OneHot():
                values = self._one_hot(column)
            case Scaled():
                values = [self._scaled(column)]
            case OnCircle():
                values = self._on_circle(column)
            case OnSphere():
                values = self._on_sphere(column)
            case MultiHot():
                ticks = cells.tags(
                    self.steps,
                    column.name,
                    column.separator,
                    [cells.spellings_of([key]) for key in column.keys],
                )
                values = [
                    f"CAST({each} AS DOUBLE PRECISION) * {numeral(1 / column.spread)}" for each in ticks
                ]
            case _:
                raise unreadable(column.name, "", f"the type {column.feature.kind}")
        return list(map(self.steps.let, values))

    def _scaled(self, column: Scaled) -> str:
        value, asinh, scale = self._value(column), self.steps.dialect.asinh.format, column.scale
        if column.conventions.stand_in is not None:
            value = f"COALESCE({value}, {numeral(column.conventions.stand_in)})"
        if scale.knee is not None:
            value = asinh(f"{value} * {numeral(1 / scale.knee)}")
        value = f"({value} - {numeral(scale.center)}) * {numeral(1 / scale.spread)}"
        if scale.low is None or scale.high is None:
            return value
        value, (low, high) = (
            self.steps.let(value),
            (numeral(float(f"{x:.8g}")) for x in (scale.low, scale.high)),
        )
        below, above = (f"{fence} + 2 * {asinh(f'({value} - {fence}) * 0.5')}" for fence in (low, high))
        return f"CASE WHEN {value} < {low} THEN {below} WHEN {value} > {high} THEN {above} ELSE {value} END"

    def _on_circle(self, column: OnCircle) -> list[str]:
        angle = f"{self._value(column)} * {numeral(2 * np.pi / column.feature.period)}"
        return [f"{wave}({angle}) * {numeral(1 / column.spread)}" for wave in ("COS", "SIN")]

    def _on_sphere(self, column: OnSphere) -> list[str]:
        codes = [code for code in column.conventions.codes if code]
        halves = [
            cells.without(self.steps, cells.number(self.steps, each, column.style), codes, self.reading)
            for each in column.sources
        ]
        known = [f"{each} IS NOT NULL" for each in halves]
        known += [f"({halves[0]} <> 0 OR {halves[1]} <> 0)"] * (0 in column.conventions.codes)
        north, east = (
            self.steps.let(f"CASE WHEN {' AND '.join(known)} THEN RADIANS({each}) END") for each in halves
        )
        points = f"COS({north}) * COS({east})", f"COS({north}) * SIN({east})", f"SIN({north})"
        return [
            f"({point} - {numeral(center)}) * {numeral(1 / column.spread)}"
            for point, center in zip(points, column.center, strict=True)
        ]

    def _one_hot(self, column: OneHot) -> list[str]:
        """Spellings that the model encodes alike share a level. Any other is as an unseen category."""
        known = [*column.keys, *filter(None, [column.tick])]
        known += [*YES, *NO, *[""] * bool(column.tick)] * (column.feature.kind == "boolean")
        spellings = [_UNSEEN, *self._spellings(column, known)]
        blocks = np.nan_to_num(column.block(self._read(column, spellings)), nan=np.inf)
        levels, places = np.unique(blocks, axis=0, return_inverse=True)
        table = {
            form: place
            for spelling, place in zip(spellings, places.tolist(), strict=True)
            for form in cells.as_compared([spelling])
            if place != places[0]
        }
        level = self.steps.let(cells.looked_up(self.steps, cells.text(self.steps, column.name), table))
        values = []
        for each, unseen in zip(levels.T, blocks[0], strict=True):
            cases = [
                f"WHEN {level} = {at} THEN {numeral(each[at])}"
                for at in np.flatnonzero(each)
                if at != places[0]
            ]
            cases.append(f"WHEN {level} IS NULL THEN {numeral(unseen) if np.isfinite(unseen) else 'NULL'}")
            values.append(f"CAST(CASE {' '.join(cases)} ELSE 0 END AS DOUBLE PRECISION)")
        return values

    def _value(self, column: Column) -> str:
        """A column in its own units, as `Column.read` gives it."""
        steps, name, kind = self.steps, column.name, column.feature.kind
        if isinstance(column, Ranked):
            return steps.let(self._words(column, self._spellings(column, column.ranks)))
        if kind in ("date", "time"):
            value = (cells.date if kind == "date" else cells.hours)(steps, name, column.style)
        else:
            value = cells.number(steps, name, column.style, "°" if kind == "direction" else column.unit)
        if column.conventions.notation == "radians":
            value = steps.let(f"DEGREES({value})")
        value = cells.without(steps, value, column.conventions.codes, self.reading)
        # Such as the points of the compass, ND in an assay, or a blank that means zero.
        words = [each for each in self._spellings(column, ["", "nan"]) if not any(map(str.isdigit, each))]
        if column.conventions.blank != "zero":
            words = [each for each in words if each.strip().lower() not in MISSING_WORDS]
        return steps.let(f"COALESCE({value}, {found})") if (found := self._words(column, words)) else value

    def _words(self, column: Column, spellings: list[str]) -> str:
        """An expression for the values that the model gives to these cells. It is empty if there are none."""
        if not spellings:
            return ""
        # Among the column's own cells, since it would refuse words alone.
        values = self._read(column, [*spellings, *self.sample.get(column.name, ["1"])])
        table = {
            form: float(value)
            for spelling, value in zip(spellings, values, strict=False)
            for form in cells.as_compared([spelling])
            if np.isfinite(value)
        }
        return cells.looked_up(self.steps, cells.text(self.steps, column.name), table) if table else ""

    def _spellings(self, column: Column, keys: Iterable[str]) -> list[str]:
        """The ways in which a database may hold these keys, and those in which the fit's table did."""
        return sorted(cells.spellings_of(keys) | {each or "" for each in self.sample.get(column.name, ())})

    def _read(self, column: Column, spellings: Sequence[str | None]) -> np.ndarray:
        table = as_table({column.name: list(spellings)})
        styles = {column.name: column.style} if column.style else {}
        return column.read(ValueReader(table, self.reading), {column.name: column.name}, styles)


def filled(steps: Steps, encoder: Encoder, values: list[str], missing: np.ndarray) -> list[str]:
    """Return the weighted values, with a missing one estimated from the other columns.

    The model takes it from similar donors, which SQL does not hold. A regression on the donors stands in.
    `missing` marks the missing values of some rows: what is usually missing with a value cannot estimate it.
    """
    means = encoder.donors.mean(axis=0)
    offsets, weights = encoder.donors - means, encoder.weights
    others = [
        f"COALESCE({value}, {numeral(float(f'{mean:.4g}'))})"
        for value, mean in zip(values, means, strict=True)
    ]
    found, moments = [], offsets.T @ offsets
    for start, end in pairwise(np.cumsum([0, *(column.width for column in encoder.columns)])):
        seen, own_moments = offsets, moments
        if len(patterns := missing[missing[:, start]]):
            seen = offsets * ~patterns[np.arange(len(offsets)) % len(patterns)]
            own_moments = seen.T @ seen
        for place in range(start, end):
            slopes = _regression(
                own_moments, seen.T @ offsets[:, place], offsets[:, place], slice(start, end)
            )
            estimate = linear(slopes, others, means[place], means, digits=3)
            weight = "" if weights[place] == 1 else f" * {numeral(weights[place])}"
            found.append(steps.let(f"COALESCE({values[place]}, {estimate}){weight}"))
    return found


def _regression(moments: np.ndarray, products: np.ndarray, target: np.ndarray, barred: slice) -> np.ndarray:
    """Forward selection: add the column that explains most, while it explains more than chance would."""
    slopes, chosen, left = np.zeros(len(products)), list[int](), float(target @ target)
    for _ in range(_PREDICTORS):
        through = np.linalg.solve(moments[np.ix_(chosen, chosen)], moments[chosen])
        fresh = moments.diagonal() - (moments[chosen] * through).sum(axis=0)
        is_new = fresh > 0.01 * moments.diagonal() + 1e-12
        is_new[barred] = False
        gains = is_new * (products - products[chosen] @ through) ** 2 / np.where(is_new, fresh, 1)
        if gains.max() <= 2 * np.log(2 * len(products)) * left / len(target) + 1e-9:
            break
        chosen.append(int(gains.argmax()))
        left = max(left - gains.max(), 0)
    slopes[chosen] = np.linalg.solve(moments[np.ix_(chosen, chosen)], products[chosen])
    return slopes
