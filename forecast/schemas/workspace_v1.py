"""Format 1 of a workspace's document, in the database and in a workspace file. Frozen once it is released.

Each `SettingsFile` is an object in the settings format, with a version of its own.
"""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from forecast.schemas.v1 import Record

VERSION = 1
SettingsFile = dict[str, JsonValue]
Name = Annotated[str, Field(max_length=300)]


class File(Record):
    name: Name
    # The SHA-256 of the content, which is stored apart from the document.
    digest: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    # Only its `reading` is used.
    settings: SettingsFile
    combine: Literal["append", "add", "join", "budget"] | None
    renames: Annotated[list[tuple[str, str]], Field(max_length=200)]
    year: int | None
    follows_closure: bool
    served_key: Name = ""


class Link(Record):
    key: Name
    title: Name
    # Only its series, parts, sheet and filters are used.
    selection: SettingsFile


class Plan(Record):
    settings: SettingsFile
    # Only the `recorded` of each is used.
    history: Annotated[list[SettingsFile], Field(max_length=1000)]
    links: Annotated[list[Link], Field(max_length=1000)]


class DetachedPlan(Plan):
    file_name: Name
    actuals: dict[str, float]


class Document(Plan):
    version: Literal[1]
    name: Name
    files: Annotated[list[File], Field(max_length=200)]
    detached_plans: Annotated[list[DetachedPlan], Field(max_length=100)]
    has_unread_update: bool
