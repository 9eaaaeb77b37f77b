import numpy as np
import pandas as pd
import pytest

from tests.support.reading import (
    get_error,
    get_values,
    make_daily_rows,
    read_text,
)


def test_end_months_with_missing_days_are_partial():
    coverage = read_text("Date,Sales / " + make_daily_rows("2024-01-20", "2024-07-04")).coverage
    assert (coverage.first_unfinished, coverage.last_share) == (True, pytest.approx(4 / 31))
    complete = read_text("Date,Sales / " + make_daily_rows("2024-01-01", "2024-06-30")).coverage
    assert (complete.first_unfinished, complete.last_share) == (False, 1)


def test_weeks_are_spread_over_their_days():
    months = get_values(read_text("Week,Sales / " + make_daily_rows("2024-01-01", "2024-12-23", "700", step=7)))
    assert [months[code] for code in ("2024-01", "2024-02", "2024-04")] == [3100, 2900, 3000]


def test_one_weekend_session_does_not_make_other_weekends_gaps():
    days = [8, 9, 10, 12, 14, 15, 16, 17, 18, 19, 22, 23, 24, 25, 26]
    dataset = read_text("Date,Close / " + " / ".join(f"2024-01-{day:02},{100 + day}" for day in days))
    assert get_values(dataset) == {f"2024-01-{day:02}": 100 + day for day in days}
    assert dataset.timeline.format_code(len(days)) == "2024-01-29"


@pytest.mark.parametrize(
    "pattern", ["{year} H{half}", "H{half} {year}", "{half}H{year}", "{year}-S{half}", "{year}-{month:02}"]
)
def test_half_years_are_summed_by_year(pattern):
    labels = [pattern.format(year=year, half=half, month=half * 6) for year in (2022, 2023, 2024) for half in (1, 2)]
    dataset = read_text(
        " / ".join(["Period,Revenue", *(f"{label},{600 + 6 * index}" for index, label in enumerate(labels[:5]))])
    )
    assert get_values(dataset) == {"2022": 1206, "2023": 1230, "2024": 624}
    assert dataset.coverage.last_share == 0.5


def test_two_monthly_figures_are_summed_by_year():
    text = " / ".join(["Month,Sales", *(f"{year}-{month:02},10" for year in (2023, 2024) for month in range(1, 13, 2))])
    assert get_values(read_text(text)) == {"2023": 60, "2024": 60}
    assert get_error(text, period="month").code == "period_too_short"


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("Jan-Feb 2024|Mar-Apr 2024", {"2024": 12}),
        ("H1 2024|H2 2024", {"2024": 12}),
        ("Jan|Mar|May|Jul|Sep|Nov", {"1": 36}),
        ("2024-S1|2024-S2|2024-S3", {"2024-01-01": 6, "2024-01-08": 6, "2024-01-15": 6}),
        ("01.01.2024|02.01.2024|03.01.2024", {"2024-01-01": 6, "2024-01-02": 6, "2024-01-03": 6}),
    ],
)
def test_short_table_has_the_frequency_of_its_labels(labels, expected):
    dataset = read_text(" / ".join(["Period,Sales", *(f"{label},6" for label in labels.split("|"))]))
    assert get_values(dataset) == expected
    assert dataset.timeline.format_label(0)


def test_current_half_year_is_not_cut():
    assert get_values(read_text("Period,Sales / 2025 H2,6 / 2026 H1,6 / 2026 H2,12"))["2026"] == 18


def test_partial_month_columns_are_partial():
    dataset = read_text('Line,"Jan 15-31, 2024",Feb 2024,Mar 2024,"Apr 1-6, 2024" / Income,400,950,980,140')
    assert list(get_values(dataset).values()) == [400, 950, 980, 140]
    assert (dataset.coverage.first_unfinished, dataset.coverage.last_share) == (True, 0.2)


@pytest.mark.parametrize("header", ["Week,Sales", "Week ending,Sales", "Date,Close", "Week ending,Close"])
@pytest.mark.parametrize("first_day", range(1, 8))
def test_weekly_rows_keep_their_dates(header, first_day):
    rows = make_daily_rows(f"2024-01-0{first_day}", "2024-02-20", "70", step=7)
    dataset = read_text(f"{header} / {rows}")
    expected = {row.split(",")[0]: 70 for row in rows.split(" / ")}
    assert get_values(dataset) == expected
    assert [dataset.timeline.parse_index(code) for code in expected] == list(range(len(expected)))


def test_weekly_close_belongs_to_the_month_of_its_date():
    days = pd.date_range("2024-01-05", "2024-05-03", freq="7D")
    dataset = read_text(" / ".join(["Week ending,Close", *(f"{day:%Y-%m-%d},{day:%m%d}.5" for day in days)]))
    assert list(get_values(dataset).values()) == [126.5, 223.5, 329.5, 426.5, 503.5]
    assert np.datetime64(dataset.coverage.last_day, "D") == days[-1]


def test_daily_prices_by_week_are_labelled_with_the_closing_weekday():
    days = pd.bdate_range("2024-01-01", "2024-01-19")
    dataset = read_text(" / ".join(["Date,Close", *(f"{day:%Y-%m-%d},{100 + day.day}" for day in days)]), period="week")
    assert get_values(dataset) == {"2024-01-05": 105, "2024-01-12": 112, "2024-01-19": 119}
