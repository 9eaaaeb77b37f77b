import numpy as np
import pytest
from pytest import approx

import forecast
from forecast import Adjustment
from tests.support.data import SALES, analyze_data, analyze_sales, format_month, make_monthly_csv, make_product_csv

PRICE_RISE = Adjustment("Price rise", "2024-09", percent=5)


def test_adjustment_changes_the_outlook_but_not_the_backtest():
    one_month = Adjustment("Contract ends", "2024-08", "2024-08", amount=-80)
    before, after = analyze_sales(), analyze_sales(adjustments=[PRICE_RISE, one_month])
    assert after.outlook.baseline.tolist() == before.outlook.point.tolist()
    assert after.outlook.point[:3] == approx(before.outlook.point[:3] * [1, 1, 1.05] - [0, 80, 0])
    assert after.scores[0].mean_absolute_error == before.scores[0].mean_absolute_error


@pytest.mark.parametrize("elapsed", [1, 2, 8])
@pytest.mark.parametrize(("percent", "amount"), [(50, 0), (0, 400), (-30, 100)])
def test_started_adjustment_is_counted_once(elapsed, percent, amount):
    values = SALES[: 30 + elapsed].copy()
    values[30:] = values[30:] * (1 + percent / 100) + amount
    adjustment = Adjustment("Contract", format_month(30), percent=percent, amount=amount)
    analysis = analyze_data(make_monthly_csv(values), adjustments=[adjustment])
    baseline = analyze_sales(30 + elapsed).outlook.point
    assert analysis.outlook.baseline == approx(baseline)
    assert analysis.outlook.point == approx(baseline * (1 + percent / 100) + amount)
    assert analysis.notes[0].code == "adjustment_started"


@pytest.mark.parametrize("seed", range(5))
def test_month_that_confirms_an_adjustment_barely_moves_later_months(seed):
    values = list(10_000 * np.random.default_rng(seed).normal(1, 0.02, 35))
    adjustments = [Adjustment("Contract", format_month(35), percent=50)]
    before = analyze_data(make_monthly_csv(values), adjustments=adjustments).outlook.point
    after = analyze_data(make_monthly_csv([*values, before[0]]), adjustments=adjustments).outlook.point
    assert after[:-1] == approx(before[1:], rel=0.015)
    assert after == approx(15_000, rel=0.03)


@pytest.mark.parametrize("percent", [-100, -60, 200])
def test_ended_adjustment_leaves_no_effect(percent):
    values = [1000] * 20 + [1000 + 10 * percent] * 3
    adjustment = Adjustment("Refit", format_month(20), format_month(22), percent=percent)
    analysis = analyze_data(make_monthly_csv(values), adjustments=[adjustment], actuals_through=format_month(22))
    assert analysis.outlook.point == approx(1000)


@pytest.mark.parametrize(("percent", "expected"), [(50, [300, 600]), (-100, [0, 600])])
def test_started_part_adjustment_keeps_its_effect(percent, expected):
    rows = (f"{format_month(i)},{200 + 2 * percent if i == 19 else 200},600\n" for i in range(20))
    adjustment = Adjustment("Tea change", format_month(19), percent=percent, part="Tea")
    data = ("Month,Tea,Cake\n" + "".join(rows)).encode()
    options = {"parts": ["Tea", "Cake"], "adjustments": [adjustment], "actuals_through": format_month(19)}
    result = forecast.predict(data, 1, **options).set_index("series").forecast
    assert result[["Tea", "Cake", "Total"]].tolist() == approx([*expected, sum(expected)])


def test_part_adjustment_changes_only_that_part_and_the_total():
    adjustment = Adjustment("New shop", "2024-07", amount=100, part="Tea")
    before, after = (
        forecast.predict(make_product_csv(), 1, by="Product", adjustments=items) for items in ((), [adjustment])
    )
    differences = dict(zip(after.series, after.forecast - before.forecast, strict=True))
    assert differences == approx({"Tea": 100, "Coffee": 0, "Cake": 0, "Total": 100}, abs=1e-9)
