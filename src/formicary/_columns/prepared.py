"""A source read, typed, scaled and filled: all that happens to a table before a method sees it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.drift import watched
from formicary._columns.embeddings import Embedding, as_it_stands, is_embedding, sample_of
from formicary._columns.encoder import Encoder
from formicary._columns.features import MAX_WEIGHT, Column, Decision, Feature, set_aside
from formicary._columns.guesses import Missing
from formicary._columns.identifiers import counts_sampled_rows, named_as_index
from formicary._columns.kinds import KINDS, read_feature
from formicary._columns.kinds.ordinal import Ordinal
from formicary._columns.learning import learn_encoder
from formicary._columns.meanings import settle_meanings
from formicary._columns.results import earlier_results
from formicary._columns.text_choice import settle_texts
from formicary._columns.together import Outcomes, settle_positions, settle_unnamed_ids
from formicary._columns.values import ValueReader, keys_of, whole_array
from formicary._columns.weights import Pilot
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._core.progress import track
from formicary._files.reading import read_table
from formicary._files.surveys import bookkeeping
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

# By option, the kind of the column that it names, and why that is set aside.
_ROLES = {"key": ("id", "it says who each row is"), "row_weight": ("row weight", "it weighs the rows")}


@dataclass(frozen=True)
class ColumnOptions:
    """What the user has said about the columns, as in `cluster_table`, and about `reading` the file."""

    truth: str | None = None
    ignore: Sequence[str] = ()
    columns: Sequence[str] = ()
    types: Mapping[str, str] | None = None
    weights: Mapping[str, float] | None = None
    scale: bool | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    orders: Mapping[str, Sequence[str]] | None = None
    embedder: str | None = None
    per: str | None = None
    key: str | None = None
    row_weight: str | None = None
    outcome: str | None = None
    # The key of the first fit, if it had one. Rows are then held out of the outcome by their keys.
    held_out_by: str | None = None
    # An earlier model's ranks for each answer, where the table may no longer show the order.
    ranks: Mapping[str, Mapping[str, float]] | None = None
    # Its columns, by their names in this table. A text keeps their embedder and vectors.
    earlier: Mapping[str, Column] | None = None


# Weighs the features by what they tell of the outcome, given the weights that are settled already.
Weigher = Callable[[ValueReader, ColumnOptions, Sequence[Feature], Mapping[str, float]], dict[str, float]]


@dataclass(frozen=True)
class Labelled(Decision):
    """The decision on a column that the file also has a `label` for, such as a question's wording."""

    label: str


def with_labels(decisions: Iterable[Decision], labels: Mapping[str, str]) -> tuple[Decision, ...]:
    """A label that only respells the name, as "Start Date" does, is left out."""
    told = {name: label for name, label in labels.items() if not matching_names([name], [label])}
    return tuple(
        Labelled(each.name, each.kind, each.used, each.note, told[each.name]) if each.name in told else each
        for each in decisions
    )


@dataclass(frozen=True, eq=False)
class Prepared:
    """`X` has a row of numbers for each row of `table`, and `truth` a class from 0 (-1 where it is missing).

    `missing` has the cells without a value in the columns that count. `features` are the used columns in
    their own units, `decisions` cover every column, and `notes` are warnings for the user.
    """

    table: Table
    X: np.ndarray
    missing: Missing
    truth: np.ndarray | None
    features: tuple[Feature, ...]
    decisions: tuple[Decision, ...]
    encoder: Encoder
    notes: tuple[str, ...]
    options: ColumnOptions

    @property
    def weights(self) -> dict[str, float]:
        """Those of the features that count, by the names that this table has for them."""
        weights = {column.name: column.weight for column in self.encoder.columns}
        spelt = matching_names(list(weights), [feature.name for feature in self.features])
        embeddings = {each.name: 1.0 for each in self.features if isinstance(each, Embedding)}
        return embeddings | {here: weights[name] for name, here in spelt.items()}

    def for_rows(self, table: Table) -> "Prepared":
        """Return other rows with the same columns, read and encoded as these were. They have no `truth`."""
        reader = ValueReader(table, self.options.reading)
        encoded = self.encoder.encode(table, self.options.reading)
        found = [feature.again(reader) for feature in self.features]
        features = tuple(each for each in found if isinstance(each, Feature))
        return replace(self, table=table, X=encoded.X, missing=encoded.missing, truth=None, features=features)


