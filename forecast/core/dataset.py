"""The result of reading a file: series over consecutive periods, and how they were read."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from forecast.core.arrays import Bools, Floats
from forecast.core.choices import Kind, Unit
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.core.text import resolve_name
from forecast.core.timeline import Timeline


@dataclass(frozen=True)
class Quotes:
    """A price on each date of the file. `ordinals`, in `unit`, and `closes` have shape (dates,).

    If `is_adjusted`, `closes` come from the file's adjusted close, which includes dividends and splits.
    """

    unit: Unit
    ordinals: Floats
    closes: Floats
    is_adjusted: bool


@dataclass(frozen=True)
class Series:
    name: str
    kind: Kind = "flow"
    currency: str = ""
    is_cost: bool = False
    # The heading above it in a statement.
    section: str = ""
    # For a subtotal: the name of each component, with 1 if it is added and -1 if it is subtracted.
    parts: tuple[tuple[str, int], ...] = ()
    # A difference, such as profit, which can be forecast below zero even if it has never been there.
    is_net: bool = False
    # Set for a price whose rows are finer than its periods, or that has an adjusted close.
    quotes: Quotes | None = field(default=None, compare=False, repr=False)

    @property
    def is_unnamed(self) -> bool:
        """Whether the file gave no heading, so that `name` is only a position."""
        return re.fullmatch(r"Column [A-Z]{1,3}|Row \d+", self.name) is not None


@dataclass(frozen=True)
class Coverage:
    """How much of the first and last periods the file covers. A partial period is excluded from fits."""

    first_unfinished: bool = False
    # The fraction of the last period that is covered.
    last_share: float = 1.0
    # The last date in the file, in days since 1970.
    last_day: int | None = None


@dataclass(frozen=True)
class Split:
    """For each series name, an array (categories, periods) grouped by the column in `Reading.by`."""

    column: str
    categories: tuple[str, ...]
    values: dict[str, Floats]


@dataclass(frozen=True)
class Detail:
    """One series at the file's own resolution: consecutive steps, each `step` periods of `unit` long.

    Attributes:
        unit: "day" for a daily or weekly file.
        start: The ordinal at which the first step starts.
        step: 7 for a weekly file.
        length: The number of steps up to the last actual.
        totals: Shape (length,). The amounts of a daily or weekly flow, with NaN for a missing value; otherwise None.
        drivers: Each driver's mean by step, from the first. Values past `length` are planned ones.
    """

    unit: Unit
    start: int
    step: int
    length: int
    totals: Floats | None
    drivers: dict[str, Floats]


@dataclass(frozen=True)
class Source:
    """What the reader found and inferred. `guesses` and `choices` are keyed by the fields of `Reading`."""

    location: str = ""
    # The rows that pass the filters.
    row_count: int = 0
    is_aggregated: bool = False
    guesses: dict[str, str] = field(default_factory=dict)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    preview: dict[str, list[str]] = field(default_factory=dict)
    # By series name, a note that quotes no cell, where a notable share of the amounts was left out.
    exclusions: dict[str, Message] = field(default_factory=dict)
    # The options that the file was read with.
    reading: Reading | None = None
    # By series name, a display name that differs from it.
    labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    """`values` has shape (series, periods), with the main series first. A missing value is NaN, never 0."""

    timeline: Timeline
    series: tuple[Series, ...]
    values: Floats
    coverage: Coverage = Coverage()
    # Budgets and forecasts found in the file. They start with the timeline, may extend past it, and enter no fit.
    plans: dict[str, Floats] = field(default_factory=dict)
    split: Split | None = None
    notes: tuple[Message, ...] = ()
    source: Source = field(default_factory=Source)
    # By series name, for each series that has daily or weekly totals or drivers.
    details: dict[str, Detail] = field(default_factory=dict)
    # Set once a dataset is reduced to one series, whose statement can then no longer be forecast. By scenario, shape
    # (6, periods): what the statement added to that series' own point forecast, four bounds and baseline.
    forecast_offsets: dict[str, Floats] | None = None

    @cached_property
    def series_indexes(self) -> dict[str, int]:
        return {series.name: index for index, series in enumerate(self.series)}

    @cached_property
    def forecast_cache(self) -> dict[Hashable, Any]:
        """Model results by their inputs, which are released with the dataset. See `TrainingData.get_cached`."""
        return {}

    @property
    def partial_periods(self) -> Bools:
        """Shape (periods,): True for a first or last period that the file covers only in part."""
        mask = np.zeros(self.values.shape[1], dtype=bool)
        mask[0] = self.coverage.first_unfinished
        mask[-1] |= self.coverage.last_share < 1
        return mask

    def get_complete_values(self) -> Floats:
        """Return shape (periods,): the first series, with NaN for a partial period."""
        return np.where(self.partial_periods, np.nan, self.values[0])

    def get_label(self, name: str) -> str:
        """Return a series' display name. Of several files' "Close", the first also gets its file's name."""
        return self.source.labels.get(name, name)

    def get_series_index(self, name: str | None) -> int:
        """Return the index of the series called `name`, or of the main series for None."""
        return 0 if name is None else self.series_indexes[resolve_name(name, self.series_indexes, "series")]
