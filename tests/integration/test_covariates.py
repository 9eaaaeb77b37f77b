"""Holidays, events, drivers and the month's close, through every interface."""

import datetime
import io
import zlib

import openpyxl
import pandas as pd
from click.testing import CliRunner
from pytest import approx

import forecast
from forecast import Adjustment, DriverValue, Event, Reading, Settings
from forecast.analysis.scope import get_reader_inputs
from forecast.cli import main
from forecast.dashboard.changes import UpdateSettings
from forecast.dashboard.tabs.plan_grids import build_change_rows
from forecast.storage.snapshot import deserialize_snapshot, serialize_snapshot
from tests.support.calendar import DAILY_SHOP, make_promotion_table
from tests.support.data import analyze_data
from tests.support.page import Page

OPTIONS = {
    "period": "day",
    "drivers": ["Promo"],
    "country": "DE",
    "events": [Event("Fair", "2025-06-13", "2025-06-14")],
    "driver_values": [DriverValue("Promo", "2025-11-19", 1, "2025-11-20")],
}
FLAGS = "--period day --driver Promo --country DE --event Fair 2025-06-13..2025-06-14"


def run_command(name, flags):
    result = CliRunner().invoke(main, [name, str(DAILY_SHOP), *flags.split()])
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout))


def test_command_settings_file_and_api_agree(tmp_path):
    expected, path = forecast.predict(DAILY_SHOP, **OPTIONS).forecast.tolist(), tmp_path / "settings.json"
    flags = f"{FLAGS} --driver-value Promo 2025-11-19..2025-11-20 1 --save-settings {path}"
    assert run_command("predict", flags).forecast.tolist() == approx(expected)
    assert run_command("predict", f"--settings {path}").forecast.tolist() == approx(expected)


def test_plan_prints_effects_and_close():
    effects = run_command("plan", f"{FLAGS} --show effects").set_index("Name").Effect
    assert (effects["Promo"], effects["Christmas Day"]) == (approx(30, abs=3), -100)
    close = run_command("plan", "--show close").iloc[0]
    assert (close.Month, close.Outlook) == ("2025-11", approx(forecast.predict(DAILY_SHOP).forecast[0]))


def test_link_reproduces_the_forecast_from_its_own_contents():
    analysis = analyze_data(DAILY_SHOP, **OPTIONS)
    stored = deserialize_snapshot(serialize_snapshot(analysis))
    assert (stored.effects, stored.month_close.value) == (analysis.effects, analysis.month_close.value)
    assert forecast.analyze(*get_reader_inputs(stored), ()).outlook.point == approx(analysis.outlook.point)


def test_link_holds_no_covariate_of_another_filter_or_series():
    table = make_promotion_table().loc["2024-06":]
    table = pd.concat(
        [table.assign(Client="Acme", Wages=777.25), table.assign(Client="Bolt", Wages=777.25, Promo=4242.5)]
    )
    items = {"events": [Event("Bolt launch", "2024-08-01")], "driver_values": [DriverValue("Promo", "2025-01", 9191.5)]}
    settings = Settings(Reading(filters=[("Client", "Bolt")], drivers=["Promo"]), **items)
    settings = settings.with_changes(filters=[("Client", "Acme")])
    analysis = forecast.analyze(forecast.read(table.to_csv().encode(), settings.reading), settings)
    text = zlib.decompress(serialize_snapshot(analysis)).decode()
    assert "Promo" in text
    assert not [marker for marker in ("Bolt", "bolt", "4242.5", "9191.5", "Wages", "777.25") if marker in text]


def test_reports_state_effects_and_close(tmp_path):
    analysis = analyze_data(DAILY_SHOP, **OPTIONS)
    for name in ("report.xlsx", "report.html"):
        forecast.report(DAILY_SHOP, tmp_path / name, **OPTIONS)
    rows = {row[0]: row for sheet in openpyxl.load_workbook(tmp_path / "report.xlsx") for row in sheet.values if row}
    assert rows["Nov 2025"][2] == approx(analysis.month_close.value)
    assert rows["Promo"][1] == "driver"
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{analysis.month_close.value:,.0f}" in html
    assert f"Promo: +{analysis.effects[0].percent:.0f}%" in html


def test_page_offers_driver_and_takes_country_and_event():
    page = Page().upload_file(DAILY_SHOP.read_bytes()).click_button("Use Promo as a driver").set_widget("country", "DE")
    page.set_widget("show events", True)
    page.app.get_by_key("event name").set_value("Fair")
    page.app.get_by_key("event start").set_value(datetime.date(2025, 6, 13))
    page.click_button("Add the event")
    expected = forecast.predict(DAILY_SHOP, drivers=["Promo"], country="DE", events=[Event("Fair", "2025-06-13")])
    assert page.analysis.outlook.point == approx(expected.forecast.tolist())
    assert {"Promo", "Fair"} <= {effect.name for effect in page.analysis.effects}


def test_page_keeps_known_change_when_period_is_switched():
    page = Page().upload_file(DAILY_SHOP.read_bytes()).set_widget("shown period", "week").open_tab("Plan")
    page.open_containers("changes form", "budget grid")
    adjustments = (
        Adjustment("Stall", "2025-12-01", "2025-12-08", amount=700),
        Adjustment("Hire", "2025-12", "2025-12", amount=310),
    )
    page.session.pending_changes.append(UpdateSettings({"adjustments": adjustments}))
    page.run_script()
    for period in ("day", "month", "week"):
        page.open_tab("Forecast").set_widget("shown period", period).open_tab("Plan")
        outlook = page.analysis.extended_outlook
        assert page.analysis.subject.timeline.unit == period
        assert (outlook.point - outlook.baseline).sum() == approx(1710)
        assert [row["From"] for row in build_change_rows(page.analysis)] == ["2025-12-01", "2025-12"]
