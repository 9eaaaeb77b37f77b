"""Compares a recorded forecast with newer data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import take_periods
from forecast.core.choices import Unit
from forecast.core.dataset import Dataset
from forecast.core.settings import RecordedForecast, Settings
from forecast.core.timeline import DAYS_PER_UNIT
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.projection import Outlook

# A smaller difference is rounding, not a restatement.
RESTATEMENT_TOLERANCE = 0.005
# Two exports of one business agree in at least this share of their common periods, within this relative tolerance.
MIN_AGREEMENT, AGREEMENT_TOLERANCE = 0.3, 1e-4
# Fewer common periods than this may all have been restated.
MIN_COMPARED_PERIODS = 2


@dataclass(frozen=True)
class Outcome:
    period: int
    forecast: float
    actual: float
    within_range: bool | None


@dataclass(frozen=True)
class YearRevision:
    """The change in a year's total. The four causes add up to `after - before`."""

    label: str
    before: float
    after: float
    from_actuals: float
    from_restatement: float
    from_forecast: float
    # From known changes, events, driver values or a scenario that were edited since.
    from_plan: float = 0


@dataclass(frozen=True)
class ForecastRevision:
    outcomes: tuple[Outcome, ...]
    # A period index, its recorded value and its current value.
    restated: tuple[tuple[int, float, float], ...]
    years: tuple[YearRevision, ...]


def get_year_length(unit: Unit) -> int:
    """Return the most periods that a year can have."""
    return math.ceil(366 / DAYS_PER_UNIT[unit])


def list_actuals(dataset: Dataset) -> dict[str, float]:
    """Return the complete periods of the first series, by period code."""
    values = dataset.get_complete_values().tolist()
    return {dataset.timeline.format_code(index): value for index, value in enumerate(values) if not math.isnan(value)}


def measure_agreement(before: Mapping[str, float], after: Mapping[str, float]) -> tuple[int, float]:
    """Return the number of periods in which both have an amount, and the share of those in which they agree."""
    pairs = [(value, after[code]) for code, value in before.items() if value and after.get(code)]
    agreeing = [pair for pair in pairs if math.isclose(*pair, rel_tol=AGREEMENT_TOLERANCE)]
    return len(pairs), len(agreeing) / max(len(pairs), 1)


def has_restatement(before: Mapping[str, float], after: Mapping[str, float]) -> bool:
    return any(abs(value - after.get(code, value)) > RESTATEMENT_TOLERANCE for code, value in before.items())


def is_other_data(recorded: RecordedForecast, subject: Dataset) -> bool:
    """Whether `recorded` was made from other figures than those of `subject`, such as another client's file."""
    count, agreement = measure_agreement(recorded.actuals, list_actuals(subject))
    return count >= MIN_COMPARED_PERIODS and agreement < MIN_AGREEMENT


def record_forecast(subject: Dataset, outlook: Outlook, settings: Settings) -> RecordedForecast:
    """Return the actuals and `outlook` of the first series of `subject`, keyed by period code."""
    timeline, values = subject.timeline, subject.values[0, : outlook.first].tolist()
    actuals = {timeline.format_code(index): value for index, value in enumerate(values) if not math.isnan(value)}
    rows = np.vstack([outlook.point, outlook.bounds[:2]]).T.tolist()
    forecast = {
        timeline.format_code(index): (point, None, None) if math.isnan(low) else (point, low, high)
        for index, (point, low, high) in enumerate(rows, outlook.first)
    }
    return RecordedForecast(
        subject.series[0].name, timeline.unit, actuals, forecast, settings.scope, settings.get_recorded_plan()
    )


def compute_revision(
    subject: Dataset, outlook: Outlook, years: FiscalYears, recorded: RecordedForecast, unedited: Outlook | None = None
) -> ForecastRevision:
    """Compare `subject` and its `outlook` with `recorded`, which must be for the same series, scope and unit.

    `unedited` is the outlook from `subject` under the plan of `recorded`, if the plan has been edited since.
    """
    timeline = subject.timeline
    old_actuals = {timeline.parse_index(code): value for code, value in recorded.actuals.items()}
    old_forecast = {timeline.parse_index(code): row for code, row in recorded.forecast.items()}
    current = dict(enumerate(np.concatenate([subject.values[0, : outlook.first], outlook.point]).tolist()))
    # An export that starts later than the previous one has not restated the periods that it omits.
    first_complete = 1 if subject.coverage.first_unfinished else 0
    current |= {index: value for index, value in old_actuals.items() if index < first_complete}

    outcomes = tuple(
        Outcome(index, point, current[index], None if low is None or high is None else low <= current[index] <= high)
        for index, (point, low, high) in old_forecast.items()
        if 0 <= index < outlook.first and not math.isnan(current[index])
    )
    restated = tuple(
        (index, value, current[index])
        for index, value in old_actuals.items()
        if index < outlook.first and not math.isclose(current[index], value, abs_tol=RESTATEMENT_TOLERANCE)
    )
    if not years.is_defined or subject.series[0].kind != "flow":
        return ForecastRevision(outcomes, restated, ())

    previous = old_actuals | {index: row[0] for index, row in old_forecast.items()}
    plan_effects = outlook.point - take_periods((unedited or outlook).point, 0, len(outlook.point))
    year_revisions = []
    for year in sorted({years.get_year(index) for index in old_forecast}):
        periods = np.arange(*years.get_range(year))
        if periods[-1] in old_forecast and periods[-1] in current:
            before, after = (
                np.nan_to_num([values.get(index, 0) for index in periods.tolist()]) for values in (previous, current)
            )
            is_future, was_forecast = periods >= outlook.first, np.isin(periods, list(old_forecast))
            masks = (~is_future & was_forecast, ~is_future & ~was_forecast, is_future)
            causes = [float((after - before)[mask].sum()) for mask in masks]
            edits = take_periods(plan_effects, periods[0] - outlook.first, periods[-1] + 1 - outlook.first)
            causes[-1:] = causes[-1] - float(np.nansum(edits)), float(np.nansum(edits))
            year_revisions.append(
                YearRevision(years.format_label(year), float(before.sum()), float(after.sum()), *causes)
            )
    return ForecastRevision(outcomes, restated, tuple(year_revisions))
