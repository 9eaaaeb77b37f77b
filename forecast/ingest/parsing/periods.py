"""The formats in which a column can hold periods, and which of them a column uses."""

import datetime
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.choices import Unit
from forecast.core.timeline import days_to_ordinals
from forecast.ingest.parsing import dates, keywords
from forecast.ingest.parsing.dates import Period, PeriodsByOrder
from forecast.ingest.parsing.month_names import DEFAULT_LANGUAGE

UNIT_KEYWORDS: dict[Unit, keywords.KeywordMatcher] = {
    "month": keywords.MONTH,
    "quarter": keywords.QUARTER,
    "week": keywords.WEEK,
    "day": keywords.DAY,
    "year": keywords.YEAR,
}
# The ranges in which a bare number can be a year, or Excel's count of days since 1899.
BARE_YEARS = range(1800, 2101)
EXCEL_SERIALS = range(10_001, 73_000)
EXCEL_EPOCH_SERIAL = 25_569
SECONDS_PER_DAY = 86_400
# Sorted numbers need less evidence to be serial dates or years if they start in this year or later.
MIN_RECENT_YEAR = 1990
# The fraction of a column's cells that must parse.
MIN_SHARES = {"text": 0.25, "short_compact": 0.9}
DEFAULT_MIN_SHARE = 0.5
# By format: the steps between consecutive rows that count as regular, and the fraction of steps that must be.
CALENDAR_STEPS = (1, 3, 7, 28, 29, 30, 31, 90, 91, 92, 365, 366)
REGULAR_STEPS = {
    "serial": (CALENDAR_STEPS, 0.9),
    "decimal": (CALENDAR_STEPS, 0.6),
    "compact": (tuple(range(93)), 0.6),
    "short_compact": (tuple(range(93)), 0.6),
}
DEFAULT_REGULAR_STEPS = ((1,), 0.6)
# Few amounts parse in these formats, so a column in which nearly all cells do is time, in any order.
STRICT_FORMATS = ("compact", "short_compact", "decimal")
MIN_STRICT_SHARE, MIN_STRICT_COUNT, MIN_SORTED_SERIALS = 0.95, 6, 8
# Under a time heading, period numbers up to this need not be in order.
MAX_UNORDERED_COUNTER = 60
_MONEY = keywords.REVENUE + keywords.AMOUNT + keywords.COST
_COUNTER = re.compile(r"(?:month|period|quarter|week|day|year|[mp])? ?(\d{1,5})(?:\.0+)?", re.IGNORECASE)


def _parse_year(digits: str, fraction: str = "") -> Period | None:
    return Period("year", int(digits)) if len(digits) == 4 and int(digits) in BARE_YEARS and not fraction else None


def _parse_decimal_date(digits: str, fraction: str) -> Period | None:
    """Parse 2016.01, 01.2016, or 19.022001, which is what some spreadsheets make of 19.02.2001.

    A spreadsheet drops trailing zeros, so 2016.1 is October.
    """
    if len(digits) < 3 and 2 < len(fraction) < 7:
        if _parse_year(fraction.ljust(4, "0")):
            return dates.make_month(fraction.ljust(4, "0"), digits)
        year = fraction[2:].ljust(4, "0")
        return dates.make_day(year, fraction[:2], digits) if _parse_year(year) else None
    return dates.make_month(digits, fraction.ljust(2, "0")) if _parse_year(digits) and 0 < len(fraction) < 3 else None


def _parse_compact_date(digits: str, fraction: str) -> Period | None:
    """Parse YYYYMM, YYYYMMDD or YYYYMMDDhhmmss."""
    if fraction or not _parse_year(digits[:4]):
        return None
    if len(digits) == 6:
        return dates.make_month(digits[:4], digits[4:])
    return dates.make_day(digits[:4], digits[4:6], digits[6:8]) if len(digits) in (8, 14) else None


