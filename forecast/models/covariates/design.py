"""The design matrix of a daily or weekly series. A weekly step takes the mean of its seven days' columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.models.covariates import priors
from forecast.models.covariates.autocorrelation import ErrorModel
from forecast.models.covariates.drivers import Regressor
from forecast.models.covariates.holiday_dates import (
    MOVING_HOLIDAY_WINDOWS,
    get_moving_holidays,
    get_public_holidays,
    list_observed_holidays,
)
from forecast.models.covariates.inputs import PUBLIC_HOLIDAYS, Calendar
from forecast.models.covariates.priors import Prior

DAYS_PER_YEAR = 365.2425
MIN_DAYS_FOR_YEARLY_PATTERN = 350
# The level is piecewise linear. Its knots, in days before the end, are closer together in the recent past.
RECENT_KNOTS = (0, 14, 35)
KNOT_SPACING = 45
# Growth by a constant amount is concave on the log scale. These are the days in which it doubles the first level.
GROWTH_DAYS = (5, 30, 180)
# Days over which each of these fades by a factor of e.
TREND_DAMPING_DAYS = 180
RECENT_PATTERN_DAYS = 120
RECENT_DRIVER_DAYS = 180
# Windows relative to 25 December, when trade changes in most countries.
YEAR_END_WINDOWS = ((-14, -8), (-7, -1), (-4, -1), (-2, -2), (-1, -1), (0, 0), (1, 1), (2, 6), (6, 6), (7, 7), (8, 12))
YEAR_END_DAYS = range(-7, 10)
# The columns of a window longer than LONG_WINDOW_DAYS are scaled down, because long effects are smaller per day.
LONG_WINDOW_DAYS = 3
LONG_WINDOW_SCALE = 0.6

Role = Literal["level", "shift", "season", "year_end", "pattern", "holiday", "event", "driver", "weekday_driver"]


@dataclass(frozen=True)
class Term:
    """Columns whose coefficients share a prior variance.

    Attributes:
        role: What the columns describe.
        columns: Shape (columns, days) while they are built, and (columns, steps) in a `Design`.
        prior: The prior of the coefficients.
        source: For a holiday, event or driver, its name in `Calendar.excluded`.
    """

    role: Role
    columns: Any
    prior: Prior
    source: str = ""


@dataclass(frozen=True)
class Design:
    """The calendar of `history_length` training steps and the steps after them. Series on those dates share it."""

    first_day: int
    step: int
    history_length: int
    step_count: int
    calendar: Calendar

    @cached_property
    def days(self) -> Ints:
        return self.first_day + np.arange(self.step_count * self.step)

    @cached_property
    def weekdays(self) -> Ints:
        return (self.days + 3) % 7

    @cached_property
    def months(self) -> Any:
        return self.days.astype("M8[D]").astype("M8[M]")

    @cached_property
    def month_indexes(self) -> Ints:
        """Shape (days,). 0 for January."""
        return np.asarray(self.months.astype(np.int64) % 12)

    @cached_property
    def days_of_month(self) -> Ints:
        """Shape (days,). 0 for the first."""
        return np.asarray(self.days - self.months.astype("M8[D]").astype(np.int64))

    @cached_property
    def ages(self) -> Ints:
        """Shape (days,). Days before the last training day; negative in the future."""
        return self.history_length * self.step - 1 - np.arange(len(self.days))

    @cached_property
    def public_holidays(self) -> dict[str, Ints]:
        country = self.calendar.active_country
        first_year, last_year = self.months[[0, -1]].astype(np.int64) // 12 + 1970
        return get_public_holidays(country, int(first_year) - 1, int(last_year) + 1) if country else {}

    @cached_property
    def moving_holidays(self) -> dict[str, Ints]:
        """The days of each moving holiday that is not excluded, within a year of `days`."""
        return {
            name: days[(days > self.days[0] - DAYS_PER_YEAR) & (days < self.days[-1] + DAYS_PER_YEAR)]
            for name, days in get_moving_holidays().items()
            if name not in self.calendar.excluded
        }

    @cached_property
    def terms(self) -> list[Term]:
        """The terms that depend only on the dates. Each keeps the columns that are not zero throughout the history."""
        terms = []
        for term in (*self._build_level(), *self._build_patterns(), *self._build_holidays()):
            columns = self.average_by_step(np.asarray(term.columns, dtype=float))
            if len(columns := columns[columns[:, : self.history_length].any(axis=1)]):
                terms.append(Term(term.role, columns, term.prior, term.source))
        return terms

    @cached_property
    def matrix(self) -> Floats:
        """Shape (columns, steps). The columns of `terms`."""
        return np.vstack([term.columns for term in self.terms])

    @cached_property
    def complete_products(self) -> tuple[ErrorModel, Floats, Floats]:
        """For a series with no missing step: its error model, `matrix` times its precision, and the Gram matrix."""
        errors = ErrorModel(np.ones(self.history_length, dtype=bool), self.step)
        history = self.matrix[:, : self.history_length]
        projection = errors.apply_precision(history)
        return errors, projection, projection @ history.T

    def average_by_step(self, columns: Floats) -> Floats:
        """Return `columns` (..., days) as (..., steps)."""
        return columns if self.step == 1 else columns.reshape(*columns.shape[:-1], -1, self.step).mean(axis=-1)

    def mark_days(self, days: Any, window: tuple[int, int] = (0, 0)) -> Bools:
        """Return shape (days,): whether a day is in `window`, relative to any of `days`."""
        indexes = (np.asarray(days)[:, None] + np.arange(window[0], window[1] + 1) - self.first_day).ravel()
        mask = np.zeros(len(self.days), dtype=bool)
        mask[indexes[(indexes >= 0) & (indexes < len(mask))]] = True
        return mask

    def build_driver_terms(self, name: str, regressor: Regressor) -> list[Term]:
        """Return a driver's effect, its recent change, its effect on the next step, and its variation by weekday."""
        values = regressor.values
        recency = np.exp(-self.ages[self.step - 1 :: self.step].clip(0) / RECENT_DRIVER_DAYS)
        terms = [
            Term("driver", values[None], priors.DRIVER, name),
            Term("driver", (values * recency)[None], priors.RECENT_DRIVER, name),
            Term("driver", np.append(values[0], values[:-1])[None], priors.LAGGED_DRIVER, name),
        ]
        if self.step == 1:
            terms.append(Term("weekday_driver", self._weekday_columns * values, priors.DRIVER_BY_WEEKDAY, name))
        return terms

    @cached_property
    def _weekday_columns(self) -> Floats:
        return np.eye(7)[:, self.weekdays]

    def _build_level(self) -> Iterator[Term]:
        ages = self.ages
        knots = np.array([*RECENT_KNOTS, *range(RECENT_KNOTS[-1] + KNOT_SPACING, ages[0] + KNOT_SPACING, KNOT_SPACING)])
        lengths = np.diff(knots)[:, None]
        damped = TREND_DAMPING_DAYS * -np.expm1(np.minimum(ages, 0) / TREND_DAMPING_DAYS)
        yield Term("level", [np.ones(len(ages))], priors.INTERCEPT)
        time = ages[0] + np.where(ages > 0, -ages, damped)
        yield Term("level", [(time - ages[0]) / DAYS_PER_YEAR], priors.SLOPE)
        # The increments of a random walk, each with a variance in proportion to its length.
        increments = ((ages - knots[:-1, None]) / lengths).clip(0, 1) * np.sqrt(lengths / KNOT_SPACING)
        yield Term("level", increments, priors.LEVEL_CHANGE)
        yield Term("level", np.log1p(time / np.array(GROWTH_DAYS)[:, None]), priors.LINEAR_GROWTH)

    def _build_patterns(self) -> Iterator[Term]:
        year_phase = 2 * np.pi * self.days / DAYS_PER_YEAR
        month_starts, next_starts = self.months.astype("M8[D]"), (self.months + 1).astype("M8[D]")
        month_lengths = (next_starts - month_starts).astype(np.int64)
        month_phase = 2 * np.pi * self.days_of_month / month_lengths
        yield Term("pattern", _build_harmonics(month_phase, range(1, 5), 0.5), priors.DAY_OF_MONTH)
        has_year = self.history_length * self.step >= MIN_DAYS_FOR_YEARLY_PATTERN
        if has_year:
            yield Term("season", _build_harmonics(year_phase, range(1, 4), 1), priors.SLOW_YEARLY)
            yield Term("season", _build_harmonics(year_phase, range(4, 11), 1), priors.MEDIUM_YEARLY)
            yield Term("season", _build_harmonics(year_phase, range(11, 23), 0.5), priors.FAST_YEARLY)
            yield Term("season", np.eye(12)[:, self.month_indexes], priors.MONTH)
        years = np.arange(self.months[0].astype("M8[Y]") - 1, self.months[-1].astype("M8[Y]") + 1)
        christmases = (years.astype("M8[M]") + 11).astype("M8[D]").astype(np.int64) + 24
        yield Term("year_end", [self.mark_days(christmases, window) for window in YEAR_END_WINDOWS], priors.YEAR_END)
        if self.step > 1:
            return
        yield Term("year_end", [self.mark_days(christmases + day) for day in YEAR_END_DAYS], priors.YEAR_END_DAY)
        weekdays, recency = self._weekday_columns, np.exp(-self.ages.clip(0) / RECENT_PATTERN_DAYS)
        yield Term("pattern", weekdays, priors.WEEKDAY)
        yield Term("pattern", weekdays * recency, priors.RECENT_WEEKDAY)
        if has_year:
            by_season = np.vstack([weekdays * np.sin(year_phase), weekdays * np.cos(year_phase)])
            yield Term("pattern", by_season, priors.WEEKDAY_BY_SEASON)
        # Pay and promotions often follow a two-week cycle. The even harmonics are the weekly pattern.
        fortnight = _build_harmonics(2 * np.pi * self.days / 14, (1, 3), 1)
        yield Term("pattern", fortnight * np.exp(-np.abs(self.ages) / RECENT_PATTERN_DAYS), priors.FORTNIGHT)
        dates, days_left = self.days.astype("M8[D]"), month_lengths - self.days_of_month
        paydays = [
            *(self.days_of_month == day for day in (0, 1, 14)),
            *(days_left == count for count in (1, 2)),
            dates == np.busday_offset(month_starts, 0, roll="forward"),
            dates == np.busday_offset(next_starts - 1, 0, roll="backward"),
        ]
        yield Term("pattern", paydays, priors.PAYDAY)

    def _build_holidays(self) -> Iterator[Term]:
        if holidays := self.public_holidays:
            all_days = np.concatenate(list(holidays.values()))
            is_holiday = self.mark_days(all_days)
            adjacent = [self.mark_days(all_days + offset) & ~is_holiday for offset in (-3, -2, -1, 1, 2)]
            named = [self.mark_days(days) for days in holidays.values()]
            named_adjacent = [self.mark_days(days + lag) & ~is_holiday for days in holidays.values() for lag in (-1, 1)]
            yield Term("holiday", [is_holiday], priors.ANY_HOLIDAY, PUBLIC_HOLIDAYS)
            yield Term("holiday", adjacent, priors.NEAR_ANY_HOLIDAY, PUBLIC_HOLIDAYS)
            yield Term("holiday", named, priors.NAMED_HOLIDAY, PUBLIC_HOLIDAYS)
            yield Term("holiday", named_adjacent, priors.NEAR_NAMED_HOLIDAY, PUBLIC_HOLIDAYS)
        for name, days in self.moving_holidays.items():
            if len(days):
                columns = [
                    np.where(self.mark_days(days, window), _get_window_scale(window), 0.0)
                    for window in MOVING_HOLIDAY_WINDOWS[name]
                ]
                is_observed = name in list_observed_holidays(self.calendar.active_country)
                prior = priors.OBSERVED_MOVING_HOLIDAY if is_observed else priors.MOVING_HOLIDAY
                yield Term("holiday", columns, prior, name)
        for name, event_days in self.calendar.get_event_days().items():
            yield Term("event", [self.mark_days(event_days)], priors.EVENT, name)


def _get_window_scale(window: tuple[int, int]) -> float:
    return LONG_WINDOW_SCALE if window[1] - window[0] >= LONG_WINDOW_DAYS else 1.0


def _build_harmonics(phase: Floats, orders: Sequence[int], decay: float) -> Floats:
    """Return the sine and cosine of each multiple of `phase`, with amplitudes that fall as order ** -decay."""
    multiples = np.array(orders)[:, None]
    amplitudes = (orders[0] / multiples) ** decay
    return np.vstack([amplitudes * np.sin(multiples * phase), amplitudes * np.cos(multiples * phase)])
