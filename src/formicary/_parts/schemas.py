"""One type for each column of all the parts, which holds every value whole."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from formicary._core.errors import InputError
from formicary._files.table import quoted, some

Schema = Mapping[str, Any]

_TEXTS = (pl.String, pl.Categorical, pl.Enum)
_UNITS = ("ms", "us", "ns")


def common_schema(schemas: Mapping[str, Schema], optional: Collection[str] = ()) -> Schema:
    """Return the columns of the named parts. Only those that are `optional` may be missing from any."""
    first = next(iter(schemas))
    common: dict[str, Any] = {}
    shown_by: dict[str, str] = {}
    for part, schema in schemas.items():
        for one, other in ((first, part), (part, first)):
            if lacking := [
                name for name in schemas[one] if name not in schemas[other] and name not in optional
            ]:
                raise InputError(
                    f"The parts differ: {other} lacks the column{'s' * (len(lacking) > 1)} {some(lacking)}, "
                    f"which {one} has. Every part needs the same columns."
                )
        for name, dtype in schema.items():
            if common.setdefault(name, pl.Null) == pl.Null:
                shown_by[name] = part
            if (both := _holding_both(common[name], dtype)) is None:
                raise InputError(
                    f"The parts differ: the column {quoted(name)} is {schemas[shown_by[name]][name]} in "
                    f"{shown_by[name]}, but {dtype} in {part}. Save them all with one type."
                )
            common[name] = both
    return common


def conformed(cells: pl.DataFrame, schema: Schema, part: str) -> pl.DataFrame:
    """Give a part's rows the columns and types of the whole table. Refuse a value that this would change."""
    columns = []
    for name, dtype in schema.items():
        column = cells.get_column(name, default=pl.Series())
        if column.null_count() == len(column):
            column = pl.Series(dtype=dtype).extend_constant(None, cells.height)
        elif column.dtype != dtype:
            column = _widened(column.alias(""), dtype, name, part)
        columns.append(column.alias(name))
    return pl.DataFrame(columns)


def _holding_both(one: Any, other: Any) -> Any:
    """Writers choose a type part by part: pandas saves whole numbers as floats beside a missing cell."""
    if one == other or pl.Null in (one, other):
        return other if one == pl.Null else one
    if one == pl.Enum == other:  # A part may lack some of the levels.
        few, all_of_them = sorted((each.categories.to_list() for each in (one, other)), key=len)
        if few == [level for level in all_of_them if level in few]:
            return pl.Enum(all_of_them)
    if one in _TEXTS and other in _TEXTS:
        return pl.String
    if one.is_numeric() and other.is_numeric():
        both = pl.concat([pl.DataFrame(schema={"": each}) for each in (one, other)], how="vertical_relaxed")
        # Signed and unsigned 64-bit integers make 128 bits, which no reader but polars opens.
        return pl.Decimal(20, 0) if both.dtypes[0] == pl.Int128 not in (one, other) else both.dtypes[0]
    if one == pl.Duration == other or (one == pl.Datetime == other and one.time_zone == other.time_zone):
        return max(one, other, key=lambda each: _UNITS.index(each.time_unit))
    if one in (pl.List, pl.Array) and other in (pl.List, pl.Array):
        inner = _holding_both(one.inner, other.inner)
        return None if inner is None else pl.List(inner)
    if one == pl.Struct == other and list(one.to_schema()) == list(other.to_schema()):
        fields = {name: _holding_both(dtype, other.to_schema()[name]) for name, dtype in one}
        return None if any(each is None for each in fields.values()) else pl.Struct(fields)
    return None


def _widened(column: pl.Series, dtype: Any, name: str, part: str) -> pl.Series:
    """A float holds whole numbers only up to 2**53, and nanoseconds only the years 1678 to 2261."""
    wide = (column.cast(pl.String) if column.dtype in _TEXTS else column).cast(dtype, strict=False)
    if (
        column.dtype in _TEXTS
        or (changed := column.filter(wide.cast(column.dtype, strict=False).ne_missing(column))).is_empty()
    ):
        return wide
    raise InputError(
        f"The parts differ: the column {quoted(name)} is {column.dtype} in {part}, and {dtype}, which other "
        f"parts need, would change its value {quoted(changed.to_list()[0])}. Save them all with one type."
    )
