"""Hosted sites in Chromium: replicas, crashes, an unreachable database, `streamlit run` and sign-in."""

import os
import re
import signal
import sys

import pytest
from playwright.sync_api import expect

import forecast
from forecast.core.config import APP_DIRECTORY
from forecast.storage import database
from tests.support import driver, services
from tests.support.data import make_monthly_csv, make_seasonal_values
from tests.support.driver import CHART, click_button, create_link, open_page, run_dashboard
from tests.support.sharing import open_with_upload, read_figures

SALES_CSV = make_monthly_csv(make_seasonal_values(30), "Takings")
SITE_CLOSED = "text=This site is closed"
# Kills itself when the rows of its second link are written and not yet committed.
CRASHING_SERVER = """
import os, signal, sqlalchemy as sa, forecast.cli

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def kill_during_second_link(connection, cursor, statement, *_):
    if statement.startswith("INSERT INTO versions") and connection.scalar(sa.text("SELECT COUNT(*) FROM links")) > 1:
        os.kill(os.getpid(), signal.SIGKILL)

forecast.cli.main()
"""


def test_replicas_behind_nginx_share_links_and_survive_a_crash(browser, postgres, tmp_path):
    ports = [driver.find_free_port(), driver.find_free_port()]
    with (
        services.run_nginx(tmp_path, ports) as proxy,
        services.run_pgbouncer(postgres) as pooled_url,
        run_dashboard(tmp_path, port=ports[0], FORECAST_DATABASE_URL=pooled_url) as first,
        run_dashboard(tmp_path, port=ports[1], FORECAST_DATABASE_URL=pooled_url) as second,
    ):
        owner = open_with_upload(browser, proxy.url, SALES_CSV)
        figures = read_figures(owner)
        url, _ = create_link(owner)
        access_log = tmp_path / "access.log"
        [used_port] = set(re.findall(r"127.0.0.1:(\d+)", access_log.read_text()))
        (first if int(used_port) == ports[0] else second).kill()
        owner.goto(url)
        assert read_figures(owner) == figures
        # The other replica opens the workspace.
        owner.goto(proxy.url)
        assert read_figures(owner) == figures
        assert url.split("=")[1] not in access_log.read_text()


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_crash_during_a_write_loses_no_link_that_was_shown(browser, tmp_path, store, request, monkeypatch):
    if store == "postgres":
        monkeypatch.setenv("FORECAST_DATABASE_URL", request.getfixturevalue("postgres"))
    port = driver.find_free_port()
    command = [sys.executable, "-c", CRASHING_SERVER, "app", "--port", port]
    with driver.run_process(command, port, tmp_path) as server:
        owner = open_with_upload(browser, server.url, SALES_CSV)
        figures = read_figures(owner)
        url, _ = create_link(owner)
        expect(owner.get_by_text("works only on this computer")).to_be_visible()
        click_button(owner, "Create another link")
        owner.get_by_role("button", name="Create the link").click()
        assert server.wait(driver.TIMEOUT_SECONDS) == -signal.SIGKILL
        assert set(re.findall(r"http\S+link=\w+", owner.inner_text("body"))) <= {url}
        owner.close()
    with run_dashboard(tmp_path, port=port):
        assert read_figures(open_page(browser, url)) == figures
    with database.open_transaction() as connection:
        assert [len(connection.execute(table.select()).all()) for table in (database.links, database.versions)] == [
            1,
            1,
        ]


def test_page_forecasts_while_the_database_is_down(browser, tmp_path):
    database_url = f"postgresql://x@127.0.0.1:{driver.find_free_port()}/x"
    with run_dashboard(tmp_path, FORECAST_DATABASE_URL=database_url) as server:
        page = open_with_upload(browser, server.url, SALES_CSV)
        expect(page.get_by_text("Takings is forecast")).to_be_visible()
        expect(page.get_by_text("Not saving.")).to_be_visible()
        click_button(page, "Share")
        click_button(page, "Create the link")
        expect(page.get_by_role("dialog").get_by_text("cannot be reached")).to_be_visible()
        assert "link=" not in page.inner_text("body")


