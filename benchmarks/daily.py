"""Accuracy and speed on public daily and weekly sales, through `forecast.predict`.

python -m benchmarks.daily DIRECTORY [PYTHON]

DIRECTORY holds walmart, nn5, orange-juice and rossmann as NAME.csv.gz, with the columns Series, Date and Sales, then
the drivers. PYTHON, if given, has Prophet installed.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

# Before NumPy loads, here and in every process started from here.
os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))

import numpy as np
import pandas as pd

import forecast
from benchmarks.timing import print_table

PROPHET_SCRIPT = Path(__file__).with_name("prophet_run.py")
MONTH_TO_DATE_SERIES = 30
MONTH_TO_DATE_MONTHS = 6
MONTH_TO_DATE_DAYS = (10, 20)
WRONG_COUNTRY = "JP"


@dataclass(frozen=True)
class Task:
    """The last `horizon` periods through `last_date` are held out. `first_month` starts the month-to-date test."""

    name: str
    period: str
    horizon: int
    country: str | None = None
    last_date: str | None = None
    first_month: str | None = None

    def load_table(self, directory: Path) -> pd.DataFrame:
        return pd.read_csv(directory / f"{self.name}.csv.gz", parse_dates=["Date"], index_col="Date")


TASKS = (
    Task("walmart", "week", 52),
    Task("nn5", "day", 56, "GB", first_month="1997-11"),
    Task("orange-juice", "week", 13),
    Task("rossmann", "day", 42, "DE", "2015-05-10", first_month="2014-12"),
)


def pivot_sales(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot(columns="Series", values="Sales")


def score_task(task: Task, table: pd.DataFrame, with_noise: bool = False) -> tuple[float, float, float]:
    """Return the MASE, and the percentage of non-zero actuals inside the 80% and the 95% interval."""
    rng, lag = np.random.default_rng(0), 7 if task.period == "day" else 1
    errors, covered = [], []
    for _, rows in table.groupby("Series"):
        frame = rows.drop(columns="Series").loc[: task.last_date]
        history, actual = np.split(frame.Sales.to_numpy(float), [-task.horizon])
        frame = frame.assign(Sales=np.append(history, np.full(task.horizon, np.nan)))
        frame = frame.assign(Noise=rng.normal(size=len(frame))) if with_noise else frame
        options = {"period": task.period, "country": task.country, "drivers": list(frame.columns[1:]), "kind": "flow"}
        # A series whose last values are missing is forecast from an earlier date.
        missing_count = int(np.argmax(~np.isnan(history[::-1])))
        result = forecast.predict(frame, task.horizon + missing_count, **options).iloc[missing_count:]
        errors.append(np.nanmean(np.abs(result.forecast - actual)) / np.nanmean(np.abs(history[lag:] - history[:-lag])))
        inside = [(result[f"lo{level}"] <= actual) & (actual <= result[f"hi{level}"]) for level in (80, 95)]
        covered.append(np.array(inside)[:, actual > 0])
    coverage_80, coverage_95 = 100 * np.hstack(covered).mean(axis=1)
    return float(np.mean(errors)), coverage_80, coverage_95


def score_month_to_date(task: Task, table: pd.DataFrame) -> float:
    """Return the absolute error of the month's total, in percent of the actual totals.

    A remaining day whose actual is missing counts in neither the actual nor the forecast.
    """
    sales = pivot_sales(table).iloc[:, :MONTH_TO_DATE_SERIES]
    total_error = total_actual = 0.0
    for month in pd.period_range(task.first_month, periods=MONTH_TO_DATE_MONTHS, freq="M"):
        actual = sales.loc[str(month)]
        for day in MONTH_TO_DATE_DAYS:
            result = forecast.predict(
                sales.loc[: actual.index[day - 1]], 40, period="day", country=task.country, kind="flow"
            )
            predicted = result.pivot(index="period", columns="series", values="forecast")
            total_error += (predicted.set_axis(pd.to_datetime(predicted.index)) - actual[day:]).sum().abs().sum()
            total_actual += actual.sum().sum()
    return 100 * total_error / total_actual


def compare_periods(task: Task, table: pd.DataFrame) -> float:
    """Return the largest difference in percent between a month, or a week, and the sum of its days' forecasts."""
    sales = pivot_sales(table).iloc[:, :MONTH_TO_DATE_SERIES]
    options = {"country": task.country, "kind": "flow"}
    days = forecast.predict(sales, 200, period="day", **options)
    differences = []
    for period, frequency in (("week", "W"), ("month", "M")):
        sums = days.groupby(["series", pd.PeriodIndex(days.period, freq=frequency)]).forecast.sum()
        totals = forecast.predict(sales, 6, period=period, **options).groupby("series").tail(5)
        expected = sums[list(zip(totals.series, pd.PeriodIndex(totals.period, freq=frequency), strict=True))]
        differences.append(np.abs(totals.forecast.to_numpy() / expected.to_numpy() - 1).max())
    return 100 * max(differences)


def score_tasks(directory: Path) -> Iterator[list[str]]:
    for task in TASKS:
        table = task.load_table(directory)
        error, coverage_80, coverage_95 = score_task(task, table)
        noise_error = score_task(task, table, with_noise=True)[0]
        # A wrong country is compared with none, since the right one has information that neither has.
        plain_error = score_task(replace(task, country=None), table)[0] if task.country else error
        wrong_error = score_task(replace(task, country=WRONG_COUNTRY), table)[0]
        yield [
            task.name,
            f"{error:.3f}",
            f"{coverage_80:.0f} / {coverage_95:.0f}",
            f"{plain_error:.3f}",
            f"{noise_error / error - 1:+.1%}",
            f"{wrong_error / plain_error - 1:+.1%}",
            f"{score_month_to_date(task, table):.2f}%" if task.first_month else "–",
            f"{compare_periods(task, table):.2f}%" if task.period == "day" else "–",
        ]


def compare_speed(directory: Path, peer_python: str) -> list[str]:
    task = TASKS[1]
    history = pivot_sales(task.load_table(directory)).iloc[: -task.horizon]
    durations = []
    for _ in range(4):
        start = time.process_time()
        forecast.predict(history, task.horizon, period=task.period, country=task.country, kind="flow")
        durations.append(time.process_time() - start)
    # The first run imports the libraries. The peer's time leaves that out too.
    seconds = float(np.median(durations[1:]))
    arguments = [directory / f"{task.name}.csv.gz", str(task.horizon), str(task.country)]
    peer_seconds = float(subprocess.check_output([peer_python, PROPHET_SCRIPT, *arguments], stderr=subprocess.DEVNULL))
    return [task.name, f"{seconds:.2f}", f"{peer_seconds:.1f}", f"{peer_seconds / seconds:.1f}x"]


def main(directory: str, peer_python: str | None = None) -> None:
    header = ["", "MASE", "Inside the 80% / 95% range, %", "MASE with no country", "With a noise driver"]
    header += ["With a wrong country", "Month to date", "Days against weeks and months"]
    print_table(header, score_tasks(Path(directory)))
    if peer_python:
        print_table(["", "Ours, CPU s", "Prophet, CPU s", "Ratio"], [compare_speed(Path(directory), peer_python)])


if __name__ == "__main__":
    main(*sys.argv[1:])
