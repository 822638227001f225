"""The kinds of column. A new one is a module with a `Feature` and its `Column`, and a place in `KINDS`."""

from formicary._columns.features import Decision, Feature, set_aside
from formicary._columns.kinds.category import Boolean, Category
from formicary._columns.kinds.cyclic import Latitude, Longitude, Time
from formicary._columns.kinds.date import Date
from formicary._columns.kinds.direction import Direction
from formicary._columns.kinds.number import Number
from formicary._columns.kinds.ordinal import Ordinal
from formicary._columns.kinds.position import Position
from formicary._columns.kinds.sparse import Sparse
from formicary._columns.kinds.tags import Tags
from formicary._columns.kinds.text import Text
from formicary._columns.kinds.vector import Vector
from formicary._columns.values import ValueReader
from formicary._files.cells import is_opaque

KINDS: dict[str, type[Feature]] = {
    each.kind: each
    for each in (
        Number,
        Date,
        Category,
        Boolean,
        Text,
        Vector,
        Sparse,
        Tags,
        Ordinal,
        Time,
        Direction,
        Latitude,
        Longitude,
        Position,
    )
}


def read_feature(reader: ValueReader, name: str, kind: str | None, wanted: bool) -> Feature | Decision:
    """Read a column as `kind`, or as what it seems to be. One that is `wanted` is used if it can be."""
    holds_lists = is_opaque(reader.table.column(name))
    able = [each for each in KINDS.values() if each.takes_lists or not holds_lists]
    if kind is None:
        found = (each.recognise(reader, name, wanted) for each in sorted(able, key=lambda each: each.turn))
    else:
        found = (each.declared(reader, name) for each in able if each.kind == kind)
    return next(filter(None, found), set_aside(name, "other", "its cells are lists, records or bytes"))
