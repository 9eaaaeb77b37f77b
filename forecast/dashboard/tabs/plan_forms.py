"""The Plan tab's inputs: a budget, a split and known changes."""

from dataclasses import replace
from typing import Any

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.analysis.budget_files import load_budget_table
from forecast.core.settings import Budget, bind_item
from forecast.dashboard import controls, display, uploads
from forecast.dashboard.changes import UpdateSettings
from forecast.dashboard.session import queue_change
from forecast.dashboard.tabs.plan_grids import list_change_periods, list_line_names
from forecast.ingest.parsing.budget_labels import parse_pasted_budget
from forecast.ingest.parsing.plan_inputs import parse_adjustment
from forecast.planning.binding import bind_units
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.line_budgets import expand_plan_groups, group_plans, merge_budgets
from forecast.planning.scenarios import normalize_scenarios
from forecast.presentation.messages import format_messages
from forecast.workspace import LoadedWorkspace

MAX_BUDGET_MEGABYTES = 10
state = st.session_state


def render_budget_form(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    settings, series, timeline = analysis.settings, analysis.subject.series[0], analysis.subject.timeline
    current = settings.select_items(settings.budgets, series.name)
    for index, budget in enumerate(current):
        change = UpdateSettings({"budgets": tuple(other for other in settings.budgets if other is not budget)})
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"Budget for {budget.year}", width="content")
            if budget.column in workspace.dataset.source.choices.get("budget_columns", ()):
                st.caption("From the budget file")
                continue
            # The key names the budget, so the second click of a double click cannot remove the next one.
            key = f"remove {index} {hash(budget)}"
            controls.render_button("Remove", change, key, type="tertiary")

    def parse_form() -> UpdateSettings:
        text, column, year = state["budget text"], state.get("budget column"), state["budget year"]
        budget = Budget(column=column, year=year) if column and not text.strip() else parse_pasted_budget(text, year)
        if state["budget lower"] != series.is_cost:
            budget = replace(budget, lower_is_better=state["budget lower"])
        budget = replace(budget, fiscal_start=budget.fiscal_start or settings.fiscal_start)
        budgets = expand_plan_groups((bind_item(budget, series.name, workspace.settings.scope),), workspace.dataset)
        return UpdateSettings({"budgets": merge_budgets(settings, budgets)})

    years = FiscalYears(timeline, settings.fiscal_start)
    this_year = years.get_year(analysis.outlook.first)
    offered_years = (this_year, this_year + 1, max(this_year - 1, years.get_year(0)))
    labels = {years.get_number(year): years.format_label(year) for year in offered_years}
    other_series = [name for name in workspace.dataset.series_indexes if name != series.name and workspace.file]
    # A widget keeps its value when its options change, which would file the budget under a closed year.
    if state.get("budget year options") != labels:
        state.update({"budget year options": labels, "budget year": next(iter(labels))})
    with st.form("budget", border=False):
        label = f"The year's total, or paste each {timeline.unit}"
        st.text_area(label, key="budget text", placeholder="1,200,000", height=68)
        fields = st.container(horizontal=True, vertical_alignment="bottom")
        if columns := list(dict.fromkeys([*group_plans(workspace.dataset), *workspace.dataset.plans, *other_series])):
            fields.selectbox(
                "Or take it from the file", columns, None, key="budget column", placeholder="A row or column"
            )
        fields.selectbox("Year", list(labels), format_func=labels.__getitem__, key="budget year")
        fields.checkbox("Lower is better", series.is_cost, key="budget lower")
        controls.render_submit_button("Set the budget", parse_form, fields)


