"""What an update changed, and how past forecasts turned out: sentences, tables and charts."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.dataset import Dataset
from forecast.core.text import format_count
from forecast.planning.revisions import ForecastRevision, Outcome, YearRevision
from forecast.planning.track_record import TrackRecord
from forecast.presentation import formatting, plan_narrative
from forecast.presentation.formatting import WHOLE_SENTENCE_MAGNITUDE, AmountFormatter
from forecast.presentation.table import Columns, Table
from forecast.presentation.time_chart import TimeChart, build_time_chart

MAX_DESCRIBED_OUTCOMES = 3
# With fewer closed periods, the error and the bias say little.
MIN_RELIABLE_PERIODS = 6
# The track record's chart starts this many periods before the first forecast.
CONTEXT_PERIODS = 6


@dataclass(frozen=True)
class BridgeChart:
    """A waterfall. `columns` has each step's name, start, end, text and tone."""

    columns: dict[str, Any]
    description: str


def _compare_amounts(formatter: AmountFormatter, actual: float, reference: float, noun: str) -> str:
    difference, reference_text = formatter.format_rounded(abs(actual - reference)), formatter.format_rounded(reference)
    if difference == formatter.format_rounded(0):
        return f"level with its {noun}"
    return f"{difference} {'above' if actual > reference else 'below'} its {noun} of {reference_text}"


def _describe_outcome(analysis: Analysis, outcome: Outcome) -> str:
    formatter = AmountFormatter.for_dataset(analysis.subject)
    label, actual = analysis.subject.timeline.format_label(outcome.period), formatter.format_rounded(outcome.actual)
    text = f"{label} came in at {actual}: {_compare_amounts(formatter, outcome.actual, outcome.forecast, 'forecast')}"
    for variance in analysis.budgets:
        is_in_year = variance.year.first <= outcome.period < variance.year.stop
        if is_in_year and not math.isnan(planned := variance.planned[outcome.period - variance.year.first]):
            text += f", and {_compare_amounts(formatter, outcome.actual, planned, 'budget')}"
            break
    return f"{text}. That is outside the likely range." if outcome.within_range is False else f"{text}."


def describe_changes(analysis: Analysis, revision: ForecastRevision) -> list[str]:
    """Return the new periods against their forecast and budget, the latest first, and then what moved each year."""
    sentences = [_describe_outcome(analysis, outcome) for outcome in revision.outcomes[::-1][:MAX_DESCRIBED_OUTCOMES]]
    bridged = replace(revision, years=tuple(list_bridged_years(analysis, revision)))
    return sentences + plan_narrative.describe_revision(analysis.subject, bridged, with_outcomes=not sentences)


def describe_update(analysis: Analysis, revision: ForecastRevision) -> list[str]:
    """Return `describe_changes`, and where those years now stand against their budgets."""
    labels = {year.label for year in list_bridged_years(analysis, revision)}
    budgets = [variance for variance in analysis.budgets if variance.year.label in labels]
    sentences = [plan_narrative.describe_budget(analysis.subject, variance) for variance in budgets]
    return describe_changes(analysis, revision) + sentences


def list_bridged_years(analysis: Analysis, revision: ForecastRevision) -> list[YearRevision]:
    """Return the years up to the one in which the forecast now starts."""
    labels = [year.label for year in revision.years]
    current = analysis.years[0].label if analysis.years else None
    return list(revision.years[: labels.index(current) + 1 if current in labels else len(labels)])


def _list_bridge_steps(year: YearRevision) -> dict[str, float]:
    return {
        "Actuals": year.from_actuals,
        "Restatements": year.from_restatement,
        "Forecast": year.from_forecast,
        "Plan edits": year.from_plan,
    }


