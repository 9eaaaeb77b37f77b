"""Workspaces on the page, without a browser. Each Page is a new tab."""

import pytest

from forecast.core import config
from forecast.dashboard import changes, owner
from forecast.dashboard.data_source import load_sample
from forecast.storage import links
from forecast.storage.workspace_format import build_archive
from tests.support.data import SALES
from tests.support.files import list_file_names, make_months
from tests.support.page import Page

HISTORY = {"2022.csv": make_months(0, 12), "2023.csv": make_months(12, 24)}


@pytest.fixture(autouse=True)
def cookies(monkeypatch):
    cookies = {owner.SECRET_COOKIE: "1" * 64}
    monkeypatch.setattr(owner, "read_cookies", lambda: cookies)
    return cookies


@pytest.fixture
def page():
    return Page().upload_files(HISTORY).set_widget("horizon", 5)


def apply_change(page, change):
    page.session.pending_changes.append(change)
    return page.run_script()


def test_new_tab_opens_the_latest_workspace_and_the_address_picks_another(page):
    first_id = page.session.document.id
    apply_change(page.set_widget("workspace name", "Acme"), changes.DuplicateWorkspace(first_id)).set_widget(
        "horizon", 7
    )
    states = [(tab.session.workspace.name, tab.app.slider[0].value) for tab in (Page(), Page(workspace=first_id))]
    assert states == [("Acme (copy)", 7), ("Acme", 5)]


def test_address_shows_nothing_to_another_browser_and_the_secret_is_not_stored(page, cookies, tmp_path):
    assert cookies[owner.SECRET_COOKIE].encode() not in (tmp_path / "links.db").read_bytes()
    cookies[owner.SECRET_COOKIE] = "2" * 64
    other = Page(workspace=page.session.document.id)
    assert other.session.workspace.is_sample and not other.session.library.titles
    assert (
        apply_change(other, changes.OpenWorkspace(page.session.document.id)).session.error.code == "unknown_workspace"
    )


@pytest.mark.parametrize(("button", "horizons"), [("Open the saved version", [6]), ("Keep mine as a copy", [6, 9])])
def test_second_tab_never_overwrites_the_first(page, button, horizons):
    second = Page()
    page.set_widget("horizon", 6)
    assert second.set_widget("horizon", 9).session.document.status == "conflict"
    assert second.click_button(button).session.document.status == "saved"
    saved = (Page(workspace=key).session.workspace for key in Page().session.library.titles)
    assert sorted(workspace.settings.horizon for workspace in saved) == horizons


def test_undo_reverts_each_change_and_is_saved(page):
    page.upload_files({"2024.csv": make_months(24, 25)})
    assert list_file_names(page.click_button("Undo").session.workspace) == list(HISTORY)
    assert (Page().session.workspace.history, Page().app.slider[0].value) == ((), 5)
    assert page.click_button("Undo").app.slider[0].value == 12


def test_sample_and_new_upload_discard_nothing_even_without_a_store(monkeypatch):
    monkeypatch.setenv("FORECAST_WORKSPACES_MB", "0")
    page = Page().upload_files(HISTORY).set_widget("horizon", 5)
    first_id = page.session.document.id
    assert page.session.document.status == "off" and page.app.warning
    apply_change(page, load_sample("Wine sales")).upload_file(make_months(0, 6, "Units"))
    assert apply_change(page, changes.OpenWorkspace(first_id)).app.slider[0].value == 5
    assert Page().session.workspace.is_sample


@pytest.mark.parametrize("variable", ["FORECAST_DATABASE_URL", "FORECAST_WORKSPACES_MB"])
def test_full_or_unreachable_store_is_reported_and_saving_resumes(monkeypatch, tmp_path, variable):
    monkeypatch.setenv(variable, f"sqlite:///{tmp_path}/missing/links.db" if variable.endswith("URL") else "0.0001")
    page = Page().upload_files(HISTORY).set_widget("horizon", 5)
    assert (page.session.document.status, len(page.app.warning), len(page.analysis.outlook.point)) == ("failed", 1, 5)
    monkeypatch.delenv(variable)
    page.run_script().session.document.wait_until_saved()
    assert Page().app.slider[0].value == 5


def test_file_that_does_not_fit_changes_nothing_until_it_is_answered(page):
    page.upload_files({"2024.csv": make_months(24, 26, "Revenue")})
    assert (page.session.question.error.code, list_file_names(Page().session.workspace)) == (
        "renamed_column",
        list(HISTORY),
    )
    page.app.button("answer new workspace").click()
    assert len(page.run_script().session.library.titles) == 2


def test_update_is_published_to_the_same_link_once(page):
    page.click_button("Share")
    next(button for button in page.app.button if button.label == "Share").click()
    page.click_button("Create the link")
    (link,) = Page().session.workspace.links
    updated = Page().upload_files({"2024.csv": make_months(24, 25)})
    for _ in range(2):
        updated.app.button("publish 0").click()
        updated.run_script()
    opened = links.open_own_link(link.key)
    assert (opened.version, opened.analysis.revision.outcomes[0].actual) == (2, SALES[24])
    assert not Page().click_button("Close the update").session.workspace.has_unread_update
    assert updated.open_tab("Holdout").session.workspace.get_track_record()


def test_downloaded_workspace_opens_for_another_owner(page, cookies):
    content = build_archive(page.session.workspace)
    cookies[owner.SECRET_COOKIE] = "2" * 64
    Page().upload_files({"acme.forecast": content})
    assert (list_file_names(Page().session.workspace), Page().app.slider[0].value) == (list(HISTORY), 5)


def test_removing_every_file_keeps_the_settings_for_the_same_figures(page):
    for name in reversed(HISTORY):
        page.app.button(f"remove file {name}").click()
        page.run_script()
    assert page.session.workspace.is_sample
    assert Page().upload_files({"all.csv": make_months(0, 25)}).app.slider[0].value == 5


def test_delete_leaves_nothing(page):
    assert apply_change(page, changes.DeleteWorkspace(page.session.document.id)).session.workspace.is_sample
    assert not Page().session.library.titles


def test_only_a_copy_of_the_served_file_follows_it(monkeypatch, tmp_path):
    own_id = Page().upload_file(make_months(0, 6, "Units"), "sales.csv").session.document.id
    (path := tmp_path / "sales.csv").write_bytes(make_months(0, 12))
    monkeypatch.setitem(config._overrides, "served_files", (path,))
    page = Page()
    assert (page.session.document.status, list(Page().session.library.saved_titles)) == ("unchanged", [own_id])
    copy_id = page.set_widget("horizon", 5).session.document.id
    assert Page(workspace=copy_id).session.document.revision == 1
    path.write_bytes(make_months(0, 13))
    lengths = [Page(workspace=key).session.workspace.dataset.values.shape[1] for key in (copy_id, own_id)]
    assert lengths == [13, 6]
