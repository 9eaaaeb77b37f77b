import math

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from forecast import ForecastError, fit
from tests.support.data import TWELVE_MONTHS, make_seasonal_values

MONTHS = np.arange(1, 13)


def test_fit_matches_twelve_month_example():
    line = fit(MONTHS, TWELVE_MONTHS)
    assert (line.slope, line.intercept, line.r) == approx((192.3076923, 3766.6666667, 0.9375332937), rel=1e-9)
    assert (line.at(13), line.at(10)) == approx((6266.67, 5689.74), abs=0.005)
    assert line.reach(7000) == approx(16.8133, abs=5e-5)


def test_fit_solves_line_and_quadratic_through_three_points():
    assert fit([1, 2, 3], [1, 2, 4]).theta == approx([-2 / 3, 1.5])
    assert fit([1, 2, 3], [1, 2, 4], degree=2).theta == approx([1, -0.5, 0.5])


@pytest.mark.parametrize(("columns", "degree"), [(1, 1), (1, 2), (1, 4), (3, 1), (2, 2)])
def test_fit_matches_statsmodels(columns, degree):
    rng = np.random.default_rng(columns + degree)
    x, y, new_x = rng.normal(2, 3, (40, columns)), rng.normal(50, 9, 40), rng.normal(2, 5, (5, columns))

    def build_design(points):
        return sm.add_constant(
            np.column_stack([column**power for column in points.T for power in range(1, degree + 1)])
        )

    result, reference = fit(x, y, degree), sm.OLS(y, build_design(x)).fit()
    actual = [
        *result.theta,
        *result.standard_errors,
        *result.p_values,
        result.r_squared,
        result.sigma,
        result.log_likelihood,
    ]
    expected = [
        *reference.params,
        *reference.bse,
        *reference.pvalues,
        reference.rsquared,
        math.sqrt(reference.scale),
        reference.llf,
    ]
    assert actual == approx(expected, rel=1e-9)
    for level in (80, 95):
        lower, upper = reference.get_prediction(build_design(new_x)).conf_int(obs=True, alpha=1 - level / 100).T
        assert result.ranges(new_x)[f"lo{level}"] == approx(lower, rel=1e-9)
        assert result.ranges(new_x)[f"hi{level}"] == approx(upper, rel=1e-9)


def test_fit_of_many_series_equals_separate_fits():
    y = np.array([make_seasonal_values(12, seed) for seed in range(4)]).T
    y[3, 1] = np.nan
    for table in (y, y[:, 2:]):
        batched = fit(MONTHS, table)
        for column, single in enumerate(fit(MONTHS, values) for values in table.T):
            actual = batched.slope[column], batched.r[column], batched.ranges(13)["hi95"][column]
            assert actual == approx((single.slope, single.r, single.ranges(13)["hi95"]), rel=1e-12)


def test_fit_keeps_precision_for_large_x_and_y():
    reference, shifted = fit(MONTHS, TWELVE_MONTHS), fit(MONTHS + 2e9, np.add(TWELVE_MONTHS, 1e12))
    assert (shifted.slope, shifted.r, shifted.sigma) == approx(
        (reference.slope, reference.r, reference.sigma), rel=1e-9
    )
    assert shifted.at(2e9 + 13) - 1e12 == approx(reference.at(13), abs=1e-3)
    assert fit(MONTHS * 86400, np.multiply(TWELVE_MONTHS, 1e-9)).r == approx(reference.r, rel=1e-12)


@pytest.mark.parametrize(
    ("x", "y", "degree", "code"),
    [
        ([], [], 1, "too_few_points"),
        ([1, 2], [1], 1, "length_mismatch"),
        ([3, 3], [1, 2], 1, "constant_x"),
        (["a"], [1], 1, "not_numeric"),
        (1, 2, 1, "invalid_shape"),
        ([1, np.inf], [1, 2], 1, "not_finite"),
        ([1, 2], [1, 2], 0, "invalid_degree"),
        ([1, 1, 2], [1, 2, 3], 2, "collinear"),
    ],
)
def test_fit_rejects_invalid_input(x, y, degree, code):
    with pytest.raises(ForecastError) as error:
        fit(x, y, degree)
    assert error.value.code == code
