"""Checks an installed copy, from a directory outside the checkout: the samples, each report, a link and the page."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from forecast.core.config import APP_DIRECTORY
from forecast.samples import SAMPLES
from tests.support import driver


def main():
    assert APP_DIRECTORY.is_relative_to(sys.prefix), f"{APP_DIRECTORY} is not an installed copy"
    command = Path(sys.executable).with_name("forecast")
    with (
        tempfile.TemporaryDirectory() as directory,
        driver.launch_chromium() as browser,
        driver.run_dashboard(directory) as server,
    ):
        os.environ |= driver.get_isolated_environment(directory) | {"FORECAST_PUBLIC_URL": server.url}
        for sample, suffix in zip(SAMPLES.values(), itertools.cycle(["pdf", "xlsx", "html", "png"])):
            subprocess.run([command, "report", sample.path, "-o", f"report.{suffix}"], cwd=directory, check=True)
        link = subprocess.check_output([command, "share", sample.path], text=True).split()[0]
        driver.open_page(browser, server.url)
        driver.open_page(browser, link)
    print("The installed copy works.")


if __name__ == "__main__":
    main()
