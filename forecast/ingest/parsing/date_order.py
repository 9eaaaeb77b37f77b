"""Infers whether a column's dates are day first, month first or year first."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.choices import ORDER_NAMES
from forecast.core.errors import AmbiguousError
from forecast.core.timeline import format_day
from forecast.ingest.parsing.dates import PeriodsByOrder


class _Regularity(NamedTuple):
    """The evidence for one date order, the strongest first. Orders are ranked by comparing these tuples."""

    has_only_month_starts: bool
    has_short_span: bool
    is_sorted: bool
    has_one_day_of_month: bool
    is_weekly: bool
    fits_separator: bool
    is_common_order: bool


def infer_date_order(cells: list[str], parsed: list[PeriodsByOrder], requested: str | None) -> str:
    """Return the order under which the most cells parse. Ties go to the most regular dates.

    Args:
        cells: The column's distinct cells, in order of first occurrence.
        parsed: The periods that each cell could denote.
        requested: The user's choice, which is returned if any cell parses under it.

    Raises:
        AmbiguousError: Orders that rank equally give different dates.
    """
    counts = Counter(order for options in parsed for order in options if order)
    if requested in counts or not counts:
        return requested or ""
    ordinals = {
        order: np.array([period.ordinal for options in parsed if (period := options.get("") or options.get(order))])
        for order, count in counts.items()
        if count == max(counts.values())
    }
    example = next(index for index, options in enumerate(parsed) if set(ordinals) & set(options))
    is_daily = next(iter(parsed[example].values())).unit == "day"
    max_span = 2 * min(np.ptp(values) for values in ordinals.values()) + (366 if is_daily else 0)
    ranks = {
        order: _measure_regularity(order, values, is_daily, max_span, cells[example])
        for order, values in ordinals.items()
    }
    best = [order for order, rank in ranks.items() if rank == max(ranks.values())]
    if all(np.array_equal(ordinals[order], ordinals[best[0]]) for order in best):
        return best[0]
    example = next(index for index, options in enumerate(parsed) if len({options.get(order) for order in best}) > 1)
    answers = {order: format_day(parsed[example][order].ordinal) if is_daily else ORDER_NAMES[order] for order in best}
    raise AmbiguousError(f"Which date is '{cells[example].strip()}'?", "date_order", answers)


def _measure_regularity(order: str, ordinals: Ints, is_daily: bool, max_span: int, example: str) -> _Regularity:
    days = ordinals.astype("M8[D]")
    day_of_month = (days - days.astype("M8[M]")).astype(int)
    steps = np.diff(ordinals)
    # Dotted dates are month first only on the evidence of more than a year.
    can_be_monthly = is_daily and not (order == "mdy" and "." in example and len(ordinals) <= 12)
    return _Regularity(
        has_only_month_starts=can_be_monthly and len(ordinals) > 1 and not day_of_month.any(),
        has_short_span=bool(np.ptp(ordinals) <= max_span),
        is_sorted=bool((steps > 0).all() or (steps < 0).all()),
        has_one_day_of_month=can_be_monthly and len(ordinals) > 2 and not np.ptp(day_of_month),
        is_weekly=is_daily and len(ordinals) > 3 and bool((np.abs(steps) == 7).all()),
        fits_separator=(order == "dmy" and "." in example) or (order == "ymd" and example.strip().isdecimal()),
        is_common_order=order != "years" and (order != "ymd" or not is_daily),
    )
