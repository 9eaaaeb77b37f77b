"""The tab bar and the open tab.

A browser redraws every element that a run sends. So the open tab is a fragment, and a control that changes nothing
outside it reruns only the tab.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from forecast.analysis.analyze import Analysis, Section
from forecast.dashboard import auth, data_source, display, memory, sidebar, update_panel, visitors
from forecast.dashboard.changes import Change, UpdateSettings
from forecast.dashboard.session import Session
from forecast.dashboard.tabs import compare, data, forecast, holdout, plan, trend
from forecast.models.registry import report_progress
from forecast.workspace import LoadedWorkspace

# Only the open tab runs, and only its sections are computed.
TABS: dict[str, tuple[Callable[[LoadedWorkspace, Analysis], None], tuple[Section, ...]]] = {
    "Forecast": (forecast.render_tab, ("summary", "effects")),
    "Trend": (trend.render_tab, ("trend",)),
    "Holdout": (holdout.render_tab, ("holdout",)),
    "Plan": (plan.render_tab, ("plan",)),
}
# The settings that nothing outside the tabs displays or depends on.
TAB_SETTINGS = {
    "model", "horizon", "curve", "at", "reach", "train_through", "leave_out", "history_from", "fiscal_start", "budgets",
    "adjustments", "country", "events", "driver_values", "scenario", "share_of_revenue", "own_trend",
}  # fmt: skip
state = st.session_state


@dataclass
class Frame:
    """What one run of the whole page rendered around the tabs.

    Attributes:
        has_tab: Whether that run has reached the open tab. Any later call of the tab is a rerun of it alone.
        is_steady: Whether the frame stays correct after a change to TAB_SETTINGS.
    """

    has_tab: bool = False
    is_steady: bool = False


def get_open_sections() -> tuple[Section, ...]:
    return TABS.get(state.get("tab") or "Forecast", (None, ()))[1]


@contextmanager
def supervise_work(placeholder: DeltaGenerator) -> Iterator[None]:
    """Show the block's progress in `placeholder`, limit its memory, and render any ForecastError."""

    def update_progress(done: int, total: int) -> None:
        if done < total:
            placeholder.progress(done / total, f"Forecasting: {done:,} of {total:,}")
        else:
            placeholder.empty()

    with display.catch_errors(), report_progress(update_progress), memory.BUDGET.limit_reads():
        yield


def _list_tabs(workspace: LoadedWorkspace) -> list[str]:
    """A price has nothing to plan, and a single series has nothing to be compared with."""
    is_price = workspace.selected_series.kind == "price"
    names = [name for name in TABS if name != "Plan" or not is_price]
    return [*names, *(["Compare"] if compare.is_available(workspace) else []), "Data"]


def render_tabs(session: Session, workspace: LoadedWorkspace, frame: Frame) -> None:
    names = _list_tabs(workspace)
    # Streamlit forgets the open tab when the labels change.
    open_name = state.get("tab")
    if state.get("tab names", names) != names or open_name not in (None, *names):
        state["tab"] = open_name if open_name in names else names[0]
    state["tab names"] = names
    for name, tab in zip(names, st.tabs(names, key="tab", on_change="rerun"), strict=True):
        if tab.open:
            with tab:
                # Each run of a link checks that it is still open, and most of the Data tab's controls change the frame.
                (_render_tab if session.link or name == "Data" else _render_tab_fragment)(session, name, frame)


def _is_tab_change(change: Change) -> bool:
    return isinstance(change, UpdateSettings) and change.values.keys() <= TAB_SETTINGS


def _render_contents(session: Session, name: str) -> None:
    workspace = session.workspace
    assert workspace
    if name == "Forecast":
        update_panel.render_update(session, workspace)
    if name in TABS:
        render_tab, sections = TABS[name]
        render_tab(workspace, workspace.get_analysis(sections))
    else:
        (compare if name == "Compare" else data).render_tab(workspace)


def _render_tab(session: Session, name: str, frame: Frame) -> None:
    is_alone, frame.has_tab = frame.has_tab, True
    try:
        with supervise_work(placeholder := st.empty()):
            if is_alone:
                _start_tab_run(session, frame, placeholder)
            _render_contents(session, name)
    finally:
        # Saving competes with rendering for the interpreter, so it comes second.
        session.start_saving()
    if is_alone:
        _finish_tab_run(session, frame)


_render_tab_fragment = st.fragment(_render_tab)


def _start_tab_run(session: Session, frame: Frame, placeholder: DeltaGenerator) -> None:
    """Apply the pending changes, or leave them to a run of the whole page if the frame may change."""
    changes = session.pending_changes
    with placeholder:
        if not auth.check_access() or (changes and not (frame.is_steady and all(map(_is_tab_change, changes)))):
            st.rerun()
    visitors.record_run(session)
    session.apply_pending_changes()
    sidebar.record_undo_count(session)


def _finish_tab_run(session: Session, frame: Frame) -> None:
    data_source.render_error(session)
    if frame.is_steady and (document := session.document):
        document.wait_until_saved(sidebar.SAVE_WAIT_SECONDS)
        if document.status != "saved":
            st.rerun()


def is_frame_steady(session: Session) -> bool:
    """Call at the end of a run of the whole page."""
    document, workspace = session.document, session.workspace
    has_message = session.question or (session.error and not session.is_error_rendered)
    # The open menu's buttons hold the present figures, and a first change enables Undo.
    if has_message or state.get("download menu") or not workspace or workspace.detached_plans:
        return False
    return not document or (document.status == "saved" and bool(document.undo_steps))
