"""Resamples months to quarters or years, and quarters to years."""

from dataclasses import replace

import numpy as np

from forecast.core.arrays import Floats, find_last_known
from forecast.core.choices import Unit
from forecast.core.dataset import Coverage, Dataset
from forecast.core.errors import ForecastError
from forecast.core.timeline import PERIODS_PER_YEAR, UNITS


def resample_dataset(dataset: Dataset, unit: Unit) -> Dataset:
    """Sum flows and take the last value of other series. A sum over a gap is a gap; a truncated one is partial."""
    timeline = dataset.timeline
    source = replace(dataset.source, guesses=dataset.source.guesses | {"period": unit})
    if unit == timeline.unit or timeline.style == "numbered":
        return replace(dataset, timeline=replace(timeline, unit=unit), source=source)
    if UNITS.index(unit) < UNITS.index(timeline.unit):
        problem = f"The file has one figure a {timeline.unit}, so it cannot be shown by {unit}."
        raise ForecastError(problem, f"Choose {timeline.unit} or a longer period.", code="period_too_short")
    group_size = PERIODS_PER_YEAR[timeline.unit] // PERIODS_PER_YEAR[unit]
    offset = timeline.start % group_size

    def group_periods(values: Floats, fill_value: float) -> Floats:
        """Reshape (series, periods) to (series, groups, group_size)."""
        padding = (offset, -(offset + values.shape[1]) % group_size)
        return np.pad(values, ((0, 0), padding), constant_values=fill_value).reshape(len(values), -1, group_size)

    groups = group_periods(dataset.values, np.nan)
    last_values = np.take_along_axis(groups, find_last_known(groups)[..., -1:].clip(0), axis=2)[..., 0]
    is_flow = np.array([[series.kind == "flow"] for series in dataset.series])
    coverage = dataset.coverage
    last_share = ((offset + dataset.values.shape[1] - 1) % group_size + coverage.last_share) / group_size
    split = dataset.split and replace(
        dataset.split,
        values={name: np.nansum(group_periods(values, 0), axis=2) for name, values in dataset.split.values.items()},
    )
    return replace(
        dataset,
        timeline=replace(timeline, unit=unit, start=timeline.start // group_size),
        values=np.where(is_flow, group_periods(dataset.values, 0).sum(axis=2), last_values),
        coverage=Coverage(bool(is_flow[0, 0] and offset) or coverage.first_unfinished, last_share, coverage.last_day),
        plans={name: group_periods(plan[None], np.nan).sum(axis=2)[0] for name, plan in dataset.plans.items()},
        split=split,
        source=replace(source, is_aggregated=True),
    )
