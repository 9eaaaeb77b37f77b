"""The open workspace's files, each with its own reading settings and a Remove button, and the box that adds more."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from forecast.core.files import PARSE_FIELDS
from forecast.dashboard import containers, data_source, display
from forecast.dashboard.changes import EditFiles
from forecast.dashboard.document import Document
from forecast.dashboard.session import Session, queue_change
from forecast.dashboard.tabs.data import LABELS, MEANINGS
from forecast.ingest.combining.summary import FileSummary
from forecast.updates.edits import FileEdit

ROLE_LABELS = {"main": "", "added": ", added to the others", "joined": ", separate series", "budget": ", budget"}
COMBINE_LABELS = {
    None: "Decide from its columns",
    "append": "It continues the others",
    "add": "Add it to the others",
    "join": "Separate series",
    "budget": "It is a budget",
}
# Earlier files are behind a switch, so that years of monthly exports slow no control.
MAX_VISIBLE_FILES = 6
state = st.session_state


def render_files(session: Session, document: Document) -> None:
    files = document.workspace.files
    summaries = session.workspace.summaries if session.workspace and session.shown_document else ()
    st.markdown("**Files**")
    if summaries:
        data_source.render_uploader("Add files", "add_files")
    with st.empty():
        if session.question or (session.error and session.error.code == "unreadable_file"):
            st.caption(":orange[Nothing has changed yet. See the message on the page.]")
    first = max(len(files) - MAX_VISIBLE_FILES, 0)
    if first and st.toggle(f"Show {first} earlier", key="earlier files"):
        first = 0
    for index in range(first, len(files)):
        name, summary = files[index].source.name, summaries[index] if summaries else None
        with st.container(gap=None, key=f"file_{index}"):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                st.markdown(display.escape_markdown(name), width="stretch")
                has_options = len(files) > 1 and summary
                if has_options and (menu := containers.render_popover("Options", f"options {name}", type="tertiary")):
                    with menu:
                        _render_options(document, index, summaries[index])
                # The key names the file, so the second click of a double click cannot remove the next one.
                removal = EditFiles(FileEdit(files[:index] + files[index + 1 :]), document.id)
                st.button("Remove", key=f"remove file {name}", type="tertiary", on_click=queue_change, args=(removal,))
            if summary and len(files) > 1:
                display.render_caption(" to ".join(dict.fromkeys(summary.span)) + ROLE_LABELS[summary.role])


def _render_options(document: Document, index: int, summary: FileSummary) -> None:
    files = document.workspace.files
    options, edit = files[index].options, FileEdit(files, is_interactive=False)

    def bind_option(name: str, value: Any, convert: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        state[key := f"file option {index} {name}"] = value
        return {
            "key": key,
            "on_change": lambda: queue_change(EditFiles(edit.with_options(index, **convert(state[key])), document.id)),
        }

    def render_select(label: str, name: str, value: Any, labels: Mapping[Any, str]) -> None:
        def convert_value(selected: Any) -> dict[str, Any]:
            change: dict[str, Any] = {name: selected or None}
            return {"reading": replace(options.reading, **change)} if name in PARSE_FIELDS else change

        labels = {key or "": text for key, text in {**labels, value: labels.get(value, value)}.items()}
        st.selectbox(
            label, list(labels), format_func=labels.__getitem__, **bind_option(name, value or "", convert_value)
        )

    render_select("With the other files", "combine", options.combine, COMBINE_LABELS)
    for name in PARSE_FIELDS:
        value = getattr(options.reading, name) or summary.guesses.get(name, "point" if name == "decimal" else None)
        labels = MEANINGS.get(name) or {choice: choice for choice in summary.choices.get(name, ())}
        if value and len({value, *labels}) > 1:
            render_select(LABELS[name], name, value, labels)
    if summary.follows_gap:
        binding = bind_option("closure", options.follows_closure, lambda is_set: {"follows_closure": is_set})
        st.checkbox("There were no sales between the previous file and this one", **binding)
