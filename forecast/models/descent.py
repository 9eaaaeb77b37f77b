"""Nonlinear least squares by the Levenberg-Marquardt method."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from forecast.core.arrays import Floats, safe_divide
from forecast.core.errors import ForecastError
from forecast.models.regression import validate_points

# The search ends when a step changes the parameters, or is predicted to change the squared error, by less than this
# fraction.
TOLERANCE = 1e-12
INITIAL_DAMPING = 1e-3
# The relative step of a forward difference: the square root of the machine epsilon.
DIFFERENCE_STEP = 2.0**-26


@dataclass(frozen=True)
class Descent:
    """The result of `descend`: the fitted `parameters`, the residual standard error, and the evaluation count."""

    function: Callable[..., Any]
    parameters: Floats
    sigma: float
    steps: int

    def at(self, x: ArrayLike) -> Any:
        """Return the fitted function at `x`."""
        return self.function(np.asarray(x, dtype=float), *self.parameters)


def descend(function: Callable[..., Any], x: ArrayLike, y: ArrayLike, start: ArrayLike, steps: int = 500) -> Descent:
    """Minimize the squared error of `function(x, *parameters)`. Raise ForecastError if it does not converge.

    Args:
        function: Returns an array of shape (points,).
        x: Shape (points,) or (points, variables).
        y: Shape (points,), with NaN for a missing value.
        start: Shape (parameters,). The initial parameters.
        steps: The maximum number of function evaluations.

    >>> descend(lambda x, k, b: k * x + b, [1, 2, 3], [1, 2, 4], start=[0, 0]).parameters.round(4).tolist()
    [1.5, -0.6667]
    """
    initial = np.atleast_1d(np.asarray(start, dtype=float))
    x_values, y_values = validate_points(x, y, len(initial))
    if y_values.ndim > 1:
        problem = f"y has shape {y_values.shape}, and descend fits one series."
        raise ForecastError(problem, hint="Pass y as one list of numbers.", code="invalid_shape")
    x_values, y_values = x_values[~np.isnan(y_values)], y_values[~np.isnan(y_values)]
    scale = np.abs(y_values).max() or 1.0

    def compute_fitted(parameters: Floats) -> Floats:
        return np.broadcast_to(function(x_values, *parameters) / scale, y_values.shape)

    with np.errstate(all="ignore"):
        if not np.isfinite(compute_fitted(initial)).all():
            problem = f"The function is not finite at start={initial.tolist()}."
            raise ForecastError(problem, hint="Pass other starting parameters.", code="not_finite")
        result = _minimize_squares(compute_fitted, y_values / scale, initial, steps)
    if result is None:
        problem = f"The fit did not converge in {steps} steps from start={initial.tolist()}."
        raise ForecastError(problem, hint="Pass other starting parameters, or more steps.", code="not_converged")
    parameters, squared_error, step_count = result
    degrees_of_freedom = len(y_values) - len(initial)
    sigma = scale * math.sqrt(squared_error / degrees_of_freedom) if degrees_of_freedom else math.nan
    return Descent(function, parameters, sigma, step_count)


def _minimize_squares(
    compute_fitted: Callable[[Floats], Floats], targets: Floats, parameters: Floats, max_steps: int
) -> tuple[Floats, float, int] | None:
    """Return the parameters at a minimum, its squared error and the step count; None if `max_steps` is reached."""
    fitted, damping, scales = compute_fitted(parameters), INITIAL_DAMPING, np.zeros(len(parameters))
    has_moved = True
    for step_count in range(1, max_steps):
        squared_error = ((fitted - targets) ** 2).sum()
        if has_moved:
            offsets = np.diag(DIFFERENCE_STEP * np.maximum(np.abs(parameters), 1))
            differences = np.array([compute_fitted(parameters + offset) - fitted for offset in offsets])
            jacobian = np.nan_to_num(differences.T / np.diag(offsets), posinf=0, neginf=0)
            # Scaling each column by its largest norm so far makes the damping independent of the parameters' units.
            scales = np.maximum(scales, np.linalg.norm(jacobian, axis=0))
            left, singular_values, right = np.linalg.svd(safe_divide(jacobian, scales), full_matrices=False)
            projections = left.T @ (fitted - targets)
        fractions = singular_values**2 / (singular_values**2 + damping)
        step = -safe_divide(right.T @ safe_divide(fractions * projections, singular_values), scales)
        expected_gain = projections**2 @ (fractions * (2 - fractions))
        trial = compute_fitted(parameters + step)
        gain = squared_error - ((trial - targets) ** 2).sum()
        if has_moved := bool(gain > 0):
            parameters, fitted = parameters + step, trial
        is_stationary = np.linalg.norm(step * scales) <= TOLERANCE * np.linalg.norm(parameters * scales)
        if is_stationary or expected_gain <= TOLERANCE * squared_error:
            return parameters, float(((fitted - targets) ** 2).sum()), step_count
        damping *= max(0.1, 1 - (2 * gain / expected_gain - 1) ** 3) if has_moved else 4
    return None
