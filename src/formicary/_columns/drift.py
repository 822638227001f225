"""Whether new rows, as a whole, are like those of the fit. If not, the unit or the world has changed.

Each thing that is watched is a share of the rows, in the fit and now. It has changed if the two differ by
enough to matter, and by more than chance on Fisher's exact test.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from formicary._columns.features import Baseline, Column, Feature, Usual
from formicary._columns.identifiers import is_unnamed
from formicary._columns.kinds.ordered import Ordered
from formicary._columns.scaling import in_order
from formicary._columns.words import percent
from formicary._core.errors import InputError
from formicary._files.table import quoted

_TAIL = 0.01
# So many times the tail: a cluster of a twentieth of the rows, placed alone, may just hold it all.
_TOO_MANY = 0.2
_FEWEST_ROWS = 20
_SIDES = ("above", "below", "small")
# A column is watched by its shares of values above these quantiles of the fit's.
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
# The chance of a false alarm, which is shared among all the tests of a run.
_CHANCE = 0.02
# A column's share matters if it moves this far, as the median's does in a shift of a quarter of a deviation.
_COLUMN_MOVES = 0.1
# A cluster's share, or the outliers', matters if it moves by the first, or by the second and a factor of 2.
_SHARE_MOVES, _SMALL_SHARE_MOVES = 0.05, 0.02
_MOST_TOLD = 5


def watched(column: Column, feature: Feature, names: list[str]) -> Column:
    """Add to a learnt column what new rows are compared with. `names` are all the columns of the table."""
    table_width = len(names) if is_unnamed(names[-1], len(names) - 1) and is_unnamed(names[0], 0) else None
    gauged = column.gauge(feature.ordered if isinstance(feature, Ordered) else feature.values)
    known, n_rows = in_order(gauged), len(feature.values)
    edges = np.unique(known[[int(each * len(known)) for each in _QUANTILES]]) if len(known) else known
    above = len(known) - np.searchsorted(known, edges, "right")
    n_missing = n_rows - len(known) if len(known) else np.count_nonzero(feature.missing)
    counts = (*above.tolist(), *column.tally(feature.values).tolist())
    baseline = Baseline(n_rows, int(n_missing), tuple(edges.tolist()), counts)
    return replace(column, usual=_usual(known), baseline=baseline, unit=feature.unit, table_width=table_width)


def _usual(known: np.ndarray) -> Usual | None:
    """Where all but a hundredth at each end of the fit's sorted values lay."""
    if not len(known):
        return None
    below, above = known[: np.searchsorted(known, 0)], known[np.searchsorted(known, 0, side="right") :]
    tail, rank = int(_TAIL * len(known)), int(_TAIL * (len(below) + len(above) - 1))
    sizes = np.sort(np.r_[-below[-1 - rank :], above[: rank + 1]])
    small = sizes[rank] if len(sizes) else 0
    return Usual(float(known[tail]), float(known[-1 - tail]), float(small), len(known))


class Share(NamedTuple):
    """A count among so many rows, in the fit and now."""

    before: int
    n_before: int
    now: int
    n_now: int

    @property
    def shares(self) -> tuple[float, float]:
        return self.before / max(self.n_before, 1), self.now / max(self.n_now, 1)

    @property
    def move(self) -> float:
        return abs(self.shares[1] - self.shares[0]) if self.n_before and self.n_now else 0

    def is_beyond(self, chance: float) -> bool:
        """Whether Fisher's exact test, on both sides, finds it less likely than this."""
        from scipy.stats import hypergeom

        draws = hypergeom(self.n_before + self.n_now, self.before + self.now, self.n_now)
        is_more = self.shares[1] > self.shares[0]
        return bool(2 * (draws.sf(self.now - 1) if is_more else draws.cdf(self.now)) < chance)

    def as_json(self) -> dict[str, float]:
        return {"before": round(self.shares[0], 4), "now": round(self.shares[1], 4)}


