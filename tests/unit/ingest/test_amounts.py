"""Which column is the revenue, and what kind of series each column is."""

import numpy as np
import pandas as pd
import pytest

from forecast import Reading, read
from tests.support.data import make_csv, make_monthly_csv
from tests.support.reading import get_error, get_values, read_text


def make_random_walk(count, start=200, step=0.01, seed=0):
    return (start * np.exp(np.random.default_rng(seed).normal(0, step, count).cumsum())).round(2)


def make_daily_csv(columns):
    frame = pd.DataFrame(columns)
    return frame.set_axis(pd.date_range("2024-01-01", periods=len(frame), name="Date")).to_csv().encode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Month,Aa,Bb,Cc / 2024-01,10,50,500 / 2024-02,12,50,600 / 2024-03,9,60,540", "Cc"),
        ("Month,Sales,Price,Foo / 2024-01,10,50,500 / 2024-02,12,50,600 / 2024-03,9,60,540", "Foo"),
        ("Month,Sales,Aa,Bb / 2024-01,100,0.2,20 / 2024-02,150,0.1,15 / 2024-03,90,0.2,18", "Sales"),
        ("Month,Aa,Bb,Cc / 2024-01,4,10,6 / 2024-02,5,20,15 / 2024-03,9,30,21", "Bb"),
        ("Month,Online sales,Wholesale,Total / 2024-01,10,50,64 / 2024-02,11,60,75 / 2024-03,12,55,72", "Total"),
        ("Month,Units,Full price sales / 2024-01,3,50 / 2024-02,7,60 / 2024-03,4,55", "Full price sales"),
        ("Month,Units,Sales excl. VAT / 2024-01,3,50 / 2024-02,7,60 / 2024-03,4,55", "Sales excl. VAT"),
        ("Month,Noodles,Dim Sum / 2024-01,90,50 / 2024-02,70,60 / 2024-03,80,55", "Noodles"),
        ("Month,Tea,Coffee / 2024-01,9,5 / 2024-02,7,6 / 2024-03,,8", "Coffee"),
        ("Month,Sales,Foo,Bar / 2024-01,100,1.1,110 / 2024-02,150,1.2,180 / 2024-03,90,1.1,99", "Sales"),
        ("Date,Sale levy,Item sales / 2024-01-02,-9,50 / 2024-01-02,-20,70 / 2024-01-09,-8,40", "Item sales"),
        ("Date,Items,Order amount / 2024-01-02,3,50 / 2024-01-02,7,60 / 2024-01-09,4,55", "Order amount"),
        ("Date,Amount,Fee,Net / 2024-01-02,50,2,48 / 2024-01-02,70,3,67 / 2024-01-09,40,1,39", "Amount"),
        ("Date,Aa,Bb,Cc / 2024-01-02,7,,93 / 2024-01-03,,50,143 / 2024-01-09,4,,139 / 2024-01-09,,9,148", "Bb"),
    ],
)
def test_main_series_follows_arithmetic_then_headings(text, expected):
    series = read_text(text).series[0]
    assert (series.name, series.kind) == (expected, "flow")


def test_revenue_is_quantity_times_price_less_a_fractional_discount():
    text = "Date,Quantity,Unit price,Discount / 2024-01-02,20,5,0 / 2024-01-02,30,10,0.1 / 2024-01-29,15,8,0.5"
    assert get_values(read_text(text, period="month")) == {"2024-01": 100 + 270 + 60}


@pytest.mark.parametrize(("is_line_total", "expected"), [(True, "Price"), (False, "Revenue")])
def test_price_that_already_includes_the_quantity_is_not_multiplied(is_line_total, expected):
    lines = [(quantity, price) for price in (7.5, 12.25) for quantity in (21, 22, 33, 45)]
    rows = [f"2024-01-05,{quantity},{price * quantity if is_line_total else price}" for quantity, price in lines]
    dataset = read_text("Date,Quantity,Price / " + " / ".join(rows), period="month")
    assert (dataset.series[0].name, dataset.values[0, 0]) == (expected, 121 * 19.75)


def test_small_unit_prices_of_large_quantities_are_multiplied():
    rng = np.random.default_rng(0)
    quantities, prices = rng.integers(10, 90, 40), rng.uniform(2, 3, 40).round(2)
    dataset = read(make_daily_csv({"Quantity": quantities, "Unit price": prices}))
    assert dataset.values[0].sum() == pytest.approx(quantities @ prices)


def test_unrelated_columns_with_unknown_headings_raise_a_question():
    text = "Date,Foo,Bar / 2024-01-02,50.5,31.2 / 2024-01-02,70.25,12.9 / 2024-01-09,40,99.1"
    error = get_error(text)
    assert (error.field, list(error.answers)) == ("amount", ["Foo", "Bar"])
    assert get_values(read_text(text, amount="bar", period="month")) == {"2024-01": 143.2}


