"""Finds which series are sums of others, from the numbers themselves."""

import itertools
from dataclasses import replace

import numpy as np

from forecast.core.arrays import Floats, Ints
from forecast.core.dataset import Series
from forecast.ingest.detection.headings import interpret_heading

# A table with more lines named like revenue or profit than this lists shops or products, and is no statement.
MAX_RESULT_LINES = 300
MAX_UNNAMED_PARTS, MAX_SIGNED_PARTS, MAX_MIXED_PARTS = 60, 40, 5
MIN_UNNAMED_PERIODS = 3
MAX_ROUNDING_SHARE = 0.01
Parts = dict[int, list[tuple[int, int]]]


def link_subtotals(series: list[Series], values: Floats) -> list[Series]:
    """Return `series` with each subtotal's parts. A blank that a subtotal confirms becomes 0, in `values` itself."""
    flows = [index for index, item in enumerate(series) if item.kind == "flow"]
    # Totals usually follow their rows, and sometimes lead them.
    candidates = _list_candidates(series, flows)
    subtotals = _find_subtotals(candidates, values, flows) or _find_subtotals(candidates, values, flows[::-1])
    if not subtotals and 2 < len(flows) <= MAX_UNNAMED_PARTS:
        largest = flows[int(np.argmax(np.nansum(np.abs(values[flows]), axis=1)))]
        subtotals = _find_subtotals(candidates, values, [*(index for index in flows if index != largest), largest])
    series = list(series)
    for total_index, parts in reversed(subtotals.items()):
        total = series[total_index]
        series[total_index] = replace(total, parts=tuple((series[index].name, sign) for index, sign in sorted(parts)))
        for index, sign in parts:
            values[index, np.isnan(values[index]) & ~np.isnan(values[total_index])] = 0
            is_cost = total.is_cost if sign > 0 else interpret_heading(total.name).is_profit
            if is_cost and not interpret_heading(series[index].name).is_profit:
                series[index] = replace(series[index], is_cost=True)
    return series


def _list_candidates(series: list[Series], flows: list[int]) -> dict[int, bool]:
    """Return the indexes of the series that may be subtotals, each with whether it is named as a total."""
    headings = {index: interpret_heading(series[index].name) for index in flows}
    results = [index for index, heading in headings.items() if heading.is_profit or heading.is_revenue]
    totals = [index for index, heading in headings.items() if heading.is_total]
    return dict.fromkeys(results if len(results) <= MAX_RESULT_LINES else [], False) | dict.fromkeys(totals, True)


def _find_subtotals(candidates: dict[int, bool], values: Floats, order: list[int]) -> Parts:
    """Series are pushed on a stack. A subtotal pops its parts, and is then pushed itself."""
    stack: list[int] = []
    parts: Parts = {}
    positions = [position for position, index in enumerate(order[:-1]) if index in candidates] if candidates else []
    for previous, position in itertools.pairwise([0, *positions, len(order) - 1] if order else []):
        stack += order[previous:position]
        index = order[position]
        is_named, is_known = candidates.get(index, False), ~np.isnan(values[index])
        nearest = stack[::-1] if is_named or index == order[-1] else stack[: -MAX_UNNAMED_PARTS - 1 : -1]
        if nearest and (signs := _match_signs(values, np.array(nearest), index, np.flatnonzero(is_known), is_named)):
            parts[index] = [(stack.pop(), sign) for sign in signs]
    return parts


def _match_signs(values: Floats, nearest: Ints, index: int, periods: Ints, is_named: bool) -> list[int]:
    """Return the signs with which the first few of `nearest` add up to the series `index`; empty if they do not."""
    total = values[index, periods]

    def get_addends(count: int) -> Floats:
        return np.nan_to_num(values[nearest[:count]][:, periods])

    if not total.any() or (len(total) < MIN_UNNAMED_PERIODS and not is_named):
        return [1] if is_named and not get_addends(1).any() else []
    # A printed report rounds each line, so the sum may be off by half a unit for each.
    rounding = (0.05 if (total % 1).any() else 0.5) if is_named else 0.006
    max_error = MAX_ROUNDING_SHARE * np.abs(total).max()

    def is_sum(sums: Floats, count: int) -> bool:
        return bool((np.abs(sums - total) <= min(rounding * (count + 1), max_error) + 1e-9 * np.abs(total)).all())

    # The first period rules out nearly every count, at a fraction of the cost.
    first_sums = np.nan_to_num(values[nearest, periods[0]]).cumsum()
    first_errors = np.abs(first_sums - total[0]) - 1e-9 * abs(total[0])
    # The rounding allowed to thousands of lines exceeds whole lines, so an exact count is tried first.
    counts = (np.flatnonzero(first_errors <= max_error) + 1).tolist()
    for count in sorted(counts, key=lambda count: first_errors[count - 1] > 0):
        if (is_named or count > 1) and is_sum(get_addends(count).sum(axis=0), count):
            return [1] * count
    addends = get_addends(MAX_SIGNED_PARTS)
    for count in range(2, len(addends) + 1):
        # The farthest line is the income. In a short run each other may go either way; in a long one all are costs.
        choices = itertools.product((-1, 1), repeat=count - 1) if count <= MAX_MIXED_PARTS else [(-1,) * (count - 1)]
        for signs in choices:
            if is_sum(np.array([*signs, 1]) @ addends[:count], count):
                return [*signs, 1]
    return []
