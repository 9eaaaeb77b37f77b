"""An open workspace: its earlier states, and its saving in the background."""

import logging
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Literal

from forecast.core.errors import ForecastError
from forecast.dashboard.owner import Owner
from forecast.storage.dataset_cache import CachedDataset, capture_dataset
from forecast.workspace import Workspace

MAX_UNDO_STEPS = 20
SaveStatus = Literal["unchanged", "off", "saving", "saved", "failed", "conflict"]


@dataclass
class Document:
    """A workspace that the visitor has open. `workspace` is kept without its parsed files and analyses.

    Attributes:
        revision: The number under which it was opened or last saved; 0 if it has never been saved.
        error: Why the last save failed.
        is_held: Whether saving waits for the visitor's first change, as for the files that the server was started on.
    """

    owner: Owner
    workspace: Workspace
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    revision: int = 0
    error: ForecastError | None = None
    is_held: bool = False
    undo_steps: deque[Workspace] = field(default_factory=lambda: deque(maxlen=MAX_UNDO_STEPS))
    _saved: Workspace | None = None
    _cached: CachedDataset | None = None
    _is_closed: bool = False
    _thread: threading.Thread | None = None
    _save_start_time: float = 0.0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.record_change(self.workspace, is_undoable=False)
        self._saved = self.workspace if self.revision else None

    @property
    def status(self) -> SaveStatus:
        if self._saved is self.workspace:
            return "saved"
        if self.is_held:
            return "unchanged"
        if not self.owner.credentials:
            return "off"
        if self.error:
            return "conflict" if self.error.code == "workspace_changed" else "failed"
        return "saving"

    def record_change(self, workspace: Workspace, is_undoable: bool = True) -> None:
        if is_undoable:
            self.undo_steps.append(self.workspace)
        with self._lock:
            self.workspace, self._cached = workspace.without_caches(), capture_dataset(workspace)

    def get_previous_state(self) -> Workspace:
        """Return the workspace before the last change. A link that was created since still exists, so it stays."""
        previous, current = self.undo_steps[-1], self.workspace
        keys, current_keys = ({link.key for link in item.all_links} for item in (previous, current))
        new_links = tuple(link for link in current.all_links if link.key not in keys)
        links = tuple(link for link in previous.links if link.key in current_keys)
        return replace(previous, name=current.name, links=(*links, *new_links))

    def start_saving(self) -> None:
        """Save the latest state in a thread, so that a slow or unreachable database delays no control."""
        with self._lock:
            if self.status in ("saving", "failed") and not self._thread and not self._is_closed:
                # Not a daemon, so that a server that is asked to stop finishes the save.
                self._thread = threading.Thread(target=self._save_changes, name="workspace save", daemon=False)
                self._save_start_time = time.monotonic()
                self._thread.start()

    def wait_until_saved(self, timeout_seconds: float | None = None) -> None:
        """`timeout_seconds` counts from the start of the save, so that a slow one is not waited for repeatedly."""
        if thread := self._thread:
            thread.join(timeout_seconds and max(self._save_start_time + timeout_seconds - time.monotonic(), 0))

    def stop_saving(self) -> None:
        self._is_closed = True
        self.wait_until_saved()

    def resume_saving(self) -> None:
        self._is_closed = False

    def _save_changes(self) -> None:
        assert self.owner.credentials
        while True:
            with self._lock:
                workspace, cached = self.workspace, self._cached
            try:
                from forecast.storage.workspaces import save_workspace

                self.revision = save_workspace(
                    self.owner.credentials, self.id, self.revision, workspace, self.owner.draft_days, cached
                )
                self._saved, self.error = workspace, None
            except ForecastError as error:
                self.error = ForecastError(error.problem, error.hint, code=error.code)
            except Exception:
                logging.getLogger(__name__).exception("A workspace was not saved")
                self.error = ForecastError("The server failed to save it.", "Its log says why.", code="save_failed")
            with self._lock:
                if self.error or self._is_closed or workspace is self.workspace:
                    self._thread = None
                    return
