"""An owner with two clients, and the steps of sharing in the browser."""

from playwright.sync_api import expect

from tests.support import driver
from tests.support.data import format_month, make_seasonal_values

# Generated. Bolt is about 70 times the size of Acme, so that neither's figures resemble the other's.
CLIENT_REVENUE = {"Acme": make_seasonal_values(32, 1).round(), "Bolt": (70 * make_seasonal_values(32, 2)).round()}


def make_client_csv(month_count=30):
    rows = (
        f"{format_month(index)},{client},{values[index]:.0f}\n"
        for index in range(month_count)
        for client, values in CLIENT_REVENUE.items()
    )
    return "Month,Client,Revenue\n" + "".join(rows)


def open_with_upload(browser, url, content, **options):
    page = driver.open_page(browser, url, **options)
    driver.upload_file(page, content)
    return page


def read_figures(page):
    """Return the text of the Forecast tab's cards and table."""
    page.wait_for_selector(".sheet td")
    driver.wait_until_idle(page)
    expect(page.get_by_test_id("stMetric").first).to_be_visible()
    return page.get_by_test_id("stMetric").all_inner_texts(), page.locator(".sheet").first.inner_text()


def open_section(page, tab, title):
    driver.open_tab(page, tab)
    summary = page.locator("summary", has_text=title)
    if not summary.evaluate("summary => summary.parentElement.open"):
        summary.click()
    # The section has an inline height while it expands, and the movement would close a dropdown.
    is_expanded = "section => section.open && !section.style.height && !section.getAnimations().length"
    page.wait_for_function(is_expanded, arg=summary.locator("..").element_handle())


def filter_to_client(page, client):
    open_section(page, "Data", "Filter the rows")
    if (clear_button := page.get_by_role("button", name="Clear all")).count():
        with driver.expect_rerun(page):
            clear_button.click()
    driver.select_option(page, "Client", client)
    page.keyboard.press("Escape")
    driver.open_tab(page, "Forecast")


def set_budget(page, total):
    open_section(page, "Plan", "Budget")
    page.get_by_role("textbox", name="The year's total").fill(total)
    driver.click_button(page, "Set the budget")


def fill_adjustment(page, name, size):
    open_section(page, "Plan", "Known changes")
    page.get_by_role("textbox", name="What changes").fill(name)
    page.get_by_role("textbox", name="By a percentage").fill(size)


def find_link(page, key):
    driver.click_button(page, "Share")
    page.get_by_role("tab", name="Update or revoke").click()
    page.get_by_role("textbox", name="Owner's key").fill(key)
    driver.click_button(page, "Find the link")


def close_dialog(page):
    with driver.expect_rerun(page):
        page.get_by_role("dialog").get_by_role("button", name="Close").click()
