"""The monthly routine in Chromium, across restarts."""

import random
import subprocess
import sys
import time

from playwright.sync_api import expect

from forecast.storage import links, workspaces
from forecast.storage.credentials import Credentials
from tests.support import driver, sharing
from tests.support.data import format_month
from tests.support.files import format_orders, generate_orders, make_months, sum_orders

ORDERS = generate_orders("2022-01-01", "2025-04-30")
# Generated. It covers the fiscal years that end in March 2025 and March 2026.
BUDGET = "Month,Budget\n" + "".join(f"{format_month(index)},{10_000 + index}\n" for index in range(27, 51))


def reload_page(page, url=None):
    page.goto(url or page.url)
    page.wait_for_selector(driver.CHART, state="attached")
    driver.wait_until_idle(page)


def test_plan_survives_a_restart_and_three_updates_across_a_fiscal_years_end(browser, tmp_path):
    port, totals = driver.find_free_port(), sum_orders(ORDERS)
    with driver.run_dashboard(tmp_path, port=port) as server:
        page = driver.open_page(browser, server.url)
        exports = {f"{year}.csv": format_orders(ORDERS, str(year), str(year)) for year in (2022, 2023)}
        driver.upload_files(page, {"2024.csv": format_orders(ORDERS, "2024", "2025-01"), "plan.csv": BUDGET, **exports})
        expect(page.get_by_text("Jan 2022 to Jan 2025")).to_be_visible()
        driver.open_tab(page, "Plan")
        driver.select_option(page, "The fiscal year starts in", "April")
        sharing.fill_adjustment(page, "Price rise", "+5%")
        driver.click_button(page, "Add the change")
        url, key = driver.create_link(page)
        sharing.close_dialog(page)
        expect(page.get_by_text("Saved.")).to_be_visible()
        server.kill()

    with driver.run_dashboard(tmp_path, port=port) as server:
        reload_page(page, server.url)
        months = {"2025-02": ("Feb", 10_037, ["FY2025"]), "2025-03": ("Mar", 10_038, ["FY2025", "FY2026"])}
        for version, (month, (label, budget, years)) in enumerate(
            (months | {"2025-04": ("Apr", 10_039, ["FY2026"])}).items(), 2
        ):
            driver.upload_file(page, format_orders(ORDERS, month, month), "export.csv")
            update = page.locator(".st-key-update")
            expect(update).to_contain_text(f"{label} 2025 came in at {totals[month]:,}")
            expect(update).to_contain_text(f"its budget of {budget:,}")
            for year in years:
                expect(update.get_by_text(f"{year} now")).to_be_visible()
            driver.click_button(page, "Publish to")
            expect(update).to_contain_text(f"Version {version} is published")
        driver.open_tab(page, "Holdout")
        expect(page.get_by_text("Over 3 months, your forecasts")).to_be_visible()

        reader = driver.open_page(browser, url)
        expect(reader.get_by_text("Jan 2022 to Apr 2025")).to_be_visible()
        assert [item.name for item in links.open_own_link(key).analysis.settings.adjustments] == ["Price rise"]
        stranger = driver.open_page(browser, page.url)
        driver.wait_until_idle(stranger)
        assert "workspace=" in page.url and "export.csv" not in stranger.inner_text("body")
        expect(stranger.get_by_text("Made-up example")).to_be_visible()
        assert "forecast_owner" not in page.evaluate("document.cookie")


def test_two_tabs_do_not_overwrite_each_other(browser, tmp_path):
    with driver.run_dashboard(tmp_path) as server:
        first = driver.open_page(browser, server.url)
        driver.upload_file(first, make_months(0, 24))
        second = first.context.new_page()
        second.add_init_script(path=driver.RUN_TRACKER_SCRIPT)
        reload_page(second, server.url)
        driver.select_option(first, "Method", "Straight line")
        driver.upload_file(second, make_months(24, 25), "next.csv")
        expect(second.get_by_text("changed or deleted in another tab")).to_be_visible()
        driver.click_button(second, "Open the saved version")
        expect(second.get_by_text("Jan 2022 to Dec 2023").last).to_be_visible()


def test_first_visit_does_not_open_the_database(browser, tmp_path):
    # With a database URL, only the cookie shows that a visitor is new.
    path = tmp_path / "other.db"
    with driver.run_dashboard(
        tmp_path, FORECAST_DATABASE_URL=f"sqlite:///{path}", PYTHONPROFILEIMPORTTIME="1"
    ) as server:
        driver.open_page(browser, server.url)
        imports = server.log_path.read_text()
    assert "altair" in imports and "sqlalchemy" not in imports.partition("altair")[0]


SAVING_PROGRAM = """
import itertools, sys
from forecast.storage import workspaces
from forecast.storage.credentials import Credentials
from forecast.workspace import SourceFile, Workspace, WorkspaceFile

owner = Credentials("owner", b"")
for revision in itertools.count(int(sys.argv[1])):
    file = WorkspaceFile(SourceFile("a.csv", bytes([revision % 256]) * 9_000_000))
    print(workspaces.save_workspace(owner, "id", revision, Workspace((file,), name=str(revision)), 0), flush=True)
"""


def test_killing_the_server_during_a_save_loses_at_most_that_change():
    rng, revision = random.Random(0), 0
    for _ in range(3):
        with subprocess.Popen([sys.executable, "-c", SAVING_PROGRAM, str(revision)], stdout=subprocess.PIPE) as process:
            confirmed = int(process.stdout.readline())
            # The program does nothing but save, so any moment is in the middle of one.
            time.sleep(rng.uniform(0.01, 0.1))
            process.kill()
            confirmed = max([confirmed, *map(int, process.stdout)])
        workspace, revision = workspaces.open_workspace(Credentials("owner", b""), "id", 0)
        assert revision >= confirmed and workspace.name == str(revision - 1)
        assert workspace.file.data == bytes([(revision - 1) % 256]) * 9_000_000
