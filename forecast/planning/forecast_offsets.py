"""The effect of a statement on one line, stored with that line so that a link's reader can recompute it alone."""

from dataclasses import replace

import numpy as np

from forecast.core.arrays import Floats, safe_divide
from forecast.core.settings import Settings
from forecast.evaluation.training_data import TrainingData
from forecast.planning.adjustments import compute_future_effects
from forecast.planning.projection import Projection
from forecast.planning.reconciliation import reconcile_parts


def _get_factors(training: TrainingData, settings: Settings, horizon: int) -> Floats:
    """Return shape (6, horizon): what the first series' percentage changes multiply each row of an offset by."""
    adjustments = settings.select_items(settings.adjustments, training.dataset.series[0].name)
    factor, _ = compute_future_effects([item for item in adjustments if not item.part], training, 0, horizon)
    return np.vstack([np.tile(factor, (5, 1)), np.ones(horizon)])


def _stack_paths(projection: Projection) -> Floats:
    return np.vstack([projection.paths[:, 0], projection.baseline.point[0]])


def measure_offset(direct: Projection, derived: Projection, training: TrainingData, settings: Settings) -> Floats:
    """Return shape (6, horizon): what `derived` adds to the point, bounds and baseline of `direct`'s first series."""
    difference = np.nan_to_num(_stack_paths(derived) - _stack_paths(direct))
    return safe_divide(difference, _get_factors(training, settings, difference.shape[1]))


def apply_offset(
    direct: Projection, offset: Floats, training: TrainingData, settings: Settings, split: TrainingData | None
) -> Projection:
    """Return `direct`, a projection of one series, plus `offset`, whose last period continues past its end."""
    horizon = direct.paths.shape[2]
    extended = offset[:, np.arange(horizon).clip(max=offset.shape[1] - 1)]
    rows = _stack_paths(direct) + extended * _get_factors(training, settings, horizon)
    rows = rows if training.dataset.series[0].is_net else np.maximum(rows, training.lower_limits[0])
    parts = reconcile_parts(direct.parts, direct.parts.point, rows[0], split) if direct.parts and split else None
    return replace(direct, paths=rows[:5, None], baseline=replace(direct.baseline, point=rows[5:]), parts=parts)
