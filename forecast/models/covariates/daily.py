"""The calendar regression of one daily or weekly series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from forecast.core.arrays import Bools, Floats
from forecast.models.covariates import priors, ridge
from forecast.models.covariates.autocorrelation import AR_COEFFICIENT, get_recency_weights
from forecast.models.covariates.closures import find_closures
from forecast.models.covariates.design import KNOT_SPACING, Design, Term
from forecast.models.covariates.drivers import Regressor, build_regressor
from forecast.models.covariates.inputs import Calendar, get_offsets
from forecast.models.covariates.level_shifts import find_level_shifts
from forecast.models.covariates.ridge import RidgeFit

MAX_HISTORY_DAYS = 2922
MIN_OBSERVED_STEPS = 14
# Zeros that are rarer than this are outages, and say nothing about the calendar. They still count toward the mean.
MAX_OUTAGE_RATE = 0.03
# A value counts toward the mean up to this multiple of the distance at which the fit clips it.
MEAN_CLIP_MULTIPLE = 5
MIN_DAYS_FOR_CONFIRMED_SEASON = 730
# Between these fractions of open steps with sales, the monthly model hands the monthly totals over to the regression.
REGULAR_DENSITY = (0.25, 0.6)
LEVEL_CHANGE_TERM = 2
MIN_SHIFT_DENSITY = 0.8
# A recent level shift may yet reverse. That uncertainty fades with its age, and builds up with the horizon, over this.
SHIFT_REVERSAL_DAYS = 45


@dataclass(frozen=True)
class DailySeries:
    """Totals of consecutive steps of 1 or 7 days.

    Attributes:
        values: Shape (history_length,), with NaN for a missing value.
        excluded: Shape (history_length,). Steps that the user left out.
        first_day: The first day of the first step, in days since 1970.
        step: Days per step.
        drivers: Values by step from the first one, which may continue into the future.
        calendar: The country and the events.
    """

    values: Floats
    excluded: Bools
    first_day: int
    step: int
    drivers: Mapping[str, Floats] = field(default_factory=dict)
    calendar: Calendar = field(default_factory=Calendar)

    @property
    def end_day(self) -> int:
        return self.first_day + len(self.values) * self.step

    def trim_history(self) -> "DailySeries":
        """Return the series from its first sale, and at most MAX_HISTORY_DAYS of it."""
        has_sales = ~self.excluded & (np.nan_to_num(self.values) != 0)
        has_sales[: -(MAX_HISTORY_DAYS // self.step)] = False
        first = int(np.argmax(has_sales)) if has_sales.any() else len(has_sales)
        drivers = {name: values[first:] for name, values in self.drivers.items()}
        first_day = self.first_day + first * self.step
        return DailySeries(self.values[first:], self.excluded[first:], first_day, self.step, drivers, self.calendar)


@dataclass(frozen=True)
class DailyFit:
    """A fitted series. Its expected value is baseline × factor - offset, and 0 where closed.

    Attributes:
        design: The dates.
        terms: The terms that `regression.term_indexes` refers to.
        regression: The fit of (values + offset) / their mean.
        regressors: The drivers that vary.
        closed: Shape (steps,).
        is_shut_down: Whether the forecast is zero, with an interval that allows for reopening.
        offset: The constant that was added to a net amount.
        percent_scale: Converts a percentage of (values + offset) to one of the values' mean magnitude.
        regularity: From 0 for occasional sales to 1 for sales on most open steps.
        values: Shape (history_length,). Values + offset with extreme ones capped; NaN where closed or unknown.
        driver_weights: Shape (history_length,). The inverse of the drivers' effect.
        residuals: Shape (history_length,). Values over the fit without its AR component, minus 1, or NaN.
        baseline: Shape (steps,). The level and the yearly season.
        factor: Shape (steps,). Every other effect.
        unconfirmed_season: Shape (steps,). The log season where fewer than two years support it, or else 0.
        pattern: Shape (steps,). The part of `factor` that is due to weekdays and days of the month.
        level_variance: Shape (future steps,). The variance of the log level's change since the end of the history.
        monthly_variance: The relative variance of next month's total, according to the monthly model.
    """

    design: Design
    terms: Sequence[Term]
    regression: RidgeFit
    regressors: dict[str, Regressor]
    closed: Bools
    is_shut_down: bool
    offset: float
    percent_scale: float
    regularity: float
    values: Floats
    driver_weights: Floats
    residuals: Floats
    baseline: Floats
    factor: Floats
    unconfirmed_season: Floats
    pattern: Floats
    level_variance: Floats
    monthly_variance: float | None = None


def fit_series(series: DailySeries, design: Design) -> DailyFit | None:
    """Fit `series` on the dates of `design`. Return None if it has fewer than MIN_OBSERVED_STEPS values."""
    length, step = len(series.values), series.step
    is_known = ~series.excluded & ~np.isnan(series.values)
    if np.count_nonzero(is_known) < MIN_OBSERVED_STEPS:
        return None
    closures = find_closures(series.values, series.excluded, design)
    is_open = is_known & ~closures.closed[:length]
    if np.count_nonzero(is_open & (series.values != 0)) < 2:
        return None
    offset = float(get_offsets(series.values[is_open]))
    mean = series.values[is_open].mean() + offset
    values = np.where(is_open, (series.values + offset) / mean, 1.0)
    density = np.count_nonzero(values[is_open]) / np.count_nonzero(is_open)
    observed = is_open & (values != 0) if density > 1 - MAX_OUTAGE_RATE else is_open

    regressors = {
        name: regressor
        for name, driver in series.drivers.items()
        if name not in design.calendar.excluded
        and (regressor := build_regressor(driver, length, design.step_count, step))
    }
    terms = [*design.terms, *(term for item in regressors.items() for term in design.build_driver_terms(*item))]
    regression = ridge.fit_ridge(design, terms, values, observed)
    shifts = (
        _find_shifts(terms, regression, np.where(observed, values, 0.0), design) if density > MIN_SHIFT_DENSITY else []
    )
    if shifts:
        # Each column is 1 before its shift, so the effects of the future steps do not include it.
        terms += [
            Term("shift", np.where(np.arange(design.step_count) < shift, 1.0, 0.0)[None], priors.LEVEL_SHIFT)
            for shift in shifts
        ]
        regression = ridge.fit_ridge(design, terms, values, observed)
    roles = np.array([term.role for term in terms])[regression.term_indexes]
    in_baseline = np.isin(roles, ["level", "season", "year_end"])
    coefficients = np.where([in_baseline, ~in_baseline, roles == "pattern"], regression.coefficients, 0.0)
    baseline, factor, pattern = np.exp((coefficients @ regression.matrix).clip(-ridge.MAX_LOG_MEAN, ridge.MAX_LOG_MEAN))

    # The robust fit is near the median. Scaling it to the mean keeps totals unbiased.
    fitted = baseline[:length] * factor[:length]
    local_fit = fitted * np.exp(regression.ar_state)
    regularity = float(np.interp(density, REGULAR_DENSITY, (0, 1)))
    caps = local_fit + MEAN_CLIP_MULTIPLE * (regression.robust_values - local_fit).clip(0)
    capped = values - regularity * (values - caps).clip(0)
    # A driver's peaks are as noisy as other steps in percent, so they get no more weight than those.
    is_driver = np.isin(roles, ["driver", "weekday_driver"])
    driver_weights = np.exp(-regression.coefficients[is_driver] @ regression.matrix[is_driver, :length])
    weights = get_recency_weights(is_open, step) * driver_weights
    correction = (weights @ capped) / (weights @ local_fit)
    days_ahead = np.arange(1, design.step_count - length + 1) * step
    ar_state = np.append(regression.ar_state, regression.ar_state[-1] * AR_COEFFICIENT**days_ahead)
    shift_ages = (length - np.array(shifts)) * step
    shift_variance = regression.coefficients[roles == "shift"] ** 2 @ np.exp(-2 * shift_ages / SHIFT_REVERSAL_DAYS)
    season = (
        np.where((roles == "season") & (length * step < MIN_DAYS_FOR_CONFIRMED_SEASON), regression.coefficients, 0.0)
        @ regression.matrix
    )
    return DailyFit(
        design,
        terms,
        regression,
        regressors,
        closures.closed,
        closures.is_shut_down,
        offset,
        percent_scale=mean / np.abs(series.values[is_open]).mean() if offset else 1.0,
        regularity=regularity,
        values=np.where(is_open, mean * capped, np.nan),
        driver_weights=driver_weights,
        residuals=np.where(is_open, values / (correction * fitted) - 1, np.nan),
        baseline=mean * correction * baseline * np.exp(ar_state),
        factor=factor,
        unconfirmed_season=season - np.median(season[:length]),
        pattern=pattern,
        level_variance=regression.term_variances[LEVEL_CHANGE_TERM] * days_ahead / KNOT_SPACING
        - shift_variance * np.expm1(-days_ahead / SHIFT_REVERSAL_DAYS),
    )


def _find_shifts(terms: Sequence[Term], regression: RidgeFit, values: Floats, design: Design) -> list[int]:
    """Return the level shifts in the positive `values` (history_length,), without their short-lived effects."""
    is_fast = np.array([term.role in ("pattern", "holiday", "event", "driver", "weekday_driver") for term in terms])
    effects = np.where(is_fast[regression.term_indexes], regression.coefficients, 0.0) @ regression.matrix
    return find_level_shifts(np.log(np.where(values > 0, values, np.nan)) - effects[: len(values)], design)
