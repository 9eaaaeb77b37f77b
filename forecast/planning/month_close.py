"""The close of an unfinished month: what is booked, plus a daily forecast of the remaining days."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Floats, safe_divide, take_periods
from forecast.core.dataset import Detail
from forecast.core.settings import Settings
from forecast.core.timeline import days_to_ordinals, get_first_days
from forecast.evaluation.training_data import TrainingData
from forecast.models.covariates.aggregation import forecast_periods
from forecast.planning.budget import BudgetVariance
from forecast.planning.fiscal_years import MONTHS_PER_YEAR, FiscalYears
from forecast.planning.projection import Outlook


@dataclass(frozen=True)
class MonthClose:
    """The arrays are cumulative from the month's first day.

    Attributes:
        month: The month's ordinal.
        elapsed_days: The number of days that are booked.
        path: Shape (days,). Booked amounts, then booked plus forecast.
        bounds: Shape (4, days), in the order of BOUNDS.
        last_year: Shape (days of that month,), or empty if the data does not cover the same month a year earlier.
        budget: The month's budget, or NaN.
    """

    month: int
    elapsed_days: int
    path: Floats
    bounds: Floats
    last_year: Floats
    budget: float = np.nan

    @property
    def booked(self) -> float:
        return float(self.path[self.elapsed_days - 1])

    @property
    def value(self) -> float:
        return float(self.path[-1])


def compute_month_close(training: TrainingData, settings: Settings, outlook: Outlook) -> MonthClose | None:
    """Return the close of the first series' last month, or None if it is finished or has no daily forecast."""
    forecaster, detail = training.get_forecaster(settings.model), training.covariates.details.get(0)
    if not forecaster or not detail or detail.totals is None:
        return None
    next_day = detail.start + detail.length * detail.step
    month = int(days_to_ordinals(next_day - 1, "month"))
    first_day, stop_day = get_first_days([month, month + 1], "month").tolist()
    edge_days = forecaster.get_edge_days(0, outlook.first, len(outlook.point))
    if next_day == stop_day or first_day < detail.start or edge_days[0] >= stop_day:
        return None
    period_count = min(int(np.searchsorted(edge_days, stop_day)), len(outlook.point))
    days = np.arange(next_day, stop_day)

    def forecast_remainder() -> list[Floats]:
        """Return the paths of the periods through the month's end, of its remaining days, and of their total."""
        fits = forecaster.fit_days(np.array([0]), np.array([outlook.first]), period_count, with_partial=True)
        spans = (edge_days[: period_count + 1], np.append(days, stop_day), np.array([next_day, stop_day]))
        return [forecast_periods(fit, edges).paths[:, 0] for _, fit in fits for edges in spans]

    if not (paths := training.get_cached(("month_close", settings.model, period_count), forecast_remainder)):
        return None
    periods, daily, total = paths[0][0], paths[1][0], paths[2]
    booked, lower_limit = _get_daily_totals(detail, first_day, next_day).cumsum(), training.lower_limits[0]
    # Each day is scaled so that its period matches the outlook, which has the known changes in it.
    unbooked = outlook.point[:period_count].copy()
    unbooked[0] -= training.dataset.values[0, -1] if training.unfinished[0] else 0
    ratios = safe_divide(unbooked, periods, 1.0)
    day_ratios = ratios[(np.searchsorted(edge_days, days, side="right") - 1).clip(0, len(ratios) - 1)]
    remaining = np.maximum(daily * day_ratios, lower_limit).cumsum()
    margins = (total[1:] - total[0]) * safe_divide(remaining[-1], daily.sum(), 1.0)
    if training.dataset.timeline.unit == "month":
        margins = outlook.bounds[:, :1] - outlook.point[0]
    # The interval of the month's total opens as a random walk does, with the share of it that has been forecast.
    progress = np.abs(daily).cumsum()
    bounds = np.maximum(remaining + margins * np.sqrt(safe_divide(progress, progress[-1], 1.0)), lower_limit)
    previous_days = get_first_days([month - MONTHS_PER_YEAR, month + 1 - MONTHS_PER_YEAR], "month").tolist()
    has_last_year = previous_days[0] >= detail.start
    return MonthClose(
        month,
        elapsed_days=len(booked),
        path=np.append(booked, booked[-1] + remaining),
        bounds=np.hstack([np.tile(booked, (len(bounds), 1)), booked[-1] + bounds]),
        last_year=_get_daily_totals(detail, *previous_days).cumsum() if has_last_year else np.zeros(0),
    )


def add_budget(close: MonthClose, years: FiscalYears, budgets: Iterable[BudgetVariance]) -> MonthClose:
    """Return `close` with its month's budget. A budget with only a total is divided in proportion to the outlook."""
    timeline = years.timeline
    year, position = divmod(close.month + (1 - years.start_month) % MONTHS_PER_YEAR, MONTHS_PER_YEAR)
    for budget in budgets if timeline.unit == "month" or not years.length else ():
        if years.get_year(budget.year.first) == year:
            edges = np.arange(MONTHS_PER_YEAR + 1) if years.length else years.get_month_edges(year) - budget.year.first
            periods = slice(edges[position], edges[position + 1])
            amount = budget.planned[periods].sum()
            if np.isnan(amount) and not budget.year.missing:
                amount = budget.amount * safe_divide(np.nansum(budget.expected[periods]), budget.year.value, np.nan)
            return replace(close, budget=float(amount))
    return close


def _get_daily_totals(detail: Detail, first_day: int, stop_day: int) -> Floats:
    """Return the amount of each day, with a week's total spread over its days and 0 for a missing value."""
    assert detail.totals is not None
    daily = np.repeat(detail.totals / detail.step, detail.step)
    return np.nan_to_num(take_periods(daily, first_day - detail.start, stop_day - detail.start))
