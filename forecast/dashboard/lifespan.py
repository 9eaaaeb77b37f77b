"""What runs from the server's start to its end, whether `forecast app` or `streamlit run` started it."""

import asyncio
import contextlib
import gc
import importlib
import threading
import time
from collections.abc import AsyncIterator, Callable

import streamlit as st
from streamlit import cli_util, net_util, runtime
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.web.server import server_util

from forecast.core.config import load_config
from forecast.core.errors import ForecastError
from forecast.dashboard import memory, visitors
from forecast.storage.cleanup import start_cleanup


@contextlib.asynccontextmanager
async def run_lifespan(_app: st.App) -> AsyncIterator[None]:
    _disable_address_lookups()
    # Loading records which files exist, so that one removed before the first visit is an error. The page logs errors.
    with contextlib.suppress(ForecastError):
        load_config()
    start_cleanup()
    memory.configure_allocators()
    threading.Thread(target=_preload_page, name="page preload", daemon=True).start()
    # Streamlit opens a browser for a script, but not for an App.
    if not st.get_option("server.headless"):
        address = server_util.get_display_address(st.get_option("server.address") or "localhost")
        asyncio.get_running_loop().call_soon(cli_util.open_browser, server_util.get_url(address))
    task = asyncio.create_task(_release_memory_periodically())
    try:
        yield
    finally:
        task.cancel()


def _preload_page() -> None:
    """Import the page while the first browser loads its scripts. A run that comes sooner waits for this import."""
    importlib.import_module("forecast.dashboard.page")
    # A full collection pauses every visitor, and would spend most of its time on the libraries' objects.
    gc.freeze()


def _disable_address_lookups() -> None:
    """Streamlit contacts outside hosts to learn this one's addresses when a request comes from another origin.

    No option turns that off. The page's own origin is accepted without them.
    """
    for name in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, name, lambda: None)


def defer_download_cleanup(manager: MediaFileManager) -> Callable[[], None]:
    """Stop `manager` from deleting downloads after each run, and return the function that deletes them.

    Streamlit deletes a built file once any two visitors' runs have ended, which on a busy server is before the
    browser has fetched it.
    """
    remove_orphaned_files = manager.remove_orphaned_files
    vars(manager)["remove_orphaned_files"] = lambda: None
    return remove_orphaned_files


async def _release_memory_periodically() -> None:
    """Return memory to the system when it has grown by a large read, or a visitor's has been released.

    The collection pauses every visitor, so after a release it waits until none is active.
    """
    baseline_bytes = memory.measure_resident_memory()
    has_released = False
    delete_downloads = defer_download_cleanup(runtime.get_instance().media_file_mgr)
    while True:
        await asyncio.sleep(visitors.CLEANUP_INTERVAL_SECONDS)
        now = time.monotonic()
        has_released = visitors.clean_up_visitors(runtime.get_instance(), now) or has_released
        delete_downloads()
        has_grown = memory.measure_resident_memory() > baseline_bytes + memory.SMALL_REQUEST_BYTES
        if has_grown or (has_released and not visitors.has_recent_run(now)):
            await asyncio.to_thread(memory.return_free_memory)
            baseline_bytes, has_released = memory.measure_resident_memory(), False
