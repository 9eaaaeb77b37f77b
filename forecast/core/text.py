"""Name lookup, counts, lists and calendar names. Babel is imported on first use, because it loads locale data."""

import difflib
import functools
from collections.abc import Collection
from typing import Literal

from forecast.core.errors import ForecastError

LOCALE = "en"
# British lists have no comma before "and".
LIST_LOCALE = "en_GB"
MAX_SUGGESTIONS = 6


def find_name(name: str, names: Collection[str]) -> str | None:
    """Return the element of `names` that equals `name`, or else one that differs only in case and outer spaces."""
    if name in names:
        return name
    key = name.strip().casefold()
    return next((candidate for candidate in names if candidate.casefold() == key), None)


def resolve_name(name: str, names: Collection[str], noun: str) -> str:
    """Return `find_name(name, names)`, or raise ForecastError with the closest names. `noun` says what they name."""
    if (match := find_name(name, names)) is not None:
        return match
    suggestions = difflib.get_close_matches(name, names, n=MAX_SUGGESTIONS, cutoff=0)
    hint = "Choose from " + ", ".join(f"'{other}'" for other in suggestions) + "." if names else "The file has none."
    raise ForecastError(f"There is no {noun} '{name}'.", hint, code="unknown_name")


def format_list(items: Collection[str], limit: int = 4, style: Literal["standard", "or"] = "standard") -> str:
    """Return the first `limit` items as a phrase, with a count of the rest.

    >>> format_list("abcde", limit=2), format_list("ab", style="or")
    ('a, b and 3 more', 'a or b')
    """
    from babel import lists

    remainder = [f"{len(items) - limit:,} more"] if len(items) > limit else []
    return lists.format_list([*items][:limit] + remainder, style, LIST_LOCALE)


@functools.cache
def get_month_names(width: Literal["abbreviated", "wide"] = "abbreviated") -> dict[int, str]:
    """Return the name of each month, from 1."""
    from babel import dates

    return dict(dates.get_month_names(width, locale=LOCALE))


@functools.cache
def get_weekday_names() -> dict[int, str]:
    """Return the abbreviated name of each weekday, from 0 for Monday."""
    from babel import dates

    return dict(dates.get_day_names("abbreviated", locale=LOCALE))


def is_singular(count: int) -> bool:
    from babel import Locale

    return Locale.parse(LOCALE).plural_form(int(count)) == "one"


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, which takes a regular plural.

    >>> format_count(1, "row"), format_count(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun if is_singular(count) else noun + 's'}"
