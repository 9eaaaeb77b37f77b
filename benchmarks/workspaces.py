"""The time to reopen a saved workspace, and what saving adds to a control.

python -m benchmarks.workspaces

Times run from the request to the end of the server's run, without a browser. All inputs are generated.
"""

import asyncio
import secrets
import statistics
import tempfile
from pathlib import Path

import httpx
import psutil

from benchmarks import inputs
from benchmarks.timing import print_table
from benchmarks.visitor import Visitor, open_client, open_visitor
from tests.support import driver

ORDER_COUNT = 1_000_000
REOPEN_ROUNDS, CONTROL_ROUNDS = 5, 15


async def time_run(visitor: Visitor, server: psutil.Process) -> tuple[float, float]:
    """Return the seconds of one run on the clock, and of the server's CPU."""
    start = sum(server.cpu_times()[:2])
    seconds = await visitor.run_script()
    return seconds, sum(server.cpu_times()[:2]) - start


def format_row(label: str, rounds: list[tuple[float, float]]) -> list[str]:
    return [label, *(f"{statistics.median(column):.3f}" for column in zip(*rounds, strict=True))]


async def measure_workspace(
    client: httpx.AsyncClient, server: psutil.Process, files: dict[str, bytes]
) -> list[list[str]]:
    secret, label = secrets.token_hex(32), "one file" if len(files) == 1 else f"{len(files)} files"
    async with open_visitor(client, secret) as saved, open_visitor(client, secret="") as unsaved:
        controls: dict[Visitor, list[tuple[float, float]]] = {saved: [], unsaved: []}
        for visitor in controls:
            await visitor.run_script()
            for name, content in files.items():
                await visitor.upload_file(client, content, name)
        while "Saved" not in saved.text:
            await asyncio.sleep(1)
            await saved.run_script()
        for horizon in range(1, CONTROL_ROUNDS + 1):
            for visitor, rounds in controls.items():
                visitor.get_widget_state("horizon").double_array_value.data[:] = [horizon]
                rounds.append(await time_run(visitor, server))
    reopenings = []
    for _ in range(REOPEN_ROUNDS):
        async with open_visitor(client, secret) as visitor:
            reopenings.append(await time_run(visitor, server))
            assert f"{ORDER_COUNT:,} rows" in visitor.text.replace("\\", "")
    return [
        format_row(f"Reopen, {label}", reopenings),
        format_row(f"Change the horizon and save, {label}", controls[saved]),
        format_row(f"The same without saving, {label}", controls[unsaved]),
    ]


async def measure_all(url: str, server: psutil.Process, directory: Path) -> None:
    whole = inputs.write_orders_csv(directory, ORDER_COUNT, "ISO").read_bytes()
    header, *lines = whole.splitlines(keepends=True)
    years = {
        f"{year}.csv": b"".join([header, *(line for line in lines if b",%d-" % year in line)])
        for year in range(2021, 2026)
    }
    async with open_client(url) as client:
        rows = [
            row for files in ({"orders.csv": whole}, years) for row in await measure_workspace(client, server, files)
        ]
    print_table([f"{ORDER_COUNT:,} order lines", "Clock, s", "Server CPU, s"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, driver.run_dashboard(name) as process:
        asyncio.run(measure_all(process.url, psutil.Process(process.pid), Path(name)))
