import os
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from formicary._columns.features import Decision
from formicary._columns.kinds.category import Category
from formicary._columns.kinds.number import Number
from formicary._core.labels import Placement
from formicary._explanation.clusters import Trait, describe_clusters, with_names
from formicary._explanation.outliers import OutlierExplanation
from formicary._explanation.profile import profile
from formicary._map.layout import lay_out
from formicary._report.levels import Recut, levels_of
from formicary._report.page import render_report
from formicary._report.views import Source, View

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 700}, "has_touch": True},
    "print": {"viewport": {"width": 700, "height": 1000}},  # A4 within its margins.
}


@pytest.fixture(scope="session")
def report_of():
    """Make the page for features and labels. The numbers among the features are the matrix.

    `cuts` are the labels of the tree's levels. `stability` and `names` are the saved answer's, and `changes`
    are to the Source. Outliers are put down to the feature `why`.
    """

    def make(
        features,
        labels,
        cuts=(),
        stability=None,
        title="birds.csv",
        verdict=None,
        notes=(),
        names=None,
        why=None,
        **changes,
    ):
        X = np.nan_to_num(np.column_stack([each.values for each in features if each.kind == "number"]))
        table = pl.DataFrame({each.name: each.values for each in features})
        decisions = [Decision(each.name, each.kind, True, "Standardised.") for each in features]
        source = Source(table, features, decisions, X, {each.name: 1 for each in features})
        source = replace(source, **changes)

        placement = Placement(labels, np.full(len(labels), 0.8), np.where(labels < 0, 0.9, 0.1))
        found = with_names(describe_clusters(features, labels, stability), names or {})
        saved = View(features, labels, found, profile(features, labels), verdict, labels.max() / 10)
        recuts = [Recut(each[each >= 0], verdict=verdict) for each in cuts]
        levels = levels_of(source, saved, recuts, cuts[-1] if cuts else None, truth=labels)
        odd, outliers = next(each for each in features if why in (None, each.name)), []
        for row in np.flatnonzero(labels < 0)[:300].tolist():
            reason = Trait(odd.name, "high", f"high, {odd.values[row]:g} against the rest", {})
            outliers.append(OutlierExplanation(row, 0.9, labels.max(), reason.text, (reason,)))
        return render_report(source, lay_out(X, labels), placement, levels, outliers, title, notes)

    return make


@pytest.fixture(scope="session")
def birds(report_of):
    """Clusters of 40, 30 and 20 rows, of which the first has two halves; then one outlier, row 91."""
    rng, sizes = np.random.default_rng(0), [20, 20, 30, 20, 1]
    mass = np.repeat([100, 120, 200, 300, 300], sizes) + rng.normal(size=91).round(2)
    wing = np.repeat([10, 10, 30, 50, 95], sizes) + np.r_[rng.normal(size=90).round(2), 0]
    island = Category("island", np.repeat([0, 0, 1, 1, 1], sizes), ("Biscoe", "Dream"))
    features = [Number("mass", mass), Number("wing", wing), island]
    ids, islands = [f"{row:04}" for row in range(1, 92)], np.array(island.categories)[island.values]
    keepers = [
        "Zoë's point" if row % 30 == 5 else "Male point" if row == 2 else "Male" if row % 2 else "Female"
        for row in range(91)
    ]
    table = pl.DataFrame({"ring": ids, "mass": mass, "wing": wing, "island": islands, "keeper": keepers})
    decisions = [Decision(name, "id", False, "It names the rows.") for name in ("ring", "keeper")]
    decisions += [Decision(each.name, each.kind, True, "Standardised.") for each in features]
    cuts = [np.repeat(each, sizes) for each in ([0, 0, 1, 1, -1], [0, 0, 1, 2, -1], [0, 3, 1, 2, -1])]
    source = {"table": table, "decisions": decisions, "weights": {"mass": 1, "wing": 1}}
    labels, notes = np.repeat([0, 0, 1, 2, -1], sizes), ["Cluster 2 is unsteady."]
    said = {
        "why": "wing",
        "verdict": "separate",
        "notes": notes,
        "names": {2: "The heaviest birds " * 9 + "of all"},
    }
    return report_of(features, labels, cuts, [0.9, 0.6, 0.3], **said, **source)


@pytest.fixture(scope="session")
def survey(report_of):
    """20 clusters, numbered with gaps, and 40 columns. Row 401 is flagged for the least telling one."""
    rng, labels = np.random.default_rng(0), np.r_[np.arange(400) % 20 * 2, -1]
    X = rng.normal(size=(37, 401)) + 6 * rng.normal(size=(37, 40))[:, labels]
    X[36] = np.r_[rng.normal(size=400), 500]
    question = "How much do you agree with the following, thinking of the last time that you came here? " * 2
    features = [Number(f"answer {at}", values.round(3)) for at, values in enumerate(X)]
    features += [Number(question + end, 9.0 * labels + rng.normal(size=401)) for end in ("Staff", "Price")]
    regions = tuple(f"Northumberland {side}" for side in ("North", "East", "South", "West"))
    return report_of([*features, Category("region", labels // 2 % 4, regions)], labels, why="answer 36")


@pytest.fixture(scope="package")
def tabs():
    """One browser, with an offline tab for each screen, and a list of what went wrong in them."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on the PATH.")
    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"]), []
        pages = {name: browser.new_page(offline=True, **screen) for name, screen in SCREENS.items()}
        for page in pages.values():
            page.set_default_timeout(10_000)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda sent: sent.url.endswith("/report.html") or faults.append(sent.url))
        yield pages, faults


@pytest.fixture
def opened(tabs, tmp_path):
    """Open a page from a file. A script error, a dialog or a request for more fails the test.

    The controls are hidden in print, so `after` is given the page to use them first.
    """
    pages, faults = tabs

    def open_page(html, screen="desktop", after=lambda page: None):
        path, page = tmp_path / "report.html", pages[screen]
        path.write_text(html, encoding="utf-8")
        page.emulate_media(media="screen")
        page.mouse.move(0, 0)
        page.goto(path.as_uri())
        after(page)
        page.emulate_media(media="print" if screen == "print" else "screen")
        return page

    faults.clear()
    yield open_page
    assert faults == []


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param
