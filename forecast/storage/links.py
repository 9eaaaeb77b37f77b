"""Creates, opens, updates and revokes links.

The owner's key is random. The link's token is a hash of the key, and only a hash of the token is stored. So the key
locates its link, while neither the link nor the database reveals the key.
"""

import hashlib
import secrets
import time
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import describe_scope, get_scope_key
from forecast.core.choices import PORT
from forecast.core.config import load_config
from forecast.core.errors import ForecastError
from forecast.core.settings import Settings
from forecast.storage.database import is_unexpired, links, open_transaction, versions
from forecast.storage.quotas import consume_link_quota
from forecast.storage.snapshot import deserialize_snapshot, serialize_snapshot

SECONDS_PER_DAY = 86_400
MAX_DAYS = 3650
MAX_TITLE_LENGTH = 200


@dataclass(frozen=True)
class Link:
    """`expires` is in seconds since 1970, or None for never."""

    url: str
    key: str
    version: int
    expires: int | None


@dataclass(frozen=True)
class OpenedLink:
    title: str
    version: int
    # The publication time of each version, by its number.
    published: dict[int, int]
    expires: int | None
    analysis: Analysis

    @property
    def update_settings(self) -> Settings:
        """The settings for a newer file. They name the series, so a file that lacks it is refused."""
        settings = self.analysis.settings
        return replace(
            settings,
            series=None if settings.parts else self.analysis.subject.series[0].name,
            reading=replace(settings.reading, actuals_through=None),
            recorded=self.analysis.recorded_forecast,
        )


def generate_key() -> str:
    return f"owner-{secrets.token_hex(20)}"


def derive_token(key: str) -> str:
    return _hash_text(f"view:{key.strip()}")[:40]


def compute_token_hash(key: str) -> str:
    """Return the hash under which the link with the owner's key `key` is stored."""
    return _hash_text(derive_token(key))


def create_link(
    analysis: Analysis, title: str, days: int | None, *, key: str = "", site: str = "", visitor: str = ""
) -> Link:
    """Store `analysis` as version 1 of a new link.

    Args:
        title: By default that of `analysis`.
        days: The lifetime, or None for no expiry.
        key: From `generate_key`. A repeated call with the same key returns the same link.
        site: The base URL, if none is configured.
        visitor: Whose rate limit the share counts against.
    """
    if days is not None and not 1 <= days <= MAX_DAYS:
        hint = f"Choose from 1 to {MAX_DAYS}, or no expiry."
        raise ForecastError(f"A link cannot last {days} days.", hint, code="invalid_lifetime")
    key, snapshot = key or generate_key(), serialize_snapshot(analysis)
    with open_transaction(writing=True) as connection:
        if not _find_link(connection, derive_token(key)):
            lifetime = days and days * SECONDS_PER_DAY
            connection.execute(links.insert().values(token_hash=compute_token_hash(key), lifetime=lifetime))
        return _add_version(connection, key, title or analysis.title, snapshot, site, visitor)


def publish_version(
    key: str, analysis: Analysis, title: str = "", *, confirm: bool = False, site: str = "", visitor: str = ""
) -> Link:
    """Store `analysis` as the link's next version, unless it equals the latest, and renew the link.

    Without `confirm`, raises ForecastError if its series or scope differs from the latest version's.
    """
    latest = open_own_link(key)
    if not confirm and get_scope_key(analysis) != get_scope_key(latest.analysis):
        problem = f"The link shows {describe_scope(latest.analysis)}; this version shows {describe_scope(analysis)}."
        hint = "Create a new link, or pass --confirm (confirm=True) to show it to this link's readers."
        raise ForecastError(problem, hint, code="scope_differs")
    snapshot = serialize_snapshot(analysis)
    with open_transaction(writing=True) as connection:
        return _add_version(connection, key, title or latest.title, snapshot, site, visitor)


def revoke_link(key: str) -> None:
    with open_transaction(writing=True) as connection:
        link = _require_link(connection, key)
        connection.execute(links.delete().where(links.c.token_hash == link.token_hash))


