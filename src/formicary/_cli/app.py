"""The commands, and how a run ends: 0, or 2 for bad input, 1 for a failed write, and 130 for Ctrl-C."""

import os
import signal
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from formicary import __version__
from formicary._cli.cluster import cluster, edit, predict
from formicary._cli.experiments import compare, reproduce
from formicary._cli.export import export
from formicary._cli.shared import say, warn
from formicary._cli.wording import as_flag
from formicary._core.errors import InputError
from formicary._core.options import worded_by
from formicary._core.progress import showing_progress

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (cluster, edit, predict, export, compare, reproduce):
    app.command(short_help=str(command.__doc__).splitlines()[0])(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"formicary {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the groups in a table, of any shape, with no k and no tuning.

    To try it: formicary cluster --example wine
    """
    if context.invoked_subcommand in ("compare", "reproduce"):
        context.with_resource(showing_progress())


def run(arguments: list[str] | None = None) -> NoReturn:
    """Run one command, and exit."""
    try:
        with warnings.catch_warnings(), worded_by(as_flag):
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            app(arguments, prog_name="formicary")
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 1)
    except MemoryError:
        _fail("Out of memory. Cluster a sample of the rows, then label them all with `formicary predict`.", 1)
    sys.exit(0)


def main() -> NoReturn:
    """The entry point of the `formicary` program."""
    # An exit, unlike the default, removes the drafts of the outputs.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for name, mode in {"stdin": "r", "stdout": "w", "stderr": "w"}.items():
        if getattr(sys, name) is None:  # It was closed.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # No window is opened, and a notebook's own back end may not be installed here.
    os.environ["MPLBACKEND"] = "agg"
    run()


def _fail(message: str, status: int) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(status)
