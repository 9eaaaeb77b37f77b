"""Saved workspaces, on SQLite and on PostgreSQL."""

import shutil
import time
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
import sqlalchemy as sa

from forecast import ForecastError, Settings
from forecast.storage import database, dataset_cache, file_store, links, workspaces
from forecast.storage.credentials import Credentials
from forecast.storage.snapshot import serialize_snapshot
from forecast.workspace import DetachedPlan, SourceFile, Workspace, WorkspaceFile, WorkspaceLink
from tests.support.data import analyze_sales, make_monthly_csv
from tests.support.files import add_files, format_orders, generate_orders

OWNER, OTHER_OWNER = (Credentials.from_identity(name, "secret") for name in "ab")
DAYS = 60
FILE = WorkspaceFile(SourceFile("sales.csv", bytes(range(256)) * 10))
WORKSPACE = Workspace((FILE,), Settings(horizon=3))


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, monkeypatch):
    monkeypatch.setattr(file_store, "CHUNK_BYTES", 1000)
    if request.param == "postgres":
        monkeypatch.setenv("FORECAST_DATABASE_URL", request.getfixturevalue("postgres"))


def count_rows(table):
    with database.open_transaction() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def get_error_code(function, *arguments):
    with pytest.raises(ForecastError) as error:
        function(*arguments)
    return error.value.code


def test_workspace_opens_only_for_its_owner(store):
    assert workspaces.save_workspace(OWNER, "w", 0, WORKSPACE, DAYS) == 1
    assert workspaces.list_workspaces(OTHER_OWNER) == []
    assert get_error_code(workspaces.open_workspace, OTHER_OWNER, "w", DAYS) == "unknown_workspace"
    for revision in (0, 1):
        assert (
            get_error_code(workspaces.save_workspace, OTHER_OWNER, "w", revision, Workspace(), DAYS)
            == "workspace_changed"
        )
    workspaces.delete_workspace(OTHER_OWNER, "w")
    assert workspaces.open_workspace(OWNER, "w", DAYS) == (WORKSPACE, 1)


def test_stale_or_deleted_revision_is_not_overwritten(store):
    workspaces.save_workspace(OWNER, "w", 0, WORKSPACE, DAYS)
    workspaces.save_workspace(OWNER, "w", 1, replace(WORKSPACE, name="First tab"), DAYS)
    assert get_error_code(workspaces.save_workspace, OWNER, "w", 1, WORKSPACE, DAYS) == "workspace_changed"
    assert workspaces.open_workspace(OWNER, "w", DAYS)[0].name == "First tab"
    workspaces.delete_workspace(OWNER, "w")
    assert get_error_code(workspaces.save_workspace, OWNER, "w", 2, WORKSPACE, DAYS) == "workspace_changed"


def test_content_is_stored_once_for_each_owner_and_deleted_with_its_last_use(store):
    for owner, workspace_id in ((OWNER, "w"), (OWNER, "copy"), (OTHER_OWNER, "other")):
        workspaces.save_workspace(owner, workspace_id, 0, WORKSPACE, DAYS)
    counts = [count_rows(database.file_chunks)]
    workspaces.delete_workspace(OWNER, "w")
    counts.append(count_rows(database.file_chunks))
    workspaces.save_workspace(OWNER, "copy", 1, Workspace(), DAYS)
    assert [*counts, count_rows(database.file_chunks)] == [6, 6, 3]


def test_delete_removes_the_links_too(store):
    link = links.create_link(analyze_sales(), "Outlook", 7)
    workspaces.save_workspace(OWNER, "w", 0, replace(WORKSPACE, links=(WorkspaceLink(link.key, "", Settings()),)), DAYS)
    workspaces.delete_workspace(OWNER, "w")
    tables = (database.workspaces, database.workspace_files, database.file_chunks, database.links, database.versions)
    assert list(map(count_rows, tables)) == [0] * 5


@pytest.fixture
def with_links(store):
    """A saved draft with a link, and another link in a detached plan."""
    first, second = (WorkspaceLink(links.create_link(analyze_sales(), "", None).key, "", Settings()) for _ in range(2))
    workspace = replace(WORKSPACE, links=(first,), detached_plans=(DetachedPlan("a", {}, Settings(), (), (second,)),))
    workspaces.save_workspace(OWNER, "w", 0, workspace, DAYS)
    return workspace


def test_database_holds_no_key_or_token(with_links):
    with database.open_transaction() as connection:
        document = zlib.decompress(connection.scalar(sa.select(database.workspaces.c.document))).decode()
    for link in with_links.all_links:
        assert link.key.removeprefix("owner-") not in document and links.derive_token(link.key) not in document
    assert workspaces.open_workspace(OWNER, "w", DAYS)[0] == with_links


def test_keys_outlast_a_change_of_the_sites_secret(with_links):
    rotated = Credentials.from_identity("a", "another secret")
    workspace, revision = workspaces.open_workspace(rotated, "w", DAYS)
    assert get_error_code(links.revoke_link, workspace.links[0].key) == "unknown_key"
    workspaces.save_workspace(rotated, "w", revision, workspace, DAYS)
    assert workspaces.open_workspace(OWNER, "w", DAYS)[0] == with_links
    workspaces.delete_workspace(rotated, "w")
    assert count_rows(database.links) == 0


