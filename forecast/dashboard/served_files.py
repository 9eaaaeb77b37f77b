"""The files that `forecast app FILES` was started on. The page follows changes to them."""

import hashlib
from dataclasses import replace
from pathlib import Path

import streamlit as st

from forecast.core.config import load_config
from forecast.core.errors import ForecastError
from forecast.core.settings import Settings
from forecast.dashboard import memory, uploads
from forecast.dashboard.changes import Change, EditFiles, ImportWorkspace
from forecast.dashboard.document import Document
from forecast.dashboard.session import Session, queue_change, queue_input
from forecast.ingest.pipeline import read_bytes
from forecast.storage.workspace_format import is_archive, parse_archive
from forecast.updates.edits import FileEdit
from forecast.workspace import WorkspaceFile

WATCH_INTERVAL_SECONDS = 2
state = st.session_state


def _get_key(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()


def _get_version(path: Path) -> tuple[int, ...]:
    try:
        return (path.stat().st_mtime_ns, path.stat().st_size)
    except OSError:
        return ()


def open_served_files(session: Session) -> bool:
    """Queue the served files as a new workspace, and return whether there are any."""
    config = load_config()

    def load_files() -> Change:
        state["served versions"] = (None, list(map(_get_version, config.served_files)))
        settings = Settings.from_json(read_bytes(config.served_settings)) if config.served_settings else None
        files = []
        for path in config.served_files:
            if is_archive(content := read_bytes(path)):
                return ImportWorkspace(parse_archive(content, uploads.store_source), is_served=True)
            files.append(WorkspaceFile(uploads.store_source(path.name, content), served_key=_get_key(path)))
        return EditFiles(FileEdit(tuple(files), len(files), is_interactive=False), None, settings, is_served=True)

    if config.served_files:
        state["is serving"] = True
        queue_input(load_files)
    return bool(config.served_files)


def watch_served_files(session: Session) -> None:
    """Follow the served files while the open workspace has them, or until they can first be read."""
    paths, document = load_config().served_files, session.document
    if document:
        keys = {file.served_key for file in document.workspace.files}
        state["is serving"] = False
        if any(_get_key(path) in keys for path in paths):
            _poll_files(session, paths)
    elif state.get("is serving"):
        _poll_files(session, paths)


@st.fragment(run_every=WATCH_INTERVAL_SECONDS)
def _poll_files(session: Session, paths: tuple[Path, ...]) -> None:
    versions, document = list(map(_get_version, paths)), session.document
    signature = (document and document.id, versions)
    if signature == state.get("served versions"):
        return
    state["served versions"] = signature
    with memory.BUDGET.limit_reads():
        try:
            has_changed = _queue_changed_files(document, paths) if document else open_served_files(session)
        except ForecastError as error:
            queue_change(error)
            has_changed = True
    # With no change, a rerun still clears the error about an earlier version.
    if has_changed or session.error:
        st.rerun()


def _queue_changed_files(document: Document, paths: tuple[Path, ...]) -> bool:
    """Queue the new content of the served files, and return whether any differs from the workspace's copy."""
    sources = {_get_key(path): uploads.store_source(path.name, read_bytes(path)) for path in paths}
    old_files = document.workspace.files
    files = tuple(
        replace(file, source=source)
        if (source := sources.get(file.served_key)) and source.digest != file.source.digest
        else file
        for file in old_files
    )
    if has_changed := any(new is not old for new, old in zip(files, old_files, strict=True)):
        queue_change(EditFiles(FileEdit(files, is_interactive=False, is_same_source=True), document.id, is_served=True))
    return has_changed
