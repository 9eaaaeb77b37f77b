"""Joins the series, budgets and drivers of other files to a dataset, by period."""

from dataclasses import replace
from typing import Any

import numpy as np

from forecast.core.arrays import Floats, Ints, safe_divide, take_periods
from forecast.core.dataset import Coverage, Dataset, Detail, Series
from forecast.core.timeline import PERIODS_PER_YEAR, Timeline, get_first_days
from forecast.ingest.detection.headings import interpret_heading
from forecast.ingest.transforms.concatenation import make_unique_name

# A period is unknown if more than this share of its days fall between two files.
MAX_UNCOVERED_SHARE = 0.25
MIDWEEK_OFFSET = 3


def get_complete_values(dataset: Dataset) -> Floats:
    """Return `dataset.values` with NaN in its partial periods."""
    return np.where(dataset.partial_periods, np.nan, dataset.values)


def _map_indexes(indexes: Any, source: Timeline, target: Timeline) -> Ints:
    """Return the index in `target` of each period of `source`. Weeks that start on other days map to the nearest."""
    if source.unit == "week" and source.style == "dated":
        return target.find_indexes(source.get_start_days(indexes) + MIDWEEK_OFFSET)
    return target.get_indexes(source.get_ordinals(indexes))


def align_values(values: Floats, source: Timeline, target: Timeline, length: int) -> Floats:
    """Return `values`, of shape (series, periods of `source`), over the first `length` periods of `target`."""
    positions = np.arange(values.shape[1])
    indexes = _map_indexes(positions, source, target)
    is_shared = (indexes >= 0) & (indexes < length)
    if target.closed is not None:
        is_shared &= target.get_ordinals(indexes) == source.get_ordinals(positions)
    aligned = np.full((len(values), length), np.nan)
    aligned[:, indexes[is_shared]] = values[:, is_shared]
    return aligned


def _get_stop(dataset: Dataset, timeline: Timeline, length: int) -> int:
    """Return the index in `timeline` after the first `length` periods of `dataset`."""
    return int(_map_indexes(length - 1, dataset.timeline, timeline)) + 1


def extend_periods(dataset: Dataset, other: Dataset, can_extend_end: bool) -> Dataset:
    """Pad `dataset` with missing values to the span of `other`. A partial last period stays the last."""
    timeline, length, coverage = dataset.timeline, dataset.values.shape[1], dataset.coverage
    # A business calendar does not know the holidays before its first day.
    first = min(int(_map_indexes(0, other.timeline, timeline)), 0) if timeline.closed is None else 0
    other_stop = _get_stop(other, timeline, other.values.shape[1] - (1 if other.coverage.last_share < 1 else 0))
    stop = max(other_stop, length) if can_extend_end and coverage.last_share == 1 else length
    if (first, stop) == (0, length):
        return dataset
    values = take_periods(dataset.values, first, stop)
    if first and coverage.first_unfinished:
        values[:, -first], coverage = np.nan, replace(coverage, first_unfinished=False)
    splits = dataset.split.values if dataset.split else {}
    splits = {name: take_periods(split, first, stop) for name, split in splits.items()}
    return replace(
        dataset,
        timeline=timeline.starting_at(first),
        values=values,
        coverage=coverage if stop == length else Coverage(coverage.first_unfinished),
        plans={name: take_periods(plan, first, len(plan)) for name, plan in dataset.plans.items()},
        split=dataset.split and replace(dataset.split, values=splits),
    )


def _list_used_names(dataset: Dataset) -> set[str]:
    return {name.casefold() for name in (*dataset.series_indexes, *dataset.plans)}


def join_series(dataset: Dataset, other: Dataset, prefix: str) -> Dataset:
    """Add the series of `other`, which has the same unit. A name that is in use gets `prefix`."""
    length, used_names = dataset.values.shape[1], _list_used_names(dataset)
    values = get_complete_values(other)
    if dataset.coverage.last_share < 1 and _get_stop(other, dataset.timeline, values.shape[1]) == length:
        values[:, -1] = other.values[:, -1]
    values = align_values(values, other.timeline, dataset.timeline, length)
    names = {series.name: make_unique_name(series.name, prefix, used_names) for series in other.series}

    def rename_series(series: Series) -> Series:
        parts = tuple((names.get(name, name), sign) for name, sign in series.parts)
        return replace(series, name=names[series.name], parts=parts)

    indexes = np.flatnonzero(~np.isnan(values).all(axis=1))
    has_same_end = _get_stop(other, dataset.timeline, other.values.shape[1]) <= length
    details = {names[name]: detail for name, detail in other.details.items() if has_same_end}
    return replace(
        dataset,
        series=(*dataset.series, *(rename_series(other.series[index]) for index in indexes)),
        values=np.vstack([dataset.values, values[indexes]]),
        details=dataset.details | details,
    )


