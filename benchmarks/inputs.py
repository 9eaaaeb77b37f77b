"""Generated inputs for the benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd

DATE_FORMATS = {"US": "%m/%d/%Y", "European": "%d.%m.%Y", "ISO": "%Y-%m-%d"}
TIME_FORMAT = " %H:%M:%S"


def generate_monthly_sales(month_count: int, series_count: int = 1, seed: int = 0) -> pd.DataFrame:
    """Return a row for each month and a column for each series, with trend, season and noise."""
    rng, months = np.random.default_rng(seed), np.arange(month_count)[:, None]
    trend = 1 + months * rng.uniform(0, 0.01, series_count)
    pattern = trend * (1 + rng.uniform(0, 0.3, series_count) * np.cos(months * np.pi / 6))
    values = rng.uniform(1e3, 1e5, series_count) * pattern * rng.lognormal(0, 0.06, pattern.shape)
    names = ["Sales"] if series_count == 1 else [f"Store {number}" for number in range(series_count)]
    index = pd.period_range(end="2025-12", periods=month_count, freq="M", name="Month")
    return pd.DataFrame(values.round(2), index, names)


def generate_product_sales(month_count: int, product_count: int) -> pd.DataFrame:
    """Return a row for each month and product."""
    wide = generate_monthly_sales(month_count, product_count)
    return wide.melt(var_name="Product", value_name="Sales", ignore_index=False)


def generate_prices(day_count: int, ticker_count: int) -> pd.DataFrame:
    """Return a close for each business day and ticker. Odd tickers drift down, and even ones up."""
    returns = np.random.default_rng(3).normal(0.002 * (-1) ** np.arange(ticker_count), 0.01, (day_count, ticker_count))
    days = pd.bdate_range(end="2025-12-31", periods=day_count, name="Date")
    wide = pd.DataFrame(100 * np.exp(returns.cumsum(axis=0)), days, [f"T{number}" for number in range(ticker_count)])
    return wide.round(2).melt(var_name="Ticker", value_name="Close", ignore_index=False)


def generate_orders(row_count: int, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    columns = {
        "Order ID": 100_000 + np.arange(row_count),
        "Order Date": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 1826, row_count), "D"),
        "Customer": np.char.add("Customer ", rng.integers(0, 50_000, row_count).astype(str)),
        "Product": np.char.add("Product ", rng.integers(0, 40, row_count).astype(str)),
        "Quantity": rng.integers(1, 9, row_count),
        "Sales": rng.lognormal(4, 1, row_count).round(2),
    }
    return pd.DataFrame(columns)


def write_orders_csv(directory: Path, row_count: int, date_style: str = "US", has_times: bool = False) -> Path:
    """Write generated orders and return the path. `has_times` adds a time to each date, and a status column.

    `date_style` is a key of DATE_FORMATS.
    """
    path, frame = directory / f"orders-{row_count}-{date_style}-{has_times}.csv", generate_orders(row_count)
    days, day_indexes = np.unique(frame["Order Date"], return_inverse=True)
    frame["Order Date"] = pd.DatetimeIndex(days).strftime(DATE_FORMATS[date_style])[day_indexes]
    if has_times:
        rng, times = np.random.default_rng(1), pd.date_range("2021", periods=86_400, freq="s").strftime(TIME_FORMAT)
        frame["Order Date"] += times[rng.integers(0, len(times), row_count)]
        frame.insert(4, "Status", rng.choice(["Paid", "Shipped"], row_count))
    frame.to_csv(path, index=False)
    return path
