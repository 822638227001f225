"""A plan carried out: each piece of a log is tallied by id, and the tallies merge in any grouping."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from formicary._columns.conventions import PLAIN, Conventions
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.number import Number, read_numbers
from formicary._columns.values import ValueReader, spread_over
from formicary._files import limits
from formicary._files.cells import MISSING_WORDS, as_text, tidied
from formicary._files.table import ReadOptions, Table
from formicary._rollup.plan import DAY, Measure, Period, Rollup, Source

# The columns of a tally are named "how:what". This is how each is made of rows, and of other tallies.
_ALIKE = {"sum": pl.Expr.sum, "min": pl.Expr.min, "max": pl.Expr.max}
_OF_TALLIES = _ALIKE | {"set": lambda cells: cells.explode().drop_nulls().unique()}
_OF_ROWS = _ALIKE | {"set": lambda cells: cells.drop_nulls().unique()}
# A sum's last digits depend on the order of its terms. Six are plenty for a mean or a share.
_SUM_DIGITS, _DIGITS = 12, 6


class Tally(NamedTuple):
    """A row of `sums` for each id, and one with a null id for the rows that have none.

    `notes` are for the user, by column and topic.
    """

    sums: pl.DataFrame
    notes: dict[tuple[str, str], str]

    @property
    def owned(self) -> pl.DataFrame:
        return self.sums.drop_nulls("id")

    @property
    def period(self) -> Period | None:
        if "min:time" not in self.sums.columns:
            return None
        ends = self.owned.select(pl.min("min:time"), pl.max("max:time")).row(0)
        return None if ends[0] is None else Period(*ends)


def tidy_ids(cells: pl.Series, reading: ReadOptions) -> pl.Series:
    """Return ids without spaces around them, and null where there is none."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String).str.strip_chars()
    elif not reading.missing:
        return cells
    text = as_text(cells).str.strip_suffix(".0") if cells.dtype.is_float() else as_text(cells)
    return _without(cells, tidied(text, MISSING_WORDS, reading.missing).is_null())


def _without(cells: pl.Series, dropped: pl.Series) -> pl.Series:
    """Return the cells with nulls in these places, whatever their type."""
    return pl.select(pl.when(~dropped).then(cells)).to_series() if dropped.any() else cells


def tally(
    table: Table, plan: Rollup, names: Mapping[str, str], reading: ReadOptions, styles: dict[str, str]
) -> Tally:
    """Tally one piece. `names` lead from the plan's names to its own, and `styles` are as in `Encoded`."""
    reader = ValueReader(table, reading)
    terms = {"id": table.column(names[plan.per])} | dict(_terms(reader, plan, names, styles))
    sums = _grouped(pl.DataFrame(terms), _OF_ROWS)
    # There are far fewer ids to tidy than rows.
    sums = sums.with_columns(id=tidy_ids(sums["id"], reading))
    return Tally(sums if sums["id"].is_unique().all() else _grouped(sums, _OF_TALLIES), reader.notes)


def _terms(
    reader: ValueReader, plan: Rollup, names: Mapping[str, str], styles: dict[str, str]
) -> Iterator[tuple[str, pl.Series]]:
    """Yield each column of the tally, with what each row adds to it."""
    values = {
        each.name: pl.Series(_values(reader, names[each.name], each, styles), nan_to_null=True)
        for each in plan.sources
        if each.kind in ("number", "date")
    }
    yield "sum:rows", (rows := pl.repeat(True, len(reader.table.rows), eager=True))
    refunds = (values[plan.refunds] < 0).fill_null(False) if plan.refunds else ~rows
    if plan.refunds:
        yield "sum:refunds", refunds
    if plan.clock:
        yield from dict.fromkeys(["min:time", "max:time"], _without(values[plan.clock], refunds)).items()
    for name, aggregate, source, keys, times, _ in plan.measures:
        if source is None:
            continue
        if aggregate in ("total", "average"):
            amounts = values[source] * values[times] if times else values[source]
            if aggregate == "average":
                yield f"sum:cells {name}", (amounts := _without(amounts, refunds)).is_not_null()
            yield f"sum:of {name}", amounts
        elif aggregate == "share":
            levels = reader.levels(names[source], kept=_kept(plan, source))
            yield f"sum:of {name}", pl.Series(np.isin([*levels.keys, ""], keys)[levels.codes]) & ~refunds
            yield f"sum:categories {source}", pl.Series(levels.codes >= 0) & ~refunds
        else:
            cells, blanks = reader.table.column(names[source]), pl.Series(reader.blanks(names[source]))
            if aggregate == "constant":
                yield from dict.fromkeys(
                    [f"min:of {name}", f"max:of {name}"], _without(cells, blanks)
                ).items()
            else:
                yield f"set:of {name}", _without(as_text(cells).hash(), blanks | refunds)


