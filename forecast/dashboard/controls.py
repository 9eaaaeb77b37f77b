"""Widgets that queue changes. A refused change is reported beside its widget."""

import math
from collections.abc import Callable, Mapping
from typing import Any, get_args

import numpy as np
import streamlit as st

from forecast.core.choices import ModelName
from forecast.core.text import format_list
from forecast.core.timeline import DAYS_PER_UNIT, Timeline
from forecast.dashboard import display
from forecast.dashboard.changes import Change, UpdateSettings
from forecast.dashboard.session import get_session, queue_change, queue_input
from forecast.presentation.tables import get_model_label
from forecast.workspace import LoadedWorkspace

MAX_OPTIONS = 240
Converter = Callable[[Any], dict[str, Any]]


def render_refusal(origin: str) -> None:
    """Render the error of a change that the control whose key is `origin` queued."""
    session = get_session()
    if session.error and session.change_origin == origin:
        display.render_error(f"{session.error} Nothing has changed.")
        session.is_error_rendered = True


def render_button(label: str, change: Change, key: str | None = None, **style: Any) -> None:
    """`label` is Markdown."""
    st.button(label, key, on_click=queue_change, args=(change, key or label), **style)
    render_refusal(key or label)


def _bind_setting(name: str, value: Any, convert: Converter | None, labels: list[str]) -> dict[str, Any]:
    """Return the widget arguments that display `value` and update the setting `name`.

    `convert` maps the widget's value to several settings instead. `labels` are those of its options.
    """
    state = st.session_state
    # Setting a value makes the browser draw the widget again, so it is set only if the browser's may differ.
    if name not in state or (state[name], state.get(f"{name} labels")) != (value, labels):
        state[name], state[f"{name} labels"] = value, labels

    def handle_change() -> None:
        new_value = state[name]
        queue_change(UpdateSettings(convert(new_value) if convert else {name: new_value}), name)

    return {"key": name, "on_change": handle_change}


def render_setting(
    widget: Callable[..., Any], label: str, name: str, value: Any, convert: Converter | None = None, /, **options: Any
) -> None:
    """Render `widget`, such as `st.slider`, with its `options`. See `_bind_setting` for the other parameters."""
    labels = [label, *map(options.get("format_func", str), options.get("options", ()))]
    widget(label, **options, **_bind_setting(name, value, convert, labels))
    render_refusal(name)


def render_submit_button(label: str, parse_form: Callable[[], Change], fields: Any = st) -> None:
    """Render a form's button in the container `fields`, and any refusal in the current one."""
    fields.form_submit_button(label, on_click=queue_input, args=(parse_form, label))
    render_refusal(label)


def render_select(
    label: str, name: str, value: Any, options: Mapping[Any, str], convert: Converter | None = None, **style: Any
) -> None:
    """Render a select box for the setting `name`. `options` maps each value to its label."""
    labels = {**options, value: options.get(value, str(value))}
    render_setting(
        st.selectbox, label, name, value, convert, options=list(labels), format_func=labels.__getitem__, **style
    )


def render_series_select(workspace: LoadedWorkspace) -> None:
    """Render the choice of series. Columns that have no total, such as regions, also offer their sum."""
    dataset, settings = workspace.dataset, workspace.settings
    labels = {name: f"Series: {dataset.get_label(name)}" for name in dataset.series_indexes}
    parts = settings.parts or dataset.source.choices.get("parts", ())
    sum_option = f"Sum of {format_list(parts, limit=3)}"

    def convert_series(name: str) -> dict[str, Any]:
        return {"series": name} if name in labels else {"series": None, "parts": parts}

    options = ({sum_option: sum_option} if parts else {}) | labels
    selected = sum_option if settings.parts else settings.series or dataset.series[0].name
    render_select("Series", "series", selected, options, convert_series, width=240, label_visibility="collapsed")


def render_period_switch(workspace: LoadedWorkspace) -> None:
    """Offer days, weeks and months for a file that has daily or weekly rows."""
    dataset, unit = workspace.dataset, workspace.dataset.timeline.unit
    series = workspace.selected_series
    detail, quotes = dataset.details.get(series.name), series.quotes
    step = DAYS_PER_UNIT[unit] if dataset.timeline.style == "dated" else math.inf
    if detail and detail.totals is not None:
        step = detail.step
    elif quotes and quotes.unit == "day" and len(quotes.ordinals) > 1:
        step = float(np.median(np.diff(quotes.ordinals)))
    if workspace.file and step <= DAYS_PER_UNIT["week"]:
        units = dict.fromkeys([*(["day"] if step == 1 else []), "week", "month", unit])
        binding = _bind_setting("shown period", unit, lambda value: {"period": value}, list(units))
        st.segmented_control(
            "Show by", list(units), required=True, format_func=str.title, label_visibility="collapsed", **binding
        )


def list_period_options(timeline: Timeline, first: int, stop: int) -> dict[str, str]:
    """Return labels by code, for the last MAX_OPTIONS period indexes from `first` to `stop`."""
    indexes = range(max(first, stop - MAX_OPTIONS), stop)
    return {timeline.format_code(index): timeline.format_label(index) for index in indexes}


def render_model_select(model: ModelName, timeline: Timeline, **style: Any) -> None:
    labels = {name: get_model_label(name, timeline) for name in get_args(ModelName)}
    render_select("Method", "model", model, labels, **style)
