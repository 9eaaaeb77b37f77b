"""Indexing by position in the seasonal cycle. Position 0 is that of the first period to forecast."""

import numpy as np

from forecast.core.arrays import Floats


def reshape_by_cycle(values: Floats, season_length: int) -> Floats:
    """Return `values` (rows, periods) as (rows, season_length, cycles), oldest cycle first, padded with NaN."""
    padded = np.pad(values, ((0, 0), (-values.shape[1] % season_length, 0)), constant_values=np.nan)
    return padded.reshape(len(values), -1, season_length).transpose(0, 2, 1)


def tile_pattern(pattern: Floats, first: int, stop: int) -> Floats:
    """Return `pattern` (rows, season_length) repeated over the periods `first` to `stop`, as (rows, stop - first)."""
    return pattern[:, np.arange(first, stop) % pattern.shape[1]]