def overlay_series(dataset: Dataset, other: Dataset, replaces: bool) -> Dataset:
    """Fill the series of `dataset` from those of the same name in `other`, which wins an overlap if `replaces`."""
    aligned = align_values(get_complete_values(other), other.timeline, dataset.timeline, dataset.values.shape[1])
    rows = {series.name.casefold(): row for series, row in zip(other.series, aligned, strict=True)}
    values = dataset.values.copy()
    for index, series in enumerate(dataset.series):
        if (row := rows.get(series.name.casefold())) is not None:
            is_replaced = ~np.isnan(row) & (np.isnan(values[index]) | replaces) & ~dataset.partial_periods
            values[index, is_replaced] = row[is_replaced]
    # The daily totals, the quotes and the parts describe only some of the periods now.
    details = {name: replace(detail, totals=None) for name, detail in dataset.details.items() if detail.drivers}
    all_series = tuple(replace(item, quotes=None) if item.name.casefold() in rows else item for item in dataset.series)
    return replace(dataset, series=all_series, values=values, details=details)


def list_plans(other: Dataset, is_budget: bool) -> dict[str, Floats]:
    """Return the plans of `other`, and its series too if it `is_budget`."""
    if not is_budget:
        return other.plans
    names = [name if interpret_heading(name).is_plan else f"Budget: {name}" for name in other.series_indexes]
    return dict(zip(names, other.values, strict=True)) | other.plans


def join_plans(dataset: Dataset, plans: dict[str, Floats], source: Timeline, prefix: str) -> Dataset:
    """Add `plans`, which start with `source`. A figure for a longer period is spread evenly over its periods."""
    target, used_names, joined = dataset.timeline, _list_used_names(dataset), {}
    for name, plan in plans.items():
        if source.unit == target.unit:
            length = max(int(_map_indexes(len(plan), source, target)), 1)
            values = align_values(plan[None], source, target, length)[0]
        elif source.per_year and target.per_year:
            count = target.per_year // source.per_year
            first = target.start - source.start * count
            values = take_periods(np.repeat(plan / count, count), first, max(len(plan) * count, first + 1))
        else:
            values = _spread_over_days(plan, source, target)
        if not np.isnan(values).all():
            joined[make_unique_name(name, prefix, used_names)] = values
    return replace(dataset, plans=dataset.plans | joined)


def _spread_over_days(plan: Floats, source: Timeline, target: Timeline) -> Floats:
    edges = source.get_start_days(np.arange(len(plan) + 1))
    daily = np.repeat(plan / np.diff(edges), np.diff(edges))
    first_day = int(target.get_start_days(0))
    starts = target.get_start_days(np.arange(max(int(edges[-1]) - first_day, 1)))
    starts = starts[starts < max(int(edges[-1]), first_day + 1)]
    stop = int(target.get_start_days(len(starts)))
    return np.add.reduceat(take_periods(daily, first_day - int(edges[0]), stop - int(edges[0])), starts - first_day)


def join_driver(dataset: Dataset, name: str, values: Floats, source: Timeline) -> Dataset:
    """Give each series the driver `name`, whose `values`, of shape (periods,), start with `source`."""
    timeline = dataset.timeline
    edges = source.get_start_days(np.arange(len(values) + 1))
    details = {}
    for series in dataset.series:
        default = Detail(timeline.unit, timeline.start, 1, dataset.values.shape[1], None, {})
        detail = dataset.details.get(series.name, default)
        days_per_step = 365 // PERIODS_PER_YEAR[detail.unit] if detail.unit in PERIODS_PER_YEAR else 1
        step_count = max(int(edges[-1] - get_first_days(detail.start, detail.unit)) // days_per_step, detail.length)
        starts = get_first_days(detail.start + detail.step * np.arange(step_count + 1), detail.unit)
        starts = starts[: max(int(np.searchsorted(starts, edges[-1])), detail.length) + 1]
        daily = take_periods(np.repeat(values, np.diff(edges)), int(starts[0] - edges[0]), int(starts[-1] - edges[0]))
        terms = [np.nan_to_num(daily), np.where(np.isnan(daily), 0.0, 1.0)]
        sums, counts = np.add.reduceat(terms, starts[:-1] - starts[0], axis=1)
        details[series.name] = replace(detail, drivers=detail.drivers | {name: safe_divide(sums, counts, np.nan)})
    return replace(dataset, details=details)


def mask_uncovered_days(dataset: Dataset, gaps: list[tuple[int, int]]) -> Dataset:
    """Make the flows unknown, instead of 0, from the first day of each of `gaps` up to its stop."""

    def find_uncovered(edges: np.ndarray) -> np.ndarray:
        day_counts = np.sum([np.diff(edges.clip(first, stop)) for first, stop in gaps], axis=0)
        return np.asarray(day_counts > MAX_UNCOVERED_SHARE * np.diff(edges))

    is_unknown = find_uncovered(dataset.timeline.get_start_days(np.arange(dataset.values.shape[1] + 1)))
    is_flow = np.array([[series.kind == "flow"] for series in dataset.series])
    details = {}
    for name, detail in dataset.details.items():
        if detail.totals is not None:
            edges = detail.start + detail.step * np.arange(len(detail.totals) + 1)
            detail = replace(detail, totals=np.where(find_uncovered(edges), np.nan, detail.totals))
        details[name] = detail
    return replace(dataset, values=np.where(is_unknown & is_flow, np.nan, dataset.values), details=details)
