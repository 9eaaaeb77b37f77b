import ast
import string
from pathlib import Path

import pytest

import forecast
from forecast.core.messages import Message
from forecast.planning.reconciliation import STATUS_CODES
from forecast.presentation.messages import format_message, load_templates

SOURCES = {path: path.read_text(encoding="utf-8") for path in Path(forecast.__file__).parent.rglob("*.py")}


def list_constants(node):
    """Return the strings that the expression `node` can evaluate to, if it is a literal or a conditional of them."""
    if isinstance(node, ast.IfExp):
        return list_constants(node.body) + list_constants(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def list_message_calls():
    return [
        node
        for source in SOURCES.values()
        if "Message(" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message" and node.args
    ]


def list_fields(template):
    return {
        name
        for _, field, specification, _ in string.Formatter().parse(template)
        if field
        for name in (field.split("[")[0], *list_fields(specification))
    }


def test_every_message_code_has_a_template():
    codes = {code for call in list_message_calls() for code in list_constants(call.args[0])}
    # These are looked up at run time, so no call has them as a literal.
    codes |= {*STATUS_CODES.values(), "missing_periods", "unfinished_periods", "excluded_periods"}
    assert {"error", "series_skipped"} <= codes
    assert codes - load_templates().keys() == set()


def test_every_message_passes_the_parameters_of_its_template():
    for call in list_message_calls():
        parameters = call.args[1] if len(call.args) > 1 else ast.Dict([], [])
        if isinstance(parameters, ast.Dict) and all(isinstance(key, ast.Constant) for key in parameters.keys):
            for code in list_constants(call.args[0]):
                assert list_fields(load_templates()[code]) <= {key.value for key in parameters.keys}, code


@pytest.mark.parametrize(
    ("periods", "expected"),
    [(["a"], ["1 missing month,", ": a."]), (list("abcdef"), ["6 missing months,", "a, b, c, d and 2 more"])],
)
def test_format_message_inflects_counts_and_truncates_lists(periods, expected):
    text = format_message(Message("missing_periods", {"periods": periods, "unit": "month"}))
    assert [fragment for fragment in expected if fragment not in text] == []


def test_format_message_does_not_expand_braces_in_parameters():
    assert format_message(Message("text", {"text": "{text.__class__}"})) == "{text.__class__}"
