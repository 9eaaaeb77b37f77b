"""How time and memory grow with ten times the input.

python -m benchmarks.scaling
"""

import multiprocessing
import pickle
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

import forecast
from benchmarks import inputs
from benchmarks.statement import generate_plan, generate_statement
from benchmarks.timing import print_table, time_call

ROUNDS = 3
Job = Callable[[], object]


def build_orders_job(directory: Path, row_count: int) -> Job:
    return partial(forecast.predict, inputs.write_orders_csv(directory, row_count))


def build_table_job(directory: Path, month_count: int, series_count: int) -> Job:
    inputs.generate_monthly_sales(month_count, series_count).to_csv(path := directory / "table.csv")
    return partial(forecast.predict, path, every=True)


def build_files_job(_directory: Path, file_count: int) -> Job:
    """Each file has 2,000 order lines of its own dates."""
    orders = inputs.generate_orders(2000 * file_count).sort_values("Order Date")
    groups = orders.groupby(
        orders["Order Date"].rank(method="dense").sub(1) * file_count // orders["Order Date"].nunique()
    )
    return partial(forecast.predict, [group.to_csv(index=False).encode() for _, group in groups])


def build_statement_job(_directory: Path, line_count: int, scenario_count: int) -> Job:
    dataset = generate_statement(line_count)
    return partial(forecast.analyze, dataset, generate_plan(dataset, scenario_count), ["plan"])


# Each case's job, and its arguments for the small and the large input.
CASES = {
    "200,000 to 2,000,000 order lines": (build_orders_job, [200_000], [2_000_000]),
    "1,000 to 10,000 series of 60 months": (build_table_job, [60, 1000], [60, 10_000]),
    "120 to 1,200 months of 1,000 series": (build_table_job, [120, 1000], [1200, 1000]),
    "20 to 200 files of 2,000 lines": (build_files_job, [20], [200]),
    "A statement's plan: 300 to 3,000 lines, 3 scenarios": (build_statement_job, [300, 3], [3000, 3]),
    "A statement's plan: 3 to 30 scenarios, 300 lines": (build_statement_job, [300, 3], [300, 30]),
}


def measure_job(pickled_job: bytes) -> tuple[float, float]:
    """Return the job's seconds after a warm-up on other data, and the megabytes that it adds at its peak."""
    forecast.predict(inputs.generate_monthly_sales(30).to_csv().encode())
    job = pickle.loads(pickled_job)
    # Linux resets the peak to the present size.
    Path("/proc/self/clear_refs").write_text("5")
    initial_bytes, seconds = psutil.Process().memory_info().rss, time_call(job)
    peak_kilobytes = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return seconds, (1024 * peak_kilobytes - initial_bytes) / 1e6


def measure_in_new_processes(job: Job) -> list[float]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rounds = pool.map(measure_job, [pickle.dumps(job)] * ROUNDS, chunksize=1)
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def measure_case(label: str, directory: Path) -> list[str]:
    build_job, *sizes = CASES[label]
    seconds, megabytes = zip(*(measure_in_new_processes(build_job(directory, *size)) for size in sizes), strict=True)
    return [
        label,
        f"{seconds[0]:.2f} to {seconds[1]:.2f}",
        f"{seconds[1] / seconds[0]:.1f}x",
        f"{megabytes[0]:.0f} to {megabytes[1]:.0f}",
        f"{megabytes[1] / megabytes[0]:.1f}x",
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        rows = (measure_case(label, Path(name)) for label in CASES)
        print_table(["", "Seconds", "Ratio", "Further memory, MB", "Ratio"], rows)
