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

    def frame(self, names: Mapping[int, str], sizes: np.ndarray) -> pl.DataFrame:
        """Lay it out under two lines of sizes, with the outliers last. `sizes` go by label, -1 included."""
        counts = np.r_[sizes.sum(), sizes[self.clusters]]
        rows = [(None, "rows", None, *counts.tolist()), (None, "share", None, *_rounded(counts / counts[0]))]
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
) -> Profile:
    """Measure each feature in each cluster. `everyone` are the rows that stand for the whole table.

    A sample keeps the outliers that score highest, so a fair choice of them is given as `outliers`.

    >>> from formicary._columns.kinds.number import Number
    >>> profile([Number("mass", np.array([1.0, 3, 20]))], np.array([0, 0, 1])).lines[0].texts
    ['3', '2', '20']
    """
    members = rows_by_label(labels)
    if outliers is not None and -1 in members:
        members[-1] = outliers
    groups = [np.arange(len(labels)) if everyone is None else everyone, *members.values()]
    # Long columns spend their time in sorting, which frees the GIL. Short ones would only queue for it.
    found = in_threads(
        lambda each: list(_lines(each, groups)), features, n_jobs if len(labels) > _LONG else 1
    )
    lines = [line for each in track(found, "Profiling", len(features)) for line in each]
    return Profile(list(members), lines)


def _lines(feature: Feature, groups: list[np.ndarray]) -> Iterator[Line]:
    """Measures are of the rows that have a value, and the missing cells get a line of their own."""
    missing = feature.missing
    known = [rows[~missing[rows]] for rows in groups] if missing.any() else groups
    if isinstance(feature, Ordered):
        is_all = len(groups[0]) == len(missing) and not isinstance(feature, Cyclic)
        whole = feature.ordered if is_all else feature.values[known[0]]
        yield from _middles(feature, [whole, *(feature.values[rows] for rows in known[1:])])
    elif isinstance(feature, Category):
        yield from _categories(feature, [feature.values[rows] for rows in known])
    elif isinstance(feature, Tags):
        shares = np.array([feature.values[rows].mean(axis=0) for rows in groups])
        for at, tag in enumerate(feature.tags[:_MOST_CATEGORIES]):
            yield _shares(feature.name, "share", tag, shares[:, at])
    elif feature.kind != "vector":
        phrases = (phrase for _, phrase, _ in feature.traits([rows for rows in known[1:] if len(rows)]))
        values = [None, *(next(phrases) if len(rows) else None for rows in known[1:])]
        yield Line(feature.name, "summary", None, values, [each or "" for each in values], [0] * len(groups))
    if missing.any():
        yield _shares(feature.name, "missing", None, np.array([missing[rows].mean() for rows in groups]))


def _middles(feature: Ordered, groups: list[np.ndarray]) -> Iterator[Line]:
    """A cluster's shade is how much more often its rows exceed the table's than they fall short."""
    # On a circle the middle may lie at the seam, and nothing is high or low.
    groups = [in_order(feature.turned(own, own) if isinstance(feature, Cyclic) else own) for own in groups]
    probes, shades = groups[0][:: 1 + len(groups[0]) // 1000], [0.0] * len(groups)
    for place, own in enumerate(groups[1:], 1):
        if len(own := own[:: 1 + len(own) // 1000]) and len(probes) and not isinstance(feature, Cyclic):
            ranks = np.searchsorted(probes, own, "left") + np.searchsorted(probes, own, "right")
            shades[place] = float(ranks.mean() / len(probes) - 1)
    measures: dict[str, Any] = {"median": median_of, "mean": np.mean} if feature.kind == "number" else {}
    for name, measure in (measures or {"median": _middle_value}).items():
        found = [float(measure(own)) if len(own) else np.nan for own in groups]
        extent = float(np.fmax.reduce(found) - np.fmin.reduce(found)) or np.inf
        texts = ["" if np.isnan(each) else feature.written(each, extent, extent) for each in found]
        yield Line(feature.name, name, None, [feature.plain(each) for each in found], texts, shades)


def _middle_value(ordered: np.ndarray) -> float:
    """One of the values, since there may be no date or grade halfway between two."""
    return float(ordered[(len(ordered) - 1) // 2])


def _categories(feature: Category, groups: list[np.ndarray]) -> Iterator[Line]:
    counts = np.array([np.bincount(own, minlength=len(feature.categories)) for own in groups])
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
