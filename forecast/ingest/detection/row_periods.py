"""Assigns a period to each row, from the time column, merged cells, and separate year and day columns."""

from dataclasses import replace
from functools import partial

import numpy as np

from forecast.core.arrays import Ints, find_last_known
from forecast.core.errors import ForecastError
from forecast.core.timeline import PERIODS_PER_YEAR, get_first_days
from forecast.ingest.detection.outlier_dates import find_outlier_dates, find_shifted_row
from forecast.ingest.detection.time_column import TimeColumn, YearLabel, find_year
from forecast.ingest.loaders.sheets import Sheet, TextArray, dictionary_encode
from forecast.ingest.parsing import numbers
from forecast.ingest.parsing.period_column import PeriodColumn, parse_period_column
from forecast.ingest.parsing.periods import find_unit

# Labels are merged cells if at most the first fraction of rows has one, and forward filling dates over the second.
MAX_MERGED_LABEL_SHARE, MIN_FILLED_SHARE = 0.7, 0.6


def read_row_periods(body: Sheet, column: TimeColumn, date_order: str | None) -> PeriodColumn:
    text, format_address = body.columns[column.index], partial(body.format_address, column=column.index)
    unit = column.unit or find_unit(column.heading)
    periods = parse_period_column(text, column.format_name, column.language, unit, date_order, format_address)
    if _has_merged_labels(text, periods):
        periods = periods.take_rows(_get_forward_fill_rows(text))
    if column.year_index is not None:
        periods = _attach_years(body, column, periods)
    if periods.style != "dated":
        return periods
    ordinals = periods.ordinals if periods.is_dated.all() else periods.ordinals[periods.is_dated]
    outliers = find_outlier_dates(ordinals, periods.unit)
    if outliers.ambiguous_row is not None:
        row = int(np.flatnonzero(periods.is_dated)[outliers.ambiguous_row])
        problem = f"{format_address(row)}: '{text[row].as_py()}' is out of order, and months from the other dates."
        hint = "Correct its year or, if the year is right, sort the rows by date."
        raise ForecastError(problem, hint, code="date_out_of_order")
    is_outlier = np.zeros(len(periods.is_dated), dtype=bool)
    if outliers.rows.any():
        is_outlier[periods.is_dated], ordinals = outliers.rows, ordinals[~outliers.rows]
    is_dated = periods.is_dated & ~is_outlier
    if (index := find_shifted_row(ordinals, periods.unit)) is not None:
        row = int(np.flatnonzero(is_dated)[index])
        problem = f"{format_address(row)}: '{text[row].as_py()}' would continue the other dates in a different year."
        hint = "Correct the years. If they are right, sort the rows by date and add an empty period in any gap."
        raise ForecastError(problem, hint, code="shifted_year")
    return replace(periods, is_dated=is_dated, is_outlier=is_outlier)


def _get_forward_fill_rows(text: TextArray) -> Ints:
    """Return, for each row, the nearest row at or above it whose cell is not empty."""
    cells, codes = dictionary_encode(text)
    return find_last_known(np.array([1.0 if cell.strip() else np.nan for cell in cells])[codes]).clip(0)


def _has_merged_labels(text: TextArray, periods: PeriodColumn) -> bool:
    """Return whether each period is written once for the rows under it."""
    if np.count_nonzero(periods.is_dated) > MAX_MERGED_LABEL_SHARE * len(text):
        return False
    rows = np.flatnonzero(periods.is_dated)
    if len(rows) < 2 or len(rows) > MAX_MERGED_LABEL_SHARE * (np.ptp(rows) + 1):
        return False
    return bool(periods.is_dated[_get_forward_fill_rows(text)][rows[0] : rows[-1]].mean() > MIN_FILLED_SHARE)


def _attach_years(body: Sheet, column: TimeColumn, periods: PeriodColumn) -> PeriodColumn:
    assert column.year_index is not None
    text = body.columns[column.year_index]
    cells, codes = dictionary_encode(text)
    labels = [find_year(cell.strip()) or YearLabel(0, False) for cell in cells]
    codes = codes[_get_forward_fill_rows(text)]
    years = np.array([label.year for label in labels])[codes]
    is_end_year = np.array([label.is_end_year for label in labels])[codes]
    periods = replace(periods, style="dated", is_dated=periods.is_dated & (years > 0))
    if periods.unit == "week":
        # ISO week 1 contains 4 January.
        return replace(periods, ordinals=(get_first_days(years, "year") + 6) // 7 + periods.ordinals)

    per_year = PERIODS_PER_YEAR[periods.unit]
    ordinals = periods.ordinals.copy()
    for year in np.unique(years[periods.is_dated]):
        rows = periods.is_dated & (years == year)
        unwrapped = unwrap_periods(ordinals[rows], per_year)
        # Months that continue past December under one label are a fiscal year, unless they repeat.
        if np.ptp(unwrapped) < per_year <= unwrapped.max():
            ordinals[rows] = np.where(is_end_year[rows], unwrapped - per_year, unwrapped)
    ordinals += years * per_year
    if column.day_index is None or periods.unit != "month":
        return replace(periods, ordinals=ordinals)
    day_of_month = numbers.parse_number_column(body.columns[column.day_index]).point
    days = get_first_days(ordinals, "month") + np.nan_to_num(day_of_month).astype(int) - 1
    return replace(periods, unit="day", ordinals=days, is_dated=periods.is_dated & (day_of_month > 0))


def unwrap_periods(positions: Ints, per_year: int) -> Ints:
    """Return `positions` within the year with `per_year` added at each new year, if they are sorted either way.

    >>> unwrap_periods(np.array([10, 11, 0, 1]), 12).tolist()
    [10, 11, 12, 13]
    """
    for direction in (1, -1):
        steps = direction * np.diff(positions) % per_year
        if (steps <= per_year // 3).all():
            unwrapped: Ints = positions[0] + direction * np.concatenate([[0], steps.cumsum()])
            return unwrapped - int(unwrapped.min()) // per_year * per_year
    return positions
