"""The Forecast tab's sections for the month's close, and for holidays, events and drivers."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.core.arrays import take_periods
from forecast.core.dataset import Detail
from forecast.core.errors import ForecastError
from forecast.core.settings import DriverValue, Event, Settings
from forecast.core.timeline import Timeline
from forecast.dashboard import controls, display
from forecast.dashboard.changes import UpdateSettings
from forecast.dashboard.session import queue_input
from forecast.evaluation.covariate_inputs import Covariates, get_step_edges, parse_days
from forecast.presentation import countries, effects, month_close
from forecast.workspace import LoadedWorkspace

MAX_GRID_ROWS = 400
GRID_HEIGHT = 250


def render_month_close(analysis: Analysis) -> None:
    if close := analysis.month_close:
        st.subheader(f"{month_close.format_month(close)} so far")
        display.render_text(" ".join(month_close.describe_close(analysis, close)))
        display.render_chart(month_close.build_pace_chart(analysis, close), height=280)
        display.render_caption(month_close.AGREEMENT)


def render_covariates(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    """Render the effects, and the controls for the country, the drivers, their planned values and the events."""
    subject, settings = analysis.subject, analysis.settings
    candidates = workspace.dataset.source.choices.get("drivers", ()) if workspace.file else ()
    candidates = tuple(name for name in candidates if name != subject.series[0].name)
    is_dated = subject.timeline.style == "dated"
    if subject.series[0].kind == "price" or not (is_dated or candidates or analysis.effects):
        return
    st.subheader("Holidays, events and drivers")
    if sentences := effects.describe_effects(analysis):
        display.render_text(*sentences[:-1])
        display.render_caption(sentences[-1])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if is_dated:
            _render_country(settings, subject.series[0].currency)
        if candidates:
            _render_drivers(workspace, candidates)
    detail = Covariates.from_dataset(subject, settings).details.get(0)
    if detail and detail.drivers:
        _render_driver_grid(workspace, analysis, detail)
    if is_dated and st.toggle("Your own events", bool(settings.events), key="show events"):
        _render_events(workspace, analysis)
    if table := effects.build_effects_table(analysis):
        with st.expander("Every effect, and the tested miss with and without it"):
            display.render_table(table)
            display.render_caption("A country's public holidays are tested together.")


def _render_country(settings: Settings, currency: str) -> None:
    labels = {None: "None"} | countries.get_country_labels()
    controls.render_select("Public holidays", "country", settings.country, labels, width=260, placeholder="None")
    suggestion = countries.suggest_country(currency, st.context.locale)
    if suggestion and not settings.country:
        change = UpdateSettings({"country": suggestion})
        controls.render_button(f"Use those of {labels[suggestion]}", change)


def _render_drivers(workspace: LoadedWorkspace, candidates: tuple[str, ...]) -> None:
    details = workspace.dataset.details.values()
    selected = list(next(iter(details)).drivers) if details else []
    controls.render_setting(
        st.multiselect,
        "Drivers",
        "drivers",
        selected,
        options=candidates,
        help="Columns that you know in advance, such as a price, a promotion or ad spend. Not results, such as tax.",
        placeholder="None",
        width=320,
    )
    for name in workspace.dataset.source.choices.get("planned_drivers", ()):
        if name in candidates and name not in selected:
            change = UpdateSettings({"drivers": (*selected, name)})
            label = display.escape_markdown(f"Use {name} as a driver")
            controls.render_button(label, change, f"driver {name}", type="primary")


def _get_grid_key(name: str, workspace: LoadedWorkspace, shown: pd.DataFrame) -> str:
    """An editor keeps its edits under its key, so the key changes with its contents."""
    return f"{name} {hash((shown.to_csv(), workspace.settings.scope, workspace.settings.series))}"


def _render_driver_grid(workspace: LoadedWorkspace, analysis: Analysis, detail: Detail) -> None:
    subject, settings, outlook = analysis.subject, analysis.settings, analysis.outlook
    stop = int(np.ceil(get_step_edges(detail, subject.timeline, np.array([outlook.first + len(outlook.point)]))[0]))
    steps = range(detail.length, min(stop, detail.length + MAX_GRID_ROWS))
    timeline = Timeline(detail.unit, detail.start, subject.timeline.style)
    columns = {name: take_periods(values, steps.start, steps.stop) for name, values in detail.drivers.items()}
    labels = [timeline.format_label(step * detail.step) for step in steps]
    if (detail.unit, detail.step, timeline.style) == ("day", 1, "dated"):
        labels = [f"{timeline.format_season_position(step)} {label}" for step, label in zip(steps, labels, strict=True)]
    shown = pd.DataFrame(columns, index=pd.Index(labels, name="Period"))
    key = _get_grid_key("driver grid", workspace, shown)

    def parse_edits() -> UpdateSettings:
        series_name, items = subject.series[0].name, list(settings.driver_values)
        for row, cells in st.session_state[key]["edited_rows"].items():
            code = timeline.format_code(steps[int(row)] * detail.step)
            for name, value in cells.items():
                replaced = settings.select_items(items, series_name)
                items = [x for x in items if x not in replaced or (x.name, x.start, x.end) != (name, code, None)]
                if value is not None:
                    items.append(DriverValue(name, code, value, series=series_name, scope=settings.scope))
        return UpdateSettings({"driver_values": tuple(items)})

    display.render_caption("Planned values. Type or paste over them; a blank takes the stated assumption.")
    st.data_editor(
        shown,
        key=key,
        disabled=["_index"],
        height=GRID_HEIGHT,
        width="content",
        on_change=queue_input,
        args=(parse_edits, key),
    )
    controls.render_refusal(key)


def _render_events(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    settings, series_name = analysis.settings, analysis.subject.series[0].name
    events = settings.select_items(settings.events, series_name)
    for index, event in enumerate(events):
        with st.container(horizontal=True, vertical_alignment="center"):
            first, last = parse_days(event)
            label = f"{event.name}: {Timeline('day', first).format_span(0, last - first)}"
            st.markdown(display.escape_markdown(label), width="content")
            change = UpdateSettings({"events": tuple(item for item in settings.events if item != event)})
            # The key names the event, so the second click of a double click cannot remove the next one.
            controls.render_button("Remove", change, f"event {index} {hash(event)}", type="tertiary")

    def parse_event() -> UpdateSettings:
        state: Any = st.session_state
        if not (state["event name"].strip() and state["event start"]):
            raise ForecastError(
                "An event needs a name and a first day.", "Fill in Event and From.", code="invalid_date"
            )
        dates = (date and date.isoformat() for date in (state["event start"], state["event end"]))
        event = Event(state["event name"].strip(), next(dates) or "", next(dates), series_name, settings.scope)
        parse_days(event)
        return UpdateSettings({"events": tuple(dict.fromkeys([*settings.events, event]))})

    with st.form("event"):
        fields = st.container(horizontal=True, vertical_alignment="bottom")
        limits: dict[str, Any] = {"min_value": "1970-01-01", "max_value": "2100-12-31", "width": 150}
        fields.text_input("Event", placeholder="Summer fair", key="event name", width=220)
        fields.date_input("From", None, key="event start", **limits)
        fields.date_input("To", None, key="event end", **limits)
        controls.render_submit_button("Add the event", parse_event, fields)
    display.render_caption("Add past and future dates under one name. The past ones give the size of its effect.")
