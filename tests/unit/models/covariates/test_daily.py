import numpy as np
import pandas as pd
import pytest
from pytest import approx

import forecast
from tests.support.calendar import get_forecast_by_period, is_near_holiday, make_sales


def predict_days(sales, horizon, **options):
    return get_forecast_by_period(forecast.predict(sales, horizon, period="day", **options))


def test_sales_that_double_each_december_are_forecast_to_double():
    sales = make_sales("2020-01-01", "2024-10-31", lambda dates: np.where(dates.month == 12, 200, 100))
    days = predict_days(sales, 92)
    assert days["2024-12-01":"2024-12-31"].to_numpy() == approx(200, rel=0.06)
    assert days["2025-01-01":].to_numpy() == approx(100, rel=0.06)


def test_weekday_and_day_of_month_patterns_are_learnt():
    def compute_mean(dates):
        return 100 * np.where(dates.day_of_week == 5, 1.5, 1) * np.where(dates.day == 1, 1.4, 1)

    days = predict_days(make_sales("2023-01-01", "2024-06-15", compute_mean), 28)
    assert days.to_numpy() == approx(compute_mean(pd.to_datetime(days.index)), rel=0.06)


def test_one_year_of_weeks_gives_last_years_shape():
    def compute_mean(dates):
        return 1000 + 400 * np.sin(2 * np.pi * dates.day_of_year / 365)

    sales = make_sales("2023-01-02", "2023-12-25", compute_mean, 0.03, "7D")
    weeks = get_forecast_by_period(forecast.predict(sales, 52, period="week"))
    assert np.abs(weeks / compute_mean(pd.to_datetime(weeks.index)) - 1).mean() < 0.06


def test_black_friday_is_found_without_a_country():
    sales = make_sales(
        "2021-01-01", "2024-11-20", lambda dates: np.where(is_near_holiday(dates, "Black Friday"), 400, 100)
    )
    days = predict_days(sales, 14)
    assert days["2024-11-29"] == approx(400, rel=0.12)
    assert days.drop("2024-11-29").to_numpy() == approx(100, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_noise_supports_no_moving_holiday_and_gives_a_flat_forecast(seed):
    dataset = forecast.read(
        make_sales("2022-01-01", "2024-09-30", noise=0.3, seed=seed), forecast.Reading(period="day")
    )
    analysis = forecast.analyze(dataset, sections=["effects"])
    assert analysis.effects == ()
    assert np.abs(analysis.outlook.point / 100 - 1).mean() < 0.07


@pytest.mark.parametrize("keeps_rows", [True, False])
def test_closed_weekday_and_holidays_are_zero(keeps_rows):
    sales = make_sales("2023-01-01", "2025-04-14")
    is_closed = (sales.index.day_of_week == 6) | is_near_holiday(sales.index, "Easter", 1, 1)
    days = predict_days(sales.mask(is_closed, 0) if keeps_rows else sales[~is_closed], 8, country="DE")
    assert list(days.index[days == 0]) == ["2025-04-20", "2025-04-21"]
    assert days[days > 0].to_numpy() == approx(100, rel=0.08)


def test_closed_season_is_zero():
    sales = make_sales("2022-04-01", "2024-08-31", lambda dates: np.where(dates.month.isin(range(4, 10)), 100, 0))
    assert forecast.predict(sales, 8).forecast.tolist() == approx([3000, 0, 0, 0, 0, 0, 0, 3000], rel=0.04)


def test_refurbishment_does_not_recur_or_lower_the_level():
    sales = make_sales("2022-01-01", "2024-09-30")
    sales["2023-10-01":"2023-11-30"] = 0
    assert forecast.predict(sales, 2).forecast.tolist() == approx([3100, 3000], rel=0.04)


def test_shutdown_is_zero_with_an_interval_that_allows_reopening():
    sales = make_sales("2023-01-01", "2024-07-31", lambda dates: np.where(dates < "2024-06-10", 100, 0))
    result = forecast.predict(sales, 1)
    assert result.forecast[0] == 0
    assert result.hi80[0] > 3000


@pytest.mark.parametrize(
    ("first", "shift", "factor"), [("2023-01-01", "2024-01-01", 0.5), ("2023-10-01", "2024-10-01", 2)]
)
def test_level_shift_lasts_and_does_not_recur(first, shift, factor):
    sales = make_sales(first, "2024-12-31", lambda dates: np.where(dates < shift, 100, 100 * factor))
    assert predict_days(sales, 365).to_numpy() == approx(100 * factor, rel=0.12)


def test_linear_growth_is_not_taken_for_a_season():
    sales = make_sales("2024-01-01", "2024-12-31", lambda dates: 100 + np.arange(len(dates)), noise=0.02)
    expected = 100 + np.arange(366, 366 + 180)
    assert predict_days(sales, 180).to_numpy() == approx(expected, rel=0.15)


def test_net_amount_keeps_its_negative_weekday():
    sales = make_sales("2024-01-01", "2024-06-30", lambda dates: np.where(dates.day_of_week == 0, -40, 30))
    assert predict_days(sales, 3).tolist() == approx([-40, 30, 30], abs=4)


def test_monthly_invoices_do_not_depend_on_the_length_of_the_month():
    sales = make_sales("2022-01-01", "2024-12-31", lambda dates: np.where(dates.day <= 2, 500, 0), noise=0.02)
    assert forecast.predict(sales, 3).forecast.to_numpy() == approx(1000, rel=0.04)


def test_intervals_hold_their_share_of_actuals():
    table = pd.DataFrame(
        {f"Shop {seed}": make_sales("2023-01-01", "2024-09-30", noise=0.2, seed=seed) for seed in range(12)}
    )
    result = forecast.predict(table.iloc[:-56], period="day")
    actual = table.iloc[-56:].to_numpy().T.ravel()
    assert 0.75 <= ((result.lo80 <= actual) & (actual <= result.hi80)).mean() <= 0.88
    assert 0.92 <= ((result.lo95 <= actual) & (actual <= result.hi95)).mean() <= 0.99
