"""Finds the last period of actuals. Placeholder zeros, and figures for future periods, are not history."""

import datetime

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.errors import AmbiguousError
from forecast.core.timeline import Timeline

# A fiscal year or quarter may be named up to a year ahead of the calendar.
MAX_PERIODS_AHEAD = {"quarter": 4, "year": 1}


def get_current_period(timeline: Timeline, today: datetime.date) -> tuple[int, float] | None:
    """Return the index of the period that contains `today`, and the fraction of it that has elapsed."""
    if timeline.style != "dated":
        return None
    day = int(np.datetime64(today, "D").astype(int))
    index = int(timeline.find_indexes(day))
    start, stop = timeline.get_start_days([index, index + 1])
    return index, float((day + 1 - start) / (stop - start))


def find_last_actual(
    values: Floats, incomes: Floats, timeline: Timeline, today: datetime.date, zeros_are_actuals: bool
) -> int:
    """Return the index of the last actual in the main series' `values`, of shape (periods,).

    Trailing zeros are placeholders from today's period on. Earlier ones are actuals if `zeros_are_actuals`,
    if the history has had as long a run of zeros, as a seasonal business has, and if any of `incomes`, of
    shape (series, periods), was still being entered.

    Raises:
        AmbiguousError: Other trailing zeros, which could be either.
    """
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return len(values) - 1
    current = get_current_period(timeline, today)
    past = known[known <= current[0] + MAX_PERIODS_AHEAD.get(timeline.unit, 0)] if current else known
    known = past if len(past) > 2 else known
    nonzero = known[values[known] != 0]
    if zeros_are_actuals or not len(nonzero):
        return int(known[-1])
    last_nonzero = int(nonzero[-1])
    last_elapsed = int(known[known < current[0]].max(initial=last_nonzero) if current else known[-1])
    # Positions in `known`, so that gaps do not count as zeros.
    *positions, last_position = np.searchsorted(known, [*nonzero, last_elapsed])
    has_precedent = last_position - positions[-1] < np.diff(positions).max(initial=1)
    # A value that only repeats the one before may be a formula or a fixed amount.
    previous, latest = np.nan_to_num(incomes[:, [last_elapsed - 1, last_elapsed]]).T
    if has_precedent or ((latest != 0) & (latest != previous)).any():
        return last_elapsed
    span = timeline.format_span(last_nonzero + 1, last_elapsed)
    answers = {
        timeline.format_code(index): f"{meaning}; {_describe_last_season(values[: index + 1], timeline)}"
        for index, meaning in ((last_nonzero, "not entered yet"), (last_elapsed, "really zero"))
    }
    raise AmbiguousError(f"The figures for {span} are 0. Where do the actuals end?", "actuals_through", answers)


def _describe_last_season(values: Floats, timeline: Timeline) -> str:
    """Return the total and mean of the last season of `values`, with the periods that it covers."""
    first = max(len(values) - timeline.season_length, 0)
    total, mean = np.nansum(values[first:]), np.nanmean(values[first:])
    return f"{timeline.format_span(first, len(values) - 1)} comes to {total:,.0f}, or {mean:,.0f} a {timeline.unit}"
