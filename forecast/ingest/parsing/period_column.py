"""Parses a column of cells into periods. Date order and unit are decided once, for the whole column."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forecast.core.arrays import Bools, Ints
from forecast.core.choices import ORDER_NAMES, Unit
from forecast.core.errors import ForecastError
from forecast.core.messages import Message
from forecast.core.timeline import DAYS_PER_UNIT, PERIODS_PER_YEAR, Style, days_to_ordinals
from forecast.ingest.loaders.sheets import TextArray
from forecast.ingest.parsing import dates, keywords
from forecast.ingest.parsing.converted_dates import repair_converted_dates
from forecast.ingest.parsing.date_order import infer_date_order
from forecast.ingest.parsing.dates import Period, PeriodsByOrder
from forecast.ingest.parsing.periods import find_unit, get_parser, parse_sample
from forecast.ingest.parsing.timestamps import encode_dates

# A unit is the column's unit if the commonest one has fewer than this many times as many labels.
MAX_UNIT_RATIO = 3
# Ordinals before this year belong to labels that have no year.
MIN_REAL_YEAR = 1000
ISO_DATE_LENGTH = 10
UNIT_SAMPLE_SIZE = 50


@dataclass(frozen=True)
class PeriodColumn:
    """The period of each row. Every array has shape (rows,)."""

    unit: Unit
    style: Style
    # Valid only where `is_dated`.
    ordinals: Ints
    is_dated: Bools
    # Rows for a period longer than `unit`, such as a year among its months. They are not `is_dated`.
    is_coarser: Bools
    # Rows whose label marks a budget or forecast, such as 2025E.
    is_planned: Bools
    # Rows whose date is so far from the others that its year must be mistyped. They are not `is_dated`.
    is_outlier: Bools
    date_order: str = ""
    # The units that each label covers: 6 for half-years.
    span: int = 1
    # The spans of days that stand for a month, such as Apr 1-5.
    partial_months: tuple[Period, ...] = ()
    notes: tuple[Message, ...] = ()

    def take_rows(self, rows: Ints | slice) -> Self:
        return replace(
            self,
            ordinals=self.ordinals[rows],
            is_dated=self.is_dated[rows],
            is_coarser=self.is_coarser[rows],
            is_planned=self.is_planned[rows],
            is_outlier=self.is_outlier[rows],
        )


def make_numbered_periods(row_count: int) -> PeriodColumn:
    """Return consecutive periods, for a table that has no time column."""
    no_rows = np.zeros(row_count, dtype=bool)
    return PeriodColumn("month", "numbered", np.arange(row_count), ~no_rows, no_rows, no_rows, no_rows)


def parse_period_column(
    text: TextArray,
    format_name: str,
    language: str,
    counter_unit: Unit | None,
    date_order: str | None,
    format_address: Callable[[int], str],
) -> PeriodColumn:
    """Parse each distinct cell of `text` once.

    Args:
        text: The cells under the header.
        format_name: A key of `periods.FORMATS`.
        language: The language of the month names.
        counter_unit: The unit of numbered periods, if it is known.
        date_order: The user's choice, or None to infer it.
        format_address: Returns the address of a row's cell, for error messages.
    """
    cells, codes = encode_dates(text)
    parsed = _parse_cells(cells, format_name, language)
    date_order = infer_date_order(cells, parsed, date_order)
    periods = [options.get("") or options.get(date_order) for options in parsed]
    for code, options in enumerate(parsed):
        if not periods[code] and {"dmy", "mdy"} & set(options):
            address, order_name = format_address(int(np.argmax(codes == code))), ORDER_NAMES.get(date_order)
            raise ForecastError(
                f"{address}: '{cells[code]}' is not written {order_name or 'the same way'} like the other dates.",
                hint="Write every date the same way, or choose another date order.",
                code="mixed_date_orders",
            )

    periods, notes = repair_converted_dates(cells, periods, date_order)
    day_spans = [period for period in periods if period and period.unit == "day" and period.span > 1]
    unit, span, periods = _unify_units(periods)
    is_dated = np.array([period is not None and (period.unit, period.span) == (unit, span) for period in periods], bool)
    column = PeriodColumn(
        unit,
        "dated",
        ordinals=np.array([period.ordinal if period else 0 for period in periods], dtype=np.int64),
        is_dated=is_dated,
        is_coarser=np.array([period is not None for period in periods], dtype=bool) & ~is_dated,
        is_planned=np.array([_is_plan_label(cell) for cell in cells], dtype=bool),
        is_outlier=np.zeros(len(cells), dtype=bool),
        date_order=date_order if any("" not in options for options in parsed if options) else "",
        partial_months=tuple(day_spans) if unit == "month" else (),
        span=span,
        notes=notes,
    ).take_rows(codes.astype(np.intp))
    if format_name == "counter":
        return replace(column, style="numbered", unit=counter_unit or find_unit(cells[0]) or "month")
    if unit not in ("month", "quarter"):
        return column
    _reject_days_without_year(cells, column, format_address)
    has_years = column.ordinals[column.is_dated].max(initial=0) >= MIN_REAL_YEAR * PERIODS_PER_YEAR[unit]
    return column if has_years else replace(column, style="named")


def _parse_cells(cells: list[str], format_name: str, language: str) -> list[PeriodsByOrder]:
    """Typed dates can share a column with those that a spreadsheet made numbers of, and months with bare years."""
    fallback = "text" if format_name in ("serial", "decimal") else format_name
    if format_name == "text":
        sample = parse_sample(cells[:UNIT_SAMPLE_SIZE], "text", language)
        fallback = "serial" if any(period and period.unit == "day" for period in sample) else "year"
    parser, fallback_parser = get_parser(format_name, language), get_parser(fallback, language)
    return [parser(cell) or fallback_parser(cell) for cell in cells]


def _is_plan_label(label: str) -> bool:
    has_plan_suffix = label[-1:] not in "0123456789" and re.search(r"\d ?\(?[EFB]\)?$", label) is not None
    return has_plan_suffix or (len(label) > ISO_DATE_LENGTH and label in keywords.PLAN)


def _unify_units(periods: list[Period | None]) -> tuple[Unit, int, list[Period | None]]:
    """Return the shortest common unit and span, and `periods` with each span of days replaced by its first day.

    Dates among months become months, because spreadsheets convert some typed months to dates.
    """
    periods = [
        period._replace(span=1) if period and period.span > 1 and period.unit == "day" else period for period in periods
    ]
    if any(period and period.unit == "week" for period in periods):
        periods = [_convert_to_week(period) if period and period.span == 6 else period for period in periods]
    counts = Counter((period.unit, period.span) for period in periods if period)
    common = [key for key, count in counts.items() if count * MAX_UNIT_RATIO > max(counts.values())]
    unit, span = min(common, key=lambda key: DAYS_PER_UNIT[key[0]] * key[1]) if common else ("month", 1)
    days = [period.ordinal for period in periods if period and period.unit == "day"]
    if counts["month", 1] and len(set(days_to_ordinals(days, "month"))) == len(days):
        unit, span = "month", 1
    if (unit, span) == ("month", 1):
        periods = [
            Period(unit, int(days_to_ordinals(period.ordinal, unit))) if period and period.unit == "day" else period
            for period in periods
        ]
    return unit, span, periods


def _convert_to_week(half_year: Period) -> Period | None:
    """Among weeks, S1 and S2 are weeks too."""
    year, month = divmod(half_year.ordinal, 12)
    return dates.make_week(str(year), str(month // 6 + 1))


def _reject_days_without_year(cells: list[str], column: PeriodColumn, format_address: Callable[[int], str]) -> None:
    """Raise ForecastError for Jan 11, Jan 12, Jan 13, which parse as the Januaries of 2011 to 2013."""
    if column.unit != "month" or any(re.search(r"\d{4}", cell) for cell in cells):
        return
    ordinals = column.ordinals[column.is_dated]
    steps = np.diff(ordinals)
    steps = steps[steps != 0]
    if len(steps) > 2 and np.median(steps % 12) == 0 and len(set(ordinals)) < np.ptp(ordinals) / 2:
        problem = f"The dates from {format_address(int(np.argmax(column.is_dated)))} on have no year."
        raise ForecastError(problem, hint="Write them like 2024-01-05.", code="missing_year")