def test_price_bars_are_found_under_any_headings_and_order():
    closes = make_random_walk(90)
    opens = np.concatenate([[200], closes[:-1]]) + 0.05
    margins = np.random.default_rng(1).uniform(0, 2, (2, 90))
    highs, lows = np.maximum(opens, closes) + margins[0], np.minimum(opens, closes) - margins[1]
    dataset = read(make_daily_csv({"Aa": lows, "Bb": opens, "Cc": closes, "Dd": highs}))
    assert (dataset.series[0].name, dataset.series[0].kind, dataset.values[0, 0]) == ("Cc", "price", closes[30])


def test_four_ordered_regions_are_not_price_bars():
    season = 1 + 0.1 * np.sin(np.arange(90))
    noise = np.random.default_rng(0).normal(1, 0.004, (4, 90))
    dataset = read(
        make_daily_csv({name: (100 + 5 * index) * season * noise[index] for index, name in enumerate("ABCD")})
    )
    assert {series.kind for series in dataset.series} == {"flow"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [(make_random_walk(120), "price"), (100 + np.arange(120) / 3 + np.random.default_rng(0).normal(0, 1, 120), "flow")],
)
def test_daily_random_walk_is_a_price_and_a_noisy_trend_is_not(values, expected):
    assert read(make_daily_csv({"Foo": values})).series[0].kind == expected


def test_currency_per_unit_is_a_price():
    assert read_text("Month,Diesel total €/l / 2024-01,1.5 / 2024-02,1.7").series[0].kind == "price"


def test_weekly_random_walk_is_a_price():
    prices = pd.Series(make_random_walk(80), pd.date_range("2022-01-03", periods=80, freq="7D"), name="Diesel")
    assert read(prices).series[0].kind == "price"


def test_monthly_closes_under_a_ticker_raise_a_question():
    closes = make_random_walk(24, step=0.05)
    assert get_error(make_monthly_csv(closes, "IBM").decode()).field == "kind"
    assert read(make_monthly_csv(closes, "IBM"), Reading(kind="price")).series[0].kind == "price"
    assert read(make_monthly_csv(closes, "EMEA")).series[0].kind == "flow"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Month,Walmart,Target / 2024-01,913,871 / 2024-02,944,902", []),
        ("Month,Basic plan,Pro plan,Add-ons / 2024-01,900,2000,30 / 2024-02,950,2100,35", []),
        ("Month,Sales,Target / 2024-01,913,871 / 2024-02,944,902", ["Target"]),
        ("Month,Shop,Target / 2024-01,913,900 / 2024-02,944,1000", ["Target"]),
        ("Month,Tea,Tea budget / 2024-01,913,871 / 2024-02,944,902", ["Tea budget"]),
        ("Month,Shop,Target / 2024-01,913,871 / 2024-02,944,902 / 2024-03,,955", ["Target"]),
        ("Month,Client,Sales / 2024-01,Target,9 / 2024-01,,4 / 2024-02,Target,8 / 2024-02,,5", []),
    ],
)
def test_budget_needs_evidence_beyond_its_heading(text, expected):
    assert list(read_text(text).plans) == expected


@pytest.mark.parametrize("rows", ["Amount,Currency / {},5,usd / {},7,usd / {},9,eur", "Amount / {},$5 / {},$7 / {},€9"])
def test_currencies_are_never_added(rows):
    dataset = read_text("Date," + rows.format("2024-01-02", "2024-01-09", "2024-01-30"), period="month")
    assert [(series.name, series.currency) for series in dataset.series] == [("Amount ($)", "$"), ("Amount (€)", "€")]
    assert dataset.values.tolist() == [[12], [9]]


def test_each_ticker_is_a_series():
    dataset = read_text("Month,Ticker,Close / 2024-01,A,1 / 2024-01,B,10 / 2024-02,A,2 / 2024-02,B,20")
    assert [series.name for series in dataset.series] == ["A", "B"]
    assert dataset.values.tolist() == [[1, 2], [10, 20]]


def test_balance_takes_its_last_value():
    dataset = read_text("Date,Balance / 2024-01-20,9 / 2024-01-20,7 / 2024-01-03,5", period="month")
    assert get_values(dataset) == {"2024-01": 9}


def test_cash_beside_card_is_a_flow():
    assert read_text("Month,Cash,Card / 2024-01,5,9 / 2024-02,7,8").series[0].kind == "flow"


def test_statement_links_its_subtotals_and_their_blanks_are_zero():
    dataset = read_text(
        ",Jan 2024,Feb 2024,Mar 2024 / Income / Shop,5,,7 / Web,4,6,9 / Total Income,9,6,16 / Expenses / Rent,2,2,2"
        " / Web,1,,3 / Total Expenses,3,2,5 / Net Income,6,4,11"
    )
    by_name = {series.name: series for series in dataset.series}
    assert dataset.series[0].name == "Total Income"
    assert by_name["Net Income"].parts == (("Total Income", 1), ("Total Expenses", -1))
    assert list(get_values(dataset, "Shop").values()) == [5, 0, 7]
    assert (by_name["Expenses: Web"].is_cost, by_name["Web"].is_cost) == (True, False)


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        ("North,South,West", ("North", "South", "West")),
        ("North,South,Rent", ("North", "South")),
        ("Sales,Foo,Bar", ()),
        ("Shop sales,Rent,Utilities", ()),
    ],
)
def test_columns_with_no_total_are_offered_as_parts(headings, expected):
    dataset = read(make_csv(f"Month,{headings} / 2024-01,5,9,3 / 2024-02,7,8,4 / 2024-03,6,6,9"))
    assert dataset.source.choices["parts"] == expected


