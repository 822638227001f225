"""The steps from a row's cells to its cluster, and how often they agree with the model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from formicary._columns.encoder import Encoder, unweighted
from formicary._columns.sample import as_table
from formicary._columns.values import ValueReader
from formicary._pipeline.model import Model
from formicary._sql.choices import Scorer
from formicary._sql.encoding import Blocks, filled
from formicary._sql.steps import Steps
from formicary._sql.trial import check_read, run_on, steps_for

# In a column's own spreads. A smaller difference is no other reading of a cell.
_SAME = 0.01
# At most one in so many donors is held out at a time.
_FOLDS = 5


@dataclass(frozen=True)
class Placer:
    model: Model
    scorer: Scorer

    def written(self, steps: Steps, encoder: Encoder) -> tuple[str, list[str]]:
        """Return the name of the cluster's number, and those of the blocks' values."""
        blocks = Blocks(steps, self.model.record.sample, self.model.record.own_reading)
        values = [value for column in encoder.columns for value in blocks.of(column)]
        return self.scorer.written(steps, filled(steps, encoder, values, np.isnan(self._rows))), values

    def agreement(self) -> float:
        """Run the SQL on the model's sample, and refuse a column that it misreads.

        A stand-in was fitted to these very rows. So the share is lowered as far as the stand-in does worse on
        rows that were held out than on the sample's plain ones: those that are complete and rightly read.
        """
        if not self.model.record.sample:
            return self.scorer.agreement
        encoder, everyone = self.model.encoder, np.arange(len(self._rows))
        found, wanted = self._tried(encoder, everyone)
        is_same = np.isclose(found[:, 1:], self._rows, 0, _SAME, equal_nan=True)
        starts = np.cumsum([column.width for column in encoder.columns])[:-1]
        for column, own in zip(encoder.columns, np.hsplit(is_same, starts), strict=True):
            name = column.sources[0]
            check_read(name, column.feature.kind, self.model.record.sample[name], np.all(own, 1))
        for rows, donors in self._held_out():
            found[rows], wanted[rows] = self._tried(replace(encoder, donors=donors), rows)
        counts = wanted >= 0
        agrees, is_plain = found[:, 0] == wanted, counts & is_same.all(axis=1) & ~np.isnan(found).any(axis=1)
        on_all, on_plain = (agrees[each].mean() if each.any() else 1.0 for each in (counts, is_plain))
        return float(on_all * self.scorer.agreement / max(on_plain, self.scorer.agreement, 1e-9))

    def _tried(self, encoder: Encoder, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For some rows of the sample: the SQL's cluster and blocks, and the model's cluster."""
        sample = {name: [cells[row] for row in rows] for name, cells in self.model.record.sample.items()}
        cluster, values = self.written(steps := steps_for(sample), encoder)
        X = encoder.matrix([each[rows] for each in self._values])
        return run_on(sample, steps, [cluster, *values]), self.model.place(X).labels

    def _held_out(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Folds of the incomplete rows, each with the donors that are left without them.

        Such a row may be a donor itself. A new row's missing cells are not filled from its own.
        """
        donors, lacking = self.model.encoder.donors, np.flatnonzero(np.isnan(self._rows).any(axis=1))
        own = np.array([np.nansum(np.square(donors - self._rows[row]), axis=1).argmin() for row in lacking])
        count = min(-(-_FOLDS * len(own) // len(donors)), _FOLDS) if len(donors) > _FOLDS else 0
        folds = [np.unique(own, return_inverse=True)[1] % count == fold for fold in range(count)]
        return [(lacking[each], np.delete(donors, own[each], axis=0)) for each in folds if each.any()]

    @cached_property
    def _values(self) -> list[np.ndarray]:
        """Those of each column in the sample, as the model reads them."""
        encoder, record = self.model.encoder, self.model.record
        typed = frozenset([*record.form.types, *record.form.stored_numbers] if record.form else ())
        reader = ValueReader(as_table(record.sample, typed), record.own_reading)
        styles = {column.name: column.style for column in encoder.columns if column.style}
        return [
            column.read(reader, {name: name for name in encoder.sources}, styles)
            for column in encoder.columns
        ]

    @cached_property
    def _rows(self) -> np.ndarray:
        """The sample's blocks, with NaN where a cell is missing."""
        encoder = self.model.encoder
        return unweighted(encoder.columns, self._values) if self.model.record.sample else encoder.donors[:0]
