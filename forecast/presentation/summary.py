"""The text of the Forecast tab: the headline, its metrics, the backtest error, caveats and the decomposition."""

import math
from dataclasses import dataclass

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.analysis.prices import RETURN_PERIODS, compute_price_statistics
from forecast.core.arrays import Floats, take_periods
from forecast.core.choices import ORDER_NAMES, ModelName
from forecast.core.dataset import Dataset
from forecast.core.growth import compute_growth
from forecast.core.settings import Reading
from forecast.core.text import format_count, format_list
from forecast.core.timeline import format_day
from forecast.evaluation.backtest import BASELINE_MODELS
from forecast.planning.subject import drop_parts
from forecast.presentation import formatting
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.messages import format_message, format_messages
from forecast.presentation.plan_narrative import describe_scenario
from forecast.presentation.prices import list_price_warnings
from forecast.presentation.tables import get_model_label
from forecast.presentation.trend_narrative import describe_correlation

# Two models tie if their errors differ by less than this fraction.
ERROR_TIE_TOLERANCE = 0.02
# The largest step that is called steady, and the smallest seasonal swing that is named, as fractions of the magnitude.
MAX_STEADY_STEP = 2e-4
MIN_SEASONAL_AMPLITUDE = 0.02


@dataclass(frozen=True)
class Metric:
    label: str
    value: str
    detail: str
    # 1 for a rise, -1 for a fall, and 0 for no arrow.
    direction: int = 0


def describe_source(subject: Dataset, reading: Reading) -> str:
    source, series, timeline = subject.source, subject.series[0], subject.timeline
    aggregation = " summed" if series.kind == "flow" else f" at each {timeline.unit}'s end"
    period_column = source.guesses.get("period_column", timeline.unit)
    clauses = [format_count(source.row_count, "row")] if source.row_count else []
    name, period_column = ("values", timeline.unit) if series.is_unnamed else (series.name, period_column)
    clauses.append(f"{name}{aggregation if source.is_aggregated else ''} by {period_column}")
    if reading.filters:
        clauses.append(f"only {format_list([f'{column} = {value}' for column, value in reading.filters])}")
    clauses.append(timeline.format_span(0, subject.values.shape[1] - 1))
    return (f"{source.location}: " if source.location else "") + ", ".join(clauses)


def describe_date_order(subject: Dataset, reading: Reading) -> list[str]:
    """Name the order of day and month, if it was inferred."""
    order = subject.source.guesses.get("date_order", "")
    return [f"Dates read {ORDER_NAMES[order]}"] if order in ("dmy", "mdy") and order != reading.date_order else []


def _compute_summary_growth(analysis: Analysis) -> float:
    """Return the summary's growth in percent, or NaN if its base is near zero because gains and losses cancel."""
    total = analysis.summary_total
    gross_base = np.nansum(np.abs(take_periods(analysis.subject.values[0], 2 * total.first - total.stop, total.first)))
    return math.nan if total.missing else float(compute_growth(total.value, total.last_year, gross_base))


def describe_forecast(analysis: Analysis) -> str:
    subject, total = analysis.subject, analysis.summary_total
    formatter = AmountFormatter.for_dataset(subject)
    name = "The series" if subject.series[0].is_unnamed else subject.get_label(subject.series[0].name)
    text = f"{name} is forecast at {formatter.format_rounded(total.value)}"
    if subject.series[0].kind != "flow":
        text += f" {subject.timeline.format_when(total.first)}"
        if math.isnan(total.bounds[0]):
            return f"{text}."
        return f"{text}, and likely to be from {formatter.format_range(*total.bounds[:2])}."
    span = total.label.lower().removeprefix("next ")
    text += f" over the next {span}"
    if math.isnan(growth := _compute_summary_growth(analysis)):
        if total.missing or math.isnan(total.last_year):
            return f"{text}."
        return f"{text}, against {formatter.format_rounded(total.last_year)} in the last {span}."
    if not round(growth, 1):
        return f"{text}, the same as the last {span}."
    direction = "up" if growth > 0 else "down"
    return f"{text}, {direction} {formatting.format_percent(abs(growth))} on the last {span}."


