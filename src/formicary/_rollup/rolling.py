"""From a log to its table of entities: for a fit, in memory or in parts, and for new rows in batches."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.prepared import ColumnOptions, checked_types
from formicary._columns.sample import sampled
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.cells import is_opaque
from formicary._files.rows import joined
from formicary._files.table import (
    ReadOptions,
    Table,
    counted,
    find_column,
    listed,
    matching_names,
    quoted,
    some,
)
from formicary._parts.table import Parts, draws, taken
from formicary._rollup.choosing import choose_plan
from formicary._rollup.plan import Census, Rollup
from formicary._rollup.tallies import Tally, entities, inconstant, merged, tally
from formicary._rollup.telling import period_note
from formicary._tasks.workers import Workers

# The plan is chosen on whole entities with about so many rows, and on so many rows from all over the log.
_WHOLE_ROWS, _EVEN_ROWS = 40_000, 10_000
# So many rows show how its numbers and dates are written.
_KEPT_ROWS = 200


def planned(parts: Parts, workers: Workers, options: ColumnOptions) -> Rollup:
    """Choose the plan for a log."""
    names = list(parts.schema)
    per = find_column(options.per, names, "per")
    sample = workers.fold(_sample, _both, parts.pieces, (per, parts.n_rows), "Surveying the log")
    ignored = matching_names(list(map(str, listed(options.ignore))), names).values()
    types = {str(name): kind for name, kind in (options.types or {}).items()}
    kinds = checked_types({name: types[name] for name in matching_names(list(types), names)}, names)
    plan = choose_plan(replace(sample, origins=parts.origins), per, set(ignored), kinds, options.reading)
    read = {each.name: each.name for each in plan.sources if each.kind in ("number", "date")}
    return replace(plan, sample=sampled(sample, read, _KEPT_ROWS))


def _sample(table: Table, shared: tuple[str, int]) -> Table:
    per, n_rows = shared
    if is_opaque(ids := table.column(per)):
        raise InputError(f"{option('per')}: the cells of {quoted(per)} are lists or records, not ids.")
    is_whole = ids.hash().to_numpy() <= np.uint64(min(2**64 * _WHOLE_ROWS // n_rows, 2**64 - 1))
    return taken(table, np.flatnonzero(is_whole | (draws(table, 0) < _EVEN_ROWS / n_rows)))


def _both(first: Table, second: Table) -> Table:
    return joined([first, second])


def roll_up(
    parts: Parts, workers: Workers, plan: Rollup, used: Collection[str], reading: ReadOptions
) -> tuple[Table, Rollup]:
    """Roll up the log of a fit. Return its entities, and the plan with what it met in this log.

    `used` are the new columns that an earlier model cannot do without.
    """
    asked, names = _for_columns(plan, used, list(parts.schema), parts.name)
    counts = workers.fold(_tally, merged, parts.pieces, (asked, names, reading), "Rolling up")
    census = _census(counts)
    own = replace(asked, period=counts.period, census=census)
    log = parts.held or Table(parts.name, pl.DataFrame(), np.empty(0), notes=parts.notes)
    table = _table(log, counts, own, plan)
    if not used and len(table.rows) == census.n_rows - census.n_without_id:
        raise InputError(
            f"No value of {quoted(plan.per)} is in two rows, so {option('per')} has nothing to roll up. "
            f"If it says who each row is, give {option('key', plan.per)}."
        )
    return table, own


def _tally(table: Table, shared: tuple[Rollup, Mapping[str, str], ReadOptions]) -> Tally:
    return tally(table, *shared, {})


def roll_up_new(batches: Iterable[Table], plan: Rollup, used: Collection[str], reading: ReadOptions) -> Table:
    """Roll up a log to be placed, holding one batch of it at a time."""
    tallies, styles, notes = list[Tally](), dict[str, str](), list[str]()
    for batch in batches:
        asked, names = _for_columns(plan, used, list(batch.schema), batch.name)
        tallies.append(tally(batch, asked, names, reading, styles))
        notes += batch.notes
        # To merge only when the new tallies outweigh the old keeps the work in step with the rows.
        if sum(each.sums.height for each in tallies[1:]) > tallies[0].sums.height:
            tallies = [merged(*tallies)]
    return _table(replace(batch, notes=tuple(notes)), merged(*tallies), asked, plan)


def as_entities(
    batches: Iterator[Table], plan: Rollup, used: Collection[str], reading: ReadOptions
) -> Iterator[Table]:
    """Yield the rows to place: a log's entities, or the batches themselves if they are entities already."""
    for first in islice(batches, 1):
        every = chain([first], batches)
        is_ready = is_rolled_up(plan, used, list(first.schema))
        yield from every if is_ready else [roll_up_new(every, plan, used, reading)]


