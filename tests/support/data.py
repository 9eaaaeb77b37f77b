"""Small generated inputs that several test files share."""

import numpy as np
import pandas as pd

from forecast import Settings, analyze, read

TRADING_DAYS = pd.bdate_range("2022-01-03", "2024-06-14")
TWELVE_MONTHS = [4200, 4300, 4000, 4400, 5000, 4700, 5300, 4900, 5400, 5700, 6300, 6000]


def format_month(index, year=2022):
    return f"{year + index // 12}-{index % 12 + 1:02}"


def make_monthly_csv(values, name="Sales", year=2022):
    return (
        f"Month,{name}\n".encode()
        + "".join(f"{format_month(index, year)},{value}\n" for index, value in enumerate(values)).encode()
    )


def make_csv(text):
    return text.replace(" / ", "\n").encode()


def make_seasonal_values(count, seed=0):
    months = np.arange(count)
    noise = np.random.default_rng(seed).normal(1, 0.04, count)
    return ((1000 + 8 * months) * (1 + 0.25 * np.cos(months * np.pi / 6)) * noise).round(2)


def make_product_csv(count=30):
    rows = (
        f"{format_month(index)},{product},Customer {seed}{index},{value}\n"
        for seed, product in enumerate(["Tea", "Coffee", "Cake"])
        for index, value in enumerate(make_seasonal_values(40, seed)[:count])
    )
    return ("Month,Product,Customer,Sales\n" + "".join(rows)).encode()


def make_closes(seed):
    steps = np.random.default_rng(seed).normal(0.0005, 0.015, len(TRADING_DAYS))
    return pd.Series(100 * np.exp(steps.cumsum()), TRADING_DAYS).round(2)


def make_market_csv(closes, **columns):
    bars = {"Open": closes - 0.1, "High": closes + 1, "Low": closes - 1, "Close": closes, **columns, "Volume": 5000}
    return pd.DataFrame(bars).round(2).to_csv(index_label="Date").encode()


def analyze_data(data, **options):
    settings = Settings().with_changes(**options)
    return analyze(read(data, settings.reading), settings)


def analyze_sales(month_count=30, **options):
    """Analyze the first `month_count` of SALES, which start in January 2022."""
    return analyze_data(make_monthly_csv(SALES[:month_count]), **options)


SALES = make_seasonal_values(40)
