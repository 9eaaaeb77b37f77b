"""Fits many daily or weekly series, and blends each with a monthly model's forecast of what the calendar leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Floats, Ints, safe_divide
from forecast.models import registry
from forecast.models.base import NORMAL_SCORES, Batch, Model
from forecast.models.covariates.daily import DailyFit, DailySeries, fit_series
from forecast.models.covariates.design import Design

MIN_MONTHS = 4
# A month of regular sales counts once this many of its days are known. One of occasional sales must be whole.
MIN_DAYS_OF_MONTH = 10
# The monthly model's weight rises from 0 with the time constant BLEND_DAYS. Its limit, by days per step, is
# interpolated over BLEND_HISTORY_DAYS. It is lowest with one to two years, where months say little about the season.
BLEND_HISTORY_DAYS = (300, 350, 640, 730)
BLEND_LIMITS = {1: (0.9, 0.55, 0.55, 0.7), 7: (0.9, 0.25, 0.35, 0.7)}
BLEND_DAYS = 30
# The fit runs this far past the horizon, so that its last month is whole and the result does not depend on it.
MARGIN_DAYS = 38
# The weights of the regression's random walk and of the monthly model's interval in the variance of the future level.
# The second is multiplied by that model's own weight.
WALK_VARIANCE_WEIGHT = 0.3
MONTHLY_VARIANCE_WEIGHT = 0.8
# Bounds the number of design matrices in memory.
MAX_FITS_PER_CHUNK = 16


@dataclass(frozen=True)
class _MonthlyView:
    """A fit by calendar month.

    Attributes:
        indexes: Shape (steps,). Each step's month, from 0.
        history: Shape (past months,). Totals divided by their exposure, or NaN.
        exposures: Shape (months,). What a month's calendar and drivers multiply its total by.
        expected: Shape (months,). The regression's totals.
    """

    indexes: Ints
    history: Floats
    exposures: Floats
    expected: Floats


def fit_daily_series(windows: Iterable[tuple[DailySeries, int]], monthly_model: Model) -> Iterator[DailyFit | None]:
    """Yield the fit of each series, or None for one with too few values.

    Args:
        windows: Each series, with the day before which its forecast stops. Consecutive series on the same dates
            share one design matrix.
        monthly_model: Forecasts the adjusted monthly totals of a chunk of series as one batch.
    """
    chunk: list[DailyFit | None] = []
    designs: dict[Design, Design] = {}
    for window, stop_day in windows:
        series = window.trim_history()
        step_count = (max(stop_day, series.end_day) + MARGIN_DAYS - series.first_day) // series.step + 1
        design = Design(series.first_day, series.step, len(series.values), step_count, series.calendar)
        designs = {design: designs.get(design, design)}
        chunk.append(fit_series(series, designs[design]))
        if len(chunk) == MAX_FITS_PER_CHUNK:
            yield from _blend_chunk(chunk, monthly_model)
            chunk = []
    yield from _blend_chunk(chunk, monthly_model)


def _group_by_month(fit: DailyFit) -> _MonthlyView:
    design = fit.design
    length, step = design.history_length, design.step
    indexes = (design.months[step // 2 :: step] - design.months[step // 2]).astype(np.int64)
    is_known, factor = ~np.isnan(fit.values), np.where(fit.closed, 0.0, fit.factor)
    # Occasional sales do not grow with the number of days in the month, so that part of the exposure is taken out.
    day_counts = np.bincount(indexes, np.where(fit.closed, 0.0, fit.pattern))
    scales = safe_divide(1, day_counts ** (1 - fit.regularity))
    past, past_count = indexes[:length][is_known], indexes[length - 1] + 1
    totals = np.bincount(past, (fit.values * fit.driver_weights)[is_known], past_count)
    exposures = np.bincount(past, (factor[:length] * fit.driver_weights)[is_known], past_count) * scales[:past_count]
    is_usable = np.bincount(past, minlength=past_count) * step >= MIN_DAYS_OF_MONTH
    if fit.regularity < 1:
        is_usable[0] &= design.days_of_month[0] < MIN_DAYS_OF_MONTH
        is_usable[-1] &= indexes[length] > indexes[length - 1]
    history = np.where(is_usable, safe_divide(totals, exposures, np.nan), np.nan) - fit.offset
    if indexes[length] == indexes[length - 1] and not is_usable[-1]:
        history = history[:-1]
    expected = np.bincount(indexes, fit.baseline * factor).astype(float)
    return _MonthlyView(indexes, history, np.bincount(indexes, factor) * scales, expected)


def _blend_chunk(fits: list[DailyFit | None], model: Model) -> list[DailyFit | None]:
    views = {index: _group_by_month(fit) for index, fit in enumerate(fits) if fit}
    views = {index: view for index, view in views.items() if np.count_nonzero(~np.isnan(view.history)) >= MIN_MONTHS}
    if not views:
        return fits
    lengths = np.array([len(view.history) for view in views.values()])
    values = np.full((len(views), lengths.max()), np.nan)
    for padded, view in zip(values, views.values(), strict=True):
        padded[: len(view.history)] = view.history
    horizon = max(len(view.expected) - len(view.history) for view in views.values())
    monthly = registry.run_model(model, Batch.from_cutoffs(values, lengths, 12), horizon)
    for row, (index, view) in enumerate(views.items()):
        count = len(view.expected) - len(view.history)
        if fit := fits[index]:
            fits[index] = _blend_fit(fit, view, monthly.point[row, :count], monthly.bounds[:2, row, :count])
    return fits


def _blend_fit(fit: DailyFit, view: _MonthlyView, point: Floats, bounds: Floats) -> DailyFit:
    """Move the baseline toward `point` (future months,): more so further ahead, and for occasional sales."""
    length, step, first = fit.design.history_length, fit.design.step, len(view.history)
    point = point + fit.offset
    ratios = np.append(np.ones(first), safe_divide(point * view.exposures[first:], view.expected[first:], 1.0))
    days_ahead = (np.arange(len(fit.baseline)) + 1 - length).clip(0) * step
    max_weight = np.interp(length * step, BLEND_HISTORY_DAYS, BLEND_LIMITS[step])
    weights = 1 - fit.regularity * (1 + max_weight * np.expm1(-days_ahead / BLEND_DAYS))
    variances = np.arcsinh(safe_divide(bounds[1] - bounds[0], 2 * point)) ** 2 / NORMAL_SCORES[1] ** 2
    # The first month's variance is mostly noise, which the regression has already counted.
    growth = np.append(np.zeros(first), np.maximum.accumulate(variances - variances[0]))[view.indexes[length:]]
    blended_variance = WALK_VARIANCE_WEIGHT * fit.level_variance + MONTHLY_VARIANCE_WEIGHT * max_weight * growth
    return replace(
        fit,
        baseline=fit.baseline * (1 + weights * (ratios[view.indexes] - 1)),
        level_variance=growth + fit.regularity * (blended_variance - growth),
        monthly_variance=float(variances[0]),
    )
