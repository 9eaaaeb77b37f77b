"""Describes histories and their candidate forecasts to the network. A change here needs new weights."""

import numpy as np

from forecast.core.arrays import Floats, row_mean, row_quantile
from forecast.models.auto.candidates import Candidates, build_candidates, take_last
from forecast.models.auto.network import ATTENTION_PERIODS, TRAINED_HORIZON, NetworkInputs
from forecast.models.auto.smoothers import compute_steadiness, get_decay_weights
from forecast.models.seasonality import reshape_by_cycle, tile_pattern
from forecast.models.transforms import is_positive

# Older periods would get next to no weight, and leaving them out bounds time and memory.
MAX_PERIODS = 180
# Statistics cover SUMMARY_PERIODS. Only the last DETAIL_PERIODS are given one by one: with more, the network
# memorizes the real training series.
SUMMARY_PERIODS, DETAIL_PERIODS = 48, 12
MAGNITUDE_DECAY, SUMMARY_DECAY = 0.95, 0.96
# Every scale is at least this share of the magnitude, so that far smaller differences are invisible to the network.
MIN_SCALE = 0.005
# The share of the spread that is added to the one-step error, for series that are smooth but not constant.
SPREAD_SHARE = 0.1
# The line gets half of the forecast where its error, plus MIN_LINE_ERROR, is this share of its slope.
LINE_MIDPOINT, MIN_LINE_ERROR, LINE_STEEPNESS = 0.17, 0.003, 3


def build_inputs(values: Floats, season_length: int, horizon: int) -> tuple[NetworkInputs, Floats]:
    """Return the network's inputs, and the magnitude (rows, 1) by which each row was divided.

    Args:
        values: Shape (rows, periods), with NaN for padding and gaps. Each row has a value.
        season_length: Periods per seasonal cycle.
        horizon: The number of periods to forecast.
    """
    values, magnitude = normalize_rows(values)
    candidates = build_candidates(values, season_length, horizon)
    window = take_last(candidates.filled, SUMMARY_PERIODS)
    seasonal_changes = window - take_last(candidates.filled, SUMMARY_PERIODS, season_length)
    errors = take_last(candidates.errors, SUMMARY_PERIODS)
    spread = _average_size(window - candidates.level)
    noise = _average_size(errors[:2]).mean(axis=0) + SPREAD_SHARE * spread
    scales = spread + MIN_SCALE, noise + MIN_SCALE
    series_features = [
        *_describe_periods(values, window, seasonal_changes, errors, candidates, *scales),
        *_describe_variation(window, seasonal_changes, errors, season_length, *scales),
        *_describe_fits(values, candidates, season_length, scales[0]),
    ]
    recent = window[:, -ATTENTION_PERIODS:]
    inputs = NetworkInputs(
        series_features=np.hstack(series_features),
        step_features=_describe_steps(candidates, errors[0], season_length, *scales),
        candidates=candidates.points,
        recent_values=np.nan_to_num(recent),
        recent_changes=np.nan_to_num(seasonal_changes[:, -ATTENTION_PERIODS:]),
        recent_mask=np.where(np.isnan(recent), 0.0, 1.0),
        last_cycle=candidates.last_cycle,
        line=candidates.line,
        line_share=_compute_line_share(values, candidates),
        correction_scale=noise,
        margin_scale=noise + MIN_SCALE,
    )
    return inputs, magnitude


def normalize_rows(values: Floats) -> tuple[Floats, Floats]:
    """Return the last MAX_PERIODS of `values` (rows, periods) over their recent magnitude, and that, as (rows, 1)."""
    values = values[:, -MAX_PERIODS:]
    magnitude = row_mean(np.abs(values), get_decay_weights(MAGNITUDE_DECAY, values.shape[1]))[:, None]
    return values / np.where(magnitude > 0, magnitude, 1.0), magnitude


def _compute_line_share(values: Floats, candidates: Candidates) -> Floats:
    """Return a weight that nears 1 for a straight history, whose continuation a network could only approximate."""
    straightness = np.abs(LINE_MIDPOINT * candidates.slope / (candidates.line_error + MIN_LINE_ERROR)) ** LINE_STEEPNESS
    has_residuals = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True) > 2
    return np.where(has_residuals, straightness / (1 + straightness), 0.0)


def _average_size(values: Floats) -> Floats:
    return row_mean(np.abs(values), get_decay_weights(SUMMARY_DECAY, values.shape[-1]))[..., None]


def _compress_ratio(values: Floats, scale: Floats | float) -> Floats:
    ratios = values / scale
    return np.arcsinh(np.where(np.isnan(ratios), 0.0, ratios))


def _average_blocks(values: Floats, block_length: int) -> Floats:
    return row_mean(values.reshape(len(values), -1, block_length))


