"""The Prophet side of `daily.py`. It runs in the peer's own environment.

python prophet_run.py FILE HORIZON COUNTRY    prints the CPU seconds for every series, prediction intervals included
"""

import os
import sys

import pandas as pd
from prophet import Prophet


def forecast_series(rows: pd.DataFrame, horizon: int, country: str) -> None:
    frame = pd.DataFrame({"ds": rows.Date, "y": rows.Sales})
    Prophet().add_country_holidays(country).fit(frame.iloc[:-horizon]).predict(frame.iloc[-horizon:])


def get_cpu_seconds() -> float:
    """Prophet fits in a child process, whose time counts too."""
    return sum(os.times()[:4])


def main(path: str, horizon: str, country: str) -> None:
    series = [rows for _, rows in pd.read_csv(path, parse_dates=["Date"]).groupby("Series")]
    forecast_series(series[0], int(horizon), country)
    start = get_cpu_seconds()
    for rows in series:
        forecast_series(rows, int(horizon), country)
    print(get_cpu_seconds() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
