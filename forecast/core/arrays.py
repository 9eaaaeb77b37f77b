"""Array types, and row-wise statistics that skip NaN without a Python loop or a warning."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


class _AsJsonList:
    """Lets pydantic convert between an array and nested lists."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda values: np.array(values, dtype=float),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda array: array.tolist()),
        )


Floats = Annotated[NDArray[np.float64], _AsJsonList()]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def safe_divide(numerator: Any, denominator: Any, otherwise: float = 0.0) -> Floats:
    """Return numerator / denominator, with `otherwise` where the denominator is 0."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, otherwise)
    np.divide(numerator, denominator, out=quotient, where=np.not_equal(denominator, 0))
    return quotient


def get_known_mask(values: Floats) -> Bools:
    """Return where `values` is not NaN. If it has no NaN the mask is one row, so that work on it is done once."""
    is_missing = np.isnan(values)
    return ~is_missing if is_missing.any() else np.ones((1, values.shape[1]), dtype=bool)


def fill_gaps_with_zero(values: Floats, known: Bools) -> Floats:
    return values if known.all() else np.where(known, values, 0.0)


def row_dot(left: Floats, right: Floats) -> Floats:
    """Return the dot product along the last axis. A single row is broadcast."""
    product: Floats = right @ left[0] if len(left) == 1 else np.einsum("...t,...t->...", left, right)
    return product


def row_mean(values: Floats, weights: Any = 1.0) -> Floats:
    """Return the weighted mean along the last axis; 0 for a row with no values."""
    known = ~np.isnan(values)
    weights = weights * np.ones(values.shape[-1])
    return safe_divide(np.vecdot(fill_gaps_with_zero(values, known), weights), np.vecdot(known, weights))


def row_quantile(values: Floats, probability: float) -> Floats:
    """Return a quantile along the last axis; NaN for a row with no values."""
    ordered = np.sort(values, axis=-1)
    position = np.maximum((~np.isnan(values)).sum(axis=-1, keepdims=True) - 1, 0) * probability
    below, above = (
        np.take_along_axis(ordered, round_index(position).astype(int), -1) for round_index in (np.floor, np.ceil)
    )
    quantile: Floats = (below + (above - below) * (position % 1))[..., 0]
    return quantile


def find_last_known(values: Floats) -> Ints:
    """Return, for each cell, the index of the last value at or before it that is not NaN; -1 where there is none."""
    return np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(values.shape[-1])), axis=-1)


def interpolate_gaps(values: Floats) -> Floats:
    """Interpolate NaN linearly along each row, and extend its first and last values to the edges."""
    if not np.isnan(values).any():
        return values.astype(float)
    columns = np.arange(values.shape[1])
    before = find_last_known(values)
    after = columns[-1] - find_last_known(values[:, ::-1])[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after > columns[-1], before, after)
    left, right = (np.take_along_axis(values, side.clip(0, columns[-1]), 1) for side in (before, after))
    return left + (right - left) * safe_divide(columns - before, after - before)


def take_periods(values: Floats, first: int, stop: int) -> Floats:
    """Return the indexes `first` to `stop`, exclusive, of the last axis; NaN for those outside `values`."""
    length, indexes = values.shape[-1], np.arange(first, stop)
    padded = np.concatenate([values, np.full((*values.shape[:-1], 1), np.nan)], axis=-1)
    return padded[..., np.where((indexes >= 0) & (indexes < length), indexes, length)]
