"""The plan for a log, chosen on a sample that holds all the rows of some entities."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import polars as pl

from formicary._columns.features import Decision, Feature
from formicary._columns.identifiers import named_as_index
from formicary._columns.kinds import read_feature
from formicary._columns.kinds.number import Number
from formicary._columns.results import earlier_results
from formicary._columns.values import ValueReader
from formicary._files.cells import NO, YES, as_text, is_opaque
from formicary._files.table import ReadOptions, Table
from formicary._rollup.names import LEVELS, MONEY, PRICE, QUANTITY, is_named, named_apart, slug
from formicary._rollup.plan import Measure, Rollup, Source
from formicary._rollup.tallies import tidy_ids

# A column is constant if an entity's rows differ in it this seldom, beside any two rows: people do move.
_SELDOM = 0.02
# A rarer category's share would be zero for nearly everyone. More shares would drown the other columns.
_RAREST, _MOST_SHARES = 0.02, 12
# Where more amounts than this are negative, the sign is a direction, as in a bank account.
_MOST_REFUNDS = 0.25
# Whole numbers that are mostly this low count the items of an event.
_SMALL_COUNT = 5
_OF_AMOUNTS = ("total", "average")
_RECENCY = (
    Measure("days_since_last", "days_since_last"),
    Measure("days_active", "days_active", describing="it largely repeats the events and days_since_last"),
)


def choose_plan(
    sample: Table, per: str, ignored: Collection[str], kinds: Mapping[str, str], reading: ReadOptions
) -> Rollup:
    """Decide what each column becomes. `kinds` are those that the user has declared."""
    reader, ids = ValueReader(sample, reading), tidy_ids(sample.column(per), reading)
    names = [name for name in sample.schema if name != per]
    left_out = {name: why for name in names if (why := _why_unread(sample, name, ignored))}
    constants = [name for name in names if name not in left_out and _is_constant(reader, name, ids)]
    sources, others = {name: Source(name, "cells") for name in constants}, list[Measure]()
    numbers, dates = list[Number](), list[Number]()
    for name in (name for name in names if name not in left_out and name not in constants):
        found = read_feature(reader, name, kinds.get(name), name in kinds)
        if found.kind == "mostly empty":
            found = read_feature(reader, name, None, True)
        if isinstance(found, Number) and found.kind in ("number", "date"):
            (numbers if found.kind == "number" else dates).append(found)
        elif shares := _shares(reader, found):
            sources[name] = Source(name, "category")
            others += shares
        elif found.kind in ("id", "category") and _recurs(sample.column(name), ids):
            sources[name] = Source(name, "cells")
            others.append(Measure(f"{name}_count", "distinct", name))
        else:
            left_out[name] = _why_not_summed(found)
    # Of an order's dates, that of shipping may be missing, and that of the order comes first.
    clock = sorted(dates, key=lambda each: np.isnan(each.values).mean().round(2))[:1]
    left_out |= {each.name: f"{clock[0].name} dates the events" for each in dates if each not in clock}
    sources |= {f.name: Source(f.name, f.kind, f.style, f.conventions.notation) for f in clock + numbers}
    refunds = _refunds(numbers)
    measures = [
        Measure("events", "count"),
        *(_RECENCY if clock else ()),
        *_amounts(numbers),
        *([Measure("refund_share", "refund_share")] if refunds else []),
        *others,
        *(Measure(name, "constant", name) for name in constants),
    ]
    by_name, pairs = {each.name: each.values for each in numbers}, _pairs(ids)
    for place, measure in enumerate(measures):
        values = _of_each_event(reader, measure, by_name, refunds)
        if values is not None and not measure.describing and not _is_a_habit(values, pairs):
            measures[place] = measure._replace(describing="it varies no more than chance would make it")
    read = tuple(sources[name] for name in names if name in sources)
    return Rollup(per, read, named_apart(measures, sample.schema), refunds, left_out=left_out)


def _why_unread(sample: Table, name: str, ignored: Collection[str]) -> str | None:
    if name in ignored:
        return "it was named to be ignored"
    if name in sample.saved_index or named_as_index(name):
        return "it was the index of a data frame"
    if name in earlier_results(list(sample.schema)):
        return "an earlier run wrote it"
    return (
        "its cells are lists or records"
        if name in sample.unpacked or is_opaque(sample.column(name))
        else None
    )


def _why_not_summed(found: Feature | Decision) -> str:
    if found.kind in ("id", "category"):
        return "nearly every event has its own value"
    if isinstance(found, Decision):
        return found.note.removeprefix("Set aside: ").removesuffix(".")
    return f"a column of the type {found.kind} has no total and no mix"


def _is_constant(reader: ValueReader, name: str, ids: pl.Series) -> bool:
    """Whether a column tells of the entity, and not of the event. It is judged on pairs of filled cells."""
    filled = ~reader.blanks(name) & ids.is_not_null().to_numpy()
    cells, (first, second) = as_text(reader.table.column(name)).filter(filled), _pairs(ids.filter(filled))
    if not len(first):
        return cells.is_empty()
    by_chance = len(first) * (1 - ((cells.unique_counts().to_numpy() / len(cells)) ** 2).sum())
    # A few pairs in a column that is mostly blank may agree by luck.
    is_enough = 2 * len(first) >= ids.count() - ids.drop_nulls().n_unique() or by_chance >= 5
    return bool(is_enough and (cells[first] != cells[second]).sum() <= _SELDOM * by_chance)


def _pairs(ids: pl.Series) -> np.ndarray:
    """Return pairs of rows of one entity, at random, in shape (2, n_pairs)."""
    rows = ids.to_frame("id").with_row_index().drop_nulls().sample(fraction=1, shuffle=True, seed=0)
    places, ids = rows.sort("id", maintain_order=True)
    later = (ids == ids.shift()).arg_true()
    return np.array([places[later - 1].to_numpy(), places[later].to_numpy()])


def _of_each_event(
    reader: ValueReader, measure: Measure, numbers: Mapping[str, np.ndarray], refunds: str | None
) -> np.ndarray | None:
    """Return the values that a measure is the mean of, if it is one."""
    if measure.aggregate == "share":
        levels = reader.levels(str(measure.source))
        return np.append(np.isin(levels.keys, measure.values), np.nan)[levels.codes]
    if measure.aggregate == "refund_share":
        return (numbers[str(refunds)] < 0).astype(float)
    return numbers[str(measure.source)] if measure.aggregate == "average" else None


def _is_a_habit(values: np.ndarray, pairs: np.ndarray) -> bool:
    """Whether two events of one entity are more alike than any two, by three standard errors.

    If not, the entities' means are noise, which would blur the segments or cut them at random.
    """
    both = pl.DataFrame(list(values[pairs]), nan_to_null=True).drop_nulls()
    likeness = both.select(pl.corr(*both.columns, method="spearman")).item() or 0
    return bool(likeness * np.sqrt(both.height) > 3)


def _recurs(cells: pl.Series, ids: pl.Series) -> bool:
    """Whether the number of an entity's different values says more than the number of its rows."""
    pairs = pl.DataFrame({"id": ids, "cell": cells}).drop_nulls()
    return pairs.n_unique() < (1 - _SELDOM) * pairs.height


