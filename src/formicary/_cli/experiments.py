"""`formicary compare`, on the user's labelled files, and `formicary reproduce`, on a paper's."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from formicary._cli import shared
from formicary._cli.shared import by_column, say, with_reading
from formicary._core.files import check_targets, identity_of, written_together
from formicary._core.places import place_of
from formicary._methods import METHOD_NAMES

if TYPE_CHECKING:
    from formicary._experiments.results import Comparison
    from formicary._experiments.uci import LabeledSet

_OUTPUTS = ("results.md", "runs.csv", "ranks.png", "projections.png", "distances.png")
_METHOD_HELP = (
    f"A method to compare; repeat for more. One of: {', '.join(METHOD_NAMES)}. "
    "By default ants, nacre, kmeans and kernel-kmeans."
)


class Paper(StrEnum):
    NACRE = "nacre"
    ACO_SVC = "aco-svc"


@with_reading
def compare(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Tables with a column of known classes.")
    ],
    truth: Annotated[str, Option(metavar="COL", help="That column. It is used only for scoring.")],
    method: Annotated[list[str] | None, Option(metavar="M", help=_METHOD_HELP)] = None,
    ignore: shared.Ignore = None,
    columns: shared.Columns = None,
    types: shared.Types = None,
    scale: shared.Scale = None,
    reading: Any = None,
    runs: Annotated[int, Option(metavar="N", min=1, help="Runs of each method on each file.")] = 10,
    alpha: Annotated[float, Option(metavar="P", help="The level of the rank tests.")] = 0.05,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the tables, each run and the figures here.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**31, help="The seed of the first run.")] = 0,
    jobs: shared.Processes = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Score several methods against the known classes of your files, and test which differ."""
    from formicary._experiments.comparison import DEFAULT_METHODS, compare_sets, labeled_sets
    from formicary._experiments.running import runner_for

    if out is not None:
        out = out.expanduser()
        check_targets([out / name for name in _OUTPUTS], map(identity_of, files))
    kinds = by_column(types, "--type", "legs=category")
    given: dict[str, Any] = {"ignore": ignore or (), "columns": columns or (), "types": kinds, "scale": scale}
    sets = labeled_sets(files, truth, **given, reading=reading)
    with runner_for(scheduler, jobs) as runner:
        comparison = compare_sets(sets, method or DEFAULT_METHODS, runs, alpha, runner, seed)
    typer.echo(comparison.to_markdown(), nl=False)
    if out is not None:
        _write(comparison, sets, out)
        say(f"The tables and figures are in {place_of(out)}.")


def reproduce(
    paper: Annotated[Paper, typer.Argument(case_sensitive=False, help="The paper to reproduce.")],
    data: Annotated[
        Path | None, Option(metavar="DIR", help="A folder with the UCI sets; by default, use OpenML.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write; by default reproduced-PAPER.")
    ] = None,
    jobs: shared.Processes = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Redo a paper's tables and figures, with its printed values beside ours."""
    from formicary._experiments import nacre_paper, svc_paper
    from formicary._experiments.running import runner_for

    data, out = data and data.expanduser(), (out or Path(f"reproduced-{paper}")).expanduser()
    check_targets([out / _OUTPUTS[0]], [])
    with runner_for(scheduler, jobs) as runner:
        report = (nacre_paper if paper is Paper.NACRE else svc_paper).reproduce(data, out, runner)
    typer.echo(report, nl=False)
    say(f"The tables and figures are in {place_of(out)}.")


def _write(comparison: "Comparison", sets: "dict[str, LabeledSet]", out: Path) -> None:
    from formicary._experiments import figures
    from formicary._experiments.results import RANKED, can_rank, write_runs

    tables, runs, ranks, projections, distances = (out / name for name in _OUTPUTS)
    with written_together() as draft_of:
        draft_of(tables).write_text(comparison.to_markdown(), encoding="utf-8")
        write_runs(comparison, draft_of(runs))
        figures.save_projections(sets, 2, draft_of(projections))
        figures.save_distances(sets, draft_of(distances))
        if can_rank(comparison):
            scores = {key: comparison.scores(key) for key in RANKED}
            figures.save_ranks(scores, comparison.methods, comparison.alpha, draft_of(ranks))
    if not can_rank(comparison):
        place_of(ranks).unlink(missing_ok=True)  # An earlier comparison's diagram would pass for this one's.
