import numpy as np
import pandas as pd
from pytest import approx

import forecast
from tests.support.data import analyze_data, format_month, make_csv, make_product_csv, make_seasonal_values


def test_parts_add_up_to_the_unchanged_total():
    total, split = forecast.predict(make_product_csv()), forecast.predict(make_product_csv(), by="Product")
    by_part = split.pivot(index="period", columns="series", values="forecast")
    assert by_part.pop("Total").tolist() == total.forecast.tolist()
    assert by_part.sum(axis=1).tolist() == approx(total.forecast.tolist(), rel=1e-12)
    sums = forecast.holdout(make_product_csv(), by="Product").groupby("series").forecast.sum()
    assert sums.sum() == approx(2 * sums["Total"])


def test_profit_forecast_is_income_less_costs():
    income, rent, wages = make_seasonal_values(24) * 3, np.full(24, 400.0), make_seasonal_values(24, 1)
    lines = {"Income": [], "Sales": income, "Total Income": income, "Expenses": [], "Rent": rent, "Wages": wages}
    lines |= {"Total Expenses": rent + wages, "Net Income": income - rent - wages}
    rows = [",".join([name, *(f"{value:.2f}" for value in values)]) for name, values in lines.items()]
    statement = make_csv(" / ".join([",".join(["", *map(format_month, range(24))]), *rows]))
    profit = forecast.predict(statement, 1, series="Net Income", breakdown=True).set_index("series").forecast
    assert profit["Total"] == approx(profit["Total Income"] - profit["Total Expenses"])
    costs = forecast.predict(statement, 1, series="Total Expenses", breakdown=True)
    assert costs.series.tolist() == ["Expenses: Rent", "Expenses: Wages", "Total"]


def test_new_and_discontinued_parts_get_a_status():
    frame = pd.DataFrame({"Old": [50] * 12 + [0] * 12, "Core": make_seasonal_values(24), "New": [0] * 23 + [70]})
    parts = analyze_data(frame, parts=("Old", "Core", "New")).parts_overview.parts
    assert parts.statuses == ("discontinued", "", "new")
    assert not parts.point[0].any()
