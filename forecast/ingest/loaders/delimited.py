"""Delimited text to a sheet."""

import contextlib
import csv
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from forecast.core.errors import ForecastError
from forecast.ingest.loaders.decoding import detect_encoding, transcode_to_utf8, validate_text
from forecast.ingest.loaders.dialect import detect_delimiter, split_rows
from forecast.ingest.loaders.limits import MEMORY_PER_STRING, reserve_memory, reserve_table
from forecast.ingest.loaders.sheets import Sheet, TextArray
from forecast.ingest.loaders.typed_list import split_typed_list

SAMPLE_BYTES = 400_000
SAMPLE_LINES = 300
_CACHE_BYTES = 2**18
_BLOCK_BYTES = 2**22
_LINES_PER_RESERVATION = 10_000
_MEMORY_PER_IRREGULAR_CELL = 100


def load_delimited(data: bytes, encoding: str | None = None) -> Sheet:
    """Return the cells of `data`. The delimiter is detected, and so is `encoding` if it is None."""
    encoding = encoding or detect_encoding(data)
    body = transcode_to_utf8(data, encoding)
    lines = _sample_lines(body)
    reported_encoding = "" if encoding == "ascii" else encoding
    is_complete = len(lines) < SAMPLE_LINES and len(body) <= SAMPLE_BYTES
    if is_complete and (rows := split_typed_list(lines)):
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        # As in a comma-separated file, a comma in an amount then groups digits unless another cell shows otherwise.
        return Sheet("", columns, "," if b"," in body else "\t", encoding=reported_encoding)
    try:
        delimiter = detect_delimiter(lines)
        widths = [len(row) for row in split_rows(lines, delimiter)] or [1]
        reserve_table(len(body), [(_count_lines(body), max(widths))])
        parser_delimiter = delimiter
        if len(delimiter) > 1 or any(f'{delimiter} "' in line for line in lines):
            body, parser_delimiter = _remove_padding(body, delimiter)
        body += b"\n" if len(lines) == 1 else b""
        columns = _parse_columns(body, parser_delimiter, int(np.bincount(widths).argmax()))
    except (csv.Error, pa.ArrowInvalid):
        raise _make_quote_error(None) from None
    if b'"' in body and _ends_inside_quotes(body, columns):
        raise _make_quote_error(len(columns[0]))
    return Sheet("", columns, delimiter[0], encoding=reported_encoding)


def _sample_lines(body: bytes) -> list[str]:
    """Return the first complete lines. Raises ForecastError if they are empty or belong to another format."""
    text = body[:SAMPLE_BYTES].decode("utf-8-sig", errors="ignore")
    validate_text(text)
    lines = re.split(r"\r\n?|\n", text)
    is_truncated = len(body) > SAMPLE_BYTES and len(lines) > 1
    return (lines[:-1] if is_truncated else lines)[:SAMPLE_LINES]


def _count_lines(body: bytes) -> int:
    """Count in chunks that fit the CPU cache, which is five times as fast as `bytes.count`."""
    chunks = np.split(np.frombuffer(body, np.uint8), range(_CACHE_BYTES, len(body), _CACHE_BYTES))
    line_feed_count = sum(int(np.count_nonzero(chunk == ord("\n"))) for chunk in chunks)
    if b"\r" not in body:
        return line_feed_count
    return max(line_feed_count, sum(int(np.count_nonzero(chunk == ord("\r"))) for chunk in chunks))


def _remove_padding(body: bytes, delimiter: str) -> tuple[bytes, str]:
    """Return `body` without the space after each unquoted delimiter, and the one-character delimiter of the result."""
    codes = np.frombuffer(body, np.uint8).copy()
    is_quoted = np.logical_xor.accumulate(codes == ord('"'))
    is_padded = (codes[:-1] == ord(delimiter[0])) & (codes[1:] == ord(" ")) & ~is_quoted[:-1]
    replacement = "\x1f" if len(delimiter) > 1 else delimiter
    codes[:-1][is_padded] = ord(replacement)
    return codes[np.append(True, ~is_padded)].tobytes(), replacement


def _ends_inside_quotes(body: bytes, columns: list[TextArray]) -> bool:
    """Whether the last cell spans several lines and runs to the end of `body`, with no closing quote."""
    last_cell = next((column[-1].as_py() for column in reversed(columns) if column[-1].is_valid), "")
    return "\n" in last_cell and not body[-100:].rstrip().endswith(b'"')


def _make_quote_error(line_number: int | None) -> ForecastError:
    location = f" on line {line_number}" if line_number else ""
    problem = f'A quotation mark (") opens{location} and never closes.'
    return ForecastError(problem, "Remove or close it.", code="unclosed_quote")


def _parse_columns(body: bytes, delimiter: str, width: int) -> list[TextArray]:
    """Parse the lines of `width` cells with pyarrow, then insert the irregular ones, such as titles and notes."""
    with contextlib.suppress(pa.ArrowInvalid):
        return _read_csv(body, delimiter, width, None)
    irregular_lines: dict[int, str] = {}
    errors: list[ForecastError] = []

    def collect_line(line: Any) -> str:
        irregular_lines[line.number] = line.text
        try:
            if len(irregular_lines) % _LINES_PER_RESERVATION == 0:
                reserve_memory(len(irregular_lines) * MEMORY_PER_STRING)
        except ForecastError as error:  # pyarrow discards an exception of its handler
            errors.append(error)
        return "error" if errors else "skip"

    try:
        columns = _read_csv(body, delimiter, width, collect_line)
    except pa.ArrowInvalid:
        if errors:
            raise errors.pop() from None
        raise
    return _insert_lines(columns, irregular_lines, delimiter)


def _read_csv(body: bytes, delimiter: str, width: int, handle_line: Callable[[Any], str] | None) -> list[TextArray]:
    names = [str(index) for index in range(width)]
    columns: list[TextArray] = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        # pyarrow numbers the irregular lines only when it reads on one thread.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=handle_line is None, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in body,
            ignore_empty_lines=False,
            invalid_row_handler=handle_line,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    ).columns
    return columns


def _insert_lines(columns: list[TextArray], lines: dict[int, str], delimiter: str) -> list[TextArray]:
    """Return `columns` with the cells of `lines`, which are keyed by their one-based row number in the result."""
    for number, line in lines.items():
        if "\n" in line.strip() and line.count('"') % 2:
            raise _make_quote_error(number)
    cell_count = sum(line.count(delimiter) + 1 for line in lines.values())
    reserve_memory(_MEMORY_PER_IRREGULAR_CELL * cell_count + sum(map(len, lines.values())))
    rows = list(csv.reader(lines.values(), delimiter=delimiter))
    regular_count, width = len(columns[0]), max(len(columns), *map(len, rows))
    reserve_table(sum(column.nbytes for column in columns), [(regular_count + len(rows), width)])
    indexes = np.arange(len(rows))
    order = np.insert(np.arange(regular_count), np.array(list(lines)) - 1 - indexes, regular_count + indexes)
    padding = [pa.chunked_array([pa.nulls(regular_count, pa.string())])] * (width - len(columns))
    merged = []
    for index, column in enumerate(columns + padding):
        cells = pa.array([row[index] if index < len(row) else None for row in rows], pa.string())
        merged.append(pa.chunked_array([*column.chunks, cells]).take(order))
    return merged
