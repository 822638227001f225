"""The report as a reader uses it, in headless Chromium: at a desk, on a phone and in print."""

import io

import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from playwright.sync_api import expect
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from formicary import cluster_table
from formicary._columns.kinds.number import Number
from formicary._map import layout
from formicary._report.page import notebook_html
from formicary.plot._style import PALETTE

from .reading import CUT_OFF, SPOT_OF_ROW, cards, downloaded, on_screens, show_view, shown

# Which of these shapes hold the row's dot.
SHAPES_UNDER_ROW = """(shapes, row) => {
  const data = JSON.parse(document.querySelector("#data").textContent), at = data.rows.indexOf(row);
  return shapes.map((shape) => shape.isPointInFill(new DOMPoint(data.x[at], data.y[at])));
}"""
OPENINGS = ["Hello,", "Sorry, but", "Today", "It seems that", "Again", "Help,"]
ENDINGS = ["now", "as I said", "this week", "once more", "so help me"]


def test_the_page_opens_with_the_verdict_and_explains_each_figure(opened, birds, screen):
    page = opened(birds, screen)
    expect(shown(page, ".verdict h2")).to_have_text("The groups are separate: there are gaps between them.")
    expect(shown(page, ".verdict")).to_be_in_viewport(ratio=1)
    expect(shown(page, ".facts dd")).to_contain_text(["91", "3", "1", "2 of 5", "0.200 ARI: 1 is a perfect"])
    expect(cards(page)).to_contain_text(["40 rows", "30 rows", "20 rows"])
    expect(cards(page)).to_contain_text(["0.90, steady", "0.60, fairly steady", "0.30: do not rely on it"])
    expect(shown(page, ".terms")).to_contain_text("how well a cluster comes back")
    expect(shown(page, "#outliers p")).to_contain_text("The score says how isolated a row is")
    expect(shown(page, "#outliers tbody tr")).to_contain_text(["wing high, 95 against"])
    expect(page.locator("#decisions .tag")).to_have_text(
        ["set aside"] * 2 + ["used"] * 2 + ["describes only"]
    )
    assert set(shown(page, ".badge").all_text_contents()) == {"0", "1", "2"}
    assert page.evaluate("document.documentElement.scrollWidth == innerWidth")


def test_the_profile_is_shaded_by_how_a_cluster_differs(opened, birds, screen):
    page = opened(birds, screen)
    cells = shown(page, "#profile tr").filter(has_text="Biscoe").last.locator("td")
    expect(cells).to_have_text(["44%", "100%", "0%", "0%"])
    colors = cells.evaluate_all("cells => cells.map((cell) => getComputedStyle(cell).backgroundColor)")
    warmth = [float(red) - float(blue) for _, red, _, blue in (each[:-1].split() for each in colors)]
    assert np.sign(warmth).tolist() == [0, 1, -1, -1]
    expect(page.locator("#charts .share")).to_contain_text(["44%", "56%", "100%", "100%", "100%"])


def test_slices_share_a_land_and_separate_groups_do_not(opened, report_of, screen):
    X = np.random.default_rng(0).normal(size=(2, 300)) + np.repeat([0, 0, 12], 100)
    labels = np.where(X[0] > 6, 2, X[0] > 0)
    page = opened(report_of(list(map(Number, "xy", X)), labels), screen)
    rows = [int(np.hypot(*(X.T - middle).T).argmin()) for middle in ([-0.7, 0], [0.7, 0], [12, 12])]
    grounds = [page.locator(".coast[data-cluster]").evaluate_all(SHAPES_UNDER_ROW, row) for row in rows]
    np.testing.assert_array_equal(grounds, np.eye(3))
    page.locator("#map").scroll_into_view_if_needed()
    spots = [page.evaluate(SPOT_OF_ROW, row) for row in rows]
    page.add_style_tag(content=".badge { display: none }")
    pixels = imread(io.BytesIO(page.screenshot()))[:, :, :3]

    def crosses_water(start, end):
        x, y = np.linspace(start, end, 50).astype(int).T
        return (pixels[y, x] == 1).all(axis=1).any()

    assert (crosses_water(*spots[:2]), crosses_water(*spots[1:])) == (False, True)
    np.testing.assert_allclose(pixels[int(spots[2][1]), int(spots[2][0])], to_rgb(PALETTE[2]), atol=0.25)


