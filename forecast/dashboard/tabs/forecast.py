"""The Forecast tab: the headline, its metrics and the chart."""

from typing import Any

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.core.text import format_list
from forecast.dashboard import controls, display
from forecast.dashboard.changes import UpdateSettings
from forecast.dashboard.tabs import covariates
from forecast.presentation import charts, month_close, plan_narrative, prices, summary, tables
from forecast.workspace import LoadedWorkspace

SLIDER_MAXIMUMS = {"day": 120, "week": 52}
DEFAULT_SLIDER_MAXIMUM = 36


def render_tab(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    settings, subject = workspace.settings, analysis.subject
    is_price = subject.series[0].kind == "price"
    _render_answer(workspace, analysis)
    with st.container(horizontal=True, key="figures"):
        for metric in summary.build_metrics(analysis):
            _render_metric(metric)

    chart, side = st.columns([5, 1])
    with side:
        options = _render_controls(workspace, analysis)
    with chart, st.container(gap="xxsmall"):
        display.render_chart(charts.build_forecast_chart(analysis, **options), height=390)
        file = workspace.file if len(workspace.files) == 1 else None
        origin = [file.credit or file.name] if file else []
        source = summary.describe_source(subject, settings.reading)
        display.render_caption(" · ".join([*origin, source, *summary.describe_date_order(subject, settings.reading)]))
    with st.container():
        if caveats := summary.list_caveats(analysis):
            st.info("\n\n".join(map(display.escape_markdown, caveats)), icon=":material/info:")
        if is_price:
            _render_probability(analysis)

    covariates.render_month_close(analysis)
    table = tables.build_forecast_table(subject, analysis.outlook)
    display.render_table(table.drop_constant_columns() if is_price else table, table)
    if settings.model == "auto":
        covariates.render_covariates(workspace, analysis)
    if analysis.explanation and settings.model == "auto":
        st.subheader("What is behind it")
        display.render_text(summary.describe_decomposition(analysis))
        if st.toggle("Show it on a chart", key="explained"):
            display.render_chart(charts.build_decomposition_chart(analysis, analysis.explanation), height=280)


def _render_answer(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    filters = workspace.settings.reading.filters
    if filters and workspace.file:
        label = display.escape_markdown(f"Only {format_list([value for _, value in filters])}. Show all rows")
        controls.render_button(label, UpdateSettings({"filters": ()}), icon=":material/close:")
    sentences = summary.list_qualifications(analysis)
    # By month, the first card has the close.
    if (close := analysis.month_close) and analysis.subject.timeline.unit != "month":
        sentences = [month_close.describe_close(analysis, close)[0], *sentences]
    # A link names its known changes above the tabs.
    if not workspace.shared and (adjustments := charts.list_active_adjustments(analysis)):
        descriptions = [plan_narrative.describe_adjustment(analysis.subject, item) for item in adjustments]
        sentences.append(f"It includes {format_list(descriptions)}.")
    with st.container(gap="xxsmall"):
        display.render_headline(summary.describe_forecast(analysis))
        display.render_text(" ".join(sentences))


def _render_controls(workspace: LoadedWorkspace, analysis: Analysis) -> dict[str, Any]:
    """Render the method, the horizon and the chart's switches. Returns the options of `build_forecast_chart`."""
    settings, timeline = workspace.settings, analysis.subject.timeline
    controls.render_model_select(settings.model, timeline)
    max_horizon = max(SLIDER_MAXIMUMS.get(timeline.unit, DEFAULT_SLIDER_MAXIMUM), settings.horizon)
    label = f"{timeline.unit.title()}s ahead"
    controls.render_setting(st.slider, label, "horizon", settings.horizon, min_value=1, max_value=max_horizon)
    labels = {"has_wide_range": "95% range"}
    if charts.get_first_recent_period(analysis):
        labels["has_all_history"] = "All history"
    if analysis.subject.series[0].kind == "price":
        labels["is_logarithmic"] = "Log scale"
    with st.container(horizontal=True, gap="xsmall"):
        options = {name: st.toggle(label, key=name, persist_state="page") for name, label in labels.items()}
    st.caption('"Likely" is the 80% range. It should hold four times in five.')
    return options


def _render_probability(analysis: Analysis) -> None:
    outlook, timeline = analysis.outlook, analysis.subject.timeline
    labels = [timeline.format_label(outlook.first + step) for step in range(len(outlook.point))]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"threshold {analysis.subject.series[0].name}"
        price = st.number_input(
            "The chance of being above",
            value=None,
            step=1.0,
            format="%g",
            placeholder="Type a price",
            key=key,
            width=220,
        )
        label = st.selectbox("At the end of", labels, len(labels) - 1, width=180)
    if price is not None:
        display.render_text(prices.describe_probability(analysis, labels.index(label), price))


def _render_metric(metric: summary.Metric) -> None:
    arrows: dict[int, dict[str, Any]] = {
        1: {"delta_arrow": "up", "delta_color": "green"},
        -1: {"delta_arrow": "down", "delta_color": "red"},
        0: {"delta_arrow": "off", "delta_color": "off"},
    }
    label, value, detail = map(display.escape_markdown, (metric.label, metric.value, metric.detail))
    st.metric(label, value, detail, border=True, height="stretch", **arrows[metric.direction])
