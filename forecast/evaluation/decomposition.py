"""Describes a forecast as a level, a growth and a seasonal pattern, and names the history's unusual periods."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, Ints, interpolate_gaps
from forecast.models.auto.features import normalize_rows
from forecast.models.auto.outliers import estimate_outliers, mask_prelaunch
from forecast.models.auto.seasonality import compute_moving_average
from forecast.models.curves import compute_correlation
from forecast.models.seasonality import tile_pattern

MIN_SPAN = 4
# A seasonal pattern is named if the periods before the last cycle correlate with it, and with the periods one cycle
# later, at this t statistic.
MIN_T_STATISTIC = 2.0
MIN_EARLIER_PERIODS = 4
# A period is named if at least this share of its deviation counts as a spike or a level shift.
MIN_OUTLIER_WEIGHT = 0.8
MIN_VALUES_FOR_OUTLIERS = 8
# Where sales are rarer than this, each one would be named.
MAX_ZERO_SHARE = 0.25


@dataclass(frozen=True)
class Explanation:
    """Amounts are in the series' own units.

    Attributes:
        level: The first forecast period without seasonality.
        step: The growth per period.
        season: Shape (season_length,). The seasonal effect in each future period; all 0 without evidence of one.
        underlying: The history without seasonality or spikes, followed by the trend of the next cycle.
        spikes: The indexes of one-off periods.
        jumps: The indexes at which a lasting level shift starts.
    """

    level: float
    step: float
    season: Floats
    underlying: Floats
    spikes: tuple[int, ...]
    jumps: tuple[int, ...]


def get_explained_horizon(season_length: int) -> int:
    """Return the length of the forecast that `explain_forecast` takes: two cycles, which separate trend and season."""
    return 2 * max(season_length, MIN_SPAN)


def explain_forecast(history: Floats, point: Floats, season_length: int) -> Explanation:
    """Decompose the forecast `point`, of length `get_explained_horizon`, which follows `history` (periods,)."""
    span, steps = len(point) // 2, np.arange(len(point) // 2)
    spikes, jumps = _find_outliers(history, season_length)
    underlying = history.copy()
    underlying[spikes] = np.nan
    underlying[spikes] = interpolate_gaps(underlying[None])[0, spikes]

    step = (point[span:] - point[:span]).mean() / span
    season = point[:span] - point[:span].mean() - step * (steps - steps.mean())
    if _has_seasonal_evidence(underlying, season[:season_length]):
        average = compute_moving_average(np.concatenate([underlying, point])[None], season_length)[0]
        underlying = np.where(np.isnan(history), np.nan, average[: len(history)])
        trend = point[:span] - season
        seasonal = tile_pattern(season[None, :season_length], -len(history), 0)[0]
        changes, seasonal_changes = np.diff([interpolate_gaps(history[None])[0], seasonal], prepend=np.nan)[:, jumps]
        jumps = jumps[np.abs(changes - seasonal_changes) > np.abs(seasonal_changes)]
    else:
        step = np.polyfit(steps, point[:span], 1)[0]
        season, trend = np.zeros(span), point[:span]
    return Explanation(
        level=float(trend[0]),
        step=float(step),
        season=season[:season_length],
        underlying=np.concatenate([underlying, trend]),
        spikes=tuple(spikes.tolist()),
        jumps=tuple(jumps.tolist()),
    )


def _has_seasonal_evidence(history: Floats, pattern: Floats) -> bool:
    """Whether `history` has repeated itself, in the shape of `pattern`. A forecast may merely copy the last cycle."""
    season_length = len(pattern)
    lag = max(season_length // 6, 1)
    count = np.count_nonzero(~np.isnan(history[:-season_length]))
    if season_length == 1 or count < MIN_EARLIER_PERIODS + lag:
        return False
    # Differences are compared, because a level shift leaves a sawtooth in detrended values but only one difference.
    pair = np.vstack([tile_pattern(pattern[None], -len(history), 0), history])
    expected, observed = pair[:, lag:] - pair[:, :-lag]
    references = np.array([expected[:-season_length], observed[season_length:]])
    earlier = np.where(np.isnan(references), np.nan, observed[:-season_length])
    r = np.nan_to_num(compute_correlation(np.nan_to_num(references), earlier)).min()
    return bool(r * np.sqrt(count - lag - 2) > MIN_T_STATISTIC * np.sqrt(max(1 - r**2, 0)))


def _find_outliers(history: Floats, season_length: int) -> tuple[Ints, Ints]:
    """Return the indexes of the spikes and of the level shifts in `history`."""
    values = mask_prelaunch(normalize_rows(history[None])[0])
    known = ~np.isnan(values[0])
    count = np.count_nonzero(known)
    if count < MIN_VALUES_FOR_OUTLIERS or np.count_nonzero(values == 0) > MAX_ZERO_SHARE * count:
        return np.array([], dtype=int), np.array([], dtype=int)
    outliers = estimate_outliers(values, season_length)
    is_spike = known & (outliers.spike_weights[0] >= MIN_OUTLIER_WEIGHT)
    # The latest period may be either, and is not named until the next one tells.
    is_spike[-1] = False
    # A shift that is next to a spike, or is soon reversed, has not lasted.
    is_shift = known & (outliers.shift_weights[0] >= MIN_OUTLIER_WEIGHT) & ~is_spike & ~np.roll(is_spike, 1)
    shifts = np.flatnonzero(is_shift)
    directions = np.sign(np.diff(interpolate_gaps(values)[0], prepend=np.nan))[shifts]
    is_reversed = (directions[:-1] != directions[1:]) & (np.diff(shifts) < max(season_length, MIN_SPAN))
    is_temporary = np.isin(shifts, [*shifts[:-1][is_reversed], *shifts[1:][is_reversed]])
    first = len(history) - values.shape[1]
    return first + np.flatnonzero(is_spike), first + shifts[~is_temporary]