def is_rolled_up(plan: Rollup, used: Collection[str], names: Sequence[str]) -> bool:
    """Whether a table has the new columns already, as labels.csv does."""
    wanted = list({*used, *(each.name for each in plan.measures if each.aggregate == "count")})
    return len(matching_names(wanted, names)) == len(wanted)


def needed_columns(plan: Rollup, used: Collection[str]) -> list[str]:
    """Return the columns of a log from which the `used` ones are made."""
    return sorted({plan.per}.union(*(plan.needs(each) for each in plan.measures if each.name in used)))


def _for_columns(
    plan: Rollup, used: Collection[str], names: Sequence[str], title: str
) -> tuple[Rollup, dict[str, str]]:
    """A new log may lack what only described the clusters, such as an outcome."""
    found = matching_names([plan.per, *(each.name for each in plan.sources)], names)
    if lacking := [name for name in needed_columns(plan, used) if name not in found]:
        raise InputError(
            f"The model rolls up a log, and needs the column{'s' * (len(lacking) > 1)} {some(lacking)}, "
            f"which {title} lacks. It has {some(names)}."
        )
    return plan.within(found), found


def _census(counts: Tally) -> Census:
    n_rows, owned = int(counts.sums["sum:rows"].sum()), counts.owned
    n_refunds = int(owned["sum:refunds"].sum()) if "sum:refunds" in owned.columns else 0
    return Census(n_rows, n_rows - int(owned["sum:rows"].sum()), n_refunds)


def _table(log: Table, counts: Tally, plan: Rollup, earlier: Rollup) -> Table:
    """The constant columns are still the log's cells, so they keep what it says of how to read them."""
    cells, census, per = entities(counts, plan), _census(counts), quoted(plan.per)
    if census.n_rows and cells.is_empty():
        raise InputError(f"No row of {log.name} has a value in {per}.")
    notes = [*log.notes, *counts.notes.values(), *period_note(earlier.period, counts.period)]
    if census.n_without_id:
        notes.append(f"Left out {counted(census.n_without_id, 'row')} of {census.n_rows:,}, with no {per}.")
    notes += [
        f"The column {quoted(name)} is taken as constant for each {per}, but differs for {count:,} of "
        f"{cells.height:,}. They get their greatest value."
        for name, count in inconstant(counts, plan.measures)
    ]
    return Table(
        log.name,
        cells,
        np.arange(cells.height) + 1,
        log.separator,
        log.stored_numbers.intersection(cells.columns),
        tuple(notes),
        log.path,
        query=log.query,
        labels={name: text for name, text in log.labels.items() if name in cells.columns},
        describing={name: text for name, text in log.describing.items() if name in cells.columns}
        | {each.name: each.describing for each in plan.measures if each.describing},
    )


def for_entities(options: ColumnOptions, plan: Rollup) -> ColumnOptions:
    """Return the options for the rolled-up table. A column of the log stands for those made from it."""
    made: dict[str, list[str]] = {name: [] for name in plan.left_out}
    for measure in plan.measures:
        clock = plan.clock if measure.aggregate.startswith("days_") else None
        for source in filter(None, (measure.source, measure.times, clock)):
            made.setdefault(source, []).append(measure.name)

    def meant(name: Any) -> list[str]:
        found = matching_names(
            [str(name)], [*made, *(each.name for each in plan.measures if each.name not in made)]
        )
        return made.get(found.get(str(name), ""), [name])

    def is_kept(name: Any) -> bool:
        return len(names := meant(name)) == 1 and bool(matching_names([str(name)], list(map(str, names))))

    for role in ("truth", "key", "row_weight", "outcome"):
        if (name := getattr(options, role)) is not None and not is_kept(name):
            raise InputError(
                f"{option(role)}: the column {quoted(name)} must have one value for each {quoted(plan.per)}."
            )
    idle = {each.name for each in plan.measures if each.describing}
    return replace(
        options,
        per=plan.per,
        key=plan.per if options.key is None else options.key,
        ignore=[new for name in listed(options.ignore) for new in meant(name)],
        columns=[new for name in listed(options.columns) for new in meant(name) or [name]],
        types={name: kind for name, kind in (options.types or {}).items() if is_kept(name)},
        weights={
            new: weight
            for name, weight in (options.weights or {}).items()
            for new in [each for each in meant(name) if each not in idle] or meant(name)
        },
    )
