"""Period codes of any unit on one timeline, so that a plan written in months also applies to days or quarters."""

import re
from typing import Any, NamedTuple

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.choices import Unit
from forecast.core.timeline import Timeline, days_to_ordinals

CODE_PATTERNS: dict[Unit, str] = {
    "day": r"\d{4}-\d\d-\d\d",
    "month": r"\d{4}-\d\d?",
    "quarter": r"\d{4}-?[Qq]\d",
    "year": r"\d{4}",
}


class Period(NamedTuple):
    """The period at `position` on a timeline of its own unit."""

    timeline: Timeline
    position: int

    @property
    def code(self) -> str:
        return self.timeline.format_code(self.position)

    @property
    def label(self) -> str:
        return self.timeline.format_label(self.position)

    def get_span(self, target: Timeline) -> tuple[float, float]:
        """Return the fractional indexes on `target` at which this period starts and the next one starts."""
        first, stop = convert_indexes([self.position, self.position + 1], self.timeline, target).tolist()
        return first, stop


def detect_unit(code: str) -> Unit | None:
    """Return the unit that `code` is written in: "day" for any date, and None for a count or other text."""
    return next((unit for unit, pattern in CODE_PATTERNS.items() if re.fullmatch(pattern, code.strip())), None)


def get_unit_timeline(timeline: Timeline, unit: Unit | None) -> Timeline:
    """Return a timeline of `unit` that starts with `timeline`; `timeline` itself if it has that unit or no dates."""
    if not unit or unit == timeline.unit or timeline.style != "dated":
        return timeline
    return Timeline(unit, int(days_to_ordinals(timeline.get_start_days(0), unit)))


def parse_period(code: str, timeline: Timeline, unit: Unit | None = None) -> Period:
    """Parse a `code` of any unit. A date stands for its week if `unit`, by default that of `timeline`, is the week.

    >>> parse_period("2025-Q2", Timeline("month", 2025 * 12)).get_span(Timeline("month", 2025 * 12))
    (3.0, 6.0)
    """
    code_unit = detect_unit(code)
    is_week = code_unit == "day" and (unit or timeline.unit) == "week"
    source = get_unit_timeline(timeline, "week" if is_week else code_unit)
    return Period(source, source.parse_index(code))


def convert_indexes(indexes: Any, source: Timeline, target: Timeline) -> Floats:
    """Return the fractional index on `target` at which each period of `source` in `indexes` starts."""
    if source == target:
        return np.asarray(indexes, dtype=float)
    days = source.get_start_days(indexes)
    containing = target.find_indexes(days)
    starts, stops = target.get_start_days(containing), target.get_start_days(containing + 1)
    # A closed day precedes the business day that `find_indexes` gives it.
    return np.asarray(containing + ((days - starts) / (stops - starts)).clip(0))
