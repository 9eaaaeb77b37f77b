"""The forecast that the user plans with: the model's baseline, known changes, and parts that add up to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from forecast.core.arrays import Floats, Ints, interpolate_gaps, safe_divide
from forecast.core.messages import Message
from forecast.core.settings import Adjustment, Settings
from forecast.core.text import resolve_name
from forecast.evaluation.training_data import TrainingData
from forecast.models.base import Forecast
from forecast.planning.adjustments import apply_adjustments, list_started, remove_adjustments
from forecast.planning.reconciliation import PartForecasts, forecast_parts, get_signs, reconcile_parts


@dataclass(frozen=True)
class Outlook:
    """One series from the period index `first` on.

    `point` and `baseline`, the forecast without known changes, have shape (horizon,). `bounds` is (4, horizon).
    """

    first: int
    point: Floats
    bounds: Floats
    baseline: Floats

    def truncate_to(self, horizon: int) -> Self:
        return replace(
            self, point=self.point[:horizon], bounds=self.bounds[:, :horizon], baseline=self.baseline[:horizon]
        )


@dataclass(frozen=True)
class Projection:
    """`paths` has shape (5, series, horizon): the adjusted point forecast, then its bounds.

    Each series starts at its own period index in `firsts`. `parts` belong to the first series.
    """

    firsts: Ints
    paths: Floats
    baseline: Forecast
    parts: PartForecasts | None
    notes: list[Message]
    # Shape (lines, periods): the point forecast of the whole statement, if one was computed.
    line_point: Floats | None = None
    # See `Dataset.forecast_offsets`.
    statement_offset: Floats | None = None

    @property
    def outlook(self) -> Outlook:
        """Of the first series."""
        return Outlook(int(self.firsts[0]), self.paths[0, 0], self.paths[1:, 0], self.baseline.point[0])

    @property
    def paths_with_parts(self) -> Floats:
        """`paths`, followed by a row for each part."""
        parts = self.parts
        return np.hstack([self.paths, np.concatenate([parts.point[None], parts.bounds])]) if parts else self.paths

    @cached_property
    def correlation(self) -> Floats:
        """Of the first series' errors, shape (horizon, horizon)."""
        correlation: Floats = self.baseline.correlation()[0]
        return correlation


def build_projection(
    training: TrainingData, settings: Settings, horizon: int, split: TrainingData | None = None
) -> Projection:
    """Forecast each series of `training` independently, and apply its known changes.

    A change that has started is first removed from the actuals, so that the baseline never includes it.

    Args:
        training: The series to forecast.
        settings: Its adjustments must name their series.
        horizon: The number of periods.
        split: The first series of `training` followed by its parts. The total is forecast directly, so its baseline
            does not depend on the split.
    """
    dataset = training.dataset
    rows = sorted({0} | {dataset.series_indexes.get(item.series or "", 0) for item in settings.adjustments})
    by_row = {row: settings.select_items(settings.adjustments, dataset.series[row].name) for row in rows}
    in_actuals = {row: list_started(items, dataset.timeline, dataset.values.shape[1]) for row, items in by_row.items()}
    if any(in_actuals.values()):
        training, split = _remove_known_changes(training, in_actuals, split)
    baseline = training.forecast_future(settings.model, horizon)
    if np.isnan(baseline.point).any(axis=1).all():
        raise training.explain_failure(settings.model, 0, int(training.ends[0]))
    paths, notes = baseline.paths, []
    parts = None
    for row, adjustments in by_row.items():
        part_adjustments = [item for item in adjustments if item.part]
        started = list_started(adjustments, dataset.timeline, training.ends[row])
        notes += [Message("adjustment_started", {"name": item.name}) for item in started if split or not item.part]
        if split:
            parts = forecast_parts(split, settings.model, horizon)
            parts = reconcile_parts(parts, parts.point, baseline.point[0], split)
            part_points = _adjust_parts(parts.point, part_adjustments, split)
            can_be_negative = training.lower_limits[0, 0] < 0 or (parts.signs < 0).any()
            paths = np.maximum(paths + parts.signs @ (part_points - parts.point), -np.inf if can_be_negative else 0)
        else:
            notes += [
                Message("owner.adjustment_needs_split", {"name": item.name, "part": item.part})
                for item in part_adjustments
            ]
        paths[:, row] = apply_adjustments(paths[:, row], [item for item in adjustments if not item.part], training, row)
    if split and parts:
        parts = reconcile_parts(parts, part_points, paths[0, 0], split)
    return Projection(training.ends, paths, baseline, parts, notes)


def _remove_known_changes(
    training: TrainingData, by_row: Mapping[int, Sequence[Adjustment]], split: TrainingData | None
) -> tuple[TrainingData, TrainingData | None]:
    """Return `training` and `split` without the known changes `by_row`, undone in reverse order of application."""
    fitted, is_partial = training.fitted.copy(), training.dataset.coverage.last_share < 1
    # An unfinished period enters a daily fit, so it is restored too.
    if is_partial:
        fitted[:, -1] = training.dataset.values[:, -1]
    for row, adjustments in by_row.items():
        fitted[row] = remove_adjustments(fitted[row], [item for item in adjustments if not item.part], training, row)
    partial_values = {row: float(fitted[row, -1]) for row in by_row if is_partial}
    if is_partial:
        fitted[:, -1] = np.nan
    if split:
        total_before = fitted[0].copy()
        parts, signs = split.fitted[1:], get_signs(split)
        shares = safe_divide(np.abs(parts), np.abs(parts).sum(axis=0))
        parts = parts + signs[:, None] * shares * (fitted[0] - training.fitted[0])
        for index, part_adjustments in _group_by_part(by_row[0], split).items():
            original = remove_adjustments(parts[index], part_adjustments, split, index + 1)
            # The total stays known where the part does not, as under a change of -100%.
            original = interpolate_gaps(original[None])[0]
            fitted[0] += signs[index] * np.nan_to_num(original - parts[index])
            parts[index] = np.where(np.isnan(parts[index]), np.nan, original)
        fitted[0] = np.maximum(fitted[0], training.lower_limits[0])
        split = replace(split, fitted=np.vstack([fitted[0], np.maximum(parts, split.lower_limits[1:])]))
        if is_partial and len(total_before) > 1:
            partial_values[0] *= float(np.nan_to_num(safe_divide(fitted[0, -2], total_before[-2], 1.0), nan=1.0))
    covariates = replace(training.covariates, partial_values=partial_values)
    return replace(training, fitted=fitted, covariates=covariates), split


def _group_by_part(adjustments: Sequence[Adjustment], split: TrainingData) -> dict[int, list[Adjustment]]:
    """Return the `adjustments` that name a part, keyed by the part's index."""
    names = [series.name for series in split.dataset.series[1:]]
    by_part: dict[int, list[Adjustment]] = {}
    for adjustment in adjustments:
        if adjustment.part:
            by_part.setdefault(names.index(resolve_name(adjustment.part, names, "part")), []).append(adjustment)
    return by_part


def _adjust_parts(points: Floats, adjustments: Sequence[Adjustment], split: TrainingData) -> Floats:
    """Return `points`, of shape (parts, horizon), with each adjustment applied to its part."""
    adjusted = points.copy()
    for index, part_adjustments in _group_by_part(adjustments, split).items():
        adjusted[index] = apply_adjustments(points[index], part_adjustments, split, index + 1)
    return adjusted
