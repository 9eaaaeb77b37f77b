"""Consecutive periods: their ordinals, codes and labels, and the days that they cover."""

import datetime
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np

from forecast.core.arrays import Bools, Ints
from forecast.core.choices import Unit
from forecast.core.errors import ForecastError
from forecast.core.text import get_month_names, get_weekday_names

UNITS: tuple[Unit, ...] = get_args(Unit)
# "named" periods have a month or quarter but no year; "numbered" ones are only 1, 2, 3.
Style = Literal["dated", "named", "numbered"]
PERIODS_PER_YEAR = {"month": 12, "quarter": 4, "year": 1}
# Approximate for months and longer units.
DAYS_PER_UNIT = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
MAX_PERIODS = 40_000
# Day 0, 1 January 1970, was a Thursday. Monday is weekday 0.
EPOCH_WEEKDAY = 3
SATURDAY = 5


def days_to_ordinals(days: Any, unit: Unit) -> Ints:
    """Return the ordinal of each day's period.

    Days count from 1970, weeks from the Monday before that, and months, quarters and years from year 0.
    """
    days = np.asarray(days, dtype=np.int64)
    if unit in ("day", "week"):
        return days if unit == "day" else (days + EPOCH_WEEKDAY) // 7  # type: ignore[no-any-return]
    months: Ints = days.astype("M8[D]").astype("M8[M]").astype(np.int64) + 1970 * 12
    return months // (12 // PERIODS_PER_YEAR[unit])


