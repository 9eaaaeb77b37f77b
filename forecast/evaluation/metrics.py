"""Accuracy metrics. Each reduces the last axis and skips NaN."""

import numpy as np

from forecast.core.arrays import Floats, row_mean, safe_divide

# An actual within this relative distance of a bound counts as covered, so that an exact fit covers its actuals.
COVERAGE_TOLERANCE = 1e-9


def compute_error_metrics(actual: Floats, forecast: Floats) -> tuple[Floats, Floats]:
    """Return the mean absolute error, and the total absolute error as a percentage of the total absolute actual.

    The second is WAPE, which unlike MAPE is finite when one actual is zero.

    Args:
        actual: Shape (..., periods).
        forecast: The same shape.
    """
    errors = np.abs(actual - forecast)
    mean_error = np.where(np.isnan(errors).all(axis=-1), np.nan, row_mean(errors))
    mean_actual = row_mean(np.where(np.isnan(errors), np.nan, np.abs(actual)))
    return mean_error, 100 * safe_divide(mean_error, mean_actual, np.nan)


def compute_coverage(actual: Floats, lower: Floats, upper: Floats) -> Floats:
    """Return the percentage of `actual` between `lower` and `upper`. All three have shape (..., periods)."""
    tolerance = COVERAGE_TOLERANCE * np.abs(actual)
    covered_count = np.count_nonzero((lower - tolerance <= actual) & (actual <= upper + tolerance), axis=-1)
    return 100 * safe_divide(covered_count, np.count_nonzero(~np.isnan(actual + lower), axis=-1), np.nan)
