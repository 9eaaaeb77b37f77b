"""Whose workspaces a visitor has, and whether this site can keep them.

The owner is the signed-in account, or else a random secret in a cookie. The database holds only a hash of either.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Literal

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forecast.core.config import load_config
from forecast.core.urls import is_local
from forecast.storage.credentials import Credentials

SECRET_COOKIE = "forecast_owner"
# Set with a new secret, so that a first visit need not open the database.
NEW_VISITOR_COOKIE = "forecast_new"
SECRET_PATTERN = re.compile(r"[0-9a-f]{64}")
# Browsers keep a cookie for at most 400 days. Each visit renews it.
SECRET_MAX_AGE_SECONDS = 400 * 86_400
NEW_VISITOR_MAX_AGE_SECONDS = 60
UnsavedReason = Literal["turned_off", "temporary_disk", "no_cookie"]


@dataclass(frozen=True)
class Owner:
    """The visitor, as the owner of workspaces.

    Attributes:
        credentials: None if nothing is saved, for `unsaved_reason`.
        browser_credentials: Those that this browser had before the visitor signed in.
        draft_days: 0 if drafts never expire.
    """

    credentials: Credentials | None = None
    browser_credentials: Credentials | None = None
    unsaved_reason: UnsavedReason | None = "no_cookie"
    is_account: bool = False
    is_new: bool = False
    is_local: bool = False
    draft_days: float = 0


class OwnerCookieSetter:
    """ASGI middleware that gives each browser its secret with the page, where scripts cannot read it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                _add_cookies(HTTPConnection(scope), MutableHeaders(scope=message))
            await send(message)

        is_page = scope["type"] == "http" and "text/html" in HTTPConnection(scope).headers.get("accept", "")
        await self.app(scope, receive, send_with_cookie if is_page and scope["path"].endswith("/") else send)


def _add_cookies(request: HTTPConnection, headers: MutableHeaders) -> None:
    is_known = bool(SECRET_PATTERN.fullmatch(secret := request.cookies.get(SECRET_COOKIE, "")))
    # A browser withholds its cookie from a frame or a form of another site. A new secret would replace it.
    is_navigation = request.scope["method"] == "GET" and request.headers.get("sec-fetch-dest") in (None, "document")
    if not is_known and not is_navigation and request.headers.get("sec-fetch-site") != "same-origin":
        return
    is_https = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    attributes = f"Path=/; HttpOnly; SameSite=Lax{'; Secure' if is_https else ''}"
    secret = secret if is_known else secrets.token_hex(32)
    headers.append("set-cookie", f"{SECRET_COOKIE}={secret}; Max-Age={SECRET_MAX_AGE_SECONDS}; {attributes}")
    max_age = 0 if is_known else NEW_VISITOR_MAX_AGE_SECONDS
    headers.append("set-cookie", f"{NEW_VISITOR_COOKIE}=1; Max-Age={max_age}; {attributes}")
    # A shared cache must not give one browser's secret to another.
    headers["cache-control"] = "private, no-cache"


def is_own_computer() -> bool:
    return is_local(load_config().public_url or st.context.url or "")


def has_lasting_store() -> bool:
    """A platform that runs app.py may discard its disk, so a site for other computers needs a configured store."""
    config = load_config()
    return bool(config.database_url or config.data_directory or config.is_disk_persistent) or is_own_computer()


def read_cookies() -> dict[str, str]:
    return dict(st.context.cookies)


def identify_owner() -> Owner:
    config, cookies = load_config(), read_cookies()
    if not config.workspaces_megabytes:
        return Owner(unsaved_reason="turned_off")
    if not has_lasting_store():
        return Owner(unsaved_reason="temporary_disk")
    email = str(st.user.get("email") or "").lower() if st.user.get("is_logged_in") else ""
    secret, browser, account = cookies.get(SECRET_COOKIE, ""), None, None
    if SECRET_PATTERN.fullmatch(secret):
        browser = Credentials.from_identity(f"browser:{secret}", secret)
    if email:
        account = Credentials.from_identity(f"account:{email}", str(st.secrets["auth"]["cookie_secret"]))
    if not (account or browser):
        return Owner(unsaved_reason="no_cookie")
    return Owner(
        account or browser,
        browser_credentials=browser if account else None,
        unsaved_reason=None,
        is_account=bool(email),
        is_new=not config.has_database or (not email and NEW_VISITOR_COOKIE in cookies),
        is_local=is_own_computer(),
        draft_days=0 if is_own_computer() else config.draft_days,
    )
