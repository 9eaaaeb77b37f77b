import numpy as np
import pytest

from tests.support.data import analyze_data, make_monthly_csv, make_seasonal_values

TIME, NOISE = np.arange(60), np.random.default_rng(3).normal(0, 10, 60)


@pytest.mark.parametrize(
    ("values", "assumption"),
    [
        (TIME**2 + NOISE, "linearity"),
        (make_seasonal_values(60), "seasonality"),
        (NOISE.cumsum(), "autocorrelation"),
        (NOISE * TIME, "constant_variance"),
    ],
)
def test_check_residuals_detects_violated_assumption(values, assumption):
    assert analyze_data(make_monthly_csv(values, year=2015)).trend.checks[assumption] is False


def test_check_residuals_accepts_white_noise():
    assert all(analyze_data(make_monthly_csv(500 + 5 * TIME + NOISE, year=2015)).trend.checks.values())
