"""An xlsx, xls or ods workbook to sheets, through a child process whose memory and time are limited."""

import contextlib
import io
import marshal
import subprocess
import sys
import threading
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecast.core.errors import ForecastError
from forecast.ingest.loaders import limits, workbook_xml
from forecast.ingest.loaders.limits import MEGABYTE, SAVE_AGAIN_HINT
from forecast.ingest.loaders.sheets import Sheet, get_column_letters

ZIP_SIGNATURE, ZIP_MEMBER_SIGNATURE = b"PK\x03\x04", b"PK\x01\x02"
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")
# Cells with content take bytes. So a grid, or a use of memory, far beyond the file's size is a stray or repeated cell.
BASE_CELLS, CELLS_PER_FILE_BYTE = 2_000_000, 10
BASE_MEMORY, MEMORY_PER_UNPACKED_BYTE = 200 * MEGABYTE, 16
# With less than this, the worker is not started.
MIN_MEMORY, MIN_MEMORY_PER_UNPACKED_BYTE = 24 * MEGABYTE, 4
MEMORY_PER_ZIP_MEMBER = 1000
TIMEOUT_SECONDS = 300
POLL_INTERVAL_SECONDS = 0.05
_STRAY_CELL_HINT = "Delete any stray cells beyond your table and save it again, or save the sheet as CSV."
# Without site processing the interpreter starts sooner, so it is given this one's import path.
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[3:]; import workbook_worker as w; w.run_worker(*sys.argv[1:3])"


def load_workbook(data: bytes) -> list[Sheet]:
    """Return the visible worksheets of `data`. A number in a currency format gets that currency's symbol."""
    archive = _open_archive(data) if data.startswith(ZIP_SIGNATURE) else None
    encoded_sheets = _parse_workbook(data, archive)
    limits.reserve_table(
        byte_count=sum(len(column) for _, _, columns in encoded_sheets for column in columns),
        shapes=[(row_count, len(columns)) for _, row_count, columns in encoded_sheets],
    )
    # Only after the worker, which refuses a workbook whose repeated cells would make this scan large.
    with _report_damage():
        metadata = workbook_xml.scan_archive(archive) if archive else {}
    _validate_formulas({name: metadata[name] for name, _, _ in encoded_sheets if name in metadata})
    return [_build_sheet(name, columns, metadata.get(name)) for name, _, columns in encoded_sheets]


@contextlib.contextmanager
def _report_damage() -> Iterator[None]:
    try:
        yield
    # zipfile raises RuntimeError for an encrypted member, and the XML parsers LookupError for an unknown encoding.
    except (
        zipfile.BadZipFile,
        zlib.error,
        ExpatError,
        SyntaxError,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        ValueError,
    ):
        raise _make_error("damaged_file", None) from None


def _open_archive(data: bytes) -> zipfile.ZipFile:
    limits.reserve_memory(MEMORY_PER_ZIP_MEMBER * data.count(ZIP_MEMBER_SIGNATURE))
    with _report_damage():
        return zipfile.ZipFile(io.BytesIO(data))


def _parse_workbook(data: bytes, archive: zipfile.ZipFile | None) -> list[tuple[str, int, list[bytes]]]:
    """Return the name, row count and encoded columns of each sheet."""
    # An archive that declares a false size only changes the worker's memory limit.
    unpacked_size = sum(member.file_size for member in archive.infolist()) if archive else len(data)
    limits.validate_unpacked_size(unpacked_size)
    allowance = BASE_MEMORY + MEMORY_PER_UNPACKED_BYTE * unpacked_size
    max_bytes = limits.reserve_memory(MIN_MEMORY + MIN_MEMORY_PER_UNPACKED_BYTE * unpacked_size, allowance)
    max_cells = min(limits.MAX_CELLS, BASE_CELLS + CELLS_PER_FILE_BYTE * len(data))
    code, result = _run_worker(data, max_bytes, max_cells)
    if code == "sheets":
        return list(result)
    if code == "out_of_memory":
        with _report_damage():
            extent = workbook_xml.find_largest_sheet(archive) if archive else None
        if extent and extent[1] * extent[2] > max_cells:
            raise _make_error("sheet_too_large", extent)
        if max_bytes < allowance:
            raise limits.make_memory_error()
    # Given bytes, calamine reports a locked xlsx only as a format that it cannot detect.
    is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
    raise _make_error("password_protected" if is_encrypted else code, result)