def test_draft_with_links_does_not_expire(with_links):
    assert workspaces.list_workspaces(OWNER)[0].expires is None


@pytest.mark.parametrize("target_content", [FILE.source.data, b"x" * 2500], ids=["same file", "other file"])
def test_transfer_moves_workspaces_with_their_files_and_keys(with_links, target_content):
    existing = Workspace((WorkspaceFile(SourceFile("b.csv", target_content)),))
    workspaces.save_workspace(OTHER_OWNER, "existing", 0, existing, DAYS)
    workspaces.transfer_workspaces(OWNER, OTHER_OWNER)
    assert workspaces.list_workspaces(OWNER) == []
    assert workspaces.open_workspace(OTHER_OWNER, "w", DAYS)[0] == with_links
    assert workspaces.open_workspace(OTHER_OWNER, "existing", DAYS)[0] == existing
    assert count_rows(database.file_chunks) == (3 if target_content == FILE.source.data else 6)


def test_only_an_unvisited_draft_on_a_hosted_site_expires(store, monkeypatch):
    cases = {"unvisited": ("", DAYS), "visited": ("", DAYS), "named": ("Acme", DAYS), "local": ("", 0)}
    for workspace_id, (name, days) in cases.items():
        file = WorkspaceFile(SourceFile("a.csv", workspace_id.encode()))
        workspaces.save_workspace(OWNER, workspace_id, 0, Workspace((file,), name=name), days)
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 59 * 86_400)
    workspaces.open_workspace(OWNER, "visited", DAYS)
    monkeypatch.setattr(time, "time", lambda: start + 61 * 86_400)
    assert {item.id for item in workspaces.list_workspaces(OWNER)} == {"visited", "named", "local"}
    database.delete_expired_rows()
    assert (count_rows(database.workspaces), count_rows(database.file_chunks)) == (3, 3)


@pytest.mark.parametrize(
    ("variable", "value", "code"),
    [
        ("OWNER_MB", 0.004, "owner_quota"),
        ("WORKSPACES_MB", 0.004, "store_full"),
        ("WORKSPACES_PER_OWNER", 1, "owner_quota"),
    ],
)
def test_quota_refuses_more_and_keeps_what_is_saved(monkeypatch, variable, value, code):
    monkeypatch.setenv(f"FORECAST_{variable}", str(value))
    workspaces.save_workspace(OWNER, "w", 0, WORKSPACE, DAYS)
    larger = Workspace((WorkspaceFile(SourceFile("b.csv", bytes(2000))),))
    assert get_error_code(workspaces.save_workspace, OWNER, "new", 0, larger, DAYS) == code
    assert workspaces.save_workspace(OWNER, "w", 1, replace(WORKSPACE, name="Renamed"), DAYS) == 2
    assert [item.title for item in workspaces.list_workspaces(OWNER)] == ["Renamed"]


def test_database_of_the_first_release_migrates_with_its_links(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures/stored/v1/links.db", tmp_path / "links.db")
    engine = sa.create_engine(f"sqlite:///{tmp_path / 'links.db'}")
    with engine.connect() as connection:
        before = connection.execute(database.versions.select()).all()
    engine.dispose()
    workspaces.save_workspace(OWNER, "w", 0, WORKSPACE, DAYS)
    with database.open_transaction() as connection:
        assert before and connection.execute(database.versions.select()).all() == before


@pytest.fixture
def loaded(monkeypatch):
    """Orders to June 2024 by region, with a budget, saved with their dataset."""
    monkeypatch.setattr(dataset_cache, "MIN_FILE_BYTES", 0)
    contents = {"a.csv": format_orders(generate_orders("2024-01-01", "2024-06-10"))}
    workspace = add_files(Workspace(), contents | {"b.csv": make_monthly_csv([900] * 12, "Budget", 2024)})
    return workspace.with_settings(workspace.settings.with_changes(by="Region"))


def save_and_open(loaded, revision=0):
    workspaces.save_workspace(OWNER, "w", revision, loaded, DAYS, dataset_cache.capture_dataset(loaded))
    return workspaces.open_workspace(OWNER, "w", DAYS)[0]


def test_cached_dataset_gives_the_same_analysis_without_parsing(store, loaded):
    opened = save_and_open(loaded)
    assert (opened.parsed, opened.summaries, opened.dataset.source) == (None, loaded.summaries, loaded.dataset.source)
    assert serialize_snapshot(opened.get_analysis()) == serialize_snapshot(loaded.get_analysis())


def test_cached_dataset_is_not_used_for_another_reading_reader_or_day(loaded, monkeypatch):
    save_and_open(loaded)
    filtered = replace(loaded.without_caches(), settings=loaded.settings.with_changes(filters=(("Region", "North"),)))
    assert type(save_and_open(filtered, 1)) is Workspace and count_rows(database.dataset_caches) == 0
    last_day = loaded.summaries[0].last_day
    assert type(save_and_open(replace(loaded, read_day=last_day), 2)) is Workspace
    assert type(save_and_open(replace(loaded, read_day=last_day + 2), 3)) is not Workspace
    monkeypatch.setattr(dataset_cache, "_hash_reader_code", lambda: "upgraded")
    assert type(workspaces.open_workspace(OWNER, "w", DAYS)[0]) is Workspace
