"""Matchers for the meaning of headings and labels. The word lists are in `languages/`, one TOML file per language.

Each key of a file is a comma-separated list of regular expressions, which are matched against the output of
`normalize_text`. Accents are ignored, a final * matches any ending, and a plural s is always allowed. All languages
apply to every file, so an entry that is also a word of another language is anchored (^tag$) or left out. To add a
list, give it a key in at least `en.toml` and a constant here.
"""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

LANGUAGE_DIRECTORY = Path(__file__).with_name("languages")
# Chinese, Japanese and Korean join words without spaces.
_UNSPACED_SCRIPT = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_ACCENT = re.compile(r"[\u0300-\u036f]")
# Letters that have no decomposition.
_BASE_LETTERS = str.maketrans("ıłøđ", "ilod")
_DELETE_DIGITS = str.maketrans("", "", "0123456789")
_ZERO_DIGITS = str.maketrans("123456789", "000000000")
# The parts of an entry that match no fixed text: groups, classes, escapes, optional characters and anchors.
_NON_LITERAL = re.compile(r"\(.*\)[?*+]?|\[.*?\][?*+]?|\\.[?*+]?|.\?|[$^*+]")


def _fold_letters(text: str) -> str:
    if text.isascii():
        return text.lower()
    unaccented = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", unaccented).casefold().translate(_BASE_LETTERS)


