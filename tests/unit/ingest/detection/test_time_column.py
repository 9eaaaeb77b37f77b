import numpy as np
import pandas as pd
import pytest

from tests.support.reading import (
    FIRST_QUARTER,
    get_values,
    parse_records,
    read_text,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Quarter,Sales / Q4 23,1 / Q1 24,2", {"2023-Q4": 1, "2024-Q1": 2}),
        ("Quarter,Sales / 2023年第四季度,1 / 2024年第一季度,2", {"2023-Q4": 1, "2024-Q1": 2}),
        ("Year,Quarter,Sales / 2023,4,1 / 2024,1,2", {"2023-Q4": 1, "2024-Q1": 2}),
        ("Date,Sales / 2023-09-30,1 / 2023-12-30,2 / 2024-04-01,3", {"2023-Q3": 1, "2023-Q4": 2, "2024-Q1": 3}),
        ("Year,Sales / 2021,1 / 2022,2 / 2023,3", {"2021": 1, "2022": 2, "2023": 3}),
        ("Year,Sales / 2011/12,1 / 2012/13,2", {"2011": 1, "2012": 2}),
        (",FY22,FY23,FY24 / Revenue,1,2,3", {"2022": 1, "2023": 2, "2024": 3}),
        ("Segment revenue,2021,2022,2023 / Tea,5,7,6", {"2021": 5, "2022": 7, "2023": 6}),
        (",2021,2022,2023 / Revenue,5,7,6", {"2021": 5, "2022": 7, "2023": 6}),
        ("Month,Sales / Nov,1 / Dec,2 / Jan,3", {"11": 1, "12": 2, "13": 3}),
        ("x,y / 1,1 / 2,2 / 3,4", {"1": 1, "2": 2, "3": 4}),
        ("1,4200 / 2,4300 / 3,4000", {"1": 4200, "2": 4300, "3": 4000}),
        ("Month,Sales / 1,5 / 2,6 / 5,9", {"1": 5, "2": 6, "3": None, "4": None, "5": 9}),
        ("Sales / 1,200 / 950 / 1,400", {"1": 1200, "2": 950, "3": 1400}),
        ("4200 / 4300 / 4000", {"1": 4200, "2": 4300, "3": 4000}),
        ("4200,4300,4000,4400", {"1": 4200, "2": 4300, "3": 4000, "4": 4400}),
        ("Month,1,2,3 / Sales,5,7,6", {"1": 5, "2": 7, "3": 6}),
        ("Month,Sales / 2024-01,5", {"2024-01": 5}),
        ("Year,Nov,Dec,Jan / FY2024,1,2,3", {"2023-11": 1, "2023-12": 2, "2024-01": 3}),
        (
            "Month,Sales / 2024-01,10 / 2024-02,20 / 2024-04,40",
            {"2024-01": 10, "2024-02": 20, "2024-03": None, "2024-04": 40},
        ),
        (
            "Date,Amount / 2024-01-03,5 / 2024-01-29,5 / 2024-04-28,7",
            {"2024-01": 10, "2024-02": 0, "2024-03": 0, "2024-04": 7},
        ),
        ("Month,Close / 2024-01,5 / 2024-02,0 / 2024-03,7", {"2024-01": 5, "2024-02": None, "2024-03": 7}),
        (
            "Date,Close / 2024-01-05,5 / 2024-01-08,6 / 2024-01-10,7",
            {"2024-01-05": 5, "2024-01-08": 6, "2024-01-10": 7},
        ),
    ],
)
def test_read_infers_periods(text, expected):
    assert get_values(read_text(text)) == expected


def make_time_columns(kind):
    """Return columns, by heading, that give the periods of 60 rows."""
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, 60), "D")
    months, daily = pd.date_range("2019-04-01", periods=60, freq="MS"), pd.date_range("2024-01-10", periods=60)
    quarters = pd.date_range("2005-01-01", periods=60, freq="QS")
    return {
        "shipped": {"Ship date": days + pd.to_timedelta(rng.integers(1, 9, 60), "D"), "Order date": days},
        "billed": {
            "Period start": days.sort_values() - pd.to_timedelta(rng.integers(1, 60, 60), "D"),
            "Date": days.sort_values(),
        },
        "imported": {"Imported": ["2025-03-01"] * 60, "Date": days},
        "compact": {"Date": days.strftime("%Y%m%d")},
        "short compact": {"Date": days.sort_values().strftime("%y%m%d")},
        "serial": {"Date": (days.sort_values() - pd.Timestamp("1899-12-30")).days},
        "year and month": {"Year": months.year, "Month": months.month},
        "floats": {"Year": months.year.astype(float), "Month": months.month.astype(float)},
        "month and year": {"Month": months.month, "Year": months.year},
        "year and quarter": {"Year": quarters.year, "Quarter": quarters.quarter},
        "year, month and day": {"Year": daily.year, "Month": daily.month, "Day": daily.day},
        "years": {"Year": rng.integers(2018, 2024, 60)},
    }[kind]


@pytest.mark.parametrize(
    "kind",
    [
        "shipped",
        "billed",
        "imported",
        "compact",
        "short compact",
        "serial",
        "year and month",
        "floats",
        "month and year",
        "year and quarter",
        "year, month and day",
        "years",
    ],
)
def test_nonsense_headings_do_not_change_the_time_column(kind):
    frame = pd.DataFrame(make_time_columns(kind) | {"Sales": np.random.default_rng(1).uniform(5, 900, 60).round(2)})
    expected = parse_records(frame.to_csv(index=False).encode())
    nonsense = parse_records(frame.to_csv(index=False, header=["Xq", "Zv", "Wj", "Kx"][: frame.shape[1]]).encode())
    assert expected.style == "dated"
    assert (nonsense.unit, nonsense.ordinals.tolist()) == (expected.unit, expected.ordinals.tolist())


@pytest.mark.parametrize(("kind", "expected"), [("shipped", "Order date"), ("billed", "Date"), ("imported", "Date")])
def test_transaction_date_is_the_time_column(kind, expected):
    data = pd.DataFrame(make_time_columns(kind) | {"Sales": 9.5}).to_csv(index=False).encode()
    assert parse_records(data).source.guesses["period_column"] == expected


def test_year_and_month_can_be_floats():
    assert get_values(read_text("Year,Month,Sales / 2024.0,1.0,10 / 2024.0,2.0,20 / 2024.0,3.0,30")) == FIRST_QUARTER


def test_amounts_near_serial_dates_are_not_the_time_axis():
    dataset = read_text("Shop,Jan,Feb,Mar,Apr / North,900,950,980,990 / South,45000,45001,45002,45003")
    assert list(get_values(dataset, "South").values()) == [45000, 45001, 45002, 45003]


@pytest.mark.parametrize(("heading", "sort_index"), [("Store", 0), ("store_id", 0), ("store_id", 1)])
def test_numbered_stores_beside_years_are_not_periods(heading, sort_index):
    pairs = sorted(((store, year) for store in (1, 2, 3) for year in (2022, 2023, 2024)), key=lambda x: x[sort_index])
    dataset = read_text(" / ".join([f"{heading},Year,Sales", *(f"{store},{year},10" for store, year in pairs)]))
    assert get_values(dataset, "Sales") == {"2022": 30, "2023": 30, "2024": 30}
