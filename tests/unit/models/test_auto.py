import numpy as np
import pandas as pd
import pytest
from pytest import approx

import forecast
from forecast import ForecastError
from forecast.evaluation.metrics import compute_error_metrics
from forecast.presentation import summary
from tests.support.data import analyze_data, make_csv, make_monthly_csv, make_seasonal_values

STEADY = [100, 102, 98, 101, 99, 103, 100, 97, 101, 100, 102, 98, 101, 99]


def predict_points(values, horizon=12):
    return forecast.predict(list(values), horizon).forecast.to_numpy()


def test_forecast_follows_season_and_growth():
    time = np.arange(48, 60)
    without_noise = (1000 + 8 * time) * (1 + 0.25 * np.cos(time * np.pi / 6))
    assert (
        np.mean([np.abs(predict_points(make_seasonal_values(48, seed)) / without_noise - 1) for seed in range(5)])
        < 0.04
    )


@pytest.mark.parametrize("count", [3, 6, 12, 24])
def test_straight_history_is_extrapolated(count):
    assert predict_points(100 + 10 * np.arange(count), 3) == approx(100 + 10 * np.arange(count, count + 3), rel=0.02)


def test_steady_rise_from_nothing_has_no_unusual_month():
    analysis = analyze_data(make_monthly_csv(range(10, 130, 10)))
    assert (analysis.explanation.spikes, analysis.explanation.jumps) == ((), ())
    assert analysis.outlook.point[0] == approx(130, rel=0.005)


def test_one_spike_does_not_move_the_forecast_and_is_named():
    analysis = analyze_data(make_monthly_csv([*STEADY[:6], 900, *STEADY[7:]]))
    assert analysis.outlook.point == approx(100, rel=0.05)
    assert analysis.explanation.spikes == (6,)


def test_lasting_jump_is_kept():
    assert predict_points([*STEADY, 200, 202, 198, 201]) == approx(200, rel=0.05)


def test_zeros_before_a_launch_do_not_lower_the_forecast():
    assert predict_points([0] * 20 + STEADY[:6]) == approx(100, rel=0.1)


def test_twelve_seasonal_months_get_a_modest_forecast_with_a_wide_range():
    result = forecast.predict([80, 70, 90, 100, 110, 130, 150, 140, 100, 90, 160, 260])
    assert result.forecast.between(70, 300).all()
    assert (result.hi95 - result.lo95 > 0.5 * result.forecast).all()


@pytest.mark.parametrize(
    ("step", "unit"), [("D", "day"), ("W", "week"), ("MS", "month"), ("QS", "quarter"), ("YS", "year")]
)
def test_every_period_has_a_forecast(step, unit):
    series = pd.Series(STEADY * 2, pd.date_range("1990-01-01", periods=28, freq=step), name="Sales")
    assert forecast.predict(series, 4, period=unit).forecast.to_numpy() == approx([100] * 4, rel=0.05)


def test_price_starts_from_its_latest_close():
    closes = " / ".join(
        f"{day:%Y-%m-%d},{45 + day.month % 3}" for day in pd.date_range("2023-01", periods=14, freq="ME")
    )
    analysis = analyze_data(make_csv(f"Date,Close / {closes} / 2024-03-09,32"))
    assert set(analysis.outlook.point) == {32}
    assert (np.diff(analysis.outlook.bounds[1]) > 0).all()
    assert (
        "32 on 9 Mar 2024" in summary.list_caveats(analysis)[0] and "no evidence" in summary.list_caveats(analysis)[0]
    )
    assert not analysis.years


@pytest.mark.parametrize("model", ["auto", "line", "seasonal"])
def test_later_months_change_no_holdout_prediction(model):
    values = make_seasonal_values(40)
    first, second = (forecast.holdout(list(row), 30, model=model) for row in (values, [*values[:30], *[-5] * 10]))
    assert first.forecast.tolist() == second.forecast.tolist()


def test_backtest_is_the_mean_of_holdouts():
    values = list(make_seasonal_values(40))
    errors = pd.concat(forecast.holdout(values, cut, horizon=3) for cut in range(28, 40)).error
    assert forecast.backtest(values, horizon=3).set_index("model").miss["auto"] == approx(errors.abs().mean())


def test_flat_history_still_gets_scores():
    analysis = analyze_data(make_monthly_csv([250] * 15 + [300, 310, 320]), model="line", train_through="15")
    assert analysis.holdout.error[0] == approx([50, 60, 70])
    assert analysis.scores[0].percent_error > 0


def test_zero_actuals_give_a_finite_percentage():
    assert compute_error_metrics(np.array([0.0, 0, 50]), np.array([40.0, 40, 50])) == approx((26.667, 160), abs=1e-3)


def test_says_when_a_naive_rule_did_as_well():
    assert 'same month last year" did better' in summary.describe_accuracy(
        analyze_data(make_monthly_csv([*make_seasonal_values(12)] * 3), model="line")
    )


@pytest.mark.parametrize(("count", "message"), [(1, "Add 2 more months"), (2, "Add 1 more month")])
def test_too_short_for_a_holdout_says_how_much_is_missing(count, message):
    with pytest.raises(ForecastError, match=message):
        forecast.holdout(make_monthly_csv(make_seasonal_values(count)), horizon=12)


@pytest.mark.parametrize(("count", "tested"), [(5, 2), (13, 10)])
def test_short_history_tests_what_it_can(count, tested):
    result = forecast.holdout(make_monthly_csv(make_seasonal_values(count)), horizon=12)
    assert len(result) == tested
    assert f"needs {12 - tested} more months" in result.attrs["notes"][-1]


def test_one_unusable_series_does_not_stop_the_rest():
    result = forecast.predict(pd.DataFrame({"A": [1, 2, 3], "B": [None, None, 4], "C": [5, 5, 5]}), 1)
    assert result.series.tolist() == ["A", "C"]
    assert "'B'" in result.attrs["notes"][-1]
