"""What the blanks of a column mean, where the rest of the table shows it: a zero, or "does not apply"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from formicary._columns.features import Feature
from formicary._columns.identifiers import named_as_total
from formicary._columns.kinds.category import MAX_LEVELS, Category
from formicary._columns.kinds.number import Number
from formicary._columns.kinds.ordinal import Ordinal
from formicary._columns.weights import FEW_VALUES

# The patterns of blanks are judged on so many rows, spread over the table.
_ROWS = 5_000
# Fewer blanks than these show no pattern, and change no cluster.
_FEWEST_BLANKS, _LEAST_BLANK = 10, 0.05
# Ordinary missing cells seldom take this share of a column.
_MANY_BLANK = 0.25
# Standard errors beyond which two columns' blanks go together, or shun each other, by no chance.
_SURE = 4
# In a wide table, a column is compared with so many others only.
_COMPARED = 100


def _rows(n_rows: int) -> slice:
    return slice(None, None, n_rows // _ROWS + 1)


def summed(numbers: Sequence[Number]) -> set[str]:
    """Name the run of columns that add up to a total beside them if their blanks are zeros, as in a pivot."""
    if len(numbers) < 3:
        return set()
    ends = (0, len(numbers) - 1)
    runs = (
        run
        for place, total in enumerate(numbers)
        if place in ends or named_as_total(total.name)
        for parts in (numbers[:place][::-1], numbers[place + 1 :])
        for run in _runs_that_add_up(total, parts)
    )
    _, best = max(runs, key=lambda run: run[0], default=(0, ()))
    return set() if are_ratings(best) else {each.name for each in best}


def _runs_that_add_up(total: Number, parts: Sequence[Number]) -> Iterator[tuple[float, Sequence[Number]]]:
    """Yield the first parts wherever they make the total but for a few slips, and in what share of rows."""
    rows = _rows(len(total.values))
    wanted = np.nan_to_num(total.values[rows])
    sums, lacks_part = np.zeros(len(wanted)), np.zeros(len(wanted), bool)
    for count, part in enumerate(parts, 1):
        sums += np.nan_to_num(part.values[rows])
        lacks_part |= np.isnan(part.values[rows])
        agrees = np.abs(sums - wanted) <= 0.002 * np.abs(wanted)  # Each part may have been rounded.
        telling = agrees[lacks_part & (wanted != 0)]  # Rows that are blank throughout show nothing.
        if count > 1 and len(telling) >= 3 and min(agrees.mean(), telling.mean()) >= 0.9:
            yield float(agrees.mean()), parts[:count]


def lacks_zeros(number: Number) -> bool:
    """Whether it is a count or an amount that has blanks, comes down towards zero, and never is zero."""
    known = number.ordered
    if not 1 < len(known) <= len(number.values) - max(_FEWEST_BLANKS, 2 * _LEAST_BLANK * len(number.values)):
        return False
    low, high = known[len(known) // 100], known[-1]  # A few may be refunds.
    return bool(0 < low <= high / 2 and known[np.searchsorted(known, 0)] != 0)


def plainly_zeros(numbers: Sequence[Number], n_numbers: int) -> list[Number]:
    """Of columns that lack zeros, those that are a table of what each row has, among `n_numbers` in all.

    Such a table is nearly empty, or its rows have some items in place of others. Chance does not do that,
    nor do tests that are left out together. Sources with columns of their own do, but never in part.
    """
    if len(numbers) < 3 or are_ratings(numbers):
        return []
    blank = np.column_stack([np.isnan(each.values[_rows(len(each.values))]) for each in numbers])
    if blank.mean() >= 1 - _MANY_BLANK and 2 * len(numbers) > n_numbers:
        return [each for each, own in zip(numbers, blank.T, strict=True) if own.mean() >= 0.5]
    centred = (blank - blank.mean(axis=0)) / np.maximum(blank.std(axis=0), 1e-9)
    others = np.arange(0, len(numbers), len(numbers) // _COMPARED + 1)
    alike = centred.T @ centred[:, others] / len(blank)
    alike[others, np.arange(len(others))] = 0
    chance = _SURE / np.sqrt(len(blank))
    is_member = np.abs(alike).max(axis=1) > max(chance, 0.1)
    shun, are_twins = alike.min(axis=1) < -max(chance, 0.1), np.abs(alike).max(axis=1) > 0.98
    if shun.sum() < 3 or 2 * are_twins.sum() > is_member.sum() or blank[:, is_member].mean() < 1 / 3:
        return []
    is_member |= blank.mean(axis=0) >= 0.5
    return [each for each, belongs in zip(numbers, is_member, strict=True) if belongs]


def doubtful_zeros(numbers: Sequence[Number]) -> list[Number]:
    """Of columns that lack zeros, those with too many blanks to fill without a word.

    One or two are mostly measurements that were not taken, unless their values come close to zero.
    """
    least = 2 * _MANY_BLANK if are_ratings(numbers) else _MANY_BLANK
    found = [each for each in numbers if len(each.ordered) <= (1 - least) * len(each.values)]
    return found if len(found) > 2 else [each for each in found if each.ordered[0] <= each.ordered[-1] / 5]


def are_ratings(numbers: Sequence[Number]) -> bool:
    """Whether most are on one short scale from 1, where a blank is a question that was not put."""
    tops = [
        each.ordered[-1]
        for each in numbers
        if each.ordered[0] <= 2 and each.ordered[-1] < FEW_VALUES and not (each.ordered % 0.5).any()
    ]
    return 2 * max(Counter(tops).values(), default=0) > len(numbers)


def explained(features: Sequence[Feature]) -> Iterator[tuple[Feature, str]]:
    """Yield each column that is blank just where another has certain values, and the name of that other."""
    states = cache(lambda place: _states(features[place]))
    for place, feature in enumerate(features):
        if type(feature) not in (Number, Ordinal) and feature.kind not in ("date", "category", "boolean"):
            continue
        missing = feature.is_missing(feature.values[_rows(len(feature.values))])
        if min(missing.sum(), (~missing).sum()) < max(_FEWEST_BLANKS, _LEAST_BLANK * len(missing)):
            continue
        near = range(max(place - _COMPARED // 2, 0), min(place + _COMPARED // 2, len(features)))
        for other in sorted(near, key=lambda other: abs(other - place))[1:]:
            if (found := states(other)) is not None and _explains(found, missing):
                yield feature, features[other].name
                break


def _states(feature: Feature) -> np.ndarray | None:
    """Each row's answer counted from 1, or whether its amount is zero. A missing cell is 0."""
    values = feature.values[_rows(len(feature.values))]
    if isinstance(feature, Category):
        return values + 1 if len(feature.categories) <= MAX_LEVELS else None
    if type(feature) not in (Number, Ordinal):
        return None
    known = np.unique(values[~np.isnan(values)])
    if isinstance(feature, Ordinal) or len(known) <= 3:
        return np.where(np.isnan(values), 0, np.searchsorted(known, values) + 1)
    return np.where(np.isnan(values), 0, 1 + (values == 0)) if 0 in known else None


def _explains(states: np.ndarray, missing: np.ndarray) -> bool:
    """Some of the states must have next to no value, and hold nine tenths of the blanks."""
    rows, blanks = np.bincount(states)[1:], np.bincount(states, missing)[1:]
    is_void = (blanks >= 0.98 * rows) & (rows >= 5)
    return bool(blanks[is_void].sum() >= 0.9 * missing.sum())
