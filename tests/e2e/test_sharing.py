"""An owner with two clients, and their readers, in Chromium on SQLite and on PostgreSQL."""

import time

import pytest
from playwright.sync_api import expect

import forecast
from forecast.storage import database, links
from tests.support import driver, services, sharing
from tests.support.data import make_monthly_csv, make_seasonal_values
from tests.support.driver import click_button, create_link, open_page, open_tab, upload_file
from tests.support.sharing import close_dialog, filter_to_client, find_link, make_client_csv, read_figures

PAYROLL_CSV = make_monthly_csv(40 * make_seasonal_values(30, 3), "Payroll")
LINK_CLOSED = "does not exist, has expired or was revoked"


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def server(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("server")
    environment = {"FORECAST_DATA_DIR": str(directory)}
    if request.param == "postgres":
        environment["FORECAST_DATABASE_URL"] = services.create_database(*request.getfixturevalue("postgres_server"))
    with driver.run_dashboard(directory, **environment) as process:
        process.environment = environment | {"FORECAST_PUBLIC_URL": process.url}
        yield process


@pytest.fixture(autouse=True)
def use_server_store(server, isolate_configuration, monkeypatch):
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def owner(browser, server):
    permissions = ["clipboard-read", "clipboard-write"]
    return sharing.open_with_upload(browser, server.url, make_client_csv(), permissions=permissions)


def share_bolt(month_count=30, **options):
    return forecast.share(make_client_csv(month_count).encode(), filters=(("Client", "Bolt"),), **options)


def list_versions(key):
    return list(links.open_own_link(key).published)


def count_links():
    with database.open_transaction() as connection:
        return len(connection.execute(database.links.select()).all())


def double_click(page, name):
    with driver.expect_rerun(page):
        page.get_by_role("button", name=name).dblclick(delay=40)


def test_second_clients_link_has_nothing_of_the_first(browser, owner):
    filter_to_client(owner, "Bolt")
    sharing.set_budget(owner, "987,654")
    sharing.fill_adjustment(owner, "Zebra deal", "+10%")
    click_button(owner, "Add the change")
    bolt_url, bolt_key = create_link(owner)
    close_dialog(owner)
    sharing.set_budget(owner, "876,543")
    find_link(owner, bolt_key)
    click_button(owner, "Publish a new version")
    close_dialog(owner)

    filter_to_client(owner, "Acme")
    acme_figures = read_figures(owner)
    acme_url, acme_key = create_link(owner)
    assert "Bolt" not in owner.get_by_role("dialog").inner_text()
    assert (acme_url, acme_key) != (bolt_url, bolt_key)

    reader = open_page(browser, acme_url)
    assert read_figures(reader) == acme_figures
    assert reader.locator("input[type=file]").count() == 0
    driver.open_download_menu(reader)
    texts = [driver.download_file(reader, "Settings").decode()]
    reader.keyboard.press("Escape")
    for tab in ("Trend", "Holdout", "Plan", "Data", "Forecast"):
        open_tab(reader, tab)
        texts.append(reader.get_by_test_id("stMain").text_content())
    bolt_figures = [f"{value:,.0f}" for value in sharing.CLIENT_REVENUE["Bolt"]]
    markers = ["Bolt", "Zebra", "987,654", "876,543", "876543", "What moved", *bolt_figures]
    assert [marker for marker in markers if marker in " ".join(texts)] == []
    assert links.open_own_link(acme_key).analysis.settings.recorded is None

    reader = open_page(browser, bolt_url)
    open_tab(reader, "Plan")
    expect(reader.get_by_text("The budget is 876,543")).to_be_visible()
    assert "Acme" not in reader.get_by_test_id("stMain").text_content()


def test_publish_stores_what_is_on_screen_after_a_confirmation(browser, owner):
    link = forecast.share(make_client_csv().encode())
    filter_to_client(owner, "Acme")
    driver.select_option(owner, "Method", "Straight line")
    figures = read_figures(owner)
    find_link(owner, link.key)
    expect(owner.get_by_role("button", name="Publish a new version")).to_be_disabled()
    with driver.expect_rerun(owner):
        owner.get_by_text("Show Revenue (only Client = Acme) to").click()
    click_button(owner, "Publish a new version")
    assert read_figures(open_page(browser, link.url)) == figures


def test_payroll_needs_a_confirmation_and_can_be_withdrawn_from_an_open_page(browser, server):
    link = share_bolt()
    owner = sharing.open_with_upload(browser, server.url, PAYROLL_CSV)
    find_link(owner, link.key)
    expect(owner.get_by_text("shows Revenue (only Client = Bolt). The page shows Payroll")).to_be_visible()
    expect(owner.get_by_role("button", name="Publish a new version")).to_be_disabled()
    with driver.expect_rerun(owner):
        owner.get_by_text("to this link's readers").click()
    click_button(owner, "Publish a new version")
    reader = open_page(browser, link.url)
    expect(reader.get_by_text("Payroll is forecast")).to_be_visible()
    expect(reader.get_by_text("What moved")).to_have_count(0)

    click_button(owner, "Withdraw version 2")
    assert list_versions(link.key) == [1, 2]
    double_click(owner, "Yes, delete")
    expect(owner.get_by_text("Version 2 was withdrawn")).to_be_visible()
    assert list_versions(link.key) == [1]
    open_tab(reader, "Trend")
    expect(reader.get_by_text("Version 2 was withdrawn")).to_be_visible()
    assert "Payroll" not in reader.get_by_test_id("stMain").text_content()


def test_double_clicks_act_once_and_both_buttons_copy(owner):
    sharing.fill_adjustment(owner, "Price rise", "+10%")
    double_click(owner, "Add the change")
    link_count = count_links()
    click_button(owner, "Share")
    double_click(owner, "Create the link")
    url, key = driver.read_link_and_key(owner)
    assert count_links() == link_count + 1
    assert len(links.open_own_link(key).analysis.settings.adjustments) == 1
    for label, expected in (("Copy the link", url), ("Copy the key", key)):
        owner.get_by_role("button", name=label).click()
        assert owner.evaluate("navigator.clipboard.readText()") == expected

    close_dialog(owner)
    upload_file(owner, make_client_csv(31), "newer.csv")
    find_link(owner, key)
    click_button(owner, "Use the link's settings")
    double_click(owner, "Publish a new version")
    expect(owner.get_by_text("Version 2 is published")).to_be_visible()
    assert list_versions(key) == [1, 2]
    analysis = links.open_own_link(key).analysis
    assert (analysis.subject.values.shape[1], len(analysis.settings.adjustments)) == (31, 1)


def test_publish_renews_the_link_and_readers_keep_both_versions(browser, owner):
    link = forecast.share(make_client_csv(29).encode(), days=90)
    reader = open_page(browser, link.url)
    first_figures = read_figures(reader)
    with database.open_transaction(writing=True) as connection:
        connection.execute(database.links.update().values(expires=int(time.time()) + links.SECONDS_PER_DAY))
    find_link(owner, link.key)
    click_button(owner, "Publish a new version")
    assert links.open_own_link(link.key).expires >= link.expires

    reader.reload()
    expect(reader.get_by_text("Jun 2024 was forecast at")).to_be_visible()
    assert read_figures(reader) != first_figures
    with driver.expect_rerun(reader):
        reader.get_by_role("combobox", name="Showing").click()
        reader.get_by_role("option", name="Version 1").click()
    assert read_figures(reader) == first_figures
    driver.select_option(reader, "Method", "Straight line")
    expect(reader.get_by_text("This is your own copy")).to_be_visible()
    assert read_figures(reader) != first_figures
    click_button(reader, "Back to the shared figures")
    assert read_figures(reader) == first_figures


def test_revoke_needs_the_key_and_a_confirmation_and_stops_downloads(browser, server):
    link = share_bolt()
    reader, owner = open_page(browser, link.url), open_page(browser, server.url, width=390)
    driver.open_download_menu(reader)
    assert b"Bolt" in driver.download_file(reader, "Settings")
    find_link(owner, link.key[:-1])
    expect(owner.get_by_text("No link has this key")).to_be_visible()
    owner.get_by_role("textbox", name="Owner's key").fill(f" {link.key} ")
    click_button(owner, "Find the link")
    revoke_button = owner.get_by_role("button", name="Revoke and delete")
    revoke_button.scroll_into_view_if_needed()
    initial_box = revoke_button.bounding_box()
    double_click(owner, "Revoke and delete")
    assert revoke_button.bounding_box() == initial_box
    assert list_versions(link.key) == [1]
    click_button(owner, "Keep it")
    click_button(owner, "Revoke and delete")
    click_button(owner, "Yes, delete")
    expect(owner.get_by_text("were deleted")).to_be_visible()

    downloads = []
    reader.on("download", lambda download: downloads.append(download))
    click_button(reader, "Settings")
    expect(reader.get_by_text(LINK_CLOSED)).to_be_visible()
    assert downloads == []
    assert "Bolt" not in reader.inner_text("body")
    assert links.derive_token(link.key) not in server.log_path.read_text()


def test_download_is_refused_after_its_baseline_is_withdrawn(browser):
    link = share_bolt(29)
    share_bolt(30, key=link.key)
    reader = open_page(browser, link.url)
    driver.open_download_menu(reader)
    forecast.revoke(link.key, 1)
    downloads = []
    reader.on("download", lambda download: downloads.append(download))
    click_button(reader, "Settings")
    expect(reader.get_by_text("What moved")).to_have_count(0)
    assert downloads == []
