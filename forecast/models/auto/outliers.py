"""Estimates one-off spikes and lasting level shifts. Every estimate is a continuous function of the values."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, interpolate_gaps, row_quantile
from forecast.models.seasonality import reshape_by_cycle, tile_pattern
from forecast.models.transforms import is_positive, to_log_scale

# The typical change is this quantile of a row's absolute changes, and at least MIN_TYPICAL_CHANGE.
TYPICAL_CHANGE_QUANTILE = 0.7
MIN_TYPICAL_CHANGE = 0.005
# The multiples of the typical change at which half of a spike, or of a level shift, is removed.
SPIKE_MIDPOINT = 3.0
SHIFT_MIDPOINT = 4.0
# Early in a steep rise, ordinary changes are large on the log scale. So a change must also be large in plain units.
PLAIN_CHANGE_MIDPOINT = 1.5
GATE_STEEPNESS = 6
MAX_LOG_CORRECTION = 10
# With a larger share of zeros after the first sale, leading zeros are part of the pattern.
MAX_ZERO_SHARE_AFTER_LAUNCH = 0.1


@dataclass(frozen=True)
class Outliers:
    """Each array has shape (rows, periods).

    Attributes:
        cleaned: The values without spikes, and with the periods before a shift moved to the level after it.
        spike_weights: From 0 to 1: how much of a period's deviation was removed as a spike.
        shift_weights: The same for a level shift that starts in the period.
    """

    cleaned: Floats
    spike_weights: Floats
    shift_weights: Floats


def fill_gaps(values: Floats) -> Floats:
    """Return `values` (rows, periods) with every NaN after a row's first value interpolated."""
    return np.where(np.logical_or.accumulate(~np.isnan(values), axis=1), interpolate_gaps(values), np.nan)


def mask_prelaunch(values: Floats) -> Floats:
    """Return `values` (rows, periods) with the zeros before a launch as NaN."""
    has_begun = np.logical_or.accumulate(np.nan_to_num(values) != 0, axis=1)
    zero_count = np.count_nonzero((values == 0) & has_begun, axis=1)
    is_launch = has_begun[:, -1] & (zero_count <= MAX_ZERO_SHARE_AFTER_LAUNCH * np.count_nonzero(has_begun, axis=1))
    return np.where(is_launch[:, None] & ~has_begun, np.nan, values)


def estimate_outliers(values: Floats, season_length: int) -> Outliers:
    """Estimate the outliers of `values` (rows, periods), whose rows are scaled to a magnitude of about 1."""
    filled = fill_gaps(values)
    changes = np.diff(to_log_scale(filled), axis=1, prepend=np.nan)
    changes -= row_quantile(changes, 0.5)[:, None]
    changes -= _estimate_recurring_changes(changes, season_length)
    typical = np.fmax(row_quantile(np.abs(changes), TYPICAL_CHANGE_QUANTILE), MIN_TYPICAL_CHANGE)[:, None]
    plain_changes = np.abs(np.diff(filled, axis=1, prepend=np.nan))
    plain_ratios = plain_changes / np.fmax(row_quantile(plain_changes, 0.5), MIN_TYPICAL_CHANGE)[:, None]
    changes = np.nan_to_num(changes * _apply_gate(plain_ratios / PLAIN_CHANGE_MIDPOINT))

    # A spike is the part of a change that the next one reverses. The last change has no next one, and counts whole.
    reversals = np.hstack([-changes[:, 1:], changes[:, -1:]])
    spikes = changes.clip(np.minimum(reversals, 0), np.maximum(reversals, 0))
    spike_weights = _apply_gate(np.abs(spikes) / typical / SPIKE_MIDPOINT)
    spikes *= spike_weights
    changes -= np.diff(spikes, axis=1, prepend=0.0)
    shift_weights = _apply_gate(np.abs(changes) / typical / SHIFT_MIDPOINT)
    shifts = (shift_weights * changes).cumsum(axis=1)
    correction = shifts[:, -1:] - shifts - spikes
    factors = np.exp(correction.clip(-MAX_LOG_CORRECTION, MAX_LOG_CORRECTION))
    return Outliers(np.where(is_positive(values), values * factors, values + correction), spike_weights, shift_weights)


def _apply_gate(ratios: Floats) -> Floats:
    """Return a weight that rises smoothly from 0 to 1, and is 0.5 where `ratios` is 1."""
    gate: Floats = 1 - 1 / (1 + ratios**GATE_STEEPNESS)
    return gate


def _estimate_recurring_changes(changes: Floats, season_length: int) -> Floats:
    """Return the median of `changes` (rows, periods) at each period's seasonal position; 0 if it was seen once."""
    if season_length == 1:
        return np.zeros_like(changes)
    cycles = reshape_by_cycle(changes, season_length)
    counts = np.count_nonzero(~np.isnan(cycles), axis=2)
    # A zero breaks the tie in an even count, so that of two cycles both must agree.
    ties = np.where(counts % 2 == 0, 0.0, np.nan)[:, :, None]
    pattern = np.where(counts > 1, row_quantile(np.concatenate([cycles, ties], axis=2), 0.5), 0.0)
    return tile_pattern(pattern, -changes.shape[1], 0)
