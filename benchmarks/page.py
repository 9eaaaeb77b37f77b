"""The dashboard in Chromium, beside a bare Streamlit page.

python -m benchmarks.page
"""

import calendar
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser, Page

from benchmarks import inputs
from benchmarks.timing import print_table
from tests.support import driver

STARTUP_ROUNDS = 7
CONTROL_ROUNDS = 12
ORDER_COUNT = 1_000_000
CUTOFFS = [f"{month} 2023" for month in calendar.month_abbr[1:]]
# Starts a timer at the next key press or click, and stops it at the first frame in which a chart's lines differ or,
# on a tab with no chart, the first table does.
REDRAW_TIMER_SCRIPT = """() => {
    const getLines = () => [...document.querySelectorAll('.mark-line path')].map(path => path.getAttribute('d')).join();
    const getPaths = getLines() ? getLines : () => document.querySelector('.sheet')?.textContent;
    const initialPaths = getPaths();
    let start;
    for (const name of ['keydown', 'pointerdown'])
        addEventListener(name, () => start = performance.now(), {once: true, capture: true});
    window.redrawMilliseconds = new Promise(resolve => {
        const hasChanged = () => start && getPaths() && getPaths() != initialPaths;
        const checkFrame = () => hasChanged() ? resolve(performance.now() - start) : requestAnimationFrame(checkFrame);
        checkFrame();
    });
}"""


def run_bare_page(directory: Path) -> AbstractContextManager[Any]:
    port, script = driver.find_free_port(), Path(__file__).with_name("bare_page.py")
    flags = [f"--server.port={port}", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    return driver.run_process([sys.executable, "-m", "streamlit", "run", script, *flags], port, directory)


def time_redraw(page: Page, action: Callable[[], object]) -> float:
    page.evaluate(REDRAW_TIMER_SCRIPT)
    action()
    seconds = page.evaluate("redrawMilliseconds") / 1000
    driver.wait_until_idle(page)
    return seconds


def time_slider(page: Page, iteration: int) -> float:
    """Every move reaches a new value, so no result is cached."""
    if not iteration:
        with driver.expect_rerun(page):
            page.get_by_role("slider").press("Home")
    page.get_by_role("slider").focus()
    return time_redraw(page, partial(page.keyboard.press, "ArrowRight"))


def time_select(label: str, options: list[str], page: Page, iteration: int) -> float:
    name = options[iteration % len(options)]
    page.get_by_role("combobox", name=label).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(name)
    option = page.get_by_role("option", name=name, exact=True)
    # A trial click waits until the filtered list has stopped moving.
    option.click(trial=True)
    return time_redraw(page, option.click)


def time_option(options: list[str], page: Page, iteration: int) -> float:
    option = page.get_by_text(options[iteration % len(options)], exact=True).first
    option.click(trial=True)
    return time_redraw(page, option.click)


time_bare_select = partial(time_select, "Step", ["2", "1"])
# Each control's tab, its timer, and the timer of the equivalent control on the bare page.
CONTROLS = {
    "Horizon": ("Forecast", time_slider, time_slider),
    "Method": ("Forecast", partial(time_select, "Method", ["Straight line", "Automatic"]), time_bare_select),
    "Curve": ("Trend", partial(time_option, ["Quadratic", "Straight line"]), time_bare_select),
    "Holdout's last month": ("Holdout", partial(time_select, "Last month", CUTOFFS), time_bare_select),
    "Fiscal year": ("Plan", partial(time_select, "The fiscal year starts in", ["April", "January"]), time_bare_select),
    "Period": ("Data", partial(time_select, "Show by", ["Quarter", "Month"]), time_bare_select),
}
PRICE_CONTROLS = {"Rising or all": ("Compare", partial(time_option, ["Rising", "Rank"]), time_bare_select)}


def format_comparison(label: str, rounds: list[tuple[float, float]]) -> list[str]:
    seconds, baseline_seconds = map(statistics.median, zip(*rounds, strict=True))
    return [label, f"{seconds:.3f}", f"{baseline_seconds:.3f}", f"{seconds / baseline_seconds:.2f}x"]


def measure_startup(browser: Browser, directory: Path) -> list[str]:
    def time_first_chart(server: AbstractContextManager[Any]) -> float:
        start = time.perf_counter()
        with server as process:
            page = driver.open_page(browser, process.url)
            seconds = time.perf_counter() - start
            page.context.close()
        return seconds

    rounds = [
        (time_first_chart(driver.run_dashboard(directory)), time_first_chart(run_bare_page(directory)))
        for _ in range(STARTUP_ROUNDS)
    ]
    return format_comparison("Start to first chart", rounds)


def measure_link(browser: Browser, url: str, bare_url: str, path: Path) -> list[str]:
    def time_visit(address: str) -> float:
        start = time.perf_counter()
        page = driver.open_page(browser, address)
        seconds = time.perf_counter() - start
        page.context.close()
        return seconds

    page = driver.open_page(browser, url)
    driver.upload_file(page, path.read_bytes())
    link_url, _ = driver.create_link(page)
    page.context.close()
    rounds = [(time_visit(link_url), time_visit(bare_url)) for _ in range(STARTUP_ROUNDS)]
    return format_comparison("Open a link in a new browser", rounds)


def measure_controls(browser: Browser, directory: Path) -> Iterator[list[str]]:
    inputs.generate_monthly_sales(120).to_csv(monthly_path := directory / "monthly.csv")
    inputs.generate_prices(750, 5).to_csv(price_path := directory / "prices.csv")
    cases = {
        "10 years": (monthly_path, CONTROLS),
        "5 stocks": (price_path, PRICE_CONTROLS),
        f"{ORDER_COUNT:,} lines": (inputs.write_orders_csv(directory, ORDER_COUNT), CONTROLS),
    }
    with driver.run_dashboard(directory) as server, run_bare_page(directory) as bare_server:
        bare_page = driver.open_page(browser, bare_server.url)
        for label, (path, controls) in cases.items():
            page = driver.open_page(browser, server.url)
            page.locator("input[type=file]").first.set_input_files(path)
            page.get_by_text(f"{path.name} ·").wait_for()
            for control, (tab, time_control, time_baseline) in controls.items():
                driver.open_tab(page, tab)
                rounds = [
                    (time_control(page, iteration), time_baseline(bare_page, iteration))
                    for iteration in range(CONTROL_ROUNDS)
                ]
                yield format_comparison(f"{tab}: {control}, {label}", rounds)
            megabytes = (psutil.Process(process.pid).memory_info().rss / 1e6 for process in (server, bare_server))
            yield [f"Server memory in MB, after {label}", *(f"{size:.0f}" for size in megabytes), ""]
            page.context.close()
        yield measure_link(browser, server.url, bare_server.url, monthly_path)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, driver.launch_chromium() as browser:
        rows = itertools.chain([measure_startup(browser, Path(name))], measure_controls(browser, Path(name)))
        print_table(["", "Ours, s", "Bare page, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
