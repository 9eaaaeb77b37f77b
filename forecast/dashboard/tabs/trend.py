"""The Trend tab: the least-squares curve, its residuals and diagnostics, and the two calculators."""

from typing import Any

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.dashboard import controls, display
from forecast.dashboard.changes import UpdateSettings
from forecast.models.registry import CURVES
from forecast.presentation import charts, prices, trend_narrative
from forecast.presentation.messages import format_message
from forecast.workspace import LoadedWorkspace

FUTURE_PERIOD_OPTIONS = 60


def render_tab(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    subject, settings, review = analysis.subject, workspace.settings, analysis.trend
    timeline = subject.timeline
    titles = {name: curve.title for name, curve in CURVES.items()}
    options: dict[str, Any] = {"options": list(titles), "format_func": titles.__getitem__, "horizontal": True}
    controls.render_setting(st.radio, "Curve", "curve", settings.curve, **options)
    if review is None:
        display.render_warning(format_message(analysis.problems["trend"]))
        return
    for warning in prices.list_price_warnings(subject):
        display.render_warning(warning)
    trends = review.trends
    chart, side = st.columns([2, 1], gap="medium")
    with chart, st.container(gap="xxsmall"):
        display.render_headline(trend_narrative.format_equation(trends))
        caption = f"{trend_narrative.describe_x_axis(timeline)}. Each stick is one {timeline.unit}'s miss."
        display.render_caption(caption, *trend_narrative.describe_seasonal_effects(trends, subject))
        display.render_chart(charts.build_trend_chart(analysis, review), height=400)
    with side, st.container(border=True):
        stop = subject.values.shape[1] + FUTURE_PERIOD_OPTIONS
        x_labels = {
            str(index + 1): timeline.format_label(index) for index in range(max(0, stop - controls.MAX_OPTIONS), stop)
        }
        controls.render_select(f"The value for a {timeline.unit}", "at", f"{trends.get_statistic('at_x'):g}", x_labels)
        display.render_text(trend_narrative.describe_value_at(trends, subject))
        options = {"value": None, "placeholder": "Type an amount", "step": 1.0, "format": "%g"}
        controls.render_setting(st.number_input, "When does it reach", "reach", settings.reach, **options)
        if settings.reach is not None:
            display.render_text(trend_narrative.describe_target(trends, subject, settings.reach))

    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("How well it fits")
        display.render_text(
            *trend_narrative.describe_statistics(trends, subject),
            trend_narrative.describe_curve_comparison(review, subject),
        )
        for curve in trend_narrative.rank_curves(review, subject)[:1]:
            if curve != settings.curve:
                controls.render_button(f"Use {titles[curve].lower()}", UpdateSettings({"curve": curve}))
    with right:
        st.subheader("Do the misses look like chance?")
        display.render_chart(charts.build_residual_chart(analysis, review), height=220)
        icons = {True: ":green[:material/check_circle:]", False: ":orange[:material/warning:]"}
        lines = [f"{icons[passed]} {sentence}" for passed, sentence in trend_narrative.describe_diagnostics(review)]
        st.markdown("  \n".join(lines) or "There is too little history to tell.")
