"""Files with the same columns."""

import itertools
import random

import pandas as pd
import pytest

from forecast import ForecastError, Reading, read
from tests.support.files import format_orders, generate_orders, make_file, read_files, sum_orders
from tests.support.reading import get_note, get_values, make_daily_rows

ORDERS = generate_orders("2024-01-01", "2024-06-30")
HEADERS = [("Date", "Order ID", "Region", "Sales"), ("Date", None, "Region", "Sales"), ("Date", None, None, "Sales")]
QUARTER = "Month,Sales / 2024-01,10 / 2024-02,20 / 2024-03,30"


def list_values(dataset, name=None):
    return list(get_values(dataset, name).values())


def test_later_file_wins_and_lists_what_it_restates():
    dataset = read_files(QUARTER, "Month,SALES / 2024-03,35 / 2024-04,40")
    assert list_values(dataset) == [10, 20, 35, 40]
    assert get_note(dataset, "source.restated")["figures"] == ["Sales for Mar 2024 (30.00 → 35.00)"]


@pytest.mark.parametrize("row", ["2024-04,40", "2024-04-01,40", "2024-04-30,40", "Apr 2024,40"])
@pytest.mark.parametrize("earlier", [QUARTER, "Month,Sales / 2024-01-31,10 / 2024-02-29,20 / 2024-03-31,30"])
def test_one_new_month_is_appended_in_any_format(earlier, row):
    dataset = read_files(earlier, f"Month,Sales / {row}")
    assert list_values(dataset) == [10, 20, 30, 40] and not dataset.partial_periods.any()


def test_blank_cells_and_placeholder_zeros_replace_nothing():
    earlier = "Month,Sales,Budget / 2024-01,10,11 / 2024-02,20,21 / 2024-03,30,31 / 2024-04,,41 / 2024-05,,51"
    dataset = read_files(earlier, "Month,Sales / 2024-02,0 / 2024-03, / 2024-04,40")
    assert list_values(dataset) == [10, 20, 30, 40]
    assert dataset.plans["Budget"].tolist() == [11, 21, 31, 41, 51]
    assert "source.restated" not in [note.code for note in dataset.notes]


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("seed", range(8))
def test_any_overlapping_exports_give_the_totals_of_one(header, seed):
    rng = random.Random(seed)
    cuts = [0, *sorted(rng.sample(range(40, len(ORDERS) - 40, 30), 3)), len(ORDERS)]
    exports = []
    for start, stop in itertools.pairwise(cuts):
        # An export starts where the previous one ended, even within a day, or at the start of an earlier day.
        first_date = ORDERS[rng.randrange(start + 1)][0]
        start = start if rng.random() < 0.5 else [order[0] for order in ORDERS].index(first_date)
        exports.append(format_orders(ORDERS[start:stop], header=header))
    assert get_values(read_files(*exports)) == sum_orders(ORDERS)


@pytest.mark.parametrize("header", HEADERS)
def test_export_of_a_month_again_drops_deleted_orders_and_takes_new_amounts(header):
    march = [index for index, order in enumerate(ORDERS) if order[0].startswith("2024-03")]
    revised = [(*order[:3], 999) if index == march[9] else order for index, order in enumerate(ORDERS)]
    del revised[march[30]]
    exports = format_orders(ORDERS, last="2024-04", header=header), format_orders(revised, "2024-03", header=header)
    dataset = read_files(*exports)
    assert get_values(dataset) == sum_orders(revised)
    assert get_note(dataset, "source.restated")["count"] == 1


@pytest.mark.parametrize("header", HEADERS)
def test_late_entry_does_not_erase_the_months_after_it(header):
    late = ("2024-02-10", "A-9999", "North", 555)
    june = format_orders([late, *(order for order in ORDERS if order[0] >= "2024-06")], header=header)
    dataset = read_files(format_orders(ORDERS, last="2024-05", header=header), june)
    assert get_values(dataset) == sum_orders([*ORDERS, late])


@pytest.mark.parametrize("header", HEADERS)
def test_export_that_starts_within_a_day_keeps_the_rest_of_that_day(header):
    start = [order[0] for order in ORDERS].index("2024-03-15") + 1
    exports = format_orders(ORDERS, last="2024-04", header=header), format_orders(ORDERS[start:], header=header)
    assert get_values(read_files(*exports)) == sum_orders(ORDERS)


def test_order_whose_date_moved_is_counted_once():
    index = max(index for index, order in enumerate(ORDERS) if order[0] < "2024-06")
    revised = [*ORDERS[:index], ("2024-06-02", *ORDERS[index][1:]), *ORDERS[index + 1 :]]
    dataset = read_files(format_orders(ORDERS, last="2024-05"), format_orders(revised, "2024-06"))
    assert get_values(dataset) == sum_orders(revised)


def test_order_numbers_that_restart_remove_nothing():
    months = [[(*order[:3], 50) for order in generate_orders(f"2024-0{n}-01", f"2024-0{n}-28", n)] for n in range(1, 5)]
    totals = get_values(read_files(*map(format_orders, months), period="month"))
    assert totals == sum_orders([order for month in months for order in month])


