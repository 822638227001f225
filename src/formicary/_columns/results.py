"""The columns that a run adds to a table."""

from collections.abc import Mapping, Sequence
from itertools import chain, count, product
from typing import TypeVar

import polars as pl

from formicary._core.labels import Placement

RESULT_COLUMNS = ("cluster", "confidence", "outlier_score", "cluster_name")
# Only the file of labels has it, and as its last column.
_REASON = "outlier_reason"

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


def result_names(names: Sequence[str]) -> list[str]:
    """Name the result columns. The input's columns keep their names, so in a clash ours are numbered.

    >>> result_names(["x", "Cluster"])
    ['cluster_2', 'confidence', 'outlier_score', 'cluster_name']
    """
    return [_unused(stem, names) for stem in RESULT_COLUMNS]


def _unused(stem: str, names: Sequence[str]) -> str:
    taken = {name.casefold() for name in names}
    return next(name for name in chain([stem], (f"{stem}_{n}" for n in count(2))) if name not in taken)


def last_results(names: Sequence[str]) -> list[str]:
    """Return the columns that the latest run added to this table's end. Names and reasons may be absent.

    >>> last_results(["x", "cluster", "confidence", "outlier_score", "outlier_reason"])[2:]
    ['outlier_score', 'outlier_reason']
    """
    for n_results, has_reason in product((4, 3), (True, False)):
        own, added = names[: -n_results - has_reason], list(names[-n_results - has_reason :])
        if own and added == result_names(own)[:n_results] + [_unused(_REASON, own)] * has_reason:
            return added
    return []


def earlier_results(names: Sequence[str]) -> list[str]:
    """Return the columns that earlier runs added to the end of this table."""
    end = len(names)
    while found := last_results(names[:end]):
        end -= len(found)
    return list(names[end:])


def with_results(
    cells: pl.DataFrame, placement: Placement, names: Mapping[int, str] | None = None
) -> pl.DataFrame:
    """Add each row's cluster, confidence and outlier score, and its cluster's name if there are `names`.

    NaN, where a method has no such measure, becomes null.
    """
    values = (placement.labels, placement.confidence.round(4), placement.outlier_scores.round(4))
    added = [
        pl.Series(*each, nan_to_null=True) for each in zip(result_names(cells.columns), values, strict=False)
    ]
    return cells.hstack(pl.DataFrame(added).with_columns(name_column(cells.columns, names or {})))


def name_column(columns: Sequence[str], names: Mapping[int, str]) -> list[pl.Expr]:
    """Return what adds the names to a table of these `columns` and its results, if there are any."""
    cluster, *_, name = result_names(columns)
    if not names:
        return []
    return [pl.col(cluster).replace_strict(dict(names), default=None, return_dtype=pl.String).alias(name)]


def with_reasons(rows: Frame, reasons: Mapping[int, str]) -> Frame:
    """Add to labelled rows why each outlier is one, given the reasons by position."""
    name = _unused(_REASON, rows.collect_schema().names())
    why = pl.col(name).replace_strict(dict(reasons), default=None, return_dtype=pl.String)
    return rows.with_row_index(name).select(pl.nth(range(1, len(rows.collect_schema()) + 1)), why)
