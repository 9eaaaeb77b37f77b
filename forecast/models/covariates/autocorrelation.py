"""The error model of the daily regression: white noise that grows with age, plus an AR(1) process."""

from itertools import accumulate

import numpy as np

from forecast.core.arrays import Bools, Floats

# Days over which an observation's weight falls by a factor of e.
MEMORY_DAYS = 2000
# The AR(1) process has this coefficient per day, and this variance relative to the white noise of one day.
AR_COEFFICIENT = 0.97
AR_VARIANCE = 0.04


class ErrorModel:
    """The AR(1) precision matrix is tridiagonal, so each operation takes time linear in the number of steps.

    Args:
        observed: Shape (steps,). The other steps get a weight of 0.
        step: Days per step.
    """

    def __init__(self, observed: Bools, step: int) -> None:
        self.weights = get_recency_weights(observed, step)
        decay = AR_COEFFICIENT**step
        precision = 1 / (AR_VARIANCE * step * (1 - decay**2))
        diagonal = np.full(len(observed), precision * (1 + decay**2))
        diagonal[[0, -1]] = precision
        coupling = precision * decay
        # The pivots of the factorization L D L^T. Substitution in L is then a cumulative sum scaled by `_gains`, which
        # stays above 1e-100 over the longest history.
        pivots = accumulate((diagonal + self.weights).tolist(), lambda pivot, entry: entry - coupling**2 / pivot)
        self._pivots = np.fromiter(pivots, float)
        self._gains = np.append(1, np.cumprod(coupling / self._pivots[:-1]))

    def estimate_state(self, errors: Floats) -> Floats:
        """Return the AR(1) component of `errors`, which has shape (steps,) or (rows, steps)."""
        state = np.cumsum(errors * (self.weights / self._gains), axis=-1)
        state *= self._gains**2 / self._pivots
        np.cumsum(state[..., ::-1], axis=-1, out=state[..., ::-1])
        return np.asarray(state / self._gains)

    def apply_precision(self, errors: Floats) -> Floats:
        """Return `errors`, of shape (steps,) or (rows, steps), times the inverse of their covariance."""
        return self.weights * (errors - self.estimate_state(errors))


def get_recency_weights(observed: Bools, step: int) -> Floats:
    """Return each step's weight: 0 where not `observed` (steps,), and falling with age elsewhere."""
    return np.where(observed, np.exp(-np.arange(len(observed))[::-1] * step / MEMORY_DAYS), 0.0)