@lru_cache(maxsize=50_000)
def normalize_text(text: str) -> str:
    """Return lower-case words with single spaces, and no accents or punctuation.

    >>> normalize_text("NetSales_€")
    'net sales'
    """
    folded = _fold_letters(re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", text))
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[%#]", folded))


@cache
def list_languages() -> list[str]:
    return sorted(path.stem for path in LANGUAGE_DIRECTORY.glob("*.toml"))


@cache
def load_word_lists() -> dict[str, dict[str, str]]:
    """Return the word lists by language code and list name."""
    return {code: tomllib.loads((LANGUAGE_DIRECTORY / f"{code}.toml").read_text("utf-8")) for code in list_languages()}


class KeywordMatcher:
    """Matches the named word lists of all languages: whole words, or any part of Chinese, Japanese or Korean text."""

    def __init__(self, *list_names: str) -> None:
        self.list_names = list_names

    def __contains__(self, text: str) -> bool:
        normalized = normalize_text(text)
        return any(pattern.search(normalized) for pattern in self._select_patterns(normalized))

    def matches_whole(self, text: str) -> bool:
        normalized = normalize_text(text)
        return any(pattern.fullmatch(normalized) for pattern in self._select_patterns(normalized))

    def remove_matches(self, text: str) -> str:
        """Return `normalize_text(text)` without the words that match."""
        remainder = normalize_text(text)
        for pattern in self._select_patterns(remainder):
            remainder = pattern.sub(" ", remainder)
        return " ".join(remainder.split())

    def __add__(self, other: "KeywordMatcher") -> "KeywordMatcher":
        return KeywordMatcher(*self.list_names, *other.list_names)

    def _select_patterns(self, normalized: str) -> list[re.Pattern[str]]:
        # Texts that differ only in their digits share a cache entry.
        letters = normalized.translate(_DELETE_DIGITS)
        return [pattern for name in self.list_names if (pattern := _compile_candidates(name, letters))]


@cache
def _index_entries(list_name: str) -> list[tuple[str, str]]:
    """Return each entry of a list, the longest first, after some text that every match of it contains."""
    text = ",".join(_fold_letters(lists.get(list_name, "")) for lists in load_word_lists().values())
    entries = sorted(dict.fromkeys(filter(None, map(str.strip, text.split(",")))), key=len, reverse=True)
    return [
        (entry if entry.isalpha() else max(_NON_LITERAL.split(entry), key=len).translate(_DELETE_DIGITS), entry)
        for entry in entries
    ]


@lru_cache(maxsize=50_000)
def _compile_candidates(list_name: str, letters: str) -> re.Pattern[str] | None:
    """Compile only the entries that could match, because compiling whole lists would slow start-up."""
    entries = [entry for literal, entry in _index_entries(list_name) if literal in letters]
    return _compile_entries(tuple(entries)) if entries else None


@lru_cache(maxsize=5000)
def _compile_entries(entries: tuple[str, ...]) -> re.Pattern[str]:
    patterns = [re.sub(r"(?<=\w)(?<!\\w)\*$|(?<=[])])\*$", r"\\w*", entry) for entry in entries]
    unspaced = [pattern for pattern in patterns if _UNSPACED_SCRIPT.search(pattern)]
    return re.compile("|".join([rf"(?<!\S)(?:{'|'.join(patterns)})s?(?!\S)", *unspaced]))


YEAR = KeywordMatcher("year")
QUARTER = KeywordMatcher("quarter")
MONTH = KeywordMatcher("month")
WEEK = KeywordMatcher("week")
DAY = KeywordMatcher("day")
DATE = KeywordMatcher("date")
TIME = KeywordMatcher("time", "date")
SECONDARY_DATE = KeywordMatcher("secondary_date")
PERIOD_END = KeywordMatcher("period_end")
COUNTER = KeywordMatcher("counter")
IDENTIFIER = KeywordMatcher("identifier")
RECORD_KEY = KeywordMatcher("record_key")
COORDINATE = KeywordMatcher("coordinate")
PERCENT = KeywordMatcher("percent")

REVENUE = KeywordMatcher("revenue")
AMOUNT = KeywordMatcher("amount")
TOTAL = KeywordMatcher("total")
SUMMARY = KeywordMatcher("summary")
UNITS = KeywordMatcher("units")
VOLUME = KeywordMatcher("volume")
QUANTITY = KeywordMatcher("quantity")
COST = KeywordMatcher("cost")
FEE = KeywordMatcher("fee")
OF_WHICH = KeywordMatcher("of_which")
PROFIT = KeywordMatcher("profit")
SURCHARGE = KeywordMatcher("surcharge")
SECONDARY_AMOUNT = KeywordMatcher("secondary_amount")
DERIVED = KeywordMatcher("derived")
REFUND = KeywordMatcher("refund")
REFUND_FLAG = KeywordMatcher("refund_flag")
PLAN = KeywordMatcher("plan")
ACTUAL = KeywordMatcher("actual")

CLOSE = KeywordMatcher("close")
ADJUSTED = KeywordMatcher("adjusted")
ADJUSTED_CLOSE = KeywordMatcher("adjusted_close")
OPEN_HIGH_LOW = KeywordMatcher("open_high_low")
PRICE = KeywordMatcher("price")
RECURRING = KeywordMatcher("recurring")
BALANCE = KeywordMatcher("balance")

CURRENCY = KeywordMatcher("currency")
STATUS = KeywordMatcher("status")
AMBIGUOUS_STATUS = KeywordMatcher("ambiguous_status")
FAILED = KeywordMatcher("failed")
CANCELLED_ON = KeywordMatcher("cancelled_on")
REVERSAL = KeywordMatcher("reversal")
WAS_REFUNDED = KeywordMatcher("was_refunded")
PARTLY = KeywordMatcher("partly")
NO = KeywordMatcher("no")
TRANSFER = KeywordMatcher("transfer")
ROW_KIND = KeywordMatcher("row_kind")
DIRECTION = KeywordMatcher("direction")
UNRELATED_STATUS = KeywordMatcher("unrelated_status")
DELIVERY = KeywordMatcher("delivery")
BANK_HEADING = KeywordMatcher("bank_heading")
DOCUMENT = KeywordMatcher("document")
METHOD_HEADING = KeywordMatcher("method_heading")
SETTLED = KeywordMatcher("settled")
UNDECIDED = KeywordMatcher("undecided")
SALE_ROW = KeywordMatcher("sale_row")
INVOICE_ROW = KeywordMatcher("invoice_row")
PAYMENT_ROW = KeywordMatcher("payment_row")
HOLD_ROW = KeywordMatcher("hold_row")
EXPENSE_ROW = KeywordMatcher("expense_row")
PAYMENT_METHOD = KeywordMatcher("payment_method")
INFLOW = KeywordMatcher("inflow")
OUTFLOW = KeywordMatcher("outflow")
QUALIFIER = KeywordMatcher("qualifier")
DISCOUNT = KeywordMatcher("discount")
NOT_A_TICKER = KeywordMatcher("not_a_ticker")
SALES_RECEIPT = KeywordMatcher("sales_receipt")
WEAK_STATUS = KeywordMatcher("weak_status")
CUSTOMER_TRANSFER = KeywordMatcher("customer_transfer")
UNIT_RATE = KeywordMatcher("unit_rate")
CARRIED_BALANCE = KeywordMatcher("carried_balance")
NEGATION = KeywordMatcher("negation")
NET = KeywordMatcher("net")
VALUE = KeywordMatcher("value")
MODIFIER = KeywordMatcher("modifier")
TICKER = KeywordMatcher("ticker")
MEASURE = KeywordMatcher("measure")


def mask_digits(text: str) -> str:
    """Return a cache key that numbered headings share."""
    return text.translate(_ZERO_DIGITS)


def strip_years(name: str) -> str:
    return " ".join(re.sub(r"FY ?\d+([/-]\d+)?|\d{4}([/-]\d+)?年?", "", name).split()).strip(" :-_()")


def is_total_label(label: str) -> bool:
    words = normalize_text(label).split()
    return bool(words) and (TOTAL.matches_whole(words[0]) or TOTAL.matches_whole(words[-1]))


def is_date_heading(heading: str) -> bool:
    return (
        heading in TIME
        or normalize_text(heading).endswith((" at", " on"))
        or any(unit.matches_whole(heading) for unit in (YEAR, MONTH))
    )
