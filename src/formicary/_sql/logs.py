"""A model's roll-up in SQL: from a log to one row for each entity, as `_rollup/plan.py` defines it."""

from collections.abc import Collection

import numpy as np

from formicary._columns.conventions import PLAIN, Conventions
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.number import Number, read_numbers
from formicary._columns.sample import as_table
from formicary._columns.values import ValueReader
from formicary._files.cells import MISSING_WORDS
from formicary._files.table import ReadOptions
from formicary._rollup.plan import DAY, Measure, Rollup, Source
from formicary._sql import cells
from formicary._sql.dialects import Dialect, identifier
from formicary._sql.steps import Steps, numeral
from formicary._sql.trial import check_read, run_on, steps_for

_ID = "entity"


class Log:
    """Writes the part of a plan that makes the `wanted` columns. The log need have no other sources."""

    def __init__(self, plan: Rollup, wanted: Collection[str], reading: ReadOptions) -> None:
        needed = {name for each in plan.measures if each.name in wanted for name in plan.needs(each)}
        self.plan, self.reading = plan.within(needed), reading
        self._names = {source.name: f"source{place}" for place, source in enumerate(self.plan.sources)}
        refunds, clock = self.plan.refunds, self.plan.clock
        self._is_event = f"COALESCE({self._names[refunds]}, 0) >= 0" if refunds else None
        self._time = self._of_events(self._names[clock]) if clock else ""

    def rolled_up(self, table: str, dialect: Dialect) -> str:
        """Return a SELECT of the id and the measures."""
        steps, plan = Steps(dialect), self.plan
        values = {_ID: self._trimmed(steps, plan.per), "id": steps.let(steps.column(plan.per))}
        values |= {self._names[each.name]: self._read(steps, each) for each in plan.sources}
        made = [f"{dialect.highest.format('id')} AS {identifier(plan.per)}"]
        made += [f"{self._aggregate(each, dialect)} AS {identifier(each.name)}" for each in plan.measures]
        listed, rows = ",\n  ".join(made), steps.select(table, values)
        return f"SELECT\n  {listed}\nFROM (\n{rows}\n) AS events\nWHERE {_ID} IS NOT NULL\nGROUP BY {_ID}"

    def check(self) -> None:
        """Refuse a log whose numbers or dates SQL would read otherwise than the fit did."""
        for source in (each for each in self.plan.sources if each.kind in ("number", "date")):
            steps, written = steps_for(self.plan.sample), self.plan.sample[source.name]
            found = run_on(self.plan.sample, steps, [self._read(steps, source)])
            read, tolerance = self._as_fitted(source).values[:, None], 1 if source.kind == "date" else 1e-6
            is_same = np.isclose(found, read, 1e-12, tolerance, equal_nan=True)[:, 0]
            check_read(source.name, source.kind, written, is_same)

    def _as_fitted(self, source: Source) -> Number:
        reader = ValueReader(as_table({source.name: self.plan.sample[source.name]}), self.reading)
        style, conventions = source.style or "point", Conventions(source.notation or PLAIN)
        if source.kind == "date":
            return read_numbers(Date, reader, source.name, source.style, {}, conventions)
        return read_numbers(Number, reader, source.name, style, {source.name: style}, conventions)

    def _read(self, steps: Steps, source: Source) -> str:
        """A number, seconds, a category's key, or the cell itself. A missing one is NULL."""
        name = source.name
        if source.kind == "date":
            return cells.without(steps, cells.date(steps, name, source.style), (), self.reading)
        if source.kind == "number":
            value = cells.number(steps, name, source.style, self._as_fitted(source).unit)
            return cells.without(steps, value, (), self.reading)
        kept = {value for each in self.plan.measures if each.source == name for value in each.values}
        value = cells.text(steps, name) if source.kind == "category" else steps.let(steps.column(name))
        return steps.let(f"CASE WHEN {self._is_filled(steps, name, kept)} THEN {value} END")

    def _trimmed(self, steps: Steps, name: str) -> str:
        value = steps.let(f"TRIM(CAST({steps.column(name)} AS TEXT))")
        return steps.let(f"CASE WHEN {self._is_filled(steps, name)} THEN {value} END")

    def _is_filled(self, steps: Steps, name: str, kept: Collection[str] = ()) -> str:
        missing = cells.as_compared([*MISSING_WORDS.difference(kept), *self.reading.missing])
        return f"{cells.text(steps, name)} NOT IN {steps.dialect.texts(sorted(missing))}"

    def _of_events(self, value: str) -> str:
        return f"CASE WHEN {self._is_event} THEN {value} END" if self._is_event else value

    def _aggregate(self, measure: Measure, dialect: Dialect) -> str:
        value = " * ".join(self._names[name] for name in (measure.source, measure.times) if name)
        match measure.aggregate:
            case "count":
                return f"COUNT({self._of_events('1')})"
            case "days_since_last":
                return f"({self._reference()} - MAX({self._time})) / {DAY}"
            case "days_active":
                return f"(MAX({self._time}) - MIN({self._time})) / {DAY}"
            case "total":
                return f"COALESCE(SUM({value}), 0)"
            case "average":
                return f"AVG({self._of_events(value)})"
            case "share":
                keys = dialect.texts(sorted(cells.as_compared(cells.spellings_of(measure.values))))
                is_in = f"CASE WHEN {value} IN {keys} THEN 1 WHEN {value} IS NOT NULL THEN 0 END"
                return f"AVG(CAST({self._of_events(is_in)} AS DOUBLE PRECISION))"
            case "distinct":
                return f"COUNT(DISTINCT {self._of_events(value)})"
            case "refund_share":
                return f"AVG(CAST(CASE WHEN {self._is_event} THEN 0 ELSE 1 END AS DOUBLE PRECISION))"
            case "constant":
                return dialect.highest.format(value)
        raise NotImplementedError(measure.aggregate)

    def _reference(self) -> str:
        """As `Rollup.reference`, by windows over all the entities."""
        first, last = (f"{end}({end}({self._time})) OVER ()" for end in ("MIN", "MAX"))
        if (own := self.plan.period) is None:
            return last
        # SQLite's dates are true to a millisecond only.
        is_within = f"{first} >= {numeral(own.first - 0.01)} AND {last} <= {numeral(own.last + 0.01)}"
        return f"CASE WHEN {is_within} THEN {numeral(own.last)} ELSE {last} END"
