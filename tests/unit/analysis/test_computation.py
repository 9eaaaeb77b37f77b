import pandas as pd
from pytest import approx

import forecast
from forecast import Adjustment, Budget, Reading, Settings
from forecast.analysis.computation import Computation
from forecast.analysis.results import tabulate_forecast
from forecast.presentation.summary import build_metrics
from tests.support.data import analyze_data, make_monthly_csv, make_product_csv, make_seasonal_values

FRAME = pd.DataFrame({"Sales": make_seasonal_values(30), "Units": make_seasonal_values(30, 1)})
ADJUSTMENTS = [
    Adjustment("Started", "20", percent=5),
    Adjustment("For a part", "33", percent=5, part="Tea"),
    Adjustment("More units", "32", amount=40, series="units"),
]


def test_all_series_get_the_same_numbers_and_notes_as_each_alone():
    dataset, settings = forecast.read(FRAME), Settings(adjustments=ADJUSTMENTS)
    table = tabulate_forecast(Computation.from_dataset(dataset, settings, every=True))
    sales = forecast.analyze(dataset, settings)
    units = forecast.analyze(dataset, sales.settings.with_changes(series="Units"))
    assert table.columns["forecast"].tolist() == approx([*sales.outlook.point, *units.outlook.point])
    assert units.outlook.point[1] == approx(units.outlook.baseline[1] + 40)
    assert "owner.adjustment_needs_split" in [note.code for note in sales.notes]
    assert all(note in table.notes for note in sales.notes)


def test_scope_is_that_of_the_dataset_and_not_of_the_settings():
    dataset = forecast.read(make_product_csv(), Reading(filters=[("Product", "Tea")]))
    analysis = forecast.analyze(dataset, Settings(Reading(filters=[("Product", "Cake")]), budgets=[Budget(9)]))
    assert (analysis.settings.reading.filters, analysis.budgets) == ((("Product", "Tea"),), ())
    assert [note.code for note in analysis.notes] == ["owner.plan_out_of_scope"]


def test_currency_reaches_every_metric():
    metrics = build_metrics(analyze_data(make_monthly_csv(f"€{value}" for value in make_seasonal_values(40))))
    assert [(metric.value + metric.detail).count("€") for metric in metrics[:2]] == [3, 3]


def test_title_omits_the_position_of_an_unnamed_column():
    assert analyze_data(b"2024-01,5\n2024-02,7\n2024-03,8\n").title == "Forecast"
