"""What a heading says about its column. This is the evidence of words alone; `relations` has that of the numbers."""

import re
from dataclasses import dataclass
from functools import lru_cache

from forecast.core.choices import Kind
from forecast.ingest.parsing import keywords
from forecast.ingest.parsing.numbers import get_currency_symbol

# How likely a column is to be the main one, by the kind of word in its heading.
CLOSE_SCORE, REVENUE_SCORE, TOTAL_SCORE, AMOUNT_SCORE = 130, 100, 72, 70
PROFIT_SCORE, UNITS_SCORE, PRICE_SCORE, UNKNOWN_SCORE, PRICE_LEVEL_SCORE, COST_SCORE = 45, 45, 40, 35, 30, 25
# A heading with at least this score names an amount of money received.
MONEY_SCORE = 55
# Adjustments for further words.
TOTAL_BONUS, ACTUAL_BONUS, NET_BONUS = 10, 12, 12
GROSS_PENALTY, ADJUSTED_PENALTY, UNITS_PENALTY = 5, 10, 30
SECONDARY_AMOUNT_PENALTY, DERIVED_PENALTY, PLAN_PENALTY = 40, 60, 100

_RESULT_WORDS = keywords.REVENUE + keywords.COST + keywords.PROFIT
_FLOW_WORDS = _RESULT_WORDS + keywords.AMOUNT + keywords.UNITS + keywords.TOTAL
_SCENARIO_WORDS = keywords.PLAN + keywords.ACTUAL
_GENERIC_WORDS = _FLOW_WORDS + _SCENARIO_WORDS + keywords.YEAR + keywords.QUARTER + keywords.MONTH + keywords.MODIFIER
# A currency per unit of weight, volume or energy, such as "€/l".
_PER_UNIT = re.compile(r"(?:[$€£¥]|USD|EUR|GBP) ?/ ?(?:l|kg|t|g|lb|oz|gal|bbl|[km]wh|m[23²³]|unit)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    """`kind` is None where the words do not determine it."""

    score: int
    kind: Kind | None
    is_revenue: bool
    is_cost: bool
    is_profit: bool
    is_total: bool
    is_plan: bool
    # Whether it names only a measure, such as "Net sales 2024", and no product, customer or region.
    is_generic: bool
    # Its words other than those for a plan or an actual, so that "Tea budget" has the subject of "Tea".
    subject: str


@lru_cache(maxsize=50_000)
def interpret_heading(name: str) -> Heading:
    """Return the meaning of `name`. Headings that differ only in their digits are matched once.

    >>> interpret_heading("Net sales").score > interpret_heading("Units").score
    True
    """
    return _interpret_words(keywords.mask_digits(name))


@lru_cache(maxsize=50_000)
def _interpret_words(name: str) -> Heading:
    is_unit_price = _PER_UNIT.search(name) is not None
    name = keywords.QUALIFIER.remove_matches(name) or name
    return Heading(
        score=_score_name(name),
        kind="price" if is_unit_price else _infer_kind(name),
        is_revenue=name in keywords.REVENUE,
        is_cost=name in keywords.COST,
        is_profit=name in keywords.PROFIT,
        is_total=name in keywords.TOTAL,
        is_plan=name in keywords.PLAN,
        is_generic=_is_generic(name),
        subject=_SCENARIO_WORDS.remove_matches(name),
    )


def _is_generic(name: str) -> bool:
    """Numbers, currencies and words of one or two letters are allowed."""
    remainder = _GENERIC_WORDS.remove_matches(name)
    return remainder != keywords.normalize_text(name) and all(
        len(word) < 3 or word.isdigit() or get_currency_symbol(word) for word in remainder.split()
    )


def _get_base_score(name: str) -> int:
    scores = (
        (keywords.PROFIT, PROFIT_SCORE),
        (keywords.COST + keywords.SURCHARGE + keywords.REFUND, COST_SCORE),
        (keywords.PRICE, PRICE_LEVEL_SCORE if name in keywords.BALANCE else PRICE_SCORE),
        (keywords.REVENUE, REVENUE_SCORE),
        (keywords.TOTAL, TOTAL_SCORE),
        (keywords.AMOUNT, AMOUNT_SCORE),
        (keywords.UNITS, UNITS_SCORE),
    )
    return next((score for matcher, score in scores if name in matcher), UNKNOWN_SCORE)


def _score_name(name: str) -> int:
    """Rank revenue over other amounts over units, and the close over other prices."""
    if name in keywords.CLOSE and name not in keywords.BALANCE + keywords.AMOUNT + keywords.DERIVED + keywords.REVENUE:
        return CLOSE_SCORE - ADJUSTED_PENALTY if name in keywords.ADJUSTED else CLOSE_SCORE
    words, score = keywords.normalize_text(name).split(), _get_base_score(name)
    is_money = score >= MONEY_SCORE
    adjustments = (
        (name in keywords.TOTAL and "subtotal" not in words, TOTAL_BONUS),
        (name in keywords.ACTUAL, ACTUAL_BONUS),
        (is_money and name in keywords.NET, NET_BONUS),
        (is_money and "gross" in words, -GROSS_PENALTY),
        (
            is_money and name in keywords.UNITS and not (keywords.TOTAL + keywords.AMOUNT).matches_whole(words[-1]),
            -UNITS_PENALTY,
        ),
        (name in keywords.SECONDARY_AMOUNT, -SECONDARY_AMOUNT_PENALTY),
        (name in keywords.DERIVED, -DERIVED_PENALTY),
        (name in keywords.PLAN and _is_generic(name), -PLAN_PENALTY),
    )
    return score + sum(adjustment for applies, adjustment in adjustments if applies)


def _infer_kind(name: str) -> Kind | None:
    # "Sales per month" is still a flow, and "Price per barrel" a price.
    per_unit = r"\bper( share)?\b" if name in keywords.PRICE else r"per (day|week|month|quarter|year)"
    if re.sub(per_unit, "", name.lower()) in keywords.DERIVED:
        return "balance"
    if name in keywords.CLOSE or (name in keywords.PRICE and name not in keywords.TOTAL + keywords.BALANCE):
        return "price"
    if name in keywords.RECURRING or (name in keywords.BALANCE and name not in _RESULT_WORDS):
        return "balance"
    # "Value" says nothing about what is measured.
    return "flow" if name in _FLOW_WORDS and not keywords.VALUE.matches_whole(name) else None
