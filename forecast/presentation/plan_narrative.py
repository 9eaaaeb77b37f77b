"""Sentences about the fiscal year, its budget, known changes and revisions."""

import math

import numpy as np

from forecast.analysis.analyze import Analysis
from forecast.core.dataset import Dataset
from forecast.core.periods import parse_period
from forecast.core.settings import Adjustment
from forecast.core.text import format_count, format_list
from forecast.planning.adjustments import get_amount_unit
from forecast.planning.budget import BudgetVariance
from forecast.planning.revisions import ForecastRevision, YearRevision
from forecast.planning.totals import Total
from forecast.presentation import formatting
from forecast.presentation.formatting import AmountFormatter

MAX_LISTED_OUTCOMES = 3
# A cause of a revision is named only if it exceeds this fraction of the series' magnitude.
RELATIVE_TOLERANCE = 1e-9
RANGE_CLAUSES = {True: ", inside the likely range", False: ", outside the likely range", None: ""}


def describe_year(subject: Dataset, total: Total) -> str:
    formatter = AmountFormatter.for_dataset(subject)
    text = f"{total.label} is heading for {formatter.format_rounded(total.value)}"
    if not math.isnan(total.bounds[0]):
        text += f" (likely {formatter.format_range(*total.bounds[:2])})"
    if not math.isnan(total.growth):
        text += f", {formatting.format_change(total.growth)} on the year before"
    return " ".join([f"{text}.", *describe_missing_actuals(subject, total)])


def describe_missing_actuals(subject: Dataset, total: Total) -> list[str]:
    missing_periods = format_count(total.missing, subject.timeline.unit)
    return [f"It lacks whole actuals for {missing_periods}, so it is not a full year."] if total.missing else []


def describe_budget(subject: Dataset, variance: BudgetVariance) -> str:
    formatter, is_closed = AmountFormatter.for_dataset(subject), np.isnan(variance.needed).all()
    text = (
        f"{variance.year.label} {'is' if is_closed else 'is forecast to end'} "
        f"{formatter.format_rounded(abs(variance.gap))} {'over' if variance.gap > 0 else 'under'} "
        f"its budget of {formatter.format_rounded(variance.amount)}."
    )
    return " ".join([text, *describe_remaining_budget(subject, variance)])


def describe_remaining_budget(subject: Dataset, variance: BudgetVariance) -> list[str]:
    """Give the chance of meeting the budget, and what the remaining periods need. A closed year has neither."""
    remaining, unit, sentences = variance.needed[~np.isnan(variance.needed)], subject.timeline.unit, []
    if not len(remaining):
        return []
    if not math.isnan(variance.chance):
        goal = "staying within" if variance.lower_is_better else "making"
        sentences.append(f"The chance of {goal} it is {formatting.format_probability(variance.chance)}.")
    if remaining.sum() <= 0 < variance.amount:
        return [*sentences, "The actuals have already reached it."]
    verb = "may cost" if variance.lower_is_better else "must bring"
    need = f"{verb} {AmountFormatter.for_dataset(subject).format_rounded(remaining.mean())}"
    if len(remaining) == 1:
        return [*sentences, f"The last {unit} {need}."]
    return [*sentences, f"The remaining {format_count(len(remaining), unit)} {need} a {unit} on average."]


def describe_adjustment(subject: Dataset, adjustment: Adjustment) -> str:
    timeline, sizes = subject.timeline, []
    if adjustment.percent:
        sizes.append(formatting.format_change(adjustment.percent))
    if adjustment.amount:
        unit = get_amount_unit(adjustment, timeline) if subject.series[0].kind == "flow" else timeline.unit
        sizes.append(f"{AmountFormatter.for_dataset(subject).format_signed(adjustment.amount)} a {unit}")
    start = parse_period(adjustment.start, timeline, adjustment.unit).label
    text = f"{adjustment.name}: {format_list(sizes) or 'no change'} from {start}"
    if adjustment.end:
        text += f" through {parse_period(adjustment.end, timeline, adjustment.unit).label}"
    if adjustment.part or adjustment.series not in (None, subject.series[0].name):
        text += f", for {adjustment.part or adjustment.series}"
    return f"{text} (scenario {adjustment.scenario})" if adjustment.scenario else text


def list_assumptions(analysis: Analysis) -> list[str]:
    """Describe each known change, those of the base plan first. `analysis` must be restricted to its scope."""
    adjustments = sorted(analysis.settings.adjustments, key=lambda adjustment: bool(adjustment.scenario))
    return [f"{describe_adjustment(analysis.subject, adjustment)}." for adjustment in adjustments]


def describe_scenario(analysis: Analysis) -> list[str]:
    name = analysis.settings.scenario
    return [f'These figures are for the scenario "{name}": the base plan plus its known changes.'] if name else []


def describe_revision(subject: Dataset, revision: ForecastRevision, with_outcomes: bool = True) -> list[str]:
    formatter, timeline = AmountFormatter.for_dataset(subject), subject.timeline
    sentences = [
        f"{timeline.format_label(outcome.period)} was forecast at {formatter.format_rounded(outcome.forecast)}, "
        f"and came in at {formatter.format_rounded(outcome.actual)}{RANGE_CLAUSES[outcome.within_range]}."
        for outcome in revision.outcomes[-MAX_LISTED_OUTCOMES:]
    ] or [f"No {timeline.unit} has closed since the earlier outlook."]
    sentences = sentences if with_outcomes else []
    sentences += [_describe_year_revision(formatter, year) for year in revision.years]
    if labels := [timeline.format_label(period) for period, _, _ in revision.restated]:
        sentences.append(f"Restated since then: {format_list(labels)}.")
    return sentences


def _describe_year_revision(formatter: AmountFormatter, year: YearRevision) -> str:
    causes = {
        "new actuals": year.from_actuals,
        "restated history": year.from_restatement,
        "the new forecast": year.from_forecast,
        "plan edits": year.from_plan,
    }
    clauses = [
        f"{formatter.format_signed(amount)} from {cause}"
        for cause, amount in causes.items()
        if abs(amount) > RELATIVE_TOLERANCE * formatter.magnitude
    ]
    if not clauses:
        return f"The outlook for {year.label} has not moved."
    return (
        f"The outlook for {year.label} moved from {formatter.format_range(year.before, year.after)}: "
        f"{format_list(clauses)}."
    )


def describe_plan(analysis: Analysis) -> list[str]:
    """Describe the first fiscal year, then each budget."""
    sentences = [describe_year(analysis.subject, total) for total in analysis.years[:1]]
    return sentences + [describe_budget(analysis.subject, variance) for variance in analysis.budgets]
