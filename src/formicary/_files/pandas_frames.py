"""Our frames as pandas frames, with no value altered."""

from typing import Any

import polars as pl


def to_pandas(frame: pl.DataFrame, index: Any) -> Any:
    import pandas

    return pandas.DataFrame({each.name: _for_pandas(each) for each in frame}, index=index)


def to_partition(frame: pl.DataFrame, start: int) -> Any:
    """A partition of a Dask frame. Its categories are text, since each would have others."""
    texts = [each.cast(pl.String) if each.dtype == pl.Categorical else each for each in frame]
    converted = pl.DataFrame(texts).to_pandas()
    for each in frame:
        if each.dtype.is_integer() and each.has_nulls():  # As floats, long ids would be rounded.
            converted[each.name] = each.to_pandas(use_pyarrow_extension_array=True).astype(str(each.dtype))
    return converted.set_axis(range(start, start + frame.height))


def _for_pandas(column: pl.Series) -> Any:
    """polars' own conversion needs pyarrow, and NumPy would drop time zones, orders and an id's digits."""
    import pandas

    dtype = column.dtype
    if dtype in (pl.Array, pl.Struct):
        return column.to_list()
    if dtype.is_integer() and column.has_nulls():
        return pandas.array(column.to_list(), dtype="UInt64" if dtype == pl.UInt64 else "Int64")
    values = column.to_numpy(writable=True)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return pandas.DatetimeIndex(values, tz="UTC").tz_convert(dtype.time_zone).array
    if isinstance(dtype, pl.Enum):
        return pandas.Categorical(values, dtype.categories.to_list(), ordered=True)
    return pandas.Categorical(values) if dtype == pl.Categorical else values
