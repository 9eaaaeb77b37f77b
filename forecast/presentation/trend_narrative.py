"""Sentences about a fitted curve, its statistics and its tests, for a reader who knows no statistics."""

import math

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.analysis.derived import summarize_holdout
from forecast.core.choices import CurveName
from forecast.core.dataset import Dataset
from forecast.core.text import format_count
from forecast.core.timeline import Timeline
from forecast.evaluation.holdout import Holdout
from forecast.evaluation.trend import TrendReview, Trends
from forecast.presentation import formatting
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.tables import get_model_label

# The sentence for each assumption, by whether it holds.
DIAGNOSTICS = {
    "linearity": {
        True: "The misses average zero all along.",
        False: "The misses bend, so this curve has the wrong shape.",
    },
    "seasonality": {
        True: "The misses do not follow the season.",
        False: "The misses follow the season. Try trend plus season.",
    },
    "autocorrelation": {
        True: "One miss says nothing about the next.",
        False: "The misses come in runs, so this curve's ranges are too narrow.",
    },
    "constant_variance": {
        True: "The misses stay about the same size.",
        False: "The misses change in size over time, so the ranges are rough.",
    },
}
# The smallest |r| for each adjective.
CORRELATION_STRENGTHS = {"strong": 0.8, "moderate": 0.5, "weak": 0.2}
SIGNIFICANCE_LEVEL = 0.05
MIN_PRINTED_P_VALUE = 0.001
# Relative differences below this, or past this many decimals, are floating-point error.
RELATIVE_TOLERANCE = 1e-12
COMPARISON_DECIMALS = 9
MAX_REACHABLE_X = 20_000


def format_equation(trends: Trends, digit_count: int = 10) -> str:
    """Return the first series' curve as an equation in x, with `digit_count` significant digits."""
    terms = trends.coefficients[0].tolist()
    if abs(terms[0]) <= RELATIVE_TOLERANCE * abs(terms[1]):
        terms[0] = 0.0

    def format_term(value: float) -> str:
        return formatting.format_significant(value, digit_count)

    def format_addend(value: float) -> str:
        return f" {'-' if value < 0 else '+'} {format_term(abs(value))}"

    match trends.curve:
        case "growth":
            return f"y = {format_term(np.exp(terms[0]))} × {format_term(np.exp(terms[1]))}^x"
        case "s-curve":
            return f"y = {format_term(terms[0])} / (1 + exp({format_term(-terms[1])} × (x{format_addend(-terms[2])})))"
        case "quadratic":
            return f"y = {format_term(terms[2])}x²{format_addend(terms[1])}x{format_addend(terms[0])}"
    return f"y = {format_term(terms[1])}x{format_addend(terms[0])}" + (" + season" if len(terms) > 2 else "")


def describe_x_axis(timeline: Timeline) -> str:
    return f"x is 1 {timeline.format_when(0)}, 2 {timeline.format_when(1)}, and so on"


def describe_seasonal_effects(trends: Trends, subject: Dataset) -> list[str]:
    effects = [*trends.coefficients[0, 2:], -trends.coefficients[0, 2:].sum()]
    if trends.curve != "seasonal" or len(effects) < 2:
        return []
    formatter = AmountFormatter.for_dataset(subject)
    clauses = (
        f"{subject.timeline.format_season_position(index)} {formatter.format_exact(effect)}"
        for index, effect in enumerate(effects)
    )
    return [f"The season adds: {'; '.join(clauses)}."]


def describe_correlation(r: float) -> str:
    if math.isnan(r):
        return "the values never change"
    strength = next((name for name, minimum in CORRELATION_STRENGTHS.items() if abs(r) >= minimum), None)
    return f"a {strength} {'rise' if r > 0 else 'fall'}" if strength else "no clear direction"


def describe_statistics(trends: Trends, subject: Dataset) -> list[str]:
    formatter, unit, is_logarithmic = (
        AmountFormatter.for_dataset(subject),
        subject.timeline.unit,
        trends.curve == "growth",
    )
    r, r_squared, sigma, p_value = map(trends.get_statistic, ("r", "r_squared", "sigma", "p_value"))

    def format_slope(name: str) -> str:
        value = trends.get_statistic(name)
        return (
            formatting.format_percent(100 * math.expm1(value), 2) if is_logarithmic else formatter.format_exact(value)
        )

    sentences = [
        f"r is {formatting.format_correlation(r)}: {describe_correlation(r)}. "
        "It runs from -1, a perfectly straight fall, through 0, "
        "no straight-line pattern, to 1, a perfectly straight rise."
    ]
    if not math.isnan(r_squared):
        explained = formatting.format_percent(100 * r_squared, 0)
        sentences.append(f"R² is {r_squared:z.4f}: the curve accounts for {explained} of the ups and downs.")
    if not math.isnan(sigma):
        deviation = formatting.format_percent(100 * sigma) if is_logarithmic else formatter.format_exact(sigma)
        sentences.append(f"A typical {unit} lies about {deviation} from the curve (σ).")
    if not math.isnan(p_value):
        conclusion = "clearly not zero" if p_value < SIGNIFICANCE_LEVEL else "too small to tell from zero"
        p_text = f"p < {MIN_PRINTED_P_VALUE}" if p_value < MIN_PRINTED_P_VALUE else f"p = {p_value:.3f}"
        sentences.append(
            f"The slope is {format_slope('slope')} a {unit}, give or take {format_slope('slope_error')} "
            f"(standard error): {conclusion} ({p_text})."
        )
    return sentences


