"""Totals for quarters, fiscal years and the next periods: actuals so far plus forecast, with an interval."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from forecast.core.arrays import Floats, take_periods
from forecast.core.dataset import Dataset
from forecast.core.growth import compute_growth
from forecast.models.base import compute_total_bounds
from forecast.planning.fiscal_years import FiscalYears
from forecast.planning.projection import Projection

# The number of fiscal years that are also totalled by quarter.
QUARTERLY_YEARS = 3


@dataclass(frozen=True)
class Total:
    """The sum over the period indexes `first` to `stop`, exclusive.

    `actual` includes what is booked in an unfinished period.
    `missing` counts its past periods with no complete actual. `last_year` is NaN if a period is missing from it.
    """

    label: str
    first: int
    stop: int
    actual: float
    value: float
    bounds: Floats
    last_year: float
    missing: int

    @property
    def growth(self) -> float:
        """In percent of `last_year`; NaN where `compute_growth` gives none."""
        return math.nan if self.missing else float(compute_growth(self.value, self.last_year))


def compute_total(
    subject: Dataset, projection: Projection, label: str, first: int, stop: int, earlier: tuple[int, int] | None = None
) -> Total:
    """Total the first series of `subject` over the period indexes `first` to `stop`, exclusive.

    `earlier` is the range to compare with: by default a year earlier or, for days and weeks, the preceding span.
    """
    outlook = projection.outlook
    periods = outlook.first + np.arange(len(outlook.point))
    included = (periods >= first) & (periods < stop)
    actual = float(np.nansum(take_periods(subject.values[0, : outlook.first], first, stop)))
    bounds = compute_total_bounds(outlook.point[None], outlook.bounds[:, None], projection.correlation[None], included)
    # No total is below the sum of its periods' lower bounds, which preserves a floor at zero.
    bounds[::2, 0] = np.maximum(bounds[::2, 0], outlook.bounds[::2, included].sum(axis=1))

    complete = subject.get_complete_values()[: outlook.first]
    lag = subject.timeline.per_year or stop - first
    previous = take_periods(np.concatenate([complete, outlook.point]), *(earlier or (first - lag, stop - lag)))
    missing = np.count_nonzero(np.isnan(take_periods(complete, first, min(stop, outlook.first))))
    value = actual + float(outlook.point[included].sum())
    # The booked part of an unfinished period is inside its forecast, so it is in `value` already.
    booked = float(np.nansum(take_periods(subject.values[0], first, stop)))
    return Total(label, first, stop, booked, value, actual + bounds[:, 0], float(previous.sum()), int(missing))


def compute_year_totals(subject: Dataset, projection: Projection, years: FiscalYears, horizon: int) -> list[Total]:
    """Total each fiscal year that overlaps the `horizon`."""
    first = projection.outlook.first
    return [
        compute_total(subject, projection, years.format_label(year), *years.get_range(year), years.get_range(year - 1))
        for year in range(years.get_year(first), years.get_year(first + horizon - 1) + 1)
    ]


def compute_quarter_totals(
    subject: Dataset, projection: Projection, years: FiscalYears, totals: list[Total]
) -> list[Total]:
    """Total each quarter of the years in `totals` that ends after the history starts."""
    quarters = []
    for total in totals[:QUARTERLY_YEARS]:
        year = years.get_year(total.first)
        spans = zip(pairwise(years.get_quarter_edges(year)), pairwise(years.get_quarter_edges(year - 1)), strict=True)
        quarters += [
            compute_total(subject, projection, f"Q{number} {total.label}", first, stop, earlier)
            for number, ((first, stop), earlier) in enumerate(spans, 1)
            if stop > 0
        ]
    return quarters
