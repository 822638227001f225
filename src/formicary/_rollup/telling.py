"""What the user is told of a roll-up, and the hint that a table may need one."""

from typing import Any

import numpy as np
import polars as pl

from formicary._columns.identifiers import named_as_id
from formicary._columns.prepared import Prepared
from formicary._core.options import option
from formicary._files.cells import is_opaque
from formicary._files.table import counted, quoted, some
from formicary._rollup.names import PEOPLE, is_named
from formicary._rollup.plan import Measure, Period, Rollup

# Counts and totals grow with the period. By half as much again, a customer may reach the next segment.
_OTHER_LENGTH = 1.5
# Fewer ids than this are a category, such as the branches of a shop.
_FEWEST_IDS = 30


def period_note(fitted: Period | None, new: Period | None) -> list[str]:
    """Warn if a new log is much longer or shorter than that of the fit."""
    if (
        fitted is None
        or new is None
        or max(fitted.days, new.days) <= _OTHER_LENGTH * min(fitted.days, new.days)
    ):
        return []
    length, effect = ("longer", "higher") if new.days > fitted.days else ("shorter", "lower")
    return [
        f"This log covers a much {length} period than the model's: {_span(new)}, against {_span(fitted)}. "
        f"Its counts and totals will be {effect} for that alone. Give a log of about the same length."
    ]


def _span(period: Period) -> str:
    first, last = (np.datetime64(int(each), "s").astype("datetime64[D]") for each in period)
    length = (
        counted(round(period.days), "day") if period.days >= 2 else counted(round(24 * period.days), "hour")
    )
    return f"{length} from {first} to {last}"


def rollup_facts(plan: Rollup, n_entities: int) -> dict[str, Any]:
    """Return the roll-up for the JSON, the summary and the report."""
    census, period = plan.census, f", over {_span(plan.period)}," if plan.period else ""
    told = [f"Rolled {counted(census.n_rows, 'row')}{period} up to {n_entities:,}: one for each {plan.per}."]
    if not census.n_rows:
        told = [f"The table had been rolled up already, to one row for each {plan.per}."]
    if census.n_without_id:
        told.append(f"Rows with no {plan.per} were left out: {census.n_without_id:,}.")
    if census.n_refunds:
        told.append(
            f"Rows with a negative {plan.refunds} are refunds: {census.n_refunds:,}. They are taken off the "
            "totals, and do not count as events."
        )
    if constants := [each.name for each in plan.measures if each.aggregate == "constant"]:
        told.append(f"Constant for each {plan.per}, and kept as they are: {some(constants)}.")
    told += [f"{quoted(name)} was not rolled up: {why}." for name, why in list(plan.left_out.items())[:20]]
    made = [
        {"name": m.name, "meaning": _meaning(m, plan)} for m in plan.measures if m.aggregate != "constant"
    ]
    return {"per": plan.per, **census._asdict(), "columns": made, "notes": told}


def _meaning(measure: Measure, plan: Rollup) -> str:
    source = f"{measure.source} times {measure.times}" if measure.times else measure.source
    value = quoted(measure.values[0]) if len(measure.values) == 1 else "yes"
    return {
        "count": "the number of rows" + ", without refunds" * bool(plan.refunds),
        "days_since_last": f"days from the last {plan.clock} to the end of the log",
        "days_active": f"days from the first {plan.clock} to the last",
        "total": f"the sum of {source}",
        "average": f"the mean of {source}",
        "share": f"the share of events whose {source} is {value}",
        "distinct": f"the number of different values of {source}",
        "refund_share": "the share of rows that are refunds",
    }[measure.aggregate]


def log_hint(prepared: Prepared) -> list[str]:
    """Suggest a roll-up if an id comes back on other dates, or if that of a person comes back often."""
    table, found = prepared.table, []
    dates = [each.values for each in prepared.features if each.kind == "date"]
    for each in prepared.decisions:
        is_person = is_named(each.name, PEOPLE)
        is_id = each.kind == "id" or (each.kind == "category" and (is_person or named_as_id(each.name)))
        if not (is_id and (dates or is_person)) or is_opaque(ids := table.column(each.name)):
            continue
        if not _FEWEST_IDS <= (n_ids := ids.drop_nulls().n_unique()) <= ids.count() / (1.5 if dates else 3):
            continue
        n_dated = (pl.DataFrame({"id": ids, "date": values}).n_unique() for values in dates)
        # A product or a postcode comes back on other dates too, in a table that has a row for each person.
        if not dates or any(count >= 1.5 * n_ids for count in n_dated):
            found.append((is_person, n_ids, each.name))
    people = (each for each in prepared.decisions if each.kind == "id" and is_named(each.name, PEOPLE))
    if not found or (not max(found)[0] and any(people)):
        return []
    _, n_ids, name = max(found)
    return [
        f"This looks like a log: {len(table.rows):,} rows share {n_ids:,} values of {quoted(name)}. Its "
        f"rows are clustered one by one. To cluster each {name} instead, give {option('per', name)}."
    ]
