"""The page from top to bottom: the frame, and then the tabs."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from forecast.dashboard import auth, controls, data_source, display, served_files, sidebar, tab_view, visitors
from forecast.dashboard.downloads import render_download_menu
from forecast.dashboard.session import Session, get_session
from forecast.workspace import LoadedWorkspace


def main() -> None:
    st.set_page_config("Forecast", "📈", layout="wide")
    display.render_style()
    if not auth.check_access():
        return
    session = get_session()
    visitors.record_run(session)
    session.sections = tab_view.get_open_sections()
    with st.container(gap="xsmall"):
        alerts, header = st.container(), st.container(horizontal=True, vertical_alignment="center")
        sources, status = st.container(), st.container()
    progress_bar, save_status, frame = status.empty(), None, tab_view.Frame()
    try:
        with tab_view.supervise_work(progress_bar):
            if token := st.query_params.get("link"):
                from forecast.dashboard import link_view

                with sources:
                    title = link_view.render_link(session, token)
            else:
                title, save_status = "", _render_owner_frame(session, sources, progress_bar)
            if not (workspace := session.workspace):
                return
            with header:
                badge = " :orange-badge[Sample data]" if workspace.is_sample else ""
                st.title(display.escape_markdown(title or workspace.name or "Forecast") + badge, width="stretch")
                if workspace.files and len(workspace.dataset.series) > 1:
                    controls.render_series_select(workspace)
                controls.render_period_switch(workspace)
                with st.container(horizontal=True, width="content", gap="xsmall"):
                    _render_actions(session, workspace, title)
            with status:
                data_source.render_messages(session)
                if workspace.files:
                    served_files.watch_served_files(session)
            tab_view.render_tabs(session, workspace, frame)
            with status:
                data_source.render_error(session)
    finally:
        session.start_saving()
    if save_status:
        sidebar.render_save_status(session, save_status, alerts)
    display.render_scripts()
    frame.is_steady = tab_view.is_frame_steady(session)


def _render_owner_frame(session: Session, sources: DeltaGenerator, progress_bar: DeltaGenerator) -> DeltaGenerator:
    """Apply pending changes, and render the sidebar and any upload box. Returns the placeholder of the saved state."""
    session.link = None
    if not st.session_state.get("has started"):
        data_source.start_visit(session)
        st.session_state["has started"] = True
    history = session.workspace.history if session.workspace else ()
    with progress_bar, st.spinner("Working"):
        session.apply_pending_changes()
    if session.workspace and session.workspace.has_unread_update and session.workspace.history is not history:
        st.session_state["tab"] = "Forecast"
    data_source.show_sample_if_empty(session)
    data_source.update_address(session)
    # The placeholder removes the box at once, where a missing element would linger until the run ends.
    with sources.empty():
        if not session.shown_document:
            data_source.render_uploader("Upload your spreadsheets", "upload")
    return sidebar.render_sidebar(session)


def _render_actions(session: Session, workspace: LoadedWorkspace, title: str) -> None:
    render_download_menu(workspace, title)
    if workspace.file and st.button("Share", type="primary", icon=":material/link:"):
        from forecast.dashboard import share_dialog

        share_dialog.open_dialog(session)
    auth.render_sign_out()
