import numpy as np
import pandas as pd
import pytest
from pytest import approx

import forecast
from forecast import Adjustment, DriverValue, Event, ForecastError
from tests.support.calendar import get_forecast_by_period, make_promotion_table, make_sales
from tests.support.data import analyze_data

OPTIONS = {"period": "day", "drivers": ["Promo"]}


def get_note_codes(analysis):
    return [note.code for note in analysis.notes]


def test_effect_has_size_interval_marks_and_errors():
    table = make_promotion_table()
    [effect] = analyze_data(table, **OPTIONS).effects
    assert (effect.name, effect.kind, effect.contrast) == ("Promo", "driver", (0, 1))
    assert effect.percent == approx(30, abs=2)
    assert effect.percent - 4 < effect.lower < effect.percent < effect.upper < effect.percent + 4
    assert effect.periods == tuple(np.flatnonzero(table.Promo[: 731 + 12]))
    assert effect.error_with < 0.6 * effect.error_without


def test_planned_value_overrides_the_file_and_changes_only_its_days():
    table = make_promotion_table()
    table.loc["2025", "Promo"] = 0
    planned = [DriverValue("promo", "2025-01-03", 1, "2025-01-04"), DriverValue("Promo", "2024-12", 1)]
    before, after = (forecast.predict(table, 7, driver_values=items, **OPTIONS).forecast for items in ([], planned))
    assert (after / before).tolist() == approx([1, 1, 1.3, 1.3, 1, 1, 1], abs=0.025)


def test_missing_future_values_get_a_stated_assumption():
    table = make_promotion_table()
    assert "driver_assumed_mean" not in get_note_codes(analyze_data(table, horizon=28, **OPTIONS))
    analysis = analyze_data(table, horizon=35, **OPTIONS)
    [note] = analysis.notes
    share = table.Promo[731 - 91 : 731].mean()
    assert (note.code, note.parameters["start"]) == ("driver_assumed_mean", "29 Jan 2025")
    assert note.parameters["value"] == approx(share, abs=1e-3)
    assert analysis.outlook.point[28:] == approx(100 * 1.3**share, rel=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_noise_driver_hardly_moves_the_forecast(seed):
    table = make_promotion_table(seed, uplift=1)
    with_driver = forecast.predict(table, 28, **OPTIONS).forecast
    assert with_driver.tolist() == approx(forecast.predict(table.Sales, 28, period="day").forecast.tolist(), rel=0.012)


def test_event_takes_its_size_from_past_occurrences():
    dates = ["2023-06-10", "2023-09-02", "2024-03-16"]
    sales = make_sales("2023-01-01", "2024-07-31", lambda days: np.where(days.isin(pd.to_datetime(dates)), 250, 100))
    events = [*(Event("Fair", date) for date in [*dates, "2024-08-03"]), Event("New", "2024-08-05")]
    analysis = analyze_data(sales, period="day", horizon=5, events=events)
    assert analysis.outlook.point == approx([100, 100, 250, 100, 100], rel=0.08)
    assert [(note.code, note.parameters) for note in analysis.notes] == [("event_unobserved", {"name": "New"})]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"country": "XX"}, "unknown_country"),
        ({"events": [Event("Fair", "10/06/2024")]}, "invalid_date"),
        ({"events": [Event("Fair", "2024-02-30")]}, "invalid_date"),
        ({"events": [Event("Fair", "2024-06-10", "2024-06-09")]}, "invalid_date"),
        ({"driver_values": [DriverValue("Promo", "2925-01-01", 1)]}, "invalid_date"),
    ],
)
def test_invalid_covariate_is_rejected(options, code):
    with pytest.raises(ForecastError) as error:
        forecast.predict(make_promotion_table(), **OPTIONS, **options)
    assert error.value.code == code


def test_country_needs_dates():
    with pytest.raises(ForecastError) as error:
        forecast.predict([1, 2, 3], country="DE")
    assert error.value.code == "undated"


def test_other_method_reports_that_it_ignores_drivers():
    assert "covariates_unused" in get_note_codes(analyze_data(make_promotion_table(), model="line", **OPTIONS))


