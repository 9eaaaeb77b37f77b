"""Finds the costs that have tracked revenue, and the share of revenue at which each is forecast."""

import numpy as np

from forecast.core.arrays import Bools, Floats, row_mean, safe_divide
from forecast.core.settings import Settings
from forecast.core.text import find_name
from forecast.planning.statement import Statement

# Tracking is tested on at most this many of the latest periods, and needs the minimum.
MAX_PERIODS, MIN_PERIODS = 36, 6
# With this many changes over a whole season, those must be correlated too.
MIN_SEASONAL_CHANGES = 12
# The t statistic that the correlation of the cost's changes with revenue's must exceed.
MIN_T_STATISTIC = 3.0
# The largest deviation of a cost from its share of revenue, as a fraction of the cost: to track it, and to be exact.
MAX_RELATIVE_DEVIATION = 0.3
EXACT_RELATIVE_DEVIATION = 1e-3
# The share is the mean over one of these numbers of periods. A shorter one must cut the error by the given factor.
SHARE_WINDOWS = (12, 6, 3)
SHORTER_WINDOW_FACTOR = 0.8


def _get_recent_values(fitted: Floats, revenue: int) -> Floats:
    """Return the last MAX_PERIODS columns of `fitted` (lines, periods) in which revenue is known and not zero."""
    return fitted[:, np.flatnonzero(np.nan_to_num(fitted[revenue]))[-MAX_PERIODS:]]


def _compute_share(values: Floats, revenue: Floats) -> Floats:
    return safe_divide(np.nansum(values, axis=1), np.where(np.isnan(values), 0, revenue).sum(axis=1))


def _compute_rms(values: Floats) -> Floats:
    return np.sqrt(row_mean(values**2))


def _test_correlation(changes: Floats, revenue: int) -> Bools:
    """Return shape (lines,): whether each row of `changes` is significantly correlated with the row `revenue`."""
    centred = changes - row_mean(changes)[:, None]
    spread = _compute_rms(centred)
    correlation = safe_divide(row_mean(centred * centred[revenue]), spread * spread[revenue])
    degrees_of_freedom = (np.count_nonzero(~np.isnan(changes), axis=1) - 2).clip(0)
    return np.asarray(np.abs(correlation) > MIN_T_STATISTIC / np.sqrt(degrees_of_freedom + MIN_T_STATISTIC**2))


def detect_tracking_costs(statement: Statement, fitted: Floats) -> Bools:
    """Return shape (lines,): True for each cost whose period-to-period changes have followed those of revenue.

    Changes are tested because two lines that merely both grow, or share a season, are correlated in their levels.

    Args:
        fitted: Shape (lines, periods). The values that a fit may use.
    """
    if statement.revenue is None or (values := _get_recent_values(fitted, statement.revenue)).shape[1] < MIN_PERIODS:
        return np.zeros(statement.line_count, dtype=bool)
    revenue, sizes = values[statement.revenue], np.abs(row_mean(values))
    residuals = values - _compute_share(values, revenue)[:, None] * revenue
    deviation = safe_divide(_compute_rms(residuals), sizes, np.inf)

    changes, season_length = np.diff(values, axis=1), statement.lines.timeline.season_length
    spread = _compute_rms(changes - row_mean(changes)[:, None])
    is_correlated = _test_correlation(changes, statement.revenue)
    if values.shape[1] >= season_length + MIN_SEASONAL_CHANGES:
        is_correlated &= _test_correlation(values[:, season_length:] - values[:, :-season_length], statement.revenue)
    # A mostly fixed cost is correlated too, but a share of revenue would overstate its changes.
    is_proportional = _compute_rms(np.diff(residuals, axis=1)) < spread
    varies = safe_divide(_compute_rms(changes), sizes) > EXACT_RELATIVE_DEVIATION
    is_exact = deviation < EXACT_RELATIVE_DEVIATION
    tracks = varies & (is_exact | (is_correlated & is_proportional & (deviation < MAX_RELATIVE_DEVIATION)))
    is_cost = np.array([line.is_cost for line in statement.lines.series]) & (
        statement.directions * row_mean(values) < 0
    )
    return np.asarray(tracks & is_cost & get_eligible_lines(statement))


def get_eligible_lines(statement: Statement) -> Bools:
    """Return shape (lines,): True for each line that can be forecast as a share of revenue."""
    return np.asarray(statement.is_leaf & ~statement.is_revenue_line & (statement.revenue is not None))


def apply_overrides(statement: Statement, is_tracking: Bools, settings: Settings) -> Bools:
    """Return `is_tracking` with `settings.share_of_revenue` and `settings.own_trend` applied.

    A total stands for its lines, and a line that is named overrides a total that is.
    """
    names, follows_revenue = statement.lines.series_indexes, is_tracking.copy()
    overrides = [
        (statement.get_subtree(names[match]), value)
        for value, requested in ((True, settings.share_of_revenue), (False, settings.own_trend))
        for name in requested
        if (match := find_name(name, names))
    ]
    for subtree, value in sorted(overrides, key=lambda override: -np.count_nonzero(override[0])):
        follows_revenue[subtree] = value
    return follows_revenue & get_eligible_lines(statement)


def estimate_shares(fitted: Floats, revenue_index: int) -> tuple[Floats, Floats]:
    """Return each line's share of revenue, and the deviation of a period's share from it. Both have shape (lines,).

    The share is over the window whose past one-step predictions were best.
    """
    values = _get_recent_values(fitted, revenue_index)
    revenue, count = values[revenue_index], values.shape[1]
    line_sums = np.pad(np.nancumsum(values, axis=1), ((0, 0), (1, 0)))
    revenue_sums = np.pad(np.where(np.isnan(values), 0, revenue).cumsum(axis=1), ((0, 0), (1, 0)))
    shares, errors, stops = np.zeros(len(values)), np.full(len(values), np.inf), np.arange(1, count + 1)
    for window in SHARE_WINDOWS if count else ():
        starts = (stops - window).clip(0)
        rolling = safe_divide(
            line_sums[:, stops] - line_sums[:, starts], revenue_sums[:, stops] - revenue_sums[:, starts]
        )
        window_errors = _compute_rms(values[:, 1:] - rolling[:, :-1] * revenue[1:]) / _compute_rms(revenue)
        is_better = window_errors < SHORTER_WINDOW_FACTOR * errors
        shares[is_better], errors[is_better] = rolling[is_better, -1], window_errors[is_better]
    return shares, np.where(np.isfinite(errors), errors, np.nan)
