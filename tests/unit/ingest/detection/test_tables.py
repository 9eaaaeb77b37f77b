import pytest

from tests.support.reading import FIRST_QUARTER, get_error, get_note, get_values, read_text


@pytest.mark.parametrize(
    ("text", "code", "location"),
    [
        ("", "empty_file", ""),
        ("Month,Sales", "no_numbers", ""),
        ("Product,Sales / Tea,4 / Coffee,9 / Milk,2", "no_time_column", ""),
        ("Month,Note / 2024-01,a / 2024-02,b", "no_numbers", ""),
        ("Name,Colour / Tea,green / Coffee,black", "no_numbers", ""),
        ("Month,Sales / 2024-01,900 / 2024-02,1,200", "extra_cells", "Line 3"),
        ('Month,Sales / 2024-01,"900 / 2024-02,950 / 2024-03,990', "unclosed_quote", ""),
        ("Date,Sales / 13/01/2024,1 / 14/01/2024,1 / 01/15/2024,2", "mixed_date_orders", "A4"),
        ("Date,Sales / soon,1 / later,2 / never,3", "invalid_date", "A2"),
        ("Day,Sales / Jan 11,1 / Jan 12,2 / Jan 13,3 / Jan 14,3", "missing_year", "A2"),
        ("<html><table>", "unsupported_format", ""),
    ],
)
def test_unreadable_table_raises_error_with_code_and_location(text, code, location):
    error = get_error(text)
    assert error.code == code
    assert location in error.problem


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("Month,Sales / 2024-01,#REF! / 2024-02,5 / 2024-03,7", "B2"),
        ("Line,2024-01,2024-02,2024-03 / Sales,#REF!,5,7", "B2"),
    ],
)
def test_unreadable_first_amount_is_reported(text, cell):
    assert get_note(read_text(text), "source.unreadable_numbers")["cells"] == [f"{cell} ('#REF!')"]


def test_descriptions_take_precedence_over_series_ids():
    text = ",Cars,Vans,Cars,Vans / Type,Raw,Raw,Trend,Trend / ID,A367169W,A367214W,A367259A,A367304A / 2024-01,1,2,3,4"
    names = {series.name for series in read_text(text + " / 2024-02,5,6,7,9").series}
    assert names == {"Raw: Cars", "Raw: Vans", "Trend: Cars", "Trend: Vans"}


def test_second_header_row_can_be_shorter():
    dataset = read_text(
        "data;1USD;1EUR;nr / ;dolar;euro / 20240131;10;4,35;22 / 20240229;20;4,31;43 / 20240329;30;4,30;64"
    )
    assert get_values(dataset, "dolar") == FIRST_QUARTER
