"""Reads the structure of one table whose periods run down: its time axis, header, body and columns."""

from dataclasses import dataclass

from forecast.core.arrays import Ints
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.core.text import resolve_name
from forecast.ingest.detection import headers
from forecast.ingest.detection.column_types import Column, classify_columns
from forecast.ingest.detection.row_periods import read_row_periods
from forecast.ingest.detection.time_column import (
    FULL_SAMPLE_SIZE,
    SCAN_LIMIT,
    TimeColumn,
    find_heading,
    find_time_columns,
    is_word,
)
from forecast.ingest.loaders.sheets import Sheet, sample_cells
from forecast.ingest.parsing import keywords, numbers
from forecast.ingest.parsing.period_column import PeriodColumn, make_numbered_periods
from forecast.ingest.parsing.periods import FORMATS, get_parser, is_time_heading

TEMPLATE_HINT = "Give it a column of dates or months and a column of amounts, as the template does."


@dataclass(frozen=True)
class SourceTable:
    """`body` holds the rows under the header, and `periods` has an entry for each of them."""

    body: Sheet
    periods: PeriodColumn
    axis: TimeColumn | None
    time_column_names: tuple[str, ...]
    amounts: list[Column]
    labels: list[Column]
    titles: list[str]
    notes: list[Message]

    def get_row_numbers(self, rows: Ints) -> Ints:
        """Return the one-based numbers in the file of the `rows` of `body`: column numbers if it is transposed."""
        return rows + (self.body.left if self.body.is_transposed else self.body.top) + 1

    def get_cell(self, row: int, index: int) -> str:
        return str(self.body.columns[index][row].as_py() or "").strip()

    def format_cell(self, row: int, index: int) -> str:
        """Return the address and text of a cell of `body`, as in B3 ('tbc')."""
        return f"{self.body.format_address(row, index)} ('{self.get_cell(row, index)[:30]}')"


def read_table(sheet: Sheet, reading: Reading) -> SourceTable:
    """Raises ForecastError if `sheet` has no periods or no numbers."""
    head = sheet.get_head(SCAN_LIMIT, SCAN_LIMIT)
    time_columns = find_time_columns(sheet, head)
    axis = time_columns[0] if time_columns else None
    if reading.period_column is not None:
        by_name = {column.name: column for column in reversed(time_columns)}
        axis = by_name[resolve_name(reading.period_column, by_name, "column of periods")]
    elif axis is None or axis.format_name == "counter":
        _reject_unreadable_dates(sheet, head, time_columns)

    start = _find_first_dated_row(head, axis)
    above = sheet.get_head(start)
    header_row = headers.find_header_row(above, axis.index if axis else None)
    names = currencies = [""] * len(sheet.columns)
    if header_row is not None:
        # A row under the header belongs to the body if it has a period or a number, even if it lacks the other.
        while start > header_row + 1 and (
            _has_period(above[start - 1], axis)
            or (not sheet.is_transposed and any(map(numbers.parse_number, above[start - 1])))
        ):
            start -= 1
        names, currencies = headers.read_column_names(above[:start], header_row, sheet.is_transposed)
    body = sheet.slice_rows(start, sheet.height)
    if header_row is not None and sheet.delimiter:
        _reject_extra_cells(sheet, body, header_row)

    periods = read_row_periods(body, axis, reading.date_order) if axis else make_numbered_periods(body.height)
    subject = f"Sheet '{sheet.name}'" if sheet.name else "The file"
    if not periods.is_dated.any():
        raise ForecastError(f"{subject} has no row with a period.", TEMPLATE_HINT, code="no_periods")
    if header_row is None and axis and sheet.is_transposed:
        # A statement's labels may be to the right of its figures.
        below = body.slice_rows(int(periods.is_dated.nonzero()[0][-1]) + 1, body.height).get_head(SCAN_LIMIT)
        if (label_row := headers.find_header_row(below, axis.index)) is not None:
            names, currencies = headers.read_column_names([below[label_row]], 0, is_transposed=True)
    columns, notes = classify_columns(body, periods, axis, time_columns, names, currencies)
    amounts = [column for column in columns if column.type == "numeric"]
    labels = [column for column in columns if column.type != "numeric"]
    if not amounts:
        raise ForecastError(f"{subject} has no column of numbers.", TEMPLATE_HINT, code="no_numbers")
    sample_size = min(body.height, FULL_SAMPLE_SIZE)
    if axis is None and any(len(sample_cells(body.columns[column.index])) > sample_size / 2 for column in labels):
        problem = f"{subject} has no column of dates, months or numbered periods."
        raise ForecastError(problem, TEMPLATE_HINT, code="no_time_column")

    lines = list(zip(*head, strict=True)) if sheet.is_transposed else head
    title_count = axis.index if sheet.is_transposed and axis else header_row or 0
    titles = [cell for line in lines[:title_count] for cell in line if cell]
    return SourceTable(
        body,
        periods,
        axis,
        tuple(column.name for column in time_columns),
        amounts,
        labels,
        titles,
        [*periods.notes, *notes],
    )


