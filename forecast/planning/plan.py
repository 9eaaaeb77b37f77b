"""The horizon that a plan needs, and its summary figures."""

from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Floats, take_periods
from forecast.core.dataset import Dataset
from forecast.core.growth import compute_growth
from forecast.core.settings import Settings
from forecast.core.timeline import Timeline
from forecast.evaluation.backtest import run_backtest
from forecast.evaluation.holdout import MIN_TRAINING_LENGTH
from forecast.evaluation.training_data import TrainingData
from forecast.planning.budget import MAX_YEARS_AHEAD, get_budget_years
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.projection import Projection
from forecast.planning.reconciliation import PartForecasts
from forecast.planning.totals import Total, compute_total


@dataclass(frozen=True)
class PartsOverview:
    """The parts over the horizon. The other arrays have shape (parts,) and cover the summary's periods."""

    parts: PartForecasts
    totals: Floats
    growth: Floats
    percent_error: Floats


def get_summary_length(timeline: Timeline, settings: Settings) -> int:
    """Return the periods in a year, or the horizon for days and weeks."""
    return timeline.per_year or settings.horizon


def get_extended_horizon(training: TrainingData, settings: Settings) -> int:
    """Return the periods to the end of the last fiscal year that overlaps the horizon or has a budget."""
    dataset, first = training.dataset, int(training.ends[0])
    years = FiscalYears(dataset.timeline, settings.fiscal_start)
    if not years.is_defined or (not years.length and dataset.series[0].kind != "flow"):
        return settings.horizon
    budgets = settings.select_items(settings.budgets, dataset.series[0].name)
    stops = [years.get_range(years.get_year(first + max(settings.horizon, years.length) - 1))[1]]
    for budget in budgets:
        budget_years = get_budget_years(budget, years)
        if (
            budget.year
            and (year := budget.year - years.get_number(0)) <= budget_years.get_year(first) + MAX_YEARS_AHEAD
        ):
            stops.append(budget_years.get_range(year)[1])
    return max(stops) - first


def compute_summary_total(subject: Dataset, projection: Projection, settings: Settings) -> Total:
    """Summarize the next year: its sum for a flow, and its last period for a price or balance."""
    outlook, timeline = projection.outlook, subject.timeline
    length = get_summary_length(timeline, settings)
    stop = outlook.first + length
    if subject.series[0].kind == "flow":
        label = f"Next {timeline.unit}" if length == 1 else f"Next {length} {timeline.unit}s"
        return compute_total(subject, projection, label, outlook.first, stop)
    return Total(
        label=timeline.format_label(stop - 1),
        first=stop - 1,
        stop=stop,
        actual=0,
        value=float(outlook.point[length - 1]),
        bounds=outlook.bounds[:, length - 1],
        last_year=float(subject.values[0, -1]),
        missing=0,
    )


def summarize_parts(split: TrainingData, parts: PartForecasts, settings: Settings) -> PartsOverview:
    """Return each part's total, growth and backtest error. `split` holds the total, then its parts."""
    length, end = get_summary_length(split.dataset.timeline, settings), int(split.ends[0])
    totals = parts.point[:, :length].sum(axis=1)
    previous = take_periods(split.actuals[1:], end - length, end).sum(axis=1)
    errors = np.full(len(totals), np.nan)
    if np.count_nonzero(~np.isnan(split.fitted[0])) > MIN_TRAINING_LENGTH:
        # One cutoff for each part keeps a thousand parts fast.
        scores = run_backtest(split, [settings.model], length, cutoffs=1)
        errors = np.array([part_scores[0].percent_error for part_scores in scores[1:]])
    truncated = replace(parts, point=parts.point[:, : settings.horizon], bounds=parts.bounds[..., : settings.horizon])
    return PartsOverview(truncated, totals, compute_growth(totals, previous), errors)
