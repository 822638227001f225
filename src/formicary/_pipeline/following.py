"""A clustering beside an earlier one: which clusters persist under their numbers, and how they changed."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from formicary._columns.encoder import Encoder
from formicary._columns.words import percent, shortened
from formicary._core.labels import rows_by_label
from formicary._pipeline.edits import Edits
from formicary._pipeline.record import Record

if TYPE_CHECKING:
    from formicary._pipeline.model import Model

# A change is told if it is beyond chance, and a size by this factor or a centre by so many spreads.
_GROWTH, _SHIFT = 1.2, 0.5

Pairs = dict[int, tuple[int, bool]]


def matches(before: np.ndarray, after: np.ndarray, weights: Any = 1) -> Pairs:
    """Pair two labellings of the same rows, so that most rows keep their number.

    For each later cluster that persists, return the earlier, and whether each is most of the other. A pair
    must share half of the smaller cluster's rows, and a tenth of the larger's.

    >>> matches(np.array([0, 0, 0, 0, 1, 1, -1, -1]), np.array([2, 2, 2, 3, 0, 0, 1, 1]))
    {2: (0, True), 0: (1, True)}
    """
    overlap = np.zeros((before.max() + 2, after.max() + 2))
    np.add.at(overlap, (before, after), weights)
    old_sizes, new_sizes, overlap = overlap.sum(axis=1), overlap.sum(axis=0), overlap[:-1, :-1]
    smaller, larger = (each.outer(old_sizes[:-1], new_sizes[:-1]) for each in (np.minimum, np.maximum))
    shared = overlap * ((2 * overlap >= smaller) & (10 * overlap >= larger))
    return {
        int(new): (int(old), bool(2 * shared[old, new] > max(overlap[old].sum(), overlap[:, new].sum())))
        for old, new in zip(*linear_sum_assignment(shared, maximize=True), strict=True)
        if shared[old, new]
    }


def renumbered_like(edits: Edits, pairs: Pairs, count: int, first_free: int) -> Edits:
    """Return what numbers `count` clusters as their pairs were after `edits`, with the user's names."""
    same = {old for old, is_same in pairs.values() if is_same}
    return replace(
        edits.keeping_names(same & edits.named),
        steps=(_numbers(pairs, count, first_free),),
        issued=first_free,
    )


def following(earlier: "Model", keeps_edits: bool, X: np.ndarray, after: np.ndarray, count: int) -> Edits:
    """Return what numbers and names a new fit's `count` clusters as the earlier model's were.

    To keep merges and splits, the clusters are paired with those that the earlier method found before them.
    """
    edits, centers, before = earlier.edits, earlier.record.centers, earlier.predictor._place(X)
    if not keeps_edits:
        pairs = _with_moved(matches(edits.applied(before, X, None).labels, after), centers, X, after)
        return renumbered_like(edits, pairs, count, edits.next_number(earlier.n_fitted))
    ends = enumerate(edits.unsplit_numbers(earlier.n_fitted).tolist())
    centers = {fitted: centers[number] for fitted, number in ends if number in centers}
    placed = Edits(threshold=edits.threshold).applied(before, X, None)
    pairs = _with_moved(matches(placed.labels, after), centers, X, after)
    used = [
        n
        for step in edits.steps
        for n in ([*step, *step.values()] if isinstance(step, dict) else step.numbers)
    ]
    first = _numbers(pairs, count, max([earlier.n_fitted - 1, edits.issued - 1, *used]) + 1)
    edits = replace(edits, steps=()).then(first, *edits.steps)
    return edits.keeping_names(edits.numbers(count))


