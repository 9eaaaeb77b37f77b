"""Forecasts a statement's lines before any known change.

A sum of like lines, such as total income, is smoother than they are. It is forecast directly, and its lines are
reconciled with it. A result is never forecast, only derived.
"""

from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints, row_mean, safe_divide, take_periods
from forecast.core.dataset import Series
from forecast.core.settings import Settings
from forecast.evaluation.training_data import TrainingData
from forecast.models.base import NORMAL_SCORES, Forecast, get_lower_limits
from forecast.planning import cost_shares
from forecast.planning.reconciliation import FALLBACK_PERIODS, detect_discontinued
from forecast.planning.statement import Statement
from forecast.planning.statement_changes import LineAdjustments, remove_started_changes

# Lets a line with an exact forecast take the part of a gap that the others cannot.
MIN_RELATIVE_VARIANCE = 1e-12
# A line that has not changed in this many periods is fixed, and counts as exact.
FIXED_PERIODS = 6


@dataclass(frozen=True)
class StatementBaseline:
    """Every line from the period index `first` on.

    Attributes:
        training: The lines.
        point: Shape (lines, horizon). Each line on its own trend; the totals are the sums of the leaves.
        margins: Shape (4, lines, horizon). The bounds of each line's own forecast, less that forecast.
        booked: Shape (lines, horizon). The part of `point` that is already an actual.
        is_open: Shape (lines, horizon). False for a closed period of a line that runs later than the others.
        shares: Shape (lines,). The share of revenue of each line that follows revenue; NaN for the others.
        share_errors: Shape (lines,). The standard deviation of one period's share.
    """

    statement: Statement
    training: TrainingData
    first: int
    point: Floats
    margins: Floats
    booked: Floats
    is_open: Bools
    shares: Floats
    share_errors: Floats

    @property
    def follows_revenue(self) -> Bools:
        return ~np.isnan(self.shares)


def forecast_baseline(
    statement: Statement,
    training: TrainingData,
    settings: Settings,
    horizon: int,
    adjustments: LineAdjustments,
    cutoff: int | None = None,
    direct: Forecast | None = None,
) -> StatementBaseline:
    """Forecast `horizon` periods past the latest line's end.

    Args:
        training: The lines of `statement`.
        adjustments: Those that have started are removed from the history before the fit.
        cutoff: For a backtest, the index of the first period to forecast. No later value is used.
        direct: Each line's own forecast, if the caller has it.
    """
    ends = training.ends if cutoff is None else np.full_like(training.ends, cutoff)
    first, stop = int(ends.min()), int(ends.max())
    horizon += stop - first
    # A share is of the revenue that was really earned, so it is estimated before changes to revenue are removed.
    training = remove_started_changes(statement, training, adjustments, is_revenue=False)
    share_history = training.fitted[:, :stop]
    training = remove_started_changes(statement, training, adjustments, is_revenue=True)
    fitted = training.fitted[:, :stop]

    def run_model(data: TrainingData) -> Forecast:
        if cutoff is None:
            return data.forecast_future(settings.model, horizon)
        rows = np.arange(len(data.ends))
        return data.forecast_windows(settings.model, rows, np.full_like(rows, cutoff), horizon)

    direct = direct if direct and direct.point.shape[1] == horizon else run_model(training)
    is_open = first + np.arange(horizon) >= ends[:, None]
    booked = np.nan_to_num(take_periods(statement.lines.values[:, :cutoff], first, first + horizon))
    point, margins = _replace_failures(direct, fitted, statement)
    point = np.where(is_open, _shift_rows(point, ends - first), booked)
    margins = np.where(is_open, _shift_rows(margins, ends - first), 0)

    is_tracking = cost_shares.detect_tracking_costs(statement, share_history)
    groups = _list_groups(statement, is_tracking)
    targets = {total: point[total] for total in groups if not np.isnan(direct.point[total]).any()}
    # A total with lines that are not reconciled, such as costs that follow revenue, gives way to the sum of the rest.
    if partial := [
        total for total in targets if (groups[total] != statement.get_weights(total))[statement.is_leaf].any()
    ]:
        remainders = _build_remainders(training, {total: groups[total] for total in partial}, settings)
        remainder_ends = remainders.ends if cutoff is None else np.full_like(remainders.ends, cutoff)
        targets |= zip(partial, _shift_rows(run_model(remainders).point, remainder_ends - first), strict=True)
    floors = booked + get_lower_limits(fitted, training.is_net)
    for total, target in targets.items():
        rows = np.flatnonzero(groups[total])
        variance = np.nan_to_num((margins[1, rows] - margins[0, rows]) ** 2)
        variance[np.ptp(fitted[rows, -FIXED_PERIODS:], axis=1) == 0] = 0
        gap_weights = variance + MIN_RELATIVE_VARIANCE * point[rows] ** 2
        gap_weights = np.where(gap_weights.any(axis=0), gap_weights, 1) * is_open[rows]
        point[rows] = _reconcile_lines(point[rows], groups[total][rows], target, gap_weights, floors[rows])
    statement.sum_totals(point)

    shares = errors = np.full(statement.line_count, np.nan)
    if statement.revenue is not None:
        shares, errors = cost_shares.estimate_shares(share_history, statement.revenue)
    shares = np.where(cost_shares.apply_overrides(statement, is_tracking, settings), shares, np.nan)
    return StatementBaseline(statement, training, first, point, margins, booked, is_open, shares, errors)


