"""What each driver, event and holiday does to a series, and what it is worth in the backtest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Ints
from forecast.core.errors import ForecastError
from forecast.core.settings import Settings
from forecast.evaluation.backtest import run_backtest
from forecast.evaluation.covariate_forecast import CovariateForecaster
from forecast.evaluation.training_data import TrainingData
from forecast.models.covariates.estimates import Coefficients, Estimate, list_daily_estimates, list_monthly_estimates
from forecast.models.covariates.inputs import EffectKind

# Each source of effects takes one more backtest.
MAX_TESTED_SOURCES = 8


@dataclass(frozen=True)
class Effect:
    """An association between a series and one driver, event or holiday.

    Attributes:
        name: The driver, event or holiday.
        kind: Which of the three it is.
        percent: The change in the series; -100 if it is closed. For a holiday or event, at its peak.
        lower: The lower bound of the 80% interval of `percent`.
        upper: The upper bound.
        unit: The period that `percent` refers to.
        contrast: For a driver, the two values that `percent` compares.
        periods: The indexes of the periods, past and future, in which it applies.
        error_with: The backtest's percent error with all effects, or NaN.
        error_without: The same without this one. Public holidays are left out together.
    """

    name: str
    kind: EffectKind
    percent: float
    lower: float
    upper: float
    unit: str
    contrast: tuple[float, float] | None
    periods: tuple[int, ...]
    error_with: float
    error_without: float


def estimate_effects(training: TrainingData, settings: Settings, extended_horizon: int) -> tuple[Effect, ...]:
    """Return the effects on the first series of `training`, which must be its only one.

    Args:
        training: The series.
        settings: Its model and horizon.
        extended_horizon: The periods that the fit extends to; at least the horizon.
    """
    if (forecaster := training.get_forecaster(settings.model)) is None:
        return ()
    end = int(training.ends[0])
    estimates = training.get_cached(
        ("effects", settings.model, extended_horizon), lambda: list(_list_estimates(forecaster, end, extended_horizon))
    )
    if not estimates:
        return ()

    def compute_error(source: str | None) -> float:
        covariates = training.covariates.exclude_source(source) if source else training.covariates
        try:
            ((score,),) = run_backtest(replace(training, covariates=covariates), [settings.model], settings.horizon)
        except ForecastError:
            return np.nan
        return score.percent_error

    sources = list(dict.fromkeys(estimate.source for estimate, _, _ in estimates))[:MAX_TESTED_SOURCES]
    errors, stop = {source: compute_error(source) for source in (None, *sources)}, end + settings.horizon
    return tuple(
        Effect(
            estimate.name,
            estimate.kind,
            percent=float(estimate.percents[0]),
            lower=float(estimate.percents[1]),
            upper=float(estimate.percents[2]),
            unit=unit,
            contrast=estimate.contrast,
            periods=tuple(np.unique(periods[(periods >= 0) & (periods < stop)]).tolist()),
            error_with=errors[None],
            error_without=errors.get(estimate.source, np.nan),
        )
        for estimate, unit, periods in estimates
    )


def _list_estimates(forecaster: CovariateForecaster, end: int, horizon: int) -> Iterator[tuple[Estimate, str, Ints]]:
    """Yield each estimate with the unit of its steps, and the period index of each step in which it applies."""
    rows, ends, timeline = np.array([0]), np.array([end]), forecaster.dataset.timeline
    for _, fit in forecaster.fit_days(rows, ends, horizon, with_partial=True):
        design, edge_days = fit.design, forecaster.get_edge_days(0, 0, end + horizon)
        for estimate in list_daily_estimates(fit):
            days = design.first_day + estimate.steps * design.step + design.step // 2
            yield estimate, "day" if design.step == 1 else "week", np.searchsorted(edge_days, days, side="right") - 1
        return
    for group in forecaster.fit_periods(rows, ends, horizon):
        values, offset = forecaster.fitted[0, :end], group.offsets[0]
        scale = float(np.nanmean(values + offset) / np.nanmean(np.abs(values))) if offset else 1.0
        coefficients = Coefficients(group.fit.coefficients[0], group.fit.covariance[0], group.matrix, scale)
        for estimate in list_monthly_estimates(coefficients, group.columns, group.regressors, end - group.first):
            yield estimate, timeline.unit, group.first + estimate.steps
