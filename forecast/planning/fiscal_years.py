"""Fiscal years, with their quarters and months, on a timeline of any period."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.timeline import Timeline, days_to_ordinals, get_first_days

MONTHS_PER_YEAR = 12
MIDDLE_OF_WEEK = 3


@dataclass(frozen=True)
class FiscalYears:
    """Maps period indexes to fiscal years, each numbered after the calendar year in which it ends."""

    timeline: Timeline
    start_month: int

    @property
    def length(self) -> int:
        """Periods in a year; 0 for days and weeks."""
        return self.timeline.per_year or 0

    @property
    def is_defined(self) -> bool:
        """Whether the periods belong to years. Days and weeks do only if they are dated."""
        return bool(self.length) or self.timeline.style == "dated"

    @property
    def _monthly(self) -> "FiscalYears":
        """The same years, on a timeline whose indexes are month ordinals."""
        return FiscalYears(Timeline("month", 0), self.start_month)

    def get_month_edges(self, year: int) -> Ints:
        """Return shape (13,): the first day or week of each month of `year`, then that of the next year.

        A week belongs to the month of its middle day.
        """
        first_days = get_first_days(self._monthly.get_range(year)[0] + np.arange(MONTHS_PER_YEAR + 1), "month")
        if self.timeline.unit == "week":
            return np.asarray((first_days + MIDDLE_OF_WEEK - self.timeline.get_start_days(0)) // 7)
        return self.timeline.get_indexes(first_days)

    @property
    def _offset(self) -> int:
        """Periods by which a fiscal year starts before its calendar year."""
        return -((self.start_month - 1) * self.length // 12) % self.length

    def get_year(self, index: int) -> int:
        if not self.length:
            day = self.timeline.get_start_days(index) + (MIDDLE_OF_WEEK if self.timeline.unit == "week" else 0)
            return self._monthly.get_year(int(days_to_ordinals(day, "month")))
        return (self.timeline.start + index + self._offset) // self.length

    def get_range(self, year: int) -> tuple[int, int]:
        """Return the first period index of `year`, and that of the next year."""
        if not self.length:
            edges = self.get_month_edges(year)
            return int(edges[0]), int(edges[-1])
        first = year * self.length - self._offset - self.timeline.start
        return first, first + self.length

    def get_number(self, year: int) -> int:
        """Return `year` as `Budget.year` names it. Undated years count from 1."""
        return year if self.timeline.style == "dated" else year + 1

    def format_label(self, year: int) -> str:
        if self.timeline.style != "dated":
            return f"Year {self.get_number(year)}"
        return f"FY{year}" if (self if self.length else self._monthly)._offset else str(year)

    def get_quarter_edges(self, year: int) -> list[int]:
        """Return the first period index of each quarter of `year`, then that of the next year; none for yearly data."""
        if not self.length:
            return [int(edge) for edge in self.get_month_edges(year)[::3]]
        first, stop = self.get_range(year)
        return list(range(first, stop + 1, self.length // 4)) if self.length >= 4 else []