def _shift_rows(values: Floats, lags: Ints) -> Floats:
    """Return `values` (..., rows, periods) with each row moved `lags` (rows,) periods later, and NaN before it."""
    if not lags.any():
        return values
    columns = np.arange(values.shape[-1]) - lags[:, None]
    shifted = values[..., np.arange(len(lags))[:, None], columns.clip(0, values.shape[-1] - 1)]
    return np.where(columns >= 0, shifted, np.nan)


def _replace_failures(direct: Forecast, fitted: Floats, statement: Statement) -> tuple[Floats, Floats]:
    """Return the point forecast and margins: 0 for a discontinued leaf, and the recent mean where the model failed."""
    point, margins = direct.point.copy(), direct.bounds - direct.point
    has_failed = np.isnan(point).any(axis=1)
    point[has_failed] = row_mean(fitted[has_failed, -FALLBACK_PERIODS:])[:, None]
    deviation = np.sqrt(row_mean(np.diff(fitted[has_failed], axis=1) ** 2))
    margins[:, has_failed] = NORMAL_SCORES[:, None, None] * deviation[:, None]
    is_revenue = np.arange(len(point)) == statement.revenue
    is_discontinued = statement.is_leaf & ~is_revenue & detect_discontinued(fitted != 0)
    point[is_discontinued] = margins[:, is_discontinued] = 0
    return point, margins


def _list_groups(statement: Statement, is_tracking: Bools) -> dict[int, Floats]:
    """Return each outermost total that is no result, with the weights (lines,) of the leaves to reconcile with it."""
    is_free, groups = statement.is_leaf & ~is_tracking & (np.arange(statement.line_count) != statement.revenue), {}
    # Revenue comes first, so that a wider total cannot change its forecast.
    for total in sorted(statement.parts, key=lambda total: total == statement.revenue)[::-1]:
        if not statement.is_result[total] and (weights := statement.get_weights(total) * is_free).any():
            groups[total] = weights
            is_free &= weights == 0
    return groups


def _build_remainders(training: TrainingData, groups: dict[int, Floats], settings: Settings) -> TrainingData:
    """Return one series for each of `groups`: the weighted sum of its leaves in `training`."""

    def sum_groups(values: Floats) -> Floats:
        return np.array([weights[weights != 0] @ values[weights != 0] for weights in groups.values()])

    lines = training.dataset
    series = tuple(Series(f"{lines.series[total].name} (remainder)") for total in groups)
    sums = replace(lines, series=series, values=sum_groups(lines.values))
    remainders = TrainingData.from_dataset(sums, settings, training.cache)
    return replace(remainders, fitted=sum_groups(training.fitted))


def _reconcile_lines(point: Floats, signs: Floats, target: Floats, gap_weights: Floats, floors: Floats) -> Floats:
    """Return `point` (lines, horizon) changed so that `signs @ point` is `target` (horizon,).

    The gap is divided in proportion to `gap_weights`, so a fixed cost keeps its amount. What would take a line below
    its `floors` is divided again among the others.
    """
    for _ in range(len(point)):
        gap = np.nan_to_num(target - signs @ point)
        moved = point + gap * safe_divide(gap_weights, signs**2 @ gap_weights) * signs[:, None]
        is_below = moved < np.minimum(floors, point)
        point = np.where(is_below, np.minimum(floors, point), moved)
        if not is_below.any():
            break
        gap_weights = np.where(is_below, 0, gap_weights)
    return point
