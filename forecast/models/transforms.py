"""The log transform, which applies to a row only if all its values are positive."""

import numpy as np

from forecast.core.arrays import Bools, Floats


def is_positive(values: Floats) -> Bools:
    """Return shape (rows, 1): whether every observed value in a row of `values` (rows, periods) is above zero."""
    return np.asarray(~(values <= 0).any(axis=1, keepdims=True))


def to_log_scale(values: Floats) -> Floats:
    """Return `values` (rows, periods) with each positive row replaced by its logarithm.

    >>> to_log_scale(np.array([[1.0, 1.0], [0.0, 5.0]])).tolist()
    [[0.0, 0.0], [0.0, 5.0]]
    """
    logarithms: Floats = np.log(values, out=values.astype(float), where=is_positive(values))
    return logarithms