def render_budget_import(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    """Render a form that copies budgets by line from another sheet of the workbook, or from another file."""
    source, settings = workspace.dataset.source, analysis.settings
    sheets = [name for name in source.choices.get("sheet", ()) if name != source.guesses.get("sheet")]
    sheets = sheets if len(workspace.files) == 1 else []
    with st.form("budget import", border=False, clear_on_submit=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            sheet = st.selectbox("Copy them from a sheet", sheets, None, key="budget sheet") if sheets else None
            label = "Or from a file" if sheets else "Copy them from a file"
            upload = st.file_uploader(label, key="budget file", max_upload_size=MAX_BUDGET_MEGABYTES)
            is_submitted = st.form_submit_button("Copy the budgets")
        if is_submitted and workspace.file and (upload or sheet):
            with display.catch_errors():
                data = uploads.read_upload(upload, MAX_BUDGET_MEGABYTES) if upload else workspace.file.data
                budgets, state["budget notes"] = load_budget_table(
                    data, None if upload else sheet, workspace.dataset, settings
                )
                queue_change(UpdateSettings({"budgets": merge_budgets(settings, budgets)}), "budget import")
                st.rerun()
    controls.render_refusal("budget import")
    for note in format_messages(state.pop("budget notes", [])):
        display.render_warning(note)


def render_parts_form(workspace: LoadedWorkspace) -> None:
    dataset, settings = workspace.dataset, workspace.settings
    splits = {"none": "No split"} | {f"by {name}": name for name in dataset.source.choices.get("by", ())}
    if dataset.series[dataset.get_series_index(settings.series)].parts:
        splits["breakdown"] = "What it is the total of"
    selected = f"by {settings.reading.by}" if settings.reading.by else "breakdown" if settings.breakdown else "none"

    def convert_split(split: str) -> dict[str, Any]:
        column = split.removeprefix("by ") if split.startswith("by ") else None
        return {"by": column, "breakdown": split == "breakdown", "parts": ()}

    def convert_parts(names: list[str]) -> dict[str, Any]:
        return convert_split("none") | {"parts": tuple(names)}

    flows = [series.name for series in dataset.series if series.kind == "flow"]
    if len(splits) > 1:
        controls.render_select("Split by", "split", selected, splits, convert_split)
    if len(flows) > 1:
        names = [dataset.series[dataset.get_series_index(name)].name for name in settings.parts]
        label = "Or add up these series" if len(splits) > 1 else "Add up these series"
        controls.render_setting(st.multiselect, label, "parts", names, convert_parts, options=flows)
    elif len(splits) == 1:
        st.caption("This file has one series and no category column to split it by.")


def render_adjustment_form(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    subject, settings = analysis.subject, analysis.settings
    name, adjustments, lines = subject.series[0].name, settings.adjustments, list_line_names(analysis)

    def parse_form() -> UpdateSettings:
        adjustment = parse_adjustment(state["change name"] or "Change", state["change start"], state["change size"])
        line, scenario = state.get("change line") or name, state["change scenario"].strip()
        part = state.get("change part") if line == name else None
        adjustment = replace(adjustment, end=state["change end"], part=part, scenario=scenario or None)
        updated = replace(
            settings, adjustments=(*adjustments, bind_item(adjustment, line, workspace.settings.scope)), scenario=None
        )
        updated = bind_units(updated, subject.timeline)
        # The form stays filled, so a double click submits the same adjustment twice.
        return UpdateSettings({"adjustments": tuple(dict.fromkeys(normalize_scenarios(updated, []).adjustments))})

    periods = list_change_periods(analysis)
    with st.form("change", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("What changes", key="change name", placeholder="Price rise", max_chars=200)
            label = f"By a percentage, or an amount each {subject.timeline.unit}"
            st.text_input(label, key="change size", placeholder="+5% or -8,000")
            if len(lines) > 1:
                st.selectbox("Line", lines, index=None, key="change line", placeholder=name)
            if part_names := [part.name for part in subject.series[1:]]:
                st.selectbox("For", part_names, index=None, key="change part", placeholder="The whole")
        with (fields := st.container(horizontal=True, vertical_alignment="bottom")):
            st.selectbox("From", list(periods), format_func=periods.__getitem__, key="change start")
            st.selectbox("Through", list(periods), None, periods.__getitem__, key="change end", placeholder="No end")
            st.text_input(
                "In the scenario", key="change scenario", placeholder="Base, or a name such as Best", max_chars=60
            )
        controls.render_submit_button("Add the change", parse_form, fields)
