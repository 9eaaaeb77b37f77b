"""The configuration of commands, API and page. No other module reads the environment.

A setting is an environment variable, or a top-level key of a secrets.toml that Streamlit reads. As in Streamlit, a
file overrides the environment, and a later file overrides an earlier one.
"""

import contextlib
import difflib
import functools
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forecast.core.errors import ForecastError

# The directory of app.py, its Streamlit settings and data/: inside the package in a wheel, above it in a checkout.
_BUNDLED_DIRECTORY = Path(__file__).parents[1] / "bundled"
APP_DIRECTORY = _BUNDLED_DIRECTORY if _BUNDLED_DIRECTORY.is_dir() else _BUNDLED_DIRECTORY.parents[1]
PREFIX = "FORECAST_"
# A name at least this similar to a setting's name is a misspelling of it.
MISSPELLING_SIMILARITY = 0.88


@dataclass(frozen=True)
class Config:
    """The settings of docs/hosting.md. An empty string is a setting that is not set."""

    public_url: str = ""
    database_url: str = ""
    data_directory: str = ""
    allowed_accounts: str = ""
    # "off" lets a database that has been used with sign-in be served without it.
    sign_in: str = ""
    shares_per_hour: float = 60
    store_megabytes: float = 1000
    # All saved workspaces together, where 0 turns saving off, and one owner's.
    workspaces_megabytes: float = 5000
    owner_megabytes: float = 500
    workspaces_per_owner: float = 100
    # How long a hosted site keeps an unnamed workspace without a visit. 0 is no limit.
    draft_days: float = 60
    # 0 takes it from the container's limit, or from the computer's memory.
    memory_megabytes: float = 0
    # Set only by `forecast app`: its FILES and --settings, and that it keeps links on this computer's disk.
    served_files: tuple[Path, ...] = ()
    served_settings: Path | None = None
    is_disk_persistent: bool = False

    @property
    def sqlite_path(self) -> Path:
        """The file that holds links and workspaces when `database_url` is not set."""
        import platformdirs

        return Path(self.data_directory or platformdirs.user_data_dir("forecast", appauthor=False)) / "links.db"

    @property
    def has_database(self) -> bool:
        return bool(self.database_url) or self.sqlite_path.exists()


# The field of Config that each variable sets. A field with a numeric default takes a number that is not negative.
VARIABLES = {
    "FORECAST_PUBLIC_URL": "public_url",
    "FORECAST_DATABASE_URL": "database_url",
    "FORECAST_DATA_DIR": "data_directory",
    "FORECAST_ALLOWED": "allowed_accounts",
    "FORECAST_SIGN_IN": "sign_in",
    "FORECAST_SHARES_PER_HOUR": "shares_per_hour",
    "FORECAST_STORE_MB": "store_megabytes",
    "FORECAST_WORKSPACES_MB": "workspaces_megabytes",
    "FORECAST_OWNER_MB": "owner_megabytes",
    "FORECAST_WORKSPACES_PER_OWNER": "workspaces_per_owner",
    "FORECAST_DRAFT_DAYS": "draft_days",
    "FORECAST_MEMORY_MB": "memory_megabytes",
}
_overrides: dict[str, Any] = {}
# The files that this process has loaded. One that disappears is an error, since defaults would replace its settings.
_loaded_paths: set[Path] = set()


def load_config() -> Config:
    """Read the current configuration. Raises ForecastError, which quotes no value, if any part does not load."""
    secrets = read_secrets(list_secrets_paths())
    # Other programs define FORECAST_ variables too, such as Kubernetes for a service of that name.
    _reject_misspellings(os.environ, "the environment")
    values = {name: secrets.get(name, os.environ.get(name, "")) for name in VARIABLES}
    fields = {VARIABLES[name]: _parse_value(name, value) for name, value in values.items() if value != ""}
    return Config(**fields | _overrides)


def override_config(**fields: Any) -> None:
    """Set `fields` of Config for the rest of this process."""
    _overrides.update(fields)


def limit_blas_threads() -> None:
    """Default BLAS to one thread, since the matrices are too small to gain. Call it before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def list_secrets_paths() -> list[Path]:
    """Return the paths of Streamlit's option `secrets.files`, in increasing precedence."""
    if paths := os.environ.get("STREAMLIT_SECRETS_FILES", "").split():
        return [Path(path).absolute() for path in paths]
    directories = [parent / ".streamlit" for parent in (Path.home(), Path.cwd(), APP_DIRECTORY)]
    for directory in reversed(directories):
        if (files := _read_toml(directory / "config.toml").get("secrets", {}).get("files")) is not None:
            return [Path(path).absolute() for path in ([files] if isinstance(files, str) else files)]
    return [directory / "secrets.toml" for directory in directories]


def read_secrets(paths: Iterable[Path]) -> dict[str, Any]:
    """Return the merged top-level keys and sections of the TOML files among `paths`."""
    secrets: dict[str, Any] = {}
    # Streamlit also accepts directories of secrets. It copies those into the page's environment itself.
    for path in (path for path in paths if path.suffix == ".toml"):
        if values := _read_toml(path):
            _validate_keys(values, path)
            _loaded_paths.add(path)
        elif path in _loaded_paths:
            raise _build_error(f"'{path}' has been removed or emptied.", "Restore it, or restart without it.")
        secrets |= values
    return secrets


def _build_error(problem: str, hint: str) -> ForecastError:
    return ForecastError(problem, hint, code="invalid_config")


def _read_toml(path: Path) -> dict[str, Any]:
    """Return the contents of `path`, or an empty dictionary if there is no such file or symbolic link."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not path.is_symlink():
            return {}
        raise _build_error(f"'{path}' cannot be read: {error.strerror}.", "Check the file and its owner.") from None
    except ValueError as error:
        # The parser's own message may quote the file.
        position = re.search(r" \(at [\w ,]+\)$", str(error))
        problem = f"'{path}' is not valid TOML in UTF-8{position[0] if position else ''}."
        raise _build_error(problem, 'Write each setting like NAME = "value".') from None


def _validate_keys(values: Mapping[str, Any], path: Path) -> None:
    """Reject keys that are meant for this program and would be ignored. Other programs' keys are allowed."""
    _reject_misspellings(values, f"'{path}'")
    for name, value in values.items():
        if name.upper().startswith(PREFIX) and name not in VARIABLES:
            raise _build_error(f"{name} in '{path}' is not a setting.", f"Choose from {', '.join(VARIABLES)}.")
        if isinstance(value, dict) and (nested := [key for key in value if key.upper().startswith(PREFIX)]):
            raise _build_error(f"{nested[0]} in '{path}' is inside [{name}].", "Move it above the first section.")


def _reject_misspellings(names: Iterable[str], source: str) -> None:
    for name in names:
        if name not in VARIABLES and (intended := _find_similar_variable(name)):
            raise _build_error(f"{name} in {source} is not a setting.", f"Rename it to {intended}.")


@functools.cache
def _find_similar_variable(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name.upper(), VARIABLES, 1, MISSPELLING_SIMILARITY)), None)


def _parse_value(name: str, value: Any) -> Any:
    default = getattr(Config, VARIABLES[name])
    if isinstance(default, str):
        if not isinstance(value, str):
            raise _build_error(f"{name} is not a string.", f'Write it like {name} = "value".')
        return value.strip()
    with contextlib.suppress(ValueError):
        if (number := float(str(value))) >= 0:
            return number
    raise _build_error(f"{name} is not a number of 0 or more.", f"Set it like {default}.")
