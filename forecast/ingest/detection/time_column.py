"""Finds the columns that hold periods, and ranks them as the table's time axis."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.choices import Unit
from forecast.core.timeline import get_first_days
from forecast.ingest.loaders.sheets import Sheet, get_column_letters, sample_cells
from forecast.ingest.parsing import dates, keywords, numbers, periods
from forecast.ingest.parsing.dates import Period
from forecast.ingest.parsing.month_names import DEFAULT_LANGUAGE

# The number of rows and columns that are searched for the time column and the header.
SCAN_LIMIT = 100
MAX_HEADING_ROWS, MAX_HEADING_LENGTH, MAX_STACKED_HEADINGS = 30, 60, 8
# Columns after the first FULL_SAMPLE_COLUMNS get the small sample.
FULL_SAMPLE_SIZE, SMALL_SAMPLE_SIZE, FULL_SAMPLE_COLUMNS = 200, 64, 20
MAX_YEAR_LABEL_LENGTH, MIN_YEAR_SHARE = 10, 0.6

# A candidate's score is that of its format, plus each of the others that applies. A time heading only breaks ties.
FORMAT_SCORES = {"text": 50, "compact": 48, "short_compact": 46, "decimal": 45, "serial": 42, "year": 25, "counter": 10}
TEXT_UNIT_SCORES = {"day": 3, "quarter": -5, "year": -25}
NO_YEAR_SCORE = -15
TIME_HEADING_SCORE = 1
# For a heading such as "Ship date", or a date after the end of another column's month, as a publication date is.
SECONDARY_DATE_SCORE = -15
CONSTANT_COLUMN_SCORE = -35
FULL_COLUMN_SCORE = 6
# For a date that follows another column's in each row, as shipping follows an order.
LATER_DATE_SCORE = -3
# For dates by which the file is sorted.
SORTED_SCORE = 4
# For numbers with no time heading beside a column of month names. Amounts can look like serial dates or years.
UNCONFIRMED_NUMBER_SCORE = -14
# The whole score of a month or quarter column that is paired with a year column.
PAIRED_MONTH_SCORE, PAIRED_QUARTER_SCORE = 53, 50
# A date follows another if it is earlier in at most the first fraction of rows, and later in at least the second.
MAX_EARLIER_SHARE, MIN_LATER_SHARE, MAX_MEDIAN_LAG = 0.05, 0.5, 92
MAX_COMPARED_DATES, MIN_SORTED_STEPS = 6, 6


@dataclass(frozen=True)
class TimeColumn:
    """A column of periods. If they have no year, `year_index` and `day_index` are the columns that complete them."""

    index: int
    heading: str
    format_name: str
    score: float
    language: str = DEFAULT_LANGUAGE
    # The unit of a counter, if its values show it and its heading does not.
    unit: Unit | None = None
    year_index: int | None = None
    day_index: int | None = None

    @property
    def name(self) -> str:
        return self.heading or f"Column {get_column_letters(self.index)}"


class YearLabel(NamedTuple):
    year: int
    # Set for a fiscal year such as FY2024, which is named after the calendar year in which it ends.
    is_end_year: bool


def is_word(cell: str) -> bool:
    return not (numbers.is_blank(cell) or numbers.parse_number(cell) or dates.parse_period_label(cell))


def find_year(text: str) -> YearLabel | None:
    """Return the year in `text`, if it has exactly one."""
    matches = re.findall(
        r"(?<![\d/.-])((?:19|20)\d\d|(?<=FY)\d\d|(?<=FY )\d\d)([/-](?:\d\d){1,2})?(?![\d/.-])", text.removesuffix(".0")
    )
    if len(matches) != 1:
        return None
    digits, second_year = matches[0]
    return YearLabel(dates.expand_year(digits) or 0, "fy" in keywords.normalize_text(text).split() and not second_year)


def find_heading(column: list[str]) -> str:
    """Return the lowest time heading among the top cells of `column`, or else its first word."""
    words = [cell for cell in column[:MAX_HEADING_ROWS] if cell and len(cell) < MAX_HEADING_LENGTH and is_word(cell)]
    return next(filter(periods.is_time_heading, reversed(words[:MAX_STACKED_HEADINGS])), words[0] if words else "")


def has_date_column(head: list[list[str]]) -> bool:
    """Return whether most rows of some column are varying dates that need no language other than English."""
    for cells in zip(*head, strict=True):
        labels = [cell for cell in cells if re.search(r"\d\D+\d|\d{4}", cell) and dates.parse_period_label(cell)]
        if len(labels) > len(cells) / 2 and len(set(labels)) > 1:
            return True
    return False


def find_time_columns(sheet: Sheet, head: list[list[str]]) -> list[TimeColumn]:
    """Return the columns that hold periods, highest score first. `head` is the top of `sheet`, row by row."""
    needs_language = not has_date_column(head)
    cells_by_index, year_indexes = {}, []
    candidates: dict[int, tuple[TimeColumn, list[Period]]] = {}
    for index, top_cells in enumerate(zip(*head, strict=True)):
        heading = find_heading(list(top_cells))
        sample_size = SMALL_SAMPLE_SIZE if index > FULL_SAMPLE_COLUMNS else FULL_SAMPLE_SIZE
        cells = sample_cells(sheet.columns[index], sample_size)
        language = dates.infer_language(cells, needs_language or periods.is_time_heading(heading))
        start = next((row for row, cell in enumerate(top_cells) if _is_value(cell, language)), 0)
        cells = cells_by_index[index] = sample_cells(sheet.columns[index][start:], sample_size) if start else cells
        if _is_year_column(cells, heading, sheet.height):
            year_indexes.append(index)
        if format_name := periods.infer_format(cells, heading, language):
            sample = list(filter(None, periods.parse_sample(cells, format_name, language)))
            score = _score_column(format_name, heading, sample, sheet.height, sample_size)
            candidates[index] = TimeColumn(index, heading, format_name, score, language), sample

    for year_index in year_indexes:
        for index in {year_index - 1, year_index + 1} & cells_by_index.keys():
            heading = find_heading([cells[index] for cells in head])
            if unit := _infer_counter_unit(cells_by_index[index], cells_by_index[year_index], heading):
                sample = list(filter(None, periods.parse_sample(cells_by_index[index], "counter", DEFAULT_LANGUAGE)))
                candidates[index] = TimeColumn(index, heading, "counter", FORMAT_SCORES["counter"], unit=unit), sample
    columns = [_pair_with_year(column, sample, year_indexes, candidates) for column, sample in candidates.values()]
    return sorted(_compare_columns(columns, head), key=lambda column: (-column.score, column.index))


def _is_value(cell: str, language: str) -> bool:
    return bool(cell) and (not is_word(cell) or bool(dates.parse_period_label(cell, language)))


def _infer_counter_unit(cells: list[str], year_cells: list[str], heading: str) -> Unit | None:
    """Return the unit of a column beside repeated years, if it counts from 1 through the periods of a year."""
    if periods.find_unit(heading) or heading in keywords.RECORD_KEY or len(set(year_cells)) > len(cells) / 2:
        return None
    sample = periods.parse_sample(cells, "counter", DEFAULT_LANGUAGE)
    positions = [period.ordinal for period in sample if period]
    if not positions or len(positions) < len(cells) - 1 or min(positions) < 0:
        return None
    steps = np.diff(positions)
    # Stores numbered 1 to 4, each with a row for every year, change less often than the year does.
    is_inner = np.count_nonzero(steps) > len([1 for year, later in pairwise(year_cells) if year != later])
    is_cyclic = (
        is_inner
        and len(set(positions)) > 2
        and np.isin(np.abs(steps[steps != 0]), (1, max(positions))).mean() > MIN_YEAR_SHARE
    )
    if is_cyclic and max(positions) == 3 and len(set(year_cells)) > 1:
        return "quarter"
    return "month" if max(positions) < 12 and (is_cyclic or len(set(positions)) == 12) else None


def _compare_columns(columns: list[TimeColumn], head: list[list[str]]) -> list[TimeColumn]:
    """Adjust each score by the evidence of the other candidates."""
    days, period_ends = {}, []
    for column in sorted(columns, key=lambda column: -column.score)[:MAX_COMPARED_DATES] if len(columns) > 1 else []:
        sample = periods.parse_sample([cells[column.index] for cells in head], column.format_name, column.language)
        if any(item and item.unit in ("month", "quarter") for item in sample):
            period_ends.append(np.array([_get_last_day(item) if item else np.nan for item in sample]))
        days[column.index] = np.array([item.ordinal if item and item.unit == "day" else np.nan for item in sample])
    has_text_periods = any(column.format_name == "text" and column.score > FORMAT_SCORES["year"] for column in columns)
    adjusted = []
    for column in columns:
        score = column.score
        if column.index in days and any(_is_lag(days[column.index] - other) for other in days.values()):
            score += LATER_DATE_SCORE
        if column.index in days and any(_is_lag(days[column.index] - ends) for ends in period_ends):
            score += SECONDARY_DATE_SCORE
        if has_text_periods and column.format_name == "serial" and not periods.is_time_heading(column.heading):
            score += UNCONFIRMED_NUMBER_SCORE
        adjusted.append(replace(column, score=score))
    return adjusted


def _get_last_day(period: Period) -> int:
    return int(get_first_days(period.ordinal + period.span, period.unit)) - 1


def _is_lag(differences: Floats) -> bool:
    lags = differences[~np.isnan(differences)]
    if len(lags) < 3 or np.median(lags) > MAX_MEDIAN_LAG:
        return False
    return bool(np.mean(lags < 0) <= MAX_EARLIER_SHARE and np.mean(lags > 0) >= MIN_LATER_SHARE)


def _is_year_column(cells: list[str], heading: str, row_count: int) -> bool:
    """Return whether `cells` are years that could complete another column's months: headed, repeated or merged."""
    years = [
        cell
        for cell in cells
        if len(cell) < MAX_YEAR_LABEL_LENGTH and find_year(cell) and "ymd" not in dates.parse_period_label(cell)
    ]
    if len(years) <= MIN_YEAR_SHARE * len(cells):
        return False
    return heading in keywords.YEAR or len(set(cells)) < len(cells) or len(cells) < row_count / 3


