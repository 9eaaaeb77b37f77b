"""Forecasts a total's parts, and reconciles them with the total's own forecast."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from forecast.core.arrays import Bools, Floats, find_last_known, row_mean, safe_divide
from forecast.core.choices import ModelName
from forecast.core.messages import Message
from forecast.evaluation.training_data import TrainingData

Status = Literal["", "new", "discontinued", "too little history"]
STATUS_CODES = {"new": "parts_new", "discontinued": "parts_discontinued", "too little history": "parts_too_short"}
# A part is new if it started within this many periods, and can be discontinued after this many without sales.
RECENT_PERIODS = 6
# The trailing inactivity must also exceed the longest earlier one, such as a seasonal closure, by this factor.
INACTIVITY_FACTOR = 2
# A part that the model cannot forecast stays at its mean over this many periods.
FALLBACK_PERIODS = 3


@dataclass(frozen=True)
class PartForecasts:
    """`signs @ point` equals the total. `point` is (parts, horizon). `bounds` is (4, parts, horizon)."""

    signs: Floats
    point: Floats
    bounds: Floats
    statuses: tuple[Status, ...]


def forecast_parts(split: TrainingData, model: ModelName, horizon: int) -> PartForecasts:
    """Forecast each part independently. `split` holds the total, then its parts."""
    forecast, end = split.forecast_future(model, horizon), int(split.ends[0])
    point, bounds = forecast.point[1:], forecast.bounds[:, 1:]
    is_active = np.nan_to_num(split.dataset.values[1:]) != 0
    first_active = np.argmax(is_active, axis=1)
    is_new = (first_active > 0) & (first_active >= end - RECENT_PERIODS)
    is_discontinued, has_failed = detect_discontinued(is_active), np.isnan(point).any(axis=1)
    point[has_failed] = row_mean(split.actuals[1:, max(end - FALLBACK_PERIODS, 0) : end])[has_failed, None]
    point[is_discontinued] = bounds[:, is_discontinued] = 0
    statuses = np.select([is_discontinued, has_failed, is_new], ["discontinued", "too little history", "new"], "")
    return PartForecasts(get_signs(split), point, bounds, tuple(statuses.tolist()))


def detect_discontinued(is_active: Bools) -> Bools:
    """Return shape (rows,): whether each row of `is_active` (rows, periods) ends in an unusually long inactivity."""
    last_active = find_last_known(np.where(is_active, 1.0, np.nan))
    inactivity = np.arange(is_active.shape[1]) - last_active
    has_resumed = is_active[:, 1:] & (last_active[:, :-1] >= 0)
    longest_earlier = inactivity[:, :-1].max(axis=1, initial=0, where=has_resumed)
    discontinued: Bools = (inactivity[:, -1] >= RECENT_PERIODS) & (
        inactivity[:, -1] > INACTIVITY_FACTOR * longest_earlier
    )
    return discontinued


def reconcile_parts(parts: PartForecasts, point: Floats, total: Floats, split: TrainingData) -> PartForecasts:
    """Distribute the difference between `total` (horizon,) and `point` (parts, horizon) over the parts.

    Each takes a share in proportion to its forecast, less what is already booked. Its bounds move with it.
    """
    remaining = point.copy()
    if split.unfinished[0]:
        remaining[:, 0] -= split.dataset.values[1:, -1]
    is_continuing = np.array([[status != "discontinued"] for status in parts.statuses])
    weights = np.where(remaining.any(axis=0), np.abs(remaining), is_continuing | ~is_continuing.any())
    reconciled = point + parts.signs[:, None] * (total - parts.signs @ point) * safe_divide(
        weights, weights.sum(axis=0)
    )
    lower_limit = np.minimum(split.lower_limits[1:], reconciled)
    return replace(parts, point=reconciled, bounds=np.maximum(parts.bounds + reconciled - parts.point, lower_limit))


def reconcile_holdout(forecast: Floats, split: TrainingData) -> Floats:
    """Return `forecast`, of shape (1 + parts, horizon), with the parts reconciled to the total in its first row."""
    point = np.nan_to_num(forecast[1:])
    parts = PartForecasts(get_signs(split), point, point[None], tuple("" for _ in point))
    complete_periods = replace(split, unfinished=np.zeros_like(split.unfinished))
    return np.vstack([forecast[0], reconcile_parts(parts, point, forecast[0], complete_periods).point])


def collect_status_notes(parts: PartForecasts, names: list[str]) -> list[Message]:
    """Return one message for each status that any part has. `names` are the parts' names."""
    names_by_code = {
        code: [name for name, part_status in zip(names, parts.statuses, strict=True) if part_status == status]
        for status, code in STATUS_CODES.items()
    }
    return [Message(code, {"names": matches}) for code, matches in names_by_code.items() if matches]


def get_signs(split: TrainingData) -> Floats:
    """Return shape (parts,): 1 for a part that is added to the total, and -1 for one that is subtracted."""
    return np.array([sign for _, sign in split.dataset.series[0].parts], dtype=float)
