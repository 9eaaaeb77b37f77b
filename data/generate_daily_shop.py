"""Writes daily_shop.csv: a generated shop in Germany that is closed on Sundays and public holidays.

Promotions raise its sales by 30%. The last eight weeks have planned promotions and no sales yet.
"""

from pathlib import Path

import holidays
import numpy as np
import pandas as pd

FIRST_DAY, LAST_SALE, LAST_DAY = "2023-01-01", "2025-11-18", "2026-01-13"
WEEKDAY_FACTORS = np.array([0.9, 0.85, 0.9, 1.0, 1.2, 1.45, 0.0])
PROMOTION_FACTOR = 1.3
PROMOTION_RATE = 0.2
NOISE = 0.08


def generate_sales() -> pd.DataFrame:
    rng, dates = np.random.default_rng(14), pd.date_range(FIRST_DAY, LAST_DAY)
    days = np.arange(len(dates))
    is_promotion = (rng.random(len(dates)) < PROMOTION_RATE)[(days + 6) // 7] & (dates.day_of_week < 6)
    is_holiday = dates.isin(pd.to_datetime(list(holidays.country_holidays("DE", years=set(dates.year)))))
    is_black_friday = (dates.month == 11) & (dates.day_of_week == 4) & (dates.day >= 23) & (dates.day <= 29)
    sales = 1800 * 1.08 ** (days / 365) * WEEKDAY_FACTORS[dates.day_of_week] * rng.lognormal(0, NOISE, len(dates))
    sales *= 1 + 0.08 * np.cos(2 * np.pi * (days - 330) / 365.25)
    sales *= np.where((dates.month == 12) & (dates.day < 24), 1.2 + dates.day / 60, 1)
    sales *= np.where(is_promotion, PROMOTION_FACTOR, 1) * np.where(is_black_friday, 1.9, 1)
    sales = np.where(dates > LAST_SALE, np.nan, np.where(is_holiday, 0, sales)).round(2)
    return pd.DataFrame({"Date": dates, "Sales (€)": sales, "Promo": np.where(is_promotion, 1, 0)})


if __name__ == "__main__":
    generate_sales().to_csv(Path(__file__).with_name("daily_shop.csv"), index=False, lineterminator="\n")
