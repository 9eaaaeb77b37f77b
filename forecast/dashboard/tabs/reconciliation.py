"""The steps from a column's raw sum to the history's sum, each with its rows and a switch."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from forecast.core.reconciliation import MAX_LISTED_ROWS, Reconciliation, Step
from forecast.core.text import format_count
from forecast.dashboard import containers, controls, display
from forecast.presentation import reconciliation as wording
from forecast.presentation.messages import format_messages

# The amount and the controls together fit on one line of a phone.
AMOUNT_WIDTH, CONTROLS_WIDTH, MAX_WIDTH = 115, 200, 980


def render_reconciliation(reconciliation: Reconciliation, format_amount: Callable[[float], str]) -> None:
    st.subheader("From your file to the history")
    with st.container(border=True, gap="xsmall", width=MAX_WIDTH):
        if reconciliation.is_summed:
            with _render_line(wording.describe_raw_sum(reconciliation), format_amount(reconciliation.raw_sum), True):
                st.caption(format_count(reconciliation.row_count, "row"))
            for index, step in enumerate(reconciliation.steps):
                _render_step(reconciliation, index, ("+" if step.amount > 0 else "") + format_amount(step.amount))
            _render_line(wording.describe_history_sum(reconciliation), format_amount(reconciliation.history_sum), True)
        if reconciliation.notes:
            display.render_caption(*format_messages(reconciliation.notes))


def _render_line(description: str, amount: str, is_bold: bool = False, is_struck: bool = False) -> Any:
    """Render a description and its amount, and return the container for the line's controls."""
    marker = "**" if is_bold else ""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"{marker}{display.escape_markdown(description)}{marker}", width="stretch")
        marker = "~~" if is_struck else marker
        st.markdown(f"{marker}{display.escape_markdown(amount)}{marker}", width=AMOUNT_WIDTH, text_alignment="right")
        line_controls = st.container(horizontal=True, vertical_alignment="center", width=CONTROLS_WIDTH, gap="xsmall")
        line_controls.space(1)
        return line_controls


def _render_step(reconciliation: Reconciliation, index: int, amount: str) -> None:
    step = reconciliation.steps[index]
    with _render_line(wording.describe_reason(step.reason), amount, is_struck=not step.is_applied):
        label = format_count(step.row_count, "row")
        if step.row_count and (popover := containers.render_popover(label, f"step rows {index}", type="tertiary")):
            popover.dataframe(pd.DataFrame(step.list_rows()), hide_index=True, placeholder="", width=MAX_WIDTH)
            if step.row_count > MAX_LISTED_ROWS:
                popover.caption(f"The first {MAX_LISTED_ROWS}.")
        if step.key:
            controls.render_setting(
                st.toggle,
                "Include",
                f"include {index} {step.key}",
                not step.is_applied,
                lambda is_included: _build_changes(reconciliation, step, is_included),
            )


def _build_changes(reconciliation: Reconciliation, step: Step, is_included: bool) -> dict[str, Any]:
    """Return the options that switch `step`, and leave every other step as it is."""
    shown = {other.key: not other.is_applied for other in reconciliation.steps} | {step.key: is_included}
    keys = dict.fromkeys(reconciliation.reading.include, True) | shown
    changes = {"include": tuple(key for key, is_set in keys.items() if key and is_set), "keep_all_rows": False}
    return changes | ({"uncertain_rows": "exclude"} if step.is_uncertain else {})