@dataclass
class _Tally:
    """One column of the new rows. `strays` go by `_SIDES`, and `counts` as in its baseline."""

    column: Column
    n_rows: int = 0
    n_missing: int = 0
    strays: Any = 0
    counts: Any = 0

    @property
    def missing(self) -> Share:
        before = self.column.baseline or Baseline(0, 0, (), ())
        return Share(before.n_missing, before.n_rows, self.n_missing, self.n_rows)

    @property
    def marks(self) -> list[Share]:
        if (before := self.column.baseline) is None:
            return []
        n_before, n_now = before.n_rows - before.n_missing, self.n_rows - self.n_missing
        pairs = zip(before.counts, self.counts.tolist(), strict=True)
        return [Share(count, n_before, now, n_now) for count, now in pairs]

    def mark(self, at: int) -> str:
        """What the rows do that are counted in this place."""
        assert self.column.baseline is not None
        edges = self.column.baseline.edges
        return self.column.exceeding(edges[at]) if at < len(edges) else self.column.tallied(at - len(edges))

    def stray_note(self) -> tuple[float, str] | None:
        """Values outside the fit's range, which is all that a model of an earlier release can tell."""
        if (usual := self.column.usual) is None or (n_rows := self.n_rows - self.n_missing) < _FEWEST_ROWS:
            return None
        # Both the fit's rows and the new ones are samples.
        allowed = (_TOO_MANY + 3 / usual.n_rows) * n_rows + math.sqrt(n_rows)
        count, side = max(zip(self.strays.tolist(), _SIDES, strict=True), key=lambda each: each[0])
        if count <= allowed or not (where := self.column.strayed(side)):
            return None
        return count / n_rows, (
            f"In the column {quoted(self.column.name)}, {count / n_rows:.0%} of the new rows lie {where}. If "
            "the unit or the source has changed, their clusters are wrong; if the world has, cluster again."
        )


