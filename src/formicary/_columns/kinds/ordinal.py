"""Answers in an order, such as "never" to "always". They count as their ranks do, and are told in words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from formicary._columns.answers import has_code, is_no_answer, known_scale
from formicary._columns.features import Column, Decision, Feature, set_aside, why_empty
from formicary._columns.kinds.category import percentages
from formicary._columns.kinds.number import Number, Scaled
from formicary._columns.tallies import Histogram
from formicary._columns.values import Levels, ValueReader, keys_of, spread_over
from formicary._columns.words import in_quotes, one_line, shortened, told_apart
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.table import quoted, some

_MOST_SPELLINGS, _MOST_DRAWN = 60, 7
# More answers than this that are off a scale are a category of their own.
_STRAYS = 0.02


@dataclass(frozen=True, eq=False)
class Ordinal(Number):
    """Values are ranks from 1. `ranks` leads there from any answer's key, and `answers` back to the words."""

    kind, turn = "ordinal", 5
    words: ClassVar = Number.words | {"from": "{} or above"}
    ranks: Mapping[str, float] = field(default_factory=dict)
    answers: Mapping[float, str] = field(default_factory=dict)

    @classmethod
    def recognise(cls, reader: ValueReader, name: str, wanted: bool) -> Feature | Decision | None:
        column = reader.table.column(name)
        if isinstance(column.dtype, pl.Enum):
            order = column.dtype.categories.to_list()
            return cls.in_order(reader, name, order, wanted) if len(set(keys_of(order))) > 2 else None
        if column.dtype not in (pl.String, pl.Categorical) or name in reader.plain:
            return None
        if spread_over(column, 500).n_unique() > _MOST_SPELLINGS:
            return None
        levels = reader.levels(name)
        if not (ranks := _scale_of(levels.keys)):
            # The rarest answers may be typing errors, or remarks.
            is_rare = levels.counts[::-1].cumsum()[::-1] <= max(1, _STRAYS * levels.counts.sum())
            if not (usual := _scale_of(levels.keys[: len(is_rare) - is_rare.sum()])):
                return None
            ranks = known_scale([key for key in levels.keys if key in usual]) or usual
            spelt = zip(levels.keys, levels.names, strict=True)
            strays = [text for key, text in spelt if key not in ranks and not is_no_answer(key)]
            reader.notes[name, "unread"] = (
                f"The column {quoted(name)} is a scale but for {some(strays, 3)}, which count as missing. "
                f"Correct them, or give {option('types', {name: 'category'})}."
            )
        return cls._ranked(name, levels, ranks, {}, wanted)

    @classmethod
    def declared(cls, reader: ValueReader, name: str) -> Feature | Decision:
        if isinstance(dtype := reader.table.column(name).dtype, pl.Enum):
            return cls.in_order(reader, name, dtype.categories.to_list())
        levels = reader.levels(name)
        numbers = pl.Series(levels.keys, dtype=pl.String).cast(pl.Float64, strict=False)
        if numbers.is_finite().fill_null(False).all():
            return cls.in_order(reader, name, [levels.names[at] for at in numbers.arg_sort()])
        if not (ranks := known_scale(levels.keys)):
            raise InputError(
                f"The order of {some(levels.names, 5)} in the column {quoted(name)} is not known. "
                f"Give it, lowest first, as in {option('orders', {name: levels.names[:3]})}."
            )
        return cls._ranked(name, levels, ranks, {}, wanted=True)

    @classmethod
    def in_order(
        cls, reader: ValueReader, name: str, order: Sequence[str], wanted: bool = True
    ) -> Feature | Decision:
        """Read a column whose answers the user or the table has listed, lowest first."""
        spelt = dict(zip(keys_of(order), order, strict=True))
        ranks = {key: float(rank) for rank, key in enumerate(spelt, 1)}
        levels = reader.levels(name, kept=ranks)
        if unlisted := [
            at for at, key in enumerate(levels.keys) if key not in ranks and not is_no_answer(key)
        ]:
            first = int(np.isin(levels.codes, unlisted).argmax())
            raise InputError(
                f"{option('orders')}: {reader.place(name, first)} is "
                f"{quoted(levels.names[levels.codes[first]])}, which is not among {some(order)}. Add it "
                f"there, or count it as missing with {option('missing')}."
            )
        return cls._ranked(name, levels, ranks, {ranks[key]: text for key, text in spelt.items()}, wanted)

    @classmethod
    def with_ranks(cls, reader: ValueReader, name: str, ranks: Mapping[str, float]) -> Feature | Decision:
        """Read a column as a model does. An answer that it does not know is missing."""
        return cls._ranked(name, reader.levels(name, kept=ranks), dict(ranks), {}, wanted=True)

    @classmethod
    def _ranked(
        cls, name: str, levels: Levels, ranks: dict[str, float], answers: dict[float, str], wanted: bool
    ) -> Feature | Decision:
        values, spelt = _values(levels, ranks), list(zip(levels.keys, levels.names, strict=True))
        given = {ranks[key]: text for key, text in reversed(spelt) if key in ranks}
        if reason := why_empty(len(given), (~np.isnan(values)).sum(), len(values), wanted):
            return set_aside(name, *reason)
        answers = dict(sorted((answers | given).items()))
        shown = [shortened(text, 30) for text in answers.values()]
        remarks = ["in the order " + " < ".join(shown if len(shown) < 8 else [*shown[:3], "...", shown[-1]])]
        if skipped := [text for key, text in spelt if key not in ranks]:
            remarks.append(f"{some(skipped, 3)} taken as no answer")
        return cls(name, values, None, ranks, answers, remarks=tuple(remarks))

    def again(self, reader: ValueReader) -> Feature:
        return replace(self, values=_values(reader.levels(self.name, kept=self.ranks), self.ranks))

    def read_as(self, column: Column, reader: ValueReader) -> Feature:
        return self

    def learn(self, standardise: bool) -> Column:
        number = super().learn(standardise)
        return Ranked(**{each.name: getattr(number, each.name) for each in fields(number)}, ranks=self.ranks)

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Column:
        ranks = dict(zip(map(str, saved["keys"]), saved["ranks"], strict=True))
        return Ranked.from_json(
            saved, cls, len(ranks) > 1 and all(map(math.isfinite, ranks.values())), ranks=ranks
        )

    def plain(self, value: Any) -> str | None:
        """A median that falls between two answers is told as the lower."""
        return (
            None if math.isnan(value) else self.answers[min(self.answers, key=lambda rank: abs(rank - value))]
        )

    def written(self, value: float, step: float, extent: float) -> str:
        return shortened(str(self.plain(value)), 40)

    def round_steps(self, size: float) -> Iterable[float]:
        return ()

    def exactly(self, value: float) -> str:
        return one_line(str(self.plain(value)))

    def literal(self, value: float) -> str:
        return in_quotes(self.exactly(value))

    def named(self, words: str) -> str:
        return f"{one_line(self.name)}: {words}"

    def histogram(self) -> Histogram:
        if len(self.answers) > _MOST_DRAWN:
            return super().histogram()
        edges, names = (
            np.array(list(self.answers))[1:],
            told_apart(list(self.answers.values()), 40),
        )
        return Histogram(
            {"categories": names},
            len(names),
            lambda values: np.where(np.isnan(values), 0, np.searchsorted(edges, values, "right") + 1),
            percentages,
        )


