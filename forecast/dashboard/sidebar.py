"""The sidebar: the open workspace and whether it is saved, the other workspaces, the files, Paste and Samples."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from forecast.core.text import format_count
from forecast.dashboard import changes, containers, data_source, display, file_list
from forecast.dashboard.document import Document
from forecast.dashboard.downloads import render_workspace_download
from forecast.dashboard.owner import Owner
from forecast.dashboard.session import MAX_NAME_LENGTH, Session, queue_change

# This long after a save began, a run no longer waits for it, and a timer reports its end.
SAVE_WAIT_SECONDS = 3
UNANNOUNCED_SAVE_SECONDS = 0.2
POLL_INTERVAL_SECONDS = 1
UNSAVED_REASONS = {
    "turned_off": "This site does not store workspaces.",
    "temporary_disk": "This site has no lasting disk.",
    "no_cookie": "This browser sent no cookie to recognize it by.",
}
state = st.session_state


def render_sidebar(session: Session) -> DeltaGenerator:
    """Render the sidebar, and return the placeholder for `render_save_status`."""
    document = session.document
    with st.sidebar:
        with st.container(gap="xsmall"):
            if document:
                _render_name(document)
            status = st.empty()
            with st.container(horizontal=True, gap="xsmall"):
                _render_workspace_list(session)
                if document:
                    record_undo_count(session)
                    st.button("Undo", icon=":material/undo:", disabled=not document.undo_steps, on_click=_queue_undo)
            if document and document.workspace.files:
                file_list.render_files(session, document)
        data_source.render_paste_and_samples()
        with st.expander("What is stored", not document, icon=":material/lock:"):
            display.render_caption(*_describe_storage(session.library.owner))
    return status


def record_undo_count(session: Session) -> None:
    """Record the number of steps that the page shows the result of. A tab that reruns alone calls it too."""
    state["undo count"] = len(session.document.undo_steps) if session.document else 0


def _queue_undo() -> None:
    queue_change(changes.Undo(state["undo count"]))


def _render_name(document: Document) -> None:
    def handle_rename() -> None:
        queue_change(changes.UpdateDetails({"name": " ".join(state["workspace name"].split())}))

    state["workspace name"] = document.workspace.name
    st.text_input(
        "Workspace",
        key="workspace name",
        placeholder="Draft: give it a name",
        max_chars=max(MAX_NAME_LENGTH, len(document.workspace.name)),
        autocomplete="off",
        on_change=handle_rename,
    )


def _render_workspace_list(session: Session) -> None:
    document, titles = session.document, session.library.titles

    def queue_and_close(change: changes.Change) -> None:
        state["workspaces menu"], state["deleting workspace"] = False, None
        queue_change(change)

    if not titles:
        return
    if not (menu := containers.render_popover("Workspaces", "workspaces menu", icon=":material/folder_open:")):
        state["deleting workspace"] = None
        return
    with menu, st.container(gap="xsmall", width=320):
        for key, title in titles.items():
            is_open = bool(document and document.id == key)
            st.button(
                display.escape_markdown(title),
                key=f"open {key}",
                type="tertiary",
                icon=":material/check:" if is_open else ":material/description:",
                on_click=queue_and_close,
                args=(changes.OpenWorkspace(key),),
            )
        st.button("New workspace", icon=":material/add:", on_click=lambda: queue_and_close(data_source.load_sample()))
        if not document:
            return
        with st.container(horizontal=True, gap="xsmall"):
            duplicate = changes.DuplicateWorkspace(document.id)
            st.button("Duplicate", icon=":material/content_copy:", on_click=queue_and_close, args=(duplicate,))
            st.button(
                "Delete", icon=":material/delete:", on_click=state.update, args=({"deleting workspace": document.id},)
            )
        # The prompt opens below its button, so that a double click cannot confirm it.
        if state.get("deleting workspace") == document.id:
            workspace = document.workspace
            count = len(workspace.all_links)
            links = f" Its {format_count(count, 'link')} will stop working." if count else ""
            display.render_warning(f"Delete '{workspace.title}', with its files and plan?{links} There is no undo.")
            delete = changes.DeleteWorkspace(document.id)
            st.button("Yes, delete it", type="primary", on_click=queue_and_close, args=(delete,))


def _describe_storage(owner: Owner) -> list[str]:
    if owner.unsaved_reason:
        return [f"{UNSAVED_REASONS[owner.unsaved_reason]} Your files stay on the server only while this tab is open."]
    location = "on this computer" if owner.is_local else "on this site's server"
    holder = (
        "Only your account opens them."
        if owner.is_account
        else "Only this browser opens them, by a cookie. Clearing its cookies loses them."
    )
    expiry = f"A draft is deleted after {owner.draft_days:g} days without a visit; one with a name or a link stays."
    return [
        f"Your files, plan, past forecasts and the keys of your links are saved {location}. {holder}",
        f"{expiry if owner.draft_days else 'Nothing expires.'} Delete removes all of it.",
    ]


def _describe_status(document: Document) -> str:
    if document.status == "saved":
        days = document.owner.draft_days if document.workspace.can_expire else 0
        return (
            f":material/cloud_done: Saved{f', for {days:g} days after each visit. Name it to keep it' if days else ''}."
        )
    texts = {"saving": ":material/sync: Saving", "unchanged": "It is saved once you change it."}
    return texts.get(document.status, ":orange[:material/cloud_off: **Not saved.**]")


def render_save_status(session: Session, status: DeltaGenerator, alerts: DeltaGenerator) -> None:
    """Wait briefly for the save, which started in the background, and say how it ended. Call it last."""
    document = session.document
    if document:
        document.wait_until_saved(UNANNOUNCED_SAVE_SECONDS)
        if document.status == "saving":
            status.caption(_describe_status(document))
            document.wait_until_saved(SAVE_WAIT_SECONDS)
        status.caption(_describe_status(document))
    with alerts:
        if document and document.status == "saving":
            _poll_save(document)
        elif document and document.status in ("off", "failed", "conflict"):
            _render_unsaved(document)
        elif error := session.library.error:
            display.render_warning(f"Your saved workspaces cannot be listed. {error.problem} Reload to try again.")


@st.fragment(run_every=POLL_INTERVAL_SECONDS)
def _poll_save(document: Document) -> None:
    if document.status != "saving":
        st.rerun()


def _render_unsaved(document: Document) -> None:
    error, reason = document.error, document.owner.unsaved_reason
    with st.container(horizontal=True, vertical_alignment="center"):
        if error and document.status == "conflict":
            display.render_warning(f"{error.problem} This tab's changes are not saved.")
            reopen = changes.OpenWorkspace(document.id, discards_changes=True)
            st.button("Open the saved version", on_click=queue_change, args=(reopen,))
            keep = changes.DuplicateWorkspace(document.id, takes_over=True)
            st.button("Keep mine as a copy", on_click=queue_change, args=(keep,))
            return
        cause = UNSAVED_REASONS[reason] if reason else f"{error.problem} {error.hint}" if error else ""
        display.render_warning(f"Not saving. {cause} Download the workspace to keep your work.")
        render_workspace_download(document.workspace, "Save to a file", key="unsaved download")
