"""The rate limit on sharing, and the storage limits on links and workspaces."""

import time

import sqlalchemy as sa

from forecast.core.config import load_config
from forecast.core.errors import ForecastError
from forecast.storage.database import file_chunks, recent_shares, versions, workspaces

SECONDS_PER_HOUR = 3600


def consume_link_quota(connection: sa.Connection, visitor_hash: str, size: int) -> None:
    """Count one share of `size` bytes, or raise ForecastError. `connection` must hold the write lock."""
    now = int(time.time())
    config = load_config()
    shares_per_hour, store_megabytes = config.shares_per_hour, config.store_megabytes
    connection.execute(recent_shares.delete().where(recent_shares.c.created < now - SECONDS_PER_HOUR))
    count_query = sa.select(sa.func.count()).where(recent_shares.c.visitor_hash == visitor_hash)
    if connection.execute(count_query).scalar_one() >= shares_per_hour:
        problem = f"You have reached the limit of {shares_per_hour:g} shares an hour."
        raise ForecastError(problem, hint="Try again later.", code="rate_limit")
    if (connection.scalar(sa.select(sa.func.sum(versions.c.size))) or 0) + size > store_megabytes * 1e6:
        hint = "Revoke a link that you no longer need, or ask whoever runs this site to raise the limit."
        raise ForecastError(f"The store of links is full, at {store_megabytes:g} MB.", hint, code="store_full")
    connection.execute(recent_shares.insert().values(visitor_hash=visitor_hash, created=now))


def validate_workspace_quotas(connection: sa.Connection, owner_hash: str, new_bytes: int, is_new: bool) -> None:
    """Raise ForecastError if the transaction's rows and `new_bytes` more exceed a quota."""
    config = load_config()
    count_query = sa.select(sa.func.count()).where(workspaces.c.owner_hash == owner_hash)
    if is_new and connection.execute(count_query).scalar_one() > config.workspaces_per_owner:
        problem = f"You have reached the limit of {config.workspaces_per_owner:g} workspaces."
        raise ForecastError(problem, hint="Delete one that you no longer need.", code="owner_quota")

    def measure_megabytes(is_for_owner: bool) -> float:
        total = new_bytes
        for table in (workspaces, file_chunks):
            query = sa.select(sa.func.sum(table.c.size))
            total += connection.scalar(query.where(table.c.owner_hash == owner_hash) if is_for_owner else query) or 0
        return total / 1e6

    if measure_megabytes(is_for_owner=True) > config.owner_megabytes:
        problem = f"Your workspaces would exceed the limit of {config.owner_megabytes:g} MB."
        raise ForecastError(problem, hint="Remove a file, or delete a workspace.", code="owner_quota")
    if measure_megabytes(is_for_owner=False) > config.workspaces_megabytes:
        problem = f"This site's store of workspaces is full, at {config.workspaces_megabytes:g} MB."
        raise ForecastError(problem, hint="Tell whoever runs this site.", code="store_full")
