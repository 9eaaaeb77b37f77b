"""The page in Chromium."""

import csv
import io
import os

import numpy as np
import openpyxl
import psutil
import pypdf
import pytest
from PIL import Image
from playwright.sync_api import expect

from forecast import Settings
from tests.support import driver
from tests.support.data import make_monthly_csv
from tests.support.driver import CHART, download_file, open_page, open_tab, select_option, upload_file, wait_until_idle

# The share of a PNG's pixels that are in the chart's blue is at least this.
MIN_BLUE_FRACTION = 0.001


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driver.run_dashboard(tmp_path_factory.mktemp("server")) as process:
        yield process


def test_first_screen_needs_no_scrolling_and_no_other_site(browser, server):
    page = open_page(browser, server.url)
    wait_until_idle(page)
    box = page.get_by_test_id("stVegaLiteChart").bounding_box()
    assert box["y"] + box["height"] <= 900
    requested_urls = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert [url for url in requested_urls if not url.startswith(server.url)] == []
    connections = psutil.Process(server.pid).net_connections()
    assert [connection.laddr.ip for connection in connections if connection.status == "LISTEN"] == ["127.0.0.1"]


@pytest.mark.parametrize("time_zone", ["America/Los_Angeles", "Pacific/Auckland"])
def test_chart_shows_the_same_months_in_every_time_zone(browser, server, time_zone):
    page = open_page(browser, server.url, timezone_id=time_zone)
    upload_file(page, make_monthly_csv([5, 6, 8], "Rev. [EUR]", 2024), "Q3.SALES.CSV")
    expect(page.get_by_text("Rev. [EUR] is forecast at €")).to_be_visible()
    chart = page.get_by_test_id("stVegaLiteChart")
    expect(chart.locator(".role-axis-label text").first).to_have_text("Jan 2024")
    expect(page.locator(CHART)).to_have_count(3)
    point = chart.locator(".role-mark.mark-symbol path").first.bounding_box()
    page.mouse.move(point["x"] + 4, point["y"] + 4, steps=3)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("Jan 2024")
    expect(page.locator(".sheet td").first).to_have_text("Apr 2024")


@pytest.mark.parametrize(
    "name", ["![x](x.png)", "=1+1", "<b>x</b> *y* $a$", ":red[a] :smile: www.example.com a@b.co http://c.de -> --"]
)
def test_series_name_is_rendered_as_text(browser, server, name):
    page = open_page(browser, server.url)
    upload_file(page, make_monthly_csv(["$80", "$95", "$99"], name))
    headline = page.locator(".st-key-answer p")
    expect(headline).to_contain_text("$1,")
    assert headline.inner_text().replace("\u2060", "").startswith(f"{name} is forecast at $")
    assert headline.locator("*").count() == 0


def test_tabs_fit_a_phone_in_dark_mode(browser, server):
    page = open_page(browser, server.url, width=390, color_scheme="dark")
    for tab in ("Trend", "Holdout", "Plan", "Data", "Forecast"):
        open_tab(page, tab)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 390
    assert page.locator(CHART).first.bounding_box()["width"] > 100


def test_visitors_do_not_see_each_others_file(browser, server):
    pages = {name: open_page(browser, server.url) for name in ("Apples", "Pears")}
    for name, page in pages.items():
        upload_file(page, make_monthly_csv([10, 20, 30], name), "sales.csv")
        expect(page.get_by_text(f"{name} is forecast")).to_be_visible()
    for name, page in pages.items():
        open_tab(page, "Data")
        assert [other for other in pages if other in page.inner_text("body")] == [name]


def test_downloads_contain_the_figures_on_screen(browser, server):
    page = open_page(browser, server.url)
    upload_file(page, make_monthly_csv([1100, 1200, 1300, 1400], "Takings"))
    select_option(page, "Method", "Straight line")
    expect(page.locator(".sheet").first).to_contain_text("1,500")
    expected = list(range(1500, 2700, 100))

    _, *rows = csv.reader(io.StringIO(download_file(page, "(CSV)").decode("utf-8-sig")))
    assert rows[0][0] == "2022-05"
    assert [float(row[1]) for row in rows] == pytest.approx(expected)

    driver.open_download_menu(page)
    pdf = pypdf.PdfReader(io.BytesIO(download_file(page, "PDF")))
    for text in ("".join(sheet.extract_text() for sheet in pdf.pages), download_file(page, "HTML").decode()):
        assert "Takings" in text
        assert [value for value in expected if f"{value:,}" not in text] == []

    workbook = openpyxl.load_workbook(io.BytesIO(download_file(page, "Excel")), data_only=True)
    cells = {round(cell) for row in workbook["Forecast"].values for cell in row if isinstance(cell, int | float)}
    assert cells >= set(expected)

    pixels = np.asarray(Image.open(io.BytesIO(download_file(page, "PNG"))).convert("RGB"), dtype=int)
    assert pixels.shape[1] >= 800
    assert np.mean(pixels[..., 2] > pixels[..., 0] + 80) > MIN_BLUE_FRACTION

    settings = Settings.from_json(download_file(page, "Settings"))
    assert (settings.model, settings.recorded.series) == ("line", "Takings")


def test_served_file_is_reloaded_when_it_changes(browser, tmp_path):
    (path := tmp_path / "sales.csv").write_bytes(make_monthly_csv([10, 20, 30]))
    with driver.run_dashboard(tmp_path, path) as server:
        page = open_page(browser, server.url)
        expect(page.get_by_text("Jan 2022 to Mar 2022")).to_be_visible()
        os.truncate(path, 0)
        expect(page.get_by_text("The file is empty")).to_be_visible()
        path.write_bytes(make_monthly_csv([10, 20, 30, 40]))
        expect(page.get_by_text("Jan 2022 to Apr 2022")).to_be_visible()
        expect(page.get_by_text("The file is empty")).to_be_hidden()
