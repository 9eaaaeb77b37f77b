"""The owner's side of an existing link: publish what is on screen, withdraw a version, or revoke it."""

from dataclasses import dataclass, replace

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import describe_scope, get_scope_key, restrict_to_scope
from forecast.core.urls import is_local
from forecast.dashboard import auth, display
from forecast.dashboard.changes import UpdateDetails
from forecast.dashboard.downloads import render_download
from forecast.dashboard.session import Session, queue_change
from forecast.export.files import build_report
from forecast.planning.revisions import is_other_data
from forecast.presentation.link_narrative import describe_expiry, format_timestamp
from forecast.storage import links
from forecast.workspace import WorkspaceLink

# As a version number, the whole link.
ALL_VERSIONS = 0


@dataclass
class Selection:
    """The link that the owner has looked up since the dialog opened.

    It is a plain object, because Streamlit may interrupt a run at any access to `st.session_state`, such as one
    between a deletion and its record.
    """

    key: str | None = None
    published_link: links.Link | None = None
    # Version numbers: the one that awaits confirmation, and the one that was deleted last.
    pending_deletion: int | None = None
    deleted_version: int | None = None

    def request_deletion(self, version: int | None) -> None:
        self.pending_deletion = version


def render_local_warning(link: links.Link, analysis: Analysis, widget_key: str) -> None:
    if is_local(link.url):
        display.render_warning("This link works only on this computer. To send the forecast, use the HTML report.")
        render_report_download(analysis, widget_key)


def render_report_download(analysis: Analysis, widget_key: str) -> None:
    def build_html() -> bytes:
        return build_report(analysis, ".html", analysis.title)

    render_download("Download the HTML report", build_html, "forecast.html", key=f"report {widget_key}")


def remember_link(session: Session, key: str, title: str, analysis: Analysis) -> None:
    """Keep the link in the open workspace, as one that shows the selection of `analysis`."""
    if session.shown_document:
        _update_links(session, key, (WorkspaceLink.from_analysis(key.strip(), title, analysis),))


def forget_link(session: Session, key: str) -> None:
    _update_links(session, key, ())


def _update_links(session: Session, key: str, replacements: tuple[WorkspaceLink, ...]) -> None:
    def remove_key(items: tuple[WorkspaceLink, ...]) -> tuple[WorkspaceLink, ...]:
        return tuple(link for link in items if link.key != key.strip())

    if document := session.document:
        plans = tuple(replace(plan, links=remove_key(plan.links)) for plan in document.workspace.detached_plans)
        details = {"links": (*remove_key(document.workspace.links), *replacements), "detached_plans": plans}
        session.apply_change(UpdateDetails(details))
        session.start_saving()


def describe_difference(opened: links.OpenedLink, analysis: Analysis) -> str:
    """Return why publishing `analysis` to the link needs a confirmation, or "" if it needs none."""
    if get_scope_key(analysis) != get_scope_key(opened.analysis):
        return f"The link shows {describe_scope(opened.analysis)}. The page shows {describe_scope(analysis)}."
    if is_other_data(opened.analysis.recorded_forecast, analysis.subject):
        return (
            "The link and the page have different figures for the same past periods. They may be different businesses."
        )
    return ""


