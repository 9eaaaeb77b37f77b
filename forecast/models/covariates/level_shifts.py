"""Finds lasting level shifts, which a regression on one or two years would otherwise fit as growth plus a season."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forecast.core.arrays import Floats, Ints, safe_divide, take_periods
from forecast.models.covariates.design import DAYS_PER_YEAR, Design
from forecast.models.covariates.inputs import compute_quantiles

WINDOW_DAYS = 42
MIN_DAYS_PER_SIDE = 12
MIN_STEPS_PER_SIDE = 3
# A shift is at least this large on the log scale, and at least MIN_SCORE standard errors.
MIN_SIZE = 0.15
MIN_SCORE = 8
# It is also this multiple of the median change between neighbouring windows, which is large in a wandering series.
MIN_MEDIAN_MULTIPLE = 6
# At least this fraction of a shift shows a year later, and not at the same date of the years before and after.
MIN_LASTING_FRACTION = 0.5
MAX_SHIFTS = 3
MEDIAN_RADIUS_DAYS = 4
MEDIAN_DEVIATION_TO_SIGMA = 1.48
# A shift this close to the end of both the history and the year needs an earlier year to compare with.
YEAR_END_MONTHS = (10, 11, 0)
MIN_YEAR_END_DAYS = 75


def find_level_shifts(logs: Floats, design: Design) -> list[int]:
    """Return the first step of each shift.

    Args:
        logs: Shape (history_length,). Logarithms without weekday, holiday and driver effects, or NaN.
        design: The dates.
    """
    known = logs[~np.isnan(logs)]
    sigma = MEDIAN_DEVIATION_TO_SIGMA * compute_quantiles(np.abs(np.diff(known)), 0.5) / np.sqrt(2)
    # A running median removes outliers and keeps edges.
    radius = MEDIAN_RADIUS_DAYS // design.step or 1
    neighbours = np.abs(np.arange(len(known))[:, None] + np.arange(-radius, radius + 1))
    neighbours = np.minimum(neighbours, 2 * (len(known) - 1) - neighbours)
    logs = logs.copy()
    logs[~np.isnan(logs)] = np.sort(known.take(neighbours, mode="clip"))[:, radius]
    shifts: list[int] = []
    while len(shifts) < MAX_SHIFTS and (shift := _find_strongest_shift(logs, sigma, design)):
        shifts.append(shift[0])
        logs[: shift[0]] += shift[1]
    return sorted(set(shifts))


def _find_strongest_shift(logs: Floats, sigma: float, design: Design) -> tuple[int, float] | None:
    length, window, year = len(logs), WINDOW_DAYS // design.step, round(DAYS_PER_YEAR / design.step)
    is_known, steps = ~np.isnan(logs), np.arange(length)
    sums = np.zeros((2, length + 1))
    np.cumsum(np.where(is_known, [logs, np.ones(length)], 0.0), axis=1, out=sums[:, 1:])

    def average_between(firsts: Ints, stops: Ints) -> tuple[Floats, Floats]:
        totals, counts = sums.take(stops, axis=1, mode="clip") - sums.take(firsts, axis=1, mode="clip")
        return safe_divide(totals, counts, np.nan), counts

    (before, before_counts), (after, after_counts) = (average_between(x, x + window) for x in (steps - window, steps))
    min_count = max(MIN_DAYS_PER_SIDE // design.step, MIN_STEPS_PER_SIDE)
    sizes = np.where(np.minimum(before_counts, after_counts) >= min_count, after - before, np.nan)
    strengths = np.abs(sizes) / np.sqrt(safe_divide(1, before_counts, np.inf) + safe_divide(1, after_counts, np.inf))
    is_shift = (np.abs(sizes) >= MIN_SIZE) & (strengths >= MIN_SCORE * sigma)
    if is_shift.any():
        is_shift &= np.abs(sizes) >= MIN_MEDIAN_MULTIPLE * compute_quantiles(np.abs(sizes[~np.isnan(sizes)]), 0.5)
    if not is_shift.any():
        return None

    firsts, stops = (steps - year).clip(0), (steps + year).clip(None, length)
    first_level = average_between(firsts, np.minimum(firsts + window, steps))[0]
    last_level = average_between(np.maximum(stops - window, steps), stops)[0]
    latest = np.where(stops == length, logs[is_known][-min_count // 2 :].mean(), np.nan)
    overall = average_between(steps, stops)[0] - average_between(firsts, steps)[0]
    last_year, next_year = (take_periods(sizes, lag, length + lag) for lag in (-year, year))
    changes = (last_level - before, latest - before, after - first_level, overall, sizes - last_year, sizes - next_year)
    for change in changes:
        is_shift &= ~(change * np.sign(sizes) < MIN_LASTING_FRACTION * np.abs(sizes))
    is_year_end = np.isin(design.month_indexes[:: design.step][:length], YEAR_END_MONTHS)
    is_shift &= ~(is_year_end & np.isnan(last_year) & ((length - steps) * design.step < MIN_YEAR_END_DAYS))
    # The flank of a stronger change that is no shift is no shift either.
    neighbours = sliding_window_view(np.pad(np.nan_to_num(strengths), window // 2), window // 2 * 2 + 1)
    candidates = np.flatnonzero(is_shift & (strengths >= neighbours.max(axis=1)))
    if not len(candidates):
        return None
    best = int(candidates[np.argmax(strengths[candidates])])
    return best, float(sizes[best])
