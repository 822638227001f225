"""`cluster_table` on Dask arrays and frames, with no cluster."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from formicary import cluster_table


def test_a_frame_with_empty_partitions_gives_what_its_rows_do(groups, tmp_path):
    frame = dd.from_pandas(groups.to_pandas().astype({"kind": object}), chunksize=500)
    result = cluster_table(frame[(frame.kind != "b").fillna(True)], truth="kind")
    whole = cluster_table(groups.filter(pl.col("kind").ne_missing("b")), truth="kind")
    assert isinstance(result.labels, da.Array)
    np.testing.assert_array_equal(result.labels.compute(), whole.labels)
    np.testing.assert_allclose(result.outlier_scores.compute(), whole.outlier_scores)
    assert pl.from_pandas(result.table.compute()).equals(whole.table)
    assert str(result) == str(whole)
    result.save(tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out" / "labels.parquet").drop("outlier_reason").equals(whole.table)


def test_an_array_chunked_both_ways(groups, small_samples):
    X = da.from_array(groups[:, :2].to_numpy(), chunks=(700, 1))
    result = cluster_table(X)
    assert result.n_clusters == 3
    np.testing.assert_array_equal(result.labels.compute(), result.predict(X))
    assert "3,002 rows" in result.plot(Figure().add_subplot()).get_xlabel()


@pytest.mark.parametrize(("shape", "message"), [((4, 2, 2), "shape"), ((0, 2), "no rows")])
def test_arrays_that_are_no_tables(shape, message):
    with pytest.raises(ValueError, match=message):
        cluster_table(da.ones(shape))


def test_long_ids_beside_a_gap_come_back_whole(groups):
    ids = pd.array([None, *range(2**62 + 1, 2**62 + 100)], "Int64")
    frame = dd.from_pandas(groups[:100, :2].to_pandas().assign(user_id=ids), 2)
    result = cluster_table(frame, method="kmeans", n_clusters=2)
    assert result.to_pandas()["user_id"].array.equals(ids)