def render_manager(session: Session, analysis: Analysis, selection: Selection) -> None:
    with st.container(horizontal=True):
        for index, workspace_link in enumerate(session.document.workspace.all_links if session.document else ()):
            if st.button(display.escape_markdown(workspace_link.title), key=f"link {index}", icon=":material/link:"):
                vars(selection).update(vars(Selection(workspace_link.key)))
    with st.form("find link", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        entered_key = st.text_input("Owner's key", type="password", autocomplete="off")
        if st.form_submit_button("Find the link"):
            vars(selection).update(vars(Selection(entered_key)))
    if selection.key is None:
        return
    if selection.deleted_version == ALL_VERSIONS:
        st.success("The link and its data were deleted.")
        return
    opened = links.open_own_link(selection.key)
    st.markdown(f"**{display.escape_markdown(opened.title)}**")
    display.render_caption(f"It shows {describe_scope(opened.analysis)}. {describe_expiry(opened.expires)}")
    # After a deletion Publish stays hidden, so that the second click of a double click cannot land on it.
    if selection.deleted_version:
        st.success(f"Version {selection.deleted_version} was withdrawn.")
    elif link := selection.published_link:
        st.success(f"Version {link.version} is published.")
        display.render_copyable(link.url, "Copy the link")
        render_local_warning(link, analysis, "published")
    elif session.workspace and session.workspace.is_sample:
        display.render_caption("A sample is open. To publish a new version, upload your newer file first.")
    elif _render_publish_controls(session, analysis, selection.key, opened):
        site, visitor = st.context.url or "", auth.get_visitor_id()
        link = links.publish_version(selection.key, analysis, confirm=True, site=site, visitor=visitor)
        selection.published_link = link
        remember_link(session, selection.key, opened.title, analysis)
        st.rerun(scope="fragment")
    _render_versions(session, opened, selection)


def _render_publish_controls(session: Session, analysis: Analysis, key: str, opened: links.OpenedLink) -> bool:
    """Return whether Publish was clicked, with a confirmation if the series or filters differ from the link's."""
    difference = describe_difference(opened, analysis)
    is_confirmed = not difference
    old, new = opened.analysis.settings, restrict_to_scope(analysis).settings
    if session.error:
        display.render_warning(f"The link's settings do not fit this file. {session.error}")
    if difference:
        old_scope, new_scope = describe_scope(opened.analysis), describe_scope(analysis)
        display.render_warning(difference)
        label = display.escape_markdown(f"Show {new_scope} to this link's readers")
        is_confirmed = st.checkbox(label, key=f"confirm {hash((key, old_scope, new_scope))}")
    elif (old.budgets and not new.budgets) or (old.adjustments and not new.adjustments):
        display.render_warning("The link has a budget or known changes that the page lacks. Publishing drops them.")
    settings = opened.update_settings
    settings = replace(settings, reading=replace(settings.reading, actuals_through=new.reading.actuals_through))
    with st.container(horizontal=True):
        is_clicked = st.button("Publish a new version", type="primary", disabled=not is_confirmed)
        st.button("Use the link's settings", on_click=queue_change, args=(settings,))
    return is_clicked and is_confirmed


def _render_versions(session: Session, opened: links.OpenedLink, selection: Selection) -> None:
    """Each prompt opens below its button and moves nothing above it, so that a double click cannot confirm it."""
    for version, published in reversed(opened.published.items()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"Version {version}, {format_timestamp(published)}", width="stretch")
            if len(opened.published) > 1:
                label = f"Withdraw version {version}"
                st.button(label, type="tertiary", on_click=selection.request_deletion, args=(version,))
        _render_deletion_prompt(session, selection, version)
    st.button("Revoke and delete", on_click=selection.request_deletion, args=(ALL_VERSIONS,))
    _render_deletion_prompt(session, selection, ALL_VERSIONS)


def _render_deletion_prompt(session: Session, selection: Selection, version: int) -> None:
    if selection.pending_deletion != version or selection.key is None:
        return
    target = "this link and all its versions" if version == ALL_VERSIONS else f"version {version}"
    display.render_warning(f"Delete {target}? Readers lose access, and it cannot be undone.")
    with st.container(horizontal=True):
        st.button("Keep it", on_click=selection.request_deletion, args=(None,))
        if not st.button("Yes, delete", type="primary"):
            return
    if version == ALL_VERSIONS:
        links.revoke_link(selection.key)
        forget_link(session, selection.key)
    else:
        links.withdraw_version(selection.key, version)
    selection.pending_deletion, selection.deleted_version = None, version
    st.rerun(scope="fragment")
