"""Formulas and currency formats in workbooks."""

import io
import re

import pytest
import xlsxwriter

from forecast import read
from tests.unit.ingest.loaders.test_files import get_error_code
from tests.unit.ingest.loaders.workbooks import edit_zip, make_ods, make_xlsx

AMOUNT_ADDRESSES = ["B2", "B3", "B4", "B5"]
SHEET_XML = "xl/worksheets/sheet1.xml"


def make_formula_workbook(values, is_hidden=False):
    """Return sales of 10, 20, 30, and a second sheet whose formulas have the stored `values`."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet().write_column("A1", ["Sales", 10, 20, 30])
        sheet = book.add_worksheet()
        for row, value in enumerate(values):
            sheet.write_formula(row, 0, "=Sheet1!A2*2", value=value)
        if is_hidden:
            sheet.hide()
    return file.getvalue()


def add_namespace_prefix(xml):
    return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x=")


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(make_xlsx({"B5": "=B4+10"}), id="last cell"),
        pytest.param(make_xlsx({"C1": "Revenue", "C2": "=B2*5"}), id="whole column"),
        pytest.param(edit_zip(make_xlsx({"B5": "=B4+10"}), SHEET_XML, add_namespace_prefix), id="prefixed XML"),
        pytest.param(make_formula_workbook([0, 0]), id="placeholder zeros"),
        pytest.param(
            make_ods('<table:table-row><table:table-cell table:formula="of:=1"/></table:table-row>'), id="ods"
        ),
    ],
)
def test_read_refuses_uncomputed_formula(data):
    assert get_error_code(data) == "uncomputed_formula"


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(make_formula_workbook([0, 20]), id="zero among values"),
        pytest.param(make_formula_workbook([0], is_hidden=True), id="hidden sheet"),
        pytest.param(
            edit_zip(make_xlsx({"C2": '=""'}), SHEET_XML, lambda xml: xml.replace(b'r="C2"', b'r="C2" t="str"')),
            id="empty string",
        ),
    ],
)
def test_read_accepts_computed_formula(data):
    assert read(data).values[0, :3].tolist() == [10, 20, 30]


@pytest.mark.parametrize(
    ("number_format", "expected"),
    [
        ('"$"#,##0.00', "$"),
        ("$#,##0", "$"),
        ("[$£-809]#,##0;[Red]-[$£-809]#,##0", "£"),
        ("#,##0.00\\ €", "€"),
        ('_-* #,##0\\ "zł"_-;\\-* #,##0\\ "zł"_-', "zł"),
        ("#,##0\\ \\K\\č", "Kč"),
        ("[$CHF] #,##0", "CHF"),
        ("#,##0_€", ""),
        ("[$-409]#,##0", ""),
        ('#,##0 "kg"', ""),
    ],
)
def test_read_takes_currency_from_number_format(number_format, expected):
    dataset = read(make_xlsx({"B2": -1.234, "B3": 5e-5}, dict.fromkeys(AMOUNT_ADDRESSES, number_format)))
    assert (dataset.series[0].currency, dataset.values.tolist()) == (expected, [[-1.234, 5e-5, 30, 40]])


def test_read_takes_currency_from_ods_cells():
    dataset = read(make_ods(amount_attributes='office:value-type="currency" office:currency="EUR"'))
    assert (dataset.series[0].currency, dataset.values.tolist()) == ("€", [[10, 20, 30, 40]])


def test_read_separates_currency_formats_in_one_column():
    months = {"A2": "2024-01", "A3": "2024-01", "A4": "2024-02", "A5": "2024-02"}
    dataset = read(make_xlsx(months, dict(zip(AMOUNT_ADDRESSES, ['"$"0', '"€"0'] * 2, strict=True))))
    values = {series.currency: row for series, row in zip(dataset.series, dataset.values.tolist(), strict=True)}
    assert values == {"$": [10, 30], "€": [20, 40]}
