"""Gives each plan item its series, scope, unit and year, so that its meaning survives new data or another view."""

from dataclasses import replace

import numpy as np

from forecast.core.dataset import Dataset
from forecast.core.periods import detect_unit
from forecast.core.settings import ScopedItem, Settings, bind_item
from forecast.core.text import find_name
from forecast.core.timeline import Timeline
from forecast.evaluation.training_data import TrainingData
from forecast.planning.budget import bind_budget_year
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.line_budgets import expand_plan_groups
from forecast.planning.subject import get_subject_name


def bind_plan(settings: Settings, dataset: Dataset) -> Settings:
    """Give each budget, adjustment and recorded forecast a scope, and its series' name as `dataset` spells it."""
    items = (settings.budgets, settings.adjustments, settings.events, settings.driver_values, settings.reports)
    if not (any(items) or settings.recorded):
        return settings
    subject_name, scope = get_subject_name(dataset, settings), settings.scope
    names = dict.fromkeys([subject_name, *dataset.series_indexes])

    def bind_series(item: ScopedItem) -> ScopedItem:
        name = find_name(item.series or subject_name, names)
        return bind_item(replace(item, series=name) if name and name != item.series else item, subject_name, scope)

    def bind_scope(item: ScopedItem) -> ScopedItem:
        return bind_series(item) if item.series else bind_item(item, None, scope)

    settings = bind_units(settings, dataset.timeline)
    return replace(
        settings,
        events=tuple(map(bind_scope, settings.events)),
        driver_values=tuple(map(bind_scope, settings.driver_values)),
        reports=tuple(map(bind_series, settings.reports)),
        budgets=tuple(map(bind_series, expand_plan_groups(settings.budgets, dataset))),
        adjustments=tuple(map(bind_series, settings.adjustments)),
        recorded=settings.recorded and bind_series(settings.recorded),
    )


def bind_units(settings: Settings, timeline: Timeline) -> Settings:
    """Give `timeline.unit` to each budget and adjustment that would otherwise mean something else in another period."""
    unit = timeline.unit
    budgets = tuple(
        replace(item, unit=unit)
        if not item.unit and unit != "month" and len(item.months) == timeline.per_year
        else item
        for item in settings.budgets
    )
    adjustments = tuple(
        replace(item, unit=unit) if not item.unit and detect_unit(item.start) == "day" else item
        for item in settings.adjustments
    )
    return replace(settings, budgets=budgets, adjustments=adjustments)


def list_excluded_days(settings: Settings, timeline: Timeline) -> tuple[str, ...]:
    """Return `settings.leave_out` with each week as its seven dates, since in another period a date is one day."""
    codes: list[str] = []
    for code in settings.leave_out:
        if timeline.unit == "week" and detect_unit(code) == "day":
            days = timeline.get_start_days(timeline.parse_index(code)) + np.arange(7)
            codes += days.astype("M8[D]").astype(str).tolist()
        else:
            codes.append(code)
    return tuple(dict.fromkeys(codes))


def bind_budget_years(settings: Settings, training: TrainingData) -> Settings:
    """Return `settings` in which each budget has a year, so that it means the same when newer data arrives."""
    years = FiscalYears(training.dataset.timeline, settings.fiscal_start)
    if not years.is_defined or not settings.budgets:
        return settings
    first = int(training.ends[0])
    return replace(settings, budgets=tuple(bind_budget_year(budget, years, first) for budget in settings.budgets))
