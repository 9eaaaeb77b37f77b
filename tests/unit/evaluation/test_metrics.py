import numpy as np
from pytest import approx

from forecast.evaluation.metrics import compute_coverage, compute_error_metrics


def test_error_metrics_are_finite_for_zero_actuals_and_skip_missing_values():
    actual, predicted = np.array([0, 0, 50, np.nan, 9]), np.array([40, 40, 50, 7, np.nan])
    assert compute_error_metrics(actual, predicted) == approx((80 / 3, 160))


def test_compute_coverage_includes_bounds_and_skips_missing_values():
    actual = np.array([1, 2, 3, 4, np.nan])
    assert compute_coverage(actual, np.full(5, 2.0), np.full(5, 4.0)) == 75
