"""The least-squares curve through each series, its statistics, and the answers for `at` and `reach`."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from forecast.core.arrays import Floats, safe_divide
from forecast.core.choices import CurveName
from forecast.core.errors import ForecastError
from forecast.core.settings import Settings
from forecast.evaluation.diagnostics import check_residuals
from forecast.evaluation.holdout import get_default_cutoff
from forecast.evaluation.metrics import compute_error_metrics
from forecast.evaluation.training_data import TrainingData
from forecast.models.base import BOUNDS
from forecast.models.curves import CurveFit, compute_correlation, compute_r_squared
from forecast.models.registry import CURVES

PREDICTION_STATISTICS = ("at_x", "at", *(f"at_{bound}" for bound in BOUNDS))
STATISTICS = (
    *("slope", "intercept", "slope_percent", "r", "r_squared", "sigma", "slope_error", "intercept_error", "p_value"),
    *PREDICTION_STATISTICS,
    "reach",
)
# On a yearly timeline, a larger `at` is a year and a smaller one is x.
MIN_YEAR = 1000
MAX_X = 1e9
# Residuals below this fraction of the largest value are rounding errors.
EXACT_FIT_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Trends:
    """A curve for each series. x is 1 at a series' first period, and counts missing periods too.

    Attributes:
        curve: The curve's name.
        coefficients: Shape (series, terms).
        statistics: Shape (series,) for each name in STATISTICS; NaN where it does not apply.
        fitted: Shape (series, periods + horizon).
    """

    curve: CurveName
    coefficients: Floats
    statistics: dict[str, Floats]
    fitted: Floats

    def get_statistic(self, name: str, row: int = 0) -> float:
        return float(self.statistics[name][row])


@dataclass(frozen=True)
class TrendReview:
    """The first series' curve, with its diagnostics.

    Attributes:
        trends: The curve.
        residuals: Shape (periods,).
        checks: The result of `check_residuals`.
        holdout_length: The number of test periods for `curve_errors`.
        curve_errors: The mean absolute test error of each curve that could be fitted.
    """

    trends: Trends
    residuals: Floats
    checks: dict[str, bool | None]
    holdout_length: int = 0
    curve_errors: dict[CurveName, float] = field(default_factory=dict)


def fit_trends(training: TrainingData, settings: Settings, name: CurveName, horizon: int = 0) -> Trends:
    """Fit the curve `name` to every series, extend it by `horizon` periods, and answer `settings.at` and `reach`."""
    curve, season_length, values = CURVES[name], training.dataset.timeline.season_length, training.fitted
    width = values.shape[1]
    starts = training.starts[:, None] if training.starts.any() else 0
    x = np.atleast_2d(np.arange(1.0, 1 + width + horizon) - starts)[None]
    counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    eligible = counts >= curve.get_min_train_length(season_length)
    training_values = values if eligible.all() else np.where(eligible, values, np.nan)
    fit = curve.fit_rows(x[..., :width], training_values, season_length)
    if np.isnan(fit.coefficients).all():
        raise training.explain_failure(name, 0, width)
    fitted, r = fit.evaluate_at(x), compute_correlation(x[0, :, :width], values)

    statistics = dict.fromkeys(STATISTICS, np.full(len(values), np.nan)) | {"r": r, "sigma": fit.solution.sigma}
    if isinstance(fit, CurveFit) and fit.basis.degree == 1:
        statistics["intercept"], statistics["slope"] = fit.coefficients.T[:2]
        statistics["intercept_error"], statistics["slope_error"] = fit.standard_errors.T[:2]
        statistics["p_value"] = fit.p_values[:, 1]
    if name == "line":
        mean = fit.solution.weights[:, 0]
        statistics |= {"r_squared": r**2, "slope_percent": 100 * safe_divide(statistics["slope"], np.abs(mean), np.nan)}
    else:
        statistics["r_squared"] = compute_r_squared(values, fitted[:, :width])
    if settings.at is not None:
        at = _parse_x(settings.at, training)
        prediction = fit.predict_at(at[None, :, None])
        columns = [np.broadcast_to(at, len(values)), prediction.point[:, 0], *prediction.bounds[:, :, 0]]
        statistics |= zip(PREDICTION_STATISTICS, columns, strict=True)
    if settings.reach is not None:
        statistics["reach"] = np.array([fit.solve_for_x(row, settings.reach) for row in range(len(values))])
    return Trends(name, fit.coefficients, statistics, fitted)


def _parse_x(text: str, training: TrainingData) -> Floats:
    """Return x with shape (1,) if `text` is a number, or (series,) if it is a period."""
    timeline = training.dataset.timeline
    try:
        x = float(text)
    except ValueError:
        x = math.nan
    if math.isnan(x) or (timeline.unit == "year" and timeline.style == "dated" and x > MIN_YEAR):
        return (timeline.parse_index(text) + 1 - training.starts).astype(float)
    if abs(x) > MAX_X:
        hint = "Give a period, or a count of periods from the first."
        raise ForecastError(f"x cannot be {text}.", hint, code="x_out_of_range")
    return np.array([x])


def review_trend(training: TrainingData, settings: Settings) -> TrendReview:
    """Fit `settings.curve` to the first series, test its residuals, and compare all curves on a holdout."""
    next_x = str(training.ends[0] - training.starts[0] + 1)
    trends = fit_trends(training, replace(settings, at=settings.at or next_x), settings.curve, settings.horizon)
    values = training.fitted[0]
    fitted = trends.fitted[0, : len(values)]
    residuals = values - fitted
    # A growth curve assumes constant relative errors.
    errors = residuals / fitted if settings.curve == "growth" else residuals
    if np.nanmax(np.abs(residuals)) <= EXACT_FIT_TOLERANCE * np.nanmax(np.abs(values)):
        errors = np.where(np.isnan(errors), np.nan, 0.0)
    curvature_degree = 3 if settings.curve in ("quadratic", "s-curve") else 2
    checks = check_residuals(errors, curvature_degree, training.dataset.timeline.season_length)

    first, end = get_default_cutoff(training), int(training.ends[0])
    test_errors = {}
    for name in CURVES if first > 1 else ():
        result = training.forecast_windows(name, np.array([0]), np.array([first]), end - first)
        mean_error, _ = compute_error_metrics(training.actuals[0, first:end], result.point[0])
        if not np.isnan(mean_error):
            test_errors[name] = float(mean_error)
    return TrendReview(trends, residuals, checks, end - first, test_errors)
