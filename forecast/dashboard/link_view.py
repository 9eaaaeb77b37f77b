"""The reader's side of a link: its versions, and a private copy on which to try changes."""

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import restrict_to_scope
from forecast.dashboard import display
from forecast.dashboard.session import Session
from forecast.presentation import plan_narrative
from forecast.presentation.link_narrative import describe_expiry, format_timestamp
from forecast.storage import links
from forecast.workspace import LoadedWorkspace

state = st.session_state


def render_link(session: Session, token: str) -> str:
    """Load the selected version into `session`, render the version controls, and return the link's title."""
    # Checked on every run, so that a revoked link or a withdrawn version also closes for someone who has it open.
    published = links.list_versions(token)
    current = session.link[1] if session.link and session.link[0] == token else None
    version = next(number for number in (state.get("version"), current, max(published)) if number in published)
    earlier_versions = sorted((number for number in published if number < version), reverse=True)

    def format_version(number: int) -> str:
        return f"Version {number}, {format_timestamp(published[number])}"

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(published) > 1:
            state["version"] = version
            st.selectbox(
                "Showing", sorted(published, reverse=True), format_func=format_version, key="version", width=260
            )
        baseline = None
        if earlier_versions:
            key = f"baseline {earlier_versions}"
            baseline = st.selectbox("Compared with", earlier_versions, format_func=format_version, key=key, width=260)
        opened, analysis = _load_version(session, token, version, baseline)
        session.apply_pending_changes()
        if session.workspace and not session.workspace.shared:
            st.markdown(
                ":orange[:material/edit:] **This is your own copy.** The link has not changed.", width="content"
            )
            st.button("Back to the shared figures", on_click=state.pop, args=("opened link", None))
        else:
            st.caption(
                f"Shared on {format_timestamp(published[version])}. {describe_expiry(opened.expires)} "
                "Changes that you try stay in your own copy."
            )
    if current and current not in published:
        display.render_warning(f"Version {current} was withdrawn. This is version {version}.")
    _render_owner_text(analysis)
    if analysis.revision and baseline and state.get("tab") != "Plan":
        sentences = plan_narrative.describe_revision(analysis.subject, analysis.revision)
        st.info(display.escape_markdown(" ".join(["What moved:", *sentences])))
    return opened.title


def _render_owner_text(analysis: Analysis) -> None:
    details = analysis.report_details
    if paragraphs := [line for line in (details.company, *details.commentary.splitlines()) if line.strip()]:
        display.render_text(*paragraphs)
    if assumptions := plan_narrative.list_assumptions(analysis):
        display.render_caption(" ".join(["Known changes in the shared figures.", *assumptions]))


def _load_version(
    session: Session, token: str, version: int, baseline: int | None
) -> tuple[links.OpenedLink, Analysis]:
    """Return the version, and its analysis compared with `baseline`. A new selection resets the reader's copy."""
    selection = (token, version, baseline)
    if session.link != selection or "opened link" not in state:
        opened = links.open_link(token, version)
        analysis = opened.analysis
        if baseline:
            recorded = links.open_link(token, baseline).analysis.recorded_forecast
            analysis = restrict_to_scope(analysis.compare_with(recorded))
        state["opened link"] = (opened, analysis)
        session.workspace, session.link = LoadedWorkspace.from_link(analysis), selection
    opened, analysis = state["opened link"]
    return opened, analysis
