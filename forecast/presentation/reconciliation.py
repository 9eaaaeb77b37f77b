"""A reconciliation as the table that the command line prints and the API returns."""

from forecast.analysis.results import ResultTable
from forecast.core.messages import Message
from forecast.core.reconciliation import Reconciliation
from forecast.presentation.messages import format_message

COLUMNS = ("step", "description", "rows", "amount", "include")


def describe_raw_sum(reconciliation: Reconciliation) -> str:
    return format_message(Message("source.raw_sum", {"column": reconciliation.column}))


def describe_history_sum(reconciliation: Reconciliation) -> str:
    return format_message(Message("source.history_sum", {"series": reconciliation.series}))


def describe_reason(reason: Message) -> str:
    text = format_message(reason)
    return text[0].upper() + text[1:]


def tabulate_reconciliation(reconciliation: Reconciliation) -> ResultTable:
    """The amounts of the steps "raw" and "change" add up to that of "history". An "included" step changes nothing."""
    rows = [("raw", describe_raw_sum(reconciliation), reconciliation.row_count, reconciliation.raw_sum, "")]
    rows += [
        (
            "change" if step.is_applied else "included",
            describe_reason(step.reason),
            step.row_count,
            step.amount,
            step.key or "",
        )
        for step in reconciliation.steps
    ]
    rows.append(("history", describe_history_sum(reconciliation), 0, reconciliation.history_sum, ""))
    columns = {name: list(values) for name, values in zip(COLUMNS, zip(*rows, strict=True), strict=True)}
    columns["rows"] = [count or None for count in columns["rows"]]
    columns["amount"] = [round(amount, 6) for amount in columns["amount"]]
    return ResultTable(columns, reconciliation.notes)
