import numpy as np
import pandas as pd
from pytest import approx

from tests.support.data import SALES, analyze_data, analyze_sales, make_csv, make_monthly_csv


def test_year_total_is_actuals_plus_forecast():
    analysis = analyze_sales()
    year = analysis.years[0]
    assert (year.label, year.actual, year.last_year) == ("2024", approx(SALES[24:30].sum()), approx(SALES[12:24].sum()))
    assert year.value == approx(year.actual + analysis.outlook.point[:6].sum())
    assert sum(quarter.value for quarter in analysis.quarters[:4]) == approx(year.value)


def test_fiscal_year_is_named_after_its_last_month():
    year = analyze_sales(fiscal_start=4).years[0]
    assert (year.label, year.actual) == ("FY2025", approx(SALES[27:30].sum()))


def test_total_interval_is_between_independent_and_fully_correlated_errors():
    analysis = analyze_sales()
    half_widths, total = analysis.outlook.bounds[1] - analysis.outlook.point, analysis.summary_total
    assert 1.1 * np.linalg.norm(half_widths) < total.bounds[1] - total.value < 0.95 * half_widths.sum()


def test_partial_month_is_counted_once():
    days = " / ".join(f"{day:%Y-%m-%d},100" for day in pd.date_range("2024-01-01", "2024-07-04"))
    analysis = analyze_data(make_csv(f"Date,Sales / {days}"))
    assert analysis.years[0].actual == 18_600
    assert analysis.outlook.point[0] == approx(3100, rel=0.05) and analysis.outlook.bounds[2, 0] >= 400
    assert analysis.years[0].value == approx(36_600, rel=0.03)


def test_excluded_period_changes_the_fit_but_not_the_total():
    analysis = analyze_data(make_monthly_csv([10, 20, 900, 40, 50]), model="line", leave_out=["2022-03"])
    assert (analysis.outlook.point[0], analysis.years[0].actual) == approx((60, 1020))
    shortened = analyze_data([900, 800, 10, 20, 30], model="line", history_from=3)
    assert shortened.outlook.point[0] == approx(40)
