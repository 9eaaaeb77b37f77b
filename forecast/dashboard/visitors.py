"""Releases the memory of visitors who are idle or have left. Streamlit does so only when another visitor leaves."""

import time
import weakref
from dataclasses import dataclass

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from forecast.dashboard import memory
from forecast.dashboard.session import Session

IDLE_TIMEOUT_SECONDS = 300
CLEANUP_INTERVAL_SECONDS = 5


@dataclass
class Visitor:
    """Times are those of `time.monotonic`."""

    session: "weakref.ref[Session]"
    last_run_time: float
    last_connected_time: float

    def release_cache(self) -> bool:
        """Drop the parsed file, which a later run can parse again. Returns whether there was one."""
        session = self.session()
        return bool(session and session.workspace and session.workspace.release_parsed_file())


# By Streamlit's session id.
_visitors: dict[str, Visitor] = {}


def record_run(session: Session) -> None:
    if context := get_script_run_ctx():
        now = time.monotonic()
        _visitors[context.session_id] = Visitor(weakref.ref(session), now, now)


def has_recent_run(now: float) -> bool:
    return any(now - visitor.last_run_time < CLEANUP_INTERVAL_SECONDS for visitor in list(_visitors.values()))


def release_all_caches() -> bool:
    """Return whether any visitor had a cache."""
    released = [visitor.release_cache() for visitor in list(_visitors.values())]
    return any(released)


def clean_up_visitors(runtime: Runtime, now: float) -> bool:
    """Release caches and close abandoned sessions. Call on the event loop. Returns whether anything was released."""
    # Streamlit cannot close a session once its time to live has passed.
    close_timeout = st.get_option("server.disconnectedSessionTTL") - 2 * CLEANUP_INTERVAL_SECONDS
    has_released = False
    for session_id, visitor in list(_visitors.items()):
        if is_connected := runtime.is_active_session(session_id):
            visitor.last_connected_time = now
        if not is_connected or now - visitor.last_run_time > IDLE_TIMEOUT_SECONDS:
            has_released = visitor.release_cache() or has_released
        if not is_connected and now - visitor.last_connected_time > close_timeout:
            runtime.close_session(session_id)
            del _visitors[session_id]
            has_released = True
    return has_released


memory.BUDGET.evict_caches = release_all_caches
