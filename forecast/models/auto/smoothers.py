"""Theta and damped-trend smoothers: one fixed grid run over all rows at once, and weighted by how well each fits.

Theta is exponential smoothing with part of the long-run slope added (Hyndman and Billah, 2003). The damped trend is
Gardner and McKenzie's (1985). No optimizer runs per series.
"""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, interpolate_gaps, row_mean, safe_divide
from forecast.models.auto.seasonality import estimate_seasonality, estimate_weekday_effect
from forecast.models.curves import compute_correlation
from forecast.models.seasonality import tile_pattern

_ALPHAS = (0.04, 0.1, 0.2, 0.35, 0.55, 0.8, 1.0)
# A negative trend gain is a rebound: it lets an error decay back toward the earlier level.
_TREND_GAINS = (0.0, 0.1, 0.3, -0.2)
_GRID = np.array([(alpha, gain, drift) for alpha in _ALPHAS for gain in _TREND_GAINS for drift in (0.0, 1.0)]).T
ALPHA, GAIN, DRIFTS = _GRID[:, :, None]

# The weight of a period relative to the next one, in the long-run slope, the loss and the long-run mean.
DRIFT_DECAY, LOSS_DECAY, MEAN_DECAY = 0.984, 0.968, 0.968
# The share of each movement that lasts to the next period.
DRIFT_DAMPING, TREND_DAMPING, REBOUND_DAMPING = 0.993, 0.94, 0.79
# Each smoother's log odds before its errors are seen.
LOG_PRIOR = -0.82 * ALPHA - 1.91 * DRIFTS + np.select([GAIN > 0, GAIN < 0], [0.35 - 2.25 * DRIFTS, 1.39])
# The log odds of a drift rise by this much with the logarithm of the length, relative to REFERENCE_LENGTH.
DRIFT_LENGTH_PRIOR, REFERENCE_LENGTH = 3.08, 48
# How strongly a lower loss is favored, per period. Losses below MIN_LOSS are alike, which keeps weights continuous.
LOSS_SHARPNESS, MIN_LOSS = 0.315, 0.002
# The number of periods at which half of a noisy slope is retained.
DRIFT_MIDPOINT = 17.8
# A series with no direction moves this share of the way to its long-run mean, with this time constant in periods.
MEAN_REVERSION, REVERSION_PERIODS = 0.47, 12
# The share of the last cycle in a forecast from one cycle, and how fast it falls with length and with R².
LAST_CYCLE_SHARE, LENGTH_EXPONENT, R_SQUARED_EXPONENT = 0.7, 3.5, 2.2
MIN_TIME_VARIANCE = 1e-3


@dataclass(frozen=True)
class SmoothedForecast:
    """The weighted forecast of the grid.

    Attributes:
        point: Shape (rows, horizon).
        adjusted: Shape (rows, horizon). The forecast without seasonality.
        errors: Shape (rows, periods). The one-step errors.
        alpha: Shape (rows, 1). The weighted smoothing parameter.
    """

    point: Floats
    adjusted: Floats
    errors: Floats
    alpha: Floats


def run_smoothers(values: Floats, season_length: int, horizon: int) -> SmoothedForecast:
    """Forecast `horizon` periods of `values` (rows, periods), which are logarithms or have a magnitude of about 1."""
    width = values.shape[1]
    seasonal = tile_pattern(estimate_seasonality(values, season_length), -width, horizon)
    if season_length == 12:
        seasonal = seasonal + estimate_weekday_effect(values - seasonal[:, :width], horizon)
    adjusted = values - seasonal[:, :width]
    r_squared = np.nan_to_num(compute_correlation(np.arange(float(width))[None], adjusted))[:, None] ** 2
    path, errors, alpha = _run_grid(adjusted, r_squared, horizon)

    long_run_mean = row_mean(adjusted, get_decay_weights(MEAN_DECAY, width))[:, None]
    reversion = MEAN_REVERSION * (1 - np.exp(-np.arange(1, horizon + 1) / REVERSION_PERIODS))
    path += reversion * (1 - compute_steadiness(values, season_length)) * (long_run_mean - path)
    point = path + seasonal[:, width:]

    # Under two cycles the seasonal pattern cannot be measured, so the last cycle gets a share.
    if 1 < season_length <= width:
        cycles = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True) / season_length
        share = LAST_CYCLE_SHARE * np.maximum(cycles, 1) ** -LENGTH_EXPONENT * (1 - r_squared**R_SQUARED_EXPONENT)
        last_cycle = tile_pattern(interpolate_gaps(values)[:, -season_length:], 0, horizon)
        point += np.where(cycles >= 1, share, 0.0) * (last_cycle - point)
    return SmoothedForecast(point, path, errors, alpha)


