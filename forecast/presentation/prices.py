"""The sentences and charts that only prices have."""

from dataclasses import replace

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.analysis.comparison import Comparison
from forecast.analysis.prices import compute_probability_above
from forecast.core.arrays import Ints
from forecast.core.dataset import Dataset, Series
from forecast.core.messages import Message
from forecast.presentation import formatting
from forecast.presentation.chart_styles import SERIES_LINES
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.messages import format_message
from forecast.presentation.time_chart import Lines, TimeChart, build_time_chart

REBASED_VALUE = 100


def list_price_warnings(subject: Dataset) -> list[str]:
    """Return the warning that goes with any extrapolation of a price; nothing for other kinds."""
    return [format_message(Message("price_extrapolated"))] if subject.series[0].kind == "price" else []


def describe_probability(analysis: Analysis, step: int, price: float) -> str:
    """Describe the probability of exceeding `price` in the period at index `step` of the outlook."""
    outlook, subject = analysis.outlook, analysis.subject
    (percent,) = compute_probability_above(outlook.point[[step]], outlook.bounds[:, [step]], price)
    if np.isnan(percent):
        return "There is too little history to give a chance."
    amount, label = AmountFormatter.for_dataset(subject).format_exact(price), subject.timeline.format_label
    return (
        f"The chance of being above {amount} at the end of {label(outlook.first + step)} "
        f"is {formatting.format_probability(percent)}."
    )


def build_rebased_chart(comparison: Comparison, rows: Ints, is_logarithmic: bool) -> TimeChart | None:
    """Chart the first prices among `rows`, from their first shared period; None if they share none."""
    rows = np.array([row for row in rows if comparison.dataset.series[row].kind == "price"][: len(SERIES_LINES)], int)
    closes = comparison.history[rows]
    shared_periods = np.flatnonzero((closes > 0).all(axis=0))
    if not (len(rows) and len(shared_periods)):
        return None
    first = int(shared_periods[0])
    rebased = REBASED_VALUE * closes[:, first:] / closes[:, [first]]
    lines: Lines = {key: (first, values) for key, values in zip(SERIES_LINES, rebased, strict=False)}
    labels = {key: comparison.labels[row] for key, row in zip(SERIES_LINES, rows, strict=False)}
    subject = replace(comparison.dataset, series=(Series("Index"),), values=rebased[:1])
    description = f"Rebased to {REBASED_VALUE} {subject.timeline.format_when(first)}"
    return build_time_chart(subject, description, lines, labels=labels, is_logarithmic=is_logarithmic)