def prepare_table(
    source: Any,
    options: ColumnOptions | None = None,
    n_rows: int | None = None,
    pilot: Pilot | None = None,
    weigh: Weigher | None = None,
) -> Prepared:
    """Read a path, a frame or an array, and decide what to do with each column.

    If the source is a `Table` sampled from a larger one, `n_rows` is the length of that. `pilot` finds
    the separate groups in the measurements, by which the other columns are weighed.

    >>> table = {"id": [1, 2, 3, 4], "x": [1.0, 3, 1, 3], "y": list("aabb")}
    >>> prepared = prepare_table(table, ColumnOptions(truth="y"))
    >>> prepared.X.ravel().tolist(), prepared.truth.tolist()
    ([-1.0, 1.0, -1.0, 1.0], [0, 0, 1, 1])
    """
    options = options or ColumnOptions()
    table = read_table(source, options.reading)
    return _as_embedding(table, options, pilot) or _by_column(table, options, n_rows, pilot, weigh)


def _as_embedding(table: Table, options: ColumnOptions, pilot: Pilot | None) -> Prepared | None:
    """Prepare an array if it is one embedding, and the user has said nothing of single columns."""
    said = (
        options.ignore,
        options.columns,
        options.types,
        options.weights,
        options.orders,
        options.reading.missing,
    )
    if (
        any(name is not None for name in (options.truth, options.key, options.row_weight, options.outcome))
        or any(map(listed, said))
        or options.scale
        or not (whole := whole_array(table))
    ):
        return None
    sample = sample_of(whole)
    try:
        prepared = _by_column(sample, options, None, pilot)
    except InputError:
        return None
    if not is_embedding(whole, sample.array, prepared.encoder):
        return prepared if sample is whole else None
    if sample is not whole:
        encoder = as_it_stands(prepared.encoder, sample)
        X, missing, *_ = encoder.encode(whole, options.reading)
        prepared = replace(prepared, table=whole, X=X, missing=missing, encoder=encoder)
    return replace(
        prepared, features=(Embedding.of(ValueReader(whole, options.reading), list(whole.schema)),)
    )


def _by_column(
    table: Table,
    options: ColumnOptions,
    n_rows: int | None,
    pilot: Pilot | None,
    weigh: Weigher | None = None,
) -> Prepared:
    names, reader = table.cells.columns, ValueReader(table, options.reading)
    truth = None if options.truth is None else find_column(options.truth, names, "truth")
    given_weights = _checked_weights(options.weights or {}, names)
    outcomes, describing = _outcomes(reader, options, truth, given_weights, n_rows)
    used = {name: each for name in names if isinstance(each := outcomes[name], Feature)}
    features = {each.name: each for each in used.values()}
    weights = {used[name].name: weight for name, weight in given_weights.items() if name in used}
    counting = [each for name, each in features.items() if name not in describing]
    if not any(weights.get(each.name, 1) for each in counting):
        raise _nothing_usable(table, [outcomes[name] for name in names], options)

    aimed = (
        weigh(reader, options, [*features.values()], weights | dict.fromkeys(describing, 0)) if weigh else {}
    )
    describing |= {name: "it adds little about the outcome" for name, weight in aimed.items() if not weight}
    encoder = learn_encoder(counting, options.scale, aimed | weights, pilot)
    learnt = {each.name: watched(each, features[each.name], names) for each in encoder.columns}
    encoder = replace(encoder, columns=tuple(learnt.values()))
    shared = _shared_spreads(encoder, features)
    decided = (
        each
        if isinstance(each := outcomes[name], Decision)
        else _used(name, each, learnt.get(each.name), each.name in weights, shared, describing.get(each.name))
        for name in names
    )
    decisions = with_labels(decided, table.labels)
    values = [features[name].values for name in learnt]
    X, missing = encoder.matrix(values), encoder.missing_cells(values, reader)
    classes = None if truth is None else _classes(reader, truth)
    if classes is not None and (classes < 0).all():
        raise InputError(f"{option('truth')}: the column {quoted(truth)} has no values.")
    notes = (*table.notes, *reader.notes.values())
    return Prepared(table, X, missing, classes, tuple(features.values()), decisions, encoder, notes, options)


def _classes(reader: ValueReader, name: str) -> np.ndarray:
    """The levels of a typed column are not missing, and nor is "-" beside "+"."""
    levels = reader.levels(name)
    is_typed = reader.table.schema[name] in (pl.Categorical, pl.Enum)
    kept = levels.missing if is_typed else ["-"] * ("+" in levels.keys)
    return reader.levels(name, kept=keys_of(kept)).codes.astype(np.int64)


