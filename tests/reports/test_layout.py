"""Reports in Chromium: on a phone's screen, and printed on A4."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from dashboard_browser import find_chromium
from playwright.sync_api import sync_playwright
from report_pages import Page

from ecosim.analysis.report import Opening, Section
from ecosim.analysis.report.page import render

PHONE, A4_TEXT = 390, 672  # pixels; the second is 178 mm
LEAST_TYPE = 9  # pixels
CUT_OFF = """width => [...document.body.querySelectorAll('*')].filter(x => {
    const box = x.getBoundingClientRect();
    return box.left < 0 || box.right > width + 0.5 || x.scrollWidth > x.clientWidth + 1;
}).map(x => x.outerHTML.slice(0, 80))"""
OVERPRINTED = """() => {
    const texts = [...document.querySelectorAll('text')];
    const boxes = texts.map(x => x.getBoundingClientRect());
    const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
    return boxes.flatMap((a, i) => boxes.slice(0, i).flatMap((b, j) =>
        shared(a, b, 'left', 'right') > 3 && shared(a, b, 'top', 'bottom') > 5
            ? [[texts[i].textContent, texts[j].textContent]] : []));
}"""
COLUMNS = [f"Quantity{k}" for k in range(14)]


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        if not (chromium := find_chromium(playwright)):
            pytest.skip("no Chromium is installed")
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    rows = [
        {"Name": "W" * 70, **dict.fromkeys(COLUMNS, f"1,234.{k} (1,200 to 1,300)")} for k in (5, 6)
    ]
    section = Section("Wide", tables=[pd.DataFrame(rows)], listings={"A": "x" * 300})
    path = tmp_path_factory.mktemp("wide") / "report.html"
    path.write_text(render([Opening("Title", question="?"), section]), encoding="utf-8")
    return path


@pytest.fixture
def pages(drought, grid, wide):
    return [drought.path / "report.html", grid.path / "report.html", wide]


@pytest.mark.parametrize(
    ("media", "width"), [("screen", PHONE), ("screen", 820), ("print", A4_TEXT)]
)
def test_nothing_is_cut_off_or_needs_scrolling_sideways(media, width, pages, tab):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(media=media)
    for path in pages:
        tab.goto(path.as_uri())
        assert tab.evaluate(CUT_OFF, width) == []


def test_the_words_in_figures_can_be_read_on_a_phone(pages, tab):
    tab.set_viewport_size({"width": PHONE, "height": 800})
    tab.emulate_media(media="screen")
    for path in pages[:2]:
        tab.goto(path.as_uri())
        shown = tab.evaluate("[...document.images].map(x => x.naturalWidth && x.width)")
        for svg, pixels in zip(Page(path).drawings, shown, strict=True):
            scale = pixels / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
            sizes = re.findall(r"font(?:-size)?: (?:\w+ )?([\d.]+)px", svg)
            assert scale * min(map(float, sizes)) >= LEAST_TYPE
            tab.set_content(svg)
            assert tab.evaluate(OVERPRINTED) == []
            tab.goto("about:blank")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="it needs Poppler to read a PDF")
def test_a_wide_table_prints_whole_on_a4(wide, tab, tmp_path):
    tab.goto(wide.as_uri())
    tab.emulate_media(media="print")
    tab.pdf(path=tmp_path / "page.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True)
    assert set(COLUMNS) <= set(text.split())
    assert text.count("1,234.6") == text.count("1,300)") / 2 == len(COLUMNS)
    assert text.count("x") == 300
