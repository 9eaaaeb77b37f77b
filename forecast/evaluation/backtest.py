"""Rolling-origin evaluation: one holdout for each of the last cutoffs, and the resulting scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Floats
from forecast.core.choices import ModelName
from forecast.core.errors import ForecastError
from forecast.core.text import format_count
from forecast.evaluation.holdout import MIN_TRAINING_LENGTH
from forecast.evaluation.metrics import compute_coverage, compute_error_metrics
from forecast.evaluation.training_data import TrainingData

MAX_CUTOFFS = 12
# Periods between cutoffs, so that days and weeks are tested over almost a year too.
CUTOFF_SPACINGS = {"day": 28, "week": 4}
BASELINE_MODELS: tuple[ModelName, ...] = ("naive", "seasonal-naive")
COMPARED_MODELS: tuple[ModelName, ...] = ("auto", "line", "quadratic", "growth", "seasonal", *BASELINE_MODELS)
# Bounds the memory that the training windows take.
MAX_VALUES_PER_CHUNK = 4_000_000
# One series is forecast through its whole test span, up to this length, so that every horizon shares one cached run.
MAX_SHARED_HORIZON = 120


@dataclass(frozen=True)
class Score:
    """One model on one series. A model that fails at any cutoff has NaN metrics, so that scores are comparable.

    Attributes:
        model: The model's name.
        period_count: The number of periods tested.
        mean_absolute_error: The mean absolute error.
        percent_error: The total absolute error as a percentage of the total actual.
        coverage_80: The percentage of actuals inside the 80% interval.
        coverage_95: The percentage of actuals inside the 95% interval.
        error_by_step: Shape (horizon,). The mean absolute error by steps ahead.
    """

    model: ModelName
    period_count: int
    mean_absolute_error: float
    percent_error: float
    coverage_80: float
    coverage_95: float
    error_by_step: Floats


def run_backtest(
    training: TrainingData, models: Sequence[ModelName], horizon: int, cutoffs: int = MAX_CUTOFFS
) -> list[list[Score]]:
    """Return a score for each series (outer list) and model (inner list).

    Args:
        training: The series. The test span is at most MAX_CUTOFFS cutoff spacings, and at most half of a series.
        models: The models to score.
        horizon: The most periods to forecast from a cutoff.
        cutoffs: The most cutoffs to use, from the start of the test span.
    """
    counts = np.count_nonzero(~np.isnan(training.fitted), axis=1)
    spacing = CUTOFF_SPACINGS.get(training.dataset.timeline.unit, 1)
    max_length = min(MAX_CUTOFFS * spacing, max(horizon, cutoffs * spacing, MAX_CUTOFFS))
    test_lengths = np.minimum(counts - np.maximum(MIN_TRAINING_LENGTH, (counts + 1) // 2), max_length).clip(0)
    if not test_lengths.any():
        unit, count, required = training.dataset.timeline.unit, int(counts.max()), MIN_TRAINING_LENGTH + 1
        problem = f"A backtest needs {required} whole {unit}s, and the data has {count}."
        hint = f"Add {format_count(required - count, f'more {unit}')}."
        raise ForecastError(problem, hint, code="too_little_history")
    horizon = min(horizon, int(test_lengths.max()))
    length = max(horizon, min(int(test_lengths[0]), MAX_SHARED_HORIZON)) if len(counts) == 1 else horizon
    scores: list[list[Score]] = []
    chunk_size = max(1, MAX_VALUES_PER_CHUNK // (cutoffs * training.fitted.shape[1]))
    for rows in np.split(np.arange(len(counts)), range(chunk_size, len(counts), chunk_size)):
        ends = training.ends[rows, None]
        spacings = np.ceil(test_lengths[rows, None] / MAX_CUTOFFS).astype(int)
        offsets = spacings * np.arange(min(cutoffs, test_lengths.max()))
        origins = np.minimum(ends - test_lengths[rows, None] + offsets, ends)
        padded = np.pad(training.actuals[rows], ((0, 0), (0, horizon)), constant_values=np.nan)
        actual = padded[np.arange(len(rows))[:, None, None], origins[:, :, None] + np.arange(horizon)]
        by_model = []
        for model in models:
            result = training.forecast_windows(model, np.repeat(rows, origins.shape[1]), origins.ravel(), length)
            paths = result.paths.reshape(-1, *origins.shape, length)[..., :horizon]
            by_model.append(_compute_scores(model, test_lengths[rows].tolist(), actual, paths[0], paths[1:]))
        scores += map(list, zip(*by_model, strict=True))
    return scores


def _compute_scores(model: ModelName, lengths: list[int], actual: Floats, point: Floats, bounds: Floats) -> list[Score]:
    """Score `point` (series, cutoffs, horizon) and `bounds` (4, series, cutoffs, horizon) against `actual`."""
    has_failed = (np.isnan(point) & ~np.isnan(actual)).any(axis=(1, 2), keepdims=True)
    actual = np.where(has_failed, np.nan, actual)
    flat_actual, flat_bounds = actual.reshape(len(actual), -1), bounds.reshape(len(bounds), len(actual), -1)
    metrics = [
        *compute_error_metrics(flat_actual, point.reshape(flat_actual.shape)),
        compute_coverage(flat_actual, *flat_bounds[:2]),
        compute_coverage(flat_actual, *flat_bounds[2:]),
    ]
    error_by_step, _ = compute_error_metrics(actual.transpose(0, 2, 1), point.transpose(0, 2, 1))
    fields = zip(lengths, *(metric.tolist() for metric in metrics), error_by_step, strict=True)
    return [Score(model, *row) for row in fields]