def _with_moved(pairs: Pairs, centers: Mapping[int, np.ndarray], X: np.ndarray, after: np.ndarray) -> Pairs:
    """Add the clusters that have moved so far that the earlier model takes their rows for outliers.

    Such a cluster must still be less than halfway from its earlier centre to the nearest other one. It also
    takes the number from a newcomer further out, whose rows the earlier model had nowhere else to put.
    """
    means = {new: X[rows].mean(axis=0) for new, rows in rows_by_label(after).items() if new >= 0}
    for old, center in sorted(centers.items()):
        others = [np.linalg.norm(center - each) for number, each in centers.items() if number != old]
        moves = {new: float(np.linalg.norm(center - mean)) for new, mean in means.items()}
        halfway = min(others, default=0) / 2
        near = sorted((new for new in moves if moves[new] < halfway), key=moves.__getitem__)
        free, held = [new for new in near if new not in pairs], {new for new in pairs if pairs[new][0] == old}
        if free and held.isdisjoint(near):
            pairs = {new: pair for new, pair in pairs.items() if new not in held} | {free[0]: (old, True)}
    return pairs


def _numbers(pairs: Pairs, count: int, first_free: int) -> dict[int, int]:
    fresh = itertools.count(first_free)
    return {new: pairs[new][0] if new in pairs else next(fresh) for new in range(count)}


class Change(NamedTuple):
    """What became of a cluster: any of grew, shrank, moved, appeared and vanished, and that in words."""

    cluster: int
    changes: list[str]
    size: int
    earlier_size: int | None
    text: str


def changes(
    earlier: Record,
    numbers: list[int],
    sizes: np.ndarray,
    X: np.ndarray,
    labels: np.ndarray,
    encoder: Encoder,
) -> list[Change]:
    """Compare each cluster with the record of the earlier `numbers`. `sizes` go by label, -1 included.

    Growth is judged beside the median cluster's, so a table that is longer all round shows none.
    """
    members = {label: rows for label, rows in rows_by_label(labels).items() if label >= 0}
    ratios = {each: np.log(sizes[each] / earlier.sizes[each]) for each in members if each in earlier.sizes}
    usual = np.median(list(ratios.values())) if ratios else 0
    found = []
    for number in sorted({*members, *(earlier.sizes or numbers)}):
        size, before = int(sizes[number]) if number in members else 0, earlier.sizes.get(number)
        said: dict[str, str] = {}
        if not size:
            said["vanished"] = "vanished" + (f": it had {before:,} rows" if before else "")
        elif number not in numbers:
            said["appeared"] = f"appeared, with {size:,} rows"
        elif before:
            error, growth = np.sqrt(1 / size + 1 / before), ratios[number] - usual
            gain = size / sizes.sum() - before / earlier.n_rows
            if abs(growth) > max(np.log(_GROWTH), 2 * error) and growth * gain > 0:
                word = "grew" if growth > 0 else "shrank"
                shares = f"{percent(before / earlier.n_rows)} to {percent(size / sizes.sum())} of the table"
                said[word] = f"{word} from {shares} ({before:,} to {size:,} rows)"
            if moved := _moved(X[members[number]], earlier.centers[number], error, encoder):
                said["moved"] = f"moved, in {', '.join(map(shortened, moved[:3]))}"
        found.append(Change(number, list(said), size, before, "; ".join(said.values()) or "persists"))
    return found


def _moved(rows: np.ndarray, center: Any, error: float, encoder: Encoder) -> list[str]:
    """The columns in which the centre has shifted, furthest first.

    A column that is all but constant in the cluster is measured by a tenth of its spread in the table.
    """
    starts = np.cumsum([0, *(column.width for column in encoder.columns)])[:-1]
    least = (encoder.donors * encoder.weights).var(axis=0) / 100 + 1e-12
    squares = (rows.mean(axis=0) - center) ** 2, np.maximum(rows.var(axis=0), least)
    shifts = np.sqrt(np.add.reduceat(squares[0], starts) / np.add.reduceat(squares[1], starts))
    limit = max(_SHIFT, 4 * error)
    return [encoder.columns[at].name for at in np.argsort(-shifts, kind="stable") if shifts[at] > limit]
