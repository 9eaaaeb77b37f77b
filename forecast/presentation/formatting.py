"""Formats numbers and dates for display, with Babel's locale data."""

import datetime
import functools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecast.core.arrays import row_mean
from forecast.core.dataset import Dataset
from forecast.core.text import LOCALE

MISSING_VALUE = "–"
# From these magnitudes on, a table and a sentence show no decimals.
WHOLE_TABLE_MAGNITUDE = 10_000
WHOLE_SENTENCE_MAGNITUDE = 1000
MIN_DECIMALS, MAX_DECIMALS = 2, 12
HALF_CENT = 0.005
COMPACT_SCALES = (10**12, 10**9, 10**6)
COMPACT_DECIMALS = 2
# The locale whose separators a file with decimal commas gets. Its currency follows the number, except for these.
COMMA_LOCALE = "de"
LEADING_CURRENCIES = ("$", "£", "₺", "Rp")
NO_BREAK_SPACE = "\u00a0"


@functools.cache
def _load_separators(locale: str) -> dict[int, str]:
    """Return a `str.translate` table from Python's separators to the locale's."""
    from babel import numbers

    return {ord(","): numbers.get_group_symbol(locale), ord("."): numbers.get_decimal_symbol(locale)}


@functools.cache
def _load_compact_suffix(scale: int) -> str:
    """Return the text that follows a number in units of `scale`, such as " million"."""
    from babel import Locale

    suffix: str = Locale.parse(LOCALE).compact_decimal_formats["long"]["other"][str(scale)].suffix[0]
    return suffix


def format_number(value: float, decimals: int, locale: str = LOCALE) -> str:
    # Babel's format_decimal converts each value to Decimal, which is too slow for a table of thousands of cells.
    return f"{value:z,.{decimals}f}".translate(_load_separators(locale))


@dataclass(frozen=True)
class AmountFormatter:
    """Formats one series' amounts with the same currency and decimals. `magnitude` is its mean absolute value."""

    prefix: str
    decimals: int
    magnitude: float
    suffix: str = ""
    locale: str = LOCALE

    @classmethod
    def for_dataset(cls, subject: Dataset, row: int = 0) -> Self:
        """Use the currency of the series at index `row`, and the separators of the file."""
        currency = subject.series[row].currency
        magnitude = float(row_mean(np.abs(subject.values[row]))) or 1.0
        decimals = min(MIN_DECIMALS + max(0, -math.floor(math.log10(magnitude))), MAX_DECIMALS)
        prefix, suffix = f"{currency} " if currency.isalpha() else currency, ""
        locale = COMMA_LOCALE if subject.source.guesses.get("decimal") == "comma" else LOCALE
        if locale == COMMA_LOCALE and currency and not currency.endswith(LEADING_CURRENCIES):
            prefix, suffix = "", NO_BREAK_SPACE + currency
        return cls(prefix, 0 if magnitude >= WHOLE_TABLE_MAGNITUDE else decimals, magnitude, suffix, locale)

    @property
    def separators(self) -> tuple[str, str]:
        """The group separator and the decimal mark."""
        table = _load_separators(self.locale)
        return table[ord(",")], table[ord(".")]

    def format_exact(self, value: float) -> str:
        return self._format_amount(value, self.decimals)

    def format_rounded(self, value: float, extra_decimals: int = 0) -> str:
        """Format `value` for a sentence or a headline, where cents would be false precision."""
        for scale in COMPACT_SCALES:
            if abs(value) >= scale:
                return self._format_amount(
                    value / scale, COMPACT_DECIMALS + extra_decimals, _load_compact_suffix(scale)
                )
        is_whole = max(self.magnitude, abs(value)) >= WHOLE_SENTENCE_MAGNITUDE or round(value, self.decimals) % 1 == 0
        is_fraction = HALF_CENT < abs(value) < 1
        return self._format_amount(value, (0 if is_whole and not is_fraction else self.decimals) + extra_decimals)

    def format_signed(self, value: float) -> str:
        return ("+" if value > 0 else "") + self.format_rounded(value)

    def format_variance(self, value: float) -> str:
        """Format `value` for a table, with its sign unless it rounds to zero."""
        return ("+" if round(float(value), self.decimals) > 0 else "") + self.format_exact(value)

    def format_range(self, low: float, high: float) -> str:
        """Format two amounts with enough digits to differ, unless they are equal in a table too."""
        is_equal = self.format_exact(low) == self.format_exact(high)
        for extra_decimals in range(MAX_DECIMALS):
            texts = [self.format_rounded(value, extra_decimals) for value in (low, high)]
            if is_equal or texts[0] != texts[1]:
                break
        return " to ".join(texts)

    def _format_amount(self, value: float, decimals: int, scale_name: str = "") -> str:
        if math.isnan(value):
            return MISSING_VALUE
        digits = format_number(value, decimals, self.locale) + scale_name + self.suffix
        return f"-{self.prefix}{digits[1:]}" if digits.startswith("-") else self.prefix + digits


def format_percent(value: float, decimals: int = 1) -> str:
    return MISSING_VALUE if math.isnan(value) else f"{format_number(value, decimals)}%"


def format_change(value: float) -> str:
    """Format a percentage with its sign. One that rounds to zero has none."""
    return ("+" if round(value, 1) > 0 else "") + format_percent(value)


def format_probability(percent: float) -> str:
    """Format a probability without claiming certainty."""
    return "over 99%" if percent > 99 else "under 1%" if percent < 1 else format_percent(percent, 0)


def format_correlation(r: float) -> str:
    return "not defined" if math.isnan(r) else format_number(r, 4)


def format_significant(value: float, digit_count: int) -> str:
    """Format `value` to `digit_count` significant digits, in a form that a spreadsheet parses."""
    precision = max(digit_count, len(f"{abs(value):.0f}"))
    return np.format_float_positional(value + 0.0, precision, fractional=False, trim="-")


def format_date(date: datetime.date) -> str:
    from babel import dates

    return dates.format_date(date, "d MMMM y", LOCALE)


def format_month(date: datetime.date) -> str:
    from babel import dates

    return dates.format_date(date, "MMMM y", LOCALE)
