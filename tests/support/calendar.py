"""Generated daily and weekly sales."""

import numpy as np
import pandas as pd

from forecast.models.covariates.holiday_dates import get_moving_holidays
from forecast.samples import DATA_DIRECTORY

DAILY_SHOP = DATA_DIRECTORY / "daily_shop.csv"


def make_sales(first, last, compute_mean=lambda dates: 100.0, noise=0.05, frequency="D", seed=0):
    """Return `compute_mean(dates)` with multiplicative noise, as a Series."""
    dates = pd.date_range(first, last, freq=frequency, name="Date")
    values = np.asarray(compute_mean(dates)) * np.random.default_rng(seed).normal(1, noise, len(dates))
    return pd.Series(values, dates, name="Sales")


def is_near_holiday(dates, name, first_offset=0, last_offset=0):
    days = get_moving_holidays()[name][:, None] + np.arange(first_offset, last_offset + 1)
    return dates.isin(pd.to_datetime(days.ravel(), unit="D"))


def make_promotion_table(seed=0, uplift=1.3):
    """Return two years of daily sales with a promotion flag, then four weeks with only the flag."""
    sales = make_sales("2023-01-01", "2025-01-28", seed=seed)
    flags = (np.random.default_rng(seed + 1).random(len(sales)) < 0.25).astype(int)
    return pd.DataFrame({"Sales": (sales * uplift**flags).round(2).mask(sales.index.year == 2025), "Promo": flags})


def get_forecast_by_period(result):
    return result.set_index("period").forecast
