"""Student's t and the F distribution, from the regularized incomplete beta function."""

import functools
import math
from typing import Any

import numpy as np

from forecast.core.arrays import Floats, Ints
from forecast.models.base import NORMAL_SCORES, QUANTILES

MAX_ITERATIONS = 1000
FRACTION_TOLERANCE = 1e-14
# Newton's method converges quadratically, so the error after a relative step of this size is its square.
NEWTON_TOLERANCE = 1e-7
MAX_STATISTIC = 1e150

_compute_log_beta = np.vectorize(lambda a, b: math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b), otypes=[float])


def compute_f_tail(statistic: Any, numerator_freedom: int, denominator_freedom: Any) -> Floats:
    """Return the probability that F exceeds `statistic`; NaN where `denominator_freedom` is below 1.

    Args:
        statistic: Any shape.
        numerator_freedom: The degrees of freedom of the numerator.
        denominator_freedom: Those of the denominator, broadcastable to `statistic`.
    """
    a, b = np.where(denominator_freedom > 0, denominator_freedom / 2, np.nan), np.array(numerator_freedom / 2)
    distinct, indexes = np.unique(a, return_inverse=True)
    odds = np.minimum(statistic, MAX_STATISTIC**2) * b / a
    x, complement = 1 / (1 + odds), odds / (1 + odds)
    scale = np.exp(-a * np.log1p(odds) - _compute_log_beta(distinct, b)[indexes].reshape(a.shape)) * complement**b
    # The fraction converges quickly only below the distribution's mean, and I(x; a, b) = 1 - I(1 - x; b, a).
    is_reflected = x > (a + 1) / (a + b + 2)
    a, b, x = np.where(is_reflected, b, a), np.where(is_reflected, a, b), np.where(is_reflected, complement, x)
    tail = scale * _evaluate_beta_fraction(a, b, x) / a
    return np.asarray(np.where(is_reflected, 1 - tail, tail))


def _evaluate_beta_fraction(a: Any, b: Any, x: Any) -> Any:
    """Return the continued fraction of the incomplete beta function I(x; a, b), by Lentz's method."""
    # Arithmetic on Python floats is many times faster than on arrays of one element.
    a, b, x = (a.item(), b.item(), x.item()) if x.size == 1 else (a, b, x)
    numerator = 1.0
    fraction = denominator = 1 / (1 - (a + b) * x / (a + 1))
    for order in range(1, MAX_ITERATIONS):
        middle = a + 2 * order
        for term in (order * (b - order) / (middle - 1), -(a + order) * (a + b + order) / (middle + 1)):
            coefficient = term * x / middle
            numerator, denominator = 1 + coefficient / numerator, 1 / (1 + coefficient * denominator)
            fraction = fraction * numerator * denominator
        if not np.count_nonzero(abs(numerator * denominator - 1) > FRACTION_TOLERANCE):
            break
    return fraction


def compute_t_tail(statistic: Any, degrees_of_freedom: Any) -> Floats:
    """Return the probability that Student's t exceeds `statistic`. The arguments broadcast."""
    tail = compute_f_tail(np.minimum(np.abs(statistic), MAX_STATISTIC) ** 2, 1, degrees_of_freedom) / 2
    return np.where(statistic < 0, 1 - tail, tail)


def get_t_quantiles(degrees_of_freedom: Ints) -> Floats:
    """Return Student's t at QUANTILES, with shape (4, rows, 1); NaN where `degrees_of_freedom` (rows,) is below 1."""
    distinct, indexes = np.unique(degrees_of_freedom, return_inverse=True)
    return _solve_t_quantiles(tuple(distinct.tolist()))[:, indexes, None]


@functools.lru_cache(maxsize=256)
def _solve_t_quantiles(degrees_of_freedom: tuple[int, ...]) -> Floats:
    """Return shape (4, len(degrees_of_freedom)), by Newton's method from the Cornish-Fisher expansion."""
    freedom = np.where(np.greater(degrees_of_freedom, 0), degrees_of_freedom, np.nan)
    z, tails = np.abs(NORMAL_SCORES)[:, None], np.minimum(QUANTILES, 1 - QUANTILES)[:, None]
    t: Floats = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    peak_density = np.exp(-_compute_log_beta(freedom / 2, 0.5)) / np.sqrt(freedom)
    for _ in range(MAX_ITERATIONS):
        step = (compute_t_tail(t, freedom) - tails) / peak_density * (1 + t**2 / freedom) ** ((freedom + 1) / 2)
        t = t + step
        if not (np.abs(step) > NEWTON_TOLERANCE * t).any():
            break
    return np.asarray(t * np.sign(NORMAL_SCORES)[:, None])
