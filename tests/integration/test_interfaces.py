"""The page, the command line and the API give the same numbers."""

import io

import pandas as pd
import pytest
from pytest import approx

import forecast
from forecast import ForecastError
from forecast.presentation.plan_results import tabulate_plan
from forecast.samples import SAMPLES
from tests.support.data import make_seasonal_values
from tests.support.page import Page


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=list(SAMPLES))
def test_page_command_and_api_agree(command, sample):
    def get_table(name):
        result = command(name, sample.path)
        assert result.exit_code == 0, result.stderr
        table = getattr(forecast, name)(sample.path)
        printed = pd.read_csv(io.StringIO(result.stdout), dtype={"period": str})
        pd.testing.assert_frame_equal(printed, table, check_dtype=False)
        return table

    page = Page().upload_file(sample.path.read_bytes(), sample.path.name)
    predicted, outlook = get_table("predict"), page.analysis.outlook
    assert list(predicted) == ["series", "period", "forecast", "lo80", "hi80", "lo95", "hi95"]
    assert predicted.iloc[:, 2:].to_numpy().T.ravel() == approx([*outlook.point, *outlook.bounds.ravel()])

    trend, trends = get_table("trend"), page.open_tab("Trend").analysis.trend.trends
    assert [trend.slope[0], trend.r[0]] == approx([trends.get_statistic("slope"), trends.get_statistic("r")])

    analysis = page.open_tab("Holdout").analysis
    assert get_table("holdout").forecast.to_numpy() == approx(analysis.holdout.forecast[0])
    errors = {score.model: score.mean_absolute_error for score in analysis.scores if score.mean_absolute_error >= 0}
    assert get_table("backtest").set_index("model").miss.to_dict() == approx(errors)

    analysis = page.open_tab("Plan").analysis
    if analysis.subject.series[0].kind == "flow":
        assert get_table("plan").Outlook.tolist() == approx(tabulate_plan(analysis, "totals").columns["Outlook"])


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2022-01-01", periods=30, freq="MS"),
        pd.date_range("2022-01-01", periods=30, freq="ME", tz="Pacific/Auckland"),
        pd.period_range("2022-01", periods=30, freq="M"),
        pd.period_range("2022-01", periods=30, freq="M").astype(str),
    ],
)
def test_dataframe_gives_the_same_forecast_as_its_csv(index):
    frame = pd.DataFrame(
        {"Sales": make_seasonal_values(30), "Units": make_seasonal_values(30, 1)}, index.rename("Month")
    )
    expected = forecast.predict(frame.to_csv().encode(), every=True)
    for data in (frame, frame[::-1], frame.reset_index()):
        pd.testing.assert_frame_equal(forecast.predict(data), expected)
    pd.testing.assert_frame_equal(forecast.predict(frame.Sales), expected[:12])


def test_api_accepts_dicts_nested_lists_and_open_files():
    for data in ({"Sales": [1, 2, 3]}, [[1], [2], [3]], io.StringIO("Sales\n1\n2\n3\n")):
        assert forecast.predict(data, 1, "line").forecast.tolist() == approx([4])
    with pytest.raises(ForecastError):
        forecast.predict(5)


def test_reading_option_for_a_dataset_is_refused():
    with pytest.raises(ForecastError) as error:
        forecast.predict(forecast.read([1, 2, 3]), kind="price")
    assert error.value.code == "already_read"
