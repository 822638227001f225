"""What a column is taken for in the light of the others: half a position, or an unnamed id."""

from collections.abc import Container

import numpy as np

from formicary._columns.features import Feature, set_aside
from formicary._columns.identifiers import coordinate_named, could_be_codes, is_unnamed
from formicary._columns.kinds.cyclic import Latitude, Longitude
from formicary._columns.kinds.number import Number
from formicary._columns.kinds.position import Position
from formicary._columns.meanings import Outcomes
from formicary._columns.values import ValueReader
from formicary._core.options import option
from formicary._files.table import quoted


def settle_unnamed_ids(reader: ValueReader, outcomes: Outcomes, asked: Container[str]) -> None:
    """Set aside, or warn of, the one column without a name whose numbers look like codes."""
    names = reader.table.cells.columns
    unnamed = [name for place, name in enumerate(names) if is_unnamed(name, place)]
    numbers = [each for name in unnamed if type(each := outcomes[name]) is Number]
    suspects = [each for each in numbers if could_be_codes(each.values)]
    if (
        len(suspects) != 1
        or suspects[0].name in asked
        or sum(isinstance(e, Feature) for e in outcomes.values()) < 2
    ):
        return
    name, values = suspects[0].name, suspects[0].values
    if unnamed == names[:1]:
        outcomes[name] = set_aside(name, "id", "it has no name and numbers the rows, as a saved index does")
    elif np.mean(np.diff(values) >= 0) >= 0.8 and name == names[0]:
        outcomes[name] = set_aside(name, "id", "it has no name, and its whole numbers rise as codes do")
        reader.notes[name, "id"] = (
            f"The column {quoted(name)} looks like an id, and was set aside. If it is a measurement, give "
            f"{option('types', {name: 'number'})}."
        )
    elif np.median(values) >= 10_000:
        reader.notes[name, "id"] = (
            f"The column {quoted(name)} has no name, and most rows have a long whole number of their own. It "
            f"was used as a measurement. If it is an id, give {option('ignore', name)}."
        )


def settle_positions(reader: ValueReader, outcomes: Outcomes, declared: Container[str]) -> None:
    """Join each latitude with the longitude of the same name, such as pickup_lat and pickup_lon."""
    latitudes, longitudes = (
        [each for each in outcomes.values() if isinstance(each, Number) and each.kind == kind.kind]
        for kind in (Latitude, Longitude)
    )
    pairs = [(north, east) for north in latitudes for east in longitudes]
    alike = [pair for pair in pairs if len({coordinate_named(each.name)[1] for each in pair}) == 1]
    for north, east in alike + [pair for pair in pairs if any(each.name in declared for each in pair)]:
        if outcomes[north.name] is north and outcomes[east.name] is east:
            position = Position.of(north, east, reader)
            if not position.is_missing(position.values).all():
                outcomes[north.name] = outcomes[east.name] = position
    # Alone, "lat" may be a latency, and "long" anything.
    for each in latitudes + [each for each in longitudes if "longitude" not in each.name.lower()]:
        if outcomes[each.name] is each and each.name not in declared:
            outcomes[each.name] = Number(
                each.name,
                each.values,
                each.style,
                remarks=each.remarks,
                unit=each.unit,
                conventions=each.conventions,
            )
    _note_unjoined(
        reader, [name for name, each in outcomes.items() if isinstance(each, Number) and name not in declared]
    )


def _note_unjoined(reader: ValueReader, numbers: list[str]) -> None:
    """Columns that are named as a position may be swapped, or hold a code for missing."""
    named = {coordinate_named(name): name for name in numbers}
    for (kind, rest), north in named.items():
        if kind == Latitude.kind and (east := named.get((Longitude.kind, rest))):
            reader.notes[north, "position"] = (
                f"The columns {quoted(north)} and {quoted(east)} do not hold degrees throughout, so they "
                f"were not taken as one position. To find the row, give "
                f"{option('types', {north: 'latitude', east: 'longitude'})}."
            )
