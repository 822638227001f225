"""What a table loses by being written as CSV, kept as plain data so that it can be given back."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

import polars as pl

from formicary._files.table import Table

_PLAIN = {
    str(each): each
    for each in (
        *(pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
        *(pl.Float32, pl.Float64, pl.Boolean, pl.Date, pl.Time, pl.Duration, pl.Categorical),
    )
}
# Longer lists are no scales of answers, and might be people's names.
_MOST_RANKS = 30


class Form(NamedTuple):
    """A `Table`'s members but its cells. `types` has, by column, a type's name and its arguments."""

    types: dict[str, list[Any]]
    separator: str | None
    stored_numbers: list[str]
    saved_index: list[str]
    unpacked: list[str]
    labels: dict[str, str]
    describing: dict[str, str]
    query: str | None = None

    @classmethod
    def of(cls, table: Table) -> Self:
        types = {name: plain for name, dtype in table.schema.items() if (plain := _described(dtype))}
        decimals = {name for name, dtype in table.schema.items() if dtype == pl.Decimal}
        sets = map(sorted, (table.stored_numbers | decimals, table.saved_index, table.unpacked))
        return cls(types, table.separator, *sets, dict(table.labels), dict(table.describing), table.query)  # type: ignore[call-arg, arg-type]

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """Raises ValueError, TypeError, AttributeError or LookupError if the parts make no sense."""
        form = cls(**saved)
        if not {name for name, *_ in form.types.values()} <= {*_PLAIN, "Datetime", "Enum"}:
            raise ValueError("A column's type is not known.")
        if not isinstance(form.query, str | None):
            raise TypeError("The query is no text.")
        return form

    def given_to(self, table: Table) -> Table:
        """Return the table as it was. A column whose cells no longer fit its type stays text."""
        columns = [
            _typed(each.alias(""), *self.types[each.name]).alias(each.name)
            if each.dtype == pl.String and each.name in self.types
            else each
            for each in table.cells
        ]
        present = frozenset(table.schema)
        return replace(
            table,
            cells=pl.DataFrame(columns),
            separator=self.separator,
            query=self.query,
            stored_numbers=present.intersection(self.stored_numbers),
            saved_index=present.intersection(self.saved_index),
            unpacked=present.intersection(self.unpacked),
            labels={name: text for name, text in self.labels.items() if name in present},
            describing={name: text for name, text in self.describing.items() if name in present},
        )


def _described(dtype: pl.DataType) -> list[Any]:
    if isinstance(dtype, pl.Datetime):
        return ["Datetime", dtype.time_unit, dtype.time_zone]
    if isinstance(dtype, pl.Enum):
        return ["Enum", *dtype.categories] if len(dtype.categories) <= _MOST_RANKS else ["Categorical"]
    return [name] if (name := str(dtype.base_type())) in _PLAIN else []


def _typed(text: pl.Series, name: str, *arguments: Any) -> pl.Series:
    with suppress(pl.exceptions.PolarsError):
        match name:
            case "Boolean":
                return text.replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean)
            case "Date":
                return text.str.to_date("%Y-%m-%d")
            case "Time":
                return text.str.to_time("%H:%M:%S%.f")
            case "Datetime":
                unit, zone = arguments
                written = "%Y-%m-%dT%H:%M:%S%.f" + "%z" * bool(zone)
                return text.str.to_datetime(written, time_unit=unit, time_zone=zone)
            case "Duration":
                return (text.cast(pl.Float64) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
        return text.cast(pl.Enum(arguments) if name == "Enum" else _PLAIN[name])
    return text
