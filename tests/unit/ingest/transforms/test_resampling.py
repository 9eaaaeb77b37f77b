import pytest

from tests.support.reading import get_error, get_values, read_text


def test_quarter_with_missing_month_is_gap_and_last_is_partial():
    dataset = read_text(
        "Month,Sales / " + " / ".join(f"2024-0{month},1" for month in (1, 2, 3, 4, 6, 7)), period="quarter"
    )
    assert (get_values(dataset), dataset.coverage.last_share) == (
        {"2024-Q1": 3, "2024-Q2": None, "2024-Q3": 1},
        pytest.approx(1 / 3),
    )


def test_shorter_unit_is_refused():
    assert get_error("Year,Sales / 2021,1 / 2022,2 / 2023,3", period="month").code == "period_too_short"
