"""Parses one cell into the periods that it could denote: 05/03/2024, Jan-24, Q1 FY21, 2024年1月, Févr."""

import datetime
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from forecast.core.choices import Unit
from forecast.core.timeline import days_to_ordinals
from forecast.ingest.parsing import keywords, month_names
from forecast.ingest.parsing.month_names import DEFAULT_LANGUAGE
from forecast.ingest.parsing.numbers import normalize_symbols

EPOCH = datetime.date(1970, 1, 1).toordinal()
TIME_PATTERN = r"[T ,]*\b\d{1,2}:\d\d.*$|T\d.*$"
MAX_LABEL_LENGTH = 50
MIN_YEAR, MAX_YEAR = 1600, 2200
# A two-digit year is in this century unless it would be further ahead than this.
MAX_YEARS_AHEAD = 20
MAX_MONTH_LENGTH = 31
# A range of months is a period if it starts at a multiple of its length.
MONTH_RANGE_LENGTHS = (1, 2, 3, 4, 6, 12)
_AMOUNT = re.compile(
    r"[-+(]?[\d ,]*\.?\d*\)?|[\d. ]*,\d+|.*[%$¢£¥฿\u20a0-\u20c0].*"
    r"|[-+]?\d*[.,]?\d+[eE][-+]?\d+|(R ?)?-?\d{1,3}[.,]\d\d? ?[A-Za-z-]?"
)
_CHINESE_NUMERALS = [*"一二三四五六七八九十", "十一", "十二"]
_ROMAN_NUMERALS = ["I", "II", "III", "IV"]
# Numerals that are not digits (第四季度, 下半年, IV квартал), and weekdays that contain 月 or 日.
_LABEL_REWRITES: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
    (
        re.compile(r"(十[一二]?|[一二三四五六七八九])(?=[季月])"),
        lambda match: f" {_CHINESE_NUMERALS.index(match[0]) + 1} ",
    ),
    (re.compile(r"\(?(.曜日|(?:星期|周|週)[一二三四五六日天])\)?|\([月火水木金土日]\)"), lambda match: " "),
    # A date followed by an hour or a sequence number.
    (re.compile(r"^(\d{4}[./-]\d\d[./-]\d\d) [-#]?\d{1,4}$"), lambda match: match[1]),
    # Polish "II kw." is a quarter, and German "KW 2" is a week.
    (re.compile(r"\b([1-4]|IV|I{1,3}) ?kw\b"), lambda match: f"{match[1]} Q"),
    (re.compile(r"[上下]半?[年期]"), lambda match: " H1 " if match[0][0] == "上" else " H2 "),
    (re.compile(r"\b(IV|I{1,3})\b(?=\.? ?[^\W\d])"), lambda match: f" {_ROMAN_NUMERALS.index(match[0]) + 1} "),
]
_FILLER = keywords.KeywordMatcher("date_filler")
_QUARTER = keywords.KeywordMatcher("date_quarter")
_MONTH = keywords.KeywordMatcher("date_month")
_WEEK = keywords.KeywordMatcher("date_week")
_HALF = keywords.KeywordMatcher("date_half")
_MARKERS = _FILLER + _QUARTER + _MONTH + _WEEK + _HALF
_HEADING_WORDS = keywords.TOTAL + keywords.SUMMARY + keywords.TIME + keywords.MONTH + keywords.YEAR


class Period(NamedTuple):
    """`ordinal` is as in `timeline.days_to_ordinals`. A month or quarter before year 1000 has no real year."""

    unit: Unit
    ordinal: int
    # The number of units that it covers: 6 for a half-year, and 5 for Apr 1-5.
    span: int = 1


# The period under each date order ("dmy", "mdy", "ymd" or "years"). The key is "" if the cell has only one.
PeriodsByOrder = dict[str, Period]


def expand_year(digits: str) -> int | None:
    """Return the year that two or four `digits` denote."""
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) <= datetime.date.today().year % 100 + MAX_YEARS_AHEAD else 1900)
    return int(digits) if len(digits) == 4 and MIN_YEAR <= int(digits) <= MAX_YEAR else None


