"""Sign-in fails closed."""

import os
from pathlib import Path
from unittest import mock

import pytest
import streamlit as st

import forecast
from forecast.core import config
from forecast.dashboard.auth import is_allowed
from forecast.samples import DATA_DIRECTORY
from forecast.storage import cleanup, sign_in
from tests.support.page import Page
from tests.support.services import format_sign_in_secrets

SECRETS = format_sign_in_secrets()
MISSPELT_ALLOWED = SECRETS.replace("FORECAST_ALLOWED", "ALLOWED")
INVALID_SECRETS = {
    "syntax error": SECRETS.replace('"hunter2"', "hunter2"),
    "misspelt section": SECRETS.replace("[auth]", "[auht]"),
    "misspelt setting": MISSPELT_ALLOWED,
    "misspelt section and setting": MISSPELT_ALLOWED.replace("[auth]", "[Auth]"),
    "no section header": MISSPELT_ALLOWED.replace("[auth]", ""),
    "misspelt key": SECRETS.replace("cookie_secret", "cookie_secrt"),
    "setting inside the section": MISSPELT_ALLOWED + 'FORECAST_ALLOWED = "example.com"',
    "no section": 'FORECAST_ALLOWED = "example.com"',
    "empty section": "[auth]",
    "empty list": SECRETS.replace('"example.com"', '" "'),
}
UNREADABLE_FILES = {
    # Docker mounts a directory in place of a file that does not exist.
    "directory": Path.mkdir,
    "dangling link": lambda path: path.symlink_to("missing"),
    "not UTF-8": lambda path: path.write_text(SECRETS, encoding="utf-16"),
}


def open_page(**query_parameters):
    """Open the page after Streamlit has reloaded its secrets, as it does when the file changes."""
    st.secrets._reset()
    with mock.patch.dict(os.environ), mock.patch.object(type(st.secrets), "_maybe_install_file_watchers"):
        try:
            return Page(**query_parameters).app
        finally:
            st.secrets._reset()


def assert_closed(caplog, **query_parameters):
    app = open_page(**query_parameters)
    assert app.error and not app.metric and not app.button
    assert [record for record in caplog.records if record.name == "forecast.dashboard.auth"]
    assert "hunter2" not in caplog.text + app.error[0].value


def test_complete_configuration_offers_only_sign_in(secrets_path):
    secrets_path.write_text(SECRETS)
    app = open_page()
    assert len(app.button) == 1 and not app.metric and not app.error


def test_unrelated_secrets_leave_the_site_open(secrets_path):
    secrets_path.write_text('[oauth]\nclient_id = "x"\nclient_secret = "y"\nredirect_uri = "z"')
    assert open_page().metric


@pytest.mark.parametrize("name", INVALID_SECRETS)
def test_invalid_secrets_close_the_site(secrets_path, caplog, name):
    secrets_path.write_text(INVALID_SECRETS[name])
    assert_closed(caplog)


@pytest.mark.parametrize("name", UNREADABLE_FILES)
def test_unreadable_secrets_close_the_site(secrets_path, caplog, name):
    UNREADABLE_FILES[name](secrets_path)
    assert_closed(caplog)


@pytest.mark.parametrize("name", ["FORECAST_ALLOWED", "FORECAST_ALOWED"])
def test_variable_without_secrets_closes_the_site(monkeypatch, caplog, name):
    monkeypatch.setenv(name, "example.com")
    assert_closed(caplog)


@pytest.mark.parametrize("content", [None, "", "OTHER = 1", "[auth"])
def test_secrets_lost_while_running_close_the_site_until_restored(secrets_path, caplog, content):
    secrets_path.write_text(SECRETS)
    open_page()
    secrets_path.unlink()
    if content is not None:
        secrets_path.write_text(content)
    assert_closed(caplog)
    secrets_path.write_text(SECRETS)
    assert len(open_page().button) == 1


@pytest.mark.parametrize("visit", ["link", "served files", "after cleanup"])
def test_start_without_secrets_on_a_database_with_sign_in_is_closed(monkeypatch, caplog, visit):
    query_parameters = {}
    with monkeypatch.context() as earlier_process:
        earlier_process.setenv("FORECAST_ALLOWED", "example.com")
        earlier_process.setattr(sign_in, "_markers", {})
        if visit == "link":
            query_parameters["link"] = forecast.share([1, 2, 3]).url.split("=")[1]
        else:
            cleanup.clean_up_database()
    if visit == "served files":
        monkeypatch.setattr(config, "_overrides", {"served_files": (DATA_DIRECTORY / "twelve_months.csv",)})
    elif visit == "after cleanup":
        cleanup.clean_up_database()
    assert_closed(caplog, **query_parameters)
    assert_closed(caplog)
    monkeypatch.setenv("FORECAST_SIGN_IN", "off")
    assert open_page(**query_parameters).metric


@pytest.mark.parametrize(
    ("email", "expected"),
    [
        ("a@example.com", True),
        ("B@Other.org", True),
        ("c@other.org", False),
        ("a@notexample.com", False),
        ("example.com", False),
        ("a@example.com@x.org", False),
    ],
)
def test_is_allowed_matches_addresses_and_domains(email, expected):
    assert is_allowed(email, "@example.com, b@other.org") == expected
