"""Models that repeat past values: the baselines of the backtest, and the random walk for prices."""

from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats, Ints, find_last_known, row_mean, safe_divide
from forecast.models.base import Batch, Capabilities, Forecast, compute_walk_correlation
from forecast.models.distributions import get_t_quantiles
from forecast.models.seasonality import reshape_by_cycle, tile_pattern
from forecast.models.transforms import is_positive, to_log_scale

# Volatility clusters, so half of a price's variance is an exponentially weighted mean with this decay per period.
VOLATILITY_DECAY = 0.95
# Price changes have heavy tails however long the history is.
MAX_PRICE_DEGREES_OF_FREEDOM = 8
MAX_LOG_MARGIN = 30


def get_last_value(values: Floats) -> Floats:
    """Return the last observed value along the last axis of `values`, or NaN if there is none."""
    return np.take_along_axis(values, find_last_known(values)[..., -1:].clip(0), axis=-1)[..., 0]


@dataclass(frozen=True)
class Naive:
    """Repeats the last value or, if `is_seasonal`, the last seasonal cycle."""

    title: str
    is_seasonal: bool = False
    capabilities = Capabilities()

    def get_min_train_length(self, season_length: int) -> int:
        return season_length if self.is_seasonal else 1

    def forecast_batch(self, batch: Batch, horizon: int) -> Forecast:
        lag = batch.season_length if self.is_seasonal else 1
        pattern = get_last_value(reshape_by_cycle(batch.values, lag))
        point = tile_pattern(np.where(np.isnan(pattern), get_last_value(batch.values)[:, None], pattern), 0, horizon)
        step_variance, count = _compute_step_variance(batch.values[:, lag:] - batch.values[:, :-lag])
        steps = np.arange(horizon)
        variance = step_variance[:, None] * (steps // lag + 1)

        def compute_error_correlation() -> Floats:
            return np.where((steps[:, None] - steps) % lag == 0, compute_walk_correlation(variance, variance), 0.0)

        return Forecast(point, point + get_t_quantiles(count) * np.sqrt(variance), compute_error_correlation)


@dataclass(frozen=True)
class RandomWalk:
    """Repeats a price's last close, with an interval that widens with the square root of time.

    Attributes:
        lead: Periods from that close to the end of the first period to forecast.
    """

    lead: float = 1.0
    title = "Automatic"
    capabilities = Capabilities(supports_partial_period=True)

    def get_min_train_length(self, season_length: int) -> int:
        return 2

    def forecast_batch(self, batch: Batch, horizon: int) -> Forecast:
        scaled = to_log_scale(batch.values)
        previous = find_last_known(scaled)[:, :-1]
        elapsed = np.arange(1, scaled.shape[1]) - previous
        changes = (scaled[:, 1:] - np.take_along_axis(scaled, previous.clip(0), axis=1)) / np.sqrt(elapsed)
        overall_variance, count = _compute_step_variance(changes)
        recent_variance = row_mean(changes**2, VOLATILITY_DECAY ** np.arange(changes.shape[1])[::-1])
        variance = (overall_variance + recent_variance)[:, None] / 2 * (self.lead + np.arange(horizon))
        margins = get_t_quantiles(np.minimum(count, MAX_PRICE_DEGREES_OF_FREEDOM)) * np.sqrt(variance)
        point = np.repeat(get_last_value(batch.values)[:, None], horizon, axis=1)
        log_bounds = point * np.exp(np.minimum(margins, MAX_LOG_MARGIN))
        bounds = np.where(is_positive(batch.values), log_bounds, point + margins)
        return Forecast(point, bounds, lambda: compute_walk_correlation(variance, variance))


def _compute_step_variance(changes: Floats) -> tuple[Floats, Ints]:
    """Return the mean square and the count of the observed `changes` (rows, periods), each with shape (rows,)."""
    count = (~np.isnan(changes)).sum(axis=1)
    return safe_divide(np.nansum(changes**2, axis=1), count, np.nan), count
