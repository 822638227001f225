"""What the names and values of columns give away: ids, row counters, dates, times and places."""

import re

import numpy as np
import polars as pl

from formicary._files.table import Table

_ID_WORDS = {"id", "ids", "uuid", "guid", "identifier"}
# Kinds of code, and the fewest digits that one has. Shorter numbers under such a name are something else.
_CODE_DIGITS = {
    **dict.fromkeys(["phone", "telephone", "tel", "fax", "msisdn", "isbn", "ssn", "imei", "npi", "iban"], 6),
    **dict.fromkeys(["ean", "upc", "gtin", "barcode", "cpf", "cnpj", "siret", "siren", "duns"], 6),
    **dict.fromkeys(["zip", "zipcode", "postcode", "postalcode", "pincode", "plz", "postleitzahl", "cep"], 3),
    **dict.fromkeys(["sku", "plu", "naics", "sic", "nace", "mcc", "fips", "geoid", "cpt", "insee"], 3),
    **dict.fromkeys(["artikelnummer", "kundennummer", "matnr", "postnummer", "postal"], 3),
    **dict.fromkeys(["costcenter", "costcentre", "profitcenter", "profitcentre"], 3),
    **dict.fromkeys(["kostenstelle", "glaccount", "sachkonto"], 3),
}
# Things that are numbered. As the name of long numbers, or before "number", they make a code.
_THINGS = {
    *("account", "acct", "article", "artikel", "branch", "card", "client", "contract", "customer", "dept"),
    *("department", "employee", "flight", "invoice", "item", "material", "member", "model", "order", "part"),
    *("patient", "policy", "product", "reference", "route", "shop", "store", "supplier", "ticket", "vendor"),
}
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "dob"}
# What a "to date" is the end of. After any other word it means "so far".
_PERIOD_WORDS = {"valid", "effective", "active", "period", "from", "contract", "service", "coverage", "leave"}
_LINKS = {"at", "on", "by", "per", "of", "in", "for", "with", "to", "since", "until", "before", "after"}
_MEASURE_WORDS = {
    *("amount", "balance", "distance", "budget", "cost", "costs"),
    *("fee", "income", "price", "priced", "profit"),
    *("revenue", "salary", "sales", "spend", "spending", "spent", "value", "valued", "worth", "rent"),
    *("total", "sum", "count", "average", "avg", "mean", "median", "rate", "share", "score", "rating"),
    *("seconds", "minutes", "hours", "days", "months", "years", "age", "diff", "difference", "times"),
    *("miles", "mileage", "km", "population", "quantity", "qty", "units", "calls", "checks", "visits"),
}
_COUNTER_WORDS = {"number", "no", "nr", "nbr", "ref", "num", "nummer", "#", "code", "key", "serial"}
_DURATION_WORDS = {"duration", "elapsed", "lap", "pace", "split", "length", "spent", "runtime", "wait"}
_COORDINATES = dict.fromkeys(["lat", "latitude", "latitud", "lattitude"], "latitude")
_COORDINATES |= dict.fromkeys(["lon", "long", "lng", "longitude", "longitud", "longtitude"], "longitude")
_DIRECTION_WORDS = {
    *("direction", "dir", "heading", "hdg", "bearing", "azimuth", "aspect", "course", "cog", "compass"),
    *("wd", "wdir", "winddir", "winddirection", "wdf", "mwd", "drct", "windrichtung", "richtung", "yaw"),
}
_ANGLE_WORDS = {
    *("angle", "deg", "degree", "degrees", "orientation"),
    *("rotation", "phase", "hue", "track", "theta"),
}
_PLACE_WORDS = {
    *("location", "geolocation", "loc", "coord", "coordinate", "coordinates"),
    *("coords", "geo", "gps", "geom", "geometry", "geopoint"),
}
_DIRECTIONS = {"n", "north", "e", "east"}
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|__null_dask_index__|\.\.\.1")
_COUNTER_NAMES = re.compile(r"unnamed \d+|(index )?level 0|index|idx|rows?( ?names?)?|line|case|record|obs")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def _head(name: str) -> list[str]:
    """The words of a name, but for a last one like "number" or a last figure, as in "Phone number 2"."""
    words = _words(re.sub(r"(?<=[A-Za-z]{3})\d+$", "", name))
    while len(words) > 1 and (words[-1] in _COUNTER_WORDS or words[-1].isdigit()):
        words = words[:-1]
    for start in range(len(words) - 1):  # A kind of code may be written apart, as "Cost Center" is.
        if (joined := "".join(words[start:])) in _CODE_DIGITS:
            return [*words[:start], joined]
    return words


def _is_question(name: str) -> bool:
    return "?" in name or not {"you", "your", "my", "has", "have", "is"}.isdisjoint(_words(name)[:-1])


def _is_phrase(name: str) -> bool:
    """Whether it is a question, or has a word like "on", so that its last word may not be its subject."""
    return _is_question(name) or not _LINKS.isdisjoint(_words(name)[:-1])


