"""Estimates each row's seasonal pattern, shrunk toward zero by how noisy it is."""

import numpy as np

from forecast.core.arrays import Floats, interpolate_gaps, row_mean, safe_divide
from forecast.models.seasonality import reshape_by_cycle, tile_pattern

# The weight of a cycle relative to the next one.
CYCLE_DECAY = 0.69
# How far one period can pull the pattern, in mean absolute residuals.
MAX_RESIDUAL = 2.9
# How much of the residuals' autocorrelation counts against the slow harmonics.
AUTOCORRELATION_SHARE = 0.76
MAX_AUTOCORRELATION = 0.9
# The expected power of a harmonic is its order to the negative of this.
HARMONIC_DECAY = 0.29
# Half of a harmonic is retained at a signal-to-noise ratio of MIDPOINT + SHORT_MIDPOINT / degrees of freedom.
MIDPOINT, SHORT_MIDPOINT, STEEPNESS = 1.94, 21.0, 1.77
WEEKDAY_MIDPOINT = 4.7
MIN_MONTHS_FOR_WEEKDAYS = 18
WEEKS_PER_MONTH = 365.25 / 12 / 7
EPSILON = 1e-12


def estimate_seasonality(values: Floats, season_length: int) -> Floats:
    """Return the additive pattern of `values` (rows, periods), with shape (rows, season_length)."""
    if season_length == 1 or values.shape[1] <= season_length:
        return np.zeros((len(values), season_length))
    detrended = values - compute_moving_average(values, season_length)
    means = tile_pattern(row_mean(reshape_by_cycle(detrended, season_length)), -values.shape[1], 0)
    limit = MAX_RESIDUAL * row_mean(np.abs(detrended - means))[:, None]
    residuals = (detrended - means).clip(-limit, limit)
    cycles = reshape_by_cycle(means + residuals, season_length)
    known = ~np.isnan(cycles)
    weights = np.where(known, CYCLE_DECAY ** np.arange(cycles.shape[2])[::-1], 0.0)
    harmonics = np.fft.rfft(row_mean(cycles, weights), axis=1)[:, 1:]

    degrees_of_freedom = np.count_nonzero(known, axis=(1, 2)) - np.count_nonzero(known.any(axis=2), axis=1) - 1
    variance = safe_divide(np.nansum(residuals**2, axis=1), np.maximum(degrees_of_freedom, 0))
    noise = variance * safe_divide((weights**2).sum(axis=2), weights.sum(axis=2) ** 2, 1.0).sum(axis=1)
    # Autocorrelated residuals look like a slow wave, so the noise has the spectrum of an AR(1) process.
    autocorrelation = safe_divide(row_mean(residuals[:, 1:] * residuals[:, :-1]), row_mean(residuals**2))
    rho = AUTOCORRELATION_SHARE * autocorrelation.clip(0, MAX_AUTOCORRELATION)[:, None]
    orders = np.arange(1, harmonics.shape[1] + 1)
    spectrum = (1 - rho**2) / (1 - 2 * rho * np.cos(2 * np.pi * orders / season_length) + rho**2)
    power_ratios = np.abs(harmonics) ** 2 / np.maximum(noise[:, None] * spectrum, EPSILON**2)
    expected_power = orders**-HARMONIC_DECAY
    signal_to_noise = power_ratios.mean(axis=1, keepdims=True) * expected_power / expected_power.mean()
    midpoint = MIDPOINT + SHORT_MIDPOINT / np.maximum(degrees_of_freedom, 1)[:, None]
    shares = 1 / (1 + (midpoint / np.maximum(signal_to_noise, EPSILON)) ** STEEPNESS)
    shares[degrees_of_freedom < season_length // 4] = 0
    return np.fft.irfft(np.pad(harmonics * shares, ((0, 0), (1, 0))), n=season_length, axis=1)


def estimate_weekday_effect(adjusted: Floats, horizon: int) -> Floats:
    """Return the effect of months having four or five of each weekday, with shape (rows, periods + horizon).

    A month is 4.348 weeks long, so the effect has a frequency of 0.348 a month whatever the dates are.

    Args:
        adjusted: Shape (rows, periods). Seasonally adjusted monthly values.
        horizon: The number of months to extend the effect by.
    """
    width = adjusted.shape[1]
    angle = 2 * np.pi * (WEEKS_PER_MONTH % 1)
    wave = np.exp(1j * angle * np.arange(-width, horizon))
    filtered = adjusted[:, 1:-1] - (adjusted[:, 2:] + adjusted[:, :-2]) / 2
    counts = np.count_nonzero(~np.isnan(filtered), axis=1)
    amplitude = (np.nan_to_num(filtered) * wave[1 : width - 1].conj()).sum(axis=1) / np.maximum(counts, 1)
    signal_to_noise = np.abs(amplitude) ** 2 * counts / (row_mean(filtered**2) + EPSILON)
    shares = np.where(counts >= MIN_MONTHS_FOR_WEEKDAYS, 1 - 1 / (1 + (signal_to_noise / WEEKDAY_MIDPOINT) ** 2), 0.0)
    effect: Floats = ((2 * amplitude * shares / (1 - np.cos(angle)))[:, None] * wave).real
    return effect


def compute_moving_average(values: Floats, season_length: int) -> Floats:
    """Return the mean of the cycle centered on each period of `values` (rows, periods), extrapolated to both ends.

    `values` must have more than `season_length` periods.
    """
    width, half = values.shape[1], season_length // 2
    sums = np.pad(interpolate_gaps(values).cumsum(axis=1), ((0, 0), (1, 0)))
    means = (sums[:, season_length:] - sums[:, :-season_length]) / season_length
    if season_length % 2 == 0:
        means = (means[:, 1:] + means[:, :-1]) / 2
    first = np.minimum(np.argmax(~np.isnan(values), axis=1) + half, width - 1 - half)[:, None]
    columns = np.arange(width)
    centers = columns.clip(first, width - 1 - half)
    slopes = (values[:, season_length:] - values[:, :-season_length]) / season_length
    early_slope = row_mean(slopes, columns[season_length:] - (first + half) < season_length)
    late_slope = row_mean(slopes, columns[season_length:] >= width - season_length)
    slope = np.where(columns < first, early_slope[:, None], late_slope[:, None])
    average: Floats = np.take_along_axis(means, centers - half, axis=1) + slope * (columns - centers)
    return average