@dataclass
class Drift:
    """Counts the values and the labels of new rows, over all the batches of a table.

    `sizes` are the fit's rows by label, with -1 for its outliers. Without them, only columns are watched.
    """

    sizes: Mapping[int, int] = field(default_factory=dict)
    _columns: dict[str, _Tally] = field(default_factory=dict)
    _labels: Counter[int] = field(default_factory=Counter)

    def add(self, column: Column, values: np.ndarray) -> None:
        """Count one column of one batch."""
        tally, gauged = self._columns.setdefault(column.name, _Tally(column)), column.gauge(values)
        tally.n_rows += len(values)
        tally.n_missing += int(np.count_nonzero(column.feature.is_missing(values)))
        if (usual := column.usual) is not None:
            flags = (gauged > usual.high, gauged < usual.low, (gauged != 0) & (np.abs(gauged) < usual.small))
            tally.strays += np.array([np.count_nonzero(each) for each in flags])
        if column.baseline is not None:
            above = [np.count_nonzero(gauged > edge) for edge in column.baseline.edges]
            counts = np.array([*above, *column.tally(values)], int)
            if len(counts) != len(column.baseline.counts):
                raise InputError(
                    f"The model is damaged: its counts do not fit the column {quoted(column.name)}."
                )
            tally.counts += counts

    def add_labels(self, labels: np.ndarray) -> None:
        """Count where one batch was placed."""
        self._labels.update({at - 1: n for at, n in enumerate(np.bincount(labels + 1).tolist()) if n})

    def rebased(self, column: Column) -> Column:
        """Return the column with the rows that were counted as its baseline, for a fit on those."""
        if column.baseline is None or (tally := self._columns.get(column.name)) is None:
            return column
        counts = tuple(tally.counts.tolist())
        return replace(
            column, baseline=Baseline(tally.n_rows, tally.n_missing, column.baseline.edges, counts)
        )

    def notes(self) -> list[str]:
        """The warnings: of the columns that changed most, of the clusters' shares and of the outliers."""
        notes = _worst(map(self._column_note, self._columns.values()))
        changed = {label: share for label, share in self._shares() if self._has_changed(share)}
        if clusters := sorted(changed.keys() - {-1}, key=lambda label: -changed[label].move):
            told = [f"cluster {label} {_moving(changed[label])}" for label in clusters[:_MOST_TOLD]]
            told += [f"and {len(clusters) - _MOST_TOLD:,} more"] * (len(clusters) > _MOST_TOLD)
            notes.append(f"The clusters' shares of the rows differ from the fit's: {', '.join(told)}.")
        if -1 in changed:
            notes.append(f"The share of outliers differs from the fit's: {_moving(changed[-1])}.")
        return notes

    def stray_notes(self) -> list[str]:
        """Only the warnings that a unit may have changed. A new fit on these rows expects all else to."""
        return _worst(each.stray_note() for each in self._columns.values())

    def as_json(self) -> dict[str, Any]:
        """Every figure that is watched, before and now, and whether it has changed."""
        shares = {
            label: each.as_json() | {"changed": self._has_changed(each)} for label, each in self._shares()
        }
        columns = list(map(self._column_json, self._columns.values()))
        return {
            "n_rows": self._labels.total(),
            "changed": any(each["changed"] for each in [*columns, *shares.values()]),
            "columns": columns,
            "clusters": [{"cluster": label} | each for label, each in shares.items() if label >= 0],
            "outliers": shares.get(-1),
        }

    def _column_json(self, tally: _Tally) -> dict[str, Any]:
        found: dict[str, Any] = {"name": tally.column.name, "changed": bool(self._column_note(tally))}
        found["missing"] = tally.missing.as_json() if tally.column.baseline else None
        at, share = max(enumerate(tally.marks), key=lambda each: each[1].move, default=(0, None))
        return found | {
            "values": {"rows_that": tally.mark(at)} | share.as_json() if share and share.n_now else None
        }

    def _column_note(self, tally: _Tally) -> tuple[float, str] | None:
        """A warning about the column, and how large the change is."""
        name, missing, marks = quoted(tally.column.name), tally.missing, tally.marks
        # Half of the chance goes to the columns, and half of a column's to its missing cells.
        chance = _CHANCE / 4 / len(self._columns)
        is_empty, is_many = tally.n_missing == tally.n_rows, tally.n_rows >= _FEWEST_ROWS
        if missing.move >= _COLUMN_MOVES and (is_empty or is_many) and missing.is_beyond(chance):
            if not is_empty:
                return (
                    missing.move,
                    f"In the column {name}, the share of missing cells went {_moving(missing)}.",
                )
            return 2, (
                f"The column {name} has no usable value in the new rows, but had one in "
                f"{percent(1 - missing.shares[0])} of the fit's. They are placed by their other columns."
            )
        if tally.column.baseline is None and is_empty and is_many:
            return 2, f"The column {name} has no usable value in the new rows."
        if note := tally.stray_note():
            return note
        for at, share in sorted(enumerate(marks), key=lambda each: -each[1].move):
            if (
                share.n_now >= _FEWEST_ROWS
                and share.move >= _COLUMN_MOVES
                and share.is_beyond(chance / len(marks))
            ):
                before, now = map(percent, share.shares)
                return share.move, (
                    f"The column {name} has shifted: {now} of the new rows {tally.mark(at)}, against "
                    f"{before} of the fit's."
                )
        return None

    def _shares(self) -> Iterator[tuple[int, Share]]:
        n_before, n_now = sum(self.sizes.values()), self._labels.total()
        for label in sorted({-1, *self.sizes, *self._labels}) if n_before and n_now else ():
            yield label, Share(self.sizes.get(label, 0), n_before, self._labels[label], n_now)

    def _has_changed(self, share: Share) -> bool:
        is_doubled = max(share.shares) >= 2 * min(share.shares)
        matters = share.move >= (_SMALL_SHARE_MOVES if is_doubled else _SHARE_MOVES)
        return (
            matters and share.n_now >= _FEWEST_ROWS and share.is_beyond(_CHANCE / 2 / (len(self.sizes) + 1))
        )


def _worst(notes: Iterable[tuple[float, str] | None]) -> list[str]:
    found = [note for _, note in sorted(filter(None, notes), key=lambda each: -each[0])]
    return found[:_MOST_TOLD] + [f"{len(found) - _MOST_TOLD:,} more columns have changed."] * (
        len(found) > _MOST_TOLD
    )


def _moving(share: Share) -> str:
    return "from {} to {}".format(*map(percent, share.shares))
