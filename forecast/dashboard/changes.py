"""The changes that a control can queue, as data."""

from dataclasses import dataclass
from typing import Any

from forecast.core.errors import ForecastError
from forecast.core.settings import Settings
from forecast.updates.edits import FileEdit
from forecast.workspace import SourceFile, Workspace


@dataclass(frozen=True)
class UpdateSettings:
    """New values for fields of Settings or Reading."""

    values: dict[str, Any]


@dataclass(frozen=True)
class UpdateDetails:
    """New values for fields of Workspace that change no number, such as `name`."""

    values: dict[str, Any]


@dataclass(frozen=True)
class UploadFiles:
    """Files to add to the open workspace. If a sample is open, they start a new one."""

    files: tuple[SourceFile, ...]


@dataclass(frozen=True)
class EditFiles:
    """A list of files for the workspace whose id is `document_id`, or for a new one if that is None.

    `settings` are those of a new workspace. `is_served` marks the server's own files, which no visitor changed.
    """

    edit: FileEdit
    document_id: str | None
    settings: Settings | None = None
    is_served: bool = False


@dataclass(frozen=True)
class ImportWorkspace:
    """The content of a workspace file. With `is_served` it is the server's, and is saved once it is changed."""

    workspace: Workspace
    is_served: bool = False


@dataclass(frozen=True)
class OpenWorkspace:
    """With `discards_changes`, the saved version replaces this tab's."""

    id: str
    discards_changes: bool = False


@dataclass(frozen=True)
class DuplicateWorkspace:
    """With `takes_over`, the copy gets this tab's unsaved changes and links, and the original stays as it is saved."""

    id: str
    takes_over: bool = False


@dataclass(frozen=True)
class DeleteWorkspace:
    id: str


@dataclass(frozen=True)
class Undo:
    """`step_count` is that of the moment of the click, so that a double click undoes one change."""

    step_count: int


@dataclass(frozen=True)
class AttachPlan:
    """Use the latest detached plan with the present files."""


# A Workspace is a sample, and Settings replace only the settings. An error is invalid form input.
Change = (
    UpdateSettings
    | UpdateDetails
    | UploadFiles
    | EditFiles
    | ImportWorkspace
    | OpenWorkspace
    | DuplicateWorkspace
    | DeleteWorkspace
    | Undo
    | AttachPlan
    | Workspace
    | Settings
    | ForecastError
)