def describe_diagnostics(review: TrendReview) -> list[tuple[bool, str]]:
    """Return, for each assumption that could be tested, whether it holds and its sentence."""
    return [(passed, DIAGNOSTICS[name][passed]) for name, passed in review.checks.items() if passed is not None]


def rank_curves(review: TrendReview, subject: Dataset) -> list[CurveName]:
    """Return the tested curves, from the lowest error to the highest."""
    errors, magnitude = review.curve_errors, AmountFormatter.for_dataset(subject).magnitude
    # The sort is stable, so rounding lets the simpler curve win a tie.
    return sorted(errors, key=lambda curve: round(errors[curve] / magnitude, COMPARISON_DECIMALS))


def describe_curve_comparison(review: TrendReview, subject: Dataset) -> str:
    if len(review.curve_errors) < 2:
        return "There is too little history to compare the curves."
    timeline, formatter, errors = subject.timeline, AmountFormatter.for_dataset(subject), review.curve_errors
    curves = rank_curves(review, subject)
    labels = {curve: get_model_label(curve, timeline).lower() for curve in curves}
    ranking = "; ".join(f"{label} {formatter.format_rounded(errors[curve])}" for curve, label in labels.items())
    return (
        f"Best on the last {format_count(review.holdout_length, timeline.unit)}, unseen: {labels[curves[0]]}. "
        f"Typical misses: {ranking}. That is one test: choose a forecast method on Holdout, which runs many."
    )


def describe_value_at(trends: Trends, subject: Dataset) -> str:
    formatter = AmountFormatter.for_dataset(subject)
    x, value, low, high = map(trends.get_statistic, ("at_x", "at", "at_lo80", "at_hi80"))
    position = f"For {subject.timeline.format_label(int(x) - 1)} (x = {x:g})" if x.is_integer() else f"At x = {x:g}"
    text = f"{position} the curve gives {formatter.format_exact(value)}"
    if math.isnan(low):
        return f"{text}."
    return f"{text} (80% range {formatter.format_exact(low)} to {formatter.format_exact(high)})."


def describe_target(trends: Trends, subject: Dataset, target: float) -> str:
    x, amount = trends.get_statistic("reach"), AmountFormatter.for_dataset(subject).format_rounded(target)
    if math.isnan(x):
        is_constant = np.allclose(trends.fitted, target, rtol=RELATIVE_TOLERANCE, atol=0)
        return f"The curve is always at {amount}." if is_constant else f"The curve never reaches {amount}."
    if x > MAX_REACHABLE_X:
        return f"The curve reaches {amount} only at x = {formatting.format_number(x, 0)}, which in practice is never."
    position = f"at x = {formatting.format_number(x, 4)}"
    if x < 1:
        return f"The curve is moving away from {amount}. It had already passed it before the history began, {position}."
    position += f", so by {subject.timeline.format_label(math.ceil(round(x, COMPARISON_DECIMALS)) - 1)}"
    if x <= subject.values.shape[1]:
        return f"The curve has already passed {amount}: {position}."
    return f"The curve reaches {amount} {position}."


def describe_holdout(analysis: Analysis, holdout: Holdout) -> list[str]:
    """Describe the first held-out period, the in-sample fit of that period, and the mean error over all of them."""
    timeline, format_amount = analysis.subject.timeline, AmountFormatter.for_dataset(analysis.subject).format_exact
    step = int(np.argmax(~np.isnan(holdout.actual[0])))
    index, actual, percent_error = holdout.first + step, holdout.actual[0, step], abs(holdout.percent[0, step])
    ordinal = "" if timeline.style == "numbered" else f" ({timeline.unit} {index + 1})"
    percent_clause = "" if math.isnan(percent_error) else f" ({formatting.format_percent(percent_error, 2)})"
    sentences = [
        f"{timeline.format_label(index)}{ordinal}, predicted from {timeline.format_span(0, holdout.first - 1)}: "
        f"{format_amount(holdout.forecast[0, step])}. The actual was {format_amount(actual)}, "
        f"a miss of {format_amount(abs(holdout.error[0, step]))}{percent_clause}."
    ]
    if analysis.line:
        fitted = analysis.line.fitted[0, index]
        sentences.append(
            f"That is the real test. The line through all of the history gives {format_amount(fitted)}, "
            f"a miss of {format_amount(abs(actual - fitted))}, but it has already seen the answer."
        )
    errors = summarize_holdout(holdout)
    total_clause = f", and the misses add up to {formatting.format_percent(errors.percent_error)} of the actuals"
    sentences.append(
        f"Over {format_count(holdout.actual.shape[1], f'unseen {timeline.unit}')} the mean miss is "
        f"{format_amount(errors.mean_absolute_error)}{'' if math.isnan(errors.percent_error) else total_clause}. "
        f'For "{get_model_label("naive", timeline).lower()}" it is {format_amount(errors.naive_mean_absolute_error)}.'
    )
    return sentences
