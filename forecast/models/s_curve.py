"""The logistic S-curve."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.errors import ForecastError
from forecast.models.base import Batch, Capabilities, Forecast
from forecast.models.curves import build_time_axis
from forecast.models.descent import descend
from forecast.models.least_squares import Solution, solve_least_squares

LOGISTIC_PARAMETER_COUNT = 3
LOGISTIC_MAX_STEPS = 80
# Multiples of a row's maximum. A ceiling above MAX_CEILING means that the optimizer diverged.
INITIAL_CEILING = 1.2
MAX_CEILING = 50
# The initial rate times the range of x.
INITIAL_LOGIT_RANGE = 4


def evaluate_logistic(x: Floats, ceiling: Any, rate: Any, midpoint: Any) -> Floats:
    """Return ceiling / (1 + exp(-rate (x - midpoint))) without overflow. The arguments broadcast."""
    values: Floats = ceiling * (1 + np.tanh(rate * (x - midpoint) / 2)) / 2
    return values


@dataclass(frozen=True)
class SCurveFit:
    """A logistic curve for each row, with the methods and array shapes of `CurveFit`.

    Attributes:
        coefficients: Shape (rows, 3): ceiling, rate and midpoint; NaN where the fit did not converge.
        solution: The linearized fit, which gives approximate prediction intervals.
    """

    coefficients: Floats
    solution: Solution

    def evaluate_at(self, x: Floats) -> Floats:
        return evaluate_logistic(x[0], *self.coefficients.T[:, :, None])

    def predict_at(self, x: Floats) -> Forecast:
        jacobian = _compute_jacobian(x[0], self.coefficients)
        return self.solution.compute_prediction_intervals(self.evaluate_at(x), jacobian)

    def solve_for_x(self, row: int, target: float) -> float:
        ceiling, rate, midpoint = self.coefficients[row]
        return float(midpoint - math.log(ceiling / target - 1) / rate) if 0 < target / ceiling < 1 else math.nan


@dataclass(frozen=True)
class SCurve:
    """The logistic curve, with the methods and array shapes of `Curve`."""

    title = "S-curve"
    capabilities = Capabilities(is_iterative=True)

    def get_min_train_length(self, season_length: int) -> int:
        return LOGISTIC_PARAMETER_COUNT + 2

    def fit_rows(self, x: Floats, values: Floats, season_length: int = 1) -> SCurveFit:
        x_values = np.broadcast_to(x[0], values.shape)
        coefficients = np.array([_fit_logistic(*row) for row in zip(x_values, values, strict=True)])
        residuals = values - evaluate_logistic(x_values, *coefficients.T[:, :, None])
        jacobian = [np.nan_to_num(term) for term in _compute_jacobian(x_values, coefficients)]
        return SCurveFit(coefficients, solve_least_squares(jacobian, residuals))

    def forecast_batch(self, batch: Batch, horizon: int) -> Forecast:
        past_x, future_x = build_time_axis(batch, horizon)
        return self.fit_rows(past_x, batch.values).predict_at(future_x)


def _fit_logistic(x: Floats, values: Floats) -> Floats:
    """Return the ceiling, rate and midpoint for `x` and `values` of shape (points,), or three NaN."""
    x, values = x[~np.isnan(values)], values[~np.isnan(values)]
    if len(values) > LOGISTIC_PARAMETER_COUNT and np.ptp(values) and (maximum := values.max()) > 0:
        start = [INITIAL_CEILING, math.copysign(INITIAL_LOGIT_RANGE / np.ptp(x), values[-1] - values[0]), x.mean()]
        with contextlib.suppress(ForecastError):
            result = descend(evaluate_logistic, x, values / maximum, start, LOGISTIC_MAX_STEPS)
            ceiling, rate, midpoint = result.parameters
            if 0 < ceiling < MAX_CEILING:
                return np.array([ceiling * maximum, rate, midpoint])
    return np.full(LOGISTIC_PARAMETER_COUNT, np.nan)


def _compute_jacobian(x: Floats, coefficients: Floats) -> list[Floats]:
    """Return the derivative with respect to each coefficient, each with shape (rows, points)."""
    ceiling, rate, midpoint = coefficients.T[:, :, None]
    fraction = evaluate_logistic(x, 1.0, rate, midpoint)
    derivative = ceiling * fraction * (1 - fraction)
    return [fraction, derivative * (x - midpoint), -derivative * rate]
