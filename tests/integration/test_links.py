"""The store of links, on SQLite and on PostgreSQL."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import forecast
from forecast import Adjustment, Budget, ForecastError
from forecast.analysis.scope import restrict_to_scope
from forecast.export import report
from forecast.presentation import summary
from forecast.storage import database, links, snapshot
from forecast.workspace import LoadedWorkspace
from tests.support import driver
from tests.support.data import SALES, analyze_data, analyze_sales, make_monthly_csv, make_product_csv

DAY = links.SECONDS_PER_DAY


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def store(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("FORECAST_DATABASE_URL", request.getfixturevalue("postgres"))


@pytest.fixture
def advance_days(monkeypatch):
    def advance_clock(days):
        now = time.time() + days * DAY
        monkeypatch.setattr(time, "time", lambda: now)

    return advance_clock


@pytest.fixture(scope="module")
def analysis():
    adjustment = Adjustment("Price rise", "2024-09", percent=5, part="Tea")
    budgets = [Budget(45_000), Budget(7, series="Secret margin")]
    return analyze_data(make_product_csv(), by="Product", budgets=budgets, adjustments=[adjustment], reach=5000)


def get_token(link):
    return link.url.split("?link=")[1]


def list_displayed(analysis):
    analysis = restrict_to_scope(analysis)
    blocks = [
        (block.sentences, [table.to_display() for table in block.tables]) for block in report.build_blocks(analysis)
    ]
    return [summary.build_metrics(analysis), *blocks]


def dump_database():
    with database.open_transaction() as connection:
        rows = [row for table in database.schema.tables.values() for row in connection.execute(table.select())]
    return " ".join(
        zlib.decompress(cell).decode() if isinstance(cell, bytes) else str(cell) for row in rows for cell in row
    )


def catch_error(function, *args, **kwargs):
    with pytest.raises(ForecastError) as error:
        function(*args, **kwargs)
    return error.value


def test_link_shows_what_was_shared(store, analysis):
    opened = links.open_link(get_token(links.create_link(analysis, "Q3 '; DROP TABLE links; 咖啡", 7)))
    assert opened.title == "Q3 '; DROP TABLE links; 咖啡"
    assert list_displayed(opened.analysis) == list_displayed(analysis)


def test_reader_copy_starts_from_the_same_numbers(analysis):
    workspace = LoadedWorkspace.from_link(snapshot.deserialize_snapshot(snapshot.serialize_snapshot(analysis)))
    copy = workspace.with_settings(workspace.settings).get_analysis()
    assert copy.outlook.point.tolist() == analysis.outlook.point.tolist()
    assert copy.budgets[0].gap == analysis.budgets[0].gap
    assert copy.parts_overview.totals.tolist() == analysis.parts_overview.totals.tolist()


def test_store_holds_no_secret_and_no_other_column(store, analysis):
    link = links.create_link(analysis, "Sales", None, visitor="someone@example.com")
    stored = dump_database()
    assert "Coffee" in stored
    for secret in (get_token(link), link.key, "Customer", "Secret margin", "someone@example.com"):
        assert secret not in stored


def test_unknown_expired_and_revoked_links_get_the_same_error(store, analysis, advance_days):
    expired, revoked = (
        links.create_link(analysis, "Expired title", 1),
        links.create_link(analysis, "Revoked title", None),
    )
    links.revoke_link(revoked.key)
    assert "Revoked title" not in dump_database()
    advance_days(1.1)
    assert (
        len({str(catch_error(links.open_link, token)) for token in (get_token(expired), get_token(revoked), "x\0")})
        == 1
    )
    database.delete_expired_rows()
    assert "Expired title" not in dump_database()


def test_token_and_mistyped_key_change_nothing(store, analysis):
    link = links.create_link(analysis, "A", 7)
    for key in (get_token(link), link.key[:-1], ""):
        assert catch_error(links.revoke_link, key).code == "unknown_key"
        assert catch_error(links.publish_version, key, analysis, "B").code == "unknown_key"
    assert links.open_link(get_token(link)).title == "A"


def test_new_version_keeps_the_url_the_settings_and_the_old_version(store):
    first = forecast.share(make_monthly_csv(SALES[:30]), "Outlook", model="line", budgets=[Budget(15_000)])
    second = forecast.share(make_monthly_csv(SALES[:31]), key=first.key)
    old, new = links.open_link(get_token(first), 1), links.open_link(get_token(first))
    assert (second.url, new.version, list(new.published), new.title) == (first.url, 2, [1, 2], "Outlook")
    assert (new.analysis.settings.model, new.analysis.budgets[0].amount) == ("line", 15_000)
    (outcome,) = new.analysis.revision.outcomes
    assert (outcome.forecast, outcome.actual) == (old.analysis.outlook.point[0], SALES[30])


def test_repeated_requests_store_one_link_and_one_version(store, analysis):
    key, newer = links.generate_key(), analyze_sales()
    with ThreadPoolExecutor(2) as pool:
        created = list(pool.map(lambda _: links.create_link(analysis, "A", 7, key=key), range(2)))
        published = list(pool.map(lambda _: links.publish_version(key, newer), range(2)))
    assert [link.version for link in created + published] == [1, 1, 2, 2]


def test_publishing_renews_the_link(store, advance_days):
    link = links.create_link(analyze_sales(28), "A", 40)
    for month_count in (29, 30):
        advance_days(30)
        assert links.publish_version(link.key, analyze_sales(month_count)).expires == int(time.time()) + 40 * DAY
    advance_days(41)
    assert catch_error(links.open_link, get_token(link)).code == "link_closed"


@pytest.mark.parametrize(
    ("data", "options", "code"),
    [
        (make_monthly_csv(SALES, "Payroll"), {}, "unknown_name"),
        (make_monthly_csv(SALES, "Payroll"), {"series": "Payroll"}, "scope_differs"),
        (make_product_csv(), {"filters": [("Product", "Tea")]}, "scope_differs"),
    ],
    ids=["lacks the series", "other series", "other filter"],
)
def test_other_series_or_filters_are_refused_without_confirmation(data, options, code):
    link = forecast.share(make_product_csv())
    assert catch_error(forecast.share, data, key=link.key, **options).code == code
    assert list(links.list_versions(get_token(link))) == [1]
    if options:
        assert forecast.share(data, key=link.key, confirm=True, **options).version == 2


def test_withdrawn_version_leaves_no_figure_and_its_number_is_not_reused(store):
    key = forecast.share(make_monthly_csv(SALES[:20])).key
    forecast.share(make_monthly_csv([*SALES[:20], 987_654_321]), key=key)
    forecast.share(make_monthly_csv(SALES[:21]), key=key)
    assert "987654321" in dump_database()
    forecast.revoke(key, version=2)
    assert "987654321" not in dump_database()
    forecast.revoke(key, version=3)
    assert catch_error(forecast.revoke, key, version=3).code == "unknown_version"
    assert catch_error(forecast.revoke, key, version=1).code == "only_version"
    assert forecast.share(make_monthly_csv(SALES[:22]), key=key).version == 4


def test_migrated_link_keeps_its_lifetime_and_version_count(tmp_path):
    stored = Path(__file__).parents[1] / "fixtures/stored"
    shutil.copy(stored / "links-1.db", tmp_path / "links.db")
    with sqlite3.connect(tmp_path / "links.db") as connection:
        connection.execute("UPDATE links SET expires = (SELECT MIN(created) FROM versions) + ?", [3000 * DAY])
    with database.open_transaction() as connection:
        (link,) = connection.execute(database.links.select())
    assert (link.lifetime, link.last_version) == (3000 * DAY, 2)


@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [("FORECAST_SHARES_PER_HOUR", "3", "rate_limit"), ("FORECAST_STORE_MB", None, "store_full")],
)
def test_limits_hold_under_concurrent_shares_and_evict_nothing(store, analysis, monkeypatch, limit, value, code):
    monkeypatch.setenv(limit, value or str(3.5 * len(snapshot.serialize_snapshot(analysis)) / 1e6))
    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(links.create_link, analysis, "A", 7) for _ in range(8)]
    assert [future.exception().code for future in futures if future.exception()] == [code] * 5
    assert [links.open_link(get_token(future.result())).title for future in futures if not future.exception()] == [
        "A"
    ] * 3


def test_oversized_snapshot_is_refused(analysis, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_MEGABYTES", 0.001)
    assert catch_error(links.create_link, analysis, "A", 7).code == "link_too_large"


@pytest.mark.slow
def test_concurrent_processes_migrate_once(store):
    code = "from forecast.storage import database; print(flush=True); input(); database.delete_expired_rows()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        os.write(process.stdin.fileno(), b"\n")
    assert [process.communicate() and process.returncode for process in processes] == [0] * 4
    with database.open_transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), database.schema) == []


def test_database_of_a_later_release_is_refused(analysis):
    with database.open_transaction(writing=True) as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    database._get_engine.cache_clear()
    assert catch_error(links.create_link, analysis, "A", 7).code == "database_unavailable"


def test_unreachable_database_stops_only_sharing(monkeypatch):
    monkeypatch.setenv("FORECAST_DATABASE_URL", f"postgresql://nobody:hunter2@127.0.0.1:{driver.find_free_port()}/none")
    assert "hunter2" not in str(catch_error(forecast.share, [1, 2, 3]))
    assert len(forecast.predict([1, 2, 3])) == 12


def test_share_command_prints_the_public_url_then_the_key(tmp_path, command, monkeypatch):
    (path := tmp_path / "sales.csv").write_bytes(make_product_csv())
    assert "only on this computer" in command("share", path).stderr
    monkeypatch.setenv("FORECAST_PUBLIC_URL", "https://forecast.example.com/")
    result = command("share", path)
    url, key = result.stdout.split()
    assert url.startswith("https://forecast.example.com/?link=") and "only on this computer" not in result.stderr
    assert command("share", path, "--key", key).stdout == result.stdout
    other_filter = ["share", path, "--key", key, "--filter", "Product=Tea"]
    assert (command(*other_filter).exit_code, command(*other_filter, "--confirm").exit_code) == (1, 0)
    assert command("revoke", key, "--version", 3).exit_code == 0
    assert (command("revoke", key).exit_code, command("revoke", key).exit_code) == (0, 1)
