"""The values of a dataset that a fit may use, and the forecasts made from them."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.core.choices import ModelName
from forecast.core.dataset import Dataset
from forecast.core.errors import ForecastError
from forecast.core.periods import parse_period
from forecast.core.settings import Settings
from forecast.core.text import format_count
from forecast.core.timeline import Timeline
from forecast.evaluation.covariate_forecast import CovariateForecaster
from forecast.evaluation.covariate_inputs import Covariates
from forecast.models import registry
from forecast.models.base import Batch, Forecast, Model, get_lower_limits

# They bound a cache's memory. The first counts the values of the history, or of the forecast if that is more.
MAX_CACHED_VALUES = 20_000
MAX_CACHE_ENTRIES = 64
T = TypeVar("T")


@dataclass(frozen=True)
class TrainingData:
    """A dataset with the periods that no fit may use masked as NaN.

    Attributes:
        dataset: The source.
        actuals: Shape (series, periods). The values without unfinished periods.
        fitted: Shape (series, periods). `actuals` without the periods that the settings exclude.
        starts: Shape (series,). The index of the first value.
        ends: Shape (series,). The index of the first period to forecast.
        unfinished: Shape (series,). Whether the period at `ends` has a partial value.
        covariates: The calendar, the daily totals and the drivers.
        cache: The store of `get_cached`, which any number of instances may share.
    """

    dataset: Dataset
    actuals: Floats
    fitted: Floats
    starts: Ints
    ends: Ints
    unfinished: Bools
    covariates: Covariates
    cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def from_dataset(cls, dataset: Dataset, settings: Settings, cache: dict[Hashable, Any] | None = None) -> Self:
        """Mask `dataset` by its coverage, `settings.leave_out` and `settings.history_from`."""
        values, coverage, timeline = dataset.values, dataset.coverage, dataset.timeline
        known, width = ~np.isnan(values), values.shape[1]
        unfinished = known[:, -1] & (coverage.last_share < 1)
        ends = np.where(unfinished, width - 1, width - np.argmax(known[:, ::-1], axis=1))
        excluded = [
            *list_excluded_periods(timeline, settings),
            *range(min(get_training_start(timeline, settings), width)),
        ]
        actuals = _mask_periods(values, np.flatnonzero(dataset.partial_periods).tolist())
        fitted, covariates = _mask_periods(actuals, excluded), Covariates.from_dataset(dataset, settings)
        return cls(
            dataset,
            actuals,
            fitted,
            np.argmax(known, axis=1),
            ends,
            unfinished,
            covariates,
            {} if cache is None else cache,
        )

    @cached_property
    def cache_key(self) -> Hashable:
        """A value that is equal for instances that give equal forecasts."""
        dataset, arrays = self.dataset, (self.dataset.values.tobytes(), self.fitted.tobytes(), self.ends.tobytes())
        return dataset.series, dataset.timeline, dataset.coverage, arrays, self.covariates.get_cache_key()

    def get_cached(self, key: Hashable, compute: Callable[[], T], value_count: int = 0) -> T:
        """Return `compute()`, or its earlier result for equal data. The caller must not modify the result.

        Args:
            key: Every input of `compute` other than this data.
            compute: A pure function.
            value_count: The number of periods that it forecasts, over all rows.
        """
        if max(self.fitted.size, value_count) > MAX_CACHED_VALUES:
            return compute()
        if (result := self.cache.get((key, self.cache_key))) is None:
            result = compute()
            if len(self.cache) >= MAX_CACHE_ENTRIES:
                self.cache.clear()
            self.cache[key, self.cache_key] = result
        return result

    @cached_property
    def is_net(self) -> Bools:
        """Shape (series,)."""
        return np.array([series.is_net for series in self.dataset.series])

    @cached_property
    def kinds(self) -> Any:
        """Shape (series,)."""
        return np.array([series.kind for series in self.dataset.series])

    @cached_property
    def lower_limits(self) -> Floats:
        """Shape (series, 1). The lowest value that a forecast may have."""
        return get_lower_limits(self.fitted, self.is_net)

    def get_model(self, name: ModelName, row: int = 0) -> Model:
        """Return the model `name` for the kind of the series at index `row`."""
        return registry.get_model(name, self.dataset.series[row].kind)

    def get_forecaster(self, name: ModelName, row: int = 0) -> CovariateForecaster | None:
        """Return the model `name` with the covariates, or None if it supports none for the series at `row`."""
        model = self.get_model(name, row)
        if not model.capabilities.supports_covariates:
            return None
        return CovariateForecaster(self.dataset, self.actuals, self.fitted, self.is_net, self.covariates, model)

    def forecast_windows(self, name: ModelName, rows: Ints, ends: Ints, horizon: int) -> Forecast:
        """Forecast each window from only the periods before its end.

        Args:
            name: The model.
            rows: Shape (windows,). The index of each window's series.
            ends: Shape (windows,). The index of each window's first period to forecast.
            horizon: The number of periods to forecast.
        """
        return self._forecast_cached(name, rows, ends, horizon, with_partial=False)[0]

    def _forecast_cached(
        self, name: ModelName, rows: Ints, ends: Ints, horizon: int, with_partial: bool
    ) -> tuple[Forecast, Bools]:
        result, is_daily = self.get_cached(
            (name, rows.tobytes(), ends.tobytes(), horizon, with_partial),
            lambda: self._forecast_by_kind(name, rows, ends, horizon, with_partial),
            len(rows) * horizon,
        )
        return replace(result, point=result.point.copy(), bounds=result.bounds.copy()), is_daily

    def _forecast_by_kind(
        self, name: ModelName, rows: Ints, ends: Ints, horizon: int, with_partial: bool
    ) -> tuple[Forecast, Bools]:
        """Return what `CovariateForecaster.forecast_windows` does, for series of any kind and any model."""
        kinds, season_length = self.kinds[rows], self.dataset.timeline.season_length
        groups = [np.flatnonzero(kinds == kind) for kind in set(kinds.tolist())]
        results, is_daily = [], np.zeros(len(rows), dtype=bool)
        for group in groups:
            if forecaster := self.get_forecaster(name, rows[group[0]]):
                result, is_daily[group] = forecaster.forecast_windows(rows[group], ends[group], horizon, with_partial)
            else:
                batch = Batch.from_cutoffs(
                    self.fitted[rows[group]], ends[group], season_length, self.is_net[rows[group]]
                )
                result = registry.run_model(self.get_model(name, rows[group[0]]), batch, horizon)
            results.append(result)
        if len(results) == 1:
            return results[0], is_daily
        order = np.argsort(np.concatenate(groups))
        return Forecast(
            np.vstack([result.point for result in results])[order],
            np.hstack([result.bounds for result in results])[:, order],
            lambda: np.vstack([result.correlation() for result in results])[order],
        ), is_daily

    def forecast_future(self, name: ModelName, horizon: int) -> Forecast:
        """Forecast `horizon` periods of every series. An unfinished period is the first, and includes its value."""
        result, is_daily = self._forecast_cached(name, np.arange(len(self.ends)), self.ends, horizon, with_partial=True)
        if not self.unfinished.any():
            return result
        elapsed, partial_values = self.dataset.coverage.last_share, self.dataset.values[:, -1]
        if len(flows := np.flatnonzero(self.unfinished & (self.kinds == "flow"))):
            # A sum of days already covers only the rest of the period.
            remaining = np.where(is_daily[flows], 1.0, 1 - elapsed)
            margins = (result.bounds - result.point)[:, flows, 0] * np.sqrt(remaining)
            result.point[flows, 0] = partial_values[flows] + remaining * result.point[flows, 0]
            lower_limits = partial_values[flows] + self.lower_limits[flows, 0]
            result.bounds[:, flows, 0] = np.maximum(result.point[flows, 0] + margins, lower_limits)
        price_model = registry.get_model(name, "price", lead=1 - elapsed)
        prices = np.flatnonzero(self.unfinished & (self.kinds == "price"))
        if len(prices) and price_model.capabilities.supports_partial_period:
            closes = np.hstack([self.fitted[prices, :-1], partial_values[prices, None]])
            batch = Batch.from_cutoffs(closes, self.ends[prices] + 1, self.dataset.timeline.season_length)
            walk = registry.run_model(price_model, batch, horizon)
            result.point[prices], result.bounds[:, prices] = walk.point, walk.bounds
            return replace(result, correlation=walk.correlation) if len(self.ends) == 1 else result
        return result

    def explain_failure(self, name: ModelName, row: int, end: int) -> ForecastError:
        """Return the reason why the model `name` gave NaN for the series at `row`, fitted before the index `end`."""
        timeline, model = self.dataset.timeline, self.get_model(name, row)
        series_name, values = self.dataset.series[row].name, self.fitted[row, : max(end, 0)]
        count, required = int(np.count_nonzero(~np.isnan(values))), model.get_min_train_length(timeline.season_length)
        if count < required:
            problem = (
                f"'{series_name}' has {format_count(count, f'whole {timeline.unit}')} to fit; "
                f"the method '{model.title}' needs {required}."
            )
            line_length = registry.MODELS["line"].get_min_train_length(timeline.season_length)
            alternative = ", or choose a simpler method" if count >= line_length else ""
            hint = f"Add {format_count(required - count, f'more {timeline.unit}')}{alternative}."
            return ForecastError(problem, hint, code="too_little_history")
        if model.capabilities.requires_positive_values:
            index = int(np.argmax(values <= 0))
            problem = (
                f"'{series_name}' is {values[index]:,.10g} {timeline.format_when(index)}, "
                "and percentage growth needs values above zero."
            )
            hint = f"Leave that {timeline.unit} out, or choose the straight line."
            return ForecastError(problem, hint, code="non_positive_value")
        subject, hint = f"The fit of '{model.title}' to '{series_name}'", "Choose the straight line."
        if model.capabilities.is_iterative:
            problem = f"{subject} did not converge: the history shows no levelling off."
            return ForecastError(problem, hint, code="not_converged")
        return ForecastError(f"{subject} lacks values for part of the season.", hint, code="incomplete_season")


def list_excluded_periods(timeline: Timeline, settings: Settings) -> list[int]:
    """Return the index of each period that overlaps one in `settings.leave_out`."""
    spans = (parse_period(code, timeline).get_span(timeline) for code in settings.leave_out)
    return list(dict.fromkeys(index for first, stop in spans for index in range(math.floor(first), math.ceil(stop))))


def get_training_start(timeline: Timeline, settings: Settings) -> int:
    """Return the index of the first whole period from `settings.history_from` on, or 0."""
    return (
        math.ceil(parse_period(settings.history_from, timeline).get_span(timeline)[0]) if settings.history_from else 0
    )


def _mask_periods(values: Floats, periods: list[int]) -> Floats:
    return np.where(np.isin(np.arange(values.shape[1]), periods), np.nan, values) if periods else values
