"""Every column by every cluster, in the table's own units."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from formicary._columns.features import Feature
from formicary._columns.kinds.category import Category
from formicary._columns.kinds.cyclic import Cyclic
from formicary._columns.kinds.ordered import Ordered, median_of
from formicary._columns.kinds.tags import Tags
from formicary._columns.scaling import in_order
from formicary._columns.words import percent
from formicary._core.labels import rows_by_label
from formicary._core.progress import track
from formicary._core.threads import in_threads

_MOST_CATEGORIES, _LONG = 30, 100_000


class Line(NamedTuple):
    """One measure of a column. Each list has the whole table first, and then an item for each cluster.

    `shades` run from -1, for far below the whole table, to 1.
    """

    column: str
    measure: str
    category: str | None
    values: list[Any]
    texts: list[str]
    shades: list[float]


class Profile(NamedTuple):
    """`clusters` are the labels in order, with -1 first if there are outliers.

    `wording` has what the file calls a column in full, by its name.
    """

    clusters: list[int]
    lines: list[Line]
    wording: Mapping[str, str] = MappingProxyType({})

    def frame(
        self, names: Mapping[int, str], sizes: np.ndarray, weighed: np.ndarray | None = None
    ) -> pl.DataFrame:
        """Lay it out under the sizes, with the outliers last.

        `sizes`, and any sums of the rows' weights, go by label, -1 included.
        """
        counts, sums = (
            np.r_[each.sum(), each[self.clusters]] for each in (sizes, sizes if weighed is None else weighed)
        )
        rows = [(None, "rows", None, *counts.tolist()), (None, "share", None, *_rounded(sums / sums[0]))]
        rows += [(None, "weight", None, *_rounded(sums))] * (weighed is not None)
        rows += [(*line[:3], *_rounded(line.values)) for line in self.lines]
        headings = [f"{label}: {names[label]}" if label >= 0 else "outliers" for label in self.clusters]
        figures = pl.String if any(isinstance(cell, str) for row in rows for cell in row[3:]) else pl.Float64
        schema: dict[str, Any] = dict.fromkeys(["column", "measure", "category"], pl.String)
        schema |= dict.fromkeys(["overall", *headings], figures)
        columns = dict(zip(schema, zip(*rows, strict=True), strict=True))
        order = sorted(schema, key=lambda name: name == "outliers")
        frame = pl.DataFrame([pl.Series(name, columns[name], schema[name], strict=False) for name in order])
        labels = pl.Series("label", [self.wording.get(name) for name in columns["column"]], pl.String)
        return frame.insert_column(1, labels) if labels.count() else frame


def profile(
    features: Sequence[Feature],
    labels: np.ndarray,
    everyone: np.ndarray | None = None,
    n_jobs: int | None = 1,
    outliers: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Profile:
    """Measure each feature in each cluster. `everyone` are the rows that stand for the whole table.

    A sample keeps the outliers that score highest, so a fair choice of them is given as `outliers`.
    A row with a weight of 3 counts as three.

    >>> from formicary._columns.kinds.number import Number
    >>> profile([Number("mass", np.array([1.0, 3, 20]))], np.array([0, 0, 1])).lines[0].texts
    ['3', '2', '20']
    """
    members = rows_by_label(labels)
    if outliers is not None and -1 in members:
        members[-1] = outliers
    groups = [np.arange(len(labels)) if everyone is None else everyone, *members.values()]
    if weights is not None:
        groups = [rows[weights[rows] > 0] for rows in groups]
    # Long columns spend their time in sorting, which frees the GIL. Short ones would only queue for it.
    found = in_threads(
        lambda each: list(_lines(each, groups, weights)), features, n_jobs if len(labels) > _LONG else 1
    )
    lines = [line for each in track(found, "Profiling", len(features)) for line in each]
    return Profile(list(members), lines)


def _lines(feature: Feature, groups: list[np.ndarray], weights: np.ndarray | None) -> Iterator[Line]:
    """Measures are of the rows that have a value, and the missing cells get a line of their own."""
    missing = feature.missing
    known = [rows[~missing[rows]] for rows in groups] if missing.any() else groups

    def means(values: np.ndarray) -> np.ndarray:
        if weights is None:
            return np.array([values[rows].mean(axis=0) for rows in groups])
        return np.array([weights[rows] @ values[rows] / (weights[rows].sum() or np.nan) for rows in groups])

    if isinstance(feature, Ordered) and weights is not None:
        yield from _weighted_middles(feature, [(feature.values[rows], weights[rows]) for rows in known])
    elif isinstance(feature, Ordered):
        is_all = len(groups[0]) == len(missing) and not isinstance(feature, Cyclic)
        whole = feature.ordered if is_all else feature.values[known[0]]
        yield from _middles(feature, [whole, *(feature.values[rows] for rows in known[1:])])
    elif isinstance(feature, Category):
        yield from _categories(feature, known, weights)
    elif isinstance(feature, Tags):
        shares = means(feature.values)
        for at, tag in enumerate(feature.tags[:_MOST_CATEGORIES]):
            yield _shares(feature.name, "share", tag, shares[:, at])
    elif feature.kind != "vector":
        phrases = (phrase for _, phrase, _ in feature.traits([rows for rows in known[1:] if len(rows)]))
        values = [None, *(next(phrases) if len(rows) else None for rows in known[1:])]
        yield Line(feature.name, "summary", None, values, [each or "" for each in values], [0] * len(groups))
    if missing.any():
        yield _shares(feature.name, "missing", None, means(missing))


def _middles(feature: Ordered, groups: list[np.ndarray]) -> Iterator[Line]:
    groups = [in_order(_unrolled(feature, own)) for own in groups]
    measures: dict[str, Any] = {"median": median_of, "mean": np.mean} if feature.kind == "number" else {}
    shades = _shades(feature, groups)
    for name, measure in (measures or {"median": _middle_value}).items():
        yield _figures(feature, name, [float(measure(own)) if len(own) else np.nan for own in groups], shades)


def _weighted_middles(feature: Ordered, groups: list[tuple[np.ndarray, np.ndarray]]) -> Iterator[Line]:
    """As `_middles` would give for copies of the rows. Each group is its values and their weights."""
    medians, means, probes = [np.nan] * len(groups), [np.nan] * len(groups), [np.empty(0)] * len(groups)
    for place, (values, weights) in enumerate(groups):
        if len(values := _unrolled(feature, values)):
            ordered, reached = values[order := values.argsort()], weights[order].cumsum() / weights.sum()
            low, high = ordered[reached.searchsorted([0.5 - 1e-12, 0.5 + 1e-12])]
            medians[place] = float((low + high) / 2 if feature.kind == "number" else low)
            means[place] = float(np.average(values, weights=weights))
            probes[place] = ordered[reached.searchsorted(np.arange(0.5, 500) / 500)]
    yield _figures(feature, "median", medians, shades := _shades(feature, probes))
    if feature.kind == "number":
        yield _figures(feature, "mean", means, shades)


def _unrolled(feature: Ordered, values: np.ndarray) -> np.ndarray:
    """On a circle the middle may lie at the seam."""
    return feature.turned(values, values) if isinstance(feature, Cyclic) else values


def _shades(feature: Ordered, groups: list[np.ndarray]) -> list[float]:
    """How much more often a cluster's sorted values exceed the table's than they fall short."""
    probes, shades = groups[0][:: 1 + len(groups[0]) // 1000], [0.0] * len(groups)
    for place, own in enumerate(groups[1:], 1):
        if len(own := own[:: 1 + len(own) // 1000]) and len(probes) and not isinstance(feature, Cyclic):
            ranks = np.searchsorted(probes, own, "left") + np.searchsorted(probes, own, "right")
            shades[place] = float(ranks.mean() / len(probes) - 1)
    return shades


def _figures(feature: Ordered, measure: str, found: list[float], shades: list[float]) -> Line:
    extent = float(np.fmax.reduce(found) - np.fmin.reduce(found)) or np.inf
    texts = ["" if np.isnan(each) else feature.written(each, extent, extent) for each in found]
    return Line(feature.name, measure, None, [feature.plain(each) for each in found], texts, shades)


def _middle_value(ordered: np.ndarray) -> float:
    """One of the values, since there may be no date or grade halfway between two."""
    return float(ordered[(len(ordered) - 1) // 2])


def _categories(feature: Category, groups: list[np.ndarray], weights: np.ndarray | None) -> Iterator[Line]:
    own = ((feature.values[rows], None if weights is None else weights[rows]) for rows in groups)
    counts = np.array([np.bincount(*each, minlength=len(feature.categories)) for each in own])
    shares = counts / np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)[:, None]
    order = [1] if feature.kind == "boolean" else np.argsort(-counts[0], kind="stable").tolist()
    for code in order[:_MOST_CATEGORIES]:
        yield _shares(feature.name, "share", feature.categories[code], shares[:, code])
    if rest := order[_MOST_CATEGORIES:]:
        yield _shares(feature.name, "share", f"{len(rest):,} others", shares[:, rest].sum(axis=1))


def _shares(column: str, measure: str, category: str | None, shares: np.ndarray) -> Line:
    values = [None if np.isnan(each) else each for each in shares.tolist()]
    texts = ["" if each is None else percent(each) for each in values]
    shades = np.nan_to_num(np.clip(2 * (shares - shares[0]), -1, 1))
    return Line(column, measure, category, values, texts, shades.tolist())


def _rounded(values: Any) -> list[Any]:
    """Six digits, but never fewer than a whole number has."""
    return [
        (float(f"{each:.6g}") if abs(each) < 1e5 else round(float(each), 0))
        if isinstance(each, float)
        else each
        for each in values
    ]
