"""Files with other columns."""

import numpy as np
import pytest

import forecast
from forecast import ForecastError
from tests.support.data import SALES, format_month, make_monthly_csv
from tests.support.files import format_orders, generate_orders, make_file, read_files, sum_orders
from tests.support.reading import get_note, get_values, make_workbook

HISTORY = make_monthly_csv(SALES[:18])
BUDGET = [1000 + month for month in range(12)]
ORDERS = generate_orders("2024-01-01", "2024-06-10")
BUDGET_FILES = {
    "heading": make_file("x.csv", make_monthly_csv(BUDGET, "Budget", 2023)),
    "file name": make_file("Budget 2023.csv", make_monthly_csv(BUDGET, "Sales", 2023)),
    "sheet name": make_file(
        "x.xlsx", make_workbook(Plan=[["Month", "Sales"], *([format_month(n, 2023), BUDGET[n]] for n in range(12))])
    ),
    "answer": make_file("x.csv", make_monthly_csv(BUDGET, "Sales", 2023), combine="budget"),
}


@pytest.mark.parametrize("name", BUDGET_FILES)
@pytest.mark.parametrize("order", [1, -1])
def test_budget_file_becomes_a_plan_and_changes_no_actual(name, order):
    dataset = read_files(*[HISTORY, BUDGET_FILES[name]][::order])
    (plan,) = dataset.plans.values()
    assert (dataset.values.tolist(), plan[12:].tolist()) == ([SALES[:18].tolist()], BUDGET)


def test_revised_budget_replaces_the_earlier_one():
    dataset = read_files(HISTORY, BUDGET_FILES["heading"], make_monthly_csv([2000] * 12, "Budget", 2023))
    assert dataset.plans["Budget"][12:].tolist() == [2000] * 12


def test_quarterly_budget_is_spread_over_months():
    dataset = read_files(HISTORY, "Quarter,Budget / Q1 2023,300 / Q2 2023,600 / Q3 2023,900 / Q4 2023,30")
    assert dataset.plans["Budget"][12:].tolist() == [100] * 3 + [200] * 3 + [300] * 3 + [10] * 3


def test_monthly_budget_is_spread_over_weeks():
    dataset = read_files(format_orders(ORDERS), "Month,Budget / 2024-01,310 / 2024-02,290 / 2024-03,310", period="week")
    assert dataset.plans["Budget"][:12] == pytest.approx(70)


def test_budget_without_a_year_is_a_question():
    budget = "Month,Budget / Jan,1 / Feb,2 / Mar,3"
    with pytest.raises(ForecastError) as error:
        read_files(HISTORY, budget)
    assert (error.value.code, list(error.value.answers)) == ("no_year", ["2022", "2023", "2024"])
    assert read_files(HISTORY, make_file("b.csv", budget, year=2023)).plans["Budget"][12:].tolist() == [1, 2, 3]


def test_filter_applies_to_a_joined_file_or_leaves_it_out():
    by_region = "Month,Region,Budget / " + " / ".join(f"2024-0{n},North,7 / 2024-0{n},South,9" for n in range(1, 7))
    filters = (("Region", "North"),)
    assert read_files(format_orders(ORDERS), by_region, filters=filters).plans["Budget"].tolist() == [7] * 6
    dataset = read_files(format_orders(ORDERS), make_monthly_csv(BUDGET, "Budget", 2024), filters=filters)
    assert not dataset.plans and get_note(dataset, "source.file_not_filtered")["columns"] == ["Region"]


@pytest.mark.parametrize("order", [1, -1])
def test_joined_series_leaves_the_main_one_as_it_was(order):
    files = [format_orders(ORDERS), make_monthly_csv(range(100, 120), "Ad spend", 2023)][::order]
    dataset = read_files(*files)
    assert {code: value for code, value in get_values(dataset).items() if value} == sum_orders(ORDERS)
    assert get_values(dataset, "Ad spend")["2024-02"] == 113
    assert forecast.predict(dataset).equals(forecast.predict(read_files(format_orders(ORDERS))))


def test_another_ticker_is_a_series_of_its_own():
    closes = np.random.default_rng(0).lognormal(0, 0.05, (2, 14)).cumprod(axis=1) * [[100], [90]]
    files = [
        make_file(f"{name}.csv", make_monthly_csv(row[:12], "Close")) for name, row in zip("AB", closes, strict=True)
    ]
    update = make_file("B 2023.csv", make_monthly_csv(closes[1, 12:], "Close", 2023))
    dataset = read_files(*files, update)
    assert list(dataset.series_indexes) == ["Close", "B: Close"]
    assert dataset.values[1] == pytest.approx(closes[1])


def test_joined_column_is_a_driver_as_if_it_were_in_the_main_file():
    spend = np.random.default_rng(0).uniform(100, 300, 39).round()
    sales = (1000 + 3 * spend[:36]).tolist()
    rows = (f"{format_month(n)},{sales[n] if n < 36 else ''},{spend[n]}" for n in range(39))
    together = forecast.predict(("Month,Sales,Ad spend\n" + "\n".join(rows)).encode(), 3, drivers=["Ad spend"])
    apart = forecast.predict([make_monthly_csv(sales), make_monthly_csv(spend, "Ad spend")], 3, drivers=["ad spend"])
    assert apart.forecast.tolist() == pytest.approx(together.forecast.tolist())
