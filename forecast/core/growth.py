"""Percentage growth, where a percentage is meaningful."""

from typing import Any

import numpy as np

from forecast.core.arrays import Floats, safe_divide

# A base is near zero if it is below this fraction of the new value, or of the absolute amounts that it is the sum of.
MIN_BASE_FRACTION = 0.1


def compute_growth(value: Any, base: Any, gross_base: Any = 0.0) -> Floats:
    """Return the change from `base` to `value` in percent; NaN if either is negative or `base` is near zero.

    Args:
        value: Any shape.
        base: The same shape.
        gross_base: The sum of the absolute values of the periods in `base`.

    >>> compute_growth(np.array([110, 3500, -7, -50]), np.array([100, 100, -1000, 50])).tolist()
    [10.0, nan, nan, nan]
    """
    is_meaningful = (value >= 0) & (base >= MIN_BASE_FRACTION * np.maximum(value, gross_base))
    return np.where(is_meaningful, safe_divide(100 * (value - base), base, np.nan), np.nan)
