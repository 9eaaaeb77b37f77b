from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import forecast
from forecast import Adjustment, Settings
from forecast.core.dataset import Coverage, Dataset, Series
from forecast.core.timeline import Timeline
from tests.support.data import analyze_data, format_month
from tests.support.statements import STATEMENT, format_statement, make_lines, predict_lines

REVENUE_CUT = Adjustment("Lost contract", "2024-07", percent=-15, series="Total Income")
LINE_NAMES = [name for name, values in make_lines().items() if values is not None]


def make_random_dataset(rng, month_count, last_share):
    """Return nested totals over smooth, sparse, fixed, negative and revenue-tracking lines."""
    series, values = [], []

    def add_line(line_values, is_cost, parts=()):
        series.append(Series(f"Line {len(series)}", is_cost=is_cost, parts=parts))
        values.append(line_values)
        return len(series) - 1

    def add_total(indexes, signs, is_cost):
        parts = tuple((series[index].name, sign) for index, sign in zip(indexes, signs, strict=True))
        return add_line(np.array(signs) @ np.array(values)[indexes], is_cost, parts)

    def add_group(depth, revenue=None):
        if not depth:
            smooth = rng.uniform(50, 900) * rng.lognormal(0, 0.2, month_count)
            kinds = [smooth, smooth * (rng.random(month_count) < 0.3), np.full(month_count, 70.0), -smooth / 20]
            kinds += [] if revenue is None else [values[revenue] * rng.uniform(0.05, 0.3)]
            return add_line(kinds[rng.integers(len(kinds))], revenue is not None)
        indexes = [add_group(rng.integers(depth), revenue) for _ in range(rng.integers(1, 4))]
        return add_total(indexes, [1] * len(indexes), revenue is not None)

    revenue = add_total([add_line(rng.uniform(3000, 4000, month_count), False), add_group(2)], [1, 1], False)
    gross_profit = add_total([revenue, add_group(1, revenue)], [1, -1], False)
    add_total([gross_profit, add_group(3, revenue), add_group(0)], [1, -1, 1], False)
    order = [revenue, *(index for index in range(len(series)) if index != revenue)]
    timeline, coverage = Timeline("month", 2022 * 12), Coverage(last_share=last_share)
    return Dataset(timeline, tuple(series[index] for index in order), np.array(values)[order], coverage)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10_000),
    month_count=st.sampled_from([4, 13, 30]),
    model=st.sampled_from(["auto", "line", "naive", "growth"]),
    last_share=st.sampled_from([1, 0.4]),
    scenario=st.sampled_from([None, "Best"]),
)
def test_every_relation_holds_under_any_changes_and_scenario(seed, month_count, model, last_share, scenario):
    rng = np.random.default_rng(seed)
    dataset = make_random_dataset(rng, month_count, last_share)
    names = list(dataset.series_indexes)
    adjustments = [
        Adjustment(
            "Change",
            format_month(month_count + int(rng.integers(-2, 4))),
            percent=rng.choice([0, -100, -15, 40]),
            amount=rng.choice([0, -5000, 300]),
            series=rng.choice(names),
            scenario=name,
        )
        for name in (None, None, "Best", "Best", "Worst")
    ]
    overrides = {"share_of_revenue": rng.choice(names, 1).tolist(), "own_trend": rng.choice(names, 1).tolist()}
    options = {"model": model, "horizon": 6, "adjustments": adjustments, "scenario": scenario, **overrides}
    lines = predict_lines(dataset, **options)
    assert lines.shape == (6, len(names)) and not lines.isna().any(axis=None)
    for total in dataset.series:
        if total.parts:
            expected = sum(sign * lines[name] for name, sign in total.parts)
            assert lines[total.name].tolist() == approx(expected.tolist(), abs=1e-6)
    if model != "growth":
        for name in (names[0], rng.choice(names)):
            selected = forecast.predict(dataset, series=name, **options)
            assert selected.forecast.tolist() == approx(lines[name].tolist(), abs=1e-6)


@pytest.mark.parametrize("name", LINE_NAMES)
def test_line_has_one_forecast_in_every_interface(name):
    expected = predict_lines(adjustments=[REVENUE_CUT])[name]
    analysis = analyze_data(STATEMENT, series=name, adjustments=[REVENUE_CUT])
    assert analysis.outlook.point.tolist() == approx(expected.tolist())
    table = forecast.plan(STATEMENT, "statement", adjustments=[REVENUE_CUT]).set_index("Line")
    assert table.Outlook[name] == approx(analysis.years[0].value)
    assert table["Year to date"][name] == approx(make_lines()[name][24:].sum())


def test_breakdown_of_a_result_has_the_forecasts_of_its_lines():
    parts = forecast.predict(STATEMENT, 1, series="Net Income", breakdown=True).set_index("series").forecast
    expected = predict_lines(horizon=1).iloc[0]
    assert parts.tolist() == approx(expected[["Gross Profit", "Total Expenses", "Net Income"]].tolist())


