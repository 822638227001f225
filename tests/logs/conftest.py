import numpy as np
import polars as pl
import pytest

from formicary._cli.app import run


@pytest.fixture
def purchases():
    """Make a log of three kinds of customer, whose kind is their id modulo 3."""

    def make(n_customers=150, days=365, seed=0):
        rng = np.random.default_rng(seed)
        who = np.arange(n_customers)
        who = rng.permutation(np.repeat(who, 8 + rng.poisson(np.array([2, 15, 40])[who % 3])))
        aisle = np.where(rng.random(len(who)) < 0.9, who % 3, rng.integers(0, 3, len(who)))
        columns = {
            "customer_id": who,
            "day": np.datetime64("2024-01-01") + rng.integers(0, days, len(who)),
            "aisle": np.array(["Food", "Home", "Toys"])[aisle],
            "amount": (np.array([90, 12, 35])[who % 3] * rng.lognormal(0, 0.2, len(who))).round(2),
        }
        return pl.DataFrame(columns)

    return make


@pytest.fixture
def formicary(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, check its status, and return what it printed and warned."""
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        with pytest.raises(SystemExit) as ended:
            run(line.split())
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed

    return command