def _pair_with_year(
    column: TimeColumn,
    sample: list[Period],
    year_indexes: list[int],
    candidates: dict[int, tuple[TimeColumn, list[Period]]],
) -> TimeColumn:
    unit = column.unit or periods.find_unit(column.heading) if column.format_name == "counter" else sample[0].unit
    year_indexes = [index for index in year_indexes if index != column.index]
    is_within_year = all(0 <= period.ordinal < (53 if unit == "week" else 12) for period in sample)
    if not year_indexes or not is_within_year or unit in (None, "day", "year"):
        return column
    day_indexes = [
        index
        for index, (other, days) in candidates.items()
        if other.format_name == "counter"
        and (
            keywords.DAY.matches_whole(other.heading)
            or (abs(index - column.index) == 1 and 27 <= max(days).ordinal <= 30)
        )
    ]
    return replace(
        column,
        year_index=min(year_indexes, key=lambda index: abs(index - column.index)),
        day_index=day_indexes[0] if day_indexes else None,
        score=PAIRED_QUARTER_SCORE if unit == "quarter" else PAIRED_MONTH_SCORE,
    )


def _score_column(format_name: str, heading: str, sample: list[Period], row_count: int, sample_size: int) -> float:
    score = FORMAT_SCORES[format_name] + FULL_COLUMN_SCORE * len(sample) / min(row_count, sample_size)
    if periods.is_time_heading(heading):
        score += TIME_HEADING_SCORE
    if heading in keywords.SECONDARY_DATE:
        score += SECONDARY_DATE_SCORE
    if format_name == "text":
        last = sample[-1]
        score += NO_YEAR_SCORE if last.unit != "day" and last.ordinal < 12 else TEXT_UNIT_SCORES.get(last.unit, 0)
    steps = np.diff([period.ordinal for period in sample if period.unit == "day"])
    if np.count_nonzero(steps) >= MIN_SORTED_STEPS and ((steps >= 0).all() or (steps <= 0).all()):
        score += SORTED_SCORE
    if len(set(sample)) == 1 and row_count > 3:
        score += CONSTANT_COLUMN_SCORE
    return score
