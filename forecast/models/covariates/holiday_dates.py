"""Dates of public and moving holidays, as days since 1970."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.errors import ForecastError

# The windows of each moving holiday that get a coefficient: first and last day, relative to the holiday.
MOVING_HOLIDAY_WINDOWS = {
    "Easter": ((-13, -7), (-6, -4), (-3, -3), (-2, -2), (-1, -1), (0, 0), (1, 1), (2, 7)),
    "Lunar New Year": ((-14, -8), (-7, -2), (-1, -1), (0, 2), (3, 6), (7, 13)),
    "Ramadan": ((-30, -8), (-7, -1), (0, 2), (3, 7)),
    "Diwali": ((-14, -6), (-5, -1), (0, 1), (2, 6)),
    "Black Friday": ((-4, -2), (-1, -1), (0, 0), (1, 2), (3, 3)),
}
MOVING_HOLIDAY_YEARS = range(1970, 2077)
# A country observes a moving holiday if most of its dates are within this many days of a public holiday.
OBSERVANCE_DISTANCE = 2
OBSERVANCE_FRACTION = 0.7
OBSERVANCE_YEARS = (2015, 2026)


def _to_days(dates: Any) -> Ints:
    return np.array(dates, dtype="M8[D]").astype(np.int64)


def list_countries() -> list[str]:
    """Return the ISO 3166 codes that have a holiday calendar."""
    # `holidays.list_supported_countries` imports every country's module, which takes most of a second.
    from holidays.registry import EntityLoader

    return sorted(EntityLoader.get_country_codes(include_aliases=False))


def _load_calendar(country: str, years: range) -> Any:
    import holidays

    code, _, subdivision = country.strip().upper().partition("-")
    try:
        if not re.fullmatch("[A-Z]{2,3}", code):
            raise NotImplementedError
        calendar = holidays.country_holidays(code, subdivision or None, language="en_US")
    except NotImplementedError:
        hint = "Use an ISO 3166 code such as US, GB or DE, or one with a region such as DE-BY."
        raise ForecastError(f"There are no holidays for country '{country}'.", hint, code="unknown_country") from None
    # Without the explicit language, the names would follow the server's locale.
    language = "en_US" if "en_US" in calendar.supported_languages else calendar.default_language
    return holidays.country_holidays(code, subdivision or None, years=years, language=language)


def validate_country(country: str) -> None:
    """Raise ForecastError if `country` has no holiday calendar."""
    get_public_holidays(country, *OBSERVANCE_YEARS)


@functools.lru_cache(maxsize=64)
def get_public_holidays(country: str, first_year: int, last_year: int) -> dict[str, Ints]:
    """Return the days of each public holiday by name. A day observed in lieu has its holiday's name.

    Args:
        country: An ISO 3166 code, optionally with a subdivision: "DE" or "DE-BY".
        first_year: The first year to list.
        last_year: The last year to list.
    """
    calendar = _load_calendar(country, range(first_year, last_year + 1))
    dates: dict[str, list[Any]] = {}
    for date in sorted(calendar):
        for name in calendar.get_list(date):
            dates.setdefault(name.partition(" (")[0], []).append(date)
    return {name: _to_days(values) for name, values in dates.items()}


@functools.cache
def get_moving_holidays() -> dict[str, Ints]:
    """Return the days of each holiday in MOVING_HOLIDAY_WINDOWS, through MOVING_HOLIDAY_YEARS."""
    from dateutil.easter import easter

    lunar = tomllib.loads(Path(__file__).with_name("lunar_holidays.toml").read_text(encoding="utf-8"))
    novembers = np.array([f"{year}-11-01" for year in MOVING_HOLIDAY_YEARS], dtype="M8[D]")
    thanksgivings = np.busday_offset(novembers, 3, roll="forward", weekmask="Thu")
    dates = {"Easter": [easter(year) for year in MOVING_HOLIDAY_YEARS], **lunar, "Black Friday": thanksgivings + 1}
    return {name: _to_days(values) for name, values in dates.items()}


@functools.lru_cache(maxsize=64)
def list_observed_holidays(country: str | None) -> frozenset[str]:
    """Return the names of the moving holidays that coincide with public holidays of `country`."""
    public = get_public_holidays(country, *OBSERVANCE_YEARS) if country else {}
    if not public:
        return frozenset()
    days = np.concatenate(list(public.values()))
    names = set()
    for name, dates in get_moving_holidays().items():
        distances = np.abs(dates[(dates > days.min()) & (dates < days.max()), None] - days).min(axis=1)
        if np.count_nonzero(distances <= OBSERVANCE_DISTANCE) > OBSERVANCE_FRACTION * len(distances):
            names.add(name)
    return frozenset(names)