def test_everything_follows_the_view(opened, birds, screen):
    page = opened(birds, screen, show_view(2))
    expect(shown(page, ".verdict h2")).to_contain_text("At the level of 2 clusters, the groups are separate")
    expect(shown(page, ".command")).to_have_text("formicary edit . --clusters 2")
    expect(shown(page, ".facts dd")).to_contain_text(["91", "2 (3 saved)", "1", "2 of 5"])
    expect(shown(page, "#outliers p b")).to_have_text("The clusters named here are the saved ones.")
    expect(shown(page, ".notes")).to_have_count(0)
    assert set(shown(page, ".badge").all_text_contents()) == {"0", "1"}
    expect(cards(page)).to_contain_text(["50 rows", "40 rows"])
    expect(shown(page, "#profile .chip")).to_have_text(["0", "1"])
    expect(page.locator("#charts .panel").first.locator(".strip:not(.axis)")).to_have_count(3)
    expect(page.locator("#rows td").nth(1)).to_have_text("0")


@pytest.fixture(scope="module")
def cloud():
    X = np.random.default_rng(0).normal(size=(300, 3))
    result = cluster_table(pl.DataFrame(X).with_columns(side=X[:, 0] > 0), truth="side")
    return result._report(), adjusted_rand_score(X[:, 0] > 0, result.recut(3).labels)


def test_one_cluster_is_explained_and_segments_are_offered(opened, cloud, screen):
    page = opened(cloud[0], screen)
    expect(shown(page, ".verdict")).to_contain_text("There are no natural groups")
    expect(cards(page)).to_contain_text(["in this one cluster"])
    expect(cards(page)).not_to_contain_text(["stability"])
    page = opened(cloud[0], screen, show_view(3))
    expect(cards(page)).to_contain_text(["stability"] * 3)
    expect(shown(page, ".verdict")).to_contain_text("these segments are slices")
    expect(shown(page, ".ari dd")).to_contain_text(f"{cloud[1]:.3f}")


@pytest.fixture(scope="module")
def tickets():
    topics = ["my card was stolen", "the parcel is late", "I forgot the password"]
    texts = [f"{start} {topic} {end}" for topic in topics for start in OPENINGS for end in ENDINGS]
    return cluster_table(pl.DataFrame({"ticket": texts}), n_clusters=3)._report()


def test_a_topic_has_keywords_and_typical_texts(opened, tickets, screen):
    card = cards(opened(tickets, screen)).filter(has_text="parcel")
    assert {"parcel", "late"} <= set(card.locator(".keywords .tag").all_inner_texts())
    expect(card.locator("q").first).to_contain_text("the parcel is late")


def test_positions_are_shown_where_they_are(opened):
    places = make_blobs(90, centers=[[-18, 180], [-40, 170], [10, 200]], shuffle=False, random_state=0)[0]
    table = pl.DataFrame({"latitude": places[:, 0], "longitude": (places[:, 1] + 180) % 360 - 180})
    page = opened(cluster_table(table)._report())
    spots = np.array([page.evaluate(SPOT_OF_ROW, row) for row in range(0, 90, 9)])
    np.testing.assert_allclose(np.corrcoef(spots.T, places[::9].T)[[0, 1], [3, 2]], [1, -1], atol=1e-4)
    expect(page.locator(".degrees")).to_contain_text(["170°E", "180°", "170°W"])


def test_a_search_shows_every_match_on_the_map(opened, birds, screen):
    page = opened(birds, screen, lambda page: page.locator("#search").fill("point ZOE"))
    expect(page.locator("#found")).to_contain_text("3 rows match")
    expect(page.locator("#rows td .link")).to_have_text(["6", "36", "66"])
    data = page.evaluate("JSON.parse(document.querySelector('#data').textContent)")
    dots = "".join(f"M{data['x'][row]} {data['y'][row]}h0" for row in (5, 35, 65))
    expect(shown(page, "#matches")).to_have_attribute("d", dots)


