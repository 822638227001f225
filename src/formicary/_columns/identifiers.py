"""What the names and values of columns give away: ids, row counters, dates, times and places."""

import re

import numpy as np
import polars as pl

from formicary._files.table import Table

_ID_WORDS = {"id", "ids", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", "phone", "isbn", "ssn"}
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "dob"}
# What a "to date" is the end of. After any other word it means "so far".
_PERIOD_WORDS = {"valid", "effective", "active", "period", "from", "contract", "service", "coverage", "leave"}
_LINKS = {"at", "on", "by", "per", "of", "in", "for", "with", "to", "since", "until", "before", "after"}
_MEASURE_WORDS = {
    *("amount", "balance", "bill", "budget", "cost", "costs", "fee", "income", "price", "priced", "profit"),
    *("revenue", "salary", "sales", "spend", "spending", "spent", "value", "valued", "worth", "rent"),
    *("total", "sum", "count", "average", "avg", "mean", "median", "rate", "share", "score", "rating"),
    *("seconds", "minutes", "hours", "days", "months", "years", "age", "diff", "difference", "times"),
    *("miles", "mileage", "km", "population", "quantity", "qty", "units", "calls", "checks", "visits"),
}
_COUNTER_WORDS = {"number", "no", "nr", "num", "nummer", "#", "code", "key", "serial"}
_DURATION_WORDS = {"duration", "elapsed", "lap", "pace", "split", "length", "spent", "runtime", "wait"}
_COORDINATES = dict.fromkeys(["lat", "latitude", "latitud", "lattitude"], "latitude")
_COORDINATES |= dict.fromkeys(["lon", "long", "lng", "longitude", "longitud", "longtitude"], "longitude")
_DIRECTIONS = {"n", "north", "e", "east"}
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|__null_dask_index__|\.\.\.1")
_COUNTER_NAMES = re.compile(r"unnamed \d+|(index )?level 0|index|idx|rows?( ?names?)?|line|case|record|obs")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def named_as_id(name: str) -> bool:
    """Whether a name is that of an id.

    >>> [named_as_id(name) for name in ("CustomerID", "id_order", "Zip code", "fixed acid")]
    [True, True, True, False]
    """
    words = _words(name)
    last = words[-2] if len(words) > 1 and words[-1] in _COUNTER_WORDS else words[-1]
    return last in _ID_WORDS or words[0] == "id" or words[-2:] == ["postal", "code"]


def named_as_index(name: str) -> bool:
    """Whether a name is one that pandas, Dask or R gives to a saved index."""
    return _INDEX_NAME.fullmatch(name) is not None


def named_as_date(name: str) -> bool:
    """Whether a name is that of a date, and not of something that is measured at one.

    >>> [named_as_date(name) for name in ("Date Egg", "created_at", "sales_date", "valid_to_date")]
    [True, True, True, True]
    >>> [named_as_date(name) for name in ("spend_to_date", "balance at due date", "date_diff", "valued_at")]
    [False, False, False, False]
    """
    words = _words(name)
    if (place := next((at for at, word in enumerate(words) if word in _DATE_WORDS), None)) is None:
        return words[-1] == "at" and _MEASURE_WORDS.isdisjoint(words[-2:])
    before, after = words[:place], words[place + 1 :]
    if len(before) > 1 and before[-1] == "to":
        return before[-2] in _PERIOD_WORDS
    links = [at for at, word in enumerate(before) if word in _LINKS]
    is_measured = bool(links) and not _MEASURE_WORDS.isdisjoint(before[: links[-1]])
    return not is_measured and ("of" in after or _MEASURE_WORDS.isdisjoint(after[-1:]))


def named_as_duration(name: str) -> bool:
    """Whether a name says that cells like 03:25 are lengths of time."""
    return not _DURATION_WORDS.isdisjoint(_words(name))


def named_as_hour(name: str) -> bool:
    """Whether a name is that of the hour of the day, such as "pickup_hour", and not "km per hour"."""
    words = _words(name)
    return "hour" in words and "per" not in words


def coordinate_named(name: str) -> tuple[str | None, str]:
    """The coordinate that a name speaks of, if any, and the rest of the name.

    >>> coordinate_named("pickupLng"), coordinate_named("Lat2")
    (('longitude', 'pickup'), ('latitude', '2'))
    """
    words = _words(re.sub(r"(?<=\D)(?=\d)|(?<=[A-Z])(?=L[a-z])", " ", name))
    found = next((_COORDINATES[word] for word in words if word in _COORDINATES), None)
    return found, " ".join(word for word in words if word not in _COORDINATES.keys() | _DIRECTIONS)


def is_unnamed(name: str, place: int) -> bool:
    """Whether a column has only the name that we or another tool give to one at this place, from 0."""
    from_zero = (f"{stem}{place}" for stem in ("", "Unnamed: ", "column_", "column", "_c"))
    return name in (f"column_{place + 1}", f"V{place + 1}", *from_zero)


def could_be_codes(values: np.ndarray) -> bool:
    """Whether numbers are whole, not negative, never missing, and for the most part each row's own."""
    if len(values) < 20 or (values[:20] % 1).any():
        return False
    return bool((values % 1 == 0).all() and values.min() >= 0 and len(np.unique(values)) >= 0.8 * len(values))


def why_numbers_are_ids(name: str, values: np.ndarray, distinct: np.ndarray) -> str | None:
    """Return the reason to set aside a column of numbers, or None if it may be a measurement."""
    if (distinct[:20] % 1).any() or (distinct != distinct.round()).any():
        return None
    values = values[~np.isnan(values)]
    count, all_differ = len(values), len(distinct) == len(values)
    words = _words(name)
    if named_as_id(name):
        return "its name says that it is an id"
    if all_differ and count >= (3 if distinct[0] in (0, 1) else 8) and np.ptp(distinct) < 1.1 * count - 1:
        return "it counts the rows"
    mostly_differ = len(distinct) >= max(8, count / 4)
    if mostly_differ and np.mean(np.diff(values) == 1) >= 0.8:
        return "it counts the rows"
    if mostly_differ and (words[-1] in _COUNTER_WORDS or _COUNTER_NAMES.fullmatch(" ".join(words))):
        return "its name and its values say that it numbers the rows"
    equally_long = len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
    if all_differ and count >= 20 and distinct[0] >= 1e10 and equally_long:
        return "every row has its own long number, like an account number"
    return None


def counts_sampled_rows(sample: Table, name: str, n_rows: int) -> bool:
    """Whether a column numbers the `n_rows` of a table, judged on a sample, which skips the steps of 1."""
    column = sample.column(name)
    if len(column) == n_rows or not (column.dtype.is_numeric() or column.dtype == pl.String):
        return False
    values = column.cast(pl.Float64, strict=False).to_numpy()
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    n_distinct = len(np.unique(values))
    is_shuffled = n_distinct == len(values) and 0.9 < np.ptp(values) / n_rows < 1.1
    keeps_step = np.mean(np.diff(values) == np.diff(sample.rows)) >= 0.8
    return bool(is_shuffled or (keeps_step and n_distinct >= min(len(values) / 4, 1_000)))
