"""The public `fit` function: least squares on any x and y."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from forecast.core.arrays import Floats
from forecast.core.errors import ForecastError
from forecast.models.base import BOUNDS
from forecast.models.curves import Curve, CurveFit, compute_correlation, compute_r_squared


@dataclass(frozen=True, repr=False)
class Fit:
    """The result of `fit`. If y has a column per series, each statistic has a leading axis of series."""

    _curve: CurveFit
    _has_many_series: bool

    def __repr__(self) -> str:
        return f"Fit(theta={self.theta}, r={self.r})"

    @property
    def theta(self) -> Any:
        """The intercept, then the coefficient of each power of each x column."""
        return self._unwrap_rows(self._curve.coefficients)

    @property
    def intercept(self) -> Any:
        return self._unwrap_rows(self._curve.coefficients[:, 0])

    @property
    def slope(self) -> Any:
        return self._unwrap_rows(self._curve.coefficients[:, 1])

    @property
    def standard_errors(self) -> Any:
        return self._unwrap_rows(self._curve.standard_errors)

    @property
    def p_values(self) -> Any:
        return self._unwrap_rows(self._curve.p_values)

    @property
    def r(self) -> Any:
        """With several x columns, the correlation between y and the fitted values."""
        x = self._curve.x
        return self._unwrap_rows(
            compute_correlation(x[0] if len(x) == 1 else self._curve.evaluate_at(x), self._curve.values)
        )

    @property
    def r_squared(self) -> Any:
        return self._unwrap_rows(compute_r_squared(self._curve.values, self._curve.evaluate_at(self._curve.x)))

    @property
    def sigma(self) -> Any:
        return self._unwrap_rows(self._curve.solution.sigma)

    @property
    def log_likelihood(self) -> Any:
        """Under normal errors, for which least squares is the maximum-likelihood fit."""
        count, squared_error = self._curve.solution.count, self._curve.solution.squared_error
        with np.errstate(divide="ignore"):
            return self._unwrap_rows(-count / 2 * (np.log(2 * np.pi * squared_error / count) + 1))

    @property
    def residuals(self) -> Any:
        return self._unwrap_rows(self._curve.values - self._curve.evaluate_at(self._curve.x))

    def at(self, x: ArrayLike) -> Any:
        """Return the fitted y at `x`: one point, or an array with a row per point."""
        return self._reshape_result(self._curve.evaluate_at(self._reshape_x(x)), x)

    def ranges(self, x: ArrayLike) -> dict[str, Any]:
        """Return the 80% and 95% prediction intervals at `x`, keyed by lo80, hi80, lo95 and hi95."""
        bounds = self._curve.predict_at(self._reshape_x(x)).bounds
        return {name: self._reshape_result(bound, x) for name, bound in zip(BOUNDS, bounds, strict=True)}

    def reach(self, y: float) -> Any:
        """Return the x at which the curve equals `y`, or None if there is none."""
        if len(self._curve.x) > 1:
            problem = f"reach needs one x column, and the fit has {len(self._curve.x)}."
            raise ForecastError(problem, hint="Fit one column.", code="invalid_shape")
        roots = (self._curve.solve_for_x(row, y) for row in range(len(self._curve.values)))
        results = [None if math.isnan(x) else x for x in roots]
        return results if self._has_many_series else results[0]

    def _reshape_x(self, x: ArrayLike) -> Floats:
        points, columns = np.asarray(x, dtype=float), len(self._curve.x)
        if columns > 1 and points.shape[-1:] != (columns,):
            problem = f"x has shape {points.shape}, and the fit has {columns} x columns."
            raise ForecastError(problem, hint=f"Pass {columns} numbers for each point.", code="invalid_shape")
        return points.reshape(-1, columns).T[:, None]

    def _reshape_result(self, values: Floats, x: ArrayLike) -> Any:
        single_point_ndim = 1 if len(self._curve.x) > 1 else 0
        return self._unwrap_rows(values[:, 0] if np.ndim(x) == single_point_ndim else values)

    def _unwrap_rows(self, values: Floats) -> Any:
        return values if self._has_many_series else values[0] if values.ndim > 1 else float(values[0])


def validate_points(x: ArrayLike, y: ArrayLike, parameter_count: int) -> tuple[Floats, Floats]:
    """Return `x` and `y` as arrays, or raise ForecastError if they cannot determine `parameter_count` parameters."""
    try:
        x_values, y_values = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    except (TypeError, ValueError) as error:
        raise ForecastError(f"x and y must hold numbers: {error}.", code="not_numeric") from None
    if y_values.ndim not in (1, 2) or x_values.ndim not in (1, 2):
        problem = f"x has shape {x_values.shape} and y has shape {y_values.shape}."
        raise ForecastError(problem, hint="Pass lists, or tables with a row for each point.", code="invalid_shape")
    if len(x_values) != len(y_values):
        problem = f"x has {len(x_values)} values and y has {len(y_values)}."
        raise ForecastError(problem, hint="Pass one x for each y.", code="length_mismatch")
    if not np.isfinite(x_values).all() or np.isinf(y_values).any():
        problem = "x has a missing or infinite value, or y has an infinite value."
        raise ForecastError(problem, hint="Remove those points.", code="not_finite")
    observed = ~np.isnan(y_values) if y_values.ndim == 1 else ~np.isnan(y_values).all(axis=1)
    if (count := np.count_nonzero(observed)) < parameter_count:
        problem = f"The fit needs {parameter_count} points and has {count}."
        raise ForecastError(problem, hint="Add more points.", code="too_few_points")
    if (np.ptp(x_values[observed], axis=0) == 0).any():
        problem = "x is constant, so the slope is undefined."
        raise ForecastError(problem, hint="Pass at least two different x values.", code="constant_x")
    return x_values, y_values


def fit(x: ArrayLike, y: ArrayLike, degree: int = 1) -> Fit:
    """Return the least-squares polynomial in x.

    Args:
        x: Shape (points,) or (points, variables).
        y: Shape (points,) or (points, series), with NaN for a missing value.
        degree: The highest power of each variable.

    >>> line = fit([1, 2, 3], [1, 2, 4])
    >>> round(line.slope, 4), round(line.intercept, 4), round(line.at(4), 4)
    (1.5, -0.6667, 5.3333)
    """
    if not isinstance(degree, int | np.integer) or degree < 1:
        raise ForecastError(f"degree cannot be {degree!r}.", hint="Pass an integer from 1 up.", code="invalid_degree")
    x_values, y_values = validate_points(x, y, degree + 1)
    variables = x_values.reshape(len(y_values), -1).T[:, None]
    curve = Curve("Polynomial", degree).fit_rows(variables, np.atleast_2d(y_values.T))
    if np.isnan(curve.coefficients).all():
        hint = "Add points at other x values, lower the degree, or remove a column that repeats another."
        raise ForecastError(f"The terms of degree {degree} are collinear at these x values.", hint, code="collinear")
    return Fit(curve, y_values.ndim == 2)