def _parse_serial_date(digits: str, fraction: str) -> Period | None:
    """Parse an Excel serial number, or Unix seconds or milliseconds."""
    if len(digits) == 5 and int(digits) in EXCEL_SERIALS:
        return Period("day", int(digits) - EXCEL_EPOCH_SERIAL)
    if len(digits) not in (9, 10, 12, 13):
        return None
    return Period("day", int(digits[:-3] if len(digits) > 10 else digits) // SECONDS_PER_DAY)


def _parse_numeric_label(parser: Callable[[str, str], Period | None], label: str) -> PeriodsByOrder:
    """Call `parser` with the digits before the decimal point, and those after it without trailing zeros.

    A time zone in brackets, as banks write it, is ignored.
    """
    match = re.fullmatch(r"(\d+)(?:\.(\d*?)0*)?(?:\[.*\])?", label.strip())
    period = match and parser(match[1], match[2] or "")
    return {"": period} if period else {}


def _parse_short_compact_date(label: str) -> PeriodsByOrder:
    """Parse YYMMDD, DDMMYY or MMDDYY, and DDMMYYYY or MMDDYYYY with or without its leading zero."""
    match = re.fullmatch(r"(\d\d)(\d\d)(\d\d)|(\d\d?)(\d\d)(19\d\d|20\d\d)", label.strip().removesuffix(".0"))
    return dates.parse_period_label("/".join(filter(None, match.groups()))) if match else {}


def _parse_counter(label: str) -> PeriodsByOrder:
    match = _COUNTER.fullmatch(label.strip())
    return {"": Period("month", int(match[1]) - 1)} if match else {}


# The parser of each format, the most specific first.
FORMATS: dict[str, Callable[[str], PeriodsByOrder]] = {
    "text": dates.parse_period_label,
    "compact": partial(_parse_numeric_label, _parse_compact_date),
    "short_compact": _parse_short_compact_date,
    "decimal": partial(_parse_numeric_label, _parse_decimal_date),
    "year": partial(_parse_numeric_label, _parse_year),
    "serial": partial(_parse_numeric_label, _parse_serial_date),
    "counter": _parse_counter,
}


def find_unit(heading: str) -> Unit | None:
    return next((unit for unit, matcher in UNIT_KEYWORDS.items() if heading in matcher), None)


def is_time_heading(heading: str) -> bool:
    """Return whether `heading` names time and no measure: 'Order date', but not 'Sales per month'."""
    if heading not in keywords.TIME and not find_unit(heading):
        return False
    return heading in keywords.DATE or heading not in _MONEY + keywords.UNITS + keywords.DERIVED


def get_parser(format_name: str, language: str) -> Callable[[str], PeriodsByOrder]:
    return partial(dates.parse_period_label, language=language) if format_name == "text" else FORMATS[format_name]


def parse_sample(cells: Sequence[str], format_name: str, language: str) -> list[Period | None]:
    """Parse `cells` under the date order that fits the most of them, and among those has the shortest span."""
    parsed = list(map(get_parser(format_name, language), cells))

    def rank_order(order: str) -> tuple[int, int]:
        ordinals = [options[order].ordinal for options in parsed if order in options]
        return len(ordinals), min(ordinals) - max(ordinals)

    orders = dict.fromkeys(order for options in parsed for order in options if order not in ("", "years"))
    order = max(orders, key=rank_order, default="")
    return [options.get(order) or next(iter(options.values()), None) for options in parsed]


def infer_format(cells: Sequence[str], heading: str = "", language: str = DEFAULT_LANGUAGE) -> str | None:
    """Return the key of FORMATS that the non-empty `cells` use, if any. Bare numbers need further evidence."""
    probes = (*cells[:: len(cells) // 6 + 1], *cells[-2:])
    counts: dict[str, int] = {}
    for format_name in FORMATS:
        if (format_name == "counter" and counts) or not any(map(get_parser(format_name, language), probes)):
            continue
        ordinals = [period.ordinal for period in parse_sample(cells, format_name, language) if period]
        if len(ordinals) < len(cells) * MIN_SHARES.get(format_name, DEFAULT_MIN_SHARE):
            continue
        if format_name == "text":
            return format_name
        if _is_numeric_time(np.array(ordinals), len(cells), format_name, heading):
            counts[format_name] = len(ordinals)
    return max(counts, key=counts.__getitem__, default=None)


def _is_numeric_time(ordinals: Ints, cell_count: int, format_name: str, heading: str) -> bool:
    steps = np.diff(ordinals)
    steps = steps[steps != 0]
    distinct = np.unique(ordinals)
    regular_steps, min_share = REGULAR_STEPS.get(format_name, DEFAULT_REGULAR_STEPS)
    is_regular = len(distinct) > 2 and any(np.isin(side, regular_steps).mean() > min_share for side in (steps, -steps))
    if format_name == "counter":
        if is_time_heading(heading):
            return is_regular or bool(distinct[-1] < MAX_UNORDERED_COUNTER)
        return is_regular and heading not in _MONEY and (distinct[0] <= 0 or heading in keywords.COUNTER)
    if format_name in STRICT_FORMATS:
        is_regular |= len(distinct) >= MIN_STRICT_COUNT and len(ordinals) >= MIN_STRICT_SHARE * cell_count
    elif format_name == "year":
        # Above consecutive years, a heading such as "Revenue" is the title of the table.
        if len(ordinals) == len(distinct) > 2 and (np.abs(steps) == 1).all() and distinct[0] >= MIN_RECENT_YEAR:
            return True
        is_regular |= 1 < len(distinct) <= len(ordinals) / 2 and bool((np.diff(distinct) == 1).all())
    elif len(distinct) >= MIN_SORTED_SERIALS and ((steps > 0).all() or (steps < 0).all()):
        first_year, last_year = days_to_ordinals(distinct[[0, -1]], "year").tolist()
        is_regular |= first_year >= MIN_RECENT_YEAR and last_year <= datetime.date.today().year
    return is_time_heading(heading) or (is_regular and heading not in _MONEY)
