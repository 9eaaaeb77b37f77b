"""Tests of the least-squares assumptions on a curve's residuals."""

import numpy as np

from forecast.core.arrays import Floats, row_mean
from forecast.models.curves import Curve
from forecast.models.distributions import compute_f_tail
from forecast.models.seasonality import reshape_by_cycle

SIGNIFICANCE_LEVEL = 0.05
ONE_SIDED_CRITICAL_VALUE = 1.645
MIN_RESIDUAL_COUNT = 6


def check_residuals(residuals: Floats, curvature_degree: int, season_length: int) -> dict[str, bool | None]:
    """Return whether each assumption holds, or None where there are too few residuals to test it.

    Args:
        residuals: Shape (periods,), with NaN for a missing value.
        curvature_degree: The lowest polynomial degree that the curve cannot represent.
        season_length: Periods per seasonal cycle.
    """
    count = np.count_nonzero(~np.isnan(residuals))
    if count < MIN_RESIDUAL_COUNT:
        return dict.fromkeys(["linearity", "seasonality", "autocorrelation", "constant_variance"])
    autocovariance = row_mean(residuals[1:] * residuals[:-1])
    has_two_cycles = season_length > 1 and count >= 2 * season_length
    return {
        "linearity": _test_leading_term(residuals, curvature_degree) > SIGNIFICANCE_LEVEL,
        "seasonality": _test_seasonality(residuals, season_length) > SIGNIFICANCE_LEVEL if has_two_cycles else None,
        "autocorrelation": bool(autocovariance <= ONE_SIDED_CRITICAL_VALUE / np.sqrt(count) * row_mean(residuals**2)),
        "constant_variance": _test_leading_term(np.abs(residuals), 1) > SIGNIFICANCE_LEVEL,
    }


def _test_leading_term(values: Floats, degree: int) -> float:
    """Return the p-value of the highest term of a polynomial in time."""
    x = np.arange(float(len(values)))[None, None]
    return float(Curve("", degree).fit_rows(x, values[None]).p_values[0, -1])


def _test_seasonality(residuals: Floats, season_length: int) -> float:
    """Return the p-value of a one-way analysis of variance by position in the cycle."""
    cycles = reshape_by_cycle(residuals[None], season_length)[0]
    within = np.nansum((cycles - row_mean(cycles)[:, None]) ** 2)
    between = np.nansum((residuals - row_mean(residuals)) ** 2) - within
    if between <= 0:
        return 1.0
    if not within:
        return 0.0
    degrees_of_freedom = np.count_nonzero(~np.isnan(residuals)) - season_length
    f_statistic = between / (season_length - 1) / (within / degrees_of_freedom)
    return float(compute_f_tail(f_statistic, season_length - 1, degrees_of_freedom))
