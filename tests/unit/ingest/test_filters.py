"""A filtered dataset holds nothing of the rows outside its filters."""

import pytest

from forecast import Reading, read
from tests.support.data import make_csv

ACME = (("Client", "Acme"),)
ROWS = [
    f"2024-{month:02}-{day:02},{client},{metric},{amount},{currency}"
    for month in range(1, 7)
    for day, client, metric, amount, currency in [
        (3, "Acme", "Web", 10, ""),
        (3, "Acme", "Shop", 25, ""),
        (17, "Bolt", "Secret", 777, "EUR"),
    ]
]


@pytest.mark.parametrize(
    ("heading", "options"),
    [("Metric", {}), ("Channel", {"by": "Channel"}), ("Channel", {"by": "Channel", "period": "quarter"})],
)
def test_filtered_dataset_names_no_other_category_or_currency(heading, options):
    data = make_csv(f"Date,Client,{heading},Amount,Currency / " + " / ".join(ROWS))
    dataset = read(data, Reading(filters=ACME, **options))
    names = dataset.split.categories if dataset.split else [series.name for series in dataset.series]
    assert sorted(names) == ["Shop", "Web"]
    assert {series.currency for series in dataset.series} == {""}
    assert dataset.source.row_count == 12


def test_filter_matches_categories_in_any_case_and_spacing():
    data = make_csv("Month,Region,Sales / 2024-01,N,4 / 2024-01,S,6 / 2024-01,n ,1 / 2024-02,N,5 / 2024-02,S,15")
    assert read(data, Reading(filters=[("Region", "N")])).values.tolist() == [[5, 5]]


def test_one_row_a_day_offers_a_filter():
    rows = (f"2024-01-{day:02},{'NS'[day % 2]},{day}" for day in range(1, 31))
    assert read(make_csv("Date,Region,Sales / " + " / ".join(rows))).source.categories == {"Region": ("S", "N")}


def test_filtered_reading_names_no_status_of_other_rows():
    data = make_csv("Month,Client,Status,Sales / 2024-01,Acme,Paid,4 / 2024-01,Bolt,Failed,6 / 2024-02,Acme,Void,5")
    reading = Reading(filters=ACME, include=["Status=Failed", "Status=Void"])
    assert read(data, reading).source.reading.include == ("Status=Void",)
