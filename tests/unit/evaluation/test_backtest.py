import pytest
from pytest import approx

import forecast
from forecast import ForecastError


def test_backtest_reports_error_by_steps_ahead():
    scores = forecast.backtest(list(range(10, 130, 10)), horizon=2).set_index("model")
    assert scores.loc["naive", ["periods", "miss_1_ahead", "miss_2_ahead"]].tolist() == approx([6, 10, 20])
    assert scores.loc["line", ["miss", "held_80"]].tolist() == approx([0, 100], abs=1e-9)


def test_backtest_rejects_three_periods():
    with pytest.raises(ForecastError) as error:
        forecast.backtest([1, 2, 3])
    assert error.value.code == "too_little_history"
