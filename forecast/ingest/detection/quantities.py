"""Revenue as a quantity times a unit price."""

from dataclasses import dataclass, field, replace

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.messages import Message
from forecast.ingest.detection import relations
from forecast.ingest.detection.frequency import Frequency
from forecast.ingest.detection.headings import UNKNOWN_SCORE, interpret_heading
from forecast.ingest.detection.measures import score_measure
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.records import Measure

DERIVED_NAME = "Revenue"
# Dividing line totals by their quantities leaves at most this share of the distinct values.
MAX_UNIT_PRICE_SHARE, MIN_QUANTITY_CORRELATION, MIN_CORRELATION_ROWS = 0.7, 0.35, 50


@dataclass(frozen=True)
class MainChoice:
    """The likeliest main column first, followed by any that are plausible too. One may be derived from the others."""

    candidates: list[Measure]
    # The note for a derived candidate, by its name.
    derivations: dict[str, Message] = field(default_factory=dict)


def derive_revenue(
    measures: list[Measure], candidates: list[Measure], labels: CategoryColumns, frequency: Frequency
) -> MainChoice | None:
    """Choose for a table with a quantity and one more column, which is either a unit price or a line's total."""
    sample, has_items = labels.sample_rows, frequency.has_shared_periods or frequency.is_irregular
    unnamed = [measure for measure in candidates if score_measure(measure) == UNKNOWN_SCORE]
    counts = [measure for measure in unnamed if relations.is_count(measure.values[sample])]
    quantities = list_quantities(measures)
    prices = [measure for measure in measures if _is_unit_price(measure.name)]
    others = [measure for measure in unnamed if all(measure is not count for count in counts)]
    if not (has_items or (quantities and prices)) or not (quantities or counts) or not (prices or len(others) == 1):
        return None
    quantity, price = (quantities or counts)[0], max(prices or others, key=score_measure)
    if _is_line_total(price.values[sample], quantity.values[sample]):
        return MainChoice([price])

    revenue, note = _multiply_columns(measures, quantity, price)
    is_certain = bool(quantities and prices) or (
        bool(quantities or len(counts) == 1) and _is_price_list(price, quantity, labels, frequency)
    )
    return MainChoice([revenue] if is_certain else [revenue, price, quantity], {revenue.name: note})


def check_unit_price(
    measures: list[Measure], main: Measure, labels: CategoryColumns, frequency: Frequency
) -> MainChoice:
    """Add the product with the quantity as a candidate if `main`, under a heading such as "Amount", is a price list."""
    heading, quantities = interpret_heading(main.name), list_quantities(measures)
    if (
        heading.is_revenue
        or heading.is_total
        or not (quantities and _is_price_list(main, quantities[0], labels, frequency))
    ):
        return MainChoice([main])
    revenue, note = _multiply_columns(measures, quantities[0], main)
    return MainChoice([main, revenue], {revenue.name: note})


def _multiply_columns(measures: list[Measure], quantity: Measure, price: Measure) -> tuple[Measure, Message]:
    """Return the revenue, less any discount among `measures` that is a fraction or a percentage, and its note."""
    values, parameters = quantity.values * price.values, {"quantity": quantity.name, "price": price.name}
    is_name_taken = any(measure.name.casefold() == DERIVED_NAME.casefold() for measure in measures)
    revenue = replace(price, name=f"{quantity.name} × {price.name}" if is_name_taken else DERIVED_NAME, values=values)
    for discount in (measure for measure in measures if measure.name in keywords.DISCOUNT):
        shares = np.nan_to_num(discount.values) / (100 if discount.is_percent or "%" in discount.name else 1)
        if shares.min() >= 0 and 0 < shares.max() < 1:
            note = Message("source.discounted_revenue", parameters | {"discount": discount.name})
            return replace(revenue, values=values * (1 - shares)), note
    return revenue, Message("source.derived_revenue", parameters)


def list_quantities(measures: list[Measure]) -> list[Measure]:
    return [item for item in measures if item.name in keywords.QUANTITY and item.name not in keywords.PRICE]


def _is_unit_price(name: str) -> bool:
    return keywords.UNIT_RATE.matches_whole(name) or (
        name in keywords.PRICE and name not in keywords.COST + keywords.CLOSE
    )


def _is_line_total(amounts: Floats, quantities: Floats) -> bool:
    """Whether `amounts` already grow with `quantities`."""
    is_known = (amounts > 0) & (quantities > 0)
    amounts, quantities = amounts[is_known], quantities[is_known]
    if len(amounts) < relations.MIN_LOOSE_ROWS or not np.ptp(quantities) or not np.ptp(amounts):
        return False
    cents = 100 * amounts / quantities
    is_divisible = relations.holds_for_most(np.isclose(cents, cents.round(), rtol=1e-9), quantities != 1)
    if is_divisible and len(np.unique(cents.round())) < MAX_UNIT_PRICE_SHARE * len(np.unique(amounts)):
        return True
    correlation = np.corrcoef(np.log(amounts), np.log(quantities))[0, 1]
    return bool(len(amounts) >= MIN_CORRELATION_ROWS and correlation > MIN_QUANTITY_CORRELATION)


def _is_price_list(amount: Measure, quantity: Measure, labels: CategoryColumns, frequency: Frequency) -> bool:
    """Whether a category, such as a product, keeps its amount from date to date while its quantity varies."""
    for column in labels.repeating:
        codes = labels.get_sample(column).codes
        order = np.argsort(codes, kind="stable")
        rows = labels.sample_rows[order]
        is_tested = (np.diff(codes[order]) == 0) & (np.abs(np.diff(quantity.values[rows])) > 0)
        is_tested &= np.diff(frequency.ordinals[rows]) != 0
        if relations.holds_for_most(np.diff(amount.values[rows]) == 0, is_tested):
            return True
    return False
