"""Optional sign-in, through Streamlit's OpenID Connect support. It fails closed."""

import logging
from pathlib import Path

import streamlit as st

from forecast.core.config import load_config, read_secrets
from forecast.core.errors import ForecastError
from forecast.dashboard import display
from forecast.storage import sign_in

REQUIRED_AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
# The keys that Streamlit's sign-in has and other OAuth clients' sections lack.
DISTINCTIVE_AUTH_KEYS = {"cookie_secret", "server_metadata_url"}
# Signing in loses the query string, so the browser's tab keeps it meanwhile.
SAVE_QUERY_SCRIPT = "<script>if (location.search) sessionStorage.setItem('forecast-link', location.search)</script>"
RESTORE_QUERY_SCRIPT = """<script>{
const link = sessionStorage.getItem('forecast-link');
sessionStorage.removeItem('forecast-link');
// The page may already have put the visitor's own workspace in the address.
if (link && !new URLSearchParams(location.search).has('link')) location.search = link;
}</script>"""
# Holds the secrets paths under which this process has required sign-in. Only a restart turns it off.
_protected_paths: set[tuple[Path, ...]] = set()


def load_allowed_accounts() -> str:
    """Return FORECAST_ALLOWED, or "" for a site without sign-in. Raises ForecastError for an incomplete set-up."""
    paths = tuple(Path(path).absolute() for path in st.get_option("secrets.files"))
    secrets, allowed_accounts = read_secrets(paths), load_config().allowed_accounts
    # A misspelt [auth] header puts its keys in another section, and a missing one at the top level.
    sections = [secrets, *(value for value in secrets.values() if isinstance(value, dict))]
    has_auth_keys = any(DISTINCTIVE_AUTH_KEYS & section.keys() for section in sections)
    # Streamlit's own copy is the one that signs visitors in.
    auth_section = st.secrets.get("auth") if st.secrets.load_if_toml_exists() else None
    if not (allowed_accounts or has_auth_keys or auth_section is not None or paths in _protected_paths):
        _validate_public_site()
        return ""
    _protected_paths.add(paths)
    missing = [f"{key} in [auth]" for key in REQUIRED_AUTH_KEYS if not getattr(auth_section, key, None)]
    if missing := missing if allowed_accounts else ["FORECAST_ALLOWED", *missing]:
        hint = "Check their spelling in secrets.toml. To turn sign-in off, remove them and restart."
        raise ForecastError(f"Sign-in lacks {', '.join(missing)}.", hint, code="invalid_config")
    return allowed_accounts


def _validate_public_site() -> None:
    """Raise ForecastError if the database has been used with sign-in, unless FORECAST_SIGN_IN is "off"."""
    config, is_marked = load_config(), sign_in.get_marker()
    if config.sign_in == "off":
        return
    # Other visits show nothing private, so they do not wait for the database. The cleanup timer reads the marker.
    if st.query_params.get("link") or (config.served_files and is_marked is None):
        is_marked = sign_in.read_marker()
    if is_marked:
        hint = 'Restore secrets.toml. To make the site and its links public, set FORECAST_SIGN_IN = "off".'
        raise ForecastError("The database needs sign-in, which is not set up.", hint, code="no_sign_in")


def is_allowed(email: str, allowed_accounts: str) -> bool:
    """`allowed_accounts` lists addresses and domains, with commas or spaces between them."""
    entries = {entry.removeprefix("@") for entry in allowed_accounts.lower().replace(",", " ").split()}
    return email.count("@") == 1 and bool(entries & {email.lower(), email.lower().split("@")[1]})


def check_access() -> bool:
    """Return whether this visitor may see the page. If not, render the reason or the sign-in button."""
    try:
        allowed_accounts = load_allowed_accounts()
    except (ForecastError, OSError) as error:
        logging.getLogger(__name__).error("Nobody can open the site: %s", error)
        is_outage = getattr(error, "code", "") == "database_unavailable"
        cause = "its database cannot be reached" if is_outage else "its configuration does not load"
        st.error(f"This site is closed, because {cause}. The server's log says why.")
        return False
    if not allowed_accounts:
        return True
    if not st.user.get("is_logged_in"):
        st.title("Forecast")
        st.markdown("Sign in to see this page.")
        st.html(SAVE_QUERY_SCRIPT, unsafe_allow_javascript=True)
        st.button("Sign in", type="primary", on_click=st.login)
        return False
    email = str(st.user.get("email", ""))
    if str(st.user.get("email_verified")).lower() == "false" or not is_allowed(email, allowed_accounts):
        problem = f"{email or 'This account'} is not on this site's list, or is not verified."
        st.error(display.escape_markdown(f"{problem} Ask whoever runs the site."))
        render_sign_out()
        return False
    st.html(RESTORE_QUERY_SCRIPT, unsafe_allow_javascript=True)
    return True


def render_sign_out() -> None:
    if st.user.get("is_logged_in"):
        st.button("Sign out", type="tertiary", on_click=st.logout)


def get_visitor_id() -> str:
    """Return the account, or else the IP address, that the rate limit on sharing counts."""
    return str(st.user.get("email") or st.context.ip_address or "")
