import pytest

from forecast import ForecastError, Reading, read
from tests.support.reading import make_workbook, parse_records

SALES = [["Month", "Sales"], ["2024-01", 10], ["2024-02", 20], ["2024-03", 30]]


def test_sheet_option_selects_sheet():
    book = make_workbook(Data=SALES, Other=[["Month", "Costs"], ["2023-01", 1], ["2023-02", 2], ["2023-03", 4]])
    assert read(book).series[0].name == "Sales"
    assert read(book, Reading(sheet="other")).values.tolist() == [[1, 2, 4]]


def test_revenue_only_on_a_sheet_named_forecast_is_a_question():
    rates = [["Date", "Gold"], *([f"2024-01-{day}", day + 0.5] for day in range(10, 20))]
    book = make_workbook(Macro=rates, Forecast=SALES)
    with pytest.raises(ForecastError) as error:
        read(book)
    assert (error.value.field, list(error.value.answers)) == ("sheet", ["Forecast", "Macro"])
    assert read(book, Reading(sheet="Forecast")).values.tolist() == [[10, 20, 30]]


def test_joined_sheets_keep_row_addresses_and_exclusions():
    records = parse_records(make_workbook(Q1=SALES, Q2=[["Month", "SALES"], ["2024-04", 5], ["Total", 5]]))
    assert [records.format_row(index) for index in (2, 3)] == ["Sheet 'Q1', row 4", "Sheet 'Q2', row 2"]
    assert [(group.format_row(0), group.amounts["Sales"][0]) for group in records.excluded] == [
        ("Sheet 'Q2', row 3", 5)
    ]
