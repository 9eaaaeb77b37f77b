"""Figures that follow from an Analysis by arithmetic alone, so that a stored one gives them without a model."""

from typing import NamedTuple

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.arrays import Floats
from forecast.evaluation.holdout import Holdout
from forecast.evaluation.metrics import compute_error_metrics
from forecast.evaluation.training_data import TrainingData
from forecast.planning.subject import drop_parts


class HistoryValues(NamedTuple):
    """The selected series by the role of each period. Each array has shape (periods,), with NaN elsewhere."""

    complete: Floats
    partial: Floats
    fitted: Floats
    excluded: Floats


class HoldoutErrors(NamedTuple):
    mean_absolute_error: float
    percent_error: float
    naive_mean_absolute_error: float


def classify_history(analysis: Analysis) -> HistoryValues:
    training = TrainingData.from_dataset(drop_parts(analysis.subject), analysis.settings)
    complete, fitted = training.actuals[0], training.fitted[0]
    partial = np.where(analysis.subject.partial_periods, analysis.subject.values[0], np.nan)
    return HistoryValues(complete, partial, fitted, np.where(np.isnan(fitted), complete, np.nan))


def summarize_holdout(holdout: Holdout) -> HoldoutErrors:
    """Return the errors of the first series of `holdout`, over all of its periods."""
    absolute, percent = compute_error_metrics(
        holdout.actual[[0, 0]], np.vstack([holdout.forecast[0], holdout.naive[0]])
    )
    return HoldoutErrors(float(absolute[0]), float(percent[0]), float(absolute[1]))
