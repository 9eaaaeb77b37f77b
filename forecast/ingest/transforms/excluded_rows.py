"""The rows of a table that have amounts but no usable period, grouped by the reason."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.choices import Decimal
from forecast.core.messages import Message
from forecast.ingest.detection.tables import SourceTable
from forecast.ingest.loaders.sheets import combine_chunks, get_column_letters
from forecast.ingest.parsing import keywords, numbers

Reason = Literal["coarser_period", "total", "undated", "outlier_date"]
# The leading columns that are searched for a label such as Total.
LABEL_COLUMN_COUNT = 3
MAX_QUOTED_CELLS = 20
NOTE_CODES: dict[Reason, str] = {
    "coarser_period": "source.coarser_period_rows",
    "total": "source.undated_total_rows",
    "undated": "source.undated_rows",
    "outlier_date": "source.outlier_date_rows",
}


@dataclass(frozen=True)
class ExcludedRows:
    """Rows of one table that are excluded for one reason. Arrays and lists have an entry for each row."""

    reason: Reason
    sheet: str
    # One-based. They are column numbers if `is_transposed`.
    row_numbers: Ints
    period_cells: list[str]
    # By measure name; NaN where a row has no number.
    amounts: dict[str, Floats]
    is_transposed: bool = False
    # Set if there are several files.
    file: str = ""

    def format_row(self, index: int) -> str:
        return format_row_address(self.sheet, int(self.row_numbers[index]), self.is_transposed, self.file)

    def rename_measures(self, new_names: Mapping[str, str]) -> Self:
        """Drop the measures that are not in `new_names`, and add up those that get the same name."""
        amounts: dict[str, Floats] = {}
        for name, values in self.amounts.items():
            if (new_name := new_names.get(name)) is not None:
                amounts[new_name] = add_known_values(amounts[new_name], values) if new_name in amounts else values
        return replace(self, amounts=amounts)


def add_known_values(left: Floats, right: Floats) -> Floats:
    """Return the elementwise sum, which is NaN only where both are."""
    return np.where(np.isnan(left), right, left + np.nan_to_num(right))


def format_row_address(sheet: str, number: int, is_transposed: bool, file: str = "") -> str:
    """Return the location of a table's row in the file.

    >>> format_row_address("", 12, False), format_row_address("P&L", 4, True)
    ('row 12', "Sheet 'P&L', column D")
    """
    address = f"column {get_column_letters(number - 1)}" if is_transposed else f"row {number}"
    address = f"Sheet '{sheet}', {address}" if sheet else address
    return f"'{file}', {address}" if file else address


def collect_excluded_rows(table: SourceTable, marks: list[Decimal]) -> tuple[list[ExcludedRows], list[Message]]:
    """Return the undated rows that have an amount, and a note for each reason.

    Args:
        table: The table.
        marks: The decimal mark of each of `table.amounts`.
    """
    body, axis = table.body, table.axis
    rows = np.flatnonzero(~table.periods.is_dated)
    if axis is None or not len(rows):
        return [], []
    # One call for all columns, because a wide table has thousands.
    indices = pa.array(rows)
    cells = pa.concat_arrays([combine_chunks(body.columns[column.index].take(indices)) for column in table.amounts])
    parsed = numbers.parse_number_column(cells)
    is_point = np.repeat(np.array(marks) == "point", len(rows))
    amounts = np.where(is_point, parsed.point, parsed.comma).reshape(len(marks), len(rows))
    has_amount = ~np.isnan(amounts).all(axis=0)
    rows, amounts = rows[has_amount], amounts[:, has_amount]

    label_columns = (body.columns[axis.index], *body.columns[:LABEL_COLUMN_COUNT])
    labels = [column.take(rows).fill_null("").to_pylist() for column in label_columns]
    total_words = keywords.TOTAL + keywords.SUMMARY
    is_total = np.array([any(cell in total_words for cell in row) for row in zip(*labels, strict=True)], dtype=bool)
    is_coarser, is_outlier = table.periods.is_coarser[rows], table.periods.is_outlier[rows]
    has_no_period = ~is_coarser & ~is_outlier
    masks: dict[Reason, Bools] = {
        "outlier_date": is_outlier,
        "coarser_period": is_coarser,
        "total": has_no_period & is_total,
        "undated": has_no_period & ~is_total,
    }
    groups, notes = [], []
    for reason, mask in masks.items():
        if mask.any():
            by_name = dict(zip((column.name for column in table.amounts), amounts[:, mask], strict=True))
            period_cells = [labels[0][index].strip() for index in np.flatnonzero(mask)]
            row_numbers = table.get_row_numbers(rows[mask])
            groups.append(ExcludedRows(reason, body.name, row_numbers, period_cells, by_name, body.is_transposed))
            cited_index = axis.year_index if reason == "outlier_date" and axis.year_index is not None else axis.index
            parameters = {
                "count": len(period_cells),
                "line": "column" if body.is_transposed else "row",
                "unit": table.periods.unit,
                "cells": [table.format_cell(row, cited_index) for row in rows[mask][:MAX_QUOTED_CELLS]],
            }
            notes.append(Message(NOTE_CODES[reason], parameters))
    return groups, notes
