"""Runs real servers and a real browser, for the tests and the benchmarks."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

CHART = "[data-testid=stVegaLiteChart] svg .mark-line path"
TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.02
# Counts script runs from Streamlit's WebSocket messages, since the DOM does not show a run that was only requested.
RUN_TRACKER_SCRIPT = Path(__file__).with_name("run_tracker.js")


def wait_until(condition, describe_failure=lambda: "The condition was not met"):
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, describe_failure()
        time.sleep(POLL_INTERVAL_SECONDS)
    return result


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextlib.contextmanager
def launch_chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def get_isolated_environment(directory):
    """Return the variables that keep the links and the secrets of a process inside `directory`."""
    secrets_path = Path(directory) / ".streamlit/secrets.toml"
    return {"FORECAST_DATA_DIR": str(directory), "STREAMLIT_SECRETS_FILES": str(secrets_path)}


@contextlib.contextmanager
def run_process(command, port, directory, *, user=None, **environment):
    """Yield the process once it listens on the loopback `port`, with the attributes `url` and `log_path`."""
    log_path = Path(directory) / f"{port}.log"
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | environment
    with log_path.open("ab") as log:
        arguments = list(map(str, command))
        process = subprocess.Popen(arguments, cwd=directory, env=environment, stdout=log, stderr=log, user=user)
    try:
        wait_until(lambda: is_listening(port) or process.poll() is not None, log_path.read_text)
        assert process.poll() is None, log_path.read_text()
        process.url, process.log_path = f"http://localhost:{port}", log_path
        yield process
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        process.wait()


def run_dashboard(directory, *arguments, port=None, **environment):
    port = port or find_free_port()
    command = [sys.executable, "-m", "forecast", "app", *arguments, "--port", port]
    return run_process(command, port, directory, **get_isolated_environment(directory) | environment)


def open_page(browser, url, width=1440, height=900, selector=CHART, **context_options):
    """Open `url` as a new visitor with no cookies, and wait for `selector`."""
    page = browser.new_context(viewport={"width": width, "height": height}, **context_options).new_page()
    page.set_default_timeout(TIMEOUT_SECONDS * 1000)
    page.add_init_script(path=RUN_TRACKER_SCRIPT)
    page.goto(url)
    page.wait_for_selector(selector, state="attached")
    return page


def wait_until_idle(page, min_run_count=1):
    """Wait until `min_run_count` runs have finished, no other is requested, and the result is rendered."""
    page.wait_for_function("count => runTracker.isIdle(count)", arg=min_run_count)


@contextlib.contextmanager
def expect_rerun(page):
    """Wait for the script run that the block triggers."""
    wait_until_idle(page)
    run_count = page.evaluate("runTracker.runCount")
    yield
    wait_until_idle(page, run_count + 1)


def click_button(page, name):
    with expect_rerun(page):
        page.get_by_role("button", name=name).click()


def upload_file(page, content, name="sales.csv"):
    upload_files(page, {name: content})


def upload_files(page, contents):
    """Drop several files at once. `contents` has each file's text or bytes by its name."""
    buffers = {name: content.encode() if isinstance(content, str) else content for name, content in contents.items()}
    with expect_rerun(page):
        payloads = [{"name": name, "mimeType": "text/csv", "buffer": buffer} for name, buffer in buffers.items()]
        page.locator("input[type=file]").first.set_input_files(payloads)


def open_tab(page, name):
    wait_until_idle(page)
    tab = page.get_by_role("tab", name=name, exact=True)
    if tab.get_attribute("aria-selected") != "true":
        with expect_rerun(page):
            tab.click()


def select_option(page, label, option):
    """Select `option`, which must differ from the current one."""
    with expect_rerun(page):
        page.get_by_role("combobox", name=label).click()
        page.get_by_role("option", name=option, exact=True).click()


def open_download_menu(page):
    with expect_rerun(page):
        page.get_by_test_id("stPopoverButton").filter(has_text="Download").click()


def download_file(page, label):
    """Return the bytes behind the button named `label`."""
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path().read_bytes()


def read_link_and_key(page):
    codes = page.get_by_role("dialog").locator("[data-testid=stCode] code")
    codes.nth(1).wait_for()
    return codes.all_inner_texts()


def create_link(page):
    """Return the URL and the owner's key of a new link. The dialog stays open."""
    click_button(page, "Share")
    click_button(page, "Create the link")
    return read_link_and_key(page)
