"""What the names of a log's columns give away, and the names of the columns that are made from them."""

import re
from collections.abc import Collection, Iterable

from formicary._rollup.plan import Measure

MONEY = {
    *("amount", "amt", "total", "subtotal", "value", "revenue", "sales", "spend", "spent", "paid", "payment"),
    *("gross", "net", "betrag", "umsatz", "montant", "importe", "importo", "valor"),
}
PRICE = {"price", "unitprice", "preis", "einzelpreis", "prix", "precio", "prezzo"}
QUANTITY = {"quantity", "qty", "units", "menge", "anzahl", "quantité", "cantidad"}
# The sum of these says nothing that their mean and the number of events do not.
LEVELS = {
    *("rate", "ratio", "rating", "stars", "score", "rank", "percent", "percentage", "pct", "share", "age"),
    *("balance", "temperature", "temp", "speed", "level", "average", "avg", "mean", "per"),
    *("year", "month", "week", "weekday", "day", "hour"),
}
PEOPLE = {
    *("customer", "cust", "client", "user", "member", "account", "patient", "buyer", "shopper", "visitor"),
    *("subscriber", "donor", "player", "student", "household", "person", "kunde", "kundennummer", "cliente"),
}


def is_named(name: str, words: Collection[str]) -> bool:
    """Whether a name has one of these words.

    >>> is_named("UnitPrice", PRICE), is_named("network", MONEY)
    (True, False)
    """
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(part in words for part in parts)


def slug(value: str) -> str:
    """A category as part of a column's name.

    >>> slug("Home & Garden"), slug("+")
    ('home_garden', '+')
    """
    return "_".join(value.lower().replace("&", " ").replace("/", " ").split())[:30] or value


def named_apart(measures: Iterable[Measure], taken: Collection[str]) -> tuple[Measure, ...]:
    """Number a new column whose name the log or another has. A constant keeps the name that it had."""
    used, found = {name.casefold() for name in taken}, []
    for measure in measures:
        name, copy = measure.name, 1
        while measure.aggregate != "constant" and name.casefold() in used:
            copy += 1
            name = f"{measure.name}_{copy}"
        used.add(name.casefold())
        found.append(measure._replace(name=name))
    return tuple(found)
