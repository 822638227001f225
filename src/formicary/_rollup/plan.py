"""The plan of a roll-up, as plain data. A model holds it, and polars or a database carries it out.

A row with no id (null, blank, or a usual spelling of "missing") belongs to nobody, and is left out of
everything. Spaces around an id do not count; its letter case does.

A row is a *refund* if its number in the column `refunds` is below zero. Every other row is an *event*.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from formicary._columns.sample import Sample, is_sample

DAY = 86_400

# What each aggregate makes of one entity's rows. As in SQL, missing cells are passed over.
AGGREGATES = {
    "count": "the number of events",
    "days_since_last": "the days, with their fraction, from the last event to the reference date; or null",
    "days_active": "the days, with their fraction, from the first event to the last; or null",
    "total": "the sum over all rows, so that refunds are taken off; or 0",
    "average": "the mean over the events; or null",
    "share": "of the events that have a category, the share whose key is among `values`; or null",
    "distinct": "the number of different cells among the events",
    "refund_share": "the share of all rows that are refunds",
    "constant": "the cell that all rows share, or the greatest if they differ; or null",
}


class Source(NamedTuple):
    """A column of the log, and how it is read: as a "number", a "date", a "category", or as plain "cells".

    `style` is its decimal mark or order of day and month, if that mattered, and `notation` as in a model's
    column. A category's key is its cell without spaces around it, in lower case.
    """

    name: str
    kind: str
    style: str | None = None
    notation: str | None = None


class Measure(NamedTuple):
    """A new column: its `name`, one of the `AGGREGATES`, and the log's column that it is made from, if any.

    A total or an average is of `source` multiplied by the column `times`, if there is one. A measure with a
    reason to be `describing` has weight 0, unless the user gives it another.
    """

    name: str
    aggregate: str
    source: str | None = None
    values: tuple[str, ...] = ()
    times: str | None = None
    describing: str | None = None


class Period(NamedTuple):
    """The times of a log's first and last events, in seconds since 1970."""

    first: float
    last: float

    @property
    def days(self) -> float:
        return (self.last - self.first) / DAY


class Census(NamedTuple):
    """The rows of a log, and how many of them had no id or were refunds."""

    n_rows: int = 0
    n_without_id: int = 0
    n_refunds: int = 0


@dataclass(frozen=True)
class Rollup:
    """The new table has the id `per`, and then the `measures`. `sources` are the other columns that it reads.

    `period` and `census` are of the log of the fit, and `left_out` says why its other columns are not read.
    `sample` has some of its numbers and dates as they were written, on which the model's SQL is tried.
    """

    per: str
    sources: tuple[Source, ...]
    measures: tuple[Measure, ...]
    refunds: str | None = None
    period: Period | None = None
    census: Census = field(default_factory=Census)
    left_out: Mapping[str, str] = field(default_factory=dict)
    sample: Sample = field(default_factory=dict)

    @property
    def clock(self) -> str | None:
        """The column that says when each event happened."""
        return next((each.name for each in self.sources if each.kind == "date"), None)

    def needs(self, measure: Measure) -> set[str]:
        """Return the columns of the log, beside the id, without which a measure cannot be made."""
        clock = self.clock if measure.aggregate in ("days_since_last", "days_active") else None
        refunds = None if measure.aggregate in ("total", "constant") else self.refunds
        return {name for name in (measure.source, measure.times, clock, refunds) if name is not None}

    def within(self, names: Collection[str]) -> Self:
        """Return the plan for a log that has only these of the sources."""
        return replace(
            self,
            sources=tuple(each for each in self.sources if each.name in names),
            measures=tuple(each for each in self.measures if self.needs(each) <= set(names)),
            refunds=self.refunds if self.refunds in names else None,
        )

    def sampling_for(self, used: Collection[str]) -> Self:
        """Return the plan with a sample of only those columns from which the `used` measures are made."""
        needed = {name for each in self.measures if each.name in used for name in self.needs(each)}
        return replace(self, sample={name: cells for name, cells in self.sample.items() if name in needed})

    def reference(self, period: Period) -> float:
        """Return the date from which recency is counted, in a log of this period.

        It is the log's last event. But a log within the fit's period is taken for an extract of the fit's
        log, so that a few customers alone get the segments that they had among the rest.

        >>> plan = Rollup("id", (), (), period=Period(10, 20))
        >>> plan.reference(Period(12, 15)), plan.reference(Period(15, 25)), plan.reference(Period(5, 15))
        (20, 25, 15)
        """
        own = self.period or period
        return own.last if own.first <= period.first and period.last <= own.last else period.last

    def as_json(self) -> dict[str, Any]:
        return {
            "per": self.per,
            "sources": [each._asdict() for each in self.sources],
            "measures": [each._asdict() for each in self.measures],
            "refunds": self.refunds,
            "period": self.period and self.period._asdict(),
            "census": self.census._asdict(),
            "left_out": dict(self.left_out),
            "sample": self.sample,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Undo `as_json`. Raises ValueError, TypeError or KeyError if the parts make no sense."""
        sources = tuple(Source(**each) for each in saved["sources"])
        measures = tuple(Measure(**each | {"values": tuple(each["values"])}) for each in saved["measures"])
        period = Period(**saved["period"]) if saved["period"] else None
        read = {saved["refunds"], *(name for each in measures for name in (each.source, each.times))}
        if not (
            all(isinstance(name, str) for name in (saved["per"], *(each.name for each in sources + measures)))
            and {each.kind for each in sources} <= {"number", "date", "category", "cells"}
            and {each.aggregate for each in measures} <= AGGREGATES.keys()
            and read <= {None, *(each.name for each in sources)}
            and all(map(math.isfinite, period or ()))
            and is_sample(saved["sample"])
        ):
            raise ValueError("The roll-up is not described rightly.")
        census = Census(**{name: int(count) for name, count in saved["census"].items()})
        return cls(
            saved["per"],
            sources,
            measures,
            saved["refunds"],
            period,
            census,
            dict(saved["left_out"]),
            saved["sample"],
        )
