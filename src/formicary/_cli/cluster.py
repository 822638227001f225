"""The commands for a user's own table: `cluster`, then `edit` for its result and `predict` for new rows."""

import json
import os
import re
import sys
from collections import Counter
from enum import StrEnum
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from formicary._cli import shared
from formicary._cli.shared import by_column, say, warn, with_reading, working
from formicary._core.errors import InputError
from formicary._core.files import check_targets, identity_of, written_together
from formicary._core.places import is_folder, lies_in, place_of
from formicary._core.servers import is_server, server_name
from formicary._methods import DEFAULT_METHOD, METHOD_NAMES

Example = StrEnum("Example", "wine iris digits")
Metric = StrEnum("Metric", "euclidean cosine manhattan")

_FILE_HELP = (
    "Delimited text, a workbook, Parquet, Arrow, JSON, SPSS, Stata, SAS, ARFF, Matrix Market, LIBSVM or "
    ".npy, packed or not; a folder of Parquet parts; an s3:// address of either; - for standard input; "
    "or, with --query, a SQLite or DuckDB file or a postgresql:// address."
)
_OUT_HELP = "The .csv, .tsv, .csv.gz or .parquet file to write; by default CSV goes to standard output."
_METHOD_HELP = f"One of: {', '.join(METHOD_NAMES)}. By default {DEFAULT_METHOD}."
_CLUSTERS_HELP = "The number of clusters, or a range such as 3-8 to pick the best from."
_LIKE_HELP = "Refit from an earlier model or its folder, keeping its preparation, numbers and names."
_PER_HELP = "The table is a log: roll it up to one row for each value of this id, and cluster those."
_KEY_HELP = "Who each row is. With --like, the run shows who moved between the clusters."
_ORDER_HELP = "A column's answers, from lowest to highest; repeat for more."
_WEIGHT_HELP = "How much a column counts, where a measurement has 1; repeat for more."
_EMBEDDER_HELP = (
    "What embeds free text: wordllama, a sentence-transformers model's name on the hub, or its folder. By "
    "default the best that is installed for the language."
)
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use; by default one a core.")]
_OVERWRITE_HELP = "Replace even names, merges, splits and changes made by hand in the folder."
Overwrite = Annotated[bool, Option("--overwrite", help=_OVERWRITE_HELP)]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


