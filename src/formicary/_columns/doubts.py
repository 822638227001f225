"""Warnings on a column that was read as a measurement, but whose cells may mean something else."""

import numpy as np
import polars as pl

from formicary._columns.identifiers import are_long_and_even, named_as_measure
from formicary._columns.values import ValueReader, spread_over
from formicary._core.options import option
from formicary._files.table import quoted


def note_doubts(
    reader: ValueReader, name: str, present: np.ndarray, distinct: np.ndarray, style: str | None, wanted: bool
) -> None:
    """`present` are the column's values and `distinct` its different ones, both sorted."""

    def note(topic: str, doubt: str, kind: str) -> None:
        reader.notes[name, topic] = (
            f"The column {quoted(name)} {doubt}, give {option('types', {name: kind})}."
        )

    if not wanted and _may_be_codes(name, present, distinct):
        recur = f"has {len(distinct):,} long whole numbers that recur, as codes do"
        note("id", f"{recur}. It was used as a measurement. If it is none", "category")
    if not wanted and _may_be_degrees(name, present):
        note(
            "angle",
            "runs from 0 to 360, and was used as it stands. If it is an angle that wraps round",
            "direction",
        )
    if style == "comma" and _may_be_options(distinct):
        note(
            "options",
            "was read with a decimal comma. If its cells list the numbers of chosen options",
            "tags",
        )
    if _has_many_nd(reader, name, len(present)):
        reader.notes[name, "nd"] = (
            f"In the column {quoted(name)}, ND was taken as no data. If it means not detected, write <LOD "
            "or 0 in its place."
        )


def _may_be_degrees(name: str, present: np.ndarray) -> bool:
    """Whether many values lie at each end of a turn, and none beyond."""
    if len(present) < 50 or not (0 <= present[0] <= 5 and 355 <= present[-1] <= 360):
        return False
    return (
        present[len(present) // 50] < 20 and present[-len(present) // 50] > 340 and not named_as_measure(name)
    )


def _has_many_nd(reader: ValueReader, name: str, n_present: int) -> bool:
    column = reader.table.column(name)
    if (
        column.dtype != pl.String
        or n_present > 0.95 * column.count()
        or "nd" in map(str.lower, reader.options.missing)
    ):
        return False
    sample = spread_over(column, 1000)
    return bool(20 * sample.str.contains(r"^\s*N\.?D\.?\s*$").sum() >= len(sample))


def _may_be_codes(name: str, present: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether a few long numbers recur, with wide spaces between them. A price list may look the same."""
    if 3 * len(distinct) > len(present) or np.ptp(distinct) < 20 * len(distinct):
        return False
    return are_long_and_even(distinct) and not named_as_measure(name)


def _may_be_options(distinct: np.ndarray) -> bool:
    """Whether the cells are like 1,3 and 2,5, and never like 3,1."""
    first, second = np.divmod((10 * distinct[:50]).round(6), 10)
    is_pair = second > 0
    return bool(
        is_pair.sum() > 5
        and first[0] > 0
        and not (second % 1).any()
        and distinct[-1] < 10
        and (first < second)[is_pair].all()
    )
