"""Finds the steps on which a business was closed, and predicts those on which it will be."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.models.covariates.design import MIN_DAYS_FOR_YEARLY_PATTERN, Design

# Steps without sales are a closure if the probability of that many by chance is below this.
MAX_PROBABILITY = 0.005
# A weekday is closed if, in the last so many weeks, at least this fraction of its days had no sales.
WEEKDAY_RULES = ((8, 0.85), (52, 0.97))
# A date or a holiday is closed if it had no sales on its last occurrences, up to this many.
OCCURRENCE_COUNT = 3
# One occurrence is enough for a public holiday, unless days without sales are at least this common.
MAX_IDLE_RATE_FOR_HOLIDAYS = 0.25
# The days around a moving holiday that are tested. Those after Easter are Ascension, Whit Monday and Corpus Christi.
MOVING_HOLIDAY_OFFSETS = {"Easter": (-2, 0, 1, 39, 50, 60), "Black Friday": (-1, 0)}
DEFAULT_OFFSETS = range(-1, 7)
# A closure of this many days is a closed season if it is in the only year seen, or a shutdown if it has not ended.
LONG_CLOSURE_DAYS = 14


@dataclass(frozen=True)
class Closures:
    """The closures of one series.

    Attributes:
        closed: Shape (steps,). Past steps to leave out of the fit, and future steps to forecast as zero.
        is_shut_down: Whether the history ends in a long closure that no earlier year had.
    """

    closed: Bools
    is_shut_down: bool = False


def find_closures(values: Floats, excluded: Bools, design: Design) -> Closures:
    """Return the closures of one series.

    Args:
        values: Shape (history_length,). A closed step has 0 or, since exports often omit it, NaN.
        excluded: Shape (history_length,). Steps that the user left out, which are no evidence either way.
        design: The dates.
    """
    length, step = len(values), design.step
    idle = ~excluded & (np.isnan(values) | (values == 0))
    closed = np.zeros(design.step_count, dtype=bool)
    if not idle.any():
        return Closures(closed)
    # The probability of an idle step is measured a week after a sale, where closed weekdays and seasons hardly count.
    lag = 7 // step
    after_sale = idle[lag:][~(idle | excluded)[:-lag] & ~excluded[lag:]]
    idle_rate = (np.count_nonzero(after_sale) + 0.5) / (len(after_sale) + 1)
    min_run = np.log(MAX_PROBABILITY) / np.log(idle_rate)
    is_long = _get_run_lengths(idle) * step >= LONG_CLOSURE_DAYS
    idle_counts = np.bincount(np.flatnonzero(idle) % 7, minlength=7)
    for weekday in np.flatnonzero(idle_counts >= min(min_run, length // 7)) if step == 1 else ():
        recent = idle[weekday::7][~(excluded | is_long)[weekday::7]]
        closed[weekday::7] = np.isnan(values[weekday::7]).all() or any(
            np.count_nonzero(recent[-week_count:]) >= max(min_run, fraction * len(recent[-week_count:]))
            for week_count, fraction in WEEKDAY_RULES
        )
    informative = ~excluded & ~closed[:length]
    # A run anywhere in the history can start at any step, so it must be longer.
    min_free_run = np.log(MAX_PROBABILITY / length) / np.log(idle_rate)
    run_lengths = np.zeros(length, dtype=np.int64)
    run_lengths[informative] = _get_run_lengths(idle[informative])
    in_run = (run_lengths >= min_free_run) & (values == 0)
    in_long_run = in_run & is_long

    recurring = _find_yearly_closures(idle, informative, in_long_run, min_run, design)
    is_shut_down = bool(in_long_run[informative][-1:].any() and not recurring[:length][informative][-1])
    closed |= recurring
    if step == 1:
        closed |= _find_holiday_closures(idle, informative & ~in_long_run, idle_rate, min_run, design)
        # Each weekday's days in a row, with a separator after them.
        by_weekday = np.append(idle, np.zeros(7 + -length % 7, dtype=bool)).reshape(-1, 7).T
        in_run |= _get_run_lengths(by_weekday.ravel()).reshape(7, -1).T.ravel()[:length] >= min_free_run
    closed[:length] = (closed[:length] & (idle | ~informative)) | in_run
    return Closures(closed, is_shut_down)


def _get_run_lengths(mask: Bools) -> Ints:
    """Return, for each element of `mask`, the length of the run of True that it is in, or 0."""
    run_ids = np.cumsum(~mask)
    return np.where(mask, np.bincount(run_ids[mask], minlength=len(mask) + 1)[run_ids], 0)


def _find_yearly_closures(idle: Bools, informative: Bools, in_long_run: Bools, min_run: float, design: Design) -> Bools:
    """Return the steps whose date had no sales in each of its last years."""
    dates = design.month_indexes * 31 + design.days_of_month
    is_recent = design.ages[: len(idle) * design.step] < OCCURRENCE_COUNT * 365

    def count_by_date(mask: Bools) -> Ints:
        return np.bincount(dates[: len(is_recent)][np.repeat(mask, design.step) & is_recent], minlength=12 * 31)

    totals, idle_counts = count_by_date(informative), count_by_date(informative & idle)
    # A run that has not ended may be a shutdown, so on its own it predicts nothing.
    has_ended = np.arange(len(idle)) < np.flatnonzero(~idle).max(initial=0)
    has_year = len(idle) * design.step >= MIN_DAYS_FOR_YEARLY_PATTERN
    is_closed_season = (count_by_date(in_long_run & has_ended) > 0) & has_year
    # Each of 366 dates can be idle in any year, so a date needs one more year than a holiday.
    is_unlikely = totals >= max(2, np.floor(min_run) + 1)
    closed_dates = (idle_counts == totals) & (is_unlikely | is_closed_season)
    # A date that has so far fallen only on closed weekdays, or 29 February, follows the nearest date before it.
    previous = np.maximum.accumulate(np.where(totals > 0, np.arange(len(totals)), 0))
    closed_dates = np.where(totals > 0, closed_dates, (closed_dates & is_closed_season)[previous])
    return np.asarray(design.average_by_step(closed_dates[dates].astype(float)) > 0.5)


def _find_holiday_closures(idle: Bools, informative: Bools, idle_rate: float, min_run: float, design: Design) -> Bools:
    """Return the days of each public holiday, event and moving holiday that had no sales on its last occurrences."""
    length = len(idle)
    closed = np.zeros(design.step_count, dtype=bool)
    named = [*design.public_holidays.values(), *design.calendar.get_event_days().values()]
    masks = [design.mark_days(days) for days in named] if idle_rate < MAX_IDLE_RATE_FOR_HOLIDAYS else []
    outcomes = [idle[informative & mask[:length]][-OCCURRENCE_COUNT:] for mask in masks]
    public_outcomes = np.concatenate([np.zeros(0, dtype=bool), *outcomes[: len(design.public_holidays)]])
    is_usually_closed = np.count_nonzero(public_outcomes) > len(public_outcomes) / 2
    for index, (mask, outcome) in enumerate(zip(masks, outcomes, strict=True)):
        if outcome.all() if len(outcome) else is_usually_closed and index < len(design.public_holidays):
            closed |= mask
    for name, days in design.moving_holidays.items():
        # Shape (offsets, years).
        indexes = np.add.outer(MOVING_HOLIDAY_OFFSETS.get(name, DEFAULT_OFFSETS), days) - design.first_day
        past = indexes.clip(0, length - 1)
        if np.count_nonzero(idle[past]) < 2:
            continue
        is_seen = (indexes == past) & informative[past]
        is_seen &= np.cumsum(is_seen[:, ::-1], axis=1)[:, ::-1] <= OCCURRENCE_COUNT
        is_closed = (np.count_nonzero(is_seen, axis=1) >= max(2, np.floor(min_run))) & (idle[past] | ~is_seen).all(
            axis=1
        )
        if is_closed.any():
            closed |= design.mark_days(indexes[is_closed].ravel() + design.first_day)
    return closed
