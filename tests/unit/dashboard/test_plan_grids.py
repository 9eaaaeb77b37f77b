import calendar

import pytest

from forecast import Adjustment, Budget, ForecastError
from forecast.dashboard.tabs import plan_grids
from tests.support.data import analyze_data
from tests.support.statements import STATEMENT

HEADINGS = calendar.month_abbr[1:]
CHANGE = Adjustment("Lease", "2024-09", percent=1.125, amount=-1.125, series="Rent", scenario="Worst")


@pytest.fixture(scope="module")
def analysis():
    budgets = [Budget(months=(1.125,) * 12, series="Rent"), Budget(9000, series="Wages"), Budget(7, year=2025)]
    return analyze_data(STATEMENT, model="line", budgets=budgets, adjustments=[CHANGE], scenario="Worst")


def save_budgets(analysis, **edits):
    rows = [row | edits.get(row["Line"], {}) for row in plan_grids.build_budget_rows(analysis, 2024, HEADINGS)]
    budgets = plan_grids.parse_budget_rows(analysis, 2024, HEADINGS, rows).values["budgets"]
    return {(budget.series, budget.year): budget.months or budget.total for budget in budgets}


def test_budget_grid_changes_only_the_edited_cells(analysis):
    pasted = dict.fromkeys(HEADINGS, "1.234,50 €")
    assert save_budgets(analysis, Rent={"Dec": "2,000"}, Wages={plan_grids.TOTAL_COLUMN: ""}, Materials=pasted) == {
        ("Rent", 2024): (1.125,) * 11 + (2000,),
        ("Materials", 2024): (1234.5,) * 12,
        ("Total Income", 2025): 7,
    }


def test_editing_a_line_updates_only_the_totals_that_were_sums():
    amounts = {"Rent": 10, "Wages": 20, "Total Expenses": 30, "Gross Profit": 100, "Net Income": 55}
    budgets = [Budget(months=(amount,) * 12, series=name) for name, amount in amounts.items()]
    saved = save_budgets(analyze_data(STATEMENT, model="line", budgets=budgets), Rent={"Jan": "15"})
    assert (saved["Total Expenses", 2024][:2], saved["Net Income", 2024][:2]) == ((35, 30), (55, 55))


@pytest.mark.parametrize(("text", "code"), [("", "budget_length"), ("tbc", "invalid_amount")])
def test_budget_grid_rejects_a_bad_cell_and_names_its_line(analysis, text, code):
    with pytest.raises(ForecastError, match="Rent") as error:
        save_budgets(analysis, Rent={"Mar": text})
    assert error.value.code == code


def test_change_grid_keeps_sizes_and_deselects_a_removed_scenario(analysis):
    saved = plan_grids.parse_change_rows(analysis, plan_grids.build_change_rows(analysis)).values
    assert [(item.percent, item.amount, item.series) for item in saved["adjustments"]] == [
        (1.125, 0, "Rent"),
        (0, -1.125, "Rent"),
    ]
    assert saved["scenario"] == "Worst"
    assert plan_grids.parse_change_rows(analysis, []).values == {"adjustments": (), "scenario": None}
