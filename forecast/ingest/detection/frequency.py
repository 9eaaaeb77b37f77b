"""Infers the frequency of a file's rows, the unit that they aggregate to, and the coverage of the end periods."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.choices import Unit
from forecast.core.dataset import Coverage
from forecast.core.errors import ForecastError
from forecast.core.timeline import (
    EPOCH_WEEKDAY,
    MAX_PERIODS,
    Style,
    Timeline,
    days_to_ordinals,
    get_first_days,
    is_weekend,
)
from forecast.ingest.parsing import keywords
from forecast.ingest.parsing.dates import Period
from forecast.ingest.transforms.records import Records

# A file that spans no more days than this stays in days or weeks.
SHORT_SPAN = 87
# Daily rows are irregular if they cover a smaller fraction of their span.
MIN_REGULAR_DENSITY = 0.6
# The quantile of the gaps between dates that counts as their usual spacing.
USUAL_GAP_QUANTILE = 0.9
# The days before a period's end within which a price is its close, however dense or sparse the prices are.
MIN_CLOSE_GAP, MAX_CLOSE_GAP = 3, 7
# Monthly dates are at least MIN_MONTH_GAP days apart, and are near a month's end or near one day of the month.
MIN_MONTH_GAP, MONTH_END_TOLERANCE, DAY_OF_MONTH_TOLERANCE = 27, 7, 4
# With fewer dates, the absence of weekends is no evidence that the business closes.
MIN_WORKING_DAY_COUNT = 10
# By months per row: the steps that show such a spacing, as opposed to gaps in a monthly table.
MIN_STEP_COUNTS = {2: 3, 3: 2, 4: 2, 6: 2, 12: 2}


@dataclass(frozen=True)
class Frequency:
    """The spacing of the rows. If `step` is above 1, each row covers that many units, from its ordinal."""

    unit: Unit
    # Shape (rows,).
    ordinals: Ints
    # The sorted distinct dates, if the rows have dates.
    days: Ints | None = None
    step: int = 1
    # Set if a monthly table's last date is before the end of its month.
    ends_mid_period: bool = False
    # Set if the file dates each row by its last day. `ordinals` and `days` are still first days.
    is_end_dated: bool = False
    # The spans of days that stand for a month, such as Apr 1-5.
    partial_months: tuple[Period, ...] = ()

    @cached_property
    def has_shared_periods(self) -> bool:
        """Whether several rows have the same period. A final month-to-date row may share the previous row's."""
        return len(self.ordinals) - len(_sort_unique(self.ordinals)) > (1 if self.ends_mid_period else 0)

    @property
    def is_irregular(self) -> bool:
        if self.unit != "day" or self.days is None:
            return False
        return bool(len(self.days) * self.step < MIN_REGULAR_DENSITY * np.ptp(self.days))

    def get_output_unit(self, requested: Unit | None) -> Unit:
        """Return the unit that rows are aggregated to. Months and longer units are resampled afterwards."""
        if self.unit != "day" or self.days is None:
            return self.unit
        native_unit: Unit = "week" if self.step > 1 else "day"
        return requested or ("month" if np.ptp(self.days) + self.step > SHORT_SPAN else native_unit)

    def get_final_unit(self, requested: Unit | None) -> Unit:
        """Return the unit after resampling. Rows of two, four or six months fit no unit shorter than a year."""
        if self.unit != "month" or self.step == 1:
            return requested or self.get_output_unit(None)
        if requested not in (None, "year"):
            problem = f"The file has one figure every {self.step} months, so it cannot be shown by {requested}."
            raise ForecastError(problem, "Choose year.", code="period_too_short")
        return "year"

    def bin_rows(self, unit: Unit, style: Style, is_summed: bool) -> tuple[Timeline, Ints]:
        """Return the timeline in `unit`, and each row's indexes in it, of shape (units per row, rows).

        A week's sum is spread over its days, so that months do not alternate between four and five weeks.
        """
        offsets = np.arange(self.step) if is_summed else np.array([self._close_offset])
        ordinals = self.ordinals + offsets[:, None]
        first_weekday, label_offset = (
            self._find_week_anchor(is_summed) if (self.unit, unit) == ("day", "week") else (0, 0)
        )
        # Each ordinal in the range is converted once, and the rows look theirs up.
        first = ordinals.min()
        ordinals -= first
        is_present = np.bincount(ordinals.ravel()) > 0
        periods = first + np.arange(len(is_present))
        if unit != self.unit:
            periods = days_to_ordinals(periods - first_weekday, unit)
        timeline = _build_timeline(periods[is_present], unit, style, not is_summed)
        timeline = replace(timeline, first_weekday=first_weekday, label_offset=label_offset)
        return timeline, timeline.get_indexes(periods)[ordinals]

    def align_cutoff(self, last_index: int, is_summed: bool) -> int:
        """Return the last index of the row that covers the month at `last_index`, so that no row is cut in two."""
        return last_index + -(last_index + 1) % self.step if self.unit == "month" and is_summed else last_index

    @property
    def _close_offset(self) -> int:
        """The units from a row's ordinal to the date of its price or balance."""
        return self.step - 1 if self.is_end_dated or self.unit == "month" else 0

    def _find_week_anchor(self, is_summed: bool) -> tuple[int, int]:
        """Return `Timeline.first_weekday` and `label_offset`. Weekly rows keep their dates, and a close has its own."""
        assert self.days is not None
        weekdays = (self.days + EPOCH_WEEKDAY) % 7
        if self.step > 1:
            first_weekday = weekdays[0] if is_summed else (weekdays[0] + self._close_offset + 1) % 7
            return int(first_weekday), 6 if self.is_end_dated or not is_summed else 0
        is_last_of_week = np.append(np.diff(days_to_ordinals(self.days, "week")) > 0, True)
        return 0, 0 if is_summed else int(np.bincount(weekdays[is_last_of_week]).argmax())

    def compute_coverage(self, unit: Unit, ordinals: Ints, is_summed: bool) -> Coverage:
        """A period is partial if the rows at `ordinals` leave more of its days uncovered than their usual spacing."""
        if self.partial_months and is_summed and len(ordinals):
            return self._compute_month_coverage(int(ordinals.min()), int(ordinals.max()))
        if self.days is None or not len(ordinals):
            return Coverage()
        if unit == "week" and self.step > 1:
            return Coverage(last_day=None if is_summed else int(ordinals.max()) + self._close_offset)
        usual_gap = 0.0
        if self.unit == "day":
            first_day = int(ordinals.min())
            last_day = int(ordinals.max()) + (self.step - 1 if is_summed else self._close_offset)
            if len(self.days) > 1 and (self.step == 1 or not is_summed):
                usual_gap = float(np.quantile(np.diff(self.days), USUAL_GAP_QUANTILE))
        elif self.ends_mid_period and ordinals.max() == self.ordinals.max():
            first_day, last_day = int(get_first_days(ordinals.min(), unit)), int(self.days[-1])
        else:
            return Coverage()
        if not is_summed:
            usual_gap = min(max(usual_gap, MIN_CLOSE_GAP), MAX_CLOSE_GAP)
        first_period, last_period = days_to_ordinals([first_day, last_day], unit)
        start, last_start, stop = get_first_days([first_period, last_period, last_period + 1], unit)
        missing_days = stop - 1 - last_day
        last_share = float(1 - missing_days / (stop - last_start)) if missing_days > usual_gap else 1.0
        return Coverage(bool(is_summed and first_day - start > usual_gap), last_share, last_day)

    def _compute_month_coverage(self, first_month: int, last_month: int) -> Coverage:
        coverage = Coverage()
        for period in self.partial_months:
            month = int(days_to_ordinals(period.ordinal, "month"))
            start, stop = get_first_days([month, month + 1], "month").tolist()
            last_day = period.ordinal + period.span - 1
            if month == first_month and period.ordinal > start:
                coverage = replace(coverage, first_unfinished=True)
            if month == last_month and last_day < stop - 1:
                coverage = replace(coverage, last_share=(last_day + 1 - start) / (stop - start), last_day=last_day)
        return coverage


