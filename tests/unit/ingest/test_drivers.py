import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from forecast import ForecastError, Reading, read
from tests.support.calendar import make_promotion_table, make_sales

TABLE = make_promotion_table().loc["2024-09":]


def read_table(table, **options):
    return read(table.to_csv().encode(), Reading(**options))


@pytest.mark.parametrize("spelling", [(0, 1), ("No", "Yes"), ("", "x"), ("", 1), (False, True), ("Nein", "Ja")])
def test_flag_is_read_in_any_spelling(spelling):
    dataset = read_table(TABLE.assign(Promo=TABLE.Promo.map(dict(enumerate(spelling)))), drivers=["promo"])
    detail = dataset.details["Sales"]
    assert [series.name for series in dataset.series] == ["Sales"]
    assert detail.drivers["Promo"].tolist() == TABLE.Promo.tolist()
    assert_allclose(detail.totals, TABLE.Sales.dropna())


def test_only_a_column_filled_into_the_future_is_offered_and_none_is_used():
    dataset = read_table(TABLE.assign(Tax=(TABLE.Sales * 0.2).fillna(0).round(2), Budget=TABLE.index.day + 100))
    assert dataset.source.choices["planned_drivers"] == ("Promo",)
    assert dataset.details["Sales"].drivers == {}


def test_future_rows_of_several_stores_are_not_zero_sales():
    table = pd.concat([TABLE.assign(Store="North"), TABLE.assign(Store="South", Promo=1 - TABLE.Promo)])
    dataset = read_table(table, drivers=["Promo"], filters=[("Store", "South")], period="day")
    assert dataset.values.shape[1] == TABLE.Sales.count()
    assert dataset.details["Sales"].drivers["Promo"].tolist() == (1 - TABLE.Promo).tolist()


def test_price_as_a_driver_keeps_the_revenue_derived_from_it():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"Quantity": rng.integers(1, 9, 40), "Unit price": rng.choice([2.5, 3.95, 4.25], 40)},
        TABLE.index[:20].repeat(2),
    )
    expected = (table.Quantity * table["Unit price"]).groupby(level=0).sum()
    assert_allclose(read_table(table, drivers=["Unit price"]).values[0], expected)


def test_zeros_typed_for_the_rest_of_the_month_are_not_daily_totals():
    sales = make_sales("2024-01-01", "2024-06-30", lambda dates: np.where(dates > "2024-06-10", 0, 100)).round(2)
    dataset = read(sales.to_csv().encode(), today=datetime.date(2024, 6, 10))
    assert_allclose(dataset.details["Sales"].totals, sales[:"2024-06-10"])


@pytest.mark.parametrize(
    ("column", "name", "code"),
    [
        (np.resize(["Sun", "Rain", "Snow"], len(TABLE)), "Promo", "text_driver"),
        (np.where(TABLE.index.day == 1, TABLE.index.month, np.nan), "Promo", "misaligned_driver"),
        (TABLE.Promo, "Discount", "unknown_name"),
    ],
)
def test_unusable_driver_is_rejected(column, name, code):
    with pytest.raises(ForecastError) as error:
        read_table(TABLE.assign(Promo=column), drivers=[name])
    assert error.value.code == code
