"""Parses formatted numbers: $1,200, 1.234,56 €, (300), 1.2M, 3万."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.choices import Decimal
from forecast.ingest.loaders.sheets import TextArray, combine_chunks, dictionary_encode
from forecast.ingest.parsing import keywords

MAX_MAGNITUDE = 1e30
SHAPE_SAMPLE_SIZE, UNIT_SAMPLE_SIZE = 50, 100
# 1.204 has a thousands separator if another cell is this many times larger than 1.204.
MIN_THOUSANDS_RATIO = 30
_NO_ROWS = np.empty(0, dtype=np.int64)
_NUMBER = re.compile(r"(\D*?)([.,]?\d(?:[\d.,' ]*\d)?)[.,]?(?:[eE]([+-]?\d{1,3}))?(\D*)")
_POINT_DECIMAL = re.compile(
    r"(?:\d*|[1-9]\d{0,2}(?P<mark>[,' ])\d{3}(?:(?P=mark)\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"
)
_CURRENCY_PREFIX = re.compile(r"[^\d\s(\\-]{1,4}(?=-?\d)")
_AMBIGUOUS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
# An unlisted abbreviation before the digits is a currency if they are grouped, or have two decimals.
_ABBREVIATION = re.compile(r"[^\W\d_]{1,4}\.? ")
_MONEY_DIGITS = re.compile(r".*\d[.,' ]\d{3}|.*[.,]\d\d")
# 12,- and 12/- are whole amounts, not negative ones.
_NO_CENTS = re.compile(r"(?<=\d)(?:[.,]--?|/[-=])(?!\d)")
_LEDGER_SIGNS = {"cr": 1.0, "dr": -1.0}
_BLANK = re.compile(r"[-–—.…:?]*|n\.?/?a\.?|null|none|nan", re.IGNORECASE)
_SWAP_MARKS, _DELETE_GROUPING = str.maketrans(".,", ",."), str.maketrans("", "", ",' ")
_TO_ASCII = str.maketrans("−–—’", "---'")
_SCALES = {"k": 1e3, "tsd": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "mio": 1e6, "b": 1e9, "bn": 1e9, "mrd": 1e9, "t": 1e12}
_SCALES |= {"thousand": 1e3, "million": 1e6, "billion": 1e9, "千": 1e3, "万": 1e4, "亿": 1e8, "億": 1e8, "万亿": 1e12}
_SCALES |= {"lakh": 1e5, "crore": 1e7, "тыс": 1e3, "млн": 1e6, "млрд": 1e9, "만": 1e4, "억": 1e8, "萬": 1e4}
# The scales of languages that have a decimal comma. The others' languages have a point.
_COMMA_SCALES = ("tsd", "mio", "mrd", "тыс", "млн", "млрд")
# Local abbreviations, by case-folded form. Those in the first group are their own symbols.
_ABBREVIATIONS = "kr zł Kč Ft Rp RM KSh USh TSh Tk lei лв din kn Bs Gs S/ CFA FCFA Dhs DH Kz Birr"
_LOCAL_SYMBOLS = {symbol.casefold(): symbol for symbol in _ABBREVIATIONS.split()}
_LOCAL_SYMBOLS |= {"元": "¥", "円": "¥", "rmb": "CN¥", "yuan": "CN¥", "yen": "¥", "원": "₩", "đ": "₫", "บาท": "฿"}
_LOCAL_SYMBOLS |= {
    "r": "R",
    "rs": "₹",
    "fr": "CHF",
    "sfr": "CHF",
    "руб": "₽",
    "р": "₽",
    "грн": "₴",
    "tl": "₺",
    "us$": "$",
}
_CURRENCY_NAMES = {"dollar": "$", "euro": "€", "rupee": "₹", "naira": "₦", "rupiah": "Rp", "ringgit": "RM", "rand": "R"}
_LOCAL_SYMBOLS |= {name + ending: symbol for name, symbol in _CURRENCY_NAMES.items() for ending in ("", "s")}
# A few accented names do not tell cp1252 from cp1250, in which the byte of £ is this letter.
_LOCAL_SYMBOLS |= {"ł": "£"}


class Number(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma; NaN for a mark that its digit groups rule out."""

    point: float
    comma: float
    currency: str = ""
    unit: str = ""


