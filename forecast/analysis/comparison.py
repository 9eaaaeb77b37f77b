"""One row of figures for each series, or for each part of a total, ranked."""

import contextlib
from dataclasses import dataclass, replace

import numpy as np

from forecast.analysis.computation import Computation
from forecast.analysis.prices import RETURN_PERIODS, compute_price_statistics, compute_probability_above
from forecast.analysis.results import CategoricalColumn, ResultTable
from forecast.core.arrays import Bools, Floats, Ints, find_last_known, safe_divide
from forecast.core.choices import MAX_HORIZON
from forecast.core.dataset import Dataset
from forecast.core.errors import ForecastError
from forecast.core.growth import compute_growth
from forecast.core.messages import Message
from forecast.core.settings import Settings
from forecast.core.text import find_name
from forecast.evaluation.backtest import run_backtest
from forecast.evaluation.metrics import compute_coverage
from forecast.ingest.detection.headings import interpret_heading
from forecast.ingest.detection.securities import find_securities
from forecast.planning.plan import get_summary_length

CHANGE_PERIODS = RETURN_PERIODS
# By unit: the periods in the recent span, and those back to the same span a year earlier, on the same weekdays.
RECENT_SPANS = {"day": (28, 364), "week": (4, 52), "month": (3, 12), "quarter": (1, 4), "year": (1, 1)}
RANGE_POSITIONS = ["", "below", "above"]


@dataclass(frozen=True)
class Comparison:
    """The rows in rank order: flows and balances by size, then prices by return.

    Attributes:
        dataset: The compared series, one for each row.
        labels: Each row's display name.
        history: Shape (rows, periods). Complete periods of a flow, and adjusted closes of a price.
        latest_periods: Shape (rows,). The period index of each latest value.
        figures: Shape (rows,) by column name, as docs/compare.md lists them.
        range_positions: Shape (rows,). Indexes into RANGE_POSITIONS, for the latest complete period.
        forecast_length: The periods that the forecast covers.
        recent_lag: The periods between the two spans of `recent_change`.
        is_split: Whether the rows are the parts of a total.
    """

    dataset: Dataset
    labels: list[str]
    history: Floats
    latest_periods: Ints
    figures: dict[str, Floats]
    range_positions: Ints
    forecast_length: int
    recent_lag: int
    is_split: bool
    notes: list[Message]


def list_compared_series(dataset: Dataset) -> list[int]:
    """Return the indexes of the series that get a row. A security is represented by its close."""
    omitted = {index for security in find_securities(dataset.series) for index in security.others}
    return [index for index in range(len(dataset.series)) if index not in omitted]


def get_grouping_settings(settings: Settings, by: str | None) -> Settings:
    """Return `settings` for comparing all categories of the column `by`, or all series for None."""
    filters = tuple(pair for pair in settings.reading.filters if not (by and find_name(pair[0], [by])))
    keeps_parts = by is not None and by == settings.reading.by and filters == settings.reading.filters
    adjustments = tuple(item for item in settings.adjustments if keeps_parts or not item.part)
    return settings.with_changes(by=by, filters=filters, parts=(), breakdown=False, adjustments=adjustments)


