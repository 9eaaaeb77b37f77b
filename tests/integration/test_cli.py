import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from pytest import approx

from forecast.samples import SAMPLES
from tests.support.data import make_csv, make_product_csv

TWELVE_MONTHS, PRODUCTS = SAMPLES["Twelve months"].path, SAMPLES["Product lines"].path


def parse_output(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), dtype={"period": str})


def test_read_prints_csv_with_empty_cells_for_missing_values(tmp_path, command):
    (path := tmp_path / "Q3.SALES.CSV").write_bytes(make_csv("Month,Sales / 2024-01,120 / 2024-02,tbc / 2024-03,135.5"))
    result = command("read", path)
    assert result.stdout.splitlines() == [
        "series,period,value,partial",
        "Sales,2024-01,120,false",
        "Sales,2024-02,,false",
        "Sales,2024-03,135.5,false",
    ]
    assert "B3" in result.stderr


def test_trend_prints_json(command):
    actual = json.loads(command("trend", TWELVE_MONTHS, "--at", 13, "--reach", 7000, "--json").stdout)
    expected = {"slope": 192.3076923, "intercept": 3766.6666667, "r": 0.9375332937, "at": 6266.6667, "reach": 16.813333}
    assert {name: actual[name] for name in expected} == approx(expected)


@pytest.mark.parametrize("period", ["9", "2025-09"])
def test_holdout_predicts_month_ten(command, period):
    table = parse_output(
        command("holdout", TWELVE_MONTHS, "--train-through", period, "--model", "line", "--horizon", 1)
    )
    assert table.values.tolist() == [["Revenue", "2025-10", 5700, approx(5480.5556), approx(219.44444)]]


def test_all_forecasts_each_series_independently(command):
    every, tea = (parse_output(command("predict", PRODUCTS, *flags)) for flags in (["--all"], ["--series", "tea"]))
    assert every.series.nunique() == 5
    assert every[every.series == "Tea"].forecast.tolist() == approx(tea.forecast.tolist())


@pytest.mark.parametrize("name", ["read", "predict", "holdout", "backtest", "trend"])
def test_by_prints_the_parts_then_their_total(tmp_path, command, name):
    (path := tmp_path / "sales.csv").write_bytes(make_product_csv())
    names = parse_output(command(name, path, "--by", "Product")).series.unique()
    assert list(names) == ["Tea", "Coffee", "Cake", "Total"]


def test_saved_settings_reproduce_the_output(tmp_path, command):
    (path := tmp_path / "sales.csv").write_bytes(make_product_csv())
    flags = ["--by", "Product", "--leave-out", "2023-02", "--change", "Rise", "2024-09", "+5%", "--horizon", 5]
    first = command("predict", path, *flags, "--save-settings", tmp_path / "saved.json")
    assert command("predict", path, "--settings", tmp_path / "saved.json").stdout == first.stdout
    assert len(parse_output(first)) == 20


@pytest.mark.parametrize(
    ("arguments", "quoted_value"),
    [
        (["predict", "missing.csv"], "missing.csv"),
        (["app", "missing.csv"], "missing.csv"),
        (["predict", TWELVE_MONTHS, "--horizon", 0], "'horizon'"),
        (["predict", TWELVE_MONTHS, "--series", "Revenu"], "'Revenue'"),
        (["predict", TWELVE_MONTHS, "--model", "seasonal"], "12 more months"),
        (["predict", TWELVE_MONTHS, "--settings", TWELVE_MONTHS], "--save-settings"),
        (["predict", TWELVE_MONTHS, "--filter", "West"], "--filter 'West'"),
        (["holdout", TWELVE_MONTHS, "--train-through", "2030-01"], "2025-11"),
        (["holdout", TWELVE_MONTHS, "--train-through", "soon"], "2025-01"),
        (["trend", TWELVE_MONTHS, "--reach", "nan"], "'reach'"),
        (["report", TWELVE_MONTHS, "-o", "report.doc"], ".pdf"),
        (["report", TWELVE_MONTHS, "-o", "no/such/directory.xlsx"], "directory.xlsx"),
        (["plan", TWELVE_MONTHS, "--show", "budget"], "'budget'"),
        (["revoke", "nothing"], "owner-"),
    ],
)
def test_error_names_the_value_or_the_fix(command, arguments, quoted_value):
    result = command(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert quoted_value in result.stderr


def test_ambiguous_file_error_names_the_flag(tmp_path, command):
    (path := tmp_path / "sales.csv").write_bytes(make_csv("Date,Sales / 03/04/2024,1 / 05/06/2024,2 / 07/08/2024,3"))
    assert "--date-order" in command("read", path).stderr
    assert parse_output(command("read", path, "--date-order", "dmy")).period[0] == "2024-04"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "unused"),
    [
        ("from forecast.cli import main; main(['--help'], standalone_mode=False)", ["pandas", "numpy", "streamlit"]),
        *(
            (f"from forecast.cli import main; main({arguments}, standalone_mode=False)", ["pandas"])
            for arguments in (["predict", str(TWELVE_MONTHS)], ["read", str(PRODUCTS)], ["compare", str(PRODUCTS)])
        ),
        ("import forecast; forecast.predict([1, 2, 3])", ["streamlit", "sqlalchemy", "altair"]),
    ],
)
def test_unused_libraries_are_not_imported(code, unused):
    imported = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not set(unused) & set(imported.split())