def _kept(plan: Rollup, source: str) -> list[str]:
    return [value for each in plan.measures if each.source == source for value in each.values]


def merged(*tallies: Tally) -> Tally:
    """Return the tally of all their rows together."""
    sums = _grouped(pl.concat([each.sums for each in tallies], how="vertical_relaxed"), _OF_TALLIES)
    limits.check_cells(sums.height * sums.width, "The rolled-up log")
    return Tally(sums, {topic: note for each in reversed(tallies) for topic, note in each.notes.items()})


def _grouped(terms: pl.DataFrame, ways: Mapping) -> pl.DataFrame:
    """The engine that streams would add the terms up in another order each time."""
    sums = (ways[name[:3]](pl.col(name)) for name in terms.columns[1:])
    return terms.lazy().group_by("id").agg(sums).collect(engine="in-memory")


def _values(reader: ValueReader, name: str, source: Source, styles: dict[str, str]) -> np.ndarray:
    """A log has few days and many rows, so each spelling of a date is read once, unless one is at fault."""
    kind, column = Date if source.kind == "date" else Number, reader.table.column(name)
    how = name, source.style, styles, Conventions(source.notation or PLAIN)
    if kind is Date and column.dtype == pl.String and len(column) > 10_000:
        sample = spread_over(column, 10_000)
        if 2 * sample.n_unique() < len(sample):
            cells, few = column.unique().drop_nulls().sort(), reader.table
            few = replace(few, cells=cells.alias(name).to_frame(), rows=few.rows[: len(cells)])
            found = Date.readings(ValueReader(few, reader.options), name, None, source.notation)
            is_clear = not found.doubtful and (found.readable == found.present).all()
            if is_clear and styles.get(name) in (None, found.shown):
                styles.update({name: found.shown} if found.shown else {})
                places = column.cast(pl.Enum(cells)).to_physical().cast(pl.Int64).fill_null(len(cells))
                return np.append(found.values, np.nan)[places.to_numpy()]
    return read_numbers(kind, reader, *how).values


def entities(counted: Tally, plan: Rollup) -> pl.DataFrame:
    """Return the id and the measures of each entity, in the order of the ids: as numbers, where they are."""
    sums, period = counted.owned, counted.period
    order = [pl.col("id").cast(pl.Float64, strict=False)] * (sums["id"].dtype == pl.String) + [pl.col("id")]
    reference = plan.reference(period) if period else 0
    made = (_measured(each, plan, reference).alias(each.name) for each in plan.measures)
    return sums.sort(order, nulls_last=True).select(pl.col("id").alias(plan.per), *made)


def _measured(measure: Measure, plan: Rollup, reference: float) -> pl.Expr:
    name, rows, own = measure.name, pl.col("sum:rows"), pl.col(f"sum:of {measure.name}")
    match measure.aggregate:
        case "count":
            return (rows - pl.col("sum:refunds") if plan.refunds else rows).cast(pl.Int64)
        case "days_since_last":
            return _ratio(reference - pl.col("max:time"), pl.lit(DAY))
        case "days_active":
            return _ratio(pl.col("max:time") - pl.col("min:time"), pl.lit(DAY))
        case "total":  # A purchase and its refund must leave 0, not 1e-15.
            return (
                pl.when(own.abs() > own.abs().median() / 10**_SUM_DIGITS).then(_rounded(own)).otherwise(0.0)
            )
        case "average":
            return _ratio(_rounded(own), pl.col(f"sum:cells {name}"))
        case "share":
            return _ratio(own, pl.col(f"sum:categories {measure.source}"))
        case "distinct":
            return pl.col(f"set:of {name}").list.len().cast(pl.Int64)
        case "refund_share":
            return _ratio(pl.col("sum:refunds"), rows)
    return pl.col(f"max:of {name}")


def _rounded(sums: pl.Expr) -> pl.Expr:
    return sums.round_sig_figs(_SUM_DIGITS)


def _ratio(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return (part / whole).fill_nan(None).round_sig_figs(_DIGITS)


def inconstant(counted: Tally, measures: Sequence[Measure]) -> Iterator[tuple[str, int]]:
    """Yield each constant column in which some entities' rows differ after all, and how many."""
    for name in (each.name for each in measures if each.aggregate == "constant"):
        if count := counted.owned.select((pl.col(f"min:of {name}") != pl.col(f"max:of {name}")).sum()).item():
            yield name, count
