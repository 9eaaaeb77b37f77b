"""The result of reading a large workspace's files, kept beside it so that reopening does not parse them.

It is not a stored format. It is used only by the code that wrote it, for the same files, options and reading.
"""

import functools
import hashlib
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from forecast.core.dataset import Dataset
from forecast.core.timeline import get_today
from forecast.ingest.combining.summary import FileSummary
from forecast.workspace import LoadedWorkspace, Workspace

# Smaller files are parsed in less time than a page takes to draw.
MIN_FILE_BYTES = 1_000_000
# A larger dataset would be slower to decode than its files are to parse.
MAX_VALUE_COUNT = 200_000


@dataclass(frozen=True)
class CachedDataset:
    """`day` is the day on which it was read, in days since 1970."""

    day: int
    dataset: Dataset
    summaries: tuple[FileSummary, ...]


@functools.cache
def _get_adapter() -> TypeAdapter[CachedDataset]:
    return TypeAdapter(CachedDataset)


@functools.cache
def _hash_reader_code() -> str:
    digest, package = hashlib.sha256(), Path(__file__).parents[1]
    for pattern in ("core/*.py", "ingest/**/*.py", "ingest/**/*.toml", "workspace*.py", "storage/dataset_cache.py"):
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def compute_cache_key(workspace: Workspace) -> str:
    files = [(file.source.name, file.source.digest, file.options) for file in workspace.files]
    return hashlib.sha256(ascii((_hash_reader_code(), files, workspace.settings.reading)).encode()).hexdigest()


def capture_dataset(workspace: Workspace) -> CachedDataset | None:
    """Return what to cache for `workspace`, or None if caching would not help."""
    if not isinstance(workspace, LoadedWorkspace) or sum(file.source.size for file in workspace.files) < MIN_FILE_BYTES:
        return None
    dataset = workspace.dataset
    arrays = [dataset.values, *dataset.plans.values(), *(dataset.split.values.values() if dataset.split else ())]
    step_count = sum(detail.length * (1 + len(detail.drivers)) for detail in dataset.details.values())
    step_count += sum(2 * len(series.quotes.closes) for series in dataset.series if series.quotes)
    is_small = sum(array.size for array in arrays) + step_count <= MAX_VALUE_COUNT
    return CachedDataset(workspace.read_day, dataset, workspace.summaries) if is_small else None


def serialize_cache(cached: CachedDataset) -> bytes:
    return zlib.compress(json.dumps(_get_adapter().dump_python(cached)).encode(), 1)


def restore_dataset(workspace: Workspace, content: bytes) -> Workspace:
    """Return `workspace` with the dataset in `content`, unless the days since could have changed how it is read."""
    cached = _get_adapter().validate_python(json.loads(zlib.decompress(content)))
    has_elapsed = all(summary.stop_day < cached.day for summary in cached.summaries if summary.role != "budget")
    if cached.day != get_today() and not has_elapsed:
        return workspace
    return LoadedWorkspace(**vars(workspace), dataset=cached.dataset, summaries=cached.summaries, read_day=cached.day)
