"""Deletes links and drafts as they expire. It imports the database libraries only if there is a database."""

import logging
import threading
import time

from forecast.core.config import load_config
from forecast.core.errors import ForecastError
from forecast.storage import sign_in

# The first run waits, so that its imports do not compete with the first page.
INITIAL_DELAY_SECONDS = 30
# Far less than a link's shortest lifetime, so every expiry is known before it is due.
MAX_INTERVAL_SECONDS = 600


def start_cleanup() -> None:
    threading.Thread(target=_run_timer, name="cleanup", daemon=True).start()


def clean_up_database() -> float:
    """Delete what has expired, and return the seconds until the next run is due. A failure is logged.

    It creates a SQLite database only for a site with sign-in, to mark it as such.
    """
    try:
        config = load_config()
        if config.has_database or config.allowed_accounts:
            from forecast.storage.database import delete_expired_rows

            next_expiry = delete_expired_rows()
            sign_in.read_marker()
            if next_expiry is not None:
                return min(max(next_expiry - time.time(), 0), MAX_INTERVAL_SECONDS)
    except (ForecastError, OSError) as error:
        logging.getLogger(__name__).warning("Expired links were not deleted: %s", error)
    return MAX_INTERVAL_SECONDS


def _run_timer() -> None:
    time.sleep(INITIAL_DELAY_SECONDS)
    while True:
        time.sleep(clean_up_database())
