"""Reading, beside hand-written pandas.

python -m benchmarks.reading
"""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import forecast
from benchmarks import inputs
from benchmarks.timing import print_table, time_interleaved


def read_with_pandas(path: Path, date_format: str) -> pd.Series:
    frame = pd.read_csv(path)
    return frame.groupby(pd.to_datetime(frame["Order Date"], format=date_format).dt.to_period("M"))["Sales"].sum()


def compare_with_pandas(directory: Path) -> list[list[str]]:
    cases = {}
    for has_times, (date_style, date_format) in itertools.product((False, True), inputs.DATE_FORMATS.items()):
        path = inputs.write_orders_csv(directory, 1_000_000, date_style, has_times)
        baseline = partial(read_with_pandas, path, date_format + inputs.TIME_FORMAT if has_times else date_format)
        np.testing.assert_allclose(forecast.read(path).values[0], baseline())
        cases[f"1,000,000 order lines, {date_style} dates{' with times' if has_times else ''}"] = (path, baseline)
    inputs.generate_orders(100_000).to_excel(workbook := directory / "orders.xlsx", index=False)
    cases["100,000 rows of xlsx"] = (workbook, partial(pd.read_excel, workbook, engine="openpyxl"))
    rows = []
    for name, (path, baseline) in cases.items():
        seconds, baseline_seconds = time_interleaved(partial(forecast.read, path), baseline)
        rows.append([name, f"{seconds:.2f}", f"{baseline_seconds:.2f}", f"{baseline_seconds / seconds:.1f}x"])
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        print_table(["Read to monthly totals", "Ours, s", "pandas, s", "Ratio"], compare_with_pandas(directory))


if __name__ == "__main__":
    main()
