"""A direction, such as that of the wind or a ship's heading: degrees that wrap round at north."""

import math
from typing import Any, ClassVar

import numpy as np
import polars as pl

from formicary._columns.conventions import BASIC
from formicary._columns.identifiers import (
    coordinate_named,
    named_as_angle,
    named_as_direction,
    named_as_temperature,
)
from formicary._columns.kinds.cyclic import Cyclic
from formicary._columns.kinds.number import Number
from formicary._columns.values import ValueReader, spread_over
from formicary._files.cells import MISSING_AMONG_VALUES, Readings, as_text, tidied

_RADIANS = "radians"
_ROSE = ("n", "nne", "ne", "ene", "e", "ese", "se", "sse", "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw")
# By notation, the points' degrees. O is east in German and Dutch, and west in the Romance languages.
_ROSES = {
    notation: {point.translate(str.maketrans("esw", letters)): 22.5 * at for at, point in enumerate(_ROSE)}
    for notation, letters in {
        BASIC: "esw",
        "NOSW": "osw",
        "NOZW": "ozw",
        "NESO": "eso",
        "NLSO": "lso",
    }.items()
}
# Weather reports write these where the wind has no direction.
_NO_DIRECTION = MISSING_AMONG_VALUES | {"calm", "var", "vrb", "variable", "cv"}
# Directions need to wrap only if they come within so many degrees of each other across the seam.
_NEAR = 90


class Direction(Cyclic):
    """Values are degrees, from 0 or from -180."""

    kind, turn, bounds, period, seam = "direction", 9, (-180, 360), 360, "360°"
    words: ClassVar = Number.words | {"high": "clockwise", "low": "anticlockwise"}

    @classmethod
    def seems(cls, reader: ValueReader, name: str) -> bool:
        column, is_named = reader.table.column(name), named_as_direction(name)
        is_text = column.dtype in (pl.String, pl.Categorical)
        if (
            not (is_text or column.dtype.is_numeric())
            or coordinate_named(name)[0]
            or named_as_temperature(name)
        ):
            return False
        is_angle = named_as_angle(name)
        if is_text and name not in reader.plain and name not in reader.table.numerals:
            sample = as_text(spread_over(column, 200)).str.head(30)
            if not sample.str.contains(r"\d").any():
                return _are_points(sample, is_named)
            is_angle |= bool(sample.str.contains(r"\d ?[°º]\s*$").any())
        if not (is_named or is_angle):
            return False
        values = cls.readings(reader, name).values
        known = values[~cls._outside(values) & ~np.isnan(values)]
        if not len(known) or np.ptp(known) > 360:
            return False
        # Other angles may just be wide, and a degree may count links. They must crowd to the seam.
        ends = min(np.mean(known < known.min() + 60), np.mean(known > known.max() - 60))
        return bool(np.ptp(known) >= 360 - _NEAR if is_named else np.ptp(known) >= 330 and ends >= 0.03)

    @classmethod
    def readings(
        cls, reader: ValueReader, name: str, limit: int | None = None, notation: str | None = None
    ) -> Readings:
        column = spread_over(reader.table.column(name), limit)
        found = reader.quantities(name, limit, BASIC)._replace(unit="")
        if notation == _RADIANS or (notation is None and _are_radians(found.values)):
            by_style = {style: np.degrees(values) for style, values in found.by_style.items()}
            return found._replace(by_style=by_style, ordered=None, notation=_RADIANS, remarks=("in radians",))
        if column.dtype.is_numeric() or found.readable.sum() == found.present.sum():
            return found
        text = tidied(as_text(column), _NO_DIRECTION, reader.options.missing)
        notation = notation or _rose_of(_as_points(text))
        points = _as_points(text).replace_strict(_ROSES[notation], default=np.nan).to_numpy()
        by_style = {
            style: np.where(np.isnan(points), values, points) for style, values in found.by_style.items()
        }
        present = found.present & text.is_not_null().to_numpy()
        return found._replace(by_style=by_style, present=present, notation=notation)

    @staticmethod
    def knows(notation: str) -> bool:
        return notation in (*_ROSES, _RADIANS)

    def plain(self, value: Any) -> float | None:
        return None if math.isnan(value) else round(float(value) % 360, 10)

    def written(self, value: float, step: float, extent: float) -> str:
        decimals = int(np.clip(np.ceil(-np.log10(min(step, extent / 10, 1))), 0, 5))
        return f"{round(value, decimals) % 360:.{decimals}f}°"

    def exactly(self, value: float) -> str:
        return f"{self.literal(value)}°"


def _are_points(cells: pl.Series, is_named: bool) -> bool:
    """Whether words are points of the compass. Regions are called North and SW too, but none is NNE."""
    points = _as_points(tidied(cells, _NO_DIRECTION)).drop_nulls()
    known = set(points) & _ROSES[_rose_of(points)].keys()
    are_points = len(known) > 3 and points.is_in(known).sum() > 0.9 * len(points)
    return are_points and (is_named or any(len(point) == 3 for point in known))


def _rose_of(points: pl.Series) -> str:
    distinct = set(points.unique())
    return max(_ROSES, key=lambda notation: len(distinct & _ROSES[notation].keys()))


def _as_points(text: pl.Series) -> pl.Series:
    """North-east and N.E. become ne."""
    return text.str.to_lowercase().str.replace_all(r"orth|outh|ast|est|erly|ern|bound|[ ._-]", "")


def _are_radians(values: np.ndarray) -> bool:
    """Whether numbers fill a turn from 0 or from minus π, and go no further."""
    known = values[np.isfinite(values)]
    if not len(known) or not (known % 1).any():
        return False
    low, high = known.min(), known.max()
    return any(
        0 <= low - start + 0.005 < 0.3 and 0 <= start + 2 * np.pi - high + 0.005 < 0.3
        for start in (0, -np.pi)
    )
