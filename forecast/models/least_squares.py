"""Batched ordinary least squares, with the statistics that follow from normal errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, Ints, fill_gaps_with_zero, get_known_mask, row_dot, safe_divide
from forecast.models.base import Forecast
from forecast.models.distributions import get_t_quantiles

# Both are ratios of squared norms.
COLLINEARITY_TOLERANCE = 1e-24
ROUNDING_TOLERANCE = 1e-28
# Up to this many rows, a general inverse is faster than splitting the matrix.
MAX_BLOCK_SIZE = 32


@dataclass(frozen=True)
class Solution:
    """One fit per row. A row with collinear terms is NaN.

    Attributes:
        weights: Shape (rows, terms).
        inverse_factor: Shape (rows or 1, terms, terms). R⁻¹, where R is the triangular factor of the design matrix.
            The covariance of `weights` is σ² R⁻¹ R⁻ᵀ.
        squared_error: Shape (rows,). The residual sum of squares.
        count: Shape (rows,). The number of observed values.
    """

    weights: Floats
    inverse_factor: Floats
    squared_error: Floats
    count: Ints

    @property
    def degrees_of_freedom(self) -> Ints:
        return self.count - int(self.weights.shape[1])

    @property
    def sigma(self) -> Floats:
        return np.sqrt(safe_divide(self.squared_error, np.maximum(self.degrees_of_freedom, 0), np.nan))

    def combine_terms(self, terms: Sequence[Floats]) -> Floats:
        """Return the weighted sum of `terms`, each broadcastable to the result's shape (rows, points)."""
        stacked = np.stack(np.broadcast_arrays(*terms), axis=1)
        value: Floats = self.weights @ stacked[0] if len(stacked) == 1 else (self.weights[:, None] @ stacked)[:, 0]
        return value

    def compute_prediction_intervals(self, point: Floats, terms: Sequence[Floats]) -> Forecast:
        """Return `point` (rows, points) with intervals for the noise and the uncertainty of the weights of `terms`."""
        loadings = np.stack(np.broadcast_arrays(*terms), axis=2) @ self.inverse_factor
        scale = np.sqrt(1 + np.einsum("rhp,rhp->rh", loadings, loadings))

        def compute_error_correlation() -> Floats:
            covariance = np.eye(point.shape[1]) + loadings @ loadings.transpose(0, 2, 1)
            return np.broadcast_to(covariance / scale[:, :, None] / scale[:, None, :], (*point.shape, point.shape[1]))

        margins = get_t_quantiles(self.degrees_of_freedom) * self.sigma[:, None] * scale
        return Forecast(point, point + margins, compute_error_correlation)


def invert_cholesky_factor(matrix: Floats) -> Floats:
    """Return the inverse of the lower Cholesky factor of `matrix`, by blocks: NumPy has no triangular inverse."""
    if len(matrix) <= MAX_BLOCK_SIZE:
        return np.asarray(np.linalg.inv(np.linalg.cholesky(matrix)))
    half, inverse = len(matrix) // 2, np.zeros_like(matrix)
    leading = inverse[:half, :half] = invert_cholesky_factor(matrix[:half, :half])
    coupling = matrix[half:, :half] @ leading.T
    trailing = inverse[half:, half:] = invert_cholesky_factor(matrix[half:, half:] - coupling @ coupling.T)
    inverse[half:, :half] = -trailing @ (coupling @ leading)
    return inverse


def solve_least_squares(terms: Sequence[Floats], values: Floats) -> Solution:
    """Minimize each row's squared error over its observed values.

    Modified Gram-Schmidt on the terms and the values together is as stable as Householder QR (Björck, 1967), and
    each of its steps is one array operation over all rows.

    Args:
        terms: The columns of the design matrix, each broadcastable to the shape of `values`.
        values: Shape (rows, points), with NaN for a missing value.
    """
    known = get_known_mask(values)
    residuals = fill_gaps_with_zero(values, known)
    # Rows with the same terms and no missing values share one factorization.
    shape = np.broadcast_shapes(known.shape, *(term.shape for term in terms))
    factor = np.zeros((shape[0], len(terms), len(terms)))
    projections = np.zeros((len(values), len(terms)))
    directions: list[Floats] = []
    is_collinear = np.zeros(shape[0], dtype=bool)
    for index, term in enumerate(terms):
        direction = np.where(known, np.broadcast_to(term, shape), 0.0)
        initial_norm = row_dot(direction, direction)
        for previous_index, previous in enumerate(directions):
            factor[:, previous_index, index] = row_dot(previous, direction)
            direction -= factor[:, previous_index, index, None] * previous
        remaining_norm = row_dot(direction, direction)
        is_collinear |= ~(remaining_norm > COLLINEARITY_TOLERANCE * initial_norm)
        factor[:, index, index] = np.sqrt(np.where(is_collinear, 1.0, remaining_norm))
        direction /= factor[:, index, index, None]
        projections[:, index] = row_dot(direction, residuals)
        component = projections[:, index, None] * direction
        residuals = np.subtract(residuals, component, out=component)
        directions.append(direction)

    squared_error = row_dot(residuals, residuals)
    # A projection or an error at the level of rounding is exactly zero.
    rounding_error = ROUNDING_TOLERANCE * (squared_error + row_dot(projections, projections))
    projections[projections**2 < rounding_error[:, None]] = 0
    squared_error[squared_error < rounding_error] = 0
    inverse_factor = np.asarray(np.linalg.inv(factor), dtype=float)
    weights = np.einsum("...ij,...j->...i", inverse_factor, projections)
    is_collinear = np.broadcast_to(is_collinear, len(values))
    weights[is_collinear] = squared_error[is_collinear] = np.nan
    return Solution(weights, inverse_factor, squared_error, np.broadcast_to(known.sum(axis=1), len(values)))
