"""Compares a fiscal year's outlook with its budget."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from forecast.core.arrays import Floats, Ints, safe_divide, take_periods
from forecast.core.dataset import Dataset
from forecast.core.errors import ForecastError
from forecast.core.settings import Budget
from forecast.core.text import format_count
from forecast.core.timeline import PERIODS_PER_YEAR
from forecast.models.base import NORMAL_SCORES
from forecast.planning.fiscal_years import MONTHS_PER_YEAR, FiscalYears
from forecast.planning.projection import Projection
from forecast.planning.totals import Total, compute_total

MAX_YEARS_AHEAD = 10
RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class BudgetVariance:
    """`chance` is the probability of meeting `amount`, in percent.

    The arrays cover the year's periods. `needed` is what each remaining period must earn, or may cost.
    """

    year: Total
    amount: float
    lower_is_better: bool
    chance: float
    planned: Floats
    expected: Floats
    needed: Floats

    @property
    def gap(self) -> float:
        return self.year.value - self.amount

    @property
    def gaps(self) -> Floats:
        return self.expected - self.planned


def resolve_budget_year(budget: Budget, years: FiscalYears, first: int) -> int:
    """Return the fiscal year of `budget`; by default that of `first`, the index of the first forecast period."""
    if not years.is_defined:
        problem = f"A budget is for a year, and the data has undated {years.timeline.unit}s."
        raise ForecastError(problem, hint="Add dates.", code="budget_unit")
    current = years.get_year(first)
    year = current if budget.year is None else budget.year - years.get_number(0)
    if not years.get_year(0) <= year <= current + MAX_YEARS_AHEAD:
        problem = f"The budget's year is {budget.year}: before the data, or more than {MAX_YEARS_AHEAD} years ahead."
        raise ForecastError(problem, hint=f"The forecast starts in {years.format_label(current)}.", code="budget_year")
    return year


def get_budget_years(budget: Budget, years: FiscalYears) -> FiscalYears:
    """Return the fiscal years that `budget` was set in, which differ from `years` if their start has since changed."""
    return FiscalYears(years.timeline, budget.fiscal_start or years.start_month)


def bind_budget_year(budget: Budget, years: FiscalYears, first: int) -> Budget:
    """Return `budget` with its year and that year's first month, and with `months` starting from that month.

    The default year is that of `first`, the index of the first forecast period.
    """
    if budget.year and budget.fiscal_start and not budget.first_month:
        return budget
    years, months = get_budget_years(budget, years), budget.months
    shift = (years.start_month - (budget.first_month or years.start_month)) % 12 * len(months) // 12
    year = budget.year or years.get_number(years.get_year(first))
    months = months[shift:] + months[:shift]
    return replace(budget, months=months, year=year, fiscal_start=years.start_month, first_month=None)


def convert_figures(budget: Budget, years: FiscalYears) -> Floats:
    """Return `budget.months` by period of `years`, or by month for days and weeks: summed, or spread evenly.

    Figures that are not a whole year are returned as they are.
    """
    figures, length = np.array(budget.months, dtype=float), years.length or MONTHS_PER_YEAR
    if len(figures) == length or len(figures) != PERIODS_PER_YEAR.get(budget.unit or "month"):
        return figures
    months_each = MONTHS_PER_YEAR // len(figures)
    return np.asarray(np.repeat(figures / months_each, months_each).reshape(length, -1).sum(axis=1))


def compute_budget_variance(
    subject: Dataset, projection: Projection, years: FiscalYears, budget: Budget
) -> BudgetVariance:
    """Compare the first series of `subject` with `budget`. `projection` must reach the end of the budget's year."""
    outlook, series, unit = projection.outlook, subject.series[0], subject.timeline.unit
    if series.kind != "flow":
        problem = f"'{series.name}' is a {series.kind}, which is never totalled, so it has no yearly budget."
        raise ForecastError(problem, hint="Remove the budget.", code="not_additive")
    is_fiscal_year, years = budget.fiscal_start in (None, years.start_month), get_budget_years(budget, years)
    number = resolve_budget_year(budget, years, outlook.first)
    year = compute_total(
        subject, projection, years.format_label(number), *years.get_range(number), years.get_range(number - 1)
    )
    if not is_fiscal_year:
        year = replace(year, label=subject.timeline.format_span(year.first, year.stop - 1))

    is_monthly = not years.length and not budget.column
    length, unit = (MONTHS_PER_YEAR, "month") if is_monthly else (year.stop - year.first, unit)
    planned = convert_figures(budget, years) if budget.months else np.full(length, np.nan)
    if budget.column:
        planned = take_periods(subject.plans[budget.column], year.first, year.stop)
    value_count = int(np.count_nonzero(~np.isnan(planned)))
    if (budget.total is None or value_count) and value_count != length:
        problem = f"The budget has {format_count(value_count, unit)} for {year.label}; it needs {length}."
        raise ForecastError(problem, hint=f"Give one figure for each {unit}, or one total.", code="budget_length")
    amount = float(planned.sum()) if budget.total is None else budget.total
    # Costs written as negative numbers are better when they are higher.
    lower_is_better = series.is_cost and amount >= 0 if budget.lower_is_better is None else budget.lower_is_better

    expected = take_periods(np.concatenate([subject.values[0, : outlook.first], outlook.point]), year.first, year.stop)
    if is_monthly:
        planned = _spread_months(planned, years.get_month_edges(number) - year.first, expected)
    weights = np.where(np.arange(year.first, year.stop) >= outlook.first, np.abs(expected), np.nan)
    weights = weights if np.nansum(weights) else weights + 1
    needed = expected + (amount - year.value) * safe_divide(weights, np.nansum(weights), np.nan)
    probability = compute_probability(year, amount, lower_is_better)
    return BudgetVariance(year, amount, lower_is_better, probability, planned, expected, needed)


def _spread_months(months: Floats, edges: Ints, expected: Floats) -> Floats:
    """Divide each of `months` (12,) among the periods between its `edges` (13,), in proportion to `expected`."""
    month_indexes = np.repeat(np.arange(len(months)), np.diff(edges))
    weights = np.abs(np.nan_to_num(expected))
    weights = np.where(np.bincount(month_indexes, weights)[month_indexes] > 0, weights, 1.0)
    return np.asarray(months[month_indexes] * weights / np.bincount(month_indexes, weights)[month_indexes])


def compute_probability(year: Total, amount: float, lower_is_better: bool) -> float:
    """Interpolate the probability of meeting `amount`, in percent, from the bounds of `year`, so the two agree."""
    is_above = amount > year.value
    side = slice(1 if is_above else 0, None, 2)
    half_widths, scores = np.abs(year.bounds[side] - year.value), np.abs(NORMAL_SCORES[side])
    distance = abs(amount - year.value)
    if np.isnan(half_widths).any():
        return math.nan
    if half_widths[1] <= RELATIVE_TOLERANCE * abs(year.value):
        return 100.0 if distance <= RELATIVE_TOLERANCE * abs(amount) or is_above == lower_is_better else 0.0
    score = np.interp(distance, [0, *half_widths], [0, *scores]) * max(1, distance / half_widths[1])
    probability_below = NormalDist().cdf(score if is_above else -score)
    return 100 * (probability_below if lower_is_better else 1 - probability_below)
