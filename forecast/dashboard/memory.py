"""The memory budget that all visitors share.

Use is measured, not accounted: it is the process's resident memory, plus what reads and uploads in progress have
reserved. So it includes whatever Streamlit holds.
"""

import contextlib
import ctypes
import functools
import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

import psutil
import pyarrow as pa

from forecast.core.config import load_config
from forecast.ingest.loaders.limits import MEGABYTE, make_memory_error, use_memory_reserver

# Large requests leave room for small ones, and both leave room for forecasts, charts and reports.
LARGE_REQUEST_SHARE = 0.75
SMALL_REQUEST_SHARE = 0.9
SMALL_REQUEST_BYTES = 32 * MEGABYTE
# A request this small is granted without a measurement.
NEGLIGIBLE_BYTES = MEGABYTE
# Outside a container, other programs need memory too.
PHYSICAL_MEMORY_SHARE = 0.5
WAIT_TIMEOUT_SECONDS = 90
POLL_INTERVAL_SECONDS = 0.1
# From glibc's malloc.h.
M_ARENA_MAX = -8
MAX_ARENA_COUNT = 2


def read_container_limit(root: Path = Path("/")) -> int | None:
    """Return the lowest memory limit of this process's control group and its ancestors, in version 1 or 2."""
    limits = []
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            relative_path = PurePosixPath(group.lstrip("/"))
            for directory in (relative_path, *relative_path.parents):
                with contextlib.suppress(OSError, ValueError):
                    limits.append(int((root / "sys/fs/cgroup" / controllers / directory / name).read_text()))
    return min(limits, default=None)


@functools.cache
def _get_system_limit() -> int:
    physical, container = int(psutil.virtual_memory().total), read_container_limit()
    return container if container and container < physical else int(physical * PHYSICAL_MEMORY_SHARE)


def get_memory_limit() -> int:
    """Return the bytes that the server may use in all."""
    return int(load_config().memory_megabytes * MEGABYTE) or _get_system_limit()


def measure_resident_memory() -> int:
    return int(psutil.Process().memory_info().rss)


def _call_glibc(name: str, *arguments: int) -> None:
    """Call the C function `name`, if this is Linux and its C library has it."""
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def configure_allocators() -> None:
    """On Linux, share freed memory between threads. pyarrow and glibc otherwise keep a pool for each thread."""
    if sys.platform == "linux":
        pa.set_memory_pool(pa.system_memory_pool())
    _call_glibc("mallopt", M_ARENA_MAX, MAX_ARENA_COUNT)


def return_free_memory() -> None:
    """Return freed memory to the system. The allocators would keep it, and it would count as used."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    _call_glibc("malloc_trim", 0)


class MemoryBudget:
    """Grants memory to owners, each of which is one read or one upload.

    Attributes:
        evict_caches: Drops what can be computed again. It is called before a request waits or is refused.
    """

    def __init__(self) -> None:
        self.evict_caches: Callable[[], object] = lambda: None
        self._reservations: dict[object, int] = {}
        self._lock = threading.Lock()

    def try_reserve(self, owner: object, min_bytes: int, max_bytes: int) -> int | None:
        """Return the bytes granted, or None if `owner` should wait. Raises ForecastError if waiting cannot help."""
        if max_bytes <= NEGLIGIBLE_BYTES:
            return max_bytes
        share = SMALL_REQUEST_SHARE if min_bytes <= SMALL_REQUEST_BYTES else LARGE_REQUEST_SHARE
        ceiling = int(get_memory_limit() * share)
        if min_bytes > ceiling:
            raise make_memory_error()
        with self._lock:
            # An owner that waits holds nothing, so two cannot wait for each other.
            previous_bytes = self._reservations.pop(owner, 0)
            reserved_bytes = sum(self._reservations.values())
            free_bytes = ceiling - measure_resident_memory() - reserved_bytes
            if free_bytes < min_bytes and (self.evict_caches() or not reserved_bytes):
                return_free_memory()
                free_bytes = ceiling - measure_resident_memory() - reserved_bytes
            if (
                free_bytes < max_bytes
                and reserved_bytes
                and (free_bytes < min_bytes or min_bytes > SMALL_REQUEST_BYTES)
            ):
                return None
            if free_bytes < min_bytes:
                raise make_memory_error()
            granted_bytes = min(max_bytes, free_bytes)
            self._reservations[owner] = max(granted_bytes, previous_bytes)
            return granted_bytes

    def reserve_bytes(self, owner: object, min_bytes: int, max_bytes: int) -> int:
        """Return the bytes granted, after waiting for other owners if necessary. Raises ForecastError."""
        deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
        while (granted_bytes := self.try_reserve(owner, min_bytes, max_bytes)) is None:
            if time.monotonic() > deadline:
                raise make_memory_error()
            time.sleep(POLL_INTERVAL_SECONDS)
        return granted_bytes

    def release_bytes(self, owner: object) -> None:
        with self._lock:
            self._reservations.pop(owner, None)

    @contextlib.contextmanager
    def limit_reads(self) -> Iterator[None]:
        """Charge this thread's reads to the budget until the block ends."""
        owner = object()
        try:
            with use_memory_reserver(functools.partial(self.reserve_bytes, owner)):
                yield
        finally:
            self.release_bytes(owner)


BUDGET = MemoryBudget()