def test_export_of_one_region_keeps_the_others():
    north = [order for order in ORDERS if order[2] == "North"]
    assert get_values(read_files(format_orders(ORDERS), format_orders(north, "2024-05"))) == sum_orders(ORDERS)


def test_renamed_category_is_not_counted_twice():
    rows = "Month,Product,Sales / " + " / ".join(f"2024-0{n},Tea,10 / 2024-0{n},Cake,5" for n in range(1, 5))
    later = "Month,Product,Sales / 2024-04,Teas,10 / 2024-04,Cake,5 / 2024-05,Teas,11 / 2024-05,Cake,5"
    assert list_values(read_files(rows, later)) == [15, 15, 15, 15, 16]


def test_month_that_no_file_covers_is_unknown_unless_the_business_was_closed():
    earlier, later = format_orders(ORDERS, last="2024-03"), format_orders(ORDERS, "2024-05")
    assert get_values(read_files(earlier, later)) == sum_orders(ORDERS) | {"2024-04": None}
    assert get_values(read_files(earlier, make_file("b.csv", later, follows_closure=True)))["2024-04"] == 0


def test_monthly_history_continues_with_daily_orders():
    dataset = read_files(
        "Month,Sales / 2023-10,9000 / 2023-11,9100 / 2023-12,9200", format_orders(ORDERS, last="2024-06-10")
    )
    assert list_values(dataset)[:4] == [9000, 9100, 9200, sum_orders(ORDERS)["2024-01"]]
    assert dataset.partial_periods[-1] and len(dataset.series) == 1


@pytest.mark.parametrize(("last", "is_partial"), [("2024-01-31", False), ("2024-01-12", True), ("2024-01-02", True)])
def test_monthly_history_continues_with_less_than_a_quarter_of_orders(last, is_partial):
    history = "Month,Sales / 2023-10,9000 / 2023-11,9100 / 2023-12,9200"
    dataset = read_files(history, format_orders(ORDERS, last=last))
    assert list_values(dataset) == [9000, 9100, 9200, sum(order[3] for order in ORDERS if order[0] <= last)]
    assert dataset.partial_periods.tolist() == [False] * 3 + [is_partial]


def test_first_day_of_a_month_continues_daily_rows_as_an_unfinished_month():
    dataset = read_files(f"Date,Sales / {make_daily_rows('2024-01-01', '2024-05-31')}", "Date,Sales / 2024-06-01,100")
    assert (list_values(dataset)[-2:], dataset.partial_periods[-1]) == ([3100, 100], True)


@pytest.mark.parametrize(("heading", "cell"), [("", ""), (",Total", ",9")])
def test_statement_of_one_month_continues_one_of_several(heading, cell):
    earlier = "Account,Jan 2024,Feb 2024,Mar 2024 / Sales,10,20,30 / Rent,4,4,4"
    dataset = read_files(earlier, f"Account,Apr 2024{heading} / Sales,40{cell} / Rent,5{cell}")
    assert dataset.values.tolist() == [[10, 20, 30, 40], [4, 4, 4, 5]]


@pytest.mark.parametrize("order", [1, -1])
def test_date_order_and_decimal_mark_carry_over(order):
    clear = "Date;Sales / 15/01/2024;1.000,5 / 15/02/2024;1.100,5 / 15/03/2024;1.200,5"
    dataset = read_files(*[clear, "Date;Sales / 12/04/2024;1.300"][::order])
    assert list_values(dataset) == [1000.5, 1100.5, 1200.5, 1300]


def test_each_file_keeps_its_own_unambiguous_formats():
    later = 'Date,Sales / 04/15/2024,"1,300.25" / 05/15/2024,1400.75'
    dataset = read_files("Date;Sales / 15/01/2024;1.000,5 / 15/02/2024;1.100,5 / 15/03/2024;1.200,5", later)
    assert list_values(dataset) == [1000.5, 1100.5, 1200.5, 1300.25, 1400.75]


def test_ambiguous_file_is_named_in_its_question():
    ambiguous = "Date,Units / 03/04/2024,1 / 05/06/2024,2 / 07/08/2024,3"
    with pytest.raises(ForecastError) as error:
        read_files(QUARTER, ambiguous)
    assert (error.value.code, error.value.file_index) == ("ambiguous", 1)
    assert (
        read_files(QUARTER, make_file("b.csv", ambiguous, reading=Reading(date_order="mdy"))).series[1].name == "Units"
    )


def test_months_without_a_year_take_it_from_the_file_name():
    files = [make_file(f"sales_{year}.csv", "Month,Sales / Jan,1 / Feb,2 / Mar,3") for year in (2023, 2024)]
    assert get_values(read_files(*files))["2024-02"] == 2


def test_list_of_dataframes_is_combined_and_list_of_values_is_not():
    frames = [
        pd.DataFrame({"Sales": [5.0, 6, 7]}, pd.period_range(start, periods=3, freq="M"))
        for start in ("2024-01", "2024-04")
    ]
    assert read(frames).values.tolist() == [[5, 6, 7, 5, 6, 7]]
    assert read([1, 2, 3]).values.tolist() == [[1, 2, 3]]
