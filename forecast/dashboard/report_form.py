"""The owner's inputs to reports and links: title, company, logo, commentary, and whether to include the statement."""

from typing import Any

import streamlit as st

from forecast.core.settings import MAX_COMMENTARY_LENGTH, MAX_NAME_LENGTH
from forecast.dashboard import auth, display, uploads
from forecast.dashboard.changes import UpdateSettings
from forecast.dashboard.session import get_session, queue_change
from forecast.export import logo
from forecast.planning.subject import get_subject_name
from forecast.workspace import LoadedWorkspace


def render_statement_option(workspace: LoadedWorkspace, key: str) -> None:
    """Render the choice to include the other lines, if the selected series is a line of a statement."""
    settings, dataset = workspace.settings, workspace.dataset
    name = get_subject_name(dataset, settings)
    is_line = any(series.parts and name in (series.name, *dict(series.parts)) for series in dataset.series)
    if settings.parts or not is_line:
        return

    def handle_change() -> None:
        queue_change(
            UpdateSettings({"reports": settings.update_reports(name, include_statement=st.session_state[key])})
        )

    st.session_state[key] = settings.get_report_details(name).include_statement
    explanation = "Readers then see every line, with its history, budget and known changes."
    st.checkbox("Include the whole statement", key=key, on_change=handle_change, help=explanation)


@st.dialog("Title, logo and commentary")
def open_dialog() -> None:
    # A dialog reruns without the rest of the page, and so without its check.
    if not auth.check_access() or not (workspace := get_session().workspace):
        return
    settings = workspace.settings
    name = get_subject_name(workspace.dataset, settings)
    details = settings.get_report_details(name)
    # The company and logo of another series under the same filters are offered. Another filter's never are.
    defaults = next((item for item in (details, *reversed(settings.reports)) if item.scope == settings.scope), details)
    display.render_caption(f"For the reports and links of {name}, under the current filters.")
    with st.form("report details", border=False):
        changes: dict[str, Any] = {
            "title": st.text_input("Title", details.title, MAX_NAME_LENGTH, placeholder=f"{name} forecast").strip(),
            "company": st.text_input("Company", defaults.company, MAX_NAME_LENGTH).strip(),
            "commentary": st.text_area("Commentary", details.commentary, 160, MAX_COMMENTARY_LENGTH),
        }
        upload = st.file_uploader("Logo", max_upload_size=logo.MAX_MEGABYTES)
        changes["logo"] = defaults.logo if defaults.logo and st.checkbox("Keep the current logo", True) else ""
        if st.form_submit_button("Save", type="primary"):
            with display.catch_errors():
                if upload:
                    changes["logo"] = logo.encode_logo(uploads.read_upload(upload, logo.MAX_MEGABYTES))
                queue_change(UpdateSettings({"reports": settings.update_reports(name, **changes)}))
                st.rerun()
