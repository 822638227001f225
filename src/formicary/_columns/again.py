"""Columns read once more: under an earlier model's preparation, and those left out but still profiled."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from formicary._columns.drift import Drift
from formicary._columns.embeddings import Embedding
from formicary._columns.encoder import Encoder
from formicary._columns.features import Column, Decision, Feature, set_aside
from formicary._columns.identifiers import is_unnamed
from formicary._columns.kinds import read_feature
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.number import Number
from formicary._columns.kinds.ordinal import Ranked
from formicary._columns.prepared import ColumnOptions, Prepared, prepare_table, with_labels
from formicary._columns.values import ValueReader
from formicary._columns.weights import Pilot
from formicary._core.errors import InputError
from formicary._files.table import STYLES, ReadOptions, Table, matching_names, quoted


def prepare_as(
    encoder: Encoder,
    described: Collection[str],
    told: ReadOptions,
    table: Table,
    options: ColumnOptions,
    n_rows: int | None,
    pilot: Pilot | None = None,
) -> Prepared:
    """Prepare a table, but keep an earlier encoder. `described` names the features that it went with.

    `told` is how the earlier table was read.
    """
    table = table.having(encoder.sources)
    options = replace(options, reading=_with_earlier_styles(table, options.reading, told, encoder))
    drift, found = Drift(), matching_names(encoder.sources, table.cells.columns)
    encoded = encoder.encode(table, options.reading, None, drift)
    kept = {found[source]: column for column in encoder.columns for source in column.sources}
    kinds = {found[source]: kind for column in encoder.columns for source, kind in _kinds(column).items()}
    # A declared number would be said to keep its codes.
    coded = {name for name, kind in kinds.items() if kind == "number" and kept[name].conventions.codes}
    declared = {name: kind for name, kind in kinds.items() if kind != "boolean" and name not in coded}
    ranks = {name: column.ranks for name, column in kept.items() if isinstance(column, Ranked)}
    types = declared | dict(options.types or {})
    fresh = prepare_table(table, replace(options, types=types, ranks=ranks, earlier=kept), n_rows, pilot)
    known = set(matching_names(list(described), [each.name for each in fresh.features]).values())
    reader = ValueReader(table, options.reading)
    features = tuple(
        each.read_as(kept[each.sources[0]], reader) if each.sources[0] in kept else each
        for each in fresh.features
        if each.name in known or each.sources[0] in kept
    )
    describing = {name for each in features for name in each.sources}
    names = [name for place, name in enumerate(table.schema) if is_unnamed(name, place)]
    if names and Embedding.name_of(names) in described:
        features = (Embedding.of(reader, names),)
    learnt = {name: column for column in fresh.encoder.columns for name in column.sources}

    def decided(decision: Decision) -> Decision:
        name = decision.name
        if name in kept and decision.kind in ("truth", "ignored"):
            raise InputError(f"The earlier model uses the column {quoted(name)}, so it cannot be left out.")
        if name in kept and not (name in learnt and learnt[name].as_json() == kept[name].as_json()):
            return Decision(name, kinds[name], True, "Prepared as for the earlier model.")
        if decision.used and name not in kept and name not in describing:
            return set_aside(name, "ignored", "the earlier model does not use it")
        if name in learnt and name not in kept:
            return replace(
                decision, note="Weight 0, as for the earlier model: it only describes the clusters."
            )
        return decision

    return replace(
        fresh,
        X=encoded.X,
        missing=encoded.missing,
        features=features,
        decisions=with_labels(map(decided, fresh.decisions), table.labels),
        encoder=replace(encoder, columns=tuple(map(drift.rebased, encoder.columns))),
        notes=tuple(dict.fromkeys([*fresh.notes, *encoded.notes.values(), *drift.stray_notes()])),
        options=options,
    )


def _with_earlier_styles(
    table: Table, given: ReadOptions, told: ReadOptions, encoder: Encoder
) -> ReadOptions:
    """Take over the earlier decimal mark and order of dates, unless some column now shows the other."""
    reader, learnt = ValueReader(table, given), {column.style for column in encoder.columns}
    texts = [name for name, dtype in table.schema.items() if dtype == pl.String][:200]
    for kind, key in ((Number, "decimal"), (Date, "dates")):
        earlier: set[Any] = {getattr(told, key)} - {None} or learnt & {*STYLES[kind.kind]}
        if getattr(given, key) is None and len(earlier) == 1:
            shown = {kind.readings(reader, name, 2000).shown for name in texts if kind.might_be(reader, name)}
            given = replace(given, **{key: earlier.pop()}) if shown - {None} <= earlier else given
    return given


def _kinds(column: Column) -> dict[str, str]:
    kinds = ("latitude", "longitude") if len(column.sources) == 2 else (column.feature.kind,)
    return dict(zip(column.sources, kinds, strict=True))


def unused_features(prepared: Prepared) -> list[Feature]:
    """Read the columns that the user kept out of the fit. One that cannot be read is passed over."""
    table, types = prepared.table, {str(name): kind for name, kind in (prepared.options.types or {}).items()}
    kinds = {
        name: types[given].lower() for given, name in matching_names([*types], table.cells.columns).items()
    }
    reader, found = ValueReader(table, prepared.options.reading), []
    for each in prepared.decisions:
        if each.kind in ("ignored", "truth", "mostly empty"):
            with suppress(InputError):
                found.append(read_feature(reader, each.name, kinds.get(each.name), each.kind != "ignored"))
    return [each for each in found if isinstance(each, Feature)]
