import numpy as np
import pytest
from pytest import approx

from forecast import Adjustment, Budget
from tests.support.calendar import make_sales
from tests.support.data import analyze_data

SALES = make_sales("2023-01-01", "2024-06-10", lambda dates: np.where(dates.day > 25, 300, 100))
PERIODS = pytest.mark.parametrize("period", ["day", "week", "month"])


@PERIODS
def test_close_is_booked_plus_daily_forecast(period):
    close = analyze_data(SALES, period=period).month_close
    assert (close.elapsed_days, len(close.path)) == (10, 30)
    assert close.booked == approx(SALES["2024-06"].sum())
    assert close.value == approx(4000, rel=0.05)
    assert close.booked < close.bounds[0, -1] < close.value < close.bounds[1, -1]
    assert close.last_year[-1] == approx(SALES["2023-06"].sum())


@pytest.mark.parametrize("adjustments", [[], [Adjustment("Rise", "2024-06", percent=20)]])
def test_close_equals_first_month_of_outlook(adjustments):
    analysis = analyze_data(SALES, adjustments=adjustments)
    assert analysis.month_close.value == approx(analysis.outlook.point[0])
    assert analysis.month_close.bounds[:, -1] == approx(analysis.outlook.bounds[:, 0])


def test_finished_month_has_no_close():
    assert analyze_data(SALES[:"2024-05-31"]).month_close is None


@PERIODS
def test_year_total_and_monthly_budget_work_in_every_period(period):
    analysis = analyze_data(SALES, period=period, fiscal_start=4, budgets=[Budget(months=range(3000, 4200, 100))])
    expected = analyze_data(SALES, fiscal_start=4).years[0]
    assert (analysis.years[0].label, analysis.years[0].value) == ("FY2025", approx(expected.value, rel=0.02))
    assert sum(quarter.value for quarter in analysis.quarters[:4]) == approx(analysis.years[0].value)
    assert analysis.budgets[0].planned.sum() == approx(analysis.budgets[0].amount) == 42_600
    assert analysis.month_close.budget == approx(3200)