def _outcomes(
    reader: ValueReader,
    options: ColumnOptions,
    truth: str | None,
    weights: dict[str, float],
    n_rows: int | None,
) -> tuple[Outcomes, dict[str, str | None]]:
    """Read or set aside each column. Also return the features that are only to describe, and why if known."""
    table, names = reader.table, reader.table.cells.columns
    kinds = checked_types(options.types or {}, names)
    orders = _checked_orders(options.orders or {}, names, kinds)
    chosen = {find_column(name, names, "columns") for name in listed(options.columns)}
    asked = {*chosen, *kinds, *orders, *weights}
    outcomes: Outcomes = dict(_excluded(names, truth, listed(options.ignore), chosen))
    for role, reason in _ROLES.items():
        if (given := getattr(options, role)) is not None:
            name = find_column(given, names, role)
            outcomes[name] = set_aside(name, *reason)
    for name in matching_names([str(each) for each in listed(options.outcome)], names).values():
        outcomes[name] = set_aside(name, "outcome", "it is the outcome, which new rows need not have")
    records = {name: f"it is a record that {tool} keeps" for name, tool in bookkeeping(table).items()}
    # A measure of a log that adds no groups may still drive an outcome.
    idle = {} if options.per and options.outcome else records | dict(table.describing)
    reasons = {name: why for name, why in idle.items() if name not in {*chosen, *weights}}
    for name in track([name for name in names if name not in outcomes], "Reading the columns"):
        if name in orders:
            outcomes[name] = Ordinal.in_order(reader, name, orders[name])
        elif options.ranks and name in options.ranks:
            outcomes[name] = Ordinal.with_ranks(reader, name, options.ranks[name])
        elif name not in asked and n_rows is not None and counts_sampled_rows(table, name, n_rows):
            outcomes[name] = set_aside(name, "id", "it counts the rows")
        elif name not in asked and (name in table.saved_index or named_as_index(name)):
            outcomes[name] = set_aside(name, "id", "it was the index of a data frame")
        elif name not in asked and name in table.unpacked:
            outcomes[name] = set_aside(name, "other", "its members have columns of their own")
        elif name not in asked and name in reasons:
            outcomes[name] = _for_describing(reader, name, reasons[name])
        else:
            outcomes[name] = read_feature(reader, name, kinds.get(name), name in asked)
    settle_unnamed_ids(reader, outcomes, asked)
    # A survey tool's own columns, such as Finished, must not make the blanks of a question count.
    offered = {name: each for name, each in outcomes.items() if name not in reasons}
    settle_meanings(reader, offered, asked)
    outcomes |= offered
    settle_positions(reader, outcomes, kinds)
    describing = {
        each.name: reasons[name]
        for name, each in outcomes.items()
        if isinstance(each, Feature) and set(each.sources) <= reasons.keys()
    }
    # What is set aside for a reason of the source's is never taken up as text.
    held = {n: outcomes.pop(n) for n in [*reasons, *table.unpacked] if isinstance(outcomes.get(n), Decision)}
    texts = settle_texts(
        reader, outcomes, kinds, weights | dict.fromkeys(describing, 0.0), options.embedder, options.earlier
    )
    return outcomes | held, dict.fromkeys(texts) | describing


def _for_describing(reader: ValueReader, name: str, reason: str) -> Feature | Decision:
    """A column that will not count is no cause to stop, or to warn."""
    notes = dict(reader.notes)
    try:
        return read_feature(reader, name, None, False)
    except InputError:
        return set_aside(name, "other", reason)
    finally:
        reader.notes = notes


def _checked_orders(
    orders: Mapping[str, Any], names: list[str], kinds: dict[str, str]
) -> dict[str, list[str]]:
    checked = {}
    for given, order in orders.items():
        name = find_column(given, names, "orders")
        answers = [
            str(each).strip() for each in (order.split(",") if isinstance(order, str) else listed(order))
        ]
        if not all(answers) or not 1 < len(answers) == len(set(keys_of(answers))):
            raise InputError(
                f"{option('orders')} needs two or more different answers for {quoted(name)}, "
                f"not {some(answers)}."
            )
        if kinds.get(name, Ordinal.kind) != Ordinal.kind:
            raise InputError(f"The column {quoted(name)} has an order, so its type cannot be {kinds[name]}.")
        checked[name] = answers
    return checked