@dataclass(frozen=True)
class NumberColumn:
    """A column's values under each decimal mark, of shape (rows,). They differ only in cells such as 1,200."""

    point: Floats
    comma: Floats
    # The marks that the unambiguous cells use.
    marks: frozenset[Decimal]
    unreadable_rows: Ints
    currencies: tuple[str, ...] = ()
    # Shape (rows,), if the column has several currencies.
    currency_of_row: Any = None
    is_percent: bool = False

    @property
    def ambiguous_rows(self) -> Ints:
        return _NO_ROWS if self.point is self.comma else np.flatnonzero(np.abs(self.point - self.comma) > 0)

    def get_values(self, mark: Decimal) -> Floats:
        return self.point if mark == "point" else self.comma


@cache
def _load_currency_symbols() -> dict[str, str]:
    from babel import Locale

    english = Locale("en")
    return {str(code): english.currency_symbols.get(code, code) for code in english.currencies}


def get_currency_symbol(text: str) -> str:
    """Return '€' for 'EUR' or '€', and '' if `text` is not a currency."""
    text = text.strip(" .")
    if text.casefold() in _LOCAL_SYMBOLS or (
        len(text) <= 3 and any(unicodedata.category(char) == "Sc" for char in text)
    ):
        return _LOCAL_SYMBOLS.get(text.casefold(), text)
    return _load_currency_symbols().get(text.upper(), "") if len(text) == 3 and text.isalpha() else ""


def find_currency(heading: str) -> str:
    """Return the symbol of the currency in a `heading` such as 'Rev. [EUR]', 'sales_usd' or '$ amount', or ''."""
    heading = unicodedata.normalize("NFKC", heading)
    # Many codes are also words (ALL, TOP, CAD), so all but the commonest must be in brackets.
    common_codes = r"(?i:(?<![a-z])(?:usd|eur|gbp|jpy|cny|chf|aud|inr)(?![a-z]))"
    matches = re.findall(rf"(?:\b[A-Z]{{1,2}})?[$€£¥₹₩₽]|{common_codes}|(?<=[(\[])[A-Z]{{3}}(?=[)\]])", heading)
    return next(filter(None, map(get_currency_symbol, matches)), "")


@lru_cache(maxsize=1000)
def _parse_affixes(prefix: str, suffix: str, is_money: bool) -> tuple[float, str, str] | None:
    """Return the factor, currency and unit that the text around the digits denotes; None if the cell is no number."""
    affixes = prefix + suffix
    sign = -1.0 if "-" in affixes or ("(" in prefix and ")" in suffix) or "▲" in prefix else 1.0
    if ("(" in affixes) != (")" in affixes):
        return None
    is_abbreviation = is_money and _ABBREVIATION.fullmatch(prefix.strip("-(")) is not None
    has_space, prefix, suffix = suffix.startswith(" "), prefix.strip("-+()'=\"▲ "), suffix.strip('-()*". ')
    currency = get_currency_symbol(prefix) or (prefix if is_abbreviation else "")
    if prefix and not currency:
        return None
    if suffix.lower() in _LEDGER_SIGNS:
        return sign * _LEDGER_SIGNS[suffix.lower()], currency, ""
    for split in range(len(suffix), -1, -1):
        scale, rest = suffix[:split].lower().strip(" ."), suffix[split:].strip()
        if (not scale or scale in _SCALES) and (rest in ("", "%") or get_currency_symbol(rest)):
            return sign * _SCALES.get(scale, 1), currency or get_currency_symbol(rest), "%" if rest == "%" else ""
    if keywords.PERCENT.matches_whole(suffix):
        return sign, currency, "%"
    return (sign, currency, suffix) if has_space and suffix.isalpha() else None


