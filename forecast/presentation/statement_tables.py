"""The statement and the scenarios as tables."""

import math
from collections import Counter
from dataclasses import replace
from itertools import accumulate

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.text import format_list
from forecast.planning.statement_overview import StatementLine, StatementOverview
from forecast.presentation import formatting
from forecast.presentation.table import Columns, RowStyle, Table

# A longer statement is displayed without its deepest lines. Commands, CSV files and workbooks have them all.
MAX_DISPLAYED_LINES = 400
SHARE_COLUMN = "% of revenue"
VARIANCE_KEY = "F is favourable and A is adverse."


def select_displayed_lines(overview: StatementOverview) -> list[StatementLine]:
    """Return the lines that are not zero throughout, to the greatest depth that fits in MAX_DISPLAYED_LINES."""
    rows = [
        row
        for row in overview.rows
        if row.is_result
        or np.nan_to_num([row.last_period, row.year_to_date, row.outlook, row.budget, row.last_year]).any()
    ]
    counts = Counter(row.depth for row in rows)
    depths = sorted(counts)
    totals = accumulate(counts[depth] for depth in depths)
    max_depth = max(
        (depth for depth, total in zip(depths, totals, strict=True) if total <= MAX_DISPLAYED_LINES), default=0
    )
    return [row for row in rows if row.depth <= max_depth]


def build_statement_table(overview: StatementOverview, rows: list[StatementLine] | None = None) -> Table:
    """Tabulate `rows`, by default every line."""
    rows = list(overview.rows) if rows is None else rows
    history = overview.history
    columns: Columns = {
        "Line": ("text", [row.name for row in rows]),
        f"Last {history.timeline.unit}": ("amount", [row.last_period for row in rows]),
        "Year to date": ("amount", [row.year_to_date for row in rows]),
        "Outlook": ("amount", [row.outlook for row in rows]),
        "Budget": ("amount", [row.budget for row in rows]),
        "Variance": ("variance", [row.variance for row in rows]),
        "Last year": ("amount", [row.last_year for row in rows]),
        SHARE_COLUMN: ("percent", [100 * row.share for row in rows]),
    }
    styles, previous_section = [], ""
    for row in rows:
        series = history.series[history.series_indexes[row.name]]
        starts_section = row.depth > 0 and series.section != previous_section
        styles.append(
            RowStyle(
                emphasis="result" if row.is_result else "total" if series.parts else "",
                depth=row.depth,
                direction=row.direction,
                label=row.name.removeprefix(f"{series.section}: "),
                heading=series.section if starts_section else "",
            )
        )
        previous_section = series.section if starts_section else previous_section
    is_blank = {SHARE_COLUMN: [math.isnan(row.share) for row in rows]}
    return Table(f"Statement {overview.label}", history, columns, styles, is_blank)


def build_displayed_statement_table(overview: StatementOverview) -> Table:
    """Return the statement without its empty rows and columns."""
    return build_statement_table(overview, select_displayed_lines(overview)).drop_empty_columns()


def describe_columns(overview: StatementOverview) -> list[str]:
    timeline, has_budget = overview.history.timeline, any(not math.isnan(row.budget) for row in overview.rows)
    sentences = [
        f"Last {timeline.unit} is {timeline.format_label(overview.last_index)}.",
        "The outlook is the actuals to date plus the forecast.",
        *([VARIANCE_KEY] if has_budget else []),
        *(['A cost with a "% of revenue" is forecast at that share.'] if describe_shares(overview) else []),
    ]
    return [" ".join(sentences)]


def build_scenario_table(analysis: Analysis) -> Table:
    """`Outlook` is of the selected series. A column that no scenario has a figure for is omitted."""
    scenarios = analysis.scenarios
    optional: Columns = {
        "Budget": ("amount", [scenario.budget for scenario in scenarios]),
        "Variance": ("variance", [scenario.total.value - scenario.budget for scenario in scenarios]),
        "Chance": ("probability", [scenario.chance for scenario in scenarios]),
        "Revenue": ("amount", [scenario.revenue for scenario in scenarios]),
        "Profit": ("amount", [scenario.profit for scenario in scenarios]),
    }
    columns: Columns = {
        "Scenario": ("text", [scenario.name for scenario in scenarios]),
        "Outlook": ("amount", [scenario.total.value for scenario in scenarios]),
        "80% low": ("amount", [scenario.total.bounds[0] for scenario in scenarios]),
        "80% high": ("amount", [scenario.total.bounds[1] for scenario in scenarios]),
        **{name: column for name, column in optional.items() if not all(map(math.isnan, column[1]))},
    }
    direction = -1 if any(variance.lower_is_better for variance in analysis.budgets) else 1
    selected = analysis.settings.scenario or scenarios[0].name
    styles = [RowStyle("total" if scenario.name == selected else "", direction=direction) for scenario in scenarios]
    return Table(f"Scenarios {scenarios[0].total.label}", analysis.subject, columns, styles)


def build_displayed_scenario_table(analysis: Analysis) -> Table:
    """Return the scenario table without a Revenue or Profit column that repeats the selected series."""
    table, name, overview = build_scenario_table(analysis), analysis.subject.series[0].name, analysis.statement
    repeated = {overview.revenue: "Revenue", overview.profit: "Profit"}.get(name) if overview else None
    columns = {
        (repeated or heading) if heading == "Outlook" else heading: column
        for heading, column in table.columns.items()
        if heading != repeated
    }
    return replace(table, columns=columns)


def describe_statement(overview: StatementOverview, selected: str = "") -> list[str]:
    """Give the revenue and the bottom line, unless one is the line `selected`, and explain the gap to budget."""
    formatter = formatting.AmountFormatter.for_dataset(overview.history)
    names = [name for name in (overview.revenue, overview.profit) if name and name != selected]
    sentences = [f"{name} is heading for {formatter.format_rounded(overview.get_row(name).outlook)}." for name in names]

    def describe_variance(row: StatementLine) -> str:
        return f"{formatter.format_rounded(abs(row.variance))} {'over' if row.variance > 0 else 'under'}"

    if overview.gap_line:
        causes = [f"{name} ({describe_variance(overview.get_row(name))})" for name, _ in overview.gap_causes]
        gap = describe_variance(overview.get_row(overview.gap_line))
        sentences.append(f"{overview.gap_line} is {gap} budget, mainly because of {format_list(causes, len(causes))}.")
    return sentences


def describe_shares(overview: StatementOverview) -> list[str]:
    shares = [
        f"{row.name} ({formatting.format_percent(100 * row.share)})"
        for row in overview.rows
        if not math.isnan(row.share)
    ]
    return [f"Forecast as a share of revenue: {format_list(shares)}."] if shares else []
