"""Lists of months and amounts as people type them."""

import pytest

from forecast import read
from tests.unit.ingest.loaders.test_files import get_error_code

AMOUNTS = {"May": 8000, "June": 9250, "July": 11_400, "August": 10_900}


@pytest.mark.parametrize("header", ["", "Sales\n\n", "Month Sales\n"])
@pytest.mark.parametrize(
    "template", ["{} {}", "{} {:,}", "{}: ${:,}", "{} - £{:,}", "{} = {}", "{} 2024   {:,.2f}", "{}, ${:,}"]
)
def test_read_accepts_typed_list(header, template):
    text = header + "\n".join(template.format(*entry) for entry in AMOUNTS.items()) + "\n"
    assert read(text.encode()).values.tolist() == [list(AMOUNTS.values())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("May,8,000\nJune,9,250", [[8000, 9250]]),
        ("Month,Sales\nMay,$8,100\nJune,$9,250", [[8100, 9250]]),
        ("Mai 8.100,50 €\nJuni 9.250,00 €\nJuli 900 €", [[8100.5, 9250, 900]]),
        ("Month,Sales\nMay 24,500\nJun 24,600", [[500, 600]]),
        ("May, 12,500\nJune, 13,250", [[12_500, 13_250]]),
        ("May, 12, 500\nJune, 13, 250", [[12, 13], [500, 250]]),
        ("May 2024,500\nJun 2024,600", [[500, 600]]),
        ("Month,Sales,Units\nMay,$8,100\nJune,$9,250", [[8, 9], [100, 250]]),
    ],
)
def test_read_tells_grouping_comma_from_delimiter(text, expected):
    assert read(text.encode()).values.tolist() == expected


@pytest.mark.parametrize(
    "data", [b"May 24,500\nJun 24,600\nJul 24,700", b"May,12,500\nJune,13,250", b"Sales\nMay,950\nJune,1,250"]
)
def test_read_refuses_comma_that_may_be_either(data):
    assert get_error_code(data) == "ambiguous_comma"


@pytest.mark.parametrize("template", ["{} 5, 2024, ${:,}", "{} 5, 2024, {}", "{} 5, 2024: {:,}", "{} 5, 2024,{}"])
def test_comma_inside_a_date_does_not_split_it(template):
    dataset = read("\n".join(template.format(*entry) for entry in AMOUNTS.items()).encode())
    assert (dataset.timeline.format_code(0), dataset.values.tolist()) == ("2024-05", [list(AMOUNTS.values())])
