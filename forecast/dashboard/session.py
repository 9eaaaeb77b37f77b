"""One visitor's state. A control queues a change as data; a change that fails is refused and loses nothing."""

import contextlib
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from forecast.analysis.analyze import Section
from forecast.core.errors import AmbiguousError, ForecastError
from forecast.core.files import FileQuestionError
from forecast.core.settings import Settings
from forecast.dashboard import changes
from forecast.dashboard.changes import Change, EditFiles, UpdateSettings
from forecast.dashboard.document import Document
from forecast.dashboard.library import Library
from forecast.updates.edits import EditQuestionError, FileEdit
from forecast.updates.files import apply_edit
from forecast.updates.plans import attach_plan
from forecast.workspace import LoadedWorkspace, Workspace, WorkspaceFile

MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class Question:
    """A change that waits for the user to resolve `error`. `answers` has a label and a change, by a key for each."""

    error: AmbiguousError | EditQuestionError
    file_name: str
    answers: dict[str, tuple[str, Change]]


@dataclass
class Session:
    # What is on screen: the open workspace, a sample, or a link. None until a sample replaces a workspace with no file.
    workspace: LoadedWorkspace | None = None
    # The visitor's own workspace that is open.
    document: Document | None = None
    library: Library = field(default_factory=Library)
    pending_changes: list[Change] = field(default_factory=list)
    question: Question | None = None
    error: ForecastError | None = None
    # The key of the control that queued the latest change, and whether `error` has been rendered beside it.
    change_origin: str | None = None
    is_error_rendered: bool = False
    # Settings loaded while a sample is open, which apply to the next upload.
    upload_settings: Settings | None = None
    # The sections that the open tab shows.
    sections: Collection[Section] = ()
    # The link that is open: its token, the version shown, and any version that it is compared with.
    link: tuple[str, int, int | None] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def shown_document(self) -> Document | None:
        """The open workspace, if it is what is on screen."""
        return self.document if self.workspace and self.workspace.files and not self.workspace.is_sample else None

    def apply_pending_changes(self) -> None:
        # Streamlit starts the next run without waiting for this one to stop.
        with self._lock:
            self._apply_queue()

    def _apply_queue(self) -> None:
        self.error, self.is_error_rendered = None, False
        while self.pending_changes:
            try:
                self.apply_change(self.pending_changes[0])
            except ForecastError as error:
                # A traceback would keep a refused file's cells in memory.
                self.error = ForecastError(error.problem, error.hint, code=error.code)
            except Exception:
                self.pending_changes.clear()
                raise
            # Removed last, because Streamlit may interrupt a run to start the next.
            del self.pending_changes[0]

    def apply_change(self, change: Change) -> None:
        document = self.document
        match change:
            case ForecastError():
                raise change
            case UpdateSettings(values) if self.workspace:
                self._replace_settings(self.workspace, self.workspace.get_updated_settings(values))
            case Settings() if self.workspace:
                self._load_settings(self.workspace, change)
            case Workspace():
                self._open_document(None, change)
            case changes.ImportWorkspace(workspace, is_served):
                self._open_document(Document(self.library.owner, workspace, is_held=is_served), workspace)
            case changes.UploadFiles(files):
                edit = FileEdit.from_new_files(document.workspace if document else Workspace(), files)
                self._edit_files(EditFiles(edit, document.id if document else None, self.upload_settings))
            case EditFiles() if change.document_id in (None, document and document.id):
                self._edit_files(change)
            case changes.OpenWorkspace(workspace_id, discards_changes):
                self._open_document(*self.library.load_document(workspace_id, discards_changes))
            case _ if document:
                self._change_document(document, change)

    def start_saving(self) -> None:
        for document in list(self.library.documents.values()):
            document.start_saving()

    def _change_document(self, document: Document, change: Change) -> None:
        shown = self.workspace if self.shown_document else None
        match change:
            case changes.UpdateDetails(values):
                self._commit_state(
                    shown.with_details(**values) if shown else replace(document.workspace, **values), False
                )
            case changes.Undo(step_count) if step_count == len(document.undo_steps) > 0:
                self._commit_state(self._load_state(document.get_previous_state()), is_undoable=False)
                document.undo_steps.pop()
                self.question = None
            case changes.AttachPlan() if shown and shown.detached_plans and not shown.has_plan:
                attached = self._load_state(attach_plan(shown, shown.detached_plans[-1]))
                if isinstance(attached, LoadedWorkspace):
                    attached.get_analysis(self.sections)
                self._commit_state(attached)
            case changes.DuplicateWorkspace(document.id, takes_over):
                name = f"{document.workspace.title.removeprefix('Draft: ')[: MAX_NAME_LENGTH - 7]} (copy)"
                details: dict[str, Any] = {"name": name} | ({} if takes_over else {"links": (), "detached_plans": ()})
                if takes_over:
                    del self.library.documents[document.id]
                self._select_document(Document(self.library.owner, replace(document.workspace, **details)))
                self.workspace = shown.with_details(**details) if shown else self.workspace
            case changes.DeleteWorkspace(document.id):
                self.library.delete_document(document)
                self.document = self.workspace = self.question = None

    def _load_state(self, workspace: Workspace) -> Workspace:
        """Return `workspace` with its dataset, unless it has no files. The files on screen are not parsed again."""
        if not workspace.files or isinstance(workspace, LoadedWorkspace):
            return workspace
        if self.workspace and self.workspace.files is workspace.files:
            return replace(self.workspace.with_settings(workspace.settings), **vars(workspace.without_caches()))
        return LoadedWorkspace.from_workspace(workspace)

    def _select_document(self, document: Document | None) -> None:
        self.document, self.question = document, None
        self.library.select_document(document)

    def _commit_state(self, workspace: Workspace, is_undoable: bool = True) -> None:
        """Show `workspace`, and make it the open workspace's latest state."""
        self.workspace = workspace if isinstance(workspace, LoadedWorkspace) else None
        if self.document and not workspace.is_sample:
            self.document.record_change(workspace, is_undoable)
            self.document.is_held = False

    def _open_document(self, document: Document | None, workspace: Workspace) -> None:
        try:
            loaded = self._load_state(workspace)
        except ForecastError as error:
            if not document or error.code == "server_memory":
                raise
            # It still opens, so that the question can be answered, or a file removed, or the workspace deleted.
            self._select_document(document)
            self.workspace = None
            if not isinstance(error, AmbiguousError | FileQuestionError):
                raise
            self._ask_question(
                EditQuestionError(error, FileEdit(workspace.files)), EditFiles(FileEdit(()), document.id)
            )
            return
        self._select_document(document)
        self.workspace = loaded if isinstance(loaded, LoadedWorkspace) else None

    def _edit_files(self, change: EditFiles) -> None:
        document, edit = self.document if change.document_id else None, change.edit
        if document:
            current = self.workspace if self.workspace and self.shown_document else document.workspace
        else:
            current = Workspace(settings=change.settings or Settings())
        self.question = None
        try:
            updated = _require_history(apply_edit(current, edit))
        except EditQuestionError as error:
            self._ask_question(error.with_traceback(None), change)
            return
        except ForecastError as error:
            is_named = error.problem.startswith("'") or len(edit.new_files) != 1
            problem = (
                error.problem if is_named else f"'{edit.new_files[0].source.name}' could not be read. {error.problem}"
            )
            raise ForecastError(problem, error.hint, code="unreadable_file" if edit.new_files else error.code) from None
        if document:
            is_held = document.is_held and change.is_served
            self._commit_state(updated)
            document.is_held = is_held
        elif isinstance(updated, LoadedWorkspace):
            self._select_document(Document(self.library.owner, updated, is_held=change.is_served))
            self.workspace, self.upload_settings = updated, None

    def _ask_question(self, error: EditQuestionError, change: EditFiles) -> None:
        error.__context__ = None
        answers: dict[str, tuple[str, Change]] = {
            key: (label, replace(change, edit=edit)) for key, (label, edit) in error.answers.items()
        }
        files = change.edit.new_files
        if files and change.edit.old_files and error.code != "ambiguous":
            edit = FileEdit(tuple(WorkspaceFile(file.source) for file in files), len(files))
            answers["new workspace"] = ("Open it as a new workspace", EditFiles(edit, None))
        self.question = Question(error, files[0].source.name if len(files) == 1 and error.field else "", answers)

    def _load_settings(self, current: LoadedWorkspace, settings: Settings) -> None:
        self.upload_settings = settings if current.is_sample else None
        try:
            self._replace_settings(current, settings)
        except ForecastError:
            if not current.is_sample:
                raise
            hint = "Upload it, and they will be used."
            raise ForecastError("These settings are for another file.", hint, code="settings_deferred") from None

    def _replace_settings(self, current: LoadedWorkspace, settings: Settings) -> None:
        try:
            updated = current.with_settings(settings)
        except AmbiguousError as error:
            answers: dict[str, tuple[str, Change]] = {
                value: (label, settings.with_changes(**{error.field: value})) for value, label in error.answers.items()
            }
            self.question = Question(error.with_traceback(None), current.file.name if current.file else "", answers)
            return
        try:
            updated.get_analysis(self.sections)
        except ForecastError:
            # A workspace that has no forecast yet may need several changes before it does.
            if _has_forecast(current):
                raise
        if self.question and isinstance(self.question.error, AmbiguousError):
            self.question = None
        if current.files and settings != current.settings:
            self._commit_state(updated)
        else:
            self.workspace = updated


def _require_history(workspace: Workspace) -> Workspace:
    """Raise ForecastError for a file of one period, which no setting can turn into a forecast."""
    dataset = workspace.dataset if isinstance(workspace, LoadedWorkspace) else None
    if dataset and dataset.values.shape[1] < 2 and (dataset.source.row_count < 2 or not dataset.source.is_aggregated):
        raise ForecastError("It has only one period.", "A forecast needs at least two.", code="too_few_periods")
    return workspace


def _has_forecast(workspace: LoadedWorkspace) -> bool:
    with contextlib.suppress(ForecastError):
        workspace.get_analysis(())
        return True
    return False


def get_session() -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = Session()
    session: Session = st.session_state["session"]
    return session


def queue_change(change: Change, origin: str | None = None) -> None:
    """For the callback of the control whose key is `origin`. The change is applied in the run that follows."""
    session = get_session()
    session.pending_changes.append(change)
    session.change_origin = origin


def queue_input(parse_input: Callable[[], Change], origin: str | None = None) -> None:
    """Queue the change that `parse_input` returns, or the error that it raises."""
    try:
        queue_change(parse_input(), origin)
    except ForecastError as error:
        queue_change(error, origin)
