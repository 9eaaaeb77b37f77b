"""Splits a sheet into tables, and transposes those whose periods run across."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from forecast.core.errors import ForecastError
from forecast.core.settings import Reading
from forecast.ingest.detection.tables import SourceTable, read_table
from forecast.ingest.detection.time_column import SCAN_LIMIT, find_time_columns, has_date_column, is_word
from forecast.ingest.loaders.sheets import Sheet
from forecast.ingest.parsing import dates, numbers, periods
from forecast.ingest.parsing.month_names import DEFAULT_LANGUAGE

MAX_TABLES = 60
MAX_TITLE_ROWS = 2
MIN_METADATA_REPEATS = 2
# How far to search for a header of periods, and for the headers of later tables.
FIRST_HEADER_ROWS, LATER_HEADER_ROWS, MAX_UNDATED_ROWS, COMPARED_COLUMNS = 40, 5000, 300, 20
# In a header of periods: the fraction of its cells that are periods, and of the cells below that are numbers.
MIN_PERIOD_SHARE, MIN_WEAK_PERIOD_SHARE, MIN_NUMBER_SHARE, MIN_NUMBER_SHARE_IN_LIST = 0.3, 0.5, 0.4, 0.5


def detect_tables(sheet: Sheet, reading: Reading) -> Iterator[SourceTable]:
    """Yield the tables of `sheet` from top to bottom. Raises ForecastError at the first that cannot be read."""
    if starts := _find_horizontal_tables(sheet):
        for start, stop in pairwise([*starts, sheet.height]):
            yield read_table(sheet.slice_rows(start, stop).transpose_cells(), reading)
        return
    is_single_row = sheet.height == 1 and len(sheet.columns) > 2
    try:
        table = read_table(sheet.transpose_cells() if is_single_row else sheet, reading)
    except ForecastError as error:
        if error.code not in ("no_time_column", "no_numbers") or not _has_single_period_header(sheet):
            raise
        table = read_table(sheet.transpose_cells(), reading)
    for _ in range(MAX_TABLES):
        if (row := _find_next_table(table)) is None:
            break
        yield replace(table, body=table.body.slice_rows(0, row), periods=table.periods.take_rows(slice(row)))
        table = read_table(table.body.slice_rows(row, table.body.height), reading)
    yield table


def _find_horizontal_tables(sheet: Sheet) -> list[int]:
    """Return the first row of each table if periods run across, and [] if they run down."""
    head = sheet.get_head(FIRST_HEADER_ROWS, SCAN_LIMIT)
    has_vertical_dates = has_date_column(head)
    # In a row of a list, the date and one more cell that parses as a period have numbers below half of them.
    min_number_share = MIN_NUMBER_SHARE_IN_LIST if has_vertical_dates else MIN_NUMBER_SHARE
    for format_name in periods.FORMATS:
        for row, cells in enumerate(head):
            language = (
                dates.infer_language(cells, not has_vertical_dates) if format_name == "text" else DEFAULT_LANGUAGE
            )
            parser = periods.get_parser(format_name, language)
            indexes = [index for index, cell in enumerate(cells) if cell and parser(cell)]
            cell_count = len(cells) - cells.count("")
            min_share = MIN_PERIOD_SHARE if len(indexes) > 2 else MIN_WEAK_PERIOD_SHARE
            if len(indexes) < 2 or len(indexes) < min_share * cell_count:
                continue
            below = [line[index] for line in head[row + 1 :] for index in indexes if not numbers.is_blank(line[index])]
            if len([cell for cell in below if numbers.parse_number(cell)]) <= min_number_share * len(below):
                continue
            # Dates that repeat across a row, above dates that run down, describe the series: its start or end.
            if has_vertical_dates and len({cells[index] for index in indexes}) <= len(indexes) / MIN_METADATA_REPEATS:
                continue
            if format_name == "text":
                return [0, *_find_later_horizontal_tables(sheet, row, indexes, language)]
            # Bare numbers are periods only in the first row that has them, and only if no column holds dates.
            corner = next((cell for cell in reversed(cells[: indexes[0]]) if cell), "")
            if (
                periods.infer_format([cells[index] for index in indexes], corner) == format_name
                and len(indexes) > MIN_WEAK_PERIOD_SHARE * cell_count
                and not any(column.format_name == "text" for column in find_time_columns(sheet, head))
            ):
                return [0]
            break
    return []


def _has_single_period_header(sheet: Sheet) -> bool:
    """Whether one column is headed by a period and has numbers below, as in a statement for one month."""
    head = sheet.get_head(FIRST_HEADER_ROWS, SCAN_LIMIT)
    return any(
        dates.parse_period_label(cell, dates.infer_language([cell], True))
        and any(numbers.parse_number(line[index]) for line in head[row + 1 :])
        for row, cells in enumerate(head)
        for index, cell in enumerate(cells)
        if index and cell and not numbers.parse_number(cell)
    )


def _find_later_horizontal_tables(sheet: Sheet, header_row: int, indexes: list[int], language: str) -> list[int]:
    first, second = (sheet.columns[index][:LATER_HEADER_ROWS].to_pylist() for index in indexes[:2])
    rows = [
        row
        for row in range(header_row + 1, len(first))
        if dates.parse_period_label(first[row] or "", language)
        and dates.parse_period_label(second[row] or "", language)
    ]
    rows = [row for previous, row in pairwise([header_row, *rows]) if row > previous + 1]
    return [_find_title_start(sheet, row, indexes[1]) for row in rows[:MAX_TABLES]]


def _find_title_start(sheet: Sheet, header_row: int, amount_index: int) -> int:
    """Return a table's first row. Its titles are the rows just above `header_row` with no cell at `amount_index`."""
    above = sheet.columns[amount_index][max(header_row - MAX_TITLE_ROWS, 0) : header_row].to_pylist()[::-1]
    return header_row - next((count for count, cell in enumerate(above) if cell and cell.strip()), len(above))


def _find_next_table(table: SourceTable) -> int | None:
    """Return the row of `table.body` at which another table starts. A repeated header in a daily list starts none."""
    if table.axis is None or table.body.is_transposed:
        return None
    dated_rows = np.flatnonzero(table.periods.is_dated)
    undated_rows = dated_rows[0] + np.flatnonzero(~table.periods.is_dated[dated_rows[0] : dated_rows[-1]])
    amounts = table.amounts[:COMPARED_COLUMNS]
    for row in undated_rows[:MAX_UNDATED_ROWS].tolist():
        cells = [table.get_cell(row, column.index) for column in amounts]
        is_repeated_header = cells == [column.name for column in amounts] and table.periods.unit == "day"
        if cells[0] and all(is_word(cell) for cell in cells if cell) and not is_repeated_header:
            corner = table.get_cell(row, table.axis.index)
            if corner in ("", table.axis.heading) or periods.is_time_heading(corner):
                return _find_title_start(table.body, row, amounts[0].index)
    return None
