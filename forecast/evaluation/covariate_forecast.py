"""Forecasts with covariates: from daily or weekly totals where a series has them, and from its periods otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints, safe_divide
from forecast.core.dataset import Dataset
from forecast.evaluation.covariate_inputs import Covariates, average_drivers, get_step_edges
from forecast.models import registry
from forecast.models.base import NORMAL_SCORES, Batch, Forecast, Model, get_lower_limits
from forecast.models.covariates import monthly
from forecast.models.covariates.aggregation import forecast_periods, sum_over_periods
from forecast.models.covariates.blending import fit_daily_series
from forecast.models.covariates.daily import DailyFit, DailySeries
from forecast.models.covariates.design import DAYS_PER_YEAR
from forecast.models.covariates.drivers import Regressor, build_regressor
from forecast.models.covariates.inputs import Calendar, get_offsets

# Past this horizon, a little over 366 months, the periods are forecast without their days.
MAX_DAILY_HORIZON_DAYS = 11_600
# Periods are forecast from their days only if they start in the years that have a holiday calendar.
SUPPORTED_DAYS = (-25_567, 84_000)
DAYS_PER_PERIOD = {
    "day": 1,
    "week": 7,
    "month": DAYS_PER_YEAR / 12,
    "quarter": DAYS_PER_YEAR / 4,
    "year": DAYS_PER_YEAR,
}


@dataclass(frozen=True)
class PeriodRegression:
    """The effects on windows that have the same periods and regressors.

    Attributes:
        windows: Shape (group,). Their indexes.
        first: The period index of the first column of `matrix`.
        matrix: Shape (columns, periods + horizon).
        columns: The description of each row of `matrix`.
        regressors: The drivers that vary.
        fit: The coefficients of each window.
        offsets: Shape (group,). What was added to the values of a net amount.
    """

    windows: Ints
    first: int
    matrix: Floats
    columns: list[monthly.Column]
    regressors: dict[str, Regressor]
    fit: monthly.MonthlyFit
    offsets: Floats


@dataclass(frozen=True)
class CovariateForecaster:
    """Runs `model` on what the covariates leave. The arrays are those of `TrainingData`.

    Throughout, `rows` and `ends` have shape (windows,): a series index, and the index of the first period to forecast.
    """

    dataset: Dataset
    actuals: Floats
    fitted: Floats
    is_net: Bools
    covariates: Covariates
    model: Model

    def forecast_windows(self, rows: Ints, ends: Ints, horizon: int, with_partial: bool) -> tuple[Forecast, Bools]:
        """Return the forecast, and shape (windows,): whether it is a sum of days.

        With `with_partial`, such a sum is fitted on the days of an unfinished period too, and covers only the rest.
        """
        point = np.full((len(rows), horizon), np.nan)
        bounds = np.full((len(NORMAL_SCORES), *point.shape), np.nan)
        is_daily, first_result = np.zeros(len(rows), dtype=bool), None
        for window, fit in self.fit_days(rows, ends, horizon, with_partial):
            result = forecast_periods(fit, self.get_edge_days(rows[window], ends[window], horizon))
            point[window], bounds[:, window], is_daily[window] = result.point[0], result.bounds[:, 0], True
            first_result = result if window == 0 else first_result
        others = np.flatnonzero(~is_daily)
        if len(others) == len(rows):
            return self._forecast_periods(rows, ends, horizon), is_daily
        lower_limits = get_lower_limits(np.where(self._mask_after(ends), np.nan, self.fitted[rows]), self.is_net[rows])
        point, bounds = np.maximum(point, lower_limits), np.maximum(bounds, lower_limits)
        if len(others):
            result = self._forecast_periods(rows[others], ends[others], horizon)
            point[others], bounds[:, others] = result.point, result.bounds

        def compute_error_correlation() -> Floats:
            """Fits are too large to keep, so each but the first is repeated."""
            if first_result and len(rows) == 1:
                return first_result.correlation()
            windows = zip(rows[:, None], ends[:, None], strict=True)
            return np.vstack([self.forecast_windows(*pair, horizon, with_partial)[0].correlation() for pair in windows])

        return Forecast(point, bounds, compute_error_correlation), is_daily

    def get_edge_days(self, row: int, end: int, horizon: int) -> Ints:
        """Return shape (horizon + 1,): the first day of each period from `end`, then the day after the last."""
        detail = self.covariates.details[row]
        edges = get_step_edges(detail, self.dataset.timeline, end + np.arange(horizon + 1))
        return np.asarray(detail.start + np.round(edges * detail.step).astype(np.int64))

    def fit_days(self, rows: Ints, ends: Ints, horizon: int, with_partial: bool) -> Iterator[tuple[int, DailyFit]]:
        """Yield the index and the fit of each window that has enough daily or weekly totals."""
        details = self.covariates.details
        if not details or horizon * DAYS_PER_PERIOD[self.dataset.timeline.unit] > MAX_DAILY_HORIZON_DAYS:
            return
        windows = [
            window
            for window in np.argsort(ends, kind="stable").tolist()
            if (detail := details.get(rows[window]))
            and detail.totals is not None
            and SUPPORTED_DAYS[0] < detail.start < SUPPORTED_DAYS[1]
        ]
        inputs = (
            (
                self.get_daily_series(rows[window], None if with_partial else ends[window]),
                int(self.get_edge_days(rows[window], ends[window] + horizon, 0)[0]),
            )
            for window in windows
        )
        fits = zip(windows, fit_daily_series(inputs, self.model), strict=True)
        yield from ((window, fit) for window, fit in fits if fit)

    def get_daily_series(self, row: int, end: int | None) -> DailySeries:
        """Return the totals before the period `end`, or all of them, scaled so that they sum to `fitted`."""
        detail, width = self.covariates.details[row], self.fitted.shape[1]
        assert detail.totals is not None
        edges = get_step_edges(detail, self.dataset.timeline, np.arange(width + 1))
        length = (
            len(detail.totals) if end is None else int(np.clip(edges[min(max(end, 0), width)], 0, len(detail.totals)))
        )
        periods = (np.searchsorted(edges, np.arange(length) + 0.5, side="right") - 1).clip(0, width - 1)
        excluded = np.isnan(self.fitted[row]) & ~np.isnan(self.actuals[row])
        excluded[0] |= self.dataset.partial_periods[0] and excluded[1:2].any()
        targets = np.where(self.dataset.partial_periods, self.dataset.values[row], self.fitted[row])
        targets[-1] = self.covariates.partial_values.get(row, targets[-1])
        ratios = safe_divide(targets, sum_over_periods(np.nan_to_num(detail.totals), edges), 1.0)
        values = detail.totals[:length] * np.where(np.isnan(ratios) | np.isclose(ratios, 1), 1.0, ratios)[periods]
        calendar = self.covariates.get_calendar(row)
        return DailySeries(values, excluded[periods], detail.start, detail.step, detail.drivers, calendar)

    def fit_periods(self, rows: Ints, ends: Ints, horizon: int) -> Iterator[PeriodRegression]:
        """Yield a regression for each group of windows that has a regressor."""
        timeline, covariates = self.dataset.timeline, self.covariates
        starts = np.argmax(~np.isnan(self.fitted), axis=1)[rows]
        is_custom = np.isin(rows, [*covariates.calendars, *(row for row, x in covariates.details.items() if x.drivers)])
        per_year = timeline.per_year or 1
        min_length = (
            monthly.MIN_PERIODS if covariates.calendar.country else monthly.MIN_YEARS_FOR_MOVING_HOLIDAYS * per_year
        )
        has_holidays = (ends - starts >= min_length) & (timeline.style == "dated" and per_year > 1)
        eligible = np.flatnonzero((is_custom | has_holidays) & (ends - starts >= monthly.MIN_PERIODS))
        if not len(eligible):
            return
        period_count = int(ends.max()) + horizon
        shape = (period_count, period_count, len(self.fitted) + 1)
        keys = np.ravel_multi_index(
            (starts[eligible], ends[eligible], np.where(is_custom, rows + 1, 0)[eligible]), shape
        )
        order = np.argsort(keys, kind="stable")
        by_calendar: dict[Calendar, tuple[list[monthly.Column], Floats]] = {}
        for windows in np.split(eligible[order], np.flatnonzero(np.diff(keys[order])) + 1):
            row, first, end = int(rows[windows[0]]), int(starts[windows[0]]), int(ends[windows[0]])
            if (calendar := covariates.get_calendar(row)) not in by_calendar:
                by_calendar[calendar] = [], np.zeros((0, period_count))
                if timeline.style == "dated":
                    edge_days = timeline.get_start_days(np.arange(period_count + 1))
                    by_calendar[calendar] = monthly.build_calendar_columns(edge_days, calendar, per_year)
            regressors = self._build_regressors(row, first, end, horizon)
            columns, matrix = by_calendar[calendar]
            columns = [*columns, *(monthly.Column(name, "driver") for name in regressors)]
            matrix = np.vstack([matrix[:, first : end + horizon], *(item.values for item in regressors.values())])
            if columns:
                values = self.fitted[rows[windows], first:end]
                offsets = get_offsets(values)
                values = values + offsets[:, None]
                logs = np.log(np.where(values > 0, values, np.nan))
                fit = monthly.fit_monthly_effects(logs, matrix[:, : end - first], columns, timeline.season_length)
                yield PeriodRegression(windows, first, matrix, columns, regressors, fit, offsets)

    def _build_regressors(self, row: int, first: int, end: int, horizon: int) -> dict[str, Regressor]:
        timeline, detail = self.dataset.timeline, self.covariates.details.get(row)
        drivers = average_drivers(detail, timeline, end + horizon) if detail else {}
        lengths = (end - first, end - first + horizon, DAYS_PER_PERIOD[timeline.unit])
        return {
            name: regressor
            for name, values in drivers.items()
            if name not in self.covariates.calendar.excluded
            and (regressor := build_regressor(values[first:], *lengths))
        }

    def _mask_after(self, ends: Ints) -> Bools:
        return np.arange(self.fitted.shape[1]) >= ends[:, None]

    def _forecast_periods(self, rows: Ints, ends: Ints, horizon: int) -> Forecast:
        """Divide the effects out of each window, forecast the rest, and multiply them back in."""
        values, effects = self.fitted[rows], []
        for group in self.fit_periods(rows, ends, horizon):
            length = group.matrix.shape[1] - horizon
            matrix = group.matrix - group.matrix[:, :length].mean(axis=1, keepdims=True)
            for index in np.flatnonzero(group.fit.coefficients.any(axis=1)):
                window, offset = group.windows[index], group.offsets[index]
                factors = np.exp(group.fit.coefficients[index] @ matrix)
                history = values[window, group.first : group.first + length]
                lower_limit = get_lower_limits(history[None], self.is_net[rows[window, None]])[0]
                history[:] = (history + offset) / factors[:length] - offset
                variances = ((group.fit.covariance[index] @ matrix) * matrix).sum(axis=0)[length:].clip(0)
                effects.append((window, offset, factors[length:], np.sqrt(variances), lower_limit))
        batch = Batch.from_cutoffs(values, ends, self.dataset.timeline.season_length, self.is_net[rows])
        result = registry.run_model(self.model, batch, horizon)
        for window, offset, factors, errors, lower_limit in effects:
            point = (result.point[window] + offset) * factors
            margins = np.hypot(
                (result.bounds[:, window] - result.point[window]) * factors, np.outer(NORMAL_SCORES, point * errors)
            )
            result.point[window] = np.maximum(point - offset, lower_limit)
            result.bounds[:, window] = np.maximum(
                point - offset + np.sign(NORMAL_SCORES)[:, None] * margins, lower_limit
            )
        return result
