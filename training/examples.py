"""Builds the training set from generated series and from windows of public histories."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from forecast.core.arrays import Floats, row_mean, row_quantile
from forecast.models.auto.candidates import take_last
from forecast.models.auto.features import MAX_PERIODS, SUMMARY_PERIODS, build_inputs
from forecast.models.auto.network import TRAINED_HORIZON, Array, NetworkInputs
from training.generator import Generator, Sample
from training.public_series import align_ends, load_histories

# The rows of a sample share their length and frequency.
SAMPLE_ROWS = 256
# The share of each season length.
GENERATED_SHARES = {12: 0.76, 4: 0.08, 1: 0.06, 7: 0.04, 5: 0.01, 52: 0.05}
REAL_SHARES = {12: 0.7, 4: 0.16, 1: 0.14}
# By season length: the fewest periods before the cut-off of a window that is not shortened on purpose.
MIN_REAL_LENGTHS = {12: 24, 4: 12, 1: 8}
SHORT_WINDOW_SHARE = 0.45
# Many files hold whole years. These shares of monthly samples have one of WHOLE_YEAR_LENGTHS.
GENERATED_WHOLE_YEARS_SHARE, REAL_WHOLE_YEARS_SHARE = 0.06, 0.2
WHOLE_YEAR_LENGTHS = (12, 12, 12, 24, 24, 36)
# The share of real samples in which each row is a weighted mean of two windows.
MIXUP_SHARE = 0.5
# Noise added to real windows, at most, in median changes.
MAX_JITTER = 0.3
MIN_ERROR_SCALE = 0.01
MAX_TARGET = 200


class Targets(NamedTuple):
    """In units of each row's magnitude.

    Attributes:
        future: Shape (rows, horizon). The target of the intervals.
        expected: Shape (rows, horizon). The target of the point forecast.
        mask: Shape (rows, horizon). 1 where the future is known, and 0 elsewhere.
        error_scale: Shape (rows, 1). The divisor of errors, which depends on the history alone.
        is_nonnegative: Shape (rows, 1). Whether forecasts are floored at zero.
        is_real: Shape (rows, 1).
    """

    future: Array
    expected: Array
    mask: Array
    error_scale: Array
    is_nonnegative: Array
    is_real: Array


Examples = tuple[NetworkInputs, Targets]


def draw_generated_examples(rng: np.random.Generator, count: int) -> Iterator[Examples]:
    """Yield about `count` generated examples, with 2 to 120 periods of history, or up to 180 days or weeks."""
    for _ in range(count // SAMPLE_ROWS):
        season_length = _draw_season_length(rng, GENERATED_SHARES)
        length = _draw_length(rng, 2.5, 121) if rng.random() < 0.65 else int(rng.integers(10, 40))
        if season_length == 12 and rng.random() < GENERATED_WHOLE_YEARS_SHARE:
            length = int(rng.choice(WHOLE_YEAR_LENGTHS))
        if season_length not in REAL_SHARES and rng.random() < 0.6:
            length = int(rng.integers(50, MAX_PERIODS + 1))
        sample = Generator(rng, SAMPLE_ROWS, length, TRAINED_HORIZON, season_length).generate_sample()
        yield _build_examples(sample, season_length, is_real=False)


def draw_real_examples(
    rng: np.random.Generator, count: int, sources: Sequence[str], for_validation: bool
) -> Iterator[Examples]:
    """Yield about `count` distorted windows of the histories of `sources`. Held-out actuals are never used."""
    pools = {
        season_length: align_ends(
            [
                history
                for source in sources
                for history in load_histories(source, season_length, for_validation)
                if len(history) > min_length
            ]
        )
        for season_length, min_length in MIN_REAL_LENGTHS.items()
    }
    for _ in range(count // SAMPLE_ROWS):
        season_length = _draw_season_length(rng, REAL_SHARES)
        length = _draw_length(rng, 6, 40) if rng.random() < SHORT_WINDOW_SHARE else MAX_PERIODS
        if season_length == 12 and rng.random() < REAL_WHOLE_YEARS_SHARE:
            length = int(rng.choice(WHOLE_YEAR_LENGTHS))
        arguments = (rng, pools[season_length], length, min(length, MIN_REAL_LENGTHS[season_length]))
        windows = _draw_windows(*arguments)
        if rng.random() < MIXUP_SHARE:
            windows += rng.random((SAMPLE_ROWS, 1)) * (_draw_windows(*arguments) - windows)
        logs = np.log(windows.clip(1e-6))
        typical_change = row_quantile(np.abs(np.diff(logs[:, :length], axis=1)), 0.5).clip(0, 0.3)[:, None]
        logs += MAX_JITTER * typical_change * rng.random((SAMPLE_ROWS, 1)) * rng.standard_normal(logs.shape)
        windows = np.where(windows <= 0, 0, np.exp(logs * rng.lognormal(0, 0.25, (SAMPLE_ROWS, 1))))
        first = np.argmax(~np.isnan(windows).all(axis=0))
        future = windows[:, length:]
        yield _build_examples(Sample(windows[:, first:length], future, future), season_length, is_real=True)


def _draw_season_length(rng: np.random.Generator, shares: dict[int, float]) -> int:
    return int(rng.choice(list(shares), p=list(shares.values())))


def _draw_length(rng: np.random.Generator, low: float, high: float) -> int:
    return int(np.exp(rng.uniform(np.log(low), np.log(high))))


def _draw_windows(rng: np.random.Generator, pool: Floats, length: int, min_length: int) -> Floats:
    """Return `length` past and TRAINED_HORIZON future periods of random rows of `pool`, with a past mean of 1."""
    rows = pool[rng.integers(len(pool), size=SAMPLE_ROWS)]
    cutoffs = pool.shape[1] - rng.integers(1, np.count_nonzero(~np.isnan(rows), axis=1) - min_length + 1)
    padded = np.pad(rows, ((0, 0), (length, TRAINED_HORIZON)), constant_values=np.nan)
    windows = np.take_along_axis(padded, cutoffs[:, None] + np.arange(length + TRAINED_HORIZON), axis=1)
    normalized: Floats = windows / row_mean(windows[:, :length]).clip(1e-9)[:, None]
    return normalized


def _build_examples(sample: Sample, season_length: int, is_real: bool) -> Examples:
    is_usable = np.nan_to_num(sample.history).any(axis=1) & (np.count_nonzero(~np.isnan(sample.history), axis=1) > 1)
    history = sample.history[is_usable]
    inputs, magnitude = build_inputs(history, season_length, TRAINED_HORIZON)
    future, expected = (array[is_usable] / magnitude for array in (sample.future, sample.expected))
    window = take_last(history, SUMMARY_PERIODS) / magnitude
    changes = np.abs(np.diff(window, axis=1))
    change = np.fmin(row_mean(changes), (row_mean(changes) + row_quantile(changes, 0.5)) / 2)
    seasonal_change = row_mean(np.abs(window[:, season_length:] - window[:, :-season_length]))
    change = np.where(seasonal_change > 0, np.minimum(change, seasonal_change), change)
    spread = row_mean(np.abs(window - row_mean(window)[:, None]))
    targets = Targets(
        future=np.nan_to_num(future).clip(-MAX_TARGET, MAX_TARGET),
        expected=np.nan_to_num(expected).clip(-MAX_TARGET, MAX_TARGET),
        mask=np.where(np.isnan(future), 0.0, 1.0),
        error_scale=(0.7 * change + 0.15 * spread + MIN_ERROR_SCALE)[:, None],
        is_nonnegative=~(history < 0).any(axis=1, keepdims=True),
        is_real=np.full((len(history), 1), is_real),
    )
    return inputs, targets
