"""Saves, lists, opens and deletes workspaces.

Every function takes the owner's credentials, since an id alone opens nothing. Files are stored apart from the
workspace's document, so a change writes only that.
"""

import contextlib
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from forecast.core.errors import ForecastError
from forecast.storage import dataset_cache, file_store, link_keys
from forecast.storage.credentials import Credentials
from forecast.storage.database import (
    dataset_caches,
    delete_unused_files,
    is_unexpired,
    links,
    open_transaction,
    workspaces,
)
from forecast.storage.dataset_cache import CachedDataset
from forecast.storage.links import SECONDS_PER_DAY
from forecast.storage.quotas import SECONDS_PER_HOUR, validate_workspace_quotas
from forecast.storage.workspace_format import SourceFactory, deserialize_document, serialize_document
from forecast.workspace import SourceFile, Workspace, WorkspaceLink

# A change to a document up to this size is saved even in a full store.
MAX_UNMETERED_BYTES = 100_000


@dataclass(frozen=True)
class SavedWorkspace:
    """`expires` is in seconds since 1970, or None for never."""

    id: str
    title: str
    expires: int | None


def list_workspaces(owner: Credentials) -> list[SavedWorkspace]:
    """Return the owner's workspaces, the most recently changed first."""
    query = sa.select(workspaces.c.id, workspaces.c.title, workspaces.c.expires).where(_is_open_to(owner))
    with open_transaction() as connection:
        return [SavedWorkspace(*row) for row in connection.execute(query.order_by(workspaces.c.updated.desc()))]


def open_workspace(
    owner: Credentials, workspace_id: str, draft_days: float, make_source: SourceFactory = SourceFile
) -> tuple[Workspace, int]:
    """Return the workspace and its revision number. If it is a draft that expires, it gets `draft_days` more.

    It is a LoadedWorkspace if its dataset was cached.
    """
    with open_transaction() as connection:
        row = _require_workspace(connection, owner, workspace_id)

        def load_source(name: str, digest: str) -> SourceFile:
            if (content := file_store.read_content(connection, owner.owner_hash, digest)) is None:
                raise _build_conflict_error()
            return make_source(name, content)

        workspace = _decode_document(row.document, owner, load_source)
        query = sa.select(dataset_caches.c.content).where(_is_cache_of(workspace_id, workspace))
        if content := connection.scalar(query):
            workspace = dataset_cache.restore_dataset(workspace, content)
    expires = _compute_expiry(workspace, draft_days)
    if row.expires and abs((expires or 0) - row.expires) > SECONDS_PER_HOUR:
        # A store that cannot be written can still be read.
        with contextlib.suppress(ForecastError), open_transaction(writing=True) as connection:
            is_unchanged = sa.and_(workspaces.c.id == workspace_id, workspaces.c.revision == row.revision)
            connection.execute(workspaces.update().where(is_unchanged).values(expires=expires))
    return workspace, row.revision


def save_workspace(
    owner: Credentials,
    workspace_id: str,
    revision: int,
    workspace: Workspace,
    draft_days: float,
    cached: CachedDataset | None = None,
) -> int:
    """Store `workspace` in one transaction, and return its new revision number.

    Args:
        revision: The number that it was opened or last saved with; 0 for a new one.
        draft_days: The days for which it is kept without a visit, if it can expire; 0 for no limit.
        cached: From `dataset_cache.capture_dataset`.

    Raises:
        ForecastError: With the code "workspace_changed" if it was changed or deleted since `revision`.
    """
    owner_hash, document = owner.owner_hash, _encode_document(workspace, owner)
    sources = {file.source.digest: file.source for file in workspace.files}
    values = {
        "revision": revision + 1,
        "updated": time.time(),
        "expires": _compute_expiry(workspace, draft_days),
        "size": len(document),
        "title": "".join(filter(str.isprintable, workspace.title)),
        "document": document,
    }
    with open_transaction(writing=True) as connection:
        query = sa.select(workspaces.c.owner_hash, workspaces.c.revision, workspaces.c.size)
        old_row = connection.execute(query.where(workspaces.c.id == workspace_id)).first()
        if (old_row[:2] if old_row else (owner_hash, 0)) != (owner_hash, revision):
            raise _build_conflict_error()
        if old_row:
            connection.execute(workspaces.update().where(workspaces.c.id == workspace_id).values(values))
        else:
            connection.execute(workspaces.insert().values(id=workspace_id, owner_hash=owner_hash, **values))
        new_sources = file_store.update_references(connection, owner_hash, workspace_id, sources)
        if new_sources or not old_row or len(document) > max(old_row.size, MAX_UNMETERED_BYTES):
            new_bytes = sum(source.size for source in new_sources)
            validate_workspace_quotas(connection, owner_hash, new_bytes, is_new=not old_row)
        for source in new_sources:
            file_store.write_content(connection, owner_hash, source)
        _update_cache(connection, workspace_id, workspace, cached)
    return revision + 1


