"""Tables on standard output, and notes and progress on standard error."""

import io
import json
import math
import sys

import click

from forecast.analysis.results import ResultTable
from forecast.presentation.messages import format_messages
from forecast.presentation.plan_results import INDENT_COLUMN
from forecast.presentation.table import write_csv


def strip_control_characters(text: str) -> str:
    """Replace control characters with spaces, so that a file's text cannot send escape sequences."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_notes(notes: list[str]) -> None:
    for note in notes:
        click.echo(strip_control_characters(note), err=True)


def print_progress(done: int, total: int) -> None:
    """Rewrite one line, if standard error is a terminal."""
    if sys.stderr.isatty():
        click.echo(f"\rForecasting: {done:,} of {total:,}" if done < total else "\r\033[K", err=True, nl=False)


def print_table(result: ResultTable, as_json: bool = False) -> None:
    print_notes(format_messages(result.notes))
    columns = {name: values if isinstance(values, list) else values.tolist() for name, values in result.columns.items()}
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if as_json:
        cleaned = (
            [None if isinstance(value, float) and not math.isfinite(value) else value for value in values]
            for values in columns.values()
        )
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*cleaned, strict=True)]
        click.echo(json.dumps(rows[0] if len(rows) == 1 else rows, indent=1))
    elif sys.stdout.isatty():
        depths = columns.pop(INDENT_COLUMN, None)
        texts = [[name, *map(_format_cell, values)] for name, values in columns.items()]
        if depths:
            labels = ["  " * depth + text for depth, text in zip([0, *depths], texts[0], strict=True)]
            texts[0] = [label.ljust(max(map(len, labels))) for label in labels]
        widths = [max(map(len, column)) for column in texts]
        for row in zip(*texts, strict=True):
            click.echo("  ".join(map(str.rjust, row, widths)))
    else:
        write_csv(columns, sys.stdout)


def _format_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z,.2f}" if abs(value) >= 1 else f"{value:z.4g}"
    return strip_control_characters(str(value))
