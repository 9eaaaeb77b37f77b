import numpy as np
import pandas as pd
import pytest

from tests.support.reading import (
    get_error,
    get_note,
    parse_records,
    read_text,
)


def test_identifier_is_not_a_series():
    text = "Order ID,Date,Size / 9000,2024-01-02,large / 9001,2024-02-17,small / 9002,2024-03-05,small"
    assert get_error(text).code == "no_numbers"


def list_series(text):
    return {measure.name for measure in parse_records(text).measures}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Part B", "0,1,0,1"),
        ("Part B", "1,2,3,4"),
        ("South", "45000,45001,45002,45003"),
        ("South", "2001,2002,2003,2004"),
        ("Trading days", "21,20,22,21"),
        ("Phone", "1200,1350,1280,1400"),
        ("Key accounts", "1200,1350,1280,1400"),
        ("", "12,9,15,11"),
    ],
)
def test_numeric_column_is_a_series(name, cells):
    rows = [f"2024-0{month},{month * 11},7,{cell},8" for month, cell in enumerate(cells.split(","), 1)]
    assert list_series(" / ".join([f"Month,A,B,{name},C", *rows])) == {"A", "B", name or "Column D", "C"}


def test_sparse_daily_column_is_a_series_for_every_end_date():
    days, rng = pd.date_range("2020-01-01", periods=1830), np.random.default_rng(0)
    rows = [f"{day:%Y-%m-%d},{rng.integers(50, 99)},{rng.poisson(0.2)}" for day in days]
    assert all(list_series(" / ".join(["Date,Tea,Urn", *rows[:end]])) == {"Tea", "Urn"} for end in range(1800, 1830, 3))


@pytest.mark.parametrize(
    "cells",
    [
        "01 North,02 South,01 North",
        "1012 AB,3511 LX,9711 HV",
        "02134,10001,94107",
        "10117,80331,20097",
        "Store 1,Store 2,Store 3",
    ],
)
def test_codes_and_categories_are_labels(cells):
    rows = [f"2024-01-{day:02},{cell},{day * 1.5}" for day in (3, 4, 9) for cell in cells.split(",")]
    records = parse_records(" / ".join(["Date,Xq,Sales", *rows]))
    assert (list(records.labels), [measure.name for measure in records.measures]) == (["Xq"], ["Sales"])


def test_amounts_that_repeat_each_month_are_not_codes():
    rows = [
        f"2024-0{month},{name},5,{fee}"
        for month in (1, 2, 3)
        for name, fee in zip("ABC", (12341, 23452, 34563), strict=True)
    ]
    assert list_series(" / ".join(["Month,Client,Sales,Xq", *rows])) == {"Sales", "Xq"}


def test_row_counter_and_date_parts_are_not_series():
    rows = [f"{month - 1},2024-{month:02},{month},2024,{month * month}" for month in range(1, 13)]
    assert list_series(" / ".join([",When,Xq,Zv,Sales", *rows])) == {"Sales"}


def test_unread_columns_are_reported():
    rows = [f"2024-0{month},{month * 3},{9 if month == 2 else ''},,2023-0{month},1" for month in range(1, 6)]
    dataset = read_text(" / ".join(["Month,Sales,,,Date,Rent", *rows]))
    assert get_note(dataset, "source.stray_numbers") == {"columns": ["Column C"]}
    assert get_note(dataset, "source.side_table") == {"column": "E"}


@pytest.mark.parametrize(("step", "expected"), [(1, {"Bar"}), (37, {"Foo", "Bar"})])
def test_prefixed_serial_numbers_are_not_currency_amounts(step, expected):
    rows = " / ".join(f"2024-01-{day:02},R{100 + step * day},{day * 7 % 11}.5" for day in range(1, 29))
    assert list_series(f"Date,Foo,Bar / {rows}") == expected
