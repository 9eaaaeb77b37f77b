"""Month and weekday names, from Babel. Each locale takes milliseconds to load, so only those in use are loaded."""

from collections.abc import Collection
from functools import cache

from forecast.ingest.parsing import keywords

DEFAULT_LANGUAGE = "en"
MIN_PREFIX_LENGTH = 3
# Fewer names could be a coincidence: "Out" and "Set" are Portuguese months, and "Pro" is a Czech one.
MIN_DISTINCT_NAMES = 3


@cache
def _load_prefixes(language: str) -> tuple[dict[str, int], frozenset[str]]:
    """Return the month number for each month name and unambiguous prefix, and the same forms of the weekdays."""
    from babel import Locale

    locale = Locale(language)
    candidates: dict[str, set[int]] = {}
    for context in locale.months.values():
        for month, name in (*context["wide"].items(), *context["abbreviated"].items()):
            for prefix in _list_prefixes(name):
                candidates.setdefault(prefix, set()).add(month)
    month_by_prefix = {prefix: months.pop() for prefix, months in candidates.items() if len(months) == 1}
    # Czech "červen" is June, and also the start of July's "červenec".
    for context in locale.months.values():
        month_by_prefix |= {keywords.normalize_text(name): month for month, name in context["wide"].items()}
    aliases = keywords.load_word_lists()[language].get("month_aliases", "").split(",")
    for month, name in (alias.split() for alias in aliases if alias):
        month_by_prefix[keywords.normalize_text(name)] = int(month)
    names = [
        name for context in locale.days.values() for size in ("wide", "abbreviated") for name in context[size].values()
    ]
    words = [word for name in names for word in keywords.normalize_text(name).split()]
    return month_by_prefix, frozenset(words).union(*map(_list_prefixes, words))


def _list_prefixes(name: str) -> list[str]:
    normalized = keywords.normalize_text(name)
    return [normalized[:length] for length in range(MIN_PREFIX_LENGTH, len(normalized) + 1)]


def find_month(word: str, language: str) -> int | None:
    """Return the month, from 1 to 12, that the normalized `word` names in `language` or else in English."""
    return _load_prefixes(language)[0].get(word) or _load_prefixes(DEFAULT_LANGUAGE)[0].get(word)


def is_weekday(word: str, language: str) -> bool:
    return word in _load_prefixes(language)[1]


def is_calendar_name(word: str, language: str) -> bool:
    """Return whether the normalized `word` is a month or weekday in `language` or in English."""
    return word in _load_calendar_names(language)


@cache
def _load_calendar_names(language: str) -> frozenset[str]:
    return frozenset().union(*_load_prefixes(language), *_load_prefixes(DEFAULT_LANGUAGE))


def find_language(words: Collection[str], has_years: bool) -> str:
    """Return the language in which the most of the distinct normalized `words` are months or weekdays.

    Args:
        words: The words of one row or column. The same word can be a different month in another language.
        has_years: Whether the words stand beside years, which makes one name enough.
    """
    if len(words) < MIN_DISTINCT_NAMES and not has_years:
        return DEFAULT_LANGUAGE

    def count_names(language: str) -> tuple[int, int]:
        native_months = _load_prefixes(language)[0].keys() & words
        return len(_load_calendar_names(language).intersection(words)), len(native_months)

    best = max([DEFAULT_LANGUAGE, *keywords.list_languages()], key=count_names)
    count = count_names(best)[0]
    return best if count >= MIN_DISTINCT_NAMES or (has_years and 2 * count >= len(words)) else DEFAULT_LANGUAGE