def test_a_search_takes_phrases_and_row_numbers(opened, birds):
    page = opened(birds)
    for sought, rows in ('"point zoe"', []), ("row 12", ["12"]), ("0090", ["90"]), (".*", []):
        page.locator("#search").fill(sought)
        expect(page.locator("#rows td .link")).to_have_text(rows)


@on_screens
def test_a_clusters_rows_are_listed(opened, birds, screen):
    page = opened(birds, screen, show_view(4))
    cards(page).first.click()
    expect(page.locator("#rows h2")).to_contain_text("Rows of cluster 1")
    expect(page.locator("#rows tr", has_text="typical")).to_have_count(3)
    page.locator("#more-rows").click()
    assert sorted(map(int, page.locator("#rows td .link").all_inner_texts())) == list(range(41, 71))


def test_a_sample_is_called_one(opened, report_of, screen, monkeypatch):
    monkeypatch.setattr(layout, "MAX_ROWS", 50)
    html = report_of([Number("x", np.arange(200.0))], np.arange(200) // 100)
    page = opened(html, screen, lambda page: page.locator("#search").fill("1"))
    for part in "#held", "#found":
        expect(shown(page, part)).to_contain_text("of the 200 rows. Everything is in labels.csv.")


def test_print_loses_no_column_of_the_rows_and_says_what_it_leaves_out(opened, survey):
    page = opened(survey, "print", lambda page: cards(page).first.click())
    assert shown(page, ":is(#rows, #profile) :is(td, th)").evaluate_all(CUT_OFF) == 0
    names = (
        page.locator("#rows tbody tr").first.locator("td").evaluate_all("all => all.map(x => x.dataset.name)")
    )
    assert set(cards(page).first.locator(".trait b").all_inner_texts()) <= set(names)
    expect(shown(page, "#profile .chip")).to_have_count(20)
    expect(shown(page, "#charts-said")).to_have_text("Showing 12 of 40 columns. Showing 16 of 20 clusters.")
    expect(shown(page, "#held")).to_contain_text("the download has 40")


def test_long_names_and_categories_can_be_told_apart(opened, survey, screen):
    page = opened(survey, screen, lambda page: page.locator("#find").fill("HOW MUCH"))
    for part in "#charts h3", "#decisions .name":
        names = shown(page, part).filter(has_text="How much")
        assert sorted(name[-5:] for name in names.all_inner_texts()) == ["Price", "Staff"]
        assert names.evaluate_all(CUT_OFF) == 0
    page = opened(survey, screen, lambda page: page.locator("#find").fill("region"))
    expect(shown(page, ".lettered")).to_contain_text([f"Northumberland {side}" for side in ("North", "East")])
    assert shown(page, "#charts :is(.lettered, .axis span)").evaluate_all(CUT_OFF) == 0


def test_every_column_and_cluster_can_be_charted(opened, survey, screen):
    page = opened(survey, screen, lambda page: [page.click(each) for each in ("#all-clusters", "#more")])
    expect(page.locator("#charts h3")).to_have_count(40)
    expect(page.locator("#charts .panel").first.locator(".strip:not(.axis)")).to_have_count(21)


@on_screens
def test_zoom_holds_a_located_outlier_whose_pop_up_has_its_reason(opened, survey, screen):
    page = opened(survey, screen)
    page.locator("#outliers td .link").click()
    for _ in range(3):
        page.get_by_label("Zoom in").click()
    (x, y), frame = page.evaluate(SPOT_OF_ROW, 400), page.locator("#map").bounding_box()
    assert 0 < x - frame["x"] < frame["width"]
    assert 0 < y - frame["y"] < frame["height"]
    expect(page.locator("#tip h3")).to_have_text("Row 401 · outlier")
    expect(page.locator("#tip")).to_be_in_viewport(ratio=1)
    expect(page.locator("#tip dl .flagged")).to_have_text(["answer 36", "500"])
    for _ in range(12):
        page.locator("#map").press(
            "Shift+ArrowLeft" if x > frame["x"] + frame["width"] / 2 - 1 else "Shift+ArrowRight"
        )
    expect(page.locator("#tip")).to_be_hidden()


def test_pointing_at_a_row_shows_it_and_a_click_selects_its_cluster(opened, birds):
    page = opened(birds)
    page.mouse.move(*page.evaluate(SPOT_OF_ROW, 90))
    expect(page.locator("#tip dd")).to_contain_text(["0091", "95", "Dream"])
    page.mouse.move(0, 0)
    expect(page.locator("#tip")).to_be_hidden()
    page.mouse.click(*page.evaluate(SPOT_OF_ROW, 50))
    expect(page.locator(".cluster[aria-pressed=true]")).to_contain_text("30 rows")
    expect(shown(page, ".badge:not(.faded)")).to_have_text(["1"])
    page.keyboard.press("Escape")
    expect(shown(page, ":is(.faded, #tip, #selection)")).to_have_count(0)


def test_the_keyboard_reads_dots_zooms_pans_and_selects(opened, birds):
    page = opened(birds)
    page.locator("#map").press("ArrowLeft")
    expect(page.locator("#keys")).to_be_visible()
    for _ in range(12):
        page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("#tip h3")).to_contain_text("cluster 0")
    expect(page.locator("#rows h2")).to_contain_text("cluster 0")
    page.keyboard.press("+")
    before = page.evaluate(SPOT_OF_ROW, 0)
    page.keyboard.press("Shift+ArrowRight")
    assert page.evaluate(SPOT_OF_ROW, 0)[0] < before[0] - 20