def _run_grid(values: Floats, r_squared: Floats, horizon: int) -> tuple[Floats, Floats, Floats]:
    """Return the forecast, the one-step errors and the weighted alpha of seasonally adjusted `values`."""
    rows, width = values.shape
    known = ~np.isnan(values)
    drift = DRIFTS * compute_slope(values, get_decay_weights(DRIFT_DECAY, width))[:, 0]
    damping, trend_gain = np.where(GAIN < 0, REBOUND_DAMPING, TREND_DAMPING), ALPHA * GAIN
    counts = known.cumsum(axis=1)
    # Until a smoother has seen 1/alpha values it takes their plain mean, so no starting level has to be chosen.
    initial_gain = np.ascontiguousarray(safe_divide(known, counts).T)
    known_weight = np.ascontiguousarray(known.T, dtype=float)
    loss_weight = np.ascontiguousarray((known & (counts > 1)).T, dtype=float)
    observed = np.ascontiguousarray(np.nan_to_num(values).T)
    recency = get_decay_weights(LOSS_DECAY, width)
    # Where every row has a value and is past its warm-up, the weights are 1 and are skipped for speed.
    is_regular = (known & (counts * ALPHA.min() >= 1)).all(axis=0)

    level, trend, loss = np.zeros((3, len(ALPHA), rows))
    errors = np.empty((width, len(ALPHA), rows))
    # NumPy multiplies arrays of equal shape faster than it broadcasts a column.
    alpha_grid, gain_grid, damping_grid = (np.repeat(column, rows, axis=1) for column in (ALPHA, trend_gain, damping))
    for period, error in enumerate(errors):
        trend *= damping_grid
        level += trend
        level += drift
        np.subtract(observed[period], level, out=error)
        if is_regular[period]:
            level += alpha_grid * error
        else:
            error *= known_weight[period]
            level += np.maximum(ALPHA, initial_gain[period]) * error
            error *= loss_weight[period]
        trend += gain_grid * error
        loss += np.abs(error) * recency[period]

    length, effective_length = counts[:, -1], recency @ loss_weight
    log_weights = LOG_PRIOR + DRIFTS * DRIFT_LENGTH_PRIOR * np.log(np.maximum(length / REFERENCE_LENGTH, 0.5))
    log_weights -= LOSS_SHARPNESS * effective_length * np.log(np.hypot(safe_divide(loss, effective_length), MIN_LOSS))
    weights = np.exp(log_weights - log_weights.max(axis=0))
    weights /= weights.sum(axis=0)
    # A slope seen over few periods is less likely to last, unless the values keep close to it.
    shrinkage = DRIFT_MIDPOINT * (1 - compute_steadiness(values, 1)) * (1 - r_squared**2)
    drift *= safe_divide(length, length + shrinkage[:, 0])
    steps = np.arange(1, horizon + 1)
    path = (
        (weights * level).sum(axis=0)[:, None]
        + (weights * drift).sum(axis=0)[:, None] * np.cumsum(DRIFT_DAMPING**steps)
        + (weights * trend).T @ np.cumsum(damping**steps, axis=1)
    )
    weighted_errors = np.where(loss_weight.T > 0, np.einsum("tgr,gr->rt", errors, weights), np.nan)
    return path, weighted_errors, weights.T @ ALPHA


def get_decay_weights(decay: float, length: int) -> Floats:
    """Return shape (length,): 1 for the last period, and `decay` times the next weight for each earlier one."""
    return np.power(decay, np.arange(length)[::-1], dtype=float)


def compute_steadiness(values: Floats, lag: int) -> Floats:
    """Return |mean change| / mean |change| over `lag` periods, with shape (rows, 1): 1 if all have the same sign."""
    changes = values[:, lag:] - values[:, :-lag]
    return safe_divide(np.abs(row_mean(changes)), row_mean(np.abs(changes)), 1.0)[:, None]


def compute_slope(values: Floats, weights: Floats) -> Floats:
    """Return the least-squares slope of `values` (rows, periods) under `weights` (periods,), with shape (rows, 1)."""
    x = np.where(np.isnan(values), np.nan, np.arange(-values.shape[1], 0))
    x -= row_mean(x, weights)[:, None]
    # A single value leaves a variance of rounding errors, not of exactly 0.
    return (row_mean(x * values, weights) / np.maximum(row_mean(x * x, weights), MIN_TIME_VARIANCE))[:, None]
