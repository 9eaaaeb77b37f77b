"""The report formats, and atomic writes to an output path."""

import contextlib
import importlib
import os
import secrets
import shutil
from pathlib import Path

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import restrict_to_scope
from forecast.core.errors import ForecastError

# The module and function that build each format. Their libraries are slow to import, so each is imported on use.
BUILDERS = {
    ".pdf": ("pdf", "build_pdf"),
    ".xlsx": ("xlsx", "build_workbook"),
    ".html": ("html", "build_html"),
    ".png": ("pdf", "build_png"),
}


def build_report(analysis: Analysis, suffix: str, title: str) -> bytes:
    """Return the part of `analysis` that is in scope, in the format of the file extension `suffix`."""
    if suffix.lower() not in BUILDERS:
        hint = f"End the output path in one of {', '.join(BUILDERS)}."
        raise ForecastError(f"A report cannot be a '{suffix}' file.", hint, code="unknown_report_format")
    module_name, function_name = BUILDERS[suffix.lower()]
    build_file = getattr(importlib.import_module(f"forecast.export.{module_name}"), function_name)
    content: bytes = build_file(restrict_to_scope(analysis), title)
    return content


def validate_output_path(input_path: Path, output_path: Path) -> None:
    """Raise ForecastError if `output_path` and `input_path` are the same file."""
    # Path.is_file raises for a name that is too long, which a pasted budget can be.
    if os.path.isfile(input_path) and output_path.exists() and output_path.samefile(input_path):  # noqa: PTH113
        problem = f"Output path '{output_path}' is the input file, so writing it would replace your data."
        raise ForecastError(problem, hint="Pass a different output path.", code="output_is_input")


def write_atomically(path: Path, content: bytes) -> None:
    """Write a temporary file and rename it to `path`, so that a failed write leaves an existing file intact."""
    output_path = path.resolve()
    temporary_path = output_path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        temporary_path.touch()
        if output_path.exists():
            shutil.copymode(output_path, temporary_path)
        temporary_path.write_bytes(content)
        with temporary_path.open("rb+") as stream:
            os.fsync(stream.fileno())
        temporary_path.replace(output_path)
    except OSError as error:
        problem = f"Cannot write '{path}': {error.strerror}."
        raise ForecastError(problem, hint="Pass a path in a writable directory.", code="write_failed") from None
    finally:
        with contextlib.suppress(OSError):
            temporary_path.unlink()
