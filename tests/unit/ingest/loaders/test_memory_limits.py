"""Small files that describe huge grids are refused, and reads reserve memory before they allocate it."""

import io
import sys
from pathlib import Path

import pytest
import xlsxwriter

from forecast import ForecastError, read
from forecast.ingest.loaders import limits, workbook
from forecast.ingest.loaders.limits import MEGABYTE
from tests.unit.ingest.loaders.test_files import get_error_code
from tests.unit.ingest.loaders.workbooks import edit_zip, make_ods, make_xlsx

FIXTURES = Path(__file__).parents[3] / "fixtures"
SHEET_XML = "xl/worksheets/sheet1.xml"
EXPECTED_VALUES = [[10, 20, 30, 40]]


def make_repeated_rows(row_count, column_count, cell_attributes='office:value-type="float" office:value="1"'):
    cell = f'<table:table-cell table:number-columns-repeated="{column_count}" {cell_attributes}/>'
    return f'<table:table-row table:number-rows-repeated="{row_count}">{cell}</table:table-row>'


def make_repeated_string_workbook():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet().write_column("A1", ["x" * 32_000] * 20_000)
    return file.getvalue()


def limit_memory(megabytes):
    def reserve_bytes(min_bytes, max_bytes):
        if min_bytes > megabytes * MEGABYTE:
            raise limits.make_memory_error()
        return min(max_bytes, megabytes * MEGABYTE)

    return limits.use_memory_reserver(reserve_bytes)


@pytest.mark.parametrize(
    "make_source",
    [
        pytest.param(lambda: make_xlsx({"CL1000001": "x"}), id="xlsx stray cell"),
        pytest.param(lambda: FIXTURES / "stray_cell.xls", id="xls stray cell"),
        pytest.param(lambda: make_ods(make_repeated_rows(900_000, 90)), id="ods repeated rows"),
        pytest.param(
            lambda: make_ods(make_repeated_rows(900_000, 1, "") + make_repeated_rows(1, 90)), id="ods stray row"
        ),
        pytest.param(make_repeated_string_workbook, id="repeated shared string"),
    ],
)
def test_read_refuses_workbook_that_expands(make_source):
    assert get_error_code(make_source()) == "sheet_too_large"


def test_refusal_names_stray_cell():
    with pytest.raises(ForecastError, match="CL1000001"):
        read(make_xlsx({"CL1000001": "x"}))


def test_read_ignores_false_dimension():
    data = edit_zip(make_xlsx(), SHEET_XML, lambda xml: xml.replace(b'ref="A1:B5"', b'ref="A1:XFD1048576"'))
    assert read(data).values.tolist() == EXPECTED_VALUES


def test_read_ignores_repeated_empty_ods_rows():
    assert read(make_ods(make_repeated_rows(1_048_000, 1024, ""))).values.tolist() == EXPECTED_VALUES


@pytest.mark.parametrize(
    ("timeout_seconds", "expected_code"), [(0, "read_timeout"), (60, "sheet_too_large")], ids=["time", "memory"]
)
def test_worker_is_killed_where_the_system_enforces_no_limit(monkeypatch, timeout_seconds, expected_code):
    monkeypatch.setattr(workbook, "_BOOTSTRAP", "import time; data = b'x' * 2**26; time.sleep(30)")
    monkeypatch.setattr(workbook, "BASE_MEMORY", 32 * MEGABYTE)
    monkeypatch.setattr(workbook, "TIMEOUT_SECONDS", timeout_seconds)
    assert get_error_code(make_xlsx()) == expected_code


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a brief peak can pass between two samples")
def test_worker_gets_only_the_memory_that_is_granted():
    data = make_xlsx({"CL20000": "x"})
    with limit_memory(30):
        assert get_error_code(data) == "server_memory"


@pytest.mark.parametrize(
    "make_text",
    [
        pytest.param(lambda: "," * 20_000 + "\n1\n", id="wide header"),
        pytest.param(lambda: ("," * 500 + "\n") * 2 + "\n" * 100_000, id="empty lines"),
        pytest.param(lambda: ("," * 500 + "\r") * 2 + "\r" * 100_000, id="carriage returns"),
        pytest.param(lambda: "2024-01,5\n" * 100_000 + "," * 500, id="wide last line"),
        pytest.param(lambda: "2024-01,5\n" * 400 + "x\n" * 100_000, id="irregular lines"),
        pytest.param(lambda: "Month,Sales\n" + "".join(f"2024-01,{n} €\n" for n in range(80_000)), id="distinct cells"),
    ],
)
def test_read_reserves_memory_for_text_that_expands(make_text):
    with limit_memory(30):
        assert get_error_code(make_text().encode()) == "server_memory"


def test_read_accepts_small_files_within_a_small_budget():
    with limit_memory(30):
        assert read(make_xlsx()).values.tolist() == read(FIXTURES / "four_months.xls").values.tolist()
