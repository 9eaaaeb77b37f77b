import pandas as pd
import pytest

from forecast import ForecastError, Reading, read
from tests.support.data import make_monthly_csv
from tests.support.reading import TODAY, get_values, read_text


def test_zeros_in_future_months_are_not_actuals():
    text = "Month,Sales / " + " / ".join(f"2026-{month:02},{5 if month < 7 else 0}" for month in range(1, 13))
    assert list(get_values(read_text(text)))[-1] == "2026-06"
    assert list(get_values(read_text(text, actuals_through="2026-08")))[-1] == "2026-08"


def test_current_month_is_partial():
    assert read_text("Month,Sales / 2026-05,9 / 2026-06,9 / 2026-07,4").coverage.last_share == pytest.approx(15 / 31)


def test_zeros_in_elapsed_months_are_a_question():
    data = make_monthly_csv([100] * 15 + [0] * 9, year=2025)
    with pytest.raises(ForecastError) as error:
        read(data, today=TODAY)
    assert (error.value.field, list(error.value.answers)) == ("actuals_through", ["2026-03", "2026-06"])
    for (answer, label), total in zip(error.value.answers.items(), (1200, 900), strict=True):
        assert read(data, Reading(actuals_through=answer), TODAY).values[0, -12:].sum() == total
        assert f"{total:,}" in label


def test_zeros_of_a_recurring_closure_are_actuals():
    values = [0, 0, 0, 5, 6, 7, 8, 7, 6, 0, 0, 0] * 2
    assert read(make_monthly_csv(values), today=TODAY).values[0].tolist() == values


def test_zeros_beside_continuing_sales_are_actuals():
    dataset = read_text("Month,Old,New / 2024-01,50,3 / 2024-02,50,4 / 2024-03,0,6 / 2024-04,0,9")
    assert list(get_values(dataset, "Old").values()) == [50, 50, 0, 0]


@pytest.mark.parametrize("other", ["Working days", "Sales 2024"])
def test_zero_sales_beside_another_measure_are_a_question(other):
    with pytest.raises(ForecastError) as error:
        read_text(f"Month,Sales,{other} / 2025-01,5,21 / 2025-02,6,20 / 2025-03,0,22 / 2025-04,0,21")
    assert error.value.field == "actuals_through"


def test_zeros_in_numbered_months_are_a_question_unless_the_list_is_bare():
    with pytest.raises(ForecastError) as error:
        read_text("Month,Sales / 1,5 / 2,6 / 3,0 / 4,0")
    assert list(error.value.answers) == ["2", "4"]
    assert read_text("Sales / 5 / 6 / 0 / 0").values.tolist() == [[5, 6, 0, 0]]


def test_zeros_in_a_series_are_actuals():
    series = pd.Series([5.0, 6, 7, 0, 0, 0], pd.period_range("2026-02", periods=6, freq="M"))
    assert read(series, today=TODAY).values[0].tolist() == series.tolist()