def _shares(reader: ValueReader, found: Feature | Decision) -> list[Measure]:
    """The mix of a column's common categories, if they hold most of its rows."""
    if isinstance(found, Decision) or found.kind not in ("category", "boolean", "ordinal"):
        return []
    name, levels = found.name, reader.levels(found.name)
    if {*levels.keys} <= YES | NO and {*levels.keys} & NO:
        return [Measure(f"{name}_share", "share", name, tuple(sorted(YES)))]
    shares = levels.counts / levels.counts.sum()
    common = np.flatnonzero(shares >= _RAREST)[:_MOST_SHARES]
    if len(shares) == 2:  # One share gives the other.
        common = np.array([1])
    elif len(shares) < 2 or shares[common].sum() < 0.5:
        return []
    return [
        Measure(f"{name}_{slug(levels.names[at])}_share", "share", name, (levels.keys[at],)) for at in common
    ]


def _amounts(numbers: list[Number]) -> Iterator[Measure]:
    """A total and an average of each, of which one counts: the money's total, and the others' averages.

    Totals all grow with the events, so more of them would say one thing many times. Beside a quantity, a
    price is that of one item, and has no total.
    """
    money, price, quantity = (
        [each.name for each in numbers if is_named(each.name, words)] for words in (MONEY, PRICE, QUANTITY)
    )
    unit_prices = [name for name in price if quantity and name not in money]
    levels = [each.name for each in numbers if each.unit == "%" or is_named(each.name, LEVELS)] + unit_prices
    amounts = [Measure(each.name, "", each.name) for each in numbers if each.name not in levels]
    if unit_prices and not money:
        amounts.insert(0, Measure(f"{unit_prices[0]}_x_{quantity[0]}", "", unit_prices[0], times=quantity[0]))
    counts = [each.name for each in numbers if each.name in quantity or _is_small_count(each.values)]
    amounts.sort(key=lambda each: (each.name in counts, each.source not in money + price))
    for place, amount in enumerate(amounts):
        total, average = (amount._replace(name=f"{how}_{amount.name}", aggregate=how) for how in _OF_AMOUNTS)
        if place == 0:
            yield from (total, average._replace(describing="the total and the events give it"))
        elif amount.name in counts:  # Its steps would also cut those with one event into layers.
            yield from (m._replace(describing=f"it goes with {amounts[0].name}") for m in (total, average))
        else:
            yield from (total._replace(describing="the average and the events give it"), average)
    yield from (
        Measure(f"average_{each.name}", "average", each.name) for each in numbers if each.name in levels
    )


def _is_small_count(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return bool((known % 1 == 0).all() and 1 <= np.median(known) <= _SMALL_COUNT)


def _refunds(numbers: list[Number]) -> str | None:
    """The column in which a few rows take back what others gave, as its name or their sizes show."""
    found = []
    for each in numbers:
        taken, given = -each.values[each.values < 0], each.values[each.values > 0]
        if is_named(each.name, LEVELS) or len(taken) > _MOST_REFUNDS * (len(taken) + len(given)):
            continue
        is_amount = is_named(each.name, MONEY | PRICE | QUANTITY)
        # The negative tail of a plain measurement lies near zero, and a code for "unknown" is one number.
        is_mirrored = len(np.unique(taken)) > 1 and np.median(taken) >= np.median(given) / 2
        if len(taken) and (is_amount or is_mirrored):
            found.append((is_amount, len(taken), each.name))
    return max(found)[2] if found else None