def _describe_periods(
    values: Floats,
    window: Floats,
    seasonal_changes: Floats,
    errors: Floats,
    candidates: Candidates,
    spread: Floats,
    noise: Floats,
) -> list[Floats]:
    """Return the latest periods one by one, and the earlier ones as means of blocks."""
    deviations = window - candidates.level
    known = np.where(np.isnan(take_last(values, SUMMARY_PERIODS)), 0.0, 1.0)
    zeros = np.where(window[:, -ATTENTION_PERIODS:] == 0, 1.0, 0.0)
    changes = np.diff(window[:, -ATTENTION_PERIODS:], axis=1)
    typical_change = (np.nan_to_num(row_quantile(np.abs(changes), 0.5))[:, None] + noise) / 2
    outliers = candidates.outliers
    spikes, shifts = np.nan_to_num(
        take_last(np.stack([outliers.spike_weights, outliers.shift_weights]), SUMMARY_PERIODS)
    )
    return [
        _compress_ratio(_average_blocks(deviations, 6), spread),
        _compress_ratio(deviations[:, -DETAIL_PERIODS:], spread),
        _compress_ratio(changes[:, -DETAIL_PERIODS:], typical_change),
        _compress_ratio(_average_blocks(seasonal_changes[:, -ATTENTION_PERIODS:], 3), noise),
        _compress_ratio(errors[0, :, -4:], noise),
        _average_blocks(known, 6),
        known[:, -DETAIL_PERIODS:],
        _average_blocks(zeros, 3),
        zeros[:, -3:],
        spikes[:, -3:],
        shifts[:, -DETAIL_PERIODS - 3 :],
        *(np.log1p(weights.sum(axis=1, keepdims=True)) for weights in (spikes, shifts)),
    ]


def _describe_variation(
    window: Floats, seasonal_changes: Floats, errors: Floats, season_length: int, spread: Floats, noise: Floats
) -> list[Floats]:
    """Return the sizes of several kinds of variation relative to `noise`, and their autocorrelations."""
    changes = np.diff(window, axis=1)
    swings = seasonal_changes - row_mean(seasonal_changes)[:, None]
    slow_swings = np.lib.stride_tricks.sliding_window_view(swings, 5, axis=1).mean(axis=2)
    latest = window[:, -DETAIL_PERIODS:]
    sizes = [
        *map(_average_size, (changes, changes[:, -DETAIL_PERIODS:], seasonal_changes, swings, slow_swings)),
        *map(_average_size, (errors[2], errors[0, :, -6:], latest - row_mean(latest)[:, None])),
        np.nan_to_num(row_quantile(np.abs(changes[:, -ATTENTION_PERIODS:]), 0.5))[:, None],
        np.sqrt(row_mean(errors[0] ** 2))[:, None],
    ]
    plain_error, log_error = _average_size(errors[:2]) + MIN_SCALE
    autocorrelations = [
        row_mean(array[:, lag:] * array[:, :-lag]) / (row_mean(array**2) + MIN_SCALE**2)
        for array in (changes, window - row_mean(window)[:, None], errors[0])
        for lag in (1, season_length)
    ]
    return [
        np.log((np.hstack(sizes) + MIN_SCALE) / noise),
        np.log(np.hstack([spread, noise])) / 2 + 1,
        np.log(noise / spread),
        2 * np.log(plain_error / log_error),
        np.stack(autocorrelations, axis=1).clip(-2, 2),
    ]


def _describe_fits(values: Floats, candidates: Candidates, season_length: int, spread: Floats) -> list[Floats]:
    """Return the length, frequency, level and direction of each row."""
    counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    line_error = candidates.line_error + MIN_SCALE
    frequency = [np.log(season_length) / 2, *(season_length == length for length in (1, 4, 12))]
    return [
        np.log(counts) - 3,
        3 / counts,
        np.tile(frequency, (len(values), 1)),
        np.where(is_positive(values), 1.0, 0.0),
        2 * row_mean(np.where(np.isnan(values), np.nan, values == 0))[:, None],
        np.arcsinh(np.hstack([candidates.level, candidates.filled[:, -1:], 5 * candidates.growth])),
        _compress_ratio(row_mean(values)[:, None] - candidates.level, spread),
        np.log(line_error / spread) / 2,
        _compress_ratio(candidates.slope, line_error),
        3 * _compress_ratio(candidates.slope, spread),
        *candidates.alpha[:2],
        # The factor fades the statistic out for a constant row, where it would describe rounding errors.
        *(compute_steadiness(values, lag) * (1 - MIN_SCALE / spread) for lag in (1, season_length)),
    ]


def _describe_steps(
    candidates: Candidates, errors: Floats, season_length: int, spread: Floats, noise: Floats
) -> Floats:
    """Return shape (rows, horizon, features). Steps past TRAINED_HORIZON are described as that step."""
    points, lags = candidates.points, candidates.seasonal_lags
    blend, horizon = points[..., 0], points.shape[1]
    steps = np.minimum(np.arange(1, horizon + 1), TRAINED_HORIZON)
    seasonal_errors = tile_pattern(row_mean(reshape_by_cycle(np.abs(errors), season_length)), 0, horizon)
    columns = [
        _compress_ratio(blend - candidates.level, spread),
        np.arcsinh(2 * blend),
        _compress_ratio(seasonal_errors, noise),
        np.log(steps) - 2,
        steps / 12 - 1,
        1 / steps,
        steps > season_length,
    ]
    blocks = [
        _compress_ratio(points[..., 1:] - points[..., :1], noise[..., None]),
        _compress_ratio(lags - candidates.cycle_means, spread[..., None]),
        np.isnan(lags),
        lags == 0,
        np.stack(np.broadcast_arrays(*columns), axis=2),
    ]
    return np.concatenate(blocks, axis=2)