def get_first_days(ordinals: Any, unit: Unit) -> Ints:
    """Return the first day of each period, in days since 1970."""
    ordinals = np.asarray(ordinals, dtype=np.int64)
    if unit in ("day", "week"):
        return ordinals if unit == "day" else ordinals * 7 - EPOCH_WEEKDAY  # type: ignore[no-any-return]
    days: Ints = (
        (ordinals * (12 // PERIODS_PER_YEAR[unit]) - 1970 * 12).astype("M8[M]").astype("M8[D]").astype(np.int64)
    )
    return days


def get_today() -> int:
    """Return the local date, in days since 1970."""
    return (datetime.date.today() - datetime.date(1970, 1, 1)).days


def is_weekend(days: Ints) -> Bools:
    return (days + EPOCH_WEEKDAY) % 7 >= SATURDAY


def format_day(day: int) -> str:
    year, month, date = str(np.datetime64(day, "D")).rsplit("-", 2)
    return f"{int(date)} {get_month_names()[int(month)]} {year}"


@dataclass(frozen=True)
class Timeline:
    """Index 0 is the period whose ordinal is `start`. Indexes are unbounded in both directions."""

    unit: Unit
    start: int
    style: Style = "dated"
    # Set if only business days are periods: the weekdays that were closed, and the weekend days that were open.
    closed: tuple[int, ...] | None = None
    opened: tuple[int, ...] = ()
    # For weeks only: the weekday on which they start (Monday is 0), and the days from it to the date that names them.
    first_weekday: int = 0
    label_offset: int = 0

    @cached_property
    def _calendar(self) -> np.busdaycalendar:
        days = self.start + np.arange(-1000, 2 * MAX_PERIODS)
        weekends = np.setdiff1d(days[is_weekend(days)], self.opened)
        return np.busdaycalendar("1111111", np.array([*weekends, *(self.closed or ())]).astype("M8[D]"))

    @property
    def season_length(self) -> int:
        return {"day": 7 if self.closed is None else 5, "week": 52, **PERIODS_PER_YEAR}[self.unit]

    @property
    def per_year(self) -> int | None:
        return PERIODS_PER_YEAR.get(self.unit)

    def get_ordinals(self, indexes: Any) -> Ints:
        indexes = np.asarray(indexes, dtype=np.int64)
        if self.closed is None:
            return self.start + indexes  # type: ignore[no-any-return]
        days = np.busday_offset(np.datetime64(self.start, "D"), indexes, busdaycal=self._calendar)
        return days.astype(np.int64)  # type: ignore[no-any-return]

    def get_indexes(self, ordinals: Any) -> Ints:
        ordinals = np.asarray(ordinals, dtype=np.int64)
        if self.closed is None:
            return ordinals - self.start  # type: ignore[no-any-return]
        start = np.datetime64(self.start, "D")
        return np.asarray(np.busday_count(start, ordinals.astype("M8[D]"), busdaycal=self._calendar))

    def get_start_days(self, indexes: Any) -> Ints:
        """Return the first day of each period of a dated timeline, in days since 1970."""
        return get_first_days(self.get_ordinals(indexes), self.unit) + self.first_weekday

    def get_label_days(self, indexes: Any) -> Ints:
        """Return the day that names each period of a dated timeline, in days since 1970."""
        return self.get_start_days(indexes) + self.label_offset

    def find_indexes(self, days: Any) -> Ints:
        """Return the index of the period that contains each of `days`, which count from 1970."""
        return self.get_indexes(days_to_ordinals(np.asarray(days) - self.first_weekday, self.unit))

    def starting_at(self, index: int) -> Self:
        return replace(self, start=int(self.get_ordinals(index)))

    def format_code(self, index: int) -> str:
        """Return the machine-readable code: 2024-03, 2024-Q1, 2024, 2024-03-18, or 10."""
        ordinal = int(self.get_ordinals(index))
        if self.style != "dated":
            return str(ordinal + 1)
        if not self.per_year:
            return str(self.get_label_days(index).astype("M8[D]"))
        year, position = divmod(ordinal, self.per_year)
        return f"{year:04}" + {"month": f"-{position + 1:02}", "quarter": f"-Q{position + 1}", "year": ""}[self.unit]

    def format_label(self, index: int) -> str:
        """Return the display label: Mar 2024, Q1 2024, 18 Mar 2024, or Month 10."""
        ordinal = int(self.get_ordinals(index))
        if self.style == "numbered" or (self.style, self.unit) == ("named", "year"):
            return f"{self.unit.title()} {ordinal + 1}"
        if not self.per_year:
            return format_day(int(self.get_label_days(index)))
        year = ordinal // self.per_year
        if self.style == "named":
            return self.format_season_position(index) + (f" (year {year + 1})" if year else "")
        return str(year) if self.unit == "year" else f"{self.format_season_position(index)} {year}"

    def format_when(self, index: int) -> str:
        """Return the label with its preposition: "in Mar 2024", or "on 18 Mar 2024"."""
        preposition = (
            {"day": "on", "week": "in the week to" if self.label_offset else "in the week of"}.get(self.unit, "in")
            if self.style == "dated"
            else "in"
        )
        return f"{preposition} {self.format_label(index)}"

    def format_season_position(self, index: int) -> str:
        """Return the name of the period's position in its season: Mar, Q1 or Tue."""
        ordinal = int(self.get_ordinals(index))
        if self.style == "numbered" or self.unit in ("week", "year"):
            return self.format_label(index)
        if self.unit == "day":
            return get_weekday_names()[(ordinal + EPOCH_WEEKDAY) % 7]
        return get_month_names()[ordinal % 12 + 1] if self.unit == "month" else f"Q{ordinal % 4 + 1}"

    def format_span(self, first: int, last: int) -> str:
        return self.format_label(first) if first == last else f"{self.format_label(first)} to {self.format_label(last)}"

    def parse_index(self, code: str) -> int:
        """Invert `format_code`. On a dated timeline a small number is x, which is 1 at the first period."""
        code = code.strip().upper()
        if self.style != "dated" and re.fullmatch(r"-?\d{1,9}", code):
            return int(code) - 1 - self.start
        if re.fullmatch(r"\d{1,3}", code):
            return int(code) - 1
        patterns = {"month": r"(\d{4})-(0?[1-9]|1[0-2])", "quarter": r"(\d{4})-?Q([1-4])", "year": r"(\d{4})()"}
        if self.style == "dated" and (match := re.fullmatch(patterns.get(self.unit, r"\d{4}-\d\d-\d\d"), code)):
            if self.per_year:
                return int(match[1]) * self.per_year + int(match[2] or 1) - 1 - self.start
            try:
                return int(self.find_indexes(np.datetime64(code, "D").astype(int)))
            except ValueError:
                pass
        raise ForecastError(
            f"'{code}' is not a {self.unit} of this data.",
            hint=f"Write it like {self.format_code(0)}.",
            code="invalid_period",
        )
