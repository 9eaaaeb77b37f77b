"""The tables, and transactions on SQLite or PostgreSQL. Times are seconds since 1970."""

import functools
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from forecast.core.config import load_config
from forecast.core.errors import ForecastError

schema = sa.MetaData()
links = sa.Table(
    "links",
    schema,
    sa.Column("token_hash", sa.String(64), primary_key=True),
    sa.Column("expires", sa.BigInteger, index=True),
    sa.Column("lifetime", sa.BigInteger),
    sa.Column("last_version", sa.Integer, nullable=False, server_default="0"),
)
versions = sa.Table(
    "versions",
    schema,
    sa.Column("token_hash", sa.ForeignKey("links.token_hash", ondelete="CASCADE"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("created", sa.BigInteger, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("snapshot", sa.LargeBinary, nullable=False),
)
# The last hour's shares, which the rate limit counts.
recent_shares = sa.Table(
    "recent_shares",
    schema,
    sa.Column("visitor_hash", sa.String(64), nullable=False),
    sa.Column("created", sa.BigInteger, nullable=False),
)
workspaces = sa.Table(
    "workspaces",
    schema,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("owner_hash", sa.String(64), nullable=False, index=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("updated", sa.Float(53), nullable=False),
    sa.Column("expires", sa.BigInteger, index=True),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("document", sa.LargeBinary, nullable=False),
)
workspace_files = sa.Table(
    "workspace_files",
    schema,
    sa.Column("workspace_id", sa.String(32), sa.ForeignKey("workspaces.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("digest", sa.String(64), primary_key=True),
)
dataset_caches = sa.Table(
    "dataset_caches",
    schema,
    sa.Column("workspace_id", sa.String(32), sa.ForeignKey("workspaces.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("key", sa.String(64), nullable=False),
    sa.Column("day", sa.Integer, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
# A file's content, in pieces, so that writing it needs little memory.
file_chunks = sa.Table(
    "file_chunks",
    schema,
    sa.Column("owner_hash", sa.String(64), primary_key=True),
    sa.Column("digest", sa.String(64), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
# Has a row once a process with sign-in has used the database.
sign_in_marker = sa.Table("sign_in_marker", schema, sa.Column("created", sa.BigInteger, nullable=False))
REVISION_DIRECTORY = Path(__file__).parent / "migrations/versions"
WRITE_LOCK_ID = 7_336_744
CONNECT_TIMEOUT_SECONDS = 5
SQLITE_LOCK_TIMEOUT_SECONDS = 30
# Alembic keeps its state in globals.
_migration_lock = threading.Lock()


def get_database_url() -> str:
    """Return the configured URL, or else that of the SQLite file, whose directory is created."""
    config = load_config()
    if config.database_url:
        return config.database_url
    config.sqlite_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return sa.URL.create("sqlite", database=str(config.sqlite_path)).render_as_string()


@contextmanager
def open_transaction(writing: bool = False) -> Iterator[sa.Connection]:
    """Yield a connection, and commit unless the block raises. Raises ForecastError if the database fails.

    With `writing`, the transaction holds the write lock and starts with `_run_maintenance`.
    """
    try:
        with _begin_transaction(_get_engine(get_database_url()), writing) as connection:
            if writing:
                _run_maintenance(connection)
            yield connection
    except (sa.exc.SQLAlchemyError, OSError, ImportError) as error:
        logging.getLogger(__name__).warning("The database failed: %s", getattr(error, "orig", error))
        hint = "Forecasts and downloads still work. Try again later, or tell whoever runs this site."
        raise ForecastError("The database cannot be reached, or is full.", hint, code="database_unavailable") from None


def delete_expired_rows() -> int | None:
    """Delete the links and drafts that have expired, and return the time at which the next one expires."""
    with open_transaction(writing=True) as connection:
        times = [connection.scalar(sa.select(sa.func.min(table.c.expires))) for table in (links, workspaces)]
    return min(filter(None, times), default=None)


def is_unexpired(table: sa.Table) -> sa.ColumnElement[bool]:
    return sa.or_(table.c.expires.is_(None), table.c.expires > int(time.time()))


def _run_maintenance(connection: sa.Connection) -> None:
    """Record that sign-in is on, if it is, and delete expired links and drafts."""
    if load_config().allowed_accounts and connection.scalar(sign_in_marker.select()) is None:
        connection.execute(sign_in_marker.insert().values(created=int(time.time())))
    connection.execute(links.delete().where(links.c.expires <= int(time.time())))
    is_expired = workspaces.c.expires <= int(time.time())
    if owners := set(connection.scalars(sa.select(workspaces.c.owner_hash).where(is_expired))):
        connection.execute(workspaces.delete().where(is_expired))
        for owner in owners:
            delete_unused_files(connection, owner)


def delete_unused_files(connection: sa.Connection, owner_hash: str) -> None:
    """Delete the content of the owner's files that none of their workspaces uses."""
    digests = sa.select(workspace_files.c.digest).join(workspaces).where(workspaces.c.owner_hash == owner_hash)
    is_unused = sa.and_(file_chunks.c.owner_hash == owner_hash, file_chunks.c.digest.not_in(digests))
    connection.execute(file_chunks.delete().where(is_unused))


@contextmanager
def _begin_transaction(engine: sa.Engine, writing: bool) -> Iterator[sa.Connection]:
    """Write transactions are serialized across processes, which keeps quotas exact and lets only one migrate."""
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA foreign_keys=ON")
            connection.exec_driver_sql("PRAGMA secure_delete=ON")
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
        elif writing:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(WRITE_LOCK_ID)))
        yield connection


@functools.cache
def _get_engine(database_url: str) -> sa.Engine:
    """Connect, migrate, and delete expired links, so that every command that uses the store deletes them."""
    try:
        url = sa.make_url(database_url)
    except ValueError:
        raise sa.exc.ArgumentError("FORECAST_DATABASE_URL is not a URL") from None
    connect_args: dict[str, int | None] = {"timeout": SQLITE_LOCK_TIMEOUT_SECONDS}
    # Providers issue both postgres:// and postgresql:// URLs.
    if url.get_backend_name().startswith("postgres"):
        url = url.set(drivername="postgresql+psycopg")
        # A prepared statement belongs to one server connection, which a pooler may change between transactions.
        connect_args = {"connect_timeout": CONNECT_TIMEOUT_SECONDS, "prepare_threshold": None}
    engine = sa.create_engine(url, connect_args=connect_args, pool_pre_ping=True, hide_parameters=True)
    with _migration_lock, _begin_transaction(engine, writing=True) as connection:
        _migrate_schema(connection)
        _run_maintenance(connection)
    return engine


def _migrate_schema(connection: sa.Connection) -> None:
    """Alembic is slow to import, so it runs only if the database lacks the revision of the last file in name order."""
    latest_revision = max(REVISION_DIRECTORY.glob("[0-9]*.py")).name.partition("_")[0]
    query = sa.text("SELECT version_num FROM alembic_version")
    if sa.inspect(connection).has_table("alembic_version") and connection.scalar(query) == latest_revision:
        return
    from alembic import command, config, util

    alembic_config = config.Config(attributes={"connection": connection})
    alembic_config.set_main_option("script_location", "forecast.storage:migrations")
    try:
        command.upgrade(alembic_config, "head")
    except util.CommandError as error:
        raise sa.exc.InvalidRequestError(f"The schema was not migrated: {error}") from None
