from forecast import read
from tests.support.reading import get_note, get_values, make_workbook, parse_records, read_text


def test_text_among_numbers_is_gap_with_cell_address():
    dataset = read_text("Month,Sales / 2024-01,120 / 2024-02,tbc / 2024-03,135")
    assert list(get_values(dataset).values()) == [120, None, 135]
    assert get_note(dataset, "source.unreadable_numbers") == {"count": 1, "cells": ["B3 ('tbc')"]}


def test_transposed_table_reports_original_address():
    dataset = read_text("Title / ,2024-01,2024-02,2024-03 / Sales,1,#REF!,3")
    assert get_note(dataset, "source.unreadable_numbers")["cells"] == ["C3 ('#REF!')"]


def test_workbook_error_cell_is_gap_with_cell_address():
    dataset = read(make_workbook(Data=[["Month", "Sales"], ["2024-01", 1], ["2024-02", "#DIV/0!"], ["2024-03", 3]]))
    assert list(get_values(dataset).values()) == [1, None, 3]
    assert get_note(dataset, "source.unreadable_numbers")["cells"] == ["Sheet 'Data', B3 ('#DIV/0!')"]


def test_records_keep_source_row_numbers():
    records = parse_records("Report /  / Month,Sales / 2024-01,1 / Subtotal,1 / 2024-02,2")
    assert (records.row_numbers.tolist(), records.format_row(1)) == ([4, 6], "row 6")
    assert parse_records("Title / ,2024-01,2024-02,2024-03 / Sales,1,2,3").format_row(2) == "column D"