@with_reading
def cluster(
    file: Annotated[str | None, typer.Argument(metavar="FILE", help=_FILE_HELP)] = None,
    example: Annotated[Example | None, Option(case_sensitive=False, help="A built-in table to try.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write; by default NAME-clusters.")
    ] = None,
    method: Annotated[str | None, Option(metavar="M", help=_METHOD_HELP)] = None,
    clusters: Annotated[str | None, Option(metavar="K|LOW-HIGH", help=_CLUSTERS_HELP)] = None,
    min_size: Annotated[int | None, Option(metavar="N", min=1, help="The fewest rows in a cluster.")] = None,
    like: Annotated[Path | None, Option(metavar="MODEL", help=_LIKE_HELP)] = None,
    outliers: Annotated[
        str | None, Option(metavar="P%|N", help="Flag this share of the rows, or so many.")
    ] = None,
    metric: Annotated[Metric | None, Option(case_sensitive=False, help="By default euclidean.")] = None,
    no_outliers: Annotated[bool, Option("--no-outliers", help="Give every row a cluster.")] = False,
    outcome: Annotated[str | None, Option(metavar="COL", help="What the clusters are to differ in.")] = None,
    truth: Annotated[str | None, Option(metavar="COL", help="Known classes, used only for scoring.")] = None,
    per: Annotated[str | None, Option(metavar="COL", help=_PER_HELP)] = None,
    key: Annotated[str | None, Option(metavar="COL", help=_KEY_HELP)] = None,
    row_weight: Annotated[
        str | None, Option(metavar="COL", help="Each row's weight, as in a survey.")
    ] = None,
    ignore: shared.Ignore = None,
    columns: shared.Columns = None,
    types: shared.Types = None,
    orders: Annotated[list[str] | None, Option("--order", metavar="COL=A,B,C", help=_ORDER_HELP)] = None,
    weights: Annotated[list[str] | None, Option("--weight", metavar="COL=W", help=_WEIGHT_HELP)] = None,
    scale: shared.Scale = None,
    embedder: Annotated[str | None, Option(metavar="NAME|FOLDER", help=_EMBEDDER_HELP)] = None,
    reading: Any = None,
    seed: Annotated[
        int, Option(metavar="N", min=0, max=2**31, help="The same seed gives the same files.")
    ] = 0,
    jobs: Threads = None,
    scheduler: shared.Scheduler = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Find the groups in a table, and write its labels, a profile, a map, a report and a model."""
    if (file is None) == (example is None):
        raise InputError("Give either a FILE to cluster or an --example, such as --example wine.")
    _check_jobs(jobs)
    from formicary._cli.start import reading_early

    kinds = by_column(types, "--type", "legs=category")
    factors = by_column(weights, "--weight", "price=2")
    answers = by_column(orders, "--order", "size=S,M,L", str.partition)
    truth = "class" if example and truth is None else truth
    target = place_of(out or _default_folder(file or str(example)))
    with working(), reading_early(None if scheduler or like else file, reading, jobs) as read:
        from formicary._columns.prepared import ColumnOptions
        from formicary._columns.texts.embedders import full_name
        from formicary._pipeline import clustering
        from formicary._pipeline.folder import Folder
        from formicary._pipeline.moves import roster_beside
        from formicary._pipeline.request import earlier_model, make_request

        named = None if embedder is None else full_name(embedder)
        given = ColumnOptions(
            truth,
            ignore or (),
            columns or (),
            kinds,
            factors,
            scale,
            reading,
            answers,
            named,
            per,
            key,
            row_weight,
            outcome,
        )
        settings = {"n_clusters": clusters, "min_size": min_size, "metric": metric and metric.value}
        flagging = False if no_outliers else None
        earlier = None if like is None else earlier_model(like)
        roster = None if like is None or earlier is None else partial(roster_beside, like, earlier)
        request = make_request(
            method, seed, jobs, outliers, earlier, roster, **settings, flag_outliers=flagging
        )
        source, folder = _example_table(example) if example else file, Folder(target, overwrite)
        findings = clustering.cluster(
            source, request, given, tell=warn, scheduler=scheduler, seed=seed, out=folder, read=read
        )
        text, wrote = _told(findings, folder, as_json)
    if inability := findings.result.model.inability:
        warn(inability)
    typer.echo(text)
    say(wrote)


def edit(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `formicary cluster` wrote.")],
    clusters: Annotated[str | None, Option(metavar="K|LOW-HIGH", help="Cut the table anew.")] = None,
    split: Annotated[
        list[str] | None, Option(metavar="C[=N]", help="Make two of a cluster, or N; repeat for more.")
    ] = None,
    merge: Annotated[
        list[str] | None, Option(metavar="A,B", help="Make one of these; repeat for more.")
    ] = None,
    name: Annotated[
        list[str] | None, Option(metavar="C=TEXT", help="Name a cluster; repeat for more.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write; by default in place.")] = None,
    jobs: Threads = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Recut, split, merge or name the clusters of an earlier run, in that order."""
    if clusters is None and not (split or merge or name):
        raise InputError("Give an edit: --clusters, --split, --merge or --name.")
    _check_jobs(jobs)
    for pair in name or ():
        if "=" not in pair:
            raise InputError(f"--name takes a cluster and a name, such as 0=Regulars, not {pair!r}.")
    from formicary._pipeline import editing, reopening
    from formicary._pipeline.folder import Folder

    def changed(result: Any, workers: Any) -> Any:
        if clusters is not None:
            result = editing.recut(result, workers, clusters)
        for text in split or ():
            result = editing.split(result, *editing.cluster_and_parts(result.model, text))
        for text in merge or ():
            result = editing.merge(result, *editing.listed_clusters(result.model, text))
        return editing.rename(result, dict(editing.leading_cluster(result.model, t, "=") for t in name or ()))

    target = Folder(place_of(out or folder), overwrite)
    with working():
        findings = reopening.edit(place_of(folder), target, changed, warn, jobs)
        text, wrote = _told(findings, target, as_json)
    typer.echo(text)
    say(wrote)


def _check_jobs(jobs: int | None) -> None:
    if jobs == 0:
        raise InputError("--jobs cannot be 0. Leave it out to use every core.")


def _told(findings: Any, out: Any, as_json: bool) -> tuple[str, str]:
    """Return what to print on stdout, and then on stderr."""
    from formicary._pipeline.outputs import paths_of

    *others, last = paths = paths_of(findings, out)
    files = {"files": {path.stem: str(path) for path in paths}}
    text = json.dumps(findings.as_json() | files, indent=2) if as_json else findings.summary()
    return text, f"Wrote {', '.join(path.name for path in others)} and {last.name} in {out.place}"


def _default_folder(source: str) -> Path:
    source = server_name(source) if is_server(source) else source
    name = re.sub(
        r"(?i)\.(gz|bz2|xz|zip)$", "", os.path.basename(os.path.abspath(os.path.expanduser(source)))
    )
    return Path(f"{'stdin' if source == '-' else Path(name).stem}-clusters")


def _example_table(example: Example) -> Any:
    from sklearn import datasets

    from formicary._files.frames import frame_table

    bunch = getattr(datasets, f"load_{example}")()
    columns = dict(zip(bunch.feature_names, bunch.data.T, strict=True))
    return frame_table(columns | {"class": bunch.target_names[bunch.target]}, example.value)


@with_reading
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model.formicary, or its folder.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="The new rows; or - for standard input.")],
    out: Annotated[Path | None, Option(metavar="FILE", help=_OUT_HELP)] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print how the rows compare with the fit's, as JSON.")
    ] = False,
    reading: Any = None,
) -> None:
    """Place new rows in the clusters of an earlier run. Columns are matched by name."""
    from formicary._core.threads import ahead
    from formicary._files.table import counted
    from formicary._files.writing import stream_csv, writer_for
    from formicary._parts.sources import batches_of
    from formicary._pipeline.model_file import model_path, read_model

    target = None if out is None or str(out) in ("-", "/dev/stdout") else place_of(out)
    if target is None and as_json:
        raise InputError("--json prints to standard output, so name a file for the rows with --out.")
    if target is None and sys.__stdout__ is None:
        raise InputError("Standard output is closed. Name a file with --out.")
    if target is not None:
        check_targets([target], [identity_of(file), identity_of(model_path(model))])
        if not is_server(file) and is_folder(folder := place_of(file)) and lies_in(target, folder):
            raise InputError(f"{target} would lie among the parts. Give another --out.")
    tally: Counter[str] = Counter()
    notes: list[str] = []

    def tell(note: str) -> None:
        notes.append(note)
        warn(note)

    def labeled(cells: Any, placement: Any) -> Any:
        tally.update(rows=cells.height, outliers=int((placement.labels < 0).sum()))
        return placer.with_results(cells, placement)

    with working():
        placer = read_model(model_path(model))
        reading, drift = placer.record.reading_of_new(reading), placer.watch()
        frames = ahead(starmap(labeled, placer.place_new(batches_of(file, reading), reading, tell, drift)))
        if target is None:
            stream_csv(frames, typer.get_binary_stream("stdout"))
            return
        with written_together() as draft_of:
            writer_for(target)(frames, draft_of(target))
    placed = f"Placed {counted(tally['rows'], 'row')}, with {counted(tally['outliers'], 'outlier')}."
    typer.echo(json.dumps(drift.as_json() | {"warnings": notes}, indent=2) if as_json else placed)
    say(f"Wrote {target}")
