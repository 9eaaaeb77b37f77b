"""The size limits of a file, and the reservation of memory before a read allocates it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from forecast.core.choices import MAX_MEGABYTES
from forecast.core.errors import ForecastError

MEGABYTE = 2**20
MAX_UNPACKED_MEGABYTES = 1500
MAX_CELLS = 100_000_000
MAX_COLUMNS = 25_000
REDUCE_SIZE_HINT = "Remove the sheets, rows or columns that you do not need, or total the rows by month first."
SAVE_AGAIN_HINT = "Open it in a spreadsheet program and save it again as .xlsx or .csv."
# Estimates of the peak memory of a whole read, in bytes, rounded up from measurements.
MEMORY_PER_TEXT_BYTE = 3
MEMORY_PER_CELL = 24
MEMORY_PER_ROW = 40
MEMORY_PER_COLUMN = 25_000
# A cell that becomes a Python string, with what is parsed from it.
MEMORY_PER_STRING = 600
# One period of one series.
MEMORY_PER_VALUE = 48

# Takes the least and the most bytes that a step can use. Returns the bytes granted, or raises ForecastError.
MemoryReserver = Callable[[int, int], int]
_reserver: ContextVar[MemoryReserver | None] = ContextVar("memory_reserver", default=None)


def validate_file_size(byte_count: int) -> None:
    if byte_count > MAX_MEGABYTES * MEGABYTE:
        problem = f"The file is {byte_count / MEGABYTE:,.0f} MB; the limit is {MAX_MEGABYTES} MB."
        raise ForecastError(problem, REDUCE_SIZE_HINT, code="file_too_large")


def validate_unpacked_size(byte_count: int) -> None:
    if byte_count > MAX_UNPACKED_MEGABYTES * MEGABYTE:
        problem = (
            f"The workbook unpacks to {byte_count / MEGABYTE:,.0f} MB; the limit is {MAX_UNPACKED_MEGABYTES:,} MB."
        )
        raise ForecastError(problem, "Save the sheet that you need as CSV.", code="file_too_large")


def validate_shape(row_count: int, column_count: int) -> None:
    if column_count > MAX_COLUMNS or row_count * column_count > MAX_CELLS:
        limits = f"the limits are {MAX_CELLS:,} cells and {MAX_COLUMNS:,} columns"
        problem = f"The table spans {row_count:,} rows by {column_count:,} columns; {limits}."
        raise ForecastError(problem, REDUCE_SIZE_HINT, code="too_many_cells")


@contextmanager
def use_memory_reserver(reserver: MemoryReserver) -> Iterator[None]:
    """Send this thread's calls of `reserve_memory` to `reserver`. Without one, every request is granted."""
    token = _reserver.set(reserver)
    try:
        yield
    finally:
        _reserver.reset(token)


def reserve_memory(min_bytes: int, max_bytes: int = 0) -> int:
    """Call before allocating at least `min_bytes`. Returns the bytes granted, which are at most `max_bytes` if given.

    Raises ForecastError if a server cannot spare `min_bytes`.
    """
    reserver, max_bytes = _reserver.get(), max(min_bytes, max_bytes)
    return reserver(min_bytes, max_bytes) if reserver else max_bytes


def reserve_table(byte_count: int, shapes: Sequence[tuple[int, int]]) -> None:
    """Validate the (rows, columns) of each sheet, and reserve the memory to interpret their `byte_count` of text."""
    estimate = MEMORY_PER_TEXT_BYTE * byte_count
    for row_count, column_count in shapes:
        validate_shape(row_count, column_count)
        estimate += row_count * (MEMORY_PER_ROW + MEMORY_PER_CELL * column_count) + MEMORY_PER_COLUMN * column_count
    reserve_memory(estimate)


def make_memory_error() -> ForecastError:
    hint = f"{REDUCE_SIZE_HINT} If others are using the server, try again in a few minutes."
    return ForecastError("The server does not have enough free memory for this file.", hint, code="server_memory")
