"""Progress of long work. Methods report it with `track` or `stage`; it shows inside `showing_progress`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

Item = TypeVar("Item")

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def showing_progress(wanted: bool = True) -> Iterator[None]:
    """Draw the stages begun inside this block as bars on stderr, if it is a terminal or a notebook."""
    console = None
    if wanted and _display.get() is None:
        from rich.console import Console

        console = Console(stderr=True)
    if console is None or not (console.is_terminal or console.is_jupyter):
        yield
        return
    with _bars(console) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


def _bars(console: "Console") -> "Progress":
    from rich import progress
    from rich.text import Text

    class TimeLeft(progress.TimeRemainingColumn):
        def render(self, task: progress.Task) -> Text:
            return super().render(task).append(" left") if task.time_remaining else Text()

    name = progress.TextColumn("{task.description}", markup=False)
    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn(), TimeLeft()
    return progress.Progress(name, *columns, console=console, transient=True, redirect_stdout=False)


def announce(message: str) -> None:
    """Tell of a download or a long wait before it, on stderr, whether or not bars are drawn."""
    if sys.stderr is not None:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def stage(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Name the work of a block. Yields a function that advances its bar by so much of `total`."""
    display = _display.get()
    if display is None:
        yield lambda amount: None
        return
    task = display.add_task(description, total=total)
    try:
        yield lambda amount: display.advance(task, amount)
    finally:
        display.remove_task(task)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, advancing a bar after each."""
    with stage(description, len(items) if total is None and isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)
