"""Arithmetic relations between columns, which hold in any language and with no headings.

A `find_` function searches `columns`, of shape (columns, rows), on the indexes in `sample`. It verifies what it finds
on all rows, and returns column indexes.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints

# A relation needs this many rows, and holds if this share of them fit it.
MIN_ROWS, MIN_SHARE = 3, 0.8
SEARCH_ROWS = 60
CENT_TOLERANCE = 0.021
# The log ratio of a product to its factors: when it is rounded, and when it has a discount or tax in it.
EXACT_LOG_RATIO, LOOSE_LOG_RATIOS = 0.011, (-0.8, 0.3)
# In an inexact product, each factor must reduce the spread of that ratio to this share.
MAX_RESIDUAL_SPREAD, MIN_LOOSE_ROWS = 0.6, 6
MAX_SUM_TERMS, MAX_SUM_COLUMNS = 4, 12
# A bar opens near the previous close, and its range varies and is comparable to the move between closes.
MIN_BAR_SHARE, MAX_OPENING_GAP, MIN_RANGE_VARIATION, MAX_RANGE_TO_MOVE = 0.97, 0.6, 0.1, 6
MAX_RELATIVE_RANGE = 0.35
# Over ten rows a random walk moves about three times as far as over one, and a line ten times.
MIN_LEVEL_ROWS, LEVEL_LAG, LEVEL_GROWTH = 15, 10, (2, 8.5)
# Consecutive steps have a correlation of -0.5 for noise around a trend, and of nearly 1 for a smooth curve.
STEP_CORRELATIONS = (-0.3, 0.55)
MAX_MEDIAN_COUNT, MIN_IDENTIFIER_ROWS, MAX_IDENTIFIER_SPREAD, MIN_DISTINCT_SHARE = 20, 5, 0.05, 0.2


class Product(NamedTuple):
    result: int
    factors: tuple[int, int]


class PriceBars(NamedTuple):
    open: int
    high: int
    low: int
    close: int


class RunningBalance(NamedTuple):
    """`balance` moves by `amount`, less `outflow` if there is one. `changes` has each row's move, or NaN."""

    balance: int
    amount: int
    outflow: int | None
    changes: Floats


def holds_for_most(fits: Bools, is_tested: Bools) -> bool:
    count = np.count_nonzero(is_tested)
    return bool(count >= MIN_ROWS and np.count_nonzero(fits & is_tested) >= MIN_SHARE * count)


