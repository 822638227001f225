"""The tree in the report: each level is what an edit would save, and the boxes are its rows."""

import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from sklearn.datasets import make_blobs
from typer.testing import CliRunner

from formicary import cluster_table
from formicary._cli.app import app
from formicary._report.icicle import boxes

from .reading import cards, data_of, on_screens, show_view, shown

CENTERS = [[0, 0], [14, 0], [60, 0], [60, 18]]
X = np.vstack([make_blobs([20, 15, 12, 10], centers=CENTERS, shuffle=False, random_state=0)[0], [[30, 90]]])


@pytest.fixture(scope="module")
def result():
    return cluster_table(X, n_clusters=4, scale=False)


@pytest.mark.parametrize(
    ("edit", "is_off_tree"),
    [
        (lambda result: result.rename({1: "Mine"}), False),
        (lambda result: result.merge(0, 3), True),
        (lambda result: result.split(3).split(3), True),
        (lambda result: result.merge(0, 1).merge(2, 3), False),
    ],
)
def test_each_level_is_what_a_recut_gives(result, edit, is_off_tree):
    levels = (edited := edit(result))._findings.levels
    assert (levels.is_off_tree, len(levels.views) >= 4) == (is_off_tree, True)
    for at, view in enumerate(levels.views):
        other = edited if at == levels.saved else edited.recut(len(view.descriptions))
        assert levels.numbers[at][levels.parts].tolist() == other.labels.tolist()
        facts = other.to_dict()
        assert view.verdict == facts["verdict"]
        said = [(each.cluster, each.size, each.stability, each.name == "Mine") for each in view.descriptions]
        assert said == [
            (c["cluster"], c["size"], c["stability"], c["name"] == "Mine") for c in facts["clusters"]
        ]
        sizes = np.zeros(other.labels.max() + 1)
        for box in boxes(levels):
            if 0 <= at - box.first < len(box.numbers):
                sizes[box.numbers[at - box.first]] += box.size
        assert sizes.tolist() == np.bincount(other.labels + 1)[1:].tolist()


def test_the_command_that_the_page_shows_saves_the_level(result, tmp_path, monkeypatch):
    result.save(tmp_path)
    monkeypatch.chdir(tmp_path)
    command = re.search(r'class="command">(.*?)<', (tmp_path / "report.html").read_text("utf-8"))[1]
    assert CliRunner().invoke(app, command.split()[1:]).exit_code == 0
    levels = result._findings.levels
    assert pl.read_csv("labels.csv")["cluster"].to_list() == levels.numbers[0][levels.parts].tolist()


def test_a_method_with_no_tree_has_one_level():
    html = cluster_table(X[:-1], method="kmeans", n_clusters=3)._report()
    assert (len(data_of(html)["views"]), 'id="tree"' in html) == (1, False)


@on_screens
def test_the_icicle_shows_what_splits_into_what(opened, birds, screen):
    page = opened(birds, screen, show_view(4))
    edges = "all => all.map(x => [x.offsetLeft, x.offsetWidth].map(at => 90 * at / x.parentNode.offsetWidth))"
    # The rows 50 | 40, then 30 | 20 of the 50, then 20 | 20 of the 40.
    expected = [[0, 50], [50, 40], [0, 30], [30, 20], [50, 20], [70, 20]]
    np.testing.assert_allclose(page.locator(".box").evaluate_all(edges), expected, atol=0.5)
    expect(page.locator(".box.current b")).to_have_text(["1", "2", "0", "3"])
    expect(shown(page, ".told")).to_contain_text("(40 rows) splits into")
    page.locator(".box.current").first.click()
    expect(page.locator("#selection")).to_contain_text("Cluster 1")
    page.locator(".box").nth(1).click(position={"x": 5, "y": 50})  # The level above, which has cluster 1 too.
    expect(shown(page, ".saving")).to_have_text("This is the saved answer.")
    expect(page.locator("#selection")).to_contain_text("Cluster 1")


@on_screens
def test_a_merge_across_the_tree_has_a_line_of_its_own(opened, result, screen):
    page = opened(result.merge(0, 3)._report(), screen)
    expect(shown(page, ".saving")).to_contain_text("none of the levels above")
    expect(page.locator(".box.current small")).to_have_text(
        ["(20 rows of it)", "(15 rows)", "(12 rows)", "(10 rows of it)"]
    )
    expect(cards(page).first).to_contain_text("30 rows")
    show_view(4)(page)
    expect(shown(page, ".saving")).to_contain_text("undoes any merges and splits")
