"""The lines that each chart shows."""

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.analysis.derived import classify_history
from forecast.core.arrays import take_periods
from forecast.core.settings import Adjustment
from forecast.evaluation.decomposition import Explanation
from forecast.evaluation.holdout import Holdout
from forecast.evaluation.trend import TrendReview, Trends
from forecast.planning.adjustments import get_span
from forecast.planning.budget import BudgetVariance
from forecast.presentation import formatting, trend_narrative
from forecast.presentation.effects import build_effect_marks
from forecast.presentation.time_chart import Lines, TimeChart, build_time_chart

TITLE_EQUATION_DIGITS = 6
# The Trend chart extends the curve by the history's length divided by this.
TREND_EXTENSION_DIVISOR = 4
# The Holdout chart shows this many times the holdout's length of history, and at least MIN_HOLDOUT_CONTEXT periods.
HOLDOUT_CONTEXT_FACTOR = 3
MIN_HOLDOUT_CONTEXT = 36
# The Forecast chart has this many times the forecast's length of history, and at least MIN_FORECAST_CONTEXT periods.
FORECAST_CONTEXT_FACTOR = 3.5
MIN_FORECAST_CONTEXT = 12


def _get_history_lines(analysis: Analysis) -> Lines:
    history = classify_history(analysis)
    return {"History": (0, history.complete), "Unfinished": (0, history.partial), "Left out": (0, history.excluded)}


def _get_trend_line(analysis: Analysis, trends: Trends, horizon: int) -> Lines:
    """Return the curve to `horizon` periods ahead, without negative future values if the history has none."""
    fitted = trends.fitted[0, : analysis.outlook.first + horizon]
    is_future = np.arange(len(fitted)) >= analysis.outlook.first
    has_negative_history = (analysis.subject.values[0] < 0).any()
    return {"Trend": (0, np.where(is_future & (fitted < 0) & ~has_negative_history, np.nan, fitted))}


def get_first_recent_period(analysis: Analysis) -> int:
    """Return the index from which the Forecast chart leaves a fifth of its width to the forecast."""
    context_length = max(int(FORECAST_CONTEXT_FACTOR * len(analysis.outlook.point)), MIN_FORECAST_CONTEXT)
    return max(analysis.outlook.first - context_length, 0)


def _mark_known_changes(analysis: Analysis, remarks: dict[int, list[str]]) -> Lines:
    """Return a marker at the start of each known change in force, and add its name to `remarks`."""
    subject, outlook = analysis.subject, analysis.outlook
    values = np.append(take_periods(subject.values[0], 0, outlook.first), outlook.point)
    markers = np.full(len(values), np.nan)
    for adjustment in list_active_adjustments(analysis):
        if 0 <= (index := int(get_span(adjustment, subject.timeline)[0] // 1)) < len(values):
            markers[index] = values[index]
            remarks.setdefault(index, []).append(adjustment.name)
    return {"Known change": (0, markers)}


def list_active_adjustments(analysis: Analysis) -> list[Adjustment]:
    """Return the known changes that the selected series' forecast includes."""
    settings, is_split = analysis.settings, len(analysis.subject.series) > 1
    adjustments = settings.select_items(settings.adjustments, analysis.subject.series[0].name)
    return [item for item in adjustments if item.scenario in (None, settings.scenario) and (is_split or not item.part)]


def build_forecast_chart(
    analysis: Analysis,
    heading: str = "",
    *,
    has_all_history: bool = False,
    has_wide_range: bool = False,
    is_logarithmic: bool = False,
) -> TimeChart:
    """Chart the recent history, the trend, and the forecast with its 80% interval or, if `has_wide_range`, both."""
    outlook, line, subject = analysis.outlook, analysis.line, analysis.subject
    lines, title = _get_history_lines(analysis), None
    if line:
        lines |= _get_trend_line(analysis, line, len(outlook.point))
        equation = trend_narrative.format_equation(line, TITLE_EQUATION_DIGITS)
        fit = f"Trend: {equation}, r = {formatting.format_correlation(line.get_statistic('r'))}"
        x_axis = trend_narrative.describe_x_axis(subject.timeline)
        title = (heading, f"{fit}; {x_axis}") if heading else (fit, x_axis)
    lines["Forecast"] = (outlook.first, outlook.point)
    if (outlook.baseline != outlook.point).any():
        lines["No changes"] = (outlook.first, outlook.baseline)
    description = "The history, its trend, and the forecast with its ranges"
    marks, remarks = build_effect_marks(analysis)
    return build_time_chart(
        subject,
        description,
        lines | marks | _mark_known_changes(analysis, remarks),
        (outlook.first, outlook.bounds if has_wide_range else outlook.bounds[:2]),
        title=title,
        remarks=remarks,
        first_period=0 if has_all_history else get_first_recent_period(analysis),
        is_logarithmic=is_logarithmic,
    )


def build_trend_chart(analysis: Analysis, review: TrendReview) -> TimeChart:
    horizon = len(review.residuals) // TREND_EXTENSION_DIVISOR
    lines = _get_history_lines(analysis) | _get_trend_line(analysis, review.trends, horizon)
    description = "The curve, with a stick to each actual"
    return build_time_chart(analysis.subject, description, lines, stems=("History", "Trend"))


def build_residual_chart(analysis: Analysis, review: TrendReview) -> TimeChart:
    lines = {"Miss": (0, review.residuals)}
    return build_time_chart(analysis.subject, "The curve's misses over time", lines, stems=("Miss", None))


def build_holdout_chart(analysis: Analysis, holdout: Holdout) -> TimeChart:
    first = max(0, holdout.first - max(MIN_HOLDOUT_CONTEXT, HOLDOUT_CONTEXT_FACTOR * holdout.actual.shape[1]))
    lines = {
        "History": (first, classify_history(analysis).complete[first:]),
        "Forecast": (holdout.first, holdout.forecast[0]),
        "Last value": (holdout.first, holdout.naive[0]),
    }
    return build_time_chart(analysis.subject, "Predicted against actual", lines, (holdout.first, holdout.bounds[:2, 0]))


def build_decomposition_chart(analysis: Analysis, explanation: Explanation) -> TimeChart:
    actuals = classify_history(analysis).complete
    outliers = np.where(np.isin(np.arange(len(actuals)), explanation.spikes), actuals, np.nan)
    lines = {"History": (0, actuals), "Underlying": (0, explanation.underlying), "Unusual": (0, outliers)}
    return build_time_chart(analysis.subject, "The history and its underlying level", lines)


def build_budget_chart(analysis: Analysis, variance: BudgetVariance) -> TimeChart:
    first = variance.year.first
    is_future = first + np.arange(len(variance.expected)) >= analysis.outlook.first
    lines = {
        "History": (first, np.where(is_future, np.nan, variance.expected)),
        "Forecast": (first, np.where(is_future, variance.expected, np.nan)),
        "Budget": (first, variance.planned),
        "Needed": (first, variance.needed),
    }
    return build_time_chart(analysis.subject, "The year against its budget", lines)
