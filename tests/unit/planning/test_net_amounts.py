import pytest

import forecast
from tests.support.data import format_month, make_monthly_csv

FALLING = [5100, 4650, 4300, 3950, 3500, 3150, 2750, 2300, 2000, 1550, 1200, 800]


@pytest.mark.parametrize("model", ["auto", "line"])
@pytest.mark.parametrize("name", ["Profit", "Net income", "EBITDA"])
def test_falling_profit_becomes_a_loss(name, model):
    result = forecast.predict(make_monthly_csv(FALLING, name), model=model).iloc[-1]
    assert result.lo80 < result.forecast < 0


@pytest.mark.parametrize("model", ["auto", "line"])
@pytest.mark.parametrize("name", ["Revenue", "Net sales"])
def test_falling_revenue_stops_at_zero(name, model):
    assert forecast.predict(make_monthly_csv(FALLING, name), model=model).lo95.min() == 0


def test_income_less_costs_can_become_a_loss():
    rows = "".join(f"{format_month(index)},{value + 4000},4000\n" for index, value in enumerate(FALLING))
    result = forecast.predict(f"Month,Sales,Costs\n{rows}".encode(), parts=["Sales", "Costs"])
    assert result[result.series == "Total"].forecast.iloc[-1] < 0
