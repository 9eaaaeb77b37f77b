"""A server's memory while visitors upload large and oversized files, and after they have left.

python -m benchmarks.memory [MEGABYTES]

The server is given a limit of MEGABYTES (1500 by default). Its resident memory, child processes included, is sampled
every 10 ms, and it is killed if that passes the limit, as a container would be. All inputs are generated.
"""

import asyncio
import contextlib
import io
import secrets
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator
from pathlib import Path

import httpx
import psutil
import xlsxwriter

from benchmarks import inputs
from benchmarks.timing import print_table
from benchmarks.visitor import Visitor, open_client, open_visitor
from tests.support import driver

MEGABYTE = 2**20
SAMPLE_INTERVAL_SECONDS = 0.01
# Streamlit's default of 120 would only lengthen the last stage.
SESSION_TTL_SECONDS = 20


class MemoryMonitor(threading.Thread):
    def __init__(self, pid: int, limit_megabytes: int) -> None:
        super().__init__(daemon=True)
        self.process, self.limit_megabytes, self.peak, self.current = psutil.Process(pid), limit_megabytes, 0.0, 0.0

    def run(self) -> None:
        while self.process.is_running():
            with contextlib.suppress(psutil.Error):
                # Until it executes its program, a child reports its parent's memory.
                children = [child for child in self.process.children() if child.cmdline() != self.process.cmdline()]
                self.current = sum(member.memory_info().rss for member in [self.process, *children]) / MEGABYTE
                self.peak = max(self.peak, self.current)
                if self.current > self.limit_megabytes:
                    self.process.kill()
            time.sleep(SAMPLE_INTERVAL_SECONDS)


def generate_stray_cell_workbook() -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Sales", 10, 20, 30])
        sheet.write("CL1000001", "x")
    return file.getvalue()


@contextlib.asynccontextmanager
async def start_visit(client: httpx.AsyncClient) -> AsyncIterator[Visitor]:
    async with open_visitor(client, secrets.token_hex(32), allow_errors=True) as visitor:
        await visitor.run_script()
        yield visitor


async def run_stages(url: str, monitor: MemoryMonitor, directory: Path) -> list[list[str]]:
    orders = inputs.write_orders_csv(directory, 700_000).read_bytes()
    small = inputs.generate_monthly_sales(60).to_csv().encode()
    oversized = orders + orders.partition(b"\n")[2] * 6
    stages = {
        "Six visitors upload 34 MB each": [orders] * 6,
        "A workbook with a stray cell at CL1000001": [generate_stray_cell_workbook()],
        "One uploads 241 MB, another 1 KB": [oversized, small],
        "Six more upload 241 MB each, another 1 KB": [*[oversized] * 6, small],
        "Six more upload 34 MB each": [orders] * 6,
    }
    rows = []

    def record_stage(name: str, outcome: str = "") -> None:
        rows.append([name, outcome, f"{monitor.peak:.0f}", f"{monitor.current:.0f}"])
        monitor.peak = 0

    async with open_client(url) as client, contextlib.AsyncExitStack() as stack:
        await (await stack.enter_async_context(start_visit(client))).upload_file(client, small)
        record_stage("One visitor with a small file")
        for name, contents in stages.items():
            visitors = [await stack.enter_async_context(start_visit(client)) for _ in contents]
            pairs = zip(visitors, contents, strict=True)
            await asyncio.gather(*(visitor.upload_file(client, content) for visitor, content in pairs))
            refused_count = len([visitor for visitor in visitors if visitor.errors])
            record_stage(name, f"{len(visitors) - refused_count} read, {refused_count} refused")
    await asyncio.sleep(SESSION_TTL_SECONDS + 5)
    record_stage("All have left")
    return rows


def main(limit_megabytes: int = 1500) -> None:
    environment = {
        "FORECAST_MEMORY_MB": str(limit_megabytes),
        "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(SESSION_TTL_SECONDS),
    }
    with tempfile.TemporaryDirectory() as name, driver.run_dashboard(Path(name), **environment) as server:
        monitor = MemoryMonitor(server.pid, limit_megabytes)
        monitor.start()
        print_table(
            ["Stage", "Files", "Peak, MiB", "After, MiB"], asyncio.run(run_stages(server.url, monitor, Path(name)))
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