@pytest.mark.parametrize(("period", "cutoff"), [("day", "2024-09-30"), ("week", "2024-09-23"), ("month", "2024-09")])
def test_holdout_never_sees_later_sales(period, cutoff):
    table = make_promotion_table()
    modified = table.assign(Sales=table.Sales.mask((table.index > "2024-09-30") & table.Sales.notna(), 5))
    first, second = (forecast.holdout(data, cutoff, 3, period=period, drivers=["Promo"]) for data in (table, modified))
    assert first.forecast.tolist() == approx(second.forecast.tolist(), rel=1e-9)


def test_days_weeks_and_months_have_the_same_totals():
    sales = make_sales("2022-03-05", "2024-09-18", lambda dates: 100 + 30 * dates.day_of_week + dates.month, noise=0.2)
    days = get_forecast_by_period(forecast.predict(sales, 200, period="day", country="DE"))
    days = pd.concat([sales, days.set_axis(pd.to_datetime(days.index))])
    for period, frequency in (("week", "W"), ("month", "M"), ("quarter", "Q")):
        totals = get_forecast_by_period(forecast.predict(sales, 2, period=period, country="DE"))
        expected = days.groupby(days.index.to_period(frequency)).sum()[pd.PeriodIndex(totals.index, freq=frequency)]
        assert totals.tolist() == approx(expected.tolist(), rel=1e-6)


def test_series_in_a_batch_equals_the_series_alone():
    table = pd.DataFrame(
        {name: make_sales(first, "2024-06-20", seed=len(name)) for name, first in [("A", "2023"), ("Bb", "2024")]}
    )
    together = forecast.predict(table, 3).set_index("series").forecast
    for name in table:
        assert together[name].tolist() == approx(forecast.predict(table[name].dropna(), 3).forecast.tolist(), rel=1e-5)


def test_left_out_month_does_not_reach_the_daily_fit():
    sales = make_sales("2024-01-01", "2024-08-31", lambda dates: np.where(dates.month == 8, 500, 100))
    assert forecast.predict(sales, 1, leave_out=["2024-08"]).forecast[0] == approx(3000, rel=0.04)


def test_started_adjustment_is_not_counted_twice():
    sales = make_sales("2023-01-01", "2024-08-20", lambda dates: np.where(dates >= "2024-07-01", 150, 100))
    result = forecast.predict(sales, 2, adjustments=[Adjustment("Contract", "2024-07", percent=50)])
    assert result.forecast.tolist() == approx([4650, 4500], rel=0.04)


@pytest.mark.parametrize(("period", "horizon", "tested"), [("day", 56, 336), ("week", 13, 48), ("month", 12, 12)])
def test_default_horizon_and_backtest_suit_the_period(period, horizon, tested):
    sales = make_sales("2022-01-01", "2024-06-30")
    assert len(forecast.predict(sales, period=period)) == horizon
    assert set(forecast.backtest(sales, period=period).periods) == {tested}


def test_planned_value_far_outside_the_history_is_limited():
    planned = [DriverValue("Promo", "2025-01-01", 100)]
    analysis = analyze_data(make_promotion_table(), horizon=1, driver_values=planned, **OPTIONS)
    assert [(note.code, note.parameters["limit"]) for note in analysis.notes] == [("driver_limited", 4)]
    assert analysis.outlook.point[0] == approx(100 * 1.3**4, rel=0.1)


@pytest.mark.parametrize("changes", [{"horizon": 3}, {"country": "DE"}, {"leave_out": ["2024-02"]}])
def test_cached_backtest_equals_a_fresh_one(changes):
    sales, settings = make_sales("2023-01-01", "2024-06-30"), forecast.Settings(**changes)
    dataset = forecast.read(sales)
    initial = forecast.analyze(dataset, sections=["summary"]).scores[0].percent_error
    cached, fresh = (
        forecast.analyze(data, settings, ["summary"]).scores[0] for data in (dataset, forecast.read(sales))
    )
    assert cached.percent_error == fresh.percent_error != initial