def test_column_of_ones_is_not_the_main_series():
    rows = [f"2024-0{month},1,{60 + month}.5" for month in range(1, 8)]
    assert read_text(" / ".join(["Month,Nominal,Xq", *rows])).series[0].name == "Xq"


def test_income_lines_of_a_long_statement_are_offered_as_parts():
    costs = " / ".join(f"Cost {number},1,{number},2" for number in range(90))
    dataset = read_text(f",Jan 2024,Feb 2024,Mar 2024 / Shop sales,500,300,700 / Consulting,400,600,900 / {costs}")
    assert dataset.source.choices["parts"] == ("Shop sales", "Consulting")


@pytest.mark.parametrize(
    ("lines", "name", "expected"),
    [
        ("Sales,50,30,70 / Consulting,40,,90 / Service fees,1,2,3", "Total Income", [91, 32, 163]),
        ("Shop,50,30,70 / Web,40,60,90 / Discounts,-5,0,-2", "Total Income", [85, 90, 158]),
        ("Shop,50,30,70 / Web,40,60,90 / Net sales,90,90,160", "Net sales", [90, 90, 160]),
        ("Shop,50,30,70 / of which online,9,8,7 / Web,40,60,90 / Orders,3,5,4", "Total Income", [90, 90, 160]),
        ("Shop,50,30,70 / Web,40,60,90 / ,90,90,160", "Total Income", [90, 90, 160]),
        ("Gross sales,55,33,78 / Net sales,50,30,70", "Net sales", [50, 30, 70]),
        ("Sales,50,30,70 / Insurance,3,3,4 / Staff costs,9,9,8", "Sales", [50, 30, 70]),
        ("Sales,50,30,70 / Growth %,1,-40,133", "Sales", [50, 30, 70]),
    ],
)
def test_income_section_opens_on_its_total(lines, name, expected):
    dataset = read_text(f",Jan 2024,Feb 2024,Mar 2024 / Income / {lines} / Expenses / Rent,7,7,7 / Power,1,2,4")
    assert (dataset.series[0].name, dataset.values[0].tolist()) == (name, expected)


@pytest.mark.parametrize(
    ("other_columns", "expected"),
    [
        ({"Dividend": 1.5, "Earnings": np.linspace(8, 9, 60).round(2)}, "Price"),
        ({"Volume": np.random.default_rng(0).integers(10**5, 10**6, 60)}, "Price"),
        ({"Earnings": np.random.default_rng(0).integers(10**3, 10**4, 60)}, "Earnings"),
    ],
)
def test_price_comes_before_earnings_per_share_and_traded_volume(other_columns, expected):
    assert read(make_daily_csv(other_columns | {"Price": make_random_walk(60)})).series[0].name == expected


def test_share_price_is_a_price():
    series = read_text("Year,EPS,Share price / 2020,2.1,50.2 / 2021,2.4,61.3 / 2022,2.2,55.8").series[0]
    assert (series.name, series.kind) == ("Share price", "price")


def test_commodity_price_is_a_price_and_has_no_share_split():
    prices = make_random_walk(60) * np.repeat([1, 0.5], 30)
    dataset = read(make_daily_csv({"Spot price (dollars per barrel)": prices}))
    assert (dataset.series[0].kind, dataset.notes) == ("price", ())


def test_amount_that_is_constant_for_each_product_may_be_its_unit_price():
    rows = [
        f"2024-0{month}-{day},{item},{month % 2 + 1},{price}"
        for month in range(1, 5)
        for day, item, price in (("02", "Mug", 5), ("28", "Cap", 9))
    ]
    text = " / ".join(["Date,Item,Qty,Amount", *rows])
    assert list(get_error(text).answers) == ["Amount", "Revenue"]
    assert read_text(text, amount="Revenue").values[0].tolist() == [28, 14, 28, 14]


def test_grid_of_years_keeps_its_currencies_apart():
    dataset = read_text("Month,2023,2024 / Jan,$5,$6 / Feb,€7,€8 / Mar,$9,$3")
    assert [np.nansum(values) for values in dataset.values] == [23, 15]


@pytest.mark.parametrize("headings", ["sales_id,Sales value", "id_venda,valor_venda", "amount_expected,amount_billed"])
def test_identifier_or_expected_amount_is_not_the_main_column(headings):
    dataset = read_text(f"Date,{headings} / 2024-01-03,71,50 / 2024-01-03,94,80 / 2024-02-11,63,45 / 2024-05-20,88,61")
    assert dataset.series[0].name == headings.split(",")[1]
