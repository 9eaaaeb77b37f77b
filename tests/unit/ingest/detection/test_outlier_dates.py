import numpy as np
import pandas as pd
import pytest

from forecast import read
from tests.support.reading import get_error, get_note, get_values, make_daily_rows, parse_records, read_text

ORDERS = make_daily_rows("2024-01-01", "2024-12-31", "10", step=3).split(" / ")


@pytest.mark.parametrize("year", ["2042", "2004", "2124", "2025", "2023"])
def test_mistyped_year_is_named_and_excluded(year):
    text = " / ".join(["Date,Amount", *ORDERS[:60], f"{year}-06-28,99", *ORDERS[60:]])
    dataset = read_text(text)
    assert get_values(dataset) == get_values(read_text(" / ".join(["Date,Amount", *ORDERS])))
    assert get_note(dataset, "source.outlier_date_rows")["cells"] == [f"A62 ('{year}-06-28')"]
    (group,) = parse_records(text).excluded
    assert (group.reason, group.row_numbers.tolist(), group.amounts["Amount"].tolist()) == ("outlier_date", [62], [99])


def test_distant_year_is_excluded_from_unsorted_rows():
    rows = np.random.default_rng(0).permutation([*ORDERS, "2042-06-28,99", "1970-01-01,5"])
    assert list(get_values(read_text(" / ".join(["Date,Amount", *rows])))) == [
        f"2024-{month:02}" for month in range(1, 13)
    ]


def test_early_first_order_is_kept():
    assert get_values(read_text(" / ".join(["Date,Amount", "2022-11-03,7", *ORDERS])))["2022-11"] == 7


def test_distant_first_year_of_yearly_table_is_kept():
    rows = [f"{year},{year % 7 + 1}" for year in (1950, *range(2010, 2020))]
    assert read_text(" / ".join(["Year,Sales", *rows])).timeline.start == 1950


def test_dataframe_excludes_the_same_dates_as_a_file():
    days = pd.date_range("2024-01-01", periods=200).insert(50, pd.Timestamp("2042-02-20"))
    assert read(pd.Series(1.0, days)).values.sum() == 200


def test_first_row_of_a_short_file_is_refused_if_it_may_only_be_out_of_order():
    rows = ["2025-01-01,5", *(f"2024-0{month}-0{month},1" for month in range(2, 7))]
    error = get_error(" / ".join(["Date,Amount", *rows]))
    assert (error.code, error.problem[:2]) == ("date_out_of_order", "A2")
    assert np.nansum(read_text(" / ".join(["Date,Amount", *sorted(rows)])).values) == 10


def test_late_entry_that_no_other_year_would_put_in_order_is_kept():
    assert get_values(read_text(" / ".join(["Date,Amount", *ORDERS, "2023-07-10,7"])))["2023-07"] == 7


@pytest.mark.parametrize("years", [(2023, 2023), (2025, 2025), (2042, 2042), (2042, 2043)])
@pytest.mark.parametrize("direction", [1, -1])
def test_two_mistyped_years_at_an_end_of_a_short_file_are_refused(years, direction):
    rows = [f"{year}-{month:02},{month}" for month, year in enumerate([2024] * 10 + list(years), 1)]
    error = get_error(" / ".join(["Month,Sales", *rows[::direction]]))
    assert error.code in ("shifted_year", "date_out_of_order")
    assert f"'{years[0]}-11'" in error.problem or f"'{years[1]}-12'" in error.problem


def test_previous_year_typed_after_december_is_refused():
    rows = [f"2024-{month:02},5" for month in (*range(1, 13), 1, 2)]
    error = get_error(" / ".join(["Month,Sales", *rows]))
    assert (error.code, error.problem[:3]) == ("shifted_year", "A14")


def test_gap_of_a_year_is_read_if_it_has_an_empty_period():
    rows = [*(f"2024-{month:02},5" for month in range(1, 11)), "2025-04,", "2025-11,6", "2025-12,7"]
    assert get_values(read_text(" / ".join(["Month,Sales", *rows])))["2025-12"] == 7


@pytest.mark.parametrize("year", [2023, 2042])
def test_two_mistyped_years_after_irregular_dates_are_refused(year):
    days = ["2024-01-05", "2024-01-19", "2024-02-11", "2024-03-02", f"{year}-04-06", f"{year}-04-08"]
    error = get_error(" / ".join(["Date,Amount", *(f"{day},5" for day in days)]))
    assert (error.code, error.problem[:2]) == ("shifted_year", "A6")
