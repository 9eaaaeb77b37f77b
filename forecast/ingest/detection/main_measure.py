"""Which column is the revenue. Relations between the numbers narrow the candidates, and headings break ties."""

import numpy as np

from forecast.core.arrays import Floats, Ints
from forecast.ingest.detection import relations
from forecast.ingest.detection.frequency import Frequency
from forecast.ingest.detection.headings import MONEY_SCORE, REVENUE_SCORE, UNKNOWN_SCORE, interpret_heading
from forecast.ingest.detection.measures import MAX_CLOSE_STEP, MAX_RELATED_COLUMNS, score_measure
from forecast.ingest.detection.quantities import MainChoice, check_unit_price, derive_revenue, list_quantities
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.records import Measure

MAX_ALTERNATIVES, MIN_MULTIPLE = 3, 2
# In a list, an amount under this share of another in the same currency is a charge on it.
MIN_SIZE_SHARE = 0.15


def is_order_list(labels: CategoryColumns, frequency: Frequency) -> bool:
    """Whether the rows are orders or their lines, and not one row for each day or period."""
    return frequency.has_shared_periods or (frequency.is_irregular and bool(labels.texts))


def is_itemized(frequency: Frequency) -> bool:
    """Whether the rows are orders or days, and not the periods of a report."""
    return frequency.has_shared_periods or frequency.unit == "day"


def choose_main(measures: list[Measure], labels: CategoryColumns, frequency: Frequency) -> MainChoice:
    if 1 < len(measures) <= MAX_RELATED_COLUMNS:
        choice = _compare_columns(measures, labels, frequency)
    else:
        choice = MainChoice([max(measures, key=score_measure)])
    main, newest_row = choice.candidates[0], np.argmax(frequency.ordinals)
    if is_itemized(frequency) or score_measure(main) != UNKNOWN_SCORE or not np.isnan(main.values[newest_row]):
        return choice
    # The main series decides where the actuals end, so among products it is one that is still sold.
    peers = (measure for measure in measures if score_measure(measure) == UNKNOWN_SCORE)
    return MainChoice([next((measure for measure in peers if abs(measure.values[newest_row]) > 0), main)])


def _compare_columns(measures: list[Measure], labels: CategoryColumns, frequency: Frequency) -> MainChoice:
    sample, has_items, has_orders = labels.sample_rows, is_itemized(frequency), is_order_list(labels, frequency)
    columns = [measure.values for measure in measures]
    sizes = [_measure_size(column[sample]) for column in columns]
    results, factors = _find_revenue_products(measures, sample, sizes)
    scores = _score_columns(measures, sample, sizes, has_items)
    # A product is money whatever its heading says, and its factors are not.
    scores |= {index: max(scores.get(index, 0), MONEY_SCORE) for index in results}
    scores = {index: score for index, score in scores.items() if index not in factors} or {0: UNKNOWN_SCORE}
    best = max(scores, key=lambda index: (scores[index], index in results))

    is_market = (not has_orders or labels.find_columns(keywords.TICKER)) and not list_quantities(measures)
    if is_market and (price := _find_quoted_price(measures, best, sizes, frequency)):
        return MainChoice([price])
    if score_measure(measures[best]) >= MONEY_SCORE and scores[best] >= MONEY_SCORE:
        main = measures[_find_gross(measures, best, sample, sizes) if has_items else best]
        return check_unit_price(measures, main, labels, frequency) if has_items and not results else MainChoice([main])
    candidates = [measures[index] for index in scores]
    if scores[best] < MONEY_SCORE and has_items and (choice := derive_revenue(measures, candidates, labels, frequency)):
        return choice
    ties = [index for index, score in scores.items() if score in (scores[best], UNKNOWN_SCORE)]
    ties.sort(key=lambda index: -sizes[index])
    if (terms := relations.find_signed_sum(columns, ties[0], sample)) and best in (ties[0], *terms):
        return MainChoice([measures[ties[0]]])
    if has_orders and scores[best] == UNKNOWN_SCORE:
        ties = [index for index in ties if not relations.is_count(columns[index][sample])] or ties
        ties = [index for index in ties if measures[index].currency] or ties
        return MainChoice([measures[index] for index in ties[:MAX_ALTERNATIVES]])
    return MainChoice([measures[best]])


