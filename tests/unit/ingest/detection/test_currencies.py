import pytest

from tests.support.reading import get_note, get_values, make_daily_rows, read_text


@pytest.mark.parametrize("direction", [1, -1])
def test_monthly_table_opens_on_the_currency_that_replaced_the_commonest(direction):
    rows = [f"2024-{month:02},{'£' if month < 6 else '€'}{month}" for month in range(1, 8)]
    dataset = read_text(" / ".join(["Month,Sales", *rows[::direction]]))
    assert list(get_values(dataset).values()) == [None] * 5 + [6, 7]
    assert get_note(dataset, "source.currency_changed") == {"old": "£", "new": "€"}


def test_list_has_no_zeros_before_a_currency_change():
    old_rows = make_daily_rows("2024-01-01", "2024-04-30", "1,GBP", step=3)
    dataset = read_text(f"Date,Amount,Currency / {old_rows} / 2024-05-09,5,EUR / 2024-05-09,1,EUR / 2024-06-30,7,EUR")
    assert list(get_values(dataset).values()) == [None] * 4 + [6, 7]


def test_one_last_order_in_another_currency_is_no_currency_change():
    rows = make_daily_rows("2024-01-01", "2024-04-30", "1,GBP", step=3)
    dataset = read_text(f"Date,Amount,Currency / {rows} / 2024-05-01,5,EUR / 2024-05-01,5,EUR")
    assert dataset.series[0].currency == "£"
