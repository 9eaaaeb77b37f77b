import datetime
import io
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest
from pytest import approx

from forecast.export import files
from tests.support.data import analyze_data, make_csv, make_monthly_csv, make_seasonal_values


def load_workbook(analysis, **options):
    return openpyxl.load_workbook(io.BytesIO(files.build_report(analysis, ".xlsx", "=2+2")), **options)


def list_cells(workbook):
    return [cell for sheet in workbook for row in sheet for cell in row]


def test_workbook_has_dates_formulas_and_a_chart(analysis):
    workbook = load_workbook(analysis)
    assert workbook.sheetnames == ["Summary", "Forecast", "Plan", "History", "Holdout", "Notes"]
    functions = [workbook["Summary"][f"B{row}"].value.split("(")[0] for row in range(6, 10)]
    assert functions == ["=SUM", "=SLOPE", "=INTERCEPT", "=CORREL"]
    assert workbook["Forecast"]["A2"].value == datetime.datetime(2024, 7, 1)
    assert workbook["Forecast"]["B2"].value == approx(analysis.outlook.point[0])
    assert len(workbook["Summary"]._charts) == 1
    assert [cell.data_type for cell in list_cells(workbook) if cell.value in ("=1+1", "=2+2")] == ["s", "s"]


def test_statement_totals_and_variances_are_formulas(statement_analysis):
    workbook, cached = load_workbook(statement_analysis), load_workbook(statement_analysis, data_only=True)
    rows = {row[0]: row for row in workbook["Statement"].iter_rows(min_row=5, values_only=True)}
    assert (rows["Total revenue"][3], rows["Net profit"][3:6]) == ("=SUM(D5:D7)", ("=D13-D21", "=E13-E21", "=D22-E22"))
    outlooks = [row[3] for row in cached["Statement"].iter_rows(min_row=5, values_only=True)]
    assert outlooks == approx([row.outlook for row in statement_analysis.statement.rows])
    assert [cell.data_type for cell in list_cells(workbook) if cell.value == "=1+1"] == ["s"]


def test_summary_has_the_year_and_budget_in_number_formats(analysis):
    sheet = load_workbook(analysis, data_only=True)["Summary"]
    cells = {label.value: cell for label, cell in sheet.iter_rows(min_row=6, max_row=13, max_col=2)}
    assert (cells["Outlook for 2024"].value, cells["Budget"].value) == approx((analysis.years[0].value, 45_000))
    assert "General" not in {cell.number_format for cell in cells.values()}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_recalculates_the_cached_values(analysis, statement_analysis, tmp_path):
    days = " / ".join(f"{day:%Y-%m-%d},{100 + day.day}" for day in pd.date_range("2023-10-20", "2024-07-04"))
    cases = {
        "split.xlsx": analysis,
        "statement.xlsx": statement_analysis,
        "daily.xlsx": analyze_data(make_csv(f"Date,Sales / {days}")),
        "price.xlsx": analyze_data(make_monthly_csv(make_seasonal_values(20), "Close")),
    }
    for name, case in cases.items():
        # Saving through openpyxl drops the cached values, so LibreOffice has to compute them.
        load_workbook(case).save(tmp_path / name)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", *cases]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    for name, case in cases.items():
        cached = load_workbook(case, data_only=True)
        recalculated = openpyxl.load_workbook(tmp_path / "out" / name, data_only=True)
        formulas = [
            (cell.parent.title, cell.coordinate) for cell in list_cells(load_workbook(case)) if cell.data_type == "f"
        ]
        assert len(formulas) > 30
        expected = [cached[sheet][address].value for sheet, address in formulas]
        assert [recalculated[sheet][address].value for sheet, address in formulas] == approx(expected, abs=1e-6)