def normalize_symbols(text: str) -> str:
    """Return `text` stripped, with ASCII digits, spaces, minus signs and apostrophes."""
    return (text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TO_ASCII)).strip()


def parse_number(text: str) -> Number | None:
    text = normalize_symbols(text)
    if not (match := _NUMBER.fullmatch(_NO_CENTS.sub("", text) if "-" in text or "=" in text else text)):
        # The accounting format shows zero as a dash after the currency symbol.
        currency = get_currency_symbol(text.replace("-", "")) if "-" in text else ""
        return Number(0.0, 0.0, currency) if currency else None
    prefix, digits, exponent, suffix = match.groups()
    is_money = " " in prefix and _MONEY_DIGITS.fullmatch(digits) is not None
    if (affixes := _parse_affixes(prefix, suffix, is_money)) is None:
        return None
    factor, currency, unit = affixes
    point, comma = (
        float(f"{variant.translate(_DELETE_GROUPING)}e{exponent or 0}") * factor
        if _POINT_DECIMAL.fullmatch(variant)
        else math.nan
        for variant in (digits, digits.translate(_SWAP_MARKS))
    )
    return Number(point, comma, currency, unit) if abs(point) < MAX_MAGNITUDE or abs(comma) < MAX_MAGNITUDE else None


def is_blank(text: str) -> bool:
    """Return whether `text` is empty or a missing-value marker such as n/a."""
    return _BLANK.fullmatch(text.strip()) is not None


def parse_number_column(text: TextArray) -> NumberColumn:
    return parse_plain_column(text) or parse_formatted_column(text)


def parse_plain_column(text: TextArray) -> NumberColumn | None:
    """The fast path, for a column of only empty cells and numbers like 1234.5 or €1234.5. Otherwise return None."""
    prefix = _CURRENCY_PREFIX.match(text[0].as_py() or "") if len(text) else None
    currency = get_currency_symbol(prefix[0]) if prefix else ""
    if prefix and currency:
        text = pc.replace_substring_regex(text, rf"^\Q{prefix[0]}\E(-?\d)", r"\1")
    try:
        has_empty_cell = pc.min(pc.binary_length(text)).as_py() == 0
        # With a null scalar in place of the array, pyarrow 22 reads the wrong bytes of a sliced `text`.
        nullable = pc.if_else(pc.equal(text, ""), pa.nulls(len(text), text.type), text) if has_empty_cell else text
        values = nullable.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if (np.abs(values) >= MAX_MAGNITUDE).any():
        return None
    fractional_rows = np.flatnonzero(values > np.floor(values))
    sample = text.take(fractional_rows[:SHAPE_SAMPLE_SIZE]) if len(fractional_rows) else text[:SHAPE_SAMPLE_SIZE]
    decimals = [cell for cell in sample.to_pylist() if cell and "." in cell]
    if decimals and all(map(_AMBIGUOUS_POINT.fullmatch, decimals)):
        return None
    marks = frozenset[Decimal](["point"] if decimals else [])
    return NumberColumn(values, values, marks, _NO_ROWS, (currency,) if currency else ())


def parse_plain_columns(texts: list[TextArray]) -> list[NumberColumn | None]:
    """Like `parse_plain_column` on each of `texts`, of equal length, but with one pyarrow call for all if possible."""
    if len(texts) == 1:
        return [parse_plain_column(texts[0])]
    cells = pa.concat_arrays(list(map(combine_chunks, texts))).fill_null("")
    joined = parse_plain_column(cells)
    if joined is None or joined.currencies:
        return list(map(parse_plain_column, texts))
    point_counts, ambiguous_counts = (
        pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False).reshape(len(texts), -1).sum(axis=1)
        for pattern in (r"\.", f"^{_AMBIGUOUS_POINT.pattern}$")
    )
    columns: list[NumberColumn | None] = []
    for index, values in enumerate(joined.point.reshape(len(texts), -1)):
        marks = frozenset[Decimal](["point"] if point_counts[index] else [])
        column = NumberColumn(values, values, marks, _NO_ROWS)
        columns.append(parse_plain_column(texts[index]) if ambiguous_counts[index] else column)
    return columns