def compare_series(dataset: Dataset, settings: Settings, above: float | None = None) -> Comparison:
    """Compare the parts of the selected series if it is split, and otherwise every series.

    Args:
        dataset: From `read`.
        settings: The model and the plan. `at` is the period for `above`; by default the last of the forecast.
        above: A price. Adds each forecast's probability of exceeding it.
    """
    if above is not None and not np.isfinite(above):
        raise ForecastError(f"'above' cannot be {above}.", hint="Give a price.", code="invalid_setting")
    # Prices and balances cannot be summed, so reading has already made a series of each of their categories.
    if dataset.split and {name.partition(": ")[0] for name in dataset.series_indexes} <= set(dataset.split.categories):
        dataset = replace(dataset, split=None)
    if len(compared := list_compared_series(dataset)) < len(dataset.series) and not (dataset.split or settings.parts):
        dataset = _select_series(dataset, np.array(compared))
        settings = replace(settings, series=None)
    computation = Computation.from_dataset(dataset, settings, every=True)
    training, subject = computation.training, computation.dataset
    is_flow, is_price = training.kinds == "flow", training.kinds == "price"
    values = np.where(is_flow[:, None], training.actuals, subject.values)
    latest_periods = find_last_known(values)[:, -1]
    recent_length, year_lag = RECENT_SPANS[subject.timeline.unit]
    has_year = subject.timeline.closed is None and latest_periods.max() + 1 >= year_lag + recent_length
    recent_lag = year_lag if has_year else recent_length

    latest = _take_windows(values, latest_periods, 1)[:, 0]
    sizes = np.where(is_flow, np.nansum(_take_windows(values, latest_periods, CHANGE_PERIODS), axis=1), latest)
    figures = {"latest": latest, "share_percent": _compute_shares(computation, values)}
    spans = {"change": (CHANGE_PERIODS, CHANGE_PERIODS), "recent_change": (recent_length, recent_lag)}
    for name, (length, lag) in spans.items():
        figures[name], figures[f"{name}_percent"] = _compute_change(values, latest_periods, is_flow, length, lag)
    figures |= dict.fromkeys(["slope", "r"], np.full(len(values), np.nan))
    with contextlib.suppress(ForecastError):
        trends = computation.fit_line()
        figures |= {name: trends.statistics[name] for name in ("slope", "r")}
    length = get_summary_length(subject.timeline, settings)
    forecast_figures, notes = _forecast_rows(computation, is_flow, length, above)
    figures |= forecast_figures
    if is_price.any():
        prices = compute_price_statistics(subject)
        values = np.where(is_price[:, None] & ~np.isnan(prices.total_return)[:, None], prices.closes, values)
        figures["change_percent"] = np.where(is_price, prices.recent_return, figures["change_percent"])
        figures["change"], figures["recent_change"], figures["recent_change_percent"] = (
            np.where(is_price, np.nan, figures[name]) for name in ("change", "recent_change", "recent_change_percent")
        )
        figures |= {
            "total_return_percent": prices.total_return,
            "annual_growth_percent": prices.annual_growth,
            "volatility_percent": prices.volatility,
            "max_drawdown_percent": prices.max_drawdown,
        }
        has_returns = not np.isnan(prices.recent_return).all()
        sizes = np.where(is_price, prices.recent_return if has_returns else prices.total_return, sizes)
        notes.append(Message("price_extrapolated"))
    order = np.lexsort((-sizes, is_price))
    order = order[order > 0] if computation.is_split else order
    labels = [subject.get_label(series.name) for series in subject.series]
    return Comparison(
        dataset=replace(_select_series(subject, order), details={}),
        labels=[labels[index] for index in order],
        history=values[order],
        latest_periods=latest_periods[order],
        figures={name: column[order] for name, column in figures.items()},
        range_positions=_locate_latest_actuals(computation)[order],
        forecast_length=length,
        recent_lag=recent_lag,
        is_split=computation.is_split,
        notes=[*subject.notes, *computation.collect_notes(), *notes],
    )


def tabulate_comparison(comparison: Comparison) -> ResultTable:
    periods, period_codes = np.unique(comparison.latest_periods, return_inverse=True)
    columns = {
        "series": CategoricalColumn(comparison.labels, np.arange(len(comparison.labels))),
        "period": CategoricalColumn(list(map(comparison.dataset.timeline.format_code, periods)), period_codes),
        **comparison.figures,
        "outside_range": CategoricalColumn(RANGE_POSITIONS, comparison.range_positions),
    }
    return ResultTable(columns, comparison.notes)


def _select_series(dataset: Dataset, indexes: Ints) -> Dataset:
    series = tuple(dataset.series[index] for index in indexes)
    return replace(dataset, series=series, values=dataset.values[indexes], split=None)


def _take_windows(values: Floats, lasts: Ints, length: int) -> Floats:
    """Return shape (series, length): the periods through each index in `lasts`, with NaN before the first."""
    periods = lasts[:, None] + np.arange(1 - length, 1)
    return np.where(periods >= 0, np.take_along_axis(values, periods.clip(0), axis=1), np.nan)


