import pytest
from pytest import approx

import forecast
from forecast import ForecastError
from tests.support.data import analyze_data, make_csv, make_monthly_csv


def test_x_counts_missing_periods():
    analysis = analyze_data(make_csv("Month,Sales / 2024-01,10 / 2024-02,20 / 2024-05,50 / 2024-06,60"), model="line")
    assert (analysis.line.get_statistic("slope"), analysis.outlook.point[0]) == approx((10, 70))
    assert analysis.notes[0].parameters["periods"] == ["Mar 2024", "Apr 2024"]


def test_line_continues_month_ends_into_next_year():
    result = forecast.predict(make_csv("Date,Sales / 2024-10-31,5 / 2024-11-30,6 / 2024-12-31,7"), 3, "line")
    assert dict(zip(result.period, result.forecast, strict=True)) == approx({"2025-01": 8, "2025-02": 9, "2025-03": 10})


def test_growth_curve_rejects_zero_and_names_its_period():
    with pytest.raises(ForecastError, match="Mar 2022") as error:
        forecast.trend(make_monthly_csv([40, 44, 0, 53, 58, 64]), curve="growth")
    assert error.value.code == "non_positive_value"
