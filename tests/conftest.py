import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from forecast.cli import main
from tests.support import driver, services

SLOW_FIXTURES = {"chromium", "postgres_server"}
E2E_DIRECTORY = Path(__file__).with_name("e2e")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that start a browser or PostgreSQL, before `-m` selects from them."""
    for item in items:
        # A test may also request a fixture by name, from a parameter.
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        has_postgres_parameter = any(isinstance(value, str) and value == "postgres" for value in parameters)
        if has_postgres_parameter or E2E_DIRECTORY in item.path.parents or SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skipped test is a failure: {report.longrepr}"
    return report


@pytest.fixture(autouse=True, scope="session")
def clear_inherited_variables():
    """Hide the developer's FORECAST_ variables, also from servers that several tests share."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for name in [name for name in os.environ if name.startswith("FORECAST_")]:
            monkeypatch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def isolate_configuration(tmp_path, monkeypatch):
    """Keep each test's links and secrets in its `tmp_path`."""
    for name, value in driver.get_isolated_environment(tmp_path).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def secrets_path(tmp_path):
    """The path of the test's secrets.toml, which does not exist yet."""
    (tmp_path / ".streamlit").mkdir()
    return tmp_path / ".streamlit/secrets.toml"


@pytest.fixture
def command():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=driver.TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        executable = driver.find_chromium() or playwright.chromium.executable_path
        if not Path(executable).exists():
            pytest.skip("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture(scope="session")
def postgres_server():
    """A connection to a temporary PostgreSQL server, and its port."""
    import psycopg

    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    port, pg_ctl, user = driver.find_free_port(), Path(initdb).with_name("pg_ctl"), services.get_unprivileged_user()
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_command(*arguments):
            subprocess.run(arguments, cwd=directory, user=user, check=True, stdout=subprocess.DEVNULL)

        run_command(initdb, "-D", "data", "-U", "forecast", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run_command(pg_ctl, "-D", "data", "-l", "log", "-w", "-o", f"-p {port} -h 127.0.0.1 -k {directory}", "start")
        try:
            with psycopg.connect(f"postgresql://forecast@127.0.0.1:{port}/postgres", autocommit=True) as connection:
                yield connection, port
        finally:
            run_command(pg_ctl, "-D", "data", "-m", "immediate", "-w", "stop")


@pytest.fixture
def postgres(postgres_server):
    """The URL of a new, empty database."""
    return services.create_database(*postgres_server)
