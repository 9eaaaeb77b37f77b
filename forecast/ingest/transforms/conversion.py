"""Converts a table's dated rows to numbers, and reports each cell or row that could not be used."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from forecast.core.arrays import Ints
from forecast.core.choices import Decimal
from forecast.core.dataset import Source
from forecast.core.errors import AmbiguousError
from forecast.core.messages import Message
from forecast.ingest.detection.column_types import Column
from forecast.ingest.detection.tables import SourceTable
from forecast.ingest.loaders.sheets import TextArray, get_column_letters
from forecast.ingest.parsing import keywords, numbers
from forecast.ingest.transforms.excluded_rows import (
    MAX_QUOTED_CELLS,
    collect_excluded_rows,
)
from forecast.ingest.transforms.records import Measure, Records, RowBlock

PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CELL_LENGTH = 40, 40, 200
# pyarrow releases the GIL while it converts, so columns with more rows than this are parsed in threads.
MIN_THREADED_ROWS = 50_000
# Short columns are parsed together, up to this many cells, because a pyarrow call has a fixed cost.
BATCH_CELLS = 5_000


def build_records(table: SourceTable, decimal: Decimal | None) -> Records:
    """`decimal` is the user's decimal mark. Raises AmbiguousError if it is None and cannot be inferred."""
    body, periods = table.body, table.periods
    rows = np.flatnonzero(periods.is_dated)

    # A slice copies nothing.
    dated = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else periods.is_dated

    def take_dated_cells(column: Column) -> TextArray:
        text = body.columns[column.index]
        if len(rows) == body.height:
            return text
        return text[dated] if isinstance(dated, slice) else text.filter(dated)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        mapper = pool.map if len(rows) > MIN_THREADED_ROWS else map
        texts, size = list(map(take_dated_cells, table.amounts)), max(BATCH_CELLS // len(rows), 1)
        batches = (texts[start : start + size] for start in range(0, len(texts), size))
        plain_columns = [column for batch in mapper(numbers.parse_plain_columns, batches) for column in batch]
    # Formatted columns become Python strings, so they are parsed one at a time, within this thread's memory budget.
    parsed = [plain or numbers.parse_formatted_column(text) for plain, text in zip(plain_columns, texts, strict=True)]
    marks, reported_mark = _resolve_decimal_marks(table, rows, parsed, decimal)
    measures = [
        Measure(
            column.name,
            values.get_values(mark),
            values.currencies[0] if values.currencies else column.currency,
            values.currency_of_row,
            values.is_percent,
            column.section,
        )
        for column, values, mark in zip(table.amounts, parsed, marks, strict=True)
    ]

    excluded, notes = collect_excluded_rows(table, marks)
    notes += table.notes + _report_unreadable_cells(table, rows, parsed)
    has_month_heading = table.axis is not None and table.axis.heading in keywords.MONTH
    if periods.style == "numbered" and periods.unit == "month" and not has_month_heading:
        notes.append(Message("source.undated_table"))
    guesses = {
        "date_order": periods.date_order,
        "decimal": reported_mark,
        "encoding": body.encoding,
        "sheet": body.name,
        "period_column": table.axis.name if table.axis and not body.is_transposed else "",
    }
    source = Source(
        location=f"Sheet '{body.name}'" if body.name else "",
        row_count=len(rows),
        guesses={name: guess for name, guess in guesses.items() if guess},
        choices={"period_column": () if body.is_transposed else table.time_column_names},
    )
    return Records(
        periods.unit,
        periods.style,
        periods.ordinals[dated],
        periods.is_planned[dated],
        measures,
        labels={column.name: take_dated_cells(column) for column in table.labels},
        title=table.titles[-1] if table.titles else "",
        notes=notes,
        source=source,
        column_names=[column.name for column in sorted(table.amounts + table.labels, key=lambda column: column.index)],
        row_numbers=table.get_row_numbers(rows),
        blocks=(RowBlock(0, body.name, body.is_transposed),),
        excluded=excluded,
        span=periods.span,
        partial_months=periods.partial_months,
    )


def _resolve_decimal_marks(
    table: SourceTable, rows: Ints, parsed: list[numbers.NumberColumn], decimal: Decimal | None
) -> tuple[list[Decimal], str]:
    """Return each column's decimal mark, and the mark to show as the table's guess ('' if no cell has one)."""
    table_marks = frozenset(mark for values in parsed for mark in values.marks)
    marks: list[Decimal] = []
    inferred_marks = []
    for column, values in zip(table.amounts, parsed, strict=True):
        if not len(values.ambiguous_rows):
            marks.append(decimal or max(values.marks or table_marks, default="point"))
        elif mark := decimal or numbers.infer_decimal_mark(values, table_marks, table.body.delimiter):
            marks.append(mark)
            inferred_marks.append(mark)
        else:
            row = values.ambiguous_rows[0]
            answers = {"point": f"{values.point[row]:.10g}", "comma": f"{values.comma[row]:.10g}"}
            raise AmbiguousError(f"Which number is {table.format_cell(rows[row], column.index)}?", "decimal", answers)
    return marks, next(iter(inferred_marks or sorted(table_marks)), "")


def _report_unreadable_cells(table: SourceTable, rows: Ints, parsed: list[numbers.NumberColumn]) -> list[Message]:
    cells: list[str] = []
    for column, values in zip(table.amounts, parsed, strict=True):
        quoted_rows = rows[values.unreadable_rows[: MAX_QUOTED_CELLS - len(cells)]]
        cells += [table.format_cell(row, column.index) for row in quoted_rows]
    count = sum(len(values.unreadable_rows) for values in parsed)
    return [Message("source.unreadable_numbers", {"count": count, "cells": cells})] if count else []


def build_preview(columns: list[TextArray]) -> dict[str, list[str]]:
    """Return the top left cells of a sheet, by column letter."""
    return {
        get_column_letters(index): [(cell or "")[:PREVIEW_CELL_LENGTH] for cell in text[:PREVIEW_ROWS].to_pylist()]
        for index, text in enumerate(columns[:PREVIEW_COLUMNS])
    }
