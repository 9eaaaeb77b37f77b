"""Tells this computer's addresses from a site's."""

from urllib.parse import urlsplit


def is_local(url: str) -> bool:
    """Whether `url` resolves only to the computer that opens it."""
    host = urlsplit(url).hostname or "localhost"
    return host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")
