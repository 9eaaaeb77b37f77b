"""Formats a Message as a sentence, from its template in `messages.toml`."""

import functools
import string
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from forecast.core.messages import Message
from forecast.core.text import format_count, format_list, is_singular


class _TemplateFormatter(string.Formatter):
    """`str.format` with the format specifications that `messages.toml` lists."""

    def format_field(self, value: Any, format_spec: str) -> Any:
        name, _, argument = format_spec.partition(" ")
        count = len(value) if isinstance(value, list | tuple) else value
        match name:
            case "count":
                return format_count(count, argument)
            case "plural":
                singular, plural = argument.split("|")
                return singular if is_singular(count) else plural
            case "and" | "or":
                return format_list(value, int(argument or 4), "or" if name == "or" else "standard")
            case "first":
                return format_list([*value, *[""] * (int(argument) - len(value))])
            case "messages":
                return format_list([format_message(Message(**item)) for item in value], len(value))
            case "quoted":
                return format_list([f"'{item}'" for item in value])
        return format(value, format_spec)


@functools.cache
def load_templates() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def format_message(message: Message) -> str:
    """The parameter `in_file` names the one of several files that a note is about."""
    text = _TemplateFormatter().format(load_templates()[message.code], **message.parameters)
    return f"In '{message.parameters['in_file']}': {text}" if "in_file" in message.parameters else text


def format_messages(messages: Iterable[Message]) -> list[str]:
    return [format_message(message) for message in messages]
