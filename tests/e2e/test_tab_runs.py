"""A control that reruns only its tab leaves the rest of the page correct."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import driver, sharing
from tests.support.data import make_product_csv


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driver.run_dashboard(tmp_path_factory.mktemp("server")) as process:
        yield process


@pytest.fixture
def page(browser, server):
    """A saved workspace whose horizon has been raised from 12 to 15, one step at a time."""
    page = driver.open_page(browser, server.url)
    driver.upload_file(page, make_product_csv())
    expect(page.get_by_text("Saved.")).to_be_visible()
    for _ in range(3):
        with driver.expect_rerun(page):
            page.get_by_role("slider").press("ArrowRight")
    yield page
    page.context.close()


def expect_horizon(page, horizon):
    expect(page.get_by_role("slider")).to_have_value(str(horizon))
    expect(page.locator(".sheet").first.locator("tr")).to_have_count(1 + horizon)


def test_download_and_reload_have_the_latest_change(page):
    driver.open_download_menu(page)
    assert json.loads(driver.download_file(page, "Settings file"))["horizon"] == 15
    page.reload()
    expect_horizon(page, 15)


def test_undo_takes_back_one_change_at_a_time(page):
    for horizon in (14, 13):
        driver.click_button(page, "Undo")
        expect_horizon(page, horizon)


def test_control_keeps_its_value_across_tabs(page):
    driver.open_tab(page, "Holdout")
    driver.select_option(page, "Method", "Straight line")
    driver.open_tab(page, "Forecast")
    expect_horizon(page, 15)
    expect(page.get_by_role("combobox", name="Method")).to_have_value("Straight line")


def test_refusal_is_beside_its_form_until_the_next_change(page):
    sharing.set_budget(page, "plenty")
    expect(page.get_by_test_id("stForm").get_by_test_id("stAlert")).to_be_in_viewport()
    sharing.set_budget(page, "45,000")
    expect(page.get_by_text("Budget for 2024")).to_be_visible()
    expect(page.get_by_text("Nothing has changed")).to_have_count(0)


def test_conflict_with_another_tab_is_reported(page):
    other_page = page.context.new_page()
    other_page.add_init_script(path=driver.RUN_TRACKER_SCRIPT)
    other_page.goto(page.url)
    for current_page in (other_page, page):
        with driver.expect_rerun(current_page):
            current_page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_text("This tab's changes are not saved")).to_be_visible()


def test_update_scrolls_into_view_once(page):
    update, switch = page.locator(".st-key-update h3"), page.get_by_text("Show it on a chart")
    switch.scroll_into_view_if_needed()
    driver.upload_file(page, make_product_csv(31))
    expect(update).to_be_in_viewport()
    for control in (switch, page.get_by_text("Your own events")):
        with driver.expect_rerun(page):
            control.click()
        expect(update).not_to_be_in_viewport()
