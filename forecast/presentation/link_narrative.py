"""Sentences about a link's dates and contents."""

import datetime

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import describe_scope
from forecast.core.text import format_count, format_list
from forecast.presentation.formatting import format_date
from forecast.presentation.plan_narrative import describe_adjustment

MAX_LISTED_PARTS = 8


def format_timestamp(seconds: int) -> str:
    return format_date(datetime.datetime.fromtimestamp(seconds, datetime.UTC).date())


def describe_expiry(expires: int | None) -> str:
    return "It does not expire." if expires is None else f"It expires on {format_timestamp(expires)}."


def list_link_contents(analysis: Analysis) -> list[str]:
    """Return one line for each thing that a reader gets. `analysis` must be restricted to its scope."""
    subject, settings = analysis.subject, analysis.settings
    period_count, timeline = subject.values.shape[1], subject.timeline
    lines = [f"{describe_scope(analysis)}, by {timeline.unit}, {timeline.format_span(0, period_count - 1)}"]
    if part_names := [series.name for series in subject.series[1:]]:
        lines.append(f"{format_count(len(part_names), 'part')}: {format_list(part_names, MAX_LISTED_PARTS)}")
    if detail := subject.details.get(subject.series[0].name):
        if detail.totals is not None:
            lines.append("Its figure for each day" if detail.step == 1 else "Its figure for each week")
        if detail.drivers:
            lines.append(f"{format_count(len(detail.drivers), 'driver')}: {format_list(detail.drivers)}")
    if analysis.statement:
        lines.append(f"The whole statement: {format_count(len(analysis.statement.rows), 'line')}, with their history")
    lines += dict.fromkeys(f"The budget for {budget.year}" for budget in settings.budgets)
    if scenario_names := [scenario.name for scenario in analysis.scenarios[1:]]:
        lines.append(f"{format_count(len(scenario_names), 'scenario')}: {format_list(scenario_names)}")
    lines += [f"Your {name}" for name in ("company", "logo", "commentary") if getattr(analysis.report_details, name)]
    lines += [f"Known change. {describe_adjustment(subject, adjustment)}" for adjustment in settings.adjustments]
    return lines + (["The earlier forecast that it is compared with"] if settings.recorded else [])
