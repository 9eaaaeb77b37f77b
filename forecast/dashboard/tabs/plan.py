"""The Plan tab: scenarios against the budget, the statement, totals, parts, and the inputs of the plan."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.core.text import get_month_names
from forecast.dashboard import containers, controls, display
from forecast.dashboard.tabs import plan_forms, plan_grids, plan_statement
from forecast.planning.plan import PartsOverview
from forecast.planning.reconciliation import collect_status_notes
from forecast.presentation import board, charts, plan_narrative, statement_tables, summary, tables
from forecast.presentation.formatting import COMMA_LOCALE, AmountFormatter
from forecast.presentation.messages import format_message, format_messages
from forecast.presentation.plan_chart import build_plan_chart
from forecast.presentation.table import Table
from forecast.workspace import LoadedWorkspace

SPARKLINE_LENGTH = 24


def render_tab(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    subject, plan_tables = analysis.subject, tables.build_plan_tables(analysis)
    headline, selectors = st.columns([3, 2], vertical_alignment="center")
    with headline, st.container(gap="xxsmall"):
        display.render_headline(
            board.describe_outlook(analysis) if analysis.years else summary.describe_forecast(analysis)
        )
        display.render_text(" ".join([*plan_narrative.describe_scenario(analysis), *board.qualify_outlook(analysis)]))
    with selectors, st.container(horizontal=True, horizontal_alignment="right"):
        plan_statement.render_scenario_select(analysis)
        if analysis.years and subject.timeline.unit != "year":
            months, month = get_month_names("wide"), workspace.settings.fiscal_start
            controls.render_select(
                "The fiscal year starts in", "fiscal_start", month, months, width=plan_statement.SELECT_WIDTH
            )
    for name in ("budget", "moved"):
        if name in analysis.problems:
            display.render_warning(format_message(analysis.problems[name]))
    display.render_chart(build_plan_chart(analysis) if analysis.years else charts.build_forecast_chart(analysis))
    if analysis.scenarios:
        display.render_table(statement_tables.build_displayed_scenario_table(analysis))
    if analysis.revision:
        st.subheader("What moved")
        display.render_text(*plan_narrative.describe_revision(subject, analysis.revision))
        if analysis.revision.outcomes or analysis.revision.restated:
            display.render_table(plan_tables["moved"][0])
    if analysis.statement:
        plan_statement.render_statement(analysis, analysis.statement)
    if analysis.parts_overview:
        _render_parts(analysis, analysis.parts_overview, plan_tables["parts"][0])
    _render_inputs(workspace, analysis)
    for table in plan_tables["totals"] + plan_tables["budget"]:
        st.subheader(table.title)
        display.render_table(table)
    if analysis.notes:
        display.render_caption(*format_messages(analysis.notes))


def _render_inputs(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    if analysis.years and (expander := containers.render_expander("Budget", "flag", "budget form")):
        with expander:
            plan_forms.render_budget_form(workspace, analysis)
    if analysis.years and (expander := containers.render_expander("By line and month", "grid_on", "budget grid")):
        with expander:
            plan_grids.render_budget_grid(analysis)
            if workspace.file:
                plan_forms.render_budget_import(workspace, analysis)
    if expander := containers.render_expander("Known changes", "event", "changes form"):
        with expander:
            plan_grids.render_change_grid(analysis)
            plan_forms.render_adjustment_form(workspace, analysis)
    is_divisible = workspace.file and analysis.subject.series[0].kind == "flow"
    if is_divisible and (expander := containers.render_expander("Split into parts", "account_tree", "parts form")):
        with expander:
            plan_forms.render_parts_form(workspace)


def _render_parts(analysis: Analysis, overview: PartsOverview, table: Table) -> None:
    st.subheader("Parts")
    formatter = AmountFormatter.for_dataset(analysis.subject)
    formats = {
        "amount": f"{formatter.prefix.replace('%', '')}%,.{formatter.decimals}f",
        "change": "%+.1f%%",
        "percent": "%.1f%%",
    }
    # A column's format has only a decimal point, and a Styler is too slow to use for every file.
    has_decimal_comma = formatter.locale == COMMA_LOCALE
    if has_decimal_comma:
        del formats["amount"]
    column_config: dict[str, Any] = {
        name: st.column_config.NumberColumn(format=formats[content])
        for name, (content, _) in table.columns.items()
        if content in formats
    }
    frame = pd.DataFrame(table.to_values())
    recent = analysis.subject.values[1:, : analysis.outlook.first][:, -SPARKLINE_LENGTH:]
    frame.insert(1, "Recent history", [row[~np.isnan(row)] for row in recent])
    format_amount: Any = formatter.format_exact
    st.dataframe(
        frame.style.format(format_amount, subset=[analysis.summary_total.label]) if has_decimal_comma else frame,
        hide_index=True,
        placeholder="–",
        column_config=column_config | {"Recent history": st.column_config.LineChartColumn()},
    )
    display.render_caption(
        "The parts add up to the total's own forecast.",
        *format_messages(collect_status_notes(overview.parts, table.to_values()["Part"])),
    )
    display.render_csv_download(table)
