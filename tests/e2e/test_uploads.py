"""Uploads that the server refuses, in a browser."""

from playwright.sync_api import expect

from tests.support import driver
from tests.support.data import make_monthly_csv


def test_upload_over_memory_limit_is_refused_and_data_is_kept(browser, tmp_path):
    with driver.run_dashboard(tmp_path, FORECAST_MEMORY_MB="1") as server:
        page = driver.open_page(browser, server.url)
        driver.upload_file(page, make_monthly_csv(range(100, 124), "Kept"), "kept.csv")
        driver.upload_file(page, b"2024-01,5\n" * 200_000, "large.csv")
        expect(page.get_by_role("alert")).to_contain_text("'large.csv' was not uploaded")
        expect(page.get_by_text("kept.csv").first).to_be_visible()
        expect(page.get_by_test_id("stFileUploader").first).not_to_contain_text("large.csv")
        driver.upload_file(page, make_monthly_csv(range(100, 124), "Next"), "kept.csv")
        expect(page.get_by_text("Next is forecast")).to_be_visible()
