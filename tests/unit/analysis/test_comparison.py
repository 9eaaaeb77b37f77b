import numpy as np
import pandas as pd
import pytest

import forecast
from forecast import ForecastError, InputFile, Settings
from forecast.analysis.comparison import compare_series
from forecast.presentation import comparison as comparison_text
from forecast.presentation import prices
from tests.support.data import (
    format_month,
    make_closes,
    make_market_csv,
    make_monthly_csv,
    make_product_csv,
    make_seasonal_values,
)


def make_wide_csv(**columns):
    frame = pd.DataFrame(columns)
    return frame.set_axis(list(map(format_month, range(len(frame))))).to_csv(index_label="Month").encode()


def assert_price_figures(row, closes):
    monthly = closes.resample("ME").last()
    returns = np.log(closes).diff().dropna()
    rows_per_year = len(returns) / ((closes.index[-1] - closes.index[0]).days / 365.25)
    slope = np.polyfit(np.arange(len(monthly) - 1), np.log(monthly[:-1]), 1)[0]
    assert row.change_percent == pytest.approx(100 * (monthly.iloc[-1] / monthly.iloc[-13] - 1))
    assert row.total_return_percent == pytest.approx(100 * (closes.iloc[-1] / closes.iloc[0] - 1))
    assert row.max_drawdown_percent == pytest.approx(100 * (1 - closes / closes.cummax()).max())
    assert row.volatility_percent == pytest.approx(100 * returns.std() * np.sqrt(rows_per_year))
    assert row.annual_growth_percent == pytest.approx(100 * np.expm1(12 * slope))


def test_flows_are_ranked_with_share_change_and_trend():
    result = forecast.compare(make_wide_csv(Tea=[10] * 12 + [8] * 12, Coffee=np.arange(1, 25) * 10))
    assert result.series.tolist() == ["Coffee", "Tea"]
    assert result.latest.tolist() == [240, 8]
    assert result.change_percent.tolist() == pytest.approx([100 * (2220 / 780 - 1), -20])
    assert result.share_percent.tolist() == pytest.approx([100 * 2220 / 2316, 100 * 96 / 2316])
    assert (result.slope[0], result.r[0]) == pytest.approx((10, 1))


@pytest.mark.parametrize("options", [{"by": "Product"}, {"by": "Product", "model": "line"}])
def test_forecasts_of_categories_equal_those_of_predict(options):
    expected = forecast.predict(make_product_csv(), **options).groupby("series").forecast.sum().drop("Total")
    result = forecast.compare(make_product_csv(), **options).set_index("series")
    assert result.forecast.to_dict() == pytest.approx(expected.to_dict())
    assert result.share_percent.sum() == pytest.approx(100)


def test_unfinished_month_enters_no_change():
    days = pd.date_range("2021-01-01", "2023-01-10")
    row = forecast.compare(pd.DataFrame({"Sales": 10}, days).to_csv(index_label="Date").encode()).iloc[0]
    assert (row.period, row.latest, row.change_percent) == ("2022-12", 310, 0)


@pytest.mark.parametrize("before, after", [(1, 35), (-100, -1), (-10, 10), (10, -10), (0, 5)])
def test_change_has_no_percentage_near_zero_or_across_signs(before, after):
    row = forecast.compare(make_monthly_csv([before] * 12 + [after] * 12, "Profit")).iloc[0]
    assert np.isnan(row.change_percent)
    assert row.change == 12 * (after - before)


def test_latest_actual_outside_its_range_is_flagged():
    values = make_seasonal_values(40)
    data = make_wide_csv(Drop=[*values[:-1], values[-1] / 3], Jump=[*values[:-1], values[-1] * 3], Flat=[100] * 40)
    result = forecast.compare(data).set_index("series")
    assert result.outside_range.to_dict() == {"Drop": "below", "Jump": "above", "Flat": ""}


def test_price_figures_come_from_the_daily_rows():
    closes = make_closes(0)
    closes["2023-03-14"] = round(closes["2023-03-14"] * 0.6, 2)
    (row,) = forecast.compare(make_market_csv(closes)).itertuples()
    assert_price_figures(row, closes)