@dataclass(frozen=True)
class Ranked(Scaled):
    """One column of numbers: the `ranks` of the answers, brought to scale."""

    ranks: Mapping[str, float] = field(default_factory=dict)

    def read(self, reader: ValueReader, names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        levels = reader.levels(names[self.name], kept=self.ranks)
        declined = [key for key in levels.keys if is_no_answer(key) or has_code(key)]
        reader.note_unseen(names[self.name], levels, {*self.ranks, *declined})
        return _values(levels, self.ranks)

    def gauge(self, values: np.ndarray) -> np.ndarray:
        return np.empty(0)

    def tally(self, values: np.ndarray) -> np.ndarray:
        return np.array([np.count_nonzero(values > rank) for rank in sorted(set(self.ranks.values()))], int)

    def tallied(self, at: int) -> str:
        rank = sorted(set(self.ranks.values()))[at]
        return f"rank above {quoted(next(key for key in self.ranks if self.ranks[key] == rank))}"

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"keys": list(self.ranks), "ranks": list(self.ranks.values())}


def _scale_of(keys: Sequence[str]) -> dict[str, float] | None:
    return known_scale(keys) if sum(not is_no_answer(key) for key in keys) >= 3 else None


def _values(levels: Levels, ranks: Mapping[str, float]) -> np.ndarray:
    return np.array([*(ranks.get(key, np.nan) for key in levels.keys), np.nan])[levels.codes]
