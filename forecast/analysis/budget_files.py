"""Budgets by line and period, from a table of their own: another file, or another sheet."""

from dataclasses import replace
from typing import Any

import numpy as np

from forecast.core.arrays import Floats, take_periods
from forecast.core.dataset import Dataset
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.settings import Budget, Reading, Settings
from forecast.core.text import find_name, format_count, format_list
from forecast.ingest.pipeline import parse_source
from forecast.planning.fiscal_years import MONTHS_PER_YEAR, FiscalYears
from forecast.planning.line_budgets import group_plans
from forecast.planning.subject import get_subject_name


def load_budget_table(
    source: Any, sheet: str | None, dataset: Dataset, settings: Settings
) -> tuple[tuple[Budget, ...], list[Message]]:
    """Return a budget for each of a table's lines and whole years, and a note of the lines that `dataset` lacks.

    Args:
        source: Anything that `read` accepts. A blank cell in a line that has figures for that year is 0.
        sheet: The name of its sheet; by default the one that `read` would choose.
    """
    unit = dataset.timeline.unit if dataset.timeline.per_year else "month"
    reading = Reading(sheet=sheet, kind="flow", period=unit)
    table = replace(parse_source(source, reading), has_only_actuals=True).build_dataset(reading)
    lines = _list_budget_lines(table)
    matches = {name: find_name(name, dataset.series_indexes) for name in lines}
    if len(lines) == 1 and not any(matches.values()):
        matches = dict.fromkeys(lines, get_subject_name(dataset, settings))
    if not any(matches.values()):
        problem = f"No line of the budget has the name of a series: it has {format_list(list(lines))}."
        raise ForecastError(
            problem, hint=f"Name them as the data does, such as '{dataset.series[0].name}'.", code="budget_lines"
        )

    budgets, length = [], table.timeline.per_year or MONTHS_PER_YEAR
    for first, template in _list_budget_years(table, max(map(len, lines.values())), dataset, settings):
        for name, series in matches.items():
            if series and not np.isnan(values := take_periods(lines[name], first, first + length)).all():
                months = tuple(np.nan_to_num(values).tolist())
                budgets.append(replace(template, months=months, series=series, scope=settings.scope))
    unmatched = [name for name, series in matches.items() if not series]
    return tuple(budgets), [Message("source.unmatched_budget_lines", {"names": unmatched})] if unmatched else []


def _list_budget_lines(table: Dataset) -> dict[str, Floats]:
    """Return the figures by line name. In a table of actuals beside plans, they are the plans."""
    if groups := group_plans(table):
        return {line: table.plans[plan] for line, plan in next(iter(groups.values())).items()}
    if table.plans:
        return {table.series[0].name: next(iter(table.plans.values()))}
    return dict(zip(table.series_indexes, table.values, strict=True))


def _list_budget_years(
    table: Dataset, period_count: int, dataset: Dataset, settings: Settings
) -> list[tuple[int, Budget]]:
    """Return the first period index of each whole year of `table`, with a Budget that has only that year's fields."""
    timeline, length = table.timeline, table.timeline.per_year or MONTHS_PER_YEAR
    first_month = timeline.start % length * (MONTHS_PER_YEAR // length) + 1
    if period_count < length or (timeline.style != "dated" and period_count > length):
        problem = f"The budget has {format_count(period_count, timeline.unit)}; a year needs {length}."
        raise ForecastError(
            problem, hint=f"Give a figure for each {timeline.unit}, under its date.", code="budget_length"
        )
    if timeline.style != "dated" or dataset.timeline.style != "dated":
        return [(0, Budget(first_month=first_month if timeline.style != "numbered" else None))]

    def list_years(start_month: int) -> list[tuple[int, Budget]]:
        years = FiscalYears(timeline, start_month)
        ranges = {year: years.get_range(year) for year in range(years.get_year(0), years.get_year(period_count) + 1)}
        return [
            (first, Budget(year=year, fiscal_start=start_month))
            for year, (first, stop) in ranges.items()
            if first >= 0 and stop <= period_count
        ]

    # A table that holds no whole fiscal year is compared over its own twelve months.
    return list_years(settings.fiscal_start) or list_years(first_month)
