"""Applies known changes to a statement's baseline, so that every relation still holds, and derives its intervals."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from forecast.core.arrays import Floats, row_mean, safe_divide
from forecast.models.base import NORMAL_SCORES
from forecast.planning.adjustments import apply_adjustments
from forecast.planning.cost_shares import MAX_PERIODS, SHARE_WINDOWS
from forecast.planning.statement_baseline import StatementBaseline
from forecast.planning.statement_changes import LineAdjustments, distribute_change

# The index in BOUNDS of the opposite side of each bound.
OPPOSITE_BOUNDS = [1, 0, 3, 2]


def project_statement(
    baseline: StatementBaseline, adjustments: LineAdjustments, offsets: Mapping[int, Floats] | None = None
) -> Floats:
    """Return shape (5, lines, horizon): the result of `project_point`, then its bounds."""
    point, margins = project_point(baseline, adjustments, offsets)
    floors = baseline.booked + baseline.training.lower_limits
    bounds = np.maximum(point + _derive_margins(baseline, point, margins), np.minimum(floors, point))
    return np.concatenate([point[None], bounds])


def project_point(
    baseline: StatementBaseline, adjustments: LineAdjustments, offsets: Mapping[int, Floats] | None = None
) -> tuple[Floats, Floats]:
    """Return the adjusted point forecast (lines, horizon), and the adjusted `baseline.margins`.

    Revenue is adjusted first, then the costs that follow it, and then every other line before its total.

    Args:
        adjustments: The known changes.
        offsets: Amounts of shape (horizon,) to add after them, by line index.
    """
    statement, offsets = baseline.statement, offsets or {}
    point, margins = baseline.point.copy(), baseline.margins.copy()
    # Lines can end in different periods, and the paths all start at the earliest.
    training = baseline.training
    training = replace(
        training,
        ends=np.full_like(training.ends, baseline.first),
        unfinished=training.unfinished & (training.ends == baseline.first),
    )

    def adjust_lines(is_revenue: bool) -> None:
        for index in statement.list_lines(is_revenue):
            if index in adjustments or index in offsets:
                path = np.vstack([point[index], point[index] + margins[:, index]])
                adjusted = apply_adjustments(path, adjustments.get(index, ()), training, index)
                margins[:, index] = adjusted[1:] - adjusted[0]
                change = adjusted[0] + offsets.get(index, 0) - point[index]
                point[:] += distribute_change(
                    statement, index, change, np.where(baseline.is_open, point - baseline.booked, np.nan)
                )

    adjust_lines(is_revenue=True)
    if len(rows := np.flatnonzero(baseline.follows_revenue)) and statement.revenue is not None:
        remaining_revenue = (point - baseline.booked * baseline.is_open)[statement.revenue]
        following = baseline.booked[rows] + baseline.shares[rows, None] * remaining_revenue
        point[rows] = np.where(baseline.is_open[rows], following, point[rows])
        statement.sum_totals(point)
    adjust_lines(is_revenue=False)
    return point, margins


def _derive_margins(baseline: StatementBaseline, point: Floats, margins: Floats) -> Floats:
    """Return `margins` (4, lines, horizon), with those of results and of lines that depend on revenue derived.

    Such a line's error is a weighted sum of the errors of directly forecast lines and of shares. Their correlation is
    that of their past changes.
    """
    statement, rows = baseline.statement, np.flatnonzero(baseline.follows_revenue)
    sources, history = margins.copy(), baseline.training.fitted[:, : baseline.first].copy()
    # For each derived line, the weight of each row of `sources` that it depends on.
    loadings: dict[int, dict[int, float]] = {}
    if len(rows) and (revenue := statement.revenue) is not None:
        # A share is uncertain by its one-step error, and drifts further with time.
        growth = np.sqrt(1 + np.arange(point.shape[1]) / SHARE_WINDOWS[0])
        remaining_revenue = np.abs(point[revenue] - baseline.booked[revenue])
        deviation = baseline.share_errors[rows, None] * remaining_revenue * growth * baseline.is_open[rows]
        sources[:, rows] = NORMAL_SCORES[:, None, None] * deviation
        history[rows] -= baseline.shares[rows, None] * history[revenue]
        loadings = {row: {row: 1, revenue: baseline.shares[row]} for row in rows.tolist()}
    for total, (indexes, signs) in statement.parts.items():
        if statement.is_result[total] or not loadings.keys().isdisjoint(indexes.tolist()):
            loadings[total] = defaultdict(float)
            for index, sign in zip(indexes.tolist(), signs.tolist(), strict=True):
                for source, weight in loadings.get(index, {index: 1}).items():
                    loadings[total][source] += sign * weight

    changes = _standardize_changes(history, statement.lines.timeline.season_length)
    # The sample correlation is shrunk towards independence, so that a short history cannot cancel errors by chance.
    independence = np.where(changes.any(axis=1), 1 / max(changes.shape[1], 1), 1)[:, None]
    derived = margins.copy()
    for index, loading in loadings.items():
        terms, weights = np.array(list(loading)), np.array(list(loading.values()))[:, None]
        # The low side of a result comes from the high side of what it subtracts.
        sides = weights * np.abs(np.where(weights > 0, sources[:, terms], sources[:, terms][OPPOSITE_BOUNDS]))
        correlated = changes[terms].T @ (sides * np.sqrt(1 - independence[terms]))
        variance = (correlated**2).sum(axis=1) + (sides**2 * independence[terms]).sum(axis=1)
        derived[:, index] = np.sign(NORMAL_SCORES)[:, None] * np.sqrt(variance)
    return derived


def _standardize_changes(history: Floats, season_length: int) -> Floats:
    """Return each row's recent changes, centred and of unit length, so that their dot products are correlations.

    With two seasons of history the changes are over a season, since a shared season is no forecast error.
    """
    lag = season_length if history.shape[1] >= 2 * season_length else 1
    changes = (history[:, lag:] - history[:, :-lag])[:, -MAX_PERIODS:]
    centred = np.nan_to_num(changes - row_mean(changes)[:, None])
    return safe_divide(centred, np.linalg.norm(centred, axis=1, keepdims=True))
