"""Separators, growth from small bases, and the share of the chart that the forecast gets."""

import pytest

import forecast
from forecast import Adjustment
from forecast.presentation import charts, summary
from forecast.presentation.chart_layers import build_spec
from forecast.presentation.formatting import AmountFormatter
from forecast.samples import SAMPLES
from forecast.storage.snapshot import deserialize_snapshot, serialize_snapshot
from tests.support.data import analyze_data, analyze_sales, make_csv, make_monthly_csv


@pytest.mark.parametrize("amount", ["1.234,50\u00a0€", "R$1.234,50", "$1,234.50", "1.234,50"])
def test_amounts_keep_the_format_of_the_file_also_in_a_link(amount):
    analysis = analyze_data(make_csv(f"Month;Sales / 2024-01;{amount} / 2024-02;{amount}"))
    for subject in (analysis.subject, deserialize_snapshot(serialize_snapshot(analysis)).subject):
        assert AmountFormatter.for_dataset(subject).format_exact(1234.5) == amount


@pytest.mark.parametrize(
    "low, high, expected",
    [(1_761_000, 1_763_000, "1.761 million to 1.763 million"), (5e6, 5e6, "5.00 million to 5.00 million")],
)
def test_two_amounts_get_enough_digits_to_differ(low, high, expected):
    assert AmountFormatter("", 0, 1e6).format_range(low, high) == expected


@pytest.mark.parametrize("values", [[-1000] * 11 + [-7], [-100] * 11 + [100], [1000, -990] * 5 + [20, 40]])
def test_no_percentage_is_given_for_a_loss_or_near_break_even(values):
    analysis = analyze_data(make_monthly_csv(values, "Profit"), model="naive")
    metric = summary.build_metrics(analysis)[2]
    assert "%" not in summary.describe_forecast(analysis) + metric.value
    assert float(metric.value.replace(",", "")) == 12 * values[-1] - sum(values)


@pytest.mark.parametrize("period", ["day", "week", "month"])
def test_forecast_takes_a_fifth_of_the_chart(period):
    dataset = forecast.read(SAMPLES["Daily shop"].path, forecast.Reading(period=period))
    analysis = forecast.analyze(dataset, sections=())
    assert len(charts.build_forecast_chart(analysis).columns["x"]) <= 5 * analysis.settings.horizon
    assert charts.build_forecast_chart(analysis, has_all_history=True).columns["x"][0] == 0


def test_chart_marks_the_start_of_a_known_change():
    chart = charts.build_forecast_chart(analyze_sales(adjustments=(Adjustment("Rise", "2024-09", percent=5),)))
    rows = build_spec(chart)["datasets"]["rows"]
    assert [row["Period"] for row in rows.to_pylist() if row["Known change"]] == ["Sep 2024, Rise"]


def test_link_keeps_the_drawdown_of_daily_rows():
    analysis = analyze_data(SAMPLES["IBM shares"].path)
    stored = deserialize_snapshot(serialize_snapshot(analysis))
    drawdown = forecast.compare(SAMPLES["IBM shares"].path).max_drawdown_percent[0]
    assert f"{drawdown:.1f}%" in [metric.value for metric in summary.build_metrics(stored)]


def test_horizon_changes_only_the_rows_of_the_chart_specification():
    first, second = (build_spec(charts.build_forecast_chart(analyze_sales(horizon=horizon))) for horizon in (6, 30))
    assert first.pop("datasets")["rows"].num_rows < second.pop("datasets")["rows"].num_rows
    assert first == second
