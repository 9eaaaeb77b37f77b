"""The inputs of the covariate regressions, from a dataset and its settings."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from forecast.core.arrays import Floats, Ints, safe_divide
from forecast.core.dataset import Dataset, Detail
from forecast.core.errors import ForecastError
from forecast.core.periods import detect_unit
from forecast.core.settings import DriverValue, Event, Settings
from forecast.core.text import find_name
from forecast.core.timeline import PERIODS_PER_YEAR, Timeline, days_to_ordinals, get_first_days
from forecast.models.covariates.aggregation import sum_over_periods
from forecast.models.covariates.holiday_dates import validate_country
from forecast.models.covariates.inputs import Calendar

# An event may last, and a driver may be planned, for at most this many days.
MAX_SPAN_DAYS = 3660


@dataclass(frozen=True)
class Covariates:
    """What the regressions may use besides the values.

    Attributes:
        calendar: The calendar of a series that has no events.
        calendars: The calendar of each series index that has events.
        details: The detail of each series index that has one, with the planned values in its drivers.
        partial_values: By series index, what replaces the value of the unfinished period in a daily fit.
    """

    calendar: Calendar
    calendars: Mapping[int, Calendar]
    details: Mapping[int, Detail]
    partial_values: Mapping[int, float] = field(default_factory=dict)

    @classmethod
    def from_dataset(cls, dataset: Dataset, settings: Settings) -> Self:
        """Validate the country, the events and the planned values, and assign them to the series of `dataset`."""
        timeline, calendar = dataset.timeline, Calendar(settings.country)
        if timeline.style != "dated" and (settings.country or settings.events):
            problem = "Holidays and events need dates, and the periods of this data have no year."
            raise ForecastError(problem, hint="Add dates, or remove the country and the events.", code="undated")
        if settings.country:
            validate_country(settings.country)
        calendars, details = {}, {}
        for row, series in enumerate(dataset.series) if dataset.details or settings.events else ():
            if events := settings.select_items(settings.events, series.name):
                calendars[row] = replace(calendar, events=tuple((item.name, *parse_days(item)) for item in events))
            if detail := dataset.details.get(series.name):
                details[row] = _apply_plan(detail, settings.select_items(settings.driver_values, series.name), timeline)
        return cls(calendar, calendars, details)

    def get_calendar(self, row: int) -> Calendar:
        return self.calendars.get(row, self.calendar)

    def get_cache_key(self) -> Hashable:
        """Return a value that is equal for equal covariates."""
        details = tuple(
            (row, item.unit, item.start, item.step, item.length, name, values.tobytes())
            for row, item in self.details.items()
            for name, values in ((None, item.totals), *item.drivers.items())
            if values is not None
        )
        return self.calendar, tuple(self.calendars.items()), details, tuple(self.partial_values.items())

    def exclude_source(self, source: str) -> Self:
        """Return a copy whose regressions leave out the driver, event or holiday named `source`."""
        excluded = frozenset([source])
        calendars = {row: replace(calendar, excluded=excluded) for row, calendar in self.calendars.items()}
        return replace(self, calendar=replace(self.calendar, excluded=excluded), calendars=calendars)


def parse_days(item: Event | DriverValue) -> tuple[int, int]:
    """Return the first and last day of `item`, whose `start` and `end` are days, months, quarters or years."""
    spans = []
    for code in (item.start.strip(), (item.end or item.start).strip()):
        unit = detect_unit(code) or "day"
        try:
            ordinal = Timeline(unit, 0).parse_index(code if detect_unit(code) else "")
        except ForecastError:
            problem = f"'{item.name}' is dated '{code}', which is not a date."
            raise ForecastError(problem, "Write it like 2026-03-18 or 2026-03.", code="invalid_date") from None
        spans.append(get_first_days([ordinal, ordinal + 1], unit))
    first, last = int(spans[0][0]), int(spans[1][1]) - 1
    if not 0 <= last - first < MAX_SPAN_DAYS:
        problem = f"'{item.name}' runs from {item.start} to {item.end}."
        raise ForecastError(problem, hint="Give an end that is within ten years after the start.", code="invalid_date")
    return first, last


def _apply_plan(detail: Detail, planned: Sequence[DriverValue], timeline: Timeline) -> Detail:
    """Return `detail` with the `planned` values in the steps after its actuals. Later items override earlier ones."""
    drivers = dict(detail.drivers)
    for item in planned:
        if (name := find_name(item.name, drivers)) is None:
            continue
        if timeline.style == "dated":
            ordinals = days_to_ordinals(parse_days(item), detail.unit)
        else:
            ordinals = timeline.get_ordinals(
                [timeline.parse_index(code) for code in (item.start, item.end or item.start)]
            )
        first, last = ((ordinals - detail.start) // detail.step).tolist()
        if last > detail.length + MAX_SPAN_DAYS:
            problem = f"'{item.name}' is planned for {item.end or item.start}, which is too far after the data."
            raise ForecastError(problem, hint="Check the year.", code="invalid_date")
        values = np.append(drivers[name], np.full(max(last + 1 - len(drivers[name]), 0), np.nan))
        values[max(first, detail.length) : max(last + 1, 0)] = item.value
        drivers[name] = values
    return replace(detail, drivers=drivers) if planned else detail


def get_step_edges(detail: Detail, timeline: Timeline, indexes: Ints) -> Floats:
    """Return where each period in `indexes` starts, in steps of `detail` from its first."""
    if detail.unit == "day":
        edges = (timeline.get_start_days(indexes) - detail.start) / detail.step
        # A weekly row is one week, whichever weekday it starts on.
        return np.floor(edges + 0.5) if (timeline.unit, detail.step) == ("week", 7) else edges
    is_coarser = timeline.per_year and detail.unit in PERIODS_PER_YEAR and timeline.style != "numbered"
    size = PERIODS_PER_YEAR[detail.unit] // PERIODS_PER_YEAR[timeline.unit] if is_coarser else 1
    return (timeline.get_ordinals(indexes) * size - detail.start) / detail.step


def average_drivers(detail: Detail, timeline: Timeline, period_count: int) -> dict[str, Floats]:
    """Return each driver's mean in the first `period_count` periods of `timeline`; NaN where it has no value."""
    edges = get_step_edges(detail, timeline, np.arange(period_count + 1))
    means = {}
    for name, values in detail.drivers.items():
        sums, counts = sum_over_periods(np.array([np.nan_to_num(values), np.where(np.isnan(values), 0.0, 1.0)]), edges)
        # The sums are differences of cumulative sums, so equal values may differ in their last digits.
        scale = np.nanmax(np.abs(values)) or 1.0
        means[name] = np.round(safe_divide(sums, counts, np.nan) / scale, 9) * scale
    return means
