"""The records of one or more appended files, with what combining needs to know about them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np

from forecast.core.arrays import Floats, Ints
from forecast.core.choices import Unit
from forecast.core.timeline import PERIODS_PER_YEAR, Timeline, days_to_ordinals, get_first_days
from forecast.ingest.detection.frequency import MONTH_END_TOLERANCE, Frequency, infer_frequency
from forecast.ingest.detection.headings import interpret_heading
from forecast.ingest.detection.measures import score_measure
from forecast.ingest.transforms.records import Measure, Records

# Fewer distinct dates are no evidence of a table's frequency.
MIN_FREQUENCY_DATES = 3


@dataclass(frozen=True)
class FileTable:
    """`name` is that of the first file."""

    name: str
    records: Records

    @cached_property
    def main(self) -> Measure:
        return max(self.records.measures, key=score_measure)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """By lower-case name."""
        return {measure.name.casefold(): measure for measure in self.records.measures}

    @cached_property
    def frequency(self) -> Frequency:
        return infer_frequency(self.records)

    @property
    def spacing(self) -> tuple[Unit, int] | None:
        """The unit of the rows and the number of units in each, or None if too few dates show it."""
        days = self.frequency.days
        if (
            self.records.unit == "day"
            and len(np.unique(self.records.ordinals) if days is None else days) < MIN_FREQUENCY_DATES
        ):
            return None
        return self.frequency.unit, self.frequency.step

    @property
    def is_level(self) -> bool:
        """Whether the main measure is a price or balance, which is never summed."""
        is_flow = interpret_heading(self.main.name).kind in (None, "flow")
        return not is_flow and not self.frequency.has_shared_periods

    @property
    def last_day(self) -> int:
        """The last day of the last period that has an amount, in days since 1970."""
        ordinals = self.records.ordinals
        last = ordinals.max(where=np.nan_to_num(self.main.values) != 0, initial=ordinals.min())
        return int(get_first_days(last + 1, self.records.unit)) - 1

    @property
    def titles(self) -> tuple[str, str, str]:
        """The sheet's name, the title above the table, and the file's name without its suffix."""
        return self.records.source.guesses.get("sheet", ""), self.records.title, PurePath(self.name).stem

    @property
    def has_only_plans(self) -> bool:
        return all(interpret_heading(measure.name).is_plan for measure in self.records.measures)

    def get_periods(self, unit: Unit) -> Ints:
        """Return each row's ordinal in `unit`, which is the records' own or a month or longer. Shape (rows,)."""
        records = self.records
        if unit == records.unit:
            return records.ordinals
        if unit == self.frequency.unit:
            return self.frequency.ordinals
        if self.frequency.unit == "day":
            return days_to_ordinals(self.frequency.ordinals, unit)
        return self.frequency.ordinals * PERIODS_PER_YEAR[unit] // PERIODS_PER_YEAR[self.frequency.unit]

    def convert_unit(self, unit: Unit) -> "FileTable":
        return replace(self, records=replace(self.records, unit=unit, ordinals=self.get_periods(unit)))

    def rename_columns(self, new_names: Mapping[str, str]) -> "FileTable":
        """`new_names` is keyed by lower-case name. A column keeps its name if another already has the new one."""
        records = self.records
        names = [*(measure.name for measure in records.measures), *records.labels]
        used_names = set(names)
        renames = {name: new_names.get(name.casefold(), name) for name in names}
        renames = {name: name if new_name in used_names else new_name for name, new_name in renames.items()}
        if all(name == new_name for name, new_name in renames.items()):
            return self
        return replace(self, records=records.rename_columns(renames))

    def format_period(self, ordinal: int, unit: Unit) -> str:
        return Timeline(unit, ordinal, self.records.style).format_label(0)


def find_common_unit(earlier: FileTable, later: FileTable) -> Unit | None:
    """Return the unit in which the rows of both tables are compared, or None if their frequencies differ."""
    tables = (earlier, later)
    spacings = {table.spacing for table in tables if table.spacing}
    if len(spacings) > 1:
        # Two labels such as 2024-01 and 2024-04 do not show that a table is quarterly.
        is_short = min(len(np.unique(table.records.ordinals)) for table in tables) < MIN_FREQUENCY_DATES
        return earlier.records.unit if is_short and earlier.records.unit == later.records.unit != "day" else None
    unit = spacings.pop()[0] if spacings else "day"
    if unit == "day":
        return earlier.records.unit if earlier.records.unit == later.records.unit else None
    for table in (table for table in tables if table.spacing is None):
        days = table.records.ordinals
        if len(np.unique(table.get_periods(unit))) < len(np.unique(days)):
            return None
        # Beside months that are labels, a date inside a month is an order's and does not stand for the month.
        months = days_to_ordinals(days, "month")
        is_edge = (days == get_first_days(months, "month")) | (
            get_first_days(months + 1, "month") - days <= MONTH_END_TOLERANCE
        )
        if earlier.records.unit != later.records.unit and not is_edge.all():
            return None
    return unit


def sum_by_period(periods: Ints, values: Floats) -> dict[int, float]:
    """Return the sum of `values` for each of `periods` that has one. Both have shape (rows,)."""
    is_known = ~np.isnan(values)
    if not is_known.any():
        return {}
    first = int(periods.min())
    offsets = periods[is_known] - first
    sums, present = np.bincount(offsets, values[is_known]), np.flatnonzero(np.bincount(offsets))
    return dict(zip((present + first).tolist(), sums[present].tolist(), strict=True))
