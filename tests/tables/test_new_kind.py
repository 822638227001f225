"""A kind that is unlike the built-in ones, with several numbers to a cell, needs only a place in KINDS."""

import numpy as np
import pytest

from formicary import cluster_table, load
from formicary._columns.features import Column, Feature
from formicary._columns.kinds import KINDS
from formicary._columns.tallies import Histogram


class Pair(Feature):
    """Cells such as "3 by 4"."""

    kind, turn = "pair", 0

    @classmethod
    def recognise(cls, reader, name, wanted):
        return cls.declared(reader, name) if " by " in str(reader.table.column(name)[0]) else None

    @classmethod
    def declared(cls, reader, name):
        cells = reader.table.column(name)
        return cls(name, np.array([(cell or "nan by nan").split(" by ") for cell in cells], float))

    def learn(self, standardise):
        return PairColumn(self.name, Pair)

    @classmethod
    def restore(cls, saved):
        return PairColumn.from_json(saved, cls, is_sound=True)

    @staticmethod
    def is_missing(values):
        return np.isnan(values[..., 0])

    def is_discrete(self, values, standardise):
        return False

    def contrast(self, sample):
        return np.maximum(sample.excess(halves(self.values[sample.rows]), 3), 0).sum(axis=1)

    def resembles(self, values, own):
        return halves(values) == halves(own)[0]

    def atypicality(self, sample):
        return np.zeros(len(sample.rows))

    def traits(self, clusters):
        for rows in clusters:
            yield "near", f"near {self.plain(np.nanmedian(self.values[rows], axis=0))}", {}

    def reasons(self, rows, typical, cluster):
        return (("far", f"far out at {self.plain(value)}", {}) for value in self.values[rows])

    def plain(self, value):
        return None if self.is_missing(value) else "{:.0f} by {:.0f}".format(*value)

    def histogram(self):
        return Histogram({"categories": ["narrow", "wide"]}, 2, halves, lambda counts: counts[:, 1:].tolist())


class PairColumn(Column):
    width = 2

    def read(self, reader, names, styles):
        return Pair.declared(reader, names[self.name]).values

    def block(self, values):
        return values

    def fingerprints(self, values):
        return np.nan_to_num(values @ [1, np.pi])

    def remarks(self, shares_scale):
        return ["as it is"]


def halves(values):
    return np.where(Pair.is_missing(values), 0, 1 + (values[:, 0] > 20))


def test_a_new_kind_is_clustered_explained_saved_and_placed(monkeypatch, tmp_path):
    monkeypatch.setitem(KINDS, "pair", Pair)
    sizes = np.repeat([[10, 20], [30, 5]], [90, 60], axis=0) + np.random.default_rng(0).normal(size=(150, 2))
    with pytest.warns(UserWarning, match="Row 152 has no value"):
        result = cluster_table({"size": [*(f"{x} by {y}" for x, y in sizes), "90 by 90", None]})
    facts = result.to_dict()
    assert [each["text"] for each in facts["clusters"]] == ["size near 10 by 20", "size near 30 by 5"]
    assert facts["outliers"][0]["text"].startswith("size far out at 90 by 90 in cluster ")
    assert facts["columns"][0]["note"] == "As it is; 1 missing cell filled from similar rows."

    result.save(tmp_path)
    assert "narrow" in (tmp_path / "report.html").read_text(encoding="utf-8")
    placed = load(tmp_path / "model.formicary").predict({"SIZE": ["30 by 5", "10 by 20"]})
    assert placed.tolist() == [1, 0]
