"""Holiday, event and driver effects on monthly, quarterly and yearly series, by generalized least squares on logs.

Level, slope and season are in the error covariance, as in regARIMA, so only the effects are coefficients. The
caller divides them out, forecasts the rest with any model, and multiplies them back in.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints, interpolate_gaps, row_mean, row_quantile, safe_divide
from forecast.models.covariates.holiday_dates import get_moving_holidays, get_public_holidays, list_observed_holidays
from forecast.models.covariates.inputs import PUBLIC_HOLIDAYS, Calendar, EffectKind
from forecast.models.least_squares import invert_cholesky_factor

MAX_PERIODS = 144
MIN_PERIODS = 6
MIN_YEARS_FOR_MOVING_HOLIDAYS = 2.5
# The days before and the days from each moving holiday. A column is the fraction of a window that is in a period.
HOLIDAY_WINDOWS = {
    "Easter": ((-10, -1), (0, 7)),
    "Lunar New Year": ((-14, -1), (0, 13)),
    "Ramadan": ((-30, -1), (0, 6)),
    "Diwali": ((-20, -1), (0, 5)),
    "Black Friday": ((0, 3), (4, 10)),
}
# The robust score statistic (chi-squared, 2 degrees of freedom) that a moving holiday needs, and the lower one if
# the chosen country observes it. Residuals are clipped at SCORE_CLIP medians, so that one outlier cannot reach it.
MIN_SCORE = 18.0
MIN_OBSERVED_SCORE = 6.0
SCORE_CLIP = 4.0
# Candidate error models: the variance of the season and of a level change, relative to the noise. Each series takes
# the most likely.
ERROR_MODELS = tuple((season, walk) for season in (0.0, 3.0, 40.0) for walk in (0.08, 1.5))
INTERCEPT_VARIANCE = 1e4
SLOPE_VARIANCE = 0.1
SEASON_CORRELATION = 0.99
PRIOR_SCALE = 0.3
# A coefficient's prior variance is re-estimated as its square, down to this fraction of the initial one.
MIN_PRIOR_FRACTION = 1e-4
ITERATION_COUNT = 3
MIN_NOISE_VARIANCE = 1e-8
EXCLUSION_PENALTY = 1e30


@dataclass(frozen=True)
class Column:
    """What a regressor describes. One with a `min_score` is tested, and selected only if the history supports it."""

    source: str
    kind: EffectKind
    min_score: float = 0.0


@dataclass(frozen=True)
class MonthlyFit:
    """Effects on the log scale.

    Attributes:
        coefficients: Shape (rows, columns). 0 for a column that was not is_selected.
        covariance: Shape (rows, columns, columns).
    """

    coefficients: Floats
    covariance: Floats


def build_calendar_columns(edge_days: Ints, calendar: Calendar, per_year: int) -> tuple[list[Column], Floats]:
    """Return the calendar's regressors, with shape (columns, periods).

    Args:
        edge_days: Shape (periods + 1,). Each period's first day, then the day after the last period.
        calendar: The country and the events.
        per_year: Periods per year.
    """

    def count_days(days: Sequence[int] | Ints) -> Floats:
        return np.diff(np.searchsorted(np.sort(days), edge_days)).astype(float)

    columns, values = [], []
    country = calendar.active_country if per_year > 1 else None
    for name, days in get_moving_holidays().items() if per_year > 1 else ():
        for first, last in HOLIDAY_WINDOWS[name] if name not in calendar.excluded else ():
            columns.append(
                Column(name, "holiday", MIN_OBSERVED_SCORE if name in list_observed_holidays(country) else MIN_SCORE)
            )
            values.append(count_days((days[:, None] + np.arange(first, last + 1)).ravel()) / (last + 1 - first))
    if country:
        first_year, last_year = edge_days[[0, -1]].astype("M8[D]").astype("M8[Y]").astype(np.int64) + 1970
        holidays = get_public_holidays(country, int(first_year), int(last_year))
        days = np.unique(np.concatenate([np.zeros(0, dtype=np.int64), *holidays.values()]))
        columns.append(Column(PUBLIC_HOLIDAYS, "holiday"))
        values.append(count_days(days[np.is_busday(days.astype("M8[D]"))]) / np.diff(edge_days))
    for name, event_days in calendar.get_event_days().items():
        counts = count_days(sorted(set(event_days)))
        columns.append(Column(name, "event"))
        values.append(safe_divide(counts, counts.max()))
    return columns, np.array(values).reshape(len(values), len(edge_days) - 1)


@functools.cache
def _build_whiteners(season_length: int) -> Floats:
    """Return the inverse Cholesky factor of each error model, with shape (models, MAX_PERIODS, MAX_PERIODS).

    The leading block of a factor is the factor of a shorter series, so one serves every length.
    """
    time = np.arange(MAX_PERIODS)
    lags = np.abs(time[:, None] - time)
    same_season = np.where((lags % season_length == 0) & (season_length > 1), 1.0, 0.0)
    common = np.eye(MAX_PERIODS) + INTERCEPT_VARIANCE + SLOPE_VARIANCE * np.outer(time, time)
    seasonal = same_season * SEASON_CORRELATION ** (lags / season_length)
    covariances = [common + season * seasonal + walk * np.minimum.outer(time, time) for season, walk in ERROR_MODELS]
    return np.array([invert_cholesky_factor(covariance) for covariance in covariances])


def fit_monthly_effects(logs: Floats, matrix: Floats, columns: Sequence[Column], season_length: int) -> MonthlyFit:
    """Fit series that have the same periods and regressors.

    Args:
        logs: Shape (rows, periods). Logarithms, with NaN for a missing value.
        matrix: Shape (columns, periods).
        columns: The description of each row of `matrix`.
        season_length: Periods per seasonal cycle.
    """
    logs, matrix = logs[:, -MAX_PERIODS:], matrix[:, -MAX_PERIODS:]
    counts = np.count_nonzero(~np.isnan(logs), axis=1)
    logs = np.nan_to_num(interpolate_gaps(logs) if np.isnan(logs).any() else logs) - row_mean(logs)[:, None]
    length = logs.shape[1]
    whiteners = _build_whiteners(season_length)[:, :length, :length]
    white_matrix = (matrix - matrix.mean(axis=1, keepdims=True)) @ whiteners.transpose(0, 2, 1)
    grams = white_matrix @ white_matrix.transpose(0, 2, 1)
    is_tested = np.array([column.min_score > 0 for column in columns])
    can_test = counts >= MIN_YEARS_FOR_MOVING_HOLIDAYS * season_length

    coefficients = np.zeros((len(logs), len(columns)))
    covariance = np.zeros((*coefficients.shape, len(columns)))
    prior_variances = np.full(coefficients.shape, PRIOR_SCALE**2)
    freedom = np.maximum(counts - 1 - np.count_nonzero(~is_tested), 1)
    rows = np.flatnonzero(counts >= MIN_PERIODS)
    for _ in range(ITERATION_COUNT):
        whitened = (logs[rows] - coefficients[rows] @ matrix) @ whiteners.transpose(0, 2, 1)
        squares = (whitened**2).sum(axis=2) + MIN_NOISE_VARIANCE
        log_determinants = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
        models = np.argmax(log_determinants[:, None] - length / 2 * np.log(squares), axis=0)
        noise_variance = squares[models, np.arange(len(rows))] / freedom[rows]
        is_selected = np.zeros((len(rows), len(columns)), dtype=bool)
        projections = np.zeros(is_selected.shape)
        for model in np.unique(models):
            group, design = models == model, white_matrix[model]
            white_logs = logs[rows[group]] @ whiteners[model].T
            unexplained = white_logs - np.where(is_tested, 0.0, coefficients[rows[group]]) @ design
            is_supported = _test_columns(unexplained, design, columns) & can_test[rows[group], None]
            is_selected[group] = ~is_tested | is_supported
            projections[group] = white_logs @ design.T
        coefficients[rows] = 0
        active = is_selected.any(axis=1)
        rows, noise_variance = rows[active], noise_variance[active, None]
        if not len(rows):
            break
        penalties = np.where(is_selected[active], noise_variance / prior_variances[rows], EXCLUSION_PENALTY)
        inverse = np.linalg.inv(grams[models[active]] + penalties[:, :, None] * np.eye(len(columns)))
        coefficients[rows] = np.where(is_selected[active], np.einsum("rij,rj->ri", inverse, projections[active]), 0.0)
        covariance[rows] = inverse * noise_variance[:, :, None]
        prior_variances[rows] = coefficients[rows] ** 2 + MIN_PRIOR_FRACTION * PRIOR_SCALE**2
    return MonthlyFit(coefficients, covariance)


def _test_columns(residuals: Floats, matrix: Floats, columns: Sequence[Column]) -> Bools:
    """Return shape (rows, columns): whether the whitened `residuals` (rows, periods) support each tested source."""
    limit = SCORE_CLIP * row_quantile(np.abs(residuals), 0.5)[:, None]
    clipped = residuals.clip(-limit, limit)
    projections = (clipped @ matrix.T) / np.sqrt((clipped**2).mean(axis=1, keepdims=True) + MIN_NOISE_VARIANCE)
    sources = np.array([column.source for column in columns])
    same_source = sources[:, None] == sources
    # The prior keeps a holiday that has not moved within the history from dividing by zero.
    blocks = np.where(same_source, matrix @ matrix.T, 0.0) + np.eye(len(columns)) * (0.05 / PRIOR_SCALE) ** 2
    scores = (projections @ np.linalg.inv(blocks) * projections) @ np.where(same_source, 1.0, 0.0)
    return np.asarray(scores >= [column.min_score for column in columns])
