"""What the passes learn from pieces, against what the whole table gives."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from formicary import AntClustering, cluster_table
from formicary._colony.ants import drawn_seed
from formicary._columns.encoder import Encoder
from formicary._columns.prepared import ColumnOptions
from formicary._core.labels import adjusted_rand_index
from formicary._geometry.sampling import sample_rows
from formicary._parts.folder import folder_parts
from formicary._pipeline.fitting import fit
from formicary._pipeline.preparing import prepare
from formicary._pipeline.request import Request
from formicary._pipeline.result import Run
from formicary._tasks.workers import Here


def sampled(folder, **options):
    return prepare(folder_parts(folder), Here(1), ColumnOptions(**options), 0)


def test_the_fit_gets_the_sample_of_the_whole_table(parts, groups, small_samples):
    class Spy(AntClustering):
        def fit(self, X, y=None, sample_weight=None):
            self.given = X, sample_weight
            return super().fit(X, sample_weight=sample_weight)

    prepared = sampled(parts, truth="kind")
    spy = fit(Run(folder_parts(parts), prepared, Request(Spy())), Here(1)).estimator
    X = prepared.encoder.matrix([groups[column.name].to_numpy() for column in prepared.encoder.columns])
    whole = sample_rows(X, np.ones(len(X)), 1000, drawn_seed(0))
    np.testing.assert_array_equal(spy.given[0], whole.rows)
    np.testing.assert_allclose(spy.given[1], whole.shares)


def test_values_in_a_single_row_are_not_missed(groups, write_parts, small_samples):
    only = pl.int_range(pl.len()) == 1234
    table = groups.with_columns(flag=only, kind=pl.when(only).then(pl.lit("bb")).otherwise("kind"))
    features = {each.name: each for each in sampled(write_parts([table])).features}
    assert "bb" in features["kind"].categories
    assert features["flag"].values.sum() == 1


def test_row_counters_are_set_aside_unless_asked_for(groups, write_parts, small_samples):
    shuffled = np.random.default_rng(0).permutation(3002)
    table = groups.with_columns(n=pl.int_range(pl.len()), m=shuffled, __null_dask_index__=shuffled % 9)
    folder = write_parts([table])
    aside = {each.name: each.note for each in sampled(folder).decisions if each.kind == "id"}
    assert list(aside) == ["n", "m", "__null_dask_index__"]
    assert [name for name, note in aside.items() if "counts the rows" in note] == ["n", "m"]
    assert "index of a data frame" in aside["__null_dask_index__"]
    assert [each.name for each in sampled(folder, columns=["x", "N"]).features] == ["x", "n"]


def test_a_bad_cell_is_traced_to_its_part(groups, write_parts, small_samples):
    groups[1003, "x"] = np.inf
    with pytest.raises(ValueError, match=r"Row 1004 \(row 4 of .*part-1\.parquet\).*infinite"):
        cluster_table(write_parts(groups.iter_slices(1000)))


def test_every_kind_of_column_and_a_warning_from_outside_the_sample(groups, write_parts, small_samples):
    row = pl.int_range(pl.len())
    table = groups.with_columns(
        pl.when(row != 1501).then(pl.col("x", "y")).name.keep(),
        day=(row % 900).cast(pl.Date),
        even=(row % 2).cast(pl.Float64),
        price=pl.format("{},5", row % 70),
        record=pl.struct(row),
        hue=pl.col("kind").cast(pl.Categorical),
    )
    weights = dict.fromkeys(["day", "even", "price", "hue"], 0)
    with pytest.warns(UserWarning, match=r"Row 1502 \(row 502 of .*part-1.* has no value"):
        result = cluster_table(write_parts(table.iter_slices(1000)), truth="kind", weights=weights)
    kinds = [each["kind"] for each in result.to_dict()["columns"]]
    assert kinds == ["number", "number", "truth", "date", "boolean", "number", "other", "id", "category"]
    assert len(result._findings.sample.features) == 6
    assert result.confidence[1501] == 0
    assert result.table[table.columns].equals(table)
    assert result.table["cluster"].to_list() == result.labels.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_the_rand_index_from_counts_is_scikit_learns(seed):
    classes, labels = np.random.default_rng(seed).integers(0, seed + 1, (2, 200)).tolist()
    pairs = Counter(zip(classes, labels, strict=True))
    assert adjusted_rand_index(classes, labels) == pytest.approx(adjusted_rand_score(classes, labels))
    counted = adjusted_rand_index(*zip(*pairs, strict=True), list(pairs.values()))
    assert counted == pytest.approx(adjusted_rand_score(classes, labels))


def test_the_rand_index_of_a_trillion_rows():
    assert adjusted_rand_index(["a", "b"], [0, 1], [10**12] * 2) == 1


def test_a_table_in_memory_is_encoded_and_placed_only_by_its_fit(groups, monkeypatch, tmp_path):
    def again(*_):
        raise AssertionError("The rows went through a second time.")

    def only_mended_outliers(model, X, place=AntClustering._place):
        return place(model, X) if len(X) < 100 else again()

    monkeypatch.setattr(Encoder, "encode", again)
    monkeypatch.setattr(AntClustering, "_place", only_mended_outliers)
    result = cluster_table(groups, truth="kind")
    result.save(tmp_path)
    assert result.ari == pytest.approx(adjusted_rand_score(groups["kind"][:3000], result.labels[:3000]))
