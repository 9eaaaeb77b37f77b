import numpy as np
import pandas as pd
import pytest
from pytest import approx

import forecast
from tests.support.calendar import is_near_holiday, make_sales
from tests.support.data import analyze_data, make_monthly_csv, make_seasonal_values


@pytest.mark.parametrize("country", [None, "CN"])
@pytest.mark.parametrize("year", [2023, 2024])
def test_lunar_new_year_lands_in_its_month(year, country):
    def compute_mean(dates):
        return np.where(is_near_holiday(dates, "Lunar New Year", 0, 13), 30, 100)

    expected = make_sales("2016-01-01", f"{year}-02-28", compute_mean, noise=0).resample("MS").sum()
    history = expected[:-2] * np.random.default_rng(0).normal(1, 0.03, len(expected) - 2)
    assert forecast.predict(history, 2, country=country).forecast.tolist() == approx(expected[-2:].tolist(), rel=0.1)


@pytest.mark.parametrize("outlier_index", [None, 14, 26, 27, 37])
def test_season_and_one_outlier_support_no_holiday(outlier_index):
    values = make_seasonal_values(48)
    if outlier_index:
        values[outlier_index] *= 3
    assert analyze_data(make_monthly_csv(values)).effects == ()


@pytest.mark.parametrize("is_dated", [True, False])
def test_monthly_driver_gives_its_elasticity(is_dated):
    rng = np.random.default_rng(0)
    spend = rng.uniform(50, 200, 21).round()
    expected = 1000 * (spend / 100) ** 0.4
    table = pd.DataFrame({"Sales": np.append(expected[:18] * rng.normal(1, 0.02, 18), [np.nan] * 3), "Ads": spend})
    table = table.set_axis(pd.period_range("2023-01", periods=21, freq="M")) if is_dated else table
    assert forecast.predict(table, 3, drivers=["Ads"]).forecast.tolist() == approx(expected[18:], rel=0.04)
    assert forecast.plan(table, "effects", drivers=["Ads"]).Effect[0] == approx(100 * (1.1**0.4 - 1), abs=0.5)
