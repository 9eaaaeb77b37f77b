"""Generated profit and loss statements."""

import csv
import io

import numpy as np

import forecast
from tests.support.data import format_month, make_seasonal_values


def format_statement(lines, first_month=0):
    """Return CSV with a row for each of `lines` and a column for each month. A line of None is a heading."""
    month_count = max(len(values) for values in lines.values() if values is not None)
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(["", *map(format_month, range(first_month, first_month + month_count))])
    for name, values in lines.items():
        writer.writerow(
            [name, *("" if np.isnan(value) else f"{value:.2f}" for value in ([] if values is None else values))]
        )
    return stream.getvalue().encode()


def make_lines(month_count=30, seed=0):
    """Materials are 40% of income, rent is fixed, and wages grow on their own."""
    shop, online = (
        make_seasonal_values(36, seed + offset)[:month_count] * scale for offset, scale in ((0, 30), (1, 10))
    )
    income, rent = shop + online, np.full(month_count, 4000.0)
    materials = (0.4 * income).round(2)
    wages = (9000 + 60 * np.arange(36) + np.random.default_rng(seed).normal(0, 80, 36)).round(2)[:month_count]
    return {
        "Income": None,
        "Shop sales": shop,
        "Online sales": online,
        "Total Income": income,
        "Cost of Sales": None,
        "Materials": materials,
        "Total Cost of Sales": materials,
        "Gross Profit": income - materials,
        "Expenses": None,
        "Rent": rent,
        "Wages": wages,
        "Total Expenses": rent + wages,
        "Net Income": income - materials - rent - wages,
    }


STATEMENT = format_statement(make_lines())


def predict_lines(data=STATEMENT, **options):
    """Return the forecast with a column for each line."""
    return forecast.predict(data, every=True, **options).pivot(index="period", columns="series", values="forecast")
