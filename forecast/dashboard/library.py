"""A visitor's workspaces: those in the database, and those of this session that could not be saved."""

import logging
from dataclasses import dataclass, field

from forecast.core.errors import ForecastError
from forecast.dashboard import uploads
from forecast.dashboard.document import Document
from forecast.dashboard.owner import Owner
from forecast.workspace import Workspace


@dataclass
class Library:
    owner: Owner = field(default_factory=Owner)
    # By id. One that is saved leaves when another is opened.
    documents: dict[str, Document] = field(default_factory=dict)
    # The saved workspaces' titles by id, as last listed, the most recently changed first.
    saved_titles: dict[str, str] = field(default_factory=dict)
    error: ForecastError | None = None

    @property
    def titles(self) -> dict[str, str]:
        open_titles = {key: document.workspace.title for key, document in reversed(self.documents.items())}
        return open_titles | self.saved_titles | open_titles

    def refresh_titles(self) -> None:
        if not (credentials := self.owner.credentials):
            return
        from forecast.storage import workspaces

        try:
            if self.owner.browser_credentials:
                workspaces.transfer_workspaces(self.owner.browser_credentials, credentials)
            self.saved_titles = {item.id: item.title for item in workspaces.list_workspaces(credentials)}
            self.error = None
        except ForecastError as error:
            logging.getLogger(__name__).warning("Workspaces were not listed: %s", error.problem)
            self.error = ForecastError(error.problem, error.hint, code=error.code)

    def load_document(self, workspace_id: str, discards_changes: bool) -> tuple[Document, Workspace]:
        """Return the saved workspace, with any cached dataset, unless this session has unsaved changes to it."""
        if (document := self.documents.get(workspace_id)) and document.status != "saved" and not discards_changes:
            return document, document.workspace
        from forecast.storage import workspaces

        owner = self.owner
        assert owner.credentials
        workspace, revision = workspaces.open_workspace(
            owner.credentials, workspace_id, owner.draft_days, uploads.store_source
        )
        return Document(owner, workspace, workspace_id, revision), workspace

    def select_document(self, selected: Document | None) -> None:
        """Keep `selected`, and release the others that are saved."""
        for key, document in list(self.documents.items()):
            if document is not selected and document.status == "saved":
                self.saved_titles = {key: ""} | self.saved_titles | {key: document.workspace.title}
                del self.documents[key]
        if selected:
            self.documents[selected.id] = selected

    def delete_document(self, document: Document) -> None:
        """Delete the workspace with its files and links."""
        document.stop_saving()
        try:
            if document.revision or document.workspace.all_links:
                from forecast.storage import workspaces

                workspaces.delete_workspace(self.owner.credentials, document.id, document.workspace.all_links)
        except ForecastError:
            document.resume_saving()
            raise
        self.documents.pop(document.id, None)
        self.saved_titles.pop(document.id, None)
