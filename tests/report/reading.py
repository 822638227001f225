"""Ways to read and use the page that the tests share."""

import csv
import io
import json
import re

import pytest

SPOT_OF_ROW = """row => {
  const data = JSON.parse(document.querySelector("#data").textContent), at = data.rows.indexOf(row);
  const toScreen = document.querySelector("#map").getScreenCTM();
  const spot = new DOMPoint(data.x[at], data.y[at]).matrixTransform(toScreen);
  return [spot.x, spot.y];
}"""
CUT_OFF = """nodes => nodes.filter((node) =>
  node.getBoundingClientRect().right > innerWidth || node.scrollWidth > node.clientWidth + 1).length"""
on_screens = pytest.mark.parametrize("screen", ["desktop", "phone"])


def data_of(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html, re.DOTALL)[1])


def shown(page, selector):
    return page.locator(f"{selector}:visible")


def cards(page):
    return shown(page, ".cluster")


def show_view(count):
    level = f'#levels button:has(b:text-is("{count}"))'
    return lambda page: page.locator(level).first.click(position={"x": 20, "y": 15})


def downloaded(page, frame=None):
    with page.expect_download() as waiting:
        (frame or page).locator("#download").click()
    text = waiting.value.path().read_bytes().decode("utf-8-sig")
    return waiting.value.suggested_filename, list(csv.reader(io.StringIO(text, newline="")))
