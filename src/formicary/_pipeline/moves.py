"""Who moved from which cluster to which since an earlier run, going by a key.

No model holds the keys. They come from the earlier run's labels, and stay in the folder for later edits.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from formicary._columns.roles import row_keys
from formicary._core.errors import InputError
from formicary._core.options import option
from formicary._core.places import Given, Place, is_folder, place_of
from formicary._files import limits
from formicary._files.table import Table, matching_names, quoted
from formicary._parts.table import Parts
from formicary._pipeline.folder import MOVES_FILES, Folder, labeled_rows, labels_name, read_own_csv
from formicary._pipeline.model import Model
from formicary._pipeline.model_file import model_path
from formicary._tasks.workers import Workers

# Given the name of a key, return an earlier run's rows as `key` and `cluster`, or why they are not at hand.
Roster = Callable[[str], pl.DataFrame | str]


class Before(NamedTuple):
    """The `key` and the `cluster` of each row of an earlier run, and the names that its clusters had."""

    rows: pl.DataFrame
    names: Mapping[int, str]


def checked_keys(parts: Parts, workers: Workers, key: str) -> pl.Series:
    """Return every row's key, and refuse one that repeats."""
    limits.check_cells(parts.n_rows, f"The key of {parts.name}")
    keys, rows = workers.fold(_numbered, pl.DataFrame.vstack, parts.pieces, key, "Checking the keys")
    if len(again := (~keys.is_first_distinct()).arg_true()):
        twice = (keys == keys[again[0]]).arg_true()
        where = Table(parts.name, pl.DataFrame(), rows.to_numpy(), origins=parts.origins).row
        raise InputError(
            f"{option('key')}: {quoted(keys[again[0]])} is in row {where(twice[0])} and again in row "
            f"{where(twice[1])} of {quoted(key)}. A key names one row. For a log with many rows for each, "
            f"give {option('per', key)}."
        )
    return keys


def _numbered(table: Table, key: str) -> pl.DataFrame:
    return pl.DataFrame({"key": row_keys(table, key), "row": table.rows})


def roster_beside(like: Given, model: Model, key: str) -> pl.DataFrame | str:
    """The `Roster` of a model's file or folder: the labels that were written beside it."""
    folder = model_path(like).parent
    paths = [path for path in (folder / labels_name(each) for each in (False, True)) if path.is_file()]
    own = [path for path in paths if not Folder(folder).changed(model, [path.name])]
    if not own:
        changed = paths and paths[0].name in model.record.files and is_folder(place_of(like))
        return f"{paths[0]} was changed, or is of another run" if changed else no_roster(key)
    parts, results = labeled_rows(own[0])
    if not matching_names([key], list(parts.schema)):
        return f"{own[0]} has no column {quoted(key)}"
    form, found = model.record.form, []
    for piece in parts.pieces:
        table = piece.load()
        labels = table.column(results[0]).cast(pl.Int64)
        table = replace(table, cells=table.cells[list(matching_names([key], list(table.schema)).values())])
        found.append(
            pl.DataFrame({"key": row_keys(form.given_to(table) if form else table, key), "cluster": labels})
        )
    return pl.concat(found)


def no_roster(key: str) -> str:
    """The `Roster` of a model alone."""
    return (
        f"only a model was given, and it does not hold each row's {key}. Give {option('like')} the earlier "
        "run's folder or result"
    )


def before(
    roster: Roster | None, earlier: Model, key: str, keys: pl.Series
) -> tuple[Before | None, list[str]]:
    """Return the earlier run's rows, if they are at hand, and what to warn of. `keys` are those of now."""
    try:
        rows = (roster or no_roster)(key)
    except InputError as error:
        raise InputError(f"In the earlier run's rows, {error}") from error
    if isinstance(rows, str):
        return None, [f"No moves are shown: {rows}."]
    if len(again := rows["key"].filter(~rows["key"].is_first_distinct())):
        raise InputError(
            f"{option('key')}: {quoted(again[0])} is in two rows of the earlier run's {quoted(key)}."
        )
    notes = [
        f"No value of {quoted(key)} is in both runs, so all count as entered or left. The earlier are like "
        f"{quoted(rows['key'][0])}, and these like {quoted(keys[0])}."
    ]
    return Before(rows, earlier.edits.names), notes * (not keys.is_in(rows["key"].implode()).any())


def before_in(folder: Place, model: Model) -> tuple[Before | None, list[str]]:
    """Return what `before` gave to the run in this folder, so that an edit can count the moves again."""
    path = folder / MOVES_FILES[1]
    if path.name not in model.record.files:
        return None, []
    if not path.is_file() or Folder(folder).changed(model, [path.name]):
        return None, [f"No moves are shown: {path} was changed or removed."]
    keys, clusters, _ = read_own_csv(path).cells
    rows = pl.DataFrame({"key": keys, "cluster": clusters.cast(pl.Int64)}).drop_nulls()
    return Before(rows, dict(model.record.earlier_names)), []


def by_key(earlier: pl.DataFrame, now: pl.DataFrame) -> pl.DataFrame:
    """Return `key`, `from` and `to` for everyone in either run. A null means entered or left."""
    both = now.rename({"cluster": "to"}).join(
        earlier.rename({"cluster": "from"}), "key", "full", coalesce=True, maintain_order="left_right"
    )
    return both.select("key", pl.col("from", "to").cast(pl.Int64))


def counted_moves(rows: pl.DataFrame) -> pl.DataFrame:
    """Return how many `rows` went `from` each cluster `to` each."""
    counts = rows.group_by("from", "to").agg(rows=pl.len().cast(pl.Int64))
    return counts.sort("from", "to", nulls_last=True)


def moves_facts(moves: pl.DataFrame, key: str) -> dict[str, Any]:
    """Return the moves for the JSON, the summary and the report."""
    old, new = pl.col("from"), pl.col("to")
    sorts = {"stayed": old == new, "moved": old != new, "entered": old.is_null(), "left": new.is_null()}
    totals = {name: int(moves.filter(which)["rows"].sum()) for name, which in sorts.items()}
    text = "By {}, {:,} stayed in their cluster, {:,} moved, {:,} entered and {:,} left."
    return {"key": key, **totals, "text": text.format(key, *totals.values()), "flows": moves.to_dicts()}
