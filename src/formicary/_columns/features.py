"""The interface of a column kind: a `Feature` recognises and describes, and its `Column` encodes and saves.

`Feature.values` has one item for each row, and only the kind knows what an item is. Its methods take any
selection of those items as `values`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from formicary._columns.conventions import Conventions
from formicary._columns.scaling import Scale
from formicary._columns.tallies import Histogram, Sample

if TYPE_CHECKING:
    from formicary._columns.values import ValueReader

MAX_WEIGHT = 1e6
_SCALE_MEMBERS = ("center", "spread", "knee", "low", "high")
# With fewer values than this share of the rows, a column would be mostly guesses.
_LEAST_FILLED = 0.25

# What is said of a column: the sort of statement (such as "high"), its words, and its figures for JSON.
Finding = tuple[str, str, dict[str, Any]]


@dataclass(frozen=True)
class Decision:
    """What was done with one column of the input, and why, in plain words."""

    name: str
    kind: str
    used: bool
    note: str


class Usual(NamedTuple):
    """The range of nearly all the fit's `n_rows` values. Next to none were nearer to zero than `small`."""

    low: float
    high: float
    small: float
    n_rows: int


class Baseline(NamedTuple):
    """The fit's rows in one column. `counts` are those above each of the `edges`, then the kind's `tally`."""

    n_rows: int
    n_missing: int
    edges: tuple[float, ...]
    counts: tuple[int, ...]


class Condition(NamedTuple):
    """Something that `holds` for some rows, given by their positions, as a `rule` and a `name` word it.

    Either wording is empty where it is of no use. A plain word takes a reader an `effort` of 1.
    """

    column: str
    rule: str
    name: str
    holds: Callable[[np.ndarray | slice], np.ndarray]
    effort: float = 1


