"""Touch, keyboard and contrast in Chromium, and the Compare tab's grid."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import driver, sharing
from tests.support.data import make_product_csv
from tests.support.driver import expect_rerun, open_page, open_tab, upload_file, wait_until_idle

LIST_LOW_CONTRAST = (Path(driver.__file__).with_name("contrast.js")).read_text(encoding="utf-8")
MAX_TAB_PRESSES = 60
# The centre of the first row's name, from the grid's top left corner.
FIRST_NAME_POSITION = {"x": 25, "y": 52}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driver.run_dashboard(tmp_path_factory.mktemp("server")) as process:
        yield process


def press_tab_until(page, locator):
    for _ in range(MAX_TAB_PRESSES):
        if locator.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"{MAX_TAB_PRESSES} presses of Tab did not reach {locator}")


def test_tap_shows_a_tooltip_and_a_phone_cuts_no_card(browser, server):
    page = open_page(browser, server.url, width=390, has_touch=True, is_mobile=True)
    upload_file(page, "Month,Sales\n2024-01,€17820000\n2024-02,€17830000\n2024-03,€17850000\n")
    values = page.locator("[data-testid=stMetricValue] *")
    assert values.evaluate_all("elements => elements.every(item => item.scrollWidth <= item.clientWidth)")
    points = page.get_by_test_id("stVegaLiteChart").locator(".role-mark.mark-symbol path")
    for index, label in enumerate(["Jan 2024", "Feb 2024"]):
        points.nth(index).tap(force=True)
        expect(page.locator("#vg-tooltip-element.visible")).to_contain_text(label)


def test_click_on_a_name_opens_its_forecast(browser, server):
    page = open_page(browser, server.url)
    upload_file(page, make_product_csv())
    open_tab(page, "Compare")
    name = page.get_by_role("gridcell", include_hidden=True).first.text_content()
    with expect_rerun(page):
        page.get_by_test_id("stDataFrame").hover(position=FIRST_NAME_POSITION)
        page.get_by_test_id("stDataFrame").click(position=FIRST_NAME_POSITION, delay=100)
    expect(page.get_by_text(f"only Product = {name}")).to_be_visible()


def test_keyboard_finds_and_opens_a_product(browser, server):
    page = open_page(browser, server.url)
    upload_file(page, make_product_csv())
    press_tab_until(page, page.get_by_role("tab", name="Forecast"))
    for _ in ("Data", "Compare"):
        with expect_rerun(page):
            page.keyboard.press("ArrowLeft")
    press_tab_until(page, page.get_by_role("textbox", name="Search"))
    with expect_rerun(page):
        page.keyboard.type("cake\n")
    press_tab_until(page, page.get_by_role("button", name="Open Cake"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("only Product = Cake")).to_be_visible()


def test_menu_takes_the_focus_when_it_opens(browser, server):
    page = open_page(browser, server.url)
    driver.open_download_menu(page)
    expect(page.get_by_role("button", name="PDF")).to_be_focused()


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_text_meets_wcag_aa_contrast(browser, server, color_scheme):
    page = open_page(browser, server.url, color_scheme=color_scheme)
    wait_until_idle(page)
    failures = page.evaluate(LIST_LOW_CONTRAST)
    upload_file(page, make_product_csv())
    for tab in ("Trend", "Holdout", "Plan", "Compare", "Data"):
        open_tab(page, tab)
        failures += page.evaluate(LIST_LOW_CONTRAST)
    sharing.open_section(page, "Data", "Filter the rows")
    driver.select_option(page, "Product", "Tea")
    failures += page.evaluate(LIST_LOW_CONTRAST)
    assert sorted(set(failures)) == []