@pytest.mark.parametrize("launcher", ["streamlit", "forecast"])
def test_default_store_serves_other_computers_only_under_forecast_app(browser, tmp_path, launcher):
    port = driver.find_free_port()
    commands = {"streamlit": ["run", APP_DIRECTORY / "app.py", "--server.port"], "forecast": ["app", "--port"]}
    command = [sys.executable, "-m", launcher, *commands[launcher], port]
    with driver.run_process(command, port, tmp_path, FORECAST_DATA_DIR="", XDG_DATA_HOME=str(tmp_path)) as server:
        assert create_link(open_page(browser, server.url))[0].startswith(server.url)
        # Chromium resolves this name to loopback itself. To the app it is a public address.
        page = open_page(browser, f"http://site.localhost:{port}")
        click_button(page, "Share")
        expect(page.get_by_text("Links are off" if launcher == "streamlit" else "Create the link")).to_be_visible()


def test_sign_in_guards_a_link_and_fails_closed(browser, tmp_path, secrets_path):
    provider = services.require_program(os.environ.get("OIDC_PROVIDER_MOCK", "oidc-provider-mock"))
    port, provider_port = driver.find_free_port(), driver.find_free_port()
    secrets = services.format_sign_in_secrets(port, provider_port)
    with run_dashboard(tmp_path, port=port) as server:
        early_visitor = open_with_upload(browser, server.url, SALES_CSV.replace(b"Takings", b"Fees"))
        expect(early_visitor.get_by_text("Saved.")).to_be_visible()
        early_state = early_visitor.context.storage_state()
        early_visitor.context.close()
    secrets_path.write_text(secrets)
    url = forecast.share(SALES_CSV, "Board pack").url.replace("8501", str(port))

    def sign_in(email, **context_options):
        page = open_page(browser, url, selector="text=Sign in to see this page", **context_options)
        assert "Board pack" not in page.content()
        page.context.route(re.compile(r"^https://"), lambda route: route.abort())
        driver.wait_until_idle(page)
        page.get_by_role("button", name="Sign in").click()
        page.locator("input[name=sub]").fill(email)
        page.get_by_role("button", name="Authorize").click()
        return page

    with (
        driver.run_process([provider, "--port", provider_port], provider_port, tmp_path),
        run_dashboard(tmp_path, port=port) as server,
    ):
        stranger = sign_in("someone@example.org")
        expect(stranger.get_by_text("is not on this site's list")).to_be_visible()
        stranger.goto(url)
        expect(stranger.get_by_text("is not on this site's list")).to_be_visible()
        assert stranger.locator(CHART).count() == 0
        reader = sign_in("reader@example.com")
        expect(reader.get_by_role("heading", name="Board pack")).to_be_visible()
        assert reader.url == url

        # A workspace belongs to the account, in any browser.
        reader.goto(server.url)
        driver.upload_file(reader, SALES_CSV)
        expect(reader.get_by_text("Saved.")).to_be_visible()
        for email, state, expected in (
            ("Reader@example.com", None, "Takings is forecast"),
            ("other@example.com", None, "Made-up example"),
            # One from before sign-in was turned on moves to the account that signs in on its browser.
            ("early@example.com", early_state, "Fees is forecast"),
            ("early@example.com", None, "Fees is forecast"),
        ):
            page = sign_in(email, storage_state=state)
            expect(page.get_by_role("heading", name="Board pack")).to_be_visible()
            page.goto(server.url)
            expect(page.get_by_text(expected)).to_be_visible()
            page.context.close()

        secrets_path.write_text(secrets.replace('"hunter2"', "hunter2"))
        driver.wait_until(lambda: "Could not reload secrets" in server.log_path.read_text())
        for page in (stranger, reader):
            page.goto(url)
            page.wait_for_selector(SITE_CLOSED)
            assert "Board pack" not in page.content()
        assert "is not valid TOML" in server.log_path.read_text()
        assert "hunter2" not in server.log_path.read_text()

        secrets_path.write_text(secrets)
        reader.goto(url)
        expect(reader.get_by_role("heading", name="Board pack")).to_be_visible()

        secrets_path.unlink()
        stranger.goto(url)
        stranger.wait_for_selector(SITE_CLOSED)

    with run_dashboard(tmp_path, port=port):
        assert "Board pack" not in open_page(browser, url, selector=SITE_CLOSED).content()