def delete_workspace(owner: Credentials | None, workspace_id: str, unsaved_links: Iterable[WorkspaceLink] = ()) -> None:
    """Delete the workspace, its links, and the files that no other of the owner's workspaces uses.

    `owner` is None for a visitor whose workspaces are not saved, and who may still have `unsaved_links`.
    """
    all_links = list(unsaved_links)
    with open_transaction(writing=True) as connection:
        if owner and (row := _find_workspace(connection, owner, workspace_id)):
            all_links += _decode_document(row.document, owner).all_links
            connection.execute(workspaces.delete().where(workspaces.c.id == workspace_id))
            delete_unused_files(connection, owner.owner_hash)
        connection.execute(links.delete().where(links.c.token_hash.in_(list(map(link_keys.get_token_hash, all_links)))))


def transfer_workspaces(source: Credentials, target: Credentials) -> None:
    """Give all the workspaces of `source` to `target`, whatever its quotas."""
    if not list_workspaces(source):
        return
    with open_transaction(writing=True) as connection:
        for row in connection.execute(workspaces.select().where(workspaces.c.owner_hash == source.owner_hash)).all():
            document = _encode_document(_decode_document(row.document, source), target)
            values = {"owner_hash": target.owner_hash, "document": document, "size": len(document)}
            connection.execute(workspaces.update().where(workspaces.c.id == row.id).values(values))
        file_store.transfer_content(connection, source.owner_hash, target.owner_hash)


def _encode_document(workspace: Workspace, owner: Credentials) -> bytes:
    return zlib.compress(serialize_document(link_keys.encrypt_keys(workspace, owner)), 1)


def _decode_document(
    document: bytes, owner: Credentials, load_content: Callable[[str, str], SourceFile] | None = None
) -> Workspace:
    """`load_content` takes a file's name and digest. Without it the files have those and no content."""

    def load_source(name: str, digest: str) -> SourceFile:
        source = load_content(name, digest) if load_content else SourceFile(name, b"")
        vars(source)["digest"] = digest
        return source

    return link_keys.decrypt_keys(deserialize_document(zlib.decompress(document), load_source), owner)


def _is_cache_of(workspace_id: str, workspace: Workspace) -> sa.ColumnElement[bool]:
    key = dataset_cache.compute_cache_key(workspace)
    return sa.and_(dataset_caches.c.workspace_id == workspace_id, dataset_caches.c.key == key)


def _update_cache(
    connection: sa.Connection, workspace_id: str, workspace: Workspace, cached: CachedDataset | None
) -> None:
    """Keep a cache that is current. Delete any other, since it may hold the figures of a removed file."""
    query = sa.select(dataset_caches.c.day).where(_is_cache_of(workspace_id, workspace))
    if (day := connection.scalar(query)) and (not cached or cached.day == day):
        return
    connection.execute(dataset_caches.delete().where(dataset_caches.c.workspace_id == workspace_id))
    if cached:
        row = {"key": dataset_cache.compute_cache_key(workspace), "content": dataset_cache.serialize_cache(cached)}
        connection.execute(dataset_caches.insert().values(workspace_id=workspace_id, day=cached.day, **row))


def _compute_expiry(workspace: Workspace, draft_days: float) -> int | None:
    return int(time.time() + draft_days * SECONDS_PER_DAY) if draft_days and workspace.can_expire else None


def _is_open_to(owner: Credentials) -> sa.ColumnElement[bool]:
    return sa.and_(workspaces.c.owner_hash == owner.owner_hash, is_unexpired(workspaces))


def _find_workspace(connection: sa.Connection, owner: Credentials, workspace_id: str) -> Any:
    return connection.execute(workspaces.select().where(workspaces.c.id == workspace_id, _is_open_to(owner))).first()


def _require_workspace(connection: sa.Connection, owner: Credentials, workspace_id: str) -> Any:
    if row := _find_workspace(connection, owner, workspace_id):
        return row
    problem = "This workspace was deleted, or belongs to another browser or account."
    raise ForecastError(problem, hint="To show a forecast to someone, use Share.", code="unknown_workspace")


def _build_conflict_error() -> ForecastError:
    problem = "This workspace was changed or deleted in another tab."
    return ForecastError(problem, hint="Open it again, or keep this version as a copy.", code="workspace_changed")