def _compute_change(values: Floats, lasts: Ints, is_flow: Bools, length: int, lag: int) -> tuple[Floats, Floats]:
    """Return the change over `lag` periods, and its percentage: of a flow's sum over `length`, or of a last value."""
    windows = np.array([_take_windows(values, ends, length) for ends in (lasts, lasts - lag)])
    current, previous = np.where(is_flow, windows.sum(axis=2), windows[..., -1])
    gross = np.where(is_flow, np.abs(windows[1]).sum(axis=1), 0.0)
    return current - previous, compute_growth(current, previous, gross)


def _compute_shares(computation: Computation, values: Floats) -> Floats:
    """Return each series' percentage of the whole that it is part of, over the last CHANGE_PERIODS; else NaN."""
    dataset, main = computation.dataset, computation.dataset.series[0]
    stop = int(find_last_known(values)[:, -1].max()) + 1
    totals = np.nansum(values[:, max(stop - CHANGE_PERIODS, 0) : stop], axis=1)
    names = [name for name, _ in main.parts] or list(dataset.source.choices.get("parts", ()))
    if not names and all(
        (series.kind, series.currency, series.parts) == ("flow", main.currency, ())
        and interpret_heading(series.name).kind is None
        for series in dataset.series
    ):
        names = list(dataset.series_indexes)
    indexes = [dataset.series_indexes[name] for name in names if name in dataset.series_indexes]
    shares = np.full(len(totals), np.nan)
    if all(sign > 0 for _, sign in main.parts) and (whole := totals[indexes].sum()) > 0:
        shares[indexes] = 100 * safe_divide(totals[indexes], whole)
    return shares


def _forecast_rows(
    computation: Computation, is_flow: Bools, length: int, above: float | None
) -> tuple[dict[str, Floats], list[Message]]:
    """Return the forecast over `length` periods, its tested error and any probability, with the forecast's notes."""
    training, settings = computation.training, computation.settings
    steps = np.full(len(is_flow), length - 1)
    if above is not None and settings.at:
        steps = _parse_steps(computation, settings.at)
    projection = computation.build_projection(max(length, int(steps.max()) + 1))
    paths = projection.paths_with_parts
    figures = {"forecast": np.where(is_flow, paths[0, :, :length].sum(axis=1), paths[0, :, length - 1])}
    if not is_flow.all():
        figures["lo80"], figures["hi80"] = np.where(is_flow, np.nan, paths[1:3, :, length - 1])
    figures["error_percent"] = np.full(len(is_flow), np.nan)
    with contextlib.suppress(ForecastError):
        # One cutoff for each series keeps thousands of them fast.
        scores = run_backtest(computation.tested_training, [settings.model], length, cutoffs=1)
        figures["error_percent"] = np.array([score.percent_error for (score,) in scores])
    if above is not None:
        point, *bounds = paths[:, np.arange(len(training.ends)), steps]
        figures["above_percent"] = compute_probability_above(point, np.array(bounds), above)
    return figures, list(projection.notes)


def _parse_steps(computation: Computation, code: str) -> Ints:
    """Return, for each series, the index of the period `code` in its forecast."""
    timeline, ends = computation.dataset.timeline, computation.training.ends
    index, first = timeline.parse_index(code), int(ends.max())
    if not first <= index < first + MAX_HORIZON:
        hint = f"Choose from {timeline.format_code(first)} to {timeline.format_code(first + MAX_HORIZON - 1)}."
        raise ForecastError(f"'at' is {code}, which is not a period of the forecast.", hint, code="invalid_period")
    return index - ends


def _locate_latest_actuals(computation: Computation) -> Ints:
    """Return indexes into RANGE_POSITIONS: each last complete actual against the 80% interval from a period earlier."""
    training = computation.tested_training
    rows, periods = np.arange(len(training.ends)), (training.ends - 1).clip(0)
    lower, upper = training.forecast_windows(computation.settings.model, rows, periods, 1).bounds[:2]
    actuals = training.actuals[rows, periods][:, None]
    is_outside = compute_coverage(actuals, lower, upper) == 0
    return np.where(is_outside, np.where(actuals < lower, 1, 2)[:, 0], 0)
