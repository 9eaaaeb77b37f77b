"""One configuration for commands, API and page, and what follows from it."""

import csv
import io
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import forecast
from forecast.core import config
from forecast.core.errors import ForecastError
from forecast.storage import cleanup, database, links
from tests.support import driver, services
from tests.support.data import TWELVE_MONTHS, make_monthly_csv

SALES_CSV = make_monthly_csv(TWELVE_MONTHS)
# Starts a server up to the point of listening, with Streamlit's two lookups replaced by mocks, and prints their calls.
ADDRESS_LOOKUP_SCRIPT = """
import asyncio, contextlib, runpy, sys
from unittest import mock
from streamlit import net_util
from streamlit.web import bootstrap
from streamlit.web.server import server_util
from forecast.dashboard.lifespan import run_lifespan

lookup = net_util.get_external_ip = net_util.get_internal_ip = mock.Mock(return_value=None)

async def run_without_listening(lifespan):
    bootstrap._print_url(False)
    async with lifespan:
        assert not server_util.is_url_from_allowed_origins("https://other.invalid")
    print(lookup.call_count)

bootstrap.run = lambda *_, **__: asyncio.run(run_without_listening(contextlib.nullcontext()))
bootstrap.run_asgi_app = lambda *_, **__: asyncio.run(run_without_listening(run_lifespan(None)))
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


@pytest.fixture
def sales_path(tmp_path):
    (path := tmp_path / "sales.csv").write_bytes(SALES_CSV)
    return path


def count_links():
    with database.open_transaction() as connection:
        return len(connection.execute(database.links.select()).all())


def store_expired_link():
    link = forecast.share(SALES_CSV)
    with database.open_transaction(writing=True) as connection:
        connection.execute(database.links.update().values(expires=1))
    assert count_links() == 1
    return link


def test_secrets_have_the_paths_and_precedence_of_streamlit(tmp_path, monkeypatch):
    from streamlit import config as streamlit_config

    for name in ("home", "project", "app"):
        (tmp_path / name / ".streamlit").mkdir(parents=True)
    monkeypatch.delenv("STREAMLIT_SECRETS_FILES")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(config, "APP_DIRECTORY", tmp_path / "app")
    monkeypatch.setattr(streamlit_config, "_main_script_path", str(tmp_path / "app/app.py"))
    assert list(map(str, config.list_secrets_paths())) == streamlit_config.get_config_files("secrets.toml")

    monkeypatch.setenv("FORECAST_PUBLIC_URL", "environment")
    assert config.load_config().public_url == "environment"
    for name in ("home", "project", "app"):
        (tmp_path / name / ".streamlit/secrets.toml").write_text(f'FORECAST_PUBLIC_URL = "{name}"')
        assert config.load_config().public_url == name
    (tmp_path / "project/other.toml").write_text('FORECAST_PUBLIC_URL = "other"')
    (tmp_path / "project/.streamlit/config.toml").write_text('[secrets]\nfiles = ["other.toml"]')
    assert config.load_config().public_url == "other"


@pytest.mark.parametrize(
    "content",
    [
        b"FORECAST_DATABASE_URL = hunter2",
        'FORECAST_DATABASE_URL = "hunter2"'.encode("utf-16"),
        b'FORECAST_DATABASE = "hunter2"',
        b'FORCAST_DATABASE_URL = "hunter2"',
        b'forecast_database_url = "hunter2"',
        b'[section]\nFORECAST_DATABASE_URL = "hunter2"',
        b'FORECAST_ALLOWED = ["hunter2"]',
        b'FORECAST_STORE_MB = "hunter2"',
        b"FORECAST_STORE_MB = nan",
    ],
)
def test_invalid_secrets_are_an_error_that_quotes_no_value(secrets_path, tmp_path, content):
    secrets_path.write_bytes(content)
    with pytest.raises(ForecastError) as raised:
        forecast.share(SALES_CSV)
    assert raised.value.code == "invalid_config"
    assert "hunter2" not in str(raised.value)
    assert not (tmp_path / "links.db").exists()


def test_other_programs_settings_are_ignored(secrets_path, monkeypatch):
    secrets_path.write_text('API_KEY = "x"\nFORECAST_STORE_MB = 5\n[connections.sql]\nurl = "y"')
    for name in ("FORECAST_PORT", "FORECAST_SERVICE_HOST", "FORECAST_LISTEN", "FORECAST_PROXY_ADDRESS"):
        monkeypatch.setenv(name, "1")
    assert config.load_config().store_megabytes == 5


def test_app_command_does_not_start_on_invalid_secrets(secrets_path, command, monkeypatch):
    monkeypatch.setattr("streamlit.web.cli.main", lambda *_, **__: pytest.fail("The server started"))
    secrets_path.write_text("\n[auth")
    result = command("app")
    assert result.exit_code == 1 and str(secrets_path) in result.stderr


def test_share_command_uses_the_urls_in_secrets(secrets_path, sales_path, tmp_path, postgres, command):
    secrets_path.write_text(f'FORECAST_DATABASE_URL = "{postgres}"\nFORECAST_PUBLIC_URL = "https://example.com"')
    url, key = command("share", sales_path).stdout.split()
    assert url == f"https://example.com/?link={links.derive_token(key)}"
    assert count_links() == 1 and not (tmp_path / "links.db").exists()


def test_links_work_behind_pgbouncer_in_transaction_mode(postgres, monkeypatch):
    def share_and_open(number):
        return links.open_own_link(forecast.share(SALES_CSV, f"Link {number}").key).title

    with services.run_pgbouncer(postgres) as pooled_url, ThreadPoolExecutor(4) as pool:
        monkeypatch.setenv("FORECAST_DATABASE_URL", pooled_url)
        assert list(pool.map(share_and_open, range(40))) == [f"Link {number}" for number in range(40)]


def test_cleanup_creates_no_database(tmp_path, monkeypatch):
    monkeypatch.setenv("FORECAST_DATA_DIR", str(tmp_path / "data"))
    cleanup.clean_up_database()
    assert not (tmp_path / "data").exists()


def test_cleanup_is_due_when_the_next_link_expires(monkeypatch):
    link = forecast.share(SALES_CSV, days=1)
    assert cleanup.clean_up_database() == cleanup.MAX_INTERVAL_SECONDS
    monkeypatch.setattr(time, "time", lambda: link.expires - 7.5)
    assert (cleanup.clean_up_database(), count_links()) == (7.5, 1)
    monkeypatch.setattr(time, "time", lambda: link.expires)
    assert (cleanup.clean_up_database(), count_links()) == (cleanup.MAX_INTERVAL_SECONDS, 0)


@pytest.mark.slow
def test_server_deletes_expired_links_with_no_visitor(tmp_path):
    store_expired_link()
    script = "import forecast.cli, forecast.storage.cleanup as c; c.INITIAL_DELAY_SECONDS = 0; forecast.cli.main()"
    port = driver.find_free_port()
    with driver.run_process([sys.executable, "-c", script, "app", "--port", port], port, tmp_path):
        driver.wait_until(lambda: count_links() == 0)


@pytest.mark.slow
def test_refused_command_still_deletes_expired_links():
    link = store_expired_link()
    assert subprocess.run([sys.executable, "-m", "forecast", "revoke", link.key], capture_output=True).returncode == 1
    assert count_links() == 0


@pytest.mark.slow
def test_headless_start_on_all_addresses_makes_no_lookup(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")

    def count_lookups(*arguments):
        command = [sys.executable, "-c", ADDRESS_LOOKUP_SCRIPT, *map(str, arguments)]
        return int(subprocess.check_output(command, cwd=tmp_path, text=True).split()[-1])

    (tmp_path / "bare.py").touch()
    flags = ["--server.address=0.0.0.0"]
    assert count_lookups("streamlit", "run", "bare.py", *flags) == 4
    assert count_lookups("streamlit", "run", config.APP_DIRECTORY / "app.py", *flags) == 0
    assert count_lookups("forecast", "app", "--host", "0.0.0.0") == 0


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)"])
@pytest.mark.parametrize("verb", ["read", "predict", "trend"])
def test_command_csv_marks_formulas_as_text_and_keeps_negative_numbers(tmp_path, command, verb, name):
    (path := tmp_path / "losses.csv").write_bytes(make_monthly_csv([-10, -20, -30], name))
    row = list(csv.reader(io.StringIO(command(verb, path).stdout)))[1]
    assert [cell for cell in row if cell.startswith("'")] == [f"'{name}"]
    assert any(cell.startswith("-") and float(cell) < 0 for cell in row)
