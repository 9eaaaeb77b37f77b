"""Files that are refused, and the code of each refusal."""

from pathlib import Path

import pytest

from forecast import ForecastError, read
from forecast.ingest.loaders import limits
from forecast.samples import TEMPLATE
from tests.support.data import make_monthly_csv
from tests.unit.ingest.loaders.workbooks import make_xlsx, make_zip


def get_error_code(source):
    with pytest.raises(ForecastError) as error:
        read(source)
    return error.value.code


@pytest.mark.parametrize(
    ("source", "expected_code"),
    [
        pytest.param(b"", "empty_file", id="empty"),
        pytest.param(TEMPLATE.read_bytes()[:3000], "damaged_file", id="truncated"),
        pytest.param(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(2000), "damaged_file", id="corrupt xls"),
        pytest.param(make_zip({"notes.txt": "hello"}), "damaged_file", id="other zip"),
        pytest.param(b"%PDF-1.7\n\0\1\2\3" * 50, "unsupported_format", id="pdf"),
        pytest.param(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n", "unsupported_format", id="pdf without NUL"),
        pytest.param(b"\x89PNG\r\n\x1a\n" + bytes(50), "unsupported_format", id="image"),
        pytest.param(b"<table><tr><td>2024-01</td><td>5</td></tr></table>", "unsupported_format", id="html"),
        pytest.param(b'[\n  {"month": "2024-01", "sales": 5}]', "unsupported_format", id="json"),
        pytest.param(Path(__file__).parents[3] / "fixtures/locked.xlsx", "password_protected", id="password"),
        pytest.param(Path("missing.csv"), "file_not_opened", id="missing"),
    ],
)
def test_read_refuses_unreadable_file(source, expected_code):
    assert get_error_code(source) == expected_code


@pytest.mark.parametrize(
    ("limit", "source", "expected_code"),
    [
        ("MAX_MEGABYTES", make_monthly_csv(range(9)), "file_too_large"),
        ("MAX_CELLS", make_monthly_csv(range(9)), "too_many_cells"),
        ("MAX_CELLS", TEMPLATE, "sheet_too_large"),
        ("MAX_UNPACKED_MEGABYTES", TEMPLATE, "file_too_large"),
    ],
)
def test_read_refuses_file_over_limit(monkeypatch, limit, source, expected_code):
    monkeypatch.setattr(limits, limit, 0)
    assert get_error_code(source) == expected_code


def test_read_ignores_nearby_stray_cell():
    assert read(make_xlsx({"BH900": "x"})).values.tolist() == [[10, 20, 30, 40]]


@pytest.mark.parametrize("address", ["XFD1048576", "T1048576"])
def test_read_refuses_distant_stray_cell(address):
    assert get_error_code(make_xlsx({address: "x"})) == "sheet_too_large"
