"""The Compare tab: one ranked table of the series, or of the categories of one."""

from typing import Any, get_args

import pandas as pd
import streamlit as st

from forecast.analysis.comparison import RANGE_POSITIONS, Comparison, list_compared_series, tabulate_comparison
from forecast.core.arrays import Ints
from forecast.dashboard import display
from forecast.dashboard.changes import UpdateSettings
from forecast.dashboard.session import queue_change
from forecast.presentation import comparison as comparison_text
from forecast.presentation import prices
from forecast.presentation.chart_styles import BLUE
from forecast.presentation.table import Table
from forecast.workspace import LoadedWorkspace

# The browser gets only this many rows. The search and the order apply to all of them.
MAX_DISPLAYED_ROWS = 100
# One security has at most this many columns.
MAX_SECURITY_COLUMNS = 12


def _list_groupings(workspace: LoadedWorkspace) -> list[str | None]:
    """Return the category columns, the most detailed first, and None if there are several series."""
    dataset = workspace.dataset
    is_additive = workspace.selected_series.kind == "flow"
    columns = dataset.source.choices.get("by", ()) if is_additive else ()
    groupings: list[str | None] = [*sorted(columns, key=lambda name: -len(dataset.source.categories.get(name, ())))]
    has_several_series = len(dataset.series) > MAX_SECURITY_COLUMNS or len(list_compared_series(dataset)) > 1
    return [*groupings, None] if has_several_series else groupings


def is_available(workspace: LoadedWorkspace) -> bool:
    """A link has no Compare tab, since it is about one series."""
    return bool(workspace.file and _list_groupings(workspace))


def render_tab(workspace: LoadedWorkspace) -> None:
    answer, groupings = st.container(gap="xxsmall"), _list_groupings(workspace)
    chart = st.container(gap="xxsmall")
    with st.container(horizontal=True, vertical_alignment="center"):
        style: dict[str, Any] = {"label_visibility": "collapsed", "persist_state": "page"}
        by = groupings[0]
        if len(groupings) > 1:
            labels = [f"By {name or 'column'}" for name in groupings]
            key = f"grouping {groupings}"
            by = groupings[
                st.selectbox("Compare by", range(len(labels)), 0, labels.__getitem__, key, width=200, **style)
            ]
        comparison = comparison_text.shorten_labels(workspace.get_comparison(by))
        orders = get_args(comparison_text.RowOrder)
        order = st.segmented_control("Rows", orders, default=orders[0], required=True, key="row order", **style)
        search = st.text_input("Search", key="search", placeholder="Search", width=220, label_visibility="collapsed")
        rows = comparison_text.select_rows(comparison, order or orders[0], search)
        if len(rows) and (search or order != orders[0]):
            label = display.escape_markdown(f"Open {comparison.labels[rows[0]]}")
            st.button(label, key="open first", on_click=_open_row, args=(workspace, comparison, by, rows[0]))
    with answer:
        headline, *sentences = comparison_text.describe_comparison(comparison)
        display.render_headline(headline)
        display.render_text(" ".join(sentences))
    with chart:
        _render_rebased_chart(comparison, rows)
    displayed_rows = rows[:MAX_DISPLAYED_ROWS]
    if len(rows):
        _render_grid(workspace, comparison, by, displayed_rows)
    notes = ["Click a name to open it." if len(rows) else "No row matches."]
    if len(rows) > len(displayed_rows):
        notes.append(f"These are the first {len(displayed_rows)} of {len(rows):,}. Search, or download them all.")
    if comparison.is_split:
        notes.append("The forecasts add up to the total's, so a row opened alone can differ.")
    display.render_caption(" ".join([*notes, *prices.list_price_warnings(comparison.dataset)]))
    columns: dict[str, Any] = tabulate_comparison(workspace.get_comparison(by)).columns
    display.render_csv_download(
        Table("Comparison", comparison.dataset, {name: ("text", values.tolist()) for name, values in columns.items()})
    )


def _render_rebased_chart(comparison: Comparison, rows: Ints) -> None:
    is_logarithmic = bool(st.session_state.get("rebased log scale"))
    if chart := prices.build_rebased_chart(comparison, rows, is_logarithmic):
        with st.container(horizontal=True, vertical_alignment="center"):
            display.render_caption(chart.description)
            st.toggle("Log scale", key="rebased log scale")
        display.render_chart(chart, height=300)


def _render_grid(workspace: LoadedWorkspace, comparison: Comparison, by: str | None, rows: Ints) -> None:
    columns = comparison_text.build_display_columns(comparison, rows)
    frame = pd.DataFrame(
        {
            "name": [comparison.labels[row] for row in rows],
            "History": comparison_text.list_sparklines(comparison, rows),
            **{column.heading: column.ranks for column in columns},
            "Outside range": [RANGE_POSITIONS[position].title() for position in comparison.range_positions[rows]],
        }
    )
    if not comparison.range_positions.any():
        del frame["Outside range"]
    styler, colours = frame.style, display.get_tone_colours()
    for column in columns:
        texts: dict[Any, str] = dict(zip(column.ranks, column.texts, strict=True))
        styler.format(texts.__getitem__, subset=[column.heading])

    def handle_click() -> None:
        _open_row(workspace, comparison, by, rows[st.session_state["compared row"]["row"]])

    styles = pd.DataFrame("", frame.index, frame.columns)
    for column in columns:
        styles[column.heading] = [f"color: {colours[tone]}" if tone else "" for tone in column.tones]
    name_column = st.column_config.ButtonColumn(
        by or "Series", pinned=True, alignment="left", type="tertiary", on_click=handle_click, key="compared row"
    )
    column_config: dict[str, Any] = {
        "name": name_column,
        "History": st.column_config.LineChartColumn(width=100, color=BLUE),
        "Outside range": st.column_config.TextColumn(help="The latest full period, against its 80% range"),
        **{column.heading: st.column_config.Column(help=column.help) for column in columns},
    }
    st.dataframe(
        styler.apply(lambda _: styles, axis=None), hide_index=True, column_config=column_config, alt="Comparison"
    )


def _open_row(workspace: LoadedWorkspace, comparison: Comparison, by: str | None, row: int) -> None:
    name = comparison.dataset.series[row].name
    filters = tuple(pair for pair in workspace.settings.reading.filters if pair[0] != by)
    queue_change(UpdateSettings({"filters": (*filters, (by, name)), "parts": ()} if by else {"series": name}))
    st.session_state["tab"] = "Forecast"
