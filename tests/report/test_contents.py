"""What the page holds, and how large it may grow. These need no browser."""

import datetime
import re

import numpy as np
import polars as pl
import pytest

from formicary._columns.kinds.number import Number
from formicary._map import layout
from formicary._report import page

from .reading import data_of


def number(values, name="x"):
    return Number(name, np.asarray(values, float))


def test_histograms_match_numpy(report_of):
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    values = rng.random(400) + labels / 2
    (chart,) = data_of(report_of([number(values)], labels))["distributions"]
    for name, rows in ("all", ...), ("0", labels == 0), ("1", labels == 1):
        counts = np.histogram(values[rows], 24, (values.min(), values.max()))[0]
        heights = [ord(letter) - ord("a") for letter in chart["views"][0][name]]
        np.testing.assert_allclose(heights, 25 * counts / counts.max(), atol=0.999)


def test_axes_suit_ratings_wild_cells_and_long_tails(report_of):
    rng = np.random.default_rng(0)
    columns = [np.arange(300) % 5 + 1, np.r_[np.linspace(0, 1, 299), 1e9], rng.lognormal(0, 2, 300)]
    html = report_of(list(map(number, columns, "abc")), np.zeros(300, int))
    ratings, wild, tail = data_of(html)["distributions"]
    assert (ratings["ends"], ratings["views"][0]["all"]) == (["1", "5"], "zzzzz")
    assert wild["ends"] == ["0", "\N{GREATER-THAN OR EQUAL TO} 0.993"]
    assert [each["log"] for each in (ratings, wild, tail)] == [False, False, True]


def test_columns_that_differ_come_before_those_that_do_not(report_of):
    labels = np.arange(400) % 2
    noise = np.random.default_rng(0).normal(size=(6, 400))
    columns = noise + np.outer([0, 1.5, 9, 9, 9, 3], labels)
    charts = data_of(report_of(list(map(number, columns, "abcdef")), labels))["distributions"]
    assert [chart["name"] for chart in charts[3:]] == ["f", "b", "a"]


@pytest.mark.filterwarnings("error")
def test_cells_of_any_type_are_shown(report_of):
    cells = {"x": [0.1, 1e7 + 0.5], "day": [datetime.date(2024, 5, 6), None], "tags": [["a"], []]}
    cells |= {"ok": [True, False], "^id.*$": ["007", "\n"], "ratio": [float("nan"), 1 / 3]}
    html = report_of([number(cells["x"])], np.arange(2), table=pl.DataFrame(cells))
    assert {each["name"]: each["cells"] for each in data_of(html)["columns"]} == {
        "x": ["0.1", "10000000.5"],
        "day": ["2024-05-06", ""],
        "tags": ["['a']", "[]"],
        "ok": ["true", "false"],
        "^id.*$": ["007", "\n"],
        "ratio": ["NaN", str(1 / 3)],
    }


def test_a_million_rows_make_a_small_page_that_holds_every_row_it_names(report_of):
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 5, 1_000_000)
    features = [number(10 * labels + rng.normal(size=len(labels)), name) for name in "xy"]
    table = pl.DataFrame({each.name: each.values for each in features})
    table = table.with_columns(**{f"copy {at}": pl.col("x") for at in range(30)})
    html = report_of(features, labels, [np.minimum(labels, most) for most in (1, 2, 3, 4)], table=table)
    data, listed = data_of(html), set(map(int, re.findall(r'data-row="(\d+)"', html)))
    assert len(listed) == 200
    assert listed <= set(data["rows"])
    for most, view in enumerate(data["views"], 1):
        level = np.minimum(labels, most)
        assert np.take(view["numbers"], data["parts"]).tolist() == level[data["rows"]].tolist()
        for cluster in view["clusters"]:
            assert cluster["size"] == (level == cluster["label"]).sum()
            assert [level[data["rows"][place]] for place in cluster["typical"]] == [cluster["label"]] * 3
    assert html.count("come from a sample of 10,000 rows") == 3
    assert "of 1,000,000 rows" in html
    assert len(html.encode()) < 5_000_000


def test_long_text_is_cut_back_until_the_page_fits(report_of, monkeypatch):
    monkeypatch.setattr(layout, "MAX_ROWS", 500)
    monkeypatch.setattr(page, "MAX_BYTES", page.MAX_BYTES // 10)
    values = np.arange(600.0)
    table = pl.DataFrame(
        {"x": values} | {f"note {at}": [f"{row}{'<' * 20}{'x' * 79}" for row in values] for at in range(20)}
    )
    html = report_of([number(values)], np.repeat([0, 1], 300), table=table)
    assert len(html.encode()) <= page.MAX_BYTES
    assert 1 < len(data_of(html)["columns"]) < 21
