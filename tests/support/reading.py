"""Helpers for reading small tables that are written on one line, with " / " between rows."""

import datetime
import io
import math

import openpyxl
import pytest

from forecast import ForecastError, Reading, read
from forecast.ingest.pipeline import parse_file
from tests.support.data import make_csv

TODAY = datetime.date(2026, 7, 15)
FIRST_QUARTER = {"2024-01": 10, "2024-02": 20, "2024-03": 30}


def read_text(text, today=TODAY, **options):
    return read(make_csv(text), Reading(**options), today)


def parse_records(source, **options):
    return parse_file(source if isinstance(source, bytes) else make_csv(source), Reading(**options)).records


def get_error(text, **options):
    with pytest.raises(ForecastError) as error:
        read_text(text, **options)
    return error.value


def get_values(dataset, name=None):
    """Return the values of the series `name` by period code, with None for a gap."""
    values = dataset.values[dataset.get_series_index(name)]
    return {
        dataset.timeline.format_code(index): None if math.isnan(value) else round(value, 6)
        for index, value in enumerate(values)
    }


def get_note(dataset, code):
    """Return the parameters of the only note with `code`."""
    (note,) = [note for note in dataset.notes if note.code == code]
    return note.parameters


def make_daily_rows(first, last, cell="100", step=1):
    first, last = map(datetime.date.fromisoformat, (first, last))
    return " / ".join(f"{first + datetime.timedelta(day)},{cell}" for day in range(0, (last - first).days + 1, step))


def make_workbook(**rows_by_sheet):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in rows_by_sheet.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()
