"""Timing and table output for the benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable


def time_call(function: Callable[[], object]) -> float:
    """Return the wall-clock seconds of one call."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_interleaved(*functions: Callable[[], object], rounds: int = 5) -> list[float]:
    """Return each function's median seconds. The calls alternate, so that background load affects all equally."""
    durations = [[time_call(function) for function in functions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*durations, strict=True)]


def print_table(header: list[str], rows: Iterable[Iterable[str]]) -> None:
    """Print a Markdown table, each row as soon as it is available."""
    for row in (header, ["---"] * len(header)):
        print("|", " | ".join(row), "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()