def _thin_sample(sample: Ints) -> Ints:
    return sample[:: max(len(sample) // SEARCH_ROWS, 1)]


def find_products(columns: Sequence[Floats], sample: Ints) -> list[Product]:
    """Return the columns that are the product of two others, such as revenue, with or without a discount or tax."""
    magnitudes = np.abs([column[_thin_sample(sample)] for column in columns])
    logs = np.log(np.where(magnitudes > 0, magnitudes, np.nan))
    lefts, rights = np.triu_indices(len(columns), 1)
    pair_logs, products = logs[lefts] + logs[rights], []
    for result, result_logs in enumerate(logs):
        ratios = result_logs - pair_logs
        tested_counts = np.count_nonzero(~np.isnan(ratios), axis=1)
        fit_counts = np.count_nonzero((ratios > LOOSE_LOG_RATIOS[0]) & (ratios < LOOSE_LOG_RATIOS[1]), axis=1)
        is_candidate = (fit_counts >= np.maximum(MIN_SHARE * tested_counts, MIN_ROWS)) & (lefts != result)
        for pair in np.flatnonzero(is_candidate & (rights != result)):
            left, right = int(lefts[pair]), int(rights[pair])
            if _is_product(result_logs, logs[left], logs[right]) and _verify_product(
                columns[result], columns[left] * columns[right]
            ):
                products.append(Product(result, (left, right)))
    return products


def _is_product(result: Floats, left: Floats, right: Floats) -> bool:
    """The arguments are logarithms. A row with a factor of 1 is no evidence of an exact product."""
    ratios = result - left - right
    is_known = ~np.isnan(ratios)
    is_informative = is_known & (np.minimum(np.abs(left), np.abs(right)) > 2 * EXACT_LOG_RATIO)
    if holds_for_most(np.abs(ratios) < EXACT_LOG_RATIO, is_informative):
        return True
    spreads = [np.std((result - factor)[is_known]) for factor in (left, right)]
    return bool(is_known.sum() >= MIN_LOOSE_ROWS and np.std(ratios[is_known]) < MAX_RESIDUAL_SPREAD * min(spreads))


def _verify_product(result: Floats, product: Floats) -> bool:
    result, product = np.abs(result), np.abs(product)
    low, high = np.exp(LOOSE_LOG_RATIOS)
    return holds_for_most((result > low * product) & (result < high * product), (result > 0) & (product > 0))


def find_signed_sum(columns: Sequence[Floats], target: int, sample: Ints) -> dict[int, int]:
    """Return the sign of each of the fewest columns that add up to the column `target`; empty if none do."""
    rows = _thin_sample(sample[np.abs(columns[target][sample]) > 0])
    values = np.nan_to_num([column[rows] for column in columns])
    others = [index for index in range(len(columns)) if index != target and values[index].any()][:MAX_SUM_COLUMNS]
    if len(rows) < MIN_ROWS:
        return {}
    # An exact sum of more terms is better than one of fewer that a rare adjustment breaks.
    for min_share, term_count in itertools.product((1, MIN_SHARE), range(2, min(MAX_SUM_TERMS, len(others)) + 1)):
        subsets = np.array(list(itertools.combinations(others, term_count)))
        signs = np.array(list(itertools.product((1, -1), repeat=term_count)))
        shares = (np.abs(signs @ values[subsets] - values[target]) < CENT_TOLERANCE).mean(axis=-1)
        for subset, choice in np.argwhere(shares >= max(min_share, shares.max()))[:1]:
            terms = dict(zip(subsets[subset].tolist(), signs[choice].tolist(), strict=True))
            total = sum(sign * np.nan_to_num(columns[index]) for index, sign in terms.items())
            if holds_for_most(np.abs(total - columns[target]) < CENT_TOLERANCE, ~np.isnan(columns[target])):
                return terms
    return {}


def find_price_bars(columns: Sequence[Floats], sample: Ints) -> PriceBars | None:
    """Return four columns with low <= open, close <= high. `sample` runs from the oldest row to the newest."""
    values = np.array([column[sample] for column in columns])
    values[~(values > 0)] = np.nan
    is_known = ~np.isnan(values[:, None] + values)
    violations = np.count_nonzero(values[:, None] > values, axis=2)
    is_below = (violations <= (1 - MIN_BAR_SHARE) * is_known.sum(axis=2)) & (is_known.sum(axis=2) >= MIN_ROWS)
    np.fill_diagonal(is_below, False)
    candidates = []
    for low, high in np.argwhere(is_below).tolist():
        for opening, closing in itertools.permutations(np.flatnonzero(is_below[low] & is_below[:, high]).tolist(), 2):
            bars = PriceBars(opening, high, low, closing)
            if (gap := _measure_opening_gap(values[list(bars)])) < MAX_OPENING_GAP:
                candidates.append((round(gap, 6), bars))
    for _, bars in sorted(candidates):
        lows, closes, highs = columns[bars.low], columns[bars.close], columns[bars.high]
        if holds_for_most((lows <= closes) & (closes <= highs), lows > 0):
            return bars
    return None


def _measure_opening_gap(bars: Floats) -> float:
    """Return the move from a close to the next open, relative to that from an open to the next close."""
    opens, highs, lows, closes = bars[:, ~np.isnan(bars).any(axis=0)]
    if len(opens) < MIN_ROWS or np.median((highs - lows) / closes) > MAX_RELATIVE_RANGE:
        return np.inf
    ranges, move = highs - lows, np.abs(np.diff(closes)).mean()
    two_bar_move = np.median(np.abs(closes[1:] - opens[:-1]))
    if (
        not two_bar_move
        or ranges.std() < MIN_RANGE_VARIATION * ranges.mean()
        or ranges.mean() > MAX_RANGE_TO_MOVE * move
    ):
        return np.inf
    return float(np.median(np.abs(opens[1:] - closes[:-1])) / two_bar_move)


def find_running_balance(columns: Sequence[Floats], sample: Ints) -> RunningBalance | None:
    """Return a column that moves from row to row by another, or by one of two, oldest or newest first."""
    values = np.array([column[sample[:SEARCH_ROWS]] for column in columns])
    magnitudes = np.abs(np.nan_to_num(values))
    for balance, is_reversed in itertools.product(range(len(columns)), (False, True)):
        changes = _compute_changes(values[balance], is_reversed)
        is_tested = np.abs(changes) > 0
        fits = (np.abs(magnitudes - np.abs(changes)) < CENT_TOLERANCE) & is_tested
        fits[balance] = False
        amount = int(np.argmax(np.count_nonzero(fits & (changes > 0), axis=1)))
        outflow = int(np.argmax(np.count_nonzero(fits & (changes < 0), axis=1)))
        sources = [amount, outflow] if (fits[outflow] & ~fits[amount]).any() else [amount]
        if fits[amount].any() and holds_for_most(fits[sources].any(axis=0), is_tested):
            changes = _compute_changes(columns[balance], is_reversed)
            errors = np.abs(sum(np.abs(np.nan_to_num(columns[index])) for index in sources) - np.abs(changes))
            if holds_for_most(errors < CENT_TOLERANCE, np.abs(changes) > 0):
                changes[~(errors < CENT_TOLERANCE)] = np.nan
                return RunningBalance(balance, amount, outflow if len(sources) > 1 else None, changes)
    return None


def _compute_changes(balances: Floats, is_reversed: bool) -> Floats:
    return -np.diff(balances, append=np.nan) if is_reversed else np.diff(balances, prepend=np.nan)


def is_level(values: Floats, max_step: float) -> bool:
    """Whether consecutive values move like a price or rate, each within `max_step` of the one before on average."""
    logs = np.log(values[values > 0])
    if len(logs) < max(MIN_LEVEL_ROWS, MIN_SHARE * np.count_nonzero(~np.isnan(values))):
        return False
    steps = np.diff(logs)
    step, long_step = np.abs(steps).mean(), np.abs(logs[LEVEL_LAG:] - logs[:-LEVEL_LAG]).mean()
    if not (0 < step < max_step and LEVEL_GROWTH[0] * step < long_step < LEVEL_GROWTH[1] * step):
        return False
    steps -= steps.mean()
    return bool(STEP_CORRELATIONS[0] < steps[1:] @ steps[:-1] / (steps @ steps) < STEP_CORRELATIONS[1])


def is_flag(values: Floats) -> bool:
    return bool((values == 1).any() and np.isin(np.nan_to_num(values), (0, 1)).all())


def is_count(values: Floats) -> bool:
    """Whether `values` are small whole numbers, as quantities are."""
    values = np.abs(values[~np.isnan(values)])
    return bool(len(values) and not (values % 1).any() and 1 <= np.median(values) <= MAX_MEDIAN_COUNT)


def is_identifier(values: Floats) -> bool:
    """Whether `values` are whole numbers that count up or down the rows, or fill a narrow range."""
    values = values[~np.isnan(values)]
    distinct_count = len(np.unique(values))
    if distinct_count < max(MIN_IDENTIFIER_ROWS, MIN_DISTINCT_SHARE * len(values)) or (values % 1).any():
        return False
    steps = np.diff(values)
    is_narrow = np.ptp(values) < max(MAX_IDENTIFIER_SPREAD * values.min(), distinct_count)
    return bool(is_narrow or (steps >= 0).all() or (steps <= 0).all()) and not is_count(values)
