import math

import numpy as np
import pytest
from pytest import approx

import forecast
from forecast.presentation import charts, summary, trend_narrative
from tests.support.data import TWELVE_MONTHS, analyze_data, make_monthly_csv

MONTHS = np.arange(1, 13)


def test_describe_holdout_gives_out_of_sample_and_in_sample_errors():
    analysis = analyze_data(make_monthly_csv(TWELVE_MONTHS), model="line", train_through="9")
    unseen, seen, _ = trend_narrative.describe_holdout(analysis, analysis.holdout)
    assert "5,480.56" in unseen and "a miss of 219.44 (3.85%)" in unseen
    assert "real test" in seen and "5,689.74, a miss of 10.26" in seen


@pytest.mark.parametrize(
    ("curve", "values", "expected"),
    [
        ("line", [100, 110, 120, 130], 140),
        ("quadratic", [100, 110, 120, 130], 140),
        ("quadratic", [1, 2, 4], 7),
        ("growth", [100, 110, 121], 133.1),
        ("s-curve", 900 / (1 + np.exp(-0.6 * (MONTHS - 6))), 900 / (1 + math.exp(-4.2))),
    ],
)
def test_format_equation_evaluates_to_forecast(curve, values, expected):
    printed = trend_narrative.format_equation(analyze_data(make_monthly_csv(values), curve=curve).trend.trends)
    for written, python in (("y = ", ""), ("×", "*"), ("x²", "*x**2"), ("^", "**")):
        printed = printed.replace(written, python)
    printed = printed.replace("x +", "*x +").replace("x -", "*x -").replace("(*x", "(x")
    assert eval(printed, {"x": len(values) + 1, "exp": math.exp}) == approx(expected)


def test_falling_trend_stops_at_zero_unless_history_is_negative():
    analysis = analyze_data(make_monthly_csv([600, 500, 400, 300, 200, 100]), model="line", horizon=4)
    assert not analysis.outlook.point.any() and not analysis.outlook.bounds.any()
    assert "The trend runs out in Jul 2022" in summary.list_caveats(analysis)[0]
    assert forecast.predict([300, 100, -100], 1, "line").forecast[0] == approx(-300)


def test_constant_series_has_no_correlation_or_direction():
    analysis = analyze_data(make_monthly_csv([250] * 18), model="line", reach=300)
    assert (analysis.line.get_statistic("slope"), *set(analysis.outlook.point)) == (0, 250)
    assert [(metric.value, metric.direction) for metric in summary.build_metrics(analysis)[2:]] == [
        ("0.0%", 0),
        ("not defined", 0),
    ]
    assert "never" in trend_narrative.describe_target(analysis.trend.trends, analysis.subject, 300)


@pytest.mark.parametrize("values", [[900, 800, 700], range(900, 300, -25)])
def test_falling_series_has_negative_direction(values):
    growth, r = summary.build_metrics(analyze_data(make_monthly_csv(values), model="line"))[2:]
    assert (growth.direction, r.detail) == (-1, "A strong fall")


@pytest.mark.parametrize(
    ("target", "expected"), [(7000, "so by May 2023"), (5000, "already passed"), (100, "moving away")]
)
def test_describe_target_distinguishes_future_and_past(target, expected):
    analysis = analyze_data(make_monthly_csv(TWELVE_MONTHS), reach=target)
    assert expected in trend_narrative.describe_target(analysis.trend.trends, analysis.subject, target)


def test_forecast_chart_title_defines_x():
    title = charts.build_forecast_chart(analyze_data(make_monthly_csv([100, 110, 120, 130], year=2024))).title
    assert title[0] == "Trend: y = 10x + 90, r = 1.0000"
    assert title[1].startswith("x is 1 in Jan 2024")