def checked_types(types: Mapping[str, str], names: list[str]) -> dict[str, str]:
    types = {name: str(kind).lower() for name, kind in types.items()}
    for kind in types.values():
        if kind not in KINDS:
            raise InputError(
                f"{option('types')}: there is no type {kind!r}. Choose from: {', '.join(KINDS)}."
            )
    return {find_column(name, names, "types"): kind for name, kind in types.items()}


def _checked_weights(weights: Mapping[str, Any], names: list[str]) -> dict[str, float]:
    checked = {}
    for name, given in weights.items():
        try:
            weight = float(given)
        except (TypeError, ValueError):
            weight = np.nan
        if not 0 <= weight <= MAX_WEIGHT:
            raise InputError(f"{option('weights')} is a number from 0 to {MAX_WEIGHT:,.0f}, not {given!r}.")
        checked[find_column(name, names, "weights")] = weight
    return checked


def _excluded(
    names: list[str], truth: str | None, ignore: list[str], chosen: set[str]
) -> dict[str, Decision]:
    """Return the decisions that the user has made, or that need no look at the cells."""
    earlier = set(earlier_results(names)) - chosen
    reasons = dict.fromkeys(earlier, ("result", "an earlier run wrote it"))
    if chosen:
        reasons |= {
            name: ("ignored", "it is not among the chosen columns") for name in names if name not in chosen
        }
    reasons |= {
        find_column(name, names, "ignore"): ("ignored", "it was named to be ignored") for name in ignore
    }
    if truth is not None:
        reasons[truth] = ("truth", "it is only used to score the result")
    return {name: set_aside(name, *reason) for name, reason in reasons.items()}


def _nothing_usable(table: Table, outcomes: list[Feature | Decision], options: ColumnOptions) -> InputError:
    if table.cells.height == 1:
        return InputError(f"There is only one row of data in {table.name}, and clustering needs more.")
    if weightless := [each.name for each in outcomes if isinstance(each, Feature)]:
        if not options.weights:
            return InputError(
                f"The only usable columns in {table.name} are {some(weightless)}, which it does not offer as "
                f"answers or features. To cluster on them all the same, name them with {option('columns')}."
            )
        return InputError(
            f"{option('weights')} leaves nothing to cluster: every usable column has "
            f"weight 0 ({some(weightless)})."
        )
    aside = [each for each in outcomes if isinstance(each, Decision)]
    if listed(options.columns):
        aside, advice = (
            [each for each in aside if each.kind != "ignored"] or aside,
            "among the chosen columns.",
        )
    else:
        advice = f"in {table.name}. Name the ones to use with {option('columns')}"
        advice += (
            f", or if the cells were not split rightly, give {option('separator')}."
            if table.separator
            else "."
        )
    reasons = "".join(f"\n  {quoted(each.name)}: {each.note}" for each in aside[:20])
    return InputError(f"There is no usable column {advice}{reasons}")


def _shared_spreads(encoder: Encoder, features: Mapping[str, Feature]) -> set[float]:
    """The spreads that several columns were given. Columns of pixels have equal ones of their own."""
    scaled = [column for column in encoder.columns if column.scale.low is not None]
    counts = Counter(column.scale.spread for column in scaled)
    one_each = {each.scale.spread: features[each.name] for each in scaled if counts[each.scale.spread] > 1}
    return {spread for spread, feature in one_each.items() if feature.learn(True).scale.spread != spread}


def _used(
    name: str,
    feature: Feature,
    column: Column | None,
    weight_given: bool,
    shared: set[float],
    why: str | None,
) -> Decision:
    remarks = list(feature.remarks)
    if column is None:
        reason = (
            f", as {why}"
            if why
            else ", as the vectors make the clusters"
            if feature.kind == "text"
            else ", as it adds no groups to the other columns"
        )
        remarks.append(f"weight 0{reason * (not weight_given)}: it only describes the clusters")
    else:
        remarks += column.remarks(shares_scale=column.scale.spread in shared)
        if n_missing := int(np.count_nonzero(feature.is_missing(feature.values))):
            remarks.append(f"{counted(n_missing, 'missing cell')} {column.missing_remark}")
    kind = feature.kind if feature.name == name else ("latitude", "longitude")[feature.sources.index(name)]
    note = "; ".join(remarks)
    return Decision(name, kind, True, f"{note[0].upper()}{note[1:]}.")
