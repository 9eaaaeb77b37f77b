"""The allow-list for everything that leaves the owner: links and reports."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

from forecast.analysis.analyze import Analysis
from forecast.analysis.plan_section import list_derived_budgets
from forecast.core.dataset import Dataset, Source
from forecast.core.messages import Message
from forecast.core.settings import RecordedForecast, Scope, ScopedItem, Settings
from forecast.core.text import find_name, format_list
from forecast.planning.revisions import is_other_data
from forecast.planning.scenarios import BASE_SCENARIO, ScenarioOutlook


def restrict_to_scope(analysis: Analysis) -> Analysis:
    """Return `analysis` with only what describes its series and their parts, under its filters.

    The other lines of its statement are kept only if the owner includes them. The inputs are copied field by field, so
    that a new field of Dataset, Source or Settings stays private until it is listed here.
    """
    statement = analysis.statement if analysis.report_details.include_statement else None
    scenarios = analysis.scenarios if statement else _restrict_scenarios(analysis)
    subject, scenario_names = analysis.subject, {BASE_SCENARIO, *(scenario.name for scenario in scenarios)}
    offsets = {name: offset for name, offset in (subject.forecast_offsets or {}).items() if name in scenario_names}
    settings = _restrict_settings(analysis.settings, subject, statement.history if statement else None)
    # Without the statement, a budget that was the sum of other lines' becomes the series' own.
    derived_budgets = list_derived_budgets(
        None if statement else analysis.statement, subject.series[0].name, settings.fiscal_start
    )
    scenario = settings.scenario if settings.scenario in scenario_names else None
    return replace(
        analysis,
        subject=replace(_restrict_dataset(subject, [subject.series[0].name]), forecast_offsets=offsets),
        settings=replace(settings, budgets=(*derived_budgets, *settings.budgets), scenario=scenario),
        statement=statement
        and replace(statement, history=_restrict_dataset(statement.history, statement.history.series_indexes)),
        scenarios=scenarios,
        revision=None if analysis.settings.recorded and not settings.recorded else analysis.revision,
        notes=_drop_private(analysis.notes),
        problems={section: message for section, message in analysis.problems.items() if not message.is_private},
    )


def _restrict_scenarios(analysis: Analysis) -> tuple[ScenarioOutlook, ...]:
    """Return the scenarios that concern the series itself, without the figures of other lines."""
    adjustments = analysis.settings.select_items(analysis.settings.adjustments, analysis.subject.series[0].name)
    names = {BASE_SCENARIO, *(item.scenario for item in adjustments if not item.part)}
    scenarios = tuple(
        replace(scenario, revenue=math.nan, profit=math.nan)
        for scenario in analysis.scenarios
        if scenario.name in names or (scenario.point != analysis.scenarios[0].point).any()
    )
    return scenarios if len(scenarios) > 1 else ()


def _drop_private(messages: Iterable[Message]) -> tuple[Message, ...]:
    return tuple(message for message in messages if not message.is_private)


def _restrict_dataset(subject: Dataset, detailed_names: Collection[str]) -> Dataset:
    """`detailed_names` are the series whose daily totals and drivers are kept."""
    source = subject.source
    guesses = {name: value for name, value in source.guesses.items() if name in ("period_column", "decimal")}
    return Dataset(
        timeline=subject.timeline,
        series=subject.series,
        values=subject.values,
        coverage=subject.coverage,
        plans=subject.plans,
        details={name: item for name, item in subject.details.items() if name in detailed_names},
        notes=_drop_private(subject.notes),
        source=Source(source.location, source.row_count, source.is_aggregated, guesses),
    )


def _restrict_settings(settings: Settings, subject: Dataset, statement_lines: Dataset | None) -> Settings:
    name, *part_names = (series.name for series in subject.series)
    line_names, scope = statement_lines.series_indexes if statement_lines else {}, settings.scope

    def select_line_items(items: Iterable[ScopedItem]) -> tuple[ScopedItem, ...]:
        return tuple(
            item
            for item in items
            if (item.series in (None, name) or item.series in line_names) and item.scope in (None, scope)
        )

    adjustments = select_line_items(settings.adjustments)
    details = [
        detail for line, detail in (statement_lines or subject).details.items() if line == name or line in line_names
    ]
    drivers = {driver for detail in details for driver in detail.drivers}
    return Settings(
        reading=settings.reading,
        series=settings.series,
        model=settings.model,
        horizon=settings.horizon,
        curve=settings.curve,
        at=settings.at,
        reach=settings.reach,
        train_through=settings.train_through,
        leave_out=settings.leave_out,
        history_from=settings.history_from,
        fiscal_start=settings.fiscal_start,
        budgets=select_line_items(settings.budgets),
        adjustments=tuple(
            item
            for item in adjustments
            if not item.part or (item.series in (None, name) and find_name(item.part, part_names))
        ),
        parts=settings.parts,
        breakdown=settings.breakdown,
        country=settings.country,
        events=select_line_items(settings.events),
        driver_values=tuple(
            item for item in select_line_items(settings.driver_values) if find_name(item.name, drivers)
        ),
        scenario=settings.scenario,
        share_of_revenue=tuple(line for line in settings.share_of_revenue if find_name(line, line_names)),
        own_trend=tuple(line for line in settings.own_trend if find_name(line, line_names)),
        reports=settings.select_items(settings.reports, name)[-1:],
        recorded=_restrict_recorded(settings, subject),
    )


def _restrict_recorded(settings: Settings, subject: Dataset) -> RecordedForecast | None:
    """Return the figures of the recorded forecast, unless it was made from another selection or other files."""
    recorded = settings.recorded
    if not recorded or not settings.select_items([recorded], subject.series[0].name):
        return None
    return None if is_other_data(recorded, subject) else replace(recorded, plan=None)


def get_scope_key(analysis: Analysis) -> tuple[str, Scope]:
    """Return a value that is equal for analyses of the same series under the same sheet, filters and summed columns."""
    return analysis.subject.series[0].name.casefold(), analysis.settings.scope


def describe_scope(analysis: Analysis) -> str:
    """Name the series and its scope, for an error or a confirmation: "Revenue (only Client = Acme)"."""
    settings = analysis.settings
    name = format_list(settings.parts, limit=8) if settings.parts else analysis.subject.series[0].name
    sheet = f" on sheet '{settings.reading.sheet}'" if settings.reading.sheet else ""
    filters = [f"{column} = {value}" for column, value in settings.reading.filters]
    return f"{name}{sheet} ({'only ' + format_list(filters, limit=8) if filters else 'all rows'})"


def get_reader_inputs(analysis: Analysis) -> tuple[Dataset, Settings]:
    """Return a dataset and settings that reproduce a stored `analysis`: its statement's lines, or else its subject."""
    settings, statement, subject = analysis.settings, analysis.statement, analysis.subject
    # The lines do not hold the categories of a split, or a budget taken from another series.
    if (
        statement
        and not settings.reading.by
        and all(find_name(name, statement.history.plans) for name in subject.plans)
    ):
        return statement.history, replace(settings, series=subject.series[0].name)
    return subject, _get_subject_settings(restrict_to_scope(replace(analysis, settings=_exclude_statement(settings))))


def _exclude_statement(settings: Settings) -> Settings:
    return replace(settings, reports=tuple(replace(item, include_statement=False) for item in settings.reports))


def _get_subject_settings(analysis: Analysis) -> Settings:
    """Return the settings for `analysis.subject`, which has no other series to select."""
    settings, name = analysis.settings, analysis.subject.series[0].name
    return replace(
        settings,
        series=None,
        parts=(),
        breakdown=len(analysis.subject.series) > 1,
        budgets=tuple(replace(budget, series=name, scope=None) for budget in settings.budgets),
        adjustments=tuple(replace(adjustment, series=name, scope=None) for adjustment in settings.adjustments),
        events=tuple(replace(event, series=name, scope=None) for event in settings.events),
        driver_values=tuple(replace(item, series=name, scope=None) for item in settings.driver_values),
        reports=tuple(replace(details, series=name, scope=None) for details in settings.reports),
        recorded=settings.recorded and replace(settings.recorded, scope=None),
    )