def make_day(year: str, month: str | int, day: str) -> Period | None:
    """Return None for a date that does not exist."""
    try:
        return Period("day", datetime.date(expand_year(year) or 0, int(month), int(day)).toordinal() - EPOCH)
    except (ValueError, OverflowError):
        return None


def make_month(year: str, month: str | int) -> Period | None:
    """A one-digit `year` is a counter that starts at 1, as in 1-01."""
    full_year = int(year) - 1 if len(year) == 1 else expand_year(year)
    return Period("month", full_year * 12 + int(month) - 1) if full_year is not None and 1 <= int(month) <= 12 else None


def infer_language(cells: Iterable[str], is_likely_time: bool) -> str:
    """Return the language of the month names in `cells`, one row or column of a table.

    Other languages are loaded only if `is_likely_time` is set, or if some of the names are English months.
    """
    tokenized = [_tokenize_label(cell) for cell in set(cells)]
    words = {word for _, _, names in tokenized for word in names if word not in _HEADING_WORDS}
    if all(month_names.is_calendar_name(word, DEFAULT_LANGUAGE) for word in words):
        return DEFAULT_LANGUAGE
    if not is_likely_time and not any(month_names.find_month(word, DEFAULT_LANGUAGE) for word in words):
        return DEFAULT_LANGUAGE
    words -= {word for word in words if len(word) == 1}
    has_years = all(numbers for numbers, _, names in tokenized if words.intersection(names))
    return month_names.find_language(words, has_years)


@lru_cache(maxsize=20_000)
def parse_period_label(label: str, language: str = DEFAULT_LANGUAGE) -> PeriodsByOrder:
    """Return {} if `label` is not a period. That includes a bare number, which `periods.infer_format` judges."""
    numbers, markers, names = _tokenize_label(label)
    if not all(month_names.is_calendar_name(name, language) for name in names):
        return {}
    months = [month for name in names if (month := month_names.find_month(name, language))]
    # Spanish "mar" is both March and Tuesday.
    if len(months) == 2 and len(numbers) == 2 and month_names.is_weekday(names[0], language):
        months = months[1:]
    if months:
        periods = {"": _parse_named_months(months, numbers)}
    elif any(map(_QUARTER.matches_whole, markers)):
        periods = {"": _parse_quarter(numbers)}
    elif any(map(_HALF.matches_whole, markers)):
        periods = {"": _parse_half_year(numbers) or _parse_numbered_week(numbers, markers)}
    elif any(map(_WEEK.matches_whole, markers)) and len(numbers) == 2:
        periods = {"": make_week(*sorted(numbers, key=len, reverse=True))}
    elif len(numbers) == 1:
        periods = {"": _parse_single_number(numbers[0], markers)}
    else:
        periods = _parse_numeric_date(numbers)
    return {order: period for order, period in periods.items() if period}


@lru_cache(maxsize=20_000)
def _tokenize_label(label: str) -> tuple[list[str], list[str], list[str]]:
    """Return the numbers of `label`, its marker words such as Q and FY, and its other words. An amount has none."""
    label = re.sub(TIME_PATTERN, "", normalize_symbols(label))
    if len(label) > MAX_LABEL_LENGTH or _AMOUNT.fullmatch(label):
        return [], [], []
    for pattern, replacement in _LABEL_REWRITES:
        label = pattern.sub(replacement, label)
    tokens = re.sub(r"(年度?|月份?|[日第])", r" \1 ", keywords.normalize_text(label)).split()
    words = [token for token in tokens if not token.isdecimal()]
    markers = [word for word in words if _MARKERS.matches_whole(word)]
    names = [word for word in words if word not in markers and word not in keywords.PLAN + keywords.ACTUAL]
    return [token for token in tokens if token.isdecimal()], markers, names


