"""The content of a report, in order. The PDF, the HTML file and the workbook lay out the same cover and blocks.

Every `analysis` here must be restricted to its scope.
"""

import datetime
from dataclasses import dataclass, field
from typing import Literal

from forecast.analysis.analyze import Analysis
from forecast.core.text import format_count
from forecast.export.logo import decode_logo
from forecast.presentation import (
    board,
    charts,
    effects,
    formatting,
    month_close,
    plan_narrative,
    statement_tables,
    summary,
    tables,
    trend_narrative,
)
from forecast.presentation.messages import format_message
from forecast.presentation.plan_chart import build_plan_chart
from forecast.presentation.table import Table
from forecast.presentation.time_chart import TimeChart

MAX_COVER_ASSUMPTIONS = 6
MAX_LISTED_PARTS = 8


@dataclass(frozen=True)
class Block:
    """`placement` is "detail" for a block that the PDF omits, and "cover" for one that the cover has in full."""

    heading: str
    sentences: list[str]
    tables: list[Table] = field(default_factory=list)
    chart: TimeChart | None = None
    placement: Literal["body", "detail", "cover"] = "body"


@dataclass(frozen=True)
class Cover:
    """The text of the first page, which stands alone. `logo` is a PNG image, or empty."""

    title: str
    company: str
    logo: bytes
    subtitle: str
    headline: str
    context: str
    metrics: list[summary.Metric]
    scenarios: Table | None
    commentary: list[str]
    assumptions: list[str]


def _is_about_year(analysis: Analysis) -> bool:
    """Whether the report leads with the fiscal year. One of days or weeks does so only if it has a plan."""
    return bool(analysis.years and (analysis.subject.timeline.per_year or analysis.budgets or analysis.scenarios))


def build_cover(analysis: Analysis, title: str) -> Cover:
    subject, details, is_about_year = analysis.subject, analysis.report_details, _is_about_year(analysis)
    subtitle = [
        *([board.describe_fiscal_year(analysis)] if is_about_year else []),
        f"Data to {subject.timeline.format_label(subject.values.shape[1] - 1)}",
        f"Prepared {formatting.format_date(datetime.date.today())}",
    ]
    sentences = [
        *plan_narrative.describe_scenario(analysis),
        *(
            [plan_narrative.describe_year(subject, analysis.years[0])]
            if is_about_year and analysis.years[0].missing
            else []
        ),
        *summary.list_qualifications(analysis),
        *(
            statement_tables.describe_statement(analysis.statement, subject.series[0].name)
            if analysis.statement
            else []
        ),
    ]
    assumptions = _list_assumptions(analysis)
    if (omitted_count := len(assumptions) - MAX_COVER_ASSUMPTIONS) > 0:
        assumptions[MAX_COVER_ASSUMPTIONS:] = [f"And {format_count(omitted_count, 'other')}, under Assumptions."]
    return Cover(
        title=title,
        company=details.company,
        logo=decode_logo(details.logo),
        subtitle="  ·  ".join(subtitle),
        headline=board.describe_outlook(analysis) if is_about_year else summary.describe_forecast(analysis),
        context=" ".join(sentences),
        metrics=board.build_year_metrics(analysis) if is_about_year else summary.build_metrics(analysis),
        scenarios=statement_tables.build_displayed_scenario_table(analysis) if analysis.scenarios else None,
        commentary=[line.strip() for line in details.commentary.splitlines() if line.strip()],
        assumptions=assumptions,
    )


def build_cover_chart(analysis: Analysis) -> TimeChart:
    return build_plan_chart(analysis) if _is_about_year(analysis) else charts.build_forecast_chart(analysis)


def _list_assumptions(analysis: Analysis) -> list[str]:
    shares = statement_tables.describe_shares(analysis.statement) if analysis.statement else []
    other_lines = [note for note in analysis.notes if note.code == "other_lines_changed" and not analysis.statement]
    return [*plan_narrative.list_assumptions(analysis), *map(format_message, other_lines), *shares]


