"""Curves with a closed-form least-squares fit: line, polynomial, exponential growth, and trend plus season.

Throughout, `x` has shape (variables, rows or 1, points) and `values` has shape (rows, points).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forecast.core.arrays import Bools, Floats, fill_gaps_with_zero, get_known_mask, row_dot, safe_divide
from forecast.models.base import Batch, Capabilities, Forecast
from forecast.models.distributions import compute_t_tail
from forecast.models.least_squares import Solution, solve_least_squares
from forecast.models.transforms import is_positive, to_log_scale

# Rounding that keeps an exact hit of the target from slipping to the next cycle.
CYCLE_DECIMALS = 9
# Keeps exp() and its square finite.
MAX_EXPONENT = 300


@dataclass(frozen=True)
class Basis:
    """Polynomial and seasonal terms. Subtracting `center` (variables, rows or 1) keeps precision for large x."""

    center: Floats
    degree: int
    season_length: int

    def build_terms(self, x: Floats) -> list[Floats]:
        """Return the constant, each power of each variable, and the seasonal contrasts."""
        powers = [column**power for column in x - self.center[:, :, None] for power in range(1, self.degree + 1)]
        if self.season_length == 1:
            return [np.ones(1), *powers]
        # Sum-to-zero contrasts against the last position, so that the trend is the average over a cycle.
        position, last = np.round(x[0] - 1) % self.season_length, self.season_length - 1
        reference = np.where(position == last, -1.0, 0.0)
        return [np.ones(1), *powers, *(np.where(position == index, 1.0, reference) for index in range(last))]

    def build_uncentering_matrix(self) -> Floats:
        """Return shape (rows or 1, terms, terms): the map from centered weights to coefficients of 1, x, x², ..."""
        term_count = len(self.center) * self.degree + self.season_length
        matrix = np.tile(np.eye(term_count), (self.center.shape[1], 1, 1))
        for variable, center in enumerate(self.center):
            offset = variable * self.degree
            for power in range(1, self.degree + 1):
                for lower_power in range(power):
                    binomial_term = math.comb(power, lower_power) * (-center) ** (power - lower_power)
                    matrix[:, offset + lower_power if lower_power else 0, offset + power] = binomial_term
        return matrix


@dataclass(frozen=True)
class CurveFit:
    """A curve fitted to each row of `values`. If `is_logarithmic`, the coefficients and sigma describe log y."""

    x: Floats
    values: Floats
    is_logarithmic: bool
    basis: Basis
    solution: Solution

    def evaluate_at(self, x: Floats) -> Floats:
        """Return the curves at `x`, with shape (rows, points)."""
        return self._invert_transform(self.solution.combine_terms(self.basis.build_terms(x)))

    def predict_at(self, x: Floats) -> Forecast:
        """Return the curves at `x`, with prediction intervals."""
        terms = self.basis.build_terms(x)
        result = self.solution.compute_prediction_intervals(self.solution.combine_terms(terms), terms)
        return replace(result, point=self._invert_transform(result.point), bounds=self._invert_transform(result.bounds))

    @cached_property
    def coefficients(self) -> Floats:
        """Shape (rows, terms): the intercept, each power of each variable, then all but the last seasonal effect."""
        matrix = self.basis.build_uncentering_matrix()
        coefficients: Floats = np.einsum("...ij,...j->...i", matrix, self.solution.weights)
        return coefficients

    @cached_property
    def standard_errors(self) -> Floats:
        """Shape (rows, terms)."""
        inverse_factor = self.basis.build_uncentering_matrix() @ self.solution.inverse_factor
        errors: Floats = np.linalg.norm(inverse_factor, axis=2) * self.solution.sigma[:, None]
        return errors

    @property
    def p_values(self) -> Floats:
        """Shape (rows, terms): the two-sided t-test of each coefficient against zero."""
        magnitude = np.abs(self.coefficients)
        t_statistic = np.where(magnitude == 0, 0.0, safe_divide(magnitude, self.standard_errors, np.inf))
        return 2 * compute_t_tail(t_statistic, self.solution.degrees_of_freedom[:, None])

    def solve_for_x(self, row: int, target: float) -> float:
        """Return the x at which the curve of `row` equals `target`: the first after the data, or the last, or NaN.

        A seasonal curve is defined at whole periods only, and gives the first that reaches `target`.
        """
        if self.is_logarithmic and target <= 0:
            return math.nan
        weights = self.solution.weights[row, : self.basis.degree + 1].copy()
        weights[0] -= math.log(target) if self.is_logarithmic else target
        roots = np.roots(weights[::-1]) if np.isfinite(weights).all() else np.array([])
        real_roots = np.sort(roots[roots.imag == 0].real) + np.broadcast_to(self.basis.center[0], len(self.values))[row]
        last_x = np.broadcast_to(self.x[0], self.values.shape)[row, ~np.isnan(self.values[row])].max(initial=0)
        future_roots = real_roots[real_roots >= last_x]
        root = float(future_roots[0] if len(future_roots) else real_roots[-1] if len(real_roots) else math.nan)
        return root if self.basis.season_length == 1 else self._find_seasonal_crossing(row, target, root)

    def _find_seasonal_crossing(self, row: int, target: float, trend_root: float) -> float:
        """Return the first whole x from 1 at which the curve has reached `target`, or else `trend_root`."""
        season_length, slope = self.basis.season_length, self.solution.weights[row, 1]
        x = np.arange(1.0, season_length + 1)
        gaps = target - self.evaluate_at(x[None, None])[row]
        direction = np.sign(gaps[0])
        if (is_reached := direction * gaps <= 0).any():
            return float(x[is_reached][0])
        if not direction * slope > 0:
            return trend_root
        cycles = np.ceil((gaps / (slope * season_length)).round(CYCLE_DECIMALS))
        return float((x + season_length * cycles).min())

    def _invert_transform(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, MAX_EXPONENT)) if self.is_logarithmic else values


@dataclass(frozen=True)
class Curve:
    """A polynomial of `degree` in x, fitted to y or to log y, with or without seasonal effects."""

    title: str
    degree: int = 1
    is_logarithmic: bool = False
    is_seasonal: bool = False

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(requires_positive_values=self.is_logarithmic)

    def get_min_train_length(self, season_length: int) -> int:
        return 2 * season_length if self.is_seasonal else self.degree + 1

    def fit_rows(self, x: Floats, values: Floats, season_length: int = 1) -> CurveFit:
        """Fit each row of `values` against `x`. NaN in `values` is a missing value."""
        known = get_known_mask(values)
        center = safe_divide(np.where(known, x, 0.0).sum(axis=2), known.sum(axis=1))
        basis = Basis(center, self.degree, season_length if self.is_seasonal else 1)
        target = np.where(is_positive(values), to_log_scale(values), np.nan) if self.is_logarithmic else values
        # Subtracting the maximum gives a constant row a slope of exactly 0, and keeps precision for large values.
        maximum = np.nan_to_num(np.fmax.reduce(target, axis=1))
        solution = solve_least_squares(basis.build_terms(x), target - maximum[:, None])
        solution.weights[:, 0] += maximum
        return CurveFit(x, values, self.is_logarithmic, basis, solution)

    def forecast_batch(self, batch: Batch, horizon: int) -> Forecast:
        past_x, future_x = build_time_axis(batch, horizon)
        return self.fit_rows(past_x, batch.values, batch.season_length).predict_at(future_x)


def build_time_axis(batch: Batch, horizon: int) -> tuple[Floats, Floats]:
    """Return x for the columns of `batch`, ending at 0, and for the `horizon` periods after them."""
    return np.arange(1.0 - batch.values.shape[1], 1)[None, None], np.arange(1.0, 1 + horizon)[None, None]


def center_rows(values: Floats, known: Bools) -> Floats:
    """Return each row of `values` minus its mean, and 0 where not `known`. A constant row is exactly 0."""
    first_values = np.take_along_axis(values, known.argmax(axis=1)[: len(values), None], axis=1)
    shifted = fill_gaps_with_zero(values - first_values, known)
    shifted -= safe_divide(row_dot(known.astype(float), shifted), known.sum(axis=1))[:, None]
    return fill_gaps_with_zero(shifted, known)


def compute_correlation(x: Floats, values: Floats) -> Floats:
    """Return Pearson's r of `x` (rows or 1, points) and each row of `values`; NaN for a constant row."""
    known = get_known_mask(values)
    centered_x, centered_y = center_rows(x, known), center_rows(values, known)
    norms = np.sqrt(row_dot(centered_x, centered_x) * row_dot(centered_y, centered_y))
    return safe_divide(row_dot(centered_x, centered_y), norms, np.nan).clip(-1, 1)


def compute_r_squared(values: Floats, fitted: Floats) -> Floats:
    """Return R² for each row of `values`, given `fitted` of the same shape; NaN for a constant row."""
    residuals = np.where(np.isnan(values), 0.0, values - fitted)
    total_squares = (center_rows(values, get_known_mask(values)) ** 2).sum(axis=1)
    return 1 - safe_divide((residuals**2).sum(axis=1), total_squares, np.nan)
