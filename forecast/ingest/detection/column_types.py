"""Classifies a table's columns as amounts or labels. Numbers are amounts unless their values show otherwise."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.messages import Message
from forecast.core.timeline import DAYS_PER_UNIT, EPOCH_WEEKDAY, days_to_ordinals, get_first_days
from forecast.ingest.detection import headers
from forecast.ingest.detection.time_column import FORMAT_SCORES, MAX_MEDIAN_LAG, TimeColumn, find_year
from forecast.ingest.loaders.sheets import Sheet, TextArray, get_column_letters, sample_cells
from forecast.ingest.parsing import keywords, numbers, periods
from forecast.ingest.parsing.period_column import PeriodColumn

# An "identifier" holds numbers that are not amounts: ids, codes, or periods other than the time axis.
ColumnType = Literal["numeric", "identifier", "text", "empty"]
# In a table with more rows, undated rows are too rare to change a column's type.
MAX_FILTERED_ROWS = 5000
PROBE_SIZE, SAMPLE_SIZE = 6, 200
# After a blank column, a time column with a higher score starts another table.
MIN_SIDE_TABLE_SCORE = FORMAT_SCORES["serial"]
# Evenly spaced periods have a median step of at most this many times the shortest.
MAX_STEP_RATIO = 1.15
# Without a heading that says so, this many rows must count up, or repeat a part of their dates.
MIN_COUNTER_ROWS = 8
# Postcodes have one width, and repeat. Prices repeat too, but most end in 0, 5 or 9.
POSTCODE_WIDTHS, MAX_ROUND_SHARE = (5, 6), 0.6
_PLAIN_NUMBER = re.compile(r"[-$€£]*(\d+|\d{1,3}(,\d{3})+)([.,]\d+)?")
_MEASURE_WORDS = keywords.REVENUE + keywords.AMOUNT + keywords.TOTAL + keywords.COST + keywords.PROFIT + keywords.PRICE


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    currency: str = ""
    # The heading above it in a statement.
    section: str = ""
    type: ColumnType = "numeric"


@dataclass(frozen=True)
class _DatedRows:
    """The rows of a table that have a period."""

    body: Sheet
    periods: PeriodColumn

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.periods.is_dated)

    @cached_property
    def is_time_series(self) -> bool:
        """Whether there is one row for each of a run of evenly spaced periods. Such a table has no use for ids."""
        steps = np.abs(np.diff(self.periods.ordinals[self.rows[:MAX_FILTERED_ROWS]]))
        return not len(steps) or bool(steps.min() > 0 and np.median(steps) <= MAX_STEP_RATIO * steps.min())

    def get_cells(self, index: int) -> TextArray:
        if len(self.rows) == self.body.height:
            return self.body.columns[index]
        span = slice(self.rows[0], self.rows[-1] + 1)
        text = self.body.columns[index][span]
        return text.filter(self.periods.is_dated[span]) if len(self.rows) < len(text) < MAX_FILTERED_ROWS else text

    @cached_property
    def _first_year(self) -> str:
        return str(days_to_ordinals(get_first_days(self.periods.ordinals[self.rows[0]], self.periods.unit), "year"))

    def starts_with_year(self, index: int) -> bool:
        return bool(self.body.columns[index][int(self.rows[0])].as_py() == self._first_year)

    def follows_dates(self, column: TimeColumn) -> bool:
        """Return whether `column`, read as dates or years, stays close to each row's own date."""
        rows = self.rows[:SAMPLE_SIZE]
        cells = [cell or "" for cell in self.body.columns[column.index].take(rows).to_pylist()]
        days = get_first_days(self.periods.ordinals[rows], self.periods.unit)
        pairs = zip(periods.parse_sample(cells, column.format_name, column.language), days, strict=True)
        lags = [int(get_first_days(period.ordinal, period.unit)) - day for period, day in pairs if period]
        if self.periods.style != "dated" or len(lags) < MIN_COUNTER_ROWS:
            return False
        return bool(
            np.median(np.abs(lags)) <= (DAYS_PER_UNIT["year"] if column.format_name == "year" else MAX_MEDIAN_LAG)
        )

    def repeats_dates(self, index: int) -> bool:
        """Return whether the column at `index` is each row's year, quarter, month, day or weekday."""
        rows = self.rows[:MAX_FILTERED_ROWS]
        if self.periods.style != "dated" or len(rows) < MIN_COUNTER_ROWS:
            return False
        values = numbers.parse_number_column(self.body.columns[index].take(rows)).point
        days = get_first_days(self.periods.ordinals[rows], self.periods.unit)
        months, weekdays = days_to_ordinals(days, "month"), (days + EPOCH_WEEKDAY) % 7
        day_numbers = days - get_first_days(months, "month") + 1
        parts = (months // 12, months % 12 // 3 + 1, months % 12 + 1, day_numbers, weekdays, weekdays + 1)
        return any(np.array_equal(values, part) for part in parts)


def classify_columns(
    body: Sheet,
    row_periods: PeriodColumn,
    axis: TimeColumn | None,
    time_columns: list[TimeColumn],
    names: list[str],
    currencies: list[str],
) -> tuple[list[Column], list[Message]]:
    """Return the non-empty columns other than the time axis, with unique names, and a note for any that is not read.

    Args:
        body: The rows under the header.
        row_periods: The period of each row. Only dated rows are examined.
        axis: The time axis, if there is one.
        time_columns: Every column that could hold periods.
        names: Each column's heading.
        currencies: The currency in each column's heading.
    """
    table, has_header = _DatedRows(body, row_periods), any(names)
    axis_indexes = {axis.index, axis.year_index, axis.day_index} if axis else set()
    time_by_index = {column.index: column for column in time_columns}
    columns: list[Column] = []
    notes, stray_names = [], []
    section, follows_blank_column = "", False
    for index, name in enumerate(names):
        if index in axis_indexes:
            section = ""
            continue
        time_column = time_by_index.get(index)
        is_right_of_axis = axis is not None and index > axis.index and not body.is_transposed
        if follows_blank_column and is_right_of_axis and time_column and time_column.score > MIN_SIDE_TABLE_SCORE:
            notes.append(Message("source.side_table", {"column": get_column_letters(index)}))
            break
        text = table.get_cells(index)
        column_type = _infer_column_type(text, name)
        follows_blank_column = column_type == "empty" and not name
        if column_type == "empty":
            section = name if body.is_transposed and name else section
            continue
        full_name = name or (
            f"Row {body.top + index + 1}" if body.is_transposed else f"Column {get_column_letters(index)}"
        )
        if column_type == "numeric":
            if has_header and not name and len(sample_cells(text)) < min(len(text), SAMPLE_SIZE) / 2:
                stray_names.append(full_name)
                continue
            is_time = time_column is not None and _is_secondary_time(table, time_column, name)
            if is_time or (not body.is_transposed and _is_identifier(table, index, name)):
                column_type = "identifier"
        columns.append(Column(index, full_name, currencies[index], section, column_type))
    if not any(column.type == "numeric" for column in columns):
        columns = [
            replace(column, type="numeric") if _can_be_amount(column, len(columns)) else column for column in columns
        ]
    if stray_names:
        notes.append(Message("source.stray_numbers", {"columns": stray_names}))
    names = headers.deduplicate_names([column.name for column in columns], [column.section for column in columns])
    return [replace(column, name=name) for column, name in zip(columns, names, strict=True)], notes


def _infer_column_type(text: TextArray, name: str) -> ColumnType:
    probe = sample_cells(text[:PROBE_SIZE], PROBE_SIZE)
    if len(probe) > 2 and all(map(_PLAIN_NUMBER.fullmatch, probe)):
        return "numeric"
    cells = [cell for cell in sample_cells(text) if not numbers.is_blank(cell)]
    if _are_serial_numbers(cells):
        return "text"
    parsed = list(filter(None, map(numbers.parse_number, cells)))
    # A unit, as in 12 kg, follows different numbers. A category, as in 01 North, always follows the same one.
    value_counts = Counter(unit for _, unit in {(repr(number.point), number.unit) for number in parsed})
    units = {"", "%"} | {unit for unit, count in value_counts.most_common(1) if count > 1}
    number_count = len([number for number in parsed if number.unit in units])
    if number_count and (number_count >= len(cells) / 2 or name in keywords.REVENUE):
        return "numeric"
    return "text" if cells else "empty"


def _are_serial_numbers(cells: list[str]) -> bool:
    """Return whether `cells` count on after a prefix, as R101, R102 do. Otherwise the prefix may be a currency."""
    matches = [re.fullmatch(r"[A-Za-z]{1,3}-?(\d{1,15})", cell) for cell in cells]
    values = [int(match[1]) for match in matches if match]
    distinct = sorted(set(values))
    if len(values) < len(cells) or len(distinct) < MIN_COUNTER_ROWS or np.median(np.diff(distinct)) != 1:
        return False
    return len(distinct) == len(values) or values in (sorted(values), sorted(values, reverse=True))


def _is_secondary_time(table: _DatedRows, column: TimeColumn, name: str) -> bool:
    """Return whether numbers that could be periods are. Counts from 1 to 9 and amounts near 45,000 only could be."""
    if column.format_name == "text" or column.format_name in periods.STRICT_FORMATS:
        return True
    if column.format_name != "counter":
        is_period_name = name in keywords.DATE or any(
            matcher.matches_whole(name) for matcher in (keywords.TIME, keywords.YEAR, keywords.MONTH)
        )
        return is_period_name or table.repeats_dates(column.index) or table.follows_dates(column)
    # "Week number" is a period, but "Trading days" and "Lead time" are measures.
    is_singular_unit = periods.find_unit(name) is not None and not re.search(r"(?i)(day|week|month|year)s\b", name)
    is_period_name = is_singular_unit or keywords.TIME.matches_whole(name)
    return is_period_name or not name or keywords.COUNTER.matches_whole(name) or table.repeats_dates(column.index)


def _has_identifier_heading(name: str) -> bool:
    return name in keywords.IDENTIFIER and (
        name in keywords.RECORD_KEY or name not in keywords.REVENUE + keywords.TOTAL
    )


def _is_identifier(table: _DatedRows, index: int, name: str) -> bool:
    """Return whether a numeric column holds ids or codes. A heading is enough only for whole numbers in a list."""
    has_heading = _has_identifier_heading(name)
    if table.is_time_series and not has_heading:
        return table.starts_with_year(index) and table.repeats_dates(index)
    cells = [cell.removesuffix(".0") for cell in sample_cells(table.get_cells(index)) if not numbers.is_blank(cell)]
    digits = [cell.lstrip("#'") for cell in cells if cell.lstrip("#'").isdecimal()]
    if not digits or len(digits) <= len(cells) / 2:
        is_long_number = all(re.fullmatch(r"[\d.,]+E\+\d+|\+?[\d ]+", cell, re.IGNORECASE) for cell in cells)
        return not table.is_time_series and (name in keywords.COORDINATE or (has_heading and is_long_number))
    steps = np.diff([float(cell) for cell in digits])
    changes = steps[steps != 0]
    counts_rows = len(changes) > 0 and abs(np.median(changes)) == 1 and bool((changes > 0).all() or (changes < 0).all())
    if table.is_time_series:
        return counts_rows or not len(changes)
    if name in keywords.STATUS and name not in _MEASURE_WORDS and all(len(cell) == 1 for cell in cells):
        return True
    if has_heading or name in _MEASURE_WORDS:
        return has_heading
    if counts_rows and len(changes) >= MIN_COUNTER_ROWS:
        return True
    return (len(digits) == len(cells) and _are_codes(digits, table.periods.unit == "day")) or table.repeats_dates(index)


def _are_codes(digits: list[str], has_dates: bool) -> bool:
    """Return whether whole numbers have one width, and either leading zeros or the repetition of postcodes."""
    distinct = set(digits)
    if len({len(cell) for cell in distinct}) > 1:
        return False
    if any(len(cell) > 1 and cell[0] == "0" for cell in distinct):
        return True
    is_repeated = has_dates and len(digits[0]) in POSTCODE_WIDTHS and 2 < len(distinct) <= len(digits) / 2
    return is_repeated and bool(np.mean([cell[-1] in "059" for cell in distinct]) < MAX_ROUND_SHARE)


def _can_be_amount(column: Column, column_count: int) -> bool:
    """For a table with no numeric column. A heading such as 'Number' is a count if it is alone, and otherwise an id."""
    if column.type != "identifier":
        return False
    if _has_identifier_heading(column.name):
        return column_count == 1
    return bool(find_year(column.name)) or not periods.is_time_heading(column.name)