def _parse_named_months(months: list[int], numbers: list[str]) -> Period | None:
    first, last = months[0], months[-1]
    match numbers:
        case _ if len(months) > 2:
            return None
        case [] if first == last:
            return Period("month", first - 1)
        case [year]:  # Dec 2024, or Jan - Mar 2024
            return _make_month_range(make_month(year, first), last - first + 1)
        case [year, day] if first == last:
            return make_day(year, first, day) if len(year) == 4 else make_day(day, first, year)
        case [first_day, last_day, year]:  # Dec 1-31, 2024
            return _make_day_range(make_day(year, first, first_day), make_day(year, last, last_day))
        case [first_day, first_year, last_day, last_year]:
            return _make_day_range(make_day(first_year, first, first_day), make_day(last_year, last, last_day))
    return None


def _make_month_range(start: Period | None, length: int) -> Period | None:
    if start is None or length not in MONTH_RANGE_LENGTHS or start.ordinal % length:
        return None
    if length in (3, 12):
        return Period("quarter" if length == 3 else "year", start.ordinal // length)
    return Period("month", start.ordinal, length)


def _make_day_range(first: Period | None, last: Period | None) -> Period | None:
    """Return months if the days from `first` through `last` fill them, and otherwise a span of days."""
    if first is None or last is None or last < first:
        return None
    edges = [first.ordinal - 1, first.ordinal, last.ordinal, last.ordinal + 1]
    before, first_month, last_month, after = days_to_ordinals(edges, "month").tolist()
    if before < first_month and last_month < after:
        return _make_month_range(Period("month", first_month), after - first_month)
    span = last.ordinal - first.ordinal + 1
    return Period("day", first.ordinal, span) if span <= MAX_MONTH_LENGTH else None


def _parse_half_year(numbers: list[str]) -> Period | None:
    quarter = _parse_quarter(numbers)
    year, half = divmod(quarter.ordinal, 4) if quarter else (0, 0)
    return Period("month", year * 12 + half * 6, 6) if year and half < 2 else None


def _parse_numbered_week(numbers: list[str], markers: list[str]) -> Period | None:
    """S and Sem abbreviate both "semestre" and "semaine". `period_column` decides for the numbers 1 and 2."""
    is_week = len(numbers) == 2 and not {"s", "sem"}.isdisjoint(markers)
    return make_week(*sorted(numbers, key=len, reverse=True)) if is_week else None


def _parse_quarter(numbers: list[str]) -> Period | None:
    quarters = [number for number in numbers if number in ("1", "2", "3", "4")]
    years = [expand_year(number) for number in numbers if number not in quarters] or [0]
    if len(quarters) != 1 or len(years) > 2 or years[0] is None:
        return None
    return Period("quarter", years[0] * 4 + int(quarters[0]) - 1)


def make_week(year: str, week: str) -> Period | None:
    try:
        monday = datetime.date.fromisocalendar(expand_year(year) or 0, int(week), 1)
    except (ValueError, OverflowError):
        return None
    return Period("week", int(days_to_ordinals(monday.toordinal() - EPOCH, "week")))


def _parse_single_number(number: str, words: list[str]) -> Period | None:
    if any(len(word) > 1 or not word.isascii() for word in words if _MONTH.matches_whole(word)):
        return make_month("1", number)
    year = expand_year(number) if len(number) == 4 or {"fy", "cy"} & set(words) else None
    return Period("year", year) if year else None


def _parse_numeric_date(numbers: list[str]) -> dict[str, Period | None]:
    match numbers[:3] if len(numbers) == 6 else numbers:  # A range of dates is read as its first day.
        case [year, second] if len(year) == 4:
            start = expand_year(year)
            is_year_span = start and int(second) in (start + 1, (start + 1) % 100)
            return {"ymd": make_month(year, second), "years": Period("year", start) if start and is_year_span else None}
        case [month, year] if len(year) == 4:
            return {"": make_month(year, month)}
        case [first, second] if len(second) == 2:
            return {"ymd": make_month(first, second), "mdy": make_month(second, first)}
        case [year, month, day] if len(year) == 4:
            return {"": make_day(year, month, day)}
        case [first, second, third]:
            return {
                "dmy": make_day(third, second, first),
                "mdy": make_day(third, first, second),
                "ymd": make_day(first, second, third) if len(third) <= 2 else None,
            }
    return {}
