"""Removes known changes from the actuals before a fit, and applies them to the forecast after it."""

import math
from collections.abc import Iterable

import numpy as np

from forecast.core.arrays import Floats, safe_divide, take_periods
from forecast.core.choices import Unit
from forecast.core.errors import ForecastError
from forecast.core.periods import convert_indexes, detect_unit, get_unit_timeline, parse_period
from forecast.core.settings import Adjustment
from forecast.core.timeline import Timeline
from forecast.evaluation.training_data import TrainingData

WEEKDAY_SAMPLE_DAYS = 52 * 7


def get_span(adjustment: Adjustment, timeline: Timeline) -> tuple[float, float]:
    """Return the fractional period indexes at which `adjustment` starts and stops; the second is inf for no end."""
    first, _ = parse_period(adjustment.start, timeline, adjustment.unit).get_span(timeline)
    stop = parse_period(adjustment.end, timeline, adjustment.unit).get_span(timeline)[1] if adjustment.end else math.inf
    if stop <= first:
        problem = f"The change '{adjustment.name}' has end {adjustment.end}, before its start {adjustment.start}."
        raise ForecastError(problem, hint="Swap the two.", code="end_before_start")
    return first, stop


def get_amount_unit(adjustment: Adjustment, timeline: Timeline) -> Unit:
    """Return the period that `adjustment.amount` is for."""
    start_unit = detect_unit(adjustment.start)
    return get_unit_timeline(timeline, adjustment.unit or (None if start_unit == "day" else start_unit)).unit


def list_started(adjustments: Iterable[Adjustment], timeline: Timeline, stop: float) -> list[Adjustment]:
    """Return those that began before the period index `stop`. A scenario's is hypothetical, so it never has."""
    return [item for item in adjustments if not item.scenario and get_span(item, timeline)[0] < stop]


def remove_adjustments(values: Floats, adjustments: Iterable[Adjustment], training: TrainingData, row: int) -> Floats:
    """Return the history `values` (periods,) of series `row` as it would have been without `adjustments`.

    A period under a change of -100% says nothing about the baseline, and becomes NaN.
    """
    edges = np.append(np.arange(len(values)), len(values) - 1 + training.dataset.coverage.last_share)
    factor, offset = _combine_adjustments(adjustments, training, row, edges)
    original: Floats = np.maximum(safe_divide(values - offset, factor, np.nan), training.lower_limits[row])
    return original


def apply_adjustments(path: Floats, adjustments: Iterable[Adjustment], training: TrainingData, row: int) -> Floats:
    """Return the forecast `path`, of shape (..., horizon), adjusted for series `row`."""
    factor, offset = compute_future_effects(adjustments, training, row, path.shape[-1])
    # The booked amount of a partial period is fixed, so only the remainder is adjusted.
    booked = np.zeros(len(factor))
    if training.unfinished[row] and training.kinds[row] == "flow":
        booked[0] = training.dataset.values[row, -1]
    adjusted = booked + np.maximum((path - booked) * factor + offset, training.lower_limits[row])
    return np.where((factor == 1) & (offset == 0), path, adjusted)


def compute_future_effects(
    adjustments: Iterable[Adjustment], training: TrainingData, row: int, horizon: int
) -> tuple[Floats, Floats]:
    """Return the factor and the offset, each of shape (horizon,), for what is not yet booked of series `row`."""
    edges = training.ends[row] + np.arange(horizon + 1.0)
    edges[0] += training.dataset.coverage.last_share if training.unfinished[row] else 0
    return _combine_adjustments(adjustments, training, row, edges)


def _combine_adjustments(
    adjustments: Iterable[Adjustment], training: TrainingData, row: int, edges: Floats
) -> tuple[Floats, Floats]:
    """Return the factor and the offset between each two `edges`, which are fractional period indexes.

    Percentages compound, and amounts are added after. A flow gets the part of a change that overlaps the period, and a
    price or balance all of a change that is in force at the period's end.
    """
    timeline, factor, offset = training.dataset.timeline, np.ones(len(edges) - 1), np.zeros(len(edges) - 1)
    for adjustment in adjustments:
        first, stop = get_span(adjustment, timeline)
        if training.kinds[row] == "flow":
            active_edges = edges.clip(first, stop).clip(edges[0], edges[-1])
            active, whole = np.diff(_accumulate_weights(np.array([active_edges, edges]), training, row))
            shares = np.where(whole > 0, safe_divide(active, whole), np.diff(active_edges) / np.diff(edges))
            counts = _count_units(active_edges, get_amount_unit(adjustment, timeline), training, row)
        else:
            shares = counts = np.where((first < edges[1:]) & (edges[1:] <= stop), 1.0, 0.0)
        factor *= 1 + shares * adjustment.percent / 100
        offset += counts * adjustment.amount
    return factor, offset


def _count_units(edges: Floats, unit: Unit, training: TrainingData, row: int) -> Floats:
    """Return the number of periods of `unit` between each two `edges`, which are fractional period indexes."""
    timeline = training.dataset.timeline
    unit_timeline = get_unit_timeline(timeline, unit)
    first, last = convert_indexes([math.floor(edges[0]), math.ceil(edges[-1])], timeline, unit_timeline)
    indexes = np.arange(math.floor(first), math.ceil(last) + 1)
    unit_edges = convert_indexes(indexes, unit_timeline, timeline)
    # An amount per day is due on every day. One per longer period is spread like the sales.
    if unit not in ("day", timeline.unit):
        edges, unit_edges = (_accumulate_weights(positions, training, row) for positions in (edges, unit_edges))
    counts: Floats = np.diff(np.interp(edges, unit_edges, indexes - indexes[0]))
    return counts


def _accumulate_weights(positions: Floats, training: TrainingData, row: int) -> Floats:
    """Map the fractional period indexes `positions` to a scale on which a day is as long as its weekday's amounts.

    A closed weekend then takes no share of a change. Without daily totals, `positions` are returned as they are.
    """
    detail = training.covariates.details.get(row)
    if not detail or detail.totals is None or detail.step > 1 or detail.length < 7:
        return positions
    recent = np.nan_to_num(take_periods(detail.totals, detail.length - WEEKDAY_SAMPLE_DAYS, detail.length))
    weights = np.append(0, np.abs(recent).reshape(-1, 7).sum(axis=0).cumsum())
    indexes = np.arange(math.floor(positions.min()), math.ceil(positions.max()) + 1)
    index_days = training.dataset.timeline.get_start_days(indexes) - (detail.start + detail.length)
    weeks, weekdays = np.divmod(np.interp(positions, indexes, index_days), 7)
    return weeks + np.interp(weekdays, np.arange(8), weights / weights[-1]) if weights[-1] else positions
