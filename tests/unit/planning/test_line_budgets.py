import calendar

import numpy as np
import pytest
from pytest import approx

import forecast
from forecast import Budget, ForecastError, Settings
from forecast.api_inputs import load_inputs
from forecast.ingest.parsing.budget_labels import parse_pasted_budget
from forecast.samples import DATA_DIRECTORY
from tests.support.data import SALES, analyze_data, analyze_sales, format_month, make_csv, make_monthly_csv
from tests.support.statements import STATEMENT, format_statement

MONTHS = {name: 140_000 + 2000 * index for index, name in enumerate(calendar.month_abbr[1:])}
LINE_BUDGETS = {"Shop sales": 37_000, "Online sales": 12_000, "Materials": 20_000, "Rent": 3000, "Wages": 5000}
BUDGET_FILE = format_statement({name: np.full(12, value) for name, value in LINE_BUDGETS.items()}, first_month=24)


def get_budget_by_period(data, **options):
    return forecast.plan(data, "budget", **options).set_index("Month").Budget.to_dict()


@pytest.mark.parametrize(
    "text",
    [
        " ".join(f"{name} {value}" for name, value in MONTHS.items()),
        "\n".join(f"{name}: ${value:,}" for name, value in reversed(MONTHS.items())),
        "Month\tBudget\n" + "\n".join(f"{name}\t{value}" for name, value in MONTHS.items()),
        "\t" + "\t".join(MONTHS) + "\nRevenue\t" + "\t".join(map(str, MONTHS.values())),
    ],
)
def test_pasted_figure_stays_with_its_month_under_an_april_year(text):
    budget = get_budget_by_period(make_monthly_csv(SALES[:30]), budgets=[parse_pasted_budget(text)], fiscal_start=4)
    assert (budget["2024-04"], budget["2024-12"], budget["2025-01"]) == (MONTHS["Apr"], MONTHS["Dec"], MONTHS["Jan"])


def test_pasted_years_are_used_and_amounts_like_years_are_not():
    dated = parse_pasted_budget("\n".join(f"{name} 2025\t{value}" for name, value in MONTHS.items()))
    assert (dated.year, dated.fiscal_start, dated.months) == (2025, 1, tuple(MONTHS.values()))
    small = parse_pasted_budget(" ".join(f"{name} {2000 + index}" for index, name in enumerate(MONTHS)))
    assert (small.year, small.months) == (None, tuple(range(2000, 2012)))


def test_pasted_budget_with_a_repeated_month_is_an_error():
    with pytest.raises(ForecastError) as error:
        parse_pasted_budget(" ".join(f"{name} {value}" for name, value in MONTHS.items()).replace("Feb", "Jan"))
    assert error.value.code == "budget_length"


def test_changing_the_fiscal_start_moves_no_figure():
    saved = Settings.from_json(analyze_sales(budgets=[Budget(months=tuple(MONTHS.values()))]).settings_file())
    budget = get_budget_by_period(make_monthly_csv(SALES[:30]), settings=saved, fiscal_start=4)
    assert budget == {format_month(index): value for index, value in enumerate(MONTHS.values(), 24)}


def test_budget_file_fills_lines_and_their_totals():
    analysis = forecast.analyze(*load_inputs(STATEMENT, None, {"budget_file": BUDGET_FILE, "series": "Net Income"}))
    budgets = {row.name: row.budget for row in analysis.statement.rows}
    assert [budgets[name] for name in ("Rent", "Total Income", "Net Income")] == [36_000, 588_000, 252_000]
    assert analysis.budgets[0].amount == 252_000
    assert [name for name, _ in analysis.statement.gap_causes] == ["Wages"]


def test_total_has_no_budget_while_one_of_its_lines_lacks_one():
    table = forecast.plan(STATEMENT, "statement", budgets=[Budget(500_000)]).set_index("Line")
    assert table.Budget.dropna().to_dict() == {"Total Income": 500_000}


def test_budget_sheet_of_the_sample():
    table = forecast.plan(DATA_DIRECTORY / "statement.xlsx", "statement", budget_sheet="Budget").set_index("Line")
    assert (table.Budget["Rent"], table.Variance["Rent"]) == approx((138_000, 0), abs=1)


def test_unmatched_budget_line_is_named():
    dataset, _ = load_inputs(STATEMENT, None, {"budget_file": BUDGET_FILE.replace(b"Rent", b"Lease")})
    assert dataset.notes[-1].parameters == {"names": ["Lease"]}


@pytest.mark.parametrize(
    ("budget_file", "code"),
    [
        (make_monthly_csv([5] * 7, "Budget"), "budget_length"),
        (format_statement({"A": [1] * 12, "B": [3] * 12}), "budget_lines"),
    ],
)
def test_unusable_budget_file_is_an_error(budget_file, code):
    with pytest.raises(ForecastError) as error:
        forecast.plan(STATEMENT, budget_file=budget_file)
    assert error.value.code == code


def test_budget_names_a_group_of_plans():
    rows = [
        f"{format_month(index)},{version},{sales},{costs},{sales - costs}"
        for version, count, sales, costs in (("Actual", 18, 100, 60), ("Budget", 24, 110, 50))
        for index in range(count)
    ]
    data = make_csv(" / ".join(["Month,Scenario,Revenue,Costs,Profit", *rows]))
    statement = analyze_data(data, budgets=[Budget(column="budget")]).statement
    assert [row.variance for row in statement.rows] == approx([-120, 120, -240])
