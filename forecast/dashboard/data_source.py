"""The sources of data: uploads, pasted cells, samples, and the visitor's saved workspaces."""

import re

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from forecast.core.choices import MAX_MEGABYTES
from forecast.core.errors import ForecastError
from forecast.dashboard import changes, containers, display, memory, served_files, uploads
from forecast.dashboard.owner import identify_owner
from forecast.dashboard.session import Question, Session, queue_change, queue_input
from forecast.ingest.pipeline import read_bytes
from forecast.samples import SAMPLES, TEMPLATE
from forecast.storage import workspace_format
from forecast.workspace import LoadedWorkspace, SourceFile, Workspace, WorkspaceFile

MAX_PASTED_CHARACTERS = 5_000_000
MAX_SETTINGS_MEGABYTES = 20
# It names the open workspace, so that a reload or a restart returns to it. It opens nothing for anyone else.
WORKSPACE_PARAMETER = "workspace"
state = st.session_state


def start_visit(session: Session) -> None:
    """Queue the workspace in the address, or else the server's files, or else the visitor's latest workspace."""
    library, requested = session.library, st.query_params.get(WORKSPACE_PARAMETER)
    library.owner = identify_owner()
    if requested or not library.owner.is_new:
        library.refresh_titles()
    if requested in library.saved_titles:
        queue_change(changes.OpenWorkspace(requested))
        return
    if not served_files.open_served_files(session) and library.saved_titles:
        queue_change(changes.OpenWorkspace(next(iter(library.saved_titles))))
    state["is address foreign"] = bool(requested and not library.error)


def show_sample_if_empty(session: Session) -> None:
    if not session.workspace or not session.workspace.files:
        session.workspace = LoadedWorkspace.from_workspace(load_sample())


def update_address(session: Session) -> None:
    document = session.document
    if document and document.status not in ("off", "unchanged"):
        if st.query_params.get(WORKSPACE_PARAMETER) != document.id:
            st.query_params[WORKSPACE_PARAMETER] = document.id
    elif WORKSPACE_PARAMETER in st.query_params and not session.library.error:
        del st.query_params[WORKSPACE_PARAMETER]


def load_sample(name: str = next(iter(SAMPLES))) -> Workspace:
    sample = SAMPLES[name]
    file = SourceFile(sample.path.name, read_bytes(sample.path), sample.credit)
    return Workspace((WorkspaceFile(file),), sample.settings)


def _is_settings_file(content: bytes) -> bool:
    return re.match(rb"(\xef\xbb\xbf)?\s*\{", content) is not None and b'"version"' in content


def _queue_uploads(uploaded_files: list[UploadedFile]) -> None:
    """Queue the workspace files, then the data files together, then the settings. If one is refused, none is queued."""
    workspaces: list[changes.Change] = []
    sources, settings = [], []
    try:
        with memory.BUDGET.limit_reads():
            for upload in uploaded_files:
                if workspace_format.is_archive(content := uploads.read_upload(upload, MAX_MEGABYTES)):
                    workspaces.append(
                        changes.ImportWorkspace(workspace_format.parse_archive(content, uploads.store_source))
                    )
                elif _is_settings_file(content):
                    settings.append(uploads.parse_settings(upload, MAX_SETTINGS_MEGABYTES))
                else:
                    sources.append(uploads.store_source(upload.name, content))
    except ForecastError as error:
        queue_change(ForecastError(error.problem, error.hint, code=error.code))
        return
    for change in (*workspaces, *([changes.UploadFiles(tuple(sources))] if sources else []), *settings):
        queue_change(change)


def render_uploader(label: str, container_key: str) -> None:
    key = f"upload {state.setdefault('uploader generation', 0)}"

    def handle_upload() -> None:
        # After `discard_uploads`, a box holds placeholders instead of files.
        _queue_uploads([upload for upload in state.get(key) or () if isinstance(upload, UploadedFile)])
        # A new key empties the box.
        state["uploader generation"] += 1
        uploads.discard_uploads()

    with st.container(key=container_key):
        # Any name is accepted: the content decides, and the box would reject other types with no visible message.
        st.file_uploader(
            label, key=key, accept_multiple_files=True, on_change=handle_upload, label_visibility="collapsed"
        )


def render_paste_and_samples() -> None:
    def handle_paste() -> None:
        queue_input(lambda: changes.UploadFiles((uploads.store_source("Pasted cells", state["pasted"].encode()),)))
        state["paste box"] = False

    def handle_sample() -> None:
        queue_change(load_sample(state["sample"]))

    with st.container(horizontal=True):
        if paste_box := containers.render_popover("Paste", "paste box", icon=":material/content_paste:"):
            with paste_box, st.form("paste", border=False, width=340):
                label = "Cells copied from your spreadsheet"
                st.text_area(label, key="pasted", height=200, max_chars=MAX_PASTED_CHARACTERS, persist_state="page")
                st.form_submit_button("Forecast these cells", type="primary", on_click=handle_paste)
        st.menu_button("Samples", list(SAMPLES), key="sample", on_click=handle_sample, icon=":material/dataset:")


def render_template_download() -> None:
    st.download_button("Download the template", TEMPLATE.read_bytes, "template.xlsx", on_click="ignore")


def render_messages(session: Session) -> None:
    if state.pop("is address foreign", False):
        text = "The workspace in that address was deleted, or belongs to another browser or account."
        st.info(f"{text} To show a forecast to someone, use Share.", icon=":material/lock:")
    if session.question:
        _render_question(session, session.question)
    workspace = session.workspace
    if workspace and workspace.detached_plans and not workspace.has_plan:
        plan = workspace.detached_plans[-1]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Use my settings from the previous file", on_click=queue_change, args=(changes.AttachPlan(),))
            display.render_caption(f"They were made for other figures, from '{plan.file_name}', so they are set aside.")


def render_error(session: Session) -> None:
    """Render a refusal that no control has shown, such as an upload's."""
    if session.error and not session.is_error_rendered:
        workspace = session.workspace
        origin = f": it is from {workspace.describe_files()}" if workspace and workspace.files else ""
        display.render_error(f"{session.error} Nothing below has changed{origin}.")
        if session.error.code == "unreadable_file":
            render_template_download()


def _render_question(session: Session, question: Question) -> None:
    def cancel_question() -> None:
        session.question = None

    opening = f"One question about '{question.file_name}'. " if question.file_name else ""
    st.info(display.escape_markdown(f"{opening}{question.error.problem}"), icon=":material/help:")
    with st.container(horizontal=True):
        for key, (label, change) in question.answers.items():
            st.button(display.escape_markdown(label), key=f"answer {key}", on_click=queue_change, args=(change,))
        st.button("Cancel", type="tertiary", on_click=cancel_question)