def describe_interval(formatter: AmountFormatter, bounds: Floats) -> str:
    """Describe the 80% interval, the first two of `bounds`."""
    if math.isnan(bounds[0]):
        return "Too little history for a range"
    return f"Likely {formatter.format_range(*bounds[:2])}"


def build_metrics(analysis: Analysis) -> list[Metric]:
    subject, outlook, total = analysis.subject, analysis.outlook, analysis.summary_total
    formatter, timeline = AmountFormatter.for_dataset(subject), subject.timeline
    label = (
        f"{'This' if subject.partial_periods[-1] else 'Next'} {timeline.unit}: {timeline.format_label(outlook.first)}"
    )
    r = analysis.line.get_statistic("r") if analysis.line else math.nan
    correlation = Metric("Correlation r", formatting.format_correlation(r), describe_correlation(r).capitalize())
    first = Metric(
        label, formatter.format_rounded(outlook.point[0]), describe_interval(formatter, outlook.bounds[:, 0])
    )
    if subject.series[0].kind == "price":
        return [first, *_build_price_metrics(subject), correlation]
    last = Metric(total.label, formatter.format_rounded(total.value), describe_interval(formatter, total.bounds))
    return [*([first] if total.stop > outlook.first + 1 else []), last, _build_growth_metric(analysis), correlation]


def _get_direction(value: float) -> int:
    return int(np.sign(np.nan_to_num(round(value, 1))))


def _build_growth_metric(analysis: Analysis) -> Metric:
    """Return the change on the previous span if that is complete, and otherwise the trend's slope.

    It is an amount where a percentage would mislead.
    """
    subject, total = analysis.subject, analysis.summary_total
    growth, amount, detail = _compute_summary_growth(analysis), total.value - total.last_year, "On the latest value"
    if (total.missing or math.isnan(amount)) and analysis.line:
        growth, amount = map(analysis.line.get_statistic, ("slope_percent", "slope"))
        growth, detail = (
            math.nan if (subject.values[0] < 0).any() else growth,
            f"A {subject.timeline.unit}, along the trend",
        )
    elif subject.series[0].kind == "flow":
        detail = f"On {total.label.replace('Next', 'the last')}"
    if math.isnan(growth):
        return Metric(
            "Change", AmountFormatter.for_dataset(subject).format_signed(amount), detail, _get_direction(amount)
        )
    return Metric("Growth", formatting.format_change(growth), detail, _get_direction(growth))


def _build_price_metrics(subject: Dataset) -> list[Metric]:
    """Return those of the return, the volatility and the drawdown that the history allows."""
    prices, quotes = compute_price_statistics(drop_parts(subject)), subject.series[0].quotes
    label, change = f"{RETURN_PERIODS}-{subject.timeline.unit} return", prices.recent_return[0]
    if math.isnan(change):
        label, change = "Total return", prices.total_return[0]
    trend = f"Trend {formatting.format_change(prices.annual_growth[0])} a year"
    trend += ", on the adjusted close" if quotes and quotes.is_adjusted else ""
    metrics = [
        Metric(label, formatting.format_change(change), trend),
        Metric("Volatility", formatting.format_percent(prices.volatility[0]), "A typical year's swing"),
        Metric("Max drawdown", formatting.format_percent(prices.max_drawdown[0]), "The largest fall from a high"),
    ]
    return [metric for metric in metrics if metric.value != formatting.MISSING_VALUE]


def describe_accuracy(analysis: Analysis) -> str:
    timeline = analysis.subject.timeline
    if not analysis.scores or math.isnan(analysis.scores[0].mean_absolute_error):
        problem = analysis.problems.get("backtest")
        reason = format_message(problem) if problem else "This method needs more history for that."
        return f"It has not been tested on your past {timeline.unit}s. {reason}"
    selected, *other_scores = analysis.scores
    error = selected.mean_absolute_error
    if math.isnan(selected.percent_error):
        error_text = AmountFormatter.for_dataset(analysis.subject).format_rounded(error)
    else:
        error_text = formatting.format_percent(selected.percent_error)
    text = (
        f"Tested on your last {format_count(selected.period_count, timeline.unit)}, "
        f"it missed by {error_text} in a typical {timeline.unit}."
    )
    baselines = [
        score
        for score in other_scores
        if score.model in BASELINE_MODELS and score.mean_absolute_error <= error * (1 + ERROR_TIE_TOLERANCE)
    ]
    if not baselines:
        return text
    best = min(baselines, key=lambda score: score.mean_absolute_error)
    comparison = "better" if best.mean_absolute_error < error * (1 - ERROR_TIE_TOLERANCE) else "as well"
    return f'{text} The simple rule "{get_model_label(best.model, timeline).lower()}" did {comparison}.'


