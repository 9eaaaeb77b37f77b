"""A finance lead's plan in Chromium: budgets, scenarios, and a link with the statement."""

from playwright.sync_api import expect

from forecast.samples import DATA_DIRECTORY
from tests.support import driver

# The centre of the first row's first editable cell, from a grid's top left corner.
FIRST_CELL = {"x": 230, "y": 52}
CLICK_MILLISECONDS = 100
MAX_SAVE_ATTEMPTS = 5


def paste_into_grid(page, grid, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    grid.locator(".dvn-scroller").click(position=FIRST_CELL, delay=CLICK_MILLISECONDS)
    expect(grid.locator("[aria-selected=true]")).to_have_count(1)
    page.wait_for_function("document.activeElement.closest('[data-testid=stDataFrame]')")
    page.keyboard.press("Control+v")


def test_plan_with_pasted_budgets_and_a_scenario_reaches_a_link(browser, tmp_path):
    with driver.run_dashboard(tmp_path, DATA_DIRECTORY / "statement.xlsx") as server:
        page = driver.open_page(browser, server.url, permissions=["clipboard-read", "clipboard-write"])
        driver.open_tab(page, "Plan")
        with driver.expect_rerun(page):
            page.get_by_text("By line and month").click()
        rows = ["\t".join([amount] * 12) for amount in ("110,000", "50,000", "25,000")]
        paste_into_grid(page, page.get_by_test_id("stDataFrame").first, "\n".join(rows))
        revenue_row = page.get_by_role("row").filter(has_text="Total revenue").first
        # The grid is a canvas that reads the clipboard asynchronously, so nothing signals that the paste is done.
        for _ in range(MAX_SAVE_ATTEMPTS):
            driver.click_button(page, "Save the budgets")
            if "2,220,000" in revenue_row.inner_text():
                break
        expect(revenue_row).to_contain_text("2,220,000")

        page.get_by_text("Known changes", exact=True).click()
        for label, text in (("What changes", "Tender"), ("By a percentage", "+10%"), ("In the scenario", "Best")):
            page.get_by_label(label).fill(text)
        driver.click_button(page, "Add the change")
        driver.click_button(page, "Share")
        with driver.expect_rerun(page):
            page.get_by_role("dialog").get_by_text("Include the whole statement").click()
        driver.click_button(page, "Create the link")

        reader = driver.open_page(browser, driver.read_link_and_key(page)[0], width=390)
        driver.open_tab(reader, "Plan")
        driver.select_option(reader, "Scenario", "Best")
        for text in ("Tender", "Wages", "2,220,000", "This is your own copy"):
            expect(reader.get_by_text(text).first).to_be_visible()
