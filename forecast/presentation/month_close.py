"""The sentences, table and pace chart of an unfinished month's close."""

import math
from dataclasses import replace

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.arrays import take_periods
from forecast.core.dataset import Dataset
from forecast.core.timeline import Timeline, format_day, get_first_days
from forecast.planning.month_close import MonthClose
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.table import Columns, Table
from forecast.presentation.tables import RANGES
from forecast.presentation.time_chart import Lines, TimeChart, build_time_chart

AGREEMENT = "Days, weeks and months are sums of one forecast, so their totals over the same dates differ by 0%."


def _get_daily_subject(analysis: Analysis, close: MonthClose) -> Dataset:
    """Return the series on the days of the month, with its cumulative amounts as values."""
    timeline = Timeline("day", int(get_first_days(close.month, "month")))
    return replace(analysis.subject, timeline=timeline, series=analysis.subject.series[:1], values=close.path[None])


def format_month(close: MonthClose) -> str:
    return Timeline("month", close.month).format_label(0)


def describe_close(analysis: Analysis, close: MonthClose) -> list[str]:
    subject = _get_daily_subject(analysis, close)
    formatter, last_day = AmountFormatter.for_dataset(subject), subject.timeline.start + close.elapsed_days - 1
    sentences = [
        f"{format_month(close)} is forecast to close at {formatter.format_rounded(close.value)}, likely "
        f"{formatter.format_range(*close.bounds[:2, -1])}. {formatter.format_rounded(close.booked)} is booked "
        f"through {format_day(last_day)}."
    ]
    references = {"the same month last year": close.last_year[-1] if len(close.last_year) else math.nan}
    comparisons = [
        f"{formatter.format_rounded(abs(close.value - amount))} {'above' if close.value >= amount else 'below'} {name}"
        for name, amount in (references | {"the budget": close.budget}).items()
        if not math.isnan(amount)
    ]
    return [*sentences, f"That is {', and '.join(comparisons)}."] if comparisons else sentences


def build_close_table(analysis: Analysis) -> Table | None:
    if (close := analysis.month_close) is None:
        return None
    amounts = {"Booked": close.booked, "Outlook": close.value, **dict(zip(RANGES, close.bounds[:, -1], strict=True))}
    amounts |= {"A year earlier": close.last_year[-1] if len(close.last_year) else math.nan, "Budget": close.budget}
    subject = replace(_get_daily_subject(analysis, close), timeline=Timeline("month", close.month))
    columns: Columns = {"Month": ("period", [0])}
    columns |= {name: ("amount", [float(amount)]) for name, amount in amounts.items()}
    return Table("Month close", subject, columns)


def build_pace_chart(analysis: Analysis, close: MonthClose) -> TimeChart:
    """Chart the cumulative amount against last year's, and against the budget at the forecast's own pace."""
    last_booked, day_count = close.elapsed_days - 1, len(close.path)
    shares = close.path / close.value if close.value > 0 else np.arange(1, day_count + 1) / day_count
    lines: Lines = {
        "Booked": (0, close.path[: close.elapsed_days]),
        "Forecast": (last_booked, close.path[last_booked:]),
        "Last year": (0, take_periods(close.last_year, 0, day_count)),
        "Budget": (0, close.budget * shares),
    }
    description = "The month so far and its forecast close, against last year and the budget"
    bounds = (last_booked, close.bounds[:2, last_booked:])
    return build_time_chart(_get_daily_subject(analysis, close), description, lines, bounds)
