"""The report is the file that gets passed on."""

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from formicary import cluster_table
from formicary._report.privacy import MASK, masked, masked_cells

from .reading import data_of, downloaded, on_screens, shown

pytestmark = pytest.mark.filterwarnings("ignore:Cluster 2 is suspicious")
ROWS = range(120)
SURNAMES = [f"Q{a}{b}{c}son" for a in "aeiou" for b in "bdfgk" for c in "aeiou"]
CONTACTS = {
    "login": [f"u{row}x@example.org" for row in ROWS],
    "agent": [f"agent{row % 3}@example.org" for row in ROWS],  # It recurs, and so is a category.
    "reach": [f"+44 20 7946 {row:04}" for row in ROWS],
    "other": [f"+4477009{row % 40 * 7:05}" for row in ROWS],
    "Mobile": [7_700_900_000 + row * row for row in ROWS],
    "where": [f"{row + 1} {SURNAMES[row]} Road" for row in ROWS],
    "holder": [f"Ann {SURNAMES[row]}" for row in ROWS],
    "lastName": SURNAMES[:120],
}


@pytest.fixture(scope="module")
def customers():
    """Clusters of 60, 56 and 4 rows."""
    spend = np.random.default_rng(0).normal(np.repeat([0, 50, 200], [60, 56, 4])).round(2)
    cells = {"id": [f"C{row}" for row in ROWS], "spend": spend, "PhoneService": ["Yes", "No"] * 60}
    cells["diagnosis"] = [
        "a rare condition" if row % 30 == 17 else "asthma" if row % 2 else "well" for row in ROWS
    ]
    cells["salary"] = [31_000 + 7 * row for row in range(116)] + [98_765] * 4
    cells["remark"] = ["ring 202-555-0143" if row % 2 else "no remark" for row in ROWS]
    options = {"ignore": ["diagnosis", "salary"], "weights": {"spend": 50}, "n_clusters": 3}
    return cluster_table(pl.DataFrame(cells | CONTACTS), method="kmeans", **options)._report()


@on_screens
def test_the_page_holds_no_contact_and_no_ignored_cell_and_says_so(opened, customers, screen):
    page = opened(customers, screen)
    secrets = [str(cell) for cells in CONTACTS.values() for cell in cells]
    secrets += ["example.org", "555-0143", "a rare condition", "98765", "98,765", "31007"]
    assert [each for each in secrets if each in customers] == []
    assert downloaded(page)[1][0][:5] == ["row", "id", "spend", "PhoneService", "remark"]
    assert len(data_of(customers)["columns"]) == 4
    asthma = shown(page, "#profile tr").filter(has_text="asthma").locator("td")
    assert sorted(asthma.all_inner_texts()) == ["46%", "47%", "47%", "\N{EN DASH}"]
    page.get_by_text("see what it contains").click()
    expect(page.locator("#contents")).to_be_in_viewport()
    said = ["cells in id, spend, PhoneService, remark.", ", ".join(CONTACTS), "ignored diagnosis, salary"]
    expect(page.locator("#contents li")).to_contain_text(said)


def test_details_are_masked_within_a_text_and_figures_are_not():
    details = ["zoë.o'neil+x@mail.example.co.uk", "+1 (202) 555-0143", "+4915112345678", "202.555.0143"]
    details += ["020 7946 0018", "06 39 98 12 34", "192.0.2.17", "221B Baker Street", "Musterstraße 12"]
    figures = ["2024-01-05 10:30:00", "01/02/2024 09:30", "0.0123456789", "1,234,567.89", "0000012345"]
    figures += ["100 to 200 against 1500", "-0.05 0.0412345678", "@home", "v1.2.3", "05-01-2024 10:30"]
    texts = [f"See {each}, please" for each in details + figures]
    expected = [f"See {each}, please" for each in [MASK] * len(details) + figures]
    assert masked(texts) == masked_cells(pl.Series(texts)).to_list() == expected


def test_a_contact_column_that_makes_the_clusters_gives_no_name_or_rule():
    table = {"Street": [SURNAMES[row % 15] for row in ROWS], "x": [float(row % 7) for row in ROWS]}
    result = cluster_table(table, method="kmeans", n_clusters=15, weights={"Street": 50})
    assert SURNAMES[0] in str(result.to_dict()["clusters"])
    html = result._report()
    assert [each for each in SURNAMES if each in html] == []