def test_zooming_spreads_the_rows_and_dragging_moves_them(opened, birds):
    page = opened(birds)

    def spots():
        return np.array([page.evaluate(SPOT_OF_ROW, row) for row in (0, 80)])

    whole = spots()
    page.get_by_label("Zoom in").click()
    zoomed = spots()
    np.testing.assert_allclose(np.diff(zoomed, axis=0), 2 * np.diff(whole, axis=0), atol=1)
    x, y = (page.locator("#map").bounding_box()[side] + 100 for side in "xy")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y, steps=2)
    page.mouse.up()
    np.testing.assert_allclose(spots() - zoomed, [[40, 0]] * 2, atol=1)
    expect(page.locator(".faded")).to_have_count(0)


def test_on_a_phone_buttons_fit_a_finger_and_a_selection_opens_in_sight(opened, birds):
    page = opened(birds, "phone")
    page.locator("#map").scroll_into_view_if_needed()
    page.touchscreen.tap(*page.evaluate(SPOT_OF_ROW, 50))
    expect(page.locator("#tip h3")).to_contain_text("cluster 1")
    expect(page.locator("#selection", has_text="Cluster 1")).to_be_in_viewport(ratio=1)
    cards(page).first.tap()
    expect(page.locator("#rows h2", has_text="cluster 0")).to_be_in_viewport(ratio=1)
    sides = shown(page, ":is(button, input)").evaluate_all(
        "all => all.flatMap(x => [x.offsetWidth, x.offsetHeight])"
    )
    assert min(sides) >= 44


def test_a_table_with_no_cluster_still_has_a_page(opened, report_of):
    page = opened(report_of([Number("x", np.arange(5.0))], np.full(5, -1)))
    expect(page.locator("#clusters")).to_contain_text("No cluster was found.")
    page.locator("#outliers td .link").last.click()
    expect(page.locator("#tip h3")).to_have_text("Row 5 · outlier")


def test_two_reports_in_a_notebook_leave_each_other_and_the_notebook_alone(opened, birds):
    page = opened(f"<meta charset=utf-8><h1>Notebook</h1>{notebook_html(birds) * 2}")
    first, second = (page.frame_locator("iframe").nth(at) for at in (0, 1))
    cards(first).last.click()
    assert len(downloaded(page, first)[1]) == 21
    expect(second.locator("#rows h2")).to_have_text("Rows")
    expect(page.locator("h1")).to_have_css("font-size", "32px")


def test_the_number_of_a_one_row_cluster_is_legible(opened, report_of):
    X, labels = make_blobs([1000, *[60] * 12, 1], random_state=0)
    page = opened(report_of(list(map(Number, "xy", X.T)), labels))
    assert page.locator(".badge rect").last.bounding_box()["height"] > 14
