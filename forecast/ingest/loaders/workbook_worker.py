"""The child process that parses a workbook, given on standard input, within a memory limit.

calamine allocates a sheet's whole grid and copies a shared string into each cell that uses it, and a failed allocation
aborts the process. So it never runs in the caller's. This module imports little, since every workbook pays for it.

Standard output is a marshalled pair: ("sheets", [(name, row count, [column])]), where a column is its cells in UTF-8
joined by NUL, or (error code, detail).
"""

import datetime
import io
import marshal
import sys

import python_calamine as calamine

# The caller holds up to this many copies of the output while it builds its arrays.
OUTPUT_COPY_COUNT = 3
EncodedSheet = tuple[str, int, list[bytes]]


class RefusalError(Exception):
    """Its arguments are an error code and a detail."""


class _TextCache(dict[object, str]):
    """The text of cell values, formatted once per distinct value."""

    def __missing__(self, value: object) -> str:
        if isinstance(value, float):
            text = repr(value).removesuffix(".0")
            # A fourth decimal keeps a stored 1.234 from looking like a typed thousand.
            text += "0" if text[-4:-3] == "." else ""
        else:
            text = str(value.date() if isinstance(value, datetime.datetime) else value).replace("\0", "")
        # True equals 1, so it must not be cached under that key.
        return text if isinstance(value, bool) else self.setdefault(value, text)


def _format_cells(values: tuple[object, ...]) -> list[str]:
    if calamine.CellError in set(map(type, values)):
        values = tuple(value.value if isinstance(value, calamine.CellError) else value for value in values)
    return list(map(_TextCache().__getitem__, values))


def read_sheets(data: bytes, max_cells: int) -> list[EncodedSheet]:
    """Return the visible worksheets. Raises RefusalError if they span more than `max_cells` cells together."""
    book, sheets = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)), []
    for index, metadata in enumerate(book.sheets_metadata):
        if metadata.typ != calamine.SheetTypeEnum.WorkSheet or metadata.visible != calamine.SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_index(index, load_merged_cells=False)
        row_count, column_count = (last + 1 for last in sheet.end or (-1, -1))
        max_cells -= row_count * column_count
        if max_cells < 0:
            raise RefusalError("sheet_too_large", (metadata.name, row_count, column_count))
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        del sheet
        columns = ["\0".join(_format_cells(column)).encode() for column in zip(*rows, strict=True)]
        sheets.append((metadata.name, row_count, columns))
    return sheets


def run_worker(*arguments: str) -> None:
    max_bytes, max_cells = map(int, arguments)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        inherited_limit = resource.getrlimit(resource.RLIMIT_DATA)[0]
        if not 0 <= inherited_limit < max_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))
    try:
        output = marshal.dumps(("sheets", read_sheets(sys.stdin.buffer.read(), max_cells)))
        if len(output) * OUTPUT_COPY_COUNT > max_bytes:
            raise MemoryError
    except RefusalError as error:
        output = marshal.dumps(error.args)
    except MemoryError:
        output = marshal.dumps(("out_of_memory", None))
    except calamine.PasswordError:
        output = marshal.dumps(("password_protected", None))
    except calamine.CalamineError as error:
        output = marshal.dumps(("out_of_memory" if "limit" in str(error) else "damaged_file", None))
    sys.stdout.buffer.write(output)
