"""A path to bytes, and bytes to sheets."""

from pathlib import Path
from typing import Any

from forecast.core.errors import ForecastError
from forecast.ingest.loaders.delimited import load_delimited
from forecast.ingest.loaders.limits import reserve_memory, validate_file_size
from forecast.ingest.loaders.sheets import Sheet
from forecast.ingest.loaders.workbook import WORKBOOK_SIGNATURES, load_workbook


def read_bytes(path: Path) -> bytes:
    """Return the content of the file at `path`, if it is within the size limit."""
    try:
        validate_file_size(byte_count := path.stat().st_size)
        reserve_memory(byte_count)
        return path.read_bytes()
    except OSError as error:
        problem = f"Cannot open '{path}': {error.strerror}."
        raise ForecastError(problem, "Check the file name and the directory.", code="file_not_opened") from None


def buffer_stream(source: Any) -> Any:
    """Return the bytes of an open text or binary file, and any other `source` unchanged."""
    if not callable(getattr(source, "read", None)):
        return source
    content = source.read()
    return content.encode() if isinstance(content, str) else bytes(content)


def load_sheets(data: bytes, encoding: str | None = None) -> list[Sheet]:
    """Return the visible sheets in `data`. The content determines the format; a text file is one unnamed sheet.

    `encoding` overrides a text file's detected encoding.
    """
    validate_file_size(len(data))
    return load_workbook(data) if data.startswith(WORKBOOK_SIGNATURES) else [load_delimited(data, encoding)]
