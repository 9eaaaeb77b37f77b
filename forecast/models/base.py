"""The model contract: its input, its output, and the interval arithmetic that all models share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints

# The order of a forecast's bounds, and the quantile and standard normal score of each.
BOUNDS = ("lo80", "hi80", "lo95", "hi95")
QUANTILES = np.array([0.10, 0.90, 0.025, 0.975])
NORMAL_SCORES = np.array([-1.2815515655446004, 1.2815515655446004, -1.959963984540054, 1.959963984540054])
MIN_VARIANCE = 1e-300


@dataclass(frozen=True)
class Batch:
    """Training series, aligned at their ends.

    Attributes:
        values: Shape (rows, periods). NaN before a row's `start` is padding; after it, a missing value.
        start: Shape (rows,). The column of each row's first value.
        season_length: Periods per seasonal cycle; 1 for none.
        is_net: Shape (rows,). Whether a row is a difference, such as profit, and so can become negative.
    """

    values: Floats
    start: Ints
    season_length: int
    is_net: Bools

    @classmethod
    def from_cutoffs(cls, values: Floats, ends: Ints, season_length: int, is_net: Bools | bool = False) -> Self:
        """Return a batch whose row i is `values[i, :ends[i]]`, so that no later value can reach a fit.

        Args:
            values: Shape (rows, periods).
            ends: Shape (rows,). The index of the first period to forecast.
            season_length: Periods per seasonal cycle.
            is_net: One flag, or shape (rows,).
        """
        is_net = np.broadcast_to(is_net, len(values))
        lengths = np.maximum(ends - np.argmax(~np.isnan(values), axis=1), 0)
        width = max(int(lengths.max(initial=0)), 1)
        if len(ends) and (ends == ends[0]).all() and ends[0] >= width:
            return cls(values[:, ends[0] - width : ends[0]], width - lengths, season_length, is_net)
        columns = ends[:, None] + np.arange(-width, 0)
        aligned = np.take_along_axis(values, columns.clip(0), axis=1)
        return cls(np.where(columns < 0, np.nan, aligned), width - lengths, season_length, is_net)

    def select_rows(self, rows: Ints) -> Self:
        """Return the batch of the row indexes `rows`, without the padding columns that they all share."""
        first = min(int(self.start[rows].min()), self.values.shape[1] - 1)
        return type(self)(self.values[rows, first:], self.start[rows] - first, self.season_length, self.is_net[rows])

    @property
    def counts(self) -> Ints:
        """Shape (rows,). The number of observed values."""
        counts: Ints = (~np.isnan(self.values)).sum(axis=1)
        return counts


@dataclass(frozen=True)
class Forecast:
    """A model's output. A row that could not be fitted is NaN.

    Attributes:
        point: Shape (rows, horizon).
        bounds: Shape (4, rows, horizon), in the order of BOUNDS.
        correlation: Returns the correlation of the forecast errors, with shape (rows, horizon, horizon). It is
            computed on demand, because it is large and only totals need it.
    """

    point: Floats
    bounds: Floats
    correlation: Callable[[], Floats]

    @property
    def paths(self) -> Floats:
        """Shape (5, rows, horizon): a copy of the point forecast, then of its bounds."""
        return np.concatenate([self.point[None], self.bounds])


@dataclass(frozen=True)
class Capabilities:
    """What callers may ask of a model, so that none of them tests a model's name.

    Attributes:
        supports_covariates: Calendar, holiday and driver effects are estimated, and the model forecasts the rest.
        supports_partial_period: The latest value of an unfinished period is a valid training value.
        requires_positive_values: A row with a value of zero or less gives NaN.
        is_iterative: The fit is an optimization, and a row that does not converge gives NaN.
    """

    supports_covariates: bool = False
    supports_partial_period: bool = False
    requires_positive_values: bool = False
    is_iterative: bool = False


class Model(Protocol):
    """A stateless forecasting method. `tests/contract/test_models.py` checks every registered one.

    A row's forecast depends on that row alone, and scales with it. Call a model through `registry.run_model`.
    """

    @property
    def title(self) -> str:
        """The name shown to users."""

    @property
    def capabilities(self) -> Capabilities:
        """The model's optional features and restrictions."""

    def get_min_train_length(self, season_length: int) -> int:
        """Return the number of observed values that a row needs, given the periods per seasonal cycle."""

    def forecast_batch(self, batch: Batch, horizon: int) -> Forecast:
        """Forecast every row.

        Args:
            batch: Rows with at least `get_min_train_length` observed values each.
            horizon: The number of periods to forecast after the batch's last column.
        """


def compute_walk_correlation(persistent: Floats, variance: Floats) -> Floats:
    """Return the error correlation of a random walk plus noise, with shape (rows, horizon, horizon).

    Args:
        persistent: Shape (rows, horizon). The part of `variance` that every later period inherits.
        variance: Shape (rows, horizon). The error variance.
    """
    steps = np.arange(variance.shape[1])
    deviation = np.sqrt(np.maximum(variance, MIN_VARIANCE))
    covariance = persistent[:, np.minimum.outer(steps, steps)]
    correlation: Floats = covariance / deviation[:, :, None] / deviation[:, None, :]
    correlation[:, steps, steps] = 1.0
    return correlation.clip(0, 1)


def compute_total_bounds(point: Floats, bounds: Floats, correlation: Floats, included: Bools) -> Floats:
    """Return the bounds of a sum of periods, with shape (4, rows).

    Args:
        point: Shape (rows, horizon).
        bounds: Shape (4, rows, horizon).
        correlation: Shape (rows, horizon, horizon).
        included: Shape (horizon,). The periods to sum.
    """
    margins = (bounds - point)[..., included]
    variance = np.einsum("bri,rij,brj->br", margins, correlation[:, included][:, :, included], margins)
    total: Floats = point[:, included].sum(axis=1) + np.sign(NORMAL_SCORES)[:, None] * np.sqrt(variance.clip(0))
    return total


def get_lower_limits(values: Floats, is_net: Bools | bool = False) -> Floats:
    """Return shape (rows, 1): -inf for a row that is net or has a negative value, and 0 for any other.

    Args:
        values: Shape (rows, periods).
        is_net: One flag, or shape (rows,).
    """
    return np.where((values < 0).any(axis=1) | is_net, -np.inf, 0.0)[:, None]
