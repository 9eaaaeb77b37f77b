"""The Share dialog: a preview of what readers will see, and a form that creates a link."""

from dataclasses import dataclass, field

import streamlit as st

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import restrict_to_scope
from forecast.core.choices import EXPIRY_DAYS
from forecast.dashboard import auth, display, link_manager, report_form
from forecast.dashboard.owner import has_lasting_store
from forecast.dashboard.session import Session
from forecast.presentation import charts, summary
from forecast.presentation.link_narrative import describe_expiry, list_link_contents
from forecast.storage import links

# A lifetime in days, where 0 is no expiry, and its label.
LIFETIMES = {7: "7 days", 30: "30 days", EXPIRY_DAYS: f"{EXPIRY_DAYS} days", 365: "A year", 0: "Never"}
TAB_NAMES = ["New link", "Update or revoke a link"]
state = st.session_state


@dataclass
class Draft:
    """A link to `analysis`. Its key exists before the form is submitted, so that a double click creates one link."""

    analysis: Analysis
    key: str = field(default_factory=links.generate_key)
    link: links.Link | None = None


def open_dialog(session: Session, key: str | None = None) -> None:
    """Open the dialog on the link of `key`. None is selected by default: the page may show another client."""
    _render_dialog(session, link_manager.Selection(key), starts_on_link=key is not None)


@st.dialog("Share", width="large", on_dismiss="rerun")
def _render_dialog(session: Session, selection: link_manager.Selection, starts_on_link: bool) -> None:
    # A dialog reruns without the rest of the page, and so without its check.
    if not auth.check_access():
        return
    with display.catch_errors():
        session.apply_pending_changes()
        session.start_saving()
        assert session.workspace
        analysis = session.workspace.get_analysis()
        if not has_lasting_store():
            display.render_warning("Links are off, because this site has no lasting store for them.")
            st.caption("Whoever runs it can set `FORECAST_DATABASE_URL`, or `FORECAST_DATA_DIR` for a disk that lasts.")
            link_manager.render_report_download(analysis, "no links")
            return
        preview, actions = st.columns(2, gap="medium")
        with preview:
            _render_preview(restrict_to_scope(analysis))
            report_form.render_statement_option(session.workspace, "link statement")
        new_tab, existing_tab = actions.tabs(TAB_NAMES, default=TAB_NAMES[1] if starts_on_link else None)
        with new_tab, display.catch_errors():
            _render_new_link(session, _get_draft(analysis, selection))
        with existing_tab, display.catch_errors():
            link_manager.render_manager(session, analysis, selection)


def _render_preview(analysis: Analysis) -> None:
    st.markdown("**What readers will see**")
    display.render_text(summary.describe_forecast(analysis))
    display.render_chart(charts.build_forecast_chart(analysis), height=300)
    st.markdown("\n".join(f"- {display.escape_markdown(line)}" for line in list_link_contents(analysis)))
    st.caption("They get nothing else from your file.")


def _get_draft(analysis: Analysis, selection: link_manager.Selection) -> Draft:
    """Return the draft for `analysis`. It outlasts the dialog, so that closing it too soon does not lose the key."""
    draft: Draft | None = state.get("link draft")
    is_revoked = selection.deleted_version == link_manager.ALL_VERSIONS
    if not draft or draft.analysis is not analysis or (is_revoked and draft.key == (selection.key or "").strip()):
        draft = state["link draft"] = Draft(analysis)
    return draft


def _render_new_link(session: Session, draft: Draft) -> None:
    analysis = draft.analysis
    if not draft.link:
        with (placeholder := st.empty()), st.form("create link", border=False):
            title = st.text_input("Title", analysis.title, max_chars=links.MAX_TITLE_LENGTH)
            default_index = list(LIFETIMES).index(EXPIRY_DAYS)
            days = st.selectbox("Expires after", list(LIFETIMES), default_index, LIFETIMES.__getitem__)
            if not st.form_submit_button("Create the link", type="primary"):
                return
        site, visitor = st.context.url or "", auth.get_visitor_id()
        draft.link = links.create_link(analysis, title, days or None, key=draft.key, site=site, visitor=visitor)
        link_manager.remember_link(session, draft.key, title or analysis.title, analysis)
        placeholder.empty()
    st.markdown(f"**Your link.** {describe_expiry(draft.link.expires)}")
    display.render_copyable(draft.link.url, "Copy the link")
    advice = (
        "This workspace keeps it. Keep any copy"
        if session.shown_document and session.library.owner.credentials
        else "Save it now and keep it"
    )
    st.markdown(f"**Your owner's key.** {advice} to yourself: it updates or revokes the link.")
    display.render_copyable(draft.link.key, "Copy the key")
    link_manager.render_local_warning(draft.link, analysis, "new")
    st.button("Create another link", type="tertiary", on_click=state.pop, args=("link draft", None))
