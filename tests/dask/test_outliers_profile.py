import numpy as np
import polars as pl

from formicary import cluster_table
from formicary._pipeline import labeling, preparing


def test_the_profile_is_of_all_the_outliers_and_not_of_the_wildest(tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(labeling, "LISTED_OUTLIERS", 100)
    x = np.random.default_rng(0).exponential(size=8000) + 10
    for number, part in enumerate(pl.DataFrame({"x": x}).iter_slices(3000)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    result = cluster_table(tmp_path, n_clusters=1, outliers=400, n_jobs=1)
    # The standard error of 100 of them is 0.1. The wildest 100 among them would add 0.5 or more.
    assert abs(result.profile.filter(measure="mean")["outliers"][0] - x[result.labels < 0].mean()) < 0.3
