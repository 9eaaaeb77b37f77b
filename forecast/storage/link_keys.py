"""The owner's keys of a workspace's links, as the database holds them: "<hash of the token>:<encrypted key>".

The hash lets a workspace's links be deleted with it. A key that cannot be decrypted stays in this form, so that it
works again if the site's secret is restored.
"""

from collections.abc import Callable
from dataclasses import replace

from forecast.storage.credentials import Credentials
from forecast.storage.links import compute_token_hash
from forecast.workspace import Workspace, WorkspaceLink

SEPARATOR = ":"


def encrypt_keys(workspace: Workspace, credentials: Credentials) -> Workspace:
    def encrypt_key(key: str) -> str:
        return key if SEPARATOR in key else f"{compute_token_hash(key)}{SEPARATOR}{credentials.encrypt_text(key)}"

    return _convert_keys(workspace, encrypt_key)


def decrypt_keys(workspace: Workspace, credentials: Credentials) -> Workspace:
    return _convert_keys(workspace, lambda key: credentials.decrypt_text(key.partition(SEPARATOR)[2]) or key)


def get_token_hash(link: WorkspaceLink) -> str:
    """Return the hash under which `link` is stored, whether or not its key is encrypted."""
    return link.key.partition(SEPARATOR)[0] if SEPARATOR in link.key else compute_token_hash(link.key)


def _convert_keys(workspace: Workspace, convert_key: Callable[[str], str]) -> Workspace:
    def convert_links(links: tuple[WorkspaceLink, ...]) -> tuple[WorkspaceLink, ...]:
        return tuple(replace(link, key=convert_key(link.key)) for link in links)

    plans = tuple(replace(plan, links=convert_links(plan.links)) for plan in workspace.detached_plans)
    return replace(workspace, links=convert_links(workspace.links), detached_plans=plans)
