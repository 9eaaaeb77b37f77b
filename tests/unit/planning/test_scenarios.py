import pytest
from pytest import approx

import forecast
from forecast import Adjustment, Budget, ForecastError, Settings
from tests.support.data import SALES, analyze_data, analyze_sales, make_monthly_csv
from tests.support.statements import STATEMENT

ADJUSTMENTS = [
    Adjustment("Price rise", "2024-07", percent=5),
    Adjustment("Win", "2024-07", percent=10, scenario="Best"),
    Adjustment("Loss", "2024-07", percent=-15, scenario="Worst"),
]


@pytest.mark.parametrize(("scenario", "factor"), [(None, 1.05), ("base", 1.05), ("best", 1.155), ("Worst", 0.8925)])
def test_scenario_is_the_base_plus_its_own_changes(scenario, factor):
    analysis = analyze_sales(adjustments=ADJUSTMENTS, scenario=scenario)
    assert analysis.outlook.point.tolist() == approx((analyze_sales().outlook.point * factor).tolist())


def test_unknown_scenario_is_an_error():
    with pytest.raises(ForecastError) as error:
        analyze_sales(adjustments=ADJUSTMENTS, scenario="Middling")
    assert error.value.code == "unknown_name"


def test_comparison_has_the_revenue_profit_and_chance_of_each_scenario():
    options = {"adjustments": ADJUSTMENTS, "budgets": [Budget(600_000)]}
    table = forecast.plan(STATEMENT, "scenarios", **options).set_index("Scenario")
    assert table.index.tolist() == ["Base", "Best", "Worst"]
    for name, row in table.iterrows():
        analysis = analyze_data(STATEMENT, scenario=name, **options)
        profit = analysis.statement.get_row("Net Income").outlook
        assert (row.Revenue, row.Profit, row.Chance) == approx(
            (analysis.years[0].value, profit, analysis.budgets[0].chance)
        )
    assert table.Profit["Worst"] < table.Profit["Base"] < table.Profit["Best"]


def test_scenario_rolls_forward_with_newer_data():
    ended = Adjustment("Promotion", "2024-07", "2024-07", percent=50, scenario="Best")
    saved = Settings.from_json(analyze_sales(adjustments=[*ADJUSTMENTS[1:], ended]).settings_file())
    base, best, worst = forecast.analyze(forecast.read(make_monthly_csv(SALES[:32])), saved).scenarios
    assert base.point.tolist() == approx(analyze_sales(32).extended_outlook.point.tolist())
    assert [*(best.point / base.point)[:2], (worst.point / base.point)[0]] == approx([1.1, 1.1, 0.85])
