import numpy as np
import pytest
from pytest import approx

from forecast import Budget, Settings
from tests.support.data import SALES, analyze_data, analyze_sales, format_month, make_csv, make_monthly_csv

BUDGET_FILE = make_csv(
    "Month,Sales,Budget / "
    + " / ".join(f"{format_month(index)},{100 if index < 18 else ''},150" for index in range(24))
)


def test_variance_probability_and_needed_amounts_agree_with_the_total():
    year = analyze_sales().years[0]
    even, stretch = (analyze_sales(budgets=[Budget(total)]).budgets[0] for total in (year.value, year.bounds[1]))
    assert (even.chance, stretch.chance) == approx((50, 10))
    assert stretch.gap == approx(year.value - year.bounds[1])
    assert year.actual + np.nansum(stretch.needed) == approx(stretch.amount)


def test_lower_is_better_for_costs():
    (variance,) = analyze_data(make_monthly_csv(SALES[:30], "Expenses"), budgets=[Budget(1e6)]).budgets
    assert variance.lower_is_better and variance.chance > 99


@pytest.mark.parametrize(("column", "series"), [("Budget", None), ("Budget", "sales"), ("budget", " SALES ")])
def test_budget_column_is_matched_in_any_case_and_never_fitted(column, series):
    (variance,) = analyze_data(BUDGET_FILE, budgets=[Budget(column=column, series=series)]).budgets
    assert (variance.amount, variance.gap) == approx((1800, -600))


def test_saved_budget_keeps_its_series_and_year():
    saved = Settings.from_json(analyze_sales(budgets=[Budget(15_000)]).settings_file())
    assert (saved.budgets[0].series, saved.budgets[0].year) == ("Sales", 2024)
    assert not analyze_data(make_monthly_csv(SALES, "Units"), budgets=saved.budgets).budgets


def test_budget_with_too_few_months_is_a_problem():
    assert analyze_sales(budgets=[Budget(months=(1, 2, 3))]).problems["budget"].parameters["code"] == "budget_length"
