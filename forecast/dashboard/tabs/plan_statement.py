"""The Plan tab's scenarios and statement."""

import math
from typing import Any

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.dashboard import controls, display
from forecast.planning.scenarios import BASE_SCENARIO
from forecast.planning.statement_overview import StatementOverview
from forecast.presentation import statement_tables

# Two fit side by side on a phone.
SELECT_WIDTH = 170


def render_scenario_select(analysis: Analysis) -> None:
    labels = {scenario.name: scenario.name for scenario in analysis.scenarios}
    if labels or analysis.settings.scenario:
        selected = analysis.settings.scenario or BASE_SCENARIO
        controls.render_select(
            "Scenario", "scenario", selected, {BASE_SCENARIO: BASE_SCENARIO} | labels, width=SELECT_WIDTH
        )


def render_statement(analysis: Analysis, overview: StatementOverview) -> None:
    table = statement_tables.build_displayed_statement_table(overview)
    st.subheader(table.title)
    display.render_text(" ".join(statement_tables.describe_statement(overview, analysis.subject.series[0].name)))
    display.render_table(table, statement_tables.build_statement_table(overview))
    display.render_caption(*statement_tables.describe_columns(overview))
    if eligible := [row for row in overview.rows if row.can_follow_revenue]:
        settings, following = analysis.settings, [row.name for row in eligible if not math.isnan(row.share)]

        def convert_names(names: list[str]) -> dict[str, Any]:
            """Only the lines that the user switches are recorded, so the others still follow their history."""
            added, removed = set(names) - set(following), set(following) - set(names)
            return {
                "share_of_revenue": tuple(sorted(set(settings.share_of_revenue) - removed | added)),
                "own_trend": tuple(sorted(set(settings.own_trend) - added | removed)),
            }

        controls.render_setting(
            st.multiselect,
            "Forecast as a share of revenue (every other line follows its own trend)",
            "revenue shares",
            following,
            convert_names,
            options=[row.name for row in eligible],
            placeholder="No line",
        )
