"""The content of workspaces' files. It is stored once for each owner, under its digest."""

import sqlalchemy as sa

from forecast.ingest.loaders.limits import MEGABYTE, reserve_memory
from forecast.storage.database import delete_unused_files, file_chunks, workspace_files
from forecast.workspace import SourceFile

CHUNK_BYTES = 4 * MEGABYTE


def update_references(
    connection: sa.Connection, owner_hash: str, workspace_id: str, sources: dict[str, SourceFile]
) -> list[SourceFile]:
    """Make the workspace refer to exactly `sources`, by digest. Returns those whose content is not stored yet."""
    in_workspace = workspace_files.c.workspace_id == workspace_id
    old_digests = set(connection.scalars(sa.select(workspace_files.c.digest).where(in_workspace)))
    if removed_digests := old_digests - sources.keys():
        connection.execute(workspace_files.delete().where(in_workspace, workspace_files.c.digest.in_(removed_digests)))
        delete_unused_files(connection, owner_hash)
    if not (new_digests := sources.keys() - old_digests):
        return []
    rows = [{"workspace_id": workspace_id, "digest": digest} for digest in new_digests]
    connection.execute(workspace_files.insert(), rows)
    return [sources[digest] for digest in new_digests - _list_digests(connection, owner_hash)]


def write_content(connection: sa.Connection, owner_hash: str, source: SourceFile) -> None:
    for number, content in enumerate(source.read_chunks(CHUNK_BYTES)):
        row = {"owner_hash": owner_hash, "digest": source.digest, "number": number, "size": len(content)}
        connection.execute(file_chunks.insert(), row | {"content": content})


def read_content(connection: sa.Connection, owner_hash: str, digest: str) -> bytes | None:
    """Return None if a concurrent transaction has removed the file."""
    is_chunk = sa.and_(file_chunks.c.owner_hash == owner_hash, file_chunks.c.digest == digest)
    size = connection.scalar(sa.select(sa.func.sum(file_chunks.c.size)).where(is_chunk))
    reserve_memory(2 * (size or 0))
    query = sa.select(file_chunks.c.content).where(is_chunk).order_by(file_chunks.c.number)
    content = b"".join(connection.scalars(query))
    return content if len(content) == size else None


def transfer_content(connection: sa.Connection, source_hash: str, target_hash: str) -> None:
    """Give the files of the owner `source_hash` to the owner `target_hash`."""
    is_source = file_chunks.c.owner_hash == source_hash
    duplicates = _list_digests(connection, source_hash) & _list_digests(connection, target_hash)
    connection.execute(file_chunks.delete().where(is_source, file_chunks.c.digest.in_(duplicates)))
    connection.execute(file_chunks.update().where(is_source).values(owner_hash=target_hash))


def _list_digests(connection: sa.Connection, owner_hash: str) -> set[str]:
    return set(connection.scalars(sa.select(file_chunks.c.digest).where(file_chunks.c.owner_hash == owner_hash)))