def test_returns_use_the_adjusted_close():
    adjusted = make_closes(1)
    closes = adjusted.where(adjusted.index >= "2023-10-02", adjusted * 4)
    (row,) = forecast.compare(make_market_csv(closes, **{"Adj Close": adjusted})).itertuples()
    assert (row.series, row.latest) == ("Close", closes.iloc[-1])
    assert_price_figures(row, adjusted)


def test_rows_after_the_actuals_enter_no_drawdown():
    closes = make_closes(2)
    closes["2024-05-01":] = 5
    (row,) = forecast.compare(make_market_csv(closes), actuals_through="2024-03").itertuples()
    assert row.max_drawdown_percent == pytest.approx(100 * (1 - closes / closes.cummax())[:"2024-03-31"].max())


def test_each_file_of_a_security_is_one_row():
    closes = {name: make_closes(seed) for seed, name in enumerate(["AAA", "LOW", "CCC"])}
    dataset = forecast.read([InputFile(make_market_csv(item), name=f"{name}.csv") for name, item in closes.items()])
    result = forecast.compare(dataset)
    assert result.change_percent.is_monotonic_decreasing
    assert sorted(result.series) == ["AAA: Close", "CCC: Close", "LOW: Close"]
    for row in result.itertuples():
        assert_price_figures(row, closes[row.series[:3]])
    chart = prices.build_rebased_chart(compare_series(dataset, Settings()), np.arange(3), is_logarithmic=True)
    assert [chart.columns[f"Series {number}"][0] for number in (1, 2, 3)] == pytest.approx([100] * 3)


@pytest.mark.parametrize("by", [None, "Ticker"])
def test_list_of_tickers_has_a_row_for_each(by):
    closes = {"AAA": make_closes(4), "BBB": make_closes(5)}
    data = pd.concat(closes, names=["Ticker", "Date"]).rename("Close").to_csv().encode()
    result = forecast.compare(data, by=by)
    assert sorted(result.series) == ["AAA", "BBB"]
    for row in result.itertuples():
        assert_price_figures(row, closes[row.series])


@pytest.mark.parametrize("model", ["auto", "line", "growth"])
@pytest.mark.parametrize("column, expected", [("lo95", 97.5), ("lo80", 90), ("forecast", 50), ("hi80", 10)])
def test_probability_above_agrees_with_the_intervals(model, column, expected):
    data = make_market_csv(make_closes(3))
    price = forecast.predict(data, model=model).set_index("period")[column]["2024-11"]
    result = forecast.compare(data, above=price, at="2024-11", model=model)
    assert result.above_percent[0] == pytest.approx(expected, abs=0.05)


def test_probability_for_a_past_period_is_refused():
    with pytest.raises(ForecastError) as error:
        forecast.compare(make_market_csv(make_closes(3)), above=100, at="2023-01")
    assert error.value.code == "invalid_period"


def test_short_history_ranks_movers_by_the_recent_change():
    data = make_wide_csv(
        Tea=[9, 9, 9, 5, 5, 5], Cake=[90, 90, 90, 80, 80, 80], Coffee=[1, 1, 1, 2, 2, 2], New=[None] * 5 + [1]
    )
    comparison = compare_series(forecast.read(data), Settings())
    assert [comparison.labels[row] for row in comparison_text.select_rows(comparison, "Falling")] == ["Cake", "Tea"]
    assert [comparison.labels[row] for row in comparison_text.select_rows(comparison, "Rank", " COF")] == ["Coffee"]


def test_command_prints_the_figures_of_the_api(command, tmp_path):
    (path := tmp_path / "sales.csv").write_bytes(make_product_csv())
    (tmp_path / "output.csv").write_text(command("compare", path, "--by", "Product").stdout)
    printed, expected = pd.read_csv(tmp_path / "output.csv"), forecast.compare(path, by="Product")
    assert printed.series.tolist() == expected.series.tolist()
    assert printed.change_percent.tolist() == pytest.approx(expected.change_percent.tolist())
