"""The command that takes a model to a database."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from formicary._cli.shared import working

_TABLE_HELP = "The table or view to place, such as customers or crm.customers. For a --per model, the log."
_DIALECT_HELP = "sqlite, duckdb or postgres; or, not run, any other of SQLGlot's, such as bigquery."


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.formicary, or its folder.")],
    table: Annotated[str, Option(metavar="NAME", help=_TABLE_HELP)],
    dialect: Annotated[str, Option(metavar="NAME", help=_DIALECT_HELP)] = "sqlite",
) -> None:
    """Print a model as one SELECT, which adds each row's cluster inside a database."""
    from formicary._pipeline.model_file import model_path, read_model
    from formicary._sql.export import to_sql

    with working():
        select = to_sql(read_model(model_path(model)), table, dialect)
    # In the terminal's own encoding, a name or a category might lose a letter.
    typer.echo(select.encode(), nl=False)
