"""How a message names an option. The option is data, and the entry point that is running words it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

# Given an option's name in `cluster_table` and its value, or None to name it alone, return what a user types.
Wording = Callable[[str, Any], str]


def _as_argument(name: str, value: Any) -> str:
    shown = dict(value) if isinstance(value, Mapping) else value
    return name if value is None else f"{name}={shown!r}"


# It belongs to the process, as a command does, so that every thread words alike.
_wordings: list[Wording] = []


def _wording() -> Wording:
    return (_wordings[-1:] or [_as_argument])[0]


def option(name: str, value: Any = None) -> str:
    """Name an option, with the value to give it, as the user would type it. By default that is in Python.

    >>> option("types", {"legs": "category"}), option("min_size")
    ("types={'legs': 'category'}", 'min_size')
    """
    return _wording()(name, value)


@contextmanager
def worded_by(wording: Wording) -> Iterator[None]:
    """Word the options in another way for a while."""
    _wordings.append(wording)
    try:
        yield
    finally:
        _wordings.remove(wording)


def worded_as_here(task: Callable[..., Any]) -> Callable[..., Any]:
    """Return a task that words its messages as this process now does, in whichever process it runs."""
    return partial(_run_worded, _wording(), task)


def _run_worded(wording: Wording, task: Callable[..., Any], *arguments: Any) -> Any:
    with worded_by(wording):
        return task(*arguments)
