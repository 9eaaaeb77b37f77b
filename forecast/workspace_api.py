"""The public Python functions for workspaces. Every function of `api` accepts their result as `data`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from forecast.core.errors import ForecastError
from forecast.core.files import InputFile
from forecast.core.settings import Settings
from forecast.export.files import write_atomically
from forecast.ingest.pipeline import read_bytes
from forecast.storage.workspace_format import build_archive, is_archive, parse_archive
from forecast.updates.edits import FileEdit
from forecast.updates.files import apply_edit
from forecast.workspace import LoadedWorkspace, SourceFile, Workspace, WorkspaceFile


def read_workspace(source: str | Path | bytes) -> Workspace:
    """Return the workspace in a workspace file, without reading its spreadsheets."""
    return parse_archive(source if isinstance(source, bytes) else read_bytes(Path(source)))


def open_workspace(source: str | Path | bytes) -> LoadedWorkspace:
    """Open a workspace file, given its path or content."""
    return update_workspace(read_workspace(source))


def update_workspace(
    workspace: Workspace | None, files: Sequence[Any] = (), *, settings: Settings | None = None, **options: Any
) -> LoadedWorkspace:
    """Return `workspace` with `files` added, as the dashboard adds them, and with other settings.

    If a period has closed or was restated, the outlook from before is recorded.

    Args:
        workspace: None starts a new one.
        files: Paths, bytes, or InputFiles of either.
        settings: Replaces the workspace's settings.
        **options: Fields of `Settings` or `Reading`, which override them.
    """
    workspace = workspace or Workspace()
    new_files = tuple(_load_file(file, index) for index, file in enumerate(files, len(workspace.files)))
    if not workspace.files and not new_files:
        raise ForecastError("The workspace has no files.", hint="Add a spreadsheet.", code="empty_workspace")
    options = {name: value for name, value in options.items() if value is not None}
    if new_files:
        # The outlook to record is the one from before any of the new settings.
        if not workspace.files:
            workspace = replace(workspace, settings=settings or workspace.settings)
        elif not isinstance(workspace, LoadedWorkspace):
            workspace = LoadedWorkspace.from_workspace(workspace)
        answers = {name: value for name, value in options.items() if name in vars(workspace.settings.reading)}
        workspace = apply_edit(workspace, FileEdit((*workspace.files, *new_files), len(new_files), answers, False))
    updated = (settings or workspace.settings).with_changes(**options)
    if isinstance(workspace, LoadedWorkspace):
        return workspace.with_settings(updated)
    return LoadedWorkspace.from_workspace(replace(workspace, settings=updated))


def save_workspace(workspace: Workspace, path: str | Path) -> None:
    """Write `workspace` with its files to `path`. An existing file is replaced only if it is a workspace file."""
    output_path = Path(path)
    if output_path.is_file() and (content := read_bytes(output_path)) and not is_archive(content):
        problem = f"Output path '{output_path}' exists and is not a workspace file, so writing it would replace it."
        raise ForecastError(problem, hint="Pass a different output path.", code="output_is_input")
    write_atomically(
        output_path, build_archive(workspace.bind_plan() if isinstance(workspace, LoadedWorkspace) else workspace)
    )


def _load_file(file: Any, index: int) -> WorkspaceFile:
    file = file if isinstance(file, InputFile) else InputFile(file)
    if not isinstance(file.source, str | Path | bytes):
        problem = f"files[{index}] is a {type(file.source).__name__}, and a workspace holds files."
        raise ForecastError(problem, hint="Pass a path or bytes.", code="invalid_input")
    content = file.source if isinstance(file.source, bytes) else read_bytes(Path(file.source))
    return WorkspaceFile(SourceFile(file.get_name(index), content), file.options)