def withdraw_version(key: str, number: int) -> None:
    """Delete one version, and the copies of its figures that other versions hold for comparison."""
    with open_transaction(writing=True) as connection:
        in_link = versions.c.token_hash == _require_link(connection, key).token_hash
        rows = connection.execute(sa.select(versions.c.number, versions.c.snapshot).where(in_link))
        snapshots = {row.number: row.snapshot for row in rows}
        if number not in snapshots:
            hint = f"Choose from {', '.join(map(str, sorted(snapshots)))}."
            raise ForecastError(f"The link has no version {number}.", hint, code="unknown_version")
        if len(snapshots) == 1:
            raise ForecastError(f"Version {number} is the only one.", hint="Revoke the link.", code="only_version")
        withdrawn = deserialize_snapshot(snapshots.pop(number)).recorded_forecast
        connection.execute(versions.delete().where(in_link, versions.c.number == number))
        for other_number, snapshot in snapshots.items():
            analysis = deserialize_snapshot(snapshot)
            if analysis.settings.recorded == withdrawn:
                analysis = replace(analysis, settings=replace(analysis.settings, recorded=None), revision=None)
                snapshot = serialize_snapshot(analysis)
                update = versions.update().where(in_link, versions.c.number == other_number)
                connection.execute(update.values(snapshot=snapshot, size=len(snapshot)))


def list_versions(token: str) -> dict[int, int]:
    """Return the publication time of each version, by its number. Raises ForecastError unless the link is open."""
    with open_transaction() as connection:
        if link := _find_link(connection, token):
            return _list_versions(connection, link)
    raise _build_closed_error()


def open_link(token: str, number: int | None = None) -> OpenedLink:
    """Return version `number`, or the latest if there is no such version."""
    with open_transaction() as connection:
        if link := _find_link(connection, token):
            return _load_version(connection, link, number)
    raise _build_closed_error()


def open_own_link(key: str) -> OpenedLink:
    """Return the latest version of the link whose owner's key is `key`."""
    with open_transaction() as connection:
        return _load_version(connection, _require_link(connection, key), None)


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _build_closed_error() -> ForecastError:
    """One error for all three cases, so that a reader cannot tell them apart."""
    problem = "This link does not exist, has expired or was revoked."
    return ForecastError(problem, hint="Ask for a new one.", code="link_closed")


def _find_link(connection: sa.Connection, token: str) -> Any:
    """Return the row of the link, or None if there is none or it has expired."""
    query = links.select().where(links.c.token_hash == _hash_text(token), is_unexpired(links))
    return connection.execute(query).first()


def _require_link(connection: sa.Connection, key: str) -> Any:
    if link := _find_link(connection, derive_token(key)):
        return link
    hint = "Check that you copied the whole key, which starts with 'owner-'. Nothing was changed."
    raise ForecastError("No link has this key.", hint, code="unknown_key")


def _list_versions(connection: sa.Connection, link: Any) -> dict[int, int]:
    query = sa.select(versions.c.number, versions.c.created).where(versions.c.token_hash == link.token_hash)
    return {row.number: row.created for row in connection.execute(query.order_by(versions.c.number))}


def _find_version(connection: sa.Connection, link: Any, number: int | None = None) -> Any:
    """Return the row of version `number`, or else of the latest; None if the link has no version."""
    query = versions.select().where(versions.c.token_hash == link.token_hash)
    order = (versions.c.number != (number or 0), versions.c.number.desc())
    return connection.execute(query.order_by(*order).limit(1)).first()


def _load_version(connection: sa.Connection, link: Any, number: int | None) -> OpenedLink:
    published, row = _list_versions(connection, link), _find_version(connection, link, number)
    if row is None:  # revoked by a concurrent transaction
        raise _build_closed_error()
    return OpenedLink(row.title, row.number, published, link.expires, deserialize_snapshot(row.snapshot))


def _add_version(connection: sa.Connection, key: str, title: str, snapshot: bytes, site: str, visitor: str) -> Link:
    if len(title) > MAX_TITLE_LENGTH or not " ".join(title.split()).isprintable():
        problem = f"The title {title[:40]!r} is too long, or has a control character."
        raise ForecastError(problem, hint=f"Use up to {MAX_TITLE_LENGTH} printable characters.", code="invalid_title")
    link, now = _require_link(connection, key), int(time.time())
    latest = _find_version(connection, link)
    is_repeat = latest and (latest.title, latest.snapshot) == (title, snapshot)
    number = latest.number if is_repeat else link.last_version + 1
    expires = link.lifetime and now + link.lifetime
    update = links.update().where(links.c.token_hash == link.token_hash)
    connection.execute(update.values(expires=expires, last_version=max(number, link.last_version)))
    if not is_repeat:
        consume_link_quota(connection, _hash_text(visitor), len(snapshot))
        row = {"number": number, "created": now, "size": len(snapshot), "title": title, "snapshot": snapshot}
        connection.execute(versions.insert().values(token_hash=link.token_hash, **row))
    site = load_config().public_url or site or f"http://localhost:{PORT}"
    return Link(f"{site.rstrip('/')}/?link={derive_token(key)}", key, number, expires)
