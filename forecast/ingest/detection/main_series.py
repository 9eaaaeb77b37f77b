"""Chooses the series that opens first, and the others that add up with it."""

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.dataset import Series
from forecast.ingest.detection.headings import UNKNOWN_SCORE, interpret_heading
from forecast.ingest.detection.subtotals import MAX_RESULT_LINES, MAX_UNNAMED_PARTS
from forecast.ingest.parsing import keywords

_NOT_INCOME = keywords.SURCHARGE + keywords.PROFIT + keywords.COST


def find_main_series(series: list[Series], candidates: list[int], values: Floats, is_list: bool) -> int:
    """Return the best-named of `candidates` that has data or, where it is one of several incomes, their total."""
    filled = [index for index in candidates if np.nan_to_num(values[index]).any()]
    filled = filled or np.flatnonzero(np.nan_to_num(values).any(axis=1))[:1].tolist() or candidates or [0]
    best = max(
        filled, key=lambda index: interpret_heading(series[index].name).score if series[index].kind != "price" else 0
    )
    parents = {name: index for index, total in enumerate(series) for name, _ in total.parts}
    if series[best].name not in parents:
        return _find_inexact_total(series, best, values)
    while (parent := parents.get(series[best].name)) is not None:
        total = series[parent]
        if total.name in _NOT_INCOME or any(sign < 0 or name in _NOT_INCOME for name, sign in total.parts):
            break
        # In a list, a total below one of its parts is what remains after charges.
        if is_list and np.nansum(values[parent]) < np.nansum(values[best]):
            break
        best = parent
    return best


def _find_inexact_total(series: list[Series], index: int, values: Floats) -> int:
    """Return the first total that is never below `index`, if that is only one line, such as "Online sales"."""
    heading = interpret_heading(series[index].name)
    if heading.is_generic or series[index].parts or series[index].kind != "flow" or len(series) > MAX_RESULT_LINES:
        return index
    for other, total in enumerate(series):
        is_total = (
            total.kind == "flow" and interpret_heading(total.name).is_total and total.currency == series[index].currency
        )
        if (
            is_total
            and total.name not in _NOT_INCOME + keywords.UNITS
            and not (values[other] < values[index]).any()
            and np.nansum(values[other]) > np.nansum(values[index])
        ):
            return other
    return index


def list_addends(series: list[Series], main: Series, is_table_of_parts: bool) -> tuple[str, ...]:
    """Return the name of `main` and of the series like it, such as regions, if the table lacks their total.

    Args:
        series: In the file's order.
        main: One of `series`.
        is_table_of_parts: Whether a series with an unknown heading is alike too, unless it follows the costs.
    """
    heading = interpret_heading(main.name)
    if len(series) > MAX_RESULT_LINES or main.kind != "flow" or main.parts or heading.is_generic or heading.is_total:
        return ()
    costs_start = next(
        (index for index in range(series.index(main), len(series)) if series[index].is_cost), len(series)
    )
    unnamed_stop = costs_start if is_table_of_parts and costs_start <= MAX_UNNAMED_PARTS else 0

    def is_peer(index: int, other: Series) -> bool:
        words = interpret_heading(other.name)
        is_income = words.is_revenue and not (words.is_generic or other.is_net or other.name in keywords.UNITS)
        is_alike = is_income or (index < unnamed_stop and (words.is_total or words.score == UNKNOWN_SCORE))
        return (
            is_alike and (other.kind, other.currency) == ("flow", main.currency) and not (other.is_cost or other.parts)
        )

    names = [other.name for index, other in enumerate(series) if is_peer(index, other)]
    return tuple(dict.fromkeys([main.name, *names])) if len(names) > 1 and main.name in names else ()
