"""Return, growth, volatility and drawdown of prices, and the probability of ending above a price."""

from dataclasses import dataclass, fields

import numpy as np

from forecast.core.arrays import Floats, Ints, find_last_known, row_mean, safe_divide
from forecast.core.dataset import Dataset
from forecast.core.timeline import get_first_days
from forecast.models.distributions import compute_t_tail, get_t_quantiles

RETURN_PERIODS = 12
DAYS_PER_YEAR = 365.25
UNITS_PER_YEAR = {"day": DAYS_PER_YEAR, "week": DAYS_PER_YEAR / 7, "month": 12, "quarter": 4, "year": 1}
MIN_RETURNS_FOR_VOLATILITY = 2
# The Student t distributions that an interval is matched with. The last is normal in practice.
DEGREES_OF_FREEDOM = np.array([*range(1, 31), 40, 60, 120, 10_000])


@dataclass(frozen=True)
class PriceStatistics:
    """Figures in percent, of shape (series,), from the adjusted close where there is one. NaN for other kinds.

    Attributes:
        closes: Shape (series, periods). The period closes that the returns are computed from.
        recent_return: The latest close against RETURN_PERIODS earlier.
        total_return: The latest row against the first.
        annual_growth: The slope of the least-squares line through the logarithms of complete periods' closes.
        volatility: The standard deviation of log returns from row to row, annualized.
        max_drawdown: The largest fall from an earlier row, as a positive number.
    """

    closes: Floats
    recent_return: Floats
    total_return: Floats
    annual_growth: Floats
    volatility: Floats
    max_drawdown: Floats


def compute_price_statistics(dataset: Dataset) -> PriceStatistics:
    """Compute the statistics of every price in `dataset`. Series that share their rows' dates are one batch."""
    timeline, (series_count, width) = dataset.timeline, dataset.values.shape
    figures = [np.full(series_count, np.nan) for _ in fields(PriceStatistics)[1:]]
    result = PriceStatistics(np.full((series_count, width), np.nan), *figures)
    period_years = timeline.get_ordinals(np.arange(width)) / UNITS_PER_YEAR[timeline.unit]
    batches: dict[int, list[int]] = {}
    for index, series in enumerate(dataset.series):
        if series.kind == "price":
            batches.setdefault(id(series.quotes and series.quotes.ordinals), []).append(index)
    for indexes in batches.values():
        closes = rows = dataset.values[indexes]
        row_years = period_years
        if quotes := dataset.series[indexes[0]].quotes:
            periods = timeline.find_indexes(get_first_days(quotes.ordinals, quotes.unit))
            is_actual = (periods >= 0) & (periods < width)
            if is_actual.any():
                rows = np.array([item.closes[is_actual] for row in indexes if (item := dataset.series[row].quotes)])
                row_years = quotes.ordinals[is_actual] / UNITS_PER_YEAR[quotes.unit]
                closes = np.where(np.isnan(closes), np.nan, _take_period_closes(rows, periods[is_actual], width))
        # A percentage of a price that has been at or below zero has no meaning.
        is_positive = ~(rows <= 0).any(axis=1, keepdims=True)
        rows, closes = np.where(is_positive, rows, np.nan), np.where(is_positive & (closes > 0), closes, np.nan)
        last_periods = find_last_known(closes)[:, -1]
        result.closes[indexes] = closes
        result.recent_return[indexes] = _compute_return(closes, last_periods - RETURN_PERIODS, last_periods)
        first_rows, last_rows = np.argmax(~np.isnan(rows), axis=1), find_last_known(rows)[:, -1]
        result.total_return[indexes] = _compute_return(rows, first_rows, last_rows)
        complete_closes = np.where(dataset.partial_periods, np.nan, closes)
        result.annual_growth[indexes] = _compute_annual_growth(complete_closes, period_years)
        result.volatility[indexes] = _compute_volatility(rows, row_years[last_rows] - row_years[first_rows])
        result.max_drawdown[indexes] = 100 * np.fmax.reduce(1 - rows / np.fmax.accumulate(rows, axis=1), axis=1)
    return result


def _take_period_closes(rows: Floats, periods: Ints, width: int) -> Floats:
    """Return shape (series, width): the last of `rows` (series, rows) in each period. `periods` is sorted."""
    stops = np.searchsorted(periods, np.arange(width), side="right")
    positions = find_last_known(rows)[:, (stops - 1).clip(0)]
    is_in_period = (positions >= 0) & (periods[positions] == np.arange(width))
    return np.where(is_in_period, np.take_along_axis(rows, positions, axis=1), np.nan)


def _compute_return(values: Floats, firsts: Ints, lasts: Ints) -> Floats:
    rows = np.arange(len(values))
    return np.where(firsts >= 0, 100 * (values[rows, lasts] / values[rows, firsts.clip(0)] - 1), np.nan)


def _compute_annual_growth(closes: Floats, years: Floats) -> Floats:
    times = np.where(np.isnan(closes), np.nan, years - years[0])
    times -= row_mean(times)[:, None]
    slopes = safe_divide(row_mean(times * np.log(closes)), row_mean(times**2), np.nan)
    with np.errstate(over="ignore"):
        growth: Floats = 100 * np.expm1(slopes)
    return growth


def _compute_volatility(rows: Floats, year_counts: Floats) -> Floats:
    logarithms = np.log(rows)
    returns = logarithms[:, 1:] - np.take_along_axis(logarithms, find_last_known(rows)[:, :-1].clip(0), axis=1)
    counts = np.count_nonzero(~np.isnan(returns), axis=1)
    variances = safe_divide(np.nansum((returns - row_mean(returns)[:, None]) ** 2, axis=1), (counts - 1).clip(0))
    volatility = 100 * np.sqrt(variances * safe_divide(counts, year_counts))
    return np.where(counts >= MIN_RETURNS_FOR_VOLATILITY, volatility, np.nan)


def compute_probability_above(point: Floats, bounds: Floats, price: float) -> Floats:
    """Return the probability in percent that the actual exceeds `price`, with the shape of `point`.

    The distribution is the Student t that has the forecast's own intervals: of the logarithm if the intervals are
    symmetric on that scale, and otherwise of the value.

    Args:
        point: Shape (series,). The forecast for one period.
        bounds: Shape (4, series). Its 80% and 95% bounds.
        price: The threshold.
    """
    is_logarithmic = (bounds[0] > 0) & np.isclose(bounds[0] * bounds[1], point**2, rtol=1e-9, atol=0)
    values = np.stack([point, bounds[1], bounds[3], np.full_like(point, price)])
    centre, *uppers, threshold = np.where(is_logarithmic, np.log(values.clip(np.finfo(float).tiny)), values)
    margins = np.array(uppers) - centre
    quantiles = get_t_quantiles(DEGREES_OF_FREEDOM)[1::2, :, 0]
    nearest = np.abs(safe_divide(margins[1], margins[0])[:, None] - quantiles[1] / quantiles[0]).argmin(axis=1)
    distance = safe_divide(centre - threshold, margins[0]) * quantiles[0, nearest]
    probability = compute_t_tail(-distance, DEGREES_OF_FREEDOM[nearest])
    return 100 * np.where(margins[0] == 0, np.where(point > price, 1.0, 0.0), probability)
