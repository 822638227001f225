"""What a reader relies on, step by step, in Chromium at a desk and on a phone."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from sklearn.datasets import make_blobs

from formicary import cluster_table
from formicary._columns.kinds.number import Number

from .reading import CUT_OFF, SPOT_OF_ROW, cards, data_of, downloaded, on_screens, show_view, shown

pytestmark = on_screens
IS_ON_TOP = """node => {
  const { x, y, width, height } = node.getBoundingClientRect();
  return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def listed(page):
    return page.locator("#rows td .link")


@pytest.fixture(scope="module")
def places():
    """Forty rows each in the Sahara, the Amazon and the open Pacific, astride the date line."""
    centers = [[22, 10], [-5, -62], [20, 180]]
    spots = make_blobs(120, centers=centers, cluster_std=0.8, shuffle=False, random_state=0)[0]
    table = pl.DataFrame({"latitude": spots[:, 0], "longitude": (spots[:, 1] + 180) % 360 - 180})
    return cluster_table(table, method="kmeans", n_clusters=3)._report()


@pytest.fixture(scope="module")
def crowd(report_of):
    """Two slices of one cloud that is called separate, with columns of whole numbers."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 1500))
    cells = {"x": x, "y": y, "tag": np.where(np.arange(1500) == np.hypot(x + 0.5, y).argmin(), "sought", "")}
    features = [Number("x", x), Number("y", y)]
    return report_of(features, (x > 0).astype(int), verdict="separate", table=pl.DataFrame(cells))


def test_the_top_has_one_message_which_counts_the_unsteady_clusters(opened, birds, screen):
    verdict = shown(opened(birds, screen), ".verdict")
    expect(verdict).to_contain_text("1 of the 3 clusters, with 22% of the rows, is unsteady")
    expect(verdict).not_to_contain_text("Use the labels as they are")


def test_places_lie_over_coastlines(opened, places, screen):
    page, data = opened(places, screen), data_of(places)
    spots = list(zip(data["x"], data["y"], strict=True))
    on_land = "(land, spots) => spots.map(([x, y]) => land.isPointInFill(new DOMPoint(x, y)))"
    assert shown(page, "#continents").evaluate(on_land, spots) == [True] * 80 + [False] * 40
    expect(page.locator("#map-panel")).to_contain_text("Coastlines: Natural Earth")


def test_clusters_merge_in_a_coarser_level_and_no_row_moves(opened, birds, screen):
    page, found = opened(birds, screen), []
    for count in 4, 3, 2:
        show_view(count)(page)
        dots = shown(page, "#map [data-view] .dots").evaluate_all("all => all.map(x => x.getAttribute('d'))")
        found.append([set(each.split("M")[1:]) for each in dots])
        assert (len(dots), sum(each.count("M") for each in dots)) == (count, 90)
    for finer, coarser in pairwise(found):
        assert all(any(cluster <= whole for whole in coarser) for cluster in finer)


def test_the_map_says_why_it_differs_from_the_verdict(opened, birds, crowd, report_of, screen):
    expect(shown(opened(crowd, screen), ".remark")).to_contain_text("Some clusters seem to touch")
    expect(shown(opened(birds, screen), ".remark")).to_have_count(0)
    X, labels = make_blobs(60, centers=[[0, 0], [30, 0]], random_state=0)
    labels[0] = 1 - labels[0]
    apart = report_of(list(map(Number, "xy", X.T)), labels, verdict="overlapping")
    expect(shown(opened(apart, screen), ".remark")).to_contain_text("a few rows lie among another's")


def test_the_selections_bar_stays_in_reach_over_the_profile(opened, birds, screen):
    page = opened(birds, screen, lambda page: cards(page).first.click())
    shown(page, "#profile thead").evaluate("head => head.scrollIntoView({ block: 'end' })")
    head, bar = (shown(page, each).bounding_box() for each in ("#profile thead", "#clear"))
    assert head["y"] < bar["y"] + bar["height"] / 2 < head["y"] + head["height"]
    assert all(button.evaluate(IS_ON_TOP) for button in page.locator("#selection button").all())


def test_a_search_puts_whole_values_first(opened, birds, screen):
    page = opened(birds, screen, lambda page: page.locator("#search").fill("Male"))
    expect(page.locator("#found b")).to_have_text("43 rows match “Male”.")
    page.locator("#more-rows").click()
    keepers = page.locator("#rows td:last-child")
    expect(keepers).to_have_text(["Male"] * 42 + ["Male point"])
    page.get_by_text("Match parts of words too").click()
    page.locator("#more-rows").click()
    expect(keepers).to_have_text(["Male"] * 42 + ["Male point"] + ["Female"] * 45)


def test_a_search_in_a_cluster_has_one_count_and_survives_going_back(opened, birds, screen, tmp_path):
    page = opened(birds, screen, lambda page: cards(page).first.click())
    page.locator("#search").fill("zoe")
    expect(page.locator("#found b")).to_have_text("2 rows in cluster 0 match “zoe”.")
    expect(page.locator("#rows-said")).to_have_text("Showing 2 of 2 rows.")
    assert page.locator("#matches").get_attribute("d").count("M") == 2
    (elsewhere := tmp_path / "other" / "report.html").parent.mkdir()
    elsewhere.write_text("<p>Elsewhere")
    page.goto(elsewhere.as_uri())
    page.go_back()
    is_kept = page.locator("#search").input_value() == "zoe"
    expect(shown(page, "#found")).to_have_count(int(is_kept))
    expect(page.locator("#rows h2", has_text="that match")).to_have_count(int(is_kept))


def test_a_search_takes_curly_quotes_and_a_bare_row_number(opened, birds, screen):
    page = opened(birds, screen)
    assert "row 17" in page.locator("#search").get_attribute("placeholder")
    curly = "“Zoë\N{RIGHT SINGLE QUOTATION MARK}s point”"
    for sought, rows in (curly, ["6", "36", "66"]), ("17", ["17"]), ("Row 17", ["17"]), ("#17", ["17"]):
        page.locator("#search").fill(sought)
        expect(listed(page)).to_have_text(rows)


def test_a_click_on_a_marked_dot_in_a_crowd_gives_that_row(opened, crowd, screen):
    data = data_of(crowd)
    row = data["columns"][2]["cells"].index("sought")
    page = opened(crowd, screen, lambda page: page.locator("#search").fill("sought"))
    page.locator("#map").scroll_into_view_if_needed()
    apart = np.hypot(np.subtract(data["x"], data["x"][row]), np.subtract(data["y"], data["y"][row]))
    marked, neighbor = (np.array(page.evaluate(SPOT_OF_ROW, int(at))) for at in np.argsort(apart)[:2])
    assert np.hypot(*(marked - neighbor)) < 5  # The mark covers it.
    (page.touchscreen.tap if screen == "phone" else page.mouse.click)(*neighbor)
    expect(page.locator("#tip h3")).to_contain_text(f"Row {row + 1:,} ")


def test_zooming_keeps_a_cluster_selected_and_in_sight(opened, birds, screen):
    page = opened(birds, screen, lambda page: cards(page).last.click())
    page.locator("#map").dblclick(position={"x": 4, "y": 4})
    page.get_by_label("Zoom out").click()
    for _ in range(5):
        page.get_by_label("Zoom in").click()
    expect(page.locator(".cluster[aria-pressed=true] .chip")).to_have_text("2")
    x, y, width, height = map(float, page.locator("#map").get_attribute("viewBox").split())
    data = data_of(birds)
    assert any(x < data["x"][row] < x + width and y < data["y"][row] < y + height for row in range(70, 90))


def test_a_download_has_the_row_numbers_and_names_its_level(opened, birds, screen):
    page = opened(birds, screen, show_view(4))
    cards(page).filter(has=page.locator(".chip", has_text="3")).click()
    name, (header, *lines) = downloaded(page)
    assert name == "birds-level-4-cluster-3.csv"
    assert [*header[:2], *header[-2:]] == ["row", "ring", "cluster", "outlier_score"]
    assert [[*line[:2], line[-2]] for line in lines] == [
        [f"{row}", f"{row:04}", "3"] for row in range(21, 41)
    ]


def test_focus_follows_a_panel_that_opens_and_returns(opened, birds, screen):
    page = opened(birds, screen)
    cards(page).nth(1).press("Enter")
    expect(page.locator("#rows h2")).to_be_focused()
    expect(page.locator("#rows h2")).to_be_in_viewport()
    listed(page).first.press("Enter")
    expect(page.locator("#map")).to_be_focused()
    for opener in listed(page).first, cards(page).nth(1):
        page.keyboard.press("Escape")
        expect(opener).to_be_focused()
        expect(opener).to_be_in_viewport()
    page.locator("#more-rows").press("Enter")
    expect(listed(page).nth(5)).to_be_focused()


@pytest.fixture(scope="module")
def counts(report_of):
    turn = np.arange(330.0)
    cells = {"ones": turn % 10, "tens": turn % 11 * 10, "filled": np.where(turn < 5, 2.43, turn % 5)}
    return report_of([Number(*each) for each in cells.items()], np.zeros(330, int))


def test_a_histogram_of_whole_numbers_has_no_false_gaps(opened, counts, screen):
    page = opened(counts, screen)
    for name, n_values in ("ones", 10), ("tens", 11), ("filled", 5):
        bars = page.locator("#charts .panel", has_text=name).locator("path").first.get_attribute("d")
        assert (bars.count("M"), bars.count("v0h")) == (n_values, 0)


def test_a_box_that_scrolls_says_that_there_is_more(opened, survey, screen):
    page = opened(survey, screen)
    for part, side in (
        ("#clusters", "below"),
        ("#rows", "right"),
        ("#profile", "right"),
        ("#decisions", "below"),
    ):
        expect(page.locator(f"{part} .further.{side}")).to_be_visible()
        page.locator(f"{part} .frame > div").evaluate("box => box.scrollTo(1e6, 1e6)")
        expect(shown(page, f"{part} .further")).to_have_count(0)


def test_terms_are_explained_where_they_stand(opened, birds, screen):
    page = opened(birds, screen, lambda page: listed(page).first.click())
    meanings = {
        "stability": "how well a cluster comes back",
        "unsteady": "another sample",
        "score": "far from all others",
        "confidence 0": "the chance that it keeps its cluster",
        "ari:": "what chance gives",
        "median": "middle value",
        "precision": "of the rows that meet it",
        "recall": "of this cluster meets it",
    }
    texts = [each.lower() for each in shown(page, ":is(header, section, #tip)").all_inner_texts()]
    assert not any("silhouette" in text for text in texts)
    for term, meaning in meanings.items():
        where = [text for text in texts if term in text]
        assert where, term
        assert all(meaning in text for text in where), term


def test_a_long_name_is_never_cut_short(opened, birds, screen):
    page, name = (
        opened(birds, screen, lambda page: cards(page).last.click()),
        "The heaviest birds " * 9 + "of all",
    )
    for part in ".title", "#selection span", "#rows h2", "#profile thead b", ".told b":
        found = shown(page, part).filter(has_text=name)
        assert found.evaluate_all("all => all.map(x => x.scrollWidth <= x.clientWidth)") == [True], part
    spills = "all => all.filter(x => x.firstChild.offsetHeight > x.clientHeight).length"
    assert (page.locator(".box").evaluate_all(spills), shown(page, ".box p").evaluate_all(CUT_OFF)) == (0, 0)
