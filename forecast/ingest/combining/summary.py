"""What became of each file, and the days that none of them covers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from forecast.core.timeline import get_first_days
from forecast.ingest.combining.tables import FileTable

# Days between two files are missing if they outnumber this, and this many times the longest gap within a file.
MIN_GAP_DAYS, MIN_GAP_FACTOR = 7, 2
Role = Literal["main", "added", "joined", "budget"]


@dataclass(frozen=True)
class FileSummary:
    """What became of one file.

    Attributes:
        role: "main" for the main history, "added" if its rows were added to that, or "joined" or "budget".
        span: Its first and last period, as labels.
        first_day, last_day: The days since 1970 from its first row to the end of its last period with an amount.
        stop_day: The day after its last period, whether or not that has an amount.
        guesses, choices: As in `Source`.
        follows_gap: Whether days that no file covers come before it.
    """

    role: Role
    span: tuple[str, str]
    first_day: int
    last_day: int
    stop_day: int
    guesses: dict[str, str]
    choices: dict[str, tuple[str, ...]]
    follows_gap: bool


def find_gaps(tables: dict[int, FileTable]) -> dict[int, tuple[int, int]]:
    """Return the days between daily files that none covers, by the index of the file that follows them."""
    days = {index: table.frequency.days for index, table in tables.items() if table.records.unit == "day"}
    spans = sorted((int(item[0]), int(item[-1]), index) for index, item in days.items() if item is not None)
    if len(spans) < 2 or all(table.frequency.unit != "day" for table in tables.values()):
        return {}
    usual_gap = max(int(np.diff(item).max(initial=0)) for item in days.values() if item is not None)
    gaps, covered = {}, spans[0][1]
    for first, last, index in spans[1:]:
        if usual_gap and first - covered > max(MIN_GAP_DAYS, MIN_GAP_FACTOR * usual_gap):
            gaps[index] = (covered + 1, first)
        covered = max(covered, last)
    return gaps


def summarize_file(table: FileTable, role: Role, follows_gap: bool) -> FileSummary:
    unit, ordinals, source = table.frequency.unit, table.frequency.ordinals, table.records.source
    span = (table.format_period(int(ordinals.min()), unit), table.format_period(int(ordinals.max()), unit))
    first_day = int(get_first_days(table.records.ordinals.min(), table.records.unit))
    stop_day = int(get_first_days(ordinals.max() + table.frequency.step, unit))
    return FileSummary(role, span, first_day, table.last_day, stop_day, source.guesses, source.choices, follows_gap)
