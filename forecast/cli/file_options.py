"""The FILES of a command, each with the options that --for gives it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from forecast.core.errors import ForecastError
from forecast.core.files import PARSE_FIELDS, FileOptions, InputFile
from forecast.core.text import resolve_name

OWN_OPTIONS = ("combine", "rename", "year", "follows-closure")


def build_input_files(paths: Sequence[Path], assignments: Sequence[tuple[str, str]]) -> list[InputFile]:
    """`assignments` are the arguments of --for: a file's path or name, and OPTION=VALUE."""
    options = dict.fromkeys(paths, FileOptions())
    for name, assignment in assignments:
        matches = [path for path in options if path == Path(name)] or [path for path in options if path.name == name]
        if not matches:
            problem = f"--for '{name}' is not one of the command's files."
            raise ForecastError(problem, hint="Write it as you wrote the file.", code="unknown_file")
        options |= {path: _apply_assignment(options[path], assignment) for path in matches}
    names = [path.name for path in paths]
    return [InputFile(path, options[path], str(path) if names.count(path.name) > 1 else "") for path in paths]


def _apply_assignment(options: FileOptions, assignment: str) -> FileOptions:
    name, _, value = assignment.partition("=")
    reading_options = [field.replace("_", "-") for field in PARSE_FIELDS]
    name = resolve_name(name, [*OWN_OPTIONS, *reading_options], "--for option")
    changes: dict[str, Any] = {name.replace("-", "_"): value or True}
    if name == "rename":
        new_name, _, earlier_name = value.partition("=")
        if not new_name or not earlier_name:
            problem = f"--for '{assignment}' is not rename=NAME=EARLIER_NAME."
            raise ForecastError(problem, hint="Write it like rename=Revenue=Sales.", code="invalid_rename")
        return replace(options, renames=(*options.renames, (new_name, earlier_name)))
    if name in reading_options:
        return replace(options, reading=replace(options.reading, **changes))
    return replace(options, **changes)
