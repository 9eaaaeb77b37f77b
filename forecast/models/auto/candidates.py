"""The simple forecasts that the network chooses among."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, row_mean, row_quantile, safe_divide, take_periods
from forecast.models.auto.outliers import Outliers, estimate_outliers, fill_gaps, mask_prelaunch
from forecast.models.auto.smoothers import compute_slope, get_decay_weights, run_smoothers
from forecast.models.base import get_lower_limits
from forecast.models.seasonality import reshape_by_cycle
from forecast.models.transforms import is_positive, to_log_scale

# The level is a mean over one cycle, and over at least this many periods.
MIN_LEVEL_PERIODS = 4
# The weights of the last three cycles in the seasonal profile, oldest first.
CYCLE_WEIGHTS = np.array([0.6, 0.8, 1.0])
LINE_DECAY = 0.8
GROWTH_DAMPING = 0.99
# Growth is relative to the previous cycle's magnitude, or to this if that is more.
MIN_GROWTH_BASE = 0.05
# A forecast on the log scale may exceed the history and the plain forecast by no more than this factor.
MAX_LOG_EXCESS = 2
# The odds of the plain scale against the log scale: this prior, times the inverse ratio of errors to this power.
PLAIN_PRIOR_ODDS, ERROR_RATIO_EXPONENT = 1.2, 4
MIN_ERROR = 1e-3


@dataclass(frozen=True)
class Candidates:
    """The candidate forecasts, and the by-products of their fits.

    Attributes:
        points: Shape (rows, horizon, candidates). The first is the blend of the smoothers on both scales.
        filled: Shape (rows, periods). The values with their gaps interpolated.
        errors: Shape (3, rows, periods). One-step errors of the plain, the log and the cleaned smoothers.
        alpha: Shape (3, rows, 1). Their smoothing parameters.
        level: Shape (rows, 1). The mean of the last cycle.
        growth: Shape (rows, 1). Its relative change from the cycle before.
        slope: Shape (rows, 1). Of a line through the recent values.
        line: Shape (rows, horizon). That line, extended.
        line_error: Shape (rows, 1). Its mean absolute residual.
        seasonal_lags: Shape (rows, horizon, 3). The values at each step's position in the last three cycles.
        cycle_means: Shape (rows, 1, 3). The means of those cycles.
        last_cycle: Shape (rows, horizon). The latest of `seasonal_lags`, or else `level`.
        outliers: The estimated spikes and level shifts.
    """

    points: Floats
    filled: Floats
    errors: Floats
    alpha: Floats
    level: Floats
    growth: Floats
    slope: Floats
    line: Floats
    line_error: Floats
    seasonal_lags: Floats
    cycle_means: Floats
    last_cycle: Floats
    outliers: Outliers


def take_last(values: Floats, count: int, lag: int = 0) -> Floats:
    """Return the `count` periods of `values` that end `lag` periods before the last, padded with NaN."""
    stop = values.shape[-1] - lag
    return take_periods(values, stop - count, stop)


def build_candidates(values: Floats, season_length: int, horizon: int) -> Candidates:
    """Forecast `values` (rows, periods), whose rows are scaled to a magnitude of about 1, in each simple way."""
    launched = mask_prelaunch(values)
    outliers = estimate_outliers(launched, season_length)
    smoothed, errors, alpha = _run_smoothers_on_each_scale(launched, outliers.cleaned, season_length, horizon)
    filled = fill_gaps(values)
    steps = np.arange(horizon)
    damped_steps = np.cumsum(GROWTH_DAMPING**steps)

    weights = get_decay_weights(LINE_DECAY, values.shape[1])
    slope = compute_slope(values, weights)
    detrended = values - slope * np.arange(1 - values.shape[1], 1)
    intercept = row_mean(detrended, weights)[:, None]
    line = intercept + slope * damped_steps
    line_error = row_mean(np.abs(detrended - intercept), weights)[:, None]

    span = max(season_length, MIN_LEVEL_PERIODS)
    recent, earlier = take_last(filled, span), take_last(filled, span, season_length)
    level = row_mean(recent)[:, None]
    growth = (row_mean(recent - earlier) / np.maximum(row_mean(np.abs(earlier)), MIN_GROWTH_BASE)).clip(-1, 1)[:, None]
    total_growth = growth * damped_steps[steps // season_length]

    cycles = reshape_by_cycle(take_last(filled, len(CYCLE_WEIGHTS) * season_length), season_length)
    means, magnitudes = (row_mean(array.transpose(0, 2, 1))[:, None] for array in (cycles, np.abs(cycles)))
    cycle_weights = np.where(np.isnan(cycles).any(axis=1, keepdims=True), 0.0, CYCLE_WEIGHTS)
    shape = safe_divide(row_mean(cycles - means, cycle_weights), row_mean(magnitudes, cycle_weights))
    change = np.nan_to_num(row_quantile(recent - earlier, 0.5))[:, None, None]
    medians = row_quantile(cycles + change * np.arange(len(CYCLE_WEIGHTS), 0, -1), 0.5)
    positions = steps % season_length
    profile = (means[..., -1] + shape * magnitudes[..., -1])[:, positions]
    last_cycle = np.where(np.isnan(cycles[..., -1]), level, cycles[..., -1])[:, positions]

    points = [
        *smoothed,
        filled[:, -1:],
        level,
        line,
        last_cycle,
        last_cycle + np.abs(last_cycle) * total_growth,
        profile + np.abs(profile) * total_growth / 2,
        np.where(np.isnan(medians), row_quantile(recent, 0.5)[:, None], medians)[:, positions],
    ]
    return Candidates(
        points=np.maximum(np.stack(np.broadcast_arrays(*points), axis=2), get_lower_limits(values)[..., None]),
        filled=filled,
        errors=errors,
        alpha=alpha,
        level=level,
        growth=growth,
        slope=slope,
        line=line,
        line_error=line_error,
        seasonal_lags=cycles[:, positions],
        cycle_means=means,
        last_cycle=last_cycle,
        outliers=outliers,
    )


def _run_smoothers_on_each_scale(
    values: Floats, cleaned: Floats, season_length: int, horizon: int
) -> tuple[list[Floats], Floats, Floats]:
    """Smooth `values`, their logarithms and those of `cleaned`. Return forecasts and errors in plain units, and alpha.

    A row with a value of zero or less stays on the plain scale throughout.
    """
    result = run_smoothers(np.vstack([values, to_log_scale(values), to_log_scale(cleaned)]), season_length, horizon)
    point, adjusted, errors, alpha = (
        array.reshape(3, len(values), -1) for array in (result.point, result.adjusted, result.errors, result.alpha)
    )
    ceiling = np.log(MAX_LOG_EXCESS * np.maximum(np.nanmax(values, axis=1, keepdims=True), point[0]).clip(MIN_ERROR))
    for index, source in enumerate((values, cleaned), start=1):
        is_logarithmic = is_positive(source)
        for array in (point, adjusted):
            array[index] = np.where(is_logarithmic, np.exp(np.minimum(array[index], ceiling)), array[index])
        errors[index] *= np.where(is_logarithmic, source, 1.0)
    plain_error, log_error = row_mean(np.abs(errors[:2]))[..., None] + MIN_ERROR
    log_share = 1 / (1 + PLAIN_PRIOR_ODDS * (log_error / plain_error) ** ERROR_RATIO_EXPONENT)
    blend = point[0] + log_share * (point[1] - point[0])
    return [blend, *point, adjusted[:2].mean(axis=0), adjusted[2]], errors, alpha
