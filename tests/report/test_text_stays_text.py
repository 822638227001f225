import csv
import io

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from formicary._columns.features import Decision
from formicary._columns.kinds.category import Category
from formicary._columns.kinds.number import Number
from formicary._report.page import notebook_html

MARKUP = [
    "</script><img src=x onerror=alert(1)>",
    "'\"><img src=x> <!-- &amp; {{ 7*7 }}",
    r"^$\frac{a}$ ${b} \u003c$",
]


@pytest.mark.parametrize(("text", "in_notebook"), [*((text, False) for text in MARKUP), (MARKUP[1], True)])
def test_markup_is_shown_as_it_was_written(opened, report_of, text, in_notebook):
    labels = np.repeat([0, 1, -1], [20, 20, 1])
    x, codes = np.r_[0:20, 100:120, 60.0], np.repeat([0, 1, 2], [20, 20, 1])
    features = [Number("x", x), Category(text, codes, (text, "b", "c"))]
    table, decisions = pl.DataFrame({"x": x, text: [text] * 41}), [Decision(text, text, True, text)]
    cuts, names = [labels, np.where(x < 10, 2, labels)], {0: text}
    html = report_of(
        features,
        labels,
        cuts,
        names=names,
        why=text,
        table=table,
        decisions=decisions,
        title=text,
        notes=[text],
    )
    page = opened(f"<meta charset=utf-8>{notebook_html(html)}" if in_notebook else html)
    page = page.frame_locator("iframe") if in_notebook else page
    page.locator("#search").fill(text[2:9])
    page.locator(".cluster").first.click()
    page.locator("#rows td .link").first.click()
    parts = "#tip dl, h1, .notes, #tree, #lists, #profile, #charts, #rows, #outliers, #decisions, #contents"
    for part in parts.split(", "):
        expect(page.locator(part)).to_contain_text(text)
    expect(page.locator("#found")).to_contain_text(text[2:9].strip())
    expect(page.locator("img")).to_have_count(0)


def test_a_download_has_whole_cells_and_none_that_a_spreadsheet_would_run(opened, report_of):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    plain = ["-5.25", "007", 'a "b", c', "two\nlines", "a;=1", "\u4f01\u9e45", "long " * 200, ""]
    x = np.arange(14) / 7 - 1
    table = pl.DataFrame({"x": x, "=note": formulas + plain, "cluster": ["old"] * 14})
    page = opened(report_of([Number("x", x)], np.zeros(14, int), table=table))
    with page.expect_download() as waiting:
        page.locator("#download").click()
    text = waiting.value.path().read_bytes().decode("utf-8-sig")
    header, *lines = csv.reader(io.StringIO(text, newline=""))
    assert header == ["row", "x", "'=note", "cluster", "cluster_2", "confidence", "outlier_score"]
    assert [line[2] for line in lines] == [f"'{each}" for each in formulas] + plain
    assert [float(line[1]) for line in lines] == x.tolist()
    assert '"a;=1"' in text  # Some spreadsheets split at semicolons.
