"""Repairs dates that a spreadsheet program converted wrongly when it opened a text file."""

import datetime
import re

import numpy as np

from forecast.core.messages import Message
from forecast.ingest.parsing import dates
from forecast.ingest.parsing.dates import Period

# Each repair needs this many distinct dates of each kind as evidence.
MIN_EVIDENCE = 3
# A converted cell is loaded as an ISO date or a serial number.
_CONVERTED = re.compile(r"\d{4}-\d\d-\d\d|\d{5}(\.\d+)?")


def repair_converted_dates(
    cells: list[str], periods: list[Period | None], date_order: str
) -> tuple[list[Period | None], tuple[Message, ...]]:
    """Return `periods`, one for each of the distinct `cells`, with a note if they were repaired."""
    days = {
        code: datetime.date.fromordinal(period.ordinal + dates.EPOCH)
        for code, period in enumerate(periods)
        if period and period.unit == "day"
    }
    if _are_months(list(days.values())):
        repaired = {code: dates.make_month(f"{day.day:02}", day.month) for code, day in days.items()}
        note = Message("source.months_as_dates")
    elif date_order in ("dmy", "mdy") and (swapped := _find_swapped_dates(cells, days)):
        repaired = {code: dates.make_day(str(day.year), day.day, str(day.month)) for code, day in swapped.items()}
        note = Message("source.swapped_dates")
    else:
        return periods, ()
    return [repaired.get(code, period) for code, period in enumerate(periods)], (note,)


def _are_months(days: list[datetime.date]) -> bool:
    """Return whether `days` are consecutive months whose years became days: Dec-24, Jan-25 as 24 Dec, 25 Jan."""
    if len(days) <= MIN_EVIDENCE or len({day.year for day in days}) > 1 or len({day.day for day in days}) < 2:
        return False
    steps = np.diff([day.day * 12 + day.month for day in days])
    return bool((steps == 1).all() or (steps == -1).all())


def _find_swapped_dates(cells: list[str], days: dict[int, datetime.date]) -> dict[int, datetime.date]:
    """A program with the other date order converts days up to the 12th, as months, and leaves later days as text."""
    converted = {code: day for code, day in days.items() if _CONVERTED.fullmatch(cells[code].strip())}
    if min(len(converted), len(days) - len(converted)) < MIN_EVIDENCE:
        return {}
    if any((day.day <= 12) != (code in converted) for code, day in days.items()):
        return {}
    # The swap must bring the converted dates into the months that the text dates cover.
    text_months = {(day.year, day.month) for code, day in days.items() if code not in converted}
    as_loaded = [day for day in converted.values() if (day.year, day.month) in text_months]
    as_swapped = [day for day in converted.values() if (day.year, day.day) in text_months]
    if len(as_swapped) != len(as_loaded):
        return converted if len(as_swapped) > len(as_loaded) else {}
    # Over whole years both fit, so the dates stay as they are only if they are sorted.
    ordered = list(days.values())
    return {} if sorted(ordered) in (ordered, ordered[::-1]) else converted
