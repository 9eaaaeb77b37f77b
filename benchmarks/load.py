"""One server under load: its memory, other visitors' delay during a report, and many visitors at once.

python -m benchmarks.load [ROUNDS]

In each round 20 visitors reopen their saved workspaces and click, and a quarter of them download a report. Times run
from the request to the end of the server's run, without a browser. All inputs are generated.
"""

import asyncio
import contextlib
import itertools
import random
import secrets
import statistics
import sys
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

import httpx
import psutil

from benchmarks import inputs
from benchmarks.timing import print_table
from benchmarks.visitor import Visitor, open_client, open_visitor
from forecast.dashboard.downloads import REPORT_LABELS
from tests.support import driver

MEGABYTE = 2**20
VISITOR_COUNT, CLICK_COUNT, MEAN_PAUSE_SECONDS = 20, 6, 3
IDLE_RUN_COUNT, REPORT_COUNT = 15, 3
# Streamlit's default of 120 would keep every session of this short run.
SESSION_TTL_SECONDS = 20
TABS = ["Trend", "Holdout", "Plan", "Data"]


@dataclass
class Owner:
    """A browser with one workspace, whose series has a name of its own."""

    number: int
    secret: str = field(default_factory=lambda: secrets.token_hex(32))
    has_workspace: bool = False

    @property
    def series_name(self) -> str:
        return f"Sales{self.number}x"


@contextlib.asynccontextmanager
async def open_workspace(client: httpx.AsyncClient, owner: Owner) -> AsyncIterator[tuple[Visitor, float]]:
    """Yield a visitor who has reopened the workspace or uploaded its file, and the seconds that this took."""
    async with open_visitor(client, owner.secret) as visitor:
        seconds = await visitor.run_script()
        if not owner.has_workspace:
            sales = inputs.generate_monthly_sales(60, seed=owner.number).rename(columns={"Sales": owner.series_name})
            seconds, owner.has_workspace = await visitor.upload_file(client, sales.to_csv().encode()), True
        assert owner.series_name in visitor.text
        yield visitor, seconds


async def run_visit(client: httpx.AsyncClient, owner: Owner, round_number: int, pause: float) -> list[float]:
    """Return the seconds of each response other than a download. `pause` is the mean time between clicks."""
    rng = random.Random(f"{owner.number} {round_number}")
    await asyncio.sleep(rng.uniform(0, 2 * pause))
    async with open_workspace(client, owner) as (visitor, seconds):
        times = [seconds]
        for click in range(CLICK_COUNT):
            await asyncio.sleep(pause * rng.uniform(0.5, 1.5))
            visitor.get_widget_state("tab").string_value = rng.choice(TABS) if click % 3 == 0 else "Forecast"
            times.append(await (visitor.set_horizon(rng.randint(1, 36)) if click % 3 == 2 else visitor.run_script()))
            assert owner.series_name in visitor.text or click % 3 == 0
            if click == 2 and owner.number % 4 == 0:
                times.append(await visitor.open_download_menu())
                await visitor.download_file(client, rng.choice(list(REPORT_LABELS.values())))
    return times


def measure_megabytes(server: psutil.Process) -> str:
    return f"{server.memory_info().rss / MEGABYTE:.0f}"


async def measure_reports(client: httpx.AsyncClient, server: psutil.Process) -> None:
    """One visitor moves the horizon without a pause, while another downloads each report."""
    memory, rows, horizons = {}, [], itertools.cycle(range(6, 18))
    async with open_workspace(client, Owner(101)) as (exporter, _):
        while "Saved" not in exporter.text:
            await exporter.run_script()
        memory["A usual file, saved"] = measure_megabytes(server)
        for tab in (*TABS, "Forecast"):
            exporter.get_widget_state("tab").string_value = tab
            await exporter.run_script()
        memory["After every tab"] = measure_megabytes(server)
        async with open_workspace(client, Owner(102)) as (bystander, _):
            idle_seconds = statistics.median(
                [await bystander.set_horizon(next(horizons)) for _ in range(IDLE_RUN_COUNT)]
            )
            for suffix, label in REPORT_LABELS.items():
                builds, delays = [], []
                for _ in range(REPORT_COUNT):
                    await exporter.set_horizon(next(horizons))
                    await exporter.open_download_menu()
                    download, times = asyncio.create_task(exporter.download_file(client, label)), []
                    while not download.done():
                        times.append(await bystander.set_horizon(next(horizons)))
                    builds.append(download.result())
                    delays.append(max(times) - idle_seconds)
                figures = [builds[0], delays[0], statistics.mean(builds[1:]), max(delays[1:])]
                rows.append([suffix, *(f"{seconds:.3f}" for seconds in figures)])
        memory["After every report"] = measure_megabytes(server)
    print_table(["Stage", *memory], [["Server memory, MiB", *memory.values()]])
    print(f"With no report, the other visitor's median response takes {idle_seconds:.3f} s.\n")
    print_table(["Report", "First build, s", "Worst delay, s", "Later builds, s", "Worst delay, s"], rows)


async def measure_visitors(client: httpx.AsyncClient, server: psutil.Process, round_count: int) -> None:
    owners = list(map(Owner, range(VISITOR_COUNT)))
    # Each workspace is saved first, so that both rows time the same work.
    for owner in owners:
        async with open_workspace(client, owner):
            pass
    alone = [seconds for owner in owners[::2] for seconds in await run_visit(client, owner, 0, pause=0)]
    together, errors, memory = [], [], []
    for round_number in range(1, round_count + 1):
        visits = (run_visit(client, owner, round_number, MEAN_PAUSE_SECONDS) for owner in owners)
        for result in await asyncio.gather(*visits, return_exceptions=True):
            if isinstance(result, BaseException):
                errors.append(result)
                print(f"A visit failed: {result!r}", file=sys.stderr)
            else:
                together += result
        memory.append(measure_megabytes(server))
    rows = []
    for visitor_count, times, error_count in ((1, alone, 0), (VISITOR_COUNT, together, len(errors))):
        figures = [statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times)]
        rows.append([*map(str, (visitor_count, len(times), error_count)), *(f"{seconds:.3f}" for seconds in figures)])
    print_table(["Visitors", "Responses", "Failed visits", "Median, s", "95th percentile, s", "Slowest, s"], rows)
    visit_counts = [str(VISITOR_COUNT * (index + 1)) for index in range(round_count)]
    print_table(["Visits", *visit_counts], [["Server memory, MiB", *memory]])


async def measure_all(url: str, server: psutil.Process, round_count: int = 4) -> None:
    async with open_client(url) as client:
        await measure_reports(client, server)
        await measure_visitors(client, server, round_count)


if __name__ == "__main__":
    environment = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(SESSION_TTL_SECONDS)}
    with tempfile.TemporaryDirectory() as directory, driver.run_dashboard(directory, **environment) as process:
        asyncio.run(measure_all(process.url, psutil.Process(process.pid), *map(int, sys.argv[1:])))
