"""The `forecast` command."""

from forecast.cli.commands import main

__all__ = ["main"]
