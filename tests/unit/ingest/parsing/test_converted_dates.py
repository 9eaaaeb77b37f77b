import datetime

from forecast import Reading, read
from tests.support.reading import (
    FIRST_QUARTER,
    get_note,
    get_values,
    make_workbook,
    read_text,
)


def test_dates_converted_with_other_order_are_swapped_back():
    days = [datetime.date(2024, month, day) for month in (1, 2, 3) for day in (2, 9, 16, 29)]
    cells = [f"{day:%d/%m/%Y}" if day.day > 12 else datetime.date(2024, day.day, day.month) for day in days]
    book = make_workbook(
        Data=[["Date", "Sales"], *([cell, day.month * 2.5] for cell, day in zip(cells, days, strict=True))]
    )
    dataset = read(book, Reading(period="month"))
    assert get_values(dataset) == FIRST_QUARTER
    assert get_note(dataset, "source.swapped_dates") == {}


def test_correct_dates_among_text_dates_are_not_swapped():
    rows = [
        f"2024-0{month}-0{day},{month * 2.5} / {day + 20}/0{month}/2024,{month * 2.5}"
        for month in (1, 2, 3)
        for day in (4, 8)
    ]
    assert get_values(read_text(" / ".join(["Date,Sales", *rows]), period="month")) == FIRST_QUARTER


def test_months_converted_to_days_are_restored():
    dataset = read_text("Month,Sales / 2026-11-23,1 / 2026-12-23,2 / 2026-01-24,3 / 2026-02-24,5")
    assert get_values(dataset) == {"2023-11": 1, "2023-12": 2, "2024-01": 3, "2024-02": 5}
