"""A workspace's files: their content and options, and how they are parsed together."""

import copy
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from forecast.core.choices import MAX_MEGABYTES
from forecast.core.errors import ForecastError
from forecast.core.files import FileOptions, InputFile
from forecast.core.settings import Reading
from forecast.ingest.combining.files import parse_files
from forecast.ingest.combining.summary import FileSummary, summarize_file
from forecast.ingest.combining.tables import FileTable
from forecast.ingest.loaders.limits import MEGABYTE
from forecast.ingest.pipeline import ParsedFile, get_parse_options, parse_file

HASH_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class SourceFile:
    name: str
    data: bytes
    # Set only for a sample.
    credit: str = ""

    @cached_property
    def size(self) -> int:
        return len(self.data)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of `data`."""
        digest = hashlib.sha256()
        for chunk in self.read_chunks(HASH_CHUNK_BYTES):
            digest.update(chunk)
        return digest.hexdigest()

    def read_chunks(self, chunk_size: int) -> Iterator[bytes]:
        return (self.data[start : start + chunk_size] for start in range(0, self.size, chunk_size))

    def with_name(self, name: str) -> "SourceFile":
        if name == self.name:
            return self
        renamed = copy.copy(self)
        vars(renamed)["name"] = name
        return renamed


@dataclass(frozen=True)
class WorkspaceFile:
    """`served_key` identifies the served file that `source` follows. It is empty for an upload."""

    source: SourceFile
    options: FileOptions = field(default_factory=FileOptions)
    served_key: str = ""


def parse_workspace_files(
    files: Sequence[WorkspaceFile], reading: Reading, first_new_index: int | None = None, unordered_count: int = 0
) -> tuple[ParsedFile, tuple[FileSummary, ...]]:
    """Parse and combine `files`. The last two parameters are those of `parse_files`."""
    if len(files) == 1 and files[0].options == FileOptions():
        parsed = parse_file(files[0].source.data, get_parse_options(reading))
        return parsed, (summarize_file(FileTable("", parsed.records), "main", follows_gap=False),)
    _validate_total_size(files)
    inputs = [InputFile(partial(getattr, file.source, "data"), file.options, file.source.name) for file in files]
    combined = parse_files(inputs, reading, first_new_index, unordered_count)
    return combined, combined.summaries


def _validate_total_size(files: Sequence[WorkspaceFile]) -> None:
    """A workspace downloads as one file, which must be small enough to upload."""
    if (megabytes := sum(file.source.size for file in files) / MEGABYTE) > MAX_MEGABYTES:
        problem = f"The workspace's files come to {megabytes:,.0f} MB; the limit is {MAX_MEGABYTES} MB."
        raise ForecastError(problem, "Remove a file that a later one replaces.", code="file_too_large")
