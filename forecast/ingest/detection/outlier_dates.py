"""Finds the few rows whose date is so far from the others that its year must be mistyped."""

from typing import NamedTuple

import numpy as np

from forecast.core.arrays import Bools, Ints
from forecast.core.choices import Unit
from forecast.core.timeline import DAYS_PER_UNIT, get_first_days

# At most this fraction of the rows, or one row, and this many distinct dates, can be outliers at each end.
MAX_OUTLIER_SHARE, MAX_OUTLIER_DATES = 0.02, 10
MIN_DISTINCT_DATES = 5
# The gap before an outlier is at least this many times the largest gap between the other dates.
MIN_GAP_RATIO = 4
# In days. The first is enough for a row that breaks the order of a sorted file, and the second for any row.
MIN_MISPLACED_GAP, MIN_DISTANT_GAP = 90, 3 * 365
MIN_SORTED_SHARE = 0.95
DAYS_PER_YEAR = 365.25
# In a file of up to the first number of rows, up to the second at each end are checked for a shift by whole years.
MAX_SHORT_FILE_ROWS, MAX_SHIFTED_ROWS = 150, 3
MIN_UNSHIFTED_ROWS = 4
# Between irregular dates, the next step may be this many times the longest so far.
IRREGULAR_STEP_RATIO = 2
# In days. Leap years and month lengths change a step by up to the first; the second is the longest quarter.
STEP_TOLERANCE, MAX_REGULAR_STEP = 4, 92


class OutlierDates(NamedTuple):
    """`rows` is a mask. `ambiguous_row` is the index of one of them that may only be out of order."""

    rows: Bools
    ambiguous_row: int | None = None


def find_outlier_dates(ordinals: Ints, unit: Unit) -> OutlierDates:
    """Return the outliers among `ordinals`, of shape (rows,) and in file order."""
    no_outliers = OutlierDates(np.zeros(len(ordinals), dtype=bool))
    if len(ordinals) < MIN_DISTINCT_DATES:
        return no_outliers
    earliest = ordinals.min()
    counts = np.bincount(ordinals - earliest)
    distinct = np.flatnonzero(counts) + earliest
    if len(distinct) < MIN_DISTINCT_DATES:
        return no_outliers
    counts, max_rows = counts[counts > 0], max(1, MAX_OUTLIER_SHARE * len(ordinals))
    max_dates = min(MAX_OUTLIER_DATES, len(distinct) // 4)
    low_count, high_count = (np.count_nonzero(side[:max_dates].cumsum() <= max_rows) for side in (counts, counts[::-1]))
    core = distinct[low_count : len(distinct) - high_count]
    days_per_unit = DAYS_PER_UNIT[unit]
    min_gap = max(MIN_GAP_RATIO * int(np.diff(core).max()), MIN_MISPLACED_GAP / days_per_unit)
    # Yearly statistics often start with a few distant years.
    distant_gap = np.inf if unit == "year" else max(min_gap, MIN_DISTANT_GAP / days_per_unit, np.ptp(core) / 2)

    def mask_beyond(gap: float) -> Bools:
        wide = np.flatnonzero(np.diff(distinct) >= gap)
        first = distinct[wide[wide < low_count].max(initial=-1) + 1]
        last = distinct[wide[wide >= len(distinct) - 1 - high_count].min(initial=len(distinct) - 1)]
        return np.asarray((ordinals < first) | (ordinals > last))

    if np.diff(distinct).max() < min_gap or not (is_isolated := mask_beyond(min_gap)).any():
        return no_outliers
    is_distant, is_misplaced = (
        mask_beyond(distant_gap),
        _find_misplaced_rows(get_first_days(ordinals, unit), is_isolated),
    )
    # At either end of a short file only one neighbour suggests a typo, and the row is much of the data.
    ends = [0, len(ordinals) - 1] if MAX_OUTLIER_SHARE * len(ordinals) < 1 else []
    ambiguous_row = next((row for row in ends if is_misplaced[row] and not is_distant[row]), None)
    return OutlierDates(is_distant | is_misplaced, ambiguous_row)


def find_shifted_row(ordinals: Ints, unit: Unit) -> int | None:
    """Return the index at which an end of a short, sorted file jumps by whole years and otherwise continues.

    `ordinals` has shape (rows,), in file order.
    """
    if len(ordinals) > MAX_SHORT_FILE_ROWS:
        return None
    days = get_first_days(ordinals, unit)
    for rows in (np.arange(len(days)), np.arange(len(days))[::-1]):
        steps = np.diff(days[rows])
        for count in range(1, min(MAX_SHIFTED_ROWS, len(days) - MIN_UNSHIFTED_ROWS) + 1):
            regular_steps, end_steps = np.split(steps * np.sign(steps[:-count].sum()), [-count])
            if regular_steps.min() < 0 or not 0 < regular_steps.max() <= MAX_REGULAR_STEP:
                continue
            year_counts = np.round(end_steps / DAYS_PER_YEAR)
            remainders = end_steps - year_counts * DAYS_PER_YEAR
            min_step, max_step = regular_steps.min() - STEP_TOLERANCE, regular_steps.max() + STEP_TOLERANCE
            if np.ptp(regular_steps) > STEP_TOLERANCE:
                min_step, max_step = -1, min(IRREGULAR_STEP_RATIO * regular_steps.max(), MAX_REGULAR_STEP)
            if year_counts[0] and ((min_step <= remainders) & (remainders <= max_step)).all():
                return int(rows[-count])
    return None


def _find_misplaced_rows(days: Ints, is_isolated: Bools) -> Bools:
    """Return the isolated rows that are out of order among sorted rows, and that another year would put in order."""
    rows = np.flatnonzero(~is_isolated)
    others, indexes = days[rows], np.arange(len(days))
    steps = np.diff(others)
    direction = 1 if others[-1] >= others[0] else -1
    if np.mean(direction * steps[steps != 0] > 0) < MIN_SORTED_SHARE:
        return np.zeros(len(days), dtype=bool)
    belongs_first = direction * (days - others[0]) < 0
    is_out_of_order = np.where(belongs_first, indexes > rows[0], indexes < rows[-1])
    offsets = (days - others[np.searchsorted(rows, indexes).clip(max=len(rows) - 1)]) % DAYS_PER_YEAR
    max_offset = np.diff(np.unique(others)).max() + DAYS_PER_UNIT["month"]
    return np.asarray(is_isolated & is_out_of_order & (np.minimum(offsets, DAYS_PER_YEAR - offsets) <= max_offset))