def test_revenue_has_its_direct_forecast():
    assert predict_lines()["Total Income"].tolist() == approx(
        forecast.predict(list(make_lines()["Total Income"])).forecast.tolist(), rel=0.02
    )


def test_revenue_cut_reaches_profit_through_variable_costs_only():
    before, after = predict_lines(), predict_lines(adjustments=[REVENUE_CUT])
    assert (after / before).iloc[0][["Shop sales", "Materials", "Rent", "Wages"]].tolist() == approx([0.85, 0.85, 1, 1])
    assert (after - before)["Net Income"].tolist() == approx((-0.15 * 0.6 * before["Total Income"]).tolist(), rel=1e-5)
    assert before.Rent.tolist() == approx([4000] * 12, abs=1)


def test_override_changes_only_that_line_and_its_totals():
    before = predict_lines(adjustments=[REVENUE_CUT])
    after = predict_lines(adjustments=[REVENUE_CUT], own_trend=["materials"], share_of_revenue=["Wages"])
    assert (after.Wages / after["Total Income"]).std() == approx(0, abs=1e-9)
    assert after.Materials.tolist() == approx((before.Materials / 0.85).tolist(), rel=0.03)
    assert after[["Rent", "Total Income"]].equals(before[["Rent", "Total Income"]])


@pytest.mark.parametrize("seed", range(5))
def test_only_the_cost_that_tracks_revenue_gets_a_share(seed):
    rows = analyze_data(format_statement(make_lines(seed=seed))).statement.rows
    assert {row.name: row.share for row in rows if not np.isnan(row.share)} == {"Materials": approx(0.4, abs=1e-5)}


def test_change_that_has_begun_keeps_its_effect_on_every_line():
    lines = make_lines()
    rise = np.where(np.arange(30) == 29, 2000, 0)
    raised = lines | {
        name: lines[name] + sign * rise for name, sign in (("Rent", 1), ("Total Expenses", 1), ("Net Income", -1))
    }
    after = predict_lines(
        format_statement(raised), adjustments=[Adjustment("Lease", "2024-06", amount=2000, series="Rent")]
    )
    assert (after - predict_lines()).iloc[-1][["Rent", "Wages", "Net Income"]].tolist() == approx(
        [2000, 0, -2000], abs=1
    )


def test_profit_can_be_forecast_below_zero():
    loss = Adjustment("Write-off", "2024-07", amount=-50_000, series="Net Income")
    assert (predict_lines(adjustments=[loss]) - predict_lines())["Net Income"].tolist() == approx([-50_000] * 12)


def test_profit_interval_allows_for_costs_that_move_with_revenue():
    frame = forecast.predict(STATEMENT, 1, every=True).set_index("series")
    widths = frame.hi80 - frame.lo80
    assert widths["Gross Profit"] == approx(0.6 * widths["Total Income"], rel=0.01)
    frame = forecast.predict(STATEMENT, 1, every=True, own_trend=["Materials"]).set_index("series")
    assert (frame.hi80 - frame.lo80)["Gross Profit"] == approx(0.6 * widths["Total Income"], rel=0.1)


def test_holdout_tests_the_derived_profit_and_sees_no_later_value():
    tested = forecast.holdout(STATEMENT, "2023-12", 3, series="Net Income").forecast
    assert tested.tolist() == approx(predict_lines(format_statement(make_lines(24)), horizon=3)["Net Income"].tolist())


def test_line_with_a_later_actual_keeps_it():
    dataset = forecast.read(STATEMENT)
    values = dataset.values.copy()
    values[[series.name not in ("Shop sales", "Online sales", "Total Income") for series in dataset.series], -1] = (
        np.nan
    )
    lines = predict_lines(replace(dataset, values=values), horizon=2)
    assert lines["Total Income"].dropna().tolist() == approx(predict_lines(horizon=2)["Total Income"].tolist())
    assert lines["Gross Profit"]["2024-06"] == approx(0.6 * make_lines()["Total Income"][-1], rel=1e-5)


def test_statement_rows_are_in_file_order_and_indented():
    table = forecast.plan(STATEMENT, "statement", settings=Settings(series="Rent"))
    assert table.Line.tolist() == LINE_NAMES
    assert table.Indent.tolist() == [1, 1, 0, 1, 0, 0, 1, 1, 0, 0]


def test_total_of_thousands_of_whole_amounts_keeps_every_line():
    frame = pd.DataFrame(np.random.default_rng(0).integers(50, 150, (6, 2000))).add_prefix("Shop ")
    assert len(forecast.read(frame.assign(Total=frame.sum(axis=1))).series[0].parts) == 2000
