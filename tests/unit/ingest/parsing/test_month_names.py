import datetime

import pytest
from babel.dates import format_date

from forecast.ingest.parsing import keywords
from tests.support.reading import (
    FIRST_QUARTER,
    get_values,
    read_text,
)


@pytest.mark.parametrize("language", keywords.list_languages())
@pytest.mark.parametrize("pattern", ["LLLL y", "LLL y", "d MMMM y", "long", "full"])
def test_read_accepts_month_names_of_each_language(language, pattern):
    if language in ("ja", "ko", "vi", "zh") and " " in pattern:
        pattern = "long"
    rows = [f"{format_date(datetime.date(2023, month, 1), pattern, language)}\t{month * 7}" for month in range(1, 13)]
    assert get_values(read_text(" / ".join(["A\tB", *rows]))) == {
        f"2023-{month:02}": month * 7 for month in range(1, 13)
    }


def test_month_names_are_read_across_a_row():
    assert get_values(read_text(",ene 2024,feb 2024,mar 2024 / Ventas,10,20,30")) == FIRST_QUARTER


def test_headings_that_are_months_in_another_language_stay_series():
    dataset = read_text("Month,Set,Out / Jan,1,5 / Feb,7,9 / Mar,3,4")
    assert {series.name for series in dataset.series} == {"Set", "Out"}