def _sort_unique(values: Ints) -> Ints:
    """Return `np.unique(values)` in linear time."""
    return np.asarray(np.flatnonzero(np.bincount(values - values.min())) + values.min())


def infer_frequency(records: Records) -> Frequency:
    """A weekly row's date is its first day, unless the time column's heading says that it is the last."""
    unit, ordinals = records.unit, records.ordinals
    if records.style == "numbered" or unit in ("quarter", "year"):
        return Frequency(unit, ordinals)
    if unit == "month":
        frequency = Frequency(unit, ordinals, step=records.span) if records.span > 1 else _infer_from_months(ordinals)
        return replace(frequency, partial_months=records.partial_months)
    if unit == "week":
        mondays = get_first_days(ordinals, unit)
        return Frequency("day", mondays, _sort_unique(mondays), step=7)
    days = _sort_unique(ordinals)
    gaps = np.diff(days)
    step = int(np.median(gaps)) if len(gaps) else 0
    if step in (7, 14, 28) and len(gaps) > 2 and not (gaps % step).any():
        is_end_dated = records.source.guesses.get("period_column", "") in keywords.PERIOD_END
        shift = step - 1 if is_end_dated else 0
        return Frequency("day", ordinals - shift, days - shift, step, is_end_dated=is_end_dated)
    monthly = _infer_monthly_dates(ordinals, days) if step >= MIN_MONTH_GAP or len(days) == 1 else None
    return monthly or Frequency("day", ordinals, days)


