"""Download buttons. A file is built when it is requested, and refused if its link has closed since."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from forecast.core.errors import ForecastError
from forecast.dashboard import containers, memory
from forecast.dashboard.session import get_session
from forecast.export.files import build_report
from forecast.storage.workspace_format import SUFFIX, build_archive
from forecast.workspace import LoadedWorkspace, Workspace

REPORT_LABELS = {
    ".pdf": "PDF for a board pack",
    ".xlsx": "Excel workbook",
    ".html": "Interactive HTML",
    ".png": "Chart as PNG",
}
COPY_MARK = " (a reader's copy, with changes)"


def render_download(label: str, build_content: Callable[[], bytes | str], file_name: str, **style: Any) -> None:
    link = get_session().link

    def build_if_open() -> bytes | str:
        if link:
            from forecast.storage.links import list_versions

            token, *versions = link
            if withdrawn := set(filter(None, versions)) - list_versions(token).keys():
                raise ForecastError(f"Version {min(withdrawn)} was withdrawn.", "Reload the page.", code="link_closed")
        return build_content()

    # Streamlit gives no reason for a refused download. The rerun shows the reader that the link has closed.
    st.download_button(label, build_if_open, file_name, on_click="rerun" if link else "ignore", **style)


def render_download_menu(workspace: LoadedWorkspace, title: str) -> None:
    def build_file(suffix: str) -> bytes:
        analysis = workspace.get_analysis()
        is_readers_copy = not (workspace.file or workspace.shared)
        return build_report(analysis, suffix, (title or analysis.title) + (COPY_MARK if is_readers_copy else ""))

    def build_settings_file() -> str:
        return workspace.get_analysis(()).settings_file()

    if not (menu := containers.render_popover("Download", "download menu", icon=":material/download:")):
        return
    with menu:
        for suffix, label in REPORT_LABELS.items():
            render_download(label, partial(build_file, suffix), f"forecast{suffix}", type="tertiary")
        render_download("Settings file", build_settings_file, "forecast-settings.json", type="tertiary")
        if workspace.files and not workspace.is_sample:
            render_workspace_download(workspace, "Workspace, with its files", type="tertiary")
        if workspace.file:
            # It imports `display`, which imports this module.
            from forecast.dashboard import report_form

            report_form.render_statement_option(workspace, "report statement")
            if st.button("Title, logo and commentary", icon=":material/edit:"):
                report_form.open_dialog()


def render_workspace_download(workspace: Workspace, label: str, **style: Any) -> None:
    stored = workspace.without_caches()

    def build_file() -> bytes:
        with memory.BUDGET.limit_reads():
            return build_archive(stored)

    stem = "-".join(re.findall(r"\w+", stored.name)) or "workspace"
    render_download(label, build_file, f"{stem}{SUFFIX}", **style)