def parse_formatted_column(text: TextArray) -> NumberColumn:
    cells, codes = dictionary_encode(text)
    parsed = [parse_number(cell) for cell in cells]
    # A currency abbreviation that the larger amounts establish also holds for the smaller ones.
    if None in parsed and (symbol := next((number.currency for number in parsed if number and number.currency), "")):
        parsed = [number or parse_number(cell.replace(symbol, "")) for number, cell in zip(parsed, cells, strict=True)]
    # A word after the digits is a unit only if most of the column has it.
    units = [number.unit for number in parsed if number]
    majority_units = {unit for unit in set(units[:UNIT_SAMPLE_SIZE]) if units.count(unit) > len(units) / 2}
    valid_units, missing = {"", "%"} | majority_units, Number(math.nan, math.nan)
    numbers = [number if number and number.unit in valid_units else missing for number in parsed]
    point, comma = np.array([number[:2] for number in numbers]).reshape(-1, 2).T
    no_point, no_comma = np.isnan(point), np.isnan(comma)
    cells_by_mark: dict[Decimal, Bools] = {"point": no_comma & ~no_point, "comma": no_point & ~no_comma}
    is_unreadable = no_point & no_comma
    is_unreadable[is_unreadable] = [not is_blank(cells[code]) for code in np.flatnonzero(is_unreadable)]
    currencies = tuple(dict.fromkeys(number.currency for number in numbers if number.currency))
    return NumberColumn(
        np.where(no_point, comma, point)[codes],
        np.where(no_comma, point, comma)[codes],
        frozenset(mark for mark, mask in cells_by_mark.items() if mask.any()) or _infer_scale_marks(cells),
        np.flatnonzero(is_unreadable[codes]),
        currencies,
        np.array([number.currency for number in numbers], dtype="U8")[codes] if len(currencies) > 1 else None,
        "%" in majority_units,
    )


def _infer_scale_marks(cells: list[str]) -> frozenset[Decimal]:
    """Return the decimal marks that the scales in `cells` imply: 1.325M and 1,325 Mio are both 1,325,000."""
    scales = _SCALES.keys() & re.findall(r"[.,]\d{3} ?([^\W\d]+)", "\n".join(cells[:UNIT_SAMPLE_SIZE]).lower())
    return frozenset[Decimal]("comma" if scale in _COMMA_SCALES else "point" for scale in scales)


def infer_decimal_mark(column: NumberColumn, table_marks: frozenset[Decimal], separator: str) -> Decimal | None:
    """Return the decimal mark of the ambiguous cells of `column`, such as 1,200, or None if the user must choose.

    The evidence is the column's other cells, then `table_marks` from the other columns, then the file's `separator`.
    """
    if column.marks:
        return next(iter(column.marks)) if len(column.marks) == 1 else None
    rows = column.ambiguous_rows
    larger_mark: Decimal = "point" if abs(column.point[rows[0]]) > abs(column.comma[rows[0]]) else "comma"
    # Money has no third decimal, and 1.204 beside 987 is more likely 1,204 than about 1.
    smaller_median = np.median(np.minimum(np.abs(column.point), np.abs(column.comma))[rows])
    has_large_values = (np.abs(np.delete(column.point, rows)) > MIN_THOUSANDS_RATIO * smaller_median).any()
    if has_large_values or (column.currencies and not table_marks):
        return larger_mark
    if len(table_marks) == 1:
        return next(iter(table_marks))
    # In locales with a decimal comma, programs delimit with semicolons.
    return "point" if separator == "," or (larger_mark == "point" and separator != ";") else None
