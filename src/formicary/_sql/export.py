"""From a model to its SELECT: what is refused, how the parts join, and what the first lines promise."""

import math

from formicary._columns.conventions import BASIC, PLAIN
from formicary._columns.features import Column
from formicary._columns.results import result_names
from formicary._columns.sample import NOT_FOR_SQL, WIDEST_FOR_SQL
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._core.threads import one_blas_thread
from formicary._files.table import quoted
from formicary._pipeline.model import Model
from formicary._sql.choices import scorer_of
from formicary._sql.dialects import ENGINES, Dialect, dialect_named, identifier, table_name
from formicary._sql.logs import Log
from formicary._sql.placer import Placer
from formicary._sql.steps import Steps
from formicary._sql.trial import unreadable


def to_sql(model: Model, table: str, dialect: str) -> str:
    """Return one SELECT of a table's columns and each row's cluster, with its agreement in a comment."""
    target, source = dialect_named(dialect), table_name(table)
    if model.inability:
        raise InputError(model.inability)
    for column in model.encoder.columns:
        _check_kind(model, column)
    if (width := len(model.encoder.weights)) > WIDEST_FOR_SQL:
        raise InputError(
            f"The model makes {width:,} numbers of each row, and its SQL has room for {WIDEST_FOR_SQL:,}. "
            f"Place rows with `formicary predict`, or cluster again with fewer {option('columns')}."
        )
    if model.rollup is not None:
        (log := Log(model.rollup, model.encoder.sources, model.record.own_reading)).check()
        source = f"(\n{log.rolled_up(source, target)}\n)"
    with one_blas_thread():
        placer, steps = Placer(model, scorer_of(model)), Steps(target)
        agreement, cluster = placer.agreement(), placer.written(steps, model.encoder)[0]
    select = steps.adding(source, _added(model, steps, cluster))
    return "\n".join([*_comments(agreement, model, target), target.finished(select), ""])


def _check_kind(model: Model, column: Column) -> None:
    name, kind, form = column.name, column.feature.kind, model.record.form
    if kind in NOT_FOR_SQL:
        cells = "sparse rows" if kind == "sparse" else f"{kind}s"
        raise InputError(
            f"The model rests on the {cells} in the column {quoted(name)}, which SQL cannot compare. Place "
            f"rows with `formicary predict`, or cluster again with {option('ignore', [name])}."
        )
    if kind == "position" and len(column.sources) == 1:
        raise unreadable(name, kind, "both coordinates in one cell")
    if form is not None and form.types.get(name) == ["Duration"]:
        raise unreadable(name, kind, "durations")
    if form is not None and any(name.startswith(f"{records}.") for records in form.unpacked):
        raise unreadable(name, "", "the members of records, and is no column of the table itself")
    if not model.record.sample and column.conventions.notation not in (BASIC, PLAIN, "radians"):
        raise unreadable(name, kind, f"the notation {quoted(column.conventions.notation)}")


def _added(model: Model, steps: Steps, cluster: str) -> dict[str, str]:
    """The new columns by their names. One that the fit's table had is numbered, as in labels.csv."""
    form, options = model.record.form, model.record.options
    known = [*model.encoder.sources, *model.record.described, *(form.types if form else ())]
    own, *_, name = result_names([*known, *options.get("ignore", ()), options.get("truth", "")])[:4]
    if not (names := model.edits.written_names):
        return {identifier(own): cluster}
    cases = " ".join(
        f"WHEN {number} THEN {steps.dialect.text(text)}" for number, text in sorted(names.items())
    )
    return {identifier(own): cluster, identifier(name): steps.let(f"CASE {cluster} {cases} END")}


def _comments(agreement: float, model: Model, dialect: Dialect) -> list[str]:
    """They hold no text of the user's, which could end a comment."""
    rows = (
        "rows like those of its fit"
        if model.record.sample
        else "complete rows with plain numbers and ISO dates"
    )
    lines = [
        f"Agrees with the model on {math.floor(1000 * agreement + 1e-6) / 10}% of {rows}, "
        "measured on rows that it was not fitted to.",
        "Outliers are not flagged, and not counted: every row gets a cluster.",
    ]
    if model.rollup is not None:
        lines.append("It takes the log, and returns one row for each entity.")
    if dialect.name not in ENGINES:
        lines.append(
            f"Not run: SQLGlot translated it for {dialect.name}. Compare some rows with `formicary predict`."
        )
    return [f"-- {line}" for line in lines]