def build_bridge_chart(subject: Dataset, year: YearRevision) -> BridgeChart:
    """Return a waterfall from the year's old outlook to its new one. The totals are marks, so the axis needs no 0."""
    formatter, steps = AmountFormatter.for_dataset(subject), _list_bridge_steps(year)
    formatter = replace(formatter, decimals=0) if formatter.magnitude >= WHOLE_SENTENCE_MAGNITUDE else formatter
    levels = np.cumsum([year.before, *steps.values()]).tolist()
    direction = -1 if subject.series[0].is_cost and year.before > 0 else 1
    texts = [formatter.format_variance(amount) for amount in steps.values()]
    tones = {"+": "favourable" if direction > 0 else "adverse", "-": "adverse" if direction > 0 else "favourable"}
    columns = {
        "step": [f"{year.label} before", *steps, f"{year.label} now"],
        "start": [year.before, *levels[:-1], year.after],
        "end": [*levels, year.after],
        "text": [formatter.format_exact(year.before), *texts, formatter.format_exact(year.after)],
        "tone": ["total", *(tones.get(text[0], "total") for text in texts), "total"],
    }
    return BridgeChart(columns, f"What moved the outlook for {year.label}")


def describe_track_record(subject: Dataset, record: TrackRecord) -> list[str]:
    unit, step = subject.timeline.unit, int(record.steps.min())
    rows = record.steps == step
    count = int(np.count_nonzero(rows))

    def describe_errors(step: int | None) -> str:
        error, bias = record.compute_error(step)
        if math.isnan(error):
            return "cannot be scored, because the actuals are 0"
        direction = f"{formatting.format_percent(abs(bias))} too {'high' if bias > 0 else 'low'}"
        overall = f"were {direction}" if round(bias, 1) else "had no bias"
        return f"missed by {formatting.format_percent(error)} on average, and {overall} overall"

    span, distance = format_count(count, unit), format_count(step, unit)
    sentences = [f"Over {span}, your forecasts made {distance} ahead {describe_errors(step)}."]
    if (has_range := rows & ~np.isnan(record.lows)).any():
        within_count = np.count_nonzero(record.is_within_range & has_range)
        sentences.append(f"The actual was inside the likely range in {within_count} of {np.count_nonzero(has_range)}.")
    if not rows.all():
        sentences.append(
            f"At every distance, up to {format_count(int(record.steps.max()), unit)}, they {describe_errors(None)}."
        )
    if count < MIN_RELIABLE_PERIODS:
        sentences.append(f"That is too few {unit}s to judge by.")
    return sentences


def build_track_record_table(subject: Dataset, record: TrackRecord) -> Table:
    errors = record.actuals - record.forecasts
    columns: Columns = {
        "Forecast from": ("period", record.firsts),
        subject.timeline.unit.title(): ("period", record.periods),
        "Forecast": ("amount", record.forecasts),
        "Actual": ("amount", record.actuals),
        "Error": ("amount", errors),
        "Error %": ("change", 100 * errors / np.where(record.actuals == 0, np.nan, np.abs(record.actuals))),
    }
    return Table("Track record", subject, columns)


def build_track_record_chart(subject: Dataset, record: TrackRecord) -> TimeChart:
    """Return the actuals, with each period's last forecast and its range, and the first one made for it."""
    first, stop = int(record.periods.min()), int(record.periods.max()) + 1
    latest, earliest = np.full((3, stop - first), np.nan), np.full(stop - first, np.nan)
    for row, offset in enumerate((record.periods - first).tolist()):
        latest[:, offset] = record.forecasts[row], record.lows[row], record.highs[row]
        if np.isnan(earliest[offset]):
            earliest[offset] = record.forecasts[row]
    start = max(first - CONTEXT_PERIODS, 0)
    lines = {"History": (start, subject.values[0, start:stop]), "Forecast": (first, latest[0])}
    if not np.array_equal(earliest, latest[0], equal_nan=True):
        lines["First forecast"] = (first, earliest)
    return build_time_chart(subject, "Past forecasts against what happened", lines, (first, latest[1:]))