def _infer_monthly_dates(ordinals: Ints, days: Ints) -> Frequency | None:
    """Return None unless each of the distinct `days` stands for a month or a longer period."""
    months = days_to_ordinals(days, "month")
    since_start, until_end = days - get_first_days(months, "month"), get_first_days(months + 1, "month") - 1 - days
    if len(days) == 1 and since_start[0]:
        return None
    # A period that ends on the Saturday nearest a month's end may end just after it.
    if len(days) > 2 and (np.minimum(since_start, until_end) < MONTH_END_TOLERANCE).all() and np.ptp(np.diff(months)):
        shift = -MONTH_END_TOLERANCE if np.median(until_end) < MONTH_END_TOLERANCE else MONTH_END_TOLERANCE
        if not np.ptp(np.diff(days_to_ordinals(days + shift, "month"))):
            return _infer_from_months(days_to_ordinals(ordinals + shift, "month"))
    # The last date may be month-to-date.
    complete = slice(None, -1 if len(days) > 3 else None)
    are_month_ends = (until_end[complete] < MONTH_END_TOLERANCE).all()
    has_fixed_day = np.ptp(since_start[complete]) < DAY_OF_MONTH_TOLERANCE
    if not (are_month_ends or has_fixed_day) or not np.diff(months[complete]).all():
        return None
    if (are_month_ends and until_end[-1] >= MONTH_END_TOLERANCE) or not np.diff(months).all():
        return Frequency("month", days_to_ordinals(ordinals, "month"), days, ends_mid_period=True)
    return _infer_from_months(days_to_ordinals(ordinals, "month"))


def _infer_from_months(months: Ints) -> Frequency:
    """Infer the number of months in each row."""
    steps = np.diff(_sort_unique(months))
    step = int(np.gcd.reduce([*steps, 12]))
    if step == 1 or len(steps) < MIN_STEP_COUNTS[step]:
        return Frequency("month", months)
    if step in (3, 12):
        return Frequency("quarter" if step == 3 else "year", months // step)
    return Frequency("month", months // step * step, step=step)


def _build_timeline(periods: Ints, unit: Unit, style: Style, is_price: bool) -> Timeline:
    """Return the timeline of the ordinals `periods`, without a market's closed days or weekends that have no row."""
    present = _sort_unique(periods)
    timeline = Timeline(unit, int(present[0]), style)
    if np.ptp(present) >= MAX_PERIODS:
        problem = f"{timeline.format_span(0, int(np.ptp(present)))} is more than {MAX_PERIODS:,} {unit}s."
        raise ForecastError(problem, "Check for a mistyped date, or choose a longer period.", code="too_many_periods")
    if unit != "day" or style != "dated":
        return timeline
    absent, open_weekends = np.setdiff1d(np.arange(present[0], present[-1]), present), present[is_weekend(present)]
    if is_price and len(open_weekends) <= 2 * np.count_nonzero(is_weekend(absent)):
        holidays = absent[~is_weekend(absent)]
        return replace(timeline, closed=tuple(holidays.tolist()), opened=tuple(open_weekends.tolist()))
    return timeline if len(open_weekends) or len(present) < MIN_WORKING_DAY_COUNT else replace(timeline, closed=())
