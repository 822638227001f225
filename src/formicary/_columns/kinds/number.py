"""Numbers: read in one style for a whole column, and scaled. Dates are read and encoded in the same way."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from formicary._columns.conventions import BASIC, Conventions
from formicary._columns.doubts import note_doubts
from formicary._columns.features import Column, Decision, Feature, set_aside, why_empty
from formicary._columns.identifiers import (
    named_as_id,
    numbers_bear_out_name,
    why_numbers_are_ids,
)
from formicary._columns.kinds.category import Boolean, Category
from formicary._columns.kinds.ordered import Ordered
from formicary._columns.notations import is_notation
from formicary._columns.notations.amounts import usual_style
from formicary._columns.scaling import Scale, in_order, learn_scale
from formicary._columns.values import LARGEST, ValueReader, spread_over
from formicary._columns.weights import FEW_VALUES, PILE
from formicary._columns.words import span
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import Readings, as_text
from formicary._files.table import STYLES, counted, quoted

_STYLE_WORDS = {"comma": "decimal comma", "day-first": "day first", "month-first": "month first"}
_EXACT_INTEGERS = 1e15
# Some survey tools mark a tick box with the number of its option.
_MOST_OPTIONS = 100


@dataclass(frozen=True, eq=False)
class Number(Ordered):
    """`style` is the one that the cells were read in, if it mattered, and `option` is how a user gives it.

    One that `is_declared` has its cells taken as they stand: no code or blank is given another meaning.

    >>> Number("latitude", np.empty(0)).spoken(51.50712, 51.51988, 51.50712)
    ['51.507', '51.52', '51.507']
    """

    kind, turn = "number", 20
    option: ClassVar = "decimal"
    style: str | None = None
    is_declared: bool = field(default=False, kw_only=True)

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        column = reader.table.column(name)
        if column.dtype in (pl.Boolean, pl.Categorical, pl.Enum) or not cls.might_be(reader, name):
            return None
        if len(column) > 5000 and column.dtype == pl.String:
            sample = cls.readings(reader, name, 1000)
            if 4 * sample.readable.sum() < sample.present.sum():
                return None
        found = cls.readings(reader, name)
        n_read, n_present = np.count_nonzero(found.readable), np.count_nonzero(found.present)
        if 2 * n_read <= n_present or (found.limits is not None and len(found.limits) == n_read):
            return None
        if n_read < n_present and not named_as_id(name):
            unread = np.flatnonzero(found.present & ~found.readable)
            words = column[unread].unique()
            is_graded = column.n_unique() <= 12 and len(unread) > 2 * len(words)
            if is_graded or (n_read < 0.9 * n_present and len(words) > 3):
                reader.notes[name, "unread"] = (
                    f"{reader.not_a(cls.kind, name, unread[0], found)}. With {len(unread):,} such cells, "
                    "the column was read as text. To count them as missing, give "
                    f"{option('types', {name: cls.kind})}."
                )
                return None
        if cls is Number and _are_codes(name, found.values):
            if Category.has_room_for(found.values) and (wanted or not named_as_id(name)):
                return Category.declared(reader, name)
            if not wanted:
                return set_aside(name, "id", "its name and its values say that it is an id or a code")
        return cls.checked(reader, name, found, wanted)

    @classmethod
    def declared(cls, reader: ValueReader, name: str) -> Feature | Decision:
        found = cls.readings(reader, name)
        if found.present.any() and not found.readable.any():
            first = int(found.present.argmax())
            cell = quoted(reader.table.column(name)[first])
            raise InputError(
                f"{option('types')}: {reader.place(name, first)} is {cell}, which is not a {cls.kind}."
            )
        feature = cls.checked(reader, name, found, wanted=True)
        return replace(feature, is_declared=True) if isinstance(feature, Number) else feature

    def again(self, reader: ValueReader) -> Feature | Decision:
        values = read_numbers(type(self), reader, self.name, self.style, {}, self.conventions).values
        if np.isnan(values).all():
            return set_aside(self.name, "empty", "it has no values")
        return replace(self, values=values)

    def read_as(self, column: Column, reader: ValueReader) -> Feature:
        if column.feature is not type(self):
            return self
        values = column.read(reader, {column.name: self.name}, {})
        return replace(self, values=values, conventions=column.conventions)

    @staticmethod
    def might_be(reader: ValueReader, name: str) -> bool:
        """Whether a column is worth reading. 00742 is a code, but two digits are more often a month."""
        if name in reader.plain or (column := reader.table.column(name)).dtype != pl.String:
            return True
        sample = spread_over(column, 2000)
        return not sample.str.contains(r"^\s*0\d{2,}\s*$").any() or bool(sample.str.contains(r"[.,]").any())

    @staticmethod
    def readings(
        reader: ValueReader, name: str, limit: int | None = None, notation: str | None = None
    ) -> Readings:
        """Read a column, or `limit` cells spread over it, in every style: in a `notation`, or in its own."""
        return reader.quantities(name, limit, notation)

    @staticmethod
    def knows(notation: str) -> bool:
        """Whether a saved column of this kind can have the notation."""
        return notation == BASIC or is_notation(notation)

    @classmethod
    def checked(cls, reader: ValueReader, name: str, found: Readings, wanted: bool) -> Feature | Decision:
        """Return the feature, which is a boolean if it holds only 0 and 1, or set it aside."""
        feature = cls.settled(reader, name, found)
        present = feature.ordered
        distinct = present.compress(np.r_[True, present[1:] != present[:-1]][: len(present)])
        is_mark = cls is Number and len(distinct) == 1 and distinct[0] in range(1, _MOST_OPTIONS)
        if is_mark and (tick_box := Boolean.ticked(name, ~np.isnan(feature.values), f"{distinct[0]:.0f}")):
            return tick_box
        if reason := why_empty(len(distinct), len(present), len(feature.values), wanted):
            return set_aside(name, *reason)
        if cls is not Number:
            return feature
        if not wanted and (why := why_numbers_are_ids(name, feature.values, distinct)):
            return set_aside(name, "id", why)
        if distinct[:3].tolist() == [0, 1]:
            return Boolean(name, np.nan_to_num(feature.values, nan=-1).astype(np.int32), ("0", "1"))
        note_doubts(reader, name, present, distinct, feature.style, wanted)
        return feature

    @classmethod
    def settled(cls, reader: ValueReader, name: str, found: Readings, learnt: str | None = None) -> Self:
        """Read in one style. The user decides, then the currency, other columns, and what was `learnt`."""
        style = found.shown
        if found.doubtful and not (style := getattr(reader.options, cls.option)):
            shown = cls._styles_shown(reader, BASIC if found.notation == BASIC else None)
            usual = None if found.notation == BASIC else usual_style(found.unit, found.doubtful)
            if usual and learnt in (None, usual):
                style = usual
            elif len(shown) == 1:
                (style,) = shown
            elif learnt and not (learnt == "point" and reader.table.separator == ";"):
                style = learnt
            else:
                style = cls.assumed_style(reader, name, str(found.doubtful), conflicting=bool(shown))
        values = found.by_style[style or next(iter(found.by_style))]
        if len(wild := np.flatnonzero((values > LARGEST) | (values < -LARGEST))):
            what = "an infinite value" if np.isinf(values[wild[0]]) else "a value too large to compute with"
            cell = reader.table.column(name)[int(wild[0])]
            raise InputError(
                f"{reader.place(name, wild[0])} is {quoted(cell)}, {what}. Correct it, count it as missing "
                f"with {option('missing', [str(cell)])}, or leave the column out with {option('ignore')}."
            )
        if len(unread := np.flatnonzero(found.present & np.isnan(values))):
            others = f", like {counted(len(unread) - 1, 'other cell')} there" if len(unread) > 1 else ""
            reader.notes[name, "unread"] = (
                f"{reader.not_a(cls.kind, name, unread[0], found)}. It counts as missing{others}. Correct "
                f"it, name it with {option('missing')}, or change the column's kind with {option('types')}."
            )
        if found.flagged is not None:
            cell = reader.table.column(name)[int(found.flagged[0])]
            reader.notes[name, "flagged"] = (
                f"{reader.place(name, found.flagged[0])} is {quoted(cell)}. Its flag or footnote mark was "
                f"left out, and its number used. The column has {counted(len(found.flagged), 'such cell')}."
            )
        unit = found.unit if found.unit.startswith("out of") else found.unit and f"in {found.unit}"
        remarks = tuple(filter(None, [_STYLE_WORDS.get(style or ""), unit, *found.remarks]))
        conventions = Conventions(found.notation or BASIC)
        feature = cls(name, values, style, remarks=remarks, unit=found.unit, conventions=conventions)
        if found.ordered is not None:
            vars(feature)["ordered"] = in_order(found.ordered)
        return feature

    @classmethod
    def _styles_shown(cls, reader: ValueReader, notation: str | None) -> set[str]:
        if (asked := (cls.kind, notation)) not in reader.styles_shown:
            names = [name for name, dtype in reader.table.cells.schema.items() if dtype == pl.String]
            likely = (name for name in names[:200] if cls.might_be(reader, name))
            found = (cls.readings(reader, name, 2000, notation) for name in likely)
            reader.styles_shown[asked] = {
                each.shown for each in found if each.shown and each.readable.sum() > 0.9 * each.present.sum()
            }
        return reader.styles_shown[asked]

    @staticmethod
    def assumed_style(reader: ValueReader, name: str, cell: str, conflicting: bool) -> str:
        """The style of a doubtful cell, going by the kind of file alone. Raises if that does not tell."""
        doubt, separator = f"The column {quoted(name)} has cells like {quoted(cell)}", reader.table.separator
        choice = f"Give {option('decimal', 'point')} or {option('decimal', 'comma')}."
        point_is_usual = separator == "," or ("," not in cell and separator != ";")
        if conflicting or not point_is_usual or ("," not in cell and _mixes_whole_numbers(reader, name)):
            raise InputError(f"{doubt}, whose mark may part decimals or thousands. {choice}")
        if separator != "," or "," in cell:
            reader.notes[name, "style"] = (
                f"{doubt}, which were read with a decimal point. If that is wrong, give "
                f"{option('decimal', 'comma')}."
            )
        return "point"

    def learn(self, standardise: bool) -> Column:
        scale = learn_scale(self.ordered) if standardise else Scale()
        return Scaled(self.name, type(self), scale, self.style, conventions=self.conventions)

    def under(self, conventions: Conventions, reader: ValueReader) -> Self:
        """Return it with its codes as missing, and its blanks as zeros, if the conventions say so."""
        values = self.values
        if conventions.codes:
            values = np.where(np.isin(values, conventions.codes), np.nan, values)
        if conventions.blank == "zero":
            values = np.where(reader.blanks(self.name), 0, values)
        return replace(self, values=values, conventions=conventions)

    def stand_in(self) -> float:
        """A value for the rows to which the column does not apply: one spread below nearly all the others."""
        scale, low = learn_scale(self.ordered, self.kind == "date"), self.ordered[len(self.ordered) // 100]
        if scale.knee is None:
            return float(low - scale.spread)
        return float(scale.knee * np.sinh(np.arcsinh(low / scale.knee) - scale.spread))

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        is_sound = not saved["keys"] and saved["style"] in (None, *STYLES.get(cls.kind, STYLES["number"]))
        return Scaled.from_json(saved, cls, is_sound)

    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if not standardise or counts.max(initial=0) < max(4, counts.sum() / FEW_VALUES):
            return False
        if not 4 < len(levels) <= FEW_VALUES:
            return len(levels) <= 4 or counts.max() > PILE * counts.sum()
        # Ratings that fall into camps of their own show groups, as a measurement does.
        peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        between = np.where(np.diff(levels) > 1.5 * np.median(np.diff(levels)), 0, counts[1:])
        return not (4 * between + 4 < peaks[1:]).any()

    def plain(self, value: Any) -> float | str | None:
        return None if math.isnan(value) else float(value)

    def written(self, value: float, step: float, extent: float) -> str:
        """Three significant digits, or as many more as tell it from the others. Years get no comma."""
        if value == 0:
            return "0"
        size, resolution = math.floor(math.log10(abs(value))), min(step, extent / 10)
        needed = -math.floor(math.log10(resolution)) if 0 < resolution < math.inf else 2 - size
        decimals = max(2 - size, needed)
        if not 1e-4 <= abs(value) < _EXACT_INTEGERS:
            return f"{value:.{min(size + decimals + 1, 15)}g}"
        text = f"{value:{',' if size >= 4 else ''}.{min(max(decimals, 0), 14 - size)}f}"
        return text.rstrip("0").rstrip(".") if "." in text else text


class Scaled(Column):
    """One column of numbers, brought to scale."""

    feature: type[Number]

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        name = names[self.name]
        batch = read_numbers(self.feature, reader, name, self.style, styles, self.conventions)
        if self.unit is not None and self._is_other_unit(batch):
            new, old = (
                f"in {quoted(unit)}" if unit else "without a unit" for unit in (batch.unit, self.unit)
            )
            reader.notes[name, "unit"] = (
                f"The column {quoted(name)} is {new}, but was {old} in the fit. Its numbers are taken as "
                "they stand, so convert them if the units differ."
            )
        return batch.values

    def _is_other_unit(self, batch: Number) -> bool:
        """Where only one side names its unit, the values must show the difference."""
        new, old = (_unit_key(str(unit)) for unit in (batch.unit, self.unit))
        if new == old or (new and old) or self.usual is None:
            return new != old
        known = batch.values[np.abs(batch.values) > 0]
        is_usual = (
            (self.usual.low <= known) & (known <= self.usual.high) & (np.abs(known) >= self.usual.small)
        )
        return bool(2 * is_usual.sum() < len(known))

    def gauge(self, values: np.ndarray) -> np.ndarray:
        return values

    def strayed(self, side: str) -> str | None:
        assert self.usual is not None
        low, high, small = self.feature(self.name, np.empty(0)).spoken(*self.usual[:3])
        if side == "small":
            return f"within {small} of zero, where next to none of the fit's did"
        return f"{side} the range of nearly all the fit's, {span(low, high)}"

    def exceeding(self, edge: float) -> str:
        low, high, _ = (self.usual or (edge,) * 3)[:3]
        return f"lie above {self.feature(self.name, np.empty(0)).spoken(edge, low, high)[0]}"

    def block(self, values: np.ndarray) -> np.ndarray:
        if (stand_in := self.conventions.stand_in) is not None:
            values = np.where(np.isnan(values), stand_in, values)
        return self.scale(values)[:, None]

    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        scaled = self.scale(values)
        return scaled if np.isfinite(scaled).all() else np.nan_to_num(scaled, nan=np.pi)

    def remarks(self, shares_scale: bool) -> list[str]:
        how = "on one scale, as coordinates are" if shares_scale else "standardised"
        if self.scale.knee is not None:
            how = "long tail, so standardised on a log scale"
        scaling = "not scaled" if self.scale.low is None else how
        return [scaling] if self.weight == 1 else [scaling, f"weight {self.weight:.2g}"]


def _unit_key(unit: str) -> str:
    """Letter case and a plural do not count, but ms is not m, and mW is not MW."""
    return re.sub(r"(?<=..)s$", "", re.sub(r"^m(?=[A-Z])", "milli", unit).casefold())


def read_numbers(
    kind: type[Number],
    reader: ValueReader,
    name: str,
    learnt: str | None,
    styles: dict[str, str],
    conventions: Conventions,
) -> Number:
    """Read a column of new rows, in the style of the batches before if it shows none of its own."""
    if not kind.knows(conventions.notation):
        raise InputError(
            f"The model reads the column {quoted(name)} as {quoted(conventions.notation)}, which this "
            "release of formicary cannot."
        )
    found = kind.readings(reader, name, None, conventions.notation)
    if np.count_nonzero(found.present) > 1 and not found.readable.any():
        cell = as_text(reader.table.column(name))[first := int(found.present.argmax())]
        raise InputError(
            f"{reader.place(name, first)} is {quoted(cell)}, but the model needs a {kind.kind} there."
        )
    if name in styles and found.doubtful:
        found = found._replace(shown=styles[name], doubtful=None)
    batch = kind.settled(reader, name, found.without(conventions.codes), learnt)
    if (style := batch.style) and styles.setdefault(name, style) != style:
        raise InputError(
            f"The column {quoted(name)} was read with {option(kind.option, styles[name])} before row "
            f"{reader.table.row(0)}, but later rows need {option(kind.option, style)}. Give that, or "
            "correct the file."
        )
    return batch.under(conventions, reader)


def _are_codes(name: str, values: np.ndarray) -> bool:
    sample = values[:: len(values) // 2000 + 1]
    return numbers_bear_out_name(name, np.unique(sample[np.isfinite(sample)]))


def _mixes_whole_numbers(reader: ValueReader, name: str) -> bool:
    """Whatever writes 950 for 950.000 also writes 3.75 for 3.750, unless that means 3750."""
    text = as_text(reader.table.column(name))
    return bool(text.str.contains(r"^\s*-?[1-9]\d*\s*$").any() and text.str.contains(r"\.\d\d0\s*$").any())
