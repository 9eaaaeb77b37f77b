"""What the last update changed, with a button that publishes it, and the track record of past forecasts."""

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import restrict_to_scope
from forecast.core.errors import ForecastError
from forecast.dashboard import auth, changes, containers, display
from forecast.dashboard.session import Session, queue_change
from forecast.planning.revisions import ForecastRevision
from forecast.presentation import update
from forecast.presentation.link_narrative import list_link_contents
from forecast.workspace import LoadedWorkspace, WorkspaceLink

BRIDGE_HEIGHT = 190


def render_update(session: Session, workspace: LoadedWorkspace) -> None:
    """It is one element with or without an update, so that the browser keeps the elements that follow it."""
    if workspace.has_unread_update and (analysis := workspace.get_analysis(["plan"])).revision:
        _render_revision(session, workspace, analysis, analysis.revision)
    else:
        st.empty()


def _render_revision(
    session: Session, workspace: LoadedWorkspace, analysis: Analysis, revision: ForecastRevision
) -> None:
    headline, *details = update.describe_update(analysis, revision)
    with st.container(border=True, key="update"):
        st.subheader(display.escape_markdown(headline))
        text, charts = st.columns(2, gap="medium")
        with text:
            display.render_text(*details)
        with charts:
            for year in update.list_bridged_years(analysis, revision)[-2:]:
                display.render_chart(update.build_bridge_chart(analysis.subject, year), height=BRIDGE_HEIGHT)
        links = [link for link in workspace.links if link.shows_selection(analysis)]
        with st.container(horizontal=True, vertical_alignment="center"):
            clicked = [link for index, link in enumerate(links) if _render_publish_button(index, link)]
            done = changes.UpdateDetails({"has_unread_update": False})
            st.button("Close the update", on_click=queue_change, args=(done,))
            st.caption("The Holdout tab has the track record of your past forecasts.", width="content")
        if links:
            contents = "; ".join(list_link_contents(restrict_to_scope(analysis)))
            display.render_caption(f"Readers get the forecast below, with: {contents}.")
        with display.catch_errors():
            for link in clicked:
                _publish_update(session, workspace.get_analysis(), link)
        containers.scroll_to_container("update", len(workspace.history))


def _render_publish_button(index: int, link: WorkspaceLink) -> bool:
    label = display.escape_markdown(f"Publish to '{link.title}'")
    return st.button(label, key=f"publish {index}", type="primary", icon=":material/publish:")


def _publish_update(session: Session, analysis: Analysis, link: WorkspaceLink) -> None:
    """Publish at once if the link still shows this series and these figures. Otherwise the Share dialog asks."""
    from forecast.dashboard import link_manager, share_dialog
    from forecast.storage import links

    try:
        opened = links.open_own_link(link.key)
    except ForecastError as error:
        if error.code != "unknown_key":
            raise
        link_manager.forget_link(session, link.key)
        raise ForecastError(
            "This link has expired or was revoked.", "Create a new one with Share.", code=error.code
        ) from None
    if link_manager.describe_difference(opened, analysis):
        share_dialog.open_dialog(session, link.key)
        return
    published = links.publish_version(link.key, analysis, site=st.context.url or "", visitor=auth.get_visitor_id())
    st.success(f"Version {published.version} is published.")
    display.render_copyable(published.url, "Copy the link")


def render_track_record(workspace: LoadedWorkspace, analysis: Analysis) -> None:
    if not (record := workspace.get_track_record()):
        return
    st.subheader("Your track record")
    display.render_text(" ".join(update.describe_track_record(analysis.subject, record)))
    display.render_chart(update.build_track_record_chart(analysis.subject, record), height=280)
    with st.expander("Each past forecast"):
        display.render_table(update.build_track_record_table(analysis.subject, record))
    st.subheader("A test on your history")
