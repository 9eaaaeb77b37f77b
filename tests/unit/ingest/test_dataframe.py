"""A pandas object is interpreted like the same table in a file."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecast import ForecastError, Reading, read

HEADINGS = ["Sales (EUR)", "Rent", "Budget", "Units", "Close", "Cash balance", "North", "Cost in $", "Net profit"]


@settings(max_examples=60, derandomize=True)
@given(
    seed=st.integers(0, 999),
    names=st.lists(st.sampled_from(HEADINGS), min_size=1, max_size=5, unique=True),
    frequency=st.sampled_from(["MS", "ME", "QS", "W-MON", "D", "B"]),
    has_total=st.booleans(),
    has_date_column=st.booleans(),
)
def test_dataframe_and_csv_give_equal_datasets(seed, names, frequency, has_total, has_date_column):
    dates = pd.date_range("2015-01-01", periods=30, freq=frequency, name="Date")
    frame = pd.DataFrame(np.random.default_rng(seed).uniform(100, 900, (30, len(names))).round(2), dates, names)
    if has_total:
        frame["Total"] = frame.sum(axis=1).round(2)
    actual = read(frame.reset_index() if has_date_column else frame)
    expected = read(frame.to_csv().encode())
    assert (actual.series, actual.timeline, actual.coverage) == (expected.series, expected.timeline, expected.coverage)
    np.testing.assert_allclose(actual.values, expected.values)
    np.testing.assert_equal(actual.plans, expected.plans)


def test_dataframe_keeps_currency_cost_and_budget_roles():
    columns = {"Rent": [4, 4, 5], "Sales (EUR)": [10, 20, 30], "Budget": [12, 22, 32]}
    reading = Reading(period="month")
    dataset = read(pd.DataFrame(columns, pd.period_range("2024-01", periods=3, freq="M")), reading)
    roles = [(series.name, series.currency, series.is_cost) for series in dataset.series]
    assert roles == [("Sales (EUR)", "€", False), ("Rent", "", True)]
    assert (dataset.plans["Budget"].tolist(), dataset.source.reading) == ([12, 22, 32], reading)


def test_dataframe_zeros_and_future_periods_are_actuals():
    sales = pd.Series([5] * 6 + [0] * 6, pd.period_range("2090-01", periods=12, freq="M"))
    assert read(sales).values.tolist() == [sales.tolist()]


def test_dataframe_series_may_end_in_different_periods():
    dataset = read(pd.DataFrame({"A": [1, 2, None, None], "B": [4, 5, 7, 9]}))
    assert dataset.values[dataset.get_series_index("B")].tolist() == [4, 5, 7, 9]


def test_dataframe_floats_with_three_decimals_are_not_thousands():
    frame = pd.DataFrame({"Month": ["2024-01", "2024-02", "2024-03"], "Sales": [987.0, 1.204, 1.315]})
    assert read(frame).values.tolist() == [[987, 1.204, 1.315]]


def test_dataframe_can_be_filtered_by_an_index_level():
    index = pd.MultiIndex.from_product([["2024-01", "2024-02"], ["N", "S"]], names=["Month", "Region"])
    sales = pd.Series([1, 2, 3, 4], index, name="Sales")
    assert read(sales, Reading(filters=[("Region", "S")])).values.tolist() == [[2, 4]]


def test_read_accepts_an_open_file():
    assert read(io.StringIO("Month,Sales\n2024-01,5\n2024-02,7\n")).values.tolist() == [[5, 7]]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (5, "not_a_table"),
        ([], "empty_data"),
        ([1, np.inf], "value_too_large"),
        ([np.nan, np.nan], "no_actuals"),
        (pd.DataFrame([[1, 2]], columns=["A", "A"]), "duplicate_columns"),
    ],
)
def test_invalid_dataframe_raises_its_code(data, code):
    with pytest.raises(ForecastError) as error:
        read(data)
    assert error.value.code == code
