"""Turns an ambiguity into a question, if its answers give different numbers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from forecast.core.dataset import Dataset
from forecast.core.errors import AmbiguousError
from forecast.core.settings import Reading
from forecast.core.text import format_list
from forecast.ingest.detection.columns import Ambiguity
from forecast.ingest.transforms.assembly import Assembly

# Ambiguous rows that move the history by less than this share are counted, and listed in the reconciliation.
MIN_CHANGE_SHARE = 0.01
ROW_ANSWERS = {"include": "Count them", "exclude": "Leave them out"}
REFUND_ANSWERS = {"include": "Count them", "exclude": "Subtract them"}
NEGATIVE_ANSWERS = {"include": "Refunds, so subtract them", "exclude": "Spending, so leave them out"}
KIND_ANSWERS = {"price": "A price", "flow": "An amount, like sales"}


def raise_first_question(assembly: Assembly, reading: Reading, assemble: Callable[[Reading], Assembly]) -> None:
    """Raise AmbiguousError for the first ambiguity that matters. `assemble` applies other options to the records."""
    for ambiguity in assembly.selection.ambiguities:
        changes: list[dict[str, Any]] = [{ambiguity.option: value} for value in ambiguity.values]
        datasets = [assemble(replace(reading, **change)).dataset for change in changes]
        sums = [np.nansum(dataset.values[0]) for dataset in datasets]
        if ambiguity.option == "kind" or np.ptp(sums) > MIN_CHANGE_SHARE * np.abs(sums).max():
            question, labels = _describe_ambiguity(ambiguity, assembly, reading)
            answers = {
                value: f"{labels.get(value, value)}: {_describe_figure(dataset)}"
                for value, dataset in zip(ambiguity.values, datasets, strict=True)
            }
            raise AmbiguousError(question, ambiguity.option, answers)


def _describe_ambiguity(ambiguity: Ambiguity, assembly: Assembly, reading: Reading) -> tuple[str, dict[str, str]]:
    """Return the question, and a label for each answer."""
    selection = assembly.selection
    if ambiguity.option == "kind":
        return f"Is '{selection.main.name}' a price, or an amount to add up?", KIND_ANSWERS
    if ambiguity.option == "amount":
        return "Which column is the revenue?", ambiguity.labels
    rules = [
        rule
        for rule in selection.rules
        if rule.is_uncertain
        and rule.is_enabled(replace(reading, uncertain_rows="exclude"))
        and (rule.rows & selection.actual_rows).any()
    ]
    conditions = format_list([rule.condition for rule in rules], style="or")
    if all(rule.key == "outflows" for rule in rules):
        return "Are the negative amounts refunds, or spending?", NEGATIVE_ANSWERS
    is_refund = all(rule.action == "negate" for rule in rules)
    return f"Should the rows where {conditions} count as revenue?", REFUND_ANSWERS if is_refund else ROW_ANSWERS


def _describe_figure(dataset: Dataset) -> str:
    series, values = dataset.series[0], dataset.values[0]
    currency = f"{series.currency} " if series.currency.isalpha() else series.currency
    if series.kind == "flow":
        return f"{currency}{np.nansum(values):,.2f} in all"
    return f"{currency}{values[~np.isnan(values)][-1]:,.2f} at the end"
