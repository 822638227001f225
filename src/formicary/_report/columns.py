"""What the report holds of the columns: their names, the rows' cells, the profile and the distributions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from formicary._columns.features import Feature
from formicary._columns.tallies import sample_clusters
from formicary._columns.words import shortened, told_apart
from formicary._core.labels import rows_by_label
from formicary._explanation.profile import Line
from formicary._files.cells import as_text
from formicary._files.writing import _inert
from formicary._report.privacy import masked, masked_cells
from formicary._report.views import Source, View

_NAME_LENGTH = 90
# A column that must be cut shorter than this to fit is left out.
_SHORTEST_CUT = 40
_HISTOGRAMS = 20_000
_ALWAYS_CHARTED = 8
_PROFILED_COLUMNS = 100
# Their digits are no telephone numbers.
_MEASURES = ("number", "date", "time", "latitude", "longitude", "position")


def headings(names: Iterable[str]) -> dict[str, str]:
    """Shorten the names so that no two look the same: those that would, show where they part.

    >>> [name[-12:] for name in headings(["x" * 200 + " before", "x" * 200 + " after"]).values()]
    ['xxxxx before', 'xxxxxx after']
    """
    distinct = list(dict.fromkeys(names))
    return dict(zip(distinct, told_apart(distinct, _NAME_LENGTH), strict=True))


def columns_in_turn(source: Source, ranked: Sequence[Feature]) -> list[str]:
    """The table's columns in turn: a few that tend to say which row it is, then the most telling."""
    used = dict.fromkeys(name for feature in ranked for name in feature.sources)
    vectors = {name for feature in ranked if feature.kind == "vector" for name in feature.sources}
    others = [name for name in source.table.columns if name not in used]
    # A column loses its name first, as Polars would take one such as "^a$" for a pattern.
    varied = [name for name in others[:100] if source.table[name].alias("").head(1000).n_unique() > 1]
    wanted, present = (
        dict.fromkeys([*varied[:3], *used, *varied, *others]),
        set(source.table.columns) - vectors,
    )
    return [name for name in wanted if name in present]


def cells_of(source: Source, names: Sequence[str], rows: np.ndarray, budget: int) -> list[dict[str, Any]]:
    """The text of the named columns in these rows, as far as `budget` bytes go, in the table's order.

    Each has its `rank` among the names, whether it was `cut`, and the cells that a CSV file must hold
    `guarded`, by place; the heading's place is -1.
    """
    table, columns = source.table, dict[str, dict[str, Any]]()
    measures = {each.name for each in source.decisions if each.kind in _MEASURES}
    for name in names:
        typed = table[name].alias("").gather(rows)
        cells = as_text(typed).fill_null("")
        cells = cells if name in measures else masked_cells(cells)
        if cut := _bytes_of(cells) > budget:
            if (length := budget // (4 * len(rows))) < _SHORTEST_CUT:
                break
            cells = cells.str.replace(rf"(?s)^(.{{{min(length, 500)}}}).+", "$1\N{HORIZONTAL ELLIPSIS}")
        budget -= _bytes_of(cells)
        texts = pl.concat([pl.Series([name]), cells])
        guarded = [place - 1 for place in (_inert(texts) != texts).arg_true()]
        columns[name] = {
            "name": masked(name),
            "rank": len(columns),
            "cells": cells.to_list(),
            "cut": cut,
            "guarded": guarded,
        }
    return [columns[name] for name in table.columns if name in columns]


def _bytes_of(cells: pl.Series) -> int:
    return int(cells.str.len_bytes().sum()) + 3 * len(cells)


def profile_of(lines: Iterable[Line], labels: list[int], ranked: list[str], shown: list[int]) -> list[Any]:
    """Each column with its lines: a caption, then texts and shades for the whole table and the `shown`."""
    places = [0, *(labels.index(label) + 1 for label in shown)]
    columns: dict[str, list[Any]] = defaultdict(list, {name: [] for name in ranked[:_PROFILED_COLUMNS]})
    for line in lines:
        if line.measure != "mean" and (line.column in columns or len(columns) < _PROFILED_COLUMNS):
            caption = (
                line.measure.replace("summary", "")
                if line.category is None
                else shortened(masked(line.category), 120)
            )
            texts, shades = [line.texts[at] for at in places], [round(line.shades[at], 2) for at in places]
            columns[line.column].append([caption, texts, shades])
    return [[name, found] for name, found in columns.items() if found]


def distributions(
    features: Sequence[Feature], views: Sequence[View], n_clusters: int
) -> list[dict[str, Any]]:
    """For each feature, its axis, and in each view the histograms of all rows and of clusters by label.

    If there is no room for all, a feature has the largest clusters and those that it describes.
    """
    histograms = {feature: drawn for feature in features if (drawn := feature.histogram()).axis}
    charts: list[dict[str, Any]] = [
        masked({"name": each.name, "gaps": int(each.is_missing(each.values).sum()), "views": []} | drawn.axis)
        for each, drawn in histograms.items()
    ]
    room = max(_ALWAYS_CHARTED, _HISTOGRAMS // max(1, len(features) * len(views)))
    for view in views:
        members = rows_by_label(view.labels)
        sample = sample_clusters(list(members.values()), len(features))
        rows = sample.rows if view.rows is None else view.rows[sample.rows]
        places = {label: place for place, label in enumerate(members)}
        listed = view.largest(n_clusters)
        described: dict[str, list[int]] = {}
        for description in listed[room:]:
            for trait in description.traits:
                described.setdefault(trait.column, []).append(description.cluster)
        for (feature, (_, n_bins, bins, pack)), chart in zip(histograms.items(), charts, strict=True):
            shown = [each.cluster for each in listed[:room]] + described.get(feature.name, [])
            counts = sample.tally(bins(feature.values[rows]), n_bins + 1)
            packed = pack(np.vstack([counts.sum(axis=0), counts[[places[label] for label in shown]]]))
            chart["views"].append(dict(zip(["all", *shown], packed, strict=True)))
    return charts