def _validate_formulas(sheets: dict[str, workbook_xml.SheetMetadata]) -> None:
    is_computed = any(metadata.has_computed_formula for metadata in sheets.values())
    for name, metadata in sheets.items():
        if address := metadata.uncomputed_address or ("" if is_computed else metadata.placeholder_address):
            problem = f"Sheet '{name}', {address} has a formula with no computed value."
            hint = "Open the workbook in a spreadsheet program, enable editing, and save it."
            raise ForecastError(problem, hint, code="uncomputed_formula")


def _build_sheet(name: str, encoded_columns: list[bytes], metadata: workbook_xml.SheetMetadata | None) -> Sheet:
    columns = [pc.split_pattern(pa.array([column], pa.string()), "\0").flatten() for column in encoded_columns]
    for (index, symbol), rows in metadata.currency_rows.items() if metadata else ():
        if index < len(columns):
            is_formatted = np.isin(np.arange(len(columns[index])), rows)
            is_number = pc.match_substring_regex(columns[index], r"^-?\d[\d.]*(e[-+]\d+)?$")
            prefixed = pc.binary_join_element_wise(symbol, columns[index], "")
            columns[index] = pc.if_else(pc.and_(is_formatted, is_number), prefixed, columns[index])
    return Sheet(name, columns)


def _run_worker(data: bytes, max_bytes: int, max_cells: int) -> tuple[str, Any]:
    """Return the pair that workbook_worker writes, or an error code if it was stopped."""
    arguments = [str(max_bytes), str(max_cells), *map(str, sys.path), str(Path(__file__).parent)]
    command, pipe = [sys.executable, "-I", "-S", "-c", _BOOTSTRAP, *arguments], subprocess.PIPE
    finished, exceeded_limits = threading.Event(), list[str]()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        threading.Thread(target=_watch_worker, args=(process, max_bytes, finished, exceeded_limits)).start()
        try:
            output, log = process.communicate(data)
        finally:
            finished.set()
            process.kill()
    if process.returncode == 0:
        code, result = marshal.loads(output)
        return code, result
    if b"ModuleNotFoundError" in log:
        raise ImportError(log.decode(errors="replace"))
    is_out_of_memory = b"memory allocation" in log or b"MemoryError" in log
    return next(iter(exceeded_limits), "out_of_memory" if is_out_of_memory else "damaged_file"), None


def _watch_worker(
    process: "subprocess.Popen[bytes]", max_bytes: int, finished: threading.Event, exceeded_limits: list[str]
) -> None:
    """Kill `process` at its timeout, or at `max_bytes` where the system does not enforce the worker's own limit."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not finished.wait(POLL_INTERVAL_SECONDS):
        import psutil

        with contextlib.suppress(psutil.Error):
            # In a virtual environment on Windows, the interpreter is a child of a launcher.
            launcher = psutil.Process(process.pid)
            members = [launcher, *launcher.children()] if sys.platform == "win32" else [launcher]
            is_late = time.monotonic() > deadline
            if is_late or sum(member.memory_info().rss for member in members) > max_bytes:
                exceeded_limits.append("read_timeout" if is_late else "out_of_memory")
                for member in members:
                    member.kill()


def _make_error(code: str, detail: Any) -> ForecastError:
    match code:
        case "password_protected":
            return ForecastError("The workbook has a password.", "Save a copy without one.", code=code)
        case "sheet_too_large":
            name, row_count, column_count = detail
            problem = f"Sheet '{name}' reaches as far as {get_column_letters(column_count - 1)}{row_count}."
            return ForecastError(problem, _STRAY_CELL_HINT, code=code)
        case "out_of_memory":
            problem = "A sheet spans far more cells or text than a file of this size holds."
            return ForecastError(problem, _STRAY_CELL_HINT, code="sheet_too_large")
        case "read_timeout":
            problem = f"The workbook was not read within {TIMEOUT_SECONDS} seconds."
            return ForecastError(problem, "Save the sheet that you need as CSV.", code=code)
    return ForecastError("The file is truncated, damaged, or not a spreadsheet.", SAVE_AGAIN_HINT, code="damaged_file")
