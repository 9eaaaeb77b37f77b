"""What was read, beside the cells that it was read from, with every guess open to change."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from forecast.analysis.computation import Computation
from forecast.core.choices import ENCODING_NAMES
from forecast.core.files import PARSE_FIELDS
from forecast.core.timeline import UNITS
from forecast.dashboard import containers, controls, data_source, display
from forecast.dashboard.tabs.reconciliation import render_reconciliation
from forecast.presentation import summary, tables
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.messages import format_messages
from forecast.workspace import LoadedWorkspace

LABELS = {
    "sheet": "Sheet",
    "period_column": "Dates from",
    "date_order": "Date order",
    "decimal": "Decimal mark",
    "amount": "Revenue is",
    "encoding": "Text encoding",
    "kind": "The values are",
    "period": "Show by",
    "actuals_through": "Actuals through",
}
MEANINGS = {
    "date_order": {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"},
    "decimal": {"point": "Point: 1,234.50", "comma": "Comma: 1.234,50"},
    "encoding": ENCODING_NAMES,
    "kind": {"flow": "Summed, like sales", "price": "Prices: last value", "balance": "Balances: last value"},
    "period": {str(unit): unit.title() for unit in UNITS},
}


# The reconciliation has a line for each of these.
RECONCILED_CODES = ("source.rows_excluded", "source.rows_subtracted", "amount_excluded")


def render_tab(workspace: LoadedWorkspace) -> None:
    settings = workspace.settings
    # An error below must not hide the controls that can fix it.
    overview = st.container()
    if workspace.file:
        _render_guesses(workspace)
    _render_exclusions(workspace)
    computation = Computation.from_dataset(workspace.dataset, settings)
    subject = computation.dataset
    notes = [*subject.notes, *computation.collect_notes()]
    with overview:
        display.render_headline(summary.describe_source(subject, settings.reading))
        if parsed := workspace.get_parsed_file():
            name = st.selectbox("Part to reconcile", settings.parts, width=240) if settings.parts else settings.series
            formatter = replace(AmountFormatter.for_dataset(subject), decimals=2)
            render_reconciliation(parsed.reconcile_series(settings.reading, name), formatter.format_exact)
            notes = [note for note in notes if note.code not in RECONCILED_CODES]
        if notes:
            display.render_text(*format_messages(notes))
    result, source = st.columns([1, 2], gap="medium")
    with result:
        st.subheader("What was read")
        display.render_table(tables.build_history_table(subject))
    if workspace.file:
        with source:
            st.subheader("The first cells of your file")
            cells = pd.DataFrame({name: pd.Series(cells) for name, cells in workspace.dataset.source.preview.items()})
            st.dataframe(cells.set_axis(range(1, len(cells) + 1)), placeholder="")
            data_source.render_template_download()


def _render_guesses(workspace: LoadedWorkspace) -> None:
    source, reading = workspace.dataset.source, workspace.settings.reading
    guesses = source.guesses | {"kind": workspace.selected_series.kind}
    with st.container(horizontal=True):
        for name, label in LABELS.items():
            # The date order in use is shown, since one that was chosen may not apply to these dates.
            override = None if name == "date_order" else getattr(reading, name)
            value = override or guesses.get(name, "point" if name == "decimal" else None)
            options = MEANINGS.get(name) or {option: option for option in source.choices.get(name, ())}
            # Each of several files has these in the sidebar.
            is_per_file = len(workspace.files) > 1 and name in PARSE_FIELDS and not getattr(reading, name)
            if value and len({value, *options}) > 1 and not is_per_file:
                controls.render_select(label, name, value, options, width=175)
    if not source.categories or not (
        expander := containers.render_expander("Filter the rows", "filter_alt", "rows form")
    ):
        return
    with expander, st.container(horizontal=True):
        for column, values in source.categories.items():
            _render_filter(column, values, reading.filters)


def _render_filter(column: str, values: Iterable[str], filters: tuple[tuple[str, str], ...]) -> None:
    def build_changes(selected: list[str]) -> dict[str, Any]:
        return {"filters": (*(pair for pair in filters if pair[0] != column), *((column, value) for value in selected))}

    selected = [value for name, value in filters if name == column]
    options = list(dict.fromkeys([*values, *selected]))
    label, style = display.escape_markdown(column), {"placeholder": "All", "width": 240}
    controls.render_setting(
        st.multiselect, label, f"filter {column}", selected, build_changes, options=options, **style
    )


def _render_exclusions(workspace: LoadedWorkspace) -> None:
    if not (expander := containers.render_expander("One-offs", "filter_alt_off", "one-offs form")):
        return
    dataset, settings = workspace.dataset, workspace.settings
    periods = controls.list_period_options(dataset.timeline, 0, dataset.values.shape[1])
    labels = {code: code for code in settings.leave_out} | dict(reversed(periods.items()))
    options: dict[str, Any] = {"options": list(labels), "format_func": labels.__getitem__}
    with expander:
        controls.render_setting(
            st.multiselect, "Leave out of the fit", "leave_out", list(settings.leave_out), **options
        )
        controls.render_select(
            "Start the history from",
            "history_from",
            settings.history_from or "",
            {"": "The beginning"} | periods,
            lambda code: {"history_from": code or None},
        )
        st.caption("Actuals and their totals stay as they are.")
