"""The headline and metrics of a plan: where the fiscal year will end, against budget and the last report."""

import datetime
import math

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.timeline import get_first_days
from forecast.planning.budget import BudgetVariance
from forecast.presentation import formatting, plan_narrative
from forecast.presentation.formatting import AmountFormatter
from forecast.presentation.summary import Metric, describe_interval

MAX_METRICS = 4


def get_year_budget(analysis: Analysis) -> BudgetVariance | None:
    """Return the budget for the fiscal year in which the forecast starts."""
    year = analysis.years[0]
    return next(
        (item for item in analysis.budgets if (item.year.first, item.year.stop) == (year.first, year.stop)), None
    )


def describe_fiscal_year(analysis: Analysis) -> str:
    """Spell out the year in which the forecast starts: "FY2027, April 2026 to March 2027"."""
    year, timeline = analysis.years[0], analysis.subject.timeline
    if timeline.style != "dated":
        return f"{year.label}, {timeline.format_span(year.first, year.stop - 1)}"
    if timeline.per_year:
        first_day, next_day = get_first_days(timeline.get_ordinals([year.first, year.stop]), timeline.unit).tolist()
        days = [first_day, next_day - 1]
    else:
        # A week can straddle the end of a year, so these are a week inside it.
        days = (timeline.get_start_days([year.first, year.stop]) + np.array([7, -7])).tolist()
    first, last = (formatting.format_month(datetime.date(1970, 1, 1) + datetime.timedelta(day)) for day in days)
    return f"{first} to {last}" if year.label.isdigit() else f"{year.label}, {first} to {last}"


def describe_outlook(analysis: Analysis) -> str:
    year, formatter = analysis.years[0], AmountFormatter.for_dataset(analysis.subject)
    text = f"{analysis.subject.series[0].name} is heading for {formatter.format_rounded(year.value)} in {year.label}"
    if variance := get_year_budget(analysis):
        return (
            f"{text}, {formatter.format_rounded(abs(variance.gap))} {'over' if variance.gap > 0 else 'under'} budget."
        )
    if math.isnan(year.growth):
        return f"{text}."
    return f"{text}, {formatting.format_change(year.growth)} on the year before."


def qualify_outlook(analysis: Analysis) -> list[str]:
    """Return what `describe_outlook` leaves out: the year's range, any gap in its actuals, and each budget."""
    if not analysis.years:
        return plan_narrative.describe_plan(analysis)
    subject, year, current = analysis.subject, analysis.years[0], get_year_budget(analysis)
    formatter = AmountFormatter.for_dataset(subject)
    sentences = [
        f"{describe_interval(formatter, year.bounds)}.",
        *plan_narrative.describe_missing_actuals(subject, year),
    ]
    if current:
        sentences.append(f"The budget is {formatter.format_rounded(current.amount)}.")
        sentences += plan_narrative.describe_remaining_budget(subject, current)
    return sentences + [
        plan_narrative.describe_budget(subject, item) for item in analysis.budgets if item is not current
    ]


def build_year_metrics(analysis: Analysis) -> list[Metric]:
    """Return the outlook, the variance, the chance and the revision. Other figures stand in for any that is missing.

    A metric's direction is 1 if it is favourable, and -1 if it is adverse.
    """
    subject, year, total = analysis.subject, analysis.years[0], analysis.summary_total
    formatter, variance = AmountFormatter.for_dataset(subject), get_year_budget(analysis)
    lower_is_better = variance.lower_is_better if variance else subject.series[0].is_cost and year.value >= 0

    def build_change_metric(label: str, change: float, detail: str) -> Metric:
        sign = int(np.sign(round(change, formatter.decimals)))
        return Metric(label, formatter.format_signed(change if sign else 0), detail, -sign if lower_is_better else sign)

    metrics = [
        Metric(
            f"Outlook for {year.label}", formatter.format_rounded(year.value), describe_interval(formatter, year.bounds)
        )
    ]
    if variance:
        metrics.append(
            build_change_metric(
                "Variance to budget", variance.gap, f"Budget {formatter.format_rounded(variance.amount)}"
            )
        )
    if variance and not math.isnan(variance.chance):
        label = f"Chance of {'staying within' if lower_is_better else 'making'} it"
        metrics.append(Metric(label, formatting.format_probability(variance.chance), "From the forecast's range"))
    for revision in analysis.revision.years if analysis.revision else ():
        if revision.label == year.label:
            detail = f"From {formatter.format_rounded(revision.before)}"
            metrics.append(build_change_metric("Since the last report", revision.after - revision.before, detail))
    if not math.isnan(year.growth):
        detail = f"From {formatter.format_rounded(year.last_year)}"
        metrics.append(build_change_metric("On the year before", year.value - year.last_year, detail))
    if year.first < (period_count := subject.values.shape[1]):
        span = subject.timeline.format_span(max(year.first, 0), period_count - 1)
        metrics.append(Metric("Actual so far", formatter.format_rounded(year.actual), span))
    if (total.first, total.stop) != (year.first, year.stop):
        metrics.append(
            Metric(total.label, formatter.format_rounded(total.value), describe_interval(formatter, total.bounds))
        )
    return metrics[:MAX_METRICS]
