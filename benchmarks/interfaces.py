"""Each feature, through the API, the command line and the page, on small and large inputs.

python -m benchmarks.interfaces
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser

import forecast
from benchmarks import inputs
from benchmarks.timing import print_table, time_call, time_interleaved
from forecast.storage import links
from tests.support import driver, sharing

REPORT_LABELS = {"pdf": "PDF", "xlsx": "Excel", "html": "HTML", "png": "PNG"}
COMMANDS = ["read", "predict", "trend", "holdout", "backtest", "plan", "compare"]
FEATURES = [*COMMANDS, "parts", *REPORT_LABELS, "share", "open a link"]
SERIES_COUNT = 1000
ORDER_COUNT = 1_000_000
SCROLL_MILLISECONDS = 500


def write_inputs(directory: Path) -> Iterator[tuple[str, Path, bool]]:
    """Yield each input's label and path, and whether it has a Product column to split by."""
    frames = {
        "12 months": inputs.generate_monthly_sales(12, seed=11),
        "10 years": inputs.generate_monthly_sales(120, seed=12),
        f"{SERIES_COUNT:,} series": inputs.generate_product_sales(60, SERIES_COUNT),
    }
    for label, frame in frames.items():
        frame.to_csv(path := directory / f"{len(frame)}.csv")
        yield label, path, "Product" in frame
    yield f"{ORDER_COUNT:,} lines", inputs.write_orders_csv(directory, ORDER_COUNT, "European"), True


def time_api(path: Path, is_split: bool) -> dict[str, float]:
    options = {"by": "Product"} if is_split else {}
    calls = {name: partial(getattr(forecast, name), path, **options) for name in COMMANDS[1:]}
    calls |= {"read": partial(forecast.read, path), "share": partial(forecast.share, path, **options)}
    for suffix in REPORT_LABELS:
        calls[suffix] = partial(forecast.report, path, path.with_suffix(f".{suffix}"), **options)
    calls["open a link"] = partial(links.open_own_link, forecast.share(path, **options).key)
    if is_split:
        calls["parts"] = partial(forecast.plan, path, "parts", **options)
    return dict(zip(calls, time_interleaved(*calls.values(), rounds=3), strict=True))


def time_commands(path: Path, is_split: bool) -> dict[str, float]:
    commands = {name: [name] for name in [*COMMANDS, "share"]}
    commands |= {suffix: ["report", "-o", path.with_suffix(f".{suffix}")] for suffix in REPORT_LABELS}
    if is_split:
        commands["parts"] = ["plan", "--show", "parts"]
    run_command = partial(subprocess.run, check=True, capture_output=True)
    flags = ["--by", "Product"] if is_split else []
    return {
        name: time_call(partial(run_command, [sys.executable, "-m", "forecast", *arguments, path, *flags]))
        for name, arguments in commands.items()
    }


def time_page(browser: Browser, url: str, path: Path, is_split: bool) -> dict[str, float]:
    page, durations = driver.open_page(browser, url), {}

    def time_step(name: str, action: Callable[[], object], result_selector: str) -> None:
        driver.wait_until_idle(page)
        durations[name] = time_call(lambda: (action(), page.locator(result_selector).first.wait_for(state="attached")))

    def time_tab(name: str, tab: str, result_selector: str) -> None:
        time_step(name, page.get_by_role("tab", name=tab).click, result_selector)

    time_step("read", partial(page.locator("input[type=file]").set_input_files, path), f"text={path.name} ·")
    time_tab("trend", "Trend", "text=How well it fits")
    time_tab("predict", "Forecast", "text=Download forecast")
    time_tab("holdout", "Holdout", "text=Download backtest")
    time_tab("plan", "Plan", "text=Download totals")
    if is_split:
        time_tab("compare", "Compare", "text=Download comparison")
        sharing.open_section(page, "Plan", "Split into parts")
        driver.wait_until_idle(page)
        # Scrolling closes an open list, and typing opens it again.
        page.get_by_role("combobox", name="Split by").click()
        page.wait_for_timeout(SCROLL_MILLISECONDS)
        page.get_by_role("combobox", name="Split by").fill("Product")
        time_step("parts", page.get_by_role("option", name="Product").click, "text=Download parts")
    driver.open_download_menu(page)
    driver.wait_until_idle(page)
    for suffix, label in REPORT_LABELS.items():
        durations[suffix] = time_call(partial(driver.download_file, page, label))
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Share").click()
    time_step("share", page.get_by_role("button", name="Create the link").click, "code:has-text('link=')")
    link_url = page.locator("code:has-text('link=')").inner_text()
    page.context.close()
    durations["open a link"] = time_call(lambda: driver.open_page(browser, link_url).context.close())
    return durations | {"backtest": durations["holdout"]}


def format_cell(feature: str, interfaces: list[dict[str, float]]) -> str:
    return " / ".join(f"{durations[feature]:.2f}" if feature in durations else "–" for durations in interfaces)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.environ.pop("FORECAST_DATABASE_URL", None)
        os.environ.update(driver.get_isolated_environment(directory))
        with driver.launch_chromium() as browser, driver.run_dashboard(directory) as server:
            results = {
                label: [time_api(*source), time_commands(*source), time_page(browser, server.url, *source)]
                for label, *source in write_inputs(Path(directory))
            }
    rows = ([feature, *(format_cell(feature, interfaces) for interfaces in results.values())] for feature in FEATURES)
    print_table(["Seconds: API / command / page", *results], rows)


if __name__ == "__main__":
    main()