def named_as_id(name: str) -> bool:
    """Whether a name suggests an id or a code. The values must bear that out.

    >>> [named_as_id(name) for name in ("CustomerID", "id_order", "Zip code", "bill_to_id")]
    [True, True, True, True]
    >>> [named_as_id(name) for name in ("fixed acid", "hours_on_phone", "Do you have an ID?")]
    [False, False, False]
    """
    words = _head(name)
    if _is_question(name) or "per" in words or (_is_phrase(name) and named_as_measure(name)):
        return False
    if words[-1] in _ID_WORDS or (words[0] == "id" and words[-1] not in _MEASURE_WORDS):
        return True
    return words[-1] in _CODE_DIGITS and not _is_phrase(name)


def numbers_bear_out_name(name: str, distinct: np.ndarray) -> bool:
    """Whether a column's sorted, distinct numbers are the ids or codes that its name suggests.

    >>> [numbers_bear_out_name("phone", np.array(each)) for each in ([1.0, 2, 5], [5550100.0, 5550199])]
    [False, True]
    """
    if not len(distinct) or (distinct % 1).any() or set(distinct[:3]) <= {0, 1}:
        return False
    last, subject, digits = _words(name)[-1], _head(name)[-1], len(f"{abs(np.median(distinct)):.0f}")
    if named_as_id(name):
        return digits >= _CODE_DIGITS.get(subject, 1)
    if named_as_measure(name) and last != "code":
        return False
    if _is_phrase(name):  # A form asks for a zip code, and for the hours spent on a phone.
        return (subject in _ID_WORDS or subject in _CODE_DIGITS) and digits >= max(
            4, _CODE_DIGITS.get(subject, 0)
        )
    is_numbered = last in _COUNTER_WORDS and last != subject
    if last == "code" or (is_numbered and subject in _THINGS):
        return True
    return (is_numbered or subject in _THINGS) and are_long_and_even(distinct)


def are_long_and_even(distinct: np.ndarray) -> bool:
    """Whether sorted whole numbers are equally long, of five digits or more, and not rounded like prices."""
    if (
        distinct[0] < 10_000
        or len(f"{distinct[0]:.0f}") != len(f"{distinct[-1]:.0f}")
        or (distinct % 1).any()
    ):
        return False
    return len(distinct) >= 5 and np.isin(distinct % 10, (0, 5, 9)).mean() < 0.7


def named_as_measure(name: str) -> bool:
    """Whether a name has a word such as "price" or "count"."""
    return not _MEASURE_WORDS.isdisjoint(_words(name))


def named_as_total(name: str) -> bool:
    """Whether a name is that of a sum of other columns, such as "Grand Total"."""
    return not {"total", "sum", "all", "summe", "gesamt"}.isdisjoint(_words(name))


def named_as_temperature(name: str) -> bool:
    """Whether a name says that 300K is in kelvins."""
    return not {"temp", "temperature", "kelvin", "cct"}.isdisjoint(_words(name))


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


def named_as_direction(name: str) -> bool:
    """Whether a name is that of a compass direction, such as "WindGustDir" or "heading"."""
    words = _words(re.sub(r"(?<=\D)(?=\d)", " ", name))
    return not _DIRECTION_WORDS.isdisjoint(words) or words[-1] == "wind"


def named_as_angle(name: str) -> bool:
    """Whether a name is that of an angle. Only its values show if it goes all the way round."""
    return "°" in name or not _ANGLE_WORDS.isdisjoint(_words(name))


def named_as_place(name: str) -> bool:
    """Whether a name is that of a position, such as "pickup_location" or "LatLng"."""
    return len(coordinates_in_name(name)) == 2 or not _PLACE_WORDS.isdisjoint(_words(name))


def coordinates_in_name(name: str) -> list[str]:
    """The coordinates that a name speaks of, in its order.

    >>> coordinates_in_name("lnglat")
    ['longitude', 'latitude']
    """
    words = _words(re.sub(r"(?i)(lat)(l[on])|(l[on][ng]g?)(lat)", r"\1\3 \2\4", name))
    return list(dict.fromkeys(_COORDINATES[word] for word in words if word in _COORDINATES))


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
    if all_differ and count >= (3 if distinct[0] in (0, 1) else 8) and np.ptp(distinct) < 1.1 * count - 1:
        return "it counts the rows"
    mostly_differ = len(distinct) >= max(8, count / 4)
    if mostly_differ and np.mean(np.diff(values) == 1) >= 0.8:
        return "it counts the rows"
    is_counter = words[-1] in _COUNTER_WORDS and not _is_phrase(name)
    equally_long = len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
    # A Reynolds number or a copy number is in no order, and thinly spread over several lengths.
    if words[-1] == "number" and not equally_long and np.ptp(distinct) > 10 * len(distinct):
        is_counter &= bool(np.mean(np.diff(values) >= 0) >= 0.8 or "serial" in words)
    if mostly_differ and (is_counter or _COUNTER_NAMES.fullmatch(" ".join(words))):
        return "its name and its values say that it numbers the rows"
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
