"""A single train and test split."""

import math
from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, safe_divide
from forecast.core.choices import DEFAULT_HORIZON, DEFAULT_HORIZONS
from forecast.core.errors import ForecastError
from forecast.core.periods import parse_period
from forecast.core.settings import Settings
from forecast.core.text import format_count
from forecast.evaluation.training_data import TrainingData

MAX_TEST_LENGTH = 1000
MIN_TRAINING_LENGTH = 3
# Two periods to fit and one to test.
MIN_HOLDOUT_LENGTH = 3
DEFAULT_TEST_FRACTION = 0.25


@dataclass(frozen=True)
class Holdout:
    """Forecasts and actuals of the test periods.

    Attributes:
        first: The index of the first test period.
        actual: Shape (series, periods).
        forecast: Shape (series, periods).
        bounds: Shape (4, series, periods).
        naive: Shape (series, periods). The last training value, repeated.
    """

    first: int
    actual: Floats
    forecast: Floats
    bounds: Floats
    naive: Floats

    @property
    def error(self) -> Floats:
        return self.actual - self.forecast

    @property
    def naive_error(self) -> Floats:
        return self.actual - self.naive

    @property
    def percent(self) -> Floats:
        return 100 * safe_divide(self.error, np.abs(self.actual), np.nan)


def _find_actuals_end(training: TrainingData) -> int:
    """Return the index after the last complete actual of any series."""
    return int(np.flatnonzero(~np.isnan(training.actuals).all(axis=0)).max(initial=-1)) + 1


def get_default_cutoff(training: TrainingData, horizon: int | None = None) -> int:
    """Return the index of the first test period: `horizon` from the end if given, or else a fraction of the data."""
    end = _find_actuals_end(training)
    if horizon:
        return max(end - horizon, min(MIN_TRAINING_LENGTH, end - 1))
    count = np.count_nonzero(~np.isnan(training.fitted[0]))
    max_length = DEFAULT_HORIZONS.get(training.dataset.timeline.unit, DEFAULT_HORIZON)
    return end - min(max_length, max(1, int(count * DEFAULT_TEST_FRACTION)))


def run_holdout(training: TrainingData, settings: Settings, horizon: int | None = None) -> Holdout:
    """Fit `settings.model` through `settings.train_through`, and forecast up to `horizon` of the later actuals."""
    timeline, end = training.dataset.timeline, _find_actuals_end(training)
    if settings.train_through is None:
        first = get_default_cutoff(training, horizon)
    else:
        first = math.floor(parse_period(settings.train_through, timeline).get_span(timeline)[1])
    if horizon is not None and horizon < 1:
        raise ForecastError(f"The horizon cannot be {horizon}.", hint="Use 1 or more.", code="invalid_horizon")
    if end < MIN_HOLDOUT_LENGTH:
        problem = f"A test needs {MIN_HOLDOUT_LENGTH} whole {timeline.unit}s: two to fit and one to predict."
        hint = f"Add {format_count(MIN_HOLDOUT_LENGTH - end, f'more {timeline.unit}')}."
        raise ForecastError(problem, hint, code="too_little_history")
    if not 0 < first < end:
        purpose = "test" if first > 0 else "fit"
        problem = f"A fit through {timeline.format_label(first - 1)} leaves nothing to {purpose}."
        hint = f"Choose from {timeline.format_code(1)} to {timeline.format_code(end - 2)}."
        raise ForecastError(problem, hint, code="invalid_cutoff")
    horizon = min(horizon or MAX_TEST_LENGTH, MAX_TEST_LENGTH, end - first)
    rows = np.arange(len(training.ends))
    result, naive = (
        training.forecast_windows(name, rows, np.full(len(rows), first), horizon) for name in (settings.model, "naive")
    )
    if np.isnan(result.point).all():
        raise training.explain_failure(settings.model, 0, first)
    return Holdout(first, training.actuals[:, first : first + horizon], result.point, result.bounds, naive.point)