def list_caveats(analysis: Analysis) -> list[str]:
    """Return what a reader must know before quoting the forecast."""
    subject, outlook, timeline = analysis.subject, analysis.outlook, analysis.subject.timeline
    latest, kind = subject.values[0, -1], subject.series[0].kind
    latest_text = AmountFormatter.for_dataset(subject).format_rounded(latest)
    caveats = describe_scenario(analysis)
    if kind == "price":
        day = subject.coverage.last_day
        when = timeline.format_when(subject.values.shape[1] - 1) if day is None else f"on {format_day(day)}"
        origin = f"The forecast stays at the latest price, {latest_text} {when}, and its range widens with time."
        (warning,) = list_price_warnings(subject)
        caveats.append(f"{origin} {warning}" if analysis.settings.model == "auto" else warning)
    elif kind == "flow" and subject.partial_periods[-1]:
        label = timeline.format_label(outlook.first)
        caveats.append(f"The forecast for {label} includes the {latest_text} booked so far.")
    # A closed day or season is 0 too, but then later periods are not.
    later = analysis.extended_outlook.baseline[len(outlook.baseline) - 1 :]
    if not later.any() and latest > 0:
        when = timeline.format_when(outlook.first + int(np.argmax(outlook.baseline == 0)))
        caveats.append(f"The trend runs out {when}: the history has no negative value, so the forecast stops at 0.")
    notes = [note for note in subject.notes if note.code != "amount_excluded"]
    return [*caveats, *format_messages([*notes, *analysis.notes])]


def list_qualifications(analysis: Analysis) -> list[str]:
    """Return the sentences that stand beside the headline: its accuracy, and any large exclusion from its history."""
    exclusions = [note for note in analysis.subject.notes if note.code == "amount_excluded"]
    return [describe_accuracy(analysis), *format_messages(exclusions)]


def find_better_model(analysis: Analysis) -> ModelName | None:
    """Return the model with the lowest backtest error, unless the selected one ties with it."""
    scores = [score for score in analysis.scores if not math.isnan(score.mean_absolute_error)]
    if not scores or scores[0].model != analysis.settings.model:
        return None
    best = min(scores, key=lambda score: score.mean_absolute_error)
    return best.model if best.mean_absolute_error < scores[0].mean_absolute_error * (1 - ERROR_TIE_TOLERANCE) else None


def describe_decomposition(analysis: Analysis) -> str:
    if (explanation := analysis.explanation) is None:
        return ""
    timeline, formatter = analysis.subject.timeline, AmountFormatter.for_dataset(analysis.subject)
    step, season = explanation.step, explanation.season
    trend = f"{'rising' if step > 0 else 'falling'} by about {formatter.format_rounded(abs(step))} a {timeline.unit}"
    if abs(step) <= MAX_STEADY_STEP * formatter.magnitude:
        trend = "steady"
    sentences = [f"The underlying level is {formatter.format_rounded(explanation.level)}, and {trend}."]
    if np.ptp(season) > MIN_SEASONAL_AMPLITUDE * formatter.magnitude:
        peak = timeline.format_season_position(analysis.outlook.first + int(season.argmax()))
        trough = timeline.format_season_position(analysis.outlook.first + int(season.argmin()))
        sentences.append(
            f"The season adds most in {peak} ({formatter.format_rounded(season.max())}) "
            f"and takes off most in {trough} ({formatter.format_rounded(-season.min())})."
        )
    elif timeline.season_length > 1:
        sentences.append("No seasonal pattern stands out.")
    if outliers := list(map(timeline.format_label, explanation.spikes)):
        sentences.append(f"Unusual, so given less weight: {format_list(outliers)}.")
    if level_shifts := list(map(timeline.format_label, explanation.jumps)):
        sentences.append(f"The level jumped for good in {format_list(level_shifts)}.")
    return " ".join(sentences)
