"""Sums a daily or weekly fit over any periods, with prediction intervals. Days, weeks and months therefore agree."""

import numpy as np

from forecast.core.arrays import Floats, Ints, safe_divide
from forecast.models.base import MIN_VARIANCE, NORMAL_SCORES, QUANTILES, Forecast
from forecast.models.covariates.daily import DailyFit
from forecast.models.covariates.design import DAYS_PER_YEAR
from forecast.models.covariates.inputs import compute_quantiles

RESIDUAL_DAYS = 730
# With this many residuals, their own quantiles and the normal ones have equal weight.
EMPIRICAL_QUANTILE_COUNT = 30
# The correlated part of the residuals decays with this time constant in days. It is measured over CORRELATION_DAYS.
CORRELATION_TIME = 10
CORRELATION_DAYS = 7
MAX_CORRELATED_FRACTION = 0.7
# The residuals' standard deviation counts a residual up to this quantile of their magnitudes.
WINSOR_QUANTILE = 0.99
# Forecast errors over residuals, beyond what the coefficients' variance accounts for, by days per step.
OUT_OF_SAMPLE_INFLATION = {1: 1.09, 7: 0.97}
MAX_LOG_MARGIN = 3
# A season that was seen once may not repeat. This is the standard deviation of the fraction of it that does.
UNCONFIRMED_SEASON_ERROR = 0.15
DAYS_PER_MONTH = DAYS_PER_YEAR / 12
SHORTEST_MONTH = 28 / DAYS_PER_MONTH


def sum_over_periods(values: Floats, edges: Floats) -> Floats:
    """Return the sums of `values` (..., steps) between `edges` (periods + 1,), which may be fractional steps."""
    sums = np.concatenate([np.zeros((*values.shape[:-1], 1)), values.cumsum(axis=-1)], axis=-1)
    edges = edges.clip(0, values.shape[-1])
    whole = np.minimum(edges.astype(np.int64), values.shape[-1] - 1)
    return np.asarray(np.diff(sums[..., whole] + (edges - whole) * values[..., whole], axis=-1))


def forecast_periods(fit: DailyFit, edge_days: Ints) -> Forecast:
    """Return the forecast of one series, as a batch of one row.

    Args:
        fit: The fitted series.
        edge_days: Shape (periods + 1,). Each period's first day, then the day after the last period. Days within
            the history contribute nothing.
    """
    design, regression = fit.design, fit.regression
    length, step = design.history_length, design.step
    edges = ((edge_days - design.first_day) / step - length).clip(0)
    is_open = ~fit.closed[length:]
    mean = np.where(is_open, (fit.baseline * fit.factor)[length:], 0.0)
    total, squares, open_count = sum_over_periods(np.array([mean, mean**2, np.where(is_open, 1.0, 0.0)]), edges)
    # Rounding in the cumulative sums must not leave a closed period with a value.
    total = np.where(open_count > 0, total.clip(0), 0.0)
    sigma, scores, correlated_fraction = _describe_residuals(fit.residuals[-(RESIDUAL_DAYS // step) :], step)

    # All variances are relative to the period's total.
    midpoints, durations = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    white = sigma**2 * (1 - correlated_fraction) * safe_divide(squares.clip(0), total**2)
    extent = np.maximum((durations - 1) * step / CORRELATION_TIME, 1e-4)
    correlated = sigma**2 * correlated_fraction * 2 * (extent + np.expm1(-extent)) / extent**2
    gradients = safe_divide(sum_over_periods(regression.matrix[:, length:] * mean, edges), total)
    season = safe_divide(sum_over_periods(fit.unconfirmed_season[length:] * mean, edges), total)
    loadings = np.vstack([regression.covariance_root @ gradients, UNCONFIRMED_SEASON_ERROR * season])
    if fit.monthly_variance is not None:
        # Occasional sales, such as monthly invoices, are not independent from day to day. Their months say more.
        months = np.maximum(durations * step, 1) / DAYS_PER_MONTH
        weight = (1 - fit.regularity) * np.minimum(months / SHORTEST_MONTH, 1)
        white += weight * (fit.monthly_variance / months - white)
        correlated, loadings = correlated * (1 - weight), loadings * np.sqrt(1 - weight)
    level_variance = np.interp(midpoints, np.arange(len(mean)) + 0.5, fit.level_variance)
    systematic = (loadings**2).sum(axis=0) + level_variance

    # The noise of a sum is closer to normal than that of one step.
    noise_scores = NORMAL_SCORES[:, None] + (scores - NORMAL_SCORES)[:, None] / np.sqrt(np.maximum(open_count, 1))
    log_margins = (NORMAL_SCORES[:, None] * np.sqrt(systematic)).clip(-MAX_LOG_MARGIN, MAX_LOG_MARGIN)
    margins = np.hypot(noise_scores * np.sqrt(white + correlated), np.expm1(log_margins))
    point = total - fit.offset * open_count
    bounds = point + np.sign(NORMAL_SCORES)[:, None] * margins * total
    if fit.is_shut_down:
        bounds[::2], bounds[1::2], point = np.minimum(bounds[::2], 0), np.maximum(bounds[1::2], 0), np.zeros_like(point)

    def compute_error_correlation() -> Floats:
        indexes = np.arange(len(total))
        decay = np.exp(-np.abs(midpoints[:, None] - midpoints) * step / CORRELATION_TIME)
        covariance = np.diag(white) + np.sqrt(np.outer(correlated, correlated)) * decay + loadings.T @ loadings
        covariance += level_variance[np.minimum.outer(indexes, indexes)]
        deviations = np.sqrt(np.maximum(np.diag(covariance), MIN_VARIANCE))
        correlation: Floats = covariance / deviations[:, None] / deviations
        np.fill_diagonal(correlation, 1.0)
        return correlation[None]

    return Forecast(point[None], bounds[:, None], compute_error_correlation)


def _describe_residuals(residuals: Floats, step: int) -> tuple[float, Floats, float]:
    """Return the standard deviation, the standardized QUANTILES (4,), and the autocorrelated fraction of variance."""
    is_known = ~np.isnan(residuals)
    known = residuals[is_known]
    if not len(known) or not (limit := compute_quantiles(np.abs(known), WINSOR_QUANTILE)):
        return 0.0, NORMAL_SCORES, 0.0
    clipped = np.where(is_known, residuals, 0.0).clip(-limit, limit)
    variance = clipped @ clipped / len(known)
    weight = len(known) / (len(known) + EMPIRICAL_QUANTILE_COUNT)
    empirical = np.abs(compute_quantiles(known, QUANTILES)) * np.sign(NORMAL_SCORES) / np.sqrt(variance)
    scores = NORMAL_SCORES + weight * (empirical - NORMAL_SCORES)
    scores[2:] = np.sign(scores[2:]) * np.maximum(np.abs(scores[2:]), np.abs(scores[:2]))
    lags = np.arange(1, CORRELATION_DAYS // step + 1)
    autocovariance = sum(clipped[lag:] @ clipped[:-lag] for lag in lags) / len(known)
    fraction = autocovariance / variance / np.exp(-lags * step / CORRELATION_TIME).sum()
    return (
        OUT_OF_SAMPLE_INFLATION[step] * float(np.sqrt(variance)),
        scores,
        float(np.clip(fraction, 0, MAX_CORRELATED_FRACTION)),
    )
