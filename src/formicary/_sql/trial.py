"""The SQL is tried before it is handed over: in SQLite, on the model's sample of the fit's cells."""

import math
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from formicary._columns.sample import Sample
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._files.table import quoted
from formicary._sql.dialects import ENGINES
from formicary._sql.steps import Steps

# A few odd cells only lower the agreement that is stated. More are a notation that SQL does not know.
_MOST_MISREAD = 0.05
# Not every build of SQLite has these.
_FUNCTIONS: dict[str, Callable[..., float]] = {"power": math.pow} | {
    name: getattr(math, name) for name in ("asinh", "cos", "degrees", "radians", "sin", "sqrt")
}
_PLAIN_FORMS = {
    "date": "dates such as 2024-01-31",
    "time": "times such as 14:30",
    "number": "plain numbers",
    "direction": "degrees",
    **dict.fromkeys(
        ("position", "latitude", "longitude"), "decimal degrees, with a column for each coordinate"
    ),
}


def steps_for(sample: Sample) -> Steps:
    """The columns go by number, since SQLite takes two names for one if only their letter case differs."""
    return Steps(ENGINES["sqlite"], {name: f"c{place}" for place, name in enumerate(sample)})


def run_on(sample: Sample, steps: Steps, values: Sequence[str]) -> np.ndarray:
    """Return these values for each row of the sample, with NaN for NULL."""
    select = steps.select("sample", {f"value{place}": each for place, each in enumerate(values)})
    with closing(sqlite3.connect(":memory:")) as database:
        for name, function in _FUNCTIONS.items():
            database.create_function(name, -1, partial(_unless_null, function))
        database.execute(f"CREATE TABLE sample ({', '.join(f'c{at}' for at in range(len(sample)))})")
        rows = zip(*sample.values(), strict=True)
        database.executemany(f"INSERT INTO sample VALUES ({', '.join('?' * len(sample))})", rows)
        return np.array(database.execute(select).fetchall(), float)


def _unless_null(function: Callable[..., float], *values: float | None) -> float | None:
    return None if None in values else function(*values)


def check_read(name: str, kind: str, cells: Sequence[str | None], is_same: np.ndarray) -> None:
    """Refuse a column of which SQL reads many cells otherwise than the fit did."""
    n_filled = sum(cell is not None for cell in cells)
    if np.count_nonzero(~is_same) > max(_MOST_MISREAD * n_filled, 1):
        raise unreadable(name, kind, f"cells such as {quoted(cells[int(is_same.argmin())])}")


def unreadable(name: str, kind: str, what: str) -> InputError:
    return InputError(
        f"SQL cannot read the column {quoted(name)} as the model does: it has {what}. Cluster again with "
        f"that column as {_PLAIN_FORMS.get(kind, 'plain values')}, or with {option('ignore', [name])}."
    )