def _has_period(cells: list[str], axis: TimeColumn | None) -> bool:
    if axis is None:
        return False
    is_year = axis.format_name == "text" and FORMATS["year"](cells[axis.index])
    return bool(is_year or get_parser(axis.format_name, axis.language)(cells[axis.index]))


def _find_first_dated_row(head: list[list[str]], axis: TimeColumn | None) -> int:
    """Return the first row that has a period, and a number or another period below it. A dated title has neither."""
    is_dated = [axis is None or _has_period(cells, axis) for cells in head] + [False]
    for row, cells in enumerate(head):
        others = [cell for index, cell in enumerate(cells) if axis is None or index != axis.index]
        if is_dated[row] and (
            any(map(numbers.parse_number, others)) or (axis and is_dated[row + 1] and not any(map(is_word, others)))
        ):
            return row
    return is_dated.index(True) if any(is_dated) else 0


def _reject_unreadable_dates(sheet: Sheet, head: list[list[str]], time_columns: list[TimeColumn]) -> None:
    """Raise ForecastError if a time heading has no periods under it. Numbering the rows would hide that."""
    time_indexes = {column.index for column in time_columns}
    for index, cells in enumerate(zip(*head, strict=True)):
        heading = find_heading(list(cells))
        if index in time_indexes or not is_time_heading(heading) or heading in keywords.SECONDARY_DATE:
            continue
        header_row = cells.index(heading)
        row = next((row for row in range(header_row + 1, len(cells)) if cells[row]), None)
        if row is not None and len([cell for cell in head[header_row] if cell]) > 1:
            problem = f"{sheet.format_address(row, index)}: '{cells[row][:40]}' under '{heading}' is not a date."
            raise ForecastError(problem, "Write dates like 2024-03-18, or months like 2024-03.", code="invalid_date")


def _reject_extra_cells(sheet: Sheet, body: Sheet, header_row: int) -> None:
    """Raise ForecastError for a line longer than the header: an unquoted delimiter has shifted its cells."""
    for index in reversed(range(len(sheet.columns))):
        # Of two header rows, either can be the longer.
        if any(cell.is_valid for cell in sheet.columns[index][max(header_row - 1, 0) : sheet.height - body.height]):
            return
        if cells := sample_cells(body.columns[index]):
            row = [(cell or "").strip() for cell in body.columns[index].to_pylist()].index(cells[0])
            if any(numbers.parse_number(column[row].as_py() or "") for column in body.columns):
                hint = f'Put quotes around any cell that contains the separator, as in "1{sheet.delimiter}200".'
                problem = f"Line {body.top + row + 1} has more cells than the header."
                raise ForecastError(problem, hint, code="extra_cells")
