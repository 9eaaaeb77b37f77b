"""Turns a driver's values into a regressor, with an assumption for the future values that are missing."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, interpolate_gaps

ASSUMPTION_DAYS = 91
# A driver that changes in fewer than this fraction of its steps, and never returns to a value, stays at its last.
MAX_PERSISTENT_CHANGE_RATE = 0.25
# The effect of a positive driver is reported for this relative increase.
REPORTED_INCREASE = 1.1
# A future value counts as at most this many times the width of the past values' range beyond that range.
MAX_EXTRAPOLATION = 3


@dataclass(frozen=True)
class Regressor:
    """A transformed driver.

    Attributes:
        values: Shape (steps,). Mean 0 and standard deviation 0.5 over the history, like a balanced flag.
        contrast: The two values of the driver between which its effect is reported.
        contrast_size: Their difference, on the scale of `values`.
    """

    values: Floats
    contrast: tuple[float, float]
    contrast_size: float


def get_assumed_value(history: Floats, step_days: float) -> float:
    """Return the value to assume after `history` (steps,): the last of a stepped driver, or else the recent mean."""
    known = history[~np.isnan(history)]
    if not len(known):
        return np.nan
    change_count = np.count_nonzero(np.diff(known))
    if change_count < MAX_PERSISTENT_CHANGE_RATE * len(known) and len(np.unique(known)) > change_count:
        return float(known[-1])
    return float(known[-max(1, round(ASSUMPTION_DAYS / step_days)) :].mean())


def get_limits(history: Floats) -> tuple[float, float]:
    """Return the lowest and the highest value to which the effect measured on `history` (steps,) is extrapolated."""
    lowest, highest = float(np.nanmin(history)), float(np.nanmax(history))
    return lowest - MAX_EXTRAPOLATION * (highest - lowest), highest + MAX_EXTRAPOLATION * (highest - lowest)


def build_regressor(values: Floats, history_length: int, step_count: int, step_days: float) -> Regressor | None:
    """Return the regressor of a driver, or None if it is constant over the history.

    Args:
        values: Shape (any,), from the first step. NaN or absence is a missing value.
        history_length: The number of training steps. Only they determine the transform.
        step_count: The number of training and forecast steps.
        step_days: The length of a step.
    """
    values = np.append(values[:step_count], np.full(max(step_count - len(values), 0), np.nan))
    history, future = values[:history_length], values[history_length:]
    known = history[~np.isnan(history)]
    if not len(known) or not np.ptp(known):
        return None
    future = np.where(np.isnan(future), get_assumed_value(history, step_days), future).clip(*get_limits(history))
    lowest, mean = float(known.min()), float(known.mean())
    if len(np.unique(known)) == 2:
        contrast, shift = (lowest, float(known.max())), np.inf
    elif lowest > 0:
        contrast, shift = (mean, mean * REPORTED_INCREASE), 0.0
    elif lowest == 0:
        shift = float(known[known > 0].mean())
        contrast = (0.0, shift)
    else:
        contrast, shift = (mean, mean + float(known.std())), np.inf

    def transform_values(raw: Floats) -> Floats:
        """The logarithm gives diminishing returns. Below the history's minimum it continues as a straight line."""
        if np.isinf(shift):
            return raw
        return np.log(np.maximum(raw, lowest) + shift) + np.minimum(raw - lowest, 0) / (lowest + shift)

    transformed = transform_values(np.append(interpolate_gaps(history[None])[0], future))
    center, scale = transformed[:history_length].mean(), 2 * transformed[:history_length].std()
    contrast_size = float(np.diff(transform_values(np.array(contrast)))[0] / scale)
    return Regressor((transformed - center) / scale, contrast, contrast_size)
