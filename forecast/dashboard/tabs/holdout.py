"""The Holdout tab: one holdout that the user selects, and the backtest."""

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.dashboard import containers, controls, display, update_panel
from forecast.dashboard.changes import UpdateSettings
from forecast.presentation import charts, prices, summary, tables, trend_narrative
from forecast.presentation.messages import format_message
from forecast.workspace import LoadedWorkspace


def render_tab(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    subject, settings, holdout = analysis.subject, workspace.settings, analysis.holdout
    timeline, price_warnings = subject.timeline, prices.list_price_warnings(subject)
    update_panel.render_track_record(workspace, analysis)
    with st.container(horizontal=True):
        cutoffs = dict(reversed(controls.list_period_options(timeline, 1, analysis.outlook.first - 1).items()))
        selected = timeline.format_code(holdout.first - 1) if holdout else settings.train_through
        if cutoffs:
            controls.render_select(
                f"Last {timeline.unit} that the fit may see", "train_through", selected, cutoffs, width=260
            )
        controls.render_model_select(settings.model, timeline, width=260)
    if holdout is None:
        display.render_warning(format_message(analysis.problems["holdout"]))
    else:
        headline, *details = trend_narrative.describe_holdout(analysis, holdout)
        display.render_headline(headline)
        display.render_text(" ".join([*details, *price_warnings]))
        display.render_chart(charts.build_holdout_chart(analysis, holdout))
        table = tables.build_holdout_table(subject, holdout)
        display.render_table(table.drop_constant_columns() if price_warnings else table, table)

    st.subheader("Every method, tested many times")
    display.render_text(summary.describe_accuracy(analysis))
    # A curve's lower error on a price is no evidence that it will stay lower.
    if not price_warnings and (model := summary.find_better_model(analysis)):
        label = f"Forecast with: {tables.get_model_label(model, timeline)}"
        controls.render_button(label, UpdateSettings({"model": model}), type="primary")
    if analysis.scores:
        display.render_caption(f"Each test stops at a different {timeline.unit}, and predicts those after it.")
        display.render_table(tables.build_backtest_table(analysis))
        if expander := containers.render_expander("Typical miss by time ahead", "timeline", "misses ahead"):
            with expander:
                display.render_table(tables.build_error_by_step_table(analysis))
