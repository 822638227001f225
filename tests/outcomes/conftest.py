import numpy as np
import polars as pl
import pytest

from formicary import cluster_table


def customers(n_rows=1500, seed=0):
    """Two clear groups that say nothing of churn, which goes by a plan that no other column bears out."""
    rng = np.random.default_rng(seed)
    group, is_monthly, calls = rng.integers(2, size=n_rows), rng.random(n_rows) < 0.4, rng.normal(size=n_rows)
    risk = np.where(is_monthly, np.where(calls > 0, 0.85, 0.45), 0.05)
    return pl.DataFrame({
        "east": (8 * group + rng.normal(size=n_rows)).round(3),
        "north": (8 * group + rng.normal(size=n_rows)).round(3),
        "calls": calls.round(3),
        "plan": np.where(is_monthly, "monthly", "yearly"),
        "churned": np.where(rng.random(n_rows) < risk, "yes", "no"),
    })  # fmt: skip


@pytest.fixture(scope="module", autouse=True)
def _few_learners():
    """Effects this clear need few, and the tests are quicker. So they are with a small map."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("formicary._outcomes.learners._HALVINGS", 2)
        patch.setattr("formicary._map.layout.MAX_ROWS", 300)
        yield


@pytest.fixture(scope="session")
def make_customers():
    return customers


@pytest.fixture(scope="session")
def table():
    return customers()


@pytest.fixture(scope="module")
def result(table):
    return cluster_table(table, outcome="churned", n_clusters=3)
