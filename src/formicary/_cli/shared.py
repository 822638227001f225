"""What several commands share: options, and what they say on stderr while they work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import update_wrapper
from inspect import Signature, signature
from typing import Annotated, Any

from typer import Option

from formicary._core.errors import InputError
from formicary._core.progress import showing_progress

_READING = {
    "encoding": (str, "NAME", "The text encoding, if it is not found rightly."),
    "sheet": (str, "NAME", "A workbook's sheet, by name or number; or the key of a JSON list."),
    "query": (str, "SQL", "The SELECT that reads a SQLite or DuckDB file, or a postgresql:// address."),
    "separator": (str, "CHAR", "What parts the cells: a character, tab or space."),
    "header_row": (int, "N", "The row that names the columns, from 1; or 0 for none."),
    "decimal": (str, "point|comma", "The decimal mark, where it is in doubt."),
    "dates": (str, "day-first|month-first", "The order in dates, where it is in doubt."),
    "missing": (list[str], "TEXT", "One more spelling of a missing cell, such as -999; repeat for more."),
}
_TYPE_HELP = (
    "Read a column as number, date, category, boolean, text, vector, sparse, tags, ordinal, time, direction, "
    "position, latitude or longitude; repeat for more."
)
_SCALE_HELP = "Standardise each number, or none. By default the table decides."
Ignore = Annotated[list[str] | None, Option(metavar="COL", help="Leave out a column; repeat for more.")]
Columns = Annotated[list[str] | None, Option(metavar="COL", help="Use only these; repeat for each.")]
Types = Annotated[list[str] | None, Option("--type", metavar="COL=TYPE", help=_TYPE_HELP)]
Scale = Annotated[bool | None, Option("--scale/--no-scale", help=_SCALE_HELP)]
Processes = Annotated[int | None, Option(metavar="N", min=1, help="Processes to use; by default one a core.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://HOST:8786.")
]


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Put the options for reading a file in the place of a command's `reading`, and hand them over as one."""

    def whole(**given: Any) -> None:
        from formicary._files.table import ReadOptions

        command(reading=ReadOptions(**{name: given.pop(name) for name in _READING}), **given)

    own = list(signature(command).parameters.values())
    at = [each.name for each in own].index("reading")
    own[at : at + 1] = [
        own[at].replace(name=name, annotation=Annotated[kind | None, Option(metavar=metavar, help=text)])
        for name, (kind, metavar, text) in _READING.items()
    ]
    vars(update_wrapper(whole, command))["__signature__"] = Signature(own)
    return whole


def by_column(pairs: list[str] | None, option: str, sample: str, cut: Any = str.rpartition) -> dict[str, Any]:
    """Split each COL=VALUE at its last equals sign, since a name may hold one; or first, if a value may."""
    found = {}
    for pair in pairs or ():
        name, equals, value = cut(pair, "=")
        if not equals:
            raise InputError(f"{option} takes a column and a value, such as {sample}, not {pair!r}.")
        found[name] = value.strip()
    return found


def say(message: str) -> None:
    # A progress display replaces sys.stderr, so that lines appear above its bars.
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"Warning: {message}")


@contextmanager
def working() -> Iterator[None]:
    """Show progress on a terminal, and anywhere say so when a loop has to be compiled."""
    from numba.core import event

    class Announcer(event.Listener):
        told = False

        def on_start(self, _: Any) -> None:
            if not self.told:
                self.told = True
                say("Waiting for the inner loops to compile. They are kept for later runs, where possible.")

        def on_end(self, _: Any) -> None:
            pass

    with showing_progress(), event.install_listener("numba:compile", Announcer()):
        yield