def _find_quoted_price(measures: list[Measure], index: int, sizes: list[float], frequency: Frequency) -> Measure | None:
    """Return a security's price if the column `index` is only its earnings per share or its traded volume."""
    prices = (other for other, measure in enumerate(measures) if interpret_heading(measure.name).kind == "price")
    if (price := max(prices, key=lambda other: score_measure(measures[other]), default=None)) is None:
        return None
    name, values = measures[index].name, measures[price].values[np.argsort(frequency.ordinals)]
    is_per_share = interpret_heading(name).is_profit and sizes[index] < sizes[price]
    is_volume = name in keywords.VOLUME and (frequency.has_shared_periods or relations.is_level(values, MAX_CLOSE_STEP))
    return measures[price] if is_per_share or is_volume else None


def _find_gross(measures: list[Measure], index: int, sample: Ints, sizes: list[float]) -> int:
    """Return the column from which a fee was taken to give the column `index`, or else `index`."""
    if interpret_heading(measures[index].name).is_revenue:
        return index
    terms = relations.find_signed_sum([measure.values for measure in measures], index, sample)
    gross = max(terms, key=sizes.__getitem__, default=index)
    costs = [term for term in terms if interpret_heading(measures[term].name).is_cost]
    return gross if costs and gross not in costs and sizes[gross] > sizes[index] else index


def _measure_size(values: Floats) -> float:
    """Return the sum of the money in, or of the money out for a column that has little else."""
    inflow, outflow = float(values[values > 0].sum()), float(-values[values < 0].sum())
    return inflow if inflow > MIN_SIZE_SHARE * outflow else outflow


def _score_columns(measures: list[Measure], sample: Ints, sizes: list[float], has_items: bool) -> dict[int, int]:
    """Return the headings' scores by index, lowered where the numbers disagree, for the columns that are amounts."""
    scores, corrected = list(map(score_measure, measures)), {}
    for index, measure in enumerate(measures):
        heading, values = interpret_heading(measure.name), measure.values[sample]
        is_unnamed = scores[index] == UNKNOWN_SCORE and not measure.currency
        is_multiplier = len(values) >= relations.MIN_LOOSE_ROWS and bool((values == 1).all())
        if (
            is_multiplier
            or not sizes[index]
            or (has_items and is_unnamed and (relations.is_identifier(values) or not (values > 1).any()))
        ):
            continue
        comparable = [
            other for other, item in enumerate(measures) if other != index and item.currency in ("", measure.currency)
        ]
        if has_items:
            largest = max((sizes[other] for other in comparable if scores[other] >= MONEY_SCORE), default=0)
            is_charge = sizes[index] < (MIN_SIZE_SHARE if (values > 0).any() else 1) * largest
            is_contradicted = is_charge and not (heading.is_generic and heading.is_revenue)
        else:
            # A total is never smaller than a column beside it.
            largest = max((sizes[other] for other in comparable if scores[other] == UNKNOWN_SCORE), default=0)
            is_contradicted = (
                heading.is_total and not (heading.is_generic or heading.is_revenue) and sizes[index] < largest
            )
        corrected[index] = min(scores[index], UNKNOWN_SCORE) if is_contradicted else scores[index]
    return corrected or dict(enumerate(scores))


def _find_revenue_products(measures: list[Measure], sample: Ints, sizes: list[float]) -> tuple[set[int], set[int]]:
    """Return the indexes of the products that may be revenue, and of their factors. A tax or margin is smaller."""
    results: set[int] = set()
    factors: set[int] = set()
    for result, pair in relations.find_products([measure.values for measure in measures], sample):
        heading = interpret_heading(measures[result].name)
        base = max(pair, key=sizes.__getitem__)
        # Sales times a rate near 1 are the same sales in another currency or year.
        min_ratio = MIN_MULTIPLE if score_measure(measures[base]) >= REVENUE_SCORE else 1
        if sizes[result] > min_ratio * sizes[base] and heading.kind != "balance" and not heading.is_cost:
            results.add(result)
            factors.update(pair)
    return results - factors, factors