def _describe_method(analysis: Analysis) -> list[str]:
    subject, model = analysis.subject, analysis.settings.model
    method = [
        f"{summary.describe_source(subject, analysis.settings.reading)}.",
        f"Method: {tables.get_model_label(model, subject.timeline).lower()}.",
        summary.describe_accuracy(analysis),
        '"Likely" is the 80% range: it should hold four times in five.',
    ]
    trend = [summary.describe_decomposition(analysis)] if model == "auto" else []
    if line := analysis.line:
        r, equation = line.get_statistic("r"), trend_narrative.format_equation(line, charts.TITLE_EQUATION_DIGITS)
        trend.append(
            f"The straight-line trend is {equation}, where {trend_narrative.describe_x_axis(subject.timeline)}. "
            f"Its r is {formatting.format_correlation(r)}: {trend_narrative.describe_correlation(r)}."
        )
    return [" ".join(method), " ".join(trend).strip(), " ".join(summary.list_caveats(analysis))]


def list_notes(analysis: Analysis) -> list[str]:
    """Return the assumptions and the method."""
    return list(filter(None, [*_list_assumptions(analysis), *_describe_method(analysis)]))


def _build_plan_blocks(analysis: Analysis) -> list[Block]:
    subject, plan_tables, blocks = analysis.subject, tables.build_plan_tables(analysis), []
    if overview := analysis.statement:
        table = statement_tables.build_displayed_statement_table(overview)
        blocks.append(Block(table.title, statement_tables.describe_columns(overview), [table]))
    if analysis.revision:
        blocks.append(Block("What moved", plan_narrative.describe_revision(subject, analysis.revision)))
    if close := analysis.month_close:
        chart = month_close.build_pace_chart(analysis, close)
        blocks.append(Block("This month", month_close.describe_close(analysis, close), chart=chart))
    blocks.append(Block("The year", plan_narrative.describe_plan(analysis), plan_tables["totals"]))
    for table, variance in zip(plan_tables["budget"], analysis.budgets, strict=True):
        blocks.append(Block(table.title, [], [table], charts.build_budget_chart(analysis, variance), "detail"))
    if parts := analysis.parts_overview:
        blocks.append(Block("Largest parts", [], [tables.build_largest_parts_table(analysis, parts, MAX_LISTED_PARTS)]))
        blocks.append(Block("Every part", [], plan_tables["parts"], placement="detail"))
    if effects_table := effects.build_effects_table(analysis):
        blocks.append(Block("Holidays, events and drivers", effects.describe_effects(analysis)))
        blocks.append(Block("Every effect", [], [effects_table], placement="detail"))
    return blocks


def _build_test_blocks(analysis: Analysis) -> list[Block]:
    subject, blocks = analysis.subject, []
    if review := analysis.trend:
        x_axis = trend_narrative.describe_x_axis(subject.timeline)
        sentences = [
            f"{trend_narrative.format_equation(review.trends)}, where {x_axis}.",
            *trend_narrative.describe_seasonal_effects(review.trends, subject),
            *trend_narrative.describe_statistics(review.trends, subject),
        ]
        blocks.append(Block("Trend", sentences, [], charts.build_trend_chart(analysis, review), "detail"))
    if holdout := analysis.holdout:
        holdout_tables = [tables.build_holdout_table(subject, holdout)]
        if analysis.scores:
            holdout_tables.append(tables.build_backtest_table(analysis))
        sentences = trend_narrative.describe_holdout(analysis, holdout)
        blocks.append(
            Block("Holdout", sentences, holdout_tables, charts.build_holdout_chart(analysis, holdout), "detail")
        )
    return blocks


def build_blocks(analysis: Analysis) -> list[Block]:
    assumptions, forecast_table = (
        _list_assumptions(analysis),
        tables.build_forecast_table(analysis.subject, analysis.outlook),
    )
    blocks = [
        *_build_plan_blocks(analysis),
        Block("Forecast", [summary.describe_forecast(analysis)], [forecast_table]),
        Block("Assumptions", assumptions, placement="body" if len(assumptions) > MAX_COVER_ASSUMPTIONS else "cover"),
        Block("Method", list(filter(None, _describe_method(analysis)))),
        *_build_test_blocks(analysis),
    ]
    return [block for block in blocks if block.sentences or block.tables]
