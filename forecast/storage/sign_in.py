"""Whether the database has been used with sign-in, so that a server that starts without its secrets stays closed."""

from forecast.core.config import load_config

# By database, as last read.
_markers: dict[str, bool] = {}


def get_marker() -> bool | None:
    """Return the result of the last `read_marker` on the configured database, or None if there was none."""
    return _markers.get(_get_database_name())


def read_marker() -> bool:
    """Query the database, if there is one. Raises ForecastError if it fails."""
    if not load_config().has_database:
        return False
    from forecast.storage.database import open_transaction, sign_in_marker

    with open_transaction() as connection:
        is_marked = _markers[_get_database_name()] = connection.scalar(sign_in_marker.select()) is not None
    return is_marked


def _get_database_name() -> str:
    config = load_config()
    return config.database_url or str(config.sqlite_path)
