"""Budgets that follow from the files, so that nobody enters them again when a fiscal year ends."""

from dataclasses import replace

import numpy as np

from forecast.core.arrays import take_periods
from forecast.core.dataset import Dataset
from forecast.core.settings import Budget, Settings
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.line_budgets import group_plans
from forecast.planning.subject import TOTAL


def add_file_budgets(settings: Settings, dataset: Dataset) -> Settings:
    """Add a budget for each series and recent year that has none, and that a budget column covers in full.

    The columns are those of a budget file, and those that the series' budget for an earlier year was taken from.
    `settings` must be bound by `bind_plan`.
    """
    if not dataset.plans or not (years := FiscalYears(dataset.timeline, settings.fiscal_start)).is_defined:
        return settings
    scope, last = settings.scope, int(np.flatnonzero(~np.isnan(dataset.get_complete_values())).max(initial=0))
    current, in_scope = years.get_year(last + 1), [budget for budget in settings.budgets if budget.scope == scope]
    # The year of the last actual is included, so that its last month can be compared.
    columns = dict.fromkeys({years.get_year(last), current, current + 1}, _match_columns(settings, dataset))
    columns[current] = columns[current] | {
        budget.series: budget.column
        for budget in in_scope
        if budget.series and budget.column in dataset.plans and (budget.year or np.inf) < years.get_number(current)
    }
    budgeted = {(budget.series, budget.year or years.get_number(current)) for budget in in_scope}
    additions = tuple(
        Budget(column=column, series=series, year=years.get_number(year), scope=scope, fiscal_start=years.start_month)
        for year in sorted(columns)
        for series, column in columns[year].items()
        if (series, years.get_number(year)) not in budgeted
        and not np.isnan(take_periods(dataset.plans[column], *years.get_range(year))).any()
    )
    return replace(settings, budgets=(*settings.budgets, *additions)) if additions else settings


def _match_columns(settings: Settings, dataset: Dataset) -> dict[str, str]:
    """Return the column of a budget file for each flow. One that names no series is for the main one."""
    columns = dataset.source.choices.get("budget_columns", ())
    if not columns:
        return {}
    groups = group_plans(replace(dataset, plans={name: dataset.plans[name] for name in columns}))
    if groups:
        matches = max(groups.values(), key=len)
    elif len(columns) > 1:
        return {}
    elif dataset.source.choices.get("parts"):
        # The series are parts of a total that the file lacks.
        return {TOTAL: columns[0]} if set(settings.parts) == set(dataset.source.choices["parts"]) else {}
    else:
        matches = {dataset.series[0].name: columns[0]}
    return {
        name: column for name, column in matches.items() if dataset.series[dataset.series_indexes[name]].kind == "flow"
    }
