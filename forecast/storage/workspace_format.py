"""A workspace as a JSON document, and as one ZIP file of that document and its files. Both are untrusted."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from forecast.core.errors import ForecastError
from forecast.core.files import FileOptions
from forecast.core.settings import Settings
from forecast.ingest.loaders.limits import MEGABYTE, reserve_memory, validate_file_size
from forecast.schemas import workspace_v1
from forecast.workspace import DetachedPlan, SourceFile, Workspace, WorkspaceFile, WorkspaceLink

SUFFIX = ".forecast"
DOCUMENT_NAME = "workspace.json"
MAX_DOCUMENT_MEGABYTES = 20
MEMORY_PER_JSON_BYTE = 30
# The offset of the first member's name in a ZIP file, and the signature of an entry in its directory.
FIRST_NAME_OFFSET, ENTRY_SIGNATURE = 30, b"PK\x01\x02"
MAX_ENTRY_SIGNATURES = 100_000
COMPRESSION_LEVEL = 1
# Takes a file's name and content. A server passes one that keeps the content on disk.
SourceFactory = Callable[[str, bytes], SourceFile]


def _dump_settings(settings: Settings) -> Any:
    return json.loads(settings.to_json())


def _load_settings(stored: Any) -> Settings:
    return Settings.from_json(json.dumps(stored))


def _dump_plan(plan: Workspace | DetachedPlan) -> dict[str, Any]:
    return {
        "settings": _dump_settings(plan.settings),
        "history": [_dump_settings(Settings(recorded=recorded)) for recorded in plan.history],
        "links": [
            {"key": link.key, "title": link.title, "selection": _dump_settings(link.selection)} for link in plan.links
        ],
    }


def _load_plan(stored: workspace_v1.Plan) -> dict[str, Any]:
    return {
        "settings": _load_settings(stored.settings),
        "history": tuple(filter(None, (_load_settings(item).recorded for item in stored.history))),
        "links": tuple(WorkspaceLink(link.key, link.title, _load_settings(link.selection)) for link in stored.links),
    }


def serialize_document(workspace: Workspace) -> bytes:
    """Return everything in `workspace` except the content of its files."""
    files = [
        {name: value for name, value in vars(file.options).items() if name != "reading"}
        | {"name": file.source.name, "digest": file.source.digest, "served_key": file.served_key}
        | {"settings": _dump_settings(Settings(file.options.reading))}
        for file in workspace.files
    ]
    detached_plans = [
        _dump_plan(plan) | {"file_name": plan.file_name, "actuals": plan.actuals} for plan in workspace.detached_plans
    ]
    document = workspace_v1.Document(
        version=1,
        name=workspace.name,
        files=files,  # type: ignore[arg-type]
        detached_plans=detached_plans,  # type: ignore[arg-type]
        has_unread_update=workspace.has_unread_update,
        **_dump_plan(workspace),
    )
    content = document.model_dump_json().encode()
    _validate_document_size(len(content))
    return content


def deserialize_document(content: bytes, load_source: Callable[[str, str], SourceFile]) -> Workspace:
    """Parse a document of any released format. `load_source` takes a file's name and digest."""
    reserve_memory(MEMORY_PER_JSON_BYTE * len(content))
    try:
        stored = json.loads(content)
        if (version := stored["version"]) > workspace_v1.VERSION:
            problem = f"The workspace has format version {version}; this release reads up to {workspace_v1.VERSION}."
            raise ForecastError(problem, hint="Upgrade to open it.", code="newer_format")
        document = workspace_v1.Document.model_validate(stored)
    except ValidationError as error:
        detail = error.errors()[0]
        raise _build_error(f"'{'.'.join(map(str, detail['loc']))[:80]}' is invalid: {detail['msg']}.") from None
    except ForecastError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _build_error(f"{DOCUMENT_NAME} is not a JSON object with a version.") from None

    def load_file(file: workspace_v1.File) -> WorkspaceFile:
        reading = _load_settings(file.settings).reading
        options = FileOptions(reading, file.combine, tuple(file.renames), file.year, file.follows_closure)
        return WorkspaceFile(load_source(file.name, file.digest), options, file.served_key)

    return Workspace(
        tuple(map(load_file, document.files)),
        name=document.name,
        detached_plans=tuple(
            DetachedPlan(plan.file_name, plan.actuals, **_load_plan(plan)) for plan in document.detached_plans
        ),
        has_unread_update=document.has_unread_update,
        **_load_plan(document),
    )


def _build_error(reason: str) -> ForecastError:
    hint = "Download the workspace again."
    return ForecastError(f"This is not a complete workspace file: {reason}", hint, code="invalid_workspace_file")


def _validate_document_size(byte_count: int) -> None:
    if byte_count > MAX_DOCUMENT_MEGABYTES * MEGABYTE:
        problem = f"The workspace's plan is {byte_count / MEGABYTE:,.0f} MB; the limit is {MAX_DOCUMENT_MEGABYTES} MB."
        raise ForecastError(problem, hint="Remove budgets or logos that you do not need.", code="file_too_large")


def remove_private_state(workspace: Workspace) -> Workspace:
    """Return `workspace` without its owner's keys, its ties to a server's files, and its detached plans."""
    files = tuple(replace(file, served_key="") for file in workspace.files)
    return replace(workspace.without_caches(), files=files, links=(), detached_plans=())


def build_archive(workspace: Workspace) -> bytes:
    """Return the workspace file. People pass it on, so it holds nothing with which to publish or revoke a link."""
    stream = io.BytesIO()
    reserve_memory(sum(file.source.size for file in workspace.files))
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION_LEVEL) as archive:
        archive.writestr(DOCUMENT_NAME, serialize_document(remove_private_state(workspace)))
        for digest, source in {file.source.digest: file.source for file in workspace.files}.items():
            archive.writestr(f"files/{digest}", source.data)
    return stream.getvalue()


def is_archive(content: bytes) -> bool:
    return content.startswith(b"PK") and content.startswith(DOCUMENT_NAME.encode(), FIRST_NAME_OFFSET)


def parse_archive(content: bytes, make_source: SourceFactory = SourceFile) -> Workspace:
    """Parse a workspace file. Its files together have the size limit of one upload."""
    validate_file_size(len(content))
    if not is_archive(content) or content.count(ENTRY_SIGNATURE) > MAX_ENTRY_SIGNATURES:
        raise _build_error(f"it does not start with {DOCUMENT_NAME}.")
    total_size = 0

    def read_member(name: str) -> bytes:
        member = archive.getinfo(name)
        # zipfile unpacks other methods without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _build_error(f"'{name}' is not compressed with Deflate.")
        reserve_memory(2 * member.file_size)
        with archive.open(member) as stream:
            return stream.read(member.file_size)

    def load_source(name: str, digest: str) -> SourceFile:
        nonlocal total_size
        total_size += archive.getinfo(f"files/{digest}").file_size
        validate_file_size(total_size)
        source = make_source(name, read_member(f"files/{digest}"))
        if source.digest != digest:
            raise _build_error(f"the content of '{name}' has changed.")
        return source

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _validate_document_size(archive.getinfo(DOCUMENT_NAME).file_size)
            return remove_private_state(deserialize_document(read_member(DOCUMENT_NAME), load_source))
    except ForecastError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError, OverflowError):
        raise _build_error("a part of it is missing or damaged.") from None
