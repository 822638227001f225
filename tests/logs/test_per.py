"""`per`, as a user meets it: a fit, new logs, a refit, an edit and a log in parts."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

from formicary import cluster_table


def test_the_whole_job_on_the_command_line(formicary, purchases):
    purchases().write_csv("log.csv")
    purchases(seed=1).write_csv("next.csv")
    said = formicary("cluster log.csv --per customer_id --clusters 3 --method kmeans --out one").out
    labels = pl.read_csv("one/labels.csv")
    assert adjusted_rand_score(labels["customer_id"] % 3, labels["cluster"]) == 1
    assert "aisle_toys_share: the share of events whose aisle is 'toys'" in said

    formicary("edit one --name 0=Regulars")
    assert "the sum of amount" in Path("one/report.html").read_text("utf-8")
    for source in ("log.csv", "one/labels.csv"):
        assert "Placed 150 rows" in formicary(f"predict one {source} --out placed.csv").out
        assert_frame_equal(pl.read_csv("placed.csv")[:, :10], labels[:, :10])

    facts = json.loads(formicary("cluster next.csv --like one --out two --json").out)
    assert (facts["rollup"]["per"], facts["n_rows"], facts["moves"]["stayed"]) == ("customer_id", 150, 150)


@pytest.mark.filterwarnings("ignore:.*days_since_last")
def test_new_logs(purchases):
    log = purchases().with_columns(kind=pl.col("customer_id") % 3)
    result = cluster_table(log, per="customer_id", truth="kind", n_clusters=3, method="kmeans")
    assert result.ari == 1
    assert result.model.columns == ["aisle", "amount", "customer_id", "day"]
    alone = result.model.label(log.filter(customer_id=2).drop("kind"))
    assert_frame_equal(alone, result.table.filter(customer_id=2).drop("kind"))
    for days, word in ((90, "shorter"), (900, "longer")):
        with pytest.warns(UserWarning, match=f"much {word} period.*against 364 days from 2024-01-01"):
            result.predict(purchases(days=days))
    with pytest.raises(ValueError, match="rolls up a log, and needs the column 'amount'"):
        result.predict(log.drop("amount"))
    with pytest.raises(ValueError, match="Leave out per"):
        cluster_table(log, like=result, per="aisle")


def test_a_log_in_parts_gives_the_same_table(purchases, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    log, asked = purchases(), {"per": "customer_id", "method": "kmeans", "n_clusters": 3}
    for place, part in enumerate(log.iter_slices(1500)):
        part.write_parquet(tmp_path / f"{place}.parquet")
    whole = cluster_table(log, **asked).table
    for parts in (tmp_path, dd.from_pandas(log.to_pandas(), npartitions=3)):
        assert_frame_equal(cluster_table(parts, **asked).table, whole)


def test_only_a_log_gets_the_hint(purchases, recwarn):
    log, asked = purchases(40), {"method": "kmeans", "n_clusters": 2}
    people = log.rename({"customer_id": "product_id"}).with_columns(customer_id=np.arange(log.height))
    cluster_table(people, **asked)
    assert not [each for each in recwarn if "like a log" in str(each.message)]
    with pytest.warns(UserWarning, match="looks like a log.*per='customer_id'"):
        cluster_table(log, **asked)
