"""Moves a known change between a statement's totals and its leaves, so that every relation still holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from forecast.core.arrays import Floats, interpolate_gaps, safe_divide
from forecast.core.settings import Adjustment
from forecast.evaluation.training_data import TrainingData
from forecast.planning.adjustments import list_started, remove_adjustments
from forecast.planning.statement import Statement

# By line index.
LineAdjustments = Mapping[int, Sequence[Adjustment]]
# A change to a total scales its lines only if the total is at least this fraction of their absolute sum.
MIN_NET_FRACTION = 0.5


def distribute_change(statement: Statement, index: int, change: Floats, values: Floats) -> Floats:
    """Return shape (lines, periods): the change in every line when the line `index` changes by `change` (periods,).

    The leaves under it take shares in proportion to `values` (lines, periods), where NaN marks one that is fixed.
    """
    signs = statement.get_weights(index) * statement.is_leaf
    rows = np.flatnonzero(signs)
    contributions = np.nan_to_num(signs[rows, None] * values[rows])
    sizes = np.abs(contributions)
    is_scalable = np.abs(contributions.sum(axis=0)) > MIN_NET_FRACTION * sizes.sum(axis=0)
    weights = np.where(is_scalable & ~statement.is_result[index], contributions, sizes)
    weights = np.where(sizes.any(axis=0), weights, ~np.isnan(values[rows]))
    changes = np.zeros_like(values)
    changes[rows] = change * safe_divide(weights, weights.sum(axis=0)) / signs[rows, None]
    statement.sum_totals(changes)
    return changes


def remove_started_changes(
    statement: Statement, training: TrainingData, adjustments: LineAdjustments, is_revenue: bool
) -> TrainingData:
    """Return `training` as it would be without the changes to the revenue lines, or else to the other lines."""
    fitted = training.fitted
    for index in reversed(statement.list_lines(is_revenue)):
        if started := list_started(adjustments.get(index, ()), training.dataset.timeline, training.ends[index]):
            # The totals stay known where the line does not, as under a change of -100%.
            original = interpolate_gaps(remove_adjustments(fitted[index], started, training, index)[None])[0]
            fitted = fitted + distribute_change(statement, index, np.nan_to_num(original - fitted[index]), fitted)
    return replace(training, fitted=fitted)
