"""The forecasts that a workspace made in the past, against what then happened."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints, safe_divide
from forecast.core.dataset import Dataset
from forecast.core.settings import RecordedForecast, Settings
from forecast.planning import revisions

MAX_HISTORY_LENGTH = 240


@dataclass(frozen=True)
class TrackRecord:
    """Each pair of a past forecast and a period that has closed since. Arrays have shape (pairs,), oldest first.

    Attributes:
        firsts: The index of the first period of the forecast.
        periods: The index of the period.
        lows, highs: The 80% interval, or NaN.
    """

    firsts: Ints
    periods: Ints
    forecasts: Floats
    actuals: Floats
    lows: Floats
    highs: Floats

    @property
    def steps(self) -> Ints:
        """How many periods ahead each forecast was, from 1."""
        return self.periods - self.firsts + 1

    @property
    def is_within_range(self) -> Bools:
        return (self.lows <= self.actuals) & (self.actuals <= self.highs)

    def compute_error(self, step: int | None = None) -> tuple[float, float]:
        """Return the absolute error and the bias, in percent of the actuals, at `step` or over all steps.

        A positive bias means that the forecasts were too high.
        """
        rows = self.steps == step if step else np.ones(len(self.periods), dtype=bool)
        errors, total = (self.forecasts - self.actuals)[rows], np.abs(self.actuals[rows]).sum()
        error, bias = 100 * safe_divide(np.array([np.abs(errors).sum(), errors.sum()]), total, np.nan)
        return float(error), float(bias)


def _get_key(recorded: RecordedForecast) -> tuple[object, ...]:
    return recorded.series, recorded.scope, recorded.unit


def extend_history(
    history: Iterable[RecordedForecast], additions: Iterable[RecordedForecast]
) -> tuple[RecordedForecast, ...]:
    """Return `history` followed by `additions`. One replaces an earlier forecast that starts in the same period."""
    by_start: dict[tuple[object, ...], RecordedForecast] = {}
    for recorded in (*history, *additions):
        key = (*_get_key(recorded), next(iter(recorded.forecast), None))
        by_start.pop(key, None)
        by_start[key] = recorded
    entries = list(by_start.values())[-MAX_HISTORY_LENGTH:]
    latest = {_get_key(recorded): recorded for recorded in entries}
    return tuple(
        recorded if latest[_get_key(recorded)] is recorded else _shorten_entry(recorded) for recorded in entries
    )


def _shorten_entry(recorded: RecordedForecast) -> RecordedForecast:
    """Keep a year of actuals, which is what a comparison needs if later files are removed."""
    count = revisions.get_year_length(recorded.unit)
    return replace(recorded, actuals=dict(list(recorded.actuals.items())[-count:]))


def trim_history(history: Iterable[RecordedForecast], dataset: Dataset) -> tuple[RecordedForecast, ...]:
    """Return `history` without the actuals outside `dataset`, and the forecasts that start after its end."""
    timeline, entries = dataset.timeline, []
    length = dataset.values.shape[1] - (1 if dataset.coverage.last_share < 1 else 0)
    codes = set(map(timeline.format_code, range(length)))
    for recorded in history:
        if recorded.unit != timeline.unit:
            entries.append(recorded)
        elif next(iter(recorded.forecast), None) in codes:
            actuals = {code: value for code, value in recorded.actuals.items() if code in codes}
            entries.append(replace(recorded, actuals=actuals))
    return tuple(entries)


def select_history(
    history: Iterable[RecordedForecast], settings: Settings, series: str, dataset: Dataset
) -> tuple[RecordedForecast, ...]:
    """Return the past forecasts of the series named `series`, in the scope of `settings` and the unit of `dataset`."""
    return tuple(item for item in settings.select_items(history, series) if item.unit == dataset.timeline.unit)


def compute_track_record(subject: Dataset, first: int, history: Sequence[RecordedForecast]) -> TrackRecord | None:
    """Compare `history`, from `select_history`, with the actuals of `subject` before the index `first`."""
    timeline, rows = subject.timeline, []
    actuals = subject.get_complete_values()[:first]
    for recorded in history:
        forecasts = {timeline.parse_index(code): row for code, row in recorded.forecast.items()}
        for index, (point, low, high) in forecasts.items():
            if 0 <= index < len(actuals) and math.isfinite(actuals[index] + point):
                rows.append((min(forecasts), index, point, actuals[index], low, high))
    if not rows:
        return None
    firsts, periods, *values = np.array(sorted(rows, key=lambda row: row[:2]), dtype=float).T
    return TrackRecord(firsts.astype(np.int64), periods.astype(np.int64), *values)
