"""The assumptions about a series' drivers, and the covariates that cannot affect its forecast."""

from collections.abc import Iterator

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.dataset import Detail
from forecast.core.messages import Message
from forecast.core.settings import Settings
from forecast.core.text import find_name
from forecast.core.timeline import Timeline
from forecast.evaluation.covariate_forecast import DAYS_PER_PERIOD
from forecast.evaluation.covariate_inputs import get_step_edges
from forecast.evaluation.training_data import TrainingData
from forecast.models.covariates.drivers import get_assumed_value, get_limits

SIGNIFICANT_DIGITS = 4


def collect_covariate_notes(training: TrainingData, settings: Settings) -> list[Message]:
    """Return the notes on the first series of `training`."""
    dataset, detail = training.dataset, training.covariates.details.get(0)
    timeline, end = dataset.timeline, int(training.ends[0])
    drivers, events = detail.drivers if detail else {}, training.covariates.get_calendar(0).events
    planned = sorted({item.name for item in settings.select_items(settings.driver_values, dataset.series[0].name)})
    notes = [Message("owner.not_a_driver", {"name": name}) for name in planned if not find_name(name, drivers)]
    if not training.get_model(settings.model).capabilities.supports_covariates:
        return [*notes, Message("covariates_unused")] if drivers or events or settings.country else notes
    if events:
        first_day, stop_day = timeline.get_start_days([training.starts[0], end])
        last_day = dataset.coverage.last_day or stop_day - 1
        observed = {name for name, first, last in events if first <= last_day and last >= first_day}
        notes += [Message("event_unobserved", {"name": name}) for name in sorted({x[0] for x in events} - observed)]
    if detail and drivers:
        stop = int(np.ceil(get_step_edges(detail, timeline, np.array([end + settings.horizon]))[0]))
        for name, values in drivers.items():
            notes += _describe_driver(name, values[:stop], stop, detail, timeline)
    return notes


def _describe_driver(name: str, values: Floats, stop: int, detail: Detail, timeline: Timeline) -> Iterator[Message]:
    """Yield the notes on a driver whose `values` (steps,) are needed up to the step index `stop`."""
    history, future = values[: detail.length], values[detail.length :]
    known = history[~np.isnan(history)]
    if not len(known) or not np.ptp(known):
        yield Message("driver_constant", {"name": name})
        return
    lowest, highest = get_limits(history)
    if (future < lowest).any() or (future > highest).any():
        yield Message(
            "driver_limited", {"name": name, "limit": _round_value(highest if (future > highest).any() else lowest)}
        )
    missing = np.setdiff1d(np.arange(detail.length, stop), np.flatnonzero(~np.isnan(values)))
    if detail.unit == "day" and detail.step == 1:
        # A weekday that never has a row is closed, and needs no value.
        missing = missing[np.isin(missing % 7, np.flatnonzero(~np.isnan(history)) % 7)]
    if len(missing):
        label = Timeline(detail.unit, detail.start + int(missing[0]) * detail.step, timeline.style).format_label(0)
        value = get_assumed_value(history, DAYS_PER_PERIOD[detail.unit] * detail.step)
        code = "driver_assumed_last" if value == known[-1] else "driver_assumed_mean"
        yield Message(code, {"name": name, "value": _round_value(value), "start": label})


def _round_value(value: float) -> float:
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")
