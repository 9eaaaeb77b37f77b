"""Uploads: admitted against the memory budget as they arrive, and moved out of memory once they have."""

import asyncio
import re
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from typing import IO

import streamlit as st
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from forecast.core.errors import ForecastError
from forecast.core.settings import Settings
from forecast.dashboard import memory
from forecast.ingest.loaders.limits import MEGABYTE, make_memory_error, reserve_memory
from forecast.storage.workspace_format import MEMORY_PER_JSON_BYTE
from forecast.workspace import SourceFile

UPLOAD_PATH = "/_stcore/upload_file/"
# The media type of the empty file that replaces a refused upload. An HTTP error would show only its status code.
REFUSED_MEDIA_TYPE = "application/x-refused-upload"
# A larger file is kept on disk between reads.
MAX_RESIDENT_BYTES = MEGABYTE
MAX_NAME_LENGTH = 255


class UploadLimiter:
    """ASGI middleware that reserves an upload's size before Streamlit, which holds it in memory, receives it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "PUT" or UPLOAD_PATH not in scope["path"]:
            await self.app(scope, receive, send)
            return
        owner, declared_size = object(), Headers(scope=scope).get("content-length", "")
        max_size = st.get_option("server.maxUploadSize") * MEGABYTE
        try:
            if declared_size.isdecimal() and int(declared_size) > max_size:
                pass  # Streamlit refuses it without reading it.
            elif granted_bytes := await _reserve_upload(owner, declared_size, max_size):
                receive = _limit_body(receive, granted_bytes)
            else:
                scope, receive = await _replace_with_refusal(scope, receive, max_size)
            await self.app(scope, receive, send)
        finally:
            memory.BUDGET.release_bytes(owner)


async def _reserve_upload(owner: object, declared_size: str, max_size: int) -> int:
    """Return the bytes granted, or 0. A body of undeclared size gets what is free."""
    min_bytes, max_bytes = (int(declared_size),) * 2 if declared_size.isdecimal() else (MEGABYTE, max_size)
    deadline = time.monotonic() + memory.WAIT_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            granted_bytes = await asyncio.to_thread(memory.BUDGET.try_reserve, owner, min_bytes, max_bytes)
        except ForecastError:
            break
        if granted_bytes is not None:
            return granted_bytes
        await asyncio.sleep(memory.POLL_INTERVAL_SECONDS)
    return 0


def _limit_body(receive: Receive, max_bytes: int) -> Receive:
    async def receive_within_limit() -> Message:
        nonlocal max_bytes
        message = await receive()
        max_bytes -= len(message.get("body", b""))
        if max_bytes < 0:
            raise HTTPException(413, "File too large")
        return message

    return receive_within_limit


async def _replace_with_refusal(scope: Scope, receive: Receive, max_size: int) -> tuple[Scope, Receive]:
    """Discard the request's body, and return a request that uploads an empty file of the same name."""
    receive, head, has_more = _limit_body(receive, max_size), b"", True
    while has_more:
        message = await receive()
        head, has_more = head or message.get("body", b""), message.get("more_body", False)
    match = re.search(rb'filename="[^"\r\n]{1,500}"', head)
    disposition = b'Content-Disposition: form-data; name="file"; ' + (match[0] if match else b'filename="upload.csv"')
    lines = [b"--refused", disposition, b"Content-Type: " + REFUSED_MEDIA_TYPE.encode(), b"", b"", b"--refused--", b""]
    headers = [(name, value) for name, value in scope["headers"] if not name.startswith(b"content-")]
    headers.append((b"content-type", b"multipart/form-data; boundary=refused"))

    async def receive_refusal() -> Message:
        return {"type": "http.request", "body": b"\r\n".join(lines), "more_body": False}

    return {**scope, "headers": headers}, receive_refusal


class SpooledSourceFile(SourceFile):
    """A source whose content is in an unnamed temporary file, which disappears with this object or the process."""

    _file: IO[bytes]
    _lock: threading.Lock

    def __init__(self, name: str, data: bytes) -> None:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.write(data)
        file.flush()
        # A renamed copy shares the lock, so the file stays open for as long as either exists.
        lock = threading.Lock()
        weakref.finalize(lock, file.close)
        vars(self).update(name=name, size=len(data), _file=file, _lock=lock)

    @property
    def data(self) -> bytes:
        reserve_memory(self.size)
        return self._read_range(0, self.size)

    def read_chunks(self, chunk_size: int) -> Iterator[bytes]:
        return (self._read_range(start, chunk_size) for start in range(0, self.size, chunk_size))

    def _read_range(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


def store_source(name: str, data: bytes) -> SourceFile:
    name = name[-MAX_NAME_LENGTH:]
    try:
        return SpooledSourceFile(name, data) if len(data) > MAX_RESIDENT_BYTES else SourceFile(name, data)
    except OSError as error:
        problem = f"The server could not store '{name}': {error.strerror}."
        raise ForecastError(problem, "Try again later, or with a smaller file.", code="server_disk") from None


def read_upload(upload: UploadedFile, max_megabytes: float) -> bytes:
    """Return the content of `upload`. Raises ForecastError if the server refused it, or if it is too large."""
    if upload.type == REFUSED_MEDIA_TYPE:
        error = make_memory_error()
        raise ForecastError(f"'{upload.name}' was not uploaded. {error.problem}", error.hint, code=error.code)
    if upload.size > max_megabytes * MEGABYTE:
        problem = f"'{upload.name}' is {upload.size / MEGABYTE:,.1f} MB; the limit is {max_megabytes} MB."
        raise ForecastError(problem, "Choose another file.", code="file_too_large")
    return upload.getvalue()


def parse_settings(upload: UploadedFile, max_megabytes: float) -> Settings:
    data = read_upload(upload, max_megabytes)
    with memory.BUDGET.limit_reads():
        reserve_memory(MEMORY_PER_JSON_BYTE * len(data))
        return Settings.from_json(data)


def discard_uploads() -> None:
    """Drop Streamlit's copies of this visitor's uploads, which it would keep until the session ends."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)