@dataclass(frozen=True, eq=False)
class Feature(ABC):
    """A usable column in the user's own units, with `remarks` on how it was read.

    `kind` is its name in --type, the summary and the model file. Kinds try a column by `turn`, lowest first,
    and only one that `takes_lists` sees a column of lists. `unit` is what the cells had beside their numbers,
    and `conventions` are what they were read by.
    """

    kind: ClassVar[str]
    turn: ClassVar = 0
    takes_lists: ClassVar = False
    name: str
    values: np.ndarray
    remarks: tuple[str, ...] = field(default=(), kw_only=True)
    unit: str = field(default="", kw_only=True)
    conventions: Conventions = field(default=Conventions(), kw_only=True)

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns of the table that it was read from."""
        return (self.name,)

    @classmethod
    def recognise(cls, reader: "ValueReader", name: str, wanted: bool) -> "Feature | Decision | None":
        """Read a column, set it aside, or leave it to the next kind. One `wanted` is used if it can be."""
        return None

    @classmethod
    @abstractmethod
    def declared(cls, reader: "ValueReader", name: str) -> "Feature | Decision":
        """Read a column that the user says is of this kind."""

    def again(self, reader: "ValueReader") -> "Feature | Decision":
        """Read the same column from other rows."""
        return self.declared(reader, self.name)

    def read_as(self, column: "Column", reader: "ValueReader") -> "Feature":
        """Return it with the values that an earlier model's column gives to the same cells."""
        return self

    @abstractmethod
    def learn(self, standardise: bool) -> "Column":
        """Learn how to turn the values into numbers."""

    @classmethod
    @abstractmethod
    def restore(cls, saved: Mapping[str, Any]) -> "Column":
        """Undo `Column.as_json`. Raises ValueError, TypeError or KeyError if the parts make no sense."""

    @staticmethod
    @abstractmethod
    def is_missing(values: np.ndarray) -> np.ndarray:
        """Which values are missing."""

    @cached_property
    def missing(self) -> np.ndarray:
        """Which rows have no value."""
        return self.is_missing(self.values)

    @abstractmethod
    def is_discrete(self, values: np.ndarray, standardise: bool) -> bool:
        """Whether a sample of the values moves in steps, which would cut the rows into layers."""

    @abstractmethod
    def contrast(self, sample: Sample) -> np.ndarray:
        """For each cluster, its share of the values in the best set of them, less the others' share there."""

    @abstractmethod
    def resembles(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Which values could pass for those of a cluster, none of whose `own` is missing."""

    @abstractmethod
    def atypicality(self, sample: Sample) -> np.ndarray:
        """How far each sampled value is from its cluster's middle, from 0 to 1. If missing, any."""

    @abstractmethod
    def traits(self, clusters: Sequence[np.ndarray]) -> Iterator[Finding]:
        """Describe each cluster, given as its rows, against the whole column."""

    def conditions(self, rows: np.ndarray) -> Iterator[Condition]:
        """Offer what may be said of a cluster, given some of its rows that have a value."""
        return iter(())

    @abstractmethod
    def reasons(self, rows: np.ndarray, typical: Any, cluster: np.ndarray) -> Iterator[Finding]:
        """Say how each outlier's value differs from the `typical` one of a cluster, given as its rows."""

    @abstractmethod
    def plain(self, value: Any) -> Any:
        """One value as JSON holds it, and a missing one as None."""

    def keywords(self, clusters: Sequence[np.ndarray]) -> list[list[str]]:
        """The words that tell each cluster, given as its rows, best first. Only a text has any."""
        return [[] for _ in clusters]

    def histogram(self) -> Histogram:
        """The bins in which the report draws the column. An empty axis means that it draws none."""
        return Histogram({}, 0, lambda values: np.zeros(len(values), int), lambda counts: [0] * len(counts))


@dataclass(frozen=True)
class Column(ABC):
    """How a model reads and encodes one column. `weight` multiplies it, and 0 leaves it out of the matrix.

    `style` is the decimal mark or date order that it was read in, if that mattered, and `conventions` all
    else that new cells are read by. New rows are compared with `usual`, `baseline` and `unit`. A column
    known only by its position has the `table_width` of the fit. If every column `is_single`, the matrix is
    rounded to single precision.
    """

    name: str
    feature: type[Feature]
    scale: Scale = field(default_factory=Scale)
    style: str | None = None
    weight: float = 1.0
    usual: Usual | None = field(default=None, kw_only=True)
    baseline: Baseline | None = field(default=None, kw_only=True)
    unit: str | None = field(default=None, kw_only=True)
    table_width: int | None = field(default=None, kw_only=True)
    is_single: bool = field(default=False, kw_only=True)
    conventions: Conventions = field(default=Conventions(), kw_only=True)

    @property
    def is_filled(self) -> bool:
        """Whether a missing cell is filled from similar rows."""
        return self.conventions.blank != "apart"

    @property
    def missing_remark(self) -> str:
        """What becomes of a missing cell, for the summary."""
        return "filled from similar rows" if self.is_filled else "counted as a value of their own"

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that new rows must have."""
        return (self.name,)

    @property
    def width(self) -> int:
        """How many columns of numbers it becomes."""
        return 1

    @abstractmethod
    def read(self, reader: "ValueReader", names: Mapping[str, str], styles: dict[str, str]) -> np.ndarray:
        """Return a new batch's values, refusing or noting what is amiss.

        `names` leads from the model's names to the batch's, and `styles` is as in `Encoded`.
        """

    @abstractmethod
    def block(self, values: np.ndarray) -> np.ndarray:
        """Return values as unweighted numbers of shape (rows, width), with NaN where missing."""

    @abstractmethod
    def fingerprints(self, values: np.ndarray) -> np.ndarray:
        """One finite float for each value, the same in any unit, by which rows are told apart."""

    @abstractmethod
    def remarks(self, shares_scale: bool) -> list[str]:
        """How it is scaled and weighted, for the summary."""

    def gauge(self, values: np.ndarray) -> np.ndarray:
        """A float for each value, whose range is kept as `usual`. Empty if the kind needs no such watch."""
        return np.empty(0)

    def strayed(self, side: str) -> str | None:
        """Say where values lie that are "above", "below" or "small". None if that is harmless."""
        return "further out than nearly all of the fit's" if side == "above" else None

    def exceeding(self, edge: float) -> str:
        """Say what the rows do whose gauge is above this."""
        return f"measure over {edge:.3g}"

    def tally(self, values: np.ndarray) -> np.ndarray:
        """Count the rows with each of the values that are watched, in a kind that has no gauge."""
        return np.empty(0, int)

    def tallied(self, at: int) -> str:
        """Say what the rows do that `tally` counts in this place."""
        raise NotImplementedError

    def packed(self, block: np.ndarray) -> np.ndarray:
        """Return a block with nothing missing as the model file holds it."""
        return block

    def unpacked(self, packed: np.ndarray) -> np.ndarray:
        """Undo `packed`."""
        return packed

    def as_json(self) -> dict[str, Any]:
        """The members that every column has in the model file. A kind adds its own."""
        scale = dict(zip(_SCALE_MEMBERS, self.scale, strict=True))
        head = {"name": self.name, "kind": self.feature.kind, "scale": scale}
        watch = {
            "usual": self.usual and self.usual._asdict(),
            "baseline": self.baseline and self.baseline._asdict(),
            "unit": self.unit,
            "table_width": self.table_width,
            "single": self.is_single or None,
            "cells": self.conventions.as_json() or None,
        }
        known = {member: value for member, value in watch.items() if value is not None}
        return head | {"keys": [], "style": self.style, "weight": self.weight} | known

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], feature: type[Feature], is_sound: bool, **own: Any) -> Self:
        """Check and restore the common members. The kind gives its `own`, and says if they are sound."""
        scale = Scale(*(saved["scale"][member] for member in _SCALE_MEMBERS))
        figures = [scale.center, *(figure for figure in (scale.low, scale.high) if figure is not None)]
        sizes = [saved["weight"], scale.spread, 1 if scale.knee is None else scale.knee]
        usual = saved.get("usual") and Usual(**saved["usual"])
        figures += usual or ()
        sizes += [usual.n_rows] if usual else []
        own |= {"usual": usual or None, "unit": saved.get("unit"), "table_width": saved.get("table_width")}
        own["is_single"] = saved.get("single") is True
        own["conventions"] = Conventions.from_json(saved.get("cells", {}))
        if not (
            is_sound
            and isinstance(own["unit"], str | None)
            and isinstance(own["table_width"], int | None)
            and isinstance(saved["name"], str)
            and (scale.low is None) == (scale.high is None)
            and all(map(math.isfinite, figures + sizes))
            and min(sizes) > 0
            and saved["weight"] <= MAX_WEIGHT
        ):
            raise ValueError("The columns are not described rightly.")
        column = cls(saved["name"], feature, scale, saved["style"], saved["weight"], **own)
        return (
            replace(column, baseline=_checked_baseline(saved["baseline"])) if "baseline" in saved else column
        )


def _checked_baseline(saved: Mapping[str, Any]) -> Baseline:
    found = Baseline(saved["n_rows"], saved["n_missing"], tuple(saved["edges"]), tuple(saved["counts"]))
    counts = found.n_rows, found.n_missing, *found.counts
    if not (
        all(isinstance(each, int) and 0 <= each < 2**53 for each in counts)
        and max(found.counts, default=0) <= found.n_rows - found.n_missing
        and all(map(math.isfinite, found.edges))
    ):
        raise ValueError("The columns are not described rightly.")
    return found


def set_aside(name: str, kind: str, reason: str) -> Decision:
    """The decision not to use a column."""
    return Decision(name, kind, False, f"Set aside: {reason}.")


def why_empty(n_distinct: int, n_present: int, n_rows: int, wanted: bool) -> tuple[str, str] | None:
    """What to call a column with too little in it, and why. None if it has enough."""
    if n_distinct == 0:
        return "empty", "it has no values"
    if n_distinct == 1:
        return "constant", "it has only one value"
    if n_present < _LEAST_FILLED * n_rows and not wanted:
        return "mostly empty", f"only {n_present:,} of {n_rows:,} rows have a value"
    return None
